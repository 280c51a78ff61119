//! A period's totals, for the status page.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Period, Reader, records, scan::Grouping, segments::Granularity};
use crate::{
    accounting::{Sums, Totals, rows},
    history::{
        database::{Access, Value},
        error::Result,
        time,
    },
};

/// A longer period is charted by the day.
const CHARTED_BY_HOUR: i64 = 10 * time::DAY;
const MAX_NAMES: usize = 2500;
/// Each takes two queries.
const MAX_DEFINITIONS: usize = 100;

const LAST_HOUR: &str = "SELECT start_us FROM ptc_totals
    WHERE hours = 1 AND start_us >= $1 AND start_us < $2 AND app = $3 AND tool = $4 AND direct_results > 0
    ORDER BY start_us DESC LIMIT 1";
const LAST_RECORDS: &str = "WHERE time_us >= $1 AND time_us < $2 AND detail LIKE $3 AND detail LIKE $4
    ORDER BY time_us DESC LIMIT 100";

pub struct Summary {
    pub period: Period,
    pub totals: Totals,
    /// The running totals, from zero at the start.
    pub timeline: Vec<(Timestamp, Sums)>,
    pub notes: Vec<String>,
}

impl Reader {
    pub fn summary(&self, period: Period) -> Result<Summary> {
        let mut totals = Totals::new(MAX_NAMES);
        // By time too, which tells a tool's latest definition from its earlier ones.
        let columns = &["start_us", "app", "team", "outcome", "tool", "rule"];
        let grouping = Grouping { columns, coarsest: Granularity::Days };
        let mut scan = self.scan(period, grouping, &mut |time, key, _, sums| totals.add(time, key, sums))?;
        if totals.is_cut {
            scan.notes
                .push("The period has too many apps and tools to list. Some are summed as \"other\".".into());
        }
        totals.unpriced_models = scan.unpriced_models;
        self.update_definitions(scan.period, &mut totals)?;
        Ok(Summary { period: scan.period, totals, timeline: self.timeline(scan.period)?, notes: scan.notes })
    }

    /// A day's totals do not say whether a definition was fixed or broken on that day. The tool's last records do.
    fn update_definitions(&self, period: Period, totals: &mut Totals) -> Result<()> {
        let obstructed =
            totals.tools.iter_mut().filter_map(|(key, tool)| Some((key, tool.obstructed_at()?, tool)));
        for ((app, name), since, tool) in obstructed.take(MAX_DEFINITIONS) {
            let records = self.database.transaction(Access::Read, |db| {
                let day = [time::floor(since, time::HOUR), period.micros().end.min(since + time::DAY)];
                let parameters = [day.map(Value::Integer), [Value::Text(app), Value::Text(name)]];
                let Some(hour) = db.integer(LAST_HOUR, parameters.as_flattened())? else {
                    return Ok(Vec::new());
                };
                let (hour, patterns) =
                    ([hour, day[1].min(hour + time::HOUR)], [app, name].map(|name| pattern(name)));
                let parameters =
                    [hour.map(Value::Integer), patterns.each_ref().map(|text| Value::Text(text))];
                records::select(db, LAST_RECORDS, parameters.as_flattened())
            })?;
            for record in records {
                for row in rows(&record.detail).filter(|row| row.key.app == app && row.key.tool == name) {
                    tool.update_definition(record.time, &row.sums);
                }
            }
        }
        Ok(())
    }

    fn timeline(&self, period: Period) -> Result<Vec<(Timestamp, Sums)>> {
        let (start, end) = (period.micros().start, period.micros().end.min(time::now()));
        let (coarsest, step) = match end - start <= CHARTED_BY_HOUR {
            true => (Granularity::Hours, time::HOUR),
            false => (Granularity::Days, time::DAY),
        };
        let mut steps = BTreeMap::<i64, Sums>::new();
        self.scan(period, Grouping { columns: &["start_us"], coarsest }, &mut |time, _, _, sums| {
            *steps.entry(time::floor(time, step)).or_default() += sums;
        })?;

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
            add_point(from + step, &sums);
        }
        add_point(end, &sums);
        Ok(points)
    }
}

/// A `LIKE` pattern for JSON that has this string. Only PostgreSQL takes a backslash as an escape, so none is used.
fn pattern(name: &str) -> String {
    format!("%{}%", serde_json::Value::from(name)).replace('\\', "_")
}
