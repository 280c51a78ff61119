//! Finds room for a request's body: in the body budget, and under the memory limit.
//!
//! A body whose size is not known, because it is chunked or gzipped, takes room as it grows. Many of those
//! could fill the budget with none complete. So together they may hold only part of it, and one at a time
//! may outgrow that part. That one always finds room in the end. Their size shows only at their end, so an
//! ordinary one can wait behind many large ones.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, timeout};

use super::{
    blocking::BlockingPool,
    budget::{Budget, Lease},
    memory::{Expected, MemoryLimit},
};
use crate::config::Settings;

const GUNZIPS_AT_ONCE: usize = 4;

/// What all of a gateway's request bodies share.
pub(super) struct BodyLimits {
    pub max_body: usize,
    pub max_wait: Duration,
    /// No body may go on before all of it is in memory, since the gateway signs.
    pub holds_all: bool,
    pub gunzip_pool: BlockingPool,
    memory: Arc<MemoryLimit>,
    budget: Arc<Budget>,
    /// The part of it that bodies of unknown size may hold.
    growing: Arc<Budget>,
    /// A budget of one.
    outgrowing: Arc<Budget>,
}

impl BodyLimits {
    pub fn new(settings: &Settings, memory: Arc<MemoryLimit>) -> Self {
        let (max_body, reserve) = (settings.limits.body, settings.limits.body_budget / 16);
        // The reserve keeps ordinary requests from waiting behind large ones.
        let budget = Budget::with_reserve(settings.limits.body_budget, reserve);
        // Half of what the largest body leaves, since that may have a gzipped original too.
        let part = budget.largest_lease().saturating_sub(max_body) / 2;
        let growing = Budget::with_reserve(part, reserve.min(part));
        let (max_wait, holds_all) = (settings.limits.budget_wait, settings.upstream.signs());
        let (gunzip_pool, outgrowing) = (BlockingPool::new(GUNZIPS_AT_ONCE), Budget::new(1));
        Self { max_body, max_wait, holds_all, gunzip_pool, memory, budget, growing, outgrowing }
    }
}

pub(super) struct NoRoom;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Final,
    MayGrow,
}

/// One body's claim while it is read. Its buffers' own leases outlive this.
pub(super) struct Reservation<'a> {
    limits: &'a BodyLimits,
    /// The sum of its buffers' leases.
    held: usize,
    growing: Lease,
    outgrowing: Lease,
    pub unfilled: Expected,
    pub waited: Duration,
}

impl<'a> Reservation<'a> {
    pub fn new(limits: &'a BodyLimits) -> Self {
        let (held, growing, outgrowing, unfilled, waited) = Default::default();
        Self { limits, held, growing, outgrowing, unfilled, waited }
    }

    /// For more room for a body that has this lease already.
    pub fn beside(limits: &'a BodyLimits, lease: &Lease) -> Self {
        Self { held: lease.bytes(), ..Self::new(limits) }
    }

    /// Makes the lease of one of its buffers cover `bytes`. All its waits together have one limit.
    pub async fn grow(&mut self, lease: &mut Lease, bytes: usize, size: Size) -> Result<(), NoRoom> {
        let (limits, started) = (self.limits, Instant::now());
        let more = bytes.saturating_sub(lease.bytes());
        // A body that is larger than the budget may have all of it.
        let leased = more.min(limits.budget.largest_lease() - self.held);
        let found = timeout(limits.max_wait.saturating_sub(self.waited), async {
            if size == Size::MayGrow && self.outgrowing.bytes() == 0 {
                tokio::select! {
                    biased;
                    () = limits.growing.grow(&mut self.growing, self.held + leased) => {}
                    () = limits.outgrowing.grow(&mut self.outgrowing, 1) => self.growing = Lease::default(),
                }
            }
            limits.budget.grow(lease, lease.bytes() + leased).await;
            limits.memory.expect(more)
        });
        let expected = found.await;
        self.waited += started.elapsed();
        self.unfilled = expected.ok().flatten().ok_or(NoRoom)?;
        self.held += leased;
        Ok(())
    }

    /// Whether others wait for what it holds.
    pub fn is_wanted(&self) -> bool {
        self.limits.budget.is_contended() || self.growing.is_wanted() || self.outgrowing.is_wanted()
    }
}
