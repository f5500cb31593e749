//! Finds the engines that are installed: by a version manager, or on `PATH`.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::engine;
use crate::basics::version::{Engine, Release, Version};

/// The program of each installed release.
pub fn find() -> BTreeMap<Release, PathBuf> {
    let mut found: BTreeMap<Release, PathBuf> = on_path().into_iter().rev().collect();
    // These go second and win, because a program on `PATH` may be a manager's shim.
    for engine in Engine::ALL {
        let program = format!("{}{}", engine.command(), env::consts::EXE_SUFFIX);
        for folder in manager_folders(engine).iter().flat_map(|folder| children(folder)) {
            let version = folder.file_name().and_then(|name| name.to_str()?.parse::<Version>().ok());
            // mise also links `1.5` to its newest patch.
            let version = version.filter(|version| version.written_segments() == 3 && !version.is_prerelease());
            let program =
                [folder.join(&program), folder.join("bin").join(&program)].into_iter().find(|path| path.is_file());
            found.extend(version.map(|version| Release::new(engine, &version)).zip(program));
        }
    }
    found
}

/// Programs named `terraform`, `tofu`, or like `terraform-1.5.7`, each with the version that it reports.
fn on_path() -> Vec<(Release, PathBuf)> {
    let is_engine = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let name = name.strip_suffix(env::consts::EXE_SUFFIX).unwrap_or(name);
        let suffix = Engine::ALL.into_iter().find_map(|engine| name.strip_prefix(engine.command()));
        suffix
            .is_some_and(|suffix| suffix.is_empty() || suffix.trim_start_matches(['-', '_']).parse::<Version>().is_ok())
    };
    let folders = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect::<Vec<_>>();
    let programs: Vec<PathBuf> = folders.iter().flat_map(|folder| children(folder)).filter(is_engine).collect();
    let ask = |program: PathBuf| Some((engine::release(&program, tempfile::tempdir().ok()?.path())?, program));
    programs.into_par_iter().filter_map(ask).collect()
}

/// Folders that hold one folder for each version.
fn manager_folders(engine: Engine) -> Vec<PathBuf> {
    let set = |variable: &str| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = |path: &str| env::home_dir().map(|home| home.join(path));
    let installs = format!("installs/{}", engine.id());
    let mise =
        set("MISE_DATA_DIR").or_else(|| Some(set("XDG_DATA_HOME")?.join("mise"))).or_else(|| home(".local/share/mise"));
    let env_roots = match engine {
        Engine::Terraform => [set("TFENV_CONFIG_DIR"), set("TFENV_ROOT"), home(".tfenv"), home(".config/tfenv")],
        Engine::OpenTofu => [set("TOFUENV_CONFIG_DIR"), set("TOFUENV_ROOT"), home(".tofuenv"), home(".config/tofuenv")],
    };
    let others = [
        (set("TENV_ROOT").or_else(|| home(".tenv")), engine.to_string()),
        (mise, installs.clone()),
        (set("ASDF_DATA_DIR").or_else(|| home(".asdf")), installs),
    ];
    let roots = env_roots.into_iter().map(|root| (root, "versions".to_owned())).chain(others);
    roots.filter_map(|(root, inside)| Some(root?.join(inside))).collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
