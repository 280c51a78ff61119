// Bills and estimates, which may lack a price.

import { element } from "./dom.js";
import { compact, dollars } from "./format.js";

/** A gain or a loss only where the whole range is one. */
export const tone = ({ low, high }) => (high < 0 ? "loss" : low > 0 ? "gain" : "");

/** It stays on one line with its sign. */
const amount = (text) => element("span", "amount", text);

/** A cost that is not known is never shown as $0. */
export function cost(usd, hasPriced, hasUnpriced, digits) {
  if (!hasUnpriced) return amount(dollars(usd, digits));
  return hasPriced ? [amount(dollars(usd, digits)), element("small", "warn", " + no price")] : "no price";
}

export function billed(row, digits) {
  const { billed_usd: usd, unpriced_tokens: unpriced, unmetered_requests: unmetered } = row;
  return !usd && unpriced === 0 && unmetered > 0 ? "not metered" : cost(usd, usd > 0, unpriced > 0, digits);
}

/** The figure `key` of `row`, with its ends. */
export const rangeOf = (row, key) => ({
  low: row[`${key}_low`],
  central: row[key],
  high: row[`${key}_high`],
});
const fromTo = ({ low, high }, text) => [amount(text(low)), " to ", amount(text(high))];

export const IN_DOLLARS = {
  key: "net_usd",
  text: (value, digits) => amount(dollars(value, digits)),
  span: (range, digits) => fromTo(range, (value) => dollars(value, digits)),
  tick: (value, step) => dollars(value, Math.max(0, step < 1 ? 2 : 0, -Math.floor(Math.log10(step)))),
};
export const IN_TOKENS = {
  key: "net_tokens",
  text: (value) => [amount(compact(value)), " tokens"],
  span: (range) => fromTo(range, compact),
  tick: compact,
};

/** Without prices there are only tokens to show. */
export const isPriced = ({ responses, unpriced_responses: unpriced }) =>
  unpriced === 0 || unpriced < responses;
export const unitOf = (estimated) => (isPriced(estimated) ? IN_DOLLARS : IN_TOKENS);

/** The estimate in `row`, whose fields' names begin with `prefix`. `null` if it has none. */
export function netOf(row, prefix, digits) {
  const [responses, unpriced] = [row[`${prefix}responses`], row[`${prefix}unpriced_responses`]];
  if (responses === 0) return null;
  const hasPrice = unpriced < responses;
  const unit = hasPrice ? IN_DOLLARS : IN_TOKENS;
  const range = rangeOf(row, prefix + unit.key);
  const central = hasPrice ? cost(range.central, true, unpriced > 0, digits) : unit.text(range.central);
  return { hasPrice, range, central, span: unit.span(range, digits) };
}
