//! What a run shares between its stacks, and the private folder and environment in which one stack's engine starts.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::checkout::{Claim, Claims, Traces};
use super::failure::Finished;
use super::options::{self, RunOptions};
use super::providers::{OwnCache, ProviderCache};
use super::terragrunt::UnitRun;
use crate::basics::file::Boundary;
use crate::basics::redact::Secrets;
use crate::basics::version::Engine;
use crate::check::plans::MAX_PLAN_BYTES;
use crate::config::Policies;
use crate::modules::module::{Files, Pins};
use crate::plans::read::Filters;
use crate::run::process::{self, Interrupt};
use crate::run::secrets::SecretVariables;
use crate::run::sign_in::Signer;
use crate::run::{cancel, private};
use crate::stacks::{Estate, SignIn, Stack, Tool};

/// What the engine must not inherit. The first two hold tfcheck's own secrets, and the others are set for each
/// stack.
const WITHHELD: [&str; 5] =
    [SecretVariables::SOURCE, "INPUT_TOKEN", "TF_DATA_DIR", "TF_WORKSPACE", "TG_LOG_CUSTOM_FORMAT"];

/// What stands for `.terraform` in a stack's private folder.
pub const DATA_FOLDER: &str = "data";

/// Plans and applies the stacks of one run. Dropping it puts the checkout back.
pub struct Driver<'a> {
    pub policies: &'a Policies<'a>,
    pub options: &'a RunOptions,
    pub estate: &'a Estate,
    engine: PathBuf,
    terragrunt: Option<PathBuf>,
    pub(super) providers: ProviderCache,
    secrets: Secrets,
    signer: Signer,
    traces: Traces,
    folders: Claims,
}

/// One stack, from before its `init` until after its apply.
pub struct StackRun<'a> {
    pub driver: &'a Driver<'a>,
    pub stack: &'a Stack,
    /// The name of the stack's plan.
    pub name: String,
    /// What the policy keeps out of the plan, and the secrets that the engine is given.
    pub filters: Filters,
    pub unit: Option<UnitRun>,
    pub cache: Option<OwnCache>,
    /// In a preview, the folder of the copy that the engine runs in.
    pub copy: Option<PathBuf>,
    /// The sensitive outputs of other stacks that this one may have read.
    pub read_secrets: Secrets,
    private: TempDir,
    variables: Vec<(OsString, Option<OsString>)>,
    _claim: Claim<'a>,
}

impl<'a> Driver<'a> {
    /// Finds all that `stacks` need, so that what is missing is an error before anything runs.
    pub fn new(
        policies: &'a Policies<'a>,
        options: &'a RunOptions,
        estate: &'a Estate,
        stacks: &[&Stack],
    ) -> Result<Self> {
        options::words(&options.init_arguments).and(options::words(&options.plan_arguments))?;
        let needs_terragrunt = stacks.iter().any(|stack| stack.tool != Tool::Engine);
        let find_terragrunt = || {
            options
                .terragrunt
                .clone()
                .or_else(|| options::find("terragrunt"))
                .context("some stacks are Terragrunt units, and there is no `terragrunt` on the PATH")
        };
        Ok(Self {
            policies,
            options,
            estate,
            engine: if stacks.is_empty() {
                PathBuf::new()
            } else {
                options.find_engine(pinned_engine(policies, stacks))?
            },
            terragrunt: needs_terragrunt.then(find_terragrunt).transpose()?,
            providers: ProviderCache::open(options.provider_cache.as_deref())?,
            secrets: options.secrets.values(),
            signer: Signer::from_environment(),
            traces: Traces::default(),
            folders: Claims::default(),
        })
    }

    /// Gets `stack` ready to be run as `who`, once no other stack is in its way.
    pub(super) fn open(&'a self, stack: &'a Stack, who: &SignIn, may_apply: bool) -> Result<StackRun<'a>> {
        let private = private::folder()?;
        let unit = (stack.tool != Tool::Engine).then(|| UnitRun::new(stack, private.path()));
        let dirs = unit.as_ref().map_or_else(|| vec![stack.dir.as_path()], UnitRun::dirs);
        // A set-up command writes into the folder, where another environment would read it. So does an apply, with
        // the files that it makes and a state that it could not save.
        let is_alone = stack.inputs.setup.is_some() || unit.as_ref().map_or(may_apply, UnitRun::uses_own_cache);
        let claimed: BTreeSet<String> = dirs.iter().filter(|_| is_alone).map(|dir| dir.display().to_string()).collect();
        let claim = self.folders.take(|| claimed.clone());
        for dir in dirs {
            self.traces.enter(dir);
        }

