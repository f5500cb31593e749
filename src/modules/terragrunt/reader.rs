//! What reading one unit has touched and cost so far.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::shared::{SharedContent, SharedFiles};
use super::{DoubtKind, FILE_NAMES, UnitDoubt, UnitPosition};
use crate::modules::eval::{Budget, Value};

/// The state of reading one unit.
pub struct UnitReader<'r> {
    /// The unit's folder.
    pub unit: &'r Path,
    pub files: &'r SharedFiles<'r>,
    /// The environment variables that are known.
    pub environment: &'r BTreeMap<String, Value>,
    pub reads: BTreeSet<PathBuf>,
    pub partial_reads: BTreeSet<(PathBuf, String)>,
    pub var_files: Vec<PathBuf>,
    pub passed: Vec<Value>,
    pub dependencies: BTreeSet<PathBuf>,
    pub dependency_blocks: BTreeMap<String, PathBuf>,
    pub doubts: Vec<UnitDoubt>,
    /// The results of `read_terragrunt_config`. A file that is still being read is unknown.
    pub values: BTreeMap<PathBuf, Value>,
    pub budget: Budget,
}

impl<'r> UnitReader<'r> {
    pub fn new(unit: &'r Path, files: &'r SharedFiles<'r>, environment: &'r BTreeMap<String, Value>) -> Self {
        Self {
            unit,
            files,
            environment,
            partial_reads: BTreeSet::new(),
            var_files: Vec::new(),
            passed: Vec::new(),
            reads: BTreeSet::new(),
            dependencies: BTreeSet::new(),
            dependency_blocks: BTreeMap::new(),
            doubts: Vec::new(),
            values: BTreeMap::new(),
            budget: Budget::LARGE,
        }
    }

    pub fn content(&mut self, path: &Path) -> io::Result<SharedContent> {
        self.reads.insert(path.to_owned());
        let content = self.files.read(path)?;
        self.budget.spend(content.bytes().len() / 64);
        Ok(content)
    }

    /// Whether a file or folder is there. Unlike `content`, it does not note the path.
    pub fn exists(&mut self, path: &Path) -> bool {
        self.budget.spend(1);
        !self
            .files
            .read(path)
            .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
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
