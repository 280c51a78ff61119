//! The size of some calls, results or scripts.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::token_estimator::{Markup, TokenEstimator};
use crate::wire::{TextKind, TextSize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Volume {
    pub blocks: u64,
    /// Bytes of data, code and prose.
    bytes: [u64; 3],
}

impl Volume {
    pub fn add(&mut self, size: TextSize) {
        self.blocks += 1;
        self.bytes[size.kind as usize] += size.bytes;
    }

    pub fn tokens(&self, estimator: &TokenEstimator, markup: Markup) -> f64 {
        let text = [TextKind::Data, TextKind::Code, TextKind::Prose]
            .map(|kind| estimator.text(self.bytes[kind as usize], kind));
        text.iter().sum::<f64>() + self.blocks as f64 * estimator.markup(markup)
    }
}

impl AddAssign for Volume {
    fn add_assign(&mut self, other: Self) {
        self.blocks += other.blocks;
        self.bytes.iter_mut().zip(other.bytes).for_each(|(bytes, more)| *bytes += more);
    }
}

/// A volume, and the part of it that the model has not read yet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RunningVolume {
    pub all: Volume,
    latest: Volume,
    /// The conversation's `model_turns` when `latest` began.
    since: u64,
}

impl RunningVolume {
    pub fn add(&mut self, size: TextSize, model_turns: u64) {
        self.latest = self.unread(model_turns);
        self.since = model_turns;
        self.latest.add(size);
        self.all.add(size);
    }

    pub fn forget_unread(&mut self, model_turns: u64) {
        let unread = self.unread(model_turns);
        self.all.blocks -= unread.blocks;
        self.all.bytes.iter_mut().zip(unread.bytes).for_each(|(all, unread)| *all -= unread);
        self.latest = Volume::default();
    }

    /// Makes its unread part that of `whole`, of which it is a subset.
    pub fn copy_unread(&mut self, whole: &Self, model_turns: u64) {
        self.forget_unread(model_turns);
        (self.latest, self.since) = (whole.unread(model_turns), model_turns);
        self.all += self.latest;
    }

    pub fn unread(&self, model_turns: u64) -> Volume {
        if self.since == model_turns { self.latest } else { Volume::default() }
    }
}
