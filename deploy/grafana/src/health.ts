// Whether the gateway and the traffic through it are well.

import { frame } from "./frame.ts";
import { PER_MINUTE } from "./looks.ts";
import { graph, stat, table } from "./panels.ts";
import { perMinute, perSecond, quantile, RANGE, ratio, STEP, scope, total, whereActive } from "./promql.ts";
import { variables } from "./variables.ts";

const ofGateway = scope("namespace", "pod");
const ofApp = scope("namespace", "pod", "app");

const MESSAGES = 'route="messages"';
const requests = (...matchers: string[]) => ofApp("ptc_requests_total", ...matchers);
const shareOf = (outcomes: string) =>
  ratio(total(requests(MESSAGES, `outcome=~"${outcomes}"`)), total(requests(MESSAGES)));
const findings = (action: string) => ofApp("ptc_findings_total", `action="${action}"`);
const ownTime = ofGateway("ptc_own_time_seconds_bucket");
const deadline = ofApp("ptc_pending_deadline_seconds");
const containers = (state: string) => ofGateway("ptc_containers", `state="${state}"`);
const storeUp = ofGateway("ptc_store_up");
const historyUp = ofGateway("ptc_history_up");
const lateResults = total(ofApp("ptc_results_near_deadline_total"), "app, tool");
const programmaticResults = total(ofApp("ptc_tool_results_total", 'caller="programmatic"'), "app, tool");

const percentiles = (buckets: string) => ({
  p50: quantile(0.5, buckets, STEP),
  p95: quantile(0.95, buckets, STEP),
  p99: quantile(0.99, buckets, STEP),
});
// Other programs export process_ metrics too.
const gatewaysOnly = (expr: string) => `${expr} and on (job, instance) ${ofGateway("ptc_build_info")}`;
const highestAndMean = (expr: string) => ({ highest: `max(${expr})`, mean: `avg(${expr})` });
const tally = (counter: string, by?: string) =>
  ({ expr: `round(${total(counter, by)})`, unit: "short" }) as const;
const aboveZero = (counter: string, by: string) =>
  ({ expr: `${tally(counter, by).expr} > 0`, unit: "short" }) as const;

const NO_GATEWAY = "No gateway";
const NO_REQUESTS = "No requests";
const NONE = "None in this time range";

const headline = [
  stat({
    title: "Requests",
    description: "Messages requests that ended in the time range.",
    ...tally(requests(MESSAGES)),
    empty: NO_GATEWAY,
    width: 3,
  }),
  stat({
    title: "Failed",
    description:
      "The share of Messages requests that were past a limit, did not reach the API, broke off, or met a bug. Rules' refusals and the API's own errors are not included.",
    expr: shareOf("rejected|upstream_failed|cut|internal_error"),
    unit: "percentunit",
    decimals: 2,
    steps: ["green", [0.01, "orange"], [0.05, "red"]],
    empty: NO_REQUESTS,
    width: 3,
  }),
  stat({
    title: "API errors",
    description:
      "The share of Messages requests that the API answered with an error, as a status or within a stream.",
    expr: shareOf("api_error|stream_error"),
    unit: "percentunit",
    decimals: 2,
    steps: ["green", [0.01, "orange"], [0.05, "red"]],
    empty: NO_REQUESTS,
    width: 3,
  }),
  stat({
    title: "Refused",
    description: "The share of Messages requests that a rule denied. Always zero in observe mode.",
    expr: shareOf("refused"),
    unit: "percentunit",
    decimals: 2,
    steps: ["green", [0.02, "orange"]],
    empty: NO_REQUESTS,
    width: 3,
  }),
  stat({
    title: "Repairs",
    description: "Mistakes that the gateway repaired in the time range, once for each rule and request.",
    ...tally(findings("repair")),
    empty: NO_GATEWAY,
    width: 3,
  }),
  stat({
    title: "Own time, p99",
    description: "How long the gateway held a request up before its verdict, over the time range.",
    expr: quantile(0.99, ownTime, RANGE),
    unit: "s",
    steps: ["green", [0.025, "orange"], [0.1, "red"]],
    empty: NO_REQUESTS,
    width: 3,
  }),
  stat({
    title: "Overdue calls",
    description: "Pending calls whose deadline passed unanswered in the time range.",
    ...tally(ofApp("ptc_calls_overdue_total")),
    steps: ["green", [1, "orange"]],
    empty: NO_GATEWAY,
    width: 3,
  }),
  stat({
    title: "Next deadline",
    description:
      "The time left to the paused run that is nearest its deadline, at the end of the time range.",
    expr: `min(${deadline})`,
    unit: "s",
    decimals: 0,
    steps: ["red", [30, "orange"], [60, "green"]],
    empty: "None",
    width: 3,
  }),
];

