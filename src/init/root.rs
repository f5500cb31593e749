//! What a root module's code leaves for var files and backend files to give.

use std::collections::BTreeSet;
use std::path::Path;

use crate::basics::file::{Boundary, relative};
use crate::modules::eval;
use crate::modules::hcl::Block;
use crate::modules::module::{Config, Files, Folder};
use crate::stacks::is_automatic;

/// For each kind of backend, the settings without which `init` cannot tell where the state is.
const NEEDED: [(&str, &[&str]); 4] = [
    ("s3", &["bucket", "key"]),
    ("gcs", &["bucket"]),
    ("azurerm", &["storage_account_name", "container_name", "key"]),
    ("http", &["address"]),
];

/// One root module that the engine runs without Terragrunt.
pub struct RootModule {
    /// From the top of the repository.
    pub folder: String,
    /// The folder's last part.
    pub name: String,
    pub variables: BTreeSet<String>,
    /// The variables that neither a default nor a file that the engine loads by itself gives a value.
    pub unset: BTreeSet<String>,
    pub backend: Option<BackendBlock>,
}

/// A `backend` or `cloud` block.
pub struct BackendBlock {
    pub kind: String,
    /// The names of its arguments.
    pub settings: BTreeSet<String>,
    /// Some argument refers to a variable, as OpenTofu allows, and each environment can so have its own state.
    pub uses_variables: bool,
    /// It names one remote workspace, so no other can be selected.
    pub names_workspace: bool,
}

impl RootModule {
    pub fn read(dir: &Path, top: &Path) -> Self {
        let files = Files::head(&Boundary::Anywhere);
        let automatic = files.list(dir).unwrap_or_default().into_iter().filter(|path| is_automatic(path));
        let given: BTreeSet<String> = automatic.flat_map(|path| names_set_in(&path)).collect();
        Folder::read(files, dir).unwrap_or_default().with_files(|trees| {
            let config = Config::new(trees.iter());
            let variables: BTreeSet<String> = config.blocks("variable").map(|(_, it)| it.label(0).to_owned()).collect();
            let is_unset = |name: &&String| config.default_of(name).is_none() && !given.contains(*name);
            Self {
                folder: relative(dir, top),
                name: dir.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                unset: variables.iter().filter(is_unset).cloned().collect(),
                variables,
                backend: config.state_block().map(BackendBlock::new),
            }
        })
    }
}

impl BackendBlock {
    fn new(block: &Block) -> Self {
        let arguments = &block.body.attributes;
        Self {
            kind: if block.name == "backend" { block.label(0) } else { block.name }.to_owned(),
            settings: arguments.iter().map(|argument| argument.name.to_owned()).collect(),
            names_workspace: block.body.blocks_named("workspaces").any(|it| it.body.attribute("name").is_some()),
            uses_variables: arguments.iter().any(|it| it.value.contains(&|part| part.as_reference().is_some())),
        }
    }

    /// Whether the block says where the state is, with the settings that are `given` to it.
    pub fn is_whole_with(&self, given: &BTreeSet<&String>) -> bool {
        let mut needed = NEEDED.iter().filter(|(kind, _)| *kind == self.kind).flat_map(|(_, names)| *names);
        needed.all(|name| self.settings.contains(*name) || given.contains(&(*name).to_owned()))
    }
}

/// The names that a var file or a backend file sets.
pub fn names_set_in(path: &Path) -> BTreeSet<String> {
    let source = Files::head(&Boundary::Anywhere).read(path).ok();
    source.and_then(|source| eval::var_file(path, &source.bytes)).unwrap_or_default().into_keys().collect()
}
