// Chooses the view from the address, and keeps it current.

import { showContainers } from "./containers.js";
import { showConversation } from "./conversation.js";
import { byId, element, fill, list, pill } from "./dom.js";
import { showRecentFindings } from "./findings.js";
import { counted, moment } from "./format.js";
import { hasChosenPeriod, parameter, period, setParameter, showNavigation } from "./navigation.js";
import { showOverview } from "./overview.js";
import { showPlan } from "./plan.js";
import { ask, repeat } from "./poll.js";
import { showTrials } from "./trials.js";

const REFRESH_MS = 2000;
const PERIOD_REFRESH_MS = 10_000;
/** A plan reads single records, so it is asked for the less often the longer it takes. */
const PLAN_PAUSE_FACTOR = 50;
const TIMEOUT_MS = 10_000;
const HISTORY_TIMEOUT_MS = 60_000;
const LAST_MONTH = { since: "30d" };
/** The page shows the plan itself. */
const NO_ADVICE = { advice: "none" };

const id = parameter("id")?.trim();
/** This process's latest status, and when it came. */
let live = null;
/** The status whose figures are shown. */
let shown = null;
let planDue = 0;
/** What the reader must know, by where it came from. */
const notices = new Map();

const sentence = (message) => message[0].toUpperCase() + message.slice(1);

function notify(source, className, ...texts) {
  notices.set(
    source,
    texts.filter(Boolean).map((text) => [className, text]),
  );
  fill(
    "notices",
    ...[...notices.values()].flat().map(([kind, text]) => element("p", `notice ${kind}`, text)),
  );
}

/** Gives the answer, or undefined after an error, which it shows. */
async function askHistory(route, query) {
  const { data, error } = await ask(`history/${route}.json`, query, HISTORY_TIMEOUT_MS);
  // If the gateway itself is away, the alert says so already.
  const message = error === null && byId("offline").hidden ? "The history did not answer." : error;
  notify("error", "loss", message && sentence(message));
  byId("loading").hidden = true;
  return data;
}

async function refreshStatus() {
  const { data: status } = await ask("status.json", NO_ADVICE, TIMEOUT_MS);
  byId("offline").hidden = status !== undefined;
  if (status === undefined) {
    const age = live ? ` These figures are from ${moment(live.at, { timeStyle: "medium" })}.` : "";
    fill("offline", `The gateway does not answer.${age} Still trying.`);
    return;
  }
  const isNewProcess = status.timeline[0].at !== live?.status.timeline[0].at;
  const isFirst = live === null;
  live = { status, at: Date.now() };
  showGateway(status);
  if (isNewProcess) showNavigation(status.history.time_zone);
  if (id) return;
  if (period() === null) show(status, false);
  if (isNewProcess) showHistoryIfIdle(status);
  if (isFirst) {
    repeat(PERIOD_REFRESH_MS, refreshPeriod);
    repeat(REFRESH_MS, refreshFindings);
    repeat(PERIOD_REFRESH_MS, refreshTrials);
    repeat(PERIOD_REFRESH_MS, refreshPlan);
  }
}

function modePill(mode, exceptions) {
  if (exceptions > 0) return pill("warn", `${mode}, except for ${counted(exceptions, "app")}`);
  return mode === "observe" ? pill("warn", "observe: rules only warn") : pill("quiet", mode);
}

function showGateway({ mode, app_modes: appModes, version, history }) {
  fill("mode", modePill(mode, Object.keys(appModes).length));
  fill("version", `Version ${version}.`);
  const down = `The history cannot be written. Waiting: ${counted(history.queued_records, "record")}. The gateway's log has the cause.`;
  const dropped = `This gateway has dropped ${counted(history.dropped_records, "record")}, which the history lacks.`;
  notify("writing", "warn", !history.is_up && down, history.dropped_records > 0 && dropped);
}

/** A gateway that has just restarted would otherwise look as if it had never seen traffic. */
async function showHistoryIfIdle(status) {
  if (hasChosenPeriod() || status.messages_requests > 0 || status.history.kind === "memory") return;
  const { data } = await ask("history/status.json", { ...LAST_MONTH, ...NO_ADVICE }, HISTORY_TIMEOUT_MS);
  if (!data?.messages_requests) return;
  setParameter("since", LAST_MONTH.since);
  showNavigation(status.history.time_zone);
  show(data, true);
}

function show(status, isPeriod) {
  shown = status;
  byId("loading").hidden = true;
  notify("notes", "quiet", ...(status.notes ?? []));
  showOverview(status, live.status, isPeriod);
  byId("json").href = isPeriod ? `history/status.json?${new URLSearchParams(period())}` : "status.json";
  countDown();
}

async function refreshPeriod() {
  const status = period() && (await askHistory("status", { ...period(), ...NO_ADVICE }));
  if (status) show(status, true);
}

async function refreshFindings() {
  const only = parameter("only") === "failures" ? "failures" : "";
  const { data, error } = await ask(
    "history/findings.json",
    { ...(period() ?? { since: live.status.timeline[0].at }), only },
    HISTORY_TIMEOUT_MS,
  );
  // The reader may have changed the filter while this answer was under way.
  if (data && byId("only-failures").checked === (only !== "")) showRecentFindings(data);
  else if (error) list("recent", [], sentence(error));
}

async function refreshTrials() {
  const { data } = await ask("history/trials.json", period() ?? LAST_MONTH, HISTORY_TIMEOUT_MS);
  if (data) showTrials(data);
}

async function refreshPlan() {
  const started = Date.now();
  if (started < planDue) return;
  const { data, error } = await ask("history/plan.json", period() ?? {}, HISTORY_TIMEOUT_MS);
  if (data) {
    showPlan(data);
    planDue = started + PLAN_PAUSE_FACTOR * (Date.now() - started);
  } else if (error) list("plan", [], sentence(error));
}

async function refreshConversation() {
  const explanation = await askHistory("explain", { id });
  if (explanation === undefined) return;
  byId("conversation").hidden = false;
  showConversation(id, explanation);
}

/** With the gateway away, a run may well have resumed, so its clock stops. */
function countDown() {
  if (shown === null || byId("figures").hidden) return;
  const secondsAgo = byId("offline").hidden ? (Date.now() - live.at) / 1000 : 0;
  showContainers(live.status.containers, secondsAgo, shown.containers);
}

byId("only-failures").checked = parameter("only") === "failures";
byId("only-failures").addEventListener("change", ({ target }) => {
  setParameter("only", target.checked ? "failures" : null);
  refreshFindings();
});
setInterval(countDown, 500);
repeat(REFRESH_MS, refreshStatus);
if (id) {
  byId("json").href = `history/explain.json?${new URLSearchParams({ id })}`;
  repeat(2 * REFRESH_MS, refreshConversation);
}
