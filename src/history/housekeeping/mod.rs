//! What the `history` commands do to a database, also beside running gateways. It all blocks.

mod copy;
mod delete;
mod reprice;
mod rewrite;

pub use self::{
    copy::{CopyError, copy},
    delete::{Erased, Erasure},
    reprice::{RepriceOptions, Repriced},
    rewrite::Changes,
};
use super::{
    calendar::Calendar,
    database::{
        Access, Connection, Database, Value,
        schema::{self, SCHEMA_VERSION},
    },
    error::{HistoryError, Result},
};
use crate::config::{HistoryLocation, Settings};

/// Takes how much is done, and how much there is in all.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

pub struct Housekeeper<'a> {
    database: Database,
    /// With `Read`, it only finds what would change.
    access: Access,
    settings: &'a Settings,
    progress: Progress<'a>,
    /// Its id in `ptc_writers`.
    writer: i64,
}

impl<'a> Housekeeper<'a> {
    pub fn open(
        location: &HistoryLocation,
        writes: bool,
        settings: &'a Settings,
        progress: Progress<'a>,
    ) -> Result<Self> {
        // A writer would create a history where there is none, and would migrate one that old replicas still use.
        if Database::new(location.clone(), Access::Read).transaction(Access::Read, schema::check_version)?
            < SCHEMA_VERSION
        {
            let advice = "the history is from an earlier release. Start a gateway of this one on it first";
            return Err(HistoryError::BadRequest(advice.to_owned()));
        }
        let access = if writes { Access::Write } else { Access::Read };
        Ok(Self {
            database: Database::new(location.clone(), access),
            access,
            settings,
            progress,
            writer: fastrand::i64(..),
        })
    }

    /// So that `copy` does not take the history for an earlier state of itself. The history's clock hardly moves.
    fn note_change(&self, connection: &mut dyn Connection) -> Result<()> {
        let sql = "INSERT INTO ptc_writers (id, batch, bytes, written_us)
            SELECT $1, 1, 0, COALESCE((SELECT MAX(written_us) FROM ptc_writers), forgotten_us) + 1 FROM ptc_expiry
            WHERE TRUE ON CONFLICT (id) DO UPDATE SET batch = ptc_writers.batch + 1";
        connection.execute(sql, &[Value::Integer(self.writer)])
    }

    fn calendar(&self) -> Result<Calendar> {
        self.database.transaction(Access::Read, |db| Calendar::load(db, &self.settings.history.time_zone))
    }
}
