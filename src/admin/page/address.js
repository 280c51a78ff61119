// What the page shows is all in its address, so any view can be shared as a link, and Back returns to it.

import { redraw } from "./dom.js";

/** The history's usage without a team or a model has this name in a filter. */
export const NO_NAME = "(none)";
const DEFAULT_PERIOD = { since: "30d", until: "" };
/** The names that can narrow each view. */
const NAMES = {
  overview: ["team", "app", "model", "tool"],
  costs: ["team", "app", "model"],
  plan: ["team", "app"],
  problems: ["team", "app", "model", "tool", "kind"],
  conversations: ["team", "app", "model"],
  conversation: ["app"],
};

let parsed = {};

/** A long table asks for it many times for each of its links. */
function current() {
  if (parsed.search !== location.search) {
    parsed = { search: location.search, query: Object.fromEntries(new URLSearchParams(location.search)) };
  }
  return parsed.query;
}

export const parameter = (name) => (Object.hasOwn(current(), name) ? current()[name] : null);

export function view() {
  if (parameter("id")?.trim()) return "conversation";
  const named = parameter("view") ?? (parameter("only") ? "problems" : "");
  return Object.hasOwn(NAMES, named) && named !== "conversation" ? named : "overview";
}

/** From 1. */
export const pageNumber = () => Math.max(1, Number.parseInt(parameter("page"), 10) || 1);

export const hasChosenPeriod = () => parameter("since") !== null || parameter("until") !== null;

/** Each end is empty if it is open. */
export const period = () =>
  hasChosenPeriod() ? { since: parameter("since") ?? "", until: parameter("until") ?? "" } : DEFAULT_PERIOD;

export const filters = (of = view()) =>
  Object.fromEntries(NAMES[of].filter(parameter).map((name) => [name, parameter(name)]));

/** What the history is asked for. */
export const selection = () => ({ ...period(), ...filters() });

/** A value that is null is left out. */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return `?${new URLSearchParams(given)}`;
}

/** Another view, of the same period and of the names that apply to it. */
export function toView(name, changes = {}) {
  const [since, until] = [parameter("since"), parameter("until")];
  const names = view() === "conversation" ? {} : filters(name);
  return queryString({ view: name === "overview" ? null : name, since, until, ...names, ...changes });
}

/** `app` is for an id that several apps may use. */
export const toId = (id, app) =>
  queryString({ id, app, since: parameter("since"), until: parameter("until") });

/** The same view, from the start of its list. */
export const narrowed = (changes) => queryString({ ...current(), page: null, before: null, ...changes });

/** The attributes of a link that changes a detail of the view, and so leaves the reader where they are. */
export const inPlace = (changes) => ({
  href: queryString({ ...current(), ...changes }),
  "data-in-place": "",
});

export function go(href, isInPlace = false) {
  if (isInPlace || new URL(href, location).search === location.search) {
    history.replaceState(history.state, "", href);
    redraw();
    // A list that has been folded takes its link up with it.
    if (document.activeElement.getBoundingClientRect().bottom < 0)
      document.activeElement.scrollIntoView({ block: "center" });
    return;
  }
  history.replaceState({ focus: document.activeElement.getAttribute("href") }, "");
  history.pushState(null, "", href);
  redraw();
  scrollTo(0, 0);
  if (document.activeElement === document.body) document.querySelector("main").focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='?']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(anchor.getAttribute("href"), "inPlace" in anchor.dataset);
});

// The view is drawn at once from the answers that it had, so the browser can restore its scroll position.
addEventListener("popstate", ({ state }) => {
  redraw();
  const isLeft = (anchor) => anchor.getAttribute("href") === state?.focus;
  [...document.querySelectorAll("main a")].find(isLeft)?.focus({ preventScroll: true });
});
