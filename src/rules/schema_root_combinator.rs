use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::json::Node;

pub static RULE: Rule = Rule {
    name: "schema-root-combinator",
    default: Level::Warn,
    finds: "`anyOf`, `oneOf` or `allOf` at the root of an `input_schema`",
    remedy: "Move it into a property, or merge its branches into one object and check the input in the \
        tool.",
    explanation: "Schemas made from a union type have this, as do those of some MCP servers. One such tool \
        fails every request that declares it, whether or not it is called. The same keywords are \
        valid further in. Unsure: in a `tool_addition`.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says("input_schema does not support oneOf, allOf, or anyOf at the top level"),
    failing: Example::new(
        r#"{"tools": [{"name": "query", "input_schema": {
  "type": "object", "oneOf": [{"required": ["day"]}, {"required": ["month"]}]
}}]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [{"name": "query", "input_schema": {
  "type": "object", "properties": {"period": {"oneOf": [{"type": "string"}, {"type": "integer"}]}}
}}]}"#,
    ),
    check,
};

const KEYWORDS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (schema, name, is_added) in context.request.written_schemas() {
        let found = KEYWORDS.into_iter().zip(schema.fields(KEYWORDS));
        for (keyword, at) in found.filter_map(|(keyword, at)| Some((keyword, at?))) {
            let name = Quoted(name.and_then(Node::text).unwrap_or_default());
            report.add_unsure_if(
                is_added || at.is_null(),
                at,
                format_args!("The schema of {name} has {keyword} at its root"),
            );
        }
    }
}
