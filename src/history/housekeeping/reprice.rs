//! `history reprice`: gives a period the settings' prices and teams.

use std::collections::{BTreeMap, BTreeSet};

use super::{Changes, Housekeeper, rewrite::Edit};
use crate::{
    accounting::{Repricing, Row},
    history::{
        calendar,
        database::Access,
        error::{HistoryError, Result},
        read::{Period, PeriodQuery, segments},
        record::StoredRecord,
        records, time,
    },
    wire::{Name, sanitize},
};

pub struct RepriceOptions {
    pub period: PeriodQuery,
    /// Leaves the other models' dollars, and all teams, as they are.
    pub only_model: Option<String>,
    /// Without it, only usage that has no team gets one.
    pub moves_teams: bool,
}

pub struct Repriced {
    pub period: Period,
    pub time_zone: String,
    pub changes: Changes,
    /// As in [`Repricing`].
    pub unpriced_models: BTreeSet<Name>,
    pub undecided_tokens: u64,
}

struct Correction<'a> {
    repricing: Repricing<'a>,
    /// By app. Empty for none.
    teams: BTreeMap<Name, Name>,
    moves_teams: bool,
}

impl Housekeeper<'_> {
    pub fn reprice(&self, options: &RepriceOptions) -> Result<Repriced> {
        let calendar = self.calendar()?;
        let period = options.period.resolve(&calendar)?;
        let (times, horizon) = (period.micros(), self.database.transaction(Access::Read, records::horizon)?);
        let whole = segments::widen(&calendar, &times, horizon);
        if whole != times {
            let [horizon, since, until] = [horizon, whole.start, whole.end].map(time::timestamp);
            let until = period.until.map(|_| format!(" --until {until:.0}")).unwrap_or_default();
            return Err(HistoryError::BadRequest(format!(
                "single records before {horizon:.0} have expired, so only whole hours or days can be priced again. \
                 The nearest period is --since {since:.0}{until}"
            )));
        }
        let team = |name: &str| if name.is_empty() { Name::default() } else { sanitize(name) };
        let apps = self.settings.apps.iter().filter(|_| options.only_model.is_none());
        let mut correction = Correction {
            repricing: Repricing::new(&self.settings.prices, options.only_model.as_deref()),
            teams: apps.map(|(name, app)| (sanitize(name), team(&app.team))).collect(),
            moves_teams: options.moves_teams,
        };
        Ok(Repriced {
            period,
            time_zone: calendar::name(calendar.zone_of(&times)).to_owned(),
            changes: self.rewrite(&[times], &mut correction)?,
            unpriced_models: correction.repricing.unpriced_models,
            undecided_tokens: correction.repricing.undecided_tokens as u64,
        })
    }
}

impl Correction<'_> {
    fn correct_team(&self, app: &Name, team: &mut Name) {
        if let Some(current) = self.teams.get(app).filter(|_| team.is_empty() || self.moves_teams) {
            team.clone_from(current);
        }
    }
}

impl Edit for Correction<'_> {
    fn record(&mut self, StoredRecord { detail, .. }: &mut StoredRecord) -> bool {
        self.repricing.record(detail);
        self.correct_team(&detail.app, &mut detail.team);
        true
    }

    fn totals(&mut self, rows: &mut Vec<Row>) {
        self.repricing.totals(rows);
        rows.iter_mut().for_each(|(key, _)| self.correct_team(&key.app, &mut key.team));
    }
}
