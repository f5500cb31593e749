//! The configuration, from the file to what holds for one stack.
//!
//! A [`Document`] is one `.tfcheck.yml` as it was typed. [`Settings`] are the checkout's document with the [`Flags`] of
//! this run. [`Policies`] add the base's document, and give the [`Policy`] of each stack or module by its name.

mod before;
mod document;
mod home;
mod pattern;
mod policies;
mod policy;
mod providers;
mod search;
mod stacks;
mod template;
mod yaml;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

pub use document::{Document, FailOn, Override, Require, Scope, Values, rule_named};
pub use pattern::{PathPattern, PlanLine};
pub use policies::{Policies, UntracedMoves};
pub use policy::Policy;
pub use providers::ProviderMatrix;
pub use stacks::{ByPhase, EnvironmentSource, StackEntry};
pub use template::{Placeholder, StackTemplate};

use self::search::FILE_NAMES;
use crate::basics::file::{self, Boundary};
use crate::basics::version::{Engine, Matrix, MatrixEntry};

/// What flags or action inputs say. They beat the file.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub config: Option<PathBuf>,
    pub plans: Vec<String>,
    pub expect: Vec<String>,
    pub terraform: Option<String>,
    pub opentofu: Option<String>,
    /// `NAME=LIST` lines.
    pub providers: Vec<String>,
    pub fail_on: Option<FailOn>,
    /// The action's `expect: '[]'`: no stack is affected, so having no plan is right. No key of the file can say this.
    pub expects_no_plan: bool,
}

/// The matrices that flags or inputs give.
#[derive(Debug)]
struct Matrices {
    terraform: Option<Vec<MatrixEntry>>,
    opentofu: Option<Vec<MatrixEntry>>,
    providers: ProviderMatrix,
}

/// What to check, by the checkout's configuration and the flags. For what holds for a stack, see [`Policies`].
#[derive(Debug)]
pub struct Settings {
    /// Canonical. Plan lines and the paths in a report are relative to it.
    pub dir: PathBuf,
    /// The folder in which the configuration's paths start: its own, or `dir` if a flag names it or there is none.
    pub top: PathBuf,
    pub boundary: Boundary,
    pub plans: Vec<PlanLine>,
    /// The plan lines come from a file above `dir`, which describes more than this folder.
    pub inherits_plans: bool,
    pub expect: Vec<String>,
    /// A plan line that matches no file is no fault, and neither is having nothing to check.
    pub expects_no_plan: bool,
    /// The configuration was named by `--config` or the input `config`.
    pub is_config_given: bool,
    /// Where the configuration is, or could be: the first that exists counts.
    pub config_paths: Vec<PathBuf>,
    /// The one of them that does.
    pub config_path: PathBuf,
    head: Document,
    matrices: Matrices,
    fail_on: Option<FailOn>,
}

impl Settings {
    pub fn load(dir: &Path, flags: &Flags, boundary: Boundary) -> Result<Self> {
        let opened = dir.canonicalize().and_then(|dir| boundary.check(&dir).map(|()| dir));
        let dir = opened.with_context(|| format!("cannot open the folder {}", dir.display()))?;
        ensure!(dir.is_dir(), "{} is a file, not a folder; to check a plan, run tfcheck plan FILE", dir.display());
        let config_paths = match &flags.config {
            Some(path) => vec![in_canonical_folder(path).with_context(|| format!("cannot read {}", path.display()))?],
            None => search::candidates(&dir, &boundary),
        };
        let head = read_first(&config_paths, &dir, &boundary)?;
        let mut head = match (head, &flags.config) {
            (None, Some(path)) => return Err(anyhow!("the configuration file {} does not exist", path.display())),
            (head, _) => head.unwrap_or_default(),
        };
        let config_path = config_paths.iter().find(|path| path.exists()).unwrap_or(&config_paths[0]).clone();
        let top = config_path.parent().filter(|_| flags.config.is_none()).unwrap_or(&dir).to_owned();
        head.set_folders(&top, &dir);
        let (own_plans, own_expect) = head.plans_and_expect();
        let entries = |engine: Engine, list: &Option<String>| {
            let list = list.as_deref().filter(|list| !list.trim().is_empty());
            let entries = list.map(|list| MatrixEntry::parse_list(engine, list)).transpose();
            entries.with_context(|| format!("the {} matrix", engine.id()))
        };
        let flagged_plans = flags.plans.iter().map(|line| line.parse().map_err(|error: String| anyhow!(error)));
        Ok(Self {
            plans: if flags.plans.is_empty() { own_plans } else { flagged_plans.collect::<Result<_>>()? },
            inherits_plans: flags.plans.is_empty() && top != dir,
            expect: if flags.expect.is_empty() && !flags.expects_no_plan {
                own_expect
            } else {
                flags.expect.iter().map(|name| pattern::tidy_path(name)).collect()
            },
            expects_no_plan: flags.expects_no_plan,
            is_config_given: flags.config.is_some(),
            matrices: Matrices {
                terraform: entries(Engine::Terraform, &flags.terraform)?,
                opentofu: entries(Engine::OpenTofu, &flags.opentofu)?,
                providers: ProviderMatrix::from_lines(&flags.providers).context("the provider matrix")?,
            },
            fail_on: flags.fail_on,
            config_path,
            top,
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

    /// The next configuration above the one that counts. A nearer one hides it, or there is no repository.
    pub fn unread_config_above(&self) -> Option<(PathBuf, Document)> {
        if self.is_config_given {
            return None;
        }
        let inside_repository = self.top.ancestors().take_while(|folder| !folder.join(".git").exists());
        let above = inside_repository.filter_map(Path::parent);
        let path = above.flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).find(|path| path.is_file())?;
        let document = self.read_other(&path)?;
        Some((path, document))
    }

    /// The configuration in a folder below the checked one, which is not used.
    pub fn unread_config_in(&self, folder: &str) -> Option<(PathBuf, Document)> {
        let path =
            FILE_NAMES.iter().map(|name| file::tidy(&self.dir.join(folder).join(name))).find(|it| it.is_file())?;
        let document = self.read_other(&path).filter(|_| path != self.config_path)?;
        Some((path, document))
    }

    fn read_other(&self, path: &Path) -> Option<Document> {
        let mut document: Document = yaml::parse(&self.boundary.read(path, yaml::MAX_BYTES).ok()?).unwrap_or_default();
        document.set_folders(path.parent()?, &self.dir);
        Some(document)
    }

    /// Whether a flag takes the place of a list of releases in the configuration.
    pub fn has_matrix_under_flags(&self) -> bool {
        let (own, flags) = (Policy::of(&self.head, None), &self.matrices);
        let is_listed = |engine| own.matrix.releases().any(|release| release.engine == engine);
        flags.terraform.is_some() && is_listed(Engine::Terraform)
            || flags.opentofu.is_some() && is_listed(Engine::OpenTofu)
            || flags.providers.names().any(|name| own.providers.names().any(|listed| listed == name))
    }

    /// The releases that flags name, without those of the configuration.
    pub fn flagged_matrices(&self) -> (Matrix, &ProviderMatrix) {
        let Matrices { terraform, opentofu, providers } = &self.matrices;
        (Matrix { entries: terraform.iter().chain(opentofu).flatten().cloned().collect() }, providers)
    }

    /// Whether a flag or an input says that this run only makes a report, which another run judges.
    pub fn only_reports(&self) -> bool {
        self.fail_on == Some(FailOn::Never)
    }

    pub fn excludes(&self, module_path: &str) -> bool {
        self.head.excludes(module_path)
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
