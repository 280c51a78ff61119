//! The table `ptc_batches`, by which a Message Batch is billed once, through whichever replica it is fetched.
//!
//! Until a fetch has had all of its results, the batch's first record counts as unmetered. That is then taken back,
//! unless another month has begun: the cost is in the new month, and the old one does not change.

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::{
    calendar::{Calendar, Unit},
    conversations::ConversationSums,
    database::{Connection, Value},
    error::Result,
    record::StoredRecord,
    records, time,
    totals::{self, Additions},
};
use crate::{
    accounting::{BatchActivity, BatchBill, ChargeDetail, Row, Unmetered},
    wire::Name,
};

/// The API keeps results for 29 days.
const LIFETIME: i64 = 35 * time::DAY;

/// It waits for another replica that is at the same batch.
const LOCK: &str = "INSERT INTO ptc_batches (id, seen_us) VALUES ($1, $2)
    ON CONFLICT (id) DO UPDATE SET seen_us = ptc_batches.seen_us RETURNING billed, app, unmetered";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Billed {
    charges: Vec<ChargeDetail>,
    is_complete: bool,
}

#[derive(Serialize, Deserialize)]
struct UnmeteredRecord {
    #[serde(skip)]
    app: Name,
    time: i64,
    id: i64,
    fingerprint: Name,
    outcome: Name,
    is_creation: bool,
}

/// The order in which [`settle`] must get the records of one transaction. All writers then lock batches in one order,
/// and no record that is not yet written has to be taken back.
pub fn order(activity: &BatchActivity) -> (i64, bool) {
    (key(&activity.id), !activity.fetch.as_ref().is_some_and(|fetch| fetch.is_complete))
}

fn key(id: &str) -> i64 {
    i64::from_be_bytes(*digest(&SHA256, id.as_bytes()).as_ref().first_chunk().expect("SHA-256 has 32 bytes"))
}

/// Gives `record` the charges that are new, and says whether it counts as unmetered.
pub fn settle(
    connection: &mut dyn Connection,
    calendar: &Calendar,
    activity: &BatchActivity,
    record: &mut StoredRecord,
    additions: &mut Additions,
    conversations: &mut ConversationSums,
) -> Result<Option<BatchBill>> {
    let id = Value::Integer(key(&activity.id));
    let (mut billed, mut unmetered) = (Billed::default(), None);
    connection.query(LOCK, &[id, Value::Integer(record.time)], &mut |row| {
        billed = serde_json::from_str(row.text()?)?;
        let (app, json) = (row.name()?, row.text()?);
        if !json.is_empty() {
            unmetered = Some(UnmeteredRecord { app, ..serde_json::from_str(json)? });
        }
        Ok(())
    })?;

    let (detail, is_creation) = (&mut record.detail, activity.fetch.is_none());
    if let Some(fetch) = &activity.fetch {
        (detail.charges, detail.prices) = (fetch.bill_beyond(&mut billed.charges), fetch.prices.clone());
        billed.is_complete |= fetch.is_complete;
    }
    let is_first = !billed.is_complete && unmetered.is_none();
    detail.unmetered = if is_first { Unmetered::Batch.as_str() } else { "" }.into();
    // Another replica may have written the fetch before this one wrote the creation.
    let mut metered_for = (is_creation && billed.is_complete).then(|| detail.app.clone());
    if is_first {
        let (app, fingerprint, outcome) = (detail.app.clone(), detail.key.clone(), detail.outcome.clone());
        unmetered = Some(UnmeteredRecord {
            app,
            time: record.time,
            id: record.id,
            fingerprint,
            outcome,
            is_creation,
        });
    } else if let Some(first) = unmetered.take_if(|_| billed.is_complete) {
        let month = |time| calendar.day_at(time).date.first_of_month();
        if month(first.time) == month(record.time) {
            first.take_back(connection, calendar, additions, conversations)?;
        }
        metered_for = first.is_creation.then_some(first.app);
    }

    let app = unmetered.as_ref().map_or("", |first| &first.app);
    let first = unmetered.as_ref().map(serde_json::to_string).transpose()?.unwrap_or_default();
    let billed = serde_json::to_string(&billed)?;
    let update = "UPDATE ptc_batches SET billed = $2, app = $3, unmetered = $4 WHERE id = $1";
    connection.execute(update, &[id, Value::Text(&billed), Value::Text(app), Value::Text(&first)])?;
    let is_news = !detail.charges.is_empty() || metered_for.is_some();
    Ok(is_news.then(|| BatchBill::new(activity.id.clone(), detail.clone(), metered_for)))
}

impl UnmeteredRecord {
    fn take_back(
        &self,
        connection: &mut dyn Connection,
        calendar: &Calendar,
        additions: &mut Additions,
        conversations: &mut ConversationSums,
    ) -> Result<()> {
        let mut stored = records::select(
            connection,
            "WHERE time_us = $1 AND id = $2",
            &[self.time, self.id].map(Value::Integer),
        )?;
        let was_erased = stored.is_empty() && self.time >= records::horizon(connection)?;
        // Its team may have been corrected since. If its names count as `other`, it stays unmetered.
        let is_own = |(key, _): &Row| {
            [&key.app, &key.fingerprint, &key.outcome] == [&self.app, &self.fingerprint, &self.outcome]
                && stored.iter().all(|record| record.detail.team == key.team)
                && key.model.is_empty()
        };
        let slot = |unit| (unit, calendar.floor(self.time, unit));
        let Some((key, _)) = totals::select(connection, slot(Unit::Day), "unmetered_requests > 0")?
            .into_iter()
            .find(is_own)
            .filter(|_| !was_erased)
        else {
            return Ok(());
        };
        let has_hours = calendar.span(self.time, Unit::Day).end > records::horizon(connection)?;
        for unit in [Unit::Day].into_iter().chain(has_hours.then_some(Unit::Hour)) {
            additions.entry((slot(unit), key.clone())).or_default().unmetered_requests -= 1.0;
        }
        for record in &mut stored {
            let before = record.detail.clone();
            record.detail.unmetered.clear();
            conversations.correct(record, &before);
        }
        records::update(connection, &stored)
    }
}

pub fn expire(connection: &mut dyn Connection, now: i64) -> Result<()> {
    connection.execute("DELETE FROM ptc_batches WHERE seen_us < $1", &[Value::Integer(now - LIFETIME)])
}

/// What has been billed stays known, so that it is not billed again.
pub fn forget_app(connection: &mut dyn Connection, app: &str) -> Result<()> {
    connection.execute("UPDATE ptc_batches SET app = '', unmetered = '' WHERE app = $1", &[Value::Text(app)])
}
