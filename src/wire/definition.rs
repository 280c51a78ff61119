//! Where a request defines a tool.

use super::json::Node;

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub node: Node<'a>,
    function: Option<Function<'a>>,
}

#[derive(Clone, Copy)]
struct Function<'a> {
    members: Node<'a>,
    schema: Option<Node<'a>>,
}

impl<'a> Definition<'a> {
    pub fn new(node: Node<'a>) -> Self {
        Self { node, function: None }
    }

    /// The entries of a request's `tools`.
    pub fn listed_in(request: Node<'a>) -> impl Iterator<Item = Self> {
        let tools = request.get("tools").into_iter().flat_map(Node::items);
        tools.filter(|tool| tool.members().next().is_some()).map(Self::new)
    }

    /// A custom tool that may be in another API's form, which only `check` reads. `members` is `node`, or the object
    /// within it that has the name.
    pub fn of_function(node: Node<'a>, members: Node<'a>, schema: Option<Node<'a>>) -> Self {
        Self { node, function: Some(Function { members, schema }) }
    }

    /// Its members, by the Messages API's keys.
    #[inline(always)]
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Option<Node<'a>>; N] {
        let Some(Function { members, schema }) = self.function else { return self.node.fields(keys) };
        keys.map(|key| match key {
            "type" => None,
            "input_schema" => schema,
            _ => members.get(key).or_else(|| self.node.get(key)),
        })
    }

    #[inline(always)]
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.fields([key])[0]
    }
}
