//! Strings as JSON writes them, and the undoing of their escapes.

use std::borrow::Cow;

use super::{Error, Result};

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

/// Goes byte by byte, since the stretches between the escapes of a policy or a script are short.
fn unescape(text: &str) -> Option<String> {
    // No escape is shorter than what it stands for.
    let mut plain = vec![0; text.len()];
    let (mut bytes, mut room) = (text.as_bytes().iter(), plain.iter_mut());
    while let Some(&byte) = bytes.next() {
        if byte != b'\\' {
            *room.next()? = byte;
            continue;
        }
        match *bytes.next()? {
            b'u' => {
                let mut chars = text.get(text.len() - bytes.len()..)?.chars();
                for byte in take_code(&mut chars)?.encode_utf8(&mut [0; 4]).bytes() {
                    *room.next()? = byte;
                }
                bytes = chars.as_str().as_bytes().iter();
            }
            letter => *room.next()? = meaning(letter),
        }
    }
    let length = text.len() - room.len();
    plain.truncate(length);
    String::from_utf8(plain).ok()
}

/// What a backslash and this letter stand for.
fn meaning(letter: u8) -> u8 {
    match letter {
        b'b' => 0x08,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        itself => itself,
    }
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
