// The view of one request, or of one conversation as a timeline.

import { filters, narrowed, pageNumber, parameter, toId, toView } from "../address.js";
import { billed, netOf, tone } from "../amounts.js";
import { card, element, item, joined, link, name, note, pairs, pill, quiet } from "../dom.js";
import { findingItem, OUTCOMES } from "../findings.js";
import { bytes, count, counted, dollars, duration } from "../format.js";
import { pager, pending } from "../lists.js";
import { watchHistory } from "../poll.js";
import { instant } from "../time.js";

/** Of dollars. A single request often costs about a cent. */
const DIGITS = 4;
const TURNS_PER_PAGE = 50;
const UNKNOWN =
  "The history has no request or conversation with this id. A request is listed once it has ended. " +
  "Its record may also have expired, or be in another gateway's history.";

export function conversation({ data: live }) {
  const id = parameter("id").trim();
  const source = watchHistory("explain", { id, ...filters() });
  const explanation = source.data;
  const kind = { request: "Request ", conversation: "Conversation " }[explanation?.kind];
  const body = () => {
    if (explanation === undefined) return pending(source);
    if (explanation === null) return element("p", "quiet", UNKNOWN);
    return explanation.apps.length > 1 ? choiceOfApp(explanation) : timeline(explanation);
  };
  const heading = [[kind, element("code", "", name(id))], quiet(`Times are in ${live.history.time_zone}`)];
  return { source, notes: explanation?.notes, cards: card("conversation", "", heading, body()) };
}

function choiceOfApp({ apps }) {
  const part = (it) =>
    item(it.app, link(narrowed({ app: it.app }), name(it.app, "subject")), [
      quiet(`${counted(it.requests, "request")}, `),
      element("b", "", billed(it, DIGITS)),
    ]);
  return [element("p", "cut", `${count(apps.length)} apps use this id. Choose one.`), apps.map(part)];
}

function timeline({ kind, turns, total }) {
  const spans = turns.map(spanOf);
  const start = Math.min(...spans.map((span) => span.waitStart));
  const length = Math.max(...spans.map((span) => span.end)) - start;
  const pages = Math.ceil(turns.length / TURNS_PER_PAGE);
  const page = Math.min(pageNumber(), pages);
  const first = (page - 1) * TURNS_PER_PAGE;
  const shown = turns.slice(first, first + TURNS_PER_PAGE);
  const paging = () =>
    pager(
      `Turns ${count(first + 1)} to ${count(first + shown.length)} of ${count(turns.length)}`,
      ...[
        ["First", 1],
        ["Previous", page - 1],
        ["Next", page + 1],
        ["Last", pages],
      ].map(([text, to]) => [text, to >= 1 && to <= pages && to !== page && narrowed({ page: to })]),
    );
  const entry = (turn, index) => {
    const track = element("div", "track", bars(spans[first + index], start, length || 1));
    return element(
      "li",
      { key: `${turn.time} ${turn.request_id} ${turn.tools[0]?.tool}` },
      turnItem(turn, track),
    );
  };
  const [{ conversation: whole, app }] = turns;
  return [
    kind === "request" && whole && link(toId(whole, app), "Show the whole conversation"),
    pairs("", [
      ["Requests", count(total.requests)],
      ["Took", duration(length)],
      ["Of that, code waited for tools", duration(waited(spans))],
      ["Billed", billed(total, DIGITS)],
      ["Estimated net saving", saving(total)],
    ]),
    note(
      element("i", "key waiting"),
      " Code waits for your tools ",
      element("i", "key answering"),
      " The API answers",
    ),
    paging(),
    element("ol", { id: "turns", start: first + 1 }, shown.map(entry)),
    paging(),
  ];
}

function spanOf({ time, ms, wait }) {
  const begin = Date.parse(time);
  return { waitStart: begin - (wait?.total_ms ?? 0), begin, end: begin + ms };
}

