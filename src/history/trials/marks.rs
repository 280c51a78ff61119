//! The table of marks, which leads from a request's history to its conversation.

use std::collections::BTreeMap;

use super::{definitions, members};
use crate::{
    accounting::Member,
    history::{
        database::{Connection, Value},
        error::Result,
        time,
    },
    wire::Mark,
};

const EXPIRED_AT_ONCE: usize = 5000;

pub struct FoundMember {
    pub by: Mark,
    pub member: Member,
    /// The guard has stopped its trial.
    pub is_stopped: bool,
}

pub(super) fn find(connection: &mut dyn Connection, marks: &[Mark]) -> Result<Option<FoundMember>> {
    let texts: Vec<_> = marks.iter().map(Mark::to_string).collect();
    let places: Vec<_> = (1..=marks.len()).map(|number| format!("${number}")).collect();
    let sql = format!(
        "SELECT k.mark, t.stopped_us, {}, {} FROM ptc_trial_marks k
         JOIN ptc_trial_members m ON m.id = k.member JOIN ptc_trials t ON t.id = m.trial WHERE k.mark IN ({})",
        definitions::COLUMNS,
        members::COLUMNS,
        places.join(", ")
    );
    let (parameters, mut found) = (texts.iter().map(|text| Value::Text(text)), BTreeMap::new());
    connection.query(&sql, &parameters.collect::<Vec<_>>(), &mut |row| {
        let (mark, is_stopped, trial) = (row.text()?, row.integer()? > 0, definitions::read(row)?);
        if let Some(rank) = texts.iter().position(|text| text == mark) {
            found.insert(
                rank,
                FoundMember { by: marks[rank], member: members::read(row, trial)?, is_stopped },
            );
        }
        Ok(())
    })?;
    Ok(found.into_values().next())
}

/// Two conversations that are the same word for word have the same mark. It then leads to the later one.
pub(super) fn save(
    connection: &mut dyn Connection,
    marks: impl IntoIterator<Item = (Mark, i64)>,
) -> Result<()> {
    // Sorted and distinct, as PostgreSQL needs them.
    let marks: BTreeMap<_, _> = marks.into_iter().map(|(mark, member)| (mark.to_string(), member)).collect();
    let now = Value::Integer(time::now());
    let rows: Vec<_> =
        marks.iter().map(|(mark, &member)| vec![Value::Text(mark), Value::Integer(member), now]).collect();
    let conflict = "ON CONFLICT (mark) DO UPDATE SET member = excluded.member, time_us = excluded.time_us";
    connection.insert("ptc_trial_marks", &["mark", "member", "time_us"], &rows, conflict)
}

/// Says whether there may be more. Of several replicas, one does it.
pub(super) fn expire(connection: &mut dyn Connection, before: i64) -> Result<bool> {
    let sql = format!(
        "DELETE FROM ptc_trial_marks WHERE mark IN (SELECT mark FROM ptc_trial_marks WHERE time_us < $1
         LIMIT {EXPIRED_AT_ONCE}) RETURNING member"
    );
    Ok(connection.try_lock()? && connection.integer(&sql, &[Value::Integer(before)])?.is_some())
}
