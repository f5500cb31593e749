//! What the graph keeps of one folder once its syntax trees are dropped.

use std::io;
use std::path::{Path, PathBuf};

use super::{Call, Config, File, FileName, FilePurpose, FileSet, Files, Folder, Location, PathRead, UnitFiles, reads};
use crate::modules::terragrunt::SharedFiles;

/// The calls that a module's own files make, and the paths that they read.
#[derive(Default)]
pub struct Outline {
    pub calls: Vec<Call>,
    /// Whether the module keeps state, configures a provider or is a Terragrunt unit.
    pub looks_like_root: bool,
    /// Whether the module has a backend or the like, which is a surer sign of a root than a provider is.
    pub keeps_state: bool,
    /// The `terraform` block, or else the start of the first file. It is `None` if the folder holds no module.
    pub head: Option<Location>,
    /// The module's code and test files, where those that are symlinks lead, and the files that Terragrunt reads for it.
    pub files: Vec<PathBuf>,
    /// Where the module's files that are symlinks lead.
    pub link_targets: Vec<PathBuf>,
    /// The other files and folders that the code names, as in `file()` or `templatefile()`.
    pub reads: Vec<PathRead>,
    /// Whether `file()` or its kin is given a path of which not even the start is known.
    pub has_unknown_read: bool,
    /// Whether the folder has code files of its own, as opposed to those that Terragrunt generates.
    pub has_own_code: bool,
    /// Whether the folder has a Terragrunt file.
    pub is_unit: bool,
    /// The files that the module includes, if it is a Terragrunt unit.
    pub includes: Vec<PathBuf>,
    /// Where a Terragrunt unit's code depends on something that only Terragrunt's run decides.
    pub doubts: Vec<Location>,
}

/// One folder's syntax trees. They live only while the folder is analysed.
pub struct Parsed<'a> {
    pub files: Files<'a>,
    pub dir: &'a Path,
    /// Every file that an engine would load, tests included.
    pub trees: &'a [File<'a>],
    /// There is one view, or two if OpenTofu reads other files than Terraform. There is none if the folder cannot be listed.
    pub views: Vec<EngineView<'a>>,
    /// It is set if the folder has a Terragrunt file.
    pub unit: Option<&'a UnitFiles>,
    /// Why the folder cannot be listed. A folder that does not exist has no error, and no files.
    pub error: Option<io::Error>,
}

/// A module as the engines that read one set of its files see it.
pub struct EngineView<'a> {
    /// It is `None` if every engine reads the same files.
    pub set: Option<FileSet>,
    pub config: Config<'a>,
}

impl Outline {
    /// Reads and parses the folder once, for its outline and for what `analyse` makes of it.
    pub(super) fn read<T>(files: Files, shared: &SharedFiles, dir: &Path, analyse: &dyn Fn(&Parsed) -> T) -> (Self, T) {
        let mut folder = match Folder::read(files, dir) {
            Ok(folder) => folder,
            Err(error) => {
                let error = Some(error).filter(|error| error.kind() != io::ErrorKind::NotFound);
                let head = error.is_some().then(|| Location::unread(dir));
                let parsed = Parsed { files, dir, trees: &[], views: Vec::new(), unit: None, error };
                return (Self { head, ..Self::default() }, analyse(&parsed));
            }
        };
        let is_code = |path: &PathBuf| FileName::of(path).is_some_and(|name| name.purpose != FilePurpose::Test);
        let has_own_code = folder.paths().iter().any(is_code);
        let unit = folder.terragrunt_file.as_ref().and_then(|file| UnitFiles::read(files, shared, dir, file));
        for generated in unit.iter().flat_map(|unit| &unit.generated) {
            folder.add(generated);
        }
        folder.with_files(|trees| {
            let parsed = Parsed { files, dir, trees, views: views(trees), unit: unit.as_ref(), error: None };
            let mut outline = Self { has_own_code, ..Self::of(&parsed) };
            if let Some(unit) = &unit {
                unit.add_source(&mut outline.calls, dir, &folder.paths(), parsed.main_config());
                outline.add_unit(unit);
            }
            (outline, analyse(&parsed))
        })
    }

    /// Whether the module is a Terragrunt unit that runs a module from elsewhere.
    pub fn has_source(&self) -> bool {
        self.calls.iter().any(|call| call.overlay.is_some())
    }

    fn add_unit(&mut self, files: &UnitFiles) {
        self.looks_like_root = true;
        self.is_unit = true;
        self.files.push(files.file.source.path.clone());
        self.files.extend(files.unit.includes.iter().chain(&files.unit.reads).cloned());
        self.includes.clone_from(&files.unit.includes);
        self.doubts.clone_from(&files.doubts);
        // A Terragrunt file that neither names nor makes any code is only shared settings.
        let may_have_code = files.has_source() || self.head.is_some() || !files.unreadable.is_empty();
        if !self.has_own_code && may_have_code {
            self.head = Some(files.file.clone());
        }
    }

    fn of(parsed: &Parsed) -> Self {
        let mut outline = Self { head: parsed.head(), ..Self::default() };
        for file in parsed.trees {
            outline.files.push(file.source.path.clone());
            if file.source.real_path() != file.source.path {
                outline.files.push(file.source.real_path().to_owned());
                outline.link_targets.push(file.source.real_path().to_owned());
            }
        }
        for view in &parsed.views {
            outline.looks_like_root |= view.config.is_root();
            outline.keeps_state |= view.config.keeps_state();
            for read in reads::all(&view.config, parsed.files, parsed.dir) {
                match read {
                    Some(path) => outline.reads.push(path),
                    None => outline.has_unknown_read = true,
                }
            }
            let calls = Call::all(&view.config).into_iter().chain(parsed.tests(view).flat_map(Call::in_test));
            outline.calls.extend(calls.map(|call| Call { seen_in: view.set, ..call }));
        }
        if parsed.views.len() > 1 {
            outline.calls = Call::join_views(outline.calls);
        }
        outline.reads.sort();
        outline.reads.dedup();
        outline
    }
}

impl<'a> Parsed<'a> {
    /// The module as Terraform sees it, or as OpenTofu does if all its files are for OpenTofu.
    pub fn main_config(&self) -> Option<&Config<'a>> {
        self.views.iter().map(|view| &view.config).find(|config| !config.files.is_empty())
    }

    /// The test files that the engines of `view` read.
    pub fn tests(&self, view: &EngineView) -> impl Iterator<Item = &'a File<'a>> + use<'a> {
        let set = view.set.unwrap_or(FileSet::Plain);
        self.trees.iter().filter(move |file| file.name.purpose == FilePurpose::Test && file.is_in(set))
    }

    /// The `terraform` block, or else the start of the first file.
    pub fn head(&self) -> Option<Location> {
        match self.views.iter().find_map(|view| view.config.blocks("terraform").next()) {
            Some((file, block)) => Some(file.source.at(block.span.start)),
            None => Some(self.main_config()?.files.first()?.source.at(0)),
        }
    }
}

fn views<'a>(trees: &'a [File<'a>]) -> Vec<EngineView<'a>> {
    let config = |set| Config::new(trees.iter().filter(|file| file.is_in(set)));
    if trees.iter().any(|file| file.name.is_tofu) {
        [FileSet::Plain, FileSet::Tofu].map(|set| EngineView { set: Some(set), config: config(set) }).into()
    } else {
        vec![EngineView { set: None, config: config(FileSet::Plain) }]
    }
}
