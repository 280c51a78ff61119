//! Follows which blocks of a history stand within a running script. That shows where a call came from
//! when a framework has dropped its `caller`.

use super::{Block, InScript};

#[derive(Default)]
pub(super) struct ScriptTracker {
    /// The scripts from the block `counted_from` on that have no result yet.
    open: u32,
    counted_from: u32,
    /// The turn of the latest.
    turn: u32,
    model_ran_since: bool,
}

impl ScriptTracker {
    /// Sets `in_script` on the block at `index`, which is the next one.
    pub fn place(&mut self, block: &mut Block, index: u32) {
        if self.open > 0 && block.by_assistant && !block.runs_code {
            block.in_script = match block.turn > self.turn {
                true => InScript::LaterTurn,
                false if self.model_ran_since => InScript::No,
                false => InScript::FirstTurn,
            };
        }
        let user_speaks = !block.by_assistant && !block.kind.is_result();
        if user_speaks || block.turn > self.turn && block.shows_model_ran() {
            (self.open, self.counted_from) = (0, index);
        }
        self.model_ran_since |= block.shows_model_ran();
        if starts_script(block) {
            (self.open, self.turn, self.model_ran_since) = (self.open + 1, block.turn, false);
        }
    }

    /// The call at `index` has got its result.
    pub fn end(&mut self, call: &Block, index: u32) {
        if index >= self.counted_from && starts_script(call) {
            self.open = self.open.saturating_sub(1);
        }
    }
}

#[inline]
fn starts_script(block: &Block) -> bool {
    block.is_script && block.by_assistant
}
