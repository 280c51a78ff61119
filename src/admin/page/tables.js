// The tables of teams, of apps and of tools.

import { billed, netOf, tone } from "./amounts.js";
import { byId, element, fill, name, quiet } from "./dom.js";
import { bytes, count, dollars, percent, sum } from "./format.js";
import { table } from "./lists.js";

const SPECIAL_NAMES = {
  other: "“other” is the sum of all names past the limit on how many are kept apart.",
  "(no call)": "“(no call)” is what PTC's prompt cost in conversations where code called no tool.",
};

function netCell(net) {
  if (net === null) return quiet("–");
  const lack = net.hasPrice ? [] : [element("small", "warn", " no price")];
  return element(
    "div",
    "",
    element("div", tone(net.range), ...net.central),
    element("small", "quiet", net.span),
    ...lack,
  );
}

/** A column of numbers. `value` gives null where a row has none. */
const numbers = (key, heading, className, value, text) => ({
  key,
  heading,
  className: `number ${className}`,
  value,
  cell: (row) => (value(row) === null ? quiet("–") : text(value(row))),
});

/** `netOfRow` gives a row's estimate, and `names` those that it shows. */
function show(id, status, columns, netOfRow, names, whenEmpty) {
  const usd = (row) => (netOfRow(row)?.hasPrice ? netOfRow(row).range.central : null);
  const net = {
    key: "net",
    heading: "Estimated net",
    className: "number estimate",
    value: usd,
    cell: (row) => netCell(netOfRow(row)),
  };
  const describe = (rest) => {
    const priced = rest.map(usd).filter((value) => value !== null);
    return priced.length === 0 ? "" : `The rest have an estimated net of ${dollars(sum(priced))}. `;
  };
  // The rows that explain the headline come first.
  const order = status.estimated.net_usd < 0 ? "net" : "-net";
  table(id, status[id], { columns: [...columns, net], order, describe, whenEmpty });
  const present = new Set(status[id].flatMap(names));
  fill(
    `${id}-note`,
    Object.entries(SPECIAL_NAMES)
      .flatMap(([special, note]) => (present.has(special) ? note : []))
      .join(" "),
  );
}

const RESPONSES = numbers("responses", "Responses", "minor", (row) => row.measured.billed_responses, count);
const FROM_CACHE = numbers(
  "cache",
  "From cache",
  "minor",
  ({ measured }) => (measured.input_tokens === 0 ? null : measured.cache_read_tokens / measured.input_tokens),
  percent,
);
const BILLED = {
  key: "billed",
  heading: "Billed",
  className: "number",
  value: (row) => row.measured.billed_usd,
  cell: (row) => element("div", "", ...billed(row.measured)),
};

export function showTeams(status) {
  byId("teams-card").hidden = status.teams.length === 0;
  const team = (row) => (row.team === "" ? quiet("No team") : name(row.team));
  const first = {
    key: "team",
    heading: "Team",
    className: "name",
    value: (row) => row.team || null,
    cell: team,
  };
  show(
    "teams",
    status,
    [first, RESPONSES, FROM_CACHE, BILLED],
    (row) => netOf(row.estimated, ""),
    (row) => row.team,
    "",
  );
}

export function showApps(status) {
  const modes = new Map(Object.entries(status.app_modes));
  const app = (row) => {
    const mode = modes.has(row.app) ? [element("small", "quiet", ` in ${modes.get(row.app)} mode`)] : [];
    const refused =
      row.refused_requests > 0
        ? [element("small", "loss if-narrow", `${count(row.refused_requests)} refused`)]
        : [];
    return element("div", "", name(row.app), ...mode, ...refused);
  };
  const columns = [
    { key: "app", heading: "App", className: "name", value: (row) => row.app, cell: app },
    RESPONSES,
    numbers(
      "refused",
      "Refused",
      "minor",
      (row) => row.refused_requests,
      (times) => element("span", times > 0 ? "loss" : "", count(times)),
    ),
    FROM_CACHE,
    BILLED,
  ];
  show(
    "apps",
    status,
    columns,
    (row) => netOf(row.estimated, ""),
    (row) => row.app,
    "Nothing has been billed yet.",
  );
}

export function showTools(status) {
  const results = (row) => row.hidden_results + row.direct_results;
  const average = (row) =>
    results(row) === 0 ? null : (row.hidden_result_bytes + row.direct_result_bytes) / results(row);
  const caller = (row) => {
    const byCode = row.hidden_calls + row.hidden_results > 0;
    if (row.direct_results > 0) return byCode ? "both" : "direct";
    return byCode ? "code" : null;
  };
  const tool = (row) => element("span", "", name(row.tool), quiet(" in ", name(row.app)));
  const columns = [
    { key: "tool", heading: "Tool", className: "name", value: (row) => `${row.tool} ${row.app}`, cell: tool },
    {
      key: "caller",
      heading: "Caller",
      className: "minor",
      value: caller,
      cell: (row) => caller(row) ?? quiet("–"),
    },
    numbers("results", "Results", "minor", results, count),
    numbers("average", "Average", "", average, bytes),
  ];
  show(
    "tools",
    status,
    columns,
    (row) => netOf(row, "estimated_"),
    (row) => [row.tool, row.app],
    "No tool has been used yet.",
  );
}
