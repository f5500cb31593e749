//! Finds what must not be shown in a text: matches of the team's patterns, and copies of a plan's secrets.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine as _;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

pub const PLACEHOLDER: &str = "(sensitive)";

/// A shorter secret, such as `1` or `no`, turns up everywhere by chance.
const MIN_SECRET: usize = 4;
/// A shorter secret is a copy only where it stands as a word.
const MIN_EMBEDDED: usize = 6;
/// A line of a secret that is this long, with no blank in it, is key material by itself.
const MIN_KEY_LINE: usize = 20;
/// A secret is searched for by this many first bytes, which bounds the automaton.
const MAX_NEEDLE: usize = 128;
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// What the team's configuration keeps out of a plan, on top of Terraform's sensitive marks.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    /// No output may hold a match.
    pub patterns: Vec<Regex>,
}

impl Mask {
    pub fn new(patterns: Vec<Regex>) -> Self {
        Self { patterns }
    }

    /// `text` with a placeholder for each match.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Scrubber::new(self).scrub(text)
    }
}

/// The values that a plan marks as sensitive, in the spellings that a copy can have.
#[derive(Default)]
pub struct Secrets {
    /// The first bytes of each spelling, and its whole length.
    needles: BTreeMap<Vec<u8>, usize>,
    are_structured: bool,
}

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        let bare = secret.trim();
        if bare.len() < MIN_SECRET || ["true", "false", "null"].contains(&bare) {
            return;
        }
        self.are_structured |= bare.contains(['\n', '"']);
        self.insert(bare);
        bare.lines()
            .filter(|line| line.len() >= MIN_KEY_LINE && !line.contains(' '))
            .for_each(|line| self.insert(line));
        if (MIN_EMBEDDED..=64 * MAX_NEEDLE).contains(&bare.len()) {
            self.insert(&base64::engine::general_purpose::STANDARD_NO_PAD.encode(secret));
            self.insert(&utf8_percent_encode(bare, URL_ESCAPED).to_string());
            let quoted = serde_json::Value::from(bare).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            self.insert(escaped);
            // As `jsonencode` writes it.
            self.insert(&escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
        }
    }

    fn insert(&mut self, spelling: &str) {
        let length = self.needles.entry(spelling.bytes().take(MAX_NEEDLE).collect()).or_default();
        *length = spelling.len().max(*length);
    }
}

pub struct Scrubber<'a> {
    patterns: &'a [Regex],
    /// Finds the start of a secret; the list has each one's length.
    copies: Option<(AhoCorasick, Vec<usize>)>,
    has_structured_secret: bool,
}

impl<'a> Scrubber<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { patterns: &mask.patterns, copies: None, has_structured_secret: false }
    }

    /// `None` if the secrets are too many to search for.
    pub fn with_secrets(mask: &'a Mask, secrets: Secrets) -> Option<Self> {
        let mut scrubber = Self { has_structured_secret: secrets.are_structured, ..Self::new(mask) };
        if !secrets.needles.is_empty() {
            let search = AhoCorasick::new(secrets.needles.keys()).ok()?;
            scrubber.copies = Some((search, secrets.needles.into_values().collect()));
        }
        Some(scrubber)
    }

    /// Whether a secret spans lines or JSON syntax. A copy of such a one must be found before a tree splits it up.
    pub fn has_structured_secret(&self) -> bool {
        self.has_structured_secret
    }

    pub fn is_idle(&self) -> bool {
        self.patterns.is_empty() && self.copies.is_none()
    }

    /// The same without the secrets, for names that come from the configuration or a schema and so cannot be copies.
    pub fn patterns_only(&self) -> Self {
        Self { patterns: self.patterns, copies: None, has_structured_secret: false }
    }

    /// The parts of `text` to hide, in order and apart from each other.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        self.find_with_copies_from(text, 0)
    }

    /// In an address, only an instance key can be a copy.
    pub fn scrub_address<'t>(&self, address: &'t str) -> Cow<'t, str> {
        replace(address, &self.find_with_copies_from(address, address.find('[').unwrap_or(address.len())))
    }

    /// Keeps the line breaks inside a match, so that lines keep their numbers.
    pub fn scrub<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replace(text, &self.find(text))
    }

    /// Whether a match takes in the syntax of a JSON text, and so would not be found in its keys and values.
    pub fn crosses_json(&self, json: &str) -> bool {
        self.find(json).into_iter().any(|found| json[found].contains('"'))
    }

    fn find_with_copies_from(&self, text: &str, from: usize) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        for pattern in self.patterns {
            found.extend(pattern.find_iter(text).map(|found| found.range()).filter(|range| !range.is_empty()));
        }
        if let Some((search, lengths)) = &self.copies {
            for hit in search.find_overlapping_iter(aho_corasick::Input::new(text).range(from..)) {
                let range = hit.start()..text.ceil_char_boundary(hit.start() + lengths[hit.pattern()]);
                match found.last_mut() {
                    _ if range.len() < MIN_EMBEDDED && !is_word(text, &range) => {}
                    Some(last) if last.contains(&range.start) => last.end = last.end.max(range.end),
                    _ => found.push(range),
                }
            }
        }
        found.sort_unstable_by_key(|range| range.start);
        found.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        found
    }
}

fn is_word(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric) && !text[range.end..].starts_with(char::is_alphanumeric)
}

fn replace<'t>(text: &'t str, ranges: &[Range<usize>]) -> Cow<'t, str> {
    if ranges.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut shown, mut position) = (String::new(), 0);
    for range in ranges {
        shown.push_str(&text[position..range.start]);
        let lines = text[range.clone()].split('\n').map(|line| if line.is_empty() { "" } else { PLACEHOLDER });
        shown.push_str(&lines.collect::<Vec<_>>().join("\n"));
        position = range.end;
    }
    shown.push_str(&text[position..]);
    Cow::Owned(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(known: &[&str], text: &str) -> String {
        let (mask, mut secrets) = (Mask::default(), Secrets::default());
        known.iter().for_each(|secret| secrets.add(secret));
        Scrubber::with_secrets(&mask, secrets).unwrap().scrub(text).into_owned()
    }

    #[test]
    fn copies_are_found_in_each_spelling() {
        for copy in ["p@ss<\"word\"", "cEBzczwid29yZCI", "p%40ss%3C%22word%22", r#"p@ss\u003c\"word\""#] {
            assert_eq!(scrubbed(&["p@ss<\"word\""], &format!("x{copy}x")), "x(sensitive)x");
        }
    }

    #[test]
    fn short_secrets_do_not_shred_the_text() {
        assert_eq!(scrubbed(&["1", "true", "prod"], "1 true production prod-db"), "1 true production (sensitive)-db");
    }

    #[test]
    fn overlapping_secrets_leave_nothing_behind() {
        assert_eq!(scrubbed(&["abcdefgh", "efghijkl"], "<abcdefghijkl>"), "<(sensitive)>");
    }

    #[test]
    fn a_long_secret_goes_whole() {
        let secret: String = (0..200).map(|number| format!("é{number} ")).collect();
        assert_eq!(scrubbed(&[&secret], &format!("<{}>", secret.trim())), "<(sensitive)>");
    }

    #[test]
    fn a_match_across_lines_keeps_its_line_breaks() {
        let mask = Mask { patterns: vec![Regex::new("(?s)BEGIN.*END").unwrap(), Regex::new("x*").unwrap()] };
        assert_eq!(mask.scrub("a BEGIN\nkey\nEND b"), "a (sensitive)\n(sensitive)\n(sensitive) b");
    }
}
