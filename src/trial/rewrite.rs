//! A trial's change to a request's `tools`, and whether a conversation can take it.
//!
//! Thinking blocks are bound to `tools`. So the change must give the same tools on every turn, and in every release.

use std::sync::LazyLock;

use crate::{
    accounting::{Arm, Member},
    rules::{Edit, Levels, PriorState, RuleContext, evaluate},
    wire::{
        BlockKind, Callers, Definition, Name, Request, Route, Tool, ToolKind,
        json::{Document, Node},
    },
};

const CODE_VERSION: u32 = 20260120;
const CODE_CALLER: &str = r#"["code_execution_20260120"]"#;
const CODE_TOOL: &str = r#"{"type":"code_execution_20260120","name":"code_execution"}"#;

static PARSED_CODE_TOOL: LazyLock<Document<'static>> =
    LazyLock::new(|| Document::parse(CODE_TOOL.as_bytes()).expect("it is JSON"));

#[derive(Clone, Copy)]
pub struct Rewrite<'t> {
    pub to: Arm,
    pub tools: &'t [Name],
    /// It is settled at a conversation's first request, since what needs the tool can differ from turn to turn.
    pub drops_code_tool: bool,
}

/// Why a conversation cannot be in a trial.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unfit {
    /// It offers none of the trial's tools, or one that the change does not apply to.
    Tools,
    /// One of the arms might be refused, for this cause.
    Invalid(&'static str),
}

impl<'t> Rewrite<'t> {
    /// `None` in the arm that is left as it is.
    pub fn of(member: &'t Member) -> Option<Self> {
        let (to, tools) = (member.trial.to, &member.trial.tools);
        member.is_changed().then_some(Self { to, tools, drops_code_tool: member.drops_code_tool })
    }

    /// The change for a conversation that opens with `request`, if the API would take both arms.
    pub fn for_first(request: &Request, to: Arm, tools: &'t [Name]) -> Result<Self, Unfit> {
        let mut rewrite = Self { to, tools, drops_code_tool: false };
        let named = || request.toolbox.tools.iter().filter(|tool| tools.contains(&tool.name));
        let changes =
            |tool: &Tool| tool.kind.runs_on_client() && tool.is_programmatic() == (to == Arm::Direct);
        if named().next().is_none() || !named().all(changes) || request.toolbox.changed {
            return Err(Unfit::Tools);
        }
        // How the API treats `any` beside tools that only code may call is not known.
        if request.chooses("any") {
            return Err(Unfit::Invalid("forced-tool"));
        }
        if to == Arm::Programmatic && request.toolbox.tools.iter().any(Tool::conflicts_with_code_tool) {
            return Err(Unfit::Invalid("code-tool-outdated"));
        }
        rewrite.drops_code_tool = to == Arm::Direct && !rewrite.has_other_use_for_code(request);
        match objection(request).or_else(|| objection(&rewrite.read(request.root))) {
            Some(cause) => Err(Unfit::Invalid(cause)),
            None => Ok(rewrite),
        }
    }

    fn has_other_use_for_code(&self, request: &Request) -> bool {
        let forces_code = request.forced_tool().is_some_and(|name| name.is("code_execution"));
        request.toolbox.tools.iter().any(|tool| tool.is_programmatic() && !self.applies_to(tool))
            || request.container.is_some_and(|container| !container.is_null())
            || request.messages.blocks.iter().any(|block| block.kind == BlockKind::Upload)
            || forces_code
    }

    fn applies_to(&self, tool: &Tool) -> bool {
        tool.kind.runs_on_client() && self.tools.contains(&tool.name)
    }

