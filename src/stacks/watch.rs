//! Finds the changed files that the key `watch` names.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::basics::base::Base;
use crate::basics::file::relative;
use crate::config::{PathPattern, Policy};

/// The changed files of one change, and what the lists of patterns were found to match.
pub struct WatchedFiles<'a> {
    /// Each changed file by its path as a pattern would write it.
    files: BTreeMap<String, &'a Path>,
    /// The first match of each pattern that was tried.
    by_pattern: HashMap<String, Option<&'a Path>>,
    /// The same for each list, which many stacks share. It is known by its address in the configuration.
    by_list: HashMap<*const [PathPattern], Option<&'a Path>>,
}

impl<'a> WatchedFiles<'a> {
    /// The patterns start at `top`.
    pub fn new(base: &'a Base, top: &Path) -> Self {
        let files = base.files.keys().map(|path| (relative(path, top), path.as_path())).collect();
        Self { files, by_pattern: HashMap::default(), by_list: HashMap::default() }
    }

    /// The first changed file that the policy watches. Each one that it watches is added to `explained`.
    pub fn first(&mut self, policy: &Policy, explained: &mut HashSet<&'a Path>) -> Option<&'a Path> {
        let mut first = None;
        for list in &policy.watch {
            let address = std::sync::Arc::as_ptr(list);
            if !self.by_list.contains_key(&address) {
                let found = list.iter().fold(None, |found, pattern| found.or(self.first_match(pattern, explained)));
                self.by_list.insert(address, found);
            }
            first = first.or(self.by_list[&address]);
        }
        first
    }

    fn first_match(&mut self, pattern: &PathPattern, explained: &mut HashSet<&'a Path>) -> Option<&'a Path> {
        *self.by_pattern.entry(pattern.as_str().to_owned()).or_insert_with(|| {
            let start = pattern.fixed_folder();
            let inside = self.files.range(start.to_owned()..).take_while(|(name, _)| name.starts_with(start));
            let matches: Vec<&Path> = inside.filter(|(name, _)| pattern.covers(name)).map(|(_, path)| *path).collect();
            explained.extend(&matches);
            matches.into_iter().min()
        })
    }
}
