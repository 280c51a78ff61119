//! The running totals of a conversation that the estimate needs: sizes, never content.

use serde::{Deserialize, Serialize};

use super::{
    pauses::Pauses,
    volume::{RunningVolume, Volume},
};
use crate::wire::{Name, ScriptEnding, Step, TextKind, TextSize};

/// One script runs at a time. More are open only where a history has lost their results.
const MAX_RUNNING_SCRIPTS: usize = 8;
const MAX_TOOLS: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ToolVolumes {
    #[serde(rename = "hidden_calls")]
    pub programmatic_calls: RunningVolume,
    #[serde(rename = "hidden_results")]
    pub programmatic_results: RunningVolume,
    pub direct_results: RunningVolume,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed: Option<Box<FailedVolumes>>,
}

/// The part of a tool's programmatic calls and results whose script then failed. The model usually fetches
/// them again, but it may go on with the variables that are left.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FailedVolumes {
    pub calls: RunningVolume,
    pub results: RunningVolume,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Script {
    id: Name,
    bytes: u64,
    /// It has called one of the client's tools, and so counts as overhead.
    calls_tools: bool,
}

impl Script {
    fn volume(&self) -> Volume {
        let mut volume = Volume::default();
        volume.add(TextSize { bytes: self.bytes, kind: TextKind::Code });
        volume
    }
}

/// Everything since the last compaction.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConversationTotals {
    /// Sorted by name. Most conversations use one or two, for which a map would be mostly empty.
    pub(super) tools: Vec<(Name, ToolVolumes)>,
    /// The scripts that called the client's tools, and what they printed.
    pub(super) scripts: RunningVolume,
    /// How often the model has produced output. Each time, it has read all that came before.
    #[serde(rename = "writings")]
    pub(super) model_turns: u64,
    running: Vec<Script>,
    #[serde(default, skip_serializing_if = "Pauses::is_empty")]
    pub(super) pauses: Pauses,
}

impl ConversationTotals {
    pub fn extend<'a>(&mut self, steps: impl Iterator<Item = Step<'a>>) {
        steps.for_each(|step| _ = self.take(step));
    }

    /// Returns a script's volume on the step that shows it to call the client's tools.
    pub(super) fn take(&mut self, step: Step) -> Option<Volume> {
        let model_turns = self.model_turns;
        let code = |bytes| TextSize { bytes, kind: TextKind::Code };
        match step {
            Step::Compaction => *self = Self::default(),
            Step::Written => self.begin_turn(),
            // The model has read a script's output, and ended its turn without a word.
            Step::Prompt if self.running.is_empty() && self.scripts.unread(model_turns).blocks > 0 => {
                self.begin_turn()
            }
            Step::Prompt => {}
            Step::Script { id, bytes } => {
                self.begin_turn();
                if self.running.len() == MAX_RUNNING_SCRIPTS {
                    self.running.remove(0);
                }
                self.running.push(Script { id: Name::new(id), bytes, calls_tools: false });
            }
            Step::ScriptOutput { id, bytes, ending } => {
                // The model runs such a script again, and its results must not count twice.
                if ending == ScriptEnding::TimedOut {
                    self.pauses = Pauses::default();
                    self.tools
                        .iter_mut()
                        .for_each(|(_, volumes)| volumes.programmatic_results.forget_unread(model_turns));
                }
                let position = self.running.iter().position(|script| script.id == id)?;
                if self.running.remove(position).calls_tools {
                    self.scripts.add(TextSize { bytes, kind: TextKind::Data }, model_turns);
                    if ending != ScriptEnding::Finished {
                        self.mark_unread_as_failed();
                    }
                }
            }
            Step::Result { tool, programmatic: true, size } => {
                self.volumes(&tool)?.programmatic_results.add(size, model_turns);
                self.pauses.add_result(size);
            }
            Step::Result { tool, programmatic: false, size } => {
                self.volumes(&tool)?.direct_results.add(size, model_turns)
            }
            Step::ProgrammaticCall { tool, script, bytes, input } => {
                let calls = &mut self.volumes(&tool)?.programmatic_calls;
                let is_new_tool = calls.unread(model_turns).blocks == 0;
                calls.add(code(bytes), model_turns);
                self.pauses.add_call(code(bytes), is_new_tool, input);
                let script = self.running.iter_mut().find(|running| running.id == script)?;
                if !std::mem::replace(&mut script.calls_tools, true) {
                    self.scripts.add(code(script.bytes), model_turns);
                    return Some(script.volume());
                }
            }
        }
        None
    }

    fn begin_turn(&mut self) {
        self.model_turns += 1;
        self.pauses = Pauses::default();
    }

    fn mark_unread_as_failed(&mut self) {
        self.pauses.clear_dependencies();
        for (_, tool) in &mut self.tools {
            if tool.programmatic_calls.unread(self.model_turns).blocks > 0 {
                let failed = tool.failed.get_or_insert_default();
                failed.calls.copy_unread(&tool.programmatic_calls, self.model_turns);
                failed.results.copy_unread(&tool.programmatic_results, self.model_turns);
            }
        }
    }

    /// If this step ends a script that direct calling might have done without, because it failed or called
    /// none of the client's tools: what of it is not counted as overhead already.
    pub(super) fn needless_script(&self, step: &Step) -> Option<Volume> {
        let Step::ScriptOutput { id, ending, .. } = step else { return None };
        let script = self.running.iter().find(|script| script.id == *id)?;
        match script.calls_tools {
            true => (*ending != ScriptEnding::Finished).then(Volume::default),
            false => self.pauses.is_empty().then(|| script.volume()),
        }
    }

    fn volumes(&mut self, tool: &str) -> Option<&mut ToolVolumes> {
        let position = match self.tools.binary_search_by(|(name, _)| name.as_str().cmp(tool)) {
            Ok(position) => position,
            Err(_) if self.tools.len() == MAX_TOOLS => return None,
            Err(position) => {
                // A stream keeps its totals until it ends, and most have one tool.
                if self.tools.is_empty() {
                    self.tools.reserve_exact(1);
                }
                self.tools.insert(position, (Name::new(tool), ToolVolumes::default()));
                position
            }
        };
        Some(&mut self.tools[position].1)
    }

    pub fn has_tool_traffic(&self) -> bool {
        !self.tools.is_empty()
    }

    pub(super) fn has_programmatic_calls(&self) -> bool {
        self.tools.iter().any(|(_, tool)| tool.programmatic_calls.all.blocks > 0)
    }

    /// The results can be there without their calls, as after a compaction.
    pub(super) fn has_code_traffic(&self) -> bool {
        self.has_programmatic_calls()
            || self.tools.iter().any(|(_, tool)| tool.programmatic_results.all.blocks > 0)
    }

    /// About the bytes of memory that it takes.
    pub fn weight(&self) -> usize {
        let names =
            self.tools.iter().map(|(name, _)| name).chain(self.running.iter().map(|script| &script.id));
        names.map(Name::len).sum::<usize>()
            + self.tools.capacity() * size_of::<(Name, ToolVolumes)>()
            + self.running.capacity() * 2 * size_of::<Script>()
            + self.tools.iter().filter(|(_, tool)| tool.failed.is_some()).count() * size_of::<FailedVolumes>()
            + self.pauses.weight()
    }
}
