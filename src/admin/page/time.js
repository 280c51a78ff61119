// Times and dates. All are in the history's zone, so that a day on the page is a day of the bill.

import { cached } from "./format.js";

const DAY_MS = 86_400_000;
const formatter = cached(({ locale, ...options }) => new Intl.DateTimeFormat(locale, options));

let timeZone = "UTC";

export function setTimeZone(name) {
  timeZone = name;
}

export const moment = (time, style) => formatter({ timeZone, ...style }).format(new Date(time));
export const DATE_AND_TIME = { dateStyle: "medium", timeStyle: "short" };
const CLOCK = { hour: "numeric", minute: "2-digit" };

/** With the year, unless it is this one. */
export function day(time, style) {
  const [then, now] = [time, Date.now()].map((it) => moment(it, { year: "numeric" }));
  return moment(time, {
    year: then === now ? undefined : "numeric",
    month: "short",
    day: "numeric",
    ...style,
  });
}

export const instant = (time) => day(time, { ...CLOCK, second: "2-digit" });

/** The start or the end of a span. At the end of daylight saving, only the zone's name tells two hours apart. */
export const boundary = (time) =>
  day(time, { ...CLOCK, second: new Date(time) % 60_000 ? "2-digit" : undefined, timeZoneName: "short" });

/** The gateway's sentences have their times in UTC. */
export const withLocalTimes = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : moment(time, DATE_AND_TIME),
  );

// A date is text such as 2026-11-01.

export const isDate = (text) => new Date(text).toJSON()?.slice(0, 10) === text;
export const addDays = (date, days) => new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
export const dateText = (date) => moment(date, { dateStyle: "medium", timeZone: "UTC" });
export const firstOfMonth = (date) => `${date.slice(0, 8)}01`;

export function today() {
  const part = (name, style) => moment(Date.now(), { locale: "en-US", [name]: style });
  return `${part("year", "numeric")}-${part("month", "2-digit")}-${part("day", "2-digit")}`;
}
