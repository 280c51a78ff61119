//! The gateway at its limits. These tests take all the CPU there is, so they are a program of their own, which Cargo
//! never runs beside the tests that depend on timing.

#[path = "../support/mod.rs"]
mod support;

#[path = "../gateway/large_bodies.rs"]
mod large_bodies;
#[path = "../gateway/raw.rs"]
#[allow(dead_code, reason = "the other tests need more of it")]
mod raw;
#[path = "../gateway/rig.rs"]
#[allow(dead_code, reason = "the other tests need more of it")]
mod rig;

mod batches;
mod limits;
mod memory;
