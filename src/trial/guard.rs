//! Whether something happens clearly more often in one arm than in the other.

/// The guard looks at this many of the latest conversations. The short windows find a new fault after a long good
/// past, and the long one finds a rare fault.
pub const WINDOWS: [usize; 3] = [25, 100, 1000];
/// It looks again after every trouble, so the level of each look is strict.
const GUARD_LEVEL: f64 = 1e-5;
/// An unchanged arm without trouble counts as having this many more conversations. At a share near 1 there would
/// otherwise be too few to compare with.
const ASSUMED_SOUND: u64 = 10;
/// The same at a share of 1, where no real one will come.
const ASSUMED_WITHOUT_CONTROL: u64 = 50;

/// One conversation, and whether it has one kind of trouble.
#[derive(Clone, Copy)]
pub struct Observed {
    pub is_changed: bool,
    pub share: f64,
    pub has_trouble: bool,
}

/// So many conversations of so many.
#[derive(Debug, Clone, Copy, Default)]
pub struct TroubleRate {
    pub count: u64,
    pub of: u64,
}

/// `latest` are the conversations, the latest first.
pub fn trips_guard(mut latest: impl Iterator<Item = Observed>) -> bool {
    let (mut changed, mut unchanged, mut has_control) =
        (TroubleRate::default(), TroubleRate::default(), false);
    WINDOWS.into_iter().any(|window| {
        for Observed { is_changed, share, has_trouble } in
            latest.by_ref().take(window.saturating_sub((changed.of + unchanged.of) as usize))
        {
            let arm = if is_changed { &mut changed } else { &mut unchanged };
            *arm = TroubleRate { count: arm.count + u64::from(has_trouble), of: arm.of + 1 };
            has_control |= share < 1.0;
        }
        let assumed = match (unchanged.count, has_control) {
            (0, true) => ASSUMED_SOUND,
            (0, false) => ASSUMED_WITHOUT_CONTROL,
            _ => 0,
        };
        changed.chance_of_excess(TroubleRate { of: unchanged.of + assumed, ..unchanged }) < GUARD_LEVEL
    })
}

impl TroubleRate {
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

    fn rate(count: u64, of: u64) -> TroubleRate {
        TroubleRate { count, of }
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

    /// The changed conversations with trouble until it trips. `sound` come first, and then `has_trouble` applies to
    /// each arm's conversations by their number.
    fn until_tripped(sound: u32, share: f64, has_trouble: impl Fn(bool, u32) -> bool) -> Option<u32> {
        let (mut all, mut troubled) = (Vec::new(), 0);
        (0..sound + 1000).find_map(|number| {
            let is_changed = (f64::from(number + 1) * share).floor() > (f64::from(number) * share).floor();
            let has_trouble = number >= sound && has_trouble(is_changed, number);
            troubled += u32::from(is_changed && has_trouble);
            all.push(Observed { is_changed, share, has_trouble });
            trips_guard(all.iter().rev().copied()).then_some(troubled)
        })
    }

    #[test]
    fn twenty_broken_conversations_trip_it_at_any_share_also_after_a_long_good_past() {
        for (sound, share) in
            [0.02, 0.1, 0.5, 0.9, 0.99, 1.0].into_iter().flat_map(|share| [(0, share), (1000, share)])
        {
            let broken = until_tripped(sound, share, |is_changed, _| is_changed);
            println!("share {share}, after {sound} sound ones: {broken:?}");
            assert!(matches!(broken, Some(2..=20)));
        }
        assert!(matches!(until_tripped(1000, 1.0, |_, number| number % 2 == 0), Some(..=20)));
    }

    #[test]
    fn a_new_fault_in_both_arms_does_not() {
        for share in [0.1, 0.5, 0.9] {
            assert_eq!(until_tripped(1000, share, |_, _| true), None);
        }
    }
}
