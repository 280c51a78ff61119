//! The record of an exchange, and all that is computed for it or from it: the bill, the estimate of what
//! programmatic tool calling saved, cache misses and totals. Pure: no runtime, no HTTP and no clock.
//!
//! `docs/design/estimate.md` gives the estimate's method, with a worked example.

mod bill;
mod bytes_per_token;
mod cache;
mod consumer;
mod conversation;
mod deadline;
mod detail;
mod estimate;
#[cfg(test)]
mod fixtures;
mod habits;
mod kinds;
mod membership;
mod message_batch;
mod name_limit;
mod pauses;
mod price_hint;
mod prices;
mod record;
mod reprice;
mod request;
mod response;
mod rows;
mod saving;
mod sums;
mod terms;
mod token_estimator;
mod tools;
mod totals;
mod volume;

pub use bill::{Bill, Charge};
pub use bytes_per_token::{Calibration, Generation};
pub use cache::{
    CacheFigures, CacheMiss, Comparison, Earlier, MissCause, PromptReuse, PromptUsage, Repeat, SentPrompt,
};
pub use consumer::RecordConsumer;
pub use conversation::ConversationTotals;
pub use deadline::{MissedDeadline, Wait};
pub use detail::{
    ChargeDetail, DROPPED, FindingDetail, MISSED_DEADLINE, OfferedTools, RecordDetail, ToolDetail,
};
pub use estimate::SavingFactors;
pub use habits::{ANY_TOOL, Habits};
pub use kinds::{
    Calling, HandshakeFailure, Outcome, RouteKind, SeparateBilling, Uninspected, Unmetered, WaitCause,
};
pub use membership::{Arm, FallbackCause, Joining, LeaveCause, Place, Skipped, Trial, TrialActivity};
pub use message_batch::{BatchActivity, BatchBill, BatchFetch};
pub use name_limit::{NameLimit, PAIRS_PER_NAME};
pub use price_hint::price_hint;
pub use prices::{ModelPrices, Prices, Rates, Tariff, USUAL_RATES, describe_prices};
pub use record::{Attribution, ExchangeId, ExchangeRecord, RuleFinding, TraceContext};
pub use reprice::Repricing;
pub use request::{RequestSummary, ToolResult};
pub use response::{ContainerUse, Observation, Pricing, ResponseFigures};
pub use rows::{Row, RowKey, rows};
pub use saving::{Amount, AmountRange, Interval, Saving};
pub use sums::Sums;
pub(crate) use sums::sums;
pub use tools::{CallCounts, Obstacles, ToolActivity};
pub use totals::{ActionCounts, CacheMisses, Totals};
