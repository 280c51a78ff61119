//! The steps that change how an app uses the prompt cache.

use jiff::Timestamp;

use super::{
    AppTraffic, Lever,
    caching::Caching,
    settings_table,
    step::{Candidate, Grounds, Setup},
    traffic::CacheTraffic,
};
use crate::accounting::{Amount, Arm, MissCause};

const ENOUGH_RESPONSES: u64 = 10;
/// How far off the reads that a step adds may be.
const READS_ERROR: f64 = 0.15;
/// An app may have good reasons to trim its messages or to change its model, and so may give up only this share of that.
const LEAST_FIXABLE: f64 = 0.5;
/// A further change is proposed only if it makes the gain this many times as large.
const WORTH_A_CHANGE: f64 = 1.02;
/// A step includes other changes if it would save under this share of the whole without them, and they under that
/// share without it.
const ALONE: f64 = 0.05;
const OTHERS_ALONE: f64 = 0.5;

struct Steps<'a> {
    app: &'a str,
    traffic: &'a AppTraffic,
    setup: &'a Setup,
}

pub fn candidates(app: &str, traffic: &AppTraffic, setup: &Setup) -> [Option<Candidate>; 3] {
    let steps = Steps { app, traffic, setup };
    // The records do not say what a prompt would be without PTC's own, and it may be too short to cache.
    let has_left_ptc = setup.moved.as_ref().is_some_and(|moved| moved.to == Arm::Direct);
    match traffic.cache.responses >= ENOUGH_RESPONSES && !has_left_ptc {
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
        // Earlier steps have left less to read.
        let left = before.bill(traffic).usd / traffic.billed.at(before.caching).usd.max(f64::MIN_POSITIVE);
        let error = READS_ERROR * left * (reads(&after) - reads(before)).abs();
        [central - error, central, central + error]
    }

    fn has_no_markers(&self) -> bool {
        let CacheTraffic { unmarked, responses, .. } = self.traffic.cache;
        2 * unmarked > responses
            && !self.setup.caching.has(Caching::HEAD)
            && !self.setup.caching.has(Caching::TAIL)
    }

    /// `changes`, with the best of `optional`.
    fn best(&self, changes: Caching, optional: Caching) -> Caching {
        let central = |changes| self.gain(changes)[1].max(0.0);
        let sets = optional.without(self.setup.caching).subsets().into_iter().map(|more| changes | more);
        sets.fold(
            changes,
            |best, next| if central(next) > WORTH_A_CHANGE * central(best) { next } else { best },
        )
    }

    /// The same only where neither would do much alone, so that no ranking of single changes would find them.
    fn with_those_needed(&self, changes: Caching, optional: Caching) -> Caching {
        let (combined, others) = (self.best(changes, optional), self.best(Caching::AS_IS, optional));
        let [own, whole, others] = [changes, combined, others].map(|changes| self.gain(changes)[1]);
        if own < ALONE * whole && others < OTHERS_ALONE * whole { combined } else { changes }
    }

    /// `remedy` is what [`Caching::FIXED`] takes.
    fn candidate(
        &self,
        lever: Lever,
        changes: Caching,
        samples: u64,
        evidence: String,
        remedy: &str,
    ) -> Candidate {
        let (mut gain, table) = (self.gain(changes), settings_table(self.app));
        let markers = match [Caching::HEAD, Caching::TAIL].map(|marker| changes.has(marker)) {
            [false, false] => "",
            [false, true] => "Add a top-level cache_control.",
            [true, true] => {
                "Put cache_control on the last block that all conversations share, as in system, and at the top level."
            }
            [true, false] if self.has_no_markers() => {
                "Put cache_control on the last block that all requests share, as in system."
            }
            [true, false] => {
                "Put a further cache_control on the last block that all conversations share, as in system. The gateway \
                 then adds none, so send any top-level one yourself."
            }
        };
        let mut sentences = vec![remedy.to_owned(), markers.to_owned()];
        if changes.has(Caching::HOUR) {
            let by_gateway = if markers.is_empty() {
                format!(", or set cache = \"1h\" in [{table}] if the gateway adds it")
            } else {
                String::new()
            };
            sentences.push(format!("Give every cache_control a ttl of \"1h\"{by_gateway}."));
        }

        let [least, ..] = self.gain(changes.without(Caching::HEAD));
        if changes.has(Caching::TAIL) && self.has_no_markers() && least > 0.0 {
            let lifetime = if changes.has(Caching::HOUR) { "1h" } else { "5m" };
            let opening =
                if changes.has(Caching::FIXED) { "Once that change has stopped, the" } else { "The" };
            let end = if changes.has(Caching::HEAD) {
                ", which alone saves at least the low end of the range"
            } else {
                ""
            };
            sentences.push(format!(
                "{opening} gateway can add the top-level one with cache = \"{lifetime}\" in [{table}]{end}."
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
        let changes = self.with_those_needed(Caching::FIXED, Caching::MARKERS | Caching::HOUR);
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
        self.candidate(Lever::Cache, self.best(Caching::AS_IS, Caching::MARKERS), repeats, evidence, "")
    }

    fn lengthen(&self) -> Option<Candidate> {
        let pauses = Some(self.traffic.cache.after_pauses).filter(|&pauses| pauses > 0)?;
        let evidence = format!("For {}, the prompt came again after 5 to 60 minutes.", self.of_all(pauses));
        let changes = self.with_those_needed(Caching::HOUR, Caching::MARKERS);
        Some(self.candidate(Lever::Cache1h, changes, pauses, evidence, ""))
    }
}
