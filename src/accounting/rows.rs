//! The rows of totals that one record adds to.

use super::{ChargeDetail, MissCause, RecordDetail, Sums, terms};
use crate::wire::Name;

macro_rules! row_key {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        /// The names that a row of totals is kept under. Each is empty where it does not apply.
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct RowKey { $($(#[$doc])* pub $field: Name,)* }

        impl RowKey {
            pub const COLUMNS: [&str; [$(stringify!($field)),*].len()] = [$(stringify!($field)),*];

            pub fn values(&self) -> [&str; Self::COLUMNS.len()] {
                [$(&self.$field),*]
            }

            /// `next` gives the values in the order of the columns.
            pub fn read<E>(mut next: impl FnMut() -> Result<Name, E>) -> Result<Self, E> {
                Ok(Self { $($field: next()?,)* })
            }
        }
    };
}

row_key! {
    app,
    team,
    fingerprint,
    model,
    outcome,
    tool,
    /// That of a finding, or the cause of a cache miss. No rule has the name of a cause.
    rule,
    /// Those of a charge.
    terms,
    /// The label of the prices that its dollars are at. Empty if it has no price.
    prices,
}

impl RowKey {
    pub fn miss_cause(&self) -> Option<MissCause> {
        if self.rule.is_empty() { None } else { MissCause::named(&self.rule) }
    }
}

pub type Row = (RowKey, Sums);

/// A row for the request, and one for each charge, tool, finding and cache miss.
pub fn rows(record: &RecordDetail) -> impl Iterator<Item = Row> {
    let of_tool = |name: &Name| RowKey { tool: name.clone(), ..key(record) };
    let of_rule = |name: &Name| RowKey { rule: name.clone(), ..key(record) };
    [(key(record), Sums::of_request(record))]
        .into_iter()
        .chain(record.charges.iter().map(|charge| charge_row(record, charge)))
        .chain(record.tools.iter().map(move |tool| (of_tool(&tool.name), Sums::of_tool(record, tool))))
        .chain(record.findings.iter().map(move |finding| (of_rule(&finding.rule), Sums::of_finding(finding))))
        .chain(record.cache_miss.iter().map(move |miss| (of_rule(&miss.cause), Sums::of_miss(miss))))
}

fn key(record: &RecordDetail) -> RowKey {
    RowKey {
        app: record.app.clone(),
        team: record.team.clone(),
        fingerprint: record.key.clone(),
        model: record.model.clone(),
        outcome: record.outcome.clone(),
        prices: if record.unpriced { Name::default() } else { record.prices.clone() },
        ..RowKey::default()
    }
}

fn charge_row(record: &RecordDetail, charge: &ChargeDetail) -> Row {
    let key = RowKey {
        model: record.model_of(charge).clone(),
        terms: terms::to_text(charge.terms, charge.prompt()),
        prices: charge
            .usd
            .map(|_| charge.prices.as_ref().unwrap_or(&record.prices).clone())
            .unwrap_or_default(),
        ..key(record)
    };
    (key, Sums { billed_responses: charge.responses as f64, ..Sums::of_charge(charge) })
}

impl Sums {
    /// All of its rows together.
    pub fn of_record(record: &RecordDetail) -> Self {
        let mut sums = Self::default();
        rows(record).for_each(|(_, row)| sums += &row);
        sums
    }
}
