//! The secrets that one plan is known to hold, by how they became known.

use foldhash::{HashMap, HashSet};

use super::copies::Copies;
use super::detect::values;

/// A shorter detected secret is not searched for in other texts.
const MIN_DETECTED: usize = 6;
/// Nor is a shorter one that is a plain word, such as `postgres`.
const MIN_DETECTED_WORD: usize = 9;

/// The secrets of a plan, while they are being gathered.
#[derive(Clone, Default)]
pub struct Secrets {
    marked: HashSet<String>,
    ordinary: HashSet<String>,
    detected: HashSet<String>,
    /// The detected secrets that are too common to search for, each with the keys under which it is hidden.
    keyed: HashMap<String, HashSet<String>>,
}

impl Secrets {
    /// Adds a value that the plan marks as sensitive.
    pub fn add(&mut self, secret: &str) {
        insert(&mut self.marked, secret);
    }

    /// Adds a marked value that is an ordinary setting. Only the fingerprints of tfcheck 1.0 leave out its copies.
    pub fn add_ordinary(&mut self, word: &str) {
        insert(&mut self.ordinary, word);
    }

    /// Adds a secret that nothing marks. `key` is the one that it stands under, if it is a whole value.
    pub fn add_detected(&mut self, key: Option<&str>, secret: &str) {
        let bare = secret.trim();
        if bare.len() >= if values::is_word(bare) { MIN_DETECTED_WORD } else { MIN_DETECTED } {
            insert(&mut self.detected, secret);
        } else if let Some(key) = key {
            insert(self.keyed.entry(bare.to_owned()).or_default(), key);
        }
    }

    /// Adds what a marked value was before it was marked.
    pub fn add_former(&mut self, secret: &str) {
        insert(&mut self.detected, secret);
    }

    /// The secrets of both.
    pub fn merged(mut self, other: Self) -> Self {
        let Self { marked, ordinary, detected, keyed } = other;
        self.marked.extend(marked);
        self.ordinary.extend(ordinary);
        self.detected.extend(detected);
        for (secret, keys) in keyed {
            self.keyed.entry(secret).or_default().extend(keys);
        }
        self
    }

    /// The same secrets as another plan sees them, which marks none of them.
    pub fn of_another_plan(mut self) -> Self {
        self.detected.extend(self.marked.drain());
        self.without_ordinary()
    }

    /// The same without the marked values that are ordinary settings.
    pub fn without_ordinary(mut self) -> Self {
        self.ordinary.clear();
        self
    }

    pub fn is_empty(&self) -> bool {
        self.marked.is_empty() && self.ordinary.is_empty() && self.detected.is_empty() && self.keyed.is_empty()
    }
}

fn insert(set: &mut HashSet<String>, text: &str) {
    if !set.contains(text) {
        set.insert(text.to_owned());
    }
}

/// [`Secrets`] that are ready to be searched for.
pub struct SecretSearch {
    pub marked: Copies,
    pub ordinary: Copies,
    pub detected: Copies,
    keyed: HashMap<String, HashSet<String>>,
}

impl std::fmt::Debug for SecretSearch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("SecretSearch").finish_non_exhaustive()
    }
}

impl SecretSearch {
    /// `None` if the secrets are too many to search for.
    pub fn of(secrets: &Secrets) -> Option<Self> {
        Some(Self {
            marked: Copies::of(&secrets.marked)?,
            ordinary: Copies::of(&secrets.ordinary)?,
            detected: Copies::of(secrets.detected.difference(&secrets.marked))?,
            keyed: secrets.keyed.clone(),
        })
    }

    /// The keys under which `text` was detected, if it is one of the secrets that are too common to search for.
    pub fn keys_of(&self, text: &str) -> Option<&HashSet<String>> {
        self.keyed.get(text.trim())
    }
}