const traffic = [
  graph({
    title: "Requests by route",
    description: "Counted when they end. Only `messages` and `count_tokens` are inspected.",
    series: { "{{route}}": whereActive(perSecond, requests(), "route") },
    unit: "reqps",
    stacked: true,
    empty: NO_REQUESTS,
    width: 8,
  }),
  graph({
    title: "Failures by outcome",
    description:
      "On all routes. From the gateway: `refused` by a rule, `rejected` at a limit, `internal_error`. On the way: `upstream_failed`, `cut`. From the API: `api_error`, `stream_error`. From the client: `cancelled`.",
    series: { "{{outcome}}": whereActive(perMinute, requests('outcome!="ok"'), "outcome") },
    colors: {
      refused: "yellow",
      rejected: "orange",
      upstream_failed: "red",
      cut: "#ff9ec4",
      api_error: "purple",
      stream_error: "#5fd4d0",
      cancelled: "blue",
      internal_error: "#a5714b",
    },
    unit: PER_MINUTE,
    stacked: true,
    empty: NONE,
    width: 8,
  }),
  graph({
    title: "The gateway's own time",
    description:
      "Any wait for room in the body budget, gunzipping, parsing, the rules, and any look-up in the shared store.",
    series: percentiles(ownTime),
    unit: "s",
    empty: NO_REQUESTS,
    width: 8,
  }),
];

const findingsByApp = (action: string, title: string, description: string) =>
  table({
    title,
    description: `${description} The log has each one's pointer.`,
    labels: { app: "App", rule: "Rule" },
    columns: { Requests: aboveZero(findings(action), "app, rule") },
    empty: NONE,
    width: 8,
    height: 7,
  });

const rules = [
  findingsByApp("deny", "Refusals by app", "Requests that a rule denied in the time range."),
  findingsByApp("repair", "Repairs by app", "Requests that were repaired in the time range."),
  findingsByApp("warn", "Warnings by app", "Requests that a rule warned of in the time range."),
];

const deadlines = [
  table({
    title: "Overdue calls by app",
    description:
      "`no_results`: the tool was slow, or the client stopped. `refused`: the gateway refused the results. `not_accepted`: the API failed them.",
    labels: { app: "App", tool: "Tool", cause: "Cause" },
    columns: { Calls: aboveZero(ofApp("ptc_calls_overdue_total"), "app, tool, cause") },
    empty: NONE,
    width: 9,
  }),
  table({
    title: "Timed-out calls by app",
    description: "Calls for which a script's stderr showed a `TimeoutError` in the time range.",
    labels: { app: "App", tool: "Tool" },
    columns: { Calls: aboveZero(ofApp("ptc_call_timeouts_total"), "app, tool") },
    empty: NONE,
    width: 7,
  }),
  graph({
    title: "Wait for results, p95 by tool",
    description:
      "From a pause to its results. Calls of one pause are answered together, so each waits for the slowest.",
    series: { "{{tool}}": quantile(0.95, ofGateway("ptc_call_wait_seconds_bucket"), STEP, "tool") },
    unit: "s",
    empty: "No results for code",
    width: 8,
  }),
];

const latency = [
  graph({
    title: "Time to first byte",
    description:
      "From a Messages request's headers to those of its response. Without streaming, this is the API's whole work.",
    series: percentiles(ofGateway("ptc_first_byte_seconds_bucket", MESSAGES)),
    unit: "s",
    empty: NO_REQUESTS,
    width: 12,
  }),
  graph({
    title: "Duration",
    description:
      "From a Messages request's headers to the end of its response. A pod's grace period should cover it.",
    series: percentiles(ofGateway("ptc_request_duration_seconds_bucket", MESSAGES)),
    unit: "s",
    empty: NO_REQUESTS,
    width: 12,
  }),
];

