//! The folder that a plan belongs to. An override for that folder holds, whatever the plan's file or workspace is called.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::Settings;
use crate::basics::base::Base;
use crate::modules::module::{FileName, Files};
use crate::modules::terragrunt;

/// Where the plan of one name comes from. Paths start at the checked folder.
#[derive(Default)]
pub struct Home {
    /// The folder with the plan's code, if that is known.
    pub folder: Option<String>,
    /// Other folders that it may be. Their overrides can only make its policy stricter.
    pub guesses: Vec<String>,
}

/// Finds the [`Home`] of each name.
pub struct Homes<'a> {
    settings: &'a Settings,
    base: Option<&'a Base>,
    /// For each name that a plan line gives, the folder of its file.
    pub of_files: HashMap<String, String>,
    /// For each plan from a report, the path of its stack, if that is not its name. It fills as reports are read.
    of_reports: Mutex<HashMap<String, String>>,
    /// Whether each folder that was looked into holds code. Thousands of plans can share one.
    looked_into: Mutex<HashMap<String, bool>>,
}

impl<'a> Homes<'a> {
    pub fn new(settings: &'a Settings, base: Option<&'a Base>) -> Self {
        Self { settings, base, of_files: HashMap::new(), of_reports: Mutex::default(), looked_into: Mutex::default() }
    }

    pub fn place_reported(&self, name: &str, path: String) {
        self.of_reports.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned(), path);
    }

    /// The path that a report gives for the plan of this name.
    pub fn reported(&self, name: &str) -> Option<String> {
        self.of_reports.lock().unwrap_or_else(PoisonError::into_inner).get(name).cloned()
    }

    pub fn of(&self, name: &str) -> Home {
        let mut home = self.by_name(name);
        let Some(path) = self.reported(name) else { return home };
        let reported = self.by_name(&path);
        // A report is not trusted, so it cannot take a plan out of the folder that its name leads to.
        if home.folder.as_deref().is_none_or(|folder| folder == "." && name != ".") && self.holds_code(&path) {
            return reported;
        }
        home.guesses.extend([path].into_iter().chain(reported.folder).chain(reported.guesses));
        home
    }

    fn by_name(&self, name: &str) -> Home {
        // The later plans in one file are named `name#2` and so on.
        let name = name.rsplit_once('#').filter(|(_, it)| it.parse::<u32>().is_ok()).map_or(name, |(first, _)| first);
        let known = |folder: &str| Home { folder: Some(folder.to_owned()), guesses: Vec::new() };
        if self.holds_code(name) {
            return known(name);
        }
        let parent = folders_above(name).next();
        let of_file = [name].into_iter().chain(parent).find_map(|it| self.of_files.get(it)).map(String::as_str);
        let likeliest_first = if name.contains('/') { [parent, of_file] } else { [of_file, parent] };
        let is_folder = self.settings.dir.join(name).is_dir();
        let likely = likeliest_first.into_iter().flatten().filter(|it| !is_folder || Some(*it) == of_file);
        if let Some(folder) = likely.clone().find(|folder| self.holds_code(folder)) {
            return known(folder);
        }
        // The file may lie deeper in its stack's folder, or this job may not have the code.
        let starts = [name].into_iter().chain(of_file);
        let enclosing = starts.filter_map(|start| folders_above(start).find(|folder| self.holds_code(folder)));
        let guesses = likely.chain(enclosing).map(str::to_owned).collect();
        Home { folder: None, guesses }
    }

    fn holds_code(&self, folder: &str) -> bool {
        let mut answers = self.looked_into.lock().unwrap_or_else(PoisonError::into_inner);
        *answers.entry(folder.to_owned()).or_insert_with(|| self.look_into(folder))
    }

    /// Whether the folder holds a module or a Terragrunt unit, or did before the change.
    fn look_into(&self, folder: &str) -> bool {
        let (dir, boundary) = (self.settings.dir.join(folder), &self.settings.boundary);
        let is_code = |path: &Path| {
            FileName::of(path).is_some() || terragrunt::FILE_NAMES.iter().any(|name| path.ends_with(name))
        };
        let mut sides = [Files::head(boundary)].into_iter().chain(self.base.map(|base| Files::before(boundary, base)));
        sides.any(|files| files.list(&dir).is_ok_and(|paths| paths.iter().any(|path| is_code(path))))
    }
}

/// `a/b`, `a` and `.` for `a/b/c`.
fn folders_above(name: &str) -> impl Iterator<Item = &str> {
    let is_inside = name != "." && !name.starts_with("..") && !name.starts_with('/');
    name.rmatch_indices('/').map(|(slash, _)| &name[..slash]).chain(is_inside.then_some("."))
}
