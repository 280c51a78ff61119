//! The step that defers the tools which an app offers, and the model never calls.

use super::{
    AppTraffic, ENOUGH_SAMPLES, Lever,
    caching::Caching,
    step::{Candidate, Grounds, Setup},
};
use crate::{accounting::Amount, wire::Name};

/// The definitions' tokens are a share of a prompt's, by their bytes. These are that share's error.
const SIZE_FACTOR: [f64; 3] = [0.75, 1.0, 1.15];
/// What the tool search tool is taken to add to a prompt.
const SEARCH_TOKENS: [f64; 3] = [500.0, 250.0, 0.0];
/// The share of results that are their tool's only one is about the chance that the next call is to a new tool.
const MOST_NEW_CALLS: f64 = 0.05;
const MAX_NAMED: usize = 12;

fn called(traffic: &AppTraffic) -> impl Iterator<Item = (&Name, u64)> {
    traffic.tools.iter().map(|(name, tool)| (name, tool.definition_bytes)).filter(|(_, bytes)| *bytes > 0)
}

/// Which tools a request had is not kept, so each is taken to have had all that were ever called.
pub fn gain(traffic: &AppTraffic, caching: Caching) -> [Amount; 3] {
    let called_bytes: u64 = called(traffic).map(|(_, bytes)| bytes).sum();
    let mut gain = [Amount::default(); 3];
    for toolset in traffic.toolsets.values() {
        let unused = 1.0 - called_bytes as f64 * toolset.responses as f64 / toolset.bytes as f64;
        let own = [0, 1, 2].map(|end| {
            toolset.definitions.at(caching) * (unused * SIZE_FACTOR[end])
                - toolset.one_token.at(caching) * SEARCH_TOKENS[end]
        });
        if own[1].tokens > 0.0 {
            gain = [0, 1, 2].map(|end| gain[end] + own[end]);
        }
    }
    gain
}

pub fn candidate(traffic: &AppTraffic, setup: &Setup) -> Option<Candidate> {
    let responses: u64 = traffic.toolsets.values().map(|toolset| toolset.responses).sum();
    let results = || traffic.tools.values().map(|tool| tool.direct_results + tool.awaited_results);
    let is_settled = results().filter(|&count| count == 1).count() as f64
        <= MOST_NEW_CALLS * results().sum::<u64>() as f64;
    let most = traffic.toolsets.keys().last().filter(|_| responses >= ENOUGH_SAMPLES && is_settled)?;
    let tools: Vec<_> = called(traffic).map(|(name, _)| name.clone()).collect();
    let kept = match tools.len() {
        0 => String::new(),
        1..=MAX_NAMED => format!(" but {}", tools.join(", ")),
        count => format!(" but the {count} that were called"),
    };
    let grounds = Grounds {
        samples: responses,
        evidence: format!(
            "In {responses} responses, the model called {} of up to {most} tools.",
            tools.len()
        ),
        change: format!("Set defer_loading on all tools{kept}, and add the tool search tool."),
        tools,
        ..Grounds::default()
    };
    let after = Setup { defers: true, ..setup.clone() };
    Some(Candidate { lever: Lever::DeferTools, after, gain: gain(traffic, setup.caching), grounds })
}
