//! Seeded trials with known answers. `cargo test --lib simulations -- --nocapture` prints the figures.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::*;
use crate::accounting::Interval;

const RUNS: u64 = 1000;
const READ_EVERY: usize = 10;
const CONVERSATIONS: usize = 5000;
const GUARDED_CONVERSATIONS: usize = 2000;

#[derive(Debug, Clone, Copy)]
enum Tail {
    /// With this deviation of the logarithm.
    Lognormal(f64),
    /// With this index. Up to 2, its variance is infinite.
    Pareto(f64),
}

impl Tail {
    /// A cost whose mean is 1.
    fn draw(self, rng: &mut Rng) -> f64 {
        let uniform = 1.0 - rng.f64();
        match self {
            Self::Lognormal(sigma) => {
                let normal = (-2.0 * uniform.ln()).sqrt() * (TAU * rng.f64()).cos();
                (sigma * normal - sigma * sigma / 2.0).exp()
            }
            Self::Pareto(index) => uniform.powf(-1.0 / index) * (index - 1.0) / index,
        }
    }
}

fn one(cost: f64) -> Costs {
    Costs { sum: cost, squares: cost * cost, finished: 1.0, finished_sum: cost, ..Costs::default() }
}

/// The number of conversations and the interval, at each reading. The programmatic arm costs `saving` less.
fn readings(seed: u64, tail: Tail, share: f64, saving: f64) -> impl Iterator<Item = (usize, Interval)> {
    let (mut rng, mut arms) = (Rng::with_seed(seed), [Costs::default(); 2]);
    (1..).filter_map(move |count| {
        let (arm, factor) =
            if rng.f64() < share { (&mut arms[0], 1.0 - saving) } else { (&mut arms[1], 1.0) };
        *arm = *arm + one(tail.draw(&mut rng) * factor);
        Some((count, (count % READ_EVERY == 0).then(|| compare([arms]))??))
    })
}

/// The runs in which the interval ever misses the true saving.
fn misses(tail: Tail, share: f64, saving: f64) -> u64 {
    let is_missed = |&seed: &u64| {
        let mut read = readings(seed, tail, share, saving).take_while(|&(count, _)| count <= CONVERSATIONS);
        read.any(|(_, interval)| !(interval.low..=interval.high).contains(&saving))
    };
    (0..RUNS).filter(is_missed).count() as u64
}

const TAILS: [Tail; 4] = [Tail::Lognormal(1.0), Tail::Lognormal(2.0), Tail::Pareto(2.5), Tail::Pareto(1.5)];

#[test]
fn at_most_one_trial_in_twenty_ever_claims_a_difference_where_there_is_none() {
    for (tail, share) in TAILS.into_iter().flat_map(|tail| [(tail, 0.5), (tail, 0.1)]) {
        let claims = misses(tail, share, 0.0);
        println!("{tail:?}, share {share}: {claims} of {RUNS} claim a difference");
        assert!(claims <= RUNS / 20);
    }
}

#[test]
fn the_interval_keeps_a_true_saving_within_it() {
    for (tail, share) in TAILS.into_iter().flat_map(|tail| [(tail, 0.5), (tail, 0.1)]) {
        let missed = misses(tail, share, 0.3);
        println!("{tail:?}, share {share}: {missed} of {RUNS} ever miss a true 30%");
        assert!(missed <= RUNS / 20);
    }
}

#[test]
fn a_true_saving_of_30_percent_is_found() {
    let cases = [
        (0.5, 0.5, 200),
        (1.0, 0.5, 1000),
        (1.5, 0.5, 4000),
        (0.5, 0.1, 600),
        (1.0, 0.1, 3000),
        (1.5, 0.1, 15_000),
    ];
    for (sigma, share, most) in cases {
        let needed =
            |seed| readings(seed, Tail::Lognormal(sigma), share, 0.3).find(|(_, found)| found.low > 0.0);
        let mut counts: Vec<_> = (0..RUNS).map(|seed| needed(seed).unwrap().0).collect();
        counts.sort_unstable();
        let [median, nine_in_ten] = [counts[counts.len() / 2], counts[counts.len() * 9 / 10]];
        println!(
            "Lognormal({sigma}), share {share}: half find 30% by {median}, nine in ten by {nine_in_ten}"
        );
        assert!(median <= most);
    }
}

/// `count` conversations that cost between a half and one and a half times `mean`.
fn finished(count: u32, mean: f64) -> Costs {
    (0..count)
        .map(|at| one(mean * (0.5 + f64::from(at) / f64::from(count - 1))))
        .fold(Costs::default(), |a, b| a + b)
}

