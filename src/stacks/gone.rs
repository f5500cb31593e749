//! The stacks whose folder a change empties: moved to another folder, or removed for good.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::declare::Checkout;
use super::discover::{self, Code};
use super::estate::{Estate, was_excluded};
use crate::basics::base::{Base, Baseline, Before};
use crate::basics::file::relative;
use crate::config::Policies;
use crate::modules::module::Files;

/// The names of the stacks that were there before the change and are gone now, sorted. A stack whose files were moved
/// to another stack's folder is not among them, as its state may live on there.
pub fn removed(policies: &Policies, baseline: &Baseline) -> Vec<String> {
    let Some(base) = baseline.known() else { return Vec::new() };
    let mut gone = emptied_stacks(policies, base);
    if !gone.is_empty() && !base.renames.is_empty() {
        let now = stacks_now(policies);
        for (new, old) in &base.renames {
            if discover::is_code(old) && new.parent().is_some_and(|folder| now.contains(folder)) {
                gone.remove(old.parent().unwrap_or(old));
            }
        }
    }
    gone.iter().map(|dir| relative(dir, &policies.settings.dir)).collect()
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
