#![no_main]

#[path = "../../tests/properties/oracle.rs"]
mod oracle;

// Zero bytes divide the input into a start and its endings, so that the requests share a prefix.
libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut parts = text.split(|&byte| byte == 0);
    let start = parts.next().unwrap_or_default();
    let requests: Vec<_> = parts.take(3).map(|ending| [start, ending].concat()).collect();
    oracle::prefixes(requests.iter().chain(&requests).map(Vec::as_slice));
});
