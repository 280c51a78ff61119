//! What `Inspect` hands on to the layers below it.

use std::sync::Arc;

use super::{body_bytes::BodyBytes, calibrator::Sample, trial::MarkRecorder};
use crate::{
    accounting::RequestSummary,
    ledger::{Lookup, PendingPrompt, Scope},
    rules::{Edit, Verdict},
    wire::{Lifetime, Name, Route},
};

/// What is known of a request on a route that the gateway inspects.
#[derive(Clone)]
pub(super) struct Inspection {
    pub route: Route,
    pub scope: Scope,
    /// The body was parsed, and the rules ran.
    pub is_read: bool,
    pub lookup: Lookup,
    pub summary: RequestSummary,
    /// Identifies the pause that the request answers, even if the look-up missed it.
    pub pause_id: Option<Name>,
    pub prompt: Option<Box<PendingPrompt>>,
    pub sample: Option<Sample>,
    /// Present where the response's marks are wanted.
    pub marks: Option<Box<MarkRecorder>>,
}

/// What the rules have found in a request, and what its app has the gateway add.
#[derive(Clone)]
pub(super) struct Evaluation {
    pub verdict: Verdict,
    /// The JSON to which the verdict's edits apply.
    pub text: Arc<BodyBytes>,
    /// The API would refuse it for want of a container id, and the shared store could not say which.
    pub needs_store: bool,
    /// Every call in the last assistant turn has its result.
    pub has_all_results: bool,
    pub cache_marker: Option<(Lifetime, Edit)>,
}

impl Inspection {
    /// In a box, to keep the futures that carry it small.
    pub fn unread(route: Route, scope: Scope) -> Box<Self> {
        let (is_read, lookup, summary, pause_id, prompt, sample, marks) = Default::default();
        Box::new(Self { route, scope, is_read, lookup, summary, pause_id, prompt, sample, marks })
    }
}
