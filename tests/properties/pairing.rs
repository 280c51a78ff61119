//! The pairing rules against a slow and plain statement of what the API demands of a history.

use std::collections::BTreeMap;

use ptc_gateway::internals::{Levels, PriorState, Request, Route, RuleContext, evaluate, json::Document};
use serde_json::Value;

use crate::histories::{self, Damaged, blocks, request_with, result_type};

/// Each finding's rule and pointer.
fn findings(messages: &[Value]) -> Vec<(&'static str, String)> {
    let text = request_with(messages).to_string();
    let document = Document::parse(text.as_bytes()).unwrap();
    let request = Request::read(document.root());
    let context = RuleContext::new(&request, Route::Messages, PriorState::default());
    let verdict = evaluate(&context, &Levels::default(), 100);
    verdict.findings.into_iter().map(|finding| (finding.rule.name, finding.pointer)).collect()
}

/// A block, or a whole system message.
struct Item<'a> {
    role: &'a str,
    turn: usize,
    block: &'a Value,
}

impl Item<'_> {
    fn is(&self, suffix: &str) -> bool {
        self.block["type"].as_str().is_some_and(|kind| kind.ends_with(suffix))
    }

    fn is_nested(&self) -> bool {
        self.block["caller"]["tool_id"].is_string()
    }
}

fn items(messages: &[Value]) -> Vec<Item<'_>> {
    let (mut items, mut turn, mut speaker) = (Vec::new(), 0, "user");
    for message in messages {
        let role = message["role"].as_str().unwrap();
        let Some(blocks) = message["content"].as_array() else {
            items.push(Item { role, turn, block: message });
            continue;
        };
        turn += usize::from(std::mem::replace(&mut speaker, role) != role);
        items.extend(blocks.iter().map(|block| Item { role, turn, block }));
    }
    items
}

/// Whether the blocks of this id are one call and its results, each where it must be.
fn is_well_paired(messages: &[Value], id: &str) -> bool {
    let items = items(messages);
    let places = |key: &str, suffix| -> Vec<usize> {
        (0..items.len()).filter(|&at| items[at].is(suffix) && items[at].block[key] == id).collect()
    };
    let (calls, results) = (places("id", "tool_use"), places("tool_use_id", "tool_result"));
    let (&[call_at], &[result_at, ..]) = (&calls[..], &results[..]) else { return false };
    let (call, result) = (&items[call_at], &items[result_at]);
    let is_clients = call.block["type"] == "tool_use";
    let fits = |&at: &usize| {
        items[at].block["type"].as_str() == result_type(call.block)
            && (items[at].role == "user") == is_clients
    };
    if call_at > result_at
        || call.role != "assistant"
        || is_clients != id.starts_with("toolu_")
        || !results.iter().all(fits)
        || results[..results.len() - 1].iter().any(|&at| items[at].block["status"] != "running")
    {
        return false;
    }

    let mut between = items[call_at..result_at].windows(2);
    let user_speaks = |item: &Item| item.role == "user" && !item.is("tool_result");
    if is_clients {
        let mut rest_of_turn = items[call_at..].iter().take_while(|item| item.turn == call.turn);
        return result.turn == call.turn + 1
            && !between.any(|pair| pair[1].role == "system" || user_speaks(&pair[1]))
            && !rest_of_turn.any(|item| item.is("_tool_result") && !item.is_nested());
    }
    let runs_code = call.is_nested() || call.block["name"].as_str().unwrap().ends_with("code_execution");
    let is_split = between.any(|pair| match pair[1].role {
        "system" => !(runs_code && pair[0].is("tool_result")),
        _ => user_speaks(&pair[1]),
    });
    let mut earlier_in_turn = items[..result_at].iter().filter(|item| item.turn == result.turn);
    !is_split && (call.is_nested() || !earlier_in_turn.any(|item| item.block["type"] == "tool_use"))
}

fn outline(messages: &[Value]) -> String {
    let show = |item: &Item| {
        let id = item.block["id"].as_str().or(item.block["tool_use_id"].as_str()).unwrap_or_default();
        format!(
            "{} {} {} {id} {}\n",
            item.turn, item.role, item.block["type"], item.block["caller"]["tool_id"]
        )
    };
    items(messages).iter().map(show).collect()
}

#[test]
fn no_valid_history_gets_a_finding_at_any_of_its_requests() {
    for seed in 0..1000 {
        let messages = histories::valid(seed);
        let ids = blocks(&messages).filter_map(|(.., block)| block["id"].as_str());
        assert!(ids.into_iter().all(|id| is_well_paired(&messages, id)), "{seed}\n{}", outline(&messages));
        let is_request = |&end: &usize| messages.get(end).is_none_or(|next| next["role"] == "assistant");
        for sent in (1..=messages.len()).filter(is_request).map(|end| &messages[..end]) {
            assert_eq!(findings(sent), [], "seed {seed}\n{}", outline(sent));
        }
    }
}

#[test]
fn each_damage_gets_a_finding_at_its_block_or_its_partner() {
    let mut found_by: BTreeMap<_, u32> = BTreeMap::new();
    for seed in 0..100 {
        for Damaged { how, id, messages } in histories::damaged(&histories::valid(seed), seed) {
            // Some moves give another valid history, and an async call can do without its last result.
            if is_well_paired(&messages, &id) {
                continue;
            }
            let pair =
                blocks(&messages).filter(|(.., block)| block["id"] == *id || block["tool_use_id"] == *id);
            let places: Vec<_> =
                pair.map(|(message, at, _)| format!("/messages/{message}/content/{at}")).collect();
            let findings = findings(&messages);
            let Some(&(rule, _)) = findings.iter().find(|(_, pointer)| places.contains(pointer)) else {
                panic!("seed {seed}: {how} {id} at {places:?} gives {findings:?}\n{}", outline(&messages));
            };
            *found_by.entry(rule).or_default() += 1;
        }
    }
    println!("{found_by:#?}");
    let rules = [
        "block-repeated",
        "block-wrong-role",
        "call-order",
        "call-unanswered",
        "pair-split",
        "result-for-server-call",
        "result-without-call",
        "result-wrong-type",
        "server-block-lost",
        "server-id-on-tool-use",
    ];
    assert!(rules.iter().all(|rule| found_by.get(rule).is_some_and(|&count| count >= 20)));
}
