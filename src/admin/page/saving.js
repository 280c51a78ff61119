// The card with the estimated net saving.

import { cost, IN_TOKENS, isPriced, rangeOf, tone, unitOf } from "./amounts.js";
import { savingChart } from "./chart.js";
import { card, element, note, pairs, pill, quiet } from "./dom.js";
import { counted, dollars, format, percent } from "./format.js";

const METHOD =
  "The range runs from no extra model turn with direct calls to one for every pause, " +
  "and covers the doubt in bytes per token and in the cache.";

export function savingCard(status, className) {
  const { estimated, calibration_error: error } = status;
  const [unit, hasAny] = [unitOf(estimated), estimated.responses > 0];
  const [net, tokens] = [rangeOf(estimated, unit.key), rangeOf(estimated, IN_TOKENS.key)];
  const inDollars = (usd) =>
    hasAny ? cost(usd, isPriced(estimated), estimated.unpriced_responses > 0) : "–";
  const besides = isPriced(estimated)
    ? [IN_TOKENS.text(tokens.central), " (", IN_TOKENS.span(tokens), ")"]
    : "No price for these tokens. They are";
  const basis = [besides, ` against direct calling, over ${counted(estimated.responses, "response")}`];
  const hours = format(estimated.container_seconds / 3600, { maximumFractionDigits: 1 });
  const amount = (usd, inTokens) => [inDollars(usd), quiet(" · ", IN_TOKENS.text(inTokens))];
  const sampled =
    error !== null &&
    ` On sampled results, the estimated tokens were ${percent(Math.abs(error))} too ${error < 0 ? "low" : "high"}.`;
  return card(
    "saving",
    `tall ${className}`,
    [["Net saving from PTC ", pill("estimated", "estimated")]],
    element(
      "div",
      "headline",
      element(
        "strong",
        { id: "net", class: tone(net) },
        isPriced(estimated) ? inDollars(net.central) : unit.text(net.central),
      ),
      hasAny && element("span", { id: "net-range" }, "range ", unit.span(net)),
    ),
    element("p", "quiet", hasAny ? basis : "Code has called none of your tools yet."),
    savingChart(status, unit),
    pairs("", [
      ["Avoided", amount(estimated.avoided_usd, estimated.avoided_tokens)],
      ["Less PTC's overhead", amount(estimated.overhead_usd, estimated.overhead_tokens)],
      [
        "Container time, not deducted",
        estimated.container_seconds === 0 ? "–" : dollars(estimated.container_usd),
        quiet(` · ${hours} h, before free hours`),
      ],
    ]),
    note(METHOD, sampled),
  );
}
