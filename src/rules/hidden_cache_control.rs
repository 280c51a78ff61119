use super::{
    Level, Rule, RuleContext,
    example::Example,
    repair::Edit,
    rule::{Api, Evidence, Report},
};
use crate::wire::{Block, json::Node};

pub static RULE: Rule = Rule {
    name: "hidden-cache-control",
    default: Level::Repair,
    finds: "`cache_control` on a programmatic call or its result",
    remedy: "Put cache_control on a block that the model reads, or at the top level of the \
        request.",
    explanation: "These blocks never enter the model's context, so they cannot end a cached \
        prefix. Caching middleware that marks the last block runs into this. The gateway removes \
        the key. Unsure: before a compaction, where the API may not look.",
    evidence: Evidence::Reported("The API answers 400, naming the call."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
  ]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]",
     "cache_control": {"type": "ephemeral"}}
  ]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]",
     "cache_control": {"type": "ephemeral"}}
  ]}
]}"#,
    ),
    check,
};

const PROBLEM: &str = "A call from code, or its result, has cache_control";

fn check<'a>(context: &RuleContext<'a>, report: &mut Report<'a>) {
    let history = &context.request.history;
    let is_marked = |block: &&Block| {
        block.has_cache_control
            && (block.is_programmatic_call()
                || history.partner(block).is_some_and(Block::is_programmatic_call))
    };
    for block in history.before_compaction().iter().filter(is_marked) {
        report.add_unsure_if(true, block.node.get("cache_control").unwrap_or(block.node), PROBLEM);
    }

    let replayed = history.since_compaction().iter().filter(is_marked).map(|block| block.node);
    // A thread's continuation holds results whose calls only the ledger knows.
    let on_thread = (context.answers.pending().filter_map(|call| call.result))
        .filter(|_| history.last_assistant_turn().is_none());
    for block in replayed.chain(on_thread) {
        let Some(marker) = block.given("cache_control") else { continue };
        let finding = report.add_with_repair(false, marker, PROBLEM, Edit::remove(block, "cache_control"));
        if let Some(id) = block.get("tool_use_id").and_then(Node::name) {
            finding.api_says(format_args!(
                "Tool use result for {} called by code execution cannot have cache_control.",
                id.escape_debug()
            ));
        }
    }
}
