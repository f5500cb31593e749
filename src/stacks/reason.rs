//! Why a stack needs a plan, and how `affected --why` says so.

use std::path::{Path, PathBuf};

use crate::basics::file::relative;
use crate::basics::prose::code;

/// Why a stack needs a plan. Paths are absolute.
#[derive(Clone, Debug)]
pub enum PlanReason {
    /// The changed files are not known.
    NoBase,
    /// The stack depends on this changed file.
    Changed(PathBuf),
    /// The stack depends on the affected unit with this name.
    Dependency(String),
    /// What the file or folder `reader` reads or calls is not known, and may be the changed file.
    Doubt { reader: PathBuf, changed: PathBuf },
    /// This changed var file or backend file belongs to no stack, so any may be given it.
    StraySettings(PathBuf),
}

impl PlanReason {
    /// The reason as a clause, with paths from `dir`.
    pub fn describe(&self, dir: &Path) -> String {
        let shown = |path: &Path| code(relative(path, dir));
        match self {
            Self::NoBase => "the changed files are not known".to_owned(),
            Self::Changed(path) => format!("{} changed", shown(path)),
            Self::Dependency(unit) => format!("it depends on {}", code(unit)),
            Self::Doubt { reader, changed } => {
                format!("{} changed, and only a run can tell what {} reads", shown(changed), shown(reader))
            }
            Self::StraySettings(path) => format!("{} changed, and nothing says which stacks are given it", shown(path)),
        }
    }
}
