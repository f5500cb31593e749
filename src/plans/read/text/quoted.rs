//! Strings as Go's `%q` prints them.

use std::borrow::Cow;

/// The string at the start of `text`, and what follows it.
pub fn split(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let inside = text.strip_prefix('"')?;
    let (plain, special) = inside.split_at(memchr::memchr2(b'"', b'\\', inside.as_bytes())?);
    match special.strip_prefix('"') {
        Some(after) => Some((plain.into(), after)),
        None => split_escaped(inside).map(|(value, after)| (value.into(), after)),
    }
}

/// The same after the opening quote of a string that has escapes.
fn split_escaped(mut rest: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    loop {
        let (plain, special) = rest.split_at(memchr::memchr2(b'"', b'\\', rest.as_bytes())?);
        if let Some(after) = special.strip_prefix('"') {
            return Some((value + plain, after));
        }
        let mut chars = special[1..].chars();
        let letter = chars.next()?;
        let digits = match letter {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => 0,
        };
        let (code, after) = chars.as_str().split_at_checked(digits)?;
        value.push_str(plain);
        value.push(match letter {
            'a' => '\u{7}',
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\u{b}',
            'x' | 'u' | 'U' => char::from_u32(u32::from_str_radix(code, 16).ok()?)?,
            other => other,
        });
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_are_undone_and_a_cut_string_is_none() {
        let (value, rest) = super::split(r#""a\"\\\n\x1b\u00a0\U0001f680" -> "b""#).unwrap();
        assert_eq!((&*value, rest), ("a\"\\\n\u{1b}\u{a0}🚀", r#" -> "b""#));
        assert_eq!(super::split(r#""a\""#), None);
    }
}
