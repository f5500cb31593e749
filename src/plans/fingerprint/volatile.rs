//! The attribute paths that the key `volatile` leaves out of a fingerprint.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use crate::basics::digest::{Digest, LongDigest};
use crate::plans::{Address, AddressPattern, AddressPatterns};

/// The attribute paths that differ in every plan, such as `tags.DeployedAt`, each for the resources that match a
/// pattern. It is cheap to clone, as every stack's policy holds one.
#[derive(Clone, Debug, Default)]
pub struct VolatilePaths(Arc<Index>);

#[derive(Debug, Default)]
struct Index {
    paths: BTreeMap<AddressPattern, BTreeSet<String>>,
    patterns: AddressPatterns,
    /// It tells at once that a base and a head have the same paths.
    content: Option<LongDigest>,
    /// The answers of `digest`, by the name of the form.
    digests: Mutex<BTreeMap<&'static str, Digest>>,
}

impl VolatilePaths {
    /// The paths of the patterns that surely match the address.
    pub fn of(&self, address: &Address) -> Vec<&str> {
        let matching = self.0.patterns.candidates(address).into_iter().filter(|it| it.surely_matches(address));
        matching.flat_map(|pattern| &self.0.paths[pattern]).map(String::as_str).collect()
    }

    /// Whether every path of `other` is among these, for the same pattern.
    pub fn include(&self, other: &Self) -> bool {
        self.0.content == other.0.content || other.iter().all(|entry| self.contain(entry))
    }

    pub fn intersection(self, other: &Self) -> Self {
        if other.include(&self) {
            self
        } else if self.include(other) {
            other.clone()
        } else {
            let shared = self.iter().filter(|entry| other.contain(*entry));
            shared.map(|(pattern, path)| (pattern.clone(), path.clone())).collect()
        }
    }

    /// A digest of the fingerprint's version, the name of a plan's form, and all the patterns and paths.
    pub fn digest(&self, form: &'static str) -> Digest {
        let mut digests = self.0.digests.lock().unwrap_or_else(PoisonError::into_inner);
        *digests.entry(form).or_insert_with(|| {
            let entries: BTreeSet<[String; 2]> =
                self.iter().map(|(pattern, path)| [pattern.to_string(), dotted(path)]).collect();
            let parts = [super::VERSION, form].into_iter().chain(entries.iter().flatten().map(String::as_str));
            Digest::of(parts.map(str::as_bytes))
        })
    }

    fn iter(&self) -> impl Iterator<Item = (&AddressPattern, &String)> {
        self.0.paths.iter().flat_map(|(pattern, paths)| paths.iter().map(move |path| (pattern, path)))
    }

    fn contain(&self, (pattern, path): (&AddressPattern, &String)) -> bool {
        self.0.paths.get(pattern).is_some_and(|paths| paths.contains(path))
    }
}

impl FromIterator<(AddressPattern, String)> for VolatilePaths {
    fn from_iter<I: IntoIterator<Item = (AddressPattern, String)>>(entries: I) -> Self {
        let mut paths: BTreeMap<AddressPattern, BTreeSet<String>> = BTreeMap::new();
        let mut texts = Vec::new();
        for (pattern, path) in entries {
            texts.extend([pattern.to_string(), path.clone()]);
            paths.entry(pattern).or_default().insert(path);
        }
        let content = Some(LongDigest::of(texts.iter().map(String::as_bytes)));
        Self(Arc::new(Index { patterns: paths.keys().cloned().collect(), paths, content, digests: Mutex::default() }))
    }
}

/// A path with dots in place of its brackets: `metadata[0].labels["app"]` becomes `metadata.0.labels.app`.
pub fn dotted(path: &str) -> String {
    path.trim().replace("[\"", ".").replace("\"]", "").replace('[', ".").replace(']', "")
}

/// What is left of each of `paths` inside the entry `key`, or `None` if one of them names that entry.
pub(super) fn inside_entry<'p>(paths: &[&'p str], key: &str) -> Option<Vec<&'p str>> {
    let mut inside = Vec::new();
    for path in paths {
        // A key can hold dots, as `app.kubernetes.io/version` does, so the path is not split beforehand.
        for rest in [path.strip_prefix(key), path.strip_prefix('*')].into_iter().flatten() {
            if rest.is_empty() {
                return None;
            }
            inside.extend(rest.strip_prefix('.'));
        }
    }
    Some(inside)
}

/// The same for an item of a list. A path that gives no index goes on in every item.
pub(super) fn inside_item<'p>(paths: &[&'p str], index: usize) -> Option<Vec<&'p str>> {
    if paths.is_empty() {
        return Some(Vec::new());
    }
    let mut inside = inside_entry(paths, &index.to_string())?;
    inside.extend(paths.iter().filter(|path| !path.starts_with('*')));
    Some(inside)
}
