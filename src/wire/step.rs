//! What each block adds to a conversation. Replayed history and a fresh response give the same
//! steps, so the estimate comes out the same with and without threads.

use std::{borrow::Cow, cell::LazyCell};

use memchr::memmem;

use super::{
    Answers, Block, BlockKind, Caller, Identifiers, InputBits, Messages, ResponseBlock, ResponseSummary,
    json::Node,
};

/// Data has a digit or a separator more often than once in this many bytes.
const BYTES_PER_MARK: usize = 6;
const TIMEOUT_MARK: &str = "TimeoutError: Calling tool";

/// Kinds of text that differ in bytes per token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    Data,
    Code,
    Prose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TextSize {
    /// UTF-8 bytes.
    pub bytes: u64,
    pub kind: TextKind,
}

impl TextSize {
    /// The strings of a `tool_result`: its content, or that of its text blocks.
    pub fn texts(result: Node<'_>) -> impl Iterator<Item = Node<'_>> {
        let content = result.get("content");
        let blocks = content.into_iter().flat_map(Node::items);
        (content.into_iter().chain(blocks.filter_map(|block| block.get("text"))))
            .filter(|text| text.text_len().is_some())
    }

    /// Text with many digits and separators, as JSON, CSV and logs are, is data. All of it
    /// counts, because a document in a JSON wrapper or under a header is still prose.
    pub fn of_result(result: Node) -> Self {
        let (mut bytes, mut marks) = (0, 0);
        for text in Self::texts(result) {
            bytes += text.text_len().unwrap_or(0);
            marks += text.marks();
        }
        let kind = if marks * BYTES_PER_MARK > bytes { TextKind::Data } else { TextKind::Prose };
        Self { bytes: bytes as u64, kind }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScriptEnding {
    Finished,
    /// It raised an exception, or its container reported an error.
    Failed,
    /// It gave up waiting for a call's result.
    TimedOut,
}

impl ScriptEnding {
    /// From the `content` of a run's result.
    pub(super) fn of<'a>(content: Option<Node<'a>>) -> Self {
        let Some(content) = content else { return Self::Finished };
        let given = |member: Option<Node<'a>>| member.filter(|value| !value.is_null());
        let [return_code, error_code, stderr] =
            content.fields(["return_code", "error_code", "stderr"]).map(given);
        let exit_failed = return_code.is_some_and(|code| code.raw() != b"0");
        let stderr = stderr.and_then(Node::bytes).filter(|stderr| !stderr.is_empty());
        let mentions = |text: &str| {
            stderr.as_ref().is_some_and(|stderr| memmem::find(stderr, text.as_bytes()).is_some())
        };
        // A timeout is documented to leave the return code at 0, so other exceptions may too.
        match (mentions(TIMEOUT_MARK), exit_failed || mentions("Traceback") || error_code.is_some()) {
            (true, _) => Self::TimedOut,
            (false, true) => Self::Failed,
            (false, false) => Self::Finished,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step<'a> {
    /// The model wrote something, so it has read all that came before.
    Written,
    /// The user wrote something other than a tool's result.
    Prompt,
    /// The model wrote code for the container.
    Script {
        id: Cow<'a, str>,
        bytes: u64,
    },
    ScriptOutput {
        id: Cow<'a, str>,
        bytes: u64,
        ending: ScriptEnding,
    },
    /// Code called one of the client's tools.
    ProgrammaticCall {
        tool: Cow<'a, str>,
        script: Cow<'a, str>,
        bytes: u64,
        /// Empty for a call that the model has read since, where it no longer matters.
        input: InputBits,
    },
    Result {
        tool: Cow<'a, str>,
        programmatic: bool,
        size: TextSize,
    },
    Compaction,
}

pub(super) fn is_script(name: Option<Node>) -> bool {
    name.is_some_and(|name| name.is("code_execution"))
}

pub(super) fn input_bytes(input: Option<Node>) -> u64 {
    input.map_or(0, Node::content_len) as u64
}

/// What a run printed, from the `content` of its result.
pub(super) fn output_bytes(content: Node) -> u64 {
    let streams = content.fields(["stdout", "encrypted_stdout", "stderr"]);
    streams.into_iter().flatten().filter_map(Node::text_len).sum::<usize>() as u64
}

/// The tool that each timeout in a run's `stderr` names, from the `content` of its result. A script can
/// write anything there, so a name is not to be shown unless it is known from elsewhere.
pub(super) fn for_each_timeout(content: Node, mut visit: impl FnMut(&[u8])) {
    const MAX_NAME_BYTES: usize = 128;
    let Some(stderr) = content.get("stderr").and_then(Node::bytes).filter(|stderr| !stderr.is_empty()) else {
        return;
    };
    for start in memmem::find_iter(&stderr, TIMEOUT_MARK) {
        let quoted = stderr[start + TIMEOUT_MARK.len()..].strip_prefix(b" ['").unwrap_or_default();
        let length = quoted.iter().take(MAX_NAME_BYTES + 1).position(|&byte| byte == b'\'');
        visit(&quoted[..length.unwrap_or(0)]);
    }
}

impl<'a> Messages<'a> {
    pub fn steps(&self) -> impl Iterator<Item = Step<'a>> {
        let blocks = self.since_compaction();
        let (read, unread) =
            blocks.split_at(blocks.iter().rposition(Block::is_written).map_or(0, |last| last + 1));
        let mut turn_before: &[Block] = &[];
        let unread = unread.chunk_by(|one, next| one.turn == next.turn).flat_map(move |turn| {
            let results = std::mem::replace(&mut turn_before, turn)
                .iter()
                .filter(|block| block.kind == BlockKind::Result);
            let last_results = LazyCell::new(|| Identifiers::of_results(results.map(|block| block.node)));
            turn.iter().filter_map(move |block| {
                self.step(block, |input| match Identifiers::of_input(input) {
                    none if none.is_empty() => InputBits::default(),
                    identifiers => identifiers.bits(&last_results),
                })
            })
        });
        read.iter().filter_map(|block| self.step(block, |_| InputBits::default())).chain(unread)
    }

    fn step(&self, block: &Block<'a>, bits: impl FnOnce(Option<Node>) -> InputBits) -> Option<Step<'a>> {
        let node = block.node;
        Some(match block.kind {
            BlockKind::Call if block.caller == Caller::Code => {
                let [name, caller, input] = node.fields(["name", "caller", "input"]);
                Step::ProgrammaticCall {
                    tool: name.and_then(Node::text).unwrap_or_default(),
                    script: caller.and_then(|c| c.get("tool_id")?.text()).unwrap_or_default(),
                    bytes: input_bytes(input),
                    input: bits(input),
                }
            }
            BlockKind::Result => {
                let call = self.partner(block)?;
                Step::Result {
                    tool: call.tool(),
                    programmatic: call.caller == Caller::Code,
                    size: TextSize::of_result(node),
                }
            }
            BlockKind::ServerCall if block.is_written() && block.is_script => {
                Step::Script { id: block.call_id()?, bytes: input_bytes(node.get("input")) }
            }
            BlockKind::ServerResult => {
                let content = node.get("content");
                Step::ScriptOutput {
                    id: block.call_id()?,
                    bytes: content.map_or(0, output_bytes),
                    ending: ScriptEnding::of(content),
                }
            }
            BlockKind::Compaction if node.given("content").is_some() => Step::Compaction,
            _ if block.is_written() => Step::Written,
            _ if !block.by_assistant => Step::Prompt,
            _ => return None,
        })
    }
}

impl Answers<'_> {
    /// The results, for a continuation whose history lacks their calls.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.calls.iter().filter_map(|call| {
            Some(Step::Result {
                tool: Cow::Borrowed(&call.tool),
                programmatic: call.programmatic,
                size: TextSize::of_result(call.result?),
            })
        })
    }
}

