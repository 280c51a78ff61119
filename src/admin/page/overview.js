// The view of a period's figures.

import { unitOf } from "./amounts.js";
import { showBill } from "./bill.js";
import { showChart } from "./chart.js";
import { byId, fill } from "./dom.js";
import { showFindings } from "./findings.js";
import { counted, DATE_AND_TIME, moment, sum } from "./format.js";
import { showEstimate } from "./saving.js";
import { showApps, showTeams, showTools } from "./tables.js";

/** `status` is this process's own, or with `isPeriod` the history's. `live` is always this process's. */
export function showOverview(status, live, isPeriod) {
  const requests = sum(Object.values(status.requests));
  fill("summary", `${counted(requests, "request")} ${isPeriod ? periodText(status) : startText(status)}`);
  fill("base-url", `export ANTHROPIC_BASE_URL=${live.base_url}`);
  fill(
    "empty-title",
    isPeriod ? "No traffic in this period" : requests > 0 ? "No Messages request yet" : "No traffic yet",
  );
  // A request counts when it ends, but its stream may already have paused a container.
  const isWaiting = !isPeriod && live.containers.deadlines.length > 0;
  byId("empty").hidden = status.messages_requests > 0 || isWaiting;
  byId("figures").hidden = requests === 0 && !isWaiting;
  if (byId("figures").hidden) return;
  for (const part of [showEstimate, showBill, showFindings, showTeams, showApps, showTools]) part(status);
  showChart(status.timeline, unitOf(status.estimated), isPeriod ? status.history.time_zone : undefined);
}

const startText = (status) => `through this gateway since ${moment(status.timeline[0].at, DATE_AND_TIME)}`;

function periodText({ since, until, history: { time_zone: timeZone } }) {
  const text = (time) => `${moment(time, { ...DATE_AND_TIME, timeZone })} ${timeZone}`;
  const ends = [since && `from ${text(since)}`, until && `until ${text(until)}`].filter(Boolean);
  return ends.length === 0 ? "in the whole history" : `in the history ${ends.join(" ")}`;
}
