//! The stacks that a change takes away: with their folder, with their environment, or by giving them another state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::backend;
use super::declare::Checkout;
use super::discover;
use super::doubt;
use super::estate::{Estate, was_excluded};
use super::holdings::Holdings;
use super::stack::{Stack, Tool};
use super::state::StateMatch;
use super::wiring::StateIndex;
use crate::basics::base::{Base, Baseline};
use crate::basics::file::relative;
use crate::config::{Policies, UntracedMoves};
use crate::modules::module::{self, FileName, Files};

/// A stack that was there before the change, and that now has another name, another state, or neither.
pub struct GoneStack {
    pub name: String,
    /// What it held in the base.
    pub holdings: Holdings,
    /// The stacks in which its state may live on, with what each holds now.
    pub successors: Vec<(String, Holdings)>,
    /// Its code is still there, here or in another folder, but keeps another state.
    pub other_state: Option<OtherState>,
}

/// What comes with a stack's other state.
#[derive(Clone, Copy)]
pub enum OtherState {
    Workspace,
    Backend,
    Folder,
}

impl OtherState {
    fn between(old: &Stack, new: &Stack) -> Self {
        if old.inputs.selected_workspace() != new.inputs.selected_workspace() {
            Self::Workspace
        } else if old.dir == new.dir {
            Self::Backend
        } else {
            Self::Folder
        }
    }
}

impl GoneStack {
    pub fn is_removed(&self) -> bool {
        self.successors.is_empty()
    }
}

/// The stacks that are gone, sorted by name.
pub fn gone(policies: &Policies, baseline: &Baseline) -> Vec<GoneStack> {
    let Some(sides) = BothEstates::read(policies, baseline) else { return Vec::new() };
    let (departures, boundary) = (sides.departures(), &policies.settings.boundary);
    let holdings = |files: Files, stacks: Vec<&Stack>| -> BTreeMap<PathBuf, Holdings> {
        let dirs = Vec::from_iter(stacks.iter().map(|stack| stack.dir.clone()).collect::<BTreeSet<_>>());
        dirs.iter().cloned().zip(Holdings::of(files, &dirs)).collect()
    };
    let held_before = holdings(Files::before(boundary, sides.base), departures.iter().map(|it| it.stack).collect());
    let held_now = holdings(Files::head(boundary), departures.iter().flat_map(|it| it.successors.clone()).collect());
    let describe = |Departure { stack, successors, other_state }| GoneStack {
        name: stack.name.clone(),
        holdings: held_before[&stack.dir].clone(),
        successors: successors.iter().map(|next| (next.name.clone(), held_now[&next.dir].clone())).collect(),
        other_state,
    };
    departures.into_iter().map(describe).collect()
}

/// The stacks that may have another name now, though git does not say so.
///
/// A state shows such a move. And git sees no rename where a file was also much edited, or was moved over another. So
/// a stack that is gone without every file accounted for may have become any stack whose code the change touches.
pub fn untraced_moves(policies: &Policies, baseline: &Baseline) -> UntracedMoves {
    let Some(sides) = BothEstates::read(policies, baseline) else { return UntracedMoves::default() };
    let traced: BTreeSet<&PathBuf> = sides.base.renames.values().collect();
    let untraced = changed_code(sides.base).filter(|path| !traced.contains(path) && !path.exists());
    let untraced: BTreeSet<&Path> = untraced.filter_map(|path| path.parent()).collect();
    let touched = changed_code(sides.base).filter(|path| path.exists()).filter_map(|path| path.parent());
    let touched = touched.map(|dir| relative(dir, &policies.settings.dir)).collect();
    let mut moves = UntracedMoves { touched, ..UntracedMoves::default() };
    for Departure { stack, successors, .. } in sides.departures() {
        moves.by_state.extend(successors.iter().map(|next| (next.name.clone(), stack.name.clone())));
        if untraced.contains(stack.dir.as_path()) && !discover::holds_code(&stack.dir) {
            moves.vanished.insert(stack.folder.clone());
        }
    }
    moves
}

/// The stacks before a change and after it.
struct BothEstates<'a> {
    base: &'a Base,
    /// The checkout as it was before the change.
    checkout: Checkout<'a>,
    before: Estate,
    after: Estate,
}

/// A stack of the base that is gone.
struct Departure<'a> {
    stack: &'a Stack,
    successors: Vec<&'a Stack>,
    other_state: Option<OtherState>,
}

impl<'a> BothEstates<'a> {
    /// It is `None` for a change that cannot take a stack away, which most are. That spares reading all code twice.
    fn read(policies: &'a Policies, baseline: &'a Baseline) -> Option<Self> {
        let base = baseline.known().filter(|base| may_take_stack_away(policies, base))?;
        let settings = policies.settings;
        let files = Files::before(&settings.boundary, base);
        let edited = changed_code(base).filter_map(|path| path.parent()).map(Path::to_owned);
        let mut folders = discover::folders(&settings.dir);
        folders.extend(edited.filter(|dir| discover::is_searched(dir, &settings.dir)));
        folders.retain(|dir| files.list(dir).is_ok_and(|paths| paths.iter().any(|path| discover::is_code(path))));
        let checkout = Checkout { settings, document: policies.edit().map_or(policies.head(), |it| it.0), files };
        let before = Estate::read(checkout, folders, &|name| was_excluded(policies, name));
        Some(Self { base, checkout, before, after: Estate::of_head(policies) })
    }