impl ResponseSummary {
    /// `last_results` are those that the request delivered.
    pub fn steps(&self, last_results: &Identifiers) -> impl Iterator<Item = Step<'_>> {
        self.blocks.iter().filter_map(|part| {
            Some(match *part {
                ResponseBlock::Call { ref call, ref script, bytes, ref identifiers } if call.programmatic => {
                    Step::ProgrammaticCall {
                        tool: Cow::Borrowed(&call.tool),
                        script: Cow::Borrowed(script),
                        bytes,
                        input: identifiers.bits(last_results),
                    }
                }
                ResponseBlock::Script { ref id, bytes } => Step::Script { id: Cow::Borrowed(id), bytes },
                ResponseBlock::ServerResult { ref id, bytes, ref run } => {
                    let ending = run.as_ref().map_or(ScriptEnding::Finished, |run| run.ending);
                    Step::ScriptOutput { id: Cow::Borrowed(id), bytes, ending }
                }
                ResponseBlock::Compaction { has_summary: true } => Step::Compaction,
                ResponseBlock::Call { .. }
                | ResponseBlock::ServerCall { .. }
                | ResponseBlock::McpCall { .. }
                | ResponseBlock::Written
                | ResponseBlock::Fallback { .. }
                | ResponseBlock::Compaction { .. } => Step::Written,
                ResponseBlock::CodeServerCall { .. } => return None,
            })
        })
    }
}
