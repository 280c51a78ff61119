//! Random values, requests and responses.

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Value, json};

use crate::support::{
    app::{code_tool, direct_tool, programmatic_tool, with},
    messages::*,
};

/// Thick with what a scanner can trip on, and long enough to span several of its blocks.
fn tricky_text() -> impl Strategy<Value = String> {
    let pieces =
        vec!["\\", "\\\\\\", "\"", "\n", "\t", "\u{1}", "/", "é", "한", "😀", "u", "a", "0,", "twelve bytes"];
    vec(select(pieces), 0..60).prop_map(|pieces| pieces.concat())
}

pub fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        select(vec![json!(null), json!(true), json!(false), json!(-0.5), json!(1e30)]),
        any::<i64>().prop_map(Value::from),
        tricky_text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 5, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Value::from),
            vec((tricky_text(), inner), 0..5).prop_map(Value::from_iter)
        ]
    })
}

/// A PTC request with any mix of the mistakes that are repaired, and of some that are not.
pub fn any_request() -> impl Strategy<Value = Value> {
    let maybe = |members: Value| select(vec![json!({}), members]);
    let marker = || maybe(json!({"cache_control": {"type": "ephemeral"}}));
    let containers = [
        json!(null),
        json!({}),
        json!({"skills": [{"id": "pdf"}]}),
        json!({"id": null}),
        json!("container_1"),
    ];
    let container = select(
        containers
            .map(|container| json!({"container": container}))
            .into_iter()
            .chain([json!({})])
            .collect::<Vec<_>>(),
    );
    let tool = select(vec![
        direct_tool("other"),
        web_tool(),
        with(programmatic_tool("other"), json!({"input_schema": {"items": {"$ref": "#"}}})),
    ]);
    (
        container,
        [marker(), marker(), marker()],
        maybe(json!({"caller": null})),
        tool,
        any_value(),
        tricky_text(),
    )
        .prop_map(|(container, [on_call, on_result, on_direct], caller, tool, input, content)| {
            let call = with(with(hidden_call("toolu_1"), json!({"input": input})), on_call);
            let turn = json!([
                with(script(), caller.clone()),
                call,
                with(with(direct_call("toolu_2"), caller), on_direct)
            ]);
            let answer = json!([with(result("toolu_1", content), on_result), result("toolu_2", "")]);
            let tools = json!({"tools": [code_tool(), programmatic_tool("query"), tool]});
            with(with(without(answering(turn, answer), "container"), container), tools)
        })
}

pub fn any_response() -> impl Strategy<Value = Value> {
    let with_input = |block: Value| {
        any_value().prop_map(move |value| with(block.clone(), json!({"input": {"value": value}})))
    };
    let block = prop_oneof![
        tricky_text().prop_map(|words| text(&words)),
        tricky_text().prop_map(|words| script_output(&words)),
        with_input(script()),
        with_input(hidden_call("toolu_1")),
        with_input(direct_call("toolu_2")),
        select(vec![
            unfinished_search(),
            json!({"type": "compaction", "content": "So far"}),
            json!({"type": "new"})
        ]),
    ];
    (vec(block, 0..6), any::<bool>(), 0..3_u64).prop_map(|(content, pauses, tokens)| {
        let message = if pauses { paused_on(content.into()) } else { response(json!({"content": content})) };
        with(message, json!({"usage": usage(tokens * 1000, tokens * 70)}))
    })
}
