//! Thinking blocks, whose signatures bind them to all that came before, as the API's do.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::{
    model::{blocks, id},
    prompt::{in_order, without_markers},
    stand_in::digest,
};

/// A block as the API compares it: as parsed JSON, without `cache_control` or what only spells out a default.
pub fn compared(block: &Value) -> String {
    let mut block =
        block.as_str().map_or_else(|| without_markers(block), |text| json!({"type": "text", "text": text}));
    if let Some(members) = block.as_object_mut() {
        members.retain(|key, value| !value.is_null() && (key != "caller" || value["type"] != "direct"));
    }
    block.sort_all_objects();
    block.to_string()
}

/// What a signature holds, as of some place in a conversation.
#[derive(Default)]
struct Prefix {
    hasher: DefaultHasher,
    /// The id of the last thinking block. Thinking may be removed from a history's start, but not from its middle.
    last_thinking: String,
}

impl Prefix {
    fn add(&mut self, section: &str, block: &Value) -> Result<(), &'static str> {
        let Some(signature) = block["signature"].as_str() else {
            if block["defer_loading"] != true {
                (section, compared(block)).hash(&mut self.hasher);
            }
            return Ok(());
        };
        let (signed, _) =
            signature.rsplit_once('/').filter(|(signed, _)| sign(signed) == signature).ok_or(ALTERED)?;
        let [prefix, previous, own] = Vec::from_iter(signed.split('/'))[..] else { return Err(ALTERED) };
        let has_gap = !self.last_thinking.is_empty() && self.last_thinking != previous;
        own.clone_into(&mut self.last_thinking);
        (prefix == self.hasher.finish().to_string() && !has_gap).then_some(()).ok_or(UNBOUND)
    }

    fn of(request: &Value) -> Result<Self, &'static str> {
        let mut prefix = Self::default();
        in_order(request).try_for_each(|(section, block)| prefix.add(section, block)).map(|()| prefix)
    }
}

const ALTERED: &str = "Invalid `signature` in `thinking` block";
const UNBOUND: &str = "A thinking block is bound to a different conversation";

fn sign(text: &str) -> String {
    format!("{text}/{}", digest(text.as_bytes()))
}

/// Opens the message with one, if the request asks for thinking and the model ran.
pub fn add(request: &Value, message: &mut Value) {
    let thinks = request["thinking"].is_object() && request["thinking"]["type"] != "disabled";
    if thinks && message["usage"]["output_tokens"] != 0 {
        let (content, mut prefix) =
            (message["content"].as_array_mut().unwrap(), Prefix::of(request).unwrap());
        let after_output = content.iter().take_while(|block| block["tool_use_id"].is_string()).count();
        content[..after_output].iter().for_each(|output| prefix.add("assistant", output).unwrap());
        let signature =
            sign(&format!("{}/{}/{}", prefix.hasher.finish(), prefix.last_thinking, id("thought")));
        content.insert(after_output, json!({"type": "thinking", "thinking": "Hm.", "signature": signature}));
    }
}

pub fn objection(request: &Value) -> Option<String> {
    let mut all = request["messages"].as_array().unwrap().iter().flat_map(blocks);
    all.any(|block| block["signature"].is_string()).then(|| Prefix::of(request).err().map(str::to_owned))?
}
