//! Where `report`, `explain` and `plan` get the history from: a running gateway, or the database itself.

use std::{fmt::Display, net::SocketAddr, num::NonZeroUsize};

use clap::Args;
use http::StatusCode;
use serde::de::DeserializeOwned;
use tower::BoxError;

use super::{
    BadInput, SettingsFlag,
    admin_client::{self, ErrorStatus},
};
use crate::{
    config::{HistoryLocation, Settings},
    history::{
        self, Dimension, Explanation, Filter, HistoryError, PeriodQuery, Plan, Reader, Report, TimeQuery,
        TrialResult,
    },
    server::dialable,
};

#[derive(Args)]
pub(super) struct SourceFlags {
    /// The gateway's admin port [default: 127.0.0.1:9787]
    #[arg(long, value_name = "ADDRESS", conflicts_with = "history")]
    admin_listen: Option<String>,
    /// Read this database, with no gateway running. Without a URL, the one that the settings name
    #[arg(long, value_name = "URL", num_args = 0..=1)]
    history: Option<Option<String>>,
    #[command(flatten)]
    settings: SettingsFlag,
}

pub(super) enum HistorySource {
    Gateway(SocketAddr),
    Database(HistoryLocation, Reader, Box<Settings>),
}

impl SourceFlags {
    pub fn resolve(self) -> Result<HistorySource, BoxError> {
        let reads_database = self.history.is_some();
        let flags = [
            ("--admin-listen", "server.admin_listen", self.admin_listen),
            ("--history", "history.url", self.history.flatten()),
        ];
        let settings = self.settings.sources(&flags).load()?;
        if !reads_database {
            return Ok(HistorySource::Gateway(dialable(settings.server.admin_listen)));
        }
        let location = lasting_location(&settings)?;
        Ok(HistorySource::Database(location.clone(), Reader::open(location, &settings), Box::new(settings)))
    }
}

impl HistorySource {
    pub fn report(
        &self,
        period: PeriodQuery,
        filter: &Filter,
        by: &[Dimension],
        limit: Option<NonZeroUsize>,
    ) -> Result<Report, BoxError> {
        let names: Vec<_> = by.iter().map(|dimension| dimension.as_str()).collect();
        let query = [
            &query(period)[..],
            &Vec::from_iter(filter.names().map(|(parameter, name)| (parameter, name.to_owned()))),
            &[("by", names.join(",")), ("limit", limit.map(|it| it.to_string()).unwrap_or_default())],
        ]
        .concat();
        self.ask("/history/report.json", &query, |reader, _| {
            reader.report(reader.period(period)?, filter, by, limit)
        })
    }

    pub fn trials(&self, period: PeriodQuery) -> Result<Vec<TrialResult>, BoxError> {
        self.ask("/history/trials.json", &query(period), |reader, _| reader.trials(reader.period(period)?))
    }

    pub fn plan(&self, period: PeriodQuery) -> Result<Plan, BoxError> {
        self.ask("/history/plan.json", &query(period), |reader, settings| {
            reader.plan(reader.period(period)?, settings, &settings.prices)
        })
    }

    pub fn explain(&self, id: &str, app: Option<&str>) -> Result<Option<Explanation>, BoxError> {
        let query = [("id", id.to_owned()), ("app", app.unwrap_or_default().to_owned())];
        self.ask("/history/explain.json", &query, |reader, _| reader.explain(id, app))
    }

    fn ask<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, String)],
        read: impl FnOnce(&Reader, &Settings) -> Result<T, HistoryError>,
    ) -> Result<T, BoxError> {
        let admin = match self {
            Self::Database(location, reader, settings) => {
                return read(reader, settings)
                    .map_err(|error| failure(error, format_args!("cannot read {location}")));
            }
            Self::Gateway(admin) => admin,
        };
        admin_client::get(*admin, path, query).map_err(|error| {
            BoxError::from(match error.downcast_ref::<ErrorStatus>() {
                Some(answer) if answer.status == StatusCode::BAD_REQUEST => {
                    return BadInput(answer.message.clone()).into();
                }
                Some(answer) if answer.status == StatusCode::NOT_FOUND => {
                    format!("no history at {admin}: it is not a gateway's admin port")
                }
                Some(answer) => answer.message.clone(),
                None => format!(
                    "no history from {admin}: {error}\nIs a gateway running there? To read the database \
                     without one, add --history."
                ),
            })
        })
    }
}

pub(super) fn lasting_location(settings: &Settings) -> Result<HistoryLocation, BoxError> {
    match history::location(settings)? {
        HistoryLocation::Memory => Err(BadInput(
            "only its own gateway can read a history in memory; ask that, without --history".to_owned(),
        )
        .into()),
        location => Ok(location),
    }
}

pub(super) fn failure(error: HistoryError, attempt: impl Display) -> BoxError {
    match error.is_bad_request() {
        true => BadInput(error.to_string()).into(),
        false => format!("{attempt}: {error}").into(),
    }
}

fn query(period: PeriodQuery) -> [(&'static str, String); 2] {
    let text = |time: Option<TimeQuery>| time.map(|time| time.to_string()).unwrap_or_default();
    [("since", text(period.since)), ("until", text(period.until))]
}
