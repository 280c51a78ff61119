// The History dashboard's panels on trials. A result is that of the whole trial, whatever the time range.

import { COUNT, GAIN_OR_LOSS, NO_PRICE } from "./looks.ts";
import { isChosen, select, table } from "./sql.ts";

const CENTS = { unit: "currencyUSD", decimals: 4 } as const;
const BASICS = { empty: "No trial", width: 24, height: 6 };

const NAMES = { Trial: "trial", App: "app" };
const results = `FROM ptc_trial_results\nWHERE ${isChosen("app")}\nORDER BY started_at DESC`;

const VERDICT = `CASE verdict WHEN 'ptc_saves' THEN 'PTC saves' WHEN 'ptc_costs_more' THEN 'PTC costs more'
    WHEN 'unequal_failures' THEN 'None: the cheaper arm fails more'
    WHEN 'unequal_work' THEN 'None: the arms did different work'
    WHEN 'stopped' THEN 'None: stopped' WHEN 'ended' THEN 'None: ended' ELSE 'Too early' END`;

const those = (condition: string) => `COUNT(*) FILTER (WHERE ${condition})`;
const each = (column: string) => `(SUM(${column}) / NULLIF(${those("state = 'finished'")}, 0))::float8`;

const ARM = { ...NAMES, Arm: "arm" };
const arms = `FROM ptc_trial_conversations\nWHERE ${isChosen("app")}\nGROUP BY trial_id, 1, 2, 3\nORDER BY 2, 1, trial_id, 3 DESC`;

const PROBLEMS = {
  Failed: those("state = 'failed'"),
  Open: those("state = 'open'"),
  "400s": those("bad_requests > 0"),
  Damaged: those("damaged_histories > 0"),
  Timeouts: those("timeouts > 0"),
  Fallbacks: those("fallback <> ''"),
  Left: those("left_for <> ''"),
};
const CAUSES =
  "NULLIF(CONCAT_WS(', ', STRING_AGG(DISTINCT NULLIF(fallback, ''), ', '), STRING_AGG(DISTINCT NULLIF(left_for, ''), ', ')), '')";

export const trials = [
  table({
    title: "Measured saving for each conversation",
    description:
      "The direct arm's cost less the programmatic arm's, with a 95% interval that holds however often it is read. A gateway renews it every minute. The gateway cannot judge answers. Only the app filter applies.",
    sql: select(
      {
        ...NAMES,
        Result: VERDICT,
        "Stopped for": "stopped_for",
        Measured: "measured_saving_usd",
        Low: "measured_saving_usd_low",
        High: "measured_saving_usd_high",
        "Measured tokens": "measured_saving_tokens",
        "Low tokens": "measured_saving_tokens_low",
        "High tokens": "measured_saving_tokens_high",
      },
      results,
    ),
    columns: {
      Measured: CENTS,
      Low: { ...CENTS, steps: GAIN_OR_LOSS },
      High: { ...CENTS, steps: GAIN_OR_LOSS },
      "Measured tokens": COUNT,
      "Low tokens": COUNT,
      "High tokens": COUNT,
    },
    ...BASICS,
  }),
  table({
    title: "Estimated saving for the same conversations",
    description: "The error is the central estimate less the measured saving.",
    sql: select(
      {
        ...NAMES,
        Estimate: "estimated_saving_usd",
        Low: "estimated_saving_usd_low",
        High: "estimated_saving_usd_high",
        Error: "estimated_saving_usd - measured_saving_usd",
      },
      results,
    ),
    columns: { Estimate: CENTS, Low: CENTS, High: CENTS, Error: CENTS },
    ...BASICS,
  }),
  table({
    title: "Measured arms",
    description:
      '"Each" is all that an arm took, also in failed and open conversations, divided by the number that finished. Container time is an estimate, and is in no dollar figure here.',
    sql: select(
      {
        ...ARM,
        Conversations: "COUNT(*)",
        "Billed each": `CASE WHEN SUM(billed_usd) > 0 THEN ${each("billed_usd")} END`,
        "Tokens each": each("tokens"),
        "Requests each": each("requests"),
        "Duration each": each("seconds"),
        "Estimated container time each": each("estimated_container_seconds"),
      },
      arms,
    ),
    columns: {
      Conversations: COUNT,
      "Billed each": { ...CENTS, missing: NO_PRICE },
      "Tokens each": COUNT,
      "Requests each": { ...COUNT, decimals: 1 },
      "Duration each": { unit: "s" },
      "Estimated container time each": { unit: "s" },
    },
    ...BASICS,
  }),
  table({
    title: "Problems in each arm",
    description: "Counts of conversations. The causes are those of the fallbacks, and of leaving the trial.",
    sql: select({ ...ARM, ...PROBLEMS, Causes: CAUSES }, arms),
    columns: Object.fromEntries(Object.keys(PROBLEMS).map((heading) => [heading, COUNT])),
    ...BASICS,
  }),
];
