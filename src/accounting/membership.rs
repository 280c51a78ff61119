//! What a record says of its place in a trial.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};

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

/// A conversation in a trial. It serializes as the trial's name and the arm.
#[derive(Debug, Clone)]
pub struct Member {
    pub id: i64,
    pub trial: Arc<Trial>,
    pub arm: Arm,
    /// The chance of the changed arm when it joined.
    pub share: f64,
    pub drops_code_tool: bool,
}

impl Member {
    /// A conversation with a name gets the same id and arm on every replica. One without gets them by chance.
    pub fn draw(trial: Arc<Trial>, share: f64, drops_code_tool: bool, name: Option<Mark>) -> Self {
        let lot = name.map_or_else(|| fastrand::u128(..), |name| name.0);
        let is_changed = f64::from((lot >> 96) as u32) < share * 2_f64.powi(32);
        let arm = if is_changed { trial.to } else { trial.to.other() };
        Self { id: lot as i64, trial, arm, share, drops_code_tool }
    }

    pub fn is_changed(&self) -> bool {
        self.arm == self.trial.to
    }
}

impl Serialize for Member {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Member", 2)?;
        fields.serialize_field("trial", &self.trial.name)?;
        fields.serialize_field("arm", &self.arm)?;
        fields.end()
    }
}
