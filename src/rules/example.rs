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
        rules::{Case, Levels, RULES, Recall, Verdict, judge, splice},
        wire::{Call, Handoff, Request, Route, json::Document},
    };

    fn verdict(request: &[u8], given: Given) -> Verdict {
        let pause = Handoff {
            container: Some("container_1".into()),
            calls: vec![Call { id: "toolu_1".into(), tool: "query".into(), by_code: true }],
            ..Handoff::default()
        };
        let mut recall = Recall::default();
        match given {
            Given::Nothing => {}
            Given::Pause => recall.handoff = Some(&pause),
            Given::OverduePause(by) => (recall.handoff, recall.late_by) = (Some(&pause), Some(by)),
            Given::Container(age) => recall.container_age = Some(age),
        }
        let document = Document::parse(request).unwrap();
        let request = Request::read(document.root());
        judge(&Case::new(&request, Route::Messages, recall), &Levels::default(), 20)
    }

    #[test]
    fn every_example_gets_its_verdict() {
        let mut messages = String::new();
        for rule in RULES {
            let ruling = |verdict: &Verdict| {
                let ruling = verdict.rulings.iter().find(|ruling| ruling.rule.name == rule.name);
                ruling.map(|ruling| ruling.action.as_str())
            };
            let Example { request, given } = rule.failing;
            let failing = verdict(request.as_bytes(), given);
            assert_eq!(ruling(&failing), Some(rule.default.as_str()), "{}", rule.name);
            if rule.can_repair() {
                let repaired = splice(&request.into(), failing.edits.clone()).concat();
                assert_eq!(ruling(&verdict(&repaired, given)), None, "{}", rule.name);
            }
            let passing = verdict(rule.passing.request.as_bytes(), rule.passing.given);
            assert_eq!(ruling(&passing), None, "{}", rule.name);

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
