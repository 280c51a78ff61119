//! Narrows a question to some names.

use crate::{accounting::RowKey, history::database::Value, wire::Name};

/// Selects the usage that has no such name, as a report prints it.
pub const NO_NAME: &str = "(none)";

#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub struct Filter {
    /// Only this app
    #[arg(long, value_name = "NAME")]
    pub app: Option<Name>,
    /// Only this team, or (none)
    #[arg(long, value_name = "NAME")]
    pub team: Option<Name>,
    /// Only this model
    #[arg(long, value_name = "NAME")]
    pub model: Option<Name>,
    /// Only this tool, which has an estimate but no bill
    #[arg(long, value_name = "NAME")]
    pub tool: Option<Name>,
}

/// The conditions of a `WHERE`, with their parameters.
#[derive(Default)]
pub(super) struct Conditions<'a> {
    clauses: Vec<String>,
    pub parameters: Vec<Value<'a>>,
}

impl Filter {
    /// Those that are given, each with the name of its parameter and of its column.
    pub fn names(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [("app", &self.app), ("team", &self.team), ("model", &self.model), ("tool", &self.tool)]
            .into_iter()
            .filter_map(|(column, name)| Some((column, name.as_deref()?)))
    }

    pub(super) fn matches(&self, key: &RowKey) -> bool {
        [(&self.app, &key.app), (&self.team, &key.team), (&self.model, &key.model), (&self.tool, &key.tool)]
            .into_iter()
            .all(|(wanted, name)| selects(wanted, name))
    }
}

pub(super) fn selects(wanted: &Option<Name>, name: &str) -> bool {
    wanted.as_deref().is_none_or(|wanted| spellings(wanted).contains(&name))
}

/// A client may call its app what [`NO_NAME`] is.
pub(super) fn spellings(wanted: &str) -> [&str; 2] {
    [wanted, if wanted == NO_NAME { "" } else { wanted }]
}

impl<'a> Conditions<'a> {
    /// Each `?` in `clause` stands for the next of `values`.
    pub fn add(&mut self, clause: &str, values: impl IntoIterator<Item = Value<'a>>) {
        let mut parts = clause.split('?');
        let mut numbered = parts.next().unwrap_or_default().to_owned();
        for (value, part) in values.into_iter().zip(parts) {
            self.parameters.push(value);
            numbered += &format!("${}{part}", self.parameters.len());
        }
        self.clauses.push(numbered);
    }

    pub fn add_name(&mut self, column: &str, wanted: &'a str) {
        self.add(&format!("{column} IN (?, ?)"), spellings(wanted).map(Value::Text));
    }

    pub fn sql(&self) -> String {
        self.clauses.join(" AND ")
    }
}
