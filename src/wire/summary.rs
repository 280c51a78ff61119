//! What the gateway keeps of a response: ids, names, sizes and counts, and none of its content.

use jiff::Timestamp;

use super::{
    Call, IterationKind, Name, ResponseBlock, Tokens, Usage,
    json::Node,
    response_block::{Run, category},
    signature_field,
    streamed_output::StreamedOutput,
    usage::MAX_ITERATIONS,
};

/// Blocks past this many are not kept, and the response counts as too large to read.
const MAX_BLOCKS: usize = 10_000;
/// The same for messages that a relay has spliced into one stream.
const MAX_SUPERSEDED: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ResponseSummary {
    pub id: Option<Name>,
    /// The model whose counts `usage` has. After a fallback, that is the one that served.
    pub model: Option<Name>,
    pub stop_reason: Option<Name>,
    /// The `category` of a refusal's `stop_details`.
    pub refusal_category: Option<Name>,
    pub container: Option<ResponseContainer>,
    pub usage: Option<Usage>,
    /// What `usage` lacks, if a stream ends here.
    pub unreported_output: StreamedOutput,
    pub blocks: Vec<ResponseBlock>,
    pub has_thinking: bool,
    pub error: Option<ApiError>,
    pub cache_diagnosis: Option<Box<CacheDiagnosis>>,
    /// The message came whole: all of its JSON, or its stream up to `message_stop` or a relay's `[DONE]` in its place.
    pub complete: bool,
    /// Earlier messages in the same stream, where a relay has spliced several together. They were billed
    /// too, but the client acts on the last one.
    pub superseded: Vec<ResponseSummary>,
    pub(super) overflowed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResponseContainer {
    pub id: Name,
    pub expires_at: Option<Timestamp>,
}

/// The API's `diagnostics.cache_miss_reason`. It compares two requests, and does not say whether the cache hit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CacheDiagnosis {
    pub reason: Name,
    pub missed_tokens: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApiError {
    pub kind: Name,
    pub subject: ErrorSubject,
}

/// What an error's message is about. The message itself may quote the request, so it is not kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorSubject {
    ContainerNotFound,
    /// Tools, their calls and results, the container, or thinking that was signed under other tools.
    Tools,
    Other,
}

impl ResponseSummary {
    /// Takes in a whole message, or the one that opens a stream.
    pub(super) fn merge_message(&mut self, message: Node) {
        let [id, model, content, usage] = message.fields(["id", "model", "content", "usage"]);
        self.id = id.and_then(Node::name);
        self.model = model.and_then(Node::name);
        for block in content.into_iter().flat_map(Node::items) {
            let block = self.read_block(block);
            self.push(block);
        }
        self.merge_ending(Some(message), usage);
    }

    /// Takes in a chat completion, or one chunk of its stream.
    pub(super) fn merge_chat(&mut self, completion: Node) {
        let [id, model, usage, error] = completion.fields(["id", "model", "usage", "error"]);
        self.id = id.and_then(Node::name).or(self.id.take());
        self.model = model.and_then(Node::name).or(self.model.take());
        self.usage = usage.and_then(Usage::of_chat).or(self.usage.take());
        self.error = error.filter(|error| !error.is_null()).map(ApiError::read).or(self.error.take());
    }

    pub(super) fn read_block(&mut self, block: Node) -> ResponseBlock {
        self.has_thinking |= signature_field(block).is_some();
        ResponseBlock::read(block)
    }

    /// Makes way for the message `id` in a stream that has already begun one. The same id is the same
    /// message, sent again from its start.
    pub(super) fn restart(&mut self, id: Option<Name>) {
        let mut earlier = std::mem::take(self);
        self.superseded = std::mem::take(&mut earlier.superseded);
        if earlier.usage.is_none() || id.is_some() && id == earlier.id {
            return;
        }
        if self.superseded.len() == MAX_SUPERSEDED {
            self.overflowed = true;
            return;
        }
        // Of its content, only the first block and the fallbacks bear on the bill.
        let mut is_first = true;
        earlier
            .blocks
            .retain(|block| std::mem::take(&mut is_first) || matches!(block, ResponseBlock::Fallback { .. }));
        earlier.blocks.shrink_to_fit();
        self.superseded.push(earlier);
    }

    /// Whether any part of a message has come.
    pub fn has_begun(&self) -> bool {
        self.model.is_some() || self.usage.is_some() || self.stop_reason.is_some() || !self.blocks.is_empty()
    }

    /// Whether an error came in place of a message. Then the API has not accepted the request, even with a 200.
    pub fn is_only_an_error(&self) -> bool {
        self.error.is_some() && !self.messages().any(Self::has_begun)
    }