fn failed(count: u32, mean: f64) -> Costs {
    Costs { finished: 0.0, finished_sum: 0.0, ..finished(count, mean) }
}

#[test]
fn costs_that_rise_with_the_share_are_not_taken_for_a_difference() {
    let (early, late) = ([finished(100, 1.0), finished(900, 1.0)], [finished(900, 3.0), finished(100, 3.0)]);
    let merged = compare([[early[0] + late[0], early[1] + late[1]]]).unwrap();
    assert!(merged.high < 0.0);
    assert!(compare([early, late]).unwrap().central.abs() < 1e-9);
}

#[test]
fn a_conversation_that_failed_or_is_open_never_makes_its_arm_look_cheaper() {
    let (whole, cut_short) = (finished(500, 1.0), failed(500, 0.2));
    let failing = compare([[whole + cut_short, whole]]).unwrap();
    assert!((failing.central + 0.2).abs() < 1e-9 && failing.high < 0.0);

    // Nor does an open one give a verdict for the other arm: it may be about to end.
    let open = whole + Costs { incomplete: 500.0, ..cut_short };
    for (arms, central) in [([open, whole], -0.2), ([whole, open], 0.2)] {
        let saving = compare([arms]).unwrap();
        assert!((saving.central - central).abs() < 1e-9 && saving.low < 0.0 && saving.high > 0.0);
    }
}

#[test]
fn unmetered_requests_widen_the_interval_by_their_bound_and_leave_its_centre() {
    let [cheap, dear] = [finished(500, 0.5), finished(500, 1.0)];
    let metered = compare([[cheap, dear]]).unwrap();
    let bounded = compare([[Costs { unmetered: 10.0, ..cheap }, Costs { unmetered: 20.0, ..dear }]]).unwrap();
    let moved = [bounded.low - metered.low, bounded.central - metered.central, bounded.high - metered.high];
    assert_eq!(moved.map(|by| (by * 1e6).round()), [-20_000.0, 0.0, 40_000.0]);
}

#[test]
fn arms_with_the_same_work_are_seldom_taken_for_unequal() {
    let is_taken = |&seed: &u64, share: f64, split: f64| {
        let (mut rng, mut arms) = (Rng::with_seed(seed), [Moments::default(); 2]);
        for _ in 0..500 {
            let (arm, factor) = if rng.f64() < share { (&mut arms[0], 1.0) } else { (&mut arms[1], split) };
            let questions = (4.0 * factor * Tail::Lognormal(0.8).draw(&mut rng)).ceil();
            *arm = *arm + Moments { count: 1.0, sum: questions, squares: questions * questions };
        }
        differ_clearly(arms[0], arms[1])
    };
    for share in [0.5, 0.1] {
        let [same, halved] =
            [1.0, 0.5].map(|split| (0..RUNS).filter(|seed| is_taken(seed, share, split)).count() as u64);
        println!(
            "share {share}: {same} of {RUNS} with the same work are unequal, and {halved} with tasks split in two"
        );
        assert!(same <= RUNS / 100 && halved >= RUNS * 3 / 4);
    }
}

#[test]
fn an_arm_that_is_cheap_and_fails_more_gets_no_verdict() {
    let saving = compare([[failed(50, 0.1) + finished(450, 0.3), finished(500, 1.0)]]);
    let verdict = |failed| TrialVerdict::new(saving, failed).as_str();
    assert_eq!(
        verdict([TroubleRate { count: 50, of: 500 }, TroubleRate { count: 5, of: 500 }]),
        "unequal_failures"
    );
    assert_eq!(
        verdict([TroubleRate { count: 50, of: 500 }, TroubleRate { count: 45, of: 500 }]),
        "ptc_saves"
    );
}

#[test]
fn the_guard_seldom_stops_a_trial_whose_arms_have_the_same_trouble() {
    for (share, trouble) in [(0.5, 0.02), (0.1, 0.02), (1.0, 0.02), (0.5, 0.2), (0.1, 0.2)] {
        let trips = |&seed: &u64| {
            let (mut rng, mut all) = (Rng::with_seed(seed), Vec::new());
            (0..GUARDED_CONVERSATIONS).any(|_| {
                let latest =
                    Observed { is_changed: rng.f64() < share, share, has_trouble: rng.f64() < trouble };
                all.push(latest);
                latest.is_changed && latest.has_trouble && trips_guard(all.iter().rev().copied())
            })
        };
        let stopped = (0..RUNS).filter(trips).count() as u64;
        println!("share {share}, trouble in {trouble} of both arms: {stopped} of {RUNS} are stopped");
        assert!(stopped <= RUNS / 50);
    }
}
