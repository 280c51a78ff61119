//! A request's messages as its client sent them, in a form that can be changed and written out again.

use foldhash::HashSet;

use crate::{
    accounting::Trial,
    rules::{Edit, write_with_items},
    trial::envelope::{CodeBlock, Contents, Envelope, Header, Unpacker, trial_tag},
    wire::{
        BlockKind, Caller, Name,
        json::{Kind, Node},
        signature_field,
    },
};

/// Those of later envelopes count as lost. With it, the memory for blocks stays near that for their text.
const MAX_UNPACKED_BLOCKS: usize = 10_000;
const CONTINUE: &str = r#"{"role":"user","content":"Continue."}"#;

pub struct ClientMessages<'a> {
    list: Option<Node<'a>>,
    pub(super) messages: Vec<ClientMessage<'a>>,
    /// A message of the gateway's own is to follow them.
    pub(super) asks_to_continue: bool,
}

pub(super) struct ClientMessage<'a> {
    node: Node<'a>,
    /// `None` unless it is a list of blocks.
    content: Option<Node<'a>>,
    pub role: Role,
    pub items: Vec<Item<'a>>,
    /// It has got blocks from an envelope, or from another message.
    has_grown: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    User,
    Assistant,
    Other,
}

/// A block.
pub(super) struct Item<'a> {
    source: Source<'a>,
    pub kind: ItemKind,
    /// That of its envelope.
    pub header: Option<Header>,
    /// The field that has it, or may have had one.
    carrier: Option<Node<'a>>,
    pub container: Option<Name>,
    /// The JSON that its `caller` is to be.
    pub caller: Option<String>,
    pub loses_cache_marker: bool,
    pub is_dropped: bool,
}

enum Source<'a> {
    Request(Node<'a>),
    Envelope(Vec<u8>),
}

/// The ids are the API's own.
#[derive(PartialEq)]
pub(super) enum ItemKind {
    Thinking,
    /// `script` is the one that its `caller` names.
    Call {
        id: Name,
        script: Option<Name>,
    },
    Result {
        id: Name,
    },
    Code(CodeBlock),
    /// A call that code made to another of the server's tools.
    ServerCall {
        id: Name,
        script: Name,
    },
    ServerResult {
        id: Name,
    },
    Compaction,
    Other,
}

impl<'a> ClientMessages<'a> {
    pub fn read(list: Option<Node<'a>>) -> Self {
        let messages = list.into_iter().flat_map(Node::items).map(ClientMessage::read).collect();
        Self { list, messages, asks_to_continue: false }
    }

