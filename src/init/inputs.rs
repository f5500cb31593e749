//! Gives each root module its environments, and each of those its var files, backend files and workspace.

use std::collections::{BTreeMap, BTreeSet};

use super::file_name::names_environment;
use super::input_file::InputFile;
use super::repository::{Repository, folders_above};
use super::root::RootModule;
use crate::stacks::name_of;

/// The keys of an entry under `stacks`, with their placeholders.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Keys {
    pub environments: Vec<String>,
    pub workspace: Option<&'static str>,
    pub var_files: Vec<String>,
    pub backend_config: Vec<String>,
}

/// What one folder needs in the configuration.
pub struct FolderInputs {
    pub folder: String,
    pub keys: Keys,
    /// The environments whose files are not named like those of the first.
    pub exceptions: Vec<(String, Keys)>,
}

/// What was worked out, and what could not be. The lists hold paths from the top of the repository.
#[derive(Default)]
pub struct Assignment {
    pub folders: Vec<FolderInputs>,
    pub unused_files: Vec<String>,
    pub without_backend: Vec<String>,
    pub with_partial_backend: Vec<String>,
    pub with_unset_variables: Vec<String>,
}

pub fn assign(repository: &Repository, roots: &[RootModule]) -> Assignment {
    let (files, stacks) = (InputFile::find(repository), &repository.stacks);
    let mut by_scope: BTreeMap<(&str, Option<&str>), Vec<&InputFile>> = BTreeMap::new();
    for file in &files {
        by_scope.entry((&file.scope, file.meaning.stack.as_deref())).or_default().push(file);
    }
    let mut assignment = Assignment::default();
    let mut used = BTreeSet::new();
    for root in roots {
        let scopes = [root.folder.as_str()].into_iter().chain(folders_above(&root.folder));
        let keys = scopes.flat_map(|scope| [(scope, Some(root.name.as_str())), (scope, None)]);
        // A file in another stack's folder is that stack's, unless it names this one.
        let keys = keys.filter(|(scope, name)| name.is_some() || *scope == root.folder || !stacks.contains(*scope));
        let near = keys.filter_map(|key| by_scope.get(&key)).flatten().copied();
        let mut near: Vec<&InputFile> = near.filter(|file| file.can_be_written_for(root)).collect();
        // A later file wins, so the more particular ones come last.
        near.sort_by_key(|file| (file.environment().is_some(), file.is_own(root), file.scope.len()));
        used.extend(assignment.add(root, &near, stacks));
    }
    // Terragrunt names its units' files itself.
    let scopes: BTreeSet<&str> = roots.iter().flat_map(|it| folders_above(&it.folder).chain([&*it.folder])).collect();
    let unused = files.iter().filter(|file| !used.contains(&file.path) && scopes.contains(file.scope.as_str()));
    assignment.unused_files = unused.map(|file| file.path.clone()).collect();
    assignment
}

impl Assignment {
    /// Gives back the paths of the files that the root module gets.
    fn add<'f>(&mut self, root: &RootModule, near: &[&'f InputFile], stacks: &BTreeSet<String>) -> Vec<&'f String> {
        let fitting: Vec<&InputFile> = near.iter().copied().filter(|file| fits(file, root)).collect();
        let named = named_environments(root, &fitting);
        let in_folder = named.iter().copied().find(|name| is_named_for(&root.folder, name));
        let is_free = |name: &&str| in_folder.is_none() && !stacks.contains(&name_of(&root.folder, Some(name)));
        let environments: Vec<String> = named.into_iter().filter(is_free).map(str::to_owned).collect();
        let wanted: Vec<Option<&str>> =
            if environments.is_empty() { vec![in_folder] } else { environments.iter().map(|it| Some(&**it)).collect() };
        let chosen: Vec<Chosen> = wanted.iter().map(|it| Chosen::new(root, near, *it)).collect();

        match &root.backend {
            Some(backend) if backend.kind != "local" => {
                if !chosen.iter().all(|it| backend.is_whole_with(&it.backend.iter().flat_map(|it| &it.sets).collect()))
                {
                    self.with_partial_backend.push(root.folder.clone());
                }
            }
            _ => self.without_backend.push(root.folder.clone()),
        }
        if chosen.iter().any(|it| it.leaves_unset) {
            self.with_unset_variables.push(root.folder.clone());
        }
        let written =
            |files: &[&InputFile]| files.iter().map(|it| it.written_for(root, !environments.is_empty())).collect();
        let keys_of = |chosen: &Chosen| Keys {
            var_files: written(&chosen.variables),
            backend_config: written(&chosen.backend),
            ..Keys::default()
        };
        let first = keys_of(&chosen[0]);
        let exceptions = environments.iter().cloned().zip(chosen.iter().map(keys_of));
        let exceptions = exceptions.filter(|(_, keys)| *keys != first).collect();
        let workspace = workspace(root, &chosen, stacks.len()).filter(|_| !environments.is_empty());
        let keys = Keys { environments, workspace, ..first };
        self.folders.push(FolderInputs { folder: root.folder.clone(), keys, exceptions });
        chosen.iter().flat_map(|it| it.variables.iter().chain(&it.backend)).map(|file| &file.path).collect()
    }
}

