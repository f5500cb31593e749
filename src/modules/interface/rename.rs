//! Guesses which of the names that came took the place of those that went.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

/// With more pairs than this, the module was rewritten, and no rename is guessed.
const MAX_PAIRS: usize = 10_000;
/// No one renames to a longer name, and comparing names takes quadratic time in their length.
const MAX_NAME_BYTES: usize = 128;

/// For each name in `gone` that was probably renamed, its new name in `came`.
///
/// `evidence` gives `None` for a pair that cannot be a rename, and otherwise how many things besides their names the
/// two have in common. A pair counts if it has evidence or similar names. The likeliest pairs go first, and each name
/// is in one pair at most.
pub fn likely<'n>(
    gone: &[&'n str],
    came: &[&'n str],
    evidence: impl Fn(&str, &str) -> Option<usize>,
) -> HashMap<&'n str, &'n str> {
    let mut renames = HashMap::default();
    if gone.len().saturating_mul(came.len()) > MAX_PAIRS {
        return renames;
    }
    let mut candidates = Vec::new();
    for old in gone {
        for new in came {
            let Some(evidence) = evidence(old, new) else { continue };
            let likeness = likeness(old, new);
            if evidence > 0 || likeness >= SIMILAR {
                candidates.push((evidence as f64 + likeness, *old, *new));
            }
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken = HashSet::default();
    for (_, old, new) in candidates {
        if !renames.contains_key(old) && taken.insert(new) {
            renames.insert(old, new);
        }
    }
    renames
}

/// For each unknown name that was asked about, the positions of the similar ones among a module's inputs or outputs.
/// After a rename every caller asks about the same name, which is so compared only once.
#[derive(Clone, Debug, Default)]
pub struct SimilarNames(Arc<Mutex<HashMap<String, Vec<usize>>>>);

impl SimilarNames {
    /// The positions of the names in `offered` that are like any of `unknown`. `offered` is the same in every call.
    pub fn to<T>(&self, unknown: &[&str], offered: &IndexMap<String, T>) -> BTreeSet<usize> {
        let mut positions = BTreeSet::new();
        if unknown.len().saturating_mul(offered.len()) > MAX_PAIRS {
            return positions;
        }
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for name in unknown {
            let similar = offered.keys().enumerate().filter(|(_, other)| likeness(name, other) >= SIMILAR);
            let search = || similar.map(|(position, _)| position).collect();
            positions.extend(known.entry((*name).to_owned()).or_insert_with(search).iter());
        }
        positions
    }
}

/// The least likeness of two names that suggests a rename by itself.
const SIMILAR: f64 = 0.75;

/// From 0 to 1. Names are alike if they differ in few letters, or if one has all the words of the other.
fn likeness(old: &str, new: &str) -> f64 {
    if old.len().max(new.len()) > MAX_NAME_BYTES {
        return 0.0;
    }
    // Of an address, only the last name is chosen by its author.
    let [old, new] = [old, new].map(|address| address.rsplit('.').next().unwrap_or(address).to_lowercase());
    let [old_words, new_words] = [&old, &new].map(|name| name.split(['_', '-']).collect::<HashSet<&str>>());
    let by_letters = strsim::normalized_damerau_levenshtein(&old, &new);
    let shares_words = old_words.is_subset(&new_words) || new_words.is_subset(&old_words);
    if shares_words && old_words.len().abs_diff(new_words.len()) <= 1 {
        SIMILAR + by_letters * (1.0 - SIMILAR)
    } else {
        by_letters
    }
}
