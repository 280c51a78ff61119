use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Report},
};
use crate::wire::{Block, BlockKind};

pub static RULE: Rule = Rule {
    name: "server-block-lost",
    default: Level::Warn,
    finds: "A server tool's call or result is missing from the history",
    remedy: "Replay every block of the assistant's messages, also those of types that your code \
        does not know.",
    explanation: "Finds a `server_tool_use` without its result in a turn that is closed, and a \
        `caller.tool_id` that names no block. A call and its result may stand in different \
        messages. Nothing before a compaction counts.",
    evidence: Evidence::Reported(
        "The API answers 400, for a lost script with `source tool ... not found for tool use \
        block`.",
    ),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution"},
    {"type": "text", "text": "Done."}
  ]},
  {"role": "user", "content": "Go on."}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution"},
    {"type": "code_execution_tool_result", "tool_use_id": "srvtoolu_1"},
    {"type": "text", "text": "Done."}
  ]},
  {"role": "user", "content": "Go on."}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Report<'a>) {
    let history = &context.request.history;
    // A thread holds blocks that its continuation does not repeat.
    if !context.request.continues_thread() {
        for &script in &history.orphans {
            let id = Quoted(script.text().unwrap_or_default());
            report.add(script, format_args!("The code {id} that made this call is not in the history"));
        }
    }

    let blocks = history.since_compaction();
    let is_unpaired =
        |block: &&Block| block.kind == BlockKind::ServerCall && history.partner(block).is_none();
    let mut unpaired = blocks.iter().filter(is_unpaired).peekable();
    if unpaired.peek().is_none() {
        return;
    }
    let open_from = first_open_turn(blocks);
    for block in unpaired.take_while(|block| block.turn < open_from) {
        report.add(block.node, format_args!("The server's call to {} has no result", Quoted(block.tool())));
    }
}

/// A server tool may stay unfinished only while the client answers calls. Once the model writes
/// again, or the user speaks with no call to answer, all turns before are closed.
fn first_open_turn(blocks: &[Block]) -> u32 {
    let (mut open_from, mut awaits_client) = (0, false);
    for turn in blocks.chunk_by(|a, b| a.turn == b.turn) {
        let closes = if turn[0].by_assistant {
            awaits_client = turn.iter().any(|block| block.kind == BlockKind::Call);
            turn.iter().any(Block::is_written)
        } else {
            !awaits_client
        };
        if closes {
            open_from = turn[0].turn;
        }
    }
    open_from
}
