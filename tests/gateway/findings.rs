//! What the tests of the rules share.

use serde_json::{Value, json};

use crate::{
    rig::with_script,
    support::{
        app::{code_tool, programmatic_tool, with},
        messages::request,
    },
};

/// Each case is the findings header, and a request. Only a denial keeps it from the API.
pub async fn assert_findings(cases: impl IntoIterator<Item = (&'static str, Value)>) {
    let (api, gateway) = with_script(&[]);
    for (expected, request) in cases {
        let before = api.count();
        let reply = gateway.send(&request).await;
        assert_eq!(reply.findings(), expected, "{request:#}");
        match expected.contains("=deny") {
            true => assert_eq!((reply.status, api.count()), (400, before)),
            false => assert_eq!((reply.status, api.last_json()), (200, request)),
        }
    }
}

pub fn tools(tools: impl IntoIterator<Item = Value>) -> Value {
    request(json!({"tools": Vec::from_iter([code_tool()].into_iter().chain(tools))}))
}

pub fn query_with(more: Value) -> Value {
    with(programmatic_tool("query"), more)
}

pub fn choosing(choice: Value, request: Value) -> Value {
    with(request, json!({"tool_choice": choice}))
}

pub fn followed_by(mut request: Value, messages: impl IntoIterator<Item = Value>) -> Value {
    request["messages"].as_array_mut().unwrap().extend(messages);
    request
}
