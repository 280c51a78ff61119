//! `history delete`: erases an app or a conversation, with all that it added to any total.

use std::{ops::Range, time::Duration};

use super::{Changes, Housekeeper, rewrite::Edit};
use crate::{
    accounting::Row,
    history::{
        calendar::Unit,
        conversations,
        database::{Access, Value},
        error::Result,
        message_batches,
        read::{Period, segments},
        record::StoredRecord,
        records, trials,
    },
    wire::Name,
};

/// With both, that app's part of the conversation.
pub struct Erasure {
    pub app: Option<Name>,
    pub conversation: Option<Name>,
}

pub struct Erased {
    pub changes: Changes,
    pub trial_conversations: u64,
    /// Some records have expired, so a conversation may have had others.
    pub has_expired: bool,
}

impl Housekeeper<'_> {
    pub fn delete(&self, mut erasure: Erasure) -> Result<Erased> {
        let horizon = self.database.transaction(Access::Read, records::horizon)?;
        let periods = match &erasure.conversation {
            Some(conversation) => self.hours_of(conversation, horizon)?,
            None => vec![Period::default().micros()],
        };
        let trial_conversations = self.database.transaction(self.access, |connection| {
            connection.script(connection.dialect().overwrite_deleted)?;
            connection.allow_long_transaction(Duration::from_mins(5))?;
            let selection = trials::Selection {
                app: erasure.app.as_deref(),
                conversation: erasure.conversation.as_deref(),
            };
            let count = selection.count(connection)?;
            if self.access == Access::Write {
                selection.delete(connection)?;
                if count > 0 {
                    self.note_change(connection)?;
                }
                if let (Some(app), None) = (selection.app, selection.conversation) {
                    message_batches::forget_app(connection, app)?;
                }
            }
            Ok(count)
        })?;
        let changes = self.rewrite(&periods, &mut erasure)?;
        if self.access == Access::Write {
            self.database.transaction(self.access, |connection| {
                connection.allow_long_transaction(Duration::from_mins(5))?;
                connection.keep_writers_out()?;
                conversations::delete(connection, erasure.app.as_deref(), erasure.conversation.as_deref())
            })?;
        }
        Ok(Erased { changes, trial_conversations, has_expired: horizon > 0 })
    }

    fn hours_of(&self, conversation: &str, horizon: i64) -> Result<Vec<Range<i64>>> {
        let (calendar, mut hours) = (self.calendar()?, Vec::new());
        // The second condition is that of the partial index.
        let sql =
            "SELECT time_us FROM ptc_records WHERE conversation = $1 AND conversation <> '' ORDER BY time_us";
        self.database.transaction(Access::Read, |connection| {
            connection.query(sql, &[Value::Text(conversation)], &mut |row| {
                let hour = segments::widen(&calendar, &calendar.span(row.integer()?, Unit::Hour), horizon);
                hours.extend((hours.last() != Some(&hour)).then_some(hour));
                Ok(())
            })
        })?;
        Ok(hours)
    }
}

impl Edit for Erasure {
    fn record(&mut self, record: &mut StoredRecord) -> bool {
        let is_other = |erased: &Option<Name>, name| erased.as_ref().is_some_and(|erased| erased != name);
        is_other(&self.app, &record.detail.app) || is_other(&self.conversation, &record.conversation)
    }

    /// Totals do not tell conversations apart.
    fn totals(&mut self, rows: &mut Vec<Row>) {
        rows.retain(|(key, _)| self.conversation.is_some() || Some(&key.app) != self.app.as_ref());
    }
}
