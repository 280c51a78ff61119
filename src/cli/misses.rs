//! The table of cache misses in a report.

use super::{figures::Priced, table::table};
use crate::accounting::CacheMisses;

/// `None` if there are none.
pub(super) fn text(rows: &[CacheMisses]) -> Option<String> {
    let cells = rows.iter().map(|row| {
        let cost = Priced::of(row.misses, row.unpriced_misses).dollars(row.estimated_usd);
        [
            row.app.to_string(),
            row.cause.to_string(),
            row.misses.to_string(),
            row.estimated_tokens.to_string(),
            cost,
        ]
    });
    let header = ["App", "Cause", "Misses", "Tokens paid again", "Estimated cost over hits"];
    (!rows.is_empty()).then(|| table("Cache misses (see `ptc-gateway plan`)", header, 2, cells))
}
