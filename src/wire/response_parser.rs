//! Parses a copy of a response, chunk by chunk, into a [`ResponseSummary`].

use serde::de::IgnoredAny;

use super::{
    ApiError, ContentDigests, ResponseSummary,
    json::{Document, Error, Kind},
    sse::SseDecoder,
    stream::StreamAccumulator,
};

/// Why a summary lacks some or all of its response.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    Malformed,
    TooLarge,
}

pub struct ResponseParser {
    framing: Framing,
    accumulator: StreamAccumulator,
    discard: bool,
    is_truncated: bool,
}

enum Framing {
    Json(Vec<u8>),
    Stream(SseDecoder),
}

impl ResponseParser {
    pub fn json() -> Self {
        Self::new(Framing::Json(Vec::new()))
    }

    pub fn stream() -> Self {
        Self::new(Framing::Stream(SseDecoder::default()))
    }

    fn new(framing: Framing) -> Self {
        Self { framing, accumulator: StreamAccumulator::default(), discard: false, is_truncated: false }
    }

    /// Has it read the format of `/v1/chat/completions`.
    pub fn expect_chat(&mut self) {
        self.accumulator.is_chat = true;
    }

    /// Has it work out the [`digests`](Self::digests) of all that it is given from now on.
    pub fn keep_digests(&mut self) {
        self.accumulator.digests = Some(Box::default());
    }

    pub fn digests(&self) -> Option<&ContentDigests> {
        self.accumulator.digests.as_deref()
    }

    pub fn push(&mut self, chunk: &[u8]) {
        match &mut self.framing {
            Framing::Stream(decoder) => decoder.push(chunk, &mut self.accumulator),
            Framing::Json(_) if self.discard => {}
            Framing::Json(text) => text.extend_from_slice(chunk),
        }
    }

    /// The response has ended, and its connection did not fail.
    pub fn finish(&mut self) {
        let Framing::Json(text) = &mut self.framing else { return };
        let text = std::mem::take(text);
        if self.discard {
            return;
        }
        match Document::parse(&text) {
            Ok(document) if document.root().kind() == Kind::Object => {
                self.accumulator.merge_message(document.root());
                let summary = &mut self.accumulator.summary;
                summary.error = document.root().given("error").map(ApiError::read);
                summary.complete = summary.error.is_none();
            }
            Err(Error::TooManyValues) => self.discard = true,
            Err(_) if ends_early(&text) => self.is_truncated = true,
            _ => self.accumulator.malformed = true,
        }
    }

    /// Only the request says so, so this marks the usage that has come so far.
    pub fn bill_to_customer(&mut self) {
        let ResponseSummary { usage, superseded, .. } = &mut self.accumulator.summary;
        let earlier = superseded.iter_mut().flat_map(|message| &mut message.usage);
        usage.iter_mut().chain(earlier).for_each(|usage| usage.terms.customer = true);
    }

    pub fn summary(&self) -> &ResponseSummary {
        &self.accumulator.summary
    }

    pub fn into_summary(self) -> ResponseSummary {
        self.accumulator.summary
    }

    /// Whether it was JSON that stops short of its end.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    pub fn unreadable(&self) -> Option<Unreadable> {
        if self.discard || self.accumulator.summary.overflowed {
            Some(Unreadable::TooLarge)
        } else {
            self.accumulator.malformed.then_some(Unreadable::Malformed)
        }
    }

    /// The bytes that it has copied and still needs.
    pub fn held(&self) -> usize {
        match &self.framing {
            Framing::Json(text) => text.len(),
            Framing::Stream(decoder) => decoder.held() + self.accumulator.held(),
        }
    }

    /// Frees what it holds. A stream loses its current event, a JSON response everything.
    pub fn discard(&mut self) {
        self.discard = true;
        self.accumulator.drop_inputs();
        match &mut self.framing {
            Framing::Json(text) => *text = Vec::new(),
            Framing::Stream(decoder) => decoder.drop_event(),
        }
    }
}

fn ends_early(text: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}
