//! A filter for the lists of conversations and of problems, whose tables do not name teams.

use std::{collections::BTreeSet, ops::Range};

use super::{
    Filter, Reader,
    filter::{Conditions, selects, spellings},
};
use crate::{
    history::{
        calendar::{Calendar, Unit},
        database::{Access, Value},
        error::Result,
    },
    wire::Name,
};

/// The apps that a filter takes in. `None` for all.
pub(super) struct Apps(Option<BTreeSet<Name>>);

impl Reader {
    /// A team stands for the apps that were in it on some day of the period.
    pub(super) fn apps(&self, period: &Range<i64>, filter: &Filter) -> Result<Apps> {
        let Some(team) = &filter.team else {
            return Ok(Apps(filter.app.as_deref().map(|app| spellings(app).map(Name::new).into())));
        };
        let mut apps = BTreeSet::new();
        self.database.transaction(Access::Read, |connection| {
            let start = Calendar::load(connection, &self.zone)?.floor(period.start, Unit::Day);
            let mut conditions = Conditions::default();
            conditions.add(
                "hours = 24 AND start_us >= ? AND start_us < ?",
                [start, period.end].map(Value::Integer),
            );
            conditions.add_name("team", team);
            let sql = format!(
                "SELECT DISTINCT app FROM ptc_totals WHERE {} LIMIT {}",
                conditions.sql(),
                self.max_rows
            );
            connection
                .query(&sql, &conditions.parameters, &mut |row| row.name().map(|app| _ = apps.insert(app)))
        })?;
        apps.retain(|app| selects(&filter.app, app));
        Ok(Apps(Some(apps)))
    }
}

impl Apps {
    pub fn contains(&self, app: &str) -> bool {
        self.0.as_ref().is_none_or(|apps| apps.contains(app))
    }

    pub fn add_to<'a>(&'a self, conditions: &mut Conditions<'a>) {
        match &self.0 {
            None => {}
            Some(apps) if apps.is_empty() => conditions.add("FALSE", []),
            Some(apps) => conditions.add(
                &format!("app IN ({})", vec!["?"; apps.len()].join(", ")),
                apps.iter().map(|app| Value::Text(app)),
            ),
        }
    }
}
