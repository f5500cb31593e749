//! Sets a repository up: works out its `.tfcheck.yml` and workflows from what it holds, and says what is left to do.
//!
//! `repository` asks git for the files and names, `root` reads what each root module needs, and `tools` tells the engine
//! and the clouds. `input_file` finds the var files and backend files, `file_name` reads what each is for from its path,
//! and `inputs` gives each root module its files. `config` and `workflows` put all that into text, and `steps` lists
//! what only a person can do. Whatever is a guess is named there.

mod config;
mod file_name;
mod input_file;
mod inputs;
mod repository;
mod root;
mod steps;
mod tools;
mod workflows;
mod yaml;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::repository::Repository;
use self::root::RootModule;
use self::steps::SetUp;
use self::tools::Tools;
use self::workflows::Caller;
use crate::basics::base::Baseline;
use crate::basics::file::{Boundary, relative};
use crate::basics::prose::{code, count};
use crate::config::{Flags, Policies, Settings};
use crate::stacks::{Estate, Tool};

/// Writes the files that are missing for the stacks under `dir`, and gives the lines to print.
pub fn set_up(dir: &Path) -> Result<Vec<String>> {
    let load = || -> Result<(Settings, Estate)> {
        let settings = Settings::load(dir, &Flags::default(), Boundary::Anywhere)?;
        let estate = Estate::load(&settings, &Baseline::None)?;
        Ok((settings, estate))
    };
    let (mut settings, mut estate) = load()?;
    ensure!(
        !estate.stacks.is_empty(),
        "there is no stack under {}, so nothing was written. A stack is a Terragrunt unit, or a module with a backend or \
         a provider",
        code(settings.dir.display())
    );
    let repository = Repository::around(&settings.dir, &estate);
    let tools = Tools::find(&repository, &settings.dir, &estate);
    let mut lines = Vec::new();

    let mut inputs = inputs::Assignment::default();
    if settings.config_path.exists() {
        lines.push(format!("Kept {}", relative(&settings.config_path, &repository.top)));
    } else {
        let roots = estate.stacks.values().filter(|stack| stack.tool == Tool::Engine);
        let roots: Vec<RootModule> = roots.map(|stack| RootModule::read(&stack.dir, &repository.top)).collect();
        inputs = inputs::assign(&repository, &roots);
        let text = config::text(&inputs.folders, &repository.code_folders(), &tools.clouds);
        lines.push(create(&repository.top, ".tfcheck.yml", &text)?);
        // The rest is told from the configuration as every other command will read it.
        (settings, estate) = load()?;
    }
    let directory = relative(&settings.dir, &repository.top);
    for caller in Caller::ALL {
        lines.push(match caller.existing(&repository.top) {
            Some(path) => format!("Kept {path}"),
            None => create(&repository.top, &caller.path(), &caller.text(&repository, &directory, &tools))?,
        });
    }

    let found = format!("Found {}, for {}.", count(estate.stacks.len(), "stack"), tools.summary());
    let label = Policies::new(&settings, &Baseline::None).approve_label().to_owned();
    let steps = SetUp { repository: &repository, estate: &estate, tools: &tools, inputs: &inputs, label }.steps();
    Ok([vec![found], lines, steps].concat())
}

/// Writes a file unless something has its name, and says which.
fn create(top: &Path, name: &str, text: &str) -> Result<String> {
    let path = top.join(name);
    fs::create_dir_all(path.parent().unwrap_or(top)).with_context(|| format!("cannot make the folder of {name}"))?;
    match fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(format!("Wrote {name}")),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Ok(format!("Kept {name}, which is not tfcheck's. To get ours, rename it and run `tfcheck init` again"))
        }
        Err(error) => Err(error).with_context(|| format!("cannot write {name}")),
    }
}
