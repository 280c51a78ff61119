//! Hides PTC in a stream. Text and thinking pass as they come. Only a call that must carry the container's id waits,
//! with all after it, since that id comes last.

use super::{CallEnvelope, Hider, Progress, Treatment, append, container_id};
use crate::{
    rules::Edit,
    trial::envelope::{ScriptDigest, WrappingTime},
    wire::{
        EventHandler, Name,
        json::{Document, Node},
    },
};

const PING: &[u8] = b"event: ping\ndata: {\"type\": \"ping\"}\n\n";
/// The API streams one block at a time. This leaves room for it to interleave some.
const MAX_OPEN_BLOCKS: usize = 64;

pub(super) struct StreamHider {
    /// As it was before the message, since a relay may begin another.
    initial: Hider,
    hider: Hider,
    out: Vec<u8>,
    waiting: Option<WaitingCall>,
    open: Vec<OpenBlock>,
    next_index: usize,
    container: Option<Name>,
    /// The `message_delta` that a message lacks if it came whole in `message_start`.
    ending: Option<String>,
    is_in_message: bool,
}

struct WaitingCall {
    /// Where in the output its start belongs.
    at: usize,
    index: usize,
    block: Vec<u8>,
    envelope: CallEnvelope,
}

struct OpenBlock {
    api_index: Option<u64>,
    state: BlockState,
    /// To go back to, if the API withdraws the block.
    before: Progress,
}

enum BlockState {
    Hidden { start: Vec<u8>, input: Vec<u8> },
    Thinking { index: usize, signature: String },
    Shown { index: usize },
}

impl StreamHider {
    pub fn new(hider: Hider) -> Self {
        let (out, waiting, open, next_index, container, ending, is_in_message) = Default::default();
        Self {
            initial: hider.clone(),
            hider,
            out,
            waiting,
            open,
            next_index,
            container,
            ending,
            is_in_message,
        }
    }

    pub fn set_time(&mut self, now: WrappingTime) {
        (self.initial.now, self.hider.now) = (now, now);
    }

