//! The copy of a module that an engine works in, so that nothing is written to the original.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::{DirEntry, WalkBuilder};

use crate::basics::file::Boundary;
use crate::modules::module::Graph;

/// What an engine would download again, be misled by, or should not be handed.
const NOT_COPIED: [&str; 8] = [
    ".git",
    ".terraform",
    ".terragrunt-cache",
    "node_modules",
    ".terraform.lock.hcl",
    ".terraform-version",
    ".opentofu-version",
    "terraform.tfstate",
];

/// A path that is known only as far as `..` may stand for a whole disk, so what is read outside the modules is limited.
const MAX_OUTSIDE_ENTRIES: usize = 20_000;
const MAX_OUTSIDE_BYTES: u64 = 256 << 20;

/// The files and folders that a copy holds. They are listed once, so that each engine gets the same.
pub struct Sources {
    module: PathBuf,
    /// The nearest folder above everything that the code names.
    top: PathBuf,
    /// A folder comes before what it holds.
    paths: BTreeSet<PathBuf>,
}

impl Sources {
    /// The first module of `graph`, the local modules that it calls, and what their code reads.
    pub fn list(graph: &Graph, boundary: &Boundary) -> Self {
        let module = graph.nodes[0].dir.clone();
        let nodes: Vec<_> = graph.local_closure([0], |_| true).into_iter().map(|id| &graph.nodes[id]).collect();
        let folders: BTreeSet<PathBuf> = nodes.iter().map(|node| node.dir.clone()).collect();
        let reads: BTreeSet<PathBuf> = nodes.iter().flat_map(|node| node.paths_read(&module)).collect();
        let holds_all = |folder: &&Path| folders.iter().chain(&reads).all(|path| path.starts_with(folder));
        let top = module.ancestors().find(holds_all).unwrap_or(&module).to_owned();

        let mut paths = BTreeSet::new();
        for folder in &folders {
            if !paths.contains(folder) {
                paths.extend(walk(folder, boundary).map(DirEntry::into_path));
            }
        }
        // Single files go first, so that a large folder does not crowd them out.
        let mut outside: Vec<&PathBuf> = reads.iter().filter(|path| !paths.contains(*path)).collect();
        outside.sort_by_key(|path| path.is_dir());
        let mut bytes = 0;
        for (number, entry) in outside.into_iter().flat_map(|path| walk(path, boundary)).enumerate() {
            bytes += entry.metadata().map_or(0, |metadata| metadata.len());
            if number >= MAX_OUTSIDE_ENTRIES || bytes > MAX_OUTSIDE_BYTES {
                tracing::warn!(
                    "the copy lacks some of what the module reads outside its folder, which is past the limit of \
                     {MAX_OUTSIDE_ENTRIES} files or {} MiB",
                    MAX_OUTSIDE_BYTES >> 20
                );
                break;
            }
            paths.insert(entry.into_path());
        }
        Self { module, top, paths }
    }

    /// Copies everything as it lies to each other, and gives the module's copy.
    pub fn copy(&self, into: &Path) -> Result<PathBuf> {
        for path in &self.paths {
            let target = into.join(path.strip_prefix(&self.top)?);
            if path.is_dir() {
                fs::create_dir_all(target)?;
            } else if path.is_file() {
                fs::create_dir_all(target.parent().unwrap_or(into))?;
                // What cannot be read here is as good as missing to an engine.
                if let Err(error) = fs::copy(path, target)
                    && error.kind() != std::io::ErrorKind::PermissionDenied
                {
                    return Err(error.into());
                }
            }
        }
        Ok(into.join(self.module.strip_prefix(&self.top)?))
    }
}

/// Links are followed and later copied as what they lead to, so that an engine cannot write through one.
fn walk(start: &Path, boundary: &Boundary) -> impl Iterator<Item = DirEntry> + use<> {
    let is_allowed = boundary.check(start).is_ok();
    let boundary = boundary.clone();
    let is_copied = move |entry: &DirEntry| {
        !NOT_COPIED.iter().any(|name| entry.file_name() == *name) && boundary.check(entry.path()).is_ok()
    };
    let walk = WalkBuilder::new(start).standard_filters(false).follow_links(true).filter_entry(is_copied).build();
    walk.take_while(move |_| is_allowed).flatten()
}
