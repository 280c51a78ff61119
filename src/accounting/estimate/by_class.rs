//! The estimate for a model without prices, in a form that can be priced later.
//!
//! Within one tier a scenario's dollars are linear in the rates. So comparing once for each class of token,
//! with a rate of 1 for that class and 0 for the rest, gives the factor for that class's rate.

use std::ops::Add;

use super::{EstimateParams, compare, scenario::SCENARIOS};
use crate::{
    accounting::{ConversationTotals, Tariff, USUAL_RATES},
    wire::{ByClass, CLASS_NAMES, ResponseSummary},
};

/// Multiplied by one class's rate, each of these is that class's part of the dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SavingFactors {
    pub avoided: f64,
    pub overhead: f64,
    pub net_low: f64,
    pub net_high: f64,
    /// They hold only if a prompt of this many tokens is still in the first tier.
    pub largest_prompt: f64,
}

impl Add for SavingFactors {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            avoided: self.avoided + other.avoided,
            overhead: self.overhead + other.overhead,
            net_low: self.net_low + other.net_low,
            net_high: self.net_high + other.net_high,
            largest_prompt: self.largest_prompt.max(other.largest_prompt),
        }
    }
}

/// One item for each share that [`estimate`](super::estimate) gives, in the same order.
pub(super) fn factors(
    conversation: &ConversationTotals,
    response: &ResponseSummary,
    params: &EstimateParams,
) -> Vec<ByClass<SavingFactors>> {
    let by_class = CLASS_NAMES.map(|class| {
        let tariff = Some(Tariff::flat(CLASS_NAMES.map(|other| f64::from(other == class))));
        compare(conversation.clone(), response, &EstimateParams { tariff, ..*params })
    });
    let of_tool = |position: usize| {
        let sums = by_class.map(|tools| (tools[position].avoided, tools[position].overhead));
        let nets = sums.map(|(avoided, overhead)| {
            std::array::from_fn::<_, { SCENARIOS.len() }, _>(|scenario| {
                avoided[scenario].usd - overhead[scenario].usd
            })
        });
        // The usual prices decide only which scenarios are the ends of the range.
        let usual = |scenario: &usize| {
            nets.zip_with(&USUAL_RATES, |nets, rate| nets[*scenario] * rate).values().sum::<f64>()
        };
        let mut scenarios: Vec<_> = (0..SCENARIOS.len()).collect();
        scenarios.sort_by(|one, other| usual(one).total_cmp(&usual(other)));
        sums.zip_with(&nets, |(avoided, overhead), nets| SavingFactors {
            avoided: avoided[0].usd,
            overhead: overhead[0].usd,
            net_low: nets[scenarios[0]],
            net_high: nets[scenarios[SCENARIOS.len() - 1]],
            largest_prompt: by_class.input[position].largest_prompt,
        })
    };
    (0..by_class.input.len()).map(of_tool).collect()
}
