//! Sums a Message Batch's results as they pass, and holds no more than one of them.

use std::sync::Arc;

use http::HeaderValue;

use super::reader::reason;
use crate::{
    accounting::{BatchFetch, Uninspected},
    proxy::{
        budget::{ALLOWANCE, Budget, Lease},
        content_decoder::ContentDecoder,
        policy::Policy,
    },
    wire::{BatchResultsParser, Unreadable},
};

pub(super) struct BatchResultsReader {
    parser: BatchResultsParser,
    /// `None` once the encoding has proved corrupt.
    decoder: Option<ContentDecoder>,
    lease: Lease,
    /// All results have the prices that the first had.
    policy: Arc<Policy>,
    fetch: BatchFetch,
}

impl BatchResultsReader {
    /// `None` for an encoding that it cannot read.
    pub fn new(encoding: Option<&HeaderValue>, policy: Arc<Policy>) -> Option<Self> {
        let (parser, lease, fetch) = Default::default();
        Some(Self { parser, decoder: Some(ContentDecoder::new(encoding)?), lease, policy, fetch })
    }

    pub fn push(&mut self, chunk: &[u8], budget: &Arc<Budget>) {
        let Self { parser, decoder, lease, policy, fetch } = self;
        let take = |plain: &[u8]| {
            parser.push(plain, &mut |result| fetch.add(&result, &policy.prices));
            if !budget.resize(lease, parser.held().saturating_sub(ALLOWANCE)) {
                parser.discard();
                *lease = Lease::default();
            }
            Ok(())
        };
        decoder.take_if(|decoder| decoder.push(chunk, take).is_err());
    }

    /// With the reason why any result could not be read.
    pub fn finish(self, has_all_bytes: bool) -> (BatchFetch, Option<Uninspected>) {
        let Self { mut parser, decoder, policy, mut fetch, .. } = self;
        if has_all_bytes {
            parser.end_line(&mut |result| fetch.add(&result, &policy.prices));
        }
        let unreadable = parser.unreadable.or(decoder.is_none().then_some(Unreadable::Malformed));
        (fetch.is_complete, fetch.prices) =
            (has_all_bytes && unreadable.is_none(), policy.price_label.clone());
        (fetch, unreadable.map(reason))
    }
}
