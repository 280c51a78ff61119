//! A period's totals, for the status page.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Filter, Period, Reader, scan::Grouping, segments::Granularity};
use crate::{
    accounting::{Sums, Totals},
    history::{
        calendar::{Calendar, Unit},
        error::Result,
        time,
    },
};

/// A longer period is charted by the day.
const CHARTED_BY_HOUR: i64 = 10 * time::DAY;
const MAX_NAMES: usize = 2500;

pub struct Summary {
    pub period: Period,
    pub totals: Totals,
    /// The running totals, from zero at the start.
    pub timeline: Vec<(Timestamp, Sums)>,
    pub notes: Vec<String>,
}

impl Reader {
    pub fn summary(&self, period: Period, filter: &Filter) -> Result<Summary> {
        let mut totals = Totals::new(MAX_NAMES);
        let columns = &["app", "team", "outcome", "tool", "rule"];
        let calendar = &self.calendar()?;
        let grouping = Grouping { columns, filter, calendar, coarsest: Granularity::Days };
        let mut scan = self.scan(period, grouping, &mut |_, key, _, sums| totals.add(key, sums))?;
        if totals.is_cut {
            scan.notes
                .push("The period has too many apps and tools to list. Some are summed as \"other\".".into());
        }
        Ok(Summary {
            period: scan.period,
            totals,
            timeline: self.timeline(calendar, scan.period, filter)?,
            notes: scan.notes,
        })
    }

    fn timeline(
        &self,
        calendar: &Calendar,
        period: Period,
        filter: &Filter,
    ) -> Result<Vec<(Timestamp, Sums)>> {
        let (start, end) = (period.micros().start, period.micros().end.min(time::now()));
        let (coarsest, step) = match end - start <= CHARTED_BY_HOUR {
            true => (Granularity::Hours, Unit::Hour),
            false => (Granularity::Days, Unit::Day),
        };
        let mut steps = BTreeMap::<i64, Sums>::new();
        self.scan(
            period,
            Grouping { columns: &["start_us"], filter, calendar, coarsest },
            &mut |time, _, _, sums| {
                *steps.entry(calendar.floor(time, step)).or_default() += sums;
            },
        )?;

        let (mut points, mut sums) = (Vec::new(), Sums::default());
        let mut add_point = |at: i64, sums: &Sums| {
            let at = time::timestamp(at.min(end).max(start));
            if points.last().is_none_or(|(last, _)| *last <= at) {
                points.pop_if(|(last, _)| *last == at);
                points.push((at, sums.clone()));
            }
        };
        if period.since.is_some() {
            add_point(start, &sums);
        }
        for (from, more) in steps {
            add_point(from, &sums);
            sums += &more;
            add_point(calendar.span(from, step).end, &sums);
        }
        add_point(end, &sums);
        Ok(points)
    }
}
