//! The values that the var files in a root module's folder give its variables.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Config, Files};
use crate::modules::eval::{self, Value};

/// What the `.tfvars` and `.tfvars.json` files of one folder set.
#[derive(Default)]
pub struct VarFiles {
    values: BTreeMap<String, Vec<Value>>,
}

impl VarFiles {
    pub fn read(files: Files, dir: &Path) -> Self {
        let mut all = Self::default();
        for path in files.list(dir).unwrap_or_default().iter() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.trim_end_matches(".json").ends_with(".tfvars") {
                continue;
            }
            let variables = files.read(path).ok().and_then(|source| eval::var_file(path, &source.bytes));
            for (variable, value) in variables.unwrap_or_default() {
                all.values.entry(variable).or_default().push(value);
            }
        }
        all
    }

    /// Any of the variable's default and its values in the files. Without a default it is unknown, since a run may
    /// give it a value from anywhere.
    pub fn value_of(&self, config: &Config, variable: &str) -> Value {
        let Some(default) = config.default_of(variable).map(eval::literal_value) else { return Value::Unknown };
        Value::one_of([default].into_iter().chain(self.values.get(variable).into_iter().flatten().cloned()))
    }
}
