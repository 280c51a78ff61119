//! The measures that are summed, and what a record adds to each. The database, the view since the start, the page
//! and `report` all take them from here.
//!
//! A new measure is one entry in [`Sums`], and a migration that adds its column to `ptc_totals`.

use super::{
    Amount, AmountRange, CacheMiss, ChargeDetail, FindingDetail, Outcome, RecordDetail, RouteKind,
    SeparateBilling, ToolDetail,
};
use crate::rules::Action;

/// Defines a struct of measures, whose fields are also the names of its columns.
macro_rules! sums {
    ($(#[$more:meta])* $name:ident: $($(#[$doc:meta])* $field:ident,)*) => {
        /// Counts are floats too, which are exact up to 9 × 10¹⁵.
        #[derive(Debug, Clone, Default, PartialEq)]
        $(#[$more])*
        pub struct $name { $($(#[$doc])* pub $field: f64,)* }

        impl $name {
            pub const COLUMNS: [&str; [$(stringify!($field)),*].len()] = [$(stringify!($field)),*];

            pub fn values(&self) -> [f64; Self::COLUMNS.len()] {
                [$(self.$field),*]
            }

            /// `next` gives the values in the order of the columns.
            pub fn read<E>(mut next: impl FnMut() -> Result<f64, E>) -> Result<Self, E> {
                Ok(Self { $($field: next()?,)* })
            }

            pub fn from_values([$($field),*]: [f64; Self::COLUMNS.len()]) -> Self {
                Self { $($field),* }
            }
        }

        impl std::ops::AddAssign<&$name> for $name {
            fn add_assign(&mut self, other: &Self) {
                $(self.$field += other.$field;)*
            }
        }
    };
}
pub(crate) use sums;

/// Defines [`Sums`] with the fields of all these functions, each of which leaves the others' at zero.
macro_rules! measures {
    ($(fn $name:ident($($argument:ident: $type:ty),*) { $($(#[$doc:meta])* $field:ident: $value:expr,)* })*) => {
        sums! { Sums: $($($(#[$doc])* $field,)*)* }

        impl Sums {
            $(pub(super) fn $name($($argument: $type),*) -> Self {
                Self { $($field: $value.to_f64(),)* ..Self::default() }
            })*
        }
    };
}

// Each can be summed over any rows, and nothing is counted in two rows.
measures! {
    fn of_request(record: &RecordDetail) {
        requests: record.is_exchange(),
        messages_requests: record.route == RouteKind::Messages.as_str(),
        refused_requests: Outcome::named(&record.outcome).is_some_and(Outcome::is_refusal),
        unmetered_requests: !record.unmetered.is_empty(),
        /// Those of a batch are in the rows of its charges.
        billed_responses: record.charges.iter().any(|charge| charge.largest_prompt.is_none()),
        unsampled_responses: record.unsampled,
        estimated_responses: record.is_estimated(),
        /// Those of them that are in the estimated tokens, but not in the dollars.
        estimated_unpriced_responses: record.is_estimated() && record.unpriced,
        estimated_unreported_tokens: record.unreported.central.tokens,
        estimated_unreported_tokens_low: record.unreported.low.tokens,
        estimated_unreported_tokens_high: record.unreported.high.tokens,
        estimated_unreported_usd: record.unreported.central.usd,
        estimated_unreported_usd_low: record.unreported.low.usd,
        estimated_unreported_usd_high: record.unreported.high.usd,
        estimated_unreported_unpriced_tokens: if record.unpriced { record.unreported.central.tokens } else { 0.0 },
        /// Without the time that is free.
        estimated_container_seconds: record.container_seconds,
        estimated_container_usd: record.container_usd,
        dropped_records: record.dropped,
    }

    fn of_charge(charge: &ChargeDetail) {
        /// Neither read from the cache nor written to it.
        uncached_input_tokens: charge.tokens.input,
        cache_read_tokens: charge.tokens.cache_read,
        cache_write_5m_tokens: charge.tokens.cache_write_5m,
        cache_write_1h_tokens: charge.tokens.cache_write_1h,
        output_tokens: charge.tokens.output,
        web_searches: charge.web_searches,
        billed_usd: charge.usd_for(None),
        customer_usd: charge.usd_for(Some(SeparateBilling::Customer)),
        priority_tier_usd: charge.usd_for(Some(SeparateBilling::PriorityTier)),
        unpriced_tokens: if charge.usd.is_none() { charge.tokens.total() } else { 0 },
    }

    fn of_tool(record: &RecordDetail, tool: &ToolDetail) {
        /// This and the next two count a request once for each of its tools.
        tool_requests: record.is_exchange(),
        tool_estimated_responses: tool.has_estimate(),
        tool_estimated_unpriced_responses: tool.has_estimate() && record.unpriced,
        programmatic_calls: tool.programmatic.calls,
        programmatic_results: tool.programmatic.results,
        programmatic_result_bytes: tool.programmatic.result_bytes,
        overdue_calls: tool.overdue,
        direct_calls: tool.direct.calls,
        direct_results: tool.direct.results,
        direct_result_bytes: tool.direct.result_bytes,
        estimated_avoided_tokens: tool.estimate.avoided.tokens,
        estimated_avoided_usd: tool.estimate.avoided.usd,
        estimated_overhead_tokens: tool.estimate.overhead.tokens,
        estimated_overhead_usd: tool.estimate.overhead.usd,
        estimated_net_tokens_low: tool.estimate.net_low.tokens,
        estimated_net_tokens_high: tool.estimate.net_high.tokens,
        estimated_net_usd_low: tool.estimate.net_low.usd,
        estimated_net_usd_high: tool.estimate.net_high.usd,
        estimated_direct_input_tokens: tool.direct_input.tokens,
    }

    fn of_miss(miss: &CacheMiss) {
        cache_misses: true,
        /// Those of them that are in the tokens, but not in the dollars.
        unpriced_cache_misses: miss.estimated_usd.is_none(),
        estimated_cache_miss_tokens: miss.estimated_tokens,
        estimated_cache_miss_usd: miss.estimated_usd.unwrap_or(0.0),
    }

    fn of_finding(finding: &FindingDetail) {
        denied: finding.action == Some(Action::Deny),
        repaired: finding.action == Some(Action::Repair),
        warned: finding.action.unwrap_or(Action::Warn) == Action::Warn,
        /// This and the next: warnings in observe mode that enforce mode would have made refusals, or repairs.
        would_deny: finding.would == Some(Action::Deny),
        would_repair: finding.would == Some(Action::Repair),
        /// Though by default the rule would have denied or repaired the request.
        api_accepted: finding.api_disagrees,
    }
}

impl Sums {
    /// Whether anything was billed or done, as against requests that failed or ran no model.
    pub fn has_usage(&self) -> bool {
        let responses = self.billed_responses + self.unsampled_responses + self.unmetered_requests;
        responses
            + self.tool_requests
            + self.billed_tokens()
            + self.web_searches
            + self.estimated_container_seconds
            > 0.0
    }

    /// What only rounding leaves is zero.
    pub fn minus(&self, other: &Self) -> Self {
        let (all, part) = (self.values(), other.values());
        Self::from_values(std::array::from_fn(|column| {
            let rest = all[column] - part[column];
            if rest.abs() <= all[column].abs() * 1e-12 { 0.0 } else { rest }
        }))
    }

    /// What the priced usage cost, whoever pays for it.
    pub fn usd(&self) -> f64 {
        self.billed_usd + self.customer_usd + self.priority_tier_usd
    }

    pub fn billed_tokens(&self) -> f64 {
        self.input_tokens() + self.output_tokens
    }

    pub fn input_tokens(&self) -> f64 {
        self.uncached_input_tokens + self.cache_read_tokens + self.cache_write_tokens()
    }

    pub fn cache_write_tokens(&self) -> f64 {
        self.cache_write_5m_tokens + self.cache_write_1h_tokens
    }

    /// The estimated net saving.
    pub fn net(&self) -> AmountRange {
        let central = Amount {
            tokens: self.estimated_avoided_tokens - self.estimated_overhead_tokens,
            usd: self.estimated_avoided_usd - self.estimated_overhead_usd,
        };
        let low = Amount { tokens: self.estimated_net_tokens_low, usd: self.estimated_net_usd_low };
        let high = Amount { tokens: self.estimated_net_tokens_high, usd: self.estimated_net_usd_high };
        // Rounding, or a later price with unusual ratios, can put an end just past the central figure.
        AmountRange { low: low.min(central), central, high: high.max(central) }
    }

    /// Those of one tool, with its own counts of requests and responses in place of the exchanges'.
    pub fn as_tool(&self) -> Self {
        Self {
            requests: self.tool_requests,
            estimated_responses: self.tool_estimated_responses,
            estimated_unpriced_responses: self.tool_estimated_unpriced_responses,
            ..self.clone()
        }
    }
}

trait ToF64 {
    fn to_f64(self) -> f64;
}

impl ToF64 for f64 {
    fn to_f64(self) -> f64 {
        self
    }
}

impl ToF64 for u64 {
    fn to_f64(self) -> f64 {
        self as f64
    }
}

impl ToF64 for bool {
    fn to_f64(self) -> f64 {
        self.into()
    }
}
