//! Measures the output in a stream's deltas without parsing them. A stream that is cut never reports those
//! tokens, so their bytes are all that is known.

use memchr::{memchr_iter, memchr2};

/// About the UTF-8 bytes of output since a stream last reported its usage.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StreamedOutput {
    /// Text and thinking.
    pub prose: u64,
    /// The input of calls and scripts.
    pub code: u64,
}

impl StreamedOutput {
    /// `data` is that of a `content_block_delta`.
    pub(super) fn add(&mut self, data: &[u8]) {
        for colon in memchr_iter(b':', data) {
            let (key, value) = data.split_at(colon);
            let bytes = match key {
                _ if key.ends_with(b"\"text\"") || key.ends_with(b"\"thinking\"") => &mut self.prose,
                _ if key.ends_with(b"\"partial_json\"") => &mut self.code,
                _ => continue,
            };
            *bytes += value[1..].trim_ascii_start().strip_prefix(b"\"").map_or(0, decoded_len);
            return;
        }
    }
}

/// Up to the closing quote. A `\uXXXX` counts as three bytes, which most such characters take.
fn decoded_len(mut text: &[u8]) -> u64 {
    let mut length = 0;
    while let Some(stop) = memchr2(b'"', b'\\', text) {
        let (escape, decoded) = match text[stop..] {
            [b'"', ..] => return length + stop as u64,
            [_, b'u', ..] => (6, 3),
            _ => (2, 1),
        };
        length += stop as u64 + decoded;
        text = text.get(stop + escape..).unwrap_or_default();
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_output_counts_however_an_event_is_spelled() {
        for (delta, prose, code) in [
            (r#"{"type":"text_delta","text":"a \"text\": \\"}    "#, 11, 0),
            (r#"{"text": "\ud55c한\n", "type": "text_delta"}"#, 7, 0),
            (r#"{"type":"thinking_delta","thinking":"Hm"}"#, 2, 0),
            (r#"{"type":"input_json_delta","partial_json":"{\"a\""}"#, 0, 4),
            (r#"{"type":"signature_delta","signature":"EqQBCgIYAhIM"}"#, 0, 0),
            (r#"{"type":"citations_delta","citation":{"cited_text":"From a page"}}"#, 0, 0),
        ] {
            let mut output = StreamedOutput::default();
            output.add(format!(r#"{{"type":"content_block_delta","index":0,"delta":{delta}}}"#).as_bytes());
            assert_eq!(output, StreamedOutput { prose, code }, "{delta}");
        }
    }
}
