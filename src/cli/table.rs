//! Tables in the terminal.

use comfy_table::{CellAlignment, Row, Table, presets};

/// The first `names` columns are text, and the rest are numbers.
pub(super) fn table(
    title: &str,
    header: impl Into<Row>,
    names: usize,
    rows: impl Iterator<Item = impl Into<Row>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().skip(names).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    format!("{title}\n{}", table.trim_fmt())
}
