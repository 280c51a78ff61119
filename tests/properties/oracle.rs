//! Holds each fast path against plain `serde_json` and a general SSE decoder, for any bytes at all.
//! The property tests and the fuzz targets share these checks.

#![allow(dead_code, reason = "each fuzz target needs one")]

use ptc_gateway::internals::{
    Call, Levels, PendingCalls, PriorState, Prompt, Request, ResponseParser, ResponseSummary, Route,
    RuleContext, Step, Verdict, evaluate,
    json::{Document, Kind, Node},
    splice,
};
use serde::de::IgnoredAny;
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

/// The index accepts what `serde_json` accepts, and holds the same values.
pub fn index(text: &[u8]) {
    let document = Document::parse(text);
    assert_eq!(document.is_ok(), serde_json::from_slice::<IgnoredAny>(text).is_ok());
    if let (Ok(document), Ok(value)) = (document, serde_json::from_slice::<Value>(text)) {
        assert_holds(document.root(), &value, &value);
    }
}

fn assert_holds(node: Node, value: &Value, root: &Value) {
    assert_eq!(&serde_json::from_slice::<Value>(node.raw()).unwrap(), value);
    assert_eq!(root.pointer(&node.pointer()), Some(value));
    assert_eq!(node.text().as_deref(), value.as_str());
    assert_eq!(node.text_len(), value.as_str().map(str::len));
    assert_eq!(node.as_u64(), value.as_u64());
    assert_eq!((node.is_null(), node.is_true()), (value.is_null(), *value == true));
    match value {
        Value::String(text) => {
            let is_mark = |character: char| character.is_ascii_digit() || ",:;\"<=>{|}".contains(character);
            assert_eq!(node.marks(), text.matches(is_mark).count());
        }
        Value::Array(items) => {
            assert_eq!(node.items().count(), items.len());
            node.items().zip(items).for_each(|(node, item)| assert_holds(node, item, root));
        }
        Value::Object(members) => {
            assert!(
                node.members().all(|member| members.contains_key(str::from_utf8(&member.key()).unwrap()))
            );
            members.iter().for_each(|(key, member)| assert_holds(node.get(key).unwrap(), member, root));
        }
        _ => assert!(!matches!(node.kind(), Kind::Array | Kind::Object)),
    }
}

/// The verdict after a pause on `toolu_1` in `container_1`.
fn judge(request: &Request) -> Verdict {
    let pause = PendingCalls {
        container: Some("container_1".into()),
        calls: vec![Call { id: "toolu_1".into(), tool: "query".into(), programmatic: true }],
        ..PendingCalls::default()
    };
    let prior = PriorState { pending_calls: Some(&pause), ..PriorState::default() };
    evaluate(&RuleContext::new(request, Route::Messages, prior), &Levels::default(), 20)
}

/// That verdict, and the size of each result.
fn read(text: &[u8]) -> Option<(Verdict, Vec<String>)> {
    let document = Document::parse(text).ok()?;
    let request = Request::read(document.root());
    let results = request.messages.steps().filter(|step| matches!(step, Step::Result { .. }));
    Some((judge(&request), results.map(|step| format!("{step:?}")).collect()))
}

/// A request reads the same as `serde_json`'s plain rewriting of it.
pub fn request(text: &[u8]) {
    let outcome = |text: &[u8]| {
        let (verdict, results) = read(text)?;
        let actions: Vec<_> =
            verdict.by_rule.iter().map(|result| (result.rule.name, result.action)).collect();
        let document = Document::parse(text).ok()?;
        let prompt = Prompt::read(&Request::read(document.root()), None, |_, _| None).map(|prompt| {
            (
                Vec::from_iter(prompt.blocks.iter().map(|block| block.pointer())),
                Vec::from_iter(prompt.possible_ends()),
                prompt.markers,
            )
        });
        Some((actions, results, prompt))
    };
    let found = outcome(text);
    if let Ok(value) = serde_json::from_slice::<Value>(text) {
        assert_eq!(found, outcome(value.to_string().as_bytes()));
    }
}

