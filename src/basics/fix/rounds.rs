//! `--fix`: applies changes and looks again, until none is left.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use anyhow::{Result, bail};

use super::write::{self, Finish, Staged};
use super::{Fix, TextEdit};
use crate::basics::file;
use crate::basics::prose::code;

/// Far more than real code needs. It only stops changes that would go on for ever.
const MAX_ROUNDS: usize = 100;

/// Edits that are made together or not at all.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub edits: Vec<TextEdit>,
    /// What the user is told of it, to follow the word "fixed".
    pub summary: String,
}

/// The files that cannot be changed, each with the reason.
type Failures = BTreeMap<String, io::Error>;

impl Change {
    /// What a fix of a constraint changes. It is `None` unless the fix is safe.
    pub fn of(fix: Fix) -> Option<Self> {
        let edit = fix.edits.first().filter(|_| fix.safe)?;
        let verb = if edit.start == edit.end { "added" } else { "narrowed a constraint to" };
        let text = edit.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let caveat = fix.caveat.as_ref().map(|caveat| format!(". {caveat}")).unwrap_or_default();
        Some(Self { summary: format!("{}: {verb} {}{caveat}", code(&edit.file), code(text)), edits: fix.edits })
    }
}

/// Changes the files in `dir` by what `find_changes` gives. It calls `tell` with the folder of each change and a
/// sentence. A file that cannot be changed does not keep the others from it. That is an error, unless it is read-only.
///
/// Changes can overlap, and one in a child alters what its callers need, so it takes rounds.
pub fn apply_all(
    dir: &Path,
    find_changes: &mut dyn FnMut() -> Result<Vec<Change>>,
    finish: Finish,
    tell: &dyn Fn(&str, &str),
) -> Result<()> {
    write::finish_before_exit();
    let mut made: BTreeSet<Change> = BTreeSet::new();
    let mut failures = Failures::new();
    for _ in 0..MAX_ROUNDS {
        let mut changes = find_changes()?;
        changes.retain(|change| !made.contains(change));
        let applied = apply_round(dir, &changes, finish, &mut failures);
        if applied.is_empty() {
            break;
        }
        for change in BTreeSet::from_iter(applied) {
            let folder = change.edits.first().map_or(".", |edit| folder_of(&edit.file));
            tell(folder, &format!("fixed {}", change.summary));
            made.insert(change.clone());
        }
    }
    if !made.is_empty() && file::repository_root(dir).is_some_and(|root| root != dir) {
        tell(
            ".",
            "callers outside the checked folder were not read; check the whole repository to see that the fixes suit them",
        );
    }
    for (name, error) in &failures {
        tell(folder_of(name), &format!("could not fix {}: {error}", code(name)));
    }
    if failures.values().any(|error| !write::is_read_only(error)) {
        bail!("cannot write a fix; the files that are named as fixed were changed, and no others");
    }
    Ok(())
}

/// Gives the changes that it applied. No file is replaced until all are ready, so that no change is half made.
fn apply_round<'c>(dir: &Path, changes: &'c [Change], finish: Finish, failures: &mut Failures) -> Vec<&'c Change> {
    let _writing = write::hold_signals();
    loop {
        let (mut chosen, by_file) = choose(changes, failures);
        let mut staged = Vec::new();
        for (name, edits) in &by_file {
            match Staged::new(dir, name, edits, finish) {
                Ok(file) => staged.push((*name, file)),
                Err(error) => drop(failures.insert((*name).to_owned(), error)),
            }
        }
        if staged.len() < by_file.len() {
            continue;
        }
        for (name, file) in staged {
            if let Err(error) = file.put_in_place() {
                failures.insert(name.to_owned(), error);
            }
        }
        chosen.retain(|change| change.edits.iter().any(|edit| !failures.contains_key(&edit.file)));
        return chosen;
    }
}

/// The changes that can be made together, and their edits by file. Of changes that touch the same bytes in different
/// ways only the first is chosen, and the next round shows what is left.
fn choose<'c>(
    changes: &'c [Change],
    failures: &Failures,
) -> (Vec<&'c Change>, BTreeMap<&'c str, BTreeSet<&'c TextEdit>>) {
    let mut chosen = Vec::new();
    let mut by_file: BTreeMap<&str, BTreeSet<&TextEdit>> = BTreeMap::new();
    for change in changes {
        let is_blocked = |edit: &TextEdit| {
            let touches = |other: &&TextEdit| *other != edit && edit.start <= other.end && other.start <= edit.end;
            failures.contains_key(&edit.file)
                || by_file.get(edit.file.as_str()).is_some_and(|it| it.iter().any(touches))
        };
        if !change.edits.iter().any(is_blocked) {
            chosen.push(change);
            for edit in &change.edits {
                by_file.entry(&edit.file).or_default().insert(edit);
            }
        }
    }
    (chosen, by_file)
}

fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or(".", |(folder, _)| folder)
}
