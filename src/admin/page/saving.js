// The card with the estimated net saving.

import { cost, IN_TOKENS, isPriced, rangeOf, tone, unitOf } from "./amounts.js";
import { element, fill, pairs, quiet } from "./dom.js";
import { counted, dollars, format, percent } from "./format.js";

export function showEstimate({ estimated, calibration_error: error }) {
  const unit = unitOf(estimated);
  const [net, tokens] = [rangeOf(estimated, unit.key), rangeOf(estimated, IN_TOKENS.key)];
  const inDollars = (usd) =>
    estimated.responses === 0 ? ["–"] : cost(usd, isPriced(estimated), estimated.unpriced_responses > 0);
  const headline = isPriced(estimated) ? inDollars(net.central) : [unit.text(net.central)];
  fill("net", element("span", tone(net), ...headline));
  fill("net-range", estimated.responses === 0 ? "" : `range ${unit.span(net)}`);
  const besides = isPriced(estimated)
    ? `${IN_TOKENS.text(tokens.central)} (${IN_TOKENS.span(tokens)})`
    : "No price for these tokens. They are";
  const note = `${besides} against direct calling, over ${counted(estimated.responses, "response")}`;
  fill("net-note", estimated.responses === 0 ? "Code has called none of your tools yet." : note);

  const hours = format(estimated.container_seconds / 3600, { maximumFractionDigits: 1 });
  const amount = (usd, inTokens) => [...inDollars(usd), quiet(` · ${inTokens}`)];
  pairs("estimate", [
    ["Avoided", ...amount(estimated.avoided_usd, IN_TOKENS.text(estimated.avoided_tokens))],
    ["Less PTC's overhead", ...amount(estimated.overhead_usd, IN_TOKENS.text(estimated.overhead_tokens))],
    [
      "Container time, not deducted",
      estimated.container_seconds === 0 ? "–" : dollars(estimated.container_usd),
      quiet(` · ${hours} h, before free hours`),
    ],
  ]);
  const method =
    "The range runs from no extra model turn with direct calls to one for every pause, " +
    "and covers the doubt in bytes per token and in the cache.";
  const sampled =
    error === null
      ? ""
      : ` On sampled results, the estimated tokens were ${percent(Math.abs(error))} too ${error < 0 ? "low" : "high"}.`;
  fill("error-note", method + sampled);
}
