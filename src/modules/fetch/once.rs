//! Does each piece of work once, however many threads ask for it.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};
use foldhash::HashMap;

type Answer<V> = Arc<OnceLock<Result<V, String>>>;

/// The answer for each key. A failure is remembered too, so a server that is down is asked once.
pub struct Once<K, V>(Mutex<HashMap<K, Answer<V>>>);

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Once<K, V> {
    /// The first caller for a key does the work, and the others wait for it.
    pub fn get(&self, key: K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        let answer = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        answer.get_or_init(|| work().map_err(|error| format!("{error:#}"))).clone().map_err(|reason| anyhow!(reason))
    }
}
