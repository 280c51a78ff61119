//! Moves usage that has got its price from `ptc_unpriced` into the totals.

use super::totals::Additions;
use crate::{
    accounting::{Prices, RowKey, Sums},
    history::{
        calendar::Calendar,
        database::{Connection, Value},
        error::Result,
        time,
        unpriced::{self, LatePrices},
    },
};

/// Prices an hour of one model, and says whether there may be more to do. Of several replicas, one does it.
pub fn apply(connection: &mut dyn Connection, current: &Prices) -> Result<bool> {
    if !connection.try_lock()? {
        return Ok(false);
    }
    let (late_prices, mut next) = (LatePrices::load(connection, current)?, None);
    connection.query("SELECT model, MIN(start_us) FROM ptc_unpriced GROUP BY model", &[], &mut |row| {
        let (model, start) = (row.name()?, row.integer()?);
        next = next.take().or_else(|| Some((late_prices.of(&model)?, model, start)));
        Ok(())
    })?;
    let Some((prices, model, start)) = next else { return Ok(false) };

    let json = serde_json::to_string(&prices)?;
    let row = vec![Value::Text(&model), Value::Text(&json)];
    connection.insert("ptc_late_prices", &["model", "prices"], &[row], "ON CONFLICT DO NOTHING")?;

    let columns = [&RowKey::COLUMNS[..], &unpriced::COLUMNS, &Sums::COLUMNS].concat().join(", ");
    let take =
        format!("DELETE FROM ptc_unpriced WHERE model = $1 AND start_us = $2 RETURNING hours, {columns}");
    let mut additions = Additions::default();
    connection.query(&take, &[Value::Text(&model), Value::Integer(start)], &mut |row| {
        let place = (row.integer()?, start, RowKey::read(|| row.name())?);
        let factor = unpriced::read(row)?.factor(&prices);
        additions.add_at(place, &Sums::read(|| row.real())?.times(factor));
        Ok(())
    })?;
    let calendar = Calendar::load(connection, &jiff::tz::TimeZone::UTC)?;
    additions.write(connection, &calendar)?;
    tracing::debug!(%model, hour = %time::timestamp(start), "priced earlier usage");
    Ok(true)
}
