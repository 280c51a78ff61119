//! Chooses an app's steps: each time the one that saves most after those before it.

use super::{
    AppTraffic, cache_steps,
    calling::{Calling, Decision},
    deferral,
    step::{Candidate, Setup},
};
use crate::accounting::Amount;

/// A step must save this share of the bill.
const LEAST_GAIN: f64 = 0.01;

pub struct Ranking<'a> {
    pub steps: Vec<Candidate>,
    /// These two are as of the step that changes the caller, or else after all steps.
    pub calling: Calling<'a>,
    pub calling_gain: Option<[Amount; 3]>,
}

impl<'a> Ranking<'a> {
    pub fn new(app: &str, traffic: &'a AppTraffic) -> Self {
        let (mut setup, mut steps) = (Setup::default(), Vec::<Candidate>::new());
        let least = LEAST_GAIN * traffic.value(setup.bill(traffic));
        let mut before_move = setup.clone();
        loop {
            if setup.moved.is_none() {
                before_move = setup.clone();
            }
            let calling = Calling::weigh(traffic, before_move.caching);
            let of_tools = [deferral::candidate(traffic, &setup), calling.candidate(app, traffic, &setup)];
            let candidates =
                cache_steps::candidates(app, traffic, &setup).into_iter().chain(of_tools).flatten();
            let capped = candidates.map(|step| Candidate { gain: setup.capped(traffic, step.gain), ..step });
            let is_worth_it = |step: &Candidate| {
                let [low, central, _] = step.gain.map(|gain| traffic.value(gain));
                low > 0.0 && central >= least && steps.iter().all(|taken| taken.lever != step.lever)
            };
            // One that cannot be taken yet comes after all that can.
            let rank = |step: &Candidate| (step.grounds.obstacles.is_empty(), traffic.value(step.gain[1]));
            let best = capped
                .filter(is_worth_it)
                .reduce(|best, next| if rank(&next) > rank(&best) { next } else { best });
            let Some(best) = best else {
                let gain = calling.weighed.as_ref().map(|weighed| weighed.gain(traffic, before_move.caching));
                let is_too_small = calling.verdict == Decision::Move && setup.moved.is_none();
                let calling = if is_too_small { calling.too_small() } else { calling };
                return Self {
                    steps,
                    calling_gain: gain.map(|gain| before_move.capped(traffic, gain)),
                    calling,
                };
            };
            setup = best.after.clone();
            steps.push(best);
        }
    }
}