/** A missed deadline and its late results have the same wait, so time that is covered twice counts once. */
function waited(spans) {
  let [total, covered] = [0, 0];
  for (const { waitStart, begin } of spans.toSorted((a, b) => a.waitStart - b.waitStart)) {
    total += Math.max(0, begin - Math.max(waitStart, covered));
    covered = Math.max(covered, begin);
  }
  return total;
}

function bars({ waitStart, begin, end }, start, length) {
  const share = (time) => `${(100 * time) / length}%`;
  const bar = (className, from, to) =>
    element("div", { class: className, style: { left: share(from - start), width: share(to - from) } });
  return [waitStart < begin && bar("waiting", waitStart, begin), bar("answering", begin, end)];
}

function saving(figures) {
  const net = netOf(figures, "estimated_", DIGITS);
  if (net === null) return "–";
  return [
    element("span", tone(net.range), net.central),
    quiet(" (", net.span, !net.hasPrice && ", no price", ")"),
  ];
}

function turnItem(turn, track) {
  const { app, model, request_id: request } = turn;
  const outcome = request === null ? "Deadline missed" : (OUTCOMES[turn.outcome] ?? turn.outcome);
  const context = [
    link(toView("costs", { app }), name(app)),
    model && link(toView("costs", { model }), name(model)),
    turn.trial && link(toView("plan", { app }), name(`trial ${turn.trial}=${turn.arm}`)),
    turn.error_type && name(turn.error_type),
    request && `took ${duration(turn.ms)}`,
    request && link(toId(request), element("code", "", name(request))),
  ];
  return item(
    undefined,
    element("time", "subject", instant(turn.time)),
    pill(
      turn.outcome === "ok" ? "quiet" : "loss",
      turn.status > 200 ? `${outcome}: ${turn.status}` : outcome,
    ),
    track,
    element("p", "quiet context", joined(context, " · ")),
    events(turn).map((parts) => parts && element("p", "", parts)),
    turn.findings.map((finding) => findingItem(finding)),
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

function waitLine({ ms, total_ms: total, allowed_ms: allowed }) {
  const first = ms < total ? `, which first came after ${duration(ms)}` : "";
  return `Paused code had waited ${duration(total)} of ${duration(allowed)} for its results${first}`;
}

/** What happened in a turn, in its order. Each is the parts of a line, or false. */
function events(turn) {
  const { wait, tools, input_tokens: input, cache_read_tokens: cached, output_tokens: output } = turn;
  const results = (tool, { results, result_bytes: size }, to) =>
    results > 0 && [`${counted(results, "result")} of `, name(tool), ` to ${to}, ${bytes(size)}`];
  const calls = (what, times, tool) => times > 0 && [`${what} ${counted(times, "call")} to `, name(tool)];
  const tokens = `${count(input)} input tokens (${count(cached)} from the cache) and ${count(output)} output tokens`;
  return [
    wait !== null && waitLine(wait),
    ...tools.flatMap(({ tool, programmatic, direct }) => [
      results(tool, programmatic, "code"),
      results(tool, direct, "the model"),
    ]),
    input + output > 0 && [
      element("span", "measured", "Billed "),
      element("b", "", billed(turn, DIGITS)),
      ` for ${tokens}`,
    ],
    turn.cache_miss !== null && missLine(turn.cache_miss),
    turn.cache_miss_reason !== null && ["The API's cache diagnostics say ", name(turn.cache_miss_reason)],
    turn.unmetered !== null && element("span", "warn", `Not metered: ${turn.unmetered}`),
    turn.partial && element("span", "warn", "The response ended early, so its usage is known only in part"),
    turn.unsampled && "Code resumed without the model, so nothing was billed",
    turn.estimated_responses > 0 && [element("span", "estimated", "Estimated net saving "), saving(turn)],
    ...turn.code_errors.map((error) => ["A run of code failed: ", name(error)]),
    ...tools.flatMap(({ tool, programmatic, direct }) => [
      calls("Code paused on", programmatic.calls, tool),
      calls("The model made", direct.calls, tool),
    ]),
  ];
}
