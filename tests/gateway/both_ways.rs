//! The estimate against the stand-in's own bills for one task made both ways.

use fastrand::Rng;
use serde_json::json;

use crate::{
    rig::{assert_close, with_stand_in},
    saving::{Net, billed_difference, net},
    support::{
        app::{App, code_tool, direct_tool, programmatic_tool},
        gateway::Gateway,
        model::blocks,
        workload::{Billing, Cache, Follows, Round, Workload, result_for},
    },
};

const TOOLS: [&str; 3] = ["orders", "people", "budgets"];

/// The gateway's central figures for models from 4.7, so that only the formula is tested.
const AS_ASSUMED: Billing = Billing {
    bytes_per_token: 2.2,
    call_markup: 40.0,
    result_markup: 12.0,
    ptc_prompt: 2500.0,
    prefix: 4000.0,
    cache: Cache::None,
};

/// One conversation, with a prompt for each workload.
async fn play(mut app: App, workloads: &[Workload]) {
    app.messages.clear();
    for workload in workloads {
        app.say(&json!(workload).to_string());
        while app.has_to_answer() {
            let reply = app.step().await;
            assert_eq!((reply.status, reply.findings()), (200, ""));
            let message = reply.json();
            let calls = blocks(&message).iter().filter(|block| block["type"] == "tool_use");
            for (position, call) in calls.enumerate() {
                app.last_blocks()[position]["content"] = result_for(&call["input"]).into();
            }
        }
    }
}

fn programmatic(gateway: &Gateway, model: &str) -> App {
    let tools: Vec<_> = TOOLS.map(programmatic_tool).into_iter().chain([code_tool()]).collect();
    App::new(&gateway.url, "").with(json!({"model": model, "tools": tools}))
}

/// The real saving and its estimate, in tokens and in dollars. `style` is one of [`App::in_each_style`].
async fn compare(gateway: &Gateway, model: &str, style: usize, workloads: &[Workload]) -> [(f64, Net); 2] {
    let [direct, by_code] = ["direct", "programmatic"].map(|way| format!("{way}-{}", fastrand::u64(..)));
    let app = App { headers: Vec::new(), ..programmatic(gateway, model).in_each_style()[style].1.clone() };
    play(app.clone().named(&direct).with(json!({"tools": TOOLS.map(direct_tool)})), workloads).await;
    play(app.named(&by_code), workloads).await;
    let of = async |unit| {
        (billed_difference(gateway, unit, &direct, &by_code).await, net(gateway, unit, &by_code).await)
    };
    [of("tokens").await, of("usd").await]
}

fn rounds(tool: &str, count: usize, result_bytes: usize, follows: Follows) -> Vec<Round> {
    vec![Round { tool: tool.to_owned(), calls: 1, result_bytes, follows }; count]
}

/// Up to three stages, each of them parallel calls, a loop, or a chain with or without a cursor.
fn random_rounds(rng: &mut Rng) -> Vec<Round> {
    let stage = |_| {
        let (tool, count, bytes) =
            (TOOLS[rng.usize(..3)], rng.usize(1..=6), 10_f64.powf(1.0 + 3.4 * rng.f64()) as usize);
        let mut stage = match rng
            .choice([None, Some(Follows::Independently), Some(Follows::Cursor), Some(Follows::Results)])
            .unwrap()
        {
            Some(follows) => rounds(tool, count, bytes, follows),
            None => vec![Round {
                tool: tool.to_owned(),
                calls: count,
                result_bytes: bytes,
                follows: Follows::Results,
            }],
        };
        stage[0].follows = rng.choice([Follows::Independently, Follows::Results, Follows::Thought]).unwrap();
        stage
    };
    let stages: Vec<_> = (0..3).map(stage).collect();
    stages[..rng.usize(1..=3)].concat()
}

/// The bills vary as real ones do, within what `docs/design/measurements.md` gives as measured.
fn random_billing(rng: &mut Rng, bytes_per_token: f64) -> Billing {
    Billing {
        bytes_per_token: bytes_per_token / (0.85 + 0.4 * rng.f64()),
        call_markup: rng.u8(22..=61).into(),
        result_markup: rng.u8(10..=35).into(),
        ptc_prompt: rng.choice([2275.0, 2549.0, 2626.0]).unwrap(),
        prefix: rng.choice([700.0, 4000.0, 30_000.0, 90_000.0]).unwrap(),
        cache: rng.choice([Cache::None, Cache::Prefix, Cache::Messages]).unwrap(),
    }
}

