//! Stores the marks of a response in a trial, before its client can send the request that shows them.

use std::sync::Arc;

use super::reader::ResponseReader;
use crate::{
    proxy::{assign::Assignment, observed_body::Release},
    wire::Mark,
};

const UNRECOGNIZABLE: &str = "the conversation is in a trial, and its next request would not be recognized";

pub(super) struct MarkSaver {
    assignment: Arc<Assignment>,
    saved: Vec<Mark>,
}

impl MarkSaver {
    pub fn new(assignment: Arc<Assignment>) -> Box<Self> {
        Box::new(Self { assignment, saved: Vec::new() })
    }

    /// Acts at the stop reason, and at the end of a response that has none. A client may also break off and keep what
    /// it has, so a conversation's first signature or call is marked at once.
    pub fn save(&mut self, reader: &ResponseReader, is_last: bool) -> Release {
        let (Some(digests), response) = (reader.digests(), reader.summary()) else { return Release::Now };
        let is_unmarked = !self.assignment.marks.has_unique_marks && self.saved.is_empty();
        let has_first_mark = is_unmarked && (digests.has_seal() || response.first_call().is_some());
        if !(is_last || response.stop_reason.is_some() || has_first_mark) {
            return Release::Now;
        }
        let assignment = self.assignment.clone();
        // Such a response must not reach its client unmarked. The next request would be sent with other tools.
        let is_essential = is_unmarked && assignment.member.is_changed();
        let mut marks = assignment.marks.of_response(response, digests);
        if marks.is_empty() && is_essential && reader.unreadable().is_some() {
            return Release::fail(cut(&assignment, "it could not be read"));
        }
        // Renewed, since later turns may add no mark.
        marks.extend(assignment.found_by);
        marks.retain(|mark| !self.saved.contains(mark));
        if marks.is_empty() {
            return Release::Now;
        }
        self.saved.extend(&marks);
        // In a task, so that it goes on if the client leaves.
        let saving = tokio::spawn(async move {
            match assignment.state.save_marks(assignment.member.id, marks).await {
                Err(error) if is_essential => Err(cut(&assignment, &error.to_string())),
                _ => Ok(()),
            }
        });
        Release::after(async { saving.await? })
    }
}

fn cut(Assignment { member, recorder, .. }: &Assignment, error: &str) -> tower::BoxError {
    let app = member.trial.app.as_str();
    recorder.metrics.trials.count_unavailable(app);
    if let Some(left_out) = recorder.errors.admit("trial_marks") {
        tracing::error!(app, error, left_out, "cut a response off: {UNRECOGNIZABLE}");
    }
    UNRECOGNIZABLE.into()
}
