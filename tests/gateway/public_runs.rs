//! The estimate against three public runs of one task made both ways. `docs/design/measurements.md` names them, and has
//! the table that these tests print.
//!
//! The usage, the pauses and the results' sizes are the runs' own. A script takes the output tokens of its
//! response, less 50 for the text before it. Its output takes what the next turn's input grew by besides.

use serde_json::{Value, json};

use crate::{
    rig::with_script,
    saving::{Net, json_of, net, script_of},
    support::{
        app::{App, with},
        messages::*,
    },
};

struct Response {
    content: Vec<Value>,
    usage: Value,
    /// The size of each result that answers it.
    result_bytes: usize,
}

fn billed(content: Vec<Vec<Value>>, input: u64, output: u64, result_bytes: usize) -> Response {
    Response { content: content.concat(), usage: usage(input, output), result_bytes }
}

fn pause(calls: Vec<Value>, result_bytes: usize) -> Response {
    billed(vec![calls], 0, 0, result_bytes)
}

fn writes(script: &str, output_tokens: usize) -> Vec<Value> {
    let code = script_of((output_tokens - 50 - 40) * 38 / 10);
    vec![text("I'll work that out in code."), with(code, json!({"id": script}))]
}

fn prints(script: &str, tokens: usize) -> Vec<Value> {
    vec![with(script_output(&"1".repeat(tokens * 28 / 10)), json!({"tool_use_id": script})), text("So.")]
}

fn calls(script: &str, tool: &str, count: usize) -> Vec<Value> {
    let caller = with(from_code(), json!({"tool_id": script}));
    let call = |n| {
        let input = json!({"employee_id": format!("ENG00{n}"), "quarter": "Q3"});
        with(
            direct_call(&format!("toolu_{}", fastrand::u64(..))),
            json!({"name": tool, "input": input, "caller": caller}),
        )
    };
    (0..count).map(call).collect()
}

/// Checks what must hold for every run, and returns the estimate.
async fn check(name: &str, model: &str, real: f64, responses: Vec<Response>) -> Net {
    let (api, gateway) = with_script(&[]);
    let mut app = App::new(&gateway.url, "Go");
    for Response { content, usage, result_bytes } in responses {
        api.then_message(&with(paused_on(content.into()), json!({"model": model, "usage": usage})), false);
        app.result = json_of(result_bytes);
        assert_eq!(app.step().await.status, 200);
    }
    let estimate @ Net { low, central, high } = net(&gateway, "tokens", "default").await;
    println!(
        "{name}: saved {real}, estimated {central:.0} ({:+.1}%), {low:.0} to {high:.0}",
        (central / real - 1.0) * 100.0
    );
    assert!((central - real).abs() <= (real * 0.1).max(500.0) && estimate.holds(real), "{estimate:?}");
    estimate
}

#[tokio::test]
async fn run_a_of_two_scripts() {
    let responses = vec![
        billed(vec![writes("one", 539), calls("one", "get_team_members", 1)], 4134, 539, 1500),
        pause(calls("one", "get_expenses", 8), 136_000 / 8),
        billed(
            vec![prints("one", 4751 - 4134 - 539), writes("two", 679), calls("two", "get_custom_budget", 3)],
            4751,
            679,
            280,
        ),
        billed(vec![prints("two", 5611 - 4751 - 679)], 5611, 205, 0),
    ];
    assert!(check("A", "claude-sonnet-4-5", 94_554.0, responses).await.high < 1.5 * 94_554.0);
}

#[tokio::test]
async fn run_b_of_three_tools_in_turn() {
    let responses = vec![
        billed(vec![writes("one", 1337), calls("one", "get_team_members", 1)], 4134, 1337, 1500),
        pause(calls("one", "get_expenses", 8), 152_000 / 8),
        pause(calls("one", "get_custom_budget", 2), 280),
        billed(vec![prints("one", 5668 - 4134 - 1337)], 5668, 213, 0),
    ];
    assert!(check("B", "claude-sonnet-4-5", 111_322.0, responses).await.high < 1.5 * 111_322.0);
}

/// Only the sum of this run's output is known, about 190 tokens.
#[tokio::test]
async fn run_c_of_a_loop() {
    let mut responses = vec![billed(vec![writes("one", 170), calls("one", "query", 1)], 3294, 170, 5400)];
    responses.extend((0..3).map(|_| pause(calls("one", "query", 1), 5400)));
    responses.push(billed(vec![prints("one", 3534 - 3294 - 170)], 3534, 20, 0));
    check("C", "claude-sonnet-4-6", 2900.0, responses).await;
}
