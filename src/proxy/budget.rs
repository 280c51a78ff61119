//! A number of bytes that all exchanges share.
//!
//! It is no queue: whoever fits goes at once, and of those who wait, the smallest go first. So a small
//! body never waits for a large one to find room.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Each body may hold this much outside the budget. It is of the order of a connection's own buffers.
pub(super) const ALLOWANCE: usize = 64 * 1024;
/// A body that is sure to need a lease gets less, since thousands may be waiting for theirs.
const FIRST_BYTES: usize = 4 * 1024;

/// How much of a request's body, with this `content-length`, is read before it needs a lease.
pub(super) fn unleased(declared: Option<usize>) -> usize {
    if declared > Some(ALLOWANCE) { FIRST_BYTES } else { ALLOWANCE }
}

pub(super) struct Budget {
    total: usize,
    /// Only leases of up to half of this size may use these last bytes.
    reserve: usize,
    state: Mutex<BudgetState>,
}

struct BudgetState {
    free: usize,
    waiters: BTreeMap<Demand, oneshot::Sender<Lease>>,
    arrivals: u64,
}

/// Ordered as they are served.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Demand {
    must_leave: usize,
    bytes: usize,
    arrival: u64,
}

/// Part of a budget, which returns to it when this is dropped.
#[derive(Default)]
pub(super) struct Lease {
    budget: Option<Arc<Budget>>,
    bytes: usize,
}

impl Budget {
    pub fn new(total: usize) -> Arc<Self> {
        Self::with_reserve(total, 0)
    }

    pub fn with_reserve(total: usize, reserve: usize) -> Arc<Self> {
        let state = Mutex::new(BudgetState { free: total, waiters: BTreeMap::new(), arrivals: 0 });
        Arc::new(Self { total, reserve, state })
    }

    pub fn largest_lease(&self) -> usize {
        self.total - self.reserve
    }

    pub fn is_contended(&self) -> bool {
        !self.state.lock().waiters.is_empty()
    }

    /// Makes a lease cover `bytes` if there is room at once.
    pub fn resize(self: &Arc<Self>, lease: &mut Lease, bytes: usize) -> bool {
        if bytes <= lease.bytes {
            lease.shrink_to(bytes);
            return true;
        }
        let is_granted = self.state.lock().take(self.demand(lease, bytes));
        if is_granted {
            lease.add(self.lease(bytes - lease.bytes));
        }
        is_granted
    }

    /// Makes a lease cover `bytes`, however long that takes. It can be cancelled.
    pub async fn grow(self: &Arc<Self>, lease: &mut Lease, bytes: usize) {
        if self.resize(lease, bytes) {
            return;
        }
        let (sender, receiver) = oneshot::channel();
        let _waiting = {
            let mut state = self.state.lock();
            state.arrivals += 1;
            let demand = Demand { arrival: state.arrivals, ..self.demand(lease, bytes) };
            state.waiters.insert(demand, sender);
            Waiting { budget: self, demand }
        };
        // Room may have come back since the first try.
        self.release(0);
        lease.add(receiver.await.expect("a waiter is removed only by a grant, or by its own future"));
    }

    fn lease(self: &Arc<Self>, bytes: usize) -> Lease {
        Lease { budget: Some(self.clone()), bytes }
    }

    fn demand(&self, lease: &Lease, bytes: usize) -> Demand {
        let must_leave = if bytes > self.reserve / 2 { self.reserve } else { 0 };
        Demand { must_leave, bytes: bytes - lease.bytes, arrival: 0 }
    }

    fn release(self: &Arc<Self>, bytes: usize) {
        let mut state = self.state.lock();
        state.free += bytes;
        let mut granted = Vec::new();
        while let Some((&demand, _)) = state.waiters.first_key_value()
            && state.take(demand)
        {
            granted.extend(state.waiters.pop_first());
        }
        // A lease whose waiter has just left comes straight back, which takes the lock.
        drop(state);
        for (demand, waiter) in granted {
            _ = waiter.send(self.lease(demand.bytes));
        }
    }
}

impl BudgetState {
    fn take(&mut self, demand: Demand) -> bool {
        let fits = self.free >= demand.bytes + demand.must_leave;
        if fits {
            self.free -= demand.bytes;
        }
        fits
    }
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether others wait for room in its budget.
    pub fn is_wanted(&self) -> bool {
        self.bytes > 0 && self.budget.as_ref().is_some_and(|budget| budget.is_contended())
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        if let Some(budget) = self.budget.as_ref().filter(|_| bytes < self.bytes) {
            budget.release(std::mem::replace(&mut self.bytes, bytes) - bytes);
        }
    }

    /// Both are of the same budget, or empty.
    pub fn add(&mut self, mut more: Self) {
        self.bytes += std::mem::take(&mut more.bytes);
        self.budget = more.budget.take().or(self.budget.take());
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

struct Waiting<'a> {
    budget: &'a Budget,
    demand: Demand,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.budget.state.lock().waiters.remove(&self.demand);
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;

    fn taken(budget: &Arc<Budget>, bytes: usize) -> Option<Lease> {
        let mut lease = Lease::default();
        budget.resize(&mut lease, bytes).then_some(lease)
    }

    #[test]
    fn only_small_leases_may_use_the_reserve() {
        let budget = Budget::with_reserve(64, 4);
        assert!(taken(&budget, 61).is_none());
        let _large = taken(&budget, 60).unwrap();
        assert_eq!(
            [3, 2, 2, 1].map(|bytes| taken(&budget, bytes)).map(|lease| lease.is_some()),
            [false, true, true, false]
        );
    }

    #[test]
    fn the_smallest_waiter_goes_first_and_one_that_leaves_takes_nothing_along() {
        let budget = Budget::new(10);
        let (mut held, mut large, mut small) =
            (taken(&budget, 10).unwrap(), Lease::default(), Lease::default());
        {
            let (mut earlier, mut later) =
                (pin!(budget.grow(&mut large, 8)), pin!(budget.grow(&mut small, 2)));
            assert_eq!([(&mut earlier).now_or_never(), (&mut later).now_or_never()], [None, None]);
            held.shrink_to(2);
            assert_eq!([(&mut earlier).now_or_never(), later.now_or_never()], [None, Some(())]);
            // This grants the earlier one its room, which it never collects.
            drop(held);
        }
        assert_eq!((large.bytes(), small.bytes(), budget.is_contended()), (0, 2, false));
        assert!(taken(&budget, 8).is_some() && taken(&budget, 9).is_none());
    }
}
