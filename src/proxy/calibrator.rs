//! Opt-in calibration: chooses the hidden results to be weighed, and keeps the ratios found.

use std::{
    sync::{Mutex, PoisonError, RwLock},
    time::{Duration, Instant},
};

use super::facts::Sample;
use crate::{
    accounting::{BytesPerToken, Calibration, Generation},
    config::Settings,
    wire::{TextSize, json::Node},
};

/// Below this, the message's own framing would blur the ratio.
const SMALLEST_SAMPLE: usize = 1024;
const LARGEST_SAMPLE: usize = 32 * 1024;

pub(super) struct Calibrator {
    share: f64,
    spacing: Option<Duration>,
    next_allowed: Mutex<Instant>,
    measured: RwLock<Calibration>,
}

impl Calibrator {
    pub fn new(settings: &Settings) -> Self {
        Self {
            share: settings.savings.calibration_share.0,
            spacing: Duration::from_mins(1).checked_div(settings.savings.calibrations_per_minute.into()),
            next_allowed: Mutex::new(Instant::now()),
            measured: RwLock::default(),
        }
    }

    pub fn bytes_per_token(&self, generation: Generation) -> BytesPerToken {
        self.measured.read().unwrap_or_else(PoisonError::into_inner).bytes_per_token(generation)
    }

    /// Takes in a measurement. Returns the bytes per token in use before it, and from now on.
    pub fn learn(&self, generation: Generation, size: TextSize, tokens: u64) -> (f64, f64) {
        let mut measured = self.measured.write().unwrap_or_else(PoisonError::into_inner);
        let before = measured.bytes_per_token(generation).of(size.kind);
        measured.add(generation, size.kind, size.bytes, tokens);
        (before, measured.bytes_per_token(generation).of(size.kind))
    }

    /// Picks at most one of a request's hidden results.
    pub fn choose<'a>(&self, mut results: impl Iterator<Item = Node<'a>>) -> Option<Sample> {
        let spacing = self.spacing.filter(|_| self.share > 0.0)?;
        let (result, text) = results.find_map(|result| {
            let text =
                TextSize::texts(result).next().filter(|text| text.text_len() >= Some(SMALLEST_SAMPLE))?;
            (fastrand::f64() < self.share).then_some((result, text))
        })?;
        let now = Instant::now();
        {
            let mut next_allowed = self.next_allowed.lock().unwrap_or_else(PoisonError::into_inner);
            if now < *next_allowed {
                return None;
            }
            *next_allowed = now + spacing;
        }
        let text = text.text()?;
        Some(Sample {
            text: text[..text.floor_char_boundary(LARGEST_SAMPLE)].to_owned(),
            kind: TextSize::of_result(result).kind,
        })
    }
}
