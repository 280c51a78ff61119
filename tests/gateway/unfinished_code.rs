//! Unfinished code gets its container back even where the API may not need it, and finished code never does.

use serde_json::{Value, json};

use crate::{
    findings::followed_by,
    rig::{Script, Settings, typed, with_script},
    support::{
        app::{code_tool, direct_tool, programmatic_tool, with},
        client::Reply,
        events,
        gateway::Gateway,
        messages::*,
    },
};

/// Responses that each name `container_1`, and what the client sends after each. It never names the container.
pub struct Run {
    pub name: &'static str,
    exchanges: Vec<(Value, Vec<Value>)>,
    drops_callers: bool,
}

impl Run {
    fn new(name: &'static str, content: Value, next: impl IntoIterator<Item = Value>) -> Self {
        Self { name, exchanges: Vec::new(), drops_callers: false }.then(content, next)
    }

    fn then(mut self, content: Value, next: impl IntoIterator<Item = Value>) -> Self {
        let next = Vec::from_iter(next);
        let calls_client = content.as_array().unwrap().iter().any(|block| block["type"] == "tool_use");
        let stop_reason = match next.first() {
            None => "pause_turn",
            Some(next) if calls_client && next["content"].is_array() => "tool_use",
            Some(_) => "end_turn",
        };
        let id = format!("msg_{}", self.exchanges.len());
        self.exchanges.push((with(paused_on(content), json!({"id": id, "stop_reason": stop_reason})), next));
        self
    }

    fn dropping_callers(self) -> Self {
        Self { drops_callers: true, ..self }
    }

    /// Sends all but the last request to `gateway`, and returns the last.
    pub async fn begin(&self, api: &Script, gateway: &Gateway, on_thread: bool) -> Value {
        let tools = json!([code_tool(), web_tool(), programmatic_tool("query"), direct_tool("notify")]);
        let thread = if on_thread { json!({"thread": {"type": "create"}}) } else { json!({}) };
        let mut request = with(request(json!({"tools": tools})), thread);
        for (response, next) in &self.exchanges {
            api.then_message(response, on_thread);
            assert_eq!(gateway.send(&request).await.status, 200, "{}", self.name);
            let replay = |block: &Value| {
                if self.drops_callers { without(block.clone(), "caller") } else { block.clone() }
            };
            let turn = assistant(response["content"].as_array().unwrap().iter().map(replay).collect());
            request = match on_thread {
                true => continuing(response["id"].as_str().unwrap(), next.clone()),
                false => followed_by(request, [turn].into_iter().chain(next.clone())),
            };
        }
        request
    }

    /// The last reply, and the container with which its request reached the API.
    async fn play(&self, settings: Settings<'_>, on_thread: bool) -> (Reply, Value, Gateway) {
        let (api, gateway) = with_script(settings);
        let reply = gateway.send(&self.begin(&api, &gateway, on_thread).await).await;
        assert_eq!(reply.status, 200, "{}: {}", self.name, reply.text());
        (reply, api.last_json()["container"].take(), gateway)
    }
}

fn notify() -> Value {
    with(direct_call("toolu_9"), json!({"name": "notify", "caller": {"type": "direct"}}))
}

/// Runs in which it is not certain that the API needs the id.
pub fn doubtful_runs() -> Vec<Run> {
    let (fallback, call) = (json!({"type": "fallback"}), hidden_call("toolu_1"));
    let bash = with(script(), json!({"name": "bash_code_execution"}));
    let found = with(search_result(), json!({"caller": from_code()}));
    let pause = || json!([script(), call]);
    vec![
        Run::new("beside a direct call", json!([script(), notify()]), [answer("toolu_9")]),
        Run::new("bash beside one", json!([notify(), bash]), [answer("toolu_9")]),
        Run::new(
            "after its search",
            json!([script(), unfinished_search(), found, notify()]),
            [answer("toolu_9")],
        ),
        Run::new("pause_turn", json!([script()]), []),
        Run::new("pause_turn twice", json!([script(), unfinished_search()]), []).then(json!([found]), []),
        Run::new("after a fallback", json!([fallback, script(), call]), [answer("toolu_1")]),
        Run::new(
            "around a fallback",
            json!([script(), hidden_call("toolu_0"), fallback, call]),
            [answer("toolu_1")],
        ),
        Run::new("before a fallback", json!([script(), call, fallback]), [answer("toolu_1")]),
        Run::new("before a system message", pause(), [answer("toolu_1"), system(json!("Be brief"))]),
    ]
}

pub fn runs_without_callers() -> Vec<Run> {
    let first =
        || Run::new("a pause without caller", json!([script(), hidden_call("toolu_1")]), [answer("toolu_1")]);
    let runs = [
        first(),
        Run { name: "a second one", ..first() }.then(json!([hidden_call("toolu_2")]), [answer("toolu_2")]),
        Run::new(
            "a search without it",
            json!([script(), unfinished_search(), notify()]),
            [answer("toolu_9")],
        ),
    ];
    runs.map(Run::dropping_callers).into()
}

#[tokio::test]
async fn doubt_does_not_withhold_the_repair() {
    for (run, on_thread) in doubtful_runs().iter().flat_map(|run| [(run, false), (run, true)]) {
        let (reply, container, _) = run.play(&[], on_thread).await;
        assert!(reply.findings().contains("container-missing=repair"), "{} {on_thread}", run.name);
        assert_eq!(container, "container_1", "{} {on_thread}", run.name);
    }
    for run in runs_without_callers() {
        let (reply, container, _) = run.play(&[], false).await;
        assert_eq!(reply.findings(), "container-missing=repair, caller-stripped=warn", "{}", run.name);
        assert_eq!(container, "container_1", "{}", run.name);
    }
}

