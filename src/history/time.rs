//! Times as the database holds them: microseconds since 1970, UTC.

use jiff::Timestamp;

pub const HOUR: i64 = 3_600_000_000;
pub const DAY: i64 = 24 * HOUR;
/// A midnight in the year 9000, which stands for a period without an end.
pub const END: i64 = 2_567_000 * DAY;

pub fn now() -> i64 {
    micros(Timestamp::now())
}

pub fn micros(time: Timestamp) -> i64 {
    time.as_microsecond().clamp(0, END)
}

pub fn timestamp(micros: i64) -> Timestamp {
    Timestamp::from_microsecond(micros.clamp(0, END)).expect("the range is within that of a timestamp")
}

pub fn floor(time: i64, unit: i64) -> i64 {
    time - time.rem_euclid(unit)
}
