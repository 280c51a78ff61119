//! The request view, the rules and the response parser, with no network. Each shape comes in sizes a factor of
//! ten apart, so a steady throughput shows that time grows no faster than the input.

#[path = "../tests/support/mod.rs"]
mod support;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use ptc_gateway::internals::{
    Levels, PriorState, Request, ResponseParser, Route, RuleContext, evaluate, json::Document,
};
use serde_json::{Value, json};
use support::{
    app::{programmatic_tool, with},
    events, history,
    messages::request,
};

fn with_tools(count: usize) -> String {
    request(json!({"tools": Value::from_iter((0..count).map(|n| programmatic_tool(&format!("tool_{n}"))))}))
        .to_string()
}

fn with_definitions(count: usize) -> String {
    let definitions =
        (0..count).map(|n| (n.to_string(), json!({"items": {"$ref": format!("#/$defs/{}", n + 1)}})));
    let schema = json!({"$ref": "#/$defs/0", "$defs": Value::from_iter(definitions)});
    request(json!({"tools": [with(programmatic_tool("chain"), json!({"input_schema": schema}))]})).to_string()
}

fn requests(criterion: &mut Criterion) {
    let levels = Levels::default();
    for (shape, make, sizes) in [
        ("history", history::of_size as fn(usize) -> String, [100_000, 1_000_000, 10_000_000]),
        ("tools", with_tools, [100, 1000, 10_000]),
        ("definitions", with_definitions, [100, 1000, 10_000]),
    ] {
        let mut group = criterion.benchmark_group(shape);
        for size in sizes {
            let text = make(size);
            let document = Document::parse(text.as_bytes()).unwrap();
            let view = Request::read(document.root());
            group.throughput(Throughput::BytesDecimal(text.len() as u64));
            group.bench_function(BenchmarkId::new("view", size), |bencher| {
                bencher.iter(|| {
                    Request::read(Document::parse(text.as_bytes()).unwrap().root()).messages.blocks.len()
                });
            });
            group.bench_function(BenchmarkId::new("rules", size), |bencher| {
                bencher.iter(|| {
                    evaluate(&RuleContext::new(&view, Route::Messages, PriorState::default()), &levels, 20)
                });
            });
            if size == sizes[1] {
                group.bench_function(BenchmarkId::new("serde_json_value", size), |bencher| {
                    bencher.iter(|| serde_json::from_str::<Value>(&text).unwrap());
                });
            }
        }
    }
}

fn responses(criterion: &mut Criterion) {
    let message = history::pause(3000);
    let mut group = criterion.benchmark_group("response");
    for (name, new, chunks) in [
        ("stream", ResponseParser::stream as fn() -> ResponseParser, events::of(&message)),
        ("json", ResponseParser::json, vec![message.to_string()]),
    ] {
        group.throughput(Throughput::BytesDecimal(chunks.concat().len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let mut parser = new();
                chunks.iter().for_each(|chunk| parser.push(chunk.as_bytes()));
                parser.finish();
                assert!(parser.summary().complete);
            });
        });
    }
}

criterion_group!(benches, requests, responses);
criterion_main!(benches);
