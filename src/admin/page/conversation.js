// One request, or one conversation as a timeline.

import { billed, netOf, tone } from "./amounts.js";
import { OUTCOMES } from "./bill.js";
import { byId, element, fill, item, joined, link, name, pairs, pill, quiet } from "./dom.js";
import { findingItem } from "./findings.js";
import { bytes, count, counted, dollars, duration, instant } from "./format.js";

/** Of dollars. A single request often costs about a cent. */
const DIGITS = 4;

/** `explanation` is null if the history has nothing with this id. */
export function showConversation(id, explanation) {
  byId("conversation-body").hidden = explanation === null;
  const kind = { request: "Request ", conversation: "Conversation " }[explanation?.kind] ?? "";
  fill("conversation-title", kind, element("code", "", name(id)));
  if (explanation === null) {
    const why =
      "A request is listed once it has ended. Its record may also have expired, or be in another gateway's history.";
    fill("conversation-note", `The history has no request or conversation with this id. ${why}`);
    return;
  }
  const { turns, total, notes } = explanation;
  const whole = explanation.kind === "request" && turns[0].conversation;
  fill(
    "conversation-note",
    ...joined([whole && link({ id: whole }, "Show the whole conversation"), ...notes], " "),
  );

  const spans = turns.map(spanOf);
  const start = Math.min(...spans.map((span) => span.waitStart));
  const length = Math.max(...spans.map((span) => span.end)) - start;
  pairs("conversation-total", [
    ["Requests", count(total.requests)],
    ["Took", duration(length)],
    ["Of that, code waited for tools", duration(waited(spans))],
    ["Billed", ...billed(total, DIGITS)],
    ["Estimated net saving", ...saving(total)],
  ]);
  const track = (span) => element("div", "track", ...bars(span, start, length || 1));
  fill("turns", ...turns.map((turn, index) => element("li", "", turnItem(turn, track(spans[index])))));
}

function spanOf({ time, ms, wait }) {
  const begin = Date.parse(time);
  return { waitStart: begin - (wait?.ms ?? 0), begin, end: begin + ms };
}

/** A request that is sent again reports its wait again, so time that is covered twice counts once. */
function waited(spans) {
  let [total, covered] = [0, 0];
  for (const { waitStart, begin } of spans.filter((span) => span.waitStart < span.begin)) {
    total += Math.max(0, begin - Math.max(waitStart, covered));
    covered = begin;
  }
  return total;
}

function bars({ waitStart, begin, end }, start, length) {
  const bar = (className, from, to) => {
    const node = element("div", className);
    node.style.left = `${(100 * (from - start)) / length}%`;
    node.style.width = `${(100 * (to - from)) / length}%`;
    return node;
  };
  return [...(waitStart < begin ? [bar("waiting", waitStart, begin)] : []), bar("answering", begin, end)];
}

function saving(figures) {
  const net = netOf(figures, "estimated_", DIGITS);
  if (net === null) return ["–"];
  return [
    element("span", tone(net.range), ...net.central),
    quiet(` (${net.span}${net.hasPrice ? "" : ", no price"})`),
  ];
}

function turnItem(turn, track) {
  const isRequest = turn.request_id !== null;
  const outcome = isRequest ? (OUTCOMES[turn.outcome] ?? turn.outcome) : "Deadline missed";
  const aside = [
    pill(
      turn.outcome === "ok" ? "quiet" : "loss",
      turn.status > 200 ? `${outcome}: ${turn.status}` : outcome,
    ),
  ];
  const context = [
    name(turn.app),
    turn.model && name(turn.model),
    turn.trial && name(`trial ${turn.trial}=${turn.arm}`),
    turn.error_type && name(turn.error_type),
    isRequest && `took ${duration(turn.ms)}`,
    isRequest && link({ id: turn.request_id }, element("code", "", name(turn.request_id))),
  ];
  const lines = events(turn)
    .filter(Boolean)
    .map((parts) => element("p", "", ...parts));
  const findings = turn.findings.map((finding) => findingItem(finding));
  const when = element("time", "subject", instant(turn.time));
  return item(
    [when],
    aside,
    track,
    element("p", "quiet context", ...joined(context, " · ")),
    ...lines,
    ...findings,
  );
}

function missLine({ description, remedy, estimated_tokens: tokens, estimated_usd: usd }) {
  const cost = usd === null ? "no price" : `an estimated ${dollars(usd, DIGITS)} over a hit`;
  return [
    element("span", "warn", "Cache miss: "),
    name(description),
    `. ${count(tokens)} tokens were paid for again, at ${cost}. `,
    quiet(remedy),
  ];
}

/** What happened in a turn, in its order. Each is the parts of a line, or false. */
function events(turn) {
  const { wait, tools, input_tokens: input, cache_read_tokens: cached, output_tokens: output } = turn;
  const results = (tool, { results, result_bytes: size }, to) =>
    results > 0 && [`${counted(results, "result")} of `, name(tool), ` to ${to}, ${bytes(size)}`];
  const calls = (what, times, tool) => times > 0 && [`${what} ${counted(times, "call")} to `, name(tool)];
  const tokens = `${count(input)} input tokens (${count(cached)} from the cache) and ${count(output)} output tokens`;
  return [
    wait !== null && [
      `Paused code had waited ${duration(wait.ms)} of ${duration(wait.allowed_ms)} for its results`,
    ],
    ...tools.flatMap(({ tool, programmatic, direct }) => [
      results(tool, programmatic, "code"),
      results(tool, direct, "the model"),
    ]),
    input + output > 0 && [
      element("span", "measured", "Billed "),
      element("b", "", ...billed(turn, DIGITS)),
      ` for ${tokens}`,
    ],
    turn.cache_miss !== null && missLine(turn.cache_miss),
    turn.cache_miss_reason !== null && ["The API's cache diagnostics say ", name(turn.cache_miss_reason)],
    turn.unmetered !== null && [element("span", "warn", `Not metered: ${turn.unmetered}`)],
    turn.partial && [element("span", "warn", "The response ended early, so its usage is known only in part")],
    turn.unsampled && ["Code resumed without the model, so nothing was billed"],
    turn.estimated_responses > 0 && [element("span", "estimated", "Estimated net saving "), ...saving(turn)],
    ...turn.code_errors.map((error) => ["A run of code failed: ", name(error)]),
    ...tools.flatMap(({ tool, programmatic, direct, timeouts }) => [
      calls("A script timed out on", timeouts, tool),
      calls("Code paused on", programmatic.calls, tool),
      calls("The model made", direct.calls, tool),
    ]),
  ];
}