    /// If a line has come and there is nothing to show for it, a ping keeps the client's connection alive.
    pub fn take_ready(&mut self, has_new_line: bool) -> Vec<u8> {
        let ready = self.waiting.as_mut().map_or(self.out.len(), |call| std::mem::take(&mut call.at));
        match ready {
            0 if has_new_line && self.is_in_message => PING.to_vec(),
            _ => self.out.drain(..ready).collect(),
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.release();
        self.out
    }

    pub fn held(&self) -> usize {
        let open = self.open.iter().map(|block| match &block.state {
            BlockState::Hidden { start, input } => start.len() + input.len(),
            BlockState::Thinking { signature, .. } => signature.len(),
            BlockState::Shown { .. } => 0,
        });
        self.out.len() + open.chain(self.hider.hidden.iter().map(|block| block.json.len())).sum::<usize>()
    }

    fn apply(&mut self, kind: &str, event: Node) -> Option<()> {
        let api_index = event.get("index").and_then(Node::as_u64);
        let position = || self.open.iter().rposition(|block| block.api_index == api_index);
        match kind {
            "message_start" => self.start_message(event, event.get("message")?),
            "content_block_start" => self.start_block(api_index, event.get("content_block")?),
            "content_block_delta" => self.add_delta(position()?, event, event.get("delta")?),
            "content_block_stop" => {
                self.stop_block(position()?, event.get("incomplete").is_some_and(Node::is_true))
            }
            "message_delta" => {
                let delta = event.get("delta")?;
                (self.container, self.ending) = (container_id(delta).or(self.container.take()), None);
                self.release();
                write_event(
                    &mut self.out,
                    kind,
                    &Edit::apply(event, Vec::from_iter(self.hider.hide_container(delta))),
                );
            }
            "message_stop" | "error" => {
                self.release();
                if let Some(ending) = self.ending.take() {
                    write_event(&mut self.out, "message_delta", ending.as_bytes());
                }
                self.is_in_message = false;
                write_event(&mut self.out, kind, event.raw());
            }
            _ => return None,
        }
        Some(())
    }

    /// A script that pauses again gives a whole message in this one event. Many clients would overlook its blocks.
    fn start_message(&mut self, event: Node, message: Node) {
        self.release();
        let out = std::mem::take(&mut self.out);
        *self = Self {
            out,
            container: container_id(message),
            is_in_message: true,
            ..Self::new(self.initial.clone())
        };
        // What this response will add to the digest is not known yet.
        let mut edits = self.hider.message_edits(message, ScriptDigest::UNKNOWN);
        let blocks = message.get("content").into_iter().flat_map(Node::items);
        edits.extend(message.get("content").map(|_| Edit::set(message, "content", "[]")));
        if message.given("stop_reason").is_some() {
            edits.push(Edit::set(message, "stop_reason", "null"));
            let raw = |key| String::from_utf8_lossy(message.get(key).map_or(b"null", Node::raw));
            let container = if self.hider.setup.hides_scripts { "null".into() } else { raw("container") };
            let [reason, sequence, usage] = ["stop_reason", "stop_sequence", "usage"].map(raw);
            self.ending = Some(format!(
                r#"{{"type":"message_delta","delta":{{"stop_reason":{reason},"stop_sequence":{sequence},"container":{container}}},"usage":{usage}}}"#
            ));
        }
        write_event(&mut self.out, "message_start", &Edit::apply(event, edits));
        for block in blocks {
            self.start_block(None, block);
            self.stop_block(self.open.len() - 1, false);
        }
    }

    fn start_block(&mut self, api_index: Option<u64>, block: Node) {
        if self.open.len() == MAX_OPEN_BLOCKS {
            self.stop_block(0, false);
        }
        let (before, index) = (self.hider.progress, self.next_index);
        let state = match self.hider.treatment(block) {
            Treatment::Hide => BlockState::Hidden { start: block.raw().to_vec(), input: Vec::new() },
            Treatment::Seal("signature") => {
                let signature = block.get("signature").and_then(Node::text).unwrap_or_default().into_owned();
                let edits =
                    Vec::from_iter((!signature.is_empty()).then(|| Edit::set(block, "signature", r#""""#)));
                write_start(&mut self.out, index, block, edits);
                BlockState::Thinking { index, signature }
            }
            Treatment::Seal(field) => {
                let edit = block.get(field).and_then(|value| append(value, &self.hider.signature_envelope()));
                write_start(&mut self.out, index, block, Vec::from_iter(edit));
                BlockState::Shown { index }
            }
            Treatment::Call => {
                let envelope = self.hider.call_envelope(block);
                if envelope.needs_container && self.waiting.is_none() {
                    self.waiting = Some(WaitingCall {
                        at: self.out.len(),
                        index,
                        block: block.raw().to_vec(),
                        envelope,
                    });
                } else {
                    write_start(&mut self.out, index, block, envelope.edits(block, self.container.as_ref()));
                }
                BlockState::Shown { index }
            }
            Treatment::Show => {
                write_start(&mut self.out, index, block, Vec::new());
                BlockState::Shown { index }
            }
        };
        self.next_index += usize::from(!matches!(state, BlockState::Hidden { .. }));
        self.open.push(OpenBlock { api_index, state, before });
    }

    fn add_delta(&mut self, position: usize, event: Node, delta: Node) {
        match &mut self.open[position].state {
            BlockState::Hidden { input, .. } => {
                input.extend_from_slice(&delta.get("partial_json").and_then(Node::bytes).unwrap_or_default())
            }
            BlockState::Thinking { signature, .. } if let Some(part) = delta.get("signature") => {
                *signature += &part.text().unwrap_or_default()
            }
            BlockState::Thinking { index, .. } | BlockState::Shown { index } => {
                let edit = Edit::set(event, "index", &index.to_string());
                write_event(&mut self.out, "content_block_delta", &Edit::apply(event, vec![edit]));
            }
        }
    }

    fn stop_block(&mut self, position: usize, is_withdrawn: bool) {
        let OpenBlock { state, before, .. } = self.open.remove(position);
        let index = match state {
            BlockState::Hidden { .. } if is_withdrawn => return,
            BlockState::Hidden { start, input } => match self.hide_or_start(&start, &input) {
                Some(index) => index,
                None => return,
            },
            BlockState::Thinking { index, signature } if !signature.is_empty() => {
                let sealed =
                    serde_json::Value::from(signature + &self.hider.signature_envelope()).to_string();
                write_delta(&mut self.out, index, "signature_delta", "signature", &sealed);
                index
            }
            BlockState::Thinking { index, .. } | BlockState::Shown { index } => index,
        };
        let incomplete = if is_withdrawn { r#","incomplete":true"# } else { "" };
        let stop = format!(r#"{{"type":"content_block_stop","index":{index}{incomplete}}}"#);
        write_event(&mut self.out, "content_block_stop", stop.as_bytes());
        if is_withdrawn {
            (self.hider.progress, self.next_index) = (before, index);
        }
    }

    /// Gives its index if it is shown. A script whose input is not whole, as after `max_tokens`, is lost.
    fn hide_or_start(&mut self, start: &[u8], input: &[u8]) -> Option<usize> {
        let start = Document::parse(start).ok()?;
        let edit =
            (!input.is_empty()).then(|| Edit::set(start.root(), "input", &String::from_utf8_lossy(input)));
        let whole = Edit::apply(start.root(), Vec::from_iter(edit));
        let whole = Document::parse(&whole).ok()?;
        (!self.hider.hide(whole.root())).then(|| {
            write_start(&mut self.out, self.next_index, whole.root(), Vec::new());
            self.next_index += 1;
            self.next_index - 1
        })
    }

    fn release(&mut self) {
        let Some(WaitingCall { at, index, block, envelope }) = self.waiting.take() else { return };
        let (after, block) = (self.out.split_off(at), Document::parse(&block).expect("it was a block"));
        write_start(
            &mut self.out,
            index,
            block.root(),
            envelope.edits(block.root(), self.container.as_ref()),
        );
        self.out.extend(after);
    }
}

impl EventHandler for StreamHider {
    fn on_event(&mut self, name: &str, data: &[u8]) {
        let applied = Document::parse(data).ok().and_then(|event| {
            let own_kind = || event.root().get("type")?.text();
            let kind = if matches!(name, "" | "message") { own_kind()? } else { name.into() };
            self.apply(&kind, event.root())
        });
        if applied.is_none() {
            write_event(&mut self.out, name, data);
        }
    }
}

/// Starts a block. What a client expects in deltas, and the block has already, follows as one.
fn write_start(out: &mut Vec<u8>, index: usize, block: Node, mut edits: Vec<Edit>) {
    let [kind, text, thinking, input] = block.fields(["type", "text", "thinking", "input"]);
    let is_filled = |text: &Node| text.text_len() > Some(0);
    let raw = |value: Node| String::from_utf8_lossy(value.raw()).into_owned();
    let delta = match kind.and_then(Node::text).as_deref() {
        Some("text") => text.filter(is_filled).map(|text| ("text", r#""""#, "text_delta", "text", raw(text))),
        Some("thinking") => thinking
            .filter(is_filled)
            .map(|text| ("thinking", r#""""#, "thinking_delta", "thinking", raw(text))),
        Some("tool_use" | "server_tool_use") => {
            input.filter(|input| input.members().next().is_some()).map(|input| {
                (
                    "input",
                    "{}",
                    "input_json_delta",
                    "partial_json",
                    serde_json::Value::from(raw(input)).to_string(),
                )
            })
        }
        _ => None,
    };
    edits.extend(delta.as_ref().map(|&(field, empty, ..)| Edit::set(block, field, empty)));
    let head = format!(r#"{{"type":"content_block_start","index":{index},"content_block":"#);
    write_event(out, "content_block_start", &[head.as_bytes(), &Edit::apply(block, edits), b"}"].concat());
    if let Some((.., kind, key, value)) = delta {
        write_delta(out, index, kind, key, &value);
    }
}

fn write_delta(out: &mut Vec<u8>, index: usize, kind: &str, key: &str, json: &str) {
    let event = format!(
        r#"{{"type":"content_block_delta","index":{index},"delta":{{"type":"{kind}","{key}":{json}}}}}"#
    );
    write_event(out, "content_block_delta", event.as_bytes());
}

fn write_event(out: &mut Vec<u8>, name: &str, data: &[u8]) {
    if !name.is_empty() {
        out.extend([b"event: ", name.as_bytes(), b"\n"].into_iter().flatten());
    }
    for line in data.trim_ascii().split(|&byte| byte == b'\n') {
        out.extend_from_slice(b"data: ");
        out.extend_from_slice(line);
        out.push(b'\n');
    }
    out.push(b'\n');
}
