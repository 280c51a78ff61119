//! What a report's rows can be grouped by.

use compact_str::format_compact;
use serde::{Deserialize, Serialize};

use crate::{accounting::RowKey, history::calendar::Calendar, wire::Name};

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
        }
    }

    /// That of `ptc_totals`. Only single records have a conversation.
    pub(super) fn column(self) -> Option<&'static str> {
        match self {
            Self::Day | Self::Month => Some("start_us"),
            Self::Key => Some("fingerprint"),
            Self::Conversation => None,
            Self::App | Self::Team | Self::Model | Self::Tool => Some(self.as_str()),
        }
    }

    pub(super) fn value(self, calendar: &Calendar, time: i64, key: &RowKey, conversation: &str) -> Name {
        let formatted = |format| format_compact!("{}", calendar.day_at(time).date.strftime(format));
        match self {
            Self::Day => formatted("%Y-%m-%d"),
            Self::Month => formatted("%Y-%m"),
            Self::App => key.app.clone(),
            Self::Team => key.team.clone(),
            Self::Model => key.model.clone(),
            Self::Tool => key.tool.clone(),
            Self::Key => key.fingerprint.clone(),
            Self::Conversation => conversation.into(),
        }
    }
}
