//! One block of a request's messages.

use std::{borrow::Cow, num::NonZeroU32};

use super::{
    json::{Kind, Node},
    tool::code_version,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    /// `tool_use`: a call to one of the client's tools.
    Call,
    /// `tool_result`.
    Result,
    /// `server_tool_use`.
    ServerCall,
    /// Any other type that ends in `_tool_result`, but for MCP's.
    ServerResult,
    /// `mcp_tool_use`: a call through the MCP connector, which the API runs as it does a server tool.
    McpCall,
    McpResult,
    Compaction,
    Fallback,
    /// `container_upload`.
    Upload,
    /// `tool_addition` or `tool_removal`.
    ToolChange,
    /// Text (also a message's plain string), thinking, images, and types that the gateway does not know.
    Other,
}

impl BlockKind {
    pub fn of(kind: Option<Node>) -> Self {
        match kind.and_then(Node::bytes).as_deref().unwrap_or_default() {
            b"tool_use" => Self::Call,
            b"tool_result" => Self::Result,
            b"server_tool_use" => Self::ServerCall,
            b"compaction" => Self::Compaction,
            b"fallback" => Self::Fallback,
            b"container_upload" => Self::Upload,
            b"tool_addition" | b"tool_removal" => Self::ToolChange,
            b"mcp_tool_use" => Self::McpCall,
            b"mcp_tool_result" => Self::McpResult,
            other if other.ends_with(b"_tool_result") => Self::ServerResult,
            _ => Self::Other,
        }
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::ServerCall | Self::McpCall)
    }

    pub fn is_result(self) -> bool {
        matches!(self, Self::Result | Self::ServerResult | Self::McpResult)
    }

    /// Whether it is a call or a result of a tool that the API runs.
    pub fn is_servers(self) -> bool {
        matches!(self, Self::ServerCall | Self::ServerResult | Self::McpCall | Self::McpResult)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Absent,
    Null,
    Direct,
    Code,
}

impl Caller {
    pub fn of(caller: Option<Node>) -> Self {
        let Some(caller) = caller else { return Self::Absent };
        if caller.is_null() {
            return Self::Null;
        }
        match caller.get("type").and_then(Node::bytes) {
            Some(kind) if code_version(&kind).is_some() => Self::Code,
            _ => Self::Direct,
        }
    }
}

/// Whether a block stands where a running script would have put it: after the script, and before its result
/// or anything else that the model wrote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InScript {
    No,
    /// In the script's own turn, where the model may also have made a call beside it.
    FirstTurn,
    /// In a later turn, so the script has resumed.
    LaterTurn,
}

/// Whether a call needs a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallState {
    Live,
    /// Another model took over after it.
    Skipped,
    /// It should not be there at all, and has a fault that says so.
    Invalid,
}

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub node: Node<'a>,
    pub kind: BlockKind,
    pub caller: Caller,
    pub by_assistant: bool,
    /// It is a call or a result whose id is outside the API's pattern.
    pub has_invalid_id: bool,
    /// It is a `tool_result` that reports a failure, and says nothing about it.
    pub is_empty_error: bool,
    /// It is a call to a code execution tool: Python, bash or the text editor.
    pub runs_code: bool,
    /// Of those, it is a call to Python.
    pub is_script: bool,
    pub in_script: InScript,
    pub state: CallState,
    /// Consecutive messages of one role share a turn.
    pub turn: u32,
    /// Counted from 1, which keeps a block small.
    pub(super) partner: Option<NonZeroU32>,
}

impl<'a> Block<'a> {
    /// A call's own id, or the id of the call that a result answers.
    pub fn id(&self) -> Option<Node<'a>> {
        self.node.get(if self.kind.is_call() { "id" } else { "tool_use_id" })
    }

    pub fn call_id(&self) -> Option<Cow<'a, str>> {
        self.id()?.text()
    }

    pub fn tool(&self) -> Cow<'a, str> {
        self.node.get("name").and_then(Node::text).unwrap_or_default()
    }

    /// Its `type`, as it is written.
    pub fn type_name(&self) -> Cow<'a, str> {
        self.node.get("type").and_then(Node::text).unwrap_or_default()
    }

    pub fn is_programmatic_call(&self) -> bool {
        self.kind == BlockKind::Call && self.caller == Caller::Code
    }

    /// Whether it is a call that stands where one from code would, and has no caller. Once a script has resumed,
    /// only code can call, so there `direct` is suspect too.
    pub fn may_have_lost_caller(&self) -> bool {
        matches!(self.kind, BlockKind::Call | BlockKind::ServerCall)
            && match self.caller {
                Caller::Absent | Caller::Null => self.in_script != InScript::No,
                Caller::Direct => self.in_script == InScript::LaterTurn,
                Caller::Code => false,
            }
    }

    pub fn may_be_from_code(&self) -> bool {
        self.caller == Caller::Code || self.may_have_lost_caller()
    }

    /// Whether it is a call that should have a result, and has none.
    pub fn lacks_result(&self) -> bool {
        self.kind.is_call() && self.partner.is_none() && self.state == CallState::Live
    }

    /// Whether the model had to be sampled to produce it, going by its caller as given.
    pub fn is_written(&self) -> bool {
        self.by_assistant && self.caller != Caller::Code && self.kind != BlockKind::ServerResult
    }

    /// Whether it shows beyond doubt that the model ran, which it does only once earlier turns' calls are done.
    pub(super) fn shows_model_ran(&self) -> bool {
        self.is_written()
            && !self.may_have_lost_caller()
            && !matches!(
                self.kind,
                BlockKind::Result | BlockKind::McpResult | BlockKind::Fallback | BlockKind::Compaction
            )
    }
}

/// Whether a server tool of this name runs in the container.
pub fn runs_code(name: Option<Node>) -> bool {
    name.and_then(Node::bytes).is_some_and(|name| name.ends_with(b"code_execution"))
}

/// Whether it is a string that does not match `^[a-zA-Z0-9_-]+$`.
pub(super) fn is_invalid_id(id: Option<Node>) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-');
    // In pieces of a fixed size and without an early exit, so that it compiles to vector instructions.
    let is_valid = |piece: &[u8; 16]| piece.iter().fold(true, |all, &byte| all & is_allowed(byte));
    id.and_then(Node::bytes).is_some_and(|id| match id.last_chunk() {
        Some(last) => !(id.as_chunks().0.iter().all(is_valid) && is_valid(last)),
        None => id.is_empty() || !id.iter().copied().all(is_allowed),
    })
}

/// Whether a result's `content` is absent, or holds nothing but empty text.
pub(super) fn is_empty_content(content: Option<Node>) -> bool {
    let is_empty_text = |text: Node| text.text_len() == Some(0);
    content.is_none_or(|content| match content.kind() {
        Kind::Array => content.items().all(|part| part.get("text").is_some_and(is_empty_text)),
        _ => content.is_null() || is_empty_text(content),
    })
}

#[cfg(test)]
mod tests {
    use super::{super::json::Document, is_invalid_id};

    #[test]
    fn a_wrong_character_is_found_at_any_place_in_an_id_of_any_length() {
        let is_invalid =
            |id: &str| is_invalid_id(Some(Document::parse(format!("{id:?}").as_bytes()).unwrap().root()));
        for length in 0..50 {
            let id = &"toolu_01-Az9".repeat(5)[..length];
            assert_eq!(is_invalid(id), length == 0);
            assert!((0..=length).all(|at| is_invalid(&[&id[..at], ".", &id[at..]].concat())), "{length}");
        }
    }
}
