//! A pause: code that waits for the client's tool results. Its transitions are pure, and give `None`
//! where the state does not change.
//!
//! ```text
//! Waiting ──results_sent──▶ Answering ──results_accepted──▶ Answered ──settled──▶ Settled
//!    ▲─────results_failed───────┘
//! ```
//!
//! Tries may overlap. It goes back to waiting only when the last of them has failed.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    entry::{LedgerEntry, RETENTION_AFTER_DEADLINE, Stored, calls_weight},
    key::Key,
    tries::{Tries, TryOutcome},
};
use crate::{
    accounting::{Wait, WaitCause},
    wire::{Call, Name},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PauseState {
    Waiting,
    /// The results have been sent to the API, which has not answered yet.
    Answering,
    /// The API has accepted the results.
    Answered,
    /// The API's response to the results has also been counted in the estimate.
    Settled,
}

/// Tokens rotate, so a request with any credential may end a pause. For that reason the stored entry
/// holds no container id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pause {
    pub since: Timestamp,
    pub deadline: Timestamp,
    /// Empty if the ledger saw only the results.
    pub calls: Arc<[Call]>,
    pub state: PauseState,
    pub results_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app: Option<Name>,
    #[serde(default, skip_serializing_if = "Tries::is_empty")]
    pub tries: Tries,
    /// Set only on the replica that saw the pause begin, until it is answered in time or overdue.
    #[serde(skip)]
    pub tracking: Option<Arc<Tracking>>,
    /// It was waiting in the shared store when this replica started.
    #[serde(skip)]
    pub is_inherited: bool,
}

/// What the replica that tracks a pause's deadline knows besides.
#[derive(Debug)]
pub(super) struct Tracking {
    pub container: Option<(Key, Name)>,
    pub turns: Vec<Key>,
    /// Where a [`Resumption`](super::Resumption) of its code would be kept.
    pub resumptions: Vec<Key>,
}

impl Pause {
    pub fn new(calls: Arc<[Call]>, since: Timestamp, deadline: Timestamp) -> Self {
        Self {
            since,
            deadline,
            calls,
            state: PauseState::Waiting,
            results_at: None,
            conversation: None,
            app: None,
            tries: Tries::default(),
            tracking: None,
            is_inherited: false,
        }
    }

    fn with_state(self, state: PauseState, results_at: Option<Timestamp>) -> Self {
        Self { state, results_at, ..self }
    }

    /// Stands for a pause that a look-up has missed, so that a repeat of its results is not counted again.
    fn unknown(at: Timestamp) -> Self {
        Self::new(Arc::default(), at, at)
    }

    pub fn results_sent(pause: Option<&Self>, at: Timestamp) -> Option<Self> {
        pause.unwrap_or(&Self::unknown(at)).with_try(at, TryOutcome::Sent)
    }

    pub fn results_failed(&self, sent_at: Timestamp) -> Option<Self> {
        self.with_try(sent_at, TryOutcome::Failed)
    }

    pub fn results_refused(pause: Option<&Self>, at: Timestamp) -> Option<Self> {
        pause.unwrap_or(&Self::unknown(at)).with_try(at, TryOutcome::Refused)
    }

    fn with_try(&self, at: Timestamp, outcome: TryOutcome) -> Option<Self> {
        (self.state < PauseState::Answered).then(|| self.clone().unanswered(self.tries.with(at, outcome)))
    }

    fn unanswered(self, tries: Tries) -> Self {
        let results_at = tries.first_under_way();
        Self { tries, ..self }
            .with_state(results_at.map_or(PauseState::Waiting, |_| PauseState::Answering), results_at)
    }

    pub fn results_accepted(pause: Option<&Self>, sent_at: Timestamp) -> Option<Self> {
        Self::results_sent(pause, sent_at).map(|pause| pause.with_state(PauseState::Answered, Some(sent_at)))
    }

    pub fn settled(&self) -> Option<Self> {
        (self.state == PauseState::Answered)
            .then(|| self.clone().with_state(PauseState::Settled, self.results_at))
    }

    /// Stops tracking a pause that is overdue, or whose results the API has accepted. While the API
    /// has not answered, it may still reject them.
    pub fn tracking_ended(&self, now: Timestamp) -> Option<Self> {
        let has_ended = self.is_overdue(now) || self.state >= PauseState::Answered && self.is_in_time();
        (has_ended && self.tracking.is_some()).then(|| Self { tracking: None, ..self.clone() })
    }

    /// Empty unless this replica tracks it, and it still waits.
    pub fn resumption_keys(&self) -> &[Key] {
        let tracking = self.tracking.as_ref().filter(|_| self.state == PauseState::Waiting);
        tracking.map_or(&[], |tracking| &tracking.resumptions)
    }

