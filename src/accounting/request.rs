//! What accounting needs of a request. It outlives the request's bytes, which are freed once sent.

use std::sync::Arc;

use super::ConversationTotals;
use crate::wire::{Identifiers, Lifetime, Name, Tool, Toolbox};

/// The default stands for a request that was not read.
#[derive(Clone, Default)]
pub struct RequestSummary {
    /// It was read, and no rule found a reason for the API to refuse it.
    pub looks_valid: bool,
    pub model: Option<Name>,
    /// `None` on a thread that the ledger does not know.
    pub toolbox: Option<Arc<Toolbox>>,
    /// `None` where no estimate can be made.
    pub totals: Option<ConversationTotals>,
    /// The input at which the request has the API clear or compact old results.
    pub trims_context_at: Option<u64>,
    pub on_thread: bool,
    pub bills_customer: bool,
    /// The `cache_control` that the gateway adds to it.
    pub added_cache: Option<Lifetime>,
    /// Those in its results. Only a thread needs them: a full history shows the results again.
    pub identifiers: Identifiers,
    /// The container that it names, by itself or through a repair.
    pub container: Option<Name>,
    /// The ids of the scripts that it shows unfinished.
    pub scripts: Vec<Name>,
    /// The number of the turn that its response will be in the next history.
    pub response_turn: u32,
    pub attaches_files: bool,
    /// The results in its last turn.
    pub results: Vec<ToolResult>,
}

#[derive(Clone)]
pub struct ToolResult {
    pub tool: Name,
    pub programmatic: bool,
    pub bytes: u64,
    pub is_all_text: bool,
}

impl RequestSummary {
    pub(super) fn tool(&self, name: &str) -> Option<&Tool> {
        self.toolbox.as_ref()?.named(name)
    }

    pub(super) fn mentions_tool(&self, name: &str) -> bool {
        self.tool(name).is_some() || self.results.iter().any(|result| result.tool == name)
    }
}
