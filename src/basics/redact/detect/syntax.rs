//! The pieces of syntax that scripts, YAML and JSON have around a value: signs, quotes, anchors and indents.

use std::ops::Range;

use super::values;

pub const BLANKS: [char; 2] = [' ', '\t'];
/// A name is not sought further than this from its line's start, from its sign, or from the name before it.
pub const MAX_GAP: usize = 200;

/// The text after a name and its closing quote.
pub fn after_name<'t>(text: &'t str, name: &Range<usize>) -> &'t str {
    text[name.end..].trim_start_matches(['\\', '"', '\'', ']'])
}

/// The sign that follows a name, and the text from its value on.
pub fn after_sign<'t>(text: &'t str, name: &Range<usize>) -> Option<(&'static str, &'t str)> {
    let at_sign = after_name(text, name).trim_start_matches(BLANKS);
    let sign = ["=>", ":=", ":-", "==", "::", "=", ":"].into_iter().find(|sign| at_sign.starts_with(sign))?;
    let rest = at_sign[sign.len()..].trim_start_matches(BLANKS);
    Some((sign, if sign == ":" { without_properties(rest) } else { rest }))
}

/// A value of YAML without the anchor or the standard tag in front of it, as in `&name value` and `!!str value`.
pub fn without_properties(mut value: &str) -> &str {
    while let Some(property) = value.strip_prefix('&').or_else(|| value.strip_prefix("!!")) {
        let rest = property.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
        let next = rest.trim_start_matches(BLANKS);
        // A word that ends its line may be a password that starts with such a sign.
        if next.len() == rest.len() || next.starts_with(['#', '\r', '\n']) {
            break;
        }
        value = next;
    }
    value
}

pub fn is_quoted(rest: &str) -> bool {
    rest.starts_with(['"', '\'']) || rest.starts_with("\\\"")
}

/// `!Ref Token` or `*token` in YAML.
pub fn is_tag_or_alias(line: &str) -> bool {
    let first_word = line.strip_prefix(['!', '*', '&']).and_then(|rest| rest.split([' ', '_', '-']).next());
    first_word.is_some_and(values::is_word)
}

/// How far a name is indented, if it is the first thing on its line.
pub fn indent_of(text: &str, start: usize) -> Option<usize> {
    let lead = text[..start].bytes().rev().take(MAX_GAP).take_while(|byte| b" \t-\"'".contains(byte)).count();
    let before = &text[..start - lead];
    (before.is_empty() || before.ends_with('\n')).then_some(lead)
}

/// What stands between the quotes at the start of `rest`, which is at `start` in the text.
pub fn quoted(rest: &str, start: usize) -> Range<usize> {
    let quote = ["'''", "\"\"\"", "\\\"", "'"].into_iter().find(|quote| rest.starts_with(quote)).unwrap_or("\"");
    let inside = &rest.as_bytes()[quote.len()..];
    let mut length = 0;
    while length < inside.len() && inside[length] != b'\n' && !inside[length..].starts_with(quote.as_bytes()) {
        length += if inside[length..].starts_with(b"\\\"") || inside[length..].starts_with(b"\\\\") { 2 } else { 1 };
    }
    start + quote.len()..start + quote.len() + length
}
