//! The table `ptc_totals`.

use std::collections::BTreeMap;

use super::{
    calendar::{Day, Unit},
    database::{Connection, Value},
    error::{HistoryError, Result},
};
use crate::accounting::{Row, RowKey, Sums};

const ROWS_PER_STATEMENT: usize = 500;

/// An hour or a day, by its start.
pub type Slot = (Unit, i64);

/// Sorted, so that all writers lock rows in one order, and none waits for another in a circle.
pub type Additions = BTreeMap<(Slot, RowKey), Sums>;

/// For a `FROM`, with any columns that an earlier schema lacks.
pub fn table(connection: &mut dyn Connection) -> Result<String> {
    let names = [("terms", "CAST('unknown' AS TEXT)"), ("prices", "CAST('' AS TEXT)")];
    let sums = Sums::COLUMNS.map(|column| (column, "CAST(0 AS DOUBLE PRECISION)"));
    Ok(connection.with_columns("ptc_totals", &[&names[..], &sums].concat())? + " AS totals")
}

pub fn select(connection: &mut dyn Connection, slot: Slot, condition: &str) -> Result<Vec<Row>> {
    let columns = [&RowKey::COLUMNS[..], &Sums::COLUMNS].concat().join(", ");
    let sql = format!("SELECT {columns} FROM ptc_totals WHERE hours = $1 AND start_us = $2 AND {condition}");
    let mut rows = Vec::new();
    connection.query(&sql, &values(slot), &mut |row| {
        rows.push((RowKey::read(|| row.name())?, Sums::read(|| row.real())?));
        Ok(())
    })?;
    Ok(rows)
}

pub fn add(connection: &mut dyn Connection, additions: &Additions) -> Result<()> {
    let keys = [&["hours", "start_us"], &RowKey::COLUMNS[..]].concat();
    let sums = Sums::COLUMNS.map(|column| format!("{column} = ptc_totals.{column} + excluded.{column}"));
    let conflict = format!("ON CONFLICT ({}) DO UPDATE SET {}", keys.join(", "), sums.join(", "));
    // Either database would take an infinity, and the row's total would stay one.
    if additions.values().flat_map(Sums::values).any(|sum| !sum.is_finite()) {
        return Err(HistoryError::Rejected("a sum is not a finite number".to_owned()));
    }
    Vec::from_iter(additions).chunks(ROWS_PER_STATEMENT).try_for_each(|chunk| {
        let rows = chunk.iter().map(|((slot, key), sums)| {
            [&values(*slot)[..], &key.values().map(Value::Text), &sums.values().map(Value::Real)].concat()
        });
        connection.insert(
            "ptc_totals",
            &[&keys[..], &Sums::COLUMNS].concat(),
            &Vec::from_iter(rows),
            &conflict,
        )
    })
}

pub fn replace(connection: &mut dyn Connection, slot: Slot, rows: &[Row]) -> Result<()> {
    delete(connection, slot)?;
    let mut additions = Additions::new();
    rows.iter().for_each(|(key, sums)| *additions.entry((slot, key.clone())).or_default() += sums);
    add(connection, &additions)
}

/// Replaces a day's rows with the sums of its hours.
pub fn sum_hours(connection: &mut dyn Connection, Day { times, .. }: &Day) -> Result<()> {
    delete(connection, (Unit::Day, times.start))?;
    let (keys, columns) = (RowKey::COLUMNS.join(", "), Sums::COLUMNS.join(", "));
    let sums = Sums::COLUMNS.map(|column| format!("SUM({column})")).join(", ");
    let sql = format!(
        "INSERT INTO ptc_totals (hours, start_us, {keys}, {columns}) SELECT 24, $1, {keys}, {sums} FROM ptc_totals
         WHERE hours = 1 AND start_us >= $1 AND start_us < $2 GROUP BY {keys}"
    );
    connection.execute(&sql, &[times.start, times.end].map(Value::Integer))
}

fn delete(connection: &mut dyn Connection, slot: Slot) -> Result<()> {
    connection.execute("DELETE FROM ptc_totals WHERE hours = $1 AND start_us = $2", &values(slot))
}

fn values((unit, start): Slot) -> [Value<'static>; 2] {
    [unit as i64, start].map(Value::Integer)
}
