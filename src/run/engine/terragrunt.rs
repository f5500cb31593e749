//! Where Terragrunt keeps its cache for one unit, and how a state that lies in that cache is kept safe.
//!
//! Terragrunt runs the engine in a copy of the unit's code, in its cache. That cache is in the private folder, so that
//! units which share a dependency do not disturb each other. But a unit with no backend keeps its state in that copy.
//! Such a unit, and each that depends on it, uses the cache in the checkout, as Terragrunt does by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::WalkBuilder;

use crate::modules::eval::Value;
use crate::modules::terragrunt::{SharedFiles, Unit};
use crate::stacks::Stack;

const OWN_CACHE: &str = ".terragrunt-cache";
/// Where the engine writes a state that its backend did not take.
pub const ERRORED_STATE: &str = "errored.tfstate";

/// One run of Terragrunt in a unit.
pub struct UnitRun {
    dir: PathBuf,
    /// The unit, and all that it depends on, by folder.
    units: BTreeMap<PathBuf, Unit>,
    /// `None` where the cache in the checkout is used.
    private_cache: Option<PathBuf>,
}

impl UnitRun {
    pub fn new(stack: &Stack, private: &Path) -> Self {
        let dir = &stack.dir;
        let environment =
            stack.inputs.variables.iter().map(|(name, value)| (name.clone(), Value::text(value))).collect();
        let shared = SharedFiles::new(|path| fs::read(path));
        let (mut units, mut pending) = (BTreeMap::new(), vec![dir.to_owned()]);
        while let Some(dir) = pending.pop() {
            if !units.contains_key(&dir)
                && let Some(unit) = Unit::read(&dir, &shared, &environment)
            {
                pending.extend(unit.dependencies.iter().filter_map(|folder| folder.canonicalize().ok()));
                units.insert(dir, unit);
            }
        }
        let has_cached_state = units.keys().any(|dir| files(&dir.join(OWN_CACHE)).any(|file| is_state(&file)));
        Self { dir: dir.to_owned(), units, private_cache: (!has_cached_state).then(|| private.join("terragrunt")) }
    }

    /// The folders of the unit and its dependencies. Terragrunt may run `init` for each.
    pub fn dirs(&self) -> Vec<&Path> {
        self.units.keys().map(PathBuf::as_path).collect()
    }

    pub fn own(&self) -> Option<&Unit> {
        self.units.get(&self.dir)
    }

    /// The unit's own states that lie in its cache in the checkout.
    pub fn cached_states(&self) -> Vec<PathBuf> {
        files(&self.dir.join(OWN_CACHE)).filter(|file| is_state(file)).collect()
    }

    pub fn uses_own_cache(&self) -> bool {
        self.private_cache.is_none()
    }

    /// The text of the unit's file and of those that it includes.
    pub fn text(&self) -> String {
        let own = crate::modules::terragrunt::FILE_NAMES.map(|name| self.dir.join(name));
        let files = self.units.get(&self.dir).into_iter().flat_map(|unit| &unit.includes).chain(&own);
        files.filter_map(|file| fs::read_to_string(file).ok()).collect()
    }

    /// Without `engine`, Terragrunt chooses as it does by hand.
    pub fn set_variables(&self, engine: Option<&Path>, set: &mut dyn FnMut(&str, &dyn AsRef<OsStr>)) {
        // A mock output is told only as a warning, so no setting may silence those.
        let logging = [("TG_LOG_LEVEL", "warn"), ("TG_LOG_FORMAT", "pretty"), ("TG_LOG_DISABLE", "false")];
        let output = [("TG_NON_INTERACTIVE", "true"), ("TG_NO_COLOR", "true"), ("TG_TF_FORWARD_STDOUT", "true")];
        for (name, value) in logging.into_iter().chain(output) {
            set(name, &value);
        }
        if let Some(engine) = engine {
            set("TG_TF_PATH", &engine);
        }
        if let Some(cache) = &self.private_cache {
            set("TG_DOWNLOAD_DIR", cache);
        }
    }

    /// The states that are there before an apply. Terragrunt copies one that lies in a unit's folder with the code.
    pub fn states(&self) -> BTreeSet<Vec<u8>> {
        let in_units = self.units.keys().flat_map(|dir| files(dir));
        let all = in_units.chain(self.private_cache.iter().flat_map(|cache| files(cache)));
        all.filter(|file| is_state(file)).filter_map(|file| fs::read(file).ok()).collect()
    }

    /// After an apply, copies each state out of the private cache: one that could not be saved to the unit's folder,
    /// and any other that is new, with the code around it, to the cache in the checkout.
    pub fn keep_states(&self, earlier: &BTreeSet<Vec<u8>>) -> io::Result<()> {
        let own_cache = self.dir.join(OWN_CACHE);
        let cache = self.private_cache.as_ref().unwrap_or(&own_cache);
        for errored in files(cache).filter(|file| file.ends_with(ERRORED_STATE)) {
            fs::copy(&errored, self.dir.join(ERRORED_STATE))?;
            fs::remove_file(errored)?;
        }
        let below = |file: &Path| file.strip_prefix(cache).map(Path::to_owned).ok();
        let is_new = |file: &PathBuf| is_state(file) && !fs::read(file).is_ok_and(|state| earlier.contains(&state));
        // Each unit has one folder at the top of the cache.
        let with_state = files(cache).filter(is_new).filter_map(|file| Some(cache.join(below(&file)?.iter().next()?)));
        for folder in with_state.filter(|_| self.private_cache.is_some()).collect::<BTreeSet<_>>() {
            for (from, to) in files(&folder).filter_map(|file| Some((file.clone(), own_cache.join(below(&file)?)))) {
                fs::create_dir_all(to.parent().unwrap_or(&own_cache))?;
                fs::copy(from, to)?;
            }
        }
        Ok(())
    }
}

/// The files in a cache, without the engine's own data.
fn files(cache: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk =
        WalkBuilder::new(cache).standard_filters(false).filter_entry(|it| it.file_name() != ".terraform").build();
    walk.flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file())
}

fn is_state(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "tfstate") && !file.ends_with(ERRORED_STATE)
}
