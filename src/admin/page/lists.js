// Lists and tables: they say when they are cut, can be sorted, and keep still while they are in use.

import { inPlace, parameter } from "./address.js";
import { element, emptyItem, quiet } from "./dom.js";
import { count, sentence } from "./format.js";

const ROWS_SHOWN = 8;

/** By id, the rows that each list has, and the address at which it got them. */
const shown = new Map();

/**
 * While the pointer or the keyboard's focus is in the element `id`, its rows keep their places and only their figures
 * change. One that has left `rows` meanwhile has `isGone`. Gives the rows to draw, and that element's attributes.
 */
export function steady(id, rows, keyOf) {
  const before = shown.get(id);
  const use = matchMedia("(hover: hover)").matches ? ":hover, :has(:focus-visible)" : ":has(:focus-visible)";
  const isInUse = before?.address === location.search && document.getElementById(id)?.matches(use);
  if (!isInUse || before.rows.length === 0) {
    shown.set(id, { address: location.search, rows });
    return [rows, { id }];
  }
  const latest = new Map(rows.map((row) => [keyOf(row), row]));
  const held = before.rows.map((row) => latest.get(keyOf(row)) ?? { ...row, isGone: true });
  const isCurrent = held.length === rows.length && held.every((row, index) => row === rows[index]);
  return [held, { id, class: isCurrent ? undefined : "held" }];
}

/** What stands in a list's place until it has an answer. */
export const pending = ({ error }) =>
  error ? element("p", "item loss", sentence(error)) : element("p", "item quiet", "Loading…");

const expanded = () => parameter("more")?.split(",") ?? [];
export const isExpanded = (id) => expanded().includes(id);
const visible = (id, all, limit) => (isExpanded(id) ? all : all.slice(0, limit));

function footer(id, length, limit, aboutTheRest) {
  if (length <= limit) return null;
  const isWhole = isExpanded(id);
  const others = expanded().filter((other) => other !== id);
  const more = (isWhole ? others : [...others, id]).join(",") || null;
  return element(
    "p",
    "cut",
    !isWhole && quiet(`${limit} of ${count(length)} shown. `, aboutTheRest),
    element("a", inPlace({ more }), isWhole ? "Show fewer" : `Show ${count(length - limit)} more`),
  );
}

/** `draw` takes a row and its key. */
export function list(id, rows, { keyOf, draw, limit = Infinity, whenEmpty }) {
  const [held, attributes] = steady(id, rows, keyOf);
  const items = visible(id, held, limit).map((row) => draw(row, keyOf(row)));
  return element(
    "div",
    attributes,
    items,
    held.length === 0 && emptyItem(whenEmpty),
    footer(id, held.length, limit),
  );
}

/** Each of `links` is its text and its address, or false where it leads nowhere. Each keeps its place all the same. */
export function pager(label, ...links) {
  const entry = ([text, href]) => element(href ? "a" : "span", { key: text, href: href || undefined }, text);
  return (
    links.some(([, href]) => href) &&
    element(
      "nav",
      { class: "cut pager quiet", "aria-label": "Pages" },
      links.map(entry),
      element("span", "", label),
    )
  );
}

/**
 * A column has a `key`, a `heading`, a `className`, and the function `cell` of a row. `sorting` gives a column's
 * `direction` if the rows are sorted by it, and the `changes` to the address that a click on it makes.
 */
export function table(rows, { columns: all, keyOf, sorting }) {
  // A phone leaves out the minor columns, but not the one that the rows are sorted by.
  const columns = all.map((it) =>
    sorting(it).direction ? { ...it, className: it.className.replace("minor", "") } : it,
  );
  const heading = (column) => {
    const { direction, changes } = sorting(column);
    const text = changes ? element("a", inPlace(changes), column.heading) : column.heading;
    return element("th", { class: column.className, "aria-sort": direction }, text);
  };
  const cells = (row) => columns.map(({ className, cell }) => element("td", className, cell(row)));
  return element(
    "table",
    "",
    element("thead", "", element("tr", "", columns.map(heading))),
    element(
      "tbody",
      "",
      rows.map((row) => element("tr", { key: keyOf(row) }, cells(row))),
    ),
  );
}

/**
 * A table that has all of its rows, and sorts them itself by each column's function `value`. A row whose value is null
 * comes last. `order` is a column's key, with "-" before it for descending, until the reader chooses another.
 * `describe` sums up the rows that are cut.
 */
export function sortedTable(id, rows, { columns, keyOf, order, describe, whenEmpty }) {
  const columnOf = (wanted) => columns.find((column) => column.key === wanted?.replace(/^-/, ""));
  const chosen = columnOf(parameter(id)) ? parameter(id) : order;
  const [sorted, attributes] = steady(
    id,
    sort(rows, columnOf(chosen).value, chosen.startsWith("-") ? -1 : 1),
    keyOf,
  );
  const sorting = ({ key, className }) => {
    // A first click puts names in ascending order, and numbers in descending order.
    const isNextDescending = chosen === key || (chosen !== `-${key}` && className.includes("number"));
    const direction = { [key]: "ascending", [`-${key}`]: "descending" }[chosen];
    return { direction, changes: { [id]: isNextDescending ? `-${key}` : key } };
  };
  return element(
    "div",
    attributes,
    sorted.length === 0
      ? emptyItem(whenEmpty)
      : table(visible(id, sorted, ROWS_SHOWN), { columns, keyOf, sorting }),
    footer(id, sorted.length, ROWS_SHOWN, describe?.(sorted.slice(ROWS_SHOWN))),
  );
}

const collator = new Intl.Collator(undefined, { numeric: true });

function sort(rows, sortKey, direction) {
  return rows.toSorted((one, other) => {
    const [a, b] = [sortKey(one), sortKey(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
}
