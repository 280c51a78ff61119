//! Seeded property tests of the fast paths. `PROPTEST_CASES` makes them longer.

#[path = "../support/mod.rs"]
mod support;

mod envelope_oracle;
mod generate;
mod histories;
mod markers;
mod oracle;
mod pairing;
mod spelling;

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use ptc_gateway::internals::ResponseParser;

use self::{envelope_oracle::Choices, generate::*, spelling::spell, support::events};

/// Bytes to put at places in a text, which mostly break it.
fn damage() -> impl Strategy<Value = Vec<(Index, u8)>> {
    vec((any::<Index>(), select(&b"\"\\{}[],:u0e-. \n\r\x00\xff"[..])), 1..3)
}

fn damaged(text: String, damage: Vec<(Index, u8)>) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_index_agrees_with_serde_json(value in any_value(), seed: u64, damage in damage(), end: Index) {
        let text = spell(&value, seed);
        oracle::index(text.as_bytes());
        oracle::index(&text.as_bytes()[..end.index(text.len())]);
        oracle::index(&damaged(text, damage));
    }

    #[test]
    fn restoring_undoes_hiding(choices in vec(any::<u8>(), 500)) {
        envelope_oracle::restoring_undoes_hiding(&mut Choices(choices.iter()));
    }

    #[test]
    fn a_forged_envelope_does_no_harm(choices in vec(any::<u8>(), 80), raw in any_value()) {
        envelope_oracle::a_forged_envelope_does_no_harm(&mut Choices(choices.iter()), raw.to_string().as_bytes());
    }

    #[test]
    fn spelling_changes_no_verdict_and_no_count(request in any_request(), seed: u64, damage in damage()) {
        oracle::request(spell(&request, seed).as_bytes());
        oracle::request(&damaged(spell(&request, seed), damage));
    }

    #[test]
    fn a_repair_changes_only_its_key_whatever_the_spacing_and_order(request in any_request(), seed: u64) {
        let repaired = oracle::repairs(spell(&request, seed).as_bytes());
        let [call, answer] = [&request["messages"][1]["content"][1], &request["messages"][2]["content"][0]];
        for (rule, is_due) in [
            ("container-missing", !request["container"].is_string()),
            ("caller-null", request["messages"][1]["content"][0].get("caller").is_some()),
            ("hidden-cache-control", call["cache_control"].is_object() || answer["cache_control"].is_object()),
        ] {
            prop_assert_eq!(repaired.contains(&rule), is_due, "{}", rule);
        }
    }

    #[test]
    fn a_stream_cut_anywhere_has_the_summary_of_its_json(
        message in any_response(),
        seed: u64,
        line_end in select(vec!["\n", "\r\n", "\r"]),
        chunk_lengths in vec(1..200_usize, 1..8),
        damage in damage(),
    ) {
        let stream = events::of(&message).concat().replace("}\n", "}   \n: a comment\n").replace('\n', line_end);
        let as_json = oracle::summary(ResponseParser::json(), [spell(&message, seed).as_bytes()]);
        prop_assert!(as_json.complete);
        prop_assert_eq!(oracle::stream(stream.as_bytes(), &chunk_lengths), as_json);
        oracle::stream(&damaged(stream, damage), &chunk_lengths);
    }
}

#[test]
fn an_event_that_runs_into_a_skipped_one_is_not_lost_silently() {
    let stream = b"event: ping\nevent: message_start\ndata: {\"message\": {\"id\": \"msg_1\"}}\n\n";
    let mut parser = ResponseParser::stream();
    parser.push(stream);
    assert!(parser.unreadable().is_some());
    oracle::stream(stream, &[1]);
}

#[test]
fn an_event_with_the_default_name_goes_by_its_type() {
    assert!(oracle::stream(b"event: message\ndata: {\"type\": \"message_stop\"}\n\n", &[1]).complete);
}
