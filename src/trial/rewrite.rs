//! A trial's change to a request's `tools`, and whether a conversation can take it.
//!
//! Thinking blocks are bound to `tools`. So the change must give the same tools on every turn, and in every release.

use std::sync::{Arc, LazyLock};

use crate::{
    accounting::{Arm, LeaveCause, Trial},
    rules::{Edit, Levels, PriorState, RuleContext, evaluate},
    wire::{
        BlockKind, Callers, Definition, Request, Route, Tool, ToolKind,
        json::{Document, Node},
        lacks_ptc, schema,
    },
};

pub const CODE_TOOL_TYPE: &str = "code_execution_20260120";
const CODE_VERSION: u32 = 20260120;
const CODE_CALLER: &str = r#"["code_execution_20260120"]"#;
const CODE_TOOL: &str = r#"{"type":"code_execution_20260120","name":"code_execution"}"#;
const TOO_DEEP: &str = "a schema that nests too deep";

static PARSED_CODE_TOOL: LazyLock<Document<'static>> =
    LazyLock::new(|| Document::parse(CODE_TOOL.as_bytes()).expect("it is JSON"));

#[derive(Clone, Copy)]
pub struct Rewrite<'t> {
    pub trial: &'t Arc<Trial>,
    pub setup: Setup,
}

/// What is settled at a conversation's first request, since the grounds for it can differ from turn to turn.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Setup {
    /// In a hold-out, nothing else needs the code execution tool.
    pub drops_code_tool: bool,
    /// The app declares no code execution tool, and so knows no script that pauses.
    pub hides_scripts: bool,
    /// The API runs scripts for one of the app's own tools, such as web search. Those stay in sight.
    pub shares_code_tool: bool,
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
    /// The change for a conversation that opens with `request`, if the API would take both arms.
    pub fn for_first(request: &Request, trial: &'t Arc<Trial>) -> Result<Self, Unfit> {
        let (to, mut rewrite) = (trial.to, Self { trial, setup: Setup::default() });
        let named = || request.tools().filter(|(tool, _)| trial.tools.contains(&tool.name));
        let changes =
            |tool: &Tool| tool.kind.runs_on_client() && tool.is_programmatic() == (to == Arm::Direct);
        if named().next().is_none() || !named().all(|(tool, _)| changes(tool)) || request.toolbox.changed {
            return Err(Unfit::Tools);
        }
        // How the API treats `any` beside tools that only code may call is not known.
        if request.chooses("any") {
            return Err(Unfit::Invalid("forced-tool"));
        }
        if to == Arm::Programmatic {
            let conflict = request.toolbox.tools.iter().any(Tool::conflicts_with_code_tool);
            let obstacle = named().find_map(|(tool, definition)| obstacle(tool, definition));
            obstacle
                .or(conflict.then_some("code-tool-outdated"))
                .map_or(Ok(()), |it| Err(Unfit::Invalid(it)))?;
        }
        let knows_pauses = request.toolbox.code_versions().next().is_some()
            || request.tools().any(|(tool, _)| tool.kind.runs_on_client() && tool.is_programmatic());
        rewrite.setup = Setup {
            drops_code_tool: to == Arm::Direct && !rewrite.has_other_use_for_code(request),
            hides_scripts: to == Arm::Programmatic && !knows_pauses,
            shares_code_tool: request.toolbox.runs_code(),
        };
        match objection(request).or_else(|| objection(&rewrite.read(request.root))) {
            Some(cause) => Err(Unfit::Invalid(cause)),
            None => Ok(rewrite),
        }
    }

    fn has_other_use_for_code(&self, request: &Request) -> bool {
        let forces_code = request.forced_tool().is_some_and(|name| name.is("code_execution"));
        request.tools().any(|(tool, definition)| tool.is_programmatic() && !self.applies_to(tool, definition))
            || !has_loaded_tool(request.root)
            || request.container.is_some_and(|container| !container.is_null())
            || request.messages.blocks.iter().any(|block| block.kind == BlockKind::Upload)
            || forces_code
    }

    /// A tool that comes in a later request is left alone if code may not call it.
    fn applies_to(&self, tool: &Tool, definition: Definition) -> bool {
        tool.kind.runs_on_client()
            && self.trial.tools.contains(&tool.name)
            && (self.trial.to == Arm::Direct || obstacle(tool, definition).is_none())
    }

    /// The request as it will be sent. Its nodes are still those of the original.
    fn read<'a>(&self, root: Node<'a>) -> Request<'a> {
        let Changes { dropped, adds_code_tool, .. } = self.changes(root);
        let added = adds_code_tool.then(|| Definition::new(PARSED_CODE_TOOL.root()));
        let kept =
            Definition::listed_in(root).filter(|tool| dropped.is_none_or(|gone| gone.id() != tool.node.id()));
        let callers = match self.trial.to {
            Arm::Programmatic => Callers { code: Some(CODE_VERSION), ..Callers::default() },
            Arm::Direct => Callers { direct: true, ..Callers::default() },
        };
        Request::with_changed_tools(root, added.into_iter().chain(kept).collect(), |definition| {
            let tool = Tool::read(definition);
            if self.applies_to(&tool, definition) { Tool { callers, ..tool } } else { tool }
        })
    }

    /// The edits that make it so. They all lie within `tools`.
    pub fn edits(&self, root: Node) -> Vec<Edit> {
        let Some(list) = root.get("tools") else { return Vec::new() };
        let Changes { named, dropped, adds_code_tool } = self.changes(root);
        let callers = if self.trial.to == Arm::Programmatic { CODE_CALLER } else { r#"["direct"]"# };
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
                tool if self.applies_to(&tool, definition) => named.push(definition.node),
                _ => {}
            }
        }
        Changes {
            dropped: code_tool.filter(|_| {
                self.setup.drops_code_tool && self.trial.to == Arm::Direct && has_loaded_tool(root)
            }),
            adds_code_tool: self.trial.to == Arm::Programmatic
                && code_tool.is_none()
                && Definition::listed_in(root).next().is_some(),
            named,
        }
    }
}

