//! One app's traffic, summed for its plan.

use std::collections::BTreeMap;

use super::BlockerKind;
use crate::{
    accounting::{Amount, AmountRange},
    wire::Name,
};

#[derive(Default)]
pub struct AppTraffic {
    /// The dollars leave out `unpriced_tokens`, here and in every other amount.
    pub billed: Amount,
    pub unpriced_tokens: f64,
    /// Those that offered tools.
    pub conversations: u64,
    /// One of them began with a request that had no history.
    pub has_first_request: bool,
    /// What PTC's prompt would add to the responses that do not pay for it yet.
    pub prompts: Amount,
    /// The estimate for the tools that code calls already.
    pub saving: AmountRange,
    pub tools: BTreeMap<Name, ToolTraffic>,
    /// The conversations that have each, by its tool or its model.
    pub blockers: BTreeMap<(BlockerKind, Name), u64>,
    /// The trial that has changed some of its conversations. Those are left out.
    pub trial: Option<Name>,
}

#[derive(Default)]
pub struct ToolTraffic {
    /// Those with direct results of it.
    pub conversations: u64,
    pub direct_results: u64,
    pub programmatic_results: u64,
    /// The input that its direct results made up.
    pub direct_input: Amount,
    /// What a script would cost for each response that called it.
    pub scripts: Amount,
    /// The rest of the cost of the responses that read its results and called again. Code might do without them.
    pub skippable: Amount,
}
