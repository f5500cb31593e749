//! Finds the secrets in a list or map that stands under a secret name in a text, as in Helm's values.

use std::ops::Range;

use super::{Secrecy, is_setting, syntax};

/// The entries of the collection after `name` that are secret, and where it ends. `None` if no collection follows.
pub fn find(text: &str, name: &Range<usize>, secrecy: Secrecy) -> Option<(Vec<Range<usize>>, usize)> {
    let (sign, rest) = syntax::after_sign(text, name)?;
    let start = text.len() - rest.len();
    if rest.starts_with('[') && [":", "="].contains(&sign) {
        return Some(in_brackets(text, start + 1, secrecy));
    }
    let indent = syntax::indent_of(text, name.start).filter(|_| sign == ":" && rest.starts_with(['\r', '\n', '#']))?;
    let holds_passwords = text[name.clone()].to_ascii_lowercase().ends_with("passwords");
    let (mut found, mut end) = (Vec::new(), start + rest.find('\n')? + 1);
    for line in text[end..].split_inclusive('\n') {
        let content = line.trim_start();
        let depth = line.len() - content.len();
        let is_empty = content.is_empty() || content.starts_with('#');
        // YAML lets the items of a list stand as far left as its name.
        if !(is_empty || depth > indent || (depth == indent && content.starts_with("- "))) {
            break;
        }
        end += line.len();
        let entry = content.trim_start_matches(['-', ' ']);
        let (value, secrecy) = match entry.split_once(": ").map(|(key, value)| (key.trim_matches(['"', '\'']), value)) {
            Some((key, value)) if key == "value" || holds_passwords => (value, secrecy),
            // A block such as `credentials` also holds names and settings.
            Some((key, value)) if key != "key" && !is_setting(key) => (value, Secrecy::Maybe),
            None if content.starts_with("- ") && !entry.trim_end().ends_with(':') => (entry, secrecy),
            _ => continue,
        };
        let range = scalar(value, end);
        found.extend((!is_empty && secrecy.covers(&text[range.clone()])).then_some(range));
    }
    Some((found, end))
}

/// The secret items of a list such as `["a", b]`, whose first item is at `position`, and where they end.
fn in_brackets(text: &str, mut position: usize, secrecy: Secrecy) -> (Vec<Range<usize>>, usize) {
    let mut found = Vec::new();
    loop {
        let rest = text[position..].trim_start();
        let start = text.len() - rest.len();
        let (item, secrecy) = if syntax::is_quoted(rest) {
            (syntax::quoted(rest, start), secrecy)
        } else {
            // An item without quotes may be code.
            (start..start + rest.find([',', '[', ']', '{', ' ', '\r', '\n']).unwrap_or(rest.len()), Secrecy::Maybe)
        };
        found.extend(secrecy.covers(&text[item.clone()]).then(|| item.clone()));
        match text[item.end..].trim_start_matches(['\\', '"', '\'', ' ']).strip_prefix(',') {
            Some(next) => position = text.len() - next.len(),
            None => return (found, item.end),
        }
    }
}

/// The scalar in `value`, which is the rest of a line of YAML that ends at `end`.
fn scalar(value: &str, end: usize) -> Range<usize> {
    let value = syntax::without_properties(value.trim_start());
    let start = end - value.len();
    if syntax::is_quoted(value) {
        return syntax::quoted(value, start);
    }
    let bare = value.split(" #").next().unwrap_or_default().trim_end();
    start..start + if syntax::is_tag_or_alias(bare) { 0 } else { bare.len() }
}
