//! Finds the files that a plan line names, and the name that each plan takes from its path.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::GlobBuilder;
use ignore::WalkBuilder;

use crate::basics::file;
use crate::config::PlanLine;

/// The files that `glob` matches, sorted. `dir` is absolute, and so are they.
pub fn find(dir: &Path, glob: &str) -> Result<Vec<PathBuf>> {
    // A path that exists is taken as it stands, even if it holds a bracket.
    if dir.join(glob).symlink_metadata().is_ok() {
        return Ok(vec![dir.join(glob)]);
    }
    let glob = glob.replace('\\', "/");
    let Some(first_wildcard) = glob.find(PlanLine::WILDCARDS) else {
        return Ok(Some(dir.join(glob)).filter(|path| path.exists()).into_iter().collect());
    };
    let (fixed, pattern) = glob.split_at(glob[..first_wildcard].rfind('/').map_or(0, |slash| slash + 1));
    let matcher = GlobBuilder::new(pattern).literal_separator(true).build();
    let matcher = matcher.with_context(|| format!("the plan line {glob:?}"))?.compile_matcher();
    let (root, is_recursive) = (dir.join(fixed), pattern.contains("**"));
    let walk = WalkBuilder::new(&root)
        .standard_filters(false)
        .max_depth((!is_recursive).then(|| pattern.split('/').count()))
        .follow_links(!is_recursive)
        .filter_entry(|entry| !matches!(entry.file_name().to_str(), Some(".git" | ".terraform" | "node_modules")))
        .build();
    // A shell creates the file for tfcheck's own output before tfcheck starts.
    let own_output = Path::new("/dev/stdout").canonicalize().ok();
    let mut files = Vec::new();
    for entry in walk {
        // A file that matches but cannot be opened, such as a broken link, must still be reported.
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(ignore::Error::WithPath { path, .. }) => path,
            Err(_) => continue,
        };
        if path.strip_prefix(&root).is_ok_and(|rest| matcher.is_match(rest)) && !path.is_dir() {
            files.push(path);
        }
    }
    files.retain(|path| Some(path) != own_output.as_ref());
    files.sort();
    Ok(files)
}

/// The folder that the plan at `path` belongs to. Terragrunt plans inside a cache below it.
pub fn folder(path: &Path) -> PathBuf {
    file::tidy(path.parent().unwrap_or(path)).iter().take_while(|part| *part != ".terragrunt-cache").collect()
}

/// The plan's folder, plus the file's stem unless that is `plan` or `tfplan`.
pub fn name(dir: &Path, path: &Path) -> String {
    let is_telling =
        |stem: &&std::ffi::OsStr| !stem.eq_ignore_ascii_case("plan") && !stem.eq_ignore_ascii_case("tfplan");
    let mut named = folder(path);
    named.extend(path.file_stem().filter(is_telling));
    let relative = file::relative(&named, dir);
    if relative.starts_with("../../") { named.to_string_lossy().into_owned() } else { relative }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_is_named_after_its_folder_and_a_telling_stem() {
        for (path, expected) in [
            ("plan.json", "."),
            ("prod.txt", "prod"),
            ("envs/prod/tfplan", "envs/prod"),
            ("./envs/dev/../prod/Plan.JSON", "envs/prod"),
            ("plans/eu.west.json", "plans/eu.west"),
            ("live/db/.terragrunt-cache/a1/b2/plan.json", "live/db"),
            ("../other/plan.json", "../other"),
            ("/tmp/out/plan.json", "/tmp/out"),
        ] {
            let dir = Path::new("/home/me/infra");
            assert_eq!(name(dir, &dir.join(path)), expected);
        }
    }
}
