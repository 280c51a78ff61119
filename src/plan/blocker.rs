//! What in an app's traffic would fail with PTC, or nearly does.

use serde::{Deserialize, Serialize};

use super::{ENOUGH_SAMPLES, traffic::ToolTraffic};
use crate::{
    accounting::{ANY_TOOL, RecordDetail, ToolDetail, Wait},
    wire::{Name, lacks_ptc},
};

/// A tool is slow if this share of its results to code come near their deadline.
const SLOW_SHARE: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BlockerKind {
    Model,
    ParallelDisabled,
    ForcedCall,
    CodeToolConflict,
    NoFirstRequest,
    ForcedTool,
    Strict,
    RecursiveSchema,
    TextAfterResults,
    ResultNotText,
    Slow,
}

impl BlockerKind {
    /// Whether it stands against all of an app's tools. It shows in a conversation's first request, so such a
    /// conversation just stays out of a trial.
    pub(super) fn is_for_all_tools(self) -> bool {
        matches!(
            self,
            Self::Model
                | Self::ParallelDisabled
                | Self::ForcedCall
                | Self::CodeToolConflict
                | Self::NoFirstRequest
        )
    }

    /// The rule that would find it, the problem, and the remedy. `subject` is the tool or the model.
    fn describe(self, subject: &str) -> (&'static str, String, &'static str) {
        const ASK_FOR_IT: &str = "Set tool_choice to auto, and ask for the tool in the prompt.";
        match self {
            Self::Model => {
                ("model-unsupported", format!("The model {subject} has no PTC."), "Use a model that has.")
            }
            Self::ParallelDisabled => {
                ("parallel-disabled", "Requests set disable_parallel_tool_use.".to_owned(), "Remove it.")
            }
            Self::ForcedCall => {
                ("forced-tool", "tool_choice is any, which forces a call.".to_owned(), ASK_FOR_IT)
            }
            Self::CodeToolConflict => (
                "code-tool-outdated",
                "The tool named code_execution is an old version, or the app's own.".to_owned(),
                "Declare code_execution_20260120, or rename your tool.",
            ),
            Self::NoFirstRequest => (
                "no-first-request",
                "Every conversation opens with assistant messages, so none could join a trial.".to_owned(),
                "Move examples into the system prompt, and send no prefill.",
            ),
            Self::ForcedTool => ("forced-tool", format!("tool_choice forces {subject}."), ASK_FOR_IT),
            Self::Strict => ("strict-tool", format!("{subject} is strict."), "Remove strict."),
            Self::RecursiveSchema => {
                ("recursive-ref", format!("{subject} has a recursive schema."), "Unroll it to a fixed depth.")
            }
            Self::TextAfterResults => (
                "results-only",
                format!("Text, such as a reminder, follows results of {subject}."),
                "Send only tool_result blocks in that turn.",
            ),
            Self::ResultNotText => {
                ("result-not-text", format!("{subject} has results that are not text."), "Return text only.")
            }
            Self::Slow => (
                "result-late",
                format!(
                    "{subject} is slow: it comes near or past the deadline of a call from code, about four minutes."
                ),
                "Make it faster, or split its work.",
            ),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Blocker {
    /// The rule that would find it, once code may call the tool. `no-first-request` alone is no rule.
    pub rule: String,
    /// `None` if it stands against all tools.
    pub tool: Option<Name>,
    pub conversations: u64,
    pub problem: String,
    pub remedy: String,
}

impl Blocker {
    pub(super) fn new(kind: BlockerKind, subject: &Name, conversations: u64) -> Self {
        let (rule, problem, remedy) = kind.describe(subject);
        let tool = (!kind.is_for_all_tools()).then(|| subject.clone());
        Self { rule: rule.to_owned(), tool, conversations, problem, remedy: remedy.to_owned() }
    }
}

/// A tool that code calls already.
#[derive(Debug, Serialize, Deserialize)]
pub struct SlowTool {
    pub tool: Name,
    pub results: u64,
    pub problem: String,
    pub remedy: String,
}

impl SlowTool {
    pub(super) fn new(name: &Name, tool: &ToolTraffic) -> Option<Self> {
        let (late, results) = (tool.results_near_deadline, tool.awaited_results);
        (results >= ENOUGH_SAMPLES && late as f64 >= SLOW_SHARE * results as f64).then(|| Self {
            tool: name.clone(),
            results,
            problem: format!("{late} of {results} results of {name} took over three quarters of the time to their deadline."),
            remedy: "Past it the call times out and the code runs again. Make the tool faster, or split its work.".to_owned(),
        })
    }
}

/// Each with its tool or its model. `wait` is that for the request's direct results.
pub(super) fn blockers(detail: &RecordDetail, wait: Wait) -> impl Iterator<Item = (BlockerKind, Name)> {
    let forces_any = detail.forced_tool == ANY_TOOL;
    let of_request = [
        (lacks_ptc(detail.model.as_bytes()), BlockerKind::Model, detail.model.clone()),
        (detail.parallel_disabled, BlockerKind::ParallelDisabled, Name::default()),
        (detail.code_tool_conflict, BlockerKind::CodeToolConflict, Name::default()),
        (forces_any, BlockerKind::ForcedCall, Name::default()),
        (!forces_any && !detail.forced_tool.is_empty(), BlockerKind::ForcedTool, detail.forced_tool.clone()),
    ];
    let of_tool = move |tool: &ToolDetail| {
        let found = [
            (tool.obstacles.strict, BlockerKind::Strict),
            (tool.obstacles.recursive_schema, BlockerKind::RecursiveSchema),
            (tool.obstacles.non_text_results, BlockerKind::ResultNotText),
            (detail.text_after_results, BlockerKind::TextAfterResults),
            (wait.is_near_deadline(), BlockerKind::Slow),
        ];
        found.map(|(applies, kind)| (applies, kind, tool.name.clone()))
    };
    let of_tools = detail.tools.iter().filter(|tool| tool.direct.results > 0).flat_map(of_tool);
    of_request
        .into_iter()
        .chain(of_tools)
        .filter_map(|(applies, kind, subject)| applies.then_some((kind, subject)))
}
