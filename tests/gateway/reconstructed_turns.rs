//! The model turns that direct calling would have added, and their limits.

use serde_json::{Value, json};

use crate::{
    rig::with_script,
    saving::{Net, json_of, net},
    support::{
        app::{App, rows, with},
        messages::*,
    },
};

/// One script that pauses once for each input, and gets that input's result.
struct Run {
    options: Value,
    pauses: Vec<(Value, Value)>,
    /// The responses after the last pause. Each but the first answers another question.
    endings: Vec<Value>,
}

impl Run {
    /// Pages of 10,000 tokens, each with the next one's cursor.
    fn paging(pages: usize) -> Self {
        let page = |n| {
            (
                json!({"after": format!("page{n}")}),
                json!(format!("{} page{}", &rows(22_000)[..22_000], n + 1)),
            )
        };
        Self {
            options: json!({}),
            pauses: (0..pages).map(page).collect(),
            endings: vec![ending(usage(5000, 10))],
        }
    }

    /// The net saving in tokens and in dollars, which every way to talk to the API must agree on.
    async fn estimate(self) -> [Net; 2] {
        let (api, gateway) = with_script(&[]);
        let mut estimates = Vec::new();
        for (style, mut app) in App::new(&gateway.url, "Go").with(self.options).in_each_style() {
            let pause = |(n, (input, result)): (usize, &(Value, Value))| {
                let call = with(hidden_call(&format!("{style}{n}")), json!({"input": input}));
                let (content, usage) = if n == 0 {
                    (json!([script(), call]), usage(4900, 50))
                } else {
                    (json!([call]), usage(0, 0))
                };
                (with(paused_on(content), json!({"usage": usage})), result.clone())
            };
            let endings = self.endings.iter().map(|ending| (ending.clone(), json!("")));
            for (n, (message, result)) in self.pauses.iter().enumerate().map(pause).chain(endings).enumerate()
            {
                api.then_message(
                    &with(message, json!({"id": format!("msg_{style}{n}")})),
                    style.contains("stream"),
                );
                app.result = result;
                assert_eq!(app.step().await.findings(), "");
                if !app.has_to_answer() {
                    app.say("And?");
                }
            }
            estimates.push([net(&gateway, "tokens", style).await, net(&gateway, "usd", style).await]);
        }
        assert_eq!(estimates, [estimates[0]; 4]);
        estimates[0]
    }

    /// How many times 10,000 tokens are saved.
    async fn pages_saved(self) -> f64 {
        (self.estimate().await[0].central / 10_000.0).round()
    }
}

fn ending(usage: Value) -> Value {
    response(json!({"content": [script_output("3"), text("Three")], "usage": usage}))
}

#[tokio::test]
async fn only_a_new_identifier_from_the_last_result_is_a_cursor() {
    let result = json!(format!("acct_7 {}\nacct_8 2026-11-02T00:00:00Z 1793577600000", rows(220_000)));
    for (second, reads) in [
        ("acct_8", 2.0),
        ("acct_7", 1.0),
        ("acct_9", 1.0),
        ("2026-11-02T00:00:00Z", 1.0),
        ("1793577600000", 1.0),
    ] {
        let pauses =
            vec![(json!({"filter": ["acct_7"]}), result.clone()), (json!({"filter": [second]}), json_of(9))];
        assert_eq!((Run { pauses, ..Run::paging(0) }.pages_saved().await / 10.0).round(), reads, "{second}");
    }
}

#[tokio::test]
async fn each_reads_old_results_only_up_to_the_trigger_of_context_editing() {
    // 1 + 2 + … + 10 pages. Nine more contexts of 2,400 tokens, less the overhead, make two more.
    assert_eq!(Run::paging(10).pages_saved().await, 55.0 + 2.0);
    let edit =
        json!({"type": "clear_tool_uses_20250919", "trigger": {"type": "input_tokens", "value": 35_000}});
    let edited = Run { options: json!({"context_management": {"edits": [edit]}}), ..Run::paging(10) };
    assert_eq!(edited.pages_saved().await, 1.0 + 2.0 + 8.0 * 3.0 + 2.0);
}

#[tokio::test]
async fn none_comes_after_the_context_window_is_full() {
    let in_small_window = |pages| {
        let endings = vec![with(ending(usage(5000, 10)), json!({"model": "claude-sonnet-4-5"}))];
        Run { endings, ..Run::paging(pages) }.pages_saved()
    };
    let (full, overfull) = (in_small_window(26).await, in_small_window(30).await);
    // Merged pauses are placed by their average.
    assert!((overfull / full - 1.0).abs() < 0.1, "{full} {overfull}");
}

#[tokio::test]
async fn the_low_end_allows_that_they_would_have_kept_the_cache_alive() {
    let rewritten = with(usage(3, 10), json!({"cache_creation_input_tokens": 150_000}));
    let [_, usd] = Run { endings: vec![ending(rewritten)], ..Run::paging(3) }.estimate().await;
    // 30,000 tokens written, and three reads of 150,000 at $0.20 a million in place of one write at $5.
    assert!(usd.holds(0.15 + 0.09 - 0.75) && usd.central > 0.0, "{usd:?}");
}

#[tokio::test]
async fn they_count_once_when_the_model_ends_its_turn_without_a_word() {
    let ending_with = |content| {
        let first = response(json!({"content": content, "usage": usage(5000, 10)}));
        Run { endings: vec![first, response(json!({"usage": usage(5000, 10)}))], ..Run::paging(5) }.estimate()
    };
    let silent = ending_with(json!([script_output("3")])).await;
    assert_eq!(silent, ending_with(json!([script_output("3"), text("Three")])).await);
}
