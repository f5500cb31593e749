//! `.tfcheck.yml` and flags into one `Settings`.

mod document;
mod pattern;
mod policy;
mod yaml;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

pub use document::{Document, FailOn, Require, Scope, Values};
pub use pattern::PlanLine;
pub use policy::Policy;

use crate::base::{Base, Before};
use crate::file::{self, Boundary};
use crate::version::{Engine, Entry};

const FILE_NAMES: [&str; 2] = [".tfcheck.yml", ".tfcheck.yaml"];
const DEFAULT_APPROVE_LABEL: &str = "tfcheck:allow-destroy";

/// What flags or action inputs say. They beat the file.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub config: Option<PathBuf>,
    pub plans: Vec<String>,
    pub expect: Vec<String>,
    pub terraform: Option<String>,
    pub opentofu: Option<String>,
    pub fail_on: Option<FailOn>,
}

#[derive(Debug)]
pub struct Settings {
    /// Canonical. Plan lines and the paths in a report are relative to it.
    pub dir: PathBuf,
    pub boundary: Boundary,
    pub plans: Vec<PlanLine>,
    pub expect: Vec<String>,
    /// Where the configuration is, or could be: the first that exists counts.
    pub config_paths: Vec<PathBuf>,
    /// The one of them that does.
    pub config_path: PathBuf,
    head: Document,
    /// The configuration before the change, if the change edits it.
    base: Option<Document>,
    /// The change edits a file that was not valid, so that it cannot be held to it.
    pub base_is_invalid: bool,
    terraform: Option<Vec<Entry>>,
    opentofu: Option<Vec<Entry>>,
    fail_on: Option<FailOn>,
}

impl Settings {
    pub fn load(dir: &Path, flags: &Flags, boundary: Boundary) -> Result<Self> {
        let opened = dir.canonicalize().and_then(|dir| boundary.check(&dir).map(|()| dir));
        let dir = opened.with_context(|| format!("cannot open the folder {}", dir.display()))?;
        ensure!(dir.is_dir(), "{} is a file, not a folder; to check a plan, run tfcheck plan FILE", dir.display());
        let config_paths = match &flags.config {
            Some(path) => vec![in_canonical_folder(path).with_context(|| format!("cannot read {}", path.display()))?],
            None => FILE_NAMES.map(|name| dir.join(name)).to_vec(),
        };
        let head = read_first(&config_paths, &dir, &boundary)?;
        let head = match (head, &flags.config) {
            (None, Some(path)) => return Err(anyhow!("the configuration file {} does not exist", path.display())),
            (head, _) => head.unwrap_or_default(),
        };
        let entries = |engine: Engine, list: &Option<String>| {
            let list = list.as_deref().filter(|list| !list.trim().is_empty());
            let entries = list.map(|list| Entry::parse_list(engine, list)).transpose();
            entries.with_context(|| format!("the {} matrix", engine.id()))
        };
        let flagged_plans = flags.plans.iter().map(|line| line.parse().map_err(|error: String| anyhow!(error)));
        Ok(Self {
            plans: if flags.plans.is_empty() { head.plans.to_vec() } else { flagged_plans.collect::<Result<_>>()? },
            expect: (if flags.expect.is_empty() { &head.expect[..] } else { &flags.expect[..] })
                .iter()
                .map(|name| pattern::tidy_path(name))
                .collect(),
            terraform: entries(Engine::Terraform, &flags.terraform)?,
            opentofu: entries(Engine::OpenTofu, &flags.opentofu)?,
            fail_on: flags.fail_on,
            base: None,
            base_is_invalid: false,
            config_path: config_paths.iter().find(|path| path.exists()).unwrap_or(&config_paths[0]).clone(),
            dir,
            boundary,
            config_paths,
            head,
        })
    }

    /// Whether `dir` has a configuration file.
    pub fn are_in(dir: &Path) -> bool {
        FILE_NAMES.iter().any(|name| dir.join(name).exists())
    }

    /// From here on, the stricter of the base's configuration and the change's holds.
    pub fn hold_to(&mut self, base: &Base) {
        if !self.config_paths.iter().any(|path| base.files.contains_key(path)) {
            return;
        }
        let before = self.config_paths.iter().find_map(|path| match base.files.get(path) {
            Some(Before::Content(bytes)) => Some(bytes.clone()),
            Some(Before::Absent | Before::Unread) => None,
            None => self.boundary.read(path, yaml::MAX_BYTES).ok(),
        });
        self.base = before.map_or_else(|| Some(Document::default()), |bytes| yaml::parse(&bytes).ok());
        self.base_is_invalid = self.base.is_none();
    }

    /// The policy for one plan name or module path.
    pub fn policy(&self, name: &str) -> Policy {
        self.held(Some(name))
    }

    /// The policy where no override applies.
    pub fn default_policy(&self) -> Policy {
        self.held(None)
    }

    /// The policy that the base's configuration alone gives, if the change edits the file.
    pub fn base_policy(&self, name: &str) -> Option<Policy> {
        self.base.as_ref().map(|base| self.resolve(base, Some(name)))
    }

    /// The configuration before and after a change that edits it.
    pub fn edit(&self) -> Option<(&Document, &Document)> {
        self.base.as_ref().map(|base| (base, &self.head))
    }

    pub fn excludes(&self, module_path: &str) -> bool {
        self.head.excludes(module_path)
    }

    pub fn fail_on(&self) -> FailOn {
        let of = |document: &Document| document.fail_on.unwrap_or_default();
        self.fail_on.unwrap_or_else(|| self.base.iter().map(of).fold(of(&self.head), FailOn::max))
    }

    /// The base's, so that a change cannot approve itself by naming a label that it already has.
    pub fn approve_label(&self) -> &str {
        self.base.as_ref().unwrap_or(&self.head).approve_label.as_deref().unwrap_or(DEFAULT_APPROVE_LABEL)
    }

    fn held(&self, name: Option<&str>) -> Policy {
        let base = self.base.iter().map(|base| self.resolve(base, name));
        base.fold(self.resolve(&self.head, name), Policy::stricter)
    }

    fn resolve(&self, document: &Document, name: Option<&str>) -> Policy {
        Policy::resolve(document, name, self.terraform.as_deref(), self.opentofu.as_deref())
    }
}

/// The file itself may be a symlink, and it is the link that a change lists.
fn in_canonical_folder(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(path),
    }
}

fn read_first(paths: &[PathBuf], dir: &Path, boundary: &Boundary) -> Result<Option<Document>> {
    for path in paths {
        let shown = file::relative(path, dir);
        match boundary.read(path, yaml::MAX_BYTES) {
            Ok(bytes) => return yaml::parse(&bytes).map(Some).map_err(|error| error.in_file(&shown)),
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {}
            Err(error) => return Err(anyhow!("cannot read {shown}: {error}")),
        }
    }
    Ok(None)
}
