//! Guesses which of the names that came took the place of those that went.

use foldhash::{HashMap, HashSet};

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
