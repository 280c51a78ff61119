//! Folds `tool_addition` and `tool_removal` blocks into the tools that a conversation began with.

use foldhash::HashMap;

use super::{Definition, Name, Tool, Toolbox, json::Node};

/// The definition that a `tool_addition` carries, where it does not just refer to one.
pub(super) fn added_definition(change: Node<'_>) -> Option<Definition<'_>> {
    let definition = change.get("tool")?.get("definition")?;
    (is_addition(change) && definition.members().next().is_some()).then(|| Definition::new(definition))
}

fn is_addition(change: Node) -> bool {
    change.get("type").is_some_and(|kind| kind.is("tool_addition"))
}

/// The MCP connector's tools go by their server, and no rule depends on them.
fn referenced_name(change: Node) -> Option<Name> {
    let [kind, name] = change.get("tool")?.fields(["type", "name"]);
    name.filter(|_| kind.is_none_or(|kind| kind.is("tool_reference")))?.name()
}

struct KnownTool<'a> {
    tool: Tool,
    definition: Definition<'a>,
    is_offered: bool,
}

/// Returns the toolbox after `changes`, and the definitions of its tools in the same order. `definitions`
/// are those of `before`, removed tools last.
pub(super) fn fold<'a>(
    before: &Toolbox,
    definitions: impl Iterator<Item = Definition<'a>>,
    changes: &[Node<'a>],
) -> (Toolbox, Vec<Definition<'a>>) {
    let tools = before.known().cloned().zip(definitions).enumerate();
    let mut entries: Vec<_> = tools
        .map(|(position, (tool, definition))| KnownTool {
            tool,
            definition,
            is_offered: position < before.tools.len(),
        })
        .collect();
    let mut positions: HashMap<Name, usize> =
        entries.iter().enumerate().map(|(position, entry)| (entry.tool.name.clone(), position)).collect();

    for &change in changes {
        if let Some(definition) = added_definition(change) {
            // A definition replaces the tool of its name.
            let entry = KnownTool { tool: Tool::read(definition), definition, is_offered: true };
            let position = *positions.entry(entry.tool.name.clone()).or_insert(entries.len());
            match entries.get_mut(position) {
                Some(replaced) => *replaced = entry,
                None => entries.push(entry),
            }
        } else if let Some(&position) = referenced_name(change).and_then(|name| positions.get(&name)) {
            entries[position].is_offered = is_addition(change);
        }
    }

    let (mut toolbox, mut definitions) = (Toolbox { changed: true, ..Toolbox::default() }, Vec::new());
    for KnownTool { tool, definition, is_offered } in entries {
        if is_offered {
            toolbox.tools.push(tool);
            definitions.push(definition);
        } else {
            toolbox.removed.push(tool);
        }
    }
    (toolbox, definitions)
}
