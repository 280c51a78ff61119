//! Turns a message into a stream as the API does, and a stream back into its message as an SDK does.

use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};

pub fn event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap())
}

/// The events of a message. One that billed nothing comes whole in `message_start`.
pub fn of(message: &Value) -> Vec<String> {
    let stop = json!({"type": "message_stop"});
    if message["usage"]["input_tokens"] == 0 && message["usage"]["output_tokens"] == 0 {
        return vec![event(&json!({"type": "message_start", "message": message})), event(&stop)];
    }

    let mut opening = message.clone();
    (opening["content"], opening["stop_reason"], opening["usage"]["output_tokens"]) =
        (json!([]), json!(null), json!(1));
    let [container, details] =
        ["container", "stop_details"].map(|key| opening.as_object_mut().unwrap().remove(key));
    // The stream opens before any fallback, with the first attempt's model and input.
    let iterations = opening["usage"].as_object_mut().unwrap().remove("iterations").unwrap_or_default();
    if iterations[0]["model"].is_string() && iterations[0]["type"] == "message" {
        opening["model"] = iterations[0]["model"].clone();
        for (key, count) in iterations[0].as_object().unwrap().iter().filter(|(key, _)| key.contains("input"))
        {
            opening["usage"][key] = count.clone();
        }
    }
    let mut events = vec![json!({"type": "message_start", "message": opening}), json!({"type": "ping"})];
    for (index, block) in message["content"].as_array().unwrap().iter().enumerate() {
        let (start, deltas) = split(block);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.extend(
            deltas
                .into_iter()
                .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let mut usage = message["usage"].clone();
    usage
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["cache_creation", "speed", "inference_geo"].contains(&key.as_str()));
    let mut delta =
        json!({"stop_reason": message["stop_reason"], "stop_sequence": null, "container": container});
    if let Some(details) = details {
        delta["stop_details"] = details;
    }
    events.extend([json!({"type": "message_delta", "delta": delta, "usage": usage}), stop]);
    events.iter().map(event).collect()
}

/// A block as it starts, and its deltas. A call from code has its whole input at the start.
fn split(block: &Value) -> (Value, Vec<Value>) {
    let pieces = |text: &str, kind: &str, key: &str| {
        let characters: Vec<char> = text.chars().collect();
        characters.chunks(24).map(|piece| json!({"type": kind, key: String::from_iter(piece)})).collect()
    };
    let mut start = block.clone();
    let deltas = match block["type"].as_str().unwrap() {
        "text" => {
            start["text"] = json!("");
            pieces(block["text"].as_str().unwrap(), "text_delta", "text")
        }
        "tool_use" | "server_tool_use" if block["caller"]["tool_id"].is_null() => {
            start["input"] = json!({});
            pieces(&block["input"].to_string(), "input_json_delta", "partial_json")
        }
        "thinking" if block["signature"].is_string() => {
            (start["thinking"], start["signature"]) = (json!(""), json!(""));
            let signature = json!({"type": "signature_delta", "signature": block["signature"]});
            [pieces(block["thinking"].as_str().unwrap(), "thinking_delta", "thinking"), vec![signature]]
                .concat()
        }
        "compaction" => vec![json!({"type": "compaction_delta", "content": start["content"].take()})],
        _ => Vec::new(),
    };
    (start, deltas)
}

/// Uses a general SSE decoder and `serde_json` alone, so it is also the reference for the gateway's tap.
pub fn message_from(mut stream: &[u8]) -> Value {
    let mut decoder = SseDecoder::with_limit(usize::MAX.try_into().unwrap());
    let (mut message, mut input) = (Value::Null, String::new());
    while let Some(event) = decoder.next(&mut stream) {
        let Ok(SseEvent::Message(event)) = event else { continue };
        let data: Value = serde_json::from_str(&event.data).unwrap();
        match data["type"].as_str().unwrap() {
            "message_start" => message = data["message"].clone(),
            "content_block_start" => blocks(&mut message).push(data["content_block"].clone()),
            "content_block_delta" => {
                absorb(blocks(&mut message).last_mut().unwrap(), &data["delta"], &mut input)
            }
            "content_block_stop" if data["incomplete"] == true => {
                blocks(&mut message).pop();
                input.clear();
            }
            "content_block_stop" if !input.is_empty() => {
                let whole = serde_json::from_str(&std::mem::take(&mut input));
                blocks(&mut message).last_mut().unwrap()["input"] = whole.unwrap_or(json!({}));
            }
            "message_delta" => {
                overwrite(&mut message, &data["delta"]);
                overwrite(&mut message["usage"], &data["usage"]);
            }
            "error" => return data,
            _ => {}
        }
    }
    message
}

fn blocks(message: &mut Value) -> &mut Vec<Value> {
    message["content"].as_array_mut().unwrap()
}

fn absorb(block: &mut Value, delta: &Value, input: &mut String) {
    match delta["type"].as_str().unwrap() {
        kind @ ("text_delta" | "thinking_delta") => {
            let key = kind.trim_end_matches("_delta");
            block[key] = json!([&block[key], &delta[key]].map(|text| text.as_str().unwrap()).concat())
        }
        "signature_delta" => block["signature"] = delta["signature"].clone(),
        "input_json_delta" => *input += delta["partial_json"].as_str().unwrap(),
        "compaction_delta" => block["content"] = delta["content"].clone(),
        _ => {}
    }
}

fn overwrite(target: &mut Value, latest: &Value) {
    for (key, value) in latest.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        target[key] = value.clone();
    }
}
