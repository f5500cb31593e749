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
/// A secret that is this long without its blanks is also found where it was indented or folded.
const MIN_RESPACED: usize = 12;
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
    are_spaced: bool,
}

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        let bare = secret.trim();
        if bare.len() < MIN_SECRET || ["true", "false", "null"].contains(&bare) {
            return;
        }
        self.are_structured |= bare.contains(['\n', '"']);
        self.insert(bare);
        let squeezed: String = bare.split_ascii_whitespace().collect();
        if (MIN_RESPACED..bare.len()).contains(&squeezed.len()) {
            self.are_spaced = true;
            self.insert(&squeezed);
        }
        bare.lines()
            .filter(|line| line.len() >= MIN_KEY_LINE && !line.contains(' '))
            .for_each(|line| self.insert(line));
        if (MIN_EMBEDDED..=64 * MAX_NEEDLE).contains(&bare.len()) {
            self.insert(&base64::engine::general_purpose::STANDARD_NO_PAD.encode(secret));
            let encoded = utf8_percent_encode(bare, URL_ESCAPED).to_string();
            self.insert(&encoded);
            // As `urlencode` writes it.
            self.insert(&encoded.replace("%20", "+"));
            let quoted = serde_json::Value::from(bare).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            self.insert(escaped);
            // As an instance key has it.
            self.insert(&escaped.replace("${", "$${").replace("%{", "%%{"));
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
    copies: Option<Copies>,
}

struct Copies {
    /// Finds the start of a secret.
    search: AhoCorasick,
    lengths: Vec<usize>,
    are_structured: bool,
    are_spaced: bool,
}

impl Copies {
    fn hits(&self, text: &str, from: usize) -> impl Iterator<Item = Range<usize>> {
        let hits = self.search.find_overlapping_iter(aho_corasick::Input::new(text).range(from..));
        hits.map(move |hit| hit.start()..text.ceil_char_boundary(hit.start() + self.lengths[hit.pattern()]))
    }

    /// The copies that `indent` or `yamlencode` has spaced differently.
    fn respaced(&self, text: &str) -> Vec<Range<usize>> {
        let mut squeezed = String::new();
        // Where each word starts, with and without the blanks before it.
        let mut words = Vec::new();
        for word in text.split_ascii_whitespace() {
            words.push((word.as_ptr().addr() - text.as_ptr().addr(), squeezed.len()));
            squeezed.push_str(word);
        }
        let in_text = |position: usize| {
            let (start, squeezed_start) = words[words.partition_point(|(_, start)| *start <= position) - 1];
            start + position - squeezed_start
        };
        let hits = self.hits(&squeezed, 0).filter(|hit| hit.len() >= MIN_RESPACED);
        hits.map(|hit| in_text(hit.start)..in_text(hit.end - 1) + 1).collect()
    }
}

impl<'a> Scrubber<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { patterns: &mask.patterns, copies: None }
    }

    /// `None` if the secrets are too many to search for.
    pub fn with_secrets(mask: &'a Mask, secrets: Secrets) -> Option<Self> {
        let (mut scrubber, Secrets { needles, are_structured, are_spaced }) = (Self::new(mask), secrets);
        if !needles.is_empty() {
            let search = AhoCorasick::new(needles.keys()).ok()?;
            scrubber.copies =
                Some(Copies { search, lengths: needles.into_values().collect(), are_structured, are_spaced });
        }
        Some(scrubber)
    }

    /// Whether a copy of a secret can span lines or JSON syntax, and so must be found before a tree splits it up.
    pub fn has_structured_secret(&self) -> bool {
        self.copies.as_ref().is_some_and(|copies| copies.are_structured || copies.are_spaced)
    }

    pub fn is_idle(&self) -> bool {
        self.patterns.is_empty() && self.copies.is_none()
    }

    /// The same without the secrets, for names that come from the configuration or a schema and so cannot be copies.
    pub fn patterns_only(&self) -> Self {
        Self { patterns: self.patterns, copies: None }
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
        if let Some(copies) = &self.copies {
            if copies.are_spaced && text.contains('\n') {
                found.extend(copies.respaced(text));
            }
            for range in copies.hits(text, from) {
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
    fn copies_are_found_as_terraform_respells_them() {
        assert_eq!(scrubbed(&["correct horse"], "u:correct+horse@h"), "u:(sensitive)@h");
        assert_eq!(scrubbed(&["pa${x}ss"], r#"a.b["pa$${x}ss"]"#), r#"a.b["(sensitive)"]"#);
        assert_eq!(
            scrubbed(&["first é\nsecond é"], "k: |\n  first é\n  second é\nz: 1"),
            "k: |\n  (sensitive)\n(sensitive)\nz: 1"
        );
        assert_eq!(
            scrubbed(&["one two three four"], "p: \"one two\n  three four\""),
            "p: \"(sensitive)\n(sensitive)\""
        );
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
