//! The measures of a row of totals. Each can be summed over any rows, and nothing is counted in two rows.

/// Defines a struct of measures, whose fields are also the names of its columns.
macro_rules! sums {
    ($name:ident: $($(#[$doc:meta])* $field:ident,)*) => {
        /// Counts are floats too, which are exact up to 9 × 10¹⁵.
        #[derive(Debug, Clone, Default, PartialEq)]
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

            pub fn times(&self, factor: f64) -> Self {
                Self { $($field: self.$field * factor,)* }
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

sums! {
    Sums:
    // In rows with neither a tool nor a rule.
    requests,
    messages_requests,
    refused_requests,
    unmetered_requests,
    billed_responses,
    unsampled_responses,
    /// Neither read from the cache nor written to it.
    uncached_input_tokens,
    cache_read_tokens,
    cache_write_5m_tokens,
    cache_write_1h_tokens,
    output_tokens,
    web_searches,
    billed_usd,
    unpriced_tokens,
    estimated_responses,
    estimated_unpriced_responses,
    estimated_unreported_tokens,
    estimated_unreported_tokens_low,
    estimated_unreported_tokens_high,
    estimated_unreported_usd,
    estimated_unreported_usd_low,
    estimated_unreported_usd_high,
    estimated_unreported_unpriced_tokens,
    estimated_container_seconds,
    estimated_container_usd,
    dropped_records,

    // In a tool's rows. The first three count a request once for each of its tools.
    tool_requests,
    tool_estimated_responses,
    tool_estimated_unpriced_responses,
    programmatic_calls,
    programmatic_results,
    programmatic_result_bytes,
    results_near_deadline,
    overdue_calls,
    direct_calls,
    direct_results,
    direct_result_bytes,
    /// Requests with direct results of a tool that has this obstacle to a code caller.
    strict_requests,
    recursive_schema_requests,
    non_text_requests,
    estimated_avoided_tokens,
    estimated_avoided_usd,
    estimated_overhead_tokens,
    estimated_overhead_usd,
    estimated_net_tokens_low,
    estimated_net_tokens_high,
    estimated_net_usd_low,
    estimated_net_usd_high,
    estimated_direct_input_tokens,
    estimated_direct_input_usd,
    direct_input_responses,

    // In a rule's rows.
    denied,
    repaired,
    warned,
    would_deny,
    would_repair,
}

impl Sums {
    pub fn billed_tokens(&self) -> f64 {
        self.input_tokens() + self.output_tokens
    }

    pub fn input_tokens(&self) -> f64 {
        self.uncached_input_tokens + self.cache_read_tokens + self.cache_write_tokens()
    }

    pub fn cache_write_tokens(&self) -> f64 {
        self.cache_write_5m_tokens + self.cache_write_1h_tokens
    }

    /// The central estimate, then its low and its high end.
    pub fn net_usd(&self) -> [f64; 3] {
        let net = self.estimated_avoided_usd - self.estimated_overhead_usd;
        with_range(net, self.estimated_net_usd_low, self.estimated_net_usd_high)
    }

    pub fn net_tokens(&self) -> [f64; 3] {
        let net = self.estimated_avoided_tokens - self.estimated_overhead_tokens;
        with_range(net, self.estimated_net_tokens_low, self.estimated_net_tokens_high)
    }
}

/// Rounding, or a late price with unusual ratios, can put an end just past the central figure.
fn with_range(central: f64, low: f64, high: f64) -> [f64; 3] {
    [central, low.min(central), high.max(central)]
}
