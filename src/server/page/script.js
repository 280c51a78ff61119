// Names come from traffic, so every string enters the page as a text node and never as markup.

const REFRESH_MS = 2000;
const ADVICE_TITLES = {
  "give-code-caller": ["Give it a code caller", "gain"],
  "tool-loses": ["Loses money", "loss"],
  "app-loses": ["Loses money", "loss"],
  "near-deadline": ["Near the deadline", "warn"],
};

const byId = (id) => document.getElementById(id);
const fill = (id, ...children) => byId(id).replaceChildren(...children);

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

const format = (value, options) => value.toLocaleString("en-US", options).replace("-", "−");
const count = (value) => format(value, {});
const compact = (value) => format(Math.round(value), { notation: "compact", maximumSignificantDigits: 3 });
const percent = (share) => format(share, { style: "percent" });
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const tone = (value) => (value < 0 ? "loss" : value > 0 ? "gain" : "quiet");

function dollars(value) {
  const digits = value !== 0 && Math.abs(value) < 0.01 ? 4 : 2;
  return format(value, { style: "currency", currency: "USD", minimumFractionDigits: digits });
}

function bytes(value) {
  const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), 4);
  return `${format(value / 1000 ** power, { maximumSignificantDigits: 3 })} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function pairs(id, entries) {
  fill(id, ...entries.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))));
}

/** Each column is [heading, class, the cell of a row]. */
function table(id, rows, columns, whenEmpty) {
  if (rows.length === 0) return fill(id, element("p", "quiet", whenEmpty));
  const line = (cells) => element("tr", "", ...cells);
  const head = line(columns.map(([heading, className]) => element("th", className, heading)));
  const body = rows.map((row) => line(columns.map(([, className, cell]) => element("td", className, cell(row)))));
  fill(id, element("table", "", element("thead", "", head), element("tbody", "", ...body)));
}

function drawChart(timeline, pick, label) {
  const [width, height, left, top, bottom] = [byId("chart").clientWidth, 170, 62, 8, 22];
  const points = timeline.map((point) => [Date.parse(point.at), pick(point)]);
  const values = points.map(([, value]) => value);
  const [start, end] = [points[0][0], points.at(-1)[0]];

  const span = Math.max(0, ...values) - Math.min(0, ...values) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(span / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => span / size <= 4);
  const lowest = Math.floor(Math.min(0, ...values) / step);
  const highest = Math.max(Math.ceil(Math.max(0, ...values) / step), lowest + 1);
  const x = (time) => left + ((width - left) * (time - start)) / (end - start || 1);
  const y = (value) => top + ((height - top - bottom) * (highest - value / step)) / (highest - lowest);

  const svg = shape("svg", { width, height, role: "img", "aria-label": "Estimated net saving since the start" });
  for (let tick = lowest; tick <= highest; tick += 1) {
    const level = y(tick * step);
    svg.append(
      shape("line", { class: "grid", x1: left, x2: width, y1: level, y2: level }),
      shape("text", { x: left - 8, y: level + 4, "text-anchor": "end" }, label(tick * step || 0)),
    );
  }
  const timeStyle = end - start > 86_400_000 ? { dateStyle: "medium", timeStyle: "short" } : { timeStyle: "medium" };
  for (const [time, anchor] of [[start, "start"], [end, "end"]]) {
    const when = new Date(time).toLocaleString(undefined, timeStyle);
    svg.append(shape("text", { x: x(time), y: height - 4, "text-anchor": anchor }, when));
  }
  const curve = points.map(([time, value]) => `${x(time)},${y(value)}`).join(" ");
  svg.append(
    shape("polygon", { class: "area", points: `${x(start)},${y(0)} ${curve} ${x(end)},${y(0)}` }),
    shape("polyline", { class: "curve", points: curve }),
  );
  fill("chart", svg);
}

function showEstimate({ estimated, timeline, calibration_error: error }) {
  // Without prices there are only tokens to show.
  const isPriced = estimated.overhead_usd > 0 || estimated.overhead_tokens === 0;
  const tokens = `${compact(estimated.net_tokens)} tokens`;
  fill("net", isPriced ? dollars(estimated.net_usd) : tokens);
  byId("net").className = tone(isPriced ? estimated.net_usd : estimated.net_tokens);
  const basis = `against direct calling, over ${count(estimated.responses)} responses`;
  fill("net-note", estimated.responses === 0 ? "Code has called none of your tools yet" : isPriced ? `${tokens} ${basis}` : basis);
  if (isPriced) drawChart(timeline, (point) => point.estimated_net_usd, dollars);
  else drawChart(timeline, (point) => point.estimated_net_tokens, compact);

  const hours = format(estimated.container_seconds / 3600, { maximumFractionDigits: 1 });
  pairs("estimate", [
    ["Avoided", `${dollars(estimated.avoided_usd)} · ${compact(estimated.avoided_tokens)} tokens`],
    ["Less overhead", `${dollars(estimated.overhead_usd)} · ${compact(estimated.overhead_tokens)} tokens`],
    ["Container time, not deducted", `${dollars(estimated.container_usd)} · ${hours} h`],
  ]);
  const accuracy =
    error === null
      ? "Tokens are estimated from bytes: expect an error of about 25%."
      : `On sampled results, the estimated tokens were ${percent(Math.abs(error))} too ${error < 0 ? "low" : "high"}.`;
  fill("error-note", `${accuracy} Dollars follow the prompt cache. Container time is before your free hours.`);
}

function showUsage({ measured, prices_as_of: asOf }) {
  fill("billed", dollars(measured.billed_usd));
  fill("billed-note", `at list prices of ${asOf}`);
  pairs("usage", [
    ["Input tokens", compact(measured.input_tokens)],
    ["Read from the cache", percent(measured.cache_read_tokens / (measured.input_tokens || 1))],
    ["Output tokens", compact(measured.output_tokens)],
    ["Billed responses", count(measured.billed_responses)],
    ["Resumptions that billed nothing", count(measured.unsampled_responses)],
    ["Results kept out of context", bytes(measured.hidden_result_bytes)],
  ]);
  byId("unpriced").hidden = measured.unpriced_tokens === 0;
  fill("unpriced", `${compact(measured.unpriced_tokens)} tokens are in no dollar figure: add their model under [prices].`);
}

function showAdvice({ advice }) {
  const items = advice.map(({ kind, app, tool, message, obstacles }) => {
    const [title, className] = ADVICE_TITLES[kind] ?? [kind, "quiet"];
    const subject = element("span", "", element("b", "", tool ?? app), element("span", "quiet", tool === null ? " as a whole" : ` in ${app}`));
    const pills = element("span", "", ...obstacles.map((rule) => element("span", "pill warn", rule)), element("span", `pill ${className}`, title));
    return element("div", "item", element("div", "spread", subject, pills), element("p", "quiet", message));
  });
  const none = element("p", "quiet", "Nothing to advise yet. A tool needs at least 20 results before the gateway speaks.");
  fill("advice", ...(items.length > 0 ? items : [none]));
}

function showContainers({ containers }, secondsAgo) {
  const { paused, warm, idle, calls_overdue: overdue, deadlines } = containers;
  pairs("containers", Object.entries({ Paused: paused, Warm: warm, Idle: idle, "Calls overdue": overdue }).map(([name, value]) => [name, count(value)]));
  const items = deadlines.map((run) => {
    const left = Math.max(run.seconds_left - secondsAgo, 0);
    const share = left / run.seconds_allowed;
    const className = share < 0.25 ? "loss" : "gain";
    const level = element("div", className);
    level.style.width = percent(share);
    const calls = `${count(run.calls)} ${run.calls === 1 ? "call" : "calls"}`;
    return element(
      "div",
      "item",
      element("div", "spread", element("b", "", run.tools.join(", ")), element("b", `countdown ${className}`, clock(left))),
      element("p", "quiet", `${run.app} · ${calls} · `, element("code", "", run.container ?? "no id")),
      element("div", "bar", level),
    );
  });
  fill("deadlines", ...(items.length > 0 ? items : [element("p", "quiet", "No code is waiting for results.")]));
}

function showTables({ apps, tools, findings }) {
  const net = (usd, tokens) => (tokens === 0 ? element("span", "quiet", "–") : element("span", tone(usd || tokens), usd === 0 ? `${compact(tokens)} tokens` : dollars(usd)));
  table("apps", apps, [
    ["App", "name", (row) => row.app],
    ["Responses", "number", (row) => count(row.measured.billed_responses)],
    ["Billed", "number", (row) => dollars(row.measured.billed_usd)],
    ["Estimated net", "number estimate", (row) => net(row.estimated.net_usd, row.estimated.net_tokens)],
  ], "Nothing has been billed yet.");

  const results = (row) => row.hidden_results + row.direct_results;
  table("tools", tools, [
    ["Tool", "name", (row) => element("span", "", row.tool, element("span", "quiet", ` ${row.app}`))],
    ["Caller", "fixed", (row) => (row.direct_results === 0 ? "code" : row.hidden_results === 0 ? "direct" : "both")],
    ["Results", "number", (row) => count(results(row))],
    ["Average", "number", (row) => bytes((row.hidden_result_bytes + row.direct_result_bytes) / results(row))],
    ["Estimated net", "number estimate", (row) => net(row.estimated_net_usd, row.estimated_net_tokens)],
  ], "No tool has returned a result yet.");

  const actions = (row) =>
    [["deny", row.denied, "refused"], ["repair", row.repaired, "repaired"], ["warn", row.warned, "warned"]]
      .filter(([, times]) => times > 0)
      .map(([className, times, word]) => element("span", `pill ${className}`, `${count(times)} ${word}`));
  table("findings", findings, [
    ["Rule", "fixed", (row) => element("code", "", row.rule)],
    ["Requests", "fixed", (row) => element("span", "", ...actions(row))],
    ["Found", "", (row) => row.finds],
    ["Remedy", "", (row) => row.remedy],
  ], "No rule has found anything.");
}

function show(status) {
  const requests = Object.values(status.requests).reduce((sum, value) => sum + value, 0);
  const since = new Date(status.timeline[0].at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  fill("mode", status.mode);
  byId("mode").hidden = false;
  fill("summary", `${count(requests)} requests since ${since} · version ${status.version}`);
  fill("base-url", `export ANTHROPIC_BASE_URL=${status.base_url}`);
  byId("empty").hidden = requests > 0;
  byId("figures").hidden = requests === 0;
  if (requests === 0) return;
  for (const part of [showEstimate, showUsage, showAdvice, showTables]) part(status);
  showContainers(status, 0);
}

let latest = null;

async function refresh() {
  try {
    const response = await fetch("status.json", { signal: AbortSignal.timeout(2 * REFRESH_MS) });
    latest = { status: await response.json(), at: performance.now() };
    byId("offline").hidden = true;
  } catch {
    byId("offline").hidden = false;
  }
  setTimeout(refresh, REFRESH_MS);
  if (byId("offline").hidden) show(latest.status);
}

refresh();
setInterval(() => latest && showContainers(latest.status, (performance.now() - latest.at) / 1000), 500);
