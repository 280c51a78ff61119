//! What each of the client's tools did in one exchange.

use serde::{Deserialize, Serialize};

use super::{Amount, RequestSummary, Saving, SavingFactors, estimate::ToolShare};
use crate::wire::{ByClass, Call, Name, OTHER, Tool, sanitize};

/// Further tools in one exchange are counted together, as `other`.
const MAX_TOOLS: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ToolActivity {
    pub tool: Name,
    pub programmatic: CallCounts,
    pub direct: CallCounts,
    /// Direct calls that the model made although only code may call the tool.
    pub caller_ignored: u64,
    /// Programmatic calls that a script reported as timed out.
    pub timeouts: u64,
    /// Known only for a tool with direct results.
    #[serde(skip)]
    pub obstacles: Obstacles,
    /// Its share of the exchange's estimate.
    #[serde(rename = "estimated")]
    pub saving: Saving,
    /// The input that its direct results made up. A code caller could avoid at most this much.
    #[serde(rename = "estimated_direct_input")]
    pub direct_input: Amount,
    /// Known only in a request with many tools.
    #[serde(skip)]
    pub definition_bytes: u64,
    /// What prices `saving` later, if the model has no price.
    #[serde(skip)]
    pub factors: Option<Box<ByClass<SavingFactors>>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallCounts {
    /// In the response.
    pub calls: u64,
    /// In the request, if the API accepted them for the first time.
    pub results: u64,
    pub result_bytes: u64,
}

/// What keeps a direct tool from being given a code caller.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Obstacles {
    pub strict: bool,
    pub recursive_schema: bool,
    pub non_text_results: bool,
}

/// Sorted by name.
#[derive(Default)]
pub(super) struct ToolActivities(pub Vec<ToolActivity>);

impl ToolActivities {
    fn entry(&mut self, name: &str) -> &mut ToolActivity {
        let tool = sanitize(name);
        match self.0.binary_search_by(|activity| activity.tool.cmp(&tool)) {
            Ok(position) => &mut self.0[position],
            Err(_) if self.0.len() >= MAX_TOOLS && tool != OTHER => self.entry(OTHER),
            Err(position) => self.0.insert_mut(position, ToolActivity { tool, ..ToolActivity::default() }),
        }
    }

    pub fn add_results(&mut self, request: &RequestSummary) {
        for result in &request.results {
            let activity = self.entry(&result.tool);
            let counts = if result.programmatic { &mut activity.programmatic } else { &mut activity.direct };
            counts.results += 1;
            counts.result_bytes += result.bytes;
            if !result.programmatic {
                let tool = request.tool(&result.tool);
                activity.obstacles = Obstacles {
                    strict: tool.is_some_and(|tool| tool.strict),
                    recursive_schema: tool.is_some_and(|tool| tool.recursive),
                    non_text_results: activity.obstacles.non_text_results || !result.is_all_text,
                };
            }
        }
    }

    pub fn add_call(&mut self, call: &Call, request: &RequestSummary) {
        let activity = self.entry(&call.tool);
        if call.programmatic {
            activity.programmatic.calls += 1;
        } else {
            activity.direct.calls += 1;
            activity.caller_ignored += u64::from(request.tool(&call.tool).is_some_and(Tool::is_code_only));
        }
    }

    pub fn add_timeouts(&mut self, tool: &str, count: u64) {
        self.entry(tool).timeouts += count;
    }

    pub fn add_share(&mut self, share: &ToolShare) {
        if share.saving != Saving::default() || share.direct_input != Amount::default() {
            let activity = self.entry(&share.tool);
            if let Some(factors) = &share.factors {
                let sum = activity.factors.get_or_insert_default();
                **sum = sum.zip_with(factors, |one, other| *one + *other);
            }
            activity.saving += share.saving;
            activity.direct_input += share.direct_input;
        }
    }
}
