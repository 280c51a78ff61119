//! Opt-in calibration: samples programmatic results, and learns their bytes per token from the API.

use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};

use crate::{
    accounting::{Calibration, Generation},
    config::Settings,
    telemetry::metrics::CalibrationMetrics,
    wire::{TextKind, TextSize, json::Node},
};

/// Below this, the message's own framing would distort the ratio.
const SMALLEST_SAMPLE: usize = 1024;
const LARGEST_SAMPLE: usize = 32 * 1024;

pub(super) struct Calibrator {
    share: f64,
    spacing: Option<Duration>,
    next_allowed: Mutex<Instant>,
    measured: RwLock<Calibration>,
    pub metrics: CalibrationMetrics,
}

/// The start of a programmatic result.
#[derive(Clone)]
pub(super) struct Sample {
    pub text: String,
    pub kind: TextKind,
}

impl Calibrator {
    pub fn new(settings: &Settings, metrics: CalibrationMetrics) -> Self {
        Self {
            share: settings.savings.calibration_share.0,
            spacing: Duration::from_mins(1).checked_div(settings.savings.calibrations_per_minute.into()),
            next_allowed: Mutex::new(Instant::now()),
            measured: RwLock::default(),
            metrics,
        }
    }

    pub fn calibration(&self) -> Calibration {
        *self.measured.read()
    }

    pub fn learn(&self, generation: Generation, size: TextSize, tokens: u64) {
        let mut measured = self.measured.write();
        let estimated = measured.add(generation, size, tokens);
        self.metrics.uses(generation, size.kind, measured.bytes_per_token(generation).of(size.kind));
        self.metrics.measured(estimated, tokens as f64, measured.error().unwrap_or(0.0));
    }

    /// Picks at most one of a request's programmatic results.
    pub fn choose<'a>(&self, mut results: impl Iterator<Item = Node<'a>>) -> Option<Sample> {
        let spacing = self.spacing.filter(|_| self.share > 0.0)?;
        let (result, text) = results.find_map(|result| {
            let text =
                TextSize::texts(result).next().filter(|text| text.text_len() >= Some(SMALLEST_SAMPLE))?;
            (fastrand::f64() < self.share).then_some((result, text))
        })?;
        let now = Instant::now();
        {
            let mut next_allowed = self.next_allowed.lock();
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
