// What PTC saves or costs. A panel shows either estimates, and says so in its title, or measurements.

import { frame } from "./frame.ts";
import { graph, type Steps, stat, table } from "./panels.ts";
import { perHour, perMinute, perSecond, RANGE, ratio, scope, sum, total } from "./promql.ts";

const ofGateway = scope("namespace");
const ofApp = scope("namespace", "app");
const ofModel = scope("namespace", "app", "model");

type Amount = "usd" | "tokens";
type Aggregate = typeof total;

const avoided = (amount: Amount) => ofModel(`ptc_estimated_avoided_${amount}_total`);
const overhead = (amount: Amount) => ofModel(`ptc_estimated_overhead_${amount}_total`);
const net = (over: Aggregate, amount: Amount, by?: string) =>
  `${over(avoided(amount), by)} - ${over(overhead(amount), by)}`;
const toolNet = (amount: Amount) =>
  ["avoided", "overhead"]
    .map((side) => total(ofApp(`ptc_estimated_tool_${side}_${amount}_total`), "app, tool"))
    .join(" - ");
const directResults = (amount: Amount) =>
  total(ofApp(`ptc_estimated_direct_result_${amount}_total`), "app, tool");
const containerUsd = ofModel("ptc_estimated_container_usd_total");
const containerHours = (billing: string) =>
  `${total(ofModel("ptc_estimated_container_seconds_total", `billing="${billing}"`), "app")} / 3600`;

const billedUsd = ofModel("ptc_billed_usd_total");
const responses = ofModel("ptc_billed_responses_total");
const tokens = (...matchers: string[]) => ofModel("ptc_billed_tokens_total", ...matchers);
const input = tokens('class!="output"');
const cacheHits = (over: Aggregate, by?: string) =>
  ratio(over(tokens('class="cache_read"'), by), over(input, by));
const perResponse = (counter: string) => ratio(total(counter, "calling"), total(responses, "calling"));
// An unpriced model's responses would lower the mean cost.
const pricedResponses = sum(
  `increase(${responses}[${RANGE}]) and increase(${billedUsd}[${RANGE}])`,
  "calling",
);

const GAIN_OR_LOSS: Steps = ["red", [0, "green"]];
const NO_PTC = "No PTC traffic";
const NO_BILL = "Nothing billed";
const NOT_BY_MODEL = "The Model filter does not apply.";
const TOOL_LABELS = { tool: "Tool", app: "App" };

const usd = (expr: string) => ({ expr, unit: "currencyUSD", decimals: 2 }) as const;
const count = (expr: string) => ({ expr, unit: "short" }) as const;
const signed = <F>(figure: F) => ({ ...figure, steps: GAIN_OR_LOSS });
const toolColumns = (ranking: string) => ({
  "Net saving": signed(usd(ranking)),
  "Net tokens": signed(count(`(${toolNet("tokens")}) and ${ranking}`)),
});

const headline = [
  stat({
    title: "Estimated net saving",
    description:
      "What calling the same tools directly would have added, less PTC's prompt, scripts and their output, at list price. Negative where PTC costs more. Expect an error of about 25%. Container time is not deducted.",
    ...signed(usd(net(total, "usd"))),
    empty: NO_PTC,
    width: 4,
  }),
  stat({
    title: "Estimated net tokens",
    description:
      "Tokens avoided less tokens of overhead. Its sign can differ from that of the dollars, since output, input and cache reads have different prices.",
    ...signed(count(net(total, "tokens"))),
    empty: NO_PTC,
    width: 4,
  }),
  stat({
    title: "Estimated container cost",
    description: "Container time at list price, before your organization's free hours.",
    ...usd(total(containerUsd)),
    empty: "No containers",
    width: 4,
  }),
  stat({
    title: "Billed cost",
    description:
      "Measured: the tokens and web searches that the API reported, at list price. Leaves out models without prices, and Message Batches.",
    ...usd(total(billedUsd)),
    empty: NO_BILL,
    width: 4,
  }),
  stat({
    title: "Cache hit rate",
    description: "Measured: cache reads as a share of all input tokens, cache writes included.",
    expr: cacheHits(total),
    unit: "percentunit",
    decimals: 1,
    empty: NO_BILL,
    width: 4,
  }),
  stat({
    title: "Unpriced responses",
    description:
      "Responses of models without prices, which every dollar figure here leaves out. The App and Model filters do not apply.",
    expr: `round(${total(ofGateway("ptc_unpriced_responses_total"))})`,
    unit: "short",
    steps: ["text", [1, "orange"]],
    empty: "No gateway",
    width: 4,
  }),
];

const estimates = [
  graph({
    title: "Estimated saving per hour",
    description: "Net is avoided less overhead. In the red area, PTC costs more than direct calling would.",
    series: {
      net: net(perHour, "usd"),
      avoided: perHour(avoided("usd")),
      overhead: perHour(overhead("usd")),
    },
    colors: { net: "green", avoided: "blue", overhead: "orange" },
    unit: "currencyUSD",
    signed: true,
    empty: NO_PTC,
    width: 12,
  }),
  graph({
    title: "Estimated net saving per hour, by app",
    description:
      "A conversation pays its overhead first and saves later, so short dips below zero are normal.",
    series: { "{{app}}": net(perHour, "usd", "app") },
    unit: "currencyUSD",
    signed: true,
    empty: NO_PTC,
    width: 12,
  }),
  table({
    title: "Estimated saving by app and model",
    description: "Totals for the time range. A model without prices has tokens, and zero dollars.",
    labels: { app: "App", model: "Model" },
    columns: {
      "Net saving": signed(usd(net(total, "usd", "app, model"))),
      Avoided: usd(total(avoided("usd"), "app, model")),
      Overhead: usd(total(overhead("usd"), "app, model")),
      "Net tokens": signed(count(net(total, "tokens", "app, model"))),
    },
    empty: NO_PTC,
    width: 14,
  }),
  table({
    title: "Estimated container time",
    description:
      "Totals for the time range, before your organization's free hours. A container counts for at least five minutes. Time is free in a request with a web tool that filters in code.",
    labels: { app: "App" },
    columns: {
      Cost: usd(total(containerUsd, "app")),
      Billed: { expr: containerHours("billed"), unit: "suffix: h", decimals: 1 },
      Free: { expr: containerHours("free"), unit: "suffix: h", decimals: 1 },
    },
    empty: "No containers",
    width: 10,
  }),
];

