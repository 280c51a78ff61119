// Lists and tables that say when they are cut, and tables that can be sorted.

import { button, element, list, quiet } from "./dom.js";
import { count } from "./format.js";
import { parameter, setParameter } from "./navigation.js";

const ROWS_SHOWN = 8;

/** The ids of the lists that are shown whole. */
const expanded = new Set();
/** By id, what draws each list again. */
const painters = new Map();

const visible = (id, all, limit) => (expanded.has(id) ? all : all.slice(0, limit));

function footer(id, length, limit, aboutTheRest = "") {
  if (length <= limit) return [];
  const parts = expanded.has(id)
    ? [button({ expand: id }, "Show fewer")]
    : [
        quiet(`${limit} of ${count(length)} shown. ${aboutTheRest}`),
        button({ expand: id }, `Show ${count(length - limit)} more`),
      ];
  return [element("p", "cut", ...parts)];
}

export function cutList(id, items, limit, whenEmpty) {
  const copies = () => visible(id, items, limit).map((item) => item.cloneNode(true));
  painters.set(id, () => list(id, [...copies(), ...footer(id, items.length, limit)], whenEmpty));
  painters.get(id)();
}

/**
 * A column has a `key`, a `heading`, a `className`, and the functions `cell` and `value` of a row. A row whose
 * value is null comes last. `order` is a column's key, with "-" before it for descending, until the reader
 * chooses another. `describe` sums up the rows that are cut.
 */
export function table(id, rows, { columns, order, describe, whenEmpty }) {
  painters.set(id, () => {
    const columnOf = (wanted) => columns.find((column) => column.key === wanted?.replace(/^-/, ""));
    const chosen = columnOf(parameter(id)) ? parameter(id) : order;
    const sorted = sort(rows, columnOf(chosen).value, chosen.startsWith("-") ? -1 : 1);
    const head = element("tr", "", ...columns.map((column) => heading(id, column, chosen)));
    const line = (row) =>
      element("tr", "", ...columns.map(({ className, cell }) => element("td", className, cell(row))));
    const body = element("tbody", "");
    for (const row of visible(id, sorted, ROWS_SHOWN)) body.append(line(row));
    const whole = element("table", "", element("thead", "", head), body);
    const cut = footer(id, rows.length, ROWS_SHOWN, describe(sorted.slice(ROWS_SHOWN)));
    list(id, rows.length > 0 ? [whole, ...cut] : [], whenEmpty);
  });
  painters.get(id)();
}

function sort(rows, sortKey, direction) {
  return rows.toSorted((one, other) => {
    const [a, b] = [sortKey(one), sortKey(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
  });
}

function heading(id, { key, heading, className }, order) {
  const directions = { [key]: "ascending", [`-${key}`]: "descending" };
  // A first click puts names in ascending order, and numbers in descending order.
  const isNextDescending = order === key || (order !== `-${key}` && className.includes("number"));
  const cell = element(
    "th",
    className,
    button({ table: id, order: isNextDescending ? `-${key}` : key }, heading),
  );
  if (order in directions) cell.setAttribute("aria-sort", directions[order]);
  return cell;
}

document.addEventListener("click", ({ target }) => {
  const { expand, table: id, order } = target.closest("button")?.dataset ?? {};
  if (expand && !expanded.delete(expand)) expanded.add(expand);
  if (id) setParameter(id, order);
  painters.get(expand ?? id)?.();
  // The heading's node has been replaced, and the keyboard's place must stay.
  if (id) document.querySelector(`#${id} [aria-sort] button`).focus();
});
