//! Additions to `ptc_totals` and `ptc_unpriced`.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::{
    accounting::{Row, RowKey, Sums, Unpriced},
    history::{
        calendar::{Calendar, QUARTER_HOUR, Unit},
        database::{Connection, Value},
        error::{HistoryError, Result},
        time, unpriced,
    },
};

const ROWS_PER_STATEMENT: usize = 500;

/// A row's `hours`, its `start_us`, and its names.
pub type Place = (i64, i64, RowKey);

/// Sorted, so that all writers lock rows in one order, and none waits for another in a circle.
#[derive(Default)]
pub struct Additions {
    totals: BTreeMap<Place, Sums>,
    /// By the start of a quarter of an hour. These go to its hour and to its day.
    hourly: HashMap<(i64, RowKey), Sums>,
    unpriced: BTreeMap<(i64, RowKey, Unpriced), Sums>,
}

impl Additions {
    pub fn rows(&self) -> usize {
        self.totals.len() + 2 * self.hourly.len() + self.unpriced.len()
    }

    /// Adds it to the hour and to the day of `time`.
    pub fn add(&mut self, time: i64, row: Row) {
        let quarter = time::floor(time, QUARTER_HOUR);
        for (unpriced, sums) in &row.unpriced {
            *self.unpriced.entry((quarter, row.key.clone(), *unpriced)).or_default() += sums;
        }
        *self.hourly.entry((quarter, row.key)).or_default() += &row.sums;
    }

    pub fn add_at(&mut self, place: Place, sums: &Sums) {
        *self.totals.entry(place).or_default() += sums;
    }

    pub fn write(&self, connection: &mut dyn Connection, calendar: &Calendar) -> Result<()> {
        let mut unpriced = BTreeMap::<_, Sums>::new();
        for ((time, key, rate), sums) in &self.unpriced {
            places(calendar, *time, key)
                .into_iter()
                .for_each(|place| *unpriced.entry((place, *rate)).or_default() += sums);
        }
        let unpriced =
            unpriced.iter().map(|((place, unpriced), sums)| values(place, &unpriced::values(unpriced), sums));
        upsert(connection, "ptc_unpriced", &unpriced::COLUMNS, unpriced)?;
        let mut totals = self.totals.clone();
        for ((hour, key), sums) in &self.hourly {
            places(calendar, *hour, key)
                .into_iter()
                .for_each(|place| *totals.entry(place).or_default() += sums);
        }
        upsert(connection, "ptc_totals", &[], totals.iter().map(|(place, sums)| values(place, &[], sums)))
    }
}

fn places(calendar: &Calendar, time: i64, key: &RowKey) -> [Place; 2] {
    [Unit::Hour, Unit::Day].map(|unit| (unit as i64, calendar.floor(time, unit), key.clone()))
}

fn values<'a>((hours, start, key): &'a Place, more_keys: &[Value<'a>], sums: &Sums) -> Vec<Value<'a>> {
    let (times, names) = ([*hours, *start].map(Value::Integer), key.values().map(Value::Text));
    [&times[..], &names, more_keys, &sums.values().map(Value::Real)].concat()
}

fn upsert<'a>(
    connection: &mut dyn Connection,
    table: &str,
    more_keys: &[&str],
    rows: impl Iterator<Item = Vec<Value<'a>>>,
) -> Result<()> {
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        let keys = [&["hours", "start_us"], &RowKey::COLUMNS[..], more_keys].concat();
        let sums = Sums::COLUMNS.map(|column| format!("{column} = {table}.{column} + excluded.{column}"));
        let conflict = format!("ON CONFLICT ({}) DO UPDATE SET {}", keys.join(", "), sums.join(", "));
        let chunk: Vec<_> = rows.by_ref().take(ROWS_PER_STATEMENT).collect();
        // Either database would take an infinity, and the row's total would stay one.
        if chunk.iter().flatten().any(|value| matches!(value, Value::Real(sum) if !sum.is_finite())) {
            return Err(HistoryError::Rejected("a sum is not a finite number".to_owned()));
        }
        connection.insert(table, &[&keys[..], &Sums::COLUMNS].concat(), &chunk, &conflict)?;
    }
    Ok(())
}
