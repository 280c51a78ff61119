//! A period's cost and estimated saving, by any dimensions.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
    num::NonZeroUsize,
};

use serde::{Deserialize, Serialize};

use super::{Dimension, Filter, NO_NAME, Period, Reader, scan::Grouping, segments::Granularity};
use crate::{
    accounting::{Amount, CacheMisses, Sums, describe_prices},
    history::{
        calendar,
        error::{HistoryError, Result},
    },
    wire::Name,
};

const MAX_MODELS_NAMED: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub period: Period,
    /// In which the period's last day began.
    pub time_zone: String,
    /// Those that the bill is at, in words. Empty if nothing has a price.
    pub prices: String,
    pub by: Vec<Dimension>,
    /// By month and day, if those are dimensions, and then the dearest first.
    pub rows: Vec<ReportRow>,
    pub total: Figures,
    /// By app and cause, whatever the dimensions are.
    pub cache_misses: Vec<CacheMisses>,
    pub unpriced_models: Vec<Name>,
    /// What a reader must know to trust the figures.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ReportRow {
    #[serde(flatten)]
    pub group: Group,
    #[serde(flatten)]
    pub figures: Figures,
}

macro_rules! group {
    ($($field:ident: $dimension:ident,)*) => {
        /// Has the report's dimensions. A name that does not apply is empty.
        #[derive(Default, Serialize, Deserialize)]
        pub struct Group { $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<Name>,)* }

        impl Group {
            fn set(&mut self, dimension: Dimension, name: Name) {
                match dimension { $(Dimension::$dimension => self.$field = Some(name),)* }
            }

            pub fn get(&self, dimension: Dimension) -> &str {
                match dimension { $(Dimension::$dimension => self.$field.as_deref().unwrap_or(""),)* }
            }
        }
    };
}

group! { month: Month, day: Day, team: Team, app: App, key: Key, model: Model, tool: Tool, conversation: Conversation, }

/// In the order of the CSV's columns. Dollars are `None` where none of them are known.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Figures {
    pub requests: u64,
    pub billed_usd: Option<f64>,
    pub unpriced_tokens: u64,
    pub estimated_net_usd: Option<f64>,
    pub estimated_net_usd_low: Option<f64>,
    pub estimated_net_usd_high: Option<f64>,
    pub refused_requests: u64,
    pub unmetered_requests: u64,
    /// Cached ones included.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub web_searches: u64,
    pub programmatic_results: u64,
    pub direct_results: u64,
    pub estimated_responses: u64,
    /// Those of them that are in the estimated tokens, but not in the dollars.
    pub estimated_unpriced_responses: u64,
    pub estimated_net_tokens: i64,
    pub estimated_net_tokens_low: i64,
    pub estimated_net_tokens_high: i64,
    pub estimated_container_usd: f64,
    pub cache_misses: u64,
    /// Those of them that are in the estimated tokens, but not in the dollars.
    pub unpriced_cache_misses: u64,
    pub estimated_cache_miss_tokens: u64,
    pub estimated_cache_miss_usd: Option<f64>,
    /// These two are not in `billed_usd`.
    pub customer_usd: f64,
    pub priority_tier_usd: f64,
}

impl Figures {
    pub(super) fn new(sums: &Sums) -> Self {
        let is_unknown = sums.billed_usd == 0.0 && sums.unpriced_tokens + sums.unmetered_requests > 0.0;
        let is_unpriced =
            sums.estimated_responses > 0.0 && sums.estimated_unpriced_responses >= sums.estimated_responses;
        let (net, usd) = (sums.net(), |end: Amount| (!is_unpriced).then_some(end.usd));
        Self {
            requests: sums.requests as u64,
            billed_usd: (!is_unknown).then_some(sums.billed_usd),
            unpriced_tokens: sums.unpriced_tokens as u64,
            estimated_net_usd: usd(net.central),
            estimated_net_usd_low: usd(net.low),
            estimated_net_usd_high: usd(net.high),
            refused_requests: sums.refused_requests as u64,
            unmetered_requests: sums.unmetered_requests as u64,
            input_tokens: sums.input_tokens() as u64,
            cache_read_tokens: sums.cache_read_tokens as u64,
            cache_write_tokens: sums.cache_write_tokens() as u64,
            output_tokens: sums.output_tokens as u64,
            web_searches: sums.web_searches as u64,
            programmatic_results: sums.programmatic_results as u64,
            direct_results: sums.direct_results as u64,
            estimated_responses: sums.estimated_responses as u64,
            estimated_unpriced_responses: sums.estimated_unpriced_responses as u64,
            estimated_net_tokens: net.central.tokens.round() as i64,
            estimated_net_tokens_low: net.low.tokens.round() as i64,
            estimated_net_tokens_high: net.high.tokens.round() as i64,
            estimated_container_usd: sums.estimated_container_usd,
            cache_misses: sums.cache_misses as u64,
            unpriced_cache_misses: sums.unpriced_cache_misses as u64,
            estimated_cache_miss_tokens: sums.estimated_cache_miss_tokens as u64,
            estimated_cache_miss_usd: (sums.unpriced_cache_misses < sums.cache_misses.max(1.0))
                .then_some(sums.estimated_cache_miss_usd),
            customer_usd: sums.customer_usd,
            priority_tier_usd: sums.priority_tier_usd,
        }
    }

