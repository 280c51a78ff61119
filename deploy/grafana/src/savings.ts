// What PTC saves or costs. A panel shows either estimates, and says so in its title, or measurements.

import { frame } from "./frame.ts";
import { COUNT, ENDS, GAIN_OR_LOSS, NO_PRICE } from "./looks.ts";
import { graph, stat, table } from "./panels.ts";
import { gain, perHour, perSecond, ratio, scope, sum, total } from "./promql.ts";
import { variables } from "./variables.ts";

const ofGateway = scope("namespace");
const ofApp = scope("namespace", "app");
const ofModel = scope("namespace", "app", "model");

type Amount = "usd" | "tokens";
type Aggregate = typeof total;

type End = keyof typeof ENDS;
type Net = (amount: Amount, end: End) => string;

/** The two counters whose difference is each figure of the net saving. */
const SIDES = {
  low: ["avoided_low", "overhead_high"],
  central: ["avoided", "overhead"],
  high: ["avoided_high", "overhead"],
} as const;

function difference(counter: (part: string) => string, over: Aggregate, end: End, by?: string) {
  return SIDES[end].map((part) => over(counter(part), by)).join(" - ");
}

const estimated = (part: string, amount: Amount) => ofModel(`ptc_estimated_${part}_${amount}_total`);
const overhead = (amount: Amount) => estimated("overhead", amount);
const net = (over: Aggregate, amount: Amount, end: End, by?: string) =>
  difference((part) => estimated(part, amount), over, end, by);
/** Without idle rows, which would stand between the gains and the losses. */
const netBy =
  (by: string): Net =>
  (amount, end) =>
    `(${net(total, amount, end, by)}) and ${total(ofModel("ptc_estimated_responses_total"), by)} > 0`;
const toolNet = (amount: Amount, end: End) =>
  difference((part) => ofApp(`ptc_estimated_tool_${part}_${amount}_total`), total, end, "app, tool");
const unreported = (amount: Amount, end: End) =>
  total(estimated(end === "central" ? "unreported_output" : `unreported_output_${end}`, amount));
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
const pricedResponses = sum(`${gain(responses)} and ${gain(billedUsd)}`, "calling");

const unpriced = `round(${total(ofGateway("ptc_unpriced_responses_total"))})`;
const unmetered = `clamp_min(round(${total(ofApp("ptc_unmetered_requests_total"))} - (${total(ofApp("ptc_metered_batches_total"))} or vector(0))), 0)`;

const NO_PTC = "No PTC traffic";
const NO_BILL = "Nothing billed";
const NOT_BY_MODEL = "The Model filter does not apply.";
const TOOL_LABELS = { tool: "Tool", app: "App" };

const USD = { unit: "currencyUSD", decimals: 2 } as const;
const usd = (expr: string) => ({ expr, ...USD });
const count = (expr: string) => ({ expr, ...COUNT });
const signed = <F>(figure: F) => ({ ...figure, steps: GAIN_OR_LOSS });
const cost = (expr: string) => ({ ...usd(expr), missing: NO_PRICE });
/** NaN, which a panel shows as "no price", where there are tokens and no dollars. */
const orNoPrice = (dollars: string, tokens: string) => `(${dollars}) or (${tokens} > 0) * NaN`;
const withRange = (expr: (end: End) => string) => ({
  [ENDS.central]: expr("central"),
  [ENDS.low]: expr("low"),
  [ENDS.high]: expr("high"),
});

/** Only the ends are coloured: the central figure alone does not tell a gain from a loss. */
const dollarColumns = (figure: Net) => ({
  "Net saving": cost(figure("usd", "central")),
  Low: signed(cost(figure("usd", "low"))),
  High: signed(cost(figure("usd", "high"))),
});
const tokenColumns = (figure: Net) => ({
  "Net tokens": count(figure("tokens", "central")),
  "Low tokens": signed(count(figure("tokens", "low"))),
  "High tokens": signed(count(figure("tokens", "high"))),
});

/** A row without a price has only tokens to keep it in its table. */
const inDollars = (figure: Net) => ({ columns: dollarColumns(figure), thenBy: figure("tokens", "central") });
const inDollarsAndTokens = (figure: Net) => ({
  ...inDollars(figure),
  columns: { ...dollarColumns(figure), ...tokenColumns(figure) },
});

/** The rows that `rank` picks by dollars, and those without a price that it picks by tokens. */
function ranked(amounts: (amount: Amount) => string, rank: (figure: string) => string) {
  return `(${rank(amounts("usd"))} or ${rank(`(${amounts("tokens")} unless ${amounts("usd")})`)})`;
}
const ofTools =
  (rows: string): Net =>
  (amount, end) =>
    `(${toolNet(amount, end)}) and ${rows}`;
const topTen = (figure: string) => `topk(10, ${figure} > 0)`;
const topDirectResults = ranked(directResults, topTen);

