//! Recognizes a conversation from its history, by digests of what the API has said in it.
//!
//! They serve to count a conversation in its arm. They are stored, so a change to how they are computed would lose every
//! conversation that is under way.

use super::envelope::original;
use crate::{
    accounting::Arm,
    wire::{
        Block, BlockKind, ContentDigests, Mark, Name, Request, ResponseBlock, ResponseSummary, Thread,
        digests::{Digest, TextDigest, finish, seal},
        least_call_id,
    },
};

/// A history may be trimmed at its start, and its last turns may be the client's own.
const FIRST_TURNS: usize = 2;
const LAST_TURNS: usize = 4;

/// The marks that a request shows, and what it takes to work out those of its response.
#[derive(Clone)]
pub struct RequestMarks {
    /// Those of its history, the most telling first.
    pub shown: Vec<Mark>,
    /// It has no history.
    pub is_first: bool,
    /// Its history has an id or a signature. Text is then not used, since two conversations can have the same.
    pub has_unique_marks: bool,
    app: Name,
    /// From a header.
    conversation: Option<Name>,
    on_thread: bool,
    /// Of all its text, unless it has calls. A client may drop thinking blocks later, but keeps calls.
    text: Option<Digest>,
}

impl RequestMarks {
    pub fn new(request: &Request, app: Name, conversation: Option<Name>) -> Self {
        let on_thread = request.is_on_thread();
        let (shown, text) = Default::default();
        let mut marks =
            Self { shown, is_first: false, has_unique_marks: true, app, conversation, on_thread, text };
        match &request.thread {
            Thread::Continue { previous, .. } => marks.shown.push(marks.of_id(original(previous))),
            _ => marks.read(&request.messages.blocks),
        }
        marks
    }

    fn read(&mut self, blocks: &[Block]) {
        let turns = || blocks.chunk_by(|one, next| one.turn == next.turn);
        let seals = turns().filter_map(|turn| turn.iter().find_map(|block| seal(block.node, original)));
        let calls = turns().filter_map(|turn| {
            let ids = |kind| {
                turn.iter()
                    .filter(move |block| block.kind == kind)
                    .filter_map(|call| Some(Name::new(original(&call.id()?.text()?))))
            };
            least_call_id(ids(BlockKind::Call)).or_else(|| ids(BlockKind::ServerCall).next())
        });
        let calls = at_both_ends(calls);
        let seals = at_both_ends(seals).into_iter().map(|seal| self.of("seal", &[&seal]));
        self.shown = seals.chain(calls.iter().map(|id| self.of_id(id))).collect();
        self.has_unique_marks = !self.shown.is_empty();
        if !calls.is_empty() {
            return;
        }

        let (mut all, mut replies) = (TextDigest::default(), Vec::new());
        for turn in turns() {
            if turn[0].by_assistant {
                let mut reply = TextDigest::default();
                turn.iter().for_each(|block| reply.add(block.node));
                replies.push(self.of_reply(&finish(all.0.clone()), reply));
            }
            turn.iter().for_each(|block| all.add(block.node));
        }
        self.text = Some(finish(all.0));
        if !self.has_unique_marks {
            self.is_first = replies.is_empty();
            // Many conversations open alike, so all of the text must match, but for a prefill. A thread's later
            // replies have no such mark, since their requests lacked the earlier text.
            let has_prefill = blocks.last().is_some_and(|last| last.by_assistant);
            self.shown = at_both_ends(replies.into_iter());
            if !self.on_thread {
                self.shown.truncate(1 + usize::from(has_prefill));
            }
        }
    }

    /// That of the name which a header gives the conversation, within one trial.
    pub fn of_name(&self, trial: i64) -> Option<Mark> {
        Some(self.of("name", &[&trial.to_be_bytes(), self.conversation.as_ref()?.as_bytes()]))
    }

    /// Those that a later request may show for this response.
    pub fn of_response(
        &self,
        response: &ResponseSummary,
        content: &ContentDigests,
        arm: Option<Arm>,
    ) -> Vec<Mark> {
        let client_calls = || response.calls().map(|call| &call.id);
        // A client may reorder the calls, or give each a turn of its own.
        let calls = response.first_call().into_iter().chain(least_call_id(client_calls()));
        let ids = calls.chain(response.id.as_ref().filter(|_| self.on_thread));
        let seals = content.seals.iter().map(|seal| self.of("seal", &[seal]));
        let is_only_text =
            client_calls().next().is_none() && response.blocks.contains(&ResponseBlock::Written);
        let text =
            self.text.filter(|_| is_only_text).map(|before| self.of_reply(&before, content.text.clone()));
        ids.map(|id| self.of_id(id))
            .chain(seals)
            .chain(text)
            .chain(text.zip(arm).map(|(text, arm)| in_arm(text, arm)))
            .collect()
    }

    fn of_id(&self, id: &str) -> Mark {
        self.of("id", &[id.as_bytes()])
    }

    fn of_reply(&self, before: &Digest, reply: TextDigest) -> Mark {
        self.of(
            "text",
            &[self.conversation.as_deref().unwrap_or_default().as_bytes(), before, &finish(reply.0)],
        )
    }

    fn of(&self, kind: &str, parts: &[&[u8]]) -> Mark {
        Mark::of([kind.as_bytes(), self.app.as_bytes()].into_iter().chain(parts.iter().copied()))
    }
}

/// Two conversations can have the same text. With this, a request is at least counted in the arm that served it.
pub(super) fn in_arm(text: Mark, arm: Arm) -> Mark {
    Mark::of([&text.0.to_be_bytes(), arm.as_str().as_bytes()])
}

/// The last few and the first few, the latest first. Those between are never computed.
fn at_both_ends<T>(mut items: impl DoubleEndedIterator<Item = T>) -> Vec<T> {
    let first: Vec<_> = items.by_ref().take(FIRST_TURNS).collect();
    items.rev().take(LAST_TURNS).chain(first.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::wire::json::Document;

    #[test]
    fn a_history_shows_its_last_four_turns_and_its_first_two() {
        assert_eq!(at_both_ends(1..=9), [9, 8, 7, 6, 2, 1]);
        for turns in 0..=6 {
            assert!(at_both_ends(0..turns).into_iter().eq((0..turns).rev()), "{turns}");
        }
    }

    /// The expected values are from another implementation of SHA-256.
    #[test]
    fn marks_are_those_that_databases_hold() {
        let shown = |content| {
            let messages =
                json!([{"role": "user", "content": "Hi there"}, {"role": "assistant", "content": content}]);
            let text = json!({"messages": messages}).to_string();
            let document = Document::parse(text.as_bytes()).unwrap();
            RequestMarks::new(&Request::read(document.root()), "shop".into(), None).shown[0].to_string()
        };
        assert_eq!(shown(json!([{"type": "tool_use", "id": "toolu_1"}])), "30ae741160b5f3d66b153a7567c0860e");
        assert_eq!(
            shown(json!([{"type": "thinking", "signature": "abc"}])),
            "080dfa376c25abedc2d42edfe0e5ea36"
        );
        assert_eq!(shown(json!(" Hello,\nyou")), "95cf57162cfd4a32eabb46d333a03398");
    }
}
