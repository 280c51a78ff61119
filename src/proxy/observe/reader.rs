//! Feeds a copy of a response to the parser: gunzipped if need be, and within the shared budget.

use std::{
    io::{self, Write},
    sync::Arc,
};

use flate2::write::MultiGzDecoder;
use http::HeaderValue;

use crate::{
    body::is_gzip,
    proxy::budget::{ALLOWANCE, Budget, Lease},
    wire::{ContentDigests, ResponseParser, ResponseSummary, Unreadable},
};

/// Deflate expands at most a thousandfold, so this much input yields about a megabyte at most.
const GZIP_STEP: usize = 1024;

pub(super) struct ResponseReader {
    parser: ResponseParser,
    /// The gateway asks for `identity`, but a middlebox may compress all the same.
    gunzip: Option<Box<MultiGzDecoder<Vec<u8>>>>,
    is_stream: bool,
    corrupt: bool,
    lease: Lease,
}

impl ResponseReader {
    /// `None` for an encoding that it cannot read.
    pub fn new(is_stream: bool, encoding: Option<&HeaderValue>, keeps_digests: bool) -> Option<Self> {
        let gzipped = is_gzip(encoding)?;
        let mut parser = if is_stream { ResponseParser::stream() } else { ResponseParser::json() };
        if keeps_digests {
            parser.keep_digests();
        }
        Some(Self {
            parser,
            gunzip: gzipped.then(|| Box::new(MultiGzDecoder::new(Vec::new()))),
            is_stream,
            corrupt: false,
            lease: Lease::default(),
        })
    }

    pub fn push(&mut self, chunk: &[u8], budget: &Arc<Budget>) {
        let Some(mut gunzip) = self.gunzip.take() else {
            return self.push_plain(chunk, budget);
        };
        if !self.corrupt {
            let unzipped = chunk.chunks(GZIP_STEP).try_for_each(|step| {
                gunzip.write_all(step)?;
                gunzip.flush()?;
                self.push_plain(&std::mem::take(gunzip.get_mut()), budget);
                io::Result::Ok(())
            });
            self.corrupt = unzipped.is_err();
        }
        self.gunzip = Some(gunzip);
    }

    fn push_plain(&mut self, chunk: &[u8], budget: &Arc<Budget>) {
        self.parser.push(chunk);
        if !budget.resize(&mut self.lease, self.parser.held().saturating_sub(ALLOWANCE)) {
            self.parser.discard();
            self.lease = Lease::default();
        }
    }

    pub fn finish(&mut self) {
        self.parser.finish();
    }

    pub fn summary(&self) -> &ResponseSummary {
        self.parser.summary()
    }

    pub fn digests(&self) -> Option<&ContentDigests> {
        self.parser.digests()
    }

    pub fn into_summary(self) -> ResponseSummary {
        self.parser.into_summary()
    }

    pub fn is_truncated(&self) -> bool {
        self.parser.is_truncated()
    }

    pub fn lacks_ending(&self) -> bool {
        let summary = self.summary();
        self.is_truncated() || self.is_stream && !summary.complete && summary.error.is_none()
    }

    pub fn unreadable(&self) -> Option<Unreadable> {
        self.parser.unreadable().or(self.corrupt.then_some(Unreadable::Malformed))
    }
}
