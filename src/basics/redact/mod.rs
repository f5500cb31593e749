//! Keeps secrets on the runner: text in, text out.
//!
//! There are two verbs. To **redact** is to put `(sensitive)` in place of a match inside a text, and keep the rest.
//! To **hide** is to take away a whole value, as `values: hide` does.
//!
//! A [`Mask`] holds the team's patterns, and [`Secrets`] the values that one plan marks as sensitive. A [`Redactor`]
//! searches a text for both. Two passes use it: `plan/redact.rs` as a plan is read, while its secrets are known, and
//! `report/redact.rs` before anything is shown.

mod mask;
mod needles;
mod pattern;
mod ranges;
mod secrets;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub use mask::Mask;
pub use pattern::Pattern;
pub use secrets::Secrets;

use self::ranges::merged;
use self::secrets::Copies;

/// What stands in place of a match.
pub const PLACEHOLDER: &str = "(sensitive)";

/// The search for a mask's patterns and, while a plan is read, for the copies of its secrets.
/// Without secrets it costs nothing to build.
pub struct Redactor<'a> {
    mask: &'a Mask,
    copies: Option<Arc<Copies>>,
}

impl<'a> Redactor<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { mask, copies: None }
    }

    /// `None` if the secrets are too many to search for.
    pub fn with_secrets(mask: &'a Mask, secrets: Secrets) -> Option<Self> {
        let copies = if secrets.is_empty() { None } else { Some(Arc::new(Copies::of(secrets)?)) };
        Some(Self { mask, copies })
    }

    /// The same secrets with another mask.
    pub fn with_mask<'m>(&self, mask: &'m Mask) -> Redactor<'m> {
        Redactor { mask, copies: self.copies.clone() }
    }

    /// Whether the plan has marked any value that could be copied.
    pub fn has_secrets(&self) -> bool {
        self.copies.is_some()
    }

    /// Whether there is nothing to search for.
    pub fn is_idle(&self) -> bool {
        self.mask.is_empty() && self.copies.is_none()
    }

    /// The same without the secrets, for names that come from the configuration or a schema and so cannot be copies.
    pub fn patterns_only(&self) -> Self {
        Self { mask: self.mask, copies: None }
    }

    /// Only the team's `mask` and the copies of marked values, without the secrets that tfcheck detects by their names
    /// and shapes. Version 2 fingerprints were made with this, so it is for comparing with them in memory. Any digest
    /// that is published takes the whole redactor, for old values as for new ones.
    pub fn without_detection(&self) -> Self {
        Self { mask: self.mask, copies: self.copies.clone() }
    }

    /// Whether the whole of a string is hidden for the key that it stands under. A pattern may be written for the line
    /// as it is printed, such as `token = "\w+"`.
    pub fn hides_entry(&self, key: &str, text: &str) -> bool {
        let start = key.len() + " = \"".len();
        !self.mask.is_empty()
            && self
                .mask
                .find(&format!("{key} = \"{text}\""))
                .iter()
                .any(|found| found.start < start && found.end > start)
    }

    /// The parts of `text` to hide, in order and apart from each other.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        self.find_with_copies_from(text, 0)
    }

    /// In an address, only an instance key can be a copy.
    pub fn redact_address<'t>(&self, address: &'t str) -> Cow<'t, str> {
        replace(address, &self.find_with_copies_from(address, address.find('[').unwrap_or(address.len())))
    }

    /// Keeps the line breaks inside a match, so that lines keep their numbers.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replace(text, &self.find(text))
    }

    /// Redacts `text` in place.
    pub fn rewrite<T: AsRef<str> + From<String>>(&self, text: &mut T) {
        if let Cow::Owned(redacted) = self.redact(text.as_ref()) {
            *text = redacted.into();
        }
    }

    /// Redacts each text in place.
    pub fn rewrite_all<'t>(&self, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            self.rewrite(text);
        }
    }

    /// Whether a match takes in the syntax of a JSON text, and so would not be found in its keys and values.
    pub fn crosses_json(&self, json: &str) -> bool {
        self.find(json).into_iter().any(|found| json[found].contains('"'))
    }

    fn find_with_copies_from(&self, text: &str, from: usize) -> Vec<Range<usize>> {
        let mut found = self.mask.find(text);
        if let Some(copies) = &self.copies {
            found.extend(copies.find(text, from));
        }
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

    fn redacted(known: &[&str], text: &str) -> String {
        let (mask, mut secrets) = (Mask::default(), Secrets::default());
        for secret in known {
            secrets.add(secret);
        }
        Redactor::with_secrets(&mask, secrets).unwrap().redact(text).into_owned()
    }

    #[test]
    fn copies_are_found_in_each_spelling() {
        for copy in ["p@ss<\"word\"", "cEBzczwid29yZCI", "p%40ss%3C%22word%22", r#"p@ss\u003c\"word\""#] {
            assert_eq!(redacted(&["p@ss<\"word\""], &format!("x{copy}x")), "x(sensitive)x");
        }
    }

    #[test]
    fn copies_are_found_as_terraform_respells_them() {
        assert_eq!(redacted(&["correct horse"], "u:correct+horse@h"), "u:(sensitive)@h");
        assert_eq!(redacted(&["pa${x}ss"], r#"a.b["pa$${x}ss"]"#), r#"a.b["(sensitive)"]"#);
        assert_eq!(
            redacted(&["first é\nsecond é"], "k: |\n  first é\n  second é\nz: 1"),
            "k: |\n  (sensitive)\n(sensitive)\nz: 1"
        );
        assert_eq!(
            redacted(&["one two three four"], "p: \"one two\n  three four\""),
            "p: \"(sensitive)\n(sensitive)\""
        );
    }

    #[test]
    fn short_secrets_do_not_shred_the_text() {
        assert_eq!(redacted(&["1", "true", "prod"], "1 true production prod-db"), "1 true production (sensitive)-db");
    }

    #[test]
    fn overlapping_secrets_leave_nothing_behind() {
        assert_eq!(redacted(&["abcdefgh", "efghijkl"], "<abcdefghijkl>"), "<(sensitive)>");
    }

    #[test]
    fn a_long_secret_goes_whole() {
        let secret: String = (0..200).map(|number| format!("é{number} ")).collect();
        assert_eq!(redacted(&[&secret], &format!("<{}>", secret.trim())), "<(sensitive)>");
    }

    #[test]
    fn a_match_across_lines_keeps_its_line_breaks() {
        let mask = Mask::new(vec!["(?s)BEGIN.*END".parse().unwrap(), "x*".parse().unwrap()]);
        assert_eq!(Redactor::new(&mask).redact("a BEGIN\nkey\nEND b"), "a (sensitive)\n(sensitive)\n(sensitive) b");
    }
}
