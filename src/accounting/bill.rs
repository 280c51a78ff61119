//! What a response was billed: the tokens that the API reported, at list price.

use serde::Serialize;

use super::{Calling, Prices};
use crate::wire::{Name, Tokens, Usage, sanitize};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Bill {
    pub calling: Calling,
    /// The response's own charge, then one for each compaction or advisor iteration within it.
    pub charges: Vec<Charge>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Charge {
    pub model: Name,
    pub tokens: Tokens,
    pub web_searches: u64,
    /// `None` for a model without prices.
    pub usd: Option<f64>,
}

impl Bill {
    /// `None` if the response used no token and no web search.
    pub fn new(model: &str, usage: &Usage, calling: Calling, prices: &Prices) -> Option<Self> {
        if usage.billed_nothing() && usage.web_searches == 0 {
            return None;
        }
        let charge = |model: &str, usage: &Usage| Charge {
            model: sanitize(model),
            tokens: usage.tokens,
            web_searches: usage.web_searches,
            usd: (prices.rates(model, usage))
                .map(|rates| rates.cost(&usage.tokens) + prices.web_search_cost(usage.web_searches)),
        };
        let iterations = (usage.iterations.iter()).map(|iteration| {
            charge(iteration.model.as_deref().unwrap_or(model), &usage.of_iteration(iteration))
        });
        Some(Self { calling, charges: std::iter::once(charge(model, usage)).chain(iterations).collect() })
    }

    /// `None` if any charge has no price, since a part of the cost would pass for the whole.
    pub fn usd(&self) -> Option<f64> {
        self.charges.iter().map(|charge| charge.usd).sum()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::accounting::fixtures::{MODEL, assert_close, response};

    fn bill(model: &str, usage: Value) -> Option<Bill> {
        let usage = response(json!({"usage": usage})).usage.unwrap();
        Bill::new(model, &usage, Calling::Direct, &Prices::default())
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
