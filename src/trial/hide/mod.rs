//! Makes a response of the changed arm look like one of direct calling.

mod json;
mod stream;

use std::sync::Arc;

use jiff::Timestamp;
use memchr::memmem;

use self::stream::StreamHider;
use super::{
    envelope::{CodeBlock, Contents, Header, HiddenBlock, ScriptDigest, WrappingTime, script_tag, trial_tag},
    rewrite::Setup,
};
use crate::{
    accounting::{Arm, Trial},
    rules::Edit,
    wire::{BlockKind, Caller, Name, SseDecoder, json::Node, signature_field},
};

/// Says what becomes of each block of one response, and what its envelopes hold.
#[derive(Clone)]
pub struct Hider {
    trial: Arc<Trial>,
    setup: Setup,
    /// On a thread, the next request has no history, so the message's id gets an envelope too.
    on_thread: bool,
    /// The one in which the request resumed a script.
    container: Option<Name>,
    digest: ScriptDigest,
    /// When the latest chunk came.
    now: WrappingTime,
    /// Here a block's distance counts from the start of the message.
    hidden: Vec<HiddenBlock>,
    shown_scripts: Vec<Name>,
    /// The scripts that have begun in this response, and have not ended.
    running: Vec<Name>,
    progress: Progress,
}

/// How far the client has been shown the response.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// Without thinking.
    blocks: usize,
    has_call: bool,
    has_container: bool,
    /// How many of the hidden blocks are on a signature, and how many on a call. They are on both, since some
    /// clients drop thinking, and a stream's signature is sent before it is known whether a call follows.
    on_signatures: usize,
    on_calls: usize,
}

enum Treatment {
    Hide,
    /// The field that takes the envelope.
    Seal(&'static str),
    Call,
    Show,
}

/// The envelope of a call. A stream names the container only after its last block.
struct CallEnvelope {
    header: Header,
    blocks: Vec<HiddenBlock>,
    needs_container: bool,
}

impl Hider {
    pub(super) fn new(
        trial: Arc<Trial>,
        setup: Setup,
        on_thread: bool,
        container: Option<Name>,
        digest: ScriptDigest,
    ) -> Self {
        let (now, hidden, shown_scripts, running, progress) = Default::default();
        Self { trial, setup, on_thread, container, digest, now, hidden, shown_scripts, running, progress }
    }

    fn is_programmatic(&self) -> bool {
        self.trial.to == Arm::Programmatic
    }

    /// Takes each block in turn, at its start.
    fn treatment(&mut self, block: Node) -> Treatment {
        if let Some(field) = signature_field(block) {
            return Treatment::Seal(field);
        }
        match (CodeBlock::of(block), BlockKind::of(block.get("type"))) {
            (Some(_), _) if self.setup.hides_scripts => return Treatment::Hide,
            (Some(code), _) if self.is_programmatic() => self.follow(&code),
            (_, BlockKind::Call) => return Treatment::Call,
            (_, BlockKind::Compaction) => self.digest = ScriptDigest::EMPTY,
            _ => {}
        }
        self.progress.blocks += 1;
        Treatment::Show
    }

    fn follow(&mut self, code: &CodeBlock) {
        self.digest.add(code);
        match code {
            CodeBlock::Script(id) => self.running.push(id.clone()),
            CodeBlock::Output(id) => self.running.retain(|running| running != id),
        }
    }

    /// Takes a block that was to be hidden, once it is whole. False if it is the app's own after all.
    fn hide(&mut self, block: Node) -> bool {
        let Some(code) = CodeBlock::of(block) else { return true };
        self.follow(&code);
        let is_hidden = !self.setup.shares_code_tool || self.is_for_trial(&code, block);
        match (is_hidden, code) {
            (true, code) => self.hidden.push(HiddenBlock {
                distance: self.progress.blocks,
                code,
                json: block.raw().to_vec(),
            }),
            (false, CodeBlock::Script(id)) => self.shown_scripts.push(id),
            (false, CodeBlock::Output(_)) => {}
        }
        self.progress.blocks += usize::from(!is_hidden);
        is_hidden
    }

    fn is_for_trial(&self, code: &CodeBlock, block: Node) -> bool {
        match code {
            CodeBlock::Script(_) => {
                let input = block.get("input").map_or(&[][..], Node::raw);
                self.trial.tools.iter().any(|tool| memmem::find(input, tool.as_bytes()).is_some())
            }
            CodeBlock::Output(id) if self.shown_scripts.contains(id) => false,
            CodeBlock::Output(id) => {
                self.container.is_some()
                    || self.hidden.iter().any(|hidden| hidden.code == CodeBlock::Script(id.clone()))
            }
        }
    }

    fn header(&self) -> Header {
        let (trial, setup, before) = (trial_tag(self.trial.id), self.setup, self.digest);
        Header { trial, setup, script: None, is_later: false, before, sealed_at: self.now }
    }

