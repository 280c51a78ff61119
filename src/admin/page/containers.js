// The card with containers, and the code that waits in them.

import { filters, narrowed, toId, toView } from "./address.js";
import { card, element, figureLink, item, joined, link, name, note, pairs } from "./dom.js";
import { clock, count, counted, percent } from "./format.js";
import { list } from "./lists.js";

const SHOWN = 3;
/** Why paused code still waits, where that is not the tool's doing. */
const WAIT_CAUSES = {
  refused: "The gateway refused its results",
  not_accepted: "The API did not accept its results",
};
const UNKNOWN =
  "Code that paused before this gateway started may be waiting. Only a shared store could tell it.";

/** `own` is the answer with this process's status. `ofPeriod` has the overdue calls of the period that is shown. */
export function containersCard(own, ofPeriod, className) {
  const { paused, warm, idle, deadlines, may_lack_pauses: mayLackPauses } = own.data.containers;
  // With the gateway away, a run may well have resumed, so its clock stops.
  const secondsAgo = own.error === undefined ? (Date.now() - own.at) / 1000 : 0;
  const [{ app }, overdue] = [filters(), ofPeriod.calls_overdue];
  const runs = deadlines.filter((run) => !app || run.app === app);
  const missed = figureLink(toView("problems", { kind: "missed-deadline" }), count(overdue));
  const term = (text) => element("b", "", text);
  return card(
    "containers",
    `${className} ${paused + warm + idle > 0 ? "roomy" : ""}`,
    ["Containers"],
    pairs("", [
      ["Paused", count(paused)],
      ["Warm", count(warm)],
      ["Idle", count(idle)],
      ["Calls overdue", element("span", overdue > 0 ? "loss" : "", missed)],
    ]),
    list("deadlines", runs, {
      keyOf: (run) => JSON.stringify([run.container, run.conversation, run.app]),
      draw: (run, key) => deadline(run, key, secondsAgo),
      limit: SHOWN,
      whenEmpty: mayLackPauses ? UNKNOWN : "No code that this gateway knows of is waiting for results.",
    }),
    mayLackPauses && runs.length > 0 && note(UNKNOWN),
    paused > deadlines.length && note(`Only the nearest ${deadlines.length} of all apps are listed.`),
    note(
      "All of this gateway's, as they are now. ",
      term("Paused:"),
      " code waits for your tools. ",
      term("Warm:"),
      " ready for more code, until the expiry that the API gave. ",
      term("Idle:"),
      " past that, and restorable for 30 days.",
    ),
  );
}

function deadline(run, key, secondsAgo) {
  const left = run.isGone ? 0 : Math.max(run.seconds_left - secondsAgo, 0);
  const share = left / run.seconds_allowed;
  const className = run.isGone ? "quiet" : share < 0.25 ? "loss" : "gain";
  const tools = name(run.tools.join(", "), "subject");
  const context = [
    link(narrowed({ app: run.app }), name(run.app)),
    counted(run.calls, "call"),
    element("code", "", run.container ?? "no id"),
  ];
  return item(
    key,
    run.conversation ? link(toId(run.conversation, run.app), tools) : tools,
    element("b", `countdown ${className}`, run.isGone ? "over" : clock(Math.ceil(left))),
    element("p", "quiet", joined(context, " · ")),
    run.cause in WAIT_CAUSES && element("p", "warn", WAIT_CAUSES[run.cause]),
    element("div", "bar", element("div", { class: className, style: { width: percent(share) } })),
  );
}
