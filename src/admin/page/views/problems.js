// The view of what went wrong, from the sums down to single findings.

import { filters, go, narrowed, parameter, selection, toId, toView } from "../address.js";
import { card, element, figureLink, joined, link, name, pairs } from "../dom.js";
import { failuresCard, findingItem, OUTCOMES, rulesCard } from "../findings.js";
import { count } from "../format.js";
import { isExpanded, list, pager, pending } from "../lists.js";
import { watchHistory, watchStatus } from "../poll.js";
import { instant } from "../time.js";

const FAILURES_SHOWN = 5;
const FINDINGS_SHOWN = 10;

export function problems() {
  const [{ kind, tool }, before] = [filters(), parameter("before")];
  const only = parameter("only") === "failures" ? "failures" : null;
  const failures = watchHistory("failures", selection());
  const source = watchHistory("findings", { ...selection(), only, before });
  // The totals do not tell kinds apart, and a tool's have no rules.
  const status = !kind && !tool && !before && watchStatus().data;
  const cards = [
    !before && failures.data?.failures.length !== 0 && failuresCard(failures, { limit: FAILURES_SHOWN }),
    findingsCard(source, only, before),
    status && [rulesCard(status, "wide"), outcomesCard(status, "narrow")],
  ];
  return { source, notes: failures.data?.notes, cards };
}

function findingsCard(answer, only, before) {
  const onChange = ({ target }) =>
    go(narrowed({ view: "problems", only: target.checked ? "failures" : null }), true);
  const checkbox = element("input", { type: "checkbox", checked: only !== null, onChange });
  const keyOf = (it) =>
    JSON.stringify([it.time, it.request_id, it.conversation, it.rule, it.problem, it.tool]);
  const findings = ({ findings, next }) => {
    const limit = before === null ? FINDINGS_SHOWN : Infinity;
    const isWhole = findings.length <= limit || isExpanded("findings");
    return [
      list("findings", findings, {
        keyOf,
        draw: inContext,
        limit,
        whenEmpty: next ? "Nothing so far. The search goes on under “Earlier”." : "Nothing in this period.",
      }),
      pager(
        "",
        ["Latest", before !== null && narrowed({})],
        ["Earlier", isWhole && next && narrowed({ before: next })],
      ),
    ];
  };
  return card(
    "findings-card",
    "",
    [
      before === null ? "Latest findings" : "Earlier findings",
      element("label", "", checkbox, " Only refusals and failures"),
    ],
    answer.data ? findings(answer.data) : pending(answer),
  );
}

function inContext(finding, key) {
  const { time, app, model, error_type: errorType, request_id: request, conversation } = finding;
  const context = [
    element("time", "", instant(time)),
    app && link(narrowed({ app }), name(app)),
    model && link(narrowed({ model }), name(model)),
    errorType && name(errorType),
    request && link(toId(request), element("code", "", name(request))),
    conversation && link(toId(conversation, app), "conversation"),
  ];
  return findingItem(finding, key, element("p", "quiet context", joined(context, " · ")));
}

function outcomesCard({ requests }, className) {
  const seen = Object.entries(requests).filter(([, times]) => times > 0);
  seen.sort(([, a], [, b]) => b - a);
  const href = (outcome) =>
    ["ok", "cancelled"].includes(outcome)
      ? toView("conversations")
      : toView("problems", { only: "failures" });
  const rows = seen.map(([outcome, times]) => [
    OUTCOMES[outcome] ?? outcome,
    figureLink(href(outcome), count(times)),
  ]);
  return card("outcomes", className, ["Requests"], pairs("rows", rows));
}
