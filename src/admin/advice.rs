//! The advice in `/status.json`. That route must stay quick and must answer without the database, so it may be given
//! the advice of an earlier plan.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time::timeout;

use super::history::HistoryRoutes;
use crate::{
    history::Period,
    plan::{Advice, advise},
};

const PATIENCE: Duration = Duration::from_secs(5);
/// A plan that took longer than this is kept for so many times as long as it took.
const QUICK: Duration = Duration::from_millis(500);
const KEPT_FOR: u32 = 50;

#[derive(Clone)]
pub(super) struct LatestAdvice {
    history: HistoryRoutes,
    advice: Arc<Mutex<Vec<Advice>>>,
    /// When the next plan is due. It is locked while one is being made.
    due: Arc<tokio::sync::Mutex<Instant>>,
}

impl LatestAdvice {
    pub fn new(history: HistoryRoutes) -> Self {
        Self { history, advice: Arc::default(), due: Arc::new(Instant::now().into()) }
    }

    pub async fn get(&self) -> Vec<Advice> {
        if self.history.is_up()
            && let Ok(due) = self.due.clone().try_lock_owned()
        {
            // In a task of its own, so that a plan which takes longer is there the next time.
            _ = timeout(PATIENCE, tokio::spawn(self.clone().renew(due))).await;
        }
        self.advice.lock().clone()
    }

    async fn renew(self, mut due: tokio::sync::OwnedMutexGuard<Instant>) {
        if *due > Instant::now() {
            return;
        }
        let planned = self.history.read(|routes, reader| {
            let started = Instant::now();
            Ok((advise(&routes.plan(reader, Period::default())?.apps), started.elapsed()))
        });
        if let Some(Ok(Ok((advice, took)))) = planned.await {
            *self.advice.lock() = advice;
            *due = Instant::now() + if took > QUICK { took * KEPT_FOR } else { Duration::ZERO };
        }
    }
}