/// The files of one stack.
struct Chosen<'f> {
    variables: Vec<&'f InputFile>,
    backend: Vec<&'f InputFile>,
    leaves_unset: bool,
}

impl<'f> Chosen<'f> {
    fn new(root: &RootModule, near: &[&'f InputFile], environment: Option<&str>) -> Self {
        let files = near.iter().copied().filter(|file| file.environment().is_none_or(|it| Some(it) == environment));
        let (backend, mut variables): (Vec<_>, Vec<_>) =
            files.clone().filter(|file| fits(file, root)).partition(|file| file.is_for_backend);
        let mut unset: BTreeSet<&String> = root.unset.iter().collect();
        unset.retain(|name| !variables.iter().any(|file| file.sets.contains(*name)));
        // Any other var file is taken only for a value that the module cannot be planned without.
        for file in files.rev().filter(|file| file.path.contains(".tfvars")) {
            if unset.iter().any(|name| file.sets.contains(*name)) {
                unset.retain(|name| !file.sets.contains(*name));
                variables.insert(0, file);
            }
        }
        Self { variables, backend, leaves_unset: !unset.is_empty() }
    }
}

/// Whether a file's name and content say that it is for this root module.
fn fits(file: &InputFile, root: &RootModule) -> bool {
    let is_own = file.is_own(root);
    if file.is_for_backend {
        // A shared file is there to complete a block, and not to move a state that the block places.
        let completes = |settings: &BTreeSet<String>| {
            !file.sets.is_subset(settings)
                && !["bucket", "key", "prefix"].iter().any(|it| settings.contains(*it) && file.sets.contains(*it))
        };
        return root.backend.as_ref().is_some_and(|it| it.kind != "cloud" && (is_own || completes(&it.settings)));
    }
    match (is_own, file.meaning.is_plain, file.environment()) {
        (true, true, _) | (true, _, Some(_)) => true,
        (false, true, _) => !file.sets.is_disjoint(&root.variables),
        _ => false,
    }
}

/// Whether a folder is that of one environment, as `live/prod/app` and `app-prod` are of `prod`.
fn is_named_for(folder: &str, environment: &str) -> bool {
    let words = |text: &str| format!("/{}/", text.replace(['-', '_', '.'], "/"));
    words(folder).contains(&words(environment))
}

/// The root module's own files say which environments it has. Only if it has none do the shared ones.
fn named_environments<'f>(root: &RootModule, fitting: &[&'f InputFile]) -> BTreeSet<&'f str> {
    let of = |is_own: bool| -> BTreeSet<&str> {
        let files = fitting.iter().filter(|file| file.is_own(root) == is_own && (is_own || !file.is_addition));
        files.filter_map(|file| file.environment()).collect()
    };
    let (own, mut shared) = (of(true), of(false));
    if names_environment(&root.folder) || root.backend.as_ref().is_some_and(|it| it.names_workspace) {
        // This folder has one state, so it takes no environment but its own.
        shared.retain(|name| is_named_for(&root.folder, name));
    }
    if own.is_empty() { shared } else { own }
}

/// Environments that the backend does not tell apart can only be in workspaces.
fn workspace(root: &RootModule, chosen: &[Chosen], stacks: usize) -> Option<&'static str> {
    let has_own_backend = |it: &Chosen| it.backend.iter().any(|file| file.environment().is_some());
    let is_cloud = root.backend.as_ref().is_some_and(|it| it.kind == "cloud");
    let is_apart = chosen.iter().any(has_own_backend) || root.backend.as_ref().is_some_and(|it| it.uses_variables);
    let is_fixed = root.backend.as_ref().is_some_and(|it| it.names_workspace);
    if is_apart || is_fixed || (chosen.len() == 1 && !is_cloud) {
        return None;
    }
    // The workspaces of HCP Terraform have one set of names for the whole organization.
    Some(if is_cloud && stacks > 1 { "{name}-{env}" } else { "{env}" })
}
