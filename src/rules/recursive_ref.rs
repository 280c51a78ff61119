use std::iter;

use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{
    ToolKind,
    schema::{Doubt, find_cycle},
};

pub static RULE: Rule = Rule {
    name: "recursive-ref",
    default: Level::Deny,
    finds: "A `$ref` cycle in a programmatic tool's `input_schema`",
    remedy: "Unroll the recursion to a fixed depth, or let only the model call this tool.",
    explanation: "The API refuses a cycle in the schema of a tool that code may call. The \
        gateway follows `#` and any JSON pointer, with its `~` and `%` escapes. A shared \
        definition is no cycle, and `$ref` as a property's name or inside `const`, `default`, \
        `enum` or `examples` is data. Direct tools may recurse. Unsure: a cycle that the \
        schema's root never reaches, and one through `$anchor` or a nested `$id`.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::Says("Circular $ref detected"),
    failing: Example::new(
        r###"{"tools": [
  {"name": "query", "allowed_callers": ["code_execution_20260120"],
   "input_schema": {"properties": {"or": {"items": {"$ref": "#"}}}}}
]}"###,
    ),
    passing: Example::new(
        r###"{"tools": [
  {"name": "query", "allowed_callers": ["code_execution_20260120"],
   "input_schema": {"$defs": {"Day": {}}, "anyOf": [{"$ref": "#/$defs/Day"}, {"$ref": "#/$defs/Day"}]}}
]}"###,
    ),
    check,
};

const REFERENCES_NAMED: usize = 8;

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for declared in context.programmatic_tools().filter(|declared| declared.tool.recursive) {
        let Some(cycle) = declared.definition.get("input_schema").and_then(find_cycle) else { continue };
        let Some(&closing) = cycle.references.last() else { continue };
        let mut route: Vec<_> = (iter::once(&closing).chain(&cycle.references).take(REFERENCES_NAMED))
            .map(|reference| Quoted(reference.text().unwrap_or_default()).to_string())
            .collect();
        if cycle.references.len() >= REFERENCES_NAMED {
            route.push(format!("... ({} references in all)", cycle.references.len()));
        }
        let tool = declared.tool;
        let unused = if cycle.doubt == Some(Doubt::Unreachable) { "an unused" } else { "a" };
        report.add_unsure_if(
            cycle.doubt.is_some() || context.doubts(tool) || tool.kind != ToolKind::Custom,
            closing,
            format_args!(
                "The schema of {} has {unused} $ref cycle: {}",
                Quoted(&tool.name),
                route.join(" -> ")
            ),
        );
    }
}
