//! The base of `--base`: what differs between the checked folder and another folder or a git ref.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;
use rayon::prelude::*;

use super::{Base, Before, IsNeeded};
use crate::basics::digest::Digest;
use crate::basics::git;

/// What differs between `dir` and `base`, with the old content of the files that a check reads.
pub fn read(base: &str, dir: &Path, is_needed: IsNeeded) -> Result<Base> {
    if Path::new(base).is_dir() {
        from_folder(&Path::new(base).canonicalize()?, dir, is_needed)
            .with_context(|| format!("cannot compare with the folder {base}"))
    } else {
        from_git(base, dir, is_needed).with_context(|| format!("--base {base} is neither a folder nor a git ref"))
    }
}

/// What differs between two folders.
pub fn from_folder(base: &Path, dir: &Path, is_needed: IsNeeded) -> Result<Base> {
    let paths: BTreeSet<PathBuf> = files(base, dir).chain(files(dir, base)).collect();
    let compare = |path: PathBuf| -> Result<Option<(PathBuf, Before)>> {
        let (old, new) = (base.join(&path), dir.join(&path));
        let size = |path: &Path| fs::metadata(path).ok().map(|metadata| metadata.len());
        let before = match size(&old) {
            None => Before::Absent,
            // A symlink to a folder changes when it leads elsewhere.
            Some(_) if old.is_dir() || new.is_dir() => match (old.read_link(), new.read_link()) {
                (Ok(old), Ok(new)) if old == new => return Ok(None),
                _ => Before::Unread,
            },
            same if same == size(&new) && fs::read(&old)? == fs::read(&new)? => return Ok(None),
            Some(_) if is_needed(&new) => Before::Content(fs::read(&old)?),
            Some(_) => Before::Unread,
        };
        Ok(Some((new, before)))
    };
    let files = paths.into_par_iter().map(compare).filter_map(Result::transpose).collect::<Result<_>>()?;
    let renames = moved_files(&files, base, dir);
    Ok(Base { files, renames, ..Base::default() })
}

/// For each added file whose name and content a deleted one had, that one's path.
fn moved_files(files: &BTreeMap<PathBuf, Before>, base: &Path, dir: &Path) -> BTreeMap<PathBuf, PathBuf> {
    let identity = |path: &Path| Some((path.file_name()?.to_owned(), Digest::of([&fs::read(path).ok()?[..]])));
    let deleted = files.keys().filter(|path| !path.exists());
    let by_identity: HashMap<_, &PathBuf> =
        deleted.filter_map(|path| Some((identity(&base.join(path.strip_prefix(dir).ok()?))?, path))).collect();
    if by_identity.is_empty() {
        return BTreeMap::new();
    }
    let added = files.iter().filter(|(_, before)| **before == Before::Absent);
    added.filter_map(|(path, _)| Some((path.clone(), (*by_identity.get(&identity(path)?)?).clone()))).collect()
}

/// Relative paths, without what tools download and without `other`, which may lie inside.
fn files<'a>(root: &'a Path, other: &Path) -> impl Iterator<Item = PathBuf> + use<'a> {
    let other = other.to_owned();
    let is_own = move |entry: &ignore::DirEntry| {
        entry.path() != other
            && !matches!(entry.file_name().to_str(), Some(".git" | ".terraform" | ".terragrunt-cache" | "node_modules"))
    };
    let entries = WalkBuilder::new(root).standard_filters(false).filter_entry(is_own).build().flatten();
    entries
        .filter(|entry| entry.path().is_file() || entry.path_is_symlink() && entry.path().is_dir())
        .filter_map(move |entry| entry.path().strip_prefix(root).ok().map(Path::to_owned))
}

fn from_git(reference: &str, dir: &Path, is_needed: IsNeeded) -> Result<Base> {
    ensure!(!reference.starts_with('-'), "it starts with a dash");
    let root = PathBuf::from(git::ask(dir, &["rev-parse", "--show-toplevel"])?).canonicalize()?;
    let commit = git::ask(&root, &["rev-parse", "--verify", &format!("{reference}^{{commit}}")])?;
    // As in a pull request, what the base has gained since the branch left it is not part of the change.
    let commit = git::ask(&root, &["merge-base", &commit, "HEAD"]).unwrap_or(commit);

    let changes = git::ask(&root, &["diff", "--raw", "-z", "--no-renames", "--no-abbrev", &commit, "--"])?;
    let fields: Vec<&str> = changes.split('\0').collect();
    let before = |change: &[&str]| -> Result<(PathBuf, Before)> {
        let path = root.join(change[1]);
        // The old mode, the new mode, the old object, and more.
        let before = match change[0].split(' ').collect::<Vec<_>>()[..] {
            [":000000", ..] => Before::Absent,
            [":100644" | ":100755", _, blob, ..] if is_needed(&path) => {
                Before::Content(git::run(&root, &["cat-file", "blob", blob])?)
            }
            _ => Before::Unread,
        };
        Ok((path, before))
    };
    let mut base = Base { files: fields.par_chunks_exact(2).map(before).collect::<Result<_>>()?, ..Base::default() };
    let renames =
        git::ask(&root, &["diff", "--name-status", "-z", "--find-renames", "--diff-filter=R", &commit, "--"])?;
    for [_status, old, new] in renames.split('\0').collect::<Vec<_>>().as_chunks().0 {
        base.renames.insert(root.join(new), root.join(old));
    }
    let untracked = git::ask(&root, &["ls-files", "-z", "--others", "--exclude-standard"])?;
    for path in untracked.split_terminator('\0') {
        base.files.entry(root.join(path)).or_insert(Before::Absent);
    }
    Ok(base)
}
