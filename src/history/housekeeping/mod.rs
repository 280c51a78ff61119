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
    database::{Access, Database},
    error::Result,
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
}

impl<'a> Housekeeper<'a> {
    pub fn open(
        location: &HistoryLocation,
        writes: bool,
        settings: &'a Settings,
        progress: Progress<'a>,
    ) -> Result<Self> {
        // A writer would create a history where there is none.
        Database::new(location.clone(), Access::Read).transaction(Access::Read, |_| Ok(()))?;
        let access = if writes { Access::Write } else { Access::Read };
        Ok(Self { database: Database::new(location.clone(), access), access, settings, progress })
    }

    fn calendar(&self) -> Result<Calendar> {
        self.database.transaction(Access::Read, |db| Calendar::load(db, &self.settings.history.time_zone))
    }
}
