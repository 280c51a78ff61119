#![no_main]

#[path = "../../tests/properties/oracle.rs"]
mod oracle;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    oracle::repairs(text);
});
