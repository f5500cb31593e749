//! What a stack is, its state and edges, and which stacks a change can reach or removes.
//!
//! A [`Stack`] is a root module or a Terragrunt unit with one state. `discover` finds the folders, and `declare` gives
//! each its environments and settings from the key `stacks`. The [`Estate`] is all of them with their edges, which
//! `order` sorts. `changes` tells whether a change touches a path, and `reach` follows each stack to all the paths that
//! it depends on.
//!
//! A stack that is left out is not planned, so nobody reviews what happens to it. Doubt therefore always lists a stack.

mod changes;
mod declare;
mod discover;
mod estate;
mod gone;
mod holdings;
mod order;
mod reach;
mod stack;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::basics::base::Baseline;
use crate::basics::file::relative;
use crate::basics::prose::code;
use crate::config::{Policies, Settings};
pub use estate::Estate;
pub use gone::{GoneStack, gone, removed, untraced_moves};
pub use holdings::{Held, Holdings};
pub use order::Turn;
use reach::Reach;
pub use stack::{BackendArgument, SignIn, Stack, StackInputs, Tool};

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

impl Estate {
    /// Each stack that needs a plan, by name, with the first reason that was found. Without a known base, all do.
    pub fn affected(&self, settings: &Settings, baseline: &Baseline) -> BTreeMap<String, PlanReason> {
        let Some(base) = baseline.known().filter(|base| !base.is_list_cut) else {
            return self.stacks.keys().map(|name| (name.clone(), PlanReason::NoBase)).collect();
        };
        let policies = Policies::new(settings, baseline);
        let reached = Reach::new(&self.code, base, &policies).affected();
        let reason = |stack: &Stack| {
            // A stack that the change stops excluding has never been planned.
            if estate::was_excluded(&policies, &stack.name) {
                return Some(PlanReason::Changed(settings.config_path.clone()));
            }
            let mut inputs = stack.inputs.files().chain(stack.environment_file.as_deref());
            let input = inputs.find(|path| base.files.contains_key(*path));
            reached.get(&stack.dir).cloned().or(input.map(|path| PlanReason::Changed(path.to_owned())))
        };
        self.stacks.values().filter_map(|stack| Some((stack.name.clone(), reason(stack)?))).collect()
    }
}
