//! Puts a stack's backend together from its code, its Terragrunt file and the key `backend-config`.

use std::collections::BTreeMap;
use std::path::Path;

use super::stack::{BackendArgument, StackInputs};
use super::state::StateLocation;
use crate::modules::eval::{self, Value};
use crate::modules::hcl::{self, Body, Dialect, Expr};
use crate::modules::module::{Config, Files, Folder};

/// The settings that an environment variable gives, where the code does not.
const FROM_ENVIRONMENT: [(&str, &str, &str); 3] = [
    ("http", "address", "TF_HTTP_ADDRESS"),
    ("cloud", "organization", "TF_CLOUD_ORGANIZATION"),
    ("cloud", "hostname", "TF_CLOUD_HOSTNAME"),
];

/// A `backend` or `cloud` block, or Terragrunt's `remote_state`.
#[derive(PartialEq)]
pub struct Backend {
    kind: Value,
    /// An object, or unknown.
    settings: Value,
}

impl Backend {
    /// The backend of a root module that names none.
    pub fn local() -> Self {
        Self { kind: Value::text("local"), settings: Value::object([]) }
    }

    /// The block that holds once overrides are applied. OpenTofu allows variables and local values in it.
    pub fn in_code<'a>(config: &Config<'a>, evaluate: &mut dyn FnMut(&'a Expr<'a>) -> Value) -> Option<Self> {
        let block = config.state_block()?;
        let kind = Value::text(if block.name == "cloud" { "cloud" } else { block.label(0) });
        Some(Self { kind, settings: as_object(&block.body, evaluate) })
    }

    pub fn of_unit(remote_state: &Value) -> Self {
        let settings = Some(remote_state.get("config")).filter(|settings| *settings != Value::Failed);
        Self { kind: remote_state.get("backend"), settings: settings.unwrap_or_else(|| Value::object([])) }
    }

    /// The state that a stack with these inputs gets from the backend, when its engine runs in `dir`.
    pub fn state(self, inputs: &StackInputs, files: Files, dir: Option<&Path>) -> StateLocation {
        let workspace = Value::text(inputs.selected_workspace());
        let Value::Object(written) = &self.settings else {
            return StateLocation::new(&self.kind, &Value::Unknown, &workspace, dir);
        };
        let mut settings = BTreeMap::new();
        for (_, name, variable) in FROM_ENVIRONMENT.iter().filter(|(kind, ..)| self.kind.as_text() == Some(kind)) {
            settings.extend(inputs.variables.get(*variable).map(|value| ((*name).to_owned(), Value::text(value))));
        }
        settings.extend((**written).clone());
        for argument in &inputs.backend_config {
            match argument {
                BackendArgument::Setting { key, value } => drop(settings.insert(key.clone(), Value::text(value))),
                BackendArgument::File(path) => match read(files, path) {
                    Some(more) => settings.extend(more),
                    // What the code leaves out may be in that file, and so has no default.
                    None => {
                        ["path", "prefix", "workspace_key_prefix", "hostname", "workspaces"].iter().for_each(|name| {
                            settings.entry((*name).to_owned()).or_insert(Value::Unknown);
                        })
                    }
                },
            }
        }
        StateLocation::new(&self.kind, &Value::object(settings), &workspace, dir)
    }
}

/// Whether the code in `dir` may give another backend after a change than before it.
pub fn may_differ(dir: &Path, before: Files, after: Files) -> bool {
    let read = |files: Files| {
        Folder::read(files, dir).unwrap_or_default().with_files(|trees| {
            let mut is_constant = true;
            let backend = Backend::in_code(&Config::new(trees.iter()), &mut |expr| {
                is_constant &= !expr.contains(&|part| part.as_reference().is_some());
                eval::literal_value(expr)
            });
            (trees.is_empty(), is_constant, backend)
        })
    };
    let ((is_new, is_constant, old), (_, _, new)) = (read(before), read(after));
    !is_new && (!is_constant || old != new)
}

/// The settings in a backend file.
fn read(files: Files, path: &Path) -> Option<BTreeMap<String, Value>> {
    let source = files.read(path).ok()?;
    let Ok(body) = hcl::parse(&source.bytes, Dialect::Modern) else { return eval::var_file(path, &source.bytes) };
    let Value::Object(settings) = as_object(&body, &mut eval::literal_value) else { return None };
    Some((*settings).clone())
}

/// The arguments of a body, and its blocks, such as `workspaces`.
fn as_object<'a>(body: &'a Body<'a>, evaluate: &mut dyn FnMut(&'a Expr<'a>) -> Value) -> Value {
    let mut entries = Vec::new();
    for attribute in &body.attributes {
        entries.push((attribute.name.to_owned(), evaluate(&attribute.value)));
    }
    for block in &body.blocks {
        entries.push((block.name.to_owned(), as_object(&block.body, evaluate)));
    }
    Value::object(entries)
}
