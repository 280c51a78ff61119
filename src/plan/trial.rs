//! What a trial has shown, and the traffic that it speaks for.

use super::caching::ByCaching;
use crate::{
    accounting::{Amount, Arm, RecordDetail},
    wire::Name,
};

pub struct TrialOutcome {
    pub name: Name,
    pub to: Arm,
    pub tools: Vec<Name>,
    pub finished_conversations: u64,
    /// The arm that it has shown to be the cheaper.
    pub cheaper: Option<Arm>,
    /// What a conversation costs less with PTC: low, central, high. With `cheaper` only.
    pub saving: [Amount; 3],
    /// What a conversation costs, by [`Arm`].
    pub costs: [Amount; 2],
    /// Why its changed arm is not to be adopted, whatever that costs, as a clause.
    pub trouble: Option<String>,
}

pub struct Trial {
    pub outcome: TrialOutcome,
    /// Of the responses that were in it or used its tools, by the arm that they were like.
    billed: [ByCaching; 2],
}

impl Trial {
    pub fn new(outcome: TrialOutcome) -> Self {
        Self { outcome, billed: Default::default() }
    }

    pub fn add(&mut self, record: &RecordDetail, billed: ByCaching) {
        let mut used = record.tools.iter().filter(|tool| self.outcome.tools.contains(&tool.name)).peekable();
        let arm = match record.arm {
            Some(arm) if record.trial == self.outcome.name => arm,
            _ if used.peek().is_none() => return,
            _ if used.any(|tool| tool.has_estimate() || tool.programmatic.results > 0) => Arm::Programmatic,
            _ => Arm::Direct,
        };
        self.billed[arm as usize] += billed;
    }

    pub fn is_about(&self, tools: &[Name]) -> bool {
        tools.iter().any(|tool| self.outcome.tools.contains(tool))
    }

    pub fn has_traffic_in(&self, arm: Arm) -> bool {
        self.billed[arm as usize].at(Default::default()).tokens > 0.0
    }

    /// Of giving the caller `to` to the traffic that has the other. The traffic may have changed since the trial, so
    /// the saving is taken as a share of the bill.
    pub fn gain(&self, to: Arm) -> [ByCaching; 3] {
        let (from, [low, central, high]) = (to.other() as usize, self.outcome.saving);
        let gain = if to == Arm::Programmatic {
            [low, central, high]
        } else {
            [high, central, low].map(|it| it * -1.0)
        };
        let (share, cost) =
            (|part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 }, self.outcome.costs[from]);
        gain.map(|gain| {
            self.billed[from]
                .times(Amount { tokens: share(gain.tokens, cost.tokens), usd: share(gain.usd, cost.usd) })
        })
    }
}