const tools = [
  table({
    title: "Estimated top tools",
    description: `The ten tools that save the most by being called from code. ${NOT_BY_MODEL}`,
    labels: TOOL_LABELS,
    columns: toolColumns(`topk(10, ${toolNet("usd")} > 0)`),
    empty: "No tool saves",
    width: 8,
  }),
  table({
    title: "Estimated losing tools",
    description: `The ten tools whose share of the overhead most exceeds what they avoid. Consider calling them directly. ${NOT_BY_MODEL}`,
    labels: TOOL_LABELS,
    columns: toolColumns(`bottomk(10, ${toolNet("usd")} < 0)`),
    ascending: true,
    empty: "No tool loses",
    width: 8,
  }),
  table({
    title: "Estimated cost of direct results",
    description: `The ten directly called tools whose results cost the most as input: the most that a code caller could avoid, before its overhead. ${NOT_BY_MODEL}`,
    labels: TOOL_LABELS,
    columns: {
      Cost: usd(`topk(10, ${directResults("usd")} > 0)`),
      Tokens: count(`${directResults("tokens")} and topk(10, ${directResults("usd")} > 0)`),
    },
    empty: "No direct results",
    width: 8,
  }),
];

const bill = [
  graph({
    title: "Billed cost per hour, by app",
    description: "Reported usage at list price.",
    series: { "{{app}}": perHour(billedUsd, "app") },
    unit: "currencyUSD",
    stacked: true,
    empty: NO_BILL,
    width: 8,
  }),
  graph({
    title: "Billed tokens per minute, by class",
    description: "As the API reported them, for priced and unpriced models. `input` is the uncached part.",
    series: { "{{class}}": perMinute(tokens(), "class") },
    unit: "short",
    stacked: true,
    empty: NO_BILL,
    width: 8,
  }),
  graph({
    title: "Cache hit rate, by app",
    description:
      "Cache reads as a share of all input tokens. A sudden fall often means that the prompt's start has begun to vary.",
    series: { "{{app}}": cacheHits(perSecond, "app") },
    unit: "percentunit",
    empty: NO_BILL,
    width: 8,
  }),
  table({
    title: "Cohorts",
    description:
      "Billed responses by how the request's tools may be called. Cohorts do different work, and PTC needs fewer responses for a task, so compare within one app that runs both ways.",
    labels: { calling: "Calling" },
    columns: {
      Cost: usd(total(billedUsd, "calling")),
      Responses: count(`round(${total(responses, "calling")})`),
      "Cost each": { ...usd(ratio(total(billedUsd, "calling"), pricedResponses)), decimals: 4 },
      "Input tokens each": count(perResponse(input)),
      "Output tokens each": count(perResponse(tokens('class="output"'))),
      "Cache hit rate": { expr: cacheHits(total, "calling"), unit: "percentunit", decimals: 1 },
    },
    empty: NO_BILL,
    width: 16,
  }),
  table({
    title: "Models without prices",
    description:
      "Add these to `[prices.models]` in the settings. Tokens from before a model's first scrape are missed, so one seen once shows 0.",
    labels: { model: "Model", app: "App" },
    columns: { Tokens: count(total(ofModel("ptc_unpriced_tokens_total"), "app, model")) },
    empty: "Every model has prices",
    width: 8,
  }),
];

const grounds = [
  graph({
    title: "Results kept from the model, by tool",
    description: `Bytes of results that only code read, each counted once. ${NOT_BY_MODEL}`,
    series: { "{{tool}}": perSecond(ofApp("ptc_hidden_result_bytes_total"), "tool") },
    unit: "Bps",
    stacked: true,
    empty: NO_PTC,
    width: 8,
  }),
  graph({
    title: "Resumptions that billed nothing",
    description:
      "Code went on to its next call without the model. The estimate credits these with no saving.",
    series: { "{{app}}": perMinute(ofModel("ptc_unsampled_responses_total"), "app") },
    unit: "cpm",
    stacked: true,
    empty: NO_PTC,
    width: 8,
  }),
  graph({
    title: "Calibration error",
    description:
      "How far tokens reckoned from bytes were from the API's own count, on the results sampled in the hour before. Above zero, the estimate runs high. Needs `savings.calibration_share`. The App and Model filters do not apply.",
    series: {
      error: `${ratio(
        sum(`increase(${ofGateway("ptc_calibration_estimated_tokens_total")}[1h])`),
        sum(`increase(${ofGateway("ptc_calibration_counted_tokens_total")}[1h])`),
      )} - 1`,
    },
    unit: "percentunit",
    empty: "No calibration samples",
    width: 8,
  }),
];

export const savings = frame({
  name: "Savings",
  description:
    "What programmatic tool calling is estimated to save, and apart from that, what the API billed.",
  from: "now-24h",
  refresh: "5m",
  variables: ["namespace", "app", "model"],
  rows: {
    "Totals for the time range": headline,
    "Estimated: against calling the same tools directly": estimates,
    "Estimated: by tool": tools,
    "Measured: what the API billed": bill,
    "Measured: what the estimate rests on": grounds,
  },
});
