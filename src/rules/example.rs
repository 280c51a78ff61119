//! A rule's examples, which are both its documentation and its first tests.

use std::time::Duration;

/// The right answer to [`Given::Pause`].
pub(super) const CONTINUATION: &str = r#"{
  "container": "container_1",
  "messages": [
    {"role": "assistant", "content": [
      {"type": "tool_use", "id": "toolu_1", "name": "query",
       "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
    ]},
    {"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"}
    ]}
  ]
}"#;

/// A call to one of the client's tools, and its result.
pub(super) const CLIENT_PAIR: &str = r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "notify"}]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]}
]}"#;

/// A call to a server tool, and its result.
pub(super) const SERVER_PAIR: &str = r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search"},
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}
  ]},
  {"role": "user", "content": "Go on."}
]}"#;

pub(super) struct Example {
    /// The parts of a request that matter to the rule.
    pub request: &'static str,
    pub given: Given,
}

/// What the gateway has seen before the request.
#[derive(Clone, Copy)]
pub(super) enum Given {
    Nothing,
    /// Code in `container_1` paused on the call `toolu_1` to `query`.
    Pause,
    /// That pause, with its deadline past.
    OverduePause(Duration),
    /// The request's container, this long ago.
    Container(Duration),
    /// A response with the server's call `srvtoolu_1` and its result.
    ServerPair,
    /// The conversation's previous request, which lacked the tool `notify`.
    OtherTools,
    /// An AWS signature in the request's headers, and AWS as the upstream.
    Signed,
    /// The example is a response to an official SDK.
    BatchResponse,
}

impl Example {
    pub const fn new(request: &'static str) -> Self {
        Self::given(Given::Nothing, request)
    }

    pub const fn given(given: Given, request: &'static str) -> Self {
        Self { request, given }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::{
        rules::{Levels, PriorState, RULES, RuleContext, Signature, Verdict, evaluate, splice},
        wire::{Call, PendingCalls, Request, Route, ServerBlocks, json::Document, prompt::HeadChange},
    };

    fn verdict(request: &[u8], given: Given) -> Verdict {
        let pause = PendingCalls {
            container: Some("container_1".into()),
            calls: vec![Call { id: "toolu_1".into(), tool: "query".into(), programmatic: true }],
            ..PendingCalls::default()
        };
        let pair = ServerBlocks { finished: vec!["srvtoolu_1".into()], waiting: Vec::new() };
        let added = HeadChange::Tools("notify".into());
        let mut prior = PriorState::default();
        match given {
            Given::Nothing | Given::Signed | Given::BatchResponse => {}
            Given::Pause => prior.pending_calls = Some(&pause),
            Given::OverduePause(by) => (prior.pending_calls, prior.late_by) = (Some(&pause), Some(by)),
            Given::Container(age) => prior.container_age = Some(age),
            Given::ServerPair => prior.server_blocks = Some(&pair),
            Given::OtherTools => prior.head_change = Some(&added),
        }
        let document = Document::parse(request).unwrap();
        let request = Request::read(document.root());
        let signature = matches!(given, Given::Signed).then_some(Signature::Broken);
        let results_base = matches!(given, Given::BatchResponse).then_some("");
        let context =
            RuleContext { signature, results_base, ..RuleContext::new(&request, Route::Messages, prior) };
        evaluate(&context, &Levels::default(), 20)
    }

    #[test]
    fn every_example_gets_its_verdict() {
        let mut messages = String::new();
        for rule in RULES {
            let result = |verdict: &Verdict| {
                let result = verdict.by_rule.iter().find(|result| result.rule.name == rule.name);
                result.map(|result| result.action.as_str())
            };
            let Example { request, given } = rule.failing;
            let failing = verdict(request.as_bytes(), given);
            assert_eq!(result(&failing), Some(rule.default.as_str()), "{}", rule.name);
            if rule.can_repair() {
                let repaired = splice(&request.into(), failing.edits.clone()).concat();
                assert_eq!(result(&verdict(&repaired, given)), None, "{}", rule.name);
            }
            let passing = verdict(rule.passing.request.as_bytes(), rule.passing.given);
            assert_eq!(result(&passing), None, "{}", rule.name);

            for finding in failing.findings.iter().filter(|finding| finding.rule.name == rule.name) {
                writeln!(messages, "{} at {}\n  {}", rule.name, finding.pointer, finding.message()).unwrap();
                if let Some(words) = &finding.api_says {
                    writeln!(messages, "  API: {words}").unwrap();
                }
            }
        }
        insta::assert_snapshot!(messages);
    }
}