    pub fn is_in_time(&self) -> bool {
        self.results_at.is_some_and(|at| at <= self.deadline)
    }

    pub fn is_overdue(&self, now: Timestamp) -> bool {
        now >= self.deadline && !self.is_in_time()
    }

    /// Once the results are with the API, the deadline no longer applies, however long the API takes.
    pub fn is_counting_down(&self, now: Timestamp) -> bool {
        self.state == PauseState::Waiting && now < self.deadline
    }

    /// It counts down, or will again if the API rejects its results.
    pub fn is_open(&self, now: Timestamp) -> bool {
        self.state < PauseState::Answered && now < self.deadline
    }

    pub fn cause(&self) -> WaitCause {
        let has_tried_in_time = self.tries.first().is_some_and(|at| at <= self.deadline);
        match self.tries.last_failure().filter(|_| has_tried_in_time) {
            Some(TryOutcome::Refused) => WaitCause::Refused,
            Some(_) => WaitCause::NotAccepted,
            None => WaitCause::NoResults,
        }
    }

    /// Zero for a time before the pause, which another replica's clock can give.
    pub fn time_until(&self, then: Timestamp) -> Duration {
        then.duration_since(self.since).try_into().unwrap_or_default()
    }

    /// `None` before the results are sent, and if the ledger did not see the pause begin.
    pub fn wait(&self) -> Option<Wait> {
        let results_at = self.results_at.filter(|_| !self.calls.is_empty())?;
        let first_at = self.tries.first().unwrap_or(results_at).min(results_at);
        let [taken, allowed, total] = [first_at, self.deadline, results_at].map(|then| self.time_until(then));
        Some(Wait { taken, allowed, total })
    }
}

impl Stored for Pause {
    const KIND: &str = "pause";

    fn expires(&self) -> Timestamp {
        self.deadline.max(self.since) + RETENTION_AFTER_DEADLINE
    }
}

impl LedgerEntry for Pause {
    fn weight(&self) -> usize {
        calls_weight(&self.calls)
            + self.tries.weight()
            + self.conversation.as_ref().map_or(0, |id| id.len())
            + self.app.as_ref().map_or(0, |app| app.len())
            + self
                .tracking
                .as_ref()
                .map_or(0, |own| 2 * size_of::<Tracking>() + size_of_val(&own.resumptions[..]))
    }

