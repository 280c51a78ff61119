//! The routes under `/history/`, which the page, `report` and `explain` ask.

use std::{net::SocketAddr, num::NonZeroUsize, sync::Arc};

use clap::ValueEnum;
use http::{Response, StatusCode};
use tokio::{sync::Mutex, task::JoinError};

use super::{
    Status,
    period_status::{PeriodStatus, timeline},
    reply,
};
use crate::{
    body::Body,
    history::{
        ConversationOrder, Dimension, Filter, FindingQuery, HistoryError, Period, PeriodQuery, Plan, Reader,
        Report,
    },
    plan::advise,
    proxy::Gateway,
};

#[derive(Clone)]
pub(super) struct HistoryRoutes {
    gateway: Gateway,
    proxy: SocketAddr,
    /// One question at a time bounds their memory and their threads.
    turn: Arc<Mutex<()>>,
}

#[derive(Default)]
struct Query {
    period: PeriodQuery,
    filter: Filter,
    by: Vec<Dimension>,
    limit: Option<NonZeroUsize>,
    id: String,
    findings: FindingQuery,
    order: ConversationOrder,
    /// From 0.
    page: usize,
    without_advice: bool,
}

type Answer = Result<Response<Body>, HistoryError>;

impl HistoryRoutes {
    pub fn new(gateway: Gateway, proxy: SocketAddr) -> Self {
        Self { gateway, proxy, turn: Arc::default() }
    }

    pub async fn answer(&self, path: &str, query: &str) -> Response<Body> {
        let route: fn(&Self, &Reader, Period, &Query) -> Answer = match path {
            "/history/report.json" => {
                |_, reader, period, query| Ok(reply::json(&query.report(reader, period)?))
            }
            "/history/report.csv" => {
                |_, reader, period, query| Ok(reply::csv(query.report(reader, period)?.to_csv()))
            }
            "/history/findings.json" => |_, reader, period, query| {
                Ok(reply::json(&reader.findings(period, &query.filter, &query.findings)?))
            },
            "/history/failures.json" => |_, reader, period, query| {
                Ok(reply::json(&reader.failures(period, &query.filter, &query.findings.kind)?))
            },
            "/history/conversations.json" => |_, reader, period, query| {
                Ok(reply::json(&reader.conversations(period, &query.filter, query.order, query.page)?))
            },
            // `null` for an unknown id, since a 404 means that the route is unknown.
            "/history/explain.json" => |_, reader, _, query| {
                Ok(reply::json(&reader.explain(&query.id, query.filter.app.as_deref())?))
            },
            "/history/plan.json" => |this, reader, period, _| Ok(reply::json(&this.plan(reader, period)?)),
            "/history/trials.json" => |_, reader, period, _| Ok(reply::json(&reader.trials(period)?)),
            "/history/status.json" => Self::status,
            _ => return reply::text(StatusCode::NOT_FOUND, "Not found."),
        };
        let query = match Query::parse(query) {
            Ok(query) => query,
            Err(mistake) => return reply::text(StatusCode::BAD_REQUEST, &mistake),
        };
        let Some(answer) =
            self.read(move |this, reader| route(this, reader, reader.period(query.period)?, &query)).await
        else {
            return reply::text(StatusCode::NOT_FOUND, "This gateway keeps no history.");
        };
        match answer {
            Ok(Ok(response)) => response,
            Ok(Err(error)) if error.is_bad_request() => {
                reply::text(StatusCode::BAD_REQUEST, &error.to_string())
            }
            Ok(Err(error)) => {
                reply::text(StatusCode::SERVICE_UNAVAILABLE, &format!("cannot read the history: {error}"))
            }
            Err(_) => reply::text(StatusCode::INTERNAL_SERVER_ERROR, "reading the history failed on a bug"),
        }
    }

    pub fn is_up(&self) -> bool {
        self.gateway.history().is_some_and(|history| history.stats().is_up)
    }

    /// `None` if the gateway keeps no history.
    pub async fn read<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&Self, &Reader) -> Result<T, HistoryError> + Send + 'static,
    ) -> Option<Result<Result<T, HistoryError>, JoinError>> {
        let history = self.gateway.history()?.clone();
        let (this, turn) = (self.clone(), self.turn.clone().lock_owned().await);
        let answer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            ask(&this, &history.reader())
        });
        Some(answer.await)
    }

    pub fn plan(&self, reader: &Reader, period: Period) -> Result<Plan, HistoryError> {
        reader.plan(period, self.gateway.initial_settings(), &self.gateway.policy().prices)
    }

    fn status(&self, reader: &Reader, period: Period, query: &Query) -> Answer {
        let summary = reader.summary(period, &query.filter)?;
        let advice = if query.without_advice { Vec::new() } else { advise(&self.plan(reader, period)?.apps) };
        let status = Status::new(&self.gateway, &summary.totals, self.proxy, timeline(&summary), advice);
        Ok(reply::json(&PeriodStatus::new(summary, status)))
    }
}

impl Query {
    fn report(&self, reader: &Reader, period: Period) -> Result<Report, HistoryError> {
        reader.report(period, &self.filter, &self.by, self.limit)
    }

    /// A parameter with an empty value counts as absent, since that is how a form sends it.
    fn parse(text: &str) -> Result<Self, String> {
        let mut query = Self::default();
        for (name, value) in form_urlencoded::parse(text.as_bytes()).filter(|(_, value)| !value.is_empty()) {
            let named = |mistake: String| format!("{}: {mistake}", name.escape_debug());
            let number =
                || value.parse::<NonZeroUsize>().map_err(|_| named("expected a number from 1".to_owned()));
            match (&*name, &*value) {
                ("id", _) => query.id = value.to_string(),
                // PostgreSQL takes no such text.
                _ if value.contains('\0') => return Err(named("expected no NUL".to_owned())),
                ("since", _) => query.period.since = Some(value.parse().map_err(named)?),
                ("until", _) => query.period.until = Some(value.parse().map_err(named)?),
                ("app", name) => query.filter.app = Some(name.into()),
                ("team", name) => query.filter.team = Some(name.into()),
                ("model", name) => query.filter.model = Some(name.into()),
                ("tool", name) => query.filter.tool = Some(name.into()),
                ("by", _) => {
                    let dimensions = value.split(',').map(choice);
                    query.by = dimensions.collect::<Result<_, _>>().map_err(named)?;
                }
                ("limit", _) => query.limit = Some(number()?),
                ("page", _) => query.page = number()?.get() - 1,
                ("sort", _) => query.order = choice(&value).map_err(named)?,
                ("kind", name) => query.findings.kind = Some(name.into()),
                ("before", _) => query.findings.before = Some(value.parse().map_err(named)?),
                ("only", "failures") => query.findings.only_failures = true,
                ("advice", "none") => query.without_advice = true,
                _ => {
                    return Err(named(
                        "expected since, until, app, team, model, tool, by, limit, sort, page, id, kind, before, \
                         only=failures or advice=none".to_owned(),
                    ));
                }
            }
        }
        Ok(query)
    }
}

fn choice<T: ValueEnum>(name: &str) -> Result<T, String> {
    T::from_str(name, false).map_err(|_| {
        let choices = T::value_variants()
            .iter()
            .filter_map(|choice| Some(choice.to_possible_value()?.get_name().to_owned()));
        format!("expected one of {}", Vec::from_iter(choices).join(", "))
    })
}
