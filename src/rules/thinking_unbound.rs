use super::{
    Level, Rule, RuleContext,
    example::{Example, Given},
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{binds_thinking, json::Node, prompt::HeadChange, signature_field};

pub static RULE: Rule = Rule {
    name: "thinking-unbound",
    default: Level::Warn,
    finds: "`tools` or `system` has changed since a thinking block was signed",
    remedy: "Keep tools and system the same for a whole conversation, and add a later tool or instruction in a \
        system message. To go on with this conversation, undo the change or remove all of its thinking blocks.",
    explanation: "A thinking block's signature binds all that came before it. After a change, the newer models \
        answer 400, and do so again on every retry. The gateway compares the request with the previous one of its \
        conversation, if the same replica saw that under this credential. The order of keys, `cache_control` and \
        deferred tools are not compared. The rule leaves out models before version 5.1, and requests that let the API \
        drop such blocks. Some models accept the change, so every finding is unsure.",
    evidence: Evidence::Documented(
        "The API's message says that the block is bound to a different conversation.",
    ),
    api: Api::MayRefuse,
    failing: Example::given(
        Given::OtherTools,
        r#"{
  "tools": [{"name": "query"}, {"name": "notify"}],
  "messages": [
    {"role": "assistant", "content": [{"type": "thinking", "signature": "c2ln"}]},
    {"role": "user", "content": "Go on."}
  ]
}"#,
    ),
    passing: Example::given(
        Given::OtherTools,
        r#"{
  "tools": [{"name": "query"}, {"name": "notify"}],
  "messages": [
    {"role": "assistant", "content": "Done."},
    {"role": "user", "content": "Go on."}
  ]
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let (request, Some(change)) = (context.request, context.prior.head_change) else { return };
    let [tools, system, thinking] = request.root.fields(["tools", "system", "thinking"]);
    let on_mismatch =
        thinking.and_then(|thinking| thinking.get("block_binding")?.get("prefix_mismatch_behavior"));
    if on_mismatch.is_some_and(|behavior| behavior.is("drop_block"))
        || !binds_thinking(&request.model.and_then(Node::name).unwrap_or_default())
        || !request.messages.since_compaction().iter().any(|block| signature_field(block.node).is_some())
    {
        return;
    }
    let named = |name: &str| {
        let is_named = |tool: &Node| tool.get("name").is_some_and(|own| own.is(name));
        request.listed.iter().map(|tool| tool.node).find(is_named)
    };
    let (at, problem) = match change {
        HeadChange::Tools(name) => match named(name) {
            Some(tool) => (Some(tool), format!("The tool {} is new or has changed", Quoted(name))),
            None => (tools, format!("The tool {} is gone or has changed", Quoted(name))),
        },
        HeadChange::ToolOrder(name) => (named(name), format!("The tool {} has moved", Quoted(name))),
        HeadChange::System(pointer) => {
            let position = pointer.strip_prefix("/system/").and_then(|position| position.parse().ok());
            let block = system.zip(position).and_then(|(system, position)| system.items().nth(position));
            (block.or(system), "The system prompt has changed".to_owned())
        }
    };
    report.add_unsure_if(
        true,
        at.unwrap_or(request.root),
        format_args!("{problem} since the thinking was signed"),
    );
}
