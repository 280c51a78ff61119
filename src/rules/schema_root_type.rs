use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::json::Node;

pub static RULE: Rule = Rule {
    name: "schema-root-type",
    default: Level::Warn,
    finds: "An `input_schema` without `\"type\": \"object\"`",
    remedy: "Give the schema \"type\": \"object\", also for a tool that takes no input.",
    explanation: "An empty schema, or one that is only a `$ref` or `properties`, is valid JSON Schema, but the \
        API needs the type written at the root. Unsure: another type than `object`, which the SDKs' \
        types rule out, and in a `tool_addition`.",
    evidence: Evidence::Reported("The API answers 400 with `input_schema.type: Field required`."),
    api: Api::MayRefuse,
    failing: Example::new(r#"{"tools": [{"name": "query", "input_schema": {}}]}"#),
    passing: Example::new(r#"{"tools": [{"name": "query", "input_schema": {"type": "object"}}]}"#),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (schema, name, is_added) in context.request.written_schemas() {
        let name = || Quoted(name.and_then(Node::text).unwrap_or_default());
        match schema.given("type") {
            Some(kind) if kind.is("object") => {}
            Some(kind) => {
                report.add_unsure_if(
                    true,
                    kind,
                    format_args!("The schema of {} is not of type object", name()),
                );
            }
            None => report
                .add_unsure_if(is_added, schema, format_args!("The schema of {} has no type", name()))
                .api_says("input_schema.type: Field required"),
        }
    }
}
