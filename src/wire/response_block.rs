//! What the gateway keeps of one block of a response.

use std::collections::BTreeMap;

use super::{
    BlockKind, Call, Caller, Identifiers, Name,
    block::runs_code,
    json::Node,
    step::{ScriptEnding, for_each_timeout, input_bytes, is_script, output_bytes},
};

/// Further tools that time out in one run are counted without a name.
const MAX_TIMED_OUT_TOOLS: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ResponseBlock {
    /// A call to one of the client's tools. `script` is the id of the code that made it, or empty.
    Call {
        call: Call,
        script: Name,
        bytes: u64,
        identifiers: Identifiers,
    },
    Script {
        id: Name,
        bytes: u64,
    },
    /// The model called another server tool than Python.
    ServerCall {
        id: Name,
        /// It is bash or the text editor.
        runs_code: bool,
    },
    /// The model called a tool of the MCP connector.
    McpCall {
        id: Name,
    },
    /// Code called a server tool.
    CodeServerCall {
        id: Name,
    },
    ServerResult {
        id: Name,
        bytes: u64,
        run: Option<Run>,
    },
    Compaction {
        has_summary: bool,
    },
    /// A model declined for a reason of this category, and another took over.
    Fallback {
        category: Option<Name>,
        to: Option<Name>,
    },
    /// Anything else that the model wrote. Neighbours are merged.
    Written,
}

/// One run of code execution: Python, bash or the text editor.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    /// It is Python. For a command, an exit code above 0 is often an ordinary answer.
    pub is_script: bool,
    pub ending: ScriptEnding,
    pub error_code: Option<Name>,
    /// How many calls timed out, by the tool that `stderr` names. The name is empty where there is none.
    pub timeouts: BTreeMap<Name, u64>,
}

impl ResponseBlock {
    /// Whether the model had to run to produce it.
    pub fn is_written(&self) -> bool {
        match self {
            Self::Call { call, .. } => !call.programmatic,
            Self::CodeServerCall { .. } | Self::ServerResult { .. } => false,
            _ => true,
        }
    }

    /// The id of the server's call that it is, or whose result it is.
    pub(super) fn server_id(&self) -> Option<&Name> {
        match self {
            Self::Script { id, .. }
            | Self::ServerCall { id, .. }
            | Self::McpCall { id }
            | Self::CodeServerCall { id }
            | Self::ServerResult { id, .. } => Some(id),
            _ => None,
        }
    }

    pub(super) fn read(block: Node) -> Self {
        Self::read_known(block).unwrap_or(Self::Written)
    }

    fn read_known(block: Node) -> Option<Self> {
        let [kind, id, answers, name, caller, input, content] =
            block.fields(["type", "id", "tool_use_id", "name", "caller", "input", "content"]);
        let programmatic = Caller::of(caller) == Caller::Code;
        Some(match BlockKind::of(kind) {
            BlockKind::Call => Self::Call {
                call: Call { id: id?.name()?, tool: name?.name().unwrap_or_default(), programmatic },
                script: caller.and_then(|c| c.get("tool_id")?.name()).unwrap_or_default(),
                // Only the estimate needs the size, and a direct call is the same on both its sides.
                bytes: if programmatic { input_bytes(input) } else { 0 },
                identifiers: Identifiers::of_input(input.filter(|_| programmatic)),
            },
            BlockKind::ServerCall if programmatic => Self::CodeServerCall { id: id?.name()? },
            BlockKind::ServerCall if is_script(name) => {
                Self::Script { id: id?.name()?, bytes: input_bytes(input) }
            }
            BlockKind::ServerCall => Self::ServerCall { id: id?.name()?, runs_code: runs_code(name) },
            BlockKind::McpCall => Self::McpCall { id: id?.name()? },
            BlockKind::ServerResult => Self::ServerResult {
                id: answers?.name()?,
                bytes: content.map_or(0, output_bytes),
                run: (kind?.bytes()?.strip_suffix(b"code_execution_tool_result"))
                    .map(|program| Run::read(program.is_empty(), content)),
            },
            BlockKind::Compaction => {
                Self::Compaction { has_summary: content.is_some_and(|summary| !summary.is_null()) }
            }
            BlockKind::Fallback => Self::Fallback {
                category: block.get("trigger").and_then(category),
                to: block.get("to").and_then(|to| to.get("model")?.name()),
            },
            // The model runs again after it, as after any server tool.
            BlockKind::McpResult => Self::ServerResult { id: answers?.name()?, bytes: 0, run: None },
            _ => return None,
        })
    }
}

impl Run {
    fn read(is_script: bool, content: Option<Node>) -> Self {
        let mut timeouts = BTreeMap::new();
        if let Some(content) = content {
            for_each_timeout(content, |tool| {
                let tool = Name::from_utf8_lossy(tool);
                let has_room = timeouts.len() < MAX_TIMED_OUT_TOOLS || timeouts.contains_key(&tool);
                *timeouts.entry(if has_room { tool } else { Name::default() }).or_default() += 1;
            });
        }
        Self {
            is_script,
            ending: ScriptEnding::of(content),
            error_code: content.and_then(|content| content.get("error_code")?.name()),
            timeouts,
        }
    }
}

pub(super) fn category(refusal: Node) -> Option<Name> {
    refusal.get("category")?.name()
}
