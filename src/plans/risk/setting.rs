//! A resource's values as the rows see them, and the ways to reach into them by a path.

use super::glob::glob;

/// The keys by which a repeated block is known on both sides of a change.
const NAMING_KEYS: [&str; 5] = ["name", "rule_name", "rule_id", "device_name", "region_name"];
/// Pairing blocks by name takes quadratic time, so longer lists are not compared.
const MAX_PAIRED_BLOCKS: usize = 500;

/// A value on one side of a change. Spelling is evened out: an empty string is absent, a number or a boolean is its
/// text, and a string that holds JSON is that JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    Absent,
    /// Known after apply, or sensitive. Nothing is claimed about it.
    Unknown,
    /// Left out of a printed plan because it does not change.
    Unshown,
    Text(String),
    List(Vec<Setting>),
    /// With `is_abridged`, a key that is missing is unshown and not absent.
    Object {
        entries: Vec<(String, Setting)>,
        is_abridged: bool,
    },
}

impl Setting {
    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn entries(&self) -> &[(String, Self)] {
        if let Self::Object { entries, .. } = self { entries } else { &[] }
    }

    /// The items of a list. Any other value is a list of one, and an absent value a list of none.
    pub(super) fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Absent => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn get(&self, key: &str) -> &Self {
        match self {
            Self::Object { entries, is_abridged } => match entries.iter().find(|(other, _)| other == key) {
                Some((_, entry)) => entry,
                None if *is_abridged => &Self::Unshown,
                None => &Self::Absent,
            },
            Self::Unknown | Self::Unshown => self,
            Self::Absent | Self::Text(_) | Self::List(_) => &Self::Absent,
        }
    }

    /// Every value at a dotted path, through lists and without absent ones. A step with `*` is a pattern over keys.
    pub(super) fn at(&self, path: &str) -> Vec<&Self> {
        let mut found: Vec<&Self> = self.items().iter().collect();
        for step in path.split('.').filter(|step| !step.is_empty()) {
            let mut below = Vec::new();
            for parent in found {
                if step.contains('*') && !parent.entries().is_empty() {
                    let entries = parent.entries().iter().filter(|(key, _)| glob(step, key));
                    below.extend(entries.flat_map(|(_, entry)| entry.items()));
                } else {
                    below.extend(parent.get(step).items());
                }
            }
            found = below;
        }
        found.retain(|setting| **setting != Self::Absent);
        found
    }

    /// Every value at any of these paths.
    pub(super) fn at_any(&self, paths: &[&str]) -> Vec<&Self> {
        paths.iter().flat_map(|path| self.at(path)).collect()
    }
}

/// The old and the new value at a dotted path, once for each block on the way that is there on both sides.
pub(super) fn pairs<'s>(before: &'s Setting, after: &'s Setting, path: &str) -> Vec<(&'s Setting, &'s Setting)> {
    let mut found = vec![(before, after)];
    for step in path.split('.') {
        let blocks = found.into_iter().flat_map(|(old, new)| paired_blocks(old.items(), new.items()));
        found = blocks.map(|(old, new)| (old.get(step), new.get(step))).collect();
    }
    found
}

/// A single block that comes or goes is compared with an absent one. A named block that does so is not compared,
/// since a disk that is taken away does not lose its encryption.
fn paired_blocks<'s>(old: &'s [Setting], new: &'s [Setting]) -> Vec<(&'s Setting, &'s Setting)> {
    let name = |block: &'s Setting| NAMING_KEYS.iter().find_map(|key| block.get(key).text());
    match (old, new) {
        ([old], [new]) => vec![(old, new)],
        ([old], []) if name(old).is_none() => vec![(old, &Setting::Absent)],
        ([], [new]) if name(new).is_none() => vec![(&Setting::Absent, new)],
        _ if old.len().max(new.len()) > MAX_PAIRED_BLOCKS => Vec::new(),
        _ => {
            let partner =
                |block: &'s Setting| new.iter().find(|other| name(block).is_some() && name(other) == name(block));
            old.iter().filter_map(|block| Some((block, partner(block)?))).collect()
        }
    }
}
