//! A trial: an app's conversations are split at random into two arms, one of which has its tools changed.
//!
//! The changed arm's client sees only direct calling. What is hidden from a response travels in an envelope on a
//! field that the client sends back, and is restored from there. So a request alone says what the API must be sent.
//! Pure: no runtime, no HTTP and no clock.

mod comparison;
mod decision;
mod envelope;
mod guard;
mod hide;
mod marks;
mod restore;
mod rewrite;
#[cfg(test)]
mod simulations;

pub use self::{
    comparison::{Costs, Moments, TrialVerdict, compare, differ_clearly},
    decision::{Change, Decision, Offer, Situation, decide},
    envelope::{original, unpacked_size, unpacked_size_in},
    guard::{Observed, TroubleRate, WINDOWS, trips_guard},
    hide::{Hider, ResponseHider},
    marks::RequestMarks,
};
