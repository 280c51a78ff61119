//! Whether something happens clearly more often in one arm than in the other.

/// The guard looks at this many of the latest conversations, so that a long good past cannot hide a new fault.
pub const WINDOW: usize = 1000;
/// It looks again after every trouble, so the level of each look is strict.
const GUARD_LEVEL: f64 = 1e-5;
/// The unchanged arm counts as having had this many more conversations, all sound. At a share near 1 there
/// would otherwise be nothing to compare with.
const ASSUMED_SOUND: u64 = 10;

/// So many conversations of so many.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rate {
    pub count: u64,
    pub of: u64,
}

pub fn trips_guard(changed: Rate, unchanged: Rate) -> bool {
    changed.chance_of_excess(Rate { of: unchanged.of + ASSUMED_SOUND, ..unchanged }) < GUARD_LEVEL
}

impl Rate {
    /// The chance that at least this many of both counts would fall to this arm, were the arms alike. This is the
    /// p-value of Fisher's exact test, one-sided.
    pub(super) fn chance_of_excess(self, other: Self) -> f64 {
        1.0 / (1.0 + other.odds_of_more(self) / (1.0 + self.odds_of_more(other)))
    }

    /// The probability of any higher count in this arm, as a multiple of that of the count seen.
    fn odds_of_more(self, other: Self) -> f64 {
        let (mut term, mut sum) = (1.0, 0.0);
        for moved in 0..other.count.min(self.of - self.count) {
            let ways = (other.count - moved) as f64 * (self.of - self.count - moved) as f64;
            term *= ways / ((self.count + moved + 1) as f64 * (other.of - other.count + moved + 1) as f64);
            sum += term;
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(count: u64, of: u64) -> Rate {
        Rate { count, of }
    }

    #[test]
    fn it_gives_the_p_values_of_fishers_tea_tasting() {
        for (right, in_70) in [(4, 1.0), (3, 17.0), (2, 53.0), (0, 70.0)] {
            assert!((rate(right, 4).chance_of_excess(rate(4 - right, 4)) - in_70 / 70.0).abs() < 1e-12);
        }
    }

    #[test]
    fn large_counts_do_not_overflow_into_nonsense() {
        let (many, few) = (rate(400_000, 1_000_000), rate(1000, 1_000_000));
        assert_eq!((many.chance_of_excess(few), few.chance_of_excess(many)), (0.0, 1.0));
    }

    #[test]
    fn ten_broken_conversations_trip_it_at_any_share() {
        for unchanged in [0, 1, 10, 990] {
            assert!(trips_guard(rate(10, 10), rate(0, unchanged)));
        }
        assert!(!trips_guard(rate(1, 1), rate(0, 999)));
        assert!(!trips_guard(rate(60, 500), rate(45, 500)));
    }
}
