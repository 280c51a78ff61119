//! Reads a response from the side, chunk by chunk, into a [`Summary`].

use super::{
    ApiError, Summary,
    json::{Document, Error, Kind},
    sse::Splitter,
    stream::Fold,
};

/// Why a summary lacks some or all of its response.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    Malformed,
    TooLarge,
}

pub struct Tap {
    format: Format,
    fold: Fold,
    shed: bool,
}

enum Format {
    Json(Vec<u8>),
    Stream(Splitter),
}

impl Tap {
    pub fn json() -> Self {
        Self::new(Format::Json(Vec::new()))
    }

    pub fn stream() -> Self {
        Self::new(Format::Stream(Splitter::default()))
    }

    fn new(format: Format) -> Self {
        Self { format, fold: Fold::default(), shed: false }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        match &mut self.format {
            Format::Stream(splitter) => splitter.push(chunk, &mut self.fold),
            Format::Json(_) if self.shed => {}
            Format::Json(text) => text.extend_from_slice(chunk),
        }
    }

    /// The response has ended, and was not cut off.
    pub fn finish(&mut self) {
        let Format::Json(text) = &mut self.format else { return };
        let text = std::mem::take(text);
        if self.shed {
            return;
        }
        let summary = &mut self.fold.summary;
        match Document::parse(&text) {
            Ok(document) if document.root().kind() == Kind::Object => {
                summary.absorb_message(document.root());
                summary.error = document.root().given("error").map(ApiError::read);
                summary.complete = summary.error.is_none();
            }
            Err(Error::TooManyValues) => self.shed = true,
            _ => self.fold.malformed = true,
        }
    }

    pub fn summary(&self) -> &Summary {
        &self.fold.summary
    }

    pub fn unreadable(&self) -> Option<Unreadable> {
        if self.shed || self.fold.summary.overflowed {
            Some(Unreadable::TooLarge)
        } else {
            self.fold.malformed.then_some(Unreadable::Malformed)
        }
    }

    /// The bytes that it has copied and still needs.
    pub fn held(&self) -> usize {
        match &self.format {
            Format::Json(text) => text.len(),
            Format::Stream(splitter) => splitter.held() + self.fold.held(),
        }
    }

    /// Frees what it holds. A stream loses the event in hand, a JSON response everything.
    pub fn shed(&mut self) {
        self.shed = true;
        self.fold.drop_inputs();
        match &mut self.format {
            Format::Json(text) => *text = Vec::new(),
            Format::Stream(splitter) => splitter.drop_event(),
        }
    }
}
