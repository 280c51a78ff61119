// What went wrong: a period's failures, the counts for each rule, and single findings.

import { toView } from "./address.js";
import { card, element, figureLink, item, joined, link, name, pill, quiet } from "./dom.js";
import { count, counted } from "./format.js";
import { list, pending } from "./lists.js";
import { instant } from "./time.js";

export const OUTCOMES = {
  ok: "Answered",
  refused: "Refused by a rule",
  rejected: "Past a limit, or incomplete",
  api_error: "Error from the API",
  stream_error: "Error within a stream",
  upstream_failed: "No answer from the API",
  cut: "Response broke off",
  cancelled: "Client left first",
  internal_error: "A bug in the gateway",
};

const APPS_PER_RULE = 5;
const ACTIONS = { deny: ["loss", "refused"], repair: ["gain", "repaired"], warn: ["warn", "warned"] };
const IN_ENFORCE_MODE = { deny: ["loss", "enforce would refuse"], repair: ["warn", "enforce would repair"] };

const asSentence = (text) => text.replace(/\.?$/, ". ");
const kindLink = (kind, names) =>
  link(toView("problems", { kind, ...names }), element("code", "subject", kind));
const nameLink = (kind, value) => link(toView("problems", { [kind]: value }), name(value));

/** `answer` is that of the route for failures. A brief card leaves out the remedies. */
export function failuresCard(answer, { limit, isBrief }) {
  const draw = ({ kind, action, app, tool, records, first, last, description, remedy }, key) => {
    const what = action === null ? "failed" : action === "deny" ? "refused" : "would be refused";
    const when = records === 1 ? `At ${instant(first)}` : `Since ${instant(first)}, last at ${instant(last)}`;
    return item(
      key,
      [
        kindLink(kind, { app }),
        tool && [quiet(" on "), nameLink("tool", tool)],
        quiet(" in "),
        nameLink("app", app),
      ],
      figureLink(toView("problems", { kind, app, tool }), pill("loss", `${count(records)} ${what}`)),
      element("p", "quiet context", element("time", "", when), ". ", asSentence(description)),
      !isBrief && element("p", "", remedy),
    );
  };
  const keyOf = ({ kind, action, app, tool }) => JSON.stringify([kind, action, app, tool]);
  return card(
    "failures-card",
    "",
    ["Failures and refusals"],
    answer.data
      ? list("failures", answer.data.failures, { keyOf, draw, limit, whenEmpty: "None in this period." })
      : pending(answer),
  );
}

export function rulesCard({ findings }, className) {
  const refusals = (rule) => rule.denied + (rule.would_deny ?? 0);
  const gravest = findings.toSorted(
    (a, b) => refusals(b) - refusals(a) || b.repaired - a.repaired || b.warned - a.warned,
  );
  const whenEmpty = "No rule has found anything.";
  const rules = list("rules", gravest, { keyOf: ({ rule }) => rule, draw: ruleItem, whenEmpty });
  return card("rules-card", className, ["Findings by rule"], rules);
}

function ruleItem({ rule, apps, finds, remedy, ...counts }) {
  const { denied, repaired, warned, would_deny, would_repair, api_accepted } = counts;
  const done = Object.entries({ deny: denied, repair: repaired, warn: warned })
    .filter(([, times]) => times > 0)
    .map(([action, times]) => pill(ACTIONS[action][0], `${count(times)} ${ACTIONS[action][1]}`));
  const undone = Object.entries({ deny: would_deny, repair: would_repair })
    .filter(([, times]) => times > 0)
    .map(([action, times]) =>
      pill(IN_ENFORCE_MODE[action][0], `${IN_ENFORCE_MODE[action][1]} ${count(times)}`),
    );
  const ofApp = (row) => [
    link(toView("problems", { kind: rule, app: row.app }), name(row.app)),
    ` (${count(row.denied + row.repaired + row.warned)})`,
  ];
  const [first, rest] = [apps.slice(0, APPS_PER_RULE), apps.slice(APPS_PER_RULE)];
  const more = element("summary", "", `and ${count(rest.length)} more`);
  return item(
    rule,
    [kindLink(rule), quiet(` ${finds}`)],
    [...done, ...undone],
    element("p", "", remedy),
    api_accepted > 0 &&
      element(
        "p",
        "",
        `The API accepted ${count(api_accepted)} of these requests, so keep this rule at warn in enforce mode.`,
      ),
    element("p", "quiet", "In ", joined(first.map(ofApp), ", ")),
    rest.length > 0 && element("details", "quiet", more, joined(rest.map(ofApp), ", ")),
  );
}

/** One finding. `context` is what goes under it. */
export function findingItem(finding, key, ...context) {
  const { rule, problem, action, would, pointer, tool, description, remedy } = finding;
  const subject = [
    kindLink(rule ?? problem),
    pointer !== null && quiet(" at ", pointer === "" ? "the top level" : element("code", "", name(pointer))),
    pointer !== null && finding.count > 1 && quiet(` and ${count(finding.count - 1)} more`),
    tool !== null && quiet(` ${counted(finding.count, "call")} to `, nameLink("tool", tool)),
    problem === "records-dropped" && quiet(` ${counted(finding.count, "record")}`),
  ];
  const verdict = pill(...(IN_ENFORCE_MODE[would] ?? ACTIONS[action] ?? ["loss", "failed"]));
  return item(key, subject, verdict, element("p", "", quiet(asSentence(description)), remedy), ...context);
}
