//! The values that the var files in a root module's folder give its variables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Config, Files};
use crate::modules::eval::{self, Value};

/// What the `.tfvars` and `.tfvars.json` files of one folder set.
#[derive(Default)]
pub struct VarFiles {
    values: BTreeMap<String, Vec<Value>>,
    /// The variables that are set by a file that an engine loads without being told to.
    always_set: BTreeSet<String>,
}

impl VarFiles {
    pub fn read(files: Files, dir: &Path) -> Self {
        let mut all = Self::default();
        for path in files.list(dir).unwrap_or_default().iter() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let Some(stem) = name.trim_end_matches(".json").strip_suffix(".tfvars") else { continue };
            let variables = files.read(path).ok().and_then(|source| eval::var_file(path, &source.bytes));
            for (variable, value) in variables.unwrap_or_default() {
                if stem == "terraform" || stem.ends_with(".auto") {
                    all.always_set.insert(variable.clone());
                }
                all.values.entry(variable).or_default().push(value);
            }
        }
        all
    }

    /// Any of the variable's default and its values in the files. It is unknown if a run must get it from elsewhere.
    pub fn value_of(&self, config: &Config, variable: &str) -> Value {
        let default = config.default_of(variable).map(eval::literal_value);
        if default.is_none() && !(self.always_set.contains(variable) && config.is_root()) {
            return Value::Unknown;
        }
        Value::one_of(default.into_iter().chain(self.values.get(variable).into_iter().flatten().cloned()))
    }
}
