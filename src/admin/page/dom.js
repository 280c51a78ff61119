// Names come from traffic, so every string enters the page as a text node and never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export function shape(tag, attributes, ...children) {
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

export const fill = (id, ...children) => patch(byId(id), element("div", "", ...children));
export const quiet = (...children) => element("span", "quiet", ...children);
export const pill = (className, text) => element("span", `pill ${className}`, text);
/** A right-to-left name must not reorder the figures beside it. */
export const name = (text, className = "") => element("bdi", className, text);

export function item(subject, aside, ...details) {
  const heading = element(
    "div",
    "spread",
    element("span", "", ...subject),
    element("span", "aside", ...aside),
  );
  return element("div", "item", heading, ...details);
}

export function list(id, items, whenEmpty) {
  fill(id, ...(items.length > 0 ? items : [element("p", "item quiet", whenEmpty)]));
}

export function pairs(id, entries) {
  const pair = ([term, ...value]) => element("div", "", element("dt", "", term), element("dd", "", ...value));
  fill(id, ...entries.map(pair));
}

export function link(query, ...children) {
  const node = element("a", "", ...children);
  node.href = `?${new URLSearchParams(query)}`;
  return node;
}

/** A refresh may keep an older node, so listeners are on the document, and `data` tells them the button. */
export function button(data, ...children) {
  const node = element("button", "", ...children);
  node.type = "button";
  Object.assign(node.dataset, data);
  return node;
}

/** Puts `separator` between those of `parts` that are given. */
export const joined = (parts, separator) =>
  parts
    .filter(Boolean)
    .flatMap((part) => [separator, part])
    .slice(1);
