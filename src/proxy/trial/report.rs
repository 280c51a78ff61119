//! Counts and logs what a trial has done to a request.

use crate::{
    proxy::recorder::Recorder,
    trial::{Decision, Situation},
    wire::Route,
};

pub(super) fn report(recorder: &Recorder, situation: &Situation, decision: &Decision) {
    let (Decision { activity, skipped, is_new, .. }, metrics) = (decision, &recorder.metrics.trials);
    if situation.route != Route::Messages || activity.only_warms_cache {
        return;
    }
    let app = situation.app.as_str();
    if let Some(((why, rule), offer)) = skipped.zip(situation.offer.as_ref()) {
        metrics.count_skipped(&offer.trial, why);
        if let Some((cause, left_out)) = rule.and_then(|rule| Some((rule, recorder.errors.admit(rule)?))) {
            let trial = offer.trial.name.as_str();
            tracing::info!(app, trial, cause, left_out, "a conversation stays out of a trial");
        }
    }
    if decision.dropped_thinking > 0
        && let Some(left_out) = recorder.errors.admit("dropped_thinking")
    {
        let blocks = decision.dropped_thinking;
        tracing::info!(
            app,
            blocks,
            left_out,
            "thinking that was signed over another history does not go to the API"
        );
    }
    match (&activity.place, activity.fallback, activity.left) {
        _ if !is_new => {}
        (.., Some(cause)) => {
            metrics.count_left(situation.trials.first().map(|trial| &trial.app), cause);
            if let Some(left_out) = recorder.errors.admit(cause.as_str()) {
                tracing::warn!(app, cause = cause.as_str(), left_out, "a conversation has left its trial");
            }
        }
        (Some(place), Some(cause), _) => {
            metrics.count_fallback(&place.trial, cause);
            if let Some(left_out) = recorder.errors.admit(cause.as_str()) {
                let (trial, cause) = (place.trial.name.as_str(), cause.as_str());
                tracing::info!(app, trial, cause, left_out, "a script's calls go to the API as direct calls");
            }
        }
        (Some(place), ..) => metrics.count_joined(place),
        _ => {}
    }
}