struct Changes<'a> {
    named: Vec<Node<'a>>,
    dropped: Option<Node<'a>>,
    adds_code_tool: bool,
}

/// Whether a tool besides code execution is not deferred. The API refuses a request whose tools all are.
fn has_loaded_tool(root: Node) -> bool {
    Definition::listed_in(root).any(|definition| {
        !definition.get("defer_loading").is_some_and(Node::is_true)
            && !matches!(Tool::read(definition).kind, ToolKind::CodeExecution(_))
    })
}

/// What keeps code from calling a tool.
fn obstacle(tool: &Tool, definition: Definition) -> Option<&'static str> {
    let is_deep = definition.get("input_schema").is_some_and(|it| it.levels() > schema::MAX_LEVELS);
    let obstacles = [(tool.strict, "strict-tool"), (tool.recursive, "recursive-ref"), (is_deep, TOO_DEEP)];
    obstacles.into_iter().find_map(|(applies, name)| applies.then_some(name))
}

/// Why a later request cannot have its conversation's change, since the API would take only the client's own.
pub fn objection_under_way(request: &Request, trial: &Trial) -> Option<LeaveCause> {
    let forced = request.forced_tool().and_then(Node::name);
    let is_invalid = request.chooses("any")
        || forced.is_some_and(|name| trial.tools.contains(&name))
        || request.parallel_disabled().is_some()
        || request.toolbox.tools.iter().any(Tool::conflicts_with_code_tool)
        || request.listed.is_empty() && !request.continues_thread();
    match request.model.and_then(Node::bytes) {
        _ if trial.to == Arm::Direct => None,
        Some(model) if lacks_ptc(&model) => Some(LeaveCause::ModelUnsupported),
        _ => is_invalid.then_some(LeaveCause::Invalid),
    }
}

/// The first rule that foresees a refusal, however unsure it is and whatever level the settings give it.
fn objection(request: &Request) -> Option<&'static str> {
    let context = RuleContext::new(request, Route::Messages, PriorState::default());
    let found = evaluate(&context, &Levels::default(), 1).by_rule;
    let by_rule = found.iter().find(|result| result.rule.foresees_refusal()).map(|result| result.rule.name);
    by_rule.or_else(|| request.too_deep_schemas().next().map(|_| TOO_DEEP))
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
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..5000 {
            let entries: Vec<_> = (0..rng.usize(..5)).map(|_| ENTRIES[rng.usize(..ENTRIES.len())]).collect();
            let space = ["", " \n"][rng.usize(..2)];
            let text =
                format!(r#"{{"tools":[{space}{}{space}],"z":1}}"#, entries.join(&format!("{space},{space}")));
            let to = Arm::ALL[rng.usize(..2)];
            let trial = Arc::new(Trial::new("shop".into(), "t".into(), to, vec!["query".into()]));
            let rewrite =
                Rewrite { trial: &trial, setup: Setup { drops_code_tool: rng.bool(), ..Setup::default() } };

            let original = Document::parse(text.as_bytes()).unwrap();
            let sent = splice(&text.clone().into(), rewrite.edits(original.root())).concat();
            assert_eq!(serde_json::from_slice::<Value>(&sent).expect(&text)["z"], 1);
            let sent = Document::parse(&sent).unwrap();
            assert_eq!(Request::read(sent.root()).toolbox, rewrite.read(original.root()).toolbox, "{text}");
        }
    }
}
