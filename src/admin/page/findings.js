// What the rules found: the counts for each rule, and single findings.

import { element, fill, item, joined, link, list, name, pill, quiet } from "./dom.js";
import { count, counted, instant } from "./format.js";
import { cutList } from "./lists.js";

const APPS_PER_RULE = 5;
const RECENT_SHOWN = 5;
const ACTIONS = { deny: ["loss", "refused"], repair: ["gain", "repaired"], warn: ["warn", "warned"] };
const IN_ENFORCE_MODE = { deny: ["loss", "enforce would refuse"], repair: ["warn", "enforce would repair"] };

export function showFindings({ findings }) {
  const refusals = (rule) => rule.denied + (rule.would_deny ?? 0);
  const gravest = findings.toSorted(
    (a, b) => refusals(b) - refusals(a) || b.repaired - a.repaired || b.warned - a.warned,
  );
  list("findings", gravest.map(ruleItem), "No rule has found anything.");
}

function ruleItem({ rule, denied, repaired, warned, would_deny, would_repair, apps, finds, remedy }) {
  const done = Object.entries({ deny: denied, repair: repaired, warn: warned })
    .filter(([, times]) => times > 0)
    .map(([action, times]) => pill(ACTIONS[action][0], `${count(times)} ${ACTIONS[action][1]}`));
  const undone = Object.entries({ deny: would_deny, repair: would_repair })
    .filter(([, times]) => times > 0)
    .map(([action, times]) =>
      pill(IN_ENFORCE_MODE[action][0], `${IN_ENFORCE_MODE[action][1]} ${count(times)}`),
    );
  const subject = [element("code", "subject", rule), quiet(` ${finds}`)];
  const one = (row) =>
    element("span", "", name(row.app), ` (${count(row.denied + row.repaired + row.warned)})`);
  const more = apps.length > APPS_PER_RULE ? ` and ${count(apps.length - APPS_PER_RULE)} more` : "";
  const where = element("p", "quiet", "In ", ...joined(apps.slice(0, APPS_PER_RULE).map(one), ", "), more);
  return item(subject, [...done, ...undone], element("p", "", remedy), where);
}

/** One finding. `context` is what goes under it. */
export function findingItem(finding, ...context) {
  const { rule, problem, action, would, pointer, tool, description, remedy } = finding;
  const detail = [
    pointer !== null && quiet(" at ", pointer === "" ? "the top level" : element("code", "", name(pointer))),
    pointer !== null && finding.count > 1 && quiet(` and ${count(finding.count - 1)} more`),
    tool !== null && quiet(` ${counted(finding.count, "call")} to `, name(tool)),
    problem === "records-dropped" && quiet(` ${counted(finding.count, "record")}`),
  ];
  const subject = [element("code", "subject", rule ?? problem), ...detail.filter(Boolean)];
  const verdict = pill(...(IN_ENFORCE_MODE[would] ?? ACTIONS[action] ?? ["loss", "failed"]));
  return item(
    subject,
    [verdict],
    element("p", "", quiet(description.replace(/\.?$/, ". ")), remedy),
    ...context,
  );
}

export function showRecentFindings({ findings, is_cut: isCut }) {
  const items = findings.map((finding) => {
    const { time, app, request_id: request, conversation } = finding;
    const context = [
      element("time", "", instant(time)),
      app && name(app),
      request && link({ id: request }, element("code", "", name(request))),
      conversation && link({ id: conversation }, "conversation"),
    ];
    return findingItem(finding, element("p", "quiet context", ...joined(context, " · ")));
  });
  cutList("recent", items, RECENT_SHOWN, "Nothing in this period.");
  fill(
    "recent-note",
    isCut ? "Only the latest are listed. For earlier ones, choose a period that ends sooner." : "",
  );
}
