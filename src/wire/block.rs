//! One block of a request's messages.

use std::{borrow::Cow, num::NonZeroU32};

use super::{json::Node, tool::code_version};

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
    pub(super) fn of(kind: Option<Node>) -> Self {
        match kind.and_then(Node::bytes).as_deref().unwrap_or_default() {
            b"tool_use" => Self::Call,
            b"tool_result" => Self::Result,
            b"server_tool_use" => Self::ServerCall,
            b"compaction" => Self::Compaction,
            b"fallback" => Self::Fallback,
            b"container_upload" => Self::Upload,
            b"tool_addition" | b"tool_removal" => Self::ToolChange,
            b"mcp_tool_result" => Self::Other,
            other if other.ends_with(b"_tool_result") => Self::ServerResult,
            _ => Self::Other,
        }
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
    pub(super) fn of(caller: Option<Node>) -> Self {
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

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub node: Node<'a>,
    pub kind: BlockKind,
    pub caller: Caller,
    pub by_assistant: bool,
    pub has_cache_control: bool,
    /// Consecutive messages of one role share a turn.
    pub turn: u32,
    /// Counted from 1, which keeps a block small.
    pub(super) partner: Option<NonZeroU32>,
}

impl<'a> Block<'a> {
    /// A call's own id, or the id of the call that a result answers.
    pub fn call_id(&self) -> Option<Cow<'a, str>> {
        match self.kind {
            BlockKind::Call | BlockKind::ServerCall => self.node.get("id")?.text(),
            _ => self.node.get("tool_use_id")?.text(),
        }
    }

    pub fn tool(&self) -> Cow<'a, str> {
        self.node.get("name").and_then(Node::text).unwrap_or_default()
    }

    pub fn is_programmatic_call(&self) -> bool {
        self.kind == BlockKind::Call && self.caller == Caller::Code
    }

    /// Whether the model had to be sampled to produce it.
    pub fn is_written(&self) -> bool {
        self.by_assistant && self.caller != Caller::Code && self.kind != BlockKind::ServerResult
    }
}
