//! One app's traffic, summed for its plan.

use std::collections::BTreeMap;

use super::{
    activity::Activity,
    blocker::BlockerKind,
    caching::{AN_HOUR, ByCaching, Caching, FIVE_MINUTES},
    trial::Trial,
};
use crate::{
    accounting::{Amount, AmountRange, PromptReuse},
    wire::{Name, Tokens},
};

/// Fewer tokens that were not read are no evidence of anything.
const LEAST_UNREAD: u64 = 512;

#[derive(Default)]
pub struct AppTraffic {
    pub activity: Activity,
    /// The dollars leave out `unpriced_tokens`, here and in every other amount.
    pub billed: ByCaching,
    pub unpriced_tokens: f64,
    pub cache: CacheTraffic,
    /// By the number of their tools: the responses to requests that had many.
    pub toolsets: BTreeMap<u64, Toolset>,
    pub tools: BTreeMap<Name, ToolTraffic>,
    /// Those that have shown something, the latest first.
    pub trials: Vec<Trial>,
    /// A trial that has changed some of its conversations. The fields below, and a tool's results, leave those out.
    pub changed_by: Option<Name>,
    /// Those that offered tools.
    pub conversations: u64,
    /// One of them began with a request that had no history.
    pub has_first_request: bool,
    /// What PTC's prompt would add to the responses that do not pay for it yet.
    pub prompts: ByCaching,
    /// The estimate for the tools that code calls already, and the responses that it covers.
    pub saving: AmountRange,
    pub estimated_responses: u64,
    /// The conversations that have each, by its tool or its model.
    pub blockers: BTreeMap<(BlockerKind, Name), u64>,
}

/// The counts are of responses whose prompt was compared with others.
#[derive(Default)]
pub struct CacheTraffic {
    pub responses: u64,
    /// Their requests had no marker.
    pub unmarked: u64,
    /// They repeated much more than any marker covered.
    pub past_markers: u64,
    /// They came after a pause that only a lifetime of an hour outlasts.
    pub after_pauses: u64,
    /// By cause.
    pub changes: BTreeMap<Name, Change>,
    /// What the reads save against writing the same tokens.
    pub value_of_reads: ByCaching,
}

#[derive(Default)]
pub struct Change {
    pub responses: u64,
    /// Those that were not read for it.
    pub tokens: u64,
    /// These two are the latest one's.
    pub place: Name,
    pub time: i64,
}

#[derive(Default)]
pub struct Toolset {
    pub responses: u64,
    /// This and the next are of the tools' definitions, in all those responses.
    pub bytes: u64,
    pub definitions: ByCaching,
    /// One more token in each.
    pub one_token: ByCaching,
}

#[derive(Default)]
pub struct ToolTraffic {
    /// 0 unless it was used beside many others.
    pub definition_bytes: u64,
    /// Those with direct results of it.
    pub conversations: u64,
    pub direct_results: u64,
    pub direct_result_bytes: u64,
    pub programmatic_results: u64,
    /// Results to code, also in a trial's changed arm, and those of them that came near their deadline.
    pub awaited_results: u64,
    pub results_near_deadline: u64,
    /// The input that its direct results made up.
    pub direct_input: ByCaching,
    /// What a script would cost for each response that called it.
    pub scripts: Amount,
    /// The rest of the cost of the responses that read its results and called again. Code might do without them.
    pub skippable: ByCaching,
}

impl AppTraffic {
    pub fn is_priced(&self) -> bool {
        self.unpriced_tokens <= self.billed.at(Caching::AS_IS).tokens / 2.0
    }

    /// In the unit that it is planned in.
    pub fn value(&self, amount: Amount) -> f64 {
        if self.is_priced() { amount.usd } else { amount.tokens }
    }

    /// For an amount that is known only as it was: its dollars change with the bill.
    pub fn scaled(&self, amount: Amount, caching: Caching) -> Amount {
        let (then, now) = (self.billed.at(caching).usd, self.billed.at(Caching::AS_IS).usd);
        Amount { usd: if now > 0.0 { amount.usd * then / now } else { amount.usd }, ..amount }
    }
}

impl CacheTraffic {
    pub fn add(&mut self, time: i64, reuse: &PromptReuse, billed: Tokens) {
        let repeats = [reuse.of_conversation, reuse.of_app];
        let unread = || repeats.iter().filter(|repeat| repeat.tokens >= billed.cache_read + LEAST_UNREAD);
        self.responses += 1;
        self.unmarked += u64::from(reuse.lifetime == 0);
        self.past_markers +=
            u64::from(unread().any(|repeat| repeat.tokens >= repeat.marked_tokens + LEAST_UNREAD));
        let pauses = reuse.lifetime.max(FIVE_MINUTES) + 1..=AN_HOUR;
        self.after_pauses += u64::from(unread().any(|repeat| pauses.contains(&repeat.gap_seconds)));
        if let Some(((cause, place), repeat)) =
            reuse.change.as_ref().zip(unread().find(|repeat| repeat.is_changed))
        {
            let change = self.changes.entry(cause.clone()).or_default();
            (change.responses, change.tokens) =
                (change.responses + 1, change.tokens + repeat.tokens - billed.cache_read);
            (change.place, change.time) = (place.clone(), time);
        }
    }
}
