// The tables of teams, apps, models, tools and cache misses.

import { NO_NAME, queryString, selection, toView } from "./address.js";
import { billed, cost, IN_DOLLARS, netOf, tone } from "./amounts.js";
import { card, element, figureLink, joined, link, name, note, pill, quiet } from "./dom.js";
import { bytes, compact, count, percent, sum } from "./format.js";
import { sortedTable } from "./lists.js";

const SPECIAL_NAMES = {
  other: "“other” is the sum of all names past the limit on how many are kept apart. ",
  "(no call)": "“(no call)” is what PTC's prompt cost in conversations where code called no tool. ",
};

/** The report of the view's selection, by these dimensions. */
export function csvLink(by) {
  const query = { ...selection(), by };
  const file = ["ptc-gateway", by.replace(",", "-"), ...Object.values(selection())].filter(Boolean).join("_");
  return element("a", { href: `history/report.csv${queryString(query)}`, download: `${file}.csv` }, "CSV");
}

/** A column of numbers. `value` gives null where a row has none, and `href` where it leads. */
const numbers = (key, heading, className, value, text, href) => ({
  key,
  heading,
  className: `number ${className}`,
  value,
  cell: (row) => (value(row) === null ? quiet("–") : figureLink(href(row), text(value(row), row))),
});

/** `names` gives the filters that select a row. */
function netColumn(netOfRow, names) {
  const cell = (row) => {
    const net = netOfRow(row);
    if (net === null) return quiet("–");
    const range = element(
      "small",
      "quiet",
      " ",
      net.span,
      !net.hasPrice && element("span", "warn", ", no price"),
    );
    return [element("span", tone(net.range), figureLink(toView("overview", names(row)), net.central)), range];
  };
  const value = (row) => (netOfRow(row)?.hasPrice ? netOfRow(row).range.central : null);
  return { key: "net", heading: "Estimated net", className: "number estimate", value, cell };
}

/** `columns` end with the estimated net. */
function tableCard(id, [heading, by], rows, { columns, names, order, whenEmpty }) {
  const describe = (rest) => {
    const nets = rest.map(columns.at(-1).value).filter((value) => value !== null);
    const total = (key) => [key, sum(rest.map((row) => row.measured[key]))];
    const bill = rest[0]?.measured && ["billed_usd", "unpriced_tokens", "unmetered_requests"].map(total);
    const parts = [
      bill && ["a bill of ", billed(Object.fromEntries(bill))],
      nets.length > 0 && ["an estimated net of ", IN_DOLLARS.text(sum(nets))],
    ];
    return parts.some(Boolean) && ["The rest have ", joined(parts, " and "), ". "];
  };
  const present = new Set(rows.flatMap((row) => Object.values(names(row))));
  const keyOf = (row) => JSON.stringify(names(row));
  return card(
    `${id}-card`,
    "",
    [heading, csvLink(by)],
    sortedTable(id, rows, { columns, keyOf, order, describe, whenEmpty }),
    note(Object.entries(SPECIAL_NAMES).map(([special, text]) => present.has(special) && text)),
  );
}

/** The rows that explain the saving come first. */
export const bySaving = (status) => (status.estimated.net_usd < 0 ? "net" : "-net");

/** A table of teams, of apps or of models. `more` are further columns, and `remark` what follows a name. */
function usageCard(kind, heading, rows, { order, more = [], remark }) {
  const names = (row) => ({ [kind]: row[kind] || NO_NAME });
  const label = (row) => (row[kind] === "" ? `No ${kind}` : name(row[kind]));
  const fromCache = ({ measured }) =>
    measured.input_tokens === 0 ? null : measured.cache_read_tokens / measured.input_tokens;
  const ranked = (sort) => (row) => toView("conversations", { ...names(row), sort });
  const columns = [
    {
      key: kind,
      heading,
      className: "name",
      value: (row) => row[kind] || null,
      cell: (row) => [link(toView("costs", names(row)), label(row)), remark?.(row)],
    },
    numbers("requests", "Requests", "minor", (row) => row.requests, count, ranked("requests")),
    ...more,
    numbers("cache", "From cache", "minor", fromCache, percent, ranked("misses")),
    numbers(
      "billed",
      "Billed",
      "",
      (row) => row.measured.billed_usd,
      (_, row) => billed(row.measured),
      ranked(null),
    ),
    netColumn((row) => netOf(row.estimated, ""), names),
  ];
  const whenEmpty = "Nothing in this period.";
  return tableCard(`${kind}s`, [`${heading}s`, kind], rows, { columns, names, order, whenEmpty });
}

