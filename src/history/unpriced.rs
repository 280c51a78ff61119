//! How usage without a price is stored, and the prices that it gets later.

use std::collections::BTreeMap;

use super::{
    database::{Connection, Cursor, Value},
    error::{HistoryError, Result},
};
use crate::{
    accounting::{ModelPrices, Prices, Rate, Unpriced},
    wire::Name,
};

/// Those that `ptc_unpriced` has besides the columns of `ptc_totals`.
pub const COLUMNS: [&str; 4] = ["terms", "prompt_above", "prompt_up_to", "rate"];

pub fn values(unpriced: &Unpriced) -> [Value<'static>; 4] {
    let [above, up_to] = unpriced.prompts.map(Value::Integer);
    [Value::Integer(unpriced.terms.into()), above, up_to, Value::Text(unpriced.rate.as_str())]
}

pub fn read(row: &mut Cursor) -> Result<Unpriced> {
    let (terms, prompts, name) = (row.integer()? as u8, [row.integer()?, row.integer()?], row.text()?);
    let rate =
        Rate::OF_TOKENS.into_iter().chain([Rate::WebSearch, Rate::One]).find(|rate| rate.as_str() == name);
    let rate = rate.ok_or_else(|| HistoryError::Malformed(format!("the rate {name:?}")))?;
    Ok(Unpriced { terms, prompts, rate })
}

/// The prices for usage that had none when it was recorded. The first that a gateway applied stays, so that
/// single records agree with their totals whatever a reader's settings say.
pub struct LatePrices<'a> {
    applied: BTreeMap<Name, ModelPrices>,
    current: &'a Prices,
}

impl<'a> LatePrices<'a> {
    pub fn load(connection: &mut dyn Connection, current: &'a Prices) -> Result<Self> {
        let mut applied = BTreeMap::new();
        connection.query("SELECT model, prices FROM ptc_late_prices", &[], &mut |row| {
            applied.insert(row.name()?, serde_json::from_str(row.text()?)?);
            Ok(())
        })?;
        Ok(Self { applied, current })
    }

    pub fn of(&self, model: &str) -> Option<ModelPrices> {
        self.applied.get(model).copied().or_else(|| self.current.of_recorded_model(model))
    }
}