    /// What rows are sorted by. Sums of floats are rounded, so that equal bills go by their names.
    fn cost(&self) -> (f64, u64) {
        let usd = self.billed_usd.unwrap_or(0.0) + self.customer_usd + self.priority_tier_usd;
        ((usd * 1e9).round(), self.unpriced_tokens)
    }

    /// The API bills a request and not a tool, so a tool's part of the bill is not known. The rows without a tool have
    /// the bill, and the tools have all of the estimate.
    fn of_group(tool: Option<&str>, sums: &Sums) -> Self {
        match tool {
            None => Self::new(sums),
            Some("" | NO_NAME) => Self::new(&Sums {
                estimated_responses: 0.0,
                estimated_unpriced_responses: 0.0,
                ..sums.clone()
            }),
            Some(_) => Self { billed_usd: None, ..Self::new(&sums.as_tool()) },
        }
    }
}

impl Reader {
    /// With `limit`, only so many of the dearest rows are listed.
    pub fn report(
        &self,
        period: Period,
        filter: &Filter,
        by: &[Dimension],
        limit: Option<NonZeroUsize>,
    ) -> Result<Report> {
        let first_mentions =
            by.iter().enumerate().filter(|(position, dimension)| !by[..*position].contains(dimension));
        let by: Vec<_> = first_mentions.map(|(_, dimension)| *dimension).collect();
        let columns = by.iter().filter_map(|dimension| dimension.column());
        let columns: Vec<_> = columns.chain(["app", "rule"]).collect();
        let coarsest =
            if by.contains(&Dimension::Conversation) { Granularity::Records } else { Granularity::Days };
        let calendar = &self.calendar()?;
        let mut groups = BTreeMap::<Vec<Name>, Sums>::new();
        let mut misses = BTreeMap::<_, Sums>::new();
        let (mut unpriced_models, mut prices) = (BTreeSet::new(), BTreeSet::new());
        let mut scan = self.scan(
            period,
            Grouping { columns: &columns, filter, calendar, coarsest },
            &mut |time, key, conversation, sums| {
                if sums.unpriced_tokens > 0.0 && unpriced_models.len() < MAX_MODELS_NAMED {
                    unpriced_models.insert(key.model.clone());
                }
                prices.extend((sums.usd() > 0.0).then(|| key.prices.clone()));
                let cause = (key.app.clone(), key.rule.clone());
                if key.miss_cause().is_some() && (misses.len() < self.max_rows || misses.contains_key(&cause))
                {
                    *misses.entry(cause).or_default() += sums;
                }
                if groups.len() <= self.max_rows {
                    *groups
                        .entry(by.iter().map(|by| by.value(calendar, time, key, conversation)).collect())
                        .or_default() += sums;
                }
            },
        )?;
        if groups.len() > self.max_rows {
            return Err(HistoryError::TooManyRows(self.max_rows));
        }
        let (mut rows, mut total) = (Vec::new(), Sums::default());
        for (names, sums) in groups {
            total += &sums;
            let mut group = Group::default();
            by.iter().zip(names).for_each(|(&dimension, name)| group.set(dimension, name));
            let figures = Figures::of_group(group.tool.as_deref().or(filter.tool.as_deref()), &sums);
            // A missed deadline or a drop can open a group that has nothing to report.
            if sums.requests
                + sums.tool_requests
                + sums.input_tokens()
                + sums.output_tokens
                + sums.web_searches
                > 0.0
            {
                rows.push(ReportRow { group, figures });
            }
        }
        rows.sort_by(|one, other| {
            other.figures.cost().partial_cmp(&one.figures.cost()).unwrap_or(Ordering::Equal)
        });
        if let Some(limit) = limit.map(NonZeroUsize::get).filter(|&limit| limit < rows.len()) {
            scan.notes.push(format!("Only the dearest {limit} of {} rows are listed.", rows.len()));
            rows.truncate(limit);
        }
        rows.sort_by_cached_key(|row| [row.group.month.clone(), row.group.day.clone()]);
        let total = Figures::of_group(filter.tool.as_deref(), &total);
        Ok(Report {
            period: scan.period,
            time_zone: calendar::name(calendar.zone_of(&scan.period.micros())).to_owned(),
            prices: describe_prices(&prices),
            by,
            rows,
            total,
            cache_misses: CacheMisses::list(&misses),
            unpriced_models: unpriced_models.into_iter().collect(),
            notes: scan.notes,
        })
    }
}
