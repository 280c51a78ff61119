// Asks the gateway again and again.

/** Gives `{ data }`, or `{ error }` with the gateway's message, or `{ error: null }` if there was no answer. */
export async function ask(path, query, timeoutMs) {
  const url = Object.keys(query).length === 0 ? path : `${path}?${new URLSearchParams(query)}`;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) });
    return response.ok ? { data: await response.json() } : { error: (await response.text()).trim() };
  } catch {
    return { error: null };
  }
}

/** Runs `work` now, and again after each pause. Two runs never overlap, however slow an answer is. */
export function repeat(pauseMs, work) {
  const run = async () => {
    try {
      await work();
    } finally {
      // A tab that nobody looks at puts no load on the database.
      setTimeout(
        () => (document.hidden ? document.addEventListener("visibilitychange", run, { once: true }) : run()),
        pauseMs,
      );
    }
  };
  run();
}
