//! Which stack a plan is of. A review of one stack counts for no other, so **what is hashed here is a stored format**.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::basics::digest::LongDigest;
use crate::basics::redact::{Mask, Redactor};

/// The engine's options that choose a state, variables or a part of the stack. Others, such as `-parallelism`, leave a
/// stack the same.
const CHOOSING_OPTIONS: [&str; 8] =
    ["backend-config", "state", "var", "var-file", "target", "target-file", "exclude", "exclude-file"];
/// The same for options that take no value.
const CHOOSING_FLAGS: [&str; 2] = ["destroy", "refresh-only"];

/// What tells one stack from every other in its repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StackIdentity {
    /// The stack's folder from the top of the repository, and then its environment or workspace.
    pub path: String,
    /// A digest of the arguments that choose its state and variables, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments_digest: Option<LongDigest>,
    /// Kept where a mask changed the path, so that a mask cannot make two stacks one.
    #[serde(skip)]
    unmasked_path: Option<String>,
}

/// How a stack is run. The same stack must give the same texts on every machine, so no path may be absolute.
#[derive(Clone, Copy, Debug, Default)]
pub struct StackChoice<'a> {
    /// From the top of the repository, with forward slashes.
    pub folder: &'a str,
    pub environment: Option<&'a str>,
    pub workspace: Option<&'a str>,
    pub var_files: &'a [String],
    /// Each is what follows `-backend-config=`.
    pub backend_config: &'a [String],
    /// Further arguments of `init` and then of `plan`, one word each. Only those that choose count.
    pub arguments: &'a [String],
}

impl StackIdentity {
    pub fn of(choice: &StackChoice) -> Self {
        let workspace = choice.workspace.filter(|name| !name.is_empty() && *name != "default");
        let steps = [choice.folder, choice.environment.or(workspace).unwrap_or_default()];
        let mut path = Vec::new();
        for step in steps.into_iter().flat_map(|step| step.split('/')) {
            match step {
                "" | "." => {}
                ".." if path.last().is_some_and(|last| *last != "..") => drop(path.pop()),
                step => path.push(step),
            }
        }
        let path = if path.is_empty() { ".".to_owned() } else { path.join("/") };
        Self { path, arguments_digest: choice.arguments_digest(), unmasked_path: None }
    }

    /// The digest under which a record keeps the stack.
    pub fn key(&self) -> LongDigest {
        self.key_with(self.unmasked_path.as_deref().unwrap_or(&self.path))
    }

    /// The key that a job gives the stack if it knows only a report of it. `None` unless that is another one.
    pub fn masked_key(&self) -> Option<LongDigest> {
        self.unmasked_path.as_ref().map(|_| self.key_with(&self.path))
    }

    pub fn redact(&mut self, redactor: &Redactor) {
        if let std::borrow::Cow::Owned(redacted) = redactor.redact(&self.path) {
            self.unmasked_path.get_or_insert(std::mem::replace(&mut self.path, redacted));
        }
    }

    fn key_with(&self, path: &str) -> LongDigest {
        LongDigest::of([path.as_bytes()].into_iter().chain(self.arguments_digest.as_ref().map(|it| &it.0[..])))
    }
}

impl StackChoice<'_> {
    /// A digest of all that chooses the state and the variables, and that the path does not say.
    pub fn arguments_digest(&self) -> Option<LongDigest> {
        let workspace = self.workspace.filter(|name| self.environment.is_some() && *name != "default");
        let mut chosen = Vec::from_iter(workspace.map(|name| ["workspace", name]));
        chosen.extend(self.backend_config.iter().map(|value| ["backend-config", value]));
        chosen.extend(self.var_files.iter().map(|file| ["var-file", file]));
        let mut words = self.arguments.iter();
        while let Some(word) = words.next() {
            let option = word.trim_start_matches('-');
            let (name, value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            if word.starts_with('-') && CHOOSING_OPTIONS.contains(&name) {
                chosen.push([name, value.or_else(|| words.next().map(String::as_str)).unwrap_or_default()]);
            } else if word.starts_with('-') && CHOOSING_FLAGS.contains(&name) {
                chosen.push([name, value.unwrap_or_default()]);
            }
        }
        (!chosen.is_empty()).then(|| {
            LongDigest::of(
                chosen.into_iter().flatten().map(|it| without_secret(it.trim_start_matches("./"))).map(str::as_bytes),
            )
        })
    }
}

/// Only the name of `NAME=VALUE` if that names a secret. The digest is public, and a token may differ in each run.
fn without_secret(argument: &str) -> &str {
    match argument.split_once('=') {
        Some((name, value)) if Mask::default().detector().is_named_secret(name, value) => name,
        _ => argument,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_arguments(arguments: &str) -> StackIdentity {
        let arguments: Vec<String> = arguments.split(' ').map(str::to_owned).collect();
        StackIdentity::of(&StackChoice { folder: "app", arguments: &arguments, ..StackChoice::default() })
    }

    #[test]
    fn only_arguments_that_choose_a_state_or_variables_make_another_stack() {
        assert_eq!(with_arguments("-parallelism=2 -lock=false"), with_arguments(""));
        assert_eq!(with_arguments("-var-file dev.tfvars -upgrade"), with_arguments("--var-file=dev.tfvars"));
        assert_eq!(with_arguments("-var-file=./dev.tfvars"), with_arguments("-var-file=dev.tfvars"));
        assert_ne!(with_arguments("-var-file=dev.tfvars"), with_arguments("-var-file=prod.tfvars"));
        assert_ne!(with_arguments("-backend-config=key=dev"), with_arguments("-backend-config=key=prod"));
        assert_ne!(with_arguments("-target=module.a"), with_arguments("-target module.b"));
        assert_ne!(with_arguments("-refresh-only -var-file=a"), with_arguments("-var-file=a"));
    }

    #[test]
    fn a_secret_argument_counts_only_by_its_name() {
        assert_eq!(with_arguments("-var db_password=hunter22"), with_arguments("-var db_password=swordfish"));
        assert_eq!(with_arguments("-backend-config=token=abc123"), with_arguments("-backend-config=token=def456"));
        assert_ne!(with_arguments("-var db_password=hunter22"), with_arguments(""));
    }

    #[test]
    fn a_path_is_the_same_however_it_is_split() {
        let path = |folder, environment| StackIdentity::of(&StackChoice { folder, environment, ..Default::default() });
        assert_eq!(path("./envs/dev/../app/", Some("prod")), path("envs/app/prod", None));
        assert_eq!(path("./.", None).path, ".");
    }
}
