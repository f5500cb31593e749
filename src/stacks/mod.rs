//! Which stacks a change can reach, and which it removes.
//!
//! A *stack* is a folder that is planned by itself: a root module or a Terragrunt unit. `stacks` finds them, `changes`
//! tells whether the change touches a path, and `reach` follows each stack to all the paths that it depends on.
//!
//! A stack that is left out is not planned, so nobody reviews what happens to it. Doubt therefore always lists a stack.

mod changes;
mod discover;
mod gone;
mod reach;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::basics::base::Baseline;
use crate::basics::file::relative;
use crate::basics::prose::code;
use crate::config::{Policies, Settings};
use crate::modules::module::Files;
use discover::Stacks;
pub use gone::{removed, untraced_moves};
use reach::Reach;

/// Why a stack needs a plan. Paths are absolute.
#[derive(Clone, Debug)]
pub enum PlanReason {
    /// The changed files are not known.
    NoBase,
    /// The stack depends on this changed file.
    Changed(PathBuf),
    /// The stack depends on the affected unit in this folder.
    Dependency(PathBuf),
    /// What this file or folder reads or calls is not known, so any change may reach the stack.
    Doubt(PathBuf),
}

impl PlanReason {
    /// The reason as a clause, with paths from `dir`.
    pub fn describe(&self, dir: &Path) -> String {
        match self {
            Self::NoBase => "the changed files are not known".to_owned(),
            Self::Changed(path) => format!("{} changed", code(relative(path, dir))),
            Self::Dependency(unit) => format!("it depends on {}", code(relative(unit, dir))),
            Self::Doubt(path) => format!("only a run can tell what {} reads", code(relative(path, dir))),
        }
    }
}

/// The names of the stacks that need a plan, sorted. Without a known base, that is all of them.
pub fn names(settings: &Settings, baseline: &Baseline) -> Vec<String> {
    reasons(settings, baseline).into_keys().collect()
}

/// Each stack that needs a plan, by its path from the checked folder, with the first reason that was found.
pub fn reasons(settings: &Settings, baseline: &Baseline) -> BTreeMap<String, PlanReason> {
    let policies = Policies::new(settings, baseline);
    let stacks = Stacks::load(Files::head(&settings.boundary), settings, discover::folders(&settings.dir));
    let reached = match baseline.known().filter(|base| !base.is_list_cut) {
        Some(base) => Reach::new(&stacks, base, &policies).affected(),
        None => stacks.dirs.iter().map(|dir| (dir.clone(), PlanReason::NoBase)).collect(),
    };
    let mut named = BTreeMap::new();
    for dir in &stacks.dirs {
        let name = relative(dir, &settings.dir);
        // A change cannot hide a stack by excluding it, and a stack that it stops excluding has never been planned.
        let reason = match (gone::was_excluded(&policies, &name), settings.excludes(&name)) {
            (true, true) => None,
            (true, false) => Some(PlanReason::Changed(settings.config_path.clone())),
            (false, _) => reached.get(dir).cloned(),
        };
        named.extend(reason.map(|reason| (name, reason)));
    }
    named
}
