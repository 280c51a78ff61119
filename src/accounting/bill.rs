//! What a response was billed: the tokens that the API reported, at the settings' prices.

use serde::Serialize;

use super::{Calling, Prices, SeparateBilling};
use crate::wire::{IterationKind, Name, ResponseBlock, ResponseSummary, Terms, Tokens, Usage, sanitize};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Bill {
    pub calling: Calling,
    /// The response's own charge, then those of its declined attempts, compactions, advisors and spliced
    /// messages.
    pub charges: Vec<Charge>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Charge {
    pub model: Name,
    pub tokens: Tokens,
    pub web_searches: u64,
    /// `None` for a model without prices.
    pub usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub billed_separately: Option<SeparateBilling>,
    #[serde(skip)]
    pub terms: Terms,
}

impl Bill {
    /// `None` if the response used no token and no web search, or was refused for free.
    pub fn new(
        response: &ResponseSummary,
        requested_model: &str,
        calling: Calling,
        prices: &Prices,
    ) -> Option<Self> {
        let mut charges = Vec::with_capacity(1);
        response.messages().for_each(|message| add_charges(&mut charges, message, requested_model, prices));
        (!charges.is_empty()).then_some(Self { calling, charges })
    }

    pub fn offered_tools(&self) -> bool {
        matches!(self.calling, Calling::Direct | Calling::Programmatic)
    }

    /// The caller's. `None` if any charge has no price, since a part of the cost would pass for the whole.
    pub fn usd(&self) -> Option<f64> {
        self.charges.iter().map(|charge| charge.billed_separately.map_or(charge.usd, |_| Some(0.0))).sum()
    }
}

impl Charge {
    /// `None` if nothing was used.
    fn new(model: &str, usage: &Usage, prices: &Prices) -> Option<Self> {
        (usage.tokens.total() + usage.web_searches > 0).then(|| Self {
            model: sanitize(model),
            tokens: usage.tokens,
            web_searches: usage.web_searches,
            billed_separately: SeparateBilling::of(usage.terms),
            terms: usage.terms,
            usd: (prices.of_model(model)).map(|prices| {
                prices.cost(usage.terms, usage.tokens.all_input(), &usage.tokens, usage.web_searches)
            }),
        })
    }
}

/// A refusal reports its usage whether or not it is billed.
pub(super) fn is_free_refusal(response: &ResponseSummary, prices: &Prices) -> bool {
    if response.unreported_fallback().is_some() {
        // The first attempt declined before any output if the stream opens with its fallback.
        return matches!(response.blocks.first(), Some(ResponseBlock::Fallback { category, .. })
            if prices.is_free_refusal(category.as_deref(), 0));
    }
    let is_free =
        |usage: &Usage| prices.is_free_refusal(response.refusal_category.as_deref(), usage.tokens.output);
    response.stop_reason.as_deref() == Some("refusal") && response.usage.as_ref().is_some_and(is_free)
}

fn add_charges(
    charges: &mut Vec<Charge>,
    response: &ResponseSummary,
    requested_model: &str,
    prices: &Prices,
) {
    let Some(usage) = &response.usage else { return };
    let model = response.model.as_deref().unwrap_or(requested_model);
    if !is_free_refusal(response, prices) {
        charges.extend(Charge::new(model, usage, prices));
    }

    // An attempt is one model's iterations, and ends in a `fallback` block that gives its category.
    let declined: Vec<_> = usage.of_kind(IterationKind::Declined).collect();
    let mut categories = response.fallback_categories();
    for attempt in declined.chunk_by(|one, next| one.model == next.model) {
        let output = attempt.iter().map(|iteration| iteration.tokens.output).sum();
        if !prices.is_free_refusal(categories.next().flatten(), output) {
            let model = attempt[0].model.as_deref().unwrap_or(requested_model);
            charges.extend(
                attempt.iter().filter_map(|part| Charge::new(model, &usage.of_iteration(part), prices)),
            );
        }
    }

    charges.extend(usage.of_kind(IterationKind::Auxiliary).filter_map(|iteration| {
        Charge::new(iteration.model.as_deref().unwrap_or(model), &usage.of_iteration(iteration), prices)
    }));
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::accounting::fixtures::{MODEL, assert_close, response};

    fn bill(model: &str, usage: Value) -> Option<Bill> {
        Bill::new(&response(json!({"usage": usage})), model, Calling::Direct, &Prices::default())
    }

    #[test]
    fn each_class_of_token_and_each_web_search_has_its_own_price() {
        let usage = json!({
            "input_tokens": 1000, "output_tokens": 2000, "cache_read_input_tokens": 3000,
            "cache_creation_input_tokens": 9000, "cache_creation": {"ephemeral_1h_input_tokens": 5000},
            "server_tool_use": {"web_search_requests": 2},
        });
        let bill = bill(MODEL, usage).unwrap();
        let tokens = Tokens {
            input: 1000,
            output: 2000,
            cache_read: 3000,
            cache_write_5m: 4000,
            cache_write_1h: 5000,
        };
        assert_eq!(bill.charges[0].tokens, tokens);
        assert_close(bill.usd().unwrap(), 0.004 + 0.04 + 0.0006 + 0.02 + 0.04 + 0.02);
    }

    #[test]
    fn an_iteration_is_charged_to_its_own_model_and_an_unpriced_one_leaves_the_sum_unknown() {
        let advisor = json!({"type": "advisor_message", "model": "in-house", "input_tokens": 7});
        let compaction = json!({"type": "compaction", "input_tokens": 500_000});
        let bill =
            bill(MODEL, json!({"input_tokens": 1_000_000, "iterations": [advisor, compaction]})).unwrap();
        let charges: Vec<_> = bill.charges.iter().map(|charge| (charge.model.as_str(), charge.usd)).collect();
        assert_eq!(charges, [(MODEL, Some(4.0)), ("in-house", None), (MODEL, Some(2.0))]);
        assert_eq!(bill.usd(), None);
    }

    #[test]
    fn a_response_that_used_nothing_has_no_bill() {
        assert_eq!(bill(MODEL, json!({"input_tokens": 0, "output_tokens": 0})), None);
        let searched = bill(MODEL, json!({"server_tool_use": {"web_search_requests": 1}}));
        assert_eq!(searched.unwrap().usd(), Some(0.01));
    }
}
