//! A report as CSV, for a spreadsheet.

use std::borrow::Cow;

use serde_json::Value;

use super::{Dimension, Figures, Report};

impl Report {
    /// Without dimensions, its one row is the total.
    pub fn to_csv(&self) -> String {
        let mut bytes = Vec::new();
        write(self, csv::Writer::from_writer(&mut bytes)).expect("every row has the same columns");
        String::from_utf8(bytes).expect("every cell is text")
    }
}

fn write(report: &Report, mut csv: csv::Writer<&mut Vec<u8>>) -> csv::Result<()> {
    let dimensions = report.by.iter().map(|dimension| dimension.as_str().to_owned());
    csv.write_record(dimensions.chain(cells(&report.total).map(|(column, _)| column)))?;
    if report.by.is_empty() {
        csv.write_record(cells(&report.total).map(|(_, cell)| cell))?;
    }
    for row in report.rows.iter().filter(|_| !report.by.is_empty()) {
        let names = report.by.iter().map(|&dimension| match dimension {
            Dimension::Day | Dimension::Month => row.group.get(dimension).to_owned(),
            _ => as_text(row.group.get(dimension)).into_owned(),
        });
        csv.write_record(names.chain(cells(&row.figures).map(|(_, cell)| cell)))?;
    }
    Ok(csv.flush()?)
}

/// Each column's name, and its cell. Dollars that are not known are empty.
fn cells(figures: &Figures) -> impl Iterator<Item = (String, String)> {
    let Ok(Value::Object(fields)) = serde_json::to_value(figures) else {
        unreachable!("figures are a struct")
    };
    fields.into_iter().map(|(column, value)| {
        let cell = match value.as_f64() {
            // Adding zero turns -0 into 0.
            Some(usd) if column.contains("_usd") => format!("{:.6}", (usd * 1e6).round() / 1e6 + 0.0),
            Some(_) => value.to_string(),
            None => String::new(),
        };
        (column, cell)
    })
}

/// A spreadsheet would run a name such as `=1+1`, and would convert one such as `1234567890123456`, `1/2` or
/// `true`. An apostrophe keeps it text.
///
/// Where a semicolon separates columns, a spreadsheet also begins a cell after each one in a name.
fn as_text(name: &str) -> Cow<'_, str> {
    let is_formula = |cell: &str| {
        cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let is_number = name.contains(|character: char| character.is_ascii_digit())
        && (name.trim().parse::<f64>().is_ok() || !name.contains(char::is_alphabetic));
    let is_boolean = ["true", "false"].iter().any(|word| name.trim().eq_ignore_ascii_case(word));
    if (is_number || is_boolean) && !name.contains(';') {
        return format!("'{name}").into();
    }
    if !name.split(';').any(is_formula) {
        return name.into();
    }
    let cells =
        name.split(';').map(|cell| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() });
    cells.collect::<Vec<_>>().join(";").into()
}
