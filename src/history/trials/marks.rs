//! The table of marks, which leads from a request's history to its conversation.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    definitions,
    members::{self, Member},
};
use crate::{
    history::{
        database::{Connection, Value},
        error::Result,
        time,
    },
    wire::Mark,
};

const FOUND_AT_ONCE: usize = 500;
const EXPIRED_AT_ONCE: usize = 5000;

pub(super) fn find<'a>(
    connection: &mut dyn Connection,
    marks: impl Iterator<Item = &'a Mark>,
) -> Result<BTreeMap<Mark, Member>> {
    // Their texts sort as they do.
    let marks = Vec::from_iter(BTreeSet::from_iter(marks).into_iter().map(|&mark| (mark.to_string(), mark)));
    let mut found = BTreeMap::new();
    for marks in marks.chunks(FOUND_AT_ONCE) {
        let places: Vec<_> = (1..=marks.len()).map(|number| format!("${number}")).collect();
        let sql = format!(
            "SELECT k.mark, {}, {} FROM ptc_trial_marks k JOIN ptc_trial_members m ON m.id = k.member
             JOIN ptc_trials t ON t.id = m.trial WHERE k.mark IN ({})",
            definitions::COLUMNS,
            members::COLUMNS,
            places.join(", ")
        );
        connection.query(
            &sql,
            &Vec::from_iter(marks.iter().map(|(text, _)| Value::Text(text))),
            &mut |row| {
                let (text, trial) = (row.text()?, definitions::read(row)?);
                if let Ok(position) = marks.binary_search_by_key(&text, |(text, _)| text) {
                    found.insert(marks[position].1, members::read(row, trial)?);
                }
                Ok(())
            },
        )?;
    }
    Ok(found)
}

/// Two conversations that are the same word for word have the same mark. It then leads to the later one.
pub(super) fn save(connection: &mut dyn Connection, members: &BTreeMap<Mark, i64>) -> Result<()> {
    let (texts, now) = (Vec::from_iter(members.keys().map(Mark::to_string)), Value::Integer(time::now()));
    let rows = texts
        .iter()
        .zip(members.values())
        .map(|(mark, &member)| vec![Value::Text(mark), Value::Integer(member), now]);
    let conflict = "ON CONFLICT (mark) DO UPDATE SET member = excluded.member, time_us = excluded.time_us";
    connection.insert("ptc_trial_marks", &["mark", "member", "time_us"], &Vec::from_iter(rows), conflict)
}

/// Says whether there may be more. Of several replicas, one does it.
pub(super) fn expire(connection: &mut dyn Connection, before: i64) -> Result<bool> {
    let sql = format!(
        "DELETE FROM ptc_trial_marks WHERE mark IN (SELECT mark FROM ptc_trial_marks WHERE time_us < $1
         LIMIT {EXPIRED_AT_ONCE}) RETURNING member"
    );
    Ok(connection.try_lock()? && connection.integer(&sql, &[Value::Integer(before)])?.is_some())
}
