//! The secrets that a run passes to the engine, and the check that their variables are declared `sensitive`.

use std::collections::BTreeMap;
use std::env;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::basics::prose::{code, list};
use crate::basics::redact::{Mask, Secrets};

/// Environment variables whose values are secret.
#[derive(Default)]
pub struct SecretVariables(BTreeMap<String, String>);

/// What a JSON plan says of its root module's variables.
#[derive(Deserialize)]
struct PlannedVariables {
    #[serde(default)]
    terraform_version: String,
    #[serde(default)]
    variables: Value,
    #[serde(default)]
    configuration: Configuration,
}

#[derive(Default, Deserialize)]
struct Configuration {
    #[serde(default)]
    root_module: RootModule,
}

#[derive(Default, Deserialize)]
struct RootModule {
    #[serde(default)]
    variables: BTreeMap<String, Value>,
}

impl SecretVariables {
    /// The variable that holds them, as `NAME=VALUE` lines.
    pub const SOURCE: &str = "TFCHECK_SECRETS";

    pub fn from_environment() -> Result<Self> {
        let text = env::var_os(Self::SOURCE).unwrap_or_default();
        let mut variables = BTreeMap::new();
        for (number, line) in (1..).zip(text.to_string_lossy().lines().map(str::trim)).filter(|(_, it)| !it.is_empty())
        {
            // No message quotes a line: the last one of a key in base64 looks like a name with no value.
            let Some((name, value)) = line.split_once('=').filter(|(name, _)| is_name(name)) else {
                bail!(
                    "line {number} of the secret variables is not NAME=VALUE; pass a value of several lines in base64"
                );
            };
            let is_plain_name = name.starts_with("TF_") || !name.contains(char::is_lowercase);
            ensure!(
                !value.is_empty(),
                "{} of the secret variables is empty. GitHub gives an empty text for a secret that is misspelt, or that \
                 this run may not read",
                if is_plain_name {
                    format!("{}, on line {number}", code(name)) + ","
                } else {
                    format!("line {number}")
                }
            );
            variables.insert(name.to_owned(), value.to_owned());
        }
        Ok(Self(variables))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    /// Their values, and those of the other variables that the engine inherits and whose names tell of a secret.
    pub(super) fn values(&self) -> Secrets {
        let mut secrets = Secrets::default();
        for value in self.0.values() {
            secrets.add(value);
        }
        let mask = Mask::default();
        for (name, value) in
            env::vars_os().filter(|(name, _)| name != Self::SOURCE && name != "PWD" && name != "OLDPWD")
        {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            if mask.detector().is_named_secret(&name, &value) {
                secrets.add_detected(None, &value);
            }
        }
        secrets
    }

    /// Why the JSON plan must not be used, as an error's summary and detail.
    pub(super) fn fault_of(&self, json: &[u8]) -> Option<(&'static str, String)> {
        let is_empty = |name: &str| env::var_os(name).is_some_and(|value| value.is_empty());
        let has_empty =
            env::vars_os().any(|(name, value)| value.is_empty() && name.to_string_lossy().starts_with("TF_VAR_"));
        if !has_empty && !self.0.keys().any(|name| name.starts_with("TF_VAR_")) {
            return None;
        }
        // Engines before 1.0 may not say which variables are sensitive.
        let plan = serde_json::from_slice::<PlannedVariables>(json)
            .ok()
            .filter(|it| !it.terraform_version.starts_with("0."))?;
        let (mut unmarked, mut empty) = (Vec::new(), Vec::new());
        for (name, declared) in &plan.configuration.root_module.variables {
            let (variable, value) = (format!("TF_VAR_{name}"), &plan.variables[name]["value"]);
            let is_sensitive = declared["sensitive"] == true;
            // A plan gives an ephemeral variable at most its default.
            if !is_sensitive && self.0.contains_key(&variable) && !value.is_null() && *value != declared["default"] {
                unmarked.push(name);
            } else if is_sensitive && *value == "" && declared["default"] != "" && is_empty(&variable) {
                empty.push(variable);
            }
        }
        if !unmarked.is_empty() {
            let advice =
                format!("Add sensitive = true to {}. Or, if it is no secret, pass it another way.", list(unmarked, 10));
            return Some(("A secret is passed to a variable that is not sensitive", advice));
        }
        let advice =
            format!("Give {} a value. GitHub leaves a secret empty if it is misspelt or withheld.", list(&empty, 10));
        (!empty.is_empty()).then_some(("A secret is empty", advice))
    }
}

/// The engine also reads names with hyphens, as in `TF_VAR_db-password`.
fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_' || it == '-')
}
