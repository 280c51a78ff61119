//! Reads single records.

use std::ops::Range;

use crate::{
    accounting::{RecordDetail, RowKey, Sums, rows},
    history::{
        database::{Access, Connection, Database, Value},
        error::{HistoryError, Result},
        record::StoredRecord,
        unpriced::LatePrices,
    },
};

/// Between two pages, the writer gets its turn on the connection.
const PAGE: usize = 1000;

/// `clauses` are all of the query after its table.
pub fn select(
    connection: &mut dyn Connection,
    clauses: &str,
    parameters: &[Value],
) -> Result<Vec<StoredRecord>> {
    let sql = format!("SELECT time_us, id, request_id, conversation, detail FROM ptc_records {clauses}");
    let mut records = Vec::new();
    connection.query(&sql, parameters, &mut |row| {
        records.push(StoredRecord {
            is_app_configured: false,
            trial: None,
            time: row.integer()?,
            id: row.integer()?,
            request_id: row.name()?,
            conversation: row.name()?,
            detail: serde_json::from_str(row.text()?)?,
        });
        Ok(())
    })?;
    Ok(records)
}

/// Visits the records of a period in the order of their times.
pub fn for_each(database: &Database, range: Range<i64>, mut visit: impl FnMut(&StoredRecord)) -> Result<()> {
    let clauses =
        format!("WHERE (time_us, id) > ($1, $2) AND time_us < $3 ORDER BY time_us, id LIMIT {PAGE}");
    let mut after = (range.start - 1, i64::MAX);
    loop {
        let page = database.transaction(Access::Read, |connection| {
            if horizon(connection)? > after.0.max(range.start) {
                return Err(HistoryError::Expired);
            }
            select(connection, &clauses, &[after.0, after.1, range.end].map(Value::Integer))
        })?;
        page.iter().for_each(&mut visit);
        match page.last().filter(|_| page.len() == PAGE) {
            Some(last) => after = (last.time, last.id),
            None => return Ok(()),
        }
    }
}

/// No record from this time on has expired.
pub fn horizon(connection: &mut dyn Connection) -> Result<i64> {
    Ok(connection.integer("SELECT horizon_us FROM ptc_expiry", &[])?.unwrap_or(0))
}

/// A record's rows, with the prices that have become known since.
pub fn priced_rows(record: &RecordDetail, prices: &LatePrices) -> impl Iterator<Item = (RowKey, Sums)> {
    rows(record).map(|mut row| {
        if let Some(prices) = row.unpriced.first().and_then(|_| prices.of(&row.key.model)) {
            row.unpriced
                .iter()
                .for_each(|(unpriced, sums)| row.sums += &sums.times(unpriced.factor(&prices)));
        }
        (row.key, row.sums)
    })
}

/// All of [`priced_rows`] together.
pub fn priced_sums(record: &RecordDetail, prices: &LatePrices) -> Sums {
    let mut sums = Sums::default();
    priced_rows(record, prices).for_each(|(_, row)| sums += &row);
    sums
}
