//! Restores a thread's continuation, which holds only what is new: the API has the rest.

use foldhash::HashSet;

use super::{
    Restored, forbids_resuming,
    messages::{ClientMessages, Item, ItemKind, Role, without_envelope},
    obstacle_in,
};
use crate::{
    accounting::{Arm, Trial},
    rules::Edit,
    trial::envelope::{CodeBlock, Envelope, Unpacker},
    wire::{Request, json::Node},
};

/// `previous` is its `previous_message_id`. `None` if it needs the fallback, which takes the whole history.
pub fn restore_continuation(
    messages: &mut ClientMessages,
    request: &Request,
    previous: Option<Node>,
    trial: &Trial,
    room: usize,
    is_late: bool,
) -> Option<(Restored, Option<Edit>)> {
    let field = previous.and_then(Node::text).unwrap_or_default();
    let envelope = Envelope::open(&field).map(|(_, envelope)| envelope);
    let digest =
        messages.latest_header().or(envelope.as_ref().map(|it| it.header)).map(|header| header.before);
    let mut restored = Restored { digest, ..Restored::default() };

    let is_ours = |item: &Item| trial.to == Arm::Programmatic && item.is_of(trial);
    let is_for_code =
        |item: &Item| is_ours(item) && item.header.is_some_and(|header| header.script.is_some());
    // A script that began in the previous response has its container on a call, and an earlier one on the message.
    let (mut unpacker, mut begun, mut ended) = (Unpacker::new(room), Vec::new(), HashSet::default());
    for contents in messages.items().filter(|item| is_ours(item)).map(|item| item.contents(&mut unpacker)) {
        restored.container = restored.container.or(contents.container);
        for block in contents.blocks {
            match block.code {
                CodeBlock::Script(id) => begun.push(id),
                CodeBlock::Output(id) => _ = ended.insert(id),
            }
        }
    }
    let has_calls = messages.items().any(is_for_code);
    if has_calls || begun.iter().any(|script| !ended.contains(script)) {
        restored.container = restored.container.or_else(|| unpacker.contents(&envelope?).container);
        let can_go_on = |item: &Item| {
            matches!(item.kind, ItemKind::Result { .. })
                && (!is_for_code(item) || obstacle_in(item).is_none())
        };
        let has_only_results = messages.messages.iter().all(|message| {
            message.role == Role::User && !message.items.is_empty() && message.items.iter().all(can_go_on)
        });
        let lacks_container = has_calls && restored.container.is_none() && request.container_id().is_none();
        if !has_only_results || lacks_container || has_calls && is_late || forbids_resuming(request) {
            return None;
        }
    }
    // The rules would know these results only on the replica that saw their calls.
    for item in messages.messages.iter_mut().flat_map(|message| &mut message.items) {
        item.loses_cache_marker = is_for_code(item);
    }
    Some((restored, previous.and_then(without_envelope)))
}