const losingTools = ranked(
  (amount) => toolNet(amount, "high"),
  (figure) => `bottomk(10, ${figure} < 0)`,
);

const missUsd = ofApp("ptc_estimated_cache_miss_usd_total");
const NO_MISSES = "No cache misses";
const MISS_LABELS = { app: "App", cause: "Cause" };

const saved = [
  stat({
    title: "Estimated net saving",
    description:
      "What calling the same tools directly would have added, less PTC's prompt, scripts and their output, at the gateway's prices. Negative where PTC costs more. The range runs from no extra model turn with direct calls to one for every pause, and covers the doubt in bytes per token. Leaves out container time, and models without prices.",
    ...signed(USD),
    expr: withRange((end) => orNoPrice(net(total, "usd", end), total(overhead("tokens")))),
    empty: NO_PTC,
    width: 10,
  }),
  stat({
    title: "Estimated container cost",
    description:
      "Container time at the gateway's prices, before your organization's free hours. It is in neither the saving nor the bill.",
    ...usd(total(containerUsd)),
    empty: "No containers",
    width: 5,
  }),
  stat({
    title: "Billed cost",
    description:
      "Measured: the tokens and web searches that the API reported, at the gateway's prices. Leaves out unpriced and unmetered usage, the output of cut streams, usage that is billed to customers or under Priority Tier, and what a pod was billed after its last scrape. The History dashboard is exact.",
    ...usd(orNoPrice(total(billedUsd), total(ofModel("ptc_unpriced_tokens_total")))),
    empty: NO_BILL,
    width: 4,
  }),
  stat({
    title: "Requests of unknown cost",
    description:
      'Every dollar figure here leaves them out. Unpriced: see "Models without prices". The App and Model filters do not apply. Unmetered: the gateway did not see their usage, as with batches whose results are yet to be fetched, other routes, and responses that passed unread or never came. The Model filter does not apply.',
    // A figure that stood alone would lose its name.
    expr: { Unpriced: unpriced, Unmetered: `${unmetered} or 0 * ${unpriced}` },
    unit: "short",
    steps: ["text", [1, "orange"]],
    empty: "No gateway",
    width: 5,
  }),
  table({
    title: "Estimated saving by app",
    description:
      "Totals for the time range, against calling the same tools directly. An app gains for sure where its low end is above zero, and loses where its high end is below.",
    labels: { app: "App" },
    ...inDollars(netBy("app")),
    empty: NO_PTC,
    width: 10,
    height: 7,
  }),
  graph({
    title: "Estimated saving per hour",
    description:
      "The band is the estimate's range. Below zero, PTC costs more than direct calling would. A conversation pays its overhead first and saves later, so short dips are normal.",
    series: withRange((end) => net(perHour, "usd", end)),
    unit: "currencyUSD",
    isNetSaving: true,
    empty: `${NO_PTC} with a price`,
    width: 14,
    height: 7,
  }),
];

const nextSteps = [
  table({
    title: "Estimated losing tools: call them directly",
    description: `The ten tools that lose the most even at the high end of their range. "(no call)" is the overhead of conversations in which code called nothing. ${NOT_BY_MODEL}`,
    labels: TOOL_LABELS,
    ...inDollars(ofTools(losingTools)),
    ascending: true,
    empty: "No tool loses",
    width: 10,
    height: 7,
  }),
  table({
    title: "Estimated cost of direct results: try PTC",
    description: `The ten directly called tools whose results cost the most as input: the most that a code caller could avoid, before its overhead. \`ptc-gateway plan\` gives the settings for a trial. ${NOT_BY_MODEL}`,
    labels: TOOL_LABELS,
    columns: { Cost: cost(`${directResults("usd")} and ${topDirectResults}`) },
    thenBy: `${directResults("tokens")} and ${topDirectResults}`,
    empty: "No direct results",
    width: 7,
    height: 7,
  }),
  table({
    title: "Estimated cost of cache misses: fix the cause",
    description: `The part of the bill that hits would have saved. \`ptc-gateway plan\` names the place and the remedy. Leaves out models without prices. ${NOT_BY_MODEL}`,
    labels: MISS_LABELS,
    columns: { Cost: usd(total(missUsd, "app, cause")) },
    empty: "No misses with a price",
    width: 7,
    height: 7,
  }),
];