        let mut variables: Vec<(OsString, Option<OsString>)> = WITHHELD.map(|name| (name.into(), None)).into();
        let mut set =
            |name: &str, value: &dyn AsRef<std::ffi::OsStr>| variables.push((name.into(), Some(value.into())));
        set("TF_IN_AUTOMATION", &"true");
        set("TF_CLI_ARGS_init", &self.options.init_arguments);
        set("TF_CLI_ARGS_plan", &self.options.plan_arguments);
        match &unit {
            // Terragrunt would initialise a unit's dependencies in the same data folder.
            Some(unit) => unit.set_variables(self.options.engine.as_ref().map(|_| self.engine.as_path()), &mut set),
            None => set("TF_DATA_DIR", &private.path().join(DATA_FOLDER)),
        }
        if let Some(workspace) = self.options.workspace_of(stack) {
            set("TF_WORKSPACE", workspace);
        }
        for (name, value) in stack.inputs.variables.iter().chain(self.options.secrets.iter()) {
            set(name, value);
        }
        let signed_in = self.signer.variables(&self.options.sign_in_for(who), private.path())?;
        variables.extend(signed_in.into_iter().map(|(name, value)| (name.into(), value)));
        let name = self.options.plan_name(stack);
        let mut filters = self.policies.of(&name).filters();
        filters.mask = filters.mask.knowing(&self.secrets).context("there are too many secrets to search for")?;
        Ok(StackRun {
            driver: self,
            stack,
            name,
            filters,
            unit,
            cache: None,
            copy: None,
            read_secrets: Secrets::default(),
            private,
            variables,
            _claim: claim,
        })
    }
}

/// OpenTofu if the stacks' pin files name only that.
fn pinned_engine(policies: &Policies, stacks: &[&Stack]) -> Engine {
    let dirs = || stacks.iter().map(|stack| stack.dir.as_path());
    let pins = Pins::read(Files::head(&policies.settings.boundary), &policies.settings.dir, dirs());
    let pinned: Vec<Engine> =
        dirs().flat_map(|dir| pins.of(dir)).filter_map(|pin| Some(pin.releases.first()?.engine)).collect();
    if !pinned.is_empty() && !pinned.contains(&Engine::Terraform) { Engine::OpenTofu } else { Engine::Terraform }
}

impl StackRun<'_> {
    /// A path in the private folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.private.path().join(name)
    }

    /// `program` in the stack's folder, with the stack's environment.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        // The engine takes its folder from `PWD`, and would mix a debug log that has no file into its output.
        let dir = self.copy.as_ref().unwrap_or(&self.stack.dir);
        command.current_dir(dir).env("PWD", dir);
        if std::env::var_os("TF_LOG_PATH").is_none() {
            command.env_remove("TF_LOG");
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(cache) = &self.cache {
            cache.give_to(&mut command);
        }
        command
    }

    /// The engine or Terragrunt, with these arguments.
    pub fn engine(&self, arguments: &[&str]) -> Command {
        let terragrunt = self.driver.terragrunt.as_ref().filter(|_| self.unit.is_some());
        let mut command = self.command(terragrunt.unwrap_or(&self.driver.engine));
        command.args(arguments);
        command
    }

    /// Runs a command of the engine, and gives all that it printed.
    pub fn logged(&self, command: &mut Command) -> io::Result<Finished> {
        self.capture(command, self.interrupt(), |command, file| {
            command.stdout(file.try_clone()?).stderr(file);
            Ok(())
        })
    }

    /// Runs a command of the engine, and gives its standard output. It is `None` if the command failed.
    pub fn answer(&self, command: &mut Command) -> io::Result<Option<Vec<u8>>> {
        let finished = self.capture(command, self.interrupt(), |command, file| {
            command.stdout(file).stderr(std::process::Stdio::null());
            Ok(())
        })?;
        Ok(finished.is_success().then_some(finished.output))
    }

    /// Runs `command`, and gives what it wrote to the file that `connect` gave it.
    pub fn capture(
        &self,
        command: &mut Command,
        interrupt: Interrupt,
        connect: impl FnOnce(&mut Command, File) -> io::Result<()>,
    ) -> io::Result<Finished> {
        if cancel::is_cancelled() && interrupt != Interrupt::Nobody {
            return Ok(Finished { status: None, output: Vec::new() });
        }
        // A pipe would end the engine if tfcheck were killed, and a provider that outlives the engine would hold it open.
        let path = self.file("output");
        let _ = fs::remove_file(&path);
        connect(command, File::options().append(true).create(true).open(&path)?)?;
        let status = Some(process::run(command, interrupt)?);
        Ok(Finished { status, output: Boundary::Anywhere.read(&path, MAX_PLAN_BYTES)? })
    }

    fn interrupt(&self) -> Interrupt {
        if self.unit.is_some() { Interrupt::BelowTerragrunt } else { Interrupt::All }
    }
}
