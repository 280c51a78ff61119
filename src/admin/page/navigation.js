// What the page shows is all in its address, so any view can be shared as a link.

import { byId, fill, link } from "./dom.js";

/** The `since` of this process's own totals. Any other period is read from the history. */
export const SINCE_START = "start";

export const parameter = (name) => new URLSearchParams(location.search).get(name);

/** `value` is null to remove it. */
export function setParameter(name, value) {
  const url = new URL(location);
  if (value === null) url.searchParams.delete(name);
  else url.searchParams.set(name, value);
  history.replaceState(null, "", url);
}

export const hasChosenPeriod = () => parameter("since") !== null || parameter("until") !== null;

/** The history's `since` and `until`, each empty for an open end. Null for this process's own totals. */
export function period() {
  if (!hasChosenPeriod() || parameter("since") === SINCE_START) return null;
  return { since: parameter("since") ?? "", until: parameter("until") ?? "" };
}

function firstOfMonth(monthsAgo, timeZone) {
  const [year, month] = ["year", "month"].map((part) =>
    Number(new Date().toLocaleString("en-US", { [part]: "numeric", timeZone })),
  );
  return new Date(Date.UTC(year, month - 1 - monthsAgo)).toISOString().slice(0, 10);
}

/** `timeZone` is the history's. */
export function showNavigation(timeZone) {
  const periods = {
    "Since start": { since: SINCE_START },
    "24 hours": { since: "24h" },
    "7 days": { since: "7d" },
    "30 days": { since: "30d" },
    "This month": { since: firstOfMonth(0, timeZone) },
    "Last month": { since: firstOfMonth(1, timeZone), until: firstOfMonth(0, timeZone) },
    All: { since: "" },
  };
  const { since, until = "" } = period() ?? { since: SINCE_START };
  const links = Object.entries(periods).map(([label, query]) => {
    const node = link(query, label);
    if (!parameter("id") && query.since === since && (query.until ?? "") === until) node.ariaCurrent = "page";
    return node;
  });
  fill("periods", ...links);
  fill("time-zone", timeZone);
  for (const [name, value] of Object.entries({ since, until })) {
    if (/^\d{4}-\d\d-\d\d$/.test(value)) byId("dates").elements[name].value = value;
  }
}
