use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::{Example, Given, SERVER_PAIR},
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "server-block-omitted",
    default: Level::Warn,
    finds: "The last response had server blocks that the history lacks",
    remedy: "Replay every block of the assistant's messages, also those of types that your code does not know.",
    explanation: "The API accepts a history without a server tool's call and result. But the model then does \
        not know what it has run or found, and often does it again. The gateway compares the last assistant \
        turn with the response that the same replica saw within the hour, under this credential. It finds that \
        response by a call's id, or else by the container and the number of turns. If you drop these blocks on \
        purpose, turn the rule off. Every finding is unsure.",
    evidence: Evidence::Reported(
        "With a framework that dropped them, the model ran the same code on every turn.",
    ),
    api: Api::Accepts,
    failing: Example::given(
        Given::ServerPair,
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "notify"}]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]}
]}"#,
    ),
    passing: Example::given(Given::ServerPair, SERVER_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    let Some((seen, message)) = context.prior.server_blocks.zip(messages.last_assistant_message) else {
        return;
    };
    // From the end, where they nearly always are.
    let mut finished: HashSet<&str> = seen.finished.iter().map(|id| id.as_str()).collect();
    let mut waiting: HashSet<&str> = seen.waiting.iter().map(|id| id.as_str()).collect();
    for block in messages.blocks.iter().rev() {
        if finished.is_empty() && waiting.is_empty() {
            return;
        }
        if let Some(id) = block.call_id() {
            waiting.remove(&*id);
            if block.kind.is_result() {
                finished.remove(&*id);
            }
        }
    }

    // What the API refuses is a matter for `server-block-lost`.
    let lost = messages.lost_results().filter_map(|call| call.call_id());
    for id in lost.chain(messages.orphans.iter().filter_map(|script| script.text())) {
        finished.remove(&*id);
        waiting.remove(&*id);
    }
    if let Some(id) = finished.iter().chain(&waiting).min() {
        let count = finished.len() + waiting.len();
        let more = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        let problem = format_args!(
            "This turn lacks blocks that the response had for the server's call {}{more}",
            Quoted(id)
        );
        report.add_unsure_if(true, message, problem);
    }
}
