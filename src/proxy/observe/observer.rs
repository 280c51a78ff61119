//! Decides when a passing response goes into the ledger, and when it is counted.

use bytes::Bytes;

use super::{account::Account, reader::ResponseReader};
use crate::{
    proxy::{
        Gateway,
        observed_body::{BodyObserver, Ending, Release},
    },
    wire::ResponseSummary,
};

pub(super) struct Observer {
    gateway: Gateway,
    /// Gone once the response has been counted, or reading it has panicked.
    reading: Option<Reading>,
    /// The upstream ends this stream by closing, so only `message_stop` tells an end from a cut.
    may_hide_a_cut: bool,
}

struct Reading {
    copy: ResponseReader,
    account: Account,
    recorded: Option<Progress>,
}

/// Changes whenever the ledger's record of a response would.
#[derive(PartialEq)]
struct Progress {
    blocks: usize,
    has_container: bool,
}

impl Observer {
    pub fn new(gateway: Gateway, copy: ResponseReader, account: Account, may_hide_a_cut: bool) -> Self {
        Self { gateway, reading: Some(Reading { copy, account, recorded: None }), may_hide_a_cut }
    }
}

impl Reading {
    /// A client may act on the stop reason, so the record is made before that frame is released.
    fn record(&mut self) -> Release {
        let summary: &ResponseSummary = self.copy.summary();
        if summary.stop_reason.is_none() && !summary.complete {
            return Release::Now;
        }
        let progress =
            Some(Progress { blocks: summary.blocks.len(), has_container: summary.container.is_some() });
        if self.recorded == progress {
            return Release::Now;
        }
        let is_first = std::mem::replace(&mut self.recorded, progress).is_none();
        self.account.record(summary, is_first).map_or(Release::Now, Release::After)
    }

    fn count(self) {
        self.account.close(self.copy.summary(), self.copy.unreadable());
    }
}

impl BodyObserver for Observer {
    fn frame(&mut self, data: &Bytes) -> Release {
        let Some(reading) = &mut self.reading else { return Release::Now };
        let release = self.gateway.catch_panic(|| {
            reading.copy.push(data, &self.gateway.state.response_budget);
            reading.record()
        });
        if release.is_none() {
            self.reading = None;
        } else if let Some(reading) = self.reading.take_if(|reading| reading.copy.summary().complete) {
            self.gateway.catch_panic(|| reading.count());
        }
        release.unwrap_or_default()
    }

    fn end(self, ending: Ending) -> Release {
        let Some(mut reading) = self.reading else { return Release::Now };
        let release = self.gateway.catch_panic(|| {
            if ending == Ending::Clean {
                reading.copy.finish();
            }
            let is_cut = self.may_hide_a_cut && reading.copy.summary().error.is_none();
            let release = match reading.record() {
                _ if is_cut => Release::Never("the upstream closed before message_stop".into()),
                release => release,
            };
            reading.count();
            release
        });
        release.unwrap_or_default()
    }
}