    pub(super) fn items(&self) -> impl DoubleEndedIterator<Item = &Item<'a>> {
        self.messages.iter().flat_map(|message| &message.items)
    }

    pub fn latest_header(&self) -> Option<Header> {
        self.items().rev().find_map(|item| item.header)
    }

    /// Whether the API has answered without an envelope since it first answered with one. Other ids than the API's
    /// may be of calls that the client made up.
    pub fn has_left(&self) -> bool {
        self.items().skip_while(|item| item.header.is_none()).any(|item| {
            let field = item.carrier.filter(|_| item.header.is_none()).and_then(Node::text);
            field.is_some_and(|field| {
                let is_from_api = match item.kind {
                    ItemKind::Call { .. } => field.starts_with("toolu_"),
                    _ => item.kind == ItemKind::Thinking && !field.is_empty(),
                };
                is_from_api && !Envelope::was_in(&field)
            })
        })
    }

    /// Some clients give each of a response's calls a turn of its own, but a script needs all its results at once.
    pub(super) fn join_split_turns(&mut self) {
        let is_later_call = |item: &Item| item.is_call() && item.is_later();
        let is_result = |item: &Item| matches!(item.kind, ItemKind::Result { .. });
        let mut joined: Vec<ClientMessage> = Vec::with_capacity(self.messages.len());
        // Whether the last message so far has only results. Looking at all its blocks each time would be quadratic.
        let mut has_only_results = false;
        let mut rest = std::mem::take(&mut self.messages).into_iter().peekable();
        while let Some(message) = rest.next() {
            if let [.., calls, results] = &mut joined[..]
                && has_only_results
                && calls.is_list_by(Role::Assistant)
                && message.is_list_by(Role::Assistant)
                && message.items.iter().all(is_later_call)
                && let Some(answer) = rest.next_if(|answer| answer.is_list_by(Role::User))
            {
                has_only_results = answer.items.iter().all(is_result);
                for (earlier, later) in [(calls, message), (results, answer)] {
                    earlier.items.extend(later.items);
                    earlier.has_grown = true;
                }
            } else {
                has_only_results = message.is_list_by(Role::User) && message.items.iter().all(is_result);
                joined.push(message);
            }
        }
        self.messages = joined;
    }

    /// Puts the blocks from this trial's envelopes back in their places, each once.
    pub(super) fn unpack(&mut self, trial: &Trial, room: usize) {
        let mut unpacker = Unpacker::new(room);
        let own = self.items().filter_map(|item| match &item.kind {
            ItemKind::Code(code) => Some(code.clone()),
            _ => None,
        });
        let mut present: HashSet<_> = own.collect();
        let most = present.len() + MAX_UNPACKED_BLOCKS;
        for message in self.messages.iter_mut().filter(|message| message.role == Role::Assistant) {
            let (mut counted, mut first_call, mut unpacked) = (Vec::new(), None, Vec::new());
            for (position, item) in message.items.iter_mut().enumerate() {
                let Contents { container, blocks } = match item.is_of(trial) && present.len() < most {
                    true => item.contents(&mut unpacker),
                    false => Contents::default(),
                };
                item.container = container;
                // A client may have reordered the calls.
                let anchor = match item.is_call().then(|| *first_call.get_or_insert(counted.len())) {
                    Some(first) if !item.is_later() => first,
                    _ => counted.len(),
                };
                for block in blocks.into_iter().filter(|block| present.insert(block.code.clone())) {
                    let before = counted.get(anchor.saturating_sub(block.distance)).unwrap_or(&position);
                    unpacked
                        .push((*before, Item::new(Source::Envelope(block.json), ItemKind::Code(block.code))));
                }
                if item.kind != ItemKind::Thinking {
                    counted.push(position);
                }
            }
            if !unpacked.is_empty() {
                unpacked.extend(message.items.drain(..).enumerate());
                // Stable, so each comes before the block whose position it has.
                unpacked.sort_by_key(|(position, _)| *position);
                message.items.extend(unpacked.into_iter().map(|(_, item)| item));
                message.has_grown = true;
            }
        }
    }

    /// The whole request, with these messages, and with edits to its other parts.
    pub fn write(self, root: Node, edits: Vec<Edit>) -> Vec<u8> {
        let Some(list) = self.list.filter(|list| list.kind() == Kind::Array) else {
            return Edit::apply(root, edits);
        };
        let restored: usize = self.items().map(Item::added_bytes).sum();
        let kept = self.messages.into_iter().filter(|message| !message.is_emptied()).map(Some);
        let mut out = Vec::with_capacity(root.raw().len() + restored);
        write_with_items(
            &mut out,
            root,
            edits,
            list,
            kept.chain(self.asks_to_continue.then_some(None)),
            |out, message| match message {
                Some(message) => message.write(out),
                None => out.extend(CONTINUE.bytes()),
            },
        );
        out
    }
}

impl<'a> ClientMessage<'a> {
    fn read(node: Node<'a>) -> Self {
        let [role, content] = node.fields(["role", "content"]);
        let role = match role.and_then(Node::bytes).as_deref() {
            Some(b"user") => Role::User,
            Some(b"assistant") => Role::Assistant,
            _ => Role::Other,
        };
        let content = content.filter(|content| content.kind() == Kind::Array);
        let items = content.into_iter().flat_map(Node::items).map(Item::read).collect();
        Self { node, content, role, items, has_grown: false }
    }

    /// The API refuses an empty message. The client has one if all of a response was hidden.
    pub fn is_emptied(&self) -> bool {
        self.role == Role::Assistant
            && self.content.is_some()
            && self.items.iter().all(|item| item.is_dropped)
    }

    fn is_list_by(&self, role: Role) -> bool {
        self.role == role && !self.items.is_empty()
    }

