#![no_main]

#[path = "../../tests/properties/oracle.rs"]
mod oracle;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    oracle::stream(text, &[1 + text.len() % 61, 1, 1 + text.len() % 7]);
    oracle::summary(ptc_gateway::internals::ResponseParser::json(), [text]);
});
