//! The blocks within a block: a result's content, a document's text, the tools that a search has found.

use super::json::{Kind, Node};

/// The deepest that the API has is the text of a document in a fetch's result.
const MAX_DEPTH: usize = 5;

pub(super) struct Part<'a> {
    pub node: Node<'a>,
    pub cache_control: Option<Node<'a>>,
    /// The `tool_name` of a `tool_reference`.
    pub referenced_tool: Option<Node<'a>>,
}

/// Visits the parts in a block's `content` or `source`, each after its own. A call's `input` is the tool's data,
/// and has none.
#[inline]
pub(super) fn for_each_part<'a>(within: [Option<Node<'a>>; 2], visit: &mut impl FnMut(Part<'a>)) {
    let lists = within.into_iter().flatten().filter(|within| within.values() > 1);
    lists.for_each(|within| walk(within, MAX_DEPTH, visit));
}

fn walk<'a>(within: Node<'a>, depth: usize, visit: &mut impl FnMut(Part<'a>)) {
    let single = (within.kind() == Kind::Object).then_some(within);
    for node in within.items().chain(single) {
        let [kind, cache_control, tool_name, inner @ ..] =
            node.fields(["type", "cache_control", "tool_name", "content", "source", "tool_references"]);
        let Some(kind) = kind else { continue };
        inner.into_iter().flatten().filter(|_| depth > 1).for_each(|inner| walk(inner, depth - 1, visit));
        visit(Part { node, cache_control, referenced_tool: tool_name.filter(|_| kind.is("tool_reference")) });
    }
}
