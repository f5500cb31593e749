//! Finds the end of a collection that has no white space, as the engines write it, and checks its syntax.
//!
//! It goes a [`Window`] at a time. Each kind of byte is a row of bits, so that one operation checks a rule of the
//! grammar at all 64 places:
//!
//! ```text
//! bytes     {"a":[1,"b"]}
//! strings   .11.....11...
//! starts    11...11.1....
//! ```
//!
//! It only ever says yes. Whatever it does not accept, the [`Scanner`] reads token by token, and says what is wrong.

use super::Scanner;
use crate::basics::simd::{Bits, Window, positions};

/// A curly bracket has this bit, and otherwise equals the square one.
const CURLY: u8 = 0x20;
/// The control characters are the bytes that have no other bits than these.
const CONTROL: u8 = 0x1f;
/// The value of [`Check::open`] outside any collection.
const NONE_OPEN: u64 = 1;

/// The length of the collection at the start of `text`, if it is valid, compact and fewer than 64 levels deep.
pub fn length(text: &str) -> Option<usize> {
    // The collection itself stands where a value is due.
    let mut check = Check { text, open: NONE_OPEN, after_separator: Shift(1), ..Check::default() };
    loop {
        if let Progress::Ends(length) = check.next_window()? {
            return Some(length);
        }
    }
}

/// How far the collection reaches, after a window that is valid.
enum Progress {
    GoesOn,
    /// With its length.
    Ends(usize),
}

/// What one window hands on to the next.
#[derive(Default)]
struct Check<'a> {
    text: &'a str,
    /// Where the window starts.
    offset: usize,
    /// Below a leading one, a bit for each open collection, the innermost lowest. It is set for an object.
    open: u64,
    in_escape: bool,
    in_string: bool,
    in_key: bool,
    after_opening: Shift,
    after_separator: Shift,
    after_scalar: Shift,
    before_key: Shift,
    after_key: Shift,
}

/// Moves a row of bits on by one byte, from window to window.
#[derive(Default)]
struct Shift(Bits);

/// What the brackets of a window make of it.
struct Nesting {
    /// The bytes whose innermost collection is an object. An opening bracket counts as inside its own.
    in_object: Bits,
    /// The bytes up to the bracket that closes the outermost collection.
    reach: Bits,
}

impl Check<'_> {
    /// `None` at a fault. A text that ends too early has one too, in the zeros that fill its last window.
    #[inline(always)]
    fn next_window(&mut self) -> Option<Progress> {
        let window = Window::new(self.text.as_bytes().get(self.offset..)?);
        let (all_quotes, backslashes) = (window.find(b'"'), window.find(b'\\'));
        let escaped = self.escaped(backslashes);
        let quotes = all_quotes & !escaped;
        // A string's bits run from its opening quote to the byte before its closing one.
        let strings = running_parity(quotes) ^ all_if(self.in_string);
        self.in_string = strings >> (Window::BYTES - 1) == 1;
        let outside = !(strings | quotes);
        let openings = window.find_ignoring(b'[', CURLY) & outside;
        let closings = window.find_ignoring(b']', CURLY) & outside;
        let (colons, commas) = (window.find(b':') & outside, window.find(b',') & outside);
        let scalars = outside & !(openings | closings | colons | commas);
        let controls = window.find_ignoring(0, CONTROL);
        let Nesting { in_object, reach } = self.nest(openings, closings)?;

        // Something starts after each colon, comma and opening bracket, and nowhere else. Only a collection is empty.
        let scalar_starts = scalars & !self.after_scalar.next(scalars);
        let starts = openings | (quotes & strings) | scalar_starts;
        let due = self.after_separator.next(colons | commas) | (self.after_opening.next(openings) & !closings);
        // In an object, what starts after the bracket or a comma is a string. Colons follow those, and nothing else.
        let keys = self.before_key.next((openings | commas) & in_object) & due;
        let key_ends = self.key_ends(keys, strings);
        let faults = (starts ^ due) | (keys & !quotes) | (colons ^ self.after_key.next(key_ends)) | controls;
        if faults & reach != 0 {
            return None;
        }
        for at in positions(scalar_starts & reach) {
            self.scalar(self.offset + at)?;
        }
        for at in positions(escaped & !(all_quotes | backslashes) & reach) {
            Scanner::at(self.text, self.offset + at).escape().ok()?;
        }
        let length = self.offset + reach.trailing_ones() as usize;
        self.offset += Window::BYTES;
        Some(if self.open == NONE_OPEN { Progress::Ends(length) } else { Progress::GoesOn })
    }

    /// The bytes that a backslash escapes.
    #[inline(always)]
    fn escaped(&mut self, backslashes: Bits) -> Bits {
        let mut escaped = Bits::from(self.in_escape);
        for at in positions(backslashes) {
            escaped |= (!escaped & 1 << at) << 1;
        }
        self.in_escape = (backslashes & !escaped) >> (Window::BYTES - 1) == 1;
        escaped
    }

    /// Follows the brackets. `None` if one closes the wrong kind of collection, or they nest too deeply.
    #[inline(always)]
    fn nest(&mut self, openings: Bits, closings: Bits) -> Option<Nesting> {
        // The places at which the innermost collection turns from an object into a list, or back.
        let mut turns = self.open & 1;
        for at in positions(openings | closings) {
            let is_curly = u64::from(self.text.as_bytes().get(self.offset + at)? & CURLY != 0);
            let before = self.open;
            if openings >> at & 1 == 1 {
                self.open = before.checked_mul(2)? | is_curly;
            } else if before & 1 == is_curly {
                self.open = before >> 1;
            } else {
                return None;
            }
            if self.open <= NONE_OPEN {
                return Some(Nesting {
                    in_object: running_parity(turns),
                    reach: Bits::MAX >> (Window::BYTES - 1 - at),
                });
            }
            turns ^= ((before ^ self.open) & 1) << at;
        }
        Some(Nesting { in_object: running_parity(turns), reach: Bits::MAX })
    }

    /// The closing quotes of the keys. Adding a key's first bit to its run of bits carries over to the next byte.
    #[inline(always)]
    fn key_ends(&mut self, keys: Bits, strings: Bits) -> Bits {
        let (sum, carries) = strings.carrying_add(keys, self.in_key);
        self.in_key = carries;
        sum & !strings
    }

    /// `None` unless a number, `true`, `false` or `null` stands at `start`, with nothing stuck to its end.
    #[inline(always)]
    fn scalar(&self, start: usize) -> Option<()> {
        let mut scanner = Scanner::at(self.text, start);
        scanner.token().ok()?;
        matches!(self.text.as_bytes().get(scanner.offset())?, b',' | b']' | b'}').then_some(())
    }
}

impl Shift {
    /// The bytes that follow those of `bits`.
    #[inline(always)]
    fn next(&mut self, bits: Bits) -> Bits {
        bits << 1 | std::mem::replace(&mut self.0, bits >> (Window::BYTES - 1))
    }
}

fn all_if(condition: bool) -> Bits {
    if condition { Bits::MAX } else { 0 }
}

/// Sets each bit that has an odd number of set bits at or below it.
fn running_parity(bits: Bits) -> Bits {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, distance| bits ^ bits << distance)
}