    fn write(self, out: &mut Vec<u8>) {
        let is_changed = |item: &Item| item.is_dropped || item.header.is_some() || item.caller.is_some();
        match self.content.filter(|_| self.has_grown || self.items.iter().any(is_changed)) {
            None => out.extend_from_slice(self.node.raw()),
            Some(content) => {
                let kept = self.items.into_iter().filter(|item| !item.is_dropped);
                write_with_items(out, self.node, Vec::new(), content, kept, |out, item| item.write(out));
            }
        }
    }
}

impl<'a> Item<'a> {
    fn new(source: Source<'a>, kind: ItemKind) -> Self {
        let (header, carrier, container, caller, loses_cache_marker, is_dropped) = Default::default();
        Self { source, kind, header, carrier, container, caller, loses_cache_marker, is_dropped }
    }

    fn read(block: Node<'a>) -> Self {
        let [kind, id, answers, caller] = block.fields(["type", "id", "tool_use_id", "caller"]);
        let kind = BlockKind::of(kind);
        let carrier = match kind {
            BlockKind::Other => signature_field(block).and_then(|field| block.get(field)),
            BlockKind::Call | BlockKind::ServerCall => id,
            _ => answers,
        };
        let field = carrier.and_then(Node::text).unwrap_or_default();
        let opened = Envelope::open(&field).filter(|_| !kind.is_servers());
        let id = || Name::new(opened.as_ref().map_or(&*field, |(original, _)| original));
        let script = caller
            .filter(|_| Caller::of(caller) == Caller::Code)
            .and_then(|code| code.get("tool_id")?.name());
        let kind = match (kind, script) {
            _ if kind.is_servers()
                && let Some(code) = CodeBlock::of(block) =>
            {
                ItemKind::Code(code)
            }
            (BlockKind::Call, script) => ItemKind::Call { id: id(), script },
            (BlockKind::Result, _) => ItemKind::Result { id: id() },
            (BlockKind::ServerCall, Some(script)) => ItemKind::ServerCall { id: id(), script },
            (BlockKind::ServerResult, _) => ItemKind::ServerResult { id: id() },
            (BlockKind::Compaction, _) => ItemKind::Compaction,
            (BlockKind::Other, _) if carrier.is_some() => ItemKind::Thinking,
            _ => ItemKind::Other,
        };
        let header = opened.as_ref().map(|(_, envelope)| envelope.header);
        Self { header, carrier, ..Self::new(Source::Request(block), kind) }
    }

    /// `None` if it comes from an envelope.
    pub fn node(&self) -> Option<Node<'a>> {
        match self.source {
            Source::Request(node) => Some(node),
            Source::Envelope(_) => None,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, ItemKind::Call { .. })
    }

    pub fn is_later(&self) -> bool {
        self.header.is_some_and(|header| header.is_later)
    }

    pub fn is_of(&self, trial: &Trial) -> bool {
        self.header.is_some_and(|header| header.trial == trial_tag(trial.id))
    }

    pub fn contents(&self, unpacker: &mut Unpacker) -> Contents {
        let field = self.carrier.and_then(Node::text).unwrap_or_default();
        Envelope::open(&field).map(|(_, envelope)| unpacker.contents(&envelope)).unwrap_or_default()
    }

    /// About what it adds to the request's length.
    fn added_bytes(&self) -> usize {
        match &self.source {
            Source::Envelope(json) => json.len(),
            Source::Request(_) => self.caller.as_ref().map_or(0, String::len),
        }
    }

    fn write(self, out: &mut Vec<u8>) {
        match self.source {
            Source::Envelope(json) => out.extend(json),
            Source::Request(block) => {
                let caller = self.caller.map(|caller| Edit::set(block, "caller", &caller));
                let carrier = self.carrier.filter(|_| self.header.is_some()).and_then(without_envelope);
                let marker = self.loses_cache_marker.then(|| Edit::remove(block, "cache_control"));
                let edits = carrier.into_iter().chain(caller).chain(marker.into_iter().flatten());
                Edit::write(out, block, block.span(), edits.collect());
            }
        }
    }
}

pub(super) fn without_envelope(field: Node) -> Option<Edit> {
    let original = serde_json::to_string(Envelope::open(&field.text()?)?.0).ok()?;
    Some(Edit { range: field.span(), text: original })
}
