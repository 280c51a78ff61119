//! The repair of cache markers and the rules about them, against the stand-in's own rules.

use fastrand::Rng;
use ptc_gateway::internals::{
    Levels, PriorState, Request, Route, RuleContext, Verdict, evaluate, json::Document, splice,
};
use serde_json::{Value, json};

use crate::{
    histories::{blocks, request_with, valid},
    spelling::spell,
    support::{model::is_hidden_call, prompt::Prompt, prompt_cache::objection},
};

fn judge(text: &str) -> Verdict {
    let document = Document::parse(text.as_bytes()).unwrap();
    let request = Request::read(document.root());
    evaluate(&RuleContext::new(&request, Route::Messages, PriorState::default()), &Levels::default(), 20)
}

/// A valid request with markers at random places, the same without those on hidden blocks, and how many those are.
fn marked_at_random(seed: u64) -> (Value, Value, usize) {
    let (mut rng, messages) = (Rng::with_seed(seed), valid(seed));
    let ends = (1..=messages.len()).filter(|&end| messages[end - 1]["role"] == "user");
    let messages = &messages[..rng.choice(Vec::from_iter(ends)).unwrap()];
    let hidden: Vec<_> =
        blocks(messages).filter(|(.., block)| is_hidden_call(block)).map(|(.., call)| &call["id"]).collect();
    let mut places = vec![(String::new(), false), ("/tools/0".to_owned(), false)];
    for (message, position, block) in blocks(messages) {
        let is_hidden = hidden.contains(&&block["id"]) || hidden.contains(&&block["tool_use_id"]);
        if is_hidden || block["caller"]["tool_id"].is_null() {
            places.push((format!("/messages/{message}/content/{position}"), is_hidden));
        }
    }
    let (mut all, mut visible, mut count) = (request_with(messages), request_with(messages), 0);
    for _ in 0..rng.usize(1..8) {
        let (pointer, is_hidden) = rng.choice(&places).unwrap();
        let marker = json!({"type": "ephemeral", "ttl": rng.choice(["5m", "5m", "1h"])});
        all.pointer_mut(pointer).unwrap()["cache_control"] = marker.clone();
        match is_hidden {
            true => count += 1,
            false => visible.pointer_mut(pointer).unwrap()["cache_control"] = marker,
        }
    }
    (all, visible, count)
}

#[test]
fn a_move_is_never_refused_where_a_removal_would_pass() {
    let markers =
        |request: &Value| Prompt::of(request, true).positions.iter().filter(|at| at.ttl.is_some()).count();
    let mut moved = 0;
    for seed in 0..1500 {
        let (request, removed, hidden) = marked_at_random(seed);
        if hidden > 0 && objection(&removed).is_none() {
            let text = spell(&request, seed);
            let repaired = splice(&text.clone().into(), judge(&text).edits).concat();
            let repaired: Value = serde_json::from_slice(&repaired).unwrap();
            assert_eq!(objection(&repaired), None, "{seed}");
            assert!(judge(&repaired.to_string()).edits.is_empty(), "{seed}");
            moved += usize::from(markers(&repaired) > markers(&removed));
        }
    }
    assert!(moved > 100, "{moved}");
}

#[test]
fn the_rules_warn_of_just_the_markers_that_the_stand_in_refuses() {
    for seed in 0..1500 {
        let (_, request, _) = marked_at_random(seed);
        let warns =
            judge(&request.to_string()).by_rule.iter().any(|result| result.rule.name.starts_with("cache-"));
        assert_eq!(warns, objection(&request).is_some(), "{seed}: {request}");
    }
}
