//! What a record says of its place in a trial.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};

use super::kinds::named_values;
use crate::wire::{Mark, Name};

/// One side of a trial: who calls its tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arm {
    Programmatic,
    Direct,
}

impl Arm {
    pub const ALL: [Self; 2] = [Self::Programmatic, Self::Direct];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Programmatic => "programmatic",
            Self::Direct => "direct",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Programmatic => Self::Direct,
            Self::Direct => Self::Programmatic,
        }
    }
}

/// What a trial changes. With any of it different, it is another trial.
#[derive(Debug)]
pub struct Trial {
    pub id: i64,
    pub app: Name,
    pub name: Name,
    /// The arm whose requests are changed.
    pub to: Arm,
    /// Sorted.
    pub tools: Vec<Name>,
}

impl Trial {
    pub fn new(app: Name, name: Name, to: Arm, mut tools: Vec<Name>) -> Self {
        tools.sort();
        tools.dedup();
        let parts = [app.as_str(), &name, to.as_str()].into_iter().chain(tools.iter().map(Name::as_str));
        Self { id: Mark::of(parts.map(str::as_bytes)).0 as i64, app, name, to, tools }
    }
}

/// An arm of a trial.
#[derive(Debug, Clone)]
pub struct Place {
    pub trial: Arc<Trial>,
    pub arm: Arm,
}

impl Place {
    pub fn is_changed(&self) -> bool {
        self.arm == self.trial.to
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Joining {
    /// The conversation's.
    pub id: i64,
    /// The chance of the changed arm.
    pub share: f64,
}

/// One request of an app with a trial. The history works out from the marks which conversation it belongs to.
#[derive(Debug, Clone, Default)]
pub struct TrialActivity {
    /// As far as the gateway knew when it served the request. It always knows the changed arm.
    pub place: Option<Place>,
    /// Set on a conversation's first request.
    pub joining: Option<Joining>,
    /// The marks in the request, the most telling first.
    pub shown: Vec<Mark>,
    /// Those that later requests may show for it.
    pub added: Vec<Mark>,
    /// A header names its conversation.
    pub is_named: bool,
    pub only_warms_cache: bool,
    /// It ends on the assistant's turn, as after `pause_turn`.
    pub resumes_turn: bool,
    /// Its app's trial takes new conversations.
    pub is_offered: bool,
    pub fallback: Option<FallbackCause>,
    pub left: Option<LeaveCause>,
}

impl Serialize for TrialActivity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = [
            ("trial", self.place.as_ref().map(|place| place.trial.name.as_str())),
            ("arm", self.place.as_ref().map(|place| place.arm.as_str())),
            ("trial_fallback", self.fallback.map(FallbackCause::as_str)),
            ("trial_left", self.left.map(LeaveCause::as_str)),
        ];
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in fields.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            map.serialize_entry(key, value)?;
        }
        map.end()
    }
}

named_values! {
    /// Why a new conversation did not join its app's trial.
    Skipped {
        ObserveMode = "observe_mode",
        /// By the guard.
        Stopped = "stopped",
        /// It offers none of the trial's tools, or one that the change does not apply to.
        OtherTools = "other_tools",
        /// The API might refuse one of the arms.
        Invalid = "invalid",
    }
}

named_values! {
    /// Why a script was left out, so that its calls reached the API as direct ones.
    FallbackCause {
        /// The id that carried it was cut, or its turn dropped.
        ScriptLost = "script_lost",
        /// Neither a call nor thinking carried its output, or the client dropped that.
        OutputLost = "output_lost",
        TextBesideResults = "text_beside_results",
        ResultNotText = "result_not_text",
        /// The script's call has timed out, and its container may be gone.
        ResultLate = "result_late",
        /// A result is missing or still running, the container's id is missing, or `tool_choice` rules further calls out.
        NotResumable = "not_resumable",
    }
}

named_values! {
    /// Why a conversation of a changed arm goes on with its own tools.
    LeaveCause {
        UnknownTrial = "unknown_trial",
        ModelUnsupported = "model_unsupported",
        /// The API might refuse the changed request.
        Invalid = "invalid",
        /// Nothing in the request told its arm.
        EnvelopeLost = "envelope_lost",
        LeftEarlier = "left_earlier",
    }
}