/// `SEEDS` sets how many workloads it plays.
#[tokio::test]
async fn the_range_holds_the_difference_of_the_two_bills_for_random_workloads() {
    let seeds: u64 = std::env::var("SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    let mut misses = Vec::new();
    for seed in 0..seeds {
        let (_api, gateway) = with_stand_in(&[]);
        let rng = &mut Rng::with_seed(seed);
        let (model, bytes_per_token) = rng
            .choice([("claude-opus-5-5", 2.2), ("claude-sonnet-4-6", 2.8), ("claude-haiku-5-5", 2.2)])
            .unwrap();
        let billing = random_billing(rng, bytes_per_token);
        let workloads: Vec<_> =
            (0..rng.usize(1..=2)).map(|_| Workload { rounds: random_rounds(rng), billing }).collect();
        for (real, estimate) in compare(&gateway, model, rng.usize(..4), &workloads).await {
            if !estimate.holds(real) {
                misses.push(format!("seed {seed}, {model}: {real} is not in {estimate:?}, with {billing:?}"));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[tokio::test]
async fn the_central_figure_is_the_bills_difference_where_its_assumptions_hold() {
    let (_api, gateway) = with_stand_in(&[]);
    let [orders, people, budgets] = TOOLS;
    let looped = rounds(orders, 8, 20_000, Follows::Independently);
    let alternating = [orders, people].map(|tool| rounds(tool, 1, 9000, Follows::Independently)).concat();
    let mut alternating = vec![alternating; 4].concat();
    alternating[1].follows = Follows::Results;
    let shapes = [
        looped.clone(),
        alternating,
        rounds(orders, 15, 20_000, Follows::Cursor),
        [
            rounds(people, 1, 2000, Follows::Results),
            rounds(orders, 1, 9000, Follows::Results),
            looped.clone(),
            rounds(budgets, 1, 300, Follows::Results),
        ]
        .concat(),
        [looped, rounds(orders, 2, 5000, Follows::Thought)].concat(),
    ];
    for (shape, rounds) in shapes.into_iter().enumerate() {
        for (model, cache) in [
            ("claude-opus-5-5", Cache::None),
            ("claude-opus-5-5", Cache::Messages),
            ("claude-haiku-5-5", Cache::None),
            ("claude-haiku-5-5", Cache::Messages),
        ] {
            let workload = Workload { rounds: rounds.clone(), billing: Billing { cache, ..AS_ASSUMED } };
            for (real, estimate) in compare(&gateway, model, shape % 4, &[workload]).await {
                assert!(
                    (estimate.central / real - 1.0).abs() < 0.02,
                    "{shape} {model} {cache:?}: {real}, {estimate:?}"
                );
            }
        }
    }
}

#[tokio::test]
async fn threads_streams_and_full_histories_follow_a_cursor_through_many_pauses_alike() {
    let (_api, gateway) = with_stand_in(&[]);
    let rounds =
        [rounds(TOOLS[0], 5, 500, Follows::Independently), rounds(TOOLS[0], 40, 500, Follows::Cursor)];
    let workloads = [Workload { rounds: rounds.concat(), billing: AS_ASSUMED }];
    let [(real, expected), _] = compare(&gateway, "claude-opus-5-5", 0, &workloads).await;
    assert!((expected.central / real - 1.0).abs() < 0.05, "{real}, {expected:?}");
    for (style, app) in programmatic(&gateway, "claude-opus-5-5").in_each_style() {
        play(app, &workloads).await;
        let Net { low, central, high } = net(&gateway, "tokens", style).await;
        assert_close(low, expected.low);
        assert_close(central, expected.central);
        assert_close(high, expected.high);
    }
}

/// Nothing in these calls shows that each needs the one before.
#[tokio::test]
async fn the_high_end_covers_fifteen_calls_in_sequence() {
    let (_api, gateway) = with_stand_in(&[]);
    let app = App::new(&gateway.url, "rounds=15");
    app.clone().named("direct").with(json!({"tools": [direct_tool("query")]})).finish().await;
    app.named("code").finish().await;
    for unit in ["tokens", "usd"] {
        let (real, estimate) =
            (billed_difference(&gateway, unit, "direct", "code").await, net(&gateway, unit, "code").await);
        assert!(estimate.holds(real) && estimate.high < 2.0 * real, "{real}, {estimate:?}");
    }
}