const details = [
  stat({
    title: "Estimated net tokens",
    description:
      "Tokens avoided less tokens of overhead. Its sign can differ from that of the dollars, since output, input and cache reads have different prices.",
    ...signed(COUNT),
    expr: withRange((end) => net(total, "tokens", end)),
    empty: NO_PTC,
    width: 12,
  }),
  stat({
    title: "Estimated cost of output that cut streams did not report",
    description:
      "A stream reports its output at its end, so the billed cost lacks that of one that broke off. This is estimated from the bytes that passed.",
    ...USD,
    expr: withRange((end) => orNoPrice(unreported("usd", end), unreported("tokens", end))),
    empty: "No cut streams",
    width: 12,
  }),
  table({
    title: "Estimated saving by app and model",
    description: "Totals for the time range. Models without prices come last, by their tokens.",
    labels: { app: "App", model: "Model" },
    ...inDollarsAndTokens(netBy("app, model")),
    empty: NO_PTC,
    width: 24,
  }),
  table({
    title: "Estimated top tools",
    description: `The ten tools that save the most by being called from code. ${NOT_BY_MODEL}`,
    labels: TOOL_LABELS,
    ...inDollarsAndTokens(ofTools(ranked((amount) => toolNet(amount, "central"), topTen))),
    empty: "No tool saves",
    width: 24,
  }),
  table({
    title: "Estimated container time",
    description:
      "Totals for the time range, before your organization's free hours. A container counts for at least five minutes. Time is free in a request with a web tool that filters in code.",
    labels: { app: "App" },
    columns: {
      Cost: usd(total(containerUsd, "app")),
      "Billed time": { expr: containerHours("billed"), unit: "suffix: h", decimals: 1 },
      "Free time": { expr: containerHours("free"), unit: "suffix: h", decimals: 1 },
    },
    empty: "No containers",
    width: 12,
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
    width: 12,
  }),
];

const cache = [
  stat({
    title: "Cache hit rate",
    description: "Measured: cache reads as a share of all input tokens, cache writes included.",
    expr: cacheHits(total),
    unit: "percentunit",
    decimals: 1,
    empty: NO_BILL,
    width: 4,
    height: 8,
  }),
  graph({
    title: "Cache hit rate, by app",
    description: "Cache reads as a share of all input tokens.",
    series: { "{{app}}": cacheHits(perSecond, "app") },
    unit: "percentunit",
    empty: NO_BILL,
    width: 20,
  }),
  table({
    title: "Cache misses",
    description: `Responses that paid again for a prefix which had been sent before. \`ptc-gateway plan\` names the place and the remedy. ${NOT_BY_MODEL}`,
    labels: MISS_LABELS,
    columns: { Misses: count(`round(${total(ofApp("ptc_cache_misses_total"), "app, cause")}) > 0`) },
    empty: NO_MISSES,
    width: 10,
  }),
  graph({
    title: "Estimated cost of cache misses per hour",
    description: `A sudden rise often means that a release has made the prompt's start vary. ${NOT_BY_MODEL}`,
    series: { "{{app}}": perHour(missUsd, "app") },
    unit: "currencyUSD",
    stacked: true,
    empty: NO_MISSES,
    width: 14,
  }),
];

const bill = [
  graph({
    title: "Billed cost per hour, by app",
    description: "Reported usage at the gateway's prices.",
    series: { "{{app}}": perHour(billedUsd, "app") },
    unit: "currencyUSD",
    stacked: true,
    empty: NO_BILL,
    width: 14,
  }),
  table({
    title: "Models without prices",
    description:
      'Give each a table `[prices.models."NAME"]` in the settings, with `alias_of = "MODEL"` or five prices. `ptc-gateway report` prints one to paste.',
    labels: { model: "Model", app: "App" },
    columns: { Tokens: count(total(ofModel("ptc_unpriced_tokens_total"), "app, model")) },
    empty: "Every model has prices",
    width: 10,
  }),
  table({
    title: "Cohorts",
    description:
      "Billed responses by how the request's tools may be called. Cohorts do different work, and PTC needs fewer responses for a task, so compare within one app that runs both ways.",
    labels: { calling: "Calling" },
    thenBy: total(responses, "calling"),
    columns: {
      Cost: cost(total(billedUsd, "calling")),
      Responses: count(`round(${total(responses, "calling")})`),
      "Cost each": { ...cost(ratio(total(billedUsd, "calling"), pricedResponses)), decimals: 4 },
      "Input tokens each": count(perResponse(input)),
      "Output tokens each": count(perResponse(tokens('class="output"'))),
      "Cache hit rate": { expr: cacheHits(total, "calling"), unit: "percentunit", decimals: 1 },
    },
    empty: NO_BILL,
    width: 24,
    height: 6,
  }),
];

export const savings = frame({
  name: "Savings",
  description:
    "What programmatic tool calling is estimated to save, and apart from that, what the API billed.",
  from: "now-24h",
  refresh: "5m",
  variables: variables("namespace", "app", "model"),
  rows: {
    "What PTC saved in the time range, against calling the same tools directly": saved,
    "What to do next": nextSteps,
  },
  collapsedRows: {
    "More estimates: tokens, models, tools, containers and cut streams": details,
    "The prompt cache": cache,
    "The bill, and models without prices": bill,
  },
});
