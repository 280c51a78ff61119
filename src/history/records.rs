//! The table `ptc_records`.

use std::ops::Range;

use crate::history::{
    database::{Access, Connection, Database, Value},
    error::{HistoryError, Result},
    problem::Severity,
    record::StoredRecord,
};

/// A page bounds the memory that reading takes, and the time for which a transaction is open.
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
            time: row.integer()?,
            id: row.integer()?,
            request_id: row.name()?,
            conversation: row.name()?,
            detail: serde_json::from_str(row.text()?)?,
            ..StoredRecord::default()
        });
        Ok(())
    })?;
    Ok(records)
}

/// A place among the records of a period, which are in the order of their times.
pub struct Pages {
    /// The time and the id of the last that was read. `None` at the end.
    after: Option<(i64, i64)>,
    end: i64,
}

impl Pages {
    pub fn new(range: &Range<i64>) -> Self {
        Self { after: Some((range.start - 1, i64::MAX)), end: range.end }
    }

    pub fn next(&mut self, connection: &mut dyn Connection) -> Result<Option<Vec<StoredRecord>>> {
        let Some((time, id)) = self.after else { return Ok(None) };
        let clauses =
            format!("WHERE (time_us, id) > ($1, $2) AND time_us < $3 ORDER BY time_us, id LIMIT {PAGE}");
        let page = select(connection, &clauses, &[time, id, self.end].map(Value::Integer))?;
        self.after = page.get(PAGE - 1).map(|last| (last.time, last.id));
        Ok(Some(page))
    }
}

pub fn for_each(database: &Database, range: Range<i64>, mut visit: impl FnMut(&StoredRecord)) -> Result<()> {
    let mut pages = Pages::new(&range);
    while let Some((time, _)) = pages.after {
        let page = database.transaction(Access::Read, |connection| {
            match horizon(connection)? > time.max(range.start) {
                true => Err(HistoryError::Expired),
                false => pages.next(connection),
            }
        })?;
        page.iter().flatten().for_each(&mut visit);
    }
    Ok(())
}

/// Whether the period has more records than `limit`.
pub fn are_over(connection: &mut dyn Connection, period: &Range<i64>, limit: i64) -> Result<bool> {
    let sql = "SELECT time_us FROM ptc_records WHERE time_us >= $1 AND time_us < $2 ORDER BY time_us LIMIT 1 OFFSET $3";
    Ok(connection.integer(sql, &[period.start, period.end, limit].map(Value::Integer))?.is_some())
}

/// No record from this time on has expired.
pub fn horizon(connection: &mut dyn Connection) -> Result<i64> {
    Ok(connection.integer("SELECT horizon_us FROM ptc_expiry", &[])?.unwrap_or(0))
}

/// Stores their details again. What they count towards `history.max_size` stays.
pub fn update(connection: &mut dyn Connection, records: &[StoredRecord]) -> Result<()> {
    let details = records.iter().map(|record| serde_json::to_string(&record.detail));
    let details = details.collect::<Result<Vec<_>, _>>()?;
    let rows = records.iter().zip(&details).map(|(record, detail)| values(record, detail, 0));
    // One statement for them all, which an `UPDATE` cannot be in both databases.
    let conflict =
        "ON CONFLICT (time_us, id) DO UPDATE SET detail = excluded.detail, severity = excluded.severity";
    connection.insert("ptc_records", &COLUMNS, &Vec::from_iter(rows), conflict)
}

/// They are in the order of their times.
pub fn delete(connection: &mut dyn Connection, records: &[StoredRecord]) -> Result<()> {
    let Some((first, last)) = records.first().zip(records.last()) else { return Ok(()) };
    let ids = Vec::from_iter(records.iter().map(|record| record.id.to_string())).join(", ");
    let sql =
        format!("DELETE FROM ptc_records WHERE time_us BETWEEN $1 AND $2 AND id IN ({ids}) RETURNING bytes");
    let mut freed = 0;
    let times = [first.time, last.time].map(Value::Integer);
    connection.query(&sql, &times, &mut |row| row.integer().map(|bytes| freed += bytes))?;
    connection.execute("UPDATE ptc_expiry SET freed_bytes = freed_bytes + $1", &[Value::Integer(freed)])
}

pub const COLUMNS: [&str; 7] = ["time_us", "id", "severity", "bytes", "request_id", "conversation", "detail"];

/// `detail` is its JSON.
pub fn values<'a>(record: &'a StoredRecord, detail: &'a str, bytes: i64) -> Vec<Value<'a>> {
    let numbers = [record.time, record.id, Severity::of_record(&record.detail) as i64, bytes];
    let texts = [record.request_id.as_str(), &record.conversation, detail];
    [&numbers.map(Value::Integer)[..], &texts.map(Value::Text)].concat()
}
