//! Sets a comparison against the response's usage: how much of the prompt came again, and whether that was a miss.

use std::time::Duration;

use super::{
    CacheMiss, Comparison, MissCause, PromptReuse, PromptUsage, Repeat, comparison::Overlap,
    first_turn::FirstTurn, miss::LEAST_MISSED,
};
use crate::wire::{CacheDiagnosis, Lifetime, Name};

/// A head has at most one token for this many bytes, besides the API's own prompts for tools and for PTC.
const LEAST_BYTES_PER_TOKEN: f64 = 2.0;
const MOST_HIDDEN_TOKENS: f64 = 3500.0;
/// A prompt with less than this share of the tokens that it repeats has been trimmed by the API.
const TRIMMED: f64 = 0.9;
/// At the usual prices, reading one token saves more than the premium on writing this many.
const WRITES_PER_READ: f64 = 3.0;
/// Where only a sum over several turns is reported, a prompt counts as one token for this many bytes at most. That
/// errs towards too few.
const MOST_BYTES_PER_TOKEN: f64 = 4.0;

/// An [`Overlap`] in tokens.
struct Repeated<'a> {
    overlap: &'a Overlap,
    tokens: f64,
    marked: f64,
}

impl Repeated<'_> {
    fn in_tokens(&self, bytes: u64) -> f64 {
        self.tokens * bytes as f64 / self.overlap.bytes.max(1) as f64
    }

    fn is_expired(&self) -> bool {
        self.overlap.gap > self.overlap.lifetime
    }

    fn is_intact(&self) -> bool {
        self.overlap.change.is_none() && !self.is_expired()
    }

    fn repeat(&self) -> Repeat {
        let tokens = (self.tokens - self.in_tokens(self.overlap.novelty.bytes)).max(0.0);
        Repeat {
            tokens: tokens.round() as u64,
            marked_tokens: self.marked.min(tokens).round() as u64,
            gap_seconds: self.overlap.gap.as_secs(),
            is_changed: self.overlap.change.is_some(),
        }
    }

    /// The miss of what was marked.
    fn miss(&self, read: f64, reported: Option<MissCause>) -> Option<CacheMiss> {
        let (overlap, missed) = (self.overlap, self.marked - read);
        // If most of what follows a change was read, the two requests are not of one conversation after all.
        if missed < LEAST_MISSED.max(self.in_tokens(overlap.changed_bytes).min(self.marked) / 2.0) {
            return None;
        }
        // A longer lifetime would not make up for a change, so that is named first, unless none is long enough.
        let (cause, place) = match overlap.change.clone() {
            Some(change) if overlap.gap <= Lifetime::OneHour.duration() => change,
            _ if self.is_expired() => (MissCause::Expired, Name::default()),
            _ => (reported.unwrap_or(MissCause::Unknown), Name::default()),
        };
        let seconds = |time: Duration| self.is_expired().then_some(time.as_secs());
        let (gap_seconds, lifetime_seconds) = (seconds(overlap.gap), seconds(overlap.lifetime));
        Some(CacheMiss { gap_seconds, lifetime_seconds, ..CacheMiss::new(cause, place, missed) })
    }
}

/// A comparison with the usage of the model's first turn.
pub(super) struct Assessment<'a> {
    comparison: &'a Comparison,
    turn: FirstTurn,
    pub usage: PromptUsage,
    of_conversation: Option<Repeated<'a>>,
    of_app: Option<Repeated<'a>>,
}

impl<'a> Assessment<'a> {
    pub fn new(comparison: &'a Comparison, turn: FirstTurn) -> Self {
        let Comparison { sent, with_previous, with_app, .. } = comparison;
        let limit = if turn.is_mean { sent.bytes() as f64 / MOST_BYTES_PER_TOKEN } else { f64::MAX };
        let [all, cached] =
            [turn.tokens.all_input(), turn.tokens.cached()].map(|tokens| limit.min(tokens as f64));
        // The shorter its messages, the better a prompt tells the size of its head.
        let known_head = [with_previous, with_app].into_iter().flatten();
        let known_head = known_head
            .filter(|it| it.has_same_head && it.earlier_bytes < sent.bytes())
            .map(|it| it.earlier.head);
        let most = sent.head.bytes as f64 / LEAST_BYTES_PER_TOKEN + MOST_HIDDEN_TOKENS;
        let by_share = (all * sent.head.bytes as f64 / sent.bytes().max(1) as f64).min(most);
        let head = known_head.reduce(f64::min).unwrap_or(by_share).min(all);
        let up_to = |bytes: u64| match bytes.checked_sub(sent.head.bytes) {
            Some(more) => head + (all - head) * more as f64 / sent.message_bytes.max(1) as f64,
            None => head * bytes as f64 / sent.head.bytes as f64,
        };

        let of_conversation = with_previous.as_ref().filter(|_| !turn.is_replaced).and_then(|overlap| {
            let share = (overlap.bytes as f64 / overlap.earlier_bytes.max(1) as f64).min(1.0);
            let tokens = overlap.earlier.all * share;
            let marked = tokens.min(overlap.earlier.cached).min(cached);
            (turn.tokens.all_input() as f64 >= TRIMMED * tokens).then_some(Repeated {
                overlap,
                tokens: tokens.min(all),
                marked,
            })
        });
        let of_app = with_app.as_ref().filter(|_| !turn.is_replaced).map(|overlap| {
            let marked = overlap.marked_bytes.map_or(cached, up_to).min(cached);
            Repeated { overlap, tokens: up_to(overlap.bytes).max(marked), marked }
        });
        let usage = PromptUsage { all, cached, head, unwritten: 0.0 };
        Self { comparison, turn, usage, of_conversation, of_app }
    }

