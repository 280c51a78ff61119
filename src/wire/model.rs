//! What a model's name says about it.

/// Whether it is known to have no programmatic tool calling.
pub fn lacks_ptc(model: &[u8]) -> bool {
    model.starts_with(b"claude-haiku-4-5")
}

/// Whether it may refuse a thinking block that was signed under other tools or another system prompt.
pub fn binds_thinking(model: &str) -> bool {
    version_in(model).is_none_or(|version| version >= (5, 1))
}

/// Among the models that have PTC.
pub fn takes_prefill(model: &[u8]) -> bool {
    model.starts_with(b"claude-opus-4-5") || model.starts_with(b"claude-sonnet-4-5")
}

/// Such as (4, 5), wherever it stands in the name.
pub fn version_in(model: &str) -> Option<(u8, u8)> {
    let mut numbers = (model.split(['-', '.', '@', ':']).filter(|part| part.len() <= 2))
        .filter_map(|part| part.parse().ok());
    Some((numbers.next()?, numbers.next().unwrap_or(0)))
}
