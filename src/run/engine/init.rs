//! Runs `init` in a fresh data folder, and gets past the two things that it refuses there without cause.

use std::process::Command;
use std::{fs, io};

use super::failure::Finished;
use super::options::with_path;
use super::stack_run::{DATA_FOLDER, StackRun};
use crate::stacks::BackendArgument;

const ASKS_TO_MIGRATE: &str = "Error asking for state migration action";
const NO_WORKSPACE: &str = "Currently selected workspace";
/// What a data folder holds once `backend "local" {}` is initialised.
const LOCAL_BACKEND: &str =
    r#"{"version": 3, "backend": {"type": "local", "config": {"path": null, "workspace_dir": null}, "hash": 0}}"#;

impl StackRun<'_> {
    pub(super) fn init(&mut self) -> io::Result<Finished> {
        let mut command = self.engine(&["init", "-input=false", "-no-color"]);
        command.args(self.stack.inputs.backend_config.iter().map(|argument| match argument {
            BackendArgument::File(path) => with_path("-backend-config=", path),
            BackendArgument::Setting { key, value } => format!("-backend-config={key}={value}").into(),
        }));
        let dirs = self.unit.as_ref().map_or_else(|| vec![self.stack.dir.as_path()], |unit| unit.dirs());
        let mut init = Finished { status: None, output: Vec::new() };
        let cache = self.driver.providers.install(&dirs, |cache| {
            cache.give_to(&mut command);
            init = self.init_with_retries(&mut command)?;
            Ok(init.is_success())
        })?;
        self.cache = Some(cache);
        Ok(init)
    }

    /// Where a retry fails for a reason of its own, the error before it is the one to show.
    fn init_with_retries(&self, command: &mut Command) -> io::Result<Finished> {
        let mut init = self.logged(command)?;
        // The local backend takes the states of its own workspaces for ones to move. Told that it has been here
        // before, it leaves them be, and any other backend still refuses.
        if !init.is_success() && init.says(ASKS_TO_MIGRATE) && self.unit.is_none() {
            fs::create_dir_all(self.file(DATA_FOLDER))?;
            fs::write(self.file(DATA_FOLDER).join("terraform.tfstate"), LOCAL_BACKEND)?;
            let again = self.logged(command)?;
            if again.is_success() || again.says(NO_WORKSPACE) {
                init = again;
            }
        }
        // A workspace that the key `stacks` names is a new environment. `init` refuses it, and `plan` makes it.
        if !init.is_success() && init.says(NO_WORKSPACE) && self.stack.inputs.workspace.is_some() {
            let again = self.logged(command.env("TF_WORKSPACE", "default"))?;
            if again.is_success() {
                init = again;
            }
        }
        Ok(init)
    }
}