export const teamsCard = ({ teams }) =>
  teams.length > 0 && usageCard("team", "Team", teams, { order: "-billed" });
export const modelsCard = ({ models }) => usageCard("model", "Model", models, { order: "-billed" });

export function appsCard(status, order) {
  const modes = new Map(Object.entries(status.app_modes));
  const problems = (row) => toView("problems", { app: row.app, only: "failures" });
  const kinds = [
    ["failed", "Failed"],
    ["refused", "Refused"],
  ].map(([key, heading]) => ({ key, heading, value: (row) => row[`${key}_requests`] }));
  const inRed = (times) => element("span", times > 0 ? "loss" : "", count(times));
  const remark = (row) => [
    modes.has(row.app) && element("small", "quiet", ` in ${modes.get(row.app)} mode`),
    kinds.map(
      ({ key, value }) =>
        value(row) > 0 &&
        element("small", "loss if-narrow", figureLink(problems(row), `${count(value(row))} ${key}`)),
    ),
  ];
  const more = kinds.map(({ key, heading, value }) => numbers(key, heading, "minor", value, inRed, problems));
  return usageCard("app", "App", status.apps, { order, more, remark });
}

export function toolsCard(status) {
  const names = ({ app, tool }) => ({ app, tool });
  const own = (row) => toView("overview", names(row));
  const results = (row) => row.hidden_results + row.direct_results;
  const average = (row) =>
    results(row) === 0 ? null : (row.hidden_result_bytes + row.direct_result_bytes) / results(row);
  const caller = (row) => {
    const byCode = row.hidden_calls + row.hidden_results > 0;
    if (row.direct_results > 0) return byCode ? "both" : "direct";
    return byCode ? "code" : null;
  };
  const tool = (row) => [
    link(own(row), name(row.tool)),
    quiet(" in ", figureLink(toView("costs", { app: row.app }), name(row.app))),
  ];
  const columns = [
    { key: "tool", heading: "Tool", className: "name", value: (row) => `${row.tool} ${row.app}`, cell: tool },
    {
      key: "caller",
      heading: "Caller",
      className: "minor",
      value: caller,
      cell: (row) => caller(row) ?? quiet("–"),
    },
    numbers("results", "Results", "minor", results, count, own),
    numbers("average", "Average size", "minor", average, bytes, own),
    netColumn((row) => netOf(row, "estimated_"), names),
  ];
  const [order, whenEmpty] = [bySaving(status), "No tool has been used in this period."];
  return tableCard("tools", ["Tools", "app,tool"], status.tools, { columns, names, order, whenEmpty });
}

export function missesCard({ cache_misses: rows }) {
  const conversations = (row) => toView("conversations", { app: row.app, sort: "misses" });
  const overHits = (usd, row) => cost(usd, row.unpriced_misses < row.misses, row.unpriced_misses > 0);
  const cause = (row) => [
    link(conversations(row), row.cause.replaceAll("_", " ")),
    quiet(" in ", figureLink(toView("costs", { app: row.app }), name(row.app))),
  ];
  const columns = [
    {
      key: "cause",
      heading: "Cause",
      className: "name",
      value: (row) => `${row.cause} ${row.app}`,
      cell: cause,
    },
    numbers("misses", "Misses", "", (row) => row.misses, count, conversations),
    numbers(
      "tokens",
      "Tokens paid again",
      "estimate minor",
      (row) => row.estimated_tokens,
      compact,
      conversations,
    ),
    numbers("cost", "Over hits", "estimate", (row) => row.estimated_usd, overHits, conversations),
  ];
  const keyOf = (row) => `${row.cause} ${row.app}`;
  return card(
    "misses-card",
    "",
    [["Cache misses ", pill("estimated", "estimated")], link(toView("plan"), "What would fix them")],
    sortedTable("misses", rows, {
      columns,
      keyOf,
      order: "-cost",
      whenEmpty: "No response has missed the cache.",
    }),
  );
}
