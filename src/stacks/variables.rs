//! The values that a stack's root variables are given, as far as the checkout holds them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::stack::Stack;
use crate::modules::eval::{self, Value};
use crate::modules::hcl::{self, Dialect};
use crate::modules::module::Files;
use crate::modules::terragrunt::Unit;

/// What a module's variables are given, by name.
#[derive(Default)]
pub struct GivenVariables {
    pub values: BTreeMap<String, Value>,
    /// Any other variable may be given too, so it need not have its default.
    pub is_open: bool,
}

impl GivenVariables {
    /// The values for a stack whose engine runs the files of `roots`. A later source wins, in the engine's order.
    pub fn to_stack(stack: &Stack, unit: Option<&Unit>, roots: &[&Path], files: Files) -> Self {
        let mut given = Self::default();
        match unit.map(|unit| &unit.inputs) {
            None => {}
            Some(Value::Object(inputs)) => given.values = (**inputs).clone(),
            Some(_) => given.is_open = true,
        }
        for (name, text) in &stack.inputs.variables {
            given.values.extend(name.strip_prefix("TF_VAR_").map(|name| (name.to_owned(), from_environment(text))));
        }
        let automatic = roots.iter().rev().flat_map(|dir| automatic_files(files, dir));
        let of_unit = unit.into_iter().flat_map(|unit| &unit.var_files).cloned();
        for path in automatic.chain(of_unit).chain(stack.inputs.var_files.iter().cloned()) {
            let values = files.read(&path).ok().and_then(|source| eval::var_file(&path, &source.bytes));
            given.values.extend(values.unwrap_or_default());
        }
        given
    }
}

/// Whether an engine loads a file of this name without being told to.
pub fn is_automatic(path: &Path) -> bool {
    stem_of_var_file(path).is_some_and(|stem| stem == "terraform" || stem.ends_with(".auto"))
}

/// The name of a `.tfvars` or `.tfvars.json` file without that ending.
pub fn stem_of_var_file(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.trim_end_matches(".json").strip_suffix(".tfvars")
}

fn automatic_files(files: Files, dir: &Path) -> Vec<PathBuf> {
    let mut paths = files.list(dir).unwrap_or_default();
    paths.retain(|path| is_automatic(path));
    paths.sort_by_key(|path| stem_of_var_file(path) != Some("terraform"));
    paths
}

/// The value of a `TF_VAR_`, which holds a list or a map as HCL.
fn from_environment(text: &str) -> Value {
    let source = format!("value = {text}\n");
    let body = hcl::parse(source.as_bytes(), Dialect::Modern).ok().filter(|_| text.starts_with(['[', '{']));
    let collection = body.and_then(|body| Some(eval::literal_value(&body.attribute("value")?.value)));
    collection.unwrap_or_else(|| Value::text(text))
}
