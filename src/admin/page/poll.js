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

/**
 * Gives the latest answer, and asks for another if one is due. Its `data` is undefined until one has come, at the
 * time `at`. Its `error` is the gateway's message, or null if it did not answer.
 */
export function watch(path, query, pauseMs, timeoutMs = TIMEOUT_MS) {
  const url = path + queryString(query);
  const answer = answers.get(url) ?? { url, due: 0 };
  answers.delete(url);
  answers.set(url, answer);
  if (answers.size > ANSWERS_KEPT) answers.delete(answers.keys().next().value);
  if (answer.due <= performance.now() && (!document.hidden || answer.due === 0)) {
    renew(answer, pauseMs, timeoutMs);
  }
  return answer;
}

export const watchHistory = (route, query, pauseMs = 3000) => watch(`history/${route}.json`, query, pauseMs);

/** The totals of the view's period and names. The page shows the plan itself, so it needs no advice. */
export const watchStatus = () => watchHistory("status", { ...selection(), advice: "none" });

async function renew(answer, pauseMs, timeoutMs) {
  const started = performance.now();
  answer.due = Infinity;
  try {
    const response = await fetch(answer.url, { signal: AbortSignal.timeout(timeoutMs) });
    if (response.ok) Object.assign(answer, { data: await response.json(), at: Date.now(), error: undefined });
    else answer.error = (await response.text()).trim();
  } catch {
    answer.error = null;
  }
  const took = answer.error === null ? 0 : performance.now() - started;
  answer.due = performance.now() + Math.max(pauseMs, PAUSE_FACTOR * took);
  redraw();
}
