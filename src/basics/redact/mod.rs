//! Keeps secrets on the runner: text in, text out.
//!
//! There are two verbs. To **redact** is to put `(sensitive)` in place of a match inside a text, and keep the rest.
//! To **hide** is to take away a whole value, as `values: hide` does.
//!
//! A [`Mask`] holds the team's patterns, a [`Detector`] the rules for secrets that nothing marks, and [`Secrets`] the
//! values that one plan is known to hold. A [`Redactor`] searches a text for all three. Two passes use it:
//! `plans/redact.rs` as a plan is read, while its secrets are known, and `report/redact.rs` before anything is shown.

mod copies;
mod detect;
mod mask;
mod needles;
mod pattern;
mod ranges;
mod secrets;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub use detect::{Detector, Secrecy, is_setting, values};
pub use mask::Mask;
pub use pattern::Pattern;
pub use ranges::merged;
pub use secrets::Secrets;

use self::copies::Copies;
use self::detect::encodings;
use self::secrets::SecretSearch;

/// What stands in place of a match.
pub const PLACEHOLDER: &str = "(sensitive)";

/// The search for a mask's patterns, for secrets that show by their name or shape and, while a plan is read, for the
/// copies of its secrets. Without secrets it costs nothing to build.
#[derive(Clone)]
pub struct Redactor<'a> {
    mask: &'a Mask,
    secrets: Vec<Arc<SecretSearch>>,
    thoroughness: Thoroughness,
}

/// What a redactor finds besides the matches of its mask. From `Marked` on, each finds more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Thoroughness {
    /// The copies of every marked value, even of an ordinary word.
    EveryMarked,
    /// The copies of marked secrets.
    Marked,
    /// Also what is detected in a text as it is written, and its copies.
    Written,
    /// Also the encoded parts of a text that hold any of these.
    Decoded,
}

