// The card with the trials in the settings, and with the results of those that have run.

import { narrowed } from "./address.js";
import { IN_DOLLARS, IN_TOKENS, tone } from "./amounts.js";
import { card, element, item, joined, link, name, note, pill, quiet } from "./dom.js";
import { compact, count, counted, dollars, duration, format, percent, sum } from "./format.js";
import { list } from "./lists.js";
import { DATE_AND_TIME, moment } from "./time.js";

const SHOWN = 3;
/** Of dollars. A conversation often costs a few cents. */
const DIGITS = 4;
const VERDICTS = {
  too_early: ["quiet", "Too early"],
  ptc_saves: ["gain", "PTC saves"],
  ptc_costs_more: ["loss", "PTC costs more"],
  unequal_failures: ["warn", "No result: the cheaper arm fails more"],
  unequal_work: ["warn", "No result: the arms did different work"],
  stopped: ["quiet", "No result"],
  ended: ["quiet", "No result"],
};
/** Why a trial in the settings takes no conversations. */
const OBSTACLES = {
  observe_mode: 'Its app is in observe mode, which changes no request. Set mode = "enforce" for the app.',
  no_share: "Its share is 0, so only the conversations that had joined go on.",
  stopped: "The guard has stopped it. Fix the client, and start again under a new name.",
};
const SKIPS = {
  other_tools: "whose tools do not fit the trial",
  invalid: "that the API might refuse in one arm, for a cause that the log names",
};

const counts = (key) => (arm) => count(arm[key]);
const total = (key) => (arm) => count(sum(Object.values(arm[key])));
const each = (text) => (arm) => (arm.per_finished === null ? "–" : text(arm.per_finished));

/** A heading, and an arm's cell. */
const COLUMNS = [
  ["Conversations", counts("conversations")],
  ["Failed", counts("failed")],
  ["Open", counts("open")],
  ["400s", counts("with_bad_requests")],
  ["Damaged", counts("with_damaged_histories")],
  ["Timeouts", counts("with_timeouts")],
  ["Fallbacks", total("fallbacks")],
  ["Left", total("left")],
  ["Billed each", each((it) => (it.billed_usd === null ? "no price" : dollars(it.billed_usd, DIGITS)))],
  ["Tokens each", each((it) => compact(it.tokens))],
  ["Requests each", each((it) => format(it.requests, { maximumFractionDigits: 1 }))],
  ["Duration", each((it) => duration(it.seconds * 1000))],
  ["Container, estimated", each((it) => duration(it.estimated_container_seconds * 1000))],
];

const subject = (trial) => [
  name(trial.name, "subject"),
  quiet(" in ", link(narrowed({ app: trial.app }), name(trial.app))),
];

export function trialsCard(settings, results) {
  if (settings.length + results.length === 0) return null;
  const keyOf = (trial) => JSON.stringify([trial.app, trial.name, trial.started_at]);
  return card(
    "trials-card",
    "",
    [["Trials ", pill("measured", "measured")]],
    settings.length > 0 && list("trial-settings", settings, { keyOf, draw: settingItem, limit: SHOWN }),
    results.length > 0 && list("trials", results, { keyOf, draw: resultItem, limit: SHOWN }),
  );
}

function settingItem(trial, key) {
  const isRunning = trial.state === "running";
  const skipped = Object.entries(SKIPS).map(
    ([reason, text]) => trial.skipped[reason] > 0 && ` It left out ${count(trial.skipped[reason])} ${text}.`,
  );
  const joining = [
    `It changes ${percent(trial.share)} of new conversations. `,
    `Through this gateway since its start, ${counted(trial.joined, "conversation")} joined.`,
    skipped,
  ];
  return item(
    key,
    [subject(trial), quiet(", as the settings have it")],
    isRunning ? pill("gain", "Running") : pill("warn", "Not running"),
    element("p", "", isRunning ? joining : OBSTACLES[trial.state]),
  );
}

function resultItem(trial, key) {
  const [tools, shares] = [trial.tools.map((tool) => name(tool)), trial.shares.map(percent).join(" and ")];
  const change = ` with ${trial.to} calls in ${shares} of conversations, since ${moment(trial.started_at, DATE_AND_TIME)}`;
  const method =
    "“Each” is all that an arm took, also in failed and open conversations, divided by the number that finished. " +
    "Container time is not deducted.";
  return item(
    key,
    subject(trial),
    [
      trial.stopped_at !== null && pill("loss", "Stopped by the guard"),
      trial.ended_at !== null && pill("quiet", "Ended"),
      pill(...(hasNoControl(trial) ? ["quiet", "No arm to compare with"] : VERDICTS[trial.verdict])),
    ],
    element("p", "quiet", joined(tools, ", "), change),
    saving(trial),
    arms(trial),
    causes(trial[trial.to].fallbacks, "A script was left out, and its calls went as direct ones"),
    causes(trial[trial.to].left, "Left the trial, and went on with their own tools"),
    note([method, ...trial.notes].join(" ")),
  );
}

function hasNoControl(trial) {
  return trial.verdict === "too_early" && trial.shares.every((share) => share === 1);
}

function causes(counts, label) {
  const parts = Object.entries(counts).map(([cause, some]) => `${count(some)} ${cause.replaceAll("_", " ")}`);
  return parts.length > 0 && element("p", "", `${label}: ${parts.join(", ")}.`);
}

function arms(trial) {
  const row = (tag, first, text) =>
    element(
      "tr",
      "",
      element(tag, "arm", first),
      ...COLUMNS.map((column) => element(tag, "number", text(column))),
    );
  const head = row("th", "Arm", ([heading]) => heading);
  const rows = ["programmatic", "direct"].map((arm) => row("td", arm, ([, cell]) => cell(trial[arm])));
  return element(
    "div",
    "scrolls",
    element("table", "", element("thead", "", head), element("tbody", "", rows)),
  );
}

function saving(trial) {
  const [unit, key] = trial.measured_saving_usd === null ? [IN_TOKENS, "tokens"] : [IN_DOLLARS, "usd"];
  const [measured, estimated] = [trial[`measured_saving_${key}`], trial[`estimated_saving_${key}`]];
  if (measured === null) {
    const isWaiting = trial.verdict === "too_early" && !hasNoControl(trial);
    return isWaiting && element("p", "", "Each arm needs 20 finished conversations.");
  }
  const line = (className, label, range, kind, ...rest) =>
    element(
      "p",
      "",
      element("span", className, label),
      element("b", trial.verdict === "unequal_failures" ? "" : tone(range), unit.text(range.central, DIGITS)),
      quiet(` (${kind} `, unit.span(range, DIGITS), ")"),
      ...rest,
    );
  const first = line("measured", "Measured saving for each conversation ", measured, "95% interval");
  if (estimated === null) return first;
  const error = estimated.central - measured.central;
  const difference = [", which is ", unit.text(Math.abs(error), DIGITS), error < 0 ? " less" : " more"];
  return [first, line("estimated", "The estimate was ", estimated, "range", difference)];
}
