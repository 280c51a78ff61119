//! All that a charge's rates depend on besides its model. The totals keep it, so they can be priced again once
//! single records have expired.

use compact_str::CompactStringExt;

use crate::wire::{Name, Terms};

/// The tiers of Anthropic's models end at these sizes of a prompt.
const TIER_ENDS: [(u64, &str); 2] = [(100_000, "over-100k"), (200_000, "over-200k")];

/// Words such as `batch over-100k`. Empty for a short prompt on standard terms.
pub(super) fn to_text(terms: Terms, prompt: u64) -> Name {
    let size = TIER_ENDS.iter().rfind(|(end, _)| prompt > *end).map(|(_, word)| *word);
    let given = words(&mut { terms }).map(|(word, applies)| applies.then_some(word));
    given.into_iter().chain([size]).flatten().join_compact(" ")
}

/// With the least and the most tokens of its prompts. `None` for totals from before schema version 3, which say `unknown`.
pub(super) fn from_text(text: &str) -> Option<(Terms, [u64; 2])> {
    let (mut terms, mut prompt) = (Terms::default(), 0);
    for word in text.split_whitespace() {
        match TIER_ENDS.iter().find(|(_, known)| *known == word) {
            Some((end, _)) => prompt = end + 1,
            None => *words(&mut terms).into_iter().find(|(known, _)| *known == word)?.1 = true,
        }
    }
    Some((terms, prompts_like(prompt)))
}

/// The least and the most tokens of the prompts that have the same text.
pub(super) fn prompts_like(prompt: u64) -> [u64; 2] {
    let ends = TIER_ENDS.map(|(end, _)| end);
    let least = ends.iter().rfind(|&&end| prompt > end).map_or(0, |end| end + 1);
    [least, ends.into_iter().find(|&end| prompt <= end).unwrap_or(u64::MAX)]
}

fn words(terms: &mut Terms) -> [(&'static str, &mut bool); 5] {
    [
        ("fast", &mut terms.fast),
        ("us", &mut terms.us_only),
        ("batch", &mut terms.batch),
        ("priority", &mut terms.priority_tier),
        ("customer", &mut terms.customer),
    ]
}
