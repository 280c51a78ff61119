use super::{BatchBill, ExchangeRecord, MissedDeadline};

/// Receives a gateway's records. Register one with [`Gateway::add_consumer`](crate::Gateway::add_consumer).
///
/// `exchange` and `missed_deadline` run on the task that serves the traffic, so they must not block: put
/// slow work on a bounded queue. A panic in them is caught and counted, and the traffic goes on.
///
/// A closure that takes an [`&ExchangeRecord`](ExchangeRecord) is a consumer too.
pub trait RecordConsumer: Send + Sync + 'static {
    /// Called exactly once for each exchange, however it ended.
    fn exchange(&self, record: &ExchangeRecord);

    /// Called when paused code has not got a tool's results by its deadline.
    fn missed_deadline(&self, _record: &MissedDeadline) {}

    /// Called on the history's thread when a Message Batch's results add to the bill. Without a history, it never is.
    fn batch_billed(&self, _bill: &BatchBill) {}

    /// Writes out whatever is queued. [`Gateway::flush`](crate::Gateway::flush) calls it on a thread that
    /// may block.
    fn flush(&self) {}
}

impl<F: Fn(&ExchangeRecord) + Send + Sync + 'static> RecordConsumer for F {
    fn exchange(&self, record: &ExchangeRecord) {
        self(record);
    }
}