    /// Once the API has accepted the results, the state only advances. Until then it follows from the tries.
    fn merged(&self, stored: &Self) -> Self {
        let is_known = |pause: &Self| !pause.calls.is_empty();
        // The same call has paused twice, which takes a relay that replays responses.
        if is_known(self) && is_known(stored) && self.since != stored.since {
            let latest = if stored.since > self.since { stored } else { self };
            return Self { tracking: self.tracking.clone(), ..latest.clone() };
        }
        let tries = self.tries.merged(&stored.tries);
        let base = if is_known(self) || !is_known(stored) { self } else { stored }.clone();
        let answers = [self, stored].into_iter().filter(|pause| pause.state >= PauseState::Answered);
        match answers.clone().map(|pause| pause.state).max() {
            Some(state) => {
                Self { tries, ..base }.with_state(state, answers.filter_map(|pause| pause.results_at).min())
            }
            None => base.unanswered(tries),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{PauseState::*, *};

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// Begins at second 0, with its deadline at 240.
    fn waiting() -> Pause {
        let call = Call { id: "toolu_1".into(), tool: "query".into(), programmatic: true };
        let tracking = Tracking { container: None, turns: Vec::new(), resumptions: Vec::new() };
        Pause { tracking: Some(Arc::new(tracking)), ..Pause::new([call].into(), at(0), at(240)) }
    }

    fn sent(pause: &Pause, second: i64) -> Pause {
        Pause::results_sent(Some(pause), at(second)).unwrap()
    }

    fn refused_at(second: i64) -> Pause {
        Pause::results_refused(Some(&waiting()), at(second)).unwrap()
    }

    fn in_each_state() -> [Pause; 4] {
        let answering = sent(&waiting(), 10);
        let answered = Pause::results_accepted(Some(&answering), at(10)).unwrap();
        let settled = answered.settled().unwrap();
        [waiting(), answering, answered, settled]
    }

    fn states_after(transition: impl Fn(&Pause) -> Option<Pause>) -> [Option<PauseState>; 4] {
        in_each_state().map(|pause| transition(&pause).map(|pause| pause.state))
    }

    #[test]
    fn each_transition_applies_only_in_its_own_states() {
        assert_eq!(
            states_after(|pause| Pause::results_sent(Some(pause), at(20))),
            [Some(Answering), Some(Answering), None, None]
        );
        assert_eq!(
            states_after(|pause| pause.results_failed(at(10))),
            [Some(Waiting), Some(Waiting), None, None]
        );
        assert_eq!(
            states_after(|pause| Pause::results_accepted(Some(pause), at(20))),
            [Some(Answered), Some(Answered), None, None]
        );
        assert_eq!(
            states_after(|pause| Pause::results_refused(Some(pause), at(20))),
            [Some(Waiting), Some(Answering), None, None]
        );
        assert_eq!(states_after(Pause::settled), [None, None, Some(Settled), None]);
    }

    #[test]
    fn it_waits_again_only_when_every_try_has_failed() {
        for [first, last] in [[10, 20], [20, 10]] {
            let one_left = sent(&sent(&waiting(), 10), 20).results_failed(at(first)).unwrap();
            assert_eq!((one_left.state, one_left.results_at), (Answering, Some(at(last))));
            assert_eq!(one_left.results_failed(at(last)).unwrap().state, Waiting);
        }
    }

    #[test]
    fn results_of_an_unknown_pause_are_accepted_once_and_have_no_wait() {
        let answered = Pause::results_accepted(None, at(10)).unwrap();
        assert_eq!(answered.wait(), None);
        assert!(Pause::results_accepted(Some(&answered), at(20)).is_none());
    }

    #[test]
    fn it_is_overdue_unless_results_were_sent_by_the_deadline() {
        assert_eq!(in_each_state().map(|pause| pause.is_overdue(at(239))), [false; 4]);
        assert_eq!(in_each_state().map(|pause| pause.is_overdue(at(240))), [true, false, false, false]);
        assert!(Pause::results_accepted(Some(&waiting()), at(241)).unwrap().is_overdue(at(242)));
    }

    #[test]
    fn it_counts_down_only_while_the_results_are_with_the_client() {
        assert_eq!(in_each_state().map(|pause| pause.is_counting_down(at(100))), [true, false, false, false]);
        assert!(refused_at(10).is_counting_down(at(100)));
    }

    #[test]
    fn the_cause_is_the_latest_failure_unless_the_first_try_was_too_late() {
        let refused = refused_at(10);
        let failed = sent(&refused, 20).results_failed(at(20)).unwrap();
        let late = refused_at(241);
        let learned = waiting().merged(&refused);
        assert_eq!(
            [waiting(), refused, failed, late, learned].map(|pause| pause.cause().as_str()),
            ["no_results", "refused", "not_accepted", "no_results", "refused"]
        );
    }

    #[test]
    fn the_time_that_a_client_takes_to_fix_a_refusal_is_not_the_tools() {
        let refused = refused_at(10);
        let wait = Pause::results_accepted(Some(&refused), at(230)).unwrap().wait().unwrap();
        assert_eq!([wait.taken, wait.total, wait.allowed].map(|time| time.as_secs()), [10, 230, 240]);
    }

    #[test]
    fn tracking_ends_once_when_it_is_overdue_or_answered() {
        let ends = |now| in_each_state().map(|pause| pause.tracking_ended(at(now)).is_some());
        assert_eq!(ends(100), [false, false, true, true]);
        assert_eq!(ends(300), [true, false, true, true]);
        assert!(waiting().tracking_ended(at(300)).unwrap().tracking_ended(at(301)).is_none());
    }

    #[test]
    fn merges_give_the_same_entry_in_any_order_and_never_take_back_an_answer() {
        let mut entries = in_each_state().to_vec();
        entries.extend([
            sent(&waiting(), 10).results_failed(at(10)).unwrap(),
            sent(&waiting(), 20),
            refused_at(30),
            Pause::results_accepted(None, at(40)).unwrap(),
        ]);
        let stored = |pause: Pause| serde_json::to_string(&pause).unwrap();
        for (a, b, c) in entries
            .iter()
            .flat_map(|a| entries.iter().map(move |b| (a, b)))
            .flat_map(|(a, b)| entries.iter().map(move |c| (a, b, c)))
        {
            assert_eq!(stored(a.merged(b).merged(c)), stored(c.merged(a).merged(b)));
            assert!(a.merged(b).state >= a.state || a.state < Answered);
        }
    }

    #[test]
    fn a_merge_follows_another_replicas_try_and_goes_on_tracking() {
        let answering = Pause { tracking: None, ..sent(&waiting(), 10) };
        let failed = answering.results_failed(at(10)).unwrap();
        let learned = waiting().merged(&answering);
        assert_eq!((learned.state, learned.merged(&failed).state), (Answering, Waiting));
        assert_eq!(sent(&waiting(), 20).merged(&failed).state, Answering);
        assert!(learned.tracking.is_some());
    }
}
