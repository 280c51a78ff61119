//! Undoes a response's `content-encoding`. The gateway asks for `identity`, but a middlebox may compress all the same.

use std::io::{self, Write};

use flate2::write::MultiGzDecoder;
use http::HeaderValue;

use crate::body::is_gzip;

/// Deflate expands at most a thousandfold, so this much input yields about a megabyte at most.
const GZIP_STEP: usize = 1024;

pub(super) struct ContentDecoder(Option<Box<MultiGzDecoder<Vec<u8>>>>);

impl ContentDecoder {
    /// `None` for an encoding that it cannot read.
    pub fn new(encoding: Option<&HeaderValue>) -> Option<Self> {
        Some(Self(is_gzip(encoding)?.then(|| Box::new(MultiGzDecoder::new(Vec::new())))))
    }

    pub fn push(&mut self, chunk: &[u8], mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let Some(gunzip) = &mut self.0 else { return take(chunk) };
        chunk.chunks(GZIP_STEP).try_for_each(|step| {
            gunzip.write_all(step)?;
            gunzip.flush()?;
            take(&std::mem::take(gunzip.get_mut()))
        })
    }
}
