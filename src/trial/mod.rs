//! A trial: an app's conversations are split at random into two arms, one of which has its tools changed.

mod comparison;
mod guard;
mod rewrite;
#[cfg(test)]
mod simulations;

pub use self::{
    comparison::{Costs, Moments, TrialVerdict, compare},
    guard::{Observed, TroubleRate, WINDOWS, trips_guard},
    rewrite::{Rewrite, Unfit},
};
