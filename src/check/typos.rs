//! Refuses a pattern of `protect` or `review` whose resource type is misspelt, since it would guard nothing.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use ignore::WalkBuilder;

use super::plan_files;
use super::plans::MAX_PLAN_BYTES;
use crate::basics::file;
use crate::basics::prose::code;
use crate::config::{Policies, Settings};
use crate::modules::module::FileName;
use crate::modules::provider;
use crate::plans::{AddressPattern, Plan};

/// Words that people write where an address has its type, each with what to do.
const WRONG_STARTS: [(&str, &str); 4] = [
    ("modules", "Write `module`"),
    ("Module", "Write `module`"),
    ("resource", "Leave it out, and start with the type"),
    ("resources", "Leave it out, and start with the type"),
];

/// Only the change's own patterns are looked at, so that a change can correct one.
pub fn refuse(policies: &Policies, plans: &[Plan]) -> Result<()> {
    let (settings, head) = (policies.settings, policies.head());
    let in_overrides = head.overrides.iter().flatten().flat_map(|entry| [&entry.protect, &entry.review]);
    let lists = [&head.protect, &head.review].into_iter().chain(in_overrides).flatten();
    let types: BTreeSet<&str> = lists.flat_map(|list| list.0.iter()).filter_map(AddressPattern::type_name).collect();
    let mut sentences = Vec::new();
    for written in types {
        if let Some((_, advice)) = WRONG_STARTS.iter().find(|(start, _)| *start == written) {
            let file = file::relative(&settings.config_path, &settings.dir);
            bail!("{file}: a pattern guards nothing, as no address has the step {}. {advice}", code(written));
        }
        let Some(meant) = provider::near_miss(written) else { continue };
        let is_planned = plans.iter().flat_map(|plan| &plan.resources).any(|resource| resource.type_name == written);
        if !is_planned && !is_in_files(written, settings) {
            sentences.push(format!("No resource has the type {}; did you mean {}?", code(written), code(meant)));
        }
    }
    if !sentences.is_empty() {
        bail!(
            "{}: a pattern guards nothing. {} If a type is new, write `*` right after it",
            file::relative(&settings.config_path, &settings.dir),
            sentences.join(" ")
        );
    }
    Ok(())
}

/// Whether the code or a plan file names the type. A release that is newer than our table may have it.
fn is_in_files(type_name: &str, settings: &Settings) -> bool {
    let Ok(word) = regex::bytes::Regex::new(&format!(r"(?-u:\b){}(?-u:\b)", regex::escape(type_name))) else {
        return false;
    };
    let names_it = |path: &Path| settings.boundary.read(path, MAX_PLAN_BYTES).is_ok_and(|bytes| word.is_match(&bytes));
    let mut walk = WalkBuilder::new(&settings.top);
    let entries = walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git").build().flatten();
    let code = entries.map(ignore::DirEntry::into_path).filter(|path| FileName::of(path).is_some() && path.is_file());
    let plans = settings.plans.iter().flat_map(|line| plan_files::find(&settings.dir, &line.glob).unwrap_or_default());
    plans.filter(|path| path.is_file()).chain(code).any(|path| names_it(&path))
}
