//! `[apps.NAME]`: what one application has of its own.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de::Error};

use super::{Mode, trial::TrialSettings};
use crate::{rules::Level, wire::Lifetime};

const FINGERPRINT_DIGITS: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AppSettings {
    /// Empty for none.
    pub team: String,
    /// `None` follows `server.mode`.
    pub mode: Option<Mode>,
    /// Those that differ from `[rules]`.
    pub rules: BTreeMap<String, Level>,
    #[serde(deserialize_with = "fingerprints")]
    pub keys: Vec<String>,
    /// Names in client certificates.
    #[serde(deserialize_with = "list")]
    pub certificates: Vec<String>,
    /// That of the top-level `cache_control` to add to requests without a marker.
    pub cache: Option<Lifetime>,
    pub trial: Option<TrialSettings>,
}

/// An array, or text with commas, as a variable holds it. No message quotes the value, which may be a key.
pub(super) fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let items = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text.split(',').map(str::to_owned).collect(),
        value => {
            value.try_into::<Vec<String>>().map_err(|_| D::Error::custom("expected a list of strings"))?
        }
    };
    Ok(items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect())
}

fn fingerprints<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let is_fingerprint =
        |text: &String| text.len() == FINGERPRINT_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let keys = list(deserializer).ok().filter(|keys| keys.iter().all(is_fingerprint));
    let expected = "expected fingerprints of 16 hex digits in quotes, never the keys themselves; \
        `ptc-gateway fingerprint` prints them";
    Ok(keys.ok_or_else(|| D::Error::custom(expected))?.iter().map(|key| key.to_ascii_lowercase()).collect())
}

/// Each key or certificate that two apps list: the setting that repeats it, and the mistake.
pub(super) fn listed_twice(apps: &BTreeMap<String, AppSettings>) -> Vec<([&str; 3], String)> {
    let (mut owners, mut mistakes) = (BTreeMap::new(), Vec::new());
    for (name, app) in apps {
        for (setting, items) in [("keys", &app.keys), ("certificates", &app.certificates)] {
            for item in items {
                let owner = *owners.entry((setting, item)).or_insert(name);
                if owner != name {
                    let mistake =
                        format!("{item:?} is listed for the app {owner:?} too, and can be only one");
                    mistakes.push((["apps", name, setting], mistake));
                }
            }
        }
    }
    mistakes
}