/// A repair gives valid JSON that needs no more, and differs only in the keys that its findings
/// name, and in a new place for each cache marker. Returns the rules that repaired.
pub fn repairs(text: &[u8]) -> Vec<&'static str> {
    let Some((verdict, _)) = read(text).filter(|(verdict, _)| !verdict.edits.is_empty()) else {
        return Vec::new();
    };
    let repaired = splice(&text.to_vec().into(), verdict.edits).concat();
    assert!(read(&repaired).expect("valid JSON").0.edits.is_empty());

    let findings: Vec<_> =
        verdict.findings.iter().filter(|finding| finding.action.as_str() == "repair").collect();
    if let (Ok(mut expected), ..20) = (serde_json::from_slice::<Value>(text), verdict.findings.len()) {
        for finding in &findings {
            match finding.rule.name {
                "container-missing" if expected["container"].is_object() => {
                    expected["container"]["id"] = "container_1".into()
                }
                "container-missing" => expected["container"] = "container_1".into(),
                _ => {
                    let (block, key) = finding.pointer.rsplit_once('/').unwrap();
                    assert!(["caller", "cache_control"].contains(&key));
                    expected.pointer_mut(block).unwrap().as_object_mut().unwrap().remove(key);
                }
            }
        }
        let repaired = serde_json::from_slice::<Value>(&repaired).unwrap();
        let mut movable = findings.iter().filter(|finding| finding.rule.name == "hidden-cache-control");
        let messages =
            expected.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten().enumerate();
        for (number, blocks) in
            messages.filter_map(|(n, message)| Some((n, message.get_mut("content")?.as_array_mut()?)))
        {
            for (position, block) in blocks.iter_mut().enumerate() {
                let moved = &repaired["messages"][number]["content"][position]["cache_control"];
                if block["cache_control"].is_null() && moved.is_object() && movable.next().is_some() {
                    block["cache_control"] = moved.clone();
                }
            }
        }
        assert_eq!(repaired, expected);
    }
    findings.iter().map(|finding| finding.rule.name).collect()
}

pub fn summary<'a>(
    mut parser: ResponseParser,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> ResponseSummary {
    chunks.into_iter().for_each(|chunk| parser.push(chunk));
    parser.finish();
    parser.summary().clone()
}

/// Where a stream is cut never changes its summary, which is that of the events a general decoder finds.
pub fn stream(text: &[u8], chunk_lengths: &[usize]) -> ResponseSummary {
    let whole = summary(ResponseParser::stream(), [text]);
    let (mut rest, lengths) = (text, chunk_lengths.iter().cycle());
    let chunks = lengths
        .map_while(|&length| rest.split_off(..length.min(rest.len())).filter(|chunk| !chunk.is_empty()));
    assert_eq!(summary(ResponseParser::stream(), chunks), whole);

    let (mut decoder, mut rest) = (SseDecoder::with_limit(usize::MAX.try_into().unwrap()), text);
    let mut plain = String::new();
    while let Some(event) = decoder.next(&mut rest) {
        let Ok(SseEvent::Message(event)) = event else { continue };
        let name = if event.event == "message" { String::new() } else { format!("event: {}\n", event.event) };
        plain += &format!("{name}data: {}\n\n", event.data.replace('\n', "\ndata: "));
    }
    if str::from_utf8(text).is_ok_and(|text| !has_run_together(text)) {
        let plain = summary(ResponseParser::stream(), [plain.as_bytes()]);
        assert_eq!(without_output(plain), without_output(whole.clone()));
    }
    whole
}

/// Skipped output is measured line by line, so also in an event that never ends.
fn without_output(mut summary: ResponseSummary) -> ResponseSummary {
    summary.unreported_output = Default::default();
    summary.superseded = summary.superseded.into_iter().map(without_output).collect();
    summary
}

/// Whether an event has two names. The parser may then have skipped its data, and counts it as malformed.
fn has_run_together(stream: &str) -> bool {
    let stream = stream.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    stream.split("\n\n").any(|event| event.lines().filter(|line| line.starts_with("event")).count() > 1)
}
