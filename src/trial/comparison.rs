//! The difference in cost between a trial's arms, with an interval that holds however often it is read.
//! `docs/design/trial-statistics.md` gives the method.

use derive_more::Add;
use serde::{Deserialize, Serialize};

use super::TroubleRate;
use crate::accounting::Interval;

/// Half of the 5% that is promised: the boundary rests on a normal approximation, which heavy tails strain.
const ALPHA: f64 = 0.025;
/// With fewer finished conversations in an arm, its variance is not known well enough.
const MIN_FINISHED: f64 = 20.0;
/// The boundary is tightest at about eight times this weight: some 300 conversations, split evenly.
const TUNING: f64 = 10.0;
/// At this level, the cheaper arm fails clearly more often.
const FAILURE_LEVEL: f64 = 0.01;
/// Two arms' work differs clearly at this many standard errors, and by this share. It is read often, but a false
/// finding only withholds a verdict for a while.
const WORK_ERRORS: f64 = 3.5;
const WORK_SHARE: f64 = 0.02;

/// Of one figure of some conversations.
#[derive(Debug, Clone, Copy, Default, Add)]
pub struct Moments {
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
}

/// Whether two arms' means differ clearly, by a t-test with the pooled variance.
pub fn differ_clearly(one: Moments, other: Moments) -> bool {
    let [(mean, residuals), (other_mean, other_residuals)] =
        [one, other].map(|arm| (arm.sum / arm.count, (arm.squares - arm.sum * arm.sum / arm.count).max(0.0)));
    let variance = (residuals + other_residuals) / (one.count + other.count - 2.0);
    let error = (variance * (1.0 / one.count + 1.0 / other.count)).sqrt();
    one.count.min(other.count) >= MIN_FINISHED / 2.0
        && (mean - other_mean).abs() > (WORK_ERRORS * error).max(WORK_SHARE * mean.max(other_mean))
}

/// One arm's conversations.
#[derive(Debug, Clone, Copy, Default, Add)]
pub struct Costs {
    /// Of what each is known to have cost, the failed ones too.
    pub sum: f64,
    pub squares: f64,
    pub finished: f64,
    pub finished_sum: f64,
    /// The number that may yet cost any amount: the open ones, and those with usage that has no price.
    pub incomplete: f64,
    /// The most that their unmetered requests are taken to have cost.
    pub unmetered: f64,
}

impl Costs {
    /// All that was spent, for each finished conversation. So any other counts as what it has cost so far, and a
    /// whole conversation more.
    fn mean(self) -> f64 {
        self.sum / self.finished
    }

    /// The same, if the incomplete ones turn out to cost no more.
    fn least_mean(self) -> f64 {
        self.sum / (self.finished + self.incomplete)
    }

    /// The same, if the unmetered requests were billed.
    fn most_mean(self) -> f64 {
        (self.sum + self.unmetered) / self.finished
    }

    /// That of `mean`, times the number of finished conversations, by the delta method for a ratio.
    fn variance(self) -> f64 {
        let mean = self.mean();
        let residuals = self.squares - 2.0 * mean * self.finished_sum + mean * mean * self.finished;
        residuals.max(0.0) / (self.finished - 1.0)
    }
}

/// What a conversation costs less in the programmatic arm than in the direct one.
///
/// `strata` are the programmatic and the direct arm for each share that the trial has had. They are compared
/// apart, since the traffic may have changed with the share. `None` while there are too few conversations.
pub fn compare(strata: impl IntoIterator<Item = [Costs; 2]>) -> Option<Interval> {
    let (mut weights, mut variance, mut finished) = (0.0, 0.0, [0.0; 2]);
    let mut sums = Interval { low: 0.0, central: 0.0, high: 0.0 };
    for [programmatic, direct] in strata {
        let counts = [programmatic.finished, direct.finished];
        if counts[0].min(counts[1]) < 2.0 {
            continue;
        }
        let weight = counts[0] * counts[1] / (counts[0] + counts[1]);
        // A small arm that has not met the rare costly conversation yet looks both cheap and steady. The pooled
        // variance covers that, and the arms' own cover a small arm that has met one.
        let apart = programmatic.variance() / counts[0] + direct.variance() / counts[1];
        variance += weight * weight * apart.max((programmatic + direct).variance() / weight);
        sums.low += weight * (direct.least_mean() - programmatic.most_mean());
        sums.central += weight * (direct.mean() - programmatic.mean());
        sums.high += weight * (direct.most_mean() - programmatic.least_mean());
        weights += weight;
        finished = [finished[0] + counts[0], finished[1] + counts[1]];
    }
    // Robbins's normal mixture boundary, in standard errors.
    let boundary = ((1.0 + TUNING / weights) * ((1.0 + weights / TUNING) / (ALPHA * ALPHA)).ln()).sqrt();
    let margin = boundary * variance.sqrt();
    (finished[0].min(finished[1]) >= MIN_FINISHED).then(|| Interval {
        low: (sums.low - margin) / weights,
        central: sums.central / weights,
        high: (sums.high + margin) / weights,
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialVerdict {
    TooEarly,
    PtcSaves,
    PtcCostsMore,
    /// The cheaper arm fails clearly more often, and so may be cheap for having lost its costly conversations.
    UnequalFailures,
    /// A conversation is not the same amount of work in both arms.
    UnequalWork,
    /// This and the next: it takes no more conversations, and those that it had do not settle the question.
    Stopped,
    Ended,
}

impl TrialVerdict {
    /// `failures` are those of the programmatic arm, and of the direct one.
    pub fn new(saving: Option<Interval>, [programmatic, direct]: [TroubleRate; 2]) -> Self {
        let (verdict, cheaper, other) = match saving {
            Some(saving) if saving.low > 0.0 => (Self::PtcSaves, programmatic, direct),
            Some(saving) if saving.high < 0.0 => (Self::PtcCostsMore, direct, programmatic),
            _ => return Self::TooEarly,
        };
        if cheaper.chance_of_excess(other) < FAILURE_LEVEL { Self::UnequalFailures } else { verdict }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::TooEarly => "too_early",
            Self::PtcSaves => "ptc_saves",
            Self::PtcCostsMore => "ptc_costs_more",
            Self::UnequalFailures => "unequal_failures",
            Self::UnequalWork => "unequal_work",
            Self::Stopped => "stopped",
            Self::Ended => "ended",
        }
    }
}
