//! Strings as JSON writes them, and the undoing of their escapes.

use std::borrow::Cow;

use super::{Error, Result};
use crate::basics::simd;

/// What stands between the quotes of a string. The scanner has checked the form of its escapes.
#[derive(Clone, Copy)]
pub struct Quoted<'a> {
    pub(super) text: &'a str,
    pub(super) has_escapes: bool,
}

impl<'a> Quoted<'a> {
    /// The string that the text stands for. Fails on half a surrogate pair, which no Rust string can hold.
    #[inline]
    pub fn unescaped(self) -> Result<Cow<'a, str>> {
        if self.has_escapes {
            unescape(self.text).map(Cow::Owned).ok_or(Error::Unexpected)
        } else {
            Ok(self.text.into())
        }
    }
}

fn unescape(text: &str) -> Option<String> {
    let (mut plain, mut start) = (String::with_capacity(text.len()), 0);
    for backslash in simd::find_all(text, b'\\') {
        // It is a part of the last escape.
        if backslash < start {
            continue;
        }
        plain.push_str(&text[start..backslash]);
        let mut chars = text[backslash + 1..].chars();
        plain.push(match chars.next()? {
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'u' => take_code(&mut chars)?,
            itself => itself,
        });
        start = text.len() - chars.as_str().len();
    }
    Some(plain + &text[start..])
}

/// Reads what follows `\u`: a character as four hexadecimal digits, or as two such escapes in UTF-16.
fn take_code(chars: &mut std::str::Chars) -> Option<char> {
    let mut take_unit = |lead: &str| {
        let (digits, rest) = chars.as_str().strip_prefix(lead)?.split_at_checked(4)?;
        *chars = rest.chars();
        u16::from_str_radix(digits, 16).ok()
    };
    let first = take_unit("")?;
    char::from_u32(first.into()).or_else(|| char::decode_utf16([first, take_unit("\\u")?]).next()?.ok())
}
