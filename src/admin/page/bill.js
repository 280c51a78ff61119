// The card with what was billed.

import { toView } from "./address.js";
import { billed, cost, IN_DOLLARS, IN_TOKENS } from "./amounts.js";
import { card, element, figureLink, joined, link, name, pairs, pill, quiet } from "./dom.js";
import { bytes, compact, count, counted, dollars, percent, sum } from "./format.js";
import { settingsBlock } from "./settings.js";

export function billCard(status, className) {
  const { measured, prices } = status;
  const unmetered = element(
    "span",
    measured.unmetered_requests > 0 ? "warn" : "",
    count(measured.unmetered_requests),
  );
  const separately = (label, usd) => usd > 0 && [`Not included: ${label}`, dollars(usd)];
  return card(
    "bill",
    className,
    [["Billed ", pill("measured", "measured")]],
    element(
      "div",
      "headline",
      element("strong", { id: "billed" }, figureLink(toView("costs"), billed(measured))),
      quiet(`at ${prices}`),
    ),
    pairs("rows", [
      separately("billed to customers", measured.customer_usd),
      separately("under Priority Tier", measured.priority_tier_usd),
      [
        "Requests",
        figureLink(toView("conversations", { sort: "requests" }), count(sum(Object.values(status.requests)))),
      ],
      ["Unmetered requests", unmetered],
      ["Input tokens", compact(measured.input_tokens)],
      ["Input read from the cache", percent(measured.cache_read_tokens / (measured.input_tokens || 1))],
      ["Output tokens", compact(measured.output_tokens)],
      ["Billed responses", count(measured.billed_responses)],
      ["Resumptions that billed nothing", count(measured.unsampled_responses)],
      ["Results kept out of context", bytes(measured.hidden_result_bytes)],
    ]),
    misses(status),
    unreported(status),
    unpriced(status),
  );
}

function misses({ cache_misses: rows }) {
  const [all, unpriced, usd] = ["misses", "unpriced_misses", "estimated_usd"].map((key) =>
    sum(rows.map((row) => row[key])),
  );
  if (all === 0) return null;
  return element(
    "p",
    { id: "miss-cost", class: "note estimated" },
    link(toView("costs"), `${counted(all, "response")} missed the cache`),
    ". Estimated cost over hits: ",
    cost(usd, unpriced < all, unpriced > 0),
    ".",
  );
}

function unreported({ estimated: { unreported_output: output, unreported_unpriced_tokens: unpriced } }) {
  if (output.central.tokens === 0) return null;
  const inUnit = (unit, key) => {
    const [low, central, high] = [output.low, output.central, output.high].map((amount) => amount[key] ?? 0);
    return [unit.text(central), " (", unit.span({ low, high }), ")"];
  };
  return element(
    "p",
    { id: "unreported", class: "note estimated" },
    "Estimated, and not included: output that cut streams did not report, ",
    inUnit(IN_TOKENS, "tokens"),
    ", ",
    joined(
      [unpriced < output.central.tokens && inUnit(IN_DOLLARS, "usd"), unpriced > 0 && "no price"],
      " + ",
    ),
    ".",
  );
}

function unpriced({ measured, unpriced_models: models, price_hint: hint, settings }) {
  if (measured.unpriced_tokens === 0) return null;
  const names = models.map((model) => link(toView("costs", { model }), name(model)));
  const later =
    "They have a price now, which applies to later requests. " +
    "The command “ptc-gateway history reprice” prices earlier ones in the history.";
  return element(
    "div",
    { id: "unpriced", class: "note warn" },
    element(
      "p",
      "",
      `No price for ${compact(measured.unpriced_tokens)} tokens of `,
      joined(names, ", "),
      ".",
    ),
    hint === null ? element("p", "", later) : settingsBlock(settings, hint),
  );
}
