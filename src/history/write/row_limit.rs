//! Bounds the rows of totals that one gateway adds in a day, since their names come from traffic.

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::RandomState};

use crate::{
    accounting::{NameLimit, RecordDetail, RowKey, Sums, rows},
    history::time,
    wire::Name,
};

pub const ROWS_PER_DAY: usize = 20_000;

/// Past the limit, names are given up in these steps, and each step has room for a further quarter. The model
/// goes last, since `history reprice` needs it.
const FOLDED: [fn(&mut RowKey) -> Vec<&mut Name>; 3] =
    [|key| vec![&mut key.fingerprint, &mut key.tool], |key| vec![&mut key.app], |key| vec![&mut key.model]];

struct RowLimit {
    max_rows: usize,
    day: i64,
    /// The room before each step.
    limits: [NameLimit; FOLDED.len()],
    /// By a row's hash: a bit for each hour of the day in which it was used.
    hours: HashMap<u64, u32>,
    hasher: RandomState,
    has_folded: bool,
}

impl RowLimit {
    fn new(max_rows: usize) -> Self {
        let limits = [max_rows, max_rows / 4, max_rows / 4].map(NameLimit::new);
        Self {
            max_rows,
            day: 0,
            limits,
            hours: HashMap::default(),
            hasher: RandomState::default(),
            has_folded: false,
        }
    }

    /// Replaces names in `key` with `other` as far as needed. Says whether it opens an hourly row.
    /// `keeps_app` is for an app that the settings name, since no client can add to those.
    fn admit(&mut self, time: i64, key: &mut RowKey, keeps_app: bool) -> bool {
        let day = time::floor(time, time::DAY);
        if day > self.day {
            *self = Self { day, ..Self::new(self.max_rows) };
        }
        for (limit, folded) in self.limits.iter_mut().zip(FOLDED) {
            if limit.admit((day, &key)) {
                break;
            }
            let app = key.app.clone();
            folded(key).into_iter().for_each(|name| *name = NameLimit::fold(name));
            if keeps_app {
                key.app = app;
            }
            if !std::mem::replace(&mut self.has_folded, true) {
                tracing::warn!(
                    rows = self.max_rows,
                    "today's totals have too many names; new ones count as \"other\""
                );
            }
        }
        let hour = 1 << ((time - day) / time::HOUR);
        let hours = self.hours.entry(self.hasher.hash_one((day, &key))).or_default();
        std::mem::replace(hours, *hours | hour) & hour == 0
    }
}

/// Requests that were billed nothing have a limit of their own, so that they cannot crowd out the others.
pub struct RowLimits {
    billed: RowLimit,
    unbilled: RowLimit,
}

impl RowLimits {
    pub fn new(billed_rows: usize) -> Self {
        Self { billed: RowLimit::new(billed_rows), unbilled: RowLimit::new(billed_rows / 4) }
    }

    /// A record's rows within the limit, each with whether it opens an hourly row.
    pub fn rows(
        &mut self,
        time: i64,
        record: &RecordDetail,
        keeps_app: bool,
    ) -> impl Iterator<Item = (RowKey, Sums, bool)> {
        let is_billed = !record.charges.is_empty() || record.unsampled;
        let limit = if is_billed { &mut self.billed } else { &mut self.unbilled };
        rows(record).map(move |(mut key, sums)| {
            let opens_row = limit.admit(time, &mut key, keeps_app);
            (key, sums, opens_row)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn made_up_apps_do_not_crowd_out_one_that_the_settings_name() {
        let mut limit = RowLimit::new(4);
        let mut stored_as = |app: &str, keeps_app| {
            let mut key = RowKey { app: app.into(), ..RowKey::default() };
            limit.admit(0, &mut key, keeps_app);
            key.app
        };
        let made_up = ["a", "b", "c", "d", "e", "f"].map(|app| stored_as(app, false));
        assert_eq!(made_up, ["a", "b", "c", "d", "e", "other"]);
        assert_eq!(stored_as("shop", true), "shop");
    }
}