    fn hidden_since(&self, first: usize) -> Vec<HiddenBlock> {
        let placed = |block: &HiddenBlock| HiddenBlock {
            distance: self.progress.blocks.saturating_sub(block.distance),
            ..block.clone()
        };
        self.hidden[first..].iter().map(placed).collect()
    }

    fn signature_envelope(&mut self) -> String {
        let first = std::mem::replace(&mut self.progress.on_signatures, self.hidden.len());
        let header = Header { is_later: self.progress.blocks > 0, ..self.header() };
        header.seal(&Contents { container: None, blocks: self.hidden_since(first) })
    }

    fn call_envelope(&mut self, call: Node) -> CallEnvelope {
        let [name, caller] = call.fields(["name", "caller"]);
        // An app that runs code itself knows the callers of its own programmatic tools.
        let is_ours = self.setup.hides_scripts && !self.setup.shares_code_tool
            || self.is_programmatic()
                && name.and_then(Node::name).is_some_and(|name| self.trial.tools.contains(&name));
        let script = caller.filter(|_| is_ours && Caller::of(caller) == Caller::Code);
        let script = script.and_then(|caller| caller.get("tool_id")?.name()).map(|id| script_tag(&id));
        let is_later = self.progress.has_call && self.is_programmatic();
        let envelope = CallEnvelope {
            header: Header { script, is_later, ..self.header() },
            blocks: self.hidden_since(self.progress.on_calls),
            needs_container: !self.running.is_empty() && !self.progress.has_container,
        };
        self.progress = Progress {
            blocks: self.progress.blocks + 1,
            has_call: true,
            has_container: self.progress.has_container || envelope.needs_container,
            on_calls: self.hidden.len(),
            ..self.progress
        };
        envelope
    }

    /// The edits to a message's own fields. `digest` is that at its end.
    fn message_edits(&self, message: Node, digest: ScriptDigest) -> Vec<Edit> {
        let contents = Contents { container: self.container.clone(), blocks: Vec::new() };
        let envelope = || Header { before: digest, ..self.header() }.seal(&contents);
        let id = message.get("id").filter(|_| self.on_thread).and_then(|id| append(id, &envelope()));
        id.into_iter().chain(self.hide_container(message)).collect()
    }

    fn hide_container(&self, holder: Node) -> Option<Edit> {
        (self.setup.hides_scripts && holder.given("container").is_some())
            .then(|| Edit::set(holder, "container", "null"))
    }
}

impl CallEnvelope {
    fn edits(self, call: Node, container: Option<&Name>) -> Vec<Edit> {
        let container = container.filter(|_| self.needs_container).cloned();
        let envelope = self.header.seal(&Contents { container, blocks: self.blocks });
        let caller = self.header.script.map(|_| Edit::set(call, "caller", r#"{"type":"direct"}"#));
        call.get("id").and_then(|id| append(id, &envelope)).into_iter().chain(caller).collect()
    }
}

/// Adds to a string that is not empty.
fn append(string: Node, suffix: &str) -> Option<Edit> {
    let end = string.span().end - 1;
    (string.text_len()? > 0).then(|| Edit { range: end..end, text: suffix.to_owned() })
}

fn container_id(holder: Node) -> Option<Name> {
    holder.get("container")?.get("id")?.name()
}

/// Turns the API's response into the client's, chunk by chunk.
pub struct ResponseHider(Framing);

enum Framing {
    Json(Hider, Vec<u8>),
    Stream(SseDecoder, Box<StreamHider>),
}

impl ResponseHider {
    pub fn new(hider: Hider, is_stream: bool) -> Self {
        Self(match is_stream {
            true => Framing::Stream(SseDecoder::default(), Box::new(StreamHider::new(hider))),
            false => Framing::Json(hider, Vec::new()),
        })
    }

    /// Gives what the client can be sent now.
    pub fn push(&mut self, chunk: &[u8], now: Timestamp) -> Vec<u8> {
        match &mut self.0 {
            Framing::Json(hider, text) => {
                hider.now = WrappingTime::new(now);
                text.extend_from_slice(chunk);
                Vec::new()
            }
            Framing::Stream(decoder, stream) => {
                stream.set_time(WrappingTime::new(now));
                decoder.push(chunk, &mut **stream);
                stream.take_ready(chunk.contains(&b'\n'))
            }
        }
    }

    /// Gives the rest, at the end of the response.
    pub fn finish(self) -> Vec<u8> {
        match self.0 {
            Framing::Json(hider, text) => json::hide(hider, &text).unwrap_or(text),
            Framing::Stream(_, stream) => stream.finish(),
        }
    }

    /// The bytes that it keeps.
    pub fn held(&self) -> usize {
        match &self.0 {
            Framing::Json(_, text) => text.len(),
            Framing::Stream(decoder, stream) => decoder.held() + stream.held(),
        }
    }
}
