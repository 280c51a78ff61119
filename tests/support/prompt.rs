//! A request as the stand-in's model reads it: a list of positions, some with a cache marker.
//! It shares no code with the gateway.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::model::blocks;

const PTC_PROMPT_TOKENS: u64 = 2275;
/// What stands before the first block, and after the last.
const OPENING_TOKENS: u64 = 7;
const CLOSING_TOKENS: u64 = 3;

pub struct Prompt {
    pub positions: Vec<Position>,
    pub tokens: u64,
}

/// A prefix that the cache can hold.
pub struct Position {
    pub digest: u64,
    /// Those of the whole prefix.
    pub tokens: u64,
    /// The `ttl` of a marker here.
    pub ttl: Option<String>,
    /// Neighboring calls count as one in a lookback, and so do neighboring results.
    pub joins_previous: bool,
}

pub fn ttl_of(holder: &Value) -> Option<&str> {
    holder["cache_control"].is_object().then(|| holder["cache_control"]["ttl"].as_str().unwrap_or("5m"))
}

pub fn can_take_marker(block: &Value) -> bool {
    block["type"] != "thinking" && block["type"] != "redacted_thinking" && block["text"] != ""
}

pub fn without_markers(block: &Value) -> Value {
    let mut block = block.clone();
    if let Some(members) = block.as_object_mut() {
        members.shift_remove("cache_control");
        if let Some(Value::Array(parts)) = members.get_mut("content") {
            *parts = parts.iter().map(without_markers).collect();
        }
    }
    block
}

/// Three bytes a token.
pub fn tokens(text: &str) -> u64 {
    text.len() as u64 / 3
}

/// A message's or a system prompt's blocks. A plain string is one.
fn items(content: &Value) -> &[Value] {
    if content.is_string() {
        std::slice::from_ref(content)
    } else {
        content.as_array().map_or(&[], Vec::as_slice)
    }
}

/// The tools, the system prompt and the messages' blocks in the API's order, each with its section or role.
pub fn in_order(request: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let head = ["tools", "system"]
        .into_iter()
        .flat_map(|key| items(&request[key]).iter().map(move |item| (key, item)));
    head.chain(items(&request["messages"]).iter().flat_map(|message| {
        items(&message["content"]).iter().map(|block| (message["role"].as_str().unwrap_or_default(), block))
    }))
}

impl Prompt {
    pub fn of(request: &Value, by_code: bool) -> Self {
        let is_from_code = |block: &&Value| block["caller"]["tool_id"].is_string();
        let all = items(&request["messages"]).iter().flat_map(blocks);
        let hidden: Vec<_> = all.filter(is_from_code).filter_map(|call| call["id"].as_str()).collect();
        let is_read = |block: &Value| {
            let id = block["id"].as_str().or(block["tool_use_id"].as_str());
            block["defer_loading"] != true && id.is_none_or(|id| !hidden.contains(&id))
        };

        let mut total = OPENING_TOKENS + if by_code { PTC_PROMPT_TOKENS } else { 0 };
        let (mut positions, mut hasher) = (Vec::new(), DefaultHasher::new());
        let (mut previous_kind, mut last_markable) = (&Value::Null, None);
        for (section, block) in in_order(request).filter(|(_, block)| is_read(block)) {
            let plain = match block {
                Value::String(text) => json!({"type": "text", "text": text}),
                _ => without_markers(block),
            };
            let text = plain.to_string();
            (section, &text).hash(&mut hasher);
            if section != "tools" && section != "system" {
                (&request["tool_choice"], &request["thinking"]).hash(&mut hasher);
            }
            total += tokens(block.as_str().unwrap_or(&text));
            let kind = &block["type"];
            last_markable = can_take_marker(block).then_some(positions.len()).or(last_markable);
            positions.push(Position {
                digest: hasher.finish(),
                tokens: total,
                ttl: ttl_of(block).or_else(|| blocks(block).iter().rev().find_map(ttl_of)).map(str::to_owned),
                joins_previous: std::mem::replace(&mut previous_kind, kind) == kind
                    && (kind == "tool_use" || kind == "tool_result"),
            });
        }
        if let Some((ttl, last)) = ttl_of(request).zip(last_markable) {
            positions[last].ttl.get_or_insert_with(|| ttl.to_owned());
        }
        Self { positions, tokens: total + CLOSING_TOKENS }
    }

    /// The `ttl` of a marker on the last position.
    pub fn closing_ttl(&self) -> Option<&str> {
        self.positions.last()?.ttl.as_deref()
    }
}