    /// `minimum` is the tokens of the shortest prompt that the model caches.
    pub fn miss(&mut self, diagnosis: Option<&CacheDiagnosis>, minimum: f64) -> Option<CacheMiss> {
        let (FirstTurn { read, shows_miss, .. }, unmarked) = (self.turn, self.unmarked_miss(minimum));
        let marked = match &self.of_conversation {
            Some(repeated) if !shows_miss && repeated.is_intact() => None,
            Some(repeated) => repeated.miss(read, diagnosis.and_then(|it| MissCause::named(&it.reason))),
            None if !shows_miss => None,
            None => (diagnosis.and_then(|diagnosis| self.turn.reported_miss(diagnosis)))
                // The tokens of what it shares with another conversation are only estimated.
                .or_else(|| self.of_app.as_ref().filter(|it| read < it.marked / 2.0)?.miss(read, None))
                .or_else(|| self.unseen_miss(minimum)),
        };
        marked.or(unmarked)
    }

    /// The conversation has run before, though not through this replica, and little of it was read.
    fn unseen_miss(&self, minimum: f64) -> Option<CacheMiss> {
        let share = self.comparison.unseen_bytes as f64 / self.comparison.sent.bytes().max(1) as f64;
        let (earlier, read) = ((self.usage.all * share).min(self.usage.cached), self.turn.read);
        // With a margin, since the previous request may have been just too short to be cached.
        (read < earlier / 2.0 && earlier - read >= 2.0 * minimum)
            .then(|| CacheMiss::new(MissCause::Unknown, Name::default(), earlier - read))
    }

    /// The miss of what came again past the last marker. It also notes what a working cache would have written.
    fn unmarked_miss(&mut self, minimum: f64) -> Option<CacheMiss> {
        let is_reusable = |it: &&Repeated| {
            it.overlap.change.is_none() && it.overlap.gap <= Lifetime::FiveMinutes.duration()
        };
        let of_conversation =
            self.of_conversation.as_ref().filter(is_reusable).filter(|it| it.overlap.marked_bytes.is_some());
        // A marker at the end alone leaves a new conversation nothing to read, but is no mistake.
        let of_app =
            self.of_app.as_ref().filter(is_reusable).filter(|_| self.comparison.sent.lifetime.is_none());
        let repeated =
            of_conversation.or(of_app).map(|it| it.tokens).filter(|&tokens| tokens >= minimum).unwrap_or(0.0);
        let missed = repeated - self.usage.cached;
        let carried =
            of_conversation.filter(|_| repeated > 0.0).map_or(0.0, |it| it.overlap.earlier.unwritten);
        let unwritten = carried + self.usage.all - repeated.max(self.usage.cached);
        let is_miss = missed >= LEAST_MISSED && self.turn.shows_miss;
        // A single request would write only what it shares with others.
        let deducted =
            if is_miss && of_conversation.is_some() { unwritten.min(WRITES_PER_READ * missed) } else { 0.0 };
        self.usage.unwritten = if self.turn.shows_miss { unwritten - deducted } else { 0.0 };
        is_miss.then(|| CacheMiss {
            estimated_unwritten_tokens: Some(deducted.round() as u64),
            ..CacheMiss::new(MissCause::NoBreakpoint, Name::default(), missed)
        })
    }

    pub fn reuse(&self) -> PromptReuse {
        let [of_conversation, of_app] = [&self.of_conversation, &self.of_app].map(Option::as_ref);
        let change = of_conversation.or(of_app).and_then(|repeated| repeated.overlap.change.as_ref());
        PromptReuse {
            head_tokens: self.usage.head.round() as u64,
            of_app: of_app.map(Repeated::repeat).unwrap_or_default(),
            of_conversation: of_conversation.map(Repeated::repeat).unwrap_or_default(),
            lifetime: self.comparison.sent.lifetime.map_or(Duration::ZERO, Lifetime::duration).as_secs(),
            change: change.map(|(cause, place)| (Name::const_new(cause.as_str()), place.clone())),
        }
    }
}
