//! Finds what must not be shown in a text: matches of the team's patterns, and copies of a plan's secrets.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

use super::secrets::{Copies, Secrets};
use crate::ranges::merged;

pub const PLACEHOLDER: &str = "(sensitive)";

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

pub struct Scrubber<'a> {
    patterns: &'a [Regex],
    copies: Option<Copies>,
}

impl<'a> Scrubber<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { patterns: &mask.patterns, copies: None }
    }

    /// `None` if the secrets are too many to search for.
    pub fn with_secrets(mask: &'a Mask, secrets: Secrets) -> Option<Self> {
        let copies = if secrets.is_empty() { None } else { Some(Copies::of(secrets)?) };
        Some(Self { patterns: &mask.patterns, copies })
    }

    /// Whether a copy of a secret can span lines or JSON syntax, and so must be found before a tree splits it up.
    pub fn has_structured_secret(&self) -> bool {
        self.copies.as_ref().is_some_and(Copies::can_span_parts)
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
        found.extend(self.copies.iter().flat_map(|copies| copies.find(text, from)));
        merged(found)
    }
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
