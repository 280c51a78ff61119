//! Additions to `ptc_totals` and `ptc_unpriced`.

use std::collections::BTreeMap;

use crate::history::{
    database::{Connection, Value},
    error::Result,
    rows::{Key, Row},
    sums::Sums,
    time,
    unpriced::Unpriced,
};

const ROWS_PER_STATEMENT: usize = 500;

/// A row's `hours`, its `start_us`, and its names.
pub type Place = (i64, i64, Key);

/// Sorted, so that all writers lock rows in one order, and none waits for another in a circle.
#[derive(Default)]
pub struct Additions {
    totals: BTreeMap<Place, Sums>,
    unpriced: BTreeMap<(Place, Unpriced), Sums>,
}

impl Additions {
    pub fn rows(&self) -> usize {
        self.totals.len() + self.unpriced.len()
    }

    /// Adds it to the hour and to the day of `time`.
    pub fn add(&mut self, time: i64, row: &Row) {
        for hours in [1, 24] {
            let place = (hours, time::floor(time, hours * time::HOUR), row.key.clone());
            for (unpriced, sums) in &row.unpriced {
                *self.unpriced.entry((place.clone(), *unpriced)).or_default() += sums;
            }
            self.add_at(place, &row.sums);
        }
    }

    pub fn add_at(&mut self, place: Place, sums: &Sums) {
        *self.totals.entry(place).or_default() += sums;
    }

    pub fn write(&self, connection: &mut dyn Connection) -> Result<()> {
        let unpriced =
            self.unpriced.iter().map(|((place, unpriced), sums)| values(place, &unpriced.values(), sums));
        upsert(connection, "ptc_unpriced", &Unpriced::COLUMNS, unpriced)?;
        upsert(
            connection,
            "ptc_totals",
            &[],
            self.totals.iter().map(|(place, sums)| values(place, &[], sums)),
        )
    }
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
        let keys = [&["hours", "start_us"], &Key::COLUMNS[..], more_keys].concat();
        let sums = Sums::COLUMNS.map(|column| format!("{column} = {table}.{column} + excluded.{column}"));
        let conflict = format!("ON CONFLICT ({}) DO UPDATE SET {}", keys.join(", "), sums.join(", "));
        let chunk: Vec<_> = rows.by_ref().take(ROWS_PER_STATEMENT).collect();
        connection.insert(table, &[&keys[..], &Sums::COLUMNS].concat(), &chunk, &conflict)?;
    }
    Ok(())
}
