//! A part of the migration to version 3. Before it, a price that came late changed only the totals, and readers
//! applied it to single records from `ptc_late_prices`.

use super::{Connection, Value};
use crate::{
    accounting::{ChargeDetail, ModelPrices, RecordDetail},
    history::error::Result,
};

/// A charge stayed without a price if prompts between the multiples of this around it had two.
const PROMPT_STEP: u64 = 50_000;

pub fn move_into_records(connection: &mut dyn Connection) -> Result<()> {
    let mut models = Vec::new();
    connection.query("SELECT model, prices FROM ptc_late_prices", &[], &mut |row| {
        models.push((row.name()?, serde_json::from_str(row.text()?)?));
        Ok(())
    })?;
    models.iter().try_for_each(|(model, prices)| apply(connection, model, prices))?;
    connection.script("DROP TABLE ptc_late_prices")
}

fn apply(connection: &mut dyn Connection, late_model: &str, prices: &ModelPrices) -> Result<()> {
    let prices_of = |model: &str, charge: &ChargeDetail| {
        let most = charge.prompt().max(1).next_multiple_of(PROMPT_STEP);
        let is_decided = prices.tariff(charge.terms).is_flat([most - PROMPT_STEP + 1, most]);
        (model == late_model && charge.usd.is_none() && is_decided).then_some(*prices)
    };
    let pattern =
        format!("%{}%", late_model.replace(|character: char| !character.is_ascii_alphanumeric(), "%"));
    let page = "SELECT time_us, id, detail FROM ptc_records WHERE (time_us, id) > ($1, $2) AND detail LIKE $3
        ORDER BY time_us, id LIMIT 1000";
    let mut after = [-1, 0].map(Value::Integer);
    loop {
        let mut records = Vec::new();
        connection.query(page, &[after[0], after[1], Value::Text(&pattern)], &mut |row| {
            let key = [row.integer()?, row.integer()?].map(Value::Integer);
            records.push((key, serde_json::from_str::<RecordDetail>(row.text()?)?));
            Ok(())
        })?;
        let Some((last, _)) = records.last() else { return Ok(()) };
        after = *last;
        for ([time, id], before) in records {
            let mut detail = before.clone();
            detail.reprice(prices_of);
            if detail != before {
                let update = "UPDATE ptc_records SET detail = $3 WHERE time_us = $1 AND id = $2";
                connection.execute(update, &[time, id, Value::Text(&serde_json::to_string(&detail)?)])?;
            }
        }
    }
}
