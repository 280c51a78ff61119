//! Settings that give a price to models that have none.

use serde_json::Value;

use super::Prices;
use crate::wire::version_in;

/// TOML for the end of a settings file. `None` if all of these models have a price by now.
pub fn price_hint<'a>(models: impl Iterator<Item = &'a str>, prices: &Prices) -> Option<String> {
    // A JSON string is a TOML string too.
    let table = |model| {
        Some(format!(
            "\n[prices.models.{}]\nalias_of = {}",
            Value::from(model),
            Value::from(closest(model, prices)?)
        ))
    };
    let tables: String = models.filter(|model| !prices.is_priced(model)).filter_map(table).collect();
    (!tables.is_empty())
        .then(|| format!("# Each alias_of is a guess. Check it, or give the model's own prices.{tables}"))
}

/// The model that a name suggests, else the newest of its family, else the newest Opus.
fn closest<'a>(name: &str, prices: &'a Prices) -> Option<&'a str> {
    let name = name.to_lowercase();
    prices.priced_models().max_by_key(|model| {
        let family = model.strip_prefix("claude-").and_then(|rest| rest.split('-').next());
        let is_named = family.is_some_and(|family| name.contains(family));
        (
            is_named,
            is_named && version_in(model) == version_in(&name),
            family == Some("opus"),
            version_in(model),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guess_follows_the_family_and_the_version_in_a_name() {
        for (name, expected) in [
            ("anthropic/claude-haiku-4.5", "claude-haiku-4-5"),
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
            ("Sonnet-prod", "claude-sonnet-5-6"),
            ("claude-haiku-9", "claude-haiku-5-5"),
            ("deployment-5", "claude-opus-5-6"),
        ] {
            assert_eq!(closest(name, &Prices::default()), Some(expected), "{name}");
        }
    }
}
