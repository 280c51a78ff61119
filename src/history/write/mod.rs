//! The way from a record to the database: a bounded queue, and a thread that writes it in batches.

mod backlog;
mod batch;
mod clock;
mod expiry;
mod late_prices;
mod queue;
mod row_limit;
mod totals;
mod writer;

pub use self::{
    queue::{HistoryStats, Queue},
    writer::Writer,
};
