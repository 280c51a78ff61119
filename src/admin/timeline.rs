//! The running totals over time, for the status page's chart.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::SharedTotals;
use crate::accounting::{AmountRange, Sums};

const MAX_POINTS: usize = 240;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Point {
    pub at: Timestamp,
    pub billed_usd: f64,
    pub estimated_net_usd: f64,
    pub estimated_net_tokens: f64,
    pub estimated_net_usd_low: f64,
    pub estimated_net_usd_high: f64,
    pub estimated_net_tokens_low: f64,
    pub estimated_net_tokens_high: f64,
}

pub(super) struct Timeline {
    totals: SharedTotals,
    points: Mutex<Vec<Point>>,
}

impl Timeline {
    /// Whenever it is full it halves its resolution, so it always reaches back to the start.
    pub fn start(totals: SharedTotals) -> Arc<Self> {
        let points = Mutex::new(vec![now(&totals)]);
        let timeline = Arc::new(Self { totals, points });
        let sampled = timeline.clone();
        tokio::spawn(async move {
            let mut interval = Duration::from_secs(1);
            loop {
                tokio::time::sleep(interval).await;
                let mut points = sampled.points.lock();
                points.push(now(&sampled.totals));
                if points.len() > MAX_POINTS {
                    *points = points.iter().copied().step_by(2).collect();
                    interval *= 2;
                }
            }
        });
        timeline
    }

    /// From the start up to this moment.
    pub fn points(&self) -> Vec<Point> {
        let mut points = self.points.lock().clone();
        points.push(now(&self.totals));
        points
    }
}

fn now(totals: &SharedTotals) -> Point {
    Point::new(Timestamp::now(), &totals.lock().all)
}

impl Point {
    pub(super) fn new(at: Timestamp, all: &Sums) -> Self {
        let AmountRange { low, central, high } = all.net();
        Self {
            at,
            billed_usd: all.billed_usd,
            estimated_net_usd: central.usd,
            estimated_net_tokens: central.tokens,
            estimated_net_usd_low: low.usd,
            estimated_net_usd_high: high.usd,
            estimated_net_tokens_low: low.tokens,
            estimated_net_tokens_high: high.tokens,
        }
    }
}
