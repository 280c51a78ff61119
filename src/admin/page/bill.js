// The cards with what was billed, and how the requests ended.

import { billed, cost, IN_DOLLARS, IN_TOKENS } from "./amounts.js";
import { byId, element, fill, joined, name, pairs } from "./dom.js";
import { bytes, compact, count, counted, dollars, percent, sum } from "./format.js";

export const OUTCOMES = {
  ok: "Answered",
  refused: "Refused by a rule",
  rejected: "Past a limit, or incomplete",
  api_error: "Error from the API",
  stream_error: "Error within a stream",
  upstream_failed: "No answer from the API",
  cut: "Response broke off",
  cancelled: "Client left first",
  internal_error: "A bug in the gateway",
};

export function showBill(status) {
  for (const part of [showUsage, showMisses, showUnreported, showUnpriced, showRequests]) part(status);
}

function showUsage({ measured, prices }) {
  const unmetered = element(
    "span",
    measured.unmetered_requests > 0 ? "warn" : "",
    count(measured.unmetered_requests),
  );
  fill("billed", ...billed(measured));
  fill("billed-note", `at ${prices}`);
  const separately = [
    ["Not included: billed to customers", measured.customer_usd],
    ["Not included: under Priority Tier", measured.priority_tier_usd],
  ];
  pairs("usage", [
    ...separately.filter(([, usd]) => usd > 0).map(([label, usd]) => [label, dollars(usd)]),
    ["Unmetered requests", unmetered],
    ["Input tokens", compact(measured.input_tokens)],
    ["Input read from the cache", percent(measured.cache_read_tokens / (measured.input_tokens || 1))],
    ["Output tokens", compact(measured.output_tokens)],
    ["Billed responses", count(measured.billed_responses)],
    ["Resumptions that billed nothing", count(measured.unsampled_responses)],
    ["Results kept out of context", bytes(measured.hidden_result_bytes)],
  ]);
}

function showMisses({ cache_misses: rows }) {
  const [misses, unpriced, usd] = ["misses", "unpriced_misses", "estimated_usd"].map((key) =>
    sum(rows.map((row) => row[key])),
  );
  byId("misses").hidden = misses === 0;
  const responses = counted(misses, "response");
  fill(
    "misses",
    `${responses} missed the cache. Estimated cost over hits: `,
    ...cost(usd, unpriced < misses, unpriced > 0),
    ".",
  );
}

function showUnreported({ estimated: { unreported_output: output, unreported_unpriced_tokens: unpriced } }) {
  const inUnit = (unit, key) => {
    const [low, central, high] = [output.low, output.central, output.high].map((amount) => amount[key] ?? 0);
    return `${unit.text(central)} (${unit.span({ low, high })})`;
  };
  const costs = [unpriced < output.central.tokens && inUnit(IN_DOLLARS, "usd"), unpriced > 0 && "no price"];
  const figures = `${inUnit(IN_TOKENS, "tokens")}, ${costs.filter(Boolean).join(" + ")}`;
  byId("unreported").hidden = output.central.tokens === 0;
  fill("unreported", `Estimated, and not included: output that cut streams did not report, ${figures}.`);
}

function showUnpriced({ measured, unpriced_models: models, price_hint: hint }) {
  const names = joined(
    models.map((model) => name(model)),
    ", ",
  );
  const tokens = compact(measured.unpriced_tokens);
  const remedy =
    hint === null
      ? [
          element(
            "p",
            "",
            "They have a price now, which applies to later requests. The command “ptc-gateway history reprice” prices earlier ones in the history.",
          ),
        ]
      : [element("p", "", "Add this to the end of the settings file:"), element("pre", "", hint)];
  byId("unpriced").hidden = measured.unpriced_tokens === 0;
  fill("unpriced", element("p", "", `No price for ${tokens} tokens of `, ...names, "."), ...remedy);
}

function showRequests({ requests }) {
  const seen = Object.entries(requests).filter(([, times]) => times > 0);
  seen.sort(([, a], [, b]) => b - a);
  const rows = seen.map(([outcome, times]) => [OUTCOMES[outcome] ?? outcome, count(times)]);
  pairs("requests", rows);
}
