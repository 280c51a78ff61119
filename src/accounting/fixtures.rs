//! What this module's tests share.

use serde_json::Value;

use crate::wire::{ResponseParser, ResponseSummary};

/// $4 for a million tokens of input, and $20 for output.
pub const MODEL: &str = "claude-opus-5-5";

pub fn response(message: Value) -> ResponseSummary {
    let mut parser = ResponseParser::json();
    parser.push(message.to_string().as_bytes());
    parser.finish();
    parser.summary().clone()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= expected.abs() * 1e-9, "{found} is not {expected}");
}
