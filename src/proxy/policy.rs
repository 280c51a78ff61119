//! The settings that a reload can change.

use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::{
    accounting::Prices,
    config::{Mode, Settings},
    rules::Levels,
};

pub(super) type SharedPolicy = Arc<ArcSwap<Policy>>;

pub(crate) struct Policy {
    pub mode: Mode,
    pub levels: Levels,
    pub prices: Prices,
}

impl Policy {
    pub(super) fn new(settings: &Settings) -> Self {
        let mode = settings.server.mode;
        Self {
            mode,
            levels: match mode {
                Mode::Enforce => settings.levels(),
                Mode::Observe => settings.levels().only_warning(),
            },
            prices: settings.prices.clone(),
        }
    }
}
