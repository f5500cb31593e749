//! The text of a first `.tfcheck.yml`.

use std::collections::{BTreeMap, BTreeSet};

use super::inputs::{FolderInputs, Keys};
use super::repository::folders_above;
use super::tools::Cloud;
use super::yaml::{list, quoted};
use crate::stacks::name_of;

const START: &str = "\
# `tfcheck stacks` lists what this file gives, and `tfcheck schema config` describes each key.

# Losing a database, bucket, volume or key needs the label already. These keys ask for it in more cases.
# protect: [\"module.network.*\"] # must not be destroyed or replaced
# max-destroy: 10 # in one stack

";

/// `code_folders` are all that a glob over folders could make or keep a stack.
pub fn text(folders: &[FolderInputs], code_folders: &BTreeSet<String>, clouds: &BTreeSet<Cloud>) -> String {
    let mut alike: BTreeMap<&Keys, Vec<&str>> = BTreeMap::new();
    let mut exceptions: BTreeMap<&Keys, Vec<String>> = BTreeMap::new();
    for inputs in folders.iter().filter(|it| it.keys != Keys::default()) {
        alike.entry(&inputs.keys).or_default().push(&inputs.folder);
        for (environment, keys) in &inputs.exceptions {
            exceptions.entry(keys).or_default().push(literal(&name_of(&inputs.folder, Some(environment))));
        }
    }
    let totals = counts_below(code_folders.iter().map(String::as_str));
    let mut entries: Vec<String> = alike.iter().map(|(keys, it)| entry(&globs(it, &totals), keys, false)).collect();
    entries.sort();
    entries.extend(exceptions.iter().map(|(keys, names)| entry(names, keys, true)));

    let key = if entries.is_empty() { "# stacks:\n" } else { "stacks:\n" };
    let sign_in = clouds.iter().map(|cloud| format!("  #   {}: {{plan: \"…\", apply: \"…\"}}\n", cloud.identity_key()));
    let sign_in: String = sign_in.collect();
    format!(
        "{START}{key}{}  # An entry such as this one sets some stacks apart from what the workflows say.\n  \
         # - paths: [\"**/prod\", \"**/prod/**\"]\n  #   github-environment: production\n{sign_in}",
        entries.concat()
    )
}

/// An exception states its empty lists too, to take back those of its folder.
fn entry(paths: &[String], keys: &Keys, is_exception: bool) -> String {
    let mut lines = vec![list("paths", paths)];
    lines.extend((!keys.environments.is_empty()).then(|| list("environments", &keys.environments)));
    lines.extend(keys.workspace.map(|name| format!("workspace: {} # a guess", quoted(name))));
    for (key, files) in [("var-files", &keys.var_files), ("backend-config", &keys.backend_config)] {
        lines.extend((is_exception || !files.is_empty()).then(|| list(key, files)));
    }
    format!("  - {}\n", lines.join("\n    "))
}

/// The fewest patterns for these folders and no other. A glob also serves the stacks that are added later.
fn globs(folders: &[&str], totals: &BTreeMap<&str, usize>) -> Vec<String> {
    let own = counts_below(folders.iter().copied());
    let mut by_parent: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for folder in folders {
        let whole = folders_above(folder).filter(|it| *it != "." && own[it] > 1 && totals.get(it) == own.get(it));
        // Of the folders that hold the same stacks, the deepest says it best.
        let parent = whole.min_by_key(|it| std::cmp::Reverse(own[it]));
        by_parent.entry(parent.unwrap_or(folder)).or_default().push(folder);
    }
    let glob = |(parent, members): (&&str, &Vec<&str>)| match &members[..] {
        [only] => literal(only),
        _ if members.iter().all(|it| folders_above(it).next() == Some(parent)) => format!("{}/*", literal(parent)),
        _ => format!("{}/**", literal(parent)),
    };
    by_parent.iter().map(glob).collect()
}

/// For each folder, how many of these it is or holds.
fn counts_below<'a>(folders: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    for folder in folders.flat_map(|folder| folders_above(folder).chain([folder])) {
        *counts.entry(folder).or_default() += 1;
    }
    counts
}

/// The pattern for one path. In a pattern, a backslash would be a slash, and blanks at the ends would be trimmed.
fn literal(path: &str) -> String {
    let pattern = globset::escape(path).replace('\\', "?");
    if pattern.trim() == pattern { pattern } else { format!("./{pattern}/") }
}
