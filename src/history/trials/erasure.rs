//! Erases an app or a conversation from the trials.

use super::{Contribution, TrialResult, definitions};
use crate::history::{
    database::{Connection, Value},
    error::Result,
};

/// Each that is `None` matches any.
pub struct Selection<'a> {
    pub app: Option<&'a str>,
    pub conversation: Option<&'a str>,
}

const MEMBERS: &str =
    "FROM ptc_trial_members WHERE trial IN (SELECT id FROM ptc_trials WHERE $1 IN ('', app))
    AND $2 IN ('', conversation)";

impl Selection<'_> {
    fn parameters(&self) -> [Value<'_>; 2] {
        [self.app, self.conversation].map(|name| Value::Text(name.unwrap_or_default()))
    }

    /// Of its conversations in trials.
    pub fn count(&self, connection: &mut dyn Connection) -> Result<u64> {
        Ok(connection.integer(&format!("SELECT COUNT(*) {MEMBERS}"), &self.parameters())?.unwrap_or(0) as u64)
    }

    pub fn delete(&self, connection: &mut dyn Connection) -> Result<()> {
        connection.keep_writers_out()?;
        self.delete_pending(connection)?;
        let (parameters, mut changed) = (self.parameters(), Vec::new());
        connection.query(&format!("SELECT DISTINCT trial {MEMBERS}"), &parameters, &mut |row| {
            row.integer().map(|trial| changed.push(trial))
        })?;
        connection.execute(
            &format!("DELETE FROM ptc_trial_marks WHERE member IN (SELECT id {MEMBERS})"),
            &parameters,
        )?;
        connection.execute(&format!("DELETE {MEMBERS}"), &parameters)?;
        for trial in changed {
            // A trial is stored with its first conversation, and so goes with its last.
            let unless_used = "NOT EXISTS (SELECT 1 FROM ptc_trial_members WHERE trial = $1)";
            for rows in ["ptc_trials WHERE id", "ptc_trial_savings WHERE trial"] {
                connection.execute(
                    &format!("DELETE FROM {rows} = $1 AND {unless_used}"),
                    &[Value::Integer(trial)],
                )?;
            }
            if let Some(stored) = definitions::all(connection)?.iter().find(|stored| stored.trial.id == trial)
            {
                TrialResult::read(connection, stored)?.publish(connection, trial)?;
            }
        }
        Ok(())
    }

    fn delete_pending(&self, connection: &mut dyn Connection) -> Result<()> {
        let mut ids = Vec::new();
        connection.query("SELECT id, request FROM ptc_trial_pending", &[], &mut |row| {
            let (id, request): (_, Contribution) = (row.integer()?, serde_json::from_str(row.text()?)?);
            let is_selected = self.app.is_none_or(|app| request.app == app)
                && self.conversation.is_none_or(|conversation| request.conversation == conversation);
            ids.extend(is_selected.then_some(Value::Integer(id)));
            Ok(())
        })?;
        ids.into_iter()
            .try_for_each(|id| connection.execute("DELETE FROM ptc_trial_pending WHERE id = $1", &[id]))
    }
}
