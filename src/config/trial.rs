//! `[apps.NAME.trial]`.

use serde::{Deserialize, Serialize};

use super::{apps::list, values::Share};
use crate::accounting::Arm;

const MAX_NAME_BYTES: usize = 64;

/// Each setting is read alone, so those that it cannot do without are checked afterwards.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrialSettings {
    pub name: String,
    pub to: Option<Arm>,
    #[serde(deserialize_with = "list")]
    pub tools: Vec<String>,
    pub share: Option<Share>,
    pub accept_data_retention: bool,
}

impl TrialSettings {
    /// Each is a key, and what was expected of it.
    pub(super) fn mistakes(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        // It stands in a response header.
        let is_name = (1..=MAX_NAME_BYTES).contains(&self.name.len())
            && self.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let checks = [
            (is_name, "name", "expected 1 to 64 letters, digits, dots, hyphens and underscores"),
            (self.to.is_some(), "to", "expected programmatic or direct"),
            (!self.tools.is_empty(), "tools", "expected the names of the tools to change"),
            (self.share.is_some(), "share", "expected the share of conversations to change, from 0 to 1"),
            (
                self.accept_data_retention || self.to != Some(Arm::Programmatic),
                "accept_data_retention",
                "expected true: PTC is outside zero data retention, so the API may keep the changed conversations \
                 for up to 30 days",
            ),
        ];
        checks.into_iter().filter(|(holds, ..)| !holds).map(|(_, key, expected)| (key, expected))
    }
}
