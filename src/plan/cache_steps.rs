//! The steps that change how an app uses the prompt cache.

use jiff::Timestamp;

use super::{
    AppTraffic, Lever,
    caching::Caching,
    settings_table,
    step::{Candidate, Grounds, Setup},
    traffic::CacheTraffic,
};
use crate::accounting::{Amount, MissCause};

const ENOUGH_RESPONSES: u64 = 10;
/// How far off the reads that a step adds may be.
const READS_ERROR: f64 = 0.15;
/// An app may have good reasons to trim its messages or to change its model, and so may give up only this share of that.
const LEAST_FIXABLE: f64 = 0.5;
/// A second marker is proposed only if it makes the gain this many times as large.
const WORTH_A_MARKER: f64 = 1.02;
/// A step for an app without markers includes them only if that makes the gain this many times as large.
const WORTH_COMBINING: f64 = 2.0;

struct Steps<'a> {
    app: &'a str,
    traffic: &'a AppTraffic,
    setup: &'a Setup,
}

pub fn candidates(app: &str, traffic: &AppTraffic, setup: &Setup) -> [Option<Candidate>; 3] {
    let steps = Steps { app, traffic, setup };
    match traffic.cache.responses >= ENOUGH_RESPONSES {
        true => [steps.fix(), Some(steps.mark()), steps.lengthen()],
        false => Default::default(),
    }
}

impl Steps<'_> {
    fn after(&self, changes: Caching) -> Setup {
        Setup { caching: self.setup.caching | changes, ..self.setup.clone() }
    }

    /// In dollars. The cache changes the price of tokens, and not their number.
    fn gain(&self, changes: Caching) -> [f64; 3] {
        let (traffic, before, after) = (self.traffic, self.setup, self.after(changes));
        let central = before.bill(traffic).usd - after.bill(traffic).usd;
        let reads = |setup: &Setup| traffic.cache.value_of_reads.at(setup.caching).usd;
        // Earlier steps have left fewer tokens to read.
        let left = before.bill(traffic).tokens / traffic.billed.at(before.caching).tokens;
        let error = READS_ERROR * left * (reads(&after) - reads(before)).abs();
        [central - error, central, central + error]
    }

    fn has_no_markers(&self) -> bool {
        let CacheTraffic { unmarked, responses, .. } = self.traffic.cache;
        2 * unmarked > responses
            && !self.setup.caching.has(Caching::HEAD)
            && !self.setup.caching.has(Caching::TAIL)
    }

    /// `changes`, with the markers that are best beside them.
    fn with_markers(&self, changes: Caching) -> Caching {
        let central = |changes| self.gain(changes)[1];
        let [tail, head] = [Caching::TAIL, Caching::HEAD].map(|marker| changes | marker);
        let one = if central(head) > central(tail) { head } else { tail };
        if central(tail | head) > WORTH_A_MARKER * central(one).max(0.0) { tail | head } else { one }
    }

    /// The same only where neither would do much alone.
    fn with_any_markers_needed(&self, changes: Caching) -> Caching {
        let (combined, markers) = (self.with_markers(changes), self.with_markers(Caching::AS_IS));
        let is_needed = self.gain(combined)[1] > WORTH_COMBINING * self.gain(markers)[1].max(0.0);
        if self.has_no_markers() && is_needed { combined } else { changes }
    }

    /// `change` is what it takes besides any markers.
    fn candidate(
        &self,
        lever: Lever,
        changes: Caching,
        samples: u64,
        evidence: String,
        change: &str,
    ) -> Candidate {
        let mut gain = self.gain(changes);
        let mut sentences = vec![change.to_owned()];
        let markers = match [Caching::HEAD, Caching::TAIL].map(|marker| changes.has(marker)) {
            [false, false] => "",
            [true, false] if self.has_no_markers() => {
                "Put cache_control on the last block that all requests share, as in system."
            }
            [false, true] => "Add a top-level cache_control.",
            [true, _] => {
                "Send a cache_control on the last block that all conversations share, as in system, and a top-level one."
            }
        };
        sentences.push(markers.to_owned());

        let by_gateway = [Caching::FIXED, Caching::HOUR].into_iter().filter(|&other| changes.has(other));
        let [least, ..] = self.gain(by_gateway.fold(Caching::TAIL, |all, other| all | other));
        if changes.has(Caching::TAIL) && self.has_no_markers() && least > 0.0 {
            let lifetime = if changes.has(Caching::HOUR) { "1h" } else { "5m" };
            let what = if changes.has(Caching::HEAD) {
                "the top-level one alone, for the low end of the range"
            } else {
                "it"
            };
            sentences.push(format!(
                "With cache = \"{lifetime}\" in [{}], the gateway adds {what}.",
                settings_table(self.app)
            ));
            gain[0] = gain[0].min(least);
        }
        sentences.retain(|sentence| !sentence.is_empty());
        Candidate {
            lever,
            after: self.after(changes),
            gain: gain.map(|usd| Amount { tokens: 0.0, usd }),
            grounds: Grounds { samples, evidence, change: sentences.join(" "), ..Grounds::default() },
        }
    }

    fn of_all(&self, responses: u64) -> String {
        format!("{responses} of {} responses", self.traffic.cache.responses)
    }

    fn fix(&self) -> Option<Candidate> {
        let changes = &self.traffic.cache.changes;
        let mut causes: Vec<_> =
            changes.iter().filter_map(|(cause, it)| Some((MissCause::named(cause)?, it))).collect();
        causes.sort_by_key(|(_, change)| std::cmp::Reverse(change.tokens));
        let (mut evidence, mut remedies) = (Vec::new(), Vec::new());
        for (cause, change) in &causes {
            let (what, remedy) = cause.describe(&change.place);
            let last = Timestamp::from_microsecond(change.time).unwrap_or_default();
            evidence.push(format!("For {}, the last at {last:.0}, {what}.", self.of_all(change.responses)));
            remedies.push(remedy);
        }
        let samples = changes.values().map(|change| change.responses).sum();
        let changes = self.with_any_markers_needed(Caching::FIXED);
        let mut step =
            self.candidate(Lever::FixCache, changes, samples, evidence.join(" "), &remedies.join(" "));
        if matches!(causes.first()?.0, MissCause::MessagesChanged | MissCause::ModelChanged) {
            step.gain[0].usd *= LEAST_FIXABLE;
        }
        Some(step)
    }

    fn mark(&self) -> Candidate {
        let repeats = self.traffic.cache.past_markers;
        let evidence = format!(
            "For {}, a part of the prompt came again with no marker to cover it.",
            self.of_all(repeats)
        );
        self.candidate(Lever::Cache, self.with_markers(Caching::AS_IS), repeats, evidence, "")
    }

    fn lengthen(&self) -> Option<Candidate> {
        let pauses = Some(self.traffic.cache.after_pauses).filter(|&pauses| pauses > 0)?;
        let evidence = format!("For {}, the prompt came again after 5 to 60 minutes.", self.of_all(pauses));
        let change = "Give every cache_control a ttl of \"1h\".";
        Some(self.candidate(
            Lever::Cache1h,
            self.with_any_markers_needed(Caching::HOUR),
            pauses,
            evidence,
            change,
        ))
    }
}
