use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::lacks_ptc;

pub static RULE: Rule = Rule {
    name: "model-unsupported",
    default: Level::Warn,
    finds: "A programmatic tool on a model that lacks PTC",
    remedy: "Use another model, or give the tool allowed_callers [\"direct\"].",
    explanation: "Haiku 4.5 has no programmatic tool calling. Switching to it breaks a request \
        with a web tool from `20260209` on, which is programmatic by default. The rule only \
        warns, because behind a platform a model's name may be any alias.",
    evidence: Evidence::Documented("The API answers 400 with `does not support programmatic tool calling`."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"model": "claude-haiku-4-5", "tools": [{"type": "web_search_20260209", "name": "web_search"}]}"#,
    ),
    passing: Example::new(
        r#"{"model": "claude-haiku-5-5", "tools": [{"type": "web_search_20260209", "name": "web_search"}]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if let Some(declared) = context.programmatic_tools().next()
        && let Some(model) = context.request.model
        && model.bytes().is_some_and(|name| lacks_ptc(&name))
    {
        report.add_unsure_if(
            context.doubts(declared.tool),
            model,
            format_args!("Haiku 4.5 cannot call {} from code", Quoted(&declared.tool.name)),
        );
    }
}
