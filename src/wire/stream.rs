//! Folds a stream's events into the summary that the same message would give as JSON.

use super::{
    ApiError, ContentDigests, Identifiers, ResponseBlock, ResponseSummary,
    json::{Document, Node},
    sse::EventHandler,
    step::input_bytes,
};

/// The API streams one block at a time. This leaves room for it to interleave some.
const MAX_OPEN_BLOCKS: usize = 64;

#[derive(Default)]
pub(super) struct StreamAccumulator {
    pub summary: ResponseSummary,
    pub malformed: bool,
    /// The response is in the format of `/v1/chat/completions`.
    pub is_chat: bool,
    /// Only where they are asked for, since they need every delta.
    pub digests: Option<Box<ContentDigests>>,
    /// Blocks that have started and not stopped, oldest first.
    open: Vec<OpenBlock>,
    /// The latest usage came with the stop reason or after it, and no block has begun since.
    has_final_usage: bool,
}

struct OpenBlock {
    index: Option<u64>,
    part: ResponseBlock,
    /// The `input` so far, as JSON text.
    input: Vec<u8>,
}

impl OpenBlock {
    /// Text and thinking, which are nearly all of a stream, add nothing to a summary.
    fn needs_deltas(&self) -> bool {
        match &self.part {
            ResponseBlock::Script { .. } | ResponseBlock::Compaction { .. } => true,
            ResponseBlock::Call { call, .. } => call.programmatic,
            _ => false,
        }
    }

    fn merge_delta(&mut self, delta: Node) {
        if let ResponseBlock::Compaction { has_summary } = &mut self.part {
            *has_summary |= delta.given("content").is_some();
        } else if self.needs_deltas()
            && let Some(piece) = delta.get("partial_json").and_then(Node::bytes)
        {
            self.input.extend_from_slice(&piece);
        }
    }

    fn close(mut self) -> ResponseBlock {
        if let ResponseBlock::Script { bytes, .. } | ResponseBlock::Call { bytes, .. } = &mut self.part
            && let Ok(input) = Document::parse(&self.input)
        {
            *bytes = input_bytes(Some(input.root()));
            if let ResponseBlock::Call { identifiers, .. } = &mut self.part {
                *identifiers = Identifiers::of_input(Some(input.root()));
            }
        }
        self.part
    }
}

impl StreamAccumulator {
    pub fn held(&self) -> usize {
        self.open.iter().map(|block| block.input.len()).sum()
    }

    pub fn drop_inputs(&mut self) {
        self.open.iter_mut().for_each(|block| block.input = Vec::new());
    }

    /// Takes in a whole message, or the one that opens a stream.
    pub fn merge_message(&mut self, message: Node) {
        if self.is_chat {
            return self.summary.merge_chat(message);
        }
        self.summary.merge_message(message);
        if let Some(digests) = &mut self.digests {
            **digests = ContentDigests::default();
            message.get("content").into_iter().flat_map(Node::items).for_each(|block| digests.add(block));
        }
    }

    fn digest(&mut self, part: Node) {
        self.digests.iter_mut().for_each(|digests| digests.add(part));
    }

    fn position(&self, index: Option<Node>) -> Option<usize> {
        let index = index.and_then(Node::as_u64);
        self.open.iter().rposition(|block| block.index == index)
    }

    fn measure_output(&mut self, delta: &[u8]) {
        if !self.summary.complete {
            self.summary.unreported_output.add(delta);
        }
    }

    fn note_usage(&mut self, holder: Node) {
        let has_output = holder.get("usage").and_then(|usage| usage.given("output_tokens")).is_some();
        self.has_final_usage |= has_output && self.summary.stop_reason.is_some();
    }

    fn close_all(&mut self) {
        for block in self.open.drain(..) {
            self.summary.push(block.close());
        }
    }

    fn apply(&mut self, kind: &[u8], event: Node) -> Option<()> {
        match kind {
            b"message_start" => {
                let message = event.get("message")?;
                self.open.clear();
                self.has_final_usage = false;
                self.summary.restart(message.get("id").and_then(Node::name));
                self.merge_message(message);
                self.note_usage(message);
            }
            _ if self.summary.complete => {}
            b"content_block_start" => {
                self.has_final_usage = false;
                if self.open.len() == MAX_OPEN_BLOCKS {
                    self.close_all();
                }
                let block = event.get("content_block")?;
                self.digest(block);
                self.open.push(OpenBlock {
                    index: event.get("index").and_then(Node::as_u64),
                    part: self.summary.read_block(block),
                    input: Vec::new(),
                });
            }
            b"content_block_delta" => {
                let (position, delta) = (self.position(event.get("index"))?, event.get("delta")?);
                self.digest(delta);
                self.open[position].merge_delta(delta);
            }
            b"content_block_stop" => {
                let block = self.open.remove(self.position(event.get("index"))?);
                if !event.get("incomplete").is_some_and(Node::is_true) {
                    self.summary.push(block.close());
                }
            }
            b"message_delta" => {
                self.close_all();
                self.summary.merge_ending(event.get("delta"), event.get("usage"));
                self.note_usage(event);
            }
            b"message_stop" => {
                self.close_all();
                self.summary.complete = true;
            }
            b"error" => self.summary.error = Some(ApiError::read(event.get("error").unwrap_or(event))),
            _ => {}
        }
        Some(())
    }
}

impl EventHandler for StreamAccumulator {
    fn wants(&self, event: &[u8]) -> bool {
        match event {
            b"content_block_delta" => self.digests.is_some() || self.open.iter().any(OpenBlock::needs_deltas),
            b"ping" => false,
            _ => true,
        }
    }

    fn on_event(&mut self, name: &str, data: &[u8]) {
        let Ok(document) = Document::parse(data) else {
            // Some relays end a stream as OpenAI's API does: after `message_stop`, or in its place.
            self.summary.complete |= data.trim_ascii() == b"[DONE]"
                && (self.is_chat || self.has_final_usage)
                && self.summary.error.is_none();
            self.malformed |= !self.summary.complete;
            return;
        };
        let event = document.root();
        if self.is_chat {
            return self.summary.merge_chat(event);
        }
        // The SDKs go by the event's name too. Some relays leave it out, or give SSE's default.
        let kind = match name {
            "" | "message" => event.get("type").and_then(Node::bytes).unwrap_or_default(),
            name => name.as_bytes().into(),
        };
        if *kind == *b"content_block_delta" {
            self.measure_output(data);
        }
        self.apply(&kind, event);
    }

    fn on_skipped_data(&mut self, data: &[u8]) {
        // A relay has begun another message in the middle of this line.
        self.malformed |= data.ends_with(b"message_start");
        self.measure_output(data);
    }

    fn on_missed_event(&mut self) {
        self.malformed |= !self.summary.complete;
    }
}
