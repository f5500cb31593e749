//! What to fetch of the commit that a change is merged onto. Whatever stays in doubt widens the check.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{Base, Before, IsNeeded};
use crate::basics::file::{self, Boundary};
use crate::basics::prose::code;

/// A forge's answer, or why there is none, as a clause.
pub type Answer<T> = Result<T, String>;

/// The limit for a configuration or a workflow.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The files that a change touches, as far as the forge lists them.
#[derive(Default)]
pub struct FileList {
    pub files: Vec<ChangedFile>,
    /// Why the list may lack some, as a clause.
    pub doubt: Option<String>,
}

/// One file of a change. Its paths start at the repository's root.
pub struct ChangedFile {
    pub path: String,
    /// The base has no file at `path`.
    pub is_new: bool,
    pub renamed_from: Option<String>,
}

/// The base, with what is not known about it.
pub struct FetchedBase {
    pub base: Base,
    /// Why every module counts as changed, as a clause.
    pub doubt: Option<String>,
    /// The changed files are all known, whether or not their old content is.
    pub knows_files: bool,
}

/// Builds a [`Base`] with as few requests as it can.
pub struct BaseReader<'a> {
    /// Where the repository is checked out.
    pub root: &'a Path,
    pub boundary: &'a Boundary,
    /// Where the configuration may have been before a change. Each place lists its candidates in order.
    pub config_places: &'a (dyn Fn(&Base) -> Vec<Vec<PathBuf>> + Sync),
    pub is_needed: IsNeeded<'a>,
    /// Gives a file of the base by its path from the root.
    pub fetch: &'a (dyn Fn(&str) -> Answer<Before> + Sync),
    /// How many more files may be fetched. The configuration comes first.
    pub allowance: AtomicUsize,
}

impl FileList {
    pub fn unknown(doubt: String) -> Self {
        Self { files: Vec::new(), doubt: Some(doubt) }
    }

    /// The base with no old content yet.
    fn to_base(&self, root: &Path) -> Base {
        let mut base = Base { is_list_cut: self.doubt.is_some(), ..Base::default() };
        for file in &self.files {
            let path = root.join(&file.path);
            // A name that one file leaves and another takes did exist before.
            base.files.entry(path.clone()).or_insert(if file.is_new { Before::Absent } else { Before::Unread });
            if let Some(former) = &file.renamed_from {
                base.files.insert(root.join(former), Before::Unread);
                base.renames.insert(path, root.join(former));
            }
        }
        base
    }
}

/// Whether the base may hold something else at `path` that has not been fetched yet.
fn may_differ(base: &Base, path: &Path) -> bool {
    // A change edits a linked file under the name of its target, and the forge follows the link too.
    let is_link_to_edit = path.is_symlink() && path.canonicalize().is_ok_and(|to| base.files.contains_key(&to));
    match base.files.get(path) {
        Some(before) => *before == Before::Unread,
        None => base.is_list_cut || is_link_to_edit,
    }
}

impl BaseReader<'_> {
    /// Fails only if the change may edit the configuration and the base's cannot be read.
    ///
    /// `matrices` holds the lists of versions that the running `workflow` passes.
    pub fn read(&self, list: FileList, matrices: &[&str], workflow: Option<&str>) -> Answer<FetchedBase> {
        let mut base = list.to_base(self.root);
        self.add_configuration(&mut base)?;
        let doubt = list.doubt.or_else(|| {
            let folder = base.files.keys().find(|path| path.is_dir())?;
            Some(format!("the submodule or link {} changed", self.shown(folder)))
        });
        let knows_files = doubt.is_none();
        let doubt = doubt.or_else(|| self.add_modules(&mut base).err());
        base.truncated = doubt.is_some();
        base.puts_all_in_scope =
            !base.truncated && workflow.is_some_and(|path| self.has_new_matrix(&base, matrices, path));
        Ok(FetchedBase { base, doubt, knows_files })
    }

    fn add_configuration(&self, base: &mut Base) -> Answer<()> {
        for place in (self.config_places)(base) {
            for path in place.iter().filter(|path| path.starts_with(self.root)) {
                // The first file of a place that existed counts, so the others cost no request.
                if self.add_configuration_file(base, path)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Gives whether the base has the file.
    fn add_configuration_file(&self, base: &mut Base, path: &Path) -> Answer<bool> {
        if !may_differ(base, path) {
            return Ok(base.files.get(path).map_or_else(|| path.exists(), |before| *before != Before::Absent));
        }
        let is_listed = base.files.contains_key(path);
        let before = match self.content(path) {
            Ok(Before::Absent) if is_listed => Err("it is listed as changed, but not found".to_owned()),
            answer => answer,
        };
        let before = before.map_err(|fault| {
            format!(
                "the base's {} is needed to see that this change does not weaken the gate, and cannot be read \
                 ({fault}); the job needs `contents: read`",
                self.shown(path)
            )
        })?;
        let existed = before != Before::Absent;
        let now = self.boundary.read(path, MAX_FILE_BYTES).map_or(Before::Absent, Before::Content);
        if is_listed || before != now {
            base.files.insert(path.to_owned(), before);
        }
        Ok(existed)
    }

    fn add_modules(&self, base: &mut Base) -> Answer<()> {
        let unread = base.files.iter_mut().filter(|(_, before)| **before == Before::Unread);
        let needed: Vec<(&PathBuf, &mut Before)> = unread.filter(|(path, _)| (self.is_needed)(path)).collect();
        let allowance = self.allowance.load(Ordering::Relaxed);
        if needed.len() > allowance {
            return Err(format!("more than {allowance} of their files changed"));
        }
        needed.into_par_iter().try_for_each(|(path, before)| {
            let unread = |fault| format!("the base's {} cannot be read ({fault})", self.shown(path));
            *before = self.content(path).map_err(unread)?;
            Ok(())
        })
    }

    /// Whether the running workflow spells out a matrix that its base version does not.
    fn has_new_matrix(&self, base: &Base, matrices: &[&str], workflow: &str) -> bool {
        let path = self.root.join(workflow);
        if !base.files.contains_key(&path) {
            return false;
        }
        let now = self.boundary.read(&path, MAX_FILE_BYTES).unwrap_or_default();
        let spells = |bytes: &[u8], line: &str| memchr::memmem::find(bytes, line.as_bytes()).is_some();
        let lines: Vec<&str> =
            matrices.iter().flat_map(|list| list.lines().map(str::trim)).filter(|it| spells(&now, it)).collect();
        if lines.is_empty() {
            return false;
        }
        match self.content(&path) {
            Ok(Before::Content(old)) => !lines.iter().all(|line| spells(&old, line)),
            _ => true,
        }
    }

    fn content(&self, path: &Path) -> Answer<Before> {
        let spent = self.allowance.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
        spent.map_err(|_| "this job has made as many requests as it may".to_owned())?;
        (self.fetch)(&file::relative(path, self.root))
    }

    fn shown(&self, path: &Path) -> String {
        code(file::relative(path, self.root))
    }
}
