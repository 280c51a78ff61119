#![no_main]

#[path = "../../tests/properties/envelope_oracle.rs"]
mod envelope_oracle;
#[path = "../../tests/support/events.rs"]
mod events;

use envelope_oracle::Choices;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    envelope_oracle::restoring_undoes_hiding(&mut Choices(data.iter()));
    envelope_oracle::a_forged_envelope_does_no_harm(&mut Choices(data.iter()), data.get(40..).unwrap_or_default());
});
