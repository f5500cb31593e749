//! Applies the key `stacks` to one folder: a stack for each environment, with its placeholders filled in.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::stack::{BackendArgument, SignIn, Stack, StackInputs, Tool, name_of};
use super::state::StateLocation;
use crate::basics::file::{relative, tidy};
use crate::basics::prose::code;
use crate::config::{ByPhase, Document, EnvironmentSource, Placeholder, Settings, StackEntry, StackTemplate};
use crate::modules::module::Files;

/// The configuration and the files on one side of a change.
#[derive(Clone, Copy)]
pub struct Checkout<'a> {
    pub settings: &'a Settings,
    pub document: &'a Document,
    pub files: Files<'a>,
}

/// A stack as the configuration gives it, before the others are known.
pub struct DeclaredStack {
    pub stack: Stack,
    /// The items of the key `after`.
    pub after: Vec<String>,
    /// What keeps the stack from being run, each as a clause.
    pub faults: Vec<String>,
}

impl Checkout<'_> {
    /// The stacks of the canonical folder `dir`.
    pub fn declare(&self, dir: &Path, tool: Tool) -> Vec<DeclaredStack> {
        let place = FolderValues::new(dir, self.settings);
        let entries = self.document.stack_entries_for(&[&relative(dir, &self.settings.dir)]);
        let mut environments = BTreeMap::new();
        for source in entries.iter().rev().find_map(|entry| entry.environments.as_deref()).unwrap_or_default() {
            match source {
                EnvironmentSource::Named(name) => drop(environments.entry(name.clone()).or_insert(None)),
                EnvironmentSource::Files(path) => {
                    let found = self.environment_files(&place, path);
                    environments.extend(found.into_iter().map(|(name, file)| (name, Some(file))));
                }
            }
        }
        if environments.is_empty() {
            return vec![self.stack(&place, tool, None, None)];
        }
        environments.into_iter().map(|(name, file)| self.stack(&place, tool, Some(name), file)).collect()
    }

    /// Each environment for which a path with `{env}` exists, with that path.
    fn environment_files(&self, place: &FolderValues, path: &StackTemplate) -> Vec<(String, PathBuf)> {
        // No file has this character in its name.
        const MARK: &str = "\0";
        let pattern = place.path(&place.fill(path, MARK));
        let folder: PathBuf = pattern.iter().take_while(|part| !part.to_string_lossy().contains(MARK)).collect();
        let part = pattern.iter().nth(folder.iter().count()).unwrap_or_default().to_string_lossy();
        let (start, end) = part.split_once(MARK).unwrap_or_default();
        let environment_in = |name: String| {
            let environment = name.strip_prefix(start)?.strip_suffix(end)?;
            let file = place.path(&place.fill(path, environment));
            let is_named = !environment.is_empty() && !environment.starts_with('.');
            (is_named && self.files.exists(&file)).then(|| (environment.to_owned(), file))
        };
        self.files.names(&folder).into_iter().filter_map(environment_in).collect()
    }

    fn stack(
        &self,
        place: &FolderValues,
        tool: Tool,
        environment: Option<String>,
        file: Option<PathBuf>,
    ) -> DeclaredStack {
        let folder = relative(place.dir, &self.settings.dir);
        let name = name_of(&folder, environment.as_deref());
        let entries = self.document.stack_entries_for(&[&folder, &name]);
        let keys =
            StackKeys { entries, place, environment: environment.as_deref(), lacks_environment: Cell::new(false) };
        let (inputs, after) = (keys.inputs(), keys.list(|entry| entry.after.as_deref()));
        let (plan_sign_in, apply_sign_in) = (keys.sign_in(ByPhase::plan), keys.sign_in(ByPhase::apply));
        let github_environment = keys.text(|entry| entry.github_environment.as_ref());
        let faults = if keys.lacks_environment.get() {
            vec!["uses `{env}`, but has no environment; give it `environments`, or narrow the `paths`".to_owned()]
        } else {
            // The set-up command may be there to write them.
            let missing = inputs.files().filter(|path| inputs.setup.is_none() && !self.files.exists(path));
            missing
                .map(|path| format!("needs {}, which is missing", code(relative(path, &self.settings.dir))))
                .collect()
        };
        let stack = Stack {
            name,
            folder,
            dir: place.dir.to_owned(),
            environment,
            tool,
            inputs,
            plan_sign_in,
            apply_sign_in,
            github_environment,
            after: BTreeSet::new(),
            reads: Vec::new(),
            state: StateLocation::UNKNOWN,
            environment_file: file,
        };
        DeclaredStack { stack, after, faults }
    }
}

