// Names come from traffic, so every string enters the page as a text node and never as markup.

const REFRESH_MS = 2000;
const TIMEOUT_MS = 10_000;
const DEADLINES_SHOWN = 3;
const APPS_PER_RULE = 5;
const ADVICE_TITLES = {
  "give-code-caller": ["Give it a code caller", "gain"],
  "tool-loses": ["Loses money", "loss"],
  "app-loses": ["Loses money", "loss"],
  "near-deadline": ["Near the deadline", "warn"],
};
const OUTCOMES = {
  ok: "Answered",
  refused: "Refused by a rule",
  rejected: "Past a limit, or incomplete",
  api_error: "Error from the API",
  stream_error: "Error within a stream",
  upstream_failed: "No answer from the API",
  cut: "Response broke off",
  cancelled: "Client left first",
  internal_error: "A bug in the gateway",
};
/** Why paused code still waits, where that is not the tool's doing. */
const WAIT_CAUSES = {
  refused: "The gateway refused its results",
  not_accepted: "The API did not accept its results",
};

// Building the page

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Replaces only the nodes that differ, so that text which someone has selected outlives a refresh. */
function patch(parent, wanted) {
  const present = [...parent.childNodes];
  for (const [index, node] of [...wanted.childNodes].entries()) {
    const old = present[index];
    if (!old) parent.append(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patch(old, node);
    else old.replaceWith(node);
    present[index] = null;
  }
  for (const surplus of present) surplus?.remove();
}

const fill = (id, ...children) => patch(byId(id), element("div", "", ...children));
const quiet = (...children) => element("span", "quiet", ...children);
const pill = (className, text) => element("span", `pill ${className}`, text);
/** A right-to-left name must not reorder the figures beside it. */
const name = (text, className = "") => element("bdi", className, text);

function item(subject, aside, ...details) {
  const heading = element(
    "div",
    "spread",
    element("span", "", ...subject),
    element("span", "aside", ...aside),
  );
  return element("div", "item", heading, ...details);
}

function list(id, items, whenEmpty) {
  fill(id, ...(items.length > 0 ? items : [element("p", "item quiet", whenEmpty)]));
}

function pairs(id, entries) {
  const pair = ([term, ...value]) => element("div", "", element("dt", "", term), element("dd", "", ...value));
  fill(id, ...entries.map(pair));
}

/** Each column is [heading, class, the cell of a row]. */
function table(id, rows, columns, whenEmpty) {
  const line = (tag, content) =>
    element("tr", "", ...columns.map((column) => element(tag, column[1], content(column))));
  const head = line("th", ([heading]) => heading);
  const body = rows.map((row) => line("td", ([, , cell]) => cell(row)));
  const whole = element("table", "", element("thead", "", head), element("tbody", "", ...body));
  list(id, rows.length > 0 ? [whole] : [], whenEmpty);
}

// Figures as text

const format = (value, options) => value.toLocaleString("en-US", options).replace("-", "−");
const count = (value) => format(value, {});
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const compact = (value) =>
  format(Math.round(value) || 0, { notation: "compact", maximumSignificantDigits: 3 });
const percent = (share) => format(share, { style: "percent" });
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
/** A gain or a loss only where the whole range is one. */
const tone = ({ low, high }) => (high < 0 ? "loss" : low > 0 ? "gain" : "");
const sum = (values) => values.reduce((total, value) => total + value, 0);
const DATE_AND_TIME = { dateStyle: "medium", timeStyle: "short" };
const moment = (time, style) => new Date(time).toLocaleString(undefined, style);

function dollars(value, digits = value !== 0 && Math.abs(value) < 0.01 ? 4 : 2) {
  return format(value, { style: "currency", currency: "USD", minimumFractionDigits: digits });
}

function bytes(value) {
  const rounded = Number(Math.round(value).toPrecision(3));
  const power = Math.min(Math.floor(Math.log10(Math.max(rounded, 1)) / 3), 4);
  return `${count(rounded / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** A cost that is not known is never shown as $0. */
function cost(usd, hasPriced, hasUnpriced) {
  if (!hasUnpriced) return [dollars(usd)];
  return hasPriced ? [dollars(usd), element("small", "warn", " + no price")] : ["no price"];
}

function billed({ billed_usd: usd, unpriced_tokens: unpriced, unmetered_requests: unmetered }) {
  return usd === 0 && unpriced === 0 && unmetered > 0 ? ["not metered"] : cost(usd, usd > 0, unpriced > 0);
}

/** The figure `key` of `row`, with its ends. */
const rangeOf = (row, key) => ({ low: row[`${key}_low`], central: row[key], high: row[`${key}_high`] });
const fromTo = ({ low, high }, text) => `${text(low)} to ${text(high)}`;

// The chart

const IN_DOLLARS = {
  key: "net_usd",
  text: (value) => dollars(value),
  span: (range) => fromTo(range, dollars),
  tick: (value, step) => dollars(value, Math.max(0, step < 1 ? 2 : 0, -Math.floor(Math.log10(step)))),
};
const IN_TOKENS = {
  key: "net_tokens",
  text: (value) => `${compact(value)} tokens`,
  span: (range) => fromTo(range, compact),
  tick: compact,
};

/** Round values, a few steps apart, that take in zero and all of `values`. */
function scale(values) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const span = most - least || 4;
  const magnitude = 10 ** Math.floor(Math.log10(span / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => span / size <= 5);
  const lowest = Math.floor(least / step);
  const steps = Math.max(Math.ceil(most / step) - lowest, 1);
  return { step, ticks: Array.from({ length: steps + 1 }, (_, index) => (lowest + index) * step) };
}

function drawChart(timeline, unit) {
  const { clientWidth: width, clientHeight: height } = byId("chart");
  const points = timeline.map((point) => ({
    time: Date.parse(point.at),
    ...rangeOf(point, `estimated_${unit.key}`),
  }));
  const [start, end] = [points[0].time, points.at(-1).time];
  const { step, ticks } = scale(points.flatMap((point) => [point.low, point.high]));
  const labels = ticks.map((tick) => unit.tick(tick, step));

  const left = 10 + 7 * Math.max(...labels.map((label) => label.length));
  const [right, top, bottom] = [width - 5, 20, height - 22];
  const x = (time) => left + ((right - left) * (time - start)) / (end - start || 1);
  const y = (value) => bottom - ((bottom - top) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const text = (at, level, anchor, label) => shape("text", { x: at, y: level, "text-anchor": anchor }, label);
  const timeStyle = end - start > 86_400_000 ? DATE_AND_TIME : { timeStyle: "medium" };

  const curve = (key) => points.map((point) => `${x(point.time)},${y(point[key])}`);
  const distance = (point) => Math.abs(x(point.time) - (pointerX ?? right));
  const marked = points.reduce((nearest, point) => (distance(point) <= distance(nearest) ? point : nearest));
  const svg = shape(
    "svg",
    { role: "img", "aria-label": "Estimated net saving and its range, added up since the start" },
    ...ticks.flatMap((tick, index) => [
      shape("line", { class: tick === 0 ? "zero" : "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      text(left - 8, y(tick) + 4, "end", labels[index]),
    ]),
    text(left, height - 4, "start", moment(start, timeStyle)),
    text(right, height - 4, "end", moment(end, timeStyle)),
    shape("polygon", { class: "range", points: [...curve("low"), ...curve("high").reverse()].join(" ") }),
    shape("polyline", { class: "curve", points: curve("central").join(" ") }),
    shape("circle", { cx: x(marked.time), cy: y(marked.central), r: 3.5 }),
  );
  if (pointerX !== null) {
    const reading = `${unit.text(marked.central)} (${unit.span(marked)}) by ${moment(marked.time, timeStyle)}`;
    svg.append(shape("text", { id: "reading", x: right, y: 11, "text-anchor": "end" }, reading));
  }
  fill("chart", svg);
}

// The cards

/** Without prices there are only tokens to show. */
const isPriced = ({ responses, unpriced_responses: unpriced }) => unpriced === 0 || unpriced < responses;
const unitOf = (estimated) => (isPriced(estimated) ? IN_DOLLARS : IN_TOKENS);

function showChart(status) {
  drawChart(status.timeline, unitOf(status.estimated));
}

function showEstimate({ estimated, calibration_error: error }) {
  const unit = unitOf(estimated);
  const [net, tokens] = [rangeOf(estimated, unit.key), rangeOf(estimated, IN_TOKENS.key)];
  const inDollars = (usd) =>
    estimated.responses === 0 ? ["–"] : cost(usd, isPriced(estimated), estimated.unpriced_responses > 0);
  const headline = isPriced(estimated) ? inDollars(net.central) : [unit.text(net.central)];
  fill("net", element("span", tone(net), ...headline));
  fill("net-range", estimated.responses === 0 ? "" : `range ${unit.span(net)}`);
  const besides = isPriced(estimated)
    ? `${IN_TOKENS.text(tokens.central)} (${IN_TOKENS.span(tokens)})`
    : "No price for these tokens. They are";
  const note = `${besides} against direct calling, over ${counted(estimated.responses, "response")}`;
  fill("net-note", estimated.responses === 0 ? "Code has called none of your tools yet." : note);

  const hours = format(estimated.container_seconds / 3600, { maximumFractionDigits: 1 });
  const amount = (usd, inTokens) => [...inDollars(usd), quiet(` · ${inTokens}`)];
  pairs("estimate", [
    ["Avoided", ...amount(estimated.avoided_usd, IN_TOKENS.text(estimated.avoided_tokens))],
    ["Less PTC's overhead", ...amount(estimated.overhead_usd, IN_TOKENS.text(estimated.overhead_tokens))],
    [
      "Container time, not deducted",
      estimated.container_seconds === 0 ? "–" : dollars(estimated.container_usd),
      quiet(` · ${hours} h, before free hours`),
    ],
  ]);
  const method =
    "The range runs from no extra model turn with direct calls to one for every pause, " +
    "and covers the doubt in bytes per token and in the cache.";
  const sampled =
    error === null
      ? ""
      : ` On sampled results, the estimated tokens were ${percent(Math.abs(error))} too ${error < 0 ? "low" : "high"}.`;
  fill("error-note", method + sampled);
}

function showUsage({ measured, prices_as_of: asOf }) {
  const unmetered = element(
    "span",
    measured.unmetered_requests > 0 ? "warn" : "",
    count(measured.unmetered_requests),
  );
  fill("billed", ...billed(measured));
  fill("billed-note", `at list prices of ${asOf}`);
  pairs("usage", [
    ["Unmetered requests", unmetered],
    ["Input tokens", compact(measured.input_tokens)],
    ["Input read from the cache", percent(measured.cache_read_tokens / (measured.input_tokens || 1))],
    ["Output tokens", compact(measured.output_tokens)],
    ["Billed responses", count(measured.billed_responses)],
    ["Resumptions that billed nothing", count(measured.unsampled_responses)],
    ["Results kept out of context", bytes(measured.hidden_result_bytes)],
  ]);
}

function showUnreported({ estimated: { unreported_output: output, unreported_unpriced_tokens: unpriced } }) {
  const inUnit = (unit, key) => {
    const [low, central, high] = [output.low, output.central, output.high].map((amount) => amount[key] ?? 0);
    return `${unit.text(central)} (${unit.span({ low, high })})`;
  };
  const costs = [unpriced < output.central.tokens && inUnit(IN_DOLLARS, "usd"), unpriced > 0 && "no price"];
  const figures = `${inUnit(IN_TOKENS, "tokens")}, ${costs.filter(Boolean).join(" + ")}`;
  byId("unreported").hidden = output.central.tokens === 0;
  fill("unreported", `Estimated, and not included: output that cut streams did not report, ${figures}.`);
}

function showUnpriced({ measured, unpriced_models: models, price_hint: hint }) {
  const names = models.flatMap((model) => [", ", name(model)]).slice(1);
  const tokens = compact(measured.unpriced_tokens);
  const remedy =
    hint === null
      ? [element("p", "", "They have a price now, which applies to later requests.")]
      : [element("p", "", "Add this to the end of the settings file:"), element("pre", "", hint)];
  byId("unpriced").hidden = measured.unpriced_tokens === 0;
  fill("unpriced", element("p", "", `No price for ${tokens} tokens of `, ...names, "."), ...remedy);
}

function showAdvice({ advice }) {
  const items = advice.map(({ kind, app, tool, message, obstacles }) => {
    const [title, className] = ADVICE_TITLES[kind] ?? [kind, "quiet"];
    const subject = [
      name(tool ?? app, "subject"),
      tool === null ? quiet(" as a whole") : quiet(" in ", name(app)),
    ];
    const pills = [...obstacles.map((rule) => pill("warn", `Blocked by ${rule}`)), pill(className, title)];
    return item(subject, pills, element("p", "quiet", message));
  });
  list("advice", items, "Nothing to advise. Advice on a tool or an app rests on at least 20 samples.");
}

function showContainers({ containers }, secondsAgo) {
  const { paused, warm, idle, calls_overdue: overdue, deadlines } = containers;
  pairs("containers", [
    ["Paused", count(paused)],
    ["Warm", count(warm)],
    ["Idle", count(idle)],
    ["Calls overdue", element("span", overdue > 0 ? "loss" : "", count(overdue))],
  ]);
  const items = deadlines.slice(0, showsAllDeadlines ? undefined : DEADLINES_SHOWN).map((run) => {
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
  });
  list("deadlines", items, "No code is waiting for results.");
  byId("deadlines").parentNode.classList.toggle("steady", paused + warm + idle > 0);
  byId("more").hidden = deadlines.length <= DEADLINES_SHOWN;
  fill(
    "more",
    showsAllDeadlines ? "Show only the nearest" : `Show ${deadlines.length - DEADLINES_SHOWN} more`,
  );
}

function showFindings({ findings }) {
  const gravest = findings.toSorted(
    (a, b) => b.denied - a.denied || b.repaired - a.repaired || b.warned - a.warned,
  );
  const items = gravest.map(({ rule, denied, repaired, warned, apps, finds, remedy }) => {
    const pills = [
      denied > 0 && pill("loss", `${count(denied)} refused`),
      repaired > 0 && pill("gain", `${count(repaired)} repaired`),
      warned > 0 && pill("warn", `${count(warned)} warned`),
    ];
    const subject = [element("code", "subject", rule), quiet(` ${finds}`)];
    const named = apps
      .slice(0, APPS_PER_RULE)
      .flatMap((row) => [", ", name(row.app), ` (${count(row.denied + row.repaired + row.warned)})`]);
    const more = apps.length > APPS_PER_RULE ? ` and ${count(apps.length - APPS_PER_RULE)} more` : "";
    const where = element("p", "quiet", "In ", ...named.slice(1), more);
    return item(subject, pills.filter(Boolean), element("p", "", remedy), where);
  });
  list("findings", items, "No rule has found anything.");
}

function showRequests({ requests }) {
  const seen = Object.entries(requests).filter(([, times]) => times > 0);
  seen.sort(([, a], [, b]) => b - a);
  const rows = seen.map(([outcome, times]) => [OUTCOMES[outcome] ?? outcome, count(times)]);
  pairs("requests", rows);
}

/** `prefix` begins the names of the estimate's fields in `row`. */
function netSaving(row, prefix) {
  const [responses, unpriced] = [row[`${prefix}responses`], row[`${prefix}unpriced_responses`]];
  if (responses === 0) return quiet("–");
  const hasPrice = unpriced < responses;
  const unit = hasPrice ? IN_DOLLARS : IN_TOKENS;
  const net = rangeOf(row, prefix + unit.key);
  const central = hasPrice ? cost(net.central, true, unpriced > 0) : [unit.text(net.central)];
  return element(
    "div",
    "",
    element("div", tone(net), ...central),
    element("small", "quiet", unit.span(net)),
    ...(hasPrice ? [] : [element("small", "warn", " no price")]),
  );
}

function showApps({ apps }) {
  const columns = [
    ["App", "name", (row) => name(row.app)],
    ["Responses", "number minor", (row) => count(row.measured.billed_responses)],
    [
      "From cache",
      "number minor",
      (row) => percent(row.measured.cache_read_tokens / (row.measured.input_tokens || 1)),
    ],
    ["Billed", "number", (row) => element("div", "", ...billed(row.measured))],
    ["Estimated net", "number estimate", (row) => netSaving(row.estimated, "")],
  ];
  table("apps", apps, columns, "Nothing has been billed yet.");
}

function showTools({ tools }) {
  const results = (row) => row.hidden_results + row.direct_results;
  const average = (row) =>
    results(row) === 0
      ? quiet("–")
      : bytes((row.hidden_result_bytes + row.direct_result_bytes) / results(row));
  const caller = (row) => {
    const byCode = row.hidden_calls + row.hidden_results > 0;
    if (row.direct_results > 0) return byCode ? "both" : "direct";
    return byCode ? "code" : quiet("–");
  };
  const columns = [
    ["Tool", "name", (row) => element("span", "", name(row.tool), quiet(" in ", name(row.app)))],
    ["Caller", "minor", caller],
    ["Results", "number minor", (row) => count(results(row))],
    ["Average", "number", average],
    ["Estimated net", "number estimate", (row) => netSaving(row, "estimated_")],
  ];
  table("tools", tools, columns, "No tool has been used yet.");
}

// Keeping it current

let latest = null;
let pointerX = null;
let showsAllDeadlines = false;

function show(status) {
  const requests = sum(Object.values(status.requests));
  const since = moment(status.timeline[0].at, DATE_AND_TIME);
  fill(
    "mode",
    status.mode === "observe" ? pill("warn", "observe: rules only warn") : pill("quiet", status.mode),
  );
  fill("summary", `${counted(requests, "request")} since ${since} · version ${status.version}`);
  fill("base-url", `export ANTHROPIC_BASE_URL=${status.base_url}`);
  // A request counts when it ends, but its stream may already have paused a container.
  const isEmpty = requests === 0 && status.containers.deadlines.length === 0;
  byId("empty").hidden = !isEmpty;
  byId("figures").hidden = isEmpty;
  const bill = [showUsage, showUnreported, showUnpriced];
  for (const part of [showEstimate, ...bill, showAdvice, showFindings, showRequests, showApps, showTools])
    part(status);
  redraw();
}

/** What changes between refreshes. With the gateway away, a run may well have resumed, so its clock stops. */
function redraw() {
  if (latest === null || byId("figures").hidden) return;
  showContainers(latest.status, byId("offline").hidden ? (Date.now() - latest.at) / 1000 : 0);
  showChart(latest.status);
}

async function refresh() {
  const status = await fetch("status.json", { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  setTimeout(refresh, REFRESH_MS);
  byId("offline").hidden = status !== null;
  if (status === null) {
    const age = latest ? ` These figures are from ${moment(latest.at, { timeStyle: "medium" })}.` : "";
    fill("offline", `The gateway does not answer.${age} Still trying.`);
  } else {
    latest = { status, at: Date.now() };
    show(status);
  }
}

byId("chart").addEventListener("pointermove", (event) => {
  pointerX = event.clientX - byId("chart").getBoundingClientRect().left;
  redraw();
});
byId("chart").addEventListener("pointerleave", () => {
  pointerX = null;
  redraw();
});
byId("more").addEventListener("click", () => {
  showsAllDeadlines = !showsAllDeadlines;
  redraw();
});
addEventListener("resize", redraw);
setInterval(redraw, 500);
refresh();
