//! Stores the marks of a response in a trial, before its client can send the request that shows them.

use std::sync::Arc;

use super::reader::ResponseReader;
use crate::{
    proxy::{inspect::Assignment, observed_body::Release, recorder::Recorder},
    wire::Mark,
};

const UNRECOGNIZABLE: &str = "the conversation is in a trial, and its next request would not be recognized";

pub(super) struct MarkSaver {
    assignment: Arc<Assignment>,
    recorder: Arc<Recorder>,
    saved: Vec<Mark>,
}

impl MarkSaver {
    pub fn new(assignment: Arc<Assignment>, recorder: Arc<Recorder>) -> Box<Self> {
        Box::new(Self { assignment, recorder, saved: Vec::new() })
    }

    /// Acts at the stop reason, and at the end of a response that has none, since a client may resume a cut stream.
    pub fn save(&mut self, reader: &ResponseReader, is_last: bool) -> Release {
        let has_stopped = is_last || reader.summary().stop_reason.is_some();
        let Some(digests) = reader.digests().filter(|_| has_stopped) else { return Release::Now };
        let (assignment, recorder) = (self.assignment.clone(), self.recorder.clone());
        let mut marks = assignment.marks.of_response(reader.summary(), digests);
        marks.retain(|mark| !self.saved.contains(mark));
        // Such a response must not reach its client unmarked. The next request would be sent with other tools.
        let is_essential = assignment.member.is_changed() && !assignment.marks.has_unique_marks;
        if marks.is_empty() {
            let is_lost = is_essential && self.saved.is_empty() && reader.unreadable().is_some();
            return if is_lost {
                Release::fail(cut(&assignment, &recorder, "it could not be read"))
            } else {
                Release::Now
            };
        }
        self.saved.extend(&marks);
        marks.extend(assignment.marks.of_name());
        // In a task, so that it goes on if the client leaves.
        let saving = tokio::spawn(async move {
            match assignment.state.save_marks(assignment.member.id, marks).await {
                Err(error) if is_essential => Err(cut(&assignment, &recorder, &error.to_string())),
                _ => Ok(()),
            }
        });
        Release::after(async { saving.await? })
    }
}

fn cut(assignment: &Assignment, recorder: &Recorder, error: &str) -> tower::BoxError {
    let app = assignment.member.trial.app.as_str();
    recorder.metrics.trials.count_unavailable(app);
    if let Some(left_out) = recorder.errors.admit("trial_marks") {
        tracing::error!(app, error, left_out, "cut a response off: {UNRECOGNIZABLE}");
    }
    UNRECOGNIZABLE.into()
}
