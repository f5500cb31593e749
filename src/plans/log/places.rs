//! The units of a log, found by any of the paths by which a runner names them.
//!
//! One unit is `app` in a prefix, `./app` in the list of units, and `/work/app/terragrunt.hcl` or
//! `./app/.terragrunt-cache/…` in an error.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::LoggedUnit;

/// The position of the unit that has no name.
pub const UNNAMED: usize = 0;
/// A path is compared with the names of units by at most this many of its last parts.
const MAX_DEPTH: usize = 32;

/// The units in the order in which the log first names them.
pub struct Places<'a> {
    pub units: Vec<LoggedUnit<'a>>,
    /// The folders that the runner has said it will run.
    pub announced: IndexSet<&'a str>,
    positions: HashMap<&'a str, usize>,
}

impl<'a> Places<'a> {
    pub fn new() -> Self {
        Self { units: vec![LoggedUnit::default()], announced: IndexSet::new(), positions: HashMap::default() }
    }

    pub fn announce(&mut self, path: &'a str) {
        self.announced.insert(folder(path.trim()));
    }

    /// The position of the unit with this name, which is added if it is new.
    pub fn find_or_add(&mut self, name: &'a str) -> usize {
        match self.positions.get(name) {
            Some(position) => *position,
            None => {
                let position = self.find(name).unwrap_or_else(|| self.add(name));
                self.positions.insert(name, position);
                position
            }
        }
    }

    /// The position of the unit that a path belongs to, if the log has named or announced it.
    pub fn find(&mut self, path: &'a str) -> Option<usize> {
        let folder = folder(path);
        let is_absolute = folder.starts_with('/') || folder.get(1..2) == Some(":");
        let mut starts: Vec<usize> = Vec::new();
        if is_absolute {
            starts.extend(folder.rmatch_indices(['/', '\\']).take(MAX_DEPTH).map(|(slash, _)| slash + 1));
        }
        starts.push(0);
        // The longest name that fits is meant: `/work/eu/db` is `eu/db`, even beside a unit `db`.
        for name in starts.into_iter().rev().map(|start| &folder[start..]) {
            if let Some(position) = self.positions.get(name) {
                return Some(*position);
            }
            // An absolute name is a last resort, as the unit's own lines may have a relative one.
            if self.announced.contains(name) && !(is_absolute && name == folder) {
                return Some(self.add(name));
            }
        }
        self.announced.contains(folder).then(|| self.add(folder))
    }

    fn add(&mut self, name: &'a str) -> usize {
        self.units.push(LoggedUnit { name: Some(name), ..LoggedUnit::default() });
        self.positions.insert(folder(name), self.units.len() - 1);
        self.units.len() - 1
    }
}

/// The unit's folder in a path to it, to its configuration or into its cache.
fn folder(path: &str) -> &str {
    let inside = ["/.terragrunt-cache", "\\.terragrunt-cache", "/terragrunt.hcl", "\\terragrunt.hcl"];
    let end = inside.iter().filter_map(|part| path.find(part)).min().unwrap_or(path.len());
    path[..end].trim_start_matches("./")
}
