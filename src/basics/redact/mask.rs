//! A set of `mask` patterns, and the one pass over a text that tells which of them are worth trying.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashSet;

use super::Pattern;
use super::detect::{Detector, normalized};
use super::secrets::{SecretSearch, Secrets};

/// What the team's configuration keeps out of a plan, on top of Terraform's sensitive marks. A clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    patterns: Arc<[Pattern]>,
    /// The names of the key `reveal`, normalized.
    revealed: Arc<BTreeSet<String>>,
    /// The secrets that tfcheck itself gave the engine.
    pub(super) given: Vec<Arc<SecretSearch>>,
    /// Built for the first search, since most masks are only compared or merged.
    index: Arc<OnceLock<Index>>,
}

/// Leads from a text to the patterns that may match it, by their positions in the mask.
#[derive(Debug)]
struct Index {
    /// The search for the clues of all patterns.
    clues: Option<AhoCorasick>,
    /// The pattern of each clue.
    owners: Vec<usize>,
    /// The patterns that are tried on every text.
    without_clue: Vec<usize>,
}

impl Mask {
    pub fn new(patterns: Vec<Pattern>) -> Self {
        Self { patterns: patterns.into(), ..Self::default() }
    }

    /// The same patterns, with the names that look secret and are not.
    pub fn revealing<'n>(self, names: impl IntoIterator<Item = &'n String>) -> Self {
        Self { revealed: Arc::new(names.into_iter().map(|name| normalized(name)).collect()), ..self }
    }

    /// The same, with secrets that every redactor of this mask searches for. `None` if they are too many.
    pub fn knowing(mut self, secrets: &Secrets) -> Option<Self> {
        if !secrets.is_empty() {
            self.given.push(Arc::new(SecretSearch::of(secrets)?));
        }
        Some(self)
    }

    /// The rules for unmarked secrets, but for the names that this mask reveals.
    pub fn detector(&self) -> Detector<'_> {
        Detector { revealed: &self.revealed }
    }

    /// Whether this mask reveals a name that `other` does not.
    pub fn reveals_more_than(&self, other: &Self) -> bool {
        !self.revealed.is_subset(&other.revealed)
    }

    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Takes in the patterns of `other` that this mask lacks, and reveals only what both do.
    pub fn add(&mut self, other: &Self) {
        let revealed = if self.reveals_more_than(other) {
            Arc::new(&*self.revealed & &*other.revealed)
        } else {
            self.revealed.clone()
        };
        let given = [&self.given[..], &other.given[..]].concat();
        let new = self.lacking(other);
        if self.is_empty() {
            *self = other.clone();
        } else if !new.is_empty() {
            *self = Self::new(self.patterns.iter().chain(new).cloned().collect());
        }
        (self.revealed, self.given) = (revealed, given);
    }

    /// Whether this mask has every pattern of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        self.lacking(other).is_empty()
    }

    /// The patterns as they were typed.
    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(Pattern::as_str)
    }

    /// The patterns that match in `text`, as they were typed.
    pub fn matching(&self, text: &str) -> BTreeSet<&str> {
        let matches = |pattern: &&Pattern| {
            let mut found = Vec::new();
            pattern.find(text, &mut found);
            !found.is_empty()
        };
        self.patterns.iter().filter(matches).map(Pattern::as_str).collect()
    }

    /// The matches in `text`, in no order. Some may overlap.
    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.is_empty() {
            return found;
        }
        let index = self.index.get_or_init(|| Index::of(&self.patterns));
        let mut candidates = BTreeSet::new();
        if let Some(clues) = &index.clues {
            candidates.extend(clues.find_overlapping_iter(text).map(|clue| index.owners[clue.pattern()]));
        }
        for position in candidates.iter().chain(&index.without_clue) {
            self.patterns[*position].find(text, &mut found);
        }
        found
    }

    fn lacking<'a>(&self, other: &'a Self) -> Vec<&'a Pattern> {
        if self.patterns().eq(other.patterns()) {
            return Vec::new();
        }
        let known: HashSet<&str> = self.patterns().collect();
        other.patterns.iter().filter(|pattern| !known.contains(pattern.as_str())).collect()
    }
}

impl Index {
    fn of(patterns: &[Pattern]) -> Self {
        let (mut clues, mut owners, mut without_clue) = (Vec::new(), Vec::new(), Vec::new());
        for (position, pattern) in patterns.iter().enumerate() {
            match pattern.clues() {
                Some(own) => {
                    clues.extend(own);
                    owners.resize(clues.len(), position);
                }
                None => without_clue.push(position),
            }
        }
        // Each stack has a mask of its own, so the automaton must be quick to build.
        match AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(&clues) {
            Ok(search) => Self { clues: (!clues.is_empty()).then_some(search), owners, without_clue },
            Err(_) => Self { clues: None, owners, without_clue: (0..patterns.len()).collect() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::basics::redact::ranges::merged;

    #[test]
    fn a_mask_finds_what_its_patterns_find_one_by_one() {
        let sources =
            [r"ab\w{2,3}", r"(?i)ks\d", r"\bb+a\b", r"\s.é", r"[^a]k_", r"(ab|s)?1", r"\pL1$", r"(?m)^_", "a*", "ba"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..40 {
            let chosen = random.choose_multiple(sources, 3);
            let mask = Mask::new(chosen.iter().map(|source| source.parse().unwrap()).collect());
            let plain: Vec<_> = chosen.iter().map(|source| regex::Regex::new(source).unwrap()).collect();
            for _ in 0..100 {
                let letters = ['a', 'b', 'k', 'S', 's', '1', '_', ' ', '\n', 'a', 'b', 'é', '\u{212a}'];
                let text: String = (0..random.usize(..9)).filter_map(|_| random.choice(letters)).collect();
                let each = plain.iter().flat_map(|regex| regex.find_iter(&text)).map(|found| found.range());
                let expected = merged(each.filter(|range| !range.is_empty()).collect());
                assert_eq!(merged(mask.find(&text)), expected, "{chosen:?} in {text:?}");
            }
        }
    }
}
