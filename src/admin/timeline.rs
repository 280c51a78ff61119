//! The running totals over time, for the status page's chart.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::proxy::Gateway;

const MAX_POINTS: usize = 240;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Point {
    pub at: Timestamp,
    pub billed_usd: f64,
    pub estimated_net_usd: f64,
    pub estimated_net_tokens: f64,
}

pub(super) struct Timeline {
    gateway: Gateway,
    points: Mutex<Vec<Point>>,
}

impl Timeline {
    /// Whenever it is full it halves its resolution, so it always reaches back to the start.
    pub fn start(gateway: Gateway) -> Arc<Self> {
        let points = Mutex::new(vec![now(&gateway)]);
        let timeline = Arc::new(Self { gateway, points });
        let sampled = timeline.clone();
        tokio::spawn(async move {
            let mut interval = Duration::from_secs(1);
            loop {
                tokio::time::sleep(interval).await;
                let mut points = sampled.points.lock().unwrap_or_else(PoisonError::into_inner);
                points.push(now(&sampled.gateway));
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
        let mut points = self.points.lock().unwrap_or_else(PoisonError::into_inner).clone();
        points.push(now(&self.gateway));
        points
    }
}

fn now(gateway: &Gateway) -> Point {
    let mut point =
        Point { at: Timestamp::now(), billed_usd: 0.0, estimated_net_usd: 0.0, estimated_net_tokens: 0.0 };
    for figures in gateway.state.metrics.billing.figures() {
        point.billed_usd += figures.usd;
        point.estimated_net_usd += figures.avoided.usd - figures.overhead.usd;
        point.estimated_net_tokens += figures.avoided.tokens - figures.overhead.tokens;
    }
    point
}
