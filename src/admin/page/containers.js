// The card with containers, and the code that waits in them.

import { byId, element, fill, item, joined, name, pairs } from "./dom.js";
import { clock, count, counted, percent } from "./format.js";
import { cutList } from "./lists.js";

const DEADLINES_SHOWN = 3;
const OVERDUE_SHOWN = 3;
/** Why paused code still waits, where that is not the tool's doing. */
const WAIT_CAUSES = {
  refused: "The gateway refused its results",
  not_accepted: "The API did not accept its results",
};

/** `now` is this gateway's own, `secondsAgo`. `ofPeriod` has the overdue calls of the period that is shown. */
export function showContainers(now, secondsAgo, ofPeriod) {
  const { paused, warm, idle, deadlines } = now;
  const overdue = ofPeriod.calls_overdue;
  pairs("containers", [
    ["Paused", count(paused)],
    ["Warm", count(warm)],
    ["Idle", count(idle)],
    ["Calls overdue", element("span", overdue > 0 ? "loss" : "", count(overdue))],
  ]);
  showOverdue(ofPeriod.overdue);
  const items = deadlines.map((run) => deadline(run, secondsAgo));
  cutList("deadlines", items, DEADLINES_SHOWN, "No code is waiting for results.");
  fill("deadlines-note", paused > deadlines.length ? `Only the nearest ${deadlines.length} are listed.` : "");
  byId("deadlines").parentNode.classList.toggle("steady", paused + warm + idle > 0);
}

function showOverdue(overdue) {
  const one = ({ tool, app, calls }) =>
    element("span", "", name(tool), " in ", name(app), ` (${count(calls)})`);
  const more = overdue.length > OVERDUE_SHOWN ? ` and ${count(overdue.length - OVERDUE_SHOWN)} more` : "";
  byId("overdue").hidden = overdue.length === 0;
  fill("overdue", "Overdue: ", ...joined(overdue.slice(0, OVERDUE_SHOWN).map(one), ", "), more);
}

function deadline(run, secondsAgo) {
  const left = Math.max(run.seconds_left - secondsAgo, 0);
  const share = left / run.seconds_allowed;
  const className = share < 0.25 ? "loss" : "gain";
  const level = element("div", className);
  level.style.width = percent(share);
  const container = element("code", "", run.container ?? "no id");
  return item(
    [name(run.tools.join(", "), "subject")],
    [element("b", `countdown ${className}`, clock(Math.ceil(left)))],
    element("p", "quiet", name(run.app), ` · ${counted(run.calls, "call")} · `, container),
    ...(run.cause in WAIT_CAUSES ? [element("p", "warn", WAIT_CAUSES[run.cause])] : []),
    element("div", "bar", level),
  );
}
