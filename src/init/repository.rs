//! What git knows of the repository: its files, its name and its main branch.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::basics::file::{self, Boundary, relative, repository_root};
use crate::basics::git;
use crate::modules::module::FileName;
use crate::stacks::Estate;

/// What is under a folder of such a name is not for a real stack, unless the folder holds one.
const SAMPLE_FOLDERS: [&str; 7] = ["example", "examples", "tests", "testdata", "fixtures", "node_modules", "docs"];
const MAX_FILE_BYTES: u64 = 4 << 20;

/// The repository that is set up. Outside git, it is the folder that was named.
pub struct Repository {
    pub top: PathBuf,
    /// The paths from `top` of the files that a checkout will have, but for samples and what is in hidden folders.
    pub files: BTreeSet<String>,
    /// The folders of the stacks, from `top`.
    pub stacks: BTreeSet<String>,
    /// `OWNER/NAME`, if the remote `origin` tells it.
    pub name: Option<String>,
    pub branch: String,
}

impl Repository {
    pub fn around(dir: &Path, estate: &Estate) -> Self {
        let top = repository_root(dir).unwrap_or(dir).to_owned();
        let stacks: BTreeSet<String> = estate.stacks.values().map(|stack| relative(&stack.dir, &top)).collect();
        let with_stacks: BTreeSet<&str> = stacks.iter().flat_map(|it| folders_above(it).chain([&**it])).collect();
        let is_passed_over = |folder: &str| {
            let name = folder.rsplit('/').next().unwrap_or(folder);
            (name.starts_with('.') || SAMPLE_FOLDERS.contains(&name)) && !with_stacks.contains(folder)
        };
        let mut files = files_under(&top);
        files.retain(|path| !folders_above(path).any(is_passed_over) && top.join(path).is_file());
        let name = git::ask(&top, &["config", "remote.origin.url"]).ok().and_then(|url| name_in(&url));
        Self { files, stacks, name, branch: main_branch(&top), top }
    }

    /// A file's text, which is empty if it cannot be read.
    pub fn text(&self, path: impl AsRef<Path>) -> String {
        let bytes = Boundary::Anywhere.read(&file::tidy(&self.top.join(path)), MAX_FILE_BYTES).unwrap_or_default();
        encoding_rs::UTF_8.decode(&bytes).0.into_owned()
    }

    /// The folders of the stacks, and the others that would become stacks if a glob gave them var files.
    pub fn code_folders(&self) -> BTreeSet<String> {
        let code = self.files.iter().filter(|path| FileName::of(Path::new(path)).is_some());
        let folders = code.map(|path| folders_above(path).next().unwrap_or("."));
        let outside_modules = folders.filter(|folder| !folder.split('/').any(|name| name == "modules"));
        outside_modules.map(str::to_owned).chain(self.stacks.iter().cloned()).collect()
    }
}

/// `a/b`, `a` and `.` for `a/b/c`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain((path != ".").then_some("."))
}

/// Git is asked, since var files are often both ignored and committed.
fn files_under(top: &Path) -> BTreeSet<String> {
    match git::run(top, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]) {
        Ok(names) => String::from_utf8_lossy(&names).split_terminator('\0').map(str::to_owned).collect(),
        Err(_) => WalkBuilder::new(top).build().flatten().map(|entry| relative(entry.path(), top)).collect(),
    }
}

/// The last two parts of a URL or of `git@host:owner/name.git`. A user name or token never is among them.
fn name_in(url: &str) -> Option<String> {
    let mut parts = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let (name, owner) = (parts.next()?, parts.next()?);
    let is_name = |it: &str| !it.is_empty() && it.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    (url.contains(':') && is_name(owner) && is_name(name)).then(|| format!("{owner}/{name}"))
}

/// The branch that is checked out comes last, since a set-up is often made on a branch of its own.
fn main_branch(top: &Path) -> String {
    let target = |name: &str, prefix: &str| {
        Some(git::ask(top, &["symbolic-ref", "--quiet", name]).ok()?.strip_prefix(prefix)?.to_owned())
    };
    let exists = |name: &&str| git::ask(top, &["rev-parse", "--verify", &format!("refs/heads/{name}")]).is_ok();
    target("refs/remotes/origin/HEAD", "refs/remotes/origin/")
        .or_else(|| ["main", "master"].into_iter().find(exists).map(str::to_owned))
        .or_else(|| target("HEAD", "refs/heads/"))
        .unwrap_or_else(|| "main".to_owned())
}
