//! The stand-in's prompt cache, by the API's documented rules. It shares no code with the gateway.
//!
//! It leaves out the markers that the API adds by itself after a server tool's result.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    model::blocks,
    prompt::{Prompt, can_take_marker, in_order, ttl_of},
    stand_in::digest,
};

const MAX_MARKERS: usize = 4;
/// A marker's own position included.
const LOOKBACK: usize = 20;
/// Past this many, the half that expires first goes.
const MAX_ENTRIES: usize = 50_000;

#[derive(Default)]
pub struct PromptCache {
    /// By the digests of a key and a model, and of a prefix.
    entries: HashMap<(u64, u64), Entry>,
    /// How far its clock is ahead.
    pub skipped: Duration,
}

struct Entry {
    lifetime: Duration,
    expires: Instant,
}

fn minimum_tokens(model: &str) -> u64 {
    let is_any = |names: &[&str]| names.iter().any(|name| model.contains(name));
    match model {
        _ if is_any(&["opus-4-6", "opus-4-5", "haiku-4-5"]) => 4096,
        _ if is_any(&["opus-4-7"]) => 2048,
        _ if is_any(&["opus-4-8", "sonnet-4"]) || model.ends_with("sonnet-5") => 1024,
        _ => 512,
    }
}

impl PromptCache {
    /// Reads and writes the cache for one run of the model, and returns the input's part of `usage`.
    pub fn bill(&mut self, key: &str, model: &str, prompt: &Prompt) -> Value {
        let (now, owner) = (Instant::now() + self.skipped, digest(format!("{key} {model}").as_bytes()));
        let positions = &prompt.positions;
        let marked = (0..positions.len()).filter(|&index| {
            positions[index].ttl.is_some() && positions[index].tokens >= minimum_tokens(model)
        });

        let mut read = 0;
        for marker in marked.clone() {
            let mut steps = 0;
            for position in positions[..=marker].iter().rev() {
                if let Some(entry) =
                    self.entries.get_mut(&(owner, position.digest)).filter(|entry| entry.expires > now)
                {
                    entry.expires = now + entry.lifetime;
                    read = read.max(position.tokens);
                    break;
                }
                steps += usize::from(!position.joins_previous);
                if steps == LOOKBACK {
                    break;
                }
            }
        }

        let (mut cached, mut for_minutes, mut for_an_hour) = (read, 0, 0);
        for position in marked.map(|index| &positions[index]).filter(|position| position.tokens > read) {
            let (written, seconds) = match position.ttl.as_deref() {
                Some("1h") => (&mut for_an_hour, 3600),
                _ => (&mut for_minutes, 300),
            };
            *written += position.tokens - std::mem::replace(&mut cached, position.tokens);
            let lifetime = Duration::from_secs(seconds);
            self.entries.insert((owner, position.digest), Entry { lifetime, expires: now + lifetime });
        }
        if self.entries.len() > MAX_ENTRIES {
            let mut ends: Vec<_> = self.entries.values().map(|entry| entry.expires).collect();
            let median = *ends.select_nth_unstable(MAX_ENTRIES / 2).1;
            self.entries.retain(|_, entry| entry.expires > median);
        }
        json!({
            "input_tokens": prompt.tokens - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": for_minutes + for_an_hour,
            "cache_creation": {"ephemeral_5m_input_tokens": for_minutes, "ephemeral_1h_input_tokens": for_an_hour},
        })
    }
}

/// Why the API would refuse the request's markers.
pub fn objection(request: &Value) -> Option<String> {
    let holders = || in_order(request).flat_map(|(_, block)| blocks(block).iter().chain([block]));
    let ttls: Vec<_> = holders().chain([request]).filter_map(ttl_of).collect();
    let differs_from_last = |ttl| Prompt::of(request, false).closing_ttl().is_some_and(|last| last != ttl);
    let problem = if ttls.len() > MAX_MARKERS {
        "A request can have at most 4 blocks with cache_control"
    } else if ttls.windows(2).any(|pair| pair == ["5m", "1h"]) {
        "A cache_control with ttl 1h cannot follow one with ttl 5m"
    } else if holders().any(|block| ttl_of(block).is_some() && !can_take_marker(block)) {
        "Thinking and empty text cannot have cache_control"
    } else if ttl_of(request).is_some_and(differs_from_last) {
        "The top-level cache_control has another ttl than the last block"
    } else {
        return None;
    };
    Some(problem.to_owned())
}
