//! Adds requests to their conversations, in the writer's transactions.
//!
//! Only a first request says which conversation it is. A later one is found by the marks of earlier responses, which
//! another replica may not have written yet. Such a request waits in `ptc_trial_pending`, and is tried again.

use std::collections::{BTreeMap, btree_map::Entry};

use super::{Contribution, Trials, definitions, marks, members};
use crate::history::{
    database::{Connection, Value},
    error::Result,
    time,
};

const FIRST_DELAY: i64 = 250_000;
/// Each delay is four times the last, so these span some 20 minutes. The conversation is then taken to be in no trial.
const MAX_TRIES: u32 = 7;
/// Some five seconds. Much traffic outside the trial must not make the table grow.
const TRIES_WHEN_BEHIND: u32 = 3;
const RETRIED_AT_ONCE: usize = 1000;

/// `trials` says whether a request that is not found may yet be.
pub fn add(connection: &mut dyn Connection, requests: &[Contribution], trials: &Trials) -> Result<()> {
    let mut requests = Vec::from_iter(requests);
    requests.sort_by_key(|request| request.start);
    let mut known = marks::find(connection, requests.iter().flat_map(|request| &request.shown))?;
    // By their keys, so that all writers lock rows in one order.
    let (mut joined, mut rows, mut new_marks) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let mut pending = Vec::new();
    for request in requests {
        let found = || request.shown.iter().find_map(|mark| Some((known.get(mark)?.clone(), Some(*mark))));
        let Some((member, found_by)) = request.joins.clone().map(|member| (member, None)).or_else(found)
        else {
            let may_be_found =
                request.is_offered || request.tries > 0 || trials.was_busy_lately(&request.app);
            pending.extend((may_be_found && request.tries < MAX_TRIES).then_some(request));
            continue;
        };
        if found_by.is_none() {
            joined.entry(member.place.trial.id).or_insert((member.place.trial.clone(), request.start));
        }
        // The mark that found it is renewed, since later turns may add none.
        for &mark in request.added.iter().chain(&found_by) {
            new_marks.insert(mark, member.id);
            known.insert(mark, member.clone());
        }
        match rows.entry(member.id) {
            Entry::Vacant(place) => _ = place.insert(request.row(&member)),
            Entry::Occupied(mut row) => row.get_mut().merge(request.row(&member)),
        }
    }
    joined.values().try_for_each(|(trial, start)| definitions::create(connection, trial, *start))?;
    members::add(connection, rows.values())?;
    marks::save(connection, &new_marks)?;
    defer(connection, &pending)
}

fn defer(connection: &mut dyn Connection, requests: &[&Contribution]) -> Result<()> {
    let tried = |request: &&Contribution| serde_json::to_string(&request.after_try());
    let texts = requests.iter().map(tried).collect::<Result<Vec<_>, _>>()?;
    let rows = requests.iter().zip(&texts).map(|(request, text)| {
        let due = time::now() + (FIRST_DELAY << (2 * request.tries));
        vec![Value::Integer(fastrand::i64(..)), Value::Integer(due), Value::Text(text)]
    });
    connection.insert(
        "ptc_trial_pending",
        &["id", "due_us", "request"],
        &Vec::from_iter(rows),
        "ON CONFLICT DO NOTHING",
    )
}

pub(super) fn has_due(connection: &mut dyn Connection) -> Result<bool> {
    let sql = "SELECT id FROM ptc_trial_pending WHERE due_us <= $1 LIMIT 1";
    Ok(connection.integer(sql, &[Value::Integer(time::now())])?.is_some())
}

/// Tries again those that are due, and says whether there may be more. Of several replicas, one does it.
pub(super) fn retry(connection: &mut dyn Connection, trials: &Trials) -> Result<bool> {
    let sql = format!(
        "DELETE FROM ptc_trial_pending WHERE id IN
         (SELECT id FROM ptc_trial_pending WHERE due_us <= $1 ORDER BY due_us LIMIT {RETRIED_AT_ONCE}) RETURNING request"
    );
    let mut requests: Vec<Contribution> = Vec::new();
    if connection.try_lock()? {
        connection.query(&sql, &[Value::Integer(time::now())], &mut |row| {
            requests.push(serde_json::from_str(row.text()?)?);
            Ok(())
        })?;
    }
    let is_behind = requests.len() == RETRIED_AT_ONCE;
    for request in requests.iter_mut().filter(|request| is_behind && request.tries >= TRIES_WHEN_BEHIND) {
        request.tries = MAX_TRIES;
    }
    add(connection, &requests, trials).map(|()| is_behind)
}
