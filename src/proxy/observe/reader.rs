//! Feeds a copy of a response to the parser: gunzipped if need be, and within the shared budget.

use std::sync::Arc;

use http::HeaderValue;

use crate::{
    accounting::Uninspected,
    proxy::{
        budget::{ALLOWANCE, Budget, Lease},
        content_decoder::ContentDecoder,
    },
    wire::{ContentDigests, ResponseParser, ResponseSummary, Unreadable},
};

pub(super) struct ResponseReader {
    parser: ResponseParser,
    decoder: ContentDecoder,
    is_stream: bool,
    bills_customer: bool,
    corrupt: bool,
    lease: Lease,
}

impl ResponseReader {
    /// `None` for an encoding that it cannot read.
    pub fn new(
        is_stream: bool,
        encoding: Option<&HeaderValue>,
        keeps_digests: bool,
        bills_customer: bool,
    ) -> Option<Self> {
        let decoder = ContentDecoder::new(encoding)?;
        let mut parser = if is_stream { ResponseParser::stream() } else { ResponseParser::json() };
        if keeps_digests {
            parser.keep_digests();
        }
        Some(Self { parser, decoder, is_stream, bills_customer, corrupt: false, lease: Lease::default() })
    }

    pub fn expect_chat(&mut self) {
        self.parser.expect_chat();
    }

    pub fn push(&mut self, chunk: &[u8], budget: &Arc<Budget>) {
        let Self { parser, decoder, corrupt, lease, .. } = self;
        let take = |plain: &[u8]| {
            parser.push(plain);
            if !budget.resize(lease, parser.held().saturating_sub(ALLOWANCE)) {
                parser.discard();
                *lease = Lease::default();
            }
            Ok(())
        };
        *corrupt = *corrupt || decoder.push(chunk, take).is_err();
        self.name_payer();
    }

    pub fn finish(&mut self) {
        self.parser.finish();
        self.name_payer();
    }

    fn name_payer(&mut self) {
        if self.bills_customer {
            self.parser.bill_to_customer();
        }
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

    pub fn unreadable(&self) -> Option<Uninspected> {
        self.parser.unreadable().or(self.corrupt.then_some(Unreadable::Malformed)).map(reason)
    }
}

pub(super) fn reason(unreadable: Unreadable) -> Uninspected {
    match unreadable {
        Unreadable::Malformed => Uninspected::ResponseMalformed,
        Unreadable::TooLarge => Uninspected::ResponseTooLarge,
    }
}
