//! Reads single records.

use crate::history::{
    database::{Connection, Value},
    error::Result,
    record::{Detail, Record},
    rows::{Key, rows},
    sums::Sums,
    unpriced::LatePrices,
};

/// `clauses` are all of the query after its table.
pub fn select(connection: &mut dyn Connection, clauses: &str, parameters: &[Value]) -> Result<Vec<Record>> {
    let sql = format!("SELECT time_us, id, request_id, conversation, detail FROM ptc_records {clauses}");
    let mut records = Vec::new();
    connection.query(&sql, parameters, &mut |row| {
        records.push(Record {
            is_app_configured: false,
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

/// No record from this time on has expired.
pub fn horizon(connection: &mut dyn Connection) -> Result<i64> {
    Ok(connection.integer("SELECT horizon_us FROM ptc_expiry", &[])?.unwrap_or(0))
}

/// A record's rows, with the prices that have become known since.
pub fn priced_rows(record: &Detail, prices: &LatePrices) -> impl Iterator<Item = (Key, Sums)> {
    rows(record).map(|mut row| {
        if let Some(prices) = row.unpriced.first().and_then(|_| prices.of(&row.key.model)) {
            row.unpriced
                .iter()
                .for_each(|(unpriced, sums)| row.sums += &sums.times(unpriced.factor(&prices)));
        }
        (row.key, row.sums)
    })
}
