//! Measures a string in place, 64 bytes at a time.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use super::Error;

pub(super) struct Scanned {
    /// The offset of the closing quote.
    pub close: usize,
    /// Half an emoji counts as three bytes, like the character that replaces it.
    pub decoded_len: usize,
    /// How many of its characters are digits or one of `,:;"<=>{|}`. `None` for a short string with no escape.
    pub marks: Option<usize>,
}

/// Remembers where strings may end in the last 64 bytes that it looked at. Keys, ids and type names are
/// short and have no escapes, so one look serves several of them.
#[derive(Default)]
pub(super) struct Scanner {
    window: usize,
    stops: u64,
}

impl Scanner {
    /// `start` is just past the opening quote, and past that of every earlier call.
    #[inline(always)]
    pub fn scan<S: Simd>(&mut self, simd: S, text: &[u8], start: usize) -> Result<Scanned, Error> {
        let mut stops = self.stops.unbounded_shr((start - self.window) as u32);
        if stops == 0
            && let Some(window) = text.get(start..start + 64)
        {
            let bytes = u8x64::from_slice(simd, window);
            stops = (bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_lt(b' ')).to_bitmask();
            *self = Self { window: start, stops };
        }
        let length = stops.trailing_zeros() as usize;
        if stops != 0 && text.get(start + length) == Some(&b'"') {
            return Ok(Scanned { close: start + length, decoded_len: length, marks: None });
        }
        scan_any(simd, text, start)
    }
}

/// A function of its own, so that its loop has the registers to itself.
#[inline(never)]
fn scan_any<S: Simd>(simd: S, text: &[u8], start: usize) -> Result<Scanned, Error> {
    simd.vectorize(
        #[inline(always)]
        || scan_blocks(simd, text, start),
    )
}

#[inline(always)]
fn scan_blocks<S: Simd>(simd: S, text: &[u8], start: usize) -> Result<Scanned, Error> {
    let (mut block, mut carry, mut escapes, mut marks) = (start, 0, 0, 0);
    let mut unicode = UnicodeEscapes::default();
    loop {
        let mut whole_blocks = text[block..].as_chunks::<64>().0.iter();
        // Most blocks need no second look.
        let masks = loop {
            let Some(bytes) = whole_blocks.next() else {
                // Zeros are control characters, so an unclosed string fails at the text's end.
                let mut padded = [0; 64];
                padded[..text.len() - block].copy_from_slice(&text[block..]);
                break Masks::of(simd, &padded, &mut carry);
            };
            let masks = Masks::of(simd, bytes, &mut carry);
            if masks.stops | masks.rare != 0 {
                break masks;
            }
            escapes += masks.escaped.count_ones() as usize;
            marks += masks.marks.count_ones() as usize;
            block += 64;
        };

        let inside = masks.stops.wrapping_sub(1) & !masks.stops;
        escapes += (masks.escaped & inside).count_ones() as usize;
        marks += (masks.marks & inside).count_ones() as usize;
        let mut rare = masks.rare & inside;
        while rare != 0 {
            unicode.check(text, block + rare.trailing_zeros() as usize)?;
            rare &= rare - 1;
        }
        if masks.stops != 0 {
            let close = block + masks.stops.trailing_zeros() as usize;
            return match text.get(close) {
                Some(b'"') => Ok(Scanned {
                    close,
                    decoded_len: close - start - escapes - unicode.saved,
                    marks: Some(marks + unicode.marks - unicode.hex_digits),
                }),
                _ => Err(Error::Syntax {
                    offset: close,
                    expected: "a closing quote; line breaks and tabs in a string need escapes",
                }),
            };
        }
        block += 64;
    }
}

/// `start` is just past the opening quote of a string that has been scanned.
pub(super) fn count_marks(text: &[u8], start: usize) -> usize {
    let scanned = dispatch!(Level::new(), simd => scan_blocks(simd, text, start));
    scanned.ok().and_then(|string| string.marks).expect("the index has checked every string")
}

/// A bit for each of 64 bytes.
struct Masks {
    /// Quotes that are not escaped, and control characters.
    stops: u64,
    escaped: u64,
    /// Escapes other than `\"`, `\\` and `\n`.
    rare: u64,
    marks: u64,
}

impl Masks {
    /// `carry` is 1 when a block ends on a backslash that escapes the next block's first byte.
    #[inline(always)]
    fn of<S: Simd>(simd: S, bytes: &[u8; 64], carry: &mut u64) -> Self {
        let bytes = u8x64::from_slice(simd, bytes);
        let quotes = bytes.simd_eq(b'"').to_bitmask();
        let backslashes = bytes.simd_eq(b'\\').to_bitmask();
        let escaped = find_escaped(backslashes, carry);
        let ranges = (bytes - b'0').simd_le(b'>' - b'0') | (bytes - b'{').simd_le(b'}' - b'{');
        Self {
            stops: (quotes & !escaped) | bytes.simd_lt(b' ').to_bitmask(),
            escaped,
            rare: escaped & !(quotes | backslashes | bytes.simd_eq(b'n').to_bitmask()),
            marks: (ranges | bytes.simd_eq(b',')).to_bitmask() | quotes,
        }
    }
}

/// The bytes that follow an odd run of backslashes.
///
/// Subtracting borrows along each run, and the odd bits make the result tell runs of odd and
/// even length apart wherever they start. The method is simdjson's.
#[inline(always)]
fn find_escaped(backslashes: u64, carry: &mut u64) -> u64 {
    const ODD_BITS: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    let starters = backslashes & !*carry;
    let runs = ((starters << 1) | ODD_BITS).wrapping_sub(starters) ^ ODD_BITS;
    let escaped = runs ^ (backslashes | *carry);
    *carry = (runs & backslashes) >> 63;
    escaped
}

/// What a string's `\u` escapes change in its counts.
#[derive(Default)]
struct UnicodeEscapes {
    /// How much shorter they make the decoded string, besides their backslashes.
    saved: usize,
    /// Those that stand for a mark, and the decimal digits in all of them, which are none.
    marks: usize,
    hex_digits: usize,
    /// Where the `u` of a low surrogate would complete the high one just seen.
    pair_at: usize,
}

impl UnicodeEscapes {
    /// Checks an escape other than `\"`, `\\` and `\n`. `at` is just past its backslash.
    #[inline]
    fn check(&mut self, text: &[u8], at: usize) -> Result<(), Error> {
        let unit = match text[at] {
            b'/' | b'b' | b'f' | b'r' | b't' => return Ok(()),
            b'u' => code_unit(&text[at + 1..]),
            _ => None,
        };
        let decoded = match unit {
            Some(..0x80) => 1,
            Some(0x80..0x800) => 2,
            Some(0xD800..0xDC00) => {
                self.pair_at = at + 6;
                3
            }
            Some(0xDC00..0xE000) if at == self.pair_at => 1,
            Some(_) => 3,
            None => {
                return Err(Error::Syntax { offset: at, expected: "a valid escape" });
            }
        };
        self.saved += 5 - decoded;
        self.hex_digits += text[at + 1..][..4].iter().filter(|digit| digit.is_ascii_digit()).count();
        self.marks +=
            usize::from(matches!(unit.and_then(char::from_u32), Some('0'..='>' | '{'..='}' | ',' | '"')));
        Ok(())
    }
}

/// The four hex digits after `\u`.
fn code_unit(text: &[u8]) -> Option<u32> {
    text.get(..4)?.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
}
