use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::json::Node;

pub static RULE: Rule = Rule {
    name: "deferred-cache-control",
    default: Level::Warn,
    finds: "`cache_control` on a tool with `defer_loading: true`",
    remedy: "Put cache_control on the last tool that is not deferred.",
    explanation: "A deferred tool is not part of the prompt's prefix, so it cannot end a cached one. \
        Caching middleware that marks the last tool runs into this.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says("cannot have both defer_loading=true and cache_control set"),
    failing: Example::new(
        r#"{"tools": [
  {"name": "notify"},
  {"name": "query", "defer_loading": true, "cache_control": {"type": "ephemeral"}}
]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [
  {"name": "notify", "cache_control": {"type": "ephemeral"}},
  {"name": "query", "defer_loading": true}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (definition, is_added) in context.request.written_tools() {
        if let [Some(deferred), Some(marker), name] =
            definition.fields(["defer_loading", "cache_control", "name"])
            && deferred.is_true()
            && !marker.is_null()
        {
            let name = Quoted(name.and_then(Node::text).unwrap_or_default());
            report.add_unsure_if(
                is_added,
                marker,
                format_args!("The tool {name} is deferred, and has cache_control"),
            );
        }
    }
}
