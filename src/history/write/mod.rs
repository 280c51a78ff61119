//! The way from a record to the database: a bounded queue, and a thread that writes it in batches.

mod backlog;
mod batch;
mod clock;
mod expiry;
mod queue;
mod row_limit;
mod writer;

pub use self::{
    queue::{HistoryStats, Queue},
    row_limit::{ROWS_PER_DAY, RowLimits},
    writer::{OnBatchBilled, Writer},
};
