//! Finds the value that follows a secret name in a text: in a script, YAML, JSON, a query or a sentence.

use std::ops::Range;

use super::{Secrecy, values};

const BLANKS: [char; 2] = [' ', '\t'];
/// A name is not sought further than this from its line's start, from its sign, or from the name before it.
const MAX_GAP: usize = 200;

/// The secret values that follow `names`, which are in order.
pub fn find(text: &str, names: &[(Range<usize>, Secrecy)]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // A harmless value, such as a URL, can hold a secret one. Going just one level in keeps the search linear.
    let (mut done, mut harmless_end) = (0, 0);
    for (name, secrecy) in names {
        let Some((value, is_literal)) = (name.start >= done).then(|| value_after(text, name)).flatten() else {
            continue;
        };
        // In a text, a word after `secret` is seldom the name of one.
        let secrecy = if &text[name.clone()] == "secret" && is_literal { Secrecy::Sure } else { *secrecy };
        let is_secret = secrecy.covers(&text[value.clone()]) && (is_literal || !is_prose_or_code(&text[value.clone()]));
        if is_secret || name.start < harmless_end {
            done = value.end;
        } else {
            harmless_end = value.end;
        }
        found.extend(is_secret.then_some(value));
    }
    found
}

/// The value after a name, and whether its syntax makes it a literal. Otherwise it may be prose or code.
fn value_after(text: &str, name: &Range<usize>) -> Option<(Range<usize>, bool)> {
    let after_name = text[name.end..].trim_start_matches(['\\', '"', '\'', ']']);
    let at_sign = after_name.trim_start_matches(BLANKS);
    let sign = ["=>", ":=", "==", "::", "=", ":"].into_iter().find(|sign| at_sign.starts_with(sign))?;
    let rest = at_sign[sign.len()..].trim_start_matches(BLANKS);
    let start = text.len() - rest.len();
    let is_tight = rest.len() + sign.len() == after_name.len();
    let indent = indent_of(text, name.start);
    let span = |length: usize| start..start + length;
    match sign {
        "==" | "::" => None,
        // An empty value is followed by the next word of a command.
        "=" if !is_tight && at_sign.len() == after_name.len() && indent.is_none() => None,
        _ if rest.starts_with(['"', '\'']) || rest.starts_with("\\\"") => Some((quoted(rest, start), true)),
        _ if rest.starts_with(['{', '[', '(', '`', '<']) && !is_tight => None,
        "=" if is_tight => Some((span(bare_length(rest)), !is_call(rest) && !rest.starts_with('`'))),
        // An ARN, an image or a scope has colons without blanks.
        ":" if is_tight => {
            let is_set_apart = !text[..name.start].ends_with([':', '/']);
            let value = is_set_apart.then(|| span(bare_length(rest)))?;
            Some((value.clone(), false)).filter(|_| values::looks_generated(&text[value]))
        }
        ":" if indent.is_some() && rest.starts_with(['|', '>']) => Some((block(rest, start, indent?), true)),
        _ if indent.is_some() => {
            let line = rest.lines().next().unwrap_or_default();
            let line = line.split(" #").next().unwrap_or_default().trim_end();
            let is_phrase = text[name.clone()].to_ascii_lowercase().contains("pass") && text.contains('\n');
            if is_code(line)
                || line.starts_with(['!', '*', '&']) && values::is_word(line[1..].split([' ', '_', '-']).next()?)
            {
                None
            } else if is_phrase || !line.contains(' ') {
                Some((span(line.len()), true))
            } else {
                Some((span(bare_length(rest)), false))
            }
        }
        _ => Some((span(bare_length(rest)), false)),
    }
}

/// How far a name is indented, if it is the first thing on its line.
fn indent_of(text: &str, start: usize) -> Option<usize> {
    let lead = text[..start].bytes().rev().take(MAX_GAP).take_while(|byte| b" \t-\"'".contains(byte)).count();
    let before = &text[..start - lead];
    (before.is_empty() || before.ends_with('\n')).then_some(lead)
}

/// What stands between the quotes at the start of `rest`, which is at `start` in the text.
fn quoted(rest: &str, start: usize) -> Range<usize> {
    let quote = if rest.starts_with('\\') { &rest[..2] } else { &rest[..1] };
    let inside = &rest.as_bytes()[quote.len()..];
    let mut length = 0;
    while length < inside.len() && inside[length] != b'\n' && !inside[length..].starts_with(quote.as_bytes()) {
        length += if inside[length..].starts_with(b"\\\"") || inside[length..].starts_with(b"\\\\") { 2 } else { 1 };
    }
    start + quote.len()..start + quote.len() + length
}

/// The length of a value without quotes. A password can hold any sign, so one ends it only where no more of it follows.
fn bare_length(rest: &str) -> usize {
    let ends_at = |(index, byte): &(usize, u8)| {
        let after = &rest.as_bytes()[index + 1..];
        let word = after.iter().take(MAX_GAP).take_while(|it| it.is_ascii_alphanumeric() || b"_-.".contains(it));
        match byte {
            b';' | b'&' | b',' => {
                after.first().is_none_or(|it| b" \r\n\"&".contains(it)) || {
                    let length = word.count();
                    length > 0 && matches!(after.get(length), Some(b'=' | b' '))
                }
            }
            b'"' | b'\'' | b'`' => *index > 0 && !after.first().is_some_and(u8::is_ascii_alphanumeric),
            b'\\' => after.starts_with(b"\"") || after.starts_with(b"n"),
            _ => byte.is_ascii_whitespace(),
        }
    };
    rest.bytes().enumerate().find(ends_at).map_or(rest.len(), |(index, _)| index)
}

/// The lines of a YAML block that are indented more than its name. `rest` starts at the block's sign.
fn block(rest: &str, start: usize, indent: usize) -> Range<usize> {
    let mut lines = rest.split_inclusive('\n');
    let head = lines.next().unwrap_or_default().len();
    let is_inside = |line: &&str| line.trim().is_empty() || line.len() - line.trim_start().len() > indent;
    let body = &rest[head..head + lines.take_while(is_inside).map(str::len).sum::<usize>()];
    let first = start + head + body.len() - body.trim_start().len();
    first..first + body.trim().len()
}

fn is_prose_or_code(value: &str) -> bool {
    let words = value.trim_end_matches(['.', ':', ')', '!', '?']);
    let is_name = words.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_'".contains(&byte));
    (is_name && !values::looks_generated(words)) || words.len() < 6 || value.starts_with('`') || is_code(value)
}

/// A call, an index, or a path through objects such as `random_password.db.result`.
fn is_code(value: &str) -> bool {
    let is_step = |step: &str| {
        step.starts_with(|c: char| c.is_ascii_lowercase())
            && step.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let path = value.trim_end_matches([',', ';']);
    is_call(value) || (path.contains('.') && path.split('.').all(is_step) && !values::looks_generated(path))
}

fn is_call(value: &str) -> bool {
    let callee = value.bytes().take(MAX_GAP).take_while(|byte| byte.is_ascii_alphabetic() || b"_.".contains(byte));
    let (callee, rest) = value.split_at(callee.count());
    let opens_argument = || rest[1..].starts_with(['"', '\'', ')']) || callee.contains(['.', '_']);
    callee.len() > 2
        && rest.starts_with(['(', '['])
        && (opens_argument() || values::is_word(callee) && callee.len() > 3)
}
