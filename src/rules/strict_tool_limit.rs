use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Reporter},
};
use crate::wire::json::Node;

pub static RULE: Rule = Rule {
    name: "strict-tool-limit",
    default: Level::Warn,
    finds: "Over 20 tools with `strict: true`",
    remedy: "Keep strict for the 20 tools that need it most.",
    explanation: "A framework that makes every tool strict passes the limit as tools are added. Tools that are \
        not strict do not count. The finding is at the first tool past the limit. Unsure: the limit \
        is passed only with deferred tools.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"tools": [
  {"name": "a", "strict": true}, {"name": "b", "strict": true}, {"name": "c", "strict": true},
  {"name": "d", "strict": true}, {"name": "e", "strict": true}, {"name": "f", "strict": true},
  {"name": "g", "strict": true}, {"name": "h", "strict": true}, {"name": "i", "strict": true},
  {"name": "j", "strict": true}, {"name": "k", "strict": true}, {"name": "l", "strict": true},
  {"name": "m", "strict": true}, {"name": "n", "strict": true}, {"name": "o", "strict": true},
  {"name": "p", "strict": true}, {"name": "q", "strict": true}, {"name": "r", "strict": true},
  {"name": "s", "strict": true}, {"name": "t", "strict": true}, {"name": "u", "strict": true}
]}"#,
    ),
    passing: Example::new(r#"{"tools": [{"name": "a", "strict": true}, {"name": "b"}]}"#),
    check,
};

const LIMIT: usize = 20;

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let strict = || context.tools().filter(|declared| declared.tool.strict);
    if let Some(past_limit) = strict().nth(LIMIT) {
        let loaded =
            strict().filter(|declared| !declared.definition.get("defer_loading").is_some_and(Node::is_true));
        report.add_unsure_if(
            context.tools_changed() || loaded.count() <= LIMIT,
            past_limit.at("strict"),
            format_args!("{} tools are strict, and the API takes {LIMIT}", strict().count()),
        );
    }
}
