//! Bytes per token. Claude's tokenizer is not public, and none belongs on a request's path.

use crate::wire::{TextKind, TextSize, version_in};

/// Measured ratios replace the built-in ones from this many samples on.
const ENOUGH_SAMPLES: u64 = 10;

/// The tokenizer changed with Claude 4.7, and yields about 30% more tokens since.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    UpTo46,
    From47,
}

impl Generation {
    /// A name without a version counts as the older generation, which gives the smaller saving.
    pub fn of(model: &str) -> Self {
        Self::named_in(model).unwrap_or(Self::UpTo46)
    }

    pub(super) fn named_in(model: &str) -> Option<Self> {
        Some(if version_in(model)? >= (4, 7) { Self::From47 } else { Self::UpTo46 })
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::UpTo46 => "up_to_4_6",
            Self::From47 => "from_4_7",
        }
    }
}

/// Bytes per token for each kind of text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BytesPerToken([f64; 3]);

impl BytesPerToken {
    pub fn of(self, kind: TextKind) -> f64 {
        self.0[kind as usize]
    }
}

/// What `count_tokens` has said of sampled results, by generation and kind of text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Calibration {
    samples: [[Samples; 3]; 2],
    /// The tokens of all samples: as estimated before each was counted, and as counted.
    estimated: f64,
    counted: f64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Samples {
    count: u64,
    bytes: u64,
    tokens: u64,
}

impl Calibration {
    /// Adds a sample, and returns what its tokens would have been estimated at.
    pub fn add(&mut self, generation: Generation, size: TextSize, tokens: u64) -> f64 {
        let estimated = size.bytes as f64 / self.bytes_per_token(generation).of(size.kind);
        self.estimated += estimated;
        self.counted += tokens as f64;
        let samples = &mut self.samples[generation as usize][size.kind as usize];
        samples.count += 1;
        samples.bytes += size.bytes;
        samples.tokens += tokens;
        estimated
    }

    /// Estimated over counted tokens, less one. `None` before the first sample.
    pub fn error(&self) -> Option<f64> {
        (self.counted > 0.0).then(|| self.estimated / self.counted - 1.0)
    }

    pub fn bytes_per_token(&self, generation: Generation) -> BytesPerToken {
        // Data, code, prose: medians of recorded API traffic.
        let mut ratios = match generation {
            Generation::UpTo46 => [2.8, 3.8, 4.3],
            Generation::From47 => [2.2, 3.0, 3.0],
        };
        for (ratio, samples) in ratios.iter_mut().zip(self.samples[generation as usize]) {
            if samples.count >= ENOUGH_SAMPLES {
                *ratio = samples.bytes as f64 / samples.tokens as f64;
            }
        }
        BytesPerToken(ratios)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generation_follows_the_version_wherever_it_stands() {
        for model in [
            "claude-sonnet-4-5-20250929",
            "claude-3-7-sonnet-latest",
            "claude-opus-4-20250514",
            "claude-opus-4-6",
            "my-alias",
        ] {
            assert_eq!(Generation::of(model), Generation::UpTo46, "{model}");
        }
        for model in [
            "claude-opus-4-7",
            "claude-sonnet-5",
            "claude-haiku-5-5",
            "claude-fable-5-2",
            "claude-opus-4-7@20260101",
            "anthropic/claude-opus-4.7:beta",
        ] {
            assert_eq!(Generation::of(model), Generation::From47, "{model}");
        }
    }
}
