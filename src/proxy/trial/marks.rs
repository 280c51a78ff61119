//! Notes the marks of a response, by which its conversation's next request is recognized.

use std::sync::Arc;

use super::RecentPlaces;
use crate::{
    accounting::{Place, TrialActivity},
    proxy::exchange::Exchange,
    trial::RequestMarks,
    wire::{ContentDigests, ResponseSummary},
};

#[derive(Clone)]
pub(in crate::proxy) struct MarkRecorder {
    marks: RequestMarks,
    place: Option<Place>,
    recent: Arc<RecentPlaces>,
}

impl MarkRecorder {
    pub(super) fn new(marks: RequestMarks, activity: &TrialActivity, recent: Arc<RecentPlaces>) -> Box<Self> {
        if let Some(place) = &activity.place {
            // Those that it showed too, since a turn may add none.
            let shown = activity.shown.first().filter(|_| marks.has_unique_marks);
            recent.insert(&Vec::from_iter(activity.added.iter().chain(shown).copied()), place);
        }
        Box::new(Self { marks, place: activity.place.clone(), recent })
    }

    /// For the stop reason, on which a client may act, or else for the end.
    pub fn note(&self, exchange: &Exchange, response: &ResponseSummary, digests: &ContentDigests) {
        let marks = self.marks.of_response(response, digests, self.place.as_ref().map(|place| place.arm));
        self.place.iter().for_each(|place| self.recent.insert(&marks, place));
        exchange.record(|record| record.trial.iter_mut().for_each(|activity| activity.added.extend(&marks)));
    }
}
