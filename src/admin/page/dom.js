// The page's building blocks. Names come from traffic, and Preact puts every string in as text, never as markup.

import { h } from "./preact.js";

/** `attributes` may be only the class. A child that is null or false is left out. */
export const element = (tag, attributes, ...children) =>
  h(tag, typeof attributes === "string" ? { class: attributes || undefined } : attributes, ...children);

export const redraw = () => dispatchEvent(new Event("redraw"));

export const quiet = (...children) => element("span", "quiet", ...children);
export const note = (...children) => element("p", "note", ...children);
export const pill = (className, text) => element("span", `pill ${className}`, text);
/** A right-to-left name must not reorder the figures beside it. */
export const name = (text, className = "") => element("bdi", className, text);
export const link = (href, ...children) => element("a", { href }, ...children);
/** It keeps the colour of its figure. */
export const figureLink = (href, ...children) => element("a", { href, class: "figure" }, ...children);

/** `heading` is its title, and what stands at the other end of that line. */
export function card(id, className, [title, aside], ...children) {
  const heading = element("div", "spread", element("h2", "", title), aside);
  return element("section", { id, key: id, class: `card ${className}` }, heading, ...children);
}

export function item(key, subject, aside, ...details) {
  const heading = element("div", "spread", element("span", "", subject), element("span", "aside", aside));
  return element("div", { key, class: "item" }, heading, ...details);
}

export const emptyItem = (text) => element("p", "item quiet", text);

export function pairs(className, entries) {
  const pair = ([term, ...value]) =>
    element("div", { key: term }, element("dt", "", term), element("dd", "", ...value));
  return element("dl", className, entries.filter(Boolean).map(pair));
}

/** Puts `separator` between those of `parts` that are given. */
export const joined = (parts, separator) =>
  parts
    .filter(Boolean)
    .flatMap((part) => [separator, part])
    .slice(1);
