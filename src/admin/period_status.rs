//! `/history/status.json`: the status for a period, with what only the history knows.

use jiff::{Timestamp, civil::Date};
use serde::Serialize;

use super::{Status, StatusFigures, timeline::Point};
use crate::{
    accounting::Sums,
    history::{Interval, Period, Summary},
    wire::Name,
};

#[derive(Serialize)]
pub(super) struct PeriodStatus {
    #[serde(flatten)]
    period: Period,
    notes: Vec<String>,
    #[serde(flatten)]
    status: Status,
    models: Vec<ModelStatus>,
    /// Days, hours or less, by the period's length. Those without records are left out.
    intervals: Vec<IntervalStatus>,
}

#[derive(Serialize)]
struct ModelStatus {
    /// Empty for requests that named none.
    model: Name,
    requests: u64,
    #[serde(flatten)]
    total: StatusFigures,
}

#[derive(Serialize)]
struct IntervalStatus {
    since: Timestamp,
    until: Timestamp,
    date: Option<Date>,
    requests: u64,
    billed_usd: f64,
    unpriced_tokens: u64,
    unmetered_requests: u64,
}

impl PeriodStatus {
    pub fn new(Summary { period, notes, models, intervals, .. }: Summary, status: Status) -> Self {
        let models = models.into_iter().filter(|(_, sums)| sums.requests > 0.0 || sums.has_usage());
        let of_model = |(model, sums): (Name, Sums)| ModelStatus {
            model,
            requests: sums.requests as u64,
            total: StatusFigures::new(&sums),
        };
        let of_interval = |Interval { times, date, sums }| IntervalStatus {
            since: times.start,
            until: times.end,
            date,
            requests: sums.requests as u64,
            billed_usd: sums.billed_usd,
            unpriced_tokens: sums.unpriced_tokens as u64,
            unmetered_requests: sums.unmetered_requests as u64,
        };
        let intervals = intervals.into_iter().map(of_interval).collect();
        Self { period, notes, status, models: models.map(of_model).collect(), intervals }
    }
}

/// The running totals, from zero at the start.
pub(super) fn timeline(Summary { period, intervals, .. }: &Summary) -> Vec<Point> {
    let end = period.until.unwrap_or(Timestamp::MAX).min(Timestamp::now());
    let (mut points, mut sums) = (Vec::<Point>::new(), Sums::default());
    let mut add_point = |at: Timestamp, sums: &Sums| {
        let at = at.min(end).max(period.since.unwrap_or(Timestamp::MIN));
        points.pop_if(|last| last.at == at);
        points.push(Point::new(at, sums));
    };
    period.since.into_iter().for_each(|start| add_point(start, &sums));
    for interval in intervals {
        add_point(interval.times.start, &sums);
        sums += &interval.sums;
        add_point(interval.times.end, &sums);
    }
    add_point(end, &sums);
    points
}
