//! Reads a tool in the form of the Messages API, of MCP, or of OpenAI's functions.

use super::report::CheckReport;
use crate::wire::{
    Definition, is_dated,
    json::{Kind, Node},
};

const SCHEMA_KEYS: [&str; 3] = ["input_schema", "inputSchema", "parameters"];
/// The objects in a tool that are known not to be its input's schema.
const OTHER_OBJECTS: [&str; 5] = ["cache_control", "annotations", "outputSchema", "execution", "_meta"];

/// Whether a value that stands alone is a tool. A name proves nothing: a test case or a package has one too.
pub(super) fn is_tool(node: Node) -> bool {
    let [name, kind, callers, function] = node.fields(["name", "type", "allowed_callers", "function"]);
    callers.is_some()
        || function.is_some_and(|function| function.get("name").is_some())
        || name.is_some() && node.fields(SCHEMA_KEYS).iter().any(Option::is_some)
        || kind.and_then(Node::text).is_some_and(|kind| is_tool_type(&kind))
}

fn is_tool_type(kind: &str) -> bool {
    matches!(kind, "custom" | "function" | "mcp_toolset")
        || kind.starts_with("tool_search_tool_")
        || is_dated(kind.as_bytes())
}

/// The AI SDK and Bedrock each put the schema in an object of their own.
fn unwrap_schema(schema: Node<'_>) -> Node<'_> {
    let [kind, properties, ai_sdk, bedrock] = schema.fields(["type", "properties", "jsonSchema", "json"]);
    ai_sdk.or(bedrock).filter(|_| kind.or(properties).is_none()).unwrap_or(schema)
}

/// Reports what it cannot read, and still returns the rest of the tool for the rules.
pub(super) fn read<'a>(node: Node<'a>, report: &mut CheckReport) -> Option<Definition<'a>> {
    if node.kind() != Kind::Object {
        report.cannot_read(node, "expected a tool, which is an object");
        return None;
    }
    let (kind, function) = (node.get("type").and_then(Node::text), node.given("function"));
    let is_custom = function.is_some() || matches!(kind.as_deref(), None | Some("custom" | "function"));
    if !is_custom && kind.is_some_and(|kind| is_tool_type(&kind)) {
        // Anthropic defines its schema.
        return Some(Definition::new(node));
    }

    let members = function.unwrap_or(node);
    let schema = SCHEMA_KEYS.iter().find_map(|key| members.given(key)).map(unwrap_schema);
    let could_be_schema = |member: Node| {
        let key = String::from_utf8_lossy(&member.key()).into_owned();
        let is_named_so =
            ["schema", "param", "tools"].iter().any(|word| key.to_ascii_lowercase().contains(word));
        !OTHER_OBJECTS.contains(&&*key) && !member.is_null() && (is_named_so || member.kind() == Kind::Object)
    };
    if let Some(schema) = schema.filter(|schema| schema.kind() != Kind::Object) {
        report.cannot_read(schema, "expected the tool's schema to be an object");
    } else if schema.is_none() && members.members().any(could_be_schema) {
        report.cannot_read(node, "expected the tool's schema under input_schema, inputSchema or parameters");
    } else if members.get("name").is_none() && is_custom {
        report.cannot_read(node, "expected a tool with a name");
    }
    Some(if is_custom || schema.is_some() {
        Definition::of_function(node, members, schema)
    } else {
        Definition::new(node)
    })
}
