// Times and dates. All are in the history's zone, so that a day on the page is a day of the bill.

import { cached } from "./format.js";

const DAY_MS = 86_400_000;
const formatter = cached(({ locale, ...options }) => new Intl.DateTimeFormat(locale, options));

let timeZone = "UTC";

export function setTimeZone(name) {
  timeZone = name;
}

export const moment = (time, style) => formatter({ timeZone, ...style }).format(new Date(time));
export const DAY = { month: "short", day: "numeric" };
export const DATE_AND_TIME = { dateStyle: "medium", timeStyle: "short" };
export const instant = (time) =>
  moment(time, { ...DAY, hour: "numeric", minute: "2-digit", second: "2-digit" });

/** The gateway's sentences have their times in UTC. */
export const withLocalTimes = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : moment(time, DATE_AND_TIME),
  );

// A date is text such as 2026-11-01.

export const isDate = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
export const addDays = (date, days) => new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
export const dateText = (date) => moment(date, { dateStyle: "medium", timeZone: "UTC" });
export const firstOfMonth = (date) => `${date.slice(0, 8)}01`;

export function today() {
  const part = (name, style) => moment(Date.now(), { locale: "en-US", [name]: style });
  return `${part("year", "numeric")}-${part("month", "2-digit")}-${part("day", "2-digit")}`;
}
