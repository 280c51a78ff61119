//! What a request does that direct calls allow, and PTC does not.

use crate::wire::{BlockKind, Name, Request, sanitize};

/// Stands for the tool that a `tool_choice` of `any` forces.
pub const ANY_TOOL: &str = "*";

#[derive(Debug, Clone, Default)]
pub struct Habits {
    pub parallel_disabled: bool,
    /// Empty for none.
    pub forced_tool: Name,
    /// Its last turn has results, and something else.
    pub text_after_results: bool,
}

impl Habits {
    pub fn of(request: &Request) -> Self {
        let forced = request.forced_tool().and_then(|name| Some(sanitize(&name.name()?)));
        let answer = request.history.answer();
        let results = answer.iter().filter(|block| block.kind == BlockKind::Result).count();
        Self {
            parallel_disabled: request.parallel_disabled().is_some(),
            forced_tool: forced
                .or(request.chooses("any").then_some(Name::const_new(ANY_TOOL)))
                .unwrap_or_default(),
            text_after_results: (1..answer.len()).contains(&results),
        }
    }
}
