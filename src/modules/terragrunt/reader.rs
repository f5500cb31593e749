//! What reading one unit has touched and cost so far.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{DoubtKind, FILE_NAMES, ReadFile, UnitDoubt, UnitPosition};
use crate::modules::eval::{Budget, Value};

/// The state of reading one unit.
pub struct Reader<'r> {
    /// The unit's folder.
    pub unit: &'r Path,
    read_file: ReadFile<'r>,
    pub reads: BTreeSet<PathBuf>,
    pub dependencies: BTreeSet<PathBuf>,
    pub doubts: Vec<UnitDoubt>,
    /// The results of `read_terragrunt_config`. A file that is still being read is unknown.
    pub values: BTreeMap<PathBuf, Value>,
    pub budget: Budget,
}

impl<'r> Reader<'r> {
    pub fn new(unit: &'r Path, read_file: ReadFile<'r>) -> Self {
        Self {
            unit,
            read_file,
            reads: BTreeSet::new(),
            dependencies: BTreeSet::new(),
            doubts: Vec::new(),
            values: BTreeMap::new(),
            budget: Budget::LARGE,
        }
    }

    pub fn bytes(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.reads.insert(path.to_owned());
        let bytes = (self.read_file)(path)?;
        self.budget.spend(bytes.len() / 64);
        Ok(bytes)
    }

    /// Whether a file or folder is there. Unlike `bytes`, it does not note the path.
    pub fn exists(&mut self, path: &Path) -> bool {
        let found = (self.read_file)(path);
        self.budget.spend(found.as_ref().map_or(1, |bytes| bytes.len() / 64));
        !found.is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
    }

    /// The path of the Terragrunt file in a folder.
    pub fn config_in(&mut self, dir: &Path) -> Option<PathBuf> {
        FILE_NAMES.iter().map(|name| dir.join(name)).find(|path| self.exists(path))
    }

    /// Only the first doubt of a kind is kept.
    pub fn doubt(&mut self, kind: DoubtKind, place: UnitPosition) {
        if !self.doubts.iter().any(|doubt| std::mem::discriminant(&doubt.kind) == std::mem::discriminant(&kind)) {
            self.doubts.push(UnitDoubt { kind, place });
        }
    }
}
