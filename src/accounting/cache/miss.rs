//! One miss: its cause, its place, and what it cost over a hit.

use serde::{Deserialize, Serialize};

use crate::{
    accounting::{Rates, kinds::named_values},
    wire::{ByClass, Name, Tokens},
};

/// Fewer tokens than this are within the error of the comparison. No model caches a shorter prompt.
pub(super) const LEAST_MISSED: f64 = 512.0;

named_values! {
    MissCause {
        ToolsChanged = "tools_changed",
        ToolsReordered = "tools_reordered",
        SystemChanged = "system_changed",
        MessagesChanged = "messages_changed",
        ModelChanged = "model_changed",
        ParametersChanged = "parameters_changed",
        Expired = "expired",
        NoBreakpoint = "no_breakpoint",
        Unknown = "unknown",
    }
}

impl MissCause {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|cause| cause.as_str() == name)
    }

    /// What happened, as a clause, and what to do about it. `place` is empty where it is not known.
    pub fn describe(self, place: &str) -> (String, &'static str) {
        let at = if place.is_empty() { String::new() } else { format!(" at {place}") };
        match self {
            Self::ToolsChanged => (
                format!("the tools changed{at}"),
                "Send the same definitions in every request, and add a tool that comes later in a system message.",
            ),
            Self::ToolsReordered => {
                (format!("the order of the tools changed{at}"), "Sort the tools by name.")
            }
            Self::SystemChanged => (
                format!("the system prompt changed{at}"),
                "Move what varies, such as the time, out of it and into a user message that stays in the history.",
            ),
            Self::MessagesChanged => (
                format!("earlier messages changed{at}"),
                "Send them back as they were. If you must trim them, do so seldom and by a lot.",
            ),
            Self::ModelChanged => ("the model changed".to_owned(), "Keep a conversation on one model."),
            Self::ParametersChanged => {
                (format!("the parameters changed{at}"), "Keep them the same for a whole conversation.")
            }
            Self::Expired => {
                ("the cache had expired".to_owned(), "For pauses of under an hour, ask for a ttl of 1h.")
            }
            Self::NoBreakpoint => (
                "no cache_control reached what was sent before".to_owned(),
                "Add a top-level cache_control, and another within 20 blocks of the previous request's end.",
            ),
            Self::Unknown => (
                "the cause is not known".to_owned(),
                "Send a conversation's requests to one replica, or ask the API for its cache diagnostics.",
            ),
        }
    }
}

/// The history stores this form, so a field may be added, but none may be renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CacheMiss {
    /// A [`MissCause`].
    pub cause: Name,
    /// A tool's name, a JSON pointer or a parameter. Empty for none.
    #[serde(skip_serializing_if = "Name::is_empty")]
    pub place: Name,
    /// These two where the cache had expired, whether or not something had changed too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap_seconds: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifetime_seconds: Option<u64>,
    /// Those that were paid for again.
    pub estimated_tokens: u64,
    /// Where nothing marked them: those that a working cache would have had to write. Their premium is deducted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_unwritten_tokens: Option<u64>,
    /// `None` for a model without prices.
    pub estimated_usd: Option<f64>,
}

impl CacheMiss {
    pub(super) fn new(cause: MissCause, place: Name, tokens: f64) -> Self {
        Self {
            cause: Name::const_new(cause.as_str()),
            place,
            estimated_tokens: tokens.round() as u64,
            ..Self::default()
        }
    }

    /// The tokens of each class that `billed` has more than a hit would have had.
    fn excess(&self, billed: Tokens) -> ByClass<f64> {
        let missed = self.estimated_tokens as f64;
        let hit = ByClass { cache_read: -missed, ..ByClass::default() };
        match self.estimated_unwritten_tokens {
            Some(unwritten) => {
                ByClass { input: missed + unwritten as f64, cache_write_5m: -(unwritten as f64), ..hit }
            }
            None => {
                let for_an_hour = missed.min(billed.cache_write_1h as f64);
                ByClass { cache_write_1h: for_an_hour, cache_write_5m: missed - for_an_hour, ..hit }
            }
        }
    }

    pub(in crate::accounting) fn priced(self, billed: Tokens, rates: Option<Rates>) -> Self {
        let cost =
            |rates: Rates| self.excess(billed).zip_with(&rates, |tokens, rate| tokens * rate).values().sum();
        Self { estimated_usd: rates.map(cost).map(|usd: f64| usd.max(0.0)), ..self }
    }
}
