// Keeps the gateway's answers current for as long as a view asks for them.

import { queryString, selection } from "./address.js";
import { redraw } from "./dom.js";

const TIMEOUT_MS = 60_000;
/** An answer is renewed the less often the longer it takes, so that many tabs leave the database mostly idle. */
const PAUSE_FACTOR = 10;
/** For Back. */
const ANSWERS_KEPT = 30;

/** By address, the last that was asked for last. */
const answers = new Map();
const watched = new Set();

/**
 * Gives the latest answer, and asks for another if one is due. Its `data` is undefined until one has come, at the
 * time `at`. Its `error` is the gateway's message, or null if it did not answer.
 */
export function watch(path, query, pauseMs, timeoutMs = TIMEOUT_MS) {
  const url = path + queryString(query);
  const answer = answers.get(url) ?? { url, pauseMs, timeoutMs, due: 0 };
  answers.delete(url);
  answers.set(url, answer);
  if (answers.size > ANSWERS_KEPT) answers.delete(answers.keys().next().value);
  if (isDue(answer)) renew(answer);
  watched.add(answer);
  return answer;
}

const isDue = ({ due }) => due <= performance.now() && (!document.hidden || due === 0);

/** To be called before a view is drawn, which then says what it watches. */
export const unwatchAll = () => watched.clear();

setInterval(() => [...watched].filter(isDue).map(renew), 500);

export const watchHistory = (route, query, pauseMs = 3000) => watch(`history/${route}.json`, query, pauseMs);

/** The totals of the view's period and names. The page shows the plan itself, so it needs no advice. */
export const watchStatus = () => watchHistory("status", { ...selection(), advice: "none" });

async function renew(answer) {
  const { pauseMs, timeoutMs } = answer;
  const started = performance.now();
  answer.due = Infinity;
  try {
    const response = await fetch(answer.url, { signal: AbortSignal.timeout(timeoutMs) });
    if (response.ok) Object.assign(answer, { data: await response.json(), at: Date.now(), error: undefined });
    else answer.error = (await response.text()).trim();
  } catch {
    answer.error = null;
  }
  const pause = Math.min(PAUSE_FACTOR * (performance.now() - started), timeoutMs);
  answer.due = performance.now() + Math.max(pauseMs, pause);
  redraw();
}
