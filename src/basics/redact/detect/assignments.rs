//! Finds the value that follows a secret name in a text: in a script, YAML, JSON, a query or a sentence.

use std::cell::LazyCell;
use std::ops::Range;

use foldhash::HashMap;

use super::syntax::{self, BLANKS, MAX_GAP, indent_of, is_quoted, is_tag_or_alias, quoted};
use super::{Secrecy, collections, values};

/// What the syntax around a value says of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Literal,
    /// It may also be a word of a sentence, or code.
    Loose,
    /// It follows a bare colon or a blank, as the parts of an image, a scope or a sentence also do.
    Joined,
}

/// The secret values that follow `names`, which are in order.
pub fn find(text: &str, names: &[(Range<usize>, Secrecy)]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // A harmless value, such as a URL, can hold a secret one. Going just one level in keeps the search linear.
    let (mut done, mut harmless_end) = (0, 0);
    // Where the last collection ends, for each secrecy. One inside it is not read again with the same secrecy.
    let mut collection_ends = [0; 3];
    let anchors = LazyCell::new(|| anchors(text));
    for (name, secrecy) in names {
        if let Some((":", rest)) = syntax::after_sign(text, name)
            && let Some(alias) = rest.strip_prefix('*')
        {
            let anchored = anchors.get(anchor_name(alias));
            found.extend(anchored.filter(|range| secrecy.covers(&text[(*range).clone()])).cloned());
        }
        let collection_end = &mut collection_ends[*secrecy as usize];
        if name.start >= done.max(*collection_end)
            && let Some((entries, end)) = collections::find(text, name, *secrecy)
        {
            found.extend(entries);
            *collection_end = end;
        }
        let Some((range, syntax)) = (name.start >= done).then(|| value_after(text, name)).flatten() else { continue };
        let value = &text[range.clone()];
        let is_secret = match syntax {
            // In a text, these two names seldom mean what they do among attributes.
            Syntax::Literal if ["secret", "PWD"].contains(&&text[name.clone()]) => Secrecy::Likely.covers(value),
            Syntax::Literal => secrecy.covers(value),
            Syntax::Loose => secrecy.covers(value) && !is_prose_or_code(value),
            Syntax::Joined => Secrecy::Maybe.covers(value) && !is_prose_or_code(value),
        };
        if is_secret || name.start < harmless_end {
            done = range.end;
        } else {
            harmless_end = range.end;
        }
        found.extend(is_secret.then_some(range));
    }
    found
}

/// The value that each YAML anchor stands for. An alias under a secret name makes it a secret, wherever it is written.
fn anchors(text: &str) -> HashMap<&str, Range<usize>> {
    let anchor = |(index, _): (usize, &str)| {
        let name = anchor_name(&text[index + 1..]);
        let rest = text[index + 1 + name.len()..].strip_prefix(BLANKS)?.trim_start_matches(BLANKS);
        let start = text.len() - rest.len();
        Some((name, if is_quoted(rest) { quoted(rest, start) } else { start..start + bare_length(rest) }))
    };
    text.match_indices('&').filter_map(anchor).collect()
}

fn anchor_name(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).next().unwrap_or_default()
}

fn value_after(text: &str, name: &Range<usize>) -> Option<(Range<usize>, Syntax)> {
    let before = &text[..name.start];
    let after_name = syntax::after_name(text, name);
    let at_sign = after_name.trim_start_matches(BLANKS);
    let Some((sign, rest)) = syntax::after_sign(text, name) else {
        return Some((directive_value(text, name)?, Syntax::Joined));
    };
    let start = text.len() - rest.len();
    let is_tight = rest.len() + sign.len() == after_name.len();
    let indent = indent_of(text, name.start);
    let bare = |syntax| Some((start..start + bare_length(rest), syntax));
    match (sign, indent) {
        ("==" | "::", _) => None,
        // An empty value is followed by the next word of a command.
        ("=", None) if !is_tight && at_sign.len() == after_name.len() => None,
        _ if is_quoted(rest) => Some((quoted(rest, start), Syntax::Literal)),
        // A connection string of ODBC has braces for quotes.
        ("=", _) if before.ends_with(';') && rest.starts_with('{') && !rest.starts_with("{{") => {
            Some((start + 1..start + rest.find(['}', '\n']).unwrap_or(rest.len()), Syntax::Loose))
        }
        _ if rest.starts_with(['{', '[', '(', '`', '<']) && !is_tight => None,
        ("=" | ":-", _) if is_tight && !is_call(rest) && !rest.starts_with('`') => bare(Syntax::Literal),
        (":", Some(indent)) if rest.starts_with(['|', '>']) => Some((block(rest, start, indent), Syntax::Literal)),
        (":", Some(indent)) if rest.starts_with(['\r', '\n']) || rest.starts_with("# ") => {
            let line = rest.lines().nth(1)?;
            let (value, start) = (line.trim(), start + rest.find('\n')? + 1 + line.len() - line.trim_start().len());
            let is_scalar = line.len() - line.trim_start().len() > indent && !value.contains([':', ' ']);
            is_scalar.then_some((start..start + value.len(), Syntax::Literal))
        }
        (":", _) if is_tight && before.ends_with([':', '/', '{']) => None,
        (":", _) if is_tight => bare(Syntax::Joined),
        (_, Some(_)) => {
            let line = rest.lines().next().unwrap_or_default().split(" #").next().unwrap_or_default().trim_end();
            let is_phrase = text[name.clone()].to_ascii_lowercase().contains("pass") && text.contains('\n');
            if is_code(line) || is_tag_or_alias(line) {
                None
            } else if is_phrase || !line.contains(' ') {
                Some((start..start + line.len(), Syntax::Literal))
            } else {
                bare(Syntax::Loose)
            }
        }
        // An entry of a YAML map on one line.
        (":", None) if before.ends_with('{') || before.ends_with(", ") => {
            bare(if rest[bare_length(rest)..].starts_with([',', '}']) { Syntax::Literal } else { Syntax::Loose })
        }
        _ => bare(Syntax::Loose),
    }
}

/// The value in a line such as `HTTP_Passwd value` or `proxy_set_header X-Api-Key value;`, which has no sign.
fn directive_value(text: &str, name: &Range<usize>) -> Option<Range<usize>> {
    let is_header = ["header ", "Header set ", "SetEnv "].iter().any(|word| text[..name.start].ends_with(word));
    let rest = text[name.end..].strip_prefix(BLANKS).filter(|_| is_header || indent_of(text, name.start).is_some())?;
    let rest = rest.trim_start_matches(BLANKS);
    let start = text.len() - rest.len();
    let value = if is_quoted(rest) { quoted(rest, start) } else { start..start + bare_length(rest) };
    let after = text[value.end..].trim_start_matches(['"', '\'', ';', ' ', '\t']);
    (after.is_empty() || after.starts_with(['\r', '\n', '#'])).then_some(value)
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
            b'}' => after.first().is_none_or(|it| b" \r\n\",}".contains(it)),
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
