//! What a report's rows can be grouped by.

use compact_str::format_compact;
use serde::{Deserialize, Serialize};

use crate::{accounting::RowKey, history::time, wire::Name};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Dimension {
    Day,
    Month,
    App,
    Team,
    Model,
    Tool,
    Key,
    Conversation,
    #[value(skip)]
    Hour,
    #[value(skip)]
    Outcome,
    #[value(skip)]
    Rule,
}

impl Dimension {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Month => "month",
            Self::App => "app",
            Self::Team => "team",
            Self::Model => "model",
            Self::Tool => "tool",
            Self::Key => "key",
            Self::Conversation => "conversation",
            Self::Hour => "hour",
            Self::Outcome => "outcome",
            Self::Rule => "rule",
        }
    }

    pub(super) fn is_time(self) -> bool {
        matches!(self, Self::Day | Self::Month | Self::Hour)
    }

    pub(super) fn value(self, time: i64, key: &RowKey, conversation: &str) -> Name {
        let formatted = |format| format_compact!("{}", time::timestamp(time).strftime(format));
        match self {
            Self::Day => formatted("%Y-%m-%d"),
            Self::Month => formatted("%Y-%m"),
            Self::Hour => formatted("%Y-%m-%dT%H:00"),
            Self::App => key.app.clone(),
            Self::Team => key.team.clone(),
            Self::Model => key.model.clone(),
            Self::Tool => key.tool.clone(),
            Self::Key => key.fingerprint.clone(),
            Self::Outcome => key.outcome.clone(),
            Self::Rule => key.rule.clone(),
            Self::Conversation => conversation.into(),
        }
    }
}
