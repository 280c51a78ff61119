//! Bounds the rows of totals that one gateway adds in a day, since their names come from traffic.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, quality::RandomState};

use crate::{
    accounting::{NameLimit, Row, RowKey},
    history::time,
    wire::Name,
};

/// Past the limit, names are given up in these steps, and each step has room for a further quarter. The model
/// goes last, since a late price needs it.
const FOLDED: [fn(&mut RowKey) -> Vec<&mut Name>; 3] =
    [|key| vec![&mut key.fingerprint, &mut key.tool], |key| vec![&mut key.app], |key| vec![&mut key.model]];

pub struct RowLimit {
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
    pub fn new(max_rows: usize) -> Self {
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

    /// Replaces names in `row` with `other` as far as needed. Gives the number of hourly rows that it opens.
    /// `keeps_app` is for an app that the settings name, since no client can add to those.
    pub fn admit(&mut self, time: i64, row: &mut Row, keeps_app: bool) -> usize {
        let day = time::floor(time, time::DAY);
        if day > self.day {
            *self = Self { day, ..Self::new(self.max_rows) };
        }
        for (limit, folded) in self.limits.iter_mut().zip(FOLDED) {
            if stored_keys(day, row).all(|key| limit.admit(key)) {
                break;
            }
            let app = row.key.app.clone();
            folded(&mut row.key).into_iter().for_each(|name| *name = NameLimit::fold(name));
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
        stored_keys(day, row).map(|key| self.hasher.hash_one(key)).filter(opens).count()
    }
}

/// One for each row in the database that `row` adds to.
fn stored_keys(day: i64, row: &Row) -> impl Iterator<Item = impl Hash> {
    let unpriced = row.unpriced.iter().map(|(unpriced, _)| Some(unpriced));
    [None].into_iter().chain(unpriced).map(move |unpriced| (day, &row.key, unpriced))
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
