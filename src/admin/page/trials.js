// The card with the results of trials.

import { IN_DOLLARS, IN_TOKENS, tone } from "./amounts.js";
import { byId, element, item, joined, name, pill, quiet } from "./dom.js";
import { compact, count, DATE_AND_TIME, dollars, duration, format, moment, percent } from "./format.js";
import { cutList } from "./lists.js";

const SHOWN = 2;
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

const usd = (value) => (value === null ? "no price" : dollars(value, DIGITS));
const counts = (key) => (arm) => count(arm[key]);
const total = (key) => (arm) => count(Object.values(arm[key]).reduce((sum, some) => sum + some, 0));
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
  ["Billed each", each((it) => usd(it.billed_usd))],
  ["Tokens each", each((it) => compact(it.tokens))],
  ["Requests each", each((it) => format(it.requests, { maximumFractionDigits: 1 }))],
  ["Duration", each((it) => duration(it.seconds * 1000))],
  ["Container, estimated", each((it) => duration(it.estimated_container_seconds * 1000))],
];

export function showTrials(trials) {
  byId("trials-card").hidden = trials.length === 0;
  cutList("trials", trials.map(trialItem), SHOWN, "");
}

function trialItem(trial) {
  const [tools, shares] = [trial.tools.map((tool) => name(tool)), trial.shares.map(percent).join(" and ")];
  const change = ` with ${trial.to} calls in ${shares} of conversations, since ${moment(trial.started_at, DATE_AND_TIME)}`;
  const method =
    "“Each” is all that an arm took, also in failed and open conversations, divided by the number that finished. " +
    "Container time is not deducted.";
  return item(
    [name(trial.name, "subject"), quiet(" in ", name(trial.app))],
    [
      ...(trial.stopped_at === null ? [] : [pill("loss", "Stopped by the guard")]),
      ...(trial.ended_at === null ? [] : [pill("quiet", "Ended")]),
      pill(...(hasNoControl(trial) ? ["quiet", "No arm to compare with"] : VERDICTS[trial.verdict])),
    ],
    element("p", "quiet", ...joined(tools, ", "), change),
    ...saving(trial),
    arms(trial),
    ...causes(trial[trial.to].fallbacks, "A script was left out, and its calls went as direct ones"),
    ...causes(trial[trial.to].left, "Left the trial, and went on with their own tools"),
    element("p", "note", [method, ...trial.notes].join(" ")),
  );
}

function hasNoControl(trial) {
  return trial.verdict === "too_early" && trial.shares.every((share) => share === 1);
}

function causes(counts, label) {
  const parts = Object.entries(counts).map(([cause, some]) => `${count(some)} ${cause.replaceAll("_", " ")}`);
  return parts.length === 0 ? [] : [element("p", "", `${label}: ${parts.join(", ")}.`)];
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
    element("table", "", element("thead", "", head), element("tbody", "", ...rows)),
  );
}

function saving(trial) {
  const [unit, text, key] =
    trial.measured_saving_usd === null ? [IN_TOKENS, IN_TOKENS.text, "tokens"] : [IN_DOLLARS, usd, "usd"];
  const [measured, estimated] = [trial[`measured_saving_${key}`], trial[`estimated_saving_${key}`]];
  if (measured === null) {
    const isWaiting = trial.verdict === "too_early" && !hasNoControl(trial);
    return isWaiting ? [element("p", "", "Each arm needs 20 finished conversations.")] : [];
  }
  const line = (className, label, range, kind, ...rest) =>
    element(
      "p",
      "",
      element("span", className, label),
      element("b", trial.verdict === "unequal_failures" ? "" : tone(range), text(range.central)),
      quiet(` (${kind} ${unit.span(range, DIGITS)})`),
      ...rest,
    );
  const lines = [line("measured", "Measured saving for each conversation ", measured, "95% interval")];
  if (estimated === null) return lines;
  const error = estimated.central - measured.central;
  const difference = `, which is ${text(Math.abs(error))} ${error < 0 ? "less" : "more"}`;
  return [...lines, line("estimated", "The estimate was ", estimated, "range", difference)];
}