    /// This message, then those that it superseded.
    pub fn messages(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.superseded)
    }

    /// Takes in the fields that a stream sends last. Null and absent ones keep their value.
    pub(super) fn merge_ending(&mut self, ending: Option<Node>, usage: Option<Node>) {
        let [stop_reason, details, container, diagnostics] = ending.map_or([None; 4], |ending| {
            ending.fields(["stop_reason", "stop_details", "container", "diagnostics"])
        });
        self.cache_diagnosis = diagnostics.and_then(CacheDiagnosis::read).or(self.cache_diagnosis.take());
        self.refusal_category = details.and_then(category).or(self.refusal_category.take());
        self.stop_reason = stop_reason.and_then(Node::name).or(self.stop_reason.take());
        self.container = container.and_then(ResponseContainer::read).or(self.container.take());
        if let Some(usage) = usage.filter(|usage| !usage.is_null()) {
            let merged = self.usage.get_or_insert_default();
            merged.overwrite(usage);
            self.unreported_output = StreamedOutput::default();
            // A stream opens with the requested model, whichever serves.
            let fallback_model = merged.fallback_model.clone().or_else(|| self.last_fallback().cloned());
            self.model = fallback_model.or(self.model.take());
        }
    }

    fn last_fallback(&self) -> Option<&Name> {
        self.blocks.iter().rev().find_map(|block| match block {
            ResponseBlock::Fallback { to, .. } => to.as_ref(),
            _ => None,
        })
    }

    /// The model that had taken over when a stream broke off. `usage` is then still the first attempt's.
    pub fn unreported_fallback(&self) -> Option<&Name> {
        self.last_fallback().filter(|&to| !self.complete && self.model.as_ref() != Some(to))
    }

    /// Whether a model ran, and none of its usage was reported.
    pub fn lacks_usage(&self) -> bool {
        let has_output = self.blocks.iter().any(ResponseBlock::is_written)
            || self.unreported_output != StreamedOutput::default();
        has_output && self.usage.as_ref().is_none_or(Usage::billed_nothing)
            || self.unreported_fallback().is_some()
    }

    /// The tokens of each time that the model ran. `usage` is their sum, so it is not the context's size.
    /// Where the API does not list them, each server tool's result begins another, and they count as equal.
    pub fn model_turns(&self) -> Vec<Tokens> {
        let Some(usage) = self.usage.as_ref().filter(|usage| usage.tokens.total() > 0) else {
            return Vec::new();
        };
        let listed: Vec<_> =
            usage.of_kind(IterationKind::Serving).map(|iteration| iteration.tokens).collect();
        if !listed.is_empty() {
            return listed;
        }
        let parts = self.blocks.split(|block| matches!(block, ResponseBlock::ServerResult { .. }));
        let turns =
            parts.filter(|part| part.iter().any(ResponseBlock::is_written)).count().clamp(1, MAX_ITERATIONS);
        vec![usage.tokens.map(|count| count / turns as u64); turns]
    }

    /// Why each model before the last one declined, in order.
    pub fn fallback_categories(&self) -> impl Iterator<Item = Option<&str>> {
        self.blocks.iter().filter_map(|block| match block {
            ResponseBlock::Fallback { category, .. } => Some(category.as_deref()),
            _ => None,
        })
    }

    pub(super) fn push(&mut self, part: ResponseBlock) {
        if self.blocks.len() == MAX_BLOCKS {
            self.overflowed = true;
        } else if part != ResponseBlock::Written || self.blocks.last() != Some(&ResponseBlock::Written) {
            self.blocks.push(part);
        }
    }

    /// Whether it shows no container, no server tool and no call from code.
    pub fn has_only_direct_calls(&self) -> bool {
        let is_plain = |block: &ResponseBlock| match block {
            ResponseBlock::Call { call, script, .. } => !call.programmatic && script.is_empty(),
            other => other.server_id().is_none(),
        };
        self.container.is_none() && self.blocks.iter().all(is_plain)
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|part| match part {
            ResponseBlock::Call { call, .. } => Some(call),
            _ => None,
        })
    }

    /// The id of the first call to one of the client's tools, or else to a server tool. The client's comes
    /// first, because some frameworks drop server blocks when they replay a message.
    pub fn first_call(&self) -> Option<&Name> {
        let server_call = || {
            self.blocks.iter().find_map(|block| match block {
                ResponseBlock::Script { id, .. }
                | ResponseBlock::ServerCall { id, .. }
                | ResponseBlock::CodeServerCall { id } => Some(id),
                _ => None,
            })
        };
        self.calls().next().map(|call| &call.id).or_else(server_call)
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.blocks.iter().filter_map(|part| match part {
            ResponseBlock::ServerResult { run, .. } => run.as_ref(),
            _ => None,
        })
    }
}

impl ResponseContainer {
    fn read(container: Node) -> Option<Self> {
        let [id, expires_at] = container.fields(["id", "expires_at"]);
        Some(Self { id: id?.name()?, expires_at: expires_at.and_then(|at| at.text()?.parse().ok()) })
    }
}

impl CacheDiagnosis {
    fn read(diagnostics: Node) -> Option<Box<Self>> {
        let [reason, missed] =
            diagnostics.get("cache_miss_reason")?.fields(["type", "cache_missed_input_tokens"]);
        Some(Box::new(Self { reason: reason?.name()?, missed_tokens: missed.and_then(Node::as_u64) }))
    }
}

impl ApiError {
    pub(super) fn read(error: Node) -> Self {
        const TOOL_WORDS: [&str; 10] = [
            "tool",
            "programmatic",
            "caller",
            "code execution",
            "code_execution",
            "container",
            "$ref",
            "input_schema",
            "defer_loading",
            "bound to a different conversation",
        ];
        let [kind, message] = error.fields(["type", "message"]);
        let message = message.and_then(Node::text).unwrap_or_default().to_ascii_lowercase();
        let subject = if message.contains("container not found") {
            ErrorSubject::ContainerNotFound
        } else if TOOL_WORDS.iter().any(|word| message.contains(word)) {
            ErrorSubject::Tools
        } else {
            ErrorSubject::Other
        };
        Self { kind: kind.and_then(Node::name).unwrap_or_default(), subject }
    }
}
