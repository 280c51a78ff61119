//! Prints the results as Markdown tables.

use std::fmt;

/// What the rounds gave for one figure.
pub struct Spread {
    pub median: f64,
    least: f64,
    most: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        Self { median: values[values.len() / 2], least: values[0], most: values[values.len() - 1] }
    }
}

/// The precision applies to all three numbers.
impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self { median, least, most }, digits) = (self, f.precision().unwrap_or(2));
        write!(f, "{median:.digits$} ({least:.digits$} to {most:.digits$})")
    }
}

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n| {title} | {} |\n|---|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {name} | {} |", Vec::from_iter(cells).join(" | "));
}
