//! Prices, and the estimate of what programmatic tool calling saves. Pure.
//!
//! `docs/savings.md` gives the method, with a worked example.

mod advice;
mod bytes_per_token;
mod conversation;
mod estimate;
mod prices;

pub use advice::{Advice, AppFigures, Obstacle, ToolFigures, advise};
pub use bytes_per_token::{BytesPerToken, Calibration, Generation};
pub use conversation::ConversationTotals;
pub use estimate::{Amount, Estimate, EstimateParams, ToolShare, estimate};
pub use prices::{Prices, Rates};
