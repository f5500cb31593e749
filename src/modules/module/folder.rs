//! Reads and parses the files in a module's folder, each once for all engines.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::name::tofu_twin;
use super::{FileName, FilePurpose, Files, SourceFile, schema};
use crate::modules::hcl::{self, Body, Dialect, json};
use crate::modules::terragrunt;

/// The bytes of the files that make up one module.
#[derive(Default)]
pub struct Folder {
    /// In the order that engines load them.
    entries: Vec<FolderFile>,
    /// The folder's Terragrunt file, if it has one.
    pub terragrunt_file: Option<PathBuf>,
}

struct FolderFile {
    /// The path by which an engine reads it, which for a generated file is not that of `source`.
    path: PathBuf,
    name: FileName,
    is_shadowed: bool,
    source: Arc<SourceFile>,
    failure: Option<String>,
}

/// A file of code that Terragrunt writes.
pub(super) struct GeneratedFile {
    /// The path that it gets in the unit's folder.
    pub path: PathBuf,
    pub overwrites: bool,
    /// Its text, as a part of the Terragrunt file that holds it.
    pub source: Arc<SourceFile>,
}

/// What a file holds, if it is one in JSON.
type DecodedJson<'a> = Option<Result<json::JsonValue<'a>, hcl::Error>>;

/// One parsed file of a module.
pub struct File<'a> {
    pub name: FileName,
    is_shadowed: bool,
    pub source: &'a Arc<SourceFile>,
    /// Empty if no dialect reads the file.
    pub body: Body<'a>,
    pub syntax: Syntax<'a>,
}

/// Which dialects of HCL can read a file.
#[derive(Clone, Copy)]
pub enum Syntax<'a> {
    EitherDialect,
    /// Only HCL 2 reads it. The error is where HCL 1 fails.
    Modern(hcl::Error),
    /// Only HCL 1 reads it. The error is where HCL 2 fails.
    Legacy(hcl::Error),
    Invalid(hcl::Error),
    /// The file could not be read, for this reason.
    Unread(&'a str),
}

/// The files of a folder that one kind of engine reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileSet {
    /// What Terraform reads, and OpenTofu did before it had endings of its own.
    Plain,
    Tofu,
}

impl Folder {
    pub fn read(files: Files, dir: &Path) -> io::Result<Self> {
        let own = files.list(dir)?;
        let tests = files.list(&dir.join("tests")).unwrap_or_default();
        let named = |path: &PathBuf| Some((FileName::of(path)?, path.clone()));
        let tests = tests.iter().filter_map(named).filter(|(name, _)| name.purpose == FilePurpose::Test);
        let mut paths: Vec<_> = own.iter().filter_map(named).chain(tests).collect();
        paths.sort_by_key(|(name, _)| name.purpose);
        let twins: HashSet<&PathBuf> = paths.iter().filter(|(name, _)| name.is_tofu).map(|(_, path)| path).collect();
        let entry = |(name, path): &(FileName, PathBuf)| {
            let (source, failure) = match files.read(path) {
                Ok(source) => (source, None),
                Err(error) => (SourceFile::new(path.clone(), None, Vec::new()), Some(error.to_string())),
            };
            let is_shadowed = !twins.is_empty() && tofu_twin(path).is_some_and(|twin| twins.contains(&twin));
            FolderFile { path: path.clone(), name: *name, is_shadowed, source, failure }
        };
        let terragrunt_file = terragrunt::FILE_NAMES.iter().map(|name| dir.join(name)).find(|path| own.contains(path));
        Ok(Self { entries: paths.iter().map(entry).collect(), terragrunt_file })
    }

    /// Adds a file that Terragrunt writes into the folder.
    pub(super) fn add(&mut self, GeneratedFile { path, overwrites, source }: &GeneratedFile) {
        let Some(name) = FileName::of(path) else { return };
        if *overwrites {
            self.entries.retain(|entry| entry.path != *path);
        }
        if self.entries.iter().all(|entry| entry.path != *path) {
            let source = Arc::clone(source);
            self.entries.push(FolderFile { path: path.clone(), name, is_shadowed: false, source, failure: None });
            self.entries.sort_by_key(|entry| entry.name.purpose);
        }
    }

    /// The paths by which an engine reads the files.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.entries.iter().map(|entry| entry.path.clone()).collect()
    }

    /// The trees borrow from decoded JSON that lives only as long as this call.
    pub fn with_files<T>(&self, examine: impl FnOnce(&[File]) -> T) -> T {
        examine(&self.parse(&self.decode()))
    }

    /// The first of the two steps of `with_files`, for a caller that needs several folders' trees at once.
    pub fn decode(&self) -> Vec<DecodedJson<'_>> {
        self.entries.iter().map(|entry| entry.name.is_json.then(|| json::parse(&entry.source.bytes))).collect()
    }

    /// The second step.
    pub fn parse<'a>(&'a self, decoded: &'a [DecodedJson<'a>]) -> Vec<File<'a>> {
        self.entries.par_iter().zip(decoded).map(|(entry, json)| entry.parse(json)).collect()
    }
}

impl FolderFile {
    fn parse<'a>(&'a self, decoded: &'a DecodedJson<'a>) -> File<'a> {
        let is_test = self.name.purpose == FilePurpose::Test;
        let parse = |dialect| match decoded {
            None => hcl::parse(&self.source.bytes, dialect),
            Some(Ok(value)) => json::body(value, if is_test { schema::test } else { schema::configuration }, dialect),
            Some(Err(error)) => Err(*error),
        };
        // The legacy dialect gives up at the first modern construct, so trying it costs next to nothing.
        let (body, syntax) = match (&self.failure, parse(Dialect::Modern), parse(Dialect::Legacy)) {
            (Some(failure), ..) => (Body::default(), Syntax::Unread(failure)),
            (_, Ok(body), Ok(_)) => (body, Syntax::EitherDialect),
            (_, Ok(body), Err(error)) => (body, Syntax::Modern(error)),
            (_, Err(error), Ok(body)) if !is_test && !self.name.is_tofu && error.fault != hcl::SyntaxFault::TooDeep => {
                (body, Syntax::Legacy(error))
            }
            (_, Err(error), _) => (Body::default(), Syntax::Invalid(error)),
        };
        File { name: self.name, is_shadowed: self.is_shadowed, source: &self.source, body, syntax }
    }
}

impl File<'_> {
    pub fn is_in(&self, set: FileSet) -> bool {
        match set {
            FileSet::Plain => !self.name.is_tofu,
            FileSet::Tofu => !self.is_shadowed,
        }
    }
}