const ruleDetails = [
  graph({
    title: "Refusals by rule",
    description: "One request can break several rules. `ptc-gateway rules NAME` explains a rule.",
    series: { "{{rule}}": whereActive(perMinute, findings("deny"), "rule") },
    unit: PER_MINUTE,
    stacked: true,
    empty: NONE,
    width: 12,
  }),
  graph({
    title: "Where the rules and the API differ",
    description:
      "The API accepted what a rule expects it to refuse, or refused over tools where no rule saw a cause. A rule can be contradicted only while it is set to warn, or in observe mode.",
    series: {
      "accepted despite {{rule}}": whereActive(perMinute, ofApp("ptc_rule_disagreements_total"), "rule"),
      "refused, unforeseen": perMinute(ofApp("ptc_unforeseen_refusals_total")),
    },
    unit: PER_MINUTE,
    empty: NO_GATEWAY,
    width: 12,
  }),
  graph({
    title: "Passed unread",
    description: "No rule judged these requests, and no figure includes these responses.",
    series: { "{{reason}}": whereActive(perMinute, ofGateway("ptc_uninspected_total"), "reason") },
    unit: PER_MINUTE,
    stacked: true,
    empty: NONE,
    width: 12,
  }),
  table({
    title: "Direct calls to code-only tools",
    description:
      "The model called a tool that only code should call: `allowed_callers` is no security boundary.",
    labels: { tool: "Tool" },
    columns: { Calls: aboveZero(ofGateway("ptc_caller_ignored_total"), "tool") },
    empty: NONE,
    width: 12,
  }),
];

const code = [
  graph({
    title: "Paused code",
    description: "Containers that wait for results, and the calls that they wait on.",
    series: { containers: `sum(${containers("paused")})`, calls: `sum(${ofGateway("ptc_pending_calls")})` },
    unit: "short",
    empty: NO_GATEWAY,
    width: 12,
  }),
  graph({
    title: "Time left to the nearest deadline",
    description: "The least around each point, over all replicas. A gap means that nothing was pending.",
    series: { nearest: `min(min_over_time(${deadline}[${STEP}]))` },
    unit: "s",
    empty: "Nothing was pending",
    width: 12,
  }),
  table({
    title: "Results near their deadline",
    description: "Results that took over three quarters of the time allowed, in the time range.",
    labels: { tool: "Tool", app: "App" },
    columns: {
      Share: {
        expr: ratio(lateResults, programmaticResults),
        unit: "percentunit",
        decimals: 1,
        steps: ["text", [0.05, "orange"]],
      },
      Results: { expr: `round(${programmaticResults} > 0)`, unit: "short" },
    },
    empty: "No results for code",
    width: 12,
  }),
  graph({
    title: "Runs of code",
    description:
      "All runs, and those that the API ended with an error code. A script that raises an exception has none.",
    series: {
      all: perMinute(ofGateway("ptc_code_execution_runs_total")),
      "ended with {{code}}": perMinute(ofGateway("ptc_code_execution_errors_total"), "code"),
    },
    unit: PER_MINUTE,
    empty: NO_GATEWAY,
    width: 12,
  }),
];

const replicas = [
  graph({
    title: "Replicas by version",
    description: "Gateways that answer the scrape.",
    series: { "{{version}}": `count by (version) (${ofGateway("ptc_build_info")})` },
    unit: "short",
    stacked: true,
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "Requests in flight per replica",
    description: "Exchanges under way, open streams included.",
    series: highestAndMean(ofGateway("ptc_requests_in_flight")),
    unit: "short",
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "CPU per replica",
    description:
      "100% is one core. The counter moves in whole seconds, so a quiet gateway shows small spikes.",
    series: highestAndMean(gatewaysOnly(`rate(${ofGateway("process_cpu_seconds_total")}[${STEP}])`)),
    unit: "percentunit",
    empty: "No gateway on Linux",
    width: 8,
  }),
  graph({
    title: "Memory per replica",
    description: "Resident memory, and the part that the ledger takes, which `containers.memory` limits.",
    series: {
      ...highestAndMean(gatewaysOnly(ofGateway("process_resident_memory_bytes"))),
      "largest ledger": `max(${ofGateway("ptc_ledger_bytes")})`,
    },
    unit: "bytes",
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "Requests turned away for memory",
    description: "Close to `limits.memory`, a new request gets a 503, so that the open ones can finish.",
    series: { requests: perMinute(ofGateway("ptc_shed_requests_total")) },
    colors: { requests: "red" },
    unit: PER_MINUTE,
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "Reloads of the settings",
    description: "Each replica counts its own. After a rejected reload, the old settings stay in force.",
    series: { "{{outcome}}": perMinute(ofGateway("ptc_settings_reloads_total"), "outcome") },
    colors: { applied: "green", rejected: "red" },
    unit: PER_MINUTE,
    empty: NO_GATEWAY,
    width: 8,
  }),
];

