//! The stacks whose folder a change empties: moved to another folder, or removed for good.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::declare::Checkout;
use super::discover::{self, Code};
use super::estate::{Estate, was_excluded};
use super::holdings::Holdings;
use crate::basics::base::{Base, Baseline, Before};
use crate::basics::file::relative;
use crate::config::Policies;
use crate::modules::module::Files;

/// A stack that was there before the change, and whose folder holds no code now.
pub struct GoneStack {
    pub name: String,
    /// What it held in the base.
    pub holdings: Holdings,
    /// The stacks that its files were moved to, where its state may live on, with what each holds now.
    pub successors: Vec<(String, Holdings)>,
}

impl GoneStack {
    pub fn is_removed(&self) -> bool {
        self.successors.is_empty()
    }
}

/// The stacks whose folder the change empties, sorted by name.
pub fn gone(policies: &Policies, baseline: &Baseline) -> Vec<GoneStack> {
    let Some(base) = baseline.known() else { return Vec::new() };
    let dirs = Vec::from_iter(emptied_stacks(policies, base));
    if dirs.is_empty() {
        return Vec::new();
    }
    let settings = policies.settings;
    let now = if base.renames.is_empty() { BTreeSet::new() } else { stacks_now(policies) };
    let mut moves: BTreeMap<&Path, BTreeSet<PathBuf>> = BTreeMap::new();
    for (new, old) in base.renames.iter().filter(|(_, old)| discover::is_code(old)) {
        moves
            .entry(old.parent().unwrap_or(old))
            .or_default()
            .extend(new.parent().and_then(|dir| now.get(dir)).cloned());
    }
    let name = |dir: &PathBuf| relative(dir, &settings.dir);
    let held_before = Holdings::of(Files::before(&settings.boundary, base), &dirs);
    let stack = |(dir, holdings): (&PathBuf, Holdings)| {
        let targets = Vec::from_iter(moves.remove(dir.as_path()).unwrap_or_default());
        let successors =
            targets.iter().map(name).zip(Holdings::of(Files::head(&settings.boundary), &targets)).collect();
        GoneStack { name: name(dir), holdings, successors }
    };
    dirs.iter().zip(held_before).map(stack).collect()
}

/// The names of the stacks that are gone, but for those whose files were moved to another stack's folder.
pub fn removed(policies: &Policies, baseline: &Baseline) -> Vec<String> {
    gone(policies, baseline).into_iter().filter(GoneStack::is_removed).map(|stack| stack.name).collect()
}

/// Pairs of names, new and old, of which the first may be the second under another path.
///
/// Git sees no rename where a file was also much edited, or was moved over another. So a stack that is gone without
/// every file accounted for may have become any stack whose code the change touches.
pub fn untraced_moves(policies: &Policies, baseline: &Baseline) -> Vec<(String, String)> {
    let Some(base) = baseline.known() else { return Vec::new() };
    let traced: BTreeSet<&PathBuf> = base.renames.values().collect();
    let untraced = changed_code(base).filter(|path| !traced.contains(path) && !path.exists());
    let untraced: BTreeSet<&Path> = untraced.filter_map(|path| path.parent()).collect();
    if untraced.is_empty() {
        return Vec::new();
    }
    let mut gone = emptied_stacks(policies, base);
    gone.retain(|dir| untraced.contains(dir.as_path()));
    let touched: BTreeSet<&Path> =
        changed_code(base).filter(|path| path.exists()).filter_map(|it| it.parent()).collect();
    let name = |dir: &Path| relative(dir, &policies.settings.dir);
    touched.into_iter().flat_map(|new| gone.iter().map(move |old| (name(new), name(old)))).collect()
}

fn changed_code(base: &Base) -> impl Iterator<Item = &PathBuf> {
    base.files.keys().filter(|path| discover::is_code(path))
}

fn stacks_now(policies: &Policies) -> BTreeSet<PathBuf> {
    Estate::of_head(policies).code.dirs
}

/// The folders that held a stack, and from which the change removes the last file of code.
fn emptied_stacks(policies: &Policies, base: &Base) -> BTreeSet<PathBuf> {
    let settings = policies.settings;
    let existed = changed_code(base).filter(|path| base.files[*path] != Before::Absent);
    let folders: BTreeSet<&Path> = existed.filter_map(|path| path.parent()).collect();
    let is_emptied = |dir: &&Path| discover::is_searched(dir, &settings.dir) && !discover::holds_code(dir);
    let mut emptied: BTreeSet<PathBuf> = folders.into_iter().filter(is_emptied).map(Path::to_owned).collect();
    if !emptied.is_empty() {
        let folders = discover::folders(&settings.dir).into_iter().chain(emptied.iter().cloned()).collect();
        let document = policies.edit().map_or(policies.head(), |(before, _)| before);
        let files = Files::before(&settings.boundary, base);
        let before = Code::load(Checkout { settings, document, files }, folders);
        emptied.retain(|dir| before.dirs.contains(dir) && !was_excluded(policies, &relative(dir, &settings.dir)));
    }
    emptied
}
