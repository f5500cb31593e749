//! Finds the var files and backend files of a repository, and the stacks that each could be for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::file_name::PathMeaning;
use super::repository::{Repository, folders_above};
use super::root::{RootModule, names_set_in};
use crate::modules::module::is_backend_file;
use crate::stacks::{is_automatic, stem_of_var_file};

/// A file that a stack gets only if the configuration names it.
pub struct InputFile {
    /// From the top of the repository.
    pub path: String,
    /// The nearest folder above the file that is a stack's or has one below it. The file is for no stack outside it.
    pub scope: String,
    pub meaning: PathMeaning,
    pub is_for_backend: bool,
    /// It is a shared var file beside those of single stacks, which then tell who is in its environment.
    pub is_addition: bool,
    pub sets: BTreeSet<String>,
}

impl InputFile {
    pub fn find(repository: &Repository) -> Vec<Self> {
        let stacks = &repository.stacks;
        let mut names_below: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for folder in stacks {
            for scope in folders_above(folder).chain([folder.as_str()]) {
                names_below.entry(scope).or_default().extend(folder.rsplit('/').next());
            }
        }
        let read = |path: &String| {
            let is_var_file = stem_of_var_file(Path::new(path)).is_some();
            let is_backend = is_backend_file(Path::new(path)) && !path.ends_with("terragrunt.hcl");
            let scope = folders_above(path).find(|folder| names_below.contains_key(folder))?;
            let inner = if scope == "." { path } else { &path[scope.len() + 1..] };
            let is_loaded = !inner.contains('/') && stacks.contains(scope) && is_automatic(Path::new(path));
            let is_hidden = inner.starts_with('.') || inner.split('/').any(|name| name == "modules");
            if !(is_var_file || is_backend) || is_loaded || is_hidden {
                return None;
            }
            let sets = names_set_in(&repository.top.join(path));
            let meaning = PathMeaning::of(inner, &names_below[scope])?;
            // A stack may be called `backend`, which the template does not spell out.
            let is_for_backend = !is_var_file || meaning.template.contains("backend");
            Some(Self {
                path: path.clone(),
                scope: scope.to_owned(),
                meaning,
                is_for_backend,
                is_addition: false,
                sets,
            })
        };
        let mut files: Vec<Self> = repository.files.iter().filter_map(read).collect();
        settle_environments(&mut files);
        let folder = |file: &Self| folders_above(&file.path).next().map(str::to_owned);
        let with_named: BTreeSet<_> = files.iter().filter(|file| file.meaning.stack.is_some()).map(folder).collect();
        for file in files.iter_mut().filter(|file| !file.is_for_backend && file.meaning.stack.is_none()) {
            file.is_addition = with_named.contains(&folder(file));
        }
        files
    }

    pub fn environment(&self) -> Option<&str> {
        self.meaning.environment.as_deref()
    }

    /// Whether the file is in the root module's folder, or named after it.
    pub fn is_own(&self, root: &RootModule) -> bool {
        self.scope == root.folder || self.meaning.stack.is_some()
    }

    /// The file as the key `stacks` names it for a root module. `{env}` stays only if that has environments.
    pub fn written_for(&self, root: &RootModule, has_environments: bool) -> String {
        let mut path = self.meaning.template.clone();
        if !has_environments {
            path = path.replace("{env}", self.environment().unwrap_or_default());
        }
        if self.scope != root.folder {
            format!("{{top}}/{}/{path}", self.scope).replacen("/./", "/", 1)
        } else if path.contains('=') || path.starts_with(char::is_whitespace) {
            // Without this start, it would be read as `KEY=VALUE`, or trimmed.
            format!("./{path}")
        } else {
            path
        }
    }

    /// The key `stacks` has no way to write a brace that is no placeholder.
    pub fn can_be_written_for(&self, root: &RootModule) -> bool {
        let literal = self.path.strip_prefix(&self.scope).filter(|_| self.scope == root.folder).unwrap_or(&self.path);
        !literal.contains('{')
    }
}

/// An unusual word is an environment if most of what its file sets is also set by a file beside it, which so is an
/// alternative to it. Any other such word is put back into its template.
fn settle_environments(files: &mut [InputFile]) {
    let kind = |file: &InputFile| (file.scope.clone(), file.meaning.template.clone(), file.meaning.stack.clone());
    let mut uses: BTreeMap<_, usize> = BTreeMap::new();
    for file in files.iter() {
        for name in &file.sets {
            *uses.entry((kind(file), name.clone())).or_default() += 1;
        }
    }
    for file in files.iter_mut().filter(|file| !file.meaning.is_surely_environment) {
        let shared = file.sets.iter().filter(|name| uses[&(kind(file), (*name).clone())] > 1).count();
        if shared * 2 <= file.sets.len()
            && let Some(word) = file.meaning.environment.take()
        {
            file.meaning.template = file.meaning.template.replace("{env}", &word);
            file.meaning.is_plain = false;
        }
    }
}