#[tokio::test]
async fn doubt_never_denies_and_is_no_disagreement() {
    let one_request = |run: &Run| run.exchanges.len() == 1;
    for run in doubtful_runs().into_iter().chain(runs_without_callers()).filter(one_request) {
        for settings in [("rules.container-missing", "deny"), ("server.mode", "observe")] {
            let (reply, container, gateway) = run.play(&[settings], false).await;
            assert!(
                reply.findings().contains("container-missing=warn") && container.is_null(),
                "{}",
                run.name
            );
            assert_eq!(gateway.total("ptc_rule_disagreements_total").await, 0.0, "{}", run.name);
        }
    }
}

#[tokio::test]
async fn another_credential_gets_no_container_and_no_refusal() {
    for run in doubtful_runs().into_iter().chain(runs_without_callers()) {
        let (api, gateway) = with_script(&[]);
        let request = run.begin(&api, &gateway, false).await;
        let head = gateway.post("/v1/messages").header("authorization", "Bearer another");
        assert_eq!(gateway.client.send(head, request.to_string()).await.status, 200, "{}", run.name);
        assert_eq!(api.last_json(), request, "{}", run.name);
    }
}

#[tokio::test]
async fn once_the_code_has_finished_a_request_without_an_id_is_left_alone() {
    let (call, printed, more) = (hidden_call("toolu_1"), script_output("3"), user(json!("More")));
    let both = user(json!([result("toolu_1", ""), result("toolu_9", "")]));
    let paused = |name| Run::new(name, json!([script(), call]), [answer("toolu_1")]);
    let runs = [
        Run::new("in one response", json!([script(), printed, notify()]), [answer("toolu_9")]),
        Run::new("without waiting", json!([script(), call, printed]), [answer("toolu_1")]),
        Run::new("without its caller", json!([script(), call, printed]), [answer("toolu_1")])
            .dropping_callers(),
        Run::new("given up", json!([script(), {"type": "fallback"}, text("No")]), [more.clone()]),
        Run::new("before a direct call, in one response", json!([script(), call, printed, notify()]), [both]),
        Run::new(
            "given up for a direct call",
            json!([script(), {"type": "fallback"}, direct_call("toolu_8")]),
            [answer("toolu_8")],
        )
        .then(json!([notify()]), [answer("toolu_9")]),
        Run::new("after pause_turn", json!([script()]), []).then(json!([printed]), []),
        paused("at the turn's end").then(json!([printed, text("Three")]), [more]),
        paused("before a direct call").then(json!([printed, notify()]), [answer("toolu_9")]),
    ];
    for (run, on_thread) in runs.iter().flat_map(|run| [(run, false), (run, true)]) {
        let (reply, container, _) = run.play(&[], on_thread).await;
        assert!(!reply.findings().contains("container") && container.is_null(), "{} {on_thread}", run.name);
    }
}

#[tokio::test]
async fn the_container_is_found_however_the_pause_is_replayed() {
    let (one, two) = (hidden_call("toolu_1"), hidden_call("toolu_2"));
    let turns =
        |first, second| vec![assistant(first), answer("toolu_1"), assistant(second), answer("toolu_2")];
    let other = |block| with(block, json!({"id": "srvtoolu_0", "tool_use_id": "srvtoolu_0"}));
    let made_direct = with(two.clone(), json!({"caller": {"type": "direct"}}));
    for (seen, replayed, more) in [
        // One turn for each call, and a second pause that passed the gateway by.
        (json!([script(), one, two]), turns(json!([script(), one]), json!([two])), ""),
        (json!([script(), one]), turns(json!([script(), one]), json!([two])), ""),
        (json!([two]), turns(json!([script(), one]), json!([made_direct])), ", caller-stripped=warn"),
        (
            json!([other(script()), script(), other(script_output("")), one]),
            vec![assistant(json!([other(script()), one, other(script_output(""))])), answer("toolu_1")],
            ", server-block-lost=warn, call-order=warn",
        ),
    ] {
        let (api, gateway) = with_script(&[]);
        api.then_message(&paused_on(seen), false);
        gateway.send(&request(json!({}))).await;
        let reply = gateway.send(&followed_by(request(json!({})), replayed)).await;
        assert_eq!(reply.findings(), format!("container-missing=repair{more}"));
        assert_eq!(api.last_json()["container"], "container_1");
    }
}

#[tokio::test]
async fn a_spliced_message_without_a_script_keeps_the_container_of_the_one_before() {
    let (api, gateway) = with_script(&[]);
    let second =
        with(without(paused_on(json!([hidden_call("toolu_2")])), "container"), json!({"id": "msg_2"}));
    api.then(typed("text/event-stream", [events::of(&pause()), events::of(&second)].concat().concat()));
    gateway.send(&request(json!({"thread": {"type": "create"}}))).await;
    let reply = gateway.send(&continuing("msg_2", [answer("toolu_2")])).await;
    assert_eq!(
        (reply.findings(), &api.last_json()["container"]),
        ("container-missing=repair", &json!("container_1"))
    );
}
