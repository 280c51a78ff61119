//! Prices, and the estimate of what programmatic tool calling saves. Pure.
//!
//! `docs/savings.md` gives the method, with a worked example.

mod advice;
mod conversation;
mod density;
mod estimate;
mod prices;

pub use advice::{Advice, AppFigures, Obstacle, ToolFigures, advise};
pub use conversation::Conversation;
pub use density::{Calibration, Density, Generation};
pub use estimate::{Amount, Estimate, ToolShare, Yardstick, estimate};
pub use prices::{Prices, Rates};
