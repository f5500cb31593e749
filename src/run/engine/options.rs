//! What holds for every stack of a run, and the programs that it needs.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::basics::file;
use crate::basics::prose::code;
use crate::basics::version::Engine;
use crate::check;
use crate::config::Settings;
use crate::plans::{Plan, StackChoice, StackIdentity};
use crate::run::secrets::SecretVariables;
use crate::stacks::{BackendArgument, SignIn, Stack};

/// How a run is made, beyond what the key `stacks` says.
#[derive(Default)]
pub struct RunOptions {
    /// The engine's name or path. Without it, the engine is found on the `PATH`.
    pub engine: Option<String>,
    /// How many stacks run at once.
    pub jobs: usize,
    /// The workspace of each stack that names none.
    pub workspace: Option<String>,
    /// More arguments for `init`, as a shell would split them.
    pub init_arguments: String,
    /// The same for `plan`.
    pub plan_arguments: String,
    /// What a stack signs in as, in each key that it does not set itself.
    pub sign_in: SignIn,
    pub secrets: SecretVariables,
    /// Terragrunt's path. Without it, Terragrunt is found on the `PATH`.
    pub terragrunt: Option<PathBuf>,
    /// A folder in which providers outlast the run.
    pub provider_cache: Option<PathBuf>,
}

impl RunOptions {
    /// An engine mostly waits, so this is more than most machines have cores.
    pub const DEFAULT_JOBS: usize = 8;

    /// What the engine itself would take from the environment, and the secret variables.
    pub fn from_environment() -> Result<Self> {
        let read = |name| env::var(name).ok().filter(|value| !value.trim().is_empty());
        Ok(Self {
            jobs: Self::DEFAULT_JOBS,
            workspace: read("TF_WORKSPACE"),
            init_arguments: read("TF_CLI_ARGS_init").unwrap_or_default(),
            plan_arguments: read("TF_CLI_ARGS_plan").unwrap_or_default(),
            provider_cache: read("TF_PLUGIN_CACHE_DIR").map(PathBuf::from),
            secrets: SecretVariables::from_environment()?,
            ..Self::default()
        })
    }

    /// The name of a stack's plan. The run's workspace is added to it as an environment would be.
    pub fn plan_name(&self, stack: &Stack) -> String {
        match self.workspace.as_ref().filter(|_| stack.environment.is_none() && stack.inputs.workspace.is_none()) {
            Some(workspace) if stack.name == "." => workspace.clone(),
            Some(workspace) => format!("{}/{workspace}", stack.name),
            None => stack.name.clone(),
        }
    }

    /// A plan that says only which stack it is of.
    pub fn empty_plan(&self, stack: &Stack, settings: &Settings) -> Plan {
        Plan { name: self.plan_name(stack), identity: Some(self.identity(stack, settings)), ..Plan::default() }
    }

    /// What tells the stack from every other. It is the same in any checkout.
    pub(super) fn identity(&self, stack: &Stack, settings: &Settings) -> StackIdentity {
        let from_stack = |path: &PathBuf| file::relative(path, &stack.dir);
        let top = settings.config_path.parent().unwrap_or(&settings.dir).to_string_lossy();
        let backend_argument = |argument: &BackendArgument| match argument {
            BackendArgument::File(path) => from_stack(path),
            BackendArgument::Setting { key, value } => format!("{key}={}", value.replace(&*top, "{top}")),
        };
        let arguments = [&self.init_arguments, &self.plan_arguments].map(|it| words(it).unwrap_or_default());
        StackIdentity::of(&StackChoice {
            folder: &format!("{}/{}", check::from_top(settings), stack.folder),
            environment: stack.environment.as_deref(),
            workspace: self.workspace_of(stack).map(String::as_str),
            var_files: &stack.inputs.var_files.iter().map(from_stack).collect::<Vec<_>>(),
            backend_config: &stack.inputs.backend_config.iter().map(backend_argument).collect::<Vec<_>>(),
            arguments: &arguments.concat(),
        })
    }

    pub(super) fn workspace_of<'a>(&'a self, stack: &'a Stack) -> Option<&'a String> {
        stack.inputs.workspace.as_ref().or(self.workspace.as_ref())
    }

    pub(super) fn sign_in_for(&self, own: &SignIn) -> SignIn {
        let key = |key: fn(&SignIn) -> &Option<String>| key(own).clone().or_else(|| key(&self.sign_in).clone());
        let aws_role = key(|it| &it.aws_role);
        SignIn {
            // The workflows give a region whether or not AWS is used.
            aws_region: if aws_role.is_some() { key(|it| &it.aws_region) } else { own.aws_region.clone() },
            aws_role,
            azure_client_id: key(|it| &it.azure_client_id),
            azure_tenant_id: key(|it| &it.azure_tenant_id),
            azure_subscription_id: key(|it| &it.azure_subscription_id),
            google_identity_provider: key(|it| &it.google_identity_provider),
            google_service_account: key(|it| &it.google_service_account),
        }
    }

    /// The engine's absolute path. Of two on the `PATH`, `preferred` is taken.
    pub(super) fn find_engine(&self, preferred: Engine) -> Result<PathBuf> {
        let Some(name) = &self.engine else {
            let mut found = [preferred].into_iter().chain(Engine::ALL).filter_map(|it| find(it.command()));
            return found
                .next()
                .context("there is no `terraform` or `tofu` on the PATH; install one, or pass --engine");
        };
        let command = if name.eq_ignore_ascii_case(Engine::OpenTofu.id()) { Engine::OpenTofu.command() } else { name };
        find(command).ok_or_else(|| anyhow!("the engine {} is not installed, or cannot be run", code(name)))
    }
}

/// The absolute path of a program, which is started from other folders.
pub(super) fn find(program: &str) -> Option<PathBuf> {
    std::path::absolute(which::which(program).ok()?).ok()
}

/// The words of a text of arguments.
pub(super) fn words(arguments: &str) -> Result<Vec<String>> {
    shlex::split(arguments).context("the arguments for `init` or `plan` have a quote that is not closed")
}

/// An option such as `-out=` with its value.
pub(super) fn with_path(option: &str, path: &Path) -> OsString {
    let mut argument = OsString::from(option);
    argument.push(path);
    argument
}
