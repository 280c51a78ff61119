//! What in an app's traffic would fail with PTC.

use serde::{Deserialize, Serialize};

use crate::wire::Name;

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
                    "{subject} is slow: it takes near the deadline of a call from code, about four minutes."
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