const databases = [
  graph({
    title: "Replicas and the history",
    description:
      "A replica that cannot write queues its records, up to `history.queue`. Its log has the cause.",
    series: { writing: `sum(${historyUp})`, failing: `sum(1 - ${historyUp})` },
    colors: { writing: "green", failing: "red" },
    unit: "short",
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "History writes",
    description:
      "Records written and dropped, and attempts that failed. Reports lack a dropped record's cost.",
    series: {
      written: perMinute(ofGateway("ptc_history_written_records_total")),
      dropped: perMinute(ofGateway("ptc_history_dropped_records_total")),
      errors: perMinute(ofGateway("ptc_history_errors_total")),
    },
    colors: { written: "green", dropped: "red", errors: "yellow" },
    unit: PER_MINUTE,
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "Records that wait for the history",
    description: "While the database keeps up, a replica holds about a quarter of a second's records.",
    series: highestAndMean(ofGateway("ptc_history_queued_records")),
    unit: "short",
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "Replicas and the shared store",
    description: "A replica that is cut off serves from its own memory, and cannot repair another's pause.",
    series: { connected: `sum(${storeUp})`, "cut off": `sum(1 - ${storeUp})` },
    colors: { connected: "green", "cut off": "red" },
    unit: "short",
    empty: "No shared store is set",
    width: 8,
  }),
  graph({
    title: "Store errors and evictions",
    description:
      "Commands and connections to the store that failed or got no answer, and entries that the ledger dropped early to stay within its memory.",
    series: {
      "store errors": perMinute(ofGateway("ptc_store_errors_total")),
      evictions: perMinute(ofGateway("ptc_ledger_evictions_total")),
    },
    colors: { "store errors": "red", evictions: "yellow" },
    unit: PER_MINUTE,
    empty: NO_GATEWAY,
    width: 8,
  }),
  graph({
    title: "Round trips to the store",
    description: "Traffic waits for most of them only up to the timeout, `containers.store_timeout`.",
    series: {
      ...percentiles(ofGateway("ptc_store_latency_seconds_bucket")),
      timeout: `min(${ofGateway("ptc_store_timeout_seconds")})`,
    },
    unit: "s",
    empty: "No shared store is set",
    width: 8,
  }),
];

const NO_TLS = "TLS is off";

const access = [
  stat({
    title: "TLS certificate expires in",
    description: "The least over all replicas, at the end of the time range.",
    expr: `min(${ofGateway("ptc_tls_certificate_expiry_seconds")})`,
    unit: "s",
    decimals: 1,
    empty: NO_TLS,
    width: 5,
    height: 8,
  }),
  table({
    title: "Failed TLS handshakes",
    description:
      "In the time range. `alert` most often means that the client does not trust the gateway's certificate.",
    labels: { reason: "Reason" },
    columns: { Handshakes: tally(ofGateway("ptc_tls_handshake_failures_total"), "reason") },
    empty: NO_TLS,
    width: 7,
  }),
  stat({
    title: "AWS credentials expire in",
    description:
      "The least over all replicas, at the end of the time range. They are refreshed at half their lifetime.",
    expr: `min(${ofGateway("ptc_aws_credentials_expiry_seconds")})`,
    unit: "s",
    decimals: 1,
    empty: "None expire",
    width: 5,
    height: 8,
  }),
  table({
    title: "Ignored claims on an app",
    description:
      "Requests in the time range that named the app without one of its keys or certificates, and counted elsewhere.",
    labels: { app: "App" },
    columns: { Requests: tally(ofApp("ptc_ignored_app_claims_total"), "app") },
    empty: "No app is in the settings",
    width: 7,
  }),
];

export const health = frame({
  name: "Health",
  description:
    "Traffic, errors, latency, findings and deadlines. App filters requests, findings and deadlines, but not latency, containers or replicas.",
  from: "now-3h",
  refresh: "1m",
  variables: variables("namespace", "pod", "app"),
  rows: {
    "Over the time range": headline,
    Traffic: traffic,
    "What the rules found": rules,
    "Missed deadlines and slow tools": deadlines,
  },
  collapsedRows: {
    "Latency, including the API's": latency,
    "Refusals over time, and what the rules miss": ruleDetails,
    "Paused code": code,
    Replicas: replicas,
    "The history and the shared store": databases,
    "Certificates and credentials": access,
  },
});
