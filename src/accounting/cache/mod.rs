//! Cache misses. A response's usage says that a prefix was paid for again, and a comparison of digests with an
//! earlier request says why. `docs/design/plan.md` gives the method.

mod assessment;
mod comparison;
mod figures;
mod first_turn;
mod miss;
mod sent;

pub use self::{
    comparison::{Comparison, Earlier},
    figures::{CacheFigures, PromptReuse, Repeat},
    miss::{CacheMiss, MissCause},
    sent::{PromptUsage, SentPrompt},
};