impl<'a> Redactor<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { mask, secrets: mask.given.clone(), thoroughness: Thoroughness::Decoded }
    }

    /// `None` if the secrets are too many to search for.
    pub fn with_secrets(mask: &'a Mask, secrets: Secrets) -> Option<Self> {
        Self::new(mask).knowing(&secrets)
    }

    /// The same with further secrets. `None` if they are too many to search for.
    pub fn knowing(&self, secrets: &Secrets) -> Option<Self> {
        let mut redactor = self.clone();
        if !secrets.is_empty() {
            redactor.secrets.push(Arc::new(SecretSearch::of(secrets)?));
        }
        Some(redactor)
    }

    /// The same secrets with another mask.
    pub fn with_mask<'m>(&self, mask: &'m Mask) -> Redactor<'m> {
        Redactor { mask, secrets: self.secrets.clone(), thoroughness: self.thoroughness }
    }

    /// The rules for unmarked secrets, but for the names that the mask reveals.
    pub fn detector(&self) -> Detector<'a> {
        self.mask.detector()
    }

    /// Whether the plan holds any secret that could be copied.
    pub fn has_secrets(&self) -> bool {
        self.copies().any(|copies| !copies.is_empty())
    }

    /// Whether there is nothing to search for.
    pub fn is_idle(&self) -> bool {
        self.thoroughness < Thoroughness::Written && self.mask.is_empty() && !self.has_secrets()
    }

    /// The mask alone, for names that come from the configuration or a schema and so cannot be secrets.
    pub fn patterns_only(&self) -> Self {
        Self { mask: self.mask, secrets: Vec::new(), thoroughness: Thoroughness::Marked }
    }

    /// Only the team's `mask` and the copies of marked values, without the secrets that tfcheck detects by their names
    /// and shapes. The fingerprints of tfcheck 1.0 were made with this, so it is for comparing with them in memory. Any digest
    /// that is published takes the whole redactor, for old values as for new ones.
    pub fn as_for_stored_fingerprints(&self) -> Self {
        Self { thoroughness: Thoroughness::EveryMarked, ..self.clone() }
    }

    /// The mask and the copies of marked secrets.
    pub fn marked_only(&self) -> Self {
        Self { thoroughness: self.thoroughness.min(Thoroughness::Marked), ..self.clone() }
    }

    /// The same without the secrets of any plan.
    pub fn without_copies(&self) -> Self {
        Self { secrets: Vec::new(), ..*self }
    }

    /// For a caller that decodes a text itself, and so can keep the rest of it.
    pub fn without_decoding(&self) -> Self {
        Self { thoroughness: self.thoroughness.min(Thoroughness::Written), ..self.clone() }
    }

    /// The redactor for the value under `key`. Under a name that `reveal` lists, nothing is detected.
    pub fn under(&self, key: &str) -> Cow<'_, Self> {
        if self.thoroughness > Thoroughness::Marked && self.detector().reveals(key) {
            Cow::Owned(self.marked_only())
        } else {
            Cow::Borrowed(self)
        }
    }

    /// Whether the whole of a string is hidden for the key that it stands under: the key names a secret, or a pattern
    /// is written for the line as it is printed, such as `token = "\w+"`.
    pub fn hides_entry(&self, key: &str, text: &str) -> bool {
        let start = key.len() + " = \"".len();
        let crosses = |found: &Range<usize>| found.start < start && found.end > start;
        let is_detected = || {
            self.detector().is_named_secret(key, text)
                || self.secrets.iter().any(|it| it.keys_of(text).is_some_and(|keys| keys.contains(key)))
        };
        (self.thoroughness >= Thoroughness::Written && is_detected())
            || (!self.mask.is_empty() && self.mask.find(&format!("{key} = \"{text}\"")).iter().any(crosses))
    }

    /// Whether a string is hidden under some key, for a caller that does not know the key of its list.
    pub fn may_hide_item(&self, text: &str) -> bool {
        self.thoroughness >= Thoroughness::Written && self.secrets.iter().any(|search| search.keys_of(text).is_some())
    }

    /// The parts of `text` to hide, in order and apart from each other.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        self.find_from(text, 0, 0)
    }

    /// In an address, only an instance key can be a secret.
    pub fn redact_address<'t>(&self, address: &'t str) -> Cow<'t, str> {
        replace(address, &self.find_from(address, address.find('[').unwrap_or(address.len()), 0))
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

    /// Whether a match or a copy can take in the syntax of a JSON text.
    pub fn may_cross_json(&self) -> bool {
        !self.mask.is_empty() || self.has_secrets()
    }

    /// Whether a match takes in the syntax of a JSON text, and so would not be found in its keys and values.
    pub fn crosses_json(&self, json: &str) -> bool {
        merged(self.matches_and_copies(json, 0)).into_iter().any(|found| json[found].contains('"'))
    }

    fn copies(&self) -> impl Iterator<Item = &Copies> {
        self.secrets.iter().flat_map(|search| {
            let ordinary = (self.thoroughness == Thoroughness::EveryMarked).then_some(&search.ordinary);
            let detected = (self.thoroughness >= Thoroughness::Written).then_some(&search.detected);
            [Some(&search.marked), ordinary, detected].into_iter().flatten()
        })
    }

    fn matches_and_copies(&self, text: &str, from: usize) -> Vec<Range<usize>> {
        let mut found = self.mask.find(text);
        for copies in self.copies() {
            found.extend(copies.find(text, from));
        }
        found
    }

    /// Only the mask is tried on what stands before `from`. `depth` counts the encodings around `text`.
    fn find_from(&self, text: &str, from: usize, depth: usize) -> Vec<Range<usize>> {
        let mut found = self.matches_and_copies(text, from);
        let shifted = |range: Range<usize>| from + range.start..from + range.end;
        if self.thoroughness >= Thoroughness::Written {
            found.extend(self.detector().find(&text[from..]).into_iter().map(shifted));
        }
        if self.thoroughness == Thoroughness::Decoded && depth < encodings::MAX_DEPTH {
            for part in encodings::parts(&text[from..]) {
                if part.decoded.is_none_or(|decoded| !self.find_from(&decoded, 0, depth + 1).is_empty()) {
                    found.push(shifted(part.range));
                }
            }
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
mod tests;
