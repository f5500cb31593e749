//! Finds the configuration as it was before a change, which may have edited, moved, hidden or deleted it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;

use super::search::FILE_NAMES;
use super::{Settings, yaml};
use crate::basics::base::{self, Base, Before};
use crate::modules::module;

impl Settings {
    /// What differs between the checked folder and `base`, which is a folder or a git ref.
    pub fn read_base(&self, base: &str) -> Result<Base> {
        let is_config = |path: &Path| self.config_paths.iter().any(|config| config.file_name() == path.file_name());
        let mut read = base::local::read(base, &self.dir, &|path| module::needs_base_content(path) || is_config(path))?;
        if let Ok(folder) = Path::new(base).canonicalize() {
            self.compare_configs_above(&folder, &mut read);
        }
        Ok(read)
    }

    /// Where `other` is the checked folder's twin in another tree, adds the configurations above them that differ.
    fn compare_configs_above(&self, other: &Path, base: &mut Base) {
        let twins = self.dir.ancestors().zip(other.ancestors());
        for (ours, theirs) in twins.take_while(|(ours, theirs)| ours.file_name() == theirs.file_name()) {
            let paths = FILE_NAMES.map(|name| (ours.with_file_name(name), theirs.with_file_name(name)));
            for (now, before) in paths.into_iter().filter(|(now, _)| self.config_paths.contains(now)) {
                let content = |path| self.boundary.read(path, yaml::MAX_BYTES).map_or(Before::Absent, Before::Content);
                let before = content(&before);
                if before != content(&now) {
                    base.files.insert(now, before);
                }
            }
        }
    }

    /// Where the configuration may have been before the change: where it is now, and wherever the change moved it or
    /// the files beside it from. Each place lists its candidates, of which the first that existed counts.
    ///
    /// Whoever builds a `Base` must give it the old content of each of these paths that the change touches.
    pub fn base_config_places(&self, base: &Base) -> Vec<Vec<PathBuf>> {
        self.places_with_destinations(base).into_keys().collect()
    }

    /// The same places. One that was moved comes with the folder that it was moved to.
    pub(super) fn places_with_destinations<'a>(&self, base: &'a Base) -> IndexMap<Vec<PathBuf>, Option<&'a Path>> {
        let mut places = IndexMap::from([(self.config_paths.clone(), None)]);
        for (new, old) in &base.renames {
            if self.config_paths.contains(new) {
                // Between two candidates the file has not moved with its folder, and the first place covers it.
                if !self.config_paths.contains(old) {
                    places.insert(vec![old.clone()], new.parent());
                }
            } else if old.parent() != new.parent() {
                let here = self.config_paths.iter().filter(|path| path.parent() == new.parent());
                let beside: Vec<PathBuf> =
                    here.filter_map(|path| Some(old.with_file_name(path.file_name()?))).collect();
                // A configuration that stays where it is still guards its own folder.
                if beside.iter().any(|path| base.files.contains_key(path) && !path.exists()) {
                    places.insert(beside, new.parent());
                }
            }
        }
        places
    }
}
