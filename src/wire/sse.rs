//! Splits server-sent events out of chunks that are cut anywhere.
//!
//! This is the stream's fast path: the data of an event that is not needed is skipped in
//! place, without a copy or a parse. A property test compares it with the `sse-core` decoder.

use super::Name;

/// A buffer that one large event has grown past this is freed afterwards.
const KEPT_CAPACITY: usize = 1024;
const MAX_EVENT_NAME: usize = 64;

pub trait EventHandler {
    fn wants(&self, _event: &[u8]) -> bool {
        true
    }
    /// `event` is empty when the stream did not name it.
    fn on_event(&mut self, event: &str, data: &[u8]);
    /// One `data` line of an event that is not wanted.
    fn on_skipped_data(&mut self, _data: &[u8]) {}
    /// An event that was being skipped has a second name, so two have run together.
    fn on_missed_event(&mut self) {}
}

#[derive(Default)]
pub struct SseDecoder {
    /// The start of a line whose end has not come yet.
    partial: Vec<u8>,
    /// The rest of the current line is not needed.
    discarding: bool,
    after_return: bool,
    past_first_line: bool,
    event: Name,
    data: Vec<u8>,
    unwanted: bool,
}

impl SseDecoder {
    pub fn push(&mut self, mut chunk: &[u8], handler: &mut impl EventHandler) {
        while let Some(&first) = chunk.first() {
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                chunk = &chunk[1..];
                continue;
            }
            let end = match first {
                b'\n' => Some(0),
                _ => memchr::memchr2(b'\n', b'\r', chunk),
            };
            let Some(end) = end else {
                if !self.discarding {
                    self.partial.extend_from_slice(chunk);
                }
                return;
            };
            self.after_return = chunk[end] == b'\r';
            if self.discarding {
                self.discarding = false;
            } else if self.partial.is_empty() {
                self.line(&chunk[..end], handler);
            } else {
                let mut line = std::mem::take(&mut self.partial);
                line.extend_from_slice(&chunk[..end]);
                self.line(&line, handler);
            }
            chunk = &chunk[end + 1..];
        }
    }

    fn line(&mut self, mut line: &[u8], handler: &mut impl EventHandler) {
        if !std::mem::replace(&mut self.past_first_line, true) {
            line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        }
        if line.is_empty() {
            if !self.unwanted && !self.data.is_empty() {
                handler.on_event(&self.event, &self.data);
            }
            self.event.clear();
            self.data.clear();
            self.data.shrink_to(KEPT_CAPACITY);
            self.unwanted = false;
        } else if self.unwanted {
            if let Some(data) = line.strip_prefix(b"data:") {
                handler.on_skipped_data(data);
            } else if line.starts_with(b"event:") {
                handler.on_missed_event();
            }
        } else if let Some(name) = line.strip_prefix(b"event:") {
            let name = name.strip_prefix(b" ").unwrap_or(name);
            self.unwanted = name.len() > MAX_EVENT_NAME || !handler.wants(name);
            if !self.unwanted {
                self.event = Name::from_utf8_lossy(name);
            }
        } else if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        }
    }

    pub fn held(&self) -> usize {
        self.partial.len() + self.data.len()
    }

    /// Discards the current event, and goes on with the next.
    pub fn drop_event(&mut self) {
        self.discarding |= !self.partial.is_empty();
        self.unwanted = true;
        self.partial = Vec::new();
        self.data = Vec::new();
    }
}