    /// The request as it will be sent. Its nodes are still those of the original.
    pub fn read<'a>(&self, root: Node<'a>) -> Request<'a> {
        let Changes { dropped, adds_code_tool, .. } = self.changes(root);
        let added = adds_code_tool.then(|| Definition::new(PARSED_CODE_TOOL.root()));
        let kept =
            Definition::listed_in(root).filter(|tool| dropped.is_none_or(|gone| gone.id() != tool.node.id()));
        let callers = match self.to {
            Arm::Programmatic => Callers { code: Some(CODE_VERSION), ..Callers::default() },
            Arm::Direct => Callers { direct: true, ..Callers::default() },
        };
        Request::with_changed_tools(root, added.into_iter().chain(kept).collect(), |definition| {
            let tool = Tool::read(definition);
            if self.applies_to(&tool) { Tool { callers, ..tool } } else { tool }
        })
    }

    /// The edits that make it so. They all lie within `tools`.
    pub fn edits(&self, root: Node) -> Vec<Edit> {
        let Some(list) = root.get("tools") else { return Vec::new() };
        let Changes { named, dropped, adds_code_tool } = self.changes(root);
        let callers = if self.to == Arm::Programmatic { CODE_CALLER } else { r#"["direct"]"# };
        let mut edits: Vec<_> =
            named.into_iter().map(|tool| Edit::set(tool, "allowed_callers", callers)).collect();
        // First, so that a cache breakpoint on the last tool covers it.
        edits.extend(adds_code_tool.then(|| Edit::prepend(list, CODE_TOOL)));
        if let Some(dropped) = dropped {
            let earlier = || list.items().take_while(|tool| tool.id() < dropped.id());
            edits.push(Edit::remove_item(dropped, earlier().last()));
            // Without its cache breakpoint, the direct arm would cost more than it need.
            let heir = earlier().filter(|tool| !tool.get("defer_loading").is_some_and(Node::is_true)).last();
            if let Some((breakpoint, heir)) = dropped.given("cache_control").zip(heir)
                && heir.given("cache_control").is_none()
                && heir.members().next().is_some()
            {
                edits.push(Edit::set(heir, "cache_control", &String::from_utf8_lossy(breakpoint.raw())));
            }
        }
        edits
    }

    fn changes<'a>(&self, root: Node<'a>) -> Changes<'a> {
        let (mut named, mut code_tool) = (Vec::new(), None);
        for definition in Definition::listed_in(root) {
            match Tool::read(definition) {
                Tool { kind: ToolKind::CodeExecution(_), .. } => code_tool = Some(definition.node),
                tool if self.applies_to(&tool) => named.push(definition.node),
                _ => {}
            }
        }
        Changes {
            dropped: code_tool.filter(|_| self.drops_code_tool && !named.is_empty()),
            adds_code_tool: self.to == Arm::Programmatic && code_tool.is_none() && !named.is_empty(),
            named,
        }
    }
}

struct Changes<'a> {
    named: Vec<Node<'a>>,
    dropped: Option<Node<'a>>,
    adds_code_tool: bool,
}

/// The first rule that foresees a refusal, however unsure it is and whatever level the settings give it.
fn objection(request: &Request) -> Option<&'static str> {
    let context = RuleContext::new(request, Route::Messages, PriorState::default());
    let found = evaluate(&context, &Levels::default(), 1).by_rule;
    let by_rule = found.iter().find(|result| result.rule.foresees_refusal()).map(|result| result.rule.name);
    by_rule.or_else(|| request.too_deep_schemas().next().map(|_| "a schema that nests too deep"))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::rules::splice;

    #[test]
    fn the_edits_give_valid_json_with_the_tools_that_the_rules_were_shown() {
        const ENTRIES: [&str; 9] = [
            r#"{"name":"query"}"#,
            r#"{ "allowed_callers" : ["direct"], "name":"\u0071uery", "allowed_callers":null }"#,
            r#"{"name":"other","allowed_callers":["code_execution_20260521"],"cache_control":null}"#,
            r#"{"name":"late","defer_loading":true}"#,
            r#"{"type":"web_search_20260209","name":"query"}"#,
            r#"{"type":"code_execution_20260521","name":"code_execution","cache_control":{"type":"ephemeral"}}"#,
            CODE_TOOL,
            "{}",
            "7",
        ];
        let (mut rng, tools) = (fastrand::Rng::with_seed(0), [Name::new("query")]);
        for _ in 0..5000 {
            let entries: Vec<_> = (0..rng.usize(..5)).map(|_| ENTRIES[rng.usize(..ENTRIES.len())]).collect();
            let space = ["", " \n"][rng.usize(..2)];
            let text =
                format!(r#"{{"tools":[{space}{}{space}],"z":1}}"#, entries.join(&format!("{space},{space}")));
            let to = Arm::ALL[rng.usize(..2)];
            let rewrite = Rewrite { to, tools: &tools, drops_code_tool: to == Arm::Direct && rng.bool() };

            let original = Document::parse(text.as_bytes()).unwrap();
            let sent = splice(&text.clone().into(), rewrite.edits(original.root())).concat();
            assert_eq!(serde_json::from_slice::<Value>(&sent).expect(&text)["z"], 1);
            let sent = Document::parse(&sent).unwrap();
            assert_eq!(Request::read(sent.root()).toolbox, rewrite.read(original.root()).toolbox, "{text}");
        }
    }
}
