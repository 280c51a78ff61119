//! The prefix cache, against reading each request whole.

use serde_json::{Value, json};

use crate::{
    histories::{blocks, damaged, request_with, valid},
    oracle,
    support::{
        app::{code_tool, programmatic_tool, with},
        messages::*,
    },
};

const SEEDS: u64 = 8;

/// Whether the last of these requests had its prefix skipped.
fn skips_last(requests: &[Value]) -> bool {
    let texts: Vec<_> = requests.iter().map(Value::to_string).collect();
    oracle::prefixes(texts.iter().map(String::as_bytes)).pop().unwrap()
}

/// A question, and these many rounds of a direct call.
fn rounds(numbers: std::ops::Range<usize>) -> Vec<Value> {
    let round = |n| {
        let call =
            json!({"type": "tool_use", "id": format!("toolu_round{n}"), "name": "notify", "input": {}});
        [assistant(json!([text("Next"), call])), user(json!([result(&format!("toolu_round{n}"), "[1, 2]")]))]
    };
    [user(json!("Begin"))].into_iter().chain(numbers.flat_map(round)).collect()
}

#[test]
fn a_growing_history_reads_the_same_with_its_prefix_skipped() {
    let (mut requests, mut skipped) = (0, 0);
    for seed in 0..200 {
        let messages = valid(seed);
        let texts: Vec<_> =
            (1..=messages.len()).map(|end| request_with(&messages[..end]).to_string()).collect();
        let hits = oracle::prefixes(texts.iter().map(String::as_bytes));
        requests += hits.len();
        skipped += hits.into_iter().filter(|&hit| hit).count();
    }
    assert!(skipped > requests / 10, "{skipped} of {requests}");
}

#[test]
fn damage_is_found_wherever_it_stands_and_whatever_came_before() {
    let mut skipped = 0;
    for seed in 0..SEEDS {
        let messages = valid(seed);
        let longer = |messages: &[Value]| request_with(&[messages, &rounds(0..3)].concat());
        for damaged in damaged(&messages, seed) {
            let half = request_with(&messages[..messages.len() / 2]);
            skipped += usize::from(skips_last(&[half, request_with(&damaged.messages)]));
            skipped += usize::from(skips_last(&[longer(&damaged.messages), longer(&damaged.messages)]));
        }
    }
    assert!(skipped > 0);
}

#[test]
fn a_block_that_a_rule_looks_for_is_never_skipped() {
    let fallback = json!({"type": "fallback", "to": {"model": "claude-opus-5-5"}});
    let removal = json!({"type": "tool_removal", "tool": {"name": "notify"}});
    let compaction = json!({"type": "compaction", "content": "So far"});
    let mut skipped = 0;
    for seed in 0..SEEDS / 2 {
        let messages = [valid(seed), rounds(0..3)].concat();
        for (message, position, block) in blocks(&messages) {
            let mut without_caller = block.clone();
            without_caller.as_object_mut().unwrap().remove("caller");
            let changes = [
                json!({"caller": null}),
                json!({"cache_control": {"type": "ephemeral"}}),
                json!({"is_error": true, "content": ""}),
                json!({"content": [{"type": "tool_reference", "tool_name": "gone"}]}),
            ];
            let changed = changes.map(|change| vec![with(block.clone(), change)]);
            let added = [&fallback, &removal, &compaction].map(|added| vec![added.clone(), block.clone()]);
            for blocks in changed.into_iter().chain(added).chain([vec![without_caller]]) {
                let mut changed = messages.clone();
                changed[message]["content"].as_array_mut().unwrap().splice(position..=position, blocks);
                let (original, changed) = (request_with(&messages), request_with(&changed));
                skipped += usize::from(skips_last(&[original.clone(), changed.clone(), changed, original]));
            }
        }
    }
    assert!(skipped > 0);
}

#[test]
fn a_request_that_may_refer_to_its_prefix_is_read_whole() {
    let first = request_with(&rounds(0..6));
    let followed_by = |more: &[Value]| request_with(&[&rounds(0..6), more].concat());
    assert!(skips_last(&[first.clone(), followed_by(&rounds(6..8))]));

    let repeated_id = followed_by(&rounds(0..1));
    let repeated_result = followed_by(&[user(json!([result("toolu_round0", "[]")]))]);
    let other_tools = with(first.clone(), json!({"tools": [code_tool(), programmatic_tool("notify")]}));
    let on_thread =
        with(first.clone(), json!({"thread": {"type": "continue", "previous_message_id": "msg_1"}}));
    for second in [repeated_id, repeated_result, other_tools, on_thread] {
        assert!(!skips_last(&[first.clone(), second]));
    }

    let first = first.to_string();
    let overridden = format!(r#"{},"messages":{}}}"#, first.strip_suffix('}').unwrap(), json!(rounds(1..2)));
    assert_eq!(oracle::prefixes([first.as_bytes(), overridden.as_bytes()]), [false, false]);
}

#[test]
fn a_cache_breakpoint_that_moves_with_the_last_two_turns_does_not_prevent_a_hit() {
    let marked = |end| {
        let mut messages = rounds(0..end);
        for message in messages.iter_mut().rev().step_by(2).take(2) {
            message["content"][0]["cache_control"] = json!({"type": "ephemeral"});
        }
        request_with(&messages)
    };
    assert!(skips_last(&[marked(5), marked(6)]));
}

#[test]
fn a_prefix_with_any_byte_changed_is_read_again() {
    let first = request_with(&rounds(0..4)).to_string();
    let settled = first.find("Begin").unwrap()..first.find("toolu_round2").unwrap();
    for at in settled {
        let mut second = first.clone().into_bytes();
        second[at] ^= 1;
        assert_eq!(oracle::prefixes([first.as_bytes(), &second]), [false, false], "{at}");
    }
}

#[test]
fn an_invalid_id_is_never_skipped() {
    let request = request_with(&rounds(0..6)).to_string().replace("toolu_round0", "notify:1");
    assert_eq!(oracle::prefixes([request.as_bytes(); 3]), [false; 3]);
}

#[test]
fn markers_in_a_prefix_count_with_those_after_it() {
    let marked = |early: &[&str], late: &[&str]| {
        let mut messages = rounds(0..12);
        let places = (1..).zip(early).chain((messages.len() - late.len()..).zip(late));
        for (place, ttl) in places {
            messages[place]["content"][0]["cache_control"] = json!({"type": "ephemeral", "ttl": ttl});
        }
        request_with(&messages)
    };
    for (early, late, is_skipped) in [
        (&["5m"; 2][..], &["5m"; 2][..], true),
        (&["5m"; 3], &["5m"; 2], false),
        (&["5m"; 5], &[], false),
        (&["5m"], &["1h"], false),
    ] {
        assert_eq!(skips_last(&[marked(early, &[]), marked(early, late)]), is_skipped, "{early:?} {late:?}");
    }
}
