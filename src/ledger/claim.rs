//! Claims: what only one replica may do for a pause. Each is a key in the shared store that is set once, with
//! `SET NX`, and never changed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::{RETENTION_AFTER_DEADLINE, Stored};

/// To count the pause's results. It holds the time at which they were sent.
#[derive(Serialize, Deserialize)]
pub(super) struct Answered(pub Timestamp);

/// To count the estimate for the response to those results.
#[derive(Serialize, Deserialize)]
pub(super) struct Settled(pub Timestamp);

impl Stored for Answered {
    const KIND: &str = "answered";

    fn expires(&self) -> Timestamp {
        self.0 + RETENTION_AFTER_DEADLINE * 2
    }
}

impl Stored for Settled {
    const KIND: &str = "settled";

    fn expires(&self) -> Timestamp {
        Answered(self.0).expires()
    }
}
