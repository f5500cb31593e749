//! The instructions for a root module's backend, held to what each release of the engines takes.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use crate::basics::version::{Engine, Release};
use crate::modules::compat::{Feature, Role};
use crate::modules::module::{Files, is_backend_file};
use crate::modules::provider::rewrite::{self, Instruction, Weight};
use crate::rules::module::ModuleFacts;

/// The files that are named like a backend's settings, by folder. The folder above a thousand stacks is listed once.
#[derive(Default)]
pub struct SettingsFiles(Mutex<HashMap<PathBuf, Vec<PathBuf>>>);

/// `asked` are all the releases that the module must run on. OpenTofu has kept the old arguments, so it needs none.
pub fn instructions(
    files: Files,
    settings: &SettingsFiles,
    facts: &ModuleFacts,
    release: Release,
    asked: &[Release],
) -> Vec<Instruction> {
    if release.engine != Engine::Terraform || facts.role == Role::Child || !facts.node().outline.looks_like_root {
        return Vec::new();
    }
    let dir = &facts.node().dir;
    let mut instructions = rewrite::for_backend(files, dir, || settings.of(files, facts), &release.version());
    for instruction in &mut instructions {
        // The name is `backend.TYPE.ARGUMENT`.
        let mut names = instruction.name.split('.').skip(1);
        let (backend, old) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let feature = |argument| Feature::of_backend_argument(backend, argument).first();
        let new = instruction.written.and_then(|path| feature(path.split('.').next()?));
        if feature(old).is_some_and(|old| old.absent.contains(release)) {
            instruction.weight = Weight::Doubtful;
        }
        if !instruction.edits.is_empty() {
            instruction.instead += " Then run `init -reconfigure`.";
        }
        let Some(new) = new else { continue };
        instruction.needs = new.present.oldest(Engine::Terraform).map(Release::version);
        if let Some(lacking) = asked.iter().find(|release| !new.present.contains(**release)) {
            instruction.hold_back(&format!("`--fix` leaves this to you, since {lacking} is asked for too."));
        }
    }
    instructions
}

impl SettingsFiles {
    /// Those beside a module's code, above it, or one folder down where no module is.
    fn of(&self, files: Files, facts: &ModuleFacts) -> Vec<PathBuf> {
        let dir = &facts.node().dir;
        let below = files.names(dir).into_iter().map(|name| dir.join(name)).filter(|it| facts.graph.find(it).is_none());
        let above = dir.ancestors().take_while(|folder| folder.starts_with(facts.dir)).map(Path::to_owned);
        above.chain(below).flat_map(|folder| self.in_folder(files, folder)).collect()
    }

    fn in_folder(&self, files: Files, folder: PathBuf) -> Vec<PathBuf> {
        let list = |folder: &PathBuf| {
            files.list(folder).unwrap_or_default().into_iter().filter(|path| is_backend_file(path)).collect()
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(folder).or_insert_with_key(list).clone()
    }
}
