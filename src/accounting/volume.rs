//! The size of some calls, results or scripts.

use serde::{Deserialize, Serialize};

use super::BytesPerToken;
use crate::wire::{TextKind, TextSize};

/// What the API wraps around a call or a result.
const TOKENS_PER_BLOCK: f64 = 12.0;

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

    pub fn tokens(&self, bytes_per_token: BytesPerToken) -> f64 {
        let text = [TextKind::Data, TextKind::Code, TextKind::Prose]
            .map(|kind| self.bytes[kind as usize] as f64 / bytes_per_token.of(kind));
        text.iter().sum::<f64>() + self.blocks as f64 * TOKENS_PER_BLOCK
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

    pub fn unread(&self, model_turns: u64) -> Volume {
        if self.since == model_turns { self.latest } else { Volume::default() }
    }
}
