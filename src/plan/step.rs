//! One step of a plan.

use serde::{Deserialize, Serialize};

use super::{AppTraffic, caching::Caching, deferral, tool_move::Move};
use crate::{
    accounting::{Amount, Interval},
    wire::Name,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lever {
    FixCache,
    Cache,
    #[serde(rename = "cache_1h")]
    Cache1h,
    DeferTools,
    Programmatic,
    Direct,
}

impl Lever {
    pub fn changes_caller(self) -> bool {
        matches!(self, Self::Programmatic | Self::Direct)
    }

    fn title(self) -> &'static str {
        match self {
            Self::FixCache => "Fix the cache",
            Self::Cache => "Add cache markers",
            Self::Cache1h => "Cache for an hour",
            Self::DeferTools => "Defer unused tools",
            Self::Programmatic => "Switch to PTC",
            Self::Direct => "Go back to direct calls",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub lever: Lever,
    pub title: String,
    /// Given the steps before it. `None` if most of the app's tokens have no price.
    pub estimated_monthly_gain_usd: Option<Interval>,
    pub estimated_monthly_gain_tokens: Interval,
    #[serde(flatten)]
    pub grounds: Grounds,
}

/// Why a step is proposed, and what it takes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Grounds {
    /// The responses, results or conversations that it rests on.
    pub samples: u64,
    pub evidence: String,
    pub change: String,
    /// Those that get another caller, or that stay when the rest are deferred.
    pub tools: Vec<Name>,
    /// The rules that stand in its way.
    pub obstacles: Vec<String>,
}

/// A step that could come next.
pub struct Candidate {
    pub lever: Lever,
    pub after: Setup,
    /// Low, central and high, for the traffic as it was.
    pub gain: [Amount; 3],
    pub grounds: Grounds,
}

/// An app after some steps.
#[derive(Clone, Default)]
pub struct Setup {
    pub caching: Caching,
    pub defers: bool,
    pub moved: Option<Move>,
}

impl Step {
    pub(super) fn new((usd, tokens): (Option<Interval>, Interval), candidate: Candidate) -> Self {
        Self {
            lever: candidate.lever,
            title: candidate.lever.title().to_owned(),
            estimated_monthly_gain_usd: usd,
            estimated_monthly_gain_tokens: tokens,
            grounds: candidate.grounds,
        }
    }
}

impl Setup {
    pub fn bill(&self, traffic: &AppTraffic) -> Amount {
        let deferred = self.defers.then(|| deferral::gain(traffic, self.caching));
        let moved = self.moved.as_ref().map(|moved| moved.gain(traffic, self.caching));
        let gains = deferred.into_iter().chain(moved).map(|[_, central, _]| central);
        gains.fold(traffic.billed.at(self.caching), |bill, gain| bill - gain).max(Amount::default())
    }

    /// No step can save more than is left of the bill. A loss has no such limit.
    pub fn capped(&self, traffic: &AppTraffic, gain: [Amount; 3]) -> [Amount; 3] {
        let bill = self.bill(traffic);
        gain.map(|gain| gain.min(bill))
    }
}
