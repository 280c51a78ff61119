//! Hides PTC in a response that is one JSON message.

use super::{Hider, Treatment, append, container_id};
use crate::{
    rules::{Edit, write_with_items},
    wire::json::{Document, Kind},
};

/// `None` if it is no message.
pub(super) fn hide(mut hider: Hider, text: &[u8]) -> Option<Vec<u8>> {
    let document = Document::parse(text).ok()?;
    let message = document.root();
    let content = message.get("content").filter(|content| content.kind() == Kind::Array)?;
    let container = container_id(message);
    let mut shown = Vec::new();
    for block in content.items() {
        let edits = match hider.treatment(block) {
            Treatment::Hide if hider.hide(block) => continue,
            Treatment::Seal(field) => {
                Vec::from_iter(block.get(field).and_then(|value| append(value, &hider.signature_envelope())))
            }
            Treatment::Call => hider.call_envelope(block).edits(block, container.as_ref()),
            Treatment::Hide | Treatment::Show => Vec::new(),
        };
        shown.push(Edit::apply(block, edits));
    }
    let (mut out, edits) = (Vec::with_capacity(text.len()), hider.message_edits(message, hider.digest));
    write_with_items(&mut out, message, edits, content, shown, |out, block| out.extend(block));
    Some(out)
}