    fn departures(&self) -> Vec<Departure<'_>> {
        let index = StateIndex::new(self.after.stacks.values());
        let mut moved_to: BTreeMap<&Path, BTreeSet<&Path>> = BTreeMap::new();
        for (new, old) in self.base.renames.iter().filter(|(_, old)| discover::is_code(old)) {
            moved_to.entry(old.parent().unwrap_or(old)).or_default().extend(new.parent());
        }
        let mut departures = Vec::new();
        for stack in self.before.stacks.values() {
            let likeness = |next: &Stack| stack.state.moved(&stack.dir, &next.dir).likeness(&next.state);
            let namesake = self.after.stacks.get(&stack.name);
            if namesake.is_some_and(|next| likeness(next) != StateMatch::Different) || self.is_only_reclassified(stack)
            {
                continue;
            }
            if self.is_only_described(stack) {
                if namesake.is_none() {
                    let successors = self.after.stacks_in(&stack.dir).collect();
                    departures.push(Departure { stack, successors, other_state: None });
                }
                continue;
            }
            let new_in_place = self.after.stacks_in(&stack.dir).filter(|it| !self.before.stacks.contains_key(&it.name));
            let folders = moved_to.get(stack.dir.as_path()).into_iter().flatten();
            let mut heirs: Vec<&Stack> =
                folders.flat_map(|dir| self.after.stacks_in(dir)).chain(new_in_place).collect();
            // Without a state to show it, one environment is not taken to have become another.
            heirs.retain(|next| stack.environment.as_ref().zip(next.environment.as_ref()).is_none_or(|(a, b)| a == b));
            let other_state = namesake.or(heirs.first().copied()).map(|next| OtherState::between(stack, next));
            heirs.retain(|next| likeness(next) != StateMatch::Different);
            let holders = index.holders(&stack.state);
            let successors = if holders.is_empty() { heirs } else { holders.to_vec() };
            departures.push(Departure {
                stack,
                other_state: other_state.filter(|_| successors.is_empty()),
                successors,
            });
        }
        departures
    }

    /// Whether the change only writes down how a folder was run all along, as `init` does.
    ///
    /// Where no entry under `stacks` spoke of the folder, its state in the base is a guess from the code alone. Var
    /// files or backend files that were there already show that it was run in another way. Without such a file, or
    /// with an edit to the backend, the state may really be another.
    fn is_only_described(&self, stack: &Stack) -> bool {
        let Checkout { settings, document, files } = self.checkout;
        let is_as_before = |path: &Path| !self.base.files.contains_key(path) && files.exists(path);
        let now = || self.after.stacks_in(&stack.dir);
        let is_code_or_values = |path: &Path| discover::is_code(path) || path.to_string_lossy().contains(".tfvars");
        let is_edited =
            || self.base.files.keys().any(|path| path.parent() == Some(&stack.dir) && is_code_or_values(path));
        stack.tool == Tool::Engine
            && document.stack_entries_for(&[&stack.folder]).is_empty()
            && now().any(|next| next.named_files().any(is_as_before))
            && now().all(|next| next.tool == Tool::Engine && next.inputs.backend_files().all(is_as_before))
            && !(is_edited() && backend::may_differ(&stack.dir, files, Files::head(&settings.boundary)))
    }

    /// Whether a folder with no backend is still there, and only no longer looks like a stack.
    fn is_only_reclassified(&self, stack: &Stack) -> bool {
        let Estate { code, .. } = &self.before;
        let keeps_state = code.graph.find(&stack.dir).is_some_and(|id| code.graph.nodes[id].analysis.keeps_state);
        let is_guess = !keeps_state && !code.units.contains_key(&stack.dir);
        is_guess && self.after.stacks_in(&stack.dir).next().is_none() && discover::holds_code(&stack.dir)
    }
}

fn may_take_stack_away(policies: &Policies, base: &Base) -> bool {
    let boundary = &policies.settings.boundary;
    let is_removed = |path: &PathBuf| (discover::is_code(path) || policies.head().stacks.is_some()) && !path.exists();
    let is_setting = |path: &PathBuf| {
        let is_engine_file = FileName::of(path).is_some() || path.ends_with(module::LOCK_FILE);
        !is_engine_file && (discover::is_code(path) || doubt::is_data(path)) && module::needs_base_content(path)
    };
    let folders: BTreeSet<&Path> = changed_code(base).filter_map(|path| path.parent()).collect();
    policies.edit().is_some_and(|(before, after)| before.stacks.is_some() || after.stacks.is_some())
        || base.files.keys().any(|path| is_removed(path) || is_setting(path))
        || folders.into_iter().any(|dir| backend::may_differ(dir, Files::before(boundary, base), Files::head(boundary)))
}

fn changed_code(base: &Base) -> impl Iterator<Item = &PathBuf> {
    base.files.keys().filter(|path| discover::is_code(path))
}
