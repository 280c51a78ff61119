//! Request bodies of a given size.

use bytes::Bytes;
use serde_json::json;

use crate::support::messages::request;

pub const MB: usize = 1_000_000;

/// A request of exactly this size, in which `model-unsupported` shows that it was inspected.
pub fn body_of(bytes: usize) -> Bytes {
    padded(&request(json!({"model": "claude-haiku-4-5", "system": "PAD"})), bytes)
}

/// The like, but gzip cannot make it small.
pub fn noise_of(bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let system: String = std::iter::repeat_with(|| random.alphanumeric()).take(bytes).collect();
    request(json!({"model": "claude-haiku-4-5", "system": system})).to_string()
}

pub fn padded(request: &serde_json::Value, bytes: usize) -> Bytes {
    let text = request.to_string();
    text.replace("PAD", &"x".repeat(bytes + 3 - text.len())).into()
}
