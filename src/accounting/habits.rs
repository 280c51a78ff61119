//! What a request does that direct calls allow, and PTC or a trial of it does not.

use crate::wire::{BlockKind, Name, Request, Tool, sanitize};

/// Stands for the tool that a `tool_choice` of `any` forces.
pub const ANY_TOOL: &str = "*";

#[derive(Debug, Clone, Default)]
pub struct Habits {
    pub parallel_disabled: bool,
    /// Empty for none.
    pub forced_tool: Name,
    /// Its last turn has results, and something else.
    pub text_after_results: bool,
    pub code_tool_conflict: bool,
    /// It answers no call, and is no first request either.
    pub follows_up: bool,
}

impl Habits {
    pub fn of(request: &Request) -> Self {
        let forced = request.forced_tool().and_then(|name| Some(sanitize(&name.name()?)));
        let answer = request.messages.answer();
        let results = answer.iter().filter(|block| block.kind == BlockKind::Result).count();
        Self {
            parallel_disabled: request.parallel_disabled().is_some(),
            forced_tool: forced
                .or(request.chooses("any").then_some(Name::const_new(ANY_TOOL)))
                .unwrap_or_default(),
            text_after_results: results > 0
                && (results < answer.len() || request.messages.answer_system.is_some()),
            code_tool_conflict: request.toolbox.tools.iter().any(Tool::conflicts_with_code_tool),
            follows_up: results == 0
                && (request.continues_thread() || request.messages.last_assistant_turn().is_some()),
        }
    }
}