/// What the placeholders stand for in one folder.
struct FolderValues<'a> {
    dir: &'a Path,
    name: String,
    path: String,
    top: String,
}

impl<'a> FolderValues<'a> {
    fn new(dir: &'a Path, settings: &Settings) -> Self {
        let top = settings.config_path.parent().unwrap_or(&settings.dir);
        let name = dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { dir, name, path: relative(dir, top), top: top.to_string_lossy().into_owned() }
    }

    fn value<'v>(&'v self, placeholder: Placeholder, environment: &'v str) -> &'v str {
        match placeholder {
            Placeholder::Env => environment,
            Placeholder::Name => &self.name,
            Placeholder::Path => &self.path,
            Placeholder::Top => &self.top,
        }
    }

    fn fill(&self, template: &StackTemplate, environment: &str) -> String {
        template.fill(|placeholder| self.value(placeholder, environment))
    }

    fn path(&self, text: &str) -> PathBuf {
        tidy(&self.dir.join(text))
    }
}

/// The keys that hold for one stack. An empty text takes back what an earlier entry has set.
struct StackKeys<'a> {
    entries: Vec<&'a StackEntry>,
    place: &'a FolderValues<'a>,
    environment: Option<&'a str>,
    /// Some key that was asked for uses `{env}`, and the stack has none.
    lacks_environment: Cell<bool>,
}

impl<'a> StackKeys<'a> {
    fn inputs(&self) -> StackInputs {
        let backend_argument = |text: String| match text.split_once('=') {
            Some((key, value)) if !key.contains('/') => {
                BackendArgument::Setting { key: key.trim().to_owned(), value: value.trim().to_owned() }
            }
            _ => BackendArgument::File(self.place.path(&text)),
        };
        let setup = self.entries.iter().rev().find_map(|entry| entry.setup.as_ref()).map(|command| {
            let environment = self.environment_for(command);
            command.fill_command(|placeholder| self.place.value(placeholder, environment))
        });
        let variables: BTreeMap<_, _> =
            self.entries.iter().flat_map(|entry| entry.variables.iter().flatten()).collect();
        StackInputs {
            workspace: self.text(|entry| entry.workspace.as_ref()),
            var_files: self.list(|entry| entry.var_files.as_deref()).iter().map(|it| self.place.path(it)).collect(),
            backend_config: self.list(|it| it.backend_config.as_deref()).into_iter().map(backend_argument).collect(),
            setup: setup.filter(|command| !command.is_empty()),
            variables: variables.into_iter().map(|(name, value)| (name.0.clone(), self.fill(value))).collect(),
        }
    }

    fn sign_in(&self, phase: fn(&ByPhase) -> Option<&StackTemplate>) -> SignIn {
        let text = |key: fn(&StackEntry) -> &Option<ByPhase>| self.text(|entry| phase(key(entry).as_ref()?));
        SignIn {
            aws_role: text(|entry| &entry.aws_role),
            aws_region: text(|entry| &entry.aws_region),
            azure_client_id: text(|entry| &entry.azure_client_id),
            azure_tenant_id: text(|entry| &entry.azure_tenant_id),
            azure_subscription_id: text(|entry| &entry.azure_subscription_id),
            google_identity_provider: text(|entry| &entry.google_identity_provider),
            google_service_account: text(|entry| &entry.google_service_account),
        }
    }

    fn text(&self, key: impl Fn(&'a StackEntry) -> Option<&'a StackTemplate>) -> Option<String> {
        let template = self.entries.iter().rev().find_map(|entry| key(entry))?;
        Some(self.fill(template)).filter(|text| !text.is_empty())
    }

    fn list(&self, key: impl Fn(&'a StackEntry) -> Option<&'a [StackTemplate]>) -> Vec<String> {
        let templates = self.entries.iter().rev().find_map(|entry| key(entry)).unwrap_or_default();
        templates.iter().map(|template| self.fill(template)).collect()
    }

    fn fill(&self, template: &StackTemplate) -> String {
        self.place.fill(template, self.environment_for(template))
    }

    fn environment_for(&self, template: &StackTemplate) -> &'a str {
        if self.environment.is_none() && template.uses(Placeholder::Env) {
            self.lacks_environment.set(true);
        }
        self.environment.unwrap_or_default()
    }
}
