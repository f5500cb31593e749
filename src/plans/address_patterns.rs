//! Matches an address against many patterns at once.

use std::collections::BTreeSet;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Address, AddressPattern, Resource};
use crate::basics::redact::PLACEHOLDER;

/// The patterns of one key, such as `protect`. It is cheap to clone, as every stack's policy holds one.
#[derive(Clone, Debug, Default)]
pub struct AddressPatterns(Arc<Index>);

/// A pattern can match only an address that holds each of its words, so each is filed under its rarest word.
#[derive(Debug, Default)]
struct Index {
    patterns: BTreeSet<AddressPattern>,
    /// Finds the words in an address.
    search: Option<AhoCorasick>,
    /// The patterns that are filed under each word of `search`.
    by_word: Vec<Vec<AddressPattern>>,
    /// The patterns that have no word, such as `*`.
    unfiled: Vec<AddressPattern>,
}

impl AddressPatterns {
    /// Whether a pattern may match the resource at its address, or at the one that it is moved from.
    pub fn may_match(&self, resource: &Resource) -> bool {
        let may_match =
            |address: &Address| self.may_match_address(address.with_undecoded_as_unknown().as_ref().unwrap_or(address));
        !self.0.patterns.is_empty() && addresses(resource).any(may_match)
    }

    /// For a key that makes the check laxer: both addresses must match, and one that a report holds only in part
    /// never does.
    pub fn surely_match(&self, resource: &Resource) -> bool {
        addresses(resource).all(|address| self.may_match_address(address) && !address.is_partly_unknown())
    }

    /// Whether every pattern of `other` is among these.
    pub fn include(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.patterns.is_superset(&other.0.patterns)
    }

    pub fn union(self, other: &Self) -> Self {
        if self.include(other) { self } else { self.0.patterns.union(&other.0.patterns).cloned().collect() }
    }

    pub fn intersection(self, other: &Self) -> Self {
        if other.include(&self) { self } else { self.0.patterns.intersection(&other.0.patterns).cloned().collect() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &AddressPattern> {
        self.0.patterns.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.patterns.is_empty()
    }

    /// Whether the resource is moved from an address that may match to one that need not.
    pub fn lose_by_move(&self, resource: &Resource) -> bool {
        // No pattern spells out this character, so only one that leaves the masked part open matches.
        let whatever_is_masked = || Address::new(resource.address.unmasked().as_str().replace(PLACEHOLDER, "\0"));
        resource.previous_address.is_some()
            && self.may_match(resource)
            && !self.may_match_address(&whatever_is_masked())
    }

    /// Whether a pattern may match this one address.
    pub fn may_match_address(&self, address: &Address) -> bool {
        self.candidates(address).into_iter().any(|pattern| pattern.may_match(address))
    }

    /// The patterns that are worth trying on an address. No other can match it.
    pub(super) fn candidates(&self, address: &Address) -> Vec<&AddressPattern> {
        let Index { patterns, search, by_word, unfiled } = &*self.0;
        let Some(search) = search.as_ref().filter(|_| !address.is_partly_unknown()) else {
            return patterns.iter().collect();
        };
        let words: BTreeSet<_> =
            search.find_overlapping_iter(address.unmasked().as_str()).map(|it| it.pattern()).collect();
        words.into_iter().flat_map(|word| &by_word[word]).chain(unfiled).collect()
    }
}

impl FromIterator<AddressPattern> for AddressPatterns {
    fn from_iter<I: IntoIterator<Item = AddressPattern>>(patterns: I) -> Self {
        let patterns: BTreeSet<AddressPattern> = patterns.into_iter().collect();
        let mut uses: HashMap<&str, usize> = HashMap::default();
        for word in patterns.iter().flat_map(AddressPattern::words) {
            *uses.entry(word).or_default() += 1;
        }
        let mut by_word: IndexMap<&str, Vec<AddressPattern>> = IndexMap::new();
        let mut unfiled = Vec::new();
        for pattern in &patterns {
            match pattern.words().min_by_key(|word| uses[word]) {
                Some(word) => by_word.entry(word).or_default().push(pattern.clone()),
                None => unfiled.push(pattern.clone()),
            }
        }
        let search = (!by_word.is_empty()).then(|| AhoCorasick::new(by_word.keys()).ok()).flatten();
        let by_word = by_word.into_values().collect();
        Self(Arc::new(Index { patterns, search, by_word, unfiled }))
    }
}

fn addresses(resource: &Resource) -> impl Iterator<Item = &Address> {
    std::iter::once(&resource.address).chain(&resource.previous_address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_finds_exactly_what_trying_each_pattern_finds() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut text = |parts: &[&str]| -> String {
            (0..random.usize(1..7)).filter_map(|_| random.choice(parts).copied()).collect()
        };
        let mut matched = 0;
        for _ in 0..3_000 {
            let pattern_parts = ["module.", "a", "b", ".", ".", "*", "[0]"];
            let patterns: Vec<AddressPattern> = (0..3).flat_map(|_| text(&pattern_parts).parse()).collect();
            let address = Address::new(text(&["module.a.", "module.b[0].", ""]) + "a." + &text(&["a", "b"]) + "[0]");
            let expected = patterns.iter().any(|pattern| pattern.may_match(&address));
            assert_eq!(patterns.iter().cloned().collect::<AddressPatterns>().may_match_address(&address), expected);
            matched += usize::from(expected);
        }
        assert!(matched > 300);
    }
}
