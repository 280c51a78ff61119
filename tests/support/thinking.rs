//! Thinking blocks, whose signatures bind them to a request's `tools` as the API's do.

use serde_json::{Value, json};

use super::{
    model::{blocks, id},
    stand_in::digest,
};

/// Tools are compared as parsed JSON, without `cache_control`.
fn binding(request: &Value) -> String {
    let mut tools = request["tools"].clone();
    for tool in tools.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        tool.remove("cache_control");
    }
    tools.sort_all_objects();
    format!("{:x}", digest(tools.to_string().as_bytes()))
}

/// Opens the message with one, if the request asks for thinking and the model ran.
pub fn add(request: &Value, message: &mut Value) {
    if request["thinking"].is_object() && message["usage"]["output_tokens"] != 0 {
        let content = message["content"].as_array_mut().unwrap();
        let after_output = content.iter().take_while(|block| block["tool_use_id"].is_string()).count();
        content.insert(
            after_output,
            json!({"type": "thinking", "thinking": "Hm.", "signature": id(&binding(request))}),
        );
    }
}

pub fn objection(request: &Value) -> Option<String> {
    let all = request["messages"].as_array().unwrap().iter().flat_map(blocks);
    let mut signatures = all.filter_map(|block| block["signature"].as_str());
    (signatures.any(|signature| !signature.starts_with(&binding(request))))
        .then(|| "A thinking block is bound to a different conversation".to_owned())
}
