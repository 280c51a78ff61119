//! Parses a copy of a Message Batch's results, which are JSON lines, one result at a time.

use super::{ResponseSummary, Unreadable, json::Document};

#[derive(Default)]
pub struct BatchResultsParser {
    /// The start of a line whose end has not come yet.
    partial: Vec<u8>,
    /// The rest of the current line is not kept.
    discarding: bool,
    /// Why a result, or its usage, was missed.
    pub unreadable: Option<Unreadable>,
}

impl BatchResultsParser {
    /// `take` gets the message of each result that has succeeded. The others cost nothing.
    pub fn push(&mut self, mut chunk: &[u8], take: &mut impl FnMut(ResponseSummary)) {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            self.hold(&chunk[..end]);
            self.end_line(take);
            chunk = &chunk[end + 1..];
        }
        self.hold(chunk);
    }

    fn hold(&mut self, part: &[u8]) {
        if !self.discarding {
            self.partial.extend_from_slice(part);
        }
    }

    /// Also for the last line, which need not end in a line break.
    pub fn end_line(&mut self, take: &mut impl FnMut(ResponseSummary)) {
        self.discarding = false;
        let line = std::mem::take(&mut self.partial);
        if !line.trim_ascii().is_empty() && read(&line, take).is_none() {
            self.unreadable = Some(Unreadable::Malformed);
        }
    }

    pub fn held(&self) -> usize {
        self.partial.len()
    }

    /// Gives up the current line, and goes on with the next.
    pub fn discard(&mut self) {
        (self.partial, self.discarding, self.unreadable) = (Vec::new(), true, Some(Unreadable::TooLarge));
    }
}

fn read(line: &[u8], take: &mut impl FnMut(ResponseSummary)) -> Option<()> {
    let document = Document::parse(line).ok()?;
    let [kind, message] = document.root().get("result")?.fields(["type", "message"]);
    if kind?.is("succeeded") {
        let mut summary = ResponseSummary { complete: true, ..ResponseSummary::default() };
        summary.merge_message(message?);
        // Its `service_tier` need not say so.
        summary.usage.as_mut()?.terms.batch = true;
        take(summary);
    }
    Some(())
}
