//! Bounds the rows of totals that one gateway adds in a day, since their names come from traffic.

use std::{collections::HashMap, hash::BuildHasher};

use foldhash::quality::RandomState;

use crate::{
    accounting::{Row, RowKey},
    history::time,
    wire::{Name, OTHER},
};

/// Past the limit, names are given up in these steps. Each step may go a further quarter past it. The model
/// goes last, since a late price needs it.
const FOLDS: [fn(&mut RowKey); 3] = [
    |key| [&mut key.fingerprint, &mut key.tool].into_iter().for_each(fold),
    |key| fold(&mut key.app),
    |key| fold(&mut key.model),
];

fn fold(name: &mut Name) {
    if !name.is_empty() {
        *name = Name::const_new(OTHER);
    }
}

pub struct RowLimit {
    max_rows: usize,
    day: i64,
    /// By a row's hash: a bit for each hour of the day in which it was used.
    hours: HashMap<u64, u32>,
    hasher: RandomState,
    has_folded: bool,
}

impl RowLimit {
    pub fn new(max_rows: usize) -> Self {
        Self { max_rows, day: 0, hours: HashMap::new(), hasher: RandomState::default(), has_folded: false }
    }

    /// Replaces names in `row` with `other` as far as needed. Gives the number of hourly rows that it opens.
    /// `keeps_app` is for an app that the settings name, since no client can add to those.
    pub fn admit(&mut self, time: i64, row: &mut Row, keeps_app: bool) -> usize {
        let day = time::floor(time, time::DAY);
        if day > self.day {
            *self = Self { day, ..Self::new(self.max_rows) };
        }
        for (step, fold) in FOLDS.iter().enumerate() {
            let has_room = self.hours.len() < self.max_rows + step * self.max_rows / 4;
            if has_room || hashes(&self.hasher, day, row).all(|hash| self.hours.contains_key(&hash)) {
                break;
            }
            let app = row.key.app.clone();
            fold(&mut row.key);
            if keeps_app {
                row.key.app = app;
            }
            if !std::mem::replace(&mut self.has_folded, true) {
                tracing::warn!(
                    rows = self.max_rows,
                    "today's totals have too many names; new ones count as \"other\""
                );
            }
        }
        let hour = 1 << ((time - day) / time::HOUR);
        let opens = |hash: &u64| {
            let hours = self.hours.entry(*hash).or_default();
            std::mem::replace(hours, *hours | hour) & hour == 0
        };
        hashes(&self.hasher, day, row).filter(opens).count()
    }
}

/// One for each row in the database that `row` adds to.
fn hashes(hasher: &RandomState, day: i64, row: &Row) -> impl Iterator<Item = u64> {
    let unpriced = row.unpriced.iter().map(|(unpriced, _)| Some(unpriced));
    [None].into_iter().chain(unpriced).map(move |unpriced| hasher.hash_one((day, &row.key, unpriced)))
}

/// Requests that were billed nothing have a limit of their own, so that they cannot crowd out the others.
pub struct RowLimits {
    pub billed: RowLimit,
    pub unbilled: RowLimit,
}

impl RowLimits {
    pub fn new(billed_rows: usize) -> Self {
        Self { billed: RowLimit::new(billed_rows), unbilled: RowLimit::new(billed_rows / 4) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::accounting::{RecordDetail, rows};

    #[test]
    fn made_up_apps_do_not_crowd_out_one_that_the_settings_name() {
        let mut limit = RowLimit::new(4);
        let mut stored_as = |app: &str, keeps_app| {
            let mut row = rows(&RecordDetail { app: app.into(), ..RecordDetail::default() }).next().unwrap();
            limit.admit(0, &mut row, keeps_app);
            row.key.app
        };
        let made_up = ["a", "b", "c", "d", "e", "f"].map(|app| stored_as(app, false));
        assert_eq!(made_up, ["a", "b", "c", "d", "e", "other"]);
        assert_eq!(stored_as("shop", true), "shop");
    }
}
