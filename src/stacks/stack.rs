//! One stack, with all that it takes to run it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::read::StateRead;
use super::state::{DEFAULT_WORKSPACE, StateLocation};

/// A root module or a Terragrunt unit, with one state. Placeholders are filled in, and paths are absolute.
#[derive(Clone, Debug)]
pub struct Stack {
    /// `FOLDER`, or `FOLDER/ENV`. It is also the name of the stack's plan.
    pub name: String,
    /// The folder's path from the checked one.
    pub folder: String,
    /// The folder's canonical path.
    pub dir: PathBuf,
    pub environment: Option<String>,
    pub tool: Tool,
    pub inputs: StackInputs,
    pub plan_sign_in: SignIn,
    pub apply_sign_in: SignIn,
    pub github_environment: Option<String>,
    /// The names of the stacks that are applied before this one. They may form a cycle, but never hold its own.
    pub after: BTreeSet<String>,
    /// Its reads of other stacks' outputs, in the order of its code.
    pub reads: Vec<StateRead>,
    pub(super) state: StateLocation,
    /// The file whose name gives the stack its environment, if one does.
    pub(super) environment_file: Option<PathBuf>,
}

/// What is started in a stack's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// Terraform or OpenTofu, in a root module.
    Engine,
    /// Terragrunt, in a unit.
    Terragrunt,
    /// Terragrunt, in a folder whose `terragrunt.stack.hcl` lists units for it to generate.
    TerragruntStack,
}

/// What chooses a stack's state and the values of its variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackInputs {
    pub workspace: Option<String>,
    /// Each exists, unless `setup` is there to write it.
    pub var_files: Vec<PathBuf>,
    pub backend_config: Vec<BackendArgument>,
    /// A command for `sh -c`, to run in the stack's folder before `init`.
    pub setup: Option<String>,
    /// Environment variables that are no secret.
    pub variables: BTreeMap<String, String>,
}

/// The value of one `-backend-config`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BackendArgument {
    File(PathBuf),
    Setting { key: String, value: String },
}

/// Who a stack signs in as through OIDC. Each field is the key of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SignIn {
    pub aws_role: Option<String>,
    pub aws_region: Option<String>,
    pub azure_client_id: Option<String>,
    pub azure_tenant_id: Option<String>,
    pub azure_subscription_id: Option<String>,
    pub google_identity_provider: Option<String>,
    pub google_service_account: Option<String>,
}

impl Stack {
    /// Whether its state is in a remote workspace, where its plans may run too.
    pub fn is_remote(&self) -> bool {
        self.state.backend.as_text() == Some("remote")
    }

    /// The files that the key `stacks` names for this stack.
    pub(super) fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.files().chain(self.environment_file.as_deref())
    }
}

impl StackInputs {
    /// The workspace that the engine works in.
    pub(super) fn selected_workspace(&self) -> &str {
        self.workspace.as_ref().or(self.variables.get("TF_WORKSPACE")).map_or(DEFAULT_WORKSPACE, String::as_str)
    }

    /// The var files, and then the backend files.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.var_files.iter().map(PathBuf::as_path).chain(self.backend_files())
    }

    pub(super) fn backend_files(&self) -> impl Iterator<Item = &Path> {
        self.backend_config.iter().filter_map(|argument| match argument {
            BackendArgument::File(path) => Some(path.as_path()),
            BackendArgument::Setting { .. } => None,
        })
    }
}

/// The name of a folder's stack for one environment.
pub fn name_of(folder: &str, environment: Option<&str>) -> String {
    match (folder, environment) {
        (_, None) => folder.to_owned(),
        (".", Some(environment)) => environment.to_owned(),
        (_, Some(environment)) => format!("{folder}/{environment}"),
    }
}
