//! Tells which folders a change gives another version of an engine or of Terragrunt.

use std::path::Path;

use foldhash::HashMap;

use super::manager::{self, PinnedTool, PinnedVersion};
use crate::basics::base::{Base, Before};
use crate::basics::file::Boundary;
use crate::basics::version::Engine;
use crate::modules::module::Files;

/// The pin files of version managers that one change touches.
pub struct PinChanges<'a> {
    base: &'a Base,
    /// The files before the change and after it.
    sides: [Files<'a>; 2],
    /// The changed pin files, by their folder.
    changed: HashMap<&'a Path, Vec<&'a Path>>,
    /// What each folder that was looked at pins, on either side.
    settings: HashMap<&'a Path, [Vec<PinnedVersion>; 2]>,
}

impl<'a> PinChanges<'a> {
    pub fn new(boundary: &'a Boundary, base: &'a Base) -> Self {
        let mut changed: HashMap<&Path, Vec<&Path>> = HashMap::default();
        for path in base.files.keys().filter(|path| manager::is_pin_file(path)) {
            changed.entry(path.parent().unwrap_or(path)).or_default().push(path);
        }
        let sides = [Files::before(boundary, base), Files::head(boundary)];
        Self { base, sides, changed, settings: HashMap::default() }
    }

    /// The changed file that gives `dir` another version. For each tool, the nearest folder that pins it decides.
    pub fn reaching(&mut self, dir: &'a Path, is_unit: bool) -> Option<&'a Path> {
        let mut tools = Vec::from(Engine::ALL.map(PinnedTool::Engine));
        tools.extend(is_unit.then_some(PinnedTool::Terragrunt));
        for folder in dir.ancestors().take_while(|_| !self.changed.is_empty()) {
            let read = || self.sides.map(|files| manager::settings(files, folder));
            let [before, after] = &*self.settings.entry(folder).or_insert_with(read);
            let versions = |settings: &[PinnedVersion], tool: PinnedTool| -> Vec<String> {
                settings.iter().filter(|it| it.tool == tool).map(|it| it.text.clone()).collect()
            };
            let differs = tools.iter().any(|tool| versions(before, *tool) != versions(after, *tool));
            let mut files = self.changed.get(folder).into_iter().flatten();
            if let Some(file) = files.find(|file| differs || self.base.files[**file] == Before::Unread) {
                return Some(file);
            }
            tools.retain(|tool| versions(after, *tool).is_empty());
        }
        None
    }
}
