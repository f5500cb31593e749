//! Rewrites a Terragrunt unit, so that some of its `dependency` blocks give planned outputs.
//!
//! Terragrunt hands its inputs to the engine as text, so only the outputs that are known can be given.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::edits::{Edits, for_each_expression};
use super::mirror::Mirror;
use super::outputs::{PlannedOutputs, quoted};
use crate::modules::hcl::{self, Dialect, ExpressionKind, Step};
use crate::modules::terragrunt::Unit;

/// The functions whose result would be a folder of the copy.
const FOLDER_FUNCTIONS: [&str; 4] =
    ["get_terragrunt_dir", "get_original_terragrunt_dir", "get_parent_terragrunt_dir", "get_repo_root"];

/// Copies the unit in `dir`, and gives the copy's folder. `planned` is by the label of each block, and `states` has
/// the state files that lie in the unit's cache.
pub fn copy_unit(
    (dir, unit): (&Path, &Unit),
    private: &Path,
    planned: &BTreeMap<&str, &PlannedOutputs>,
    states: &[PathBuf],
) -> Result<PathBuf> {
    let mut mirror = Mirror::new(private)?;
    for path in unit.includes.iter().cloned().chain([dir.join("terragrunt.hcl")]) {
        let text = fs::read(&path).unwrap_or_default();
        let body = hcl::parse(&text, Dialect::Modern).ok().filter(|_| path.exists());
        let body = body.context("a Terragrunt file is not in HCL's native syntax")?;
        let mut edits = Edits::of(&text);
        for block in body.blocks_named("dependency") {
            let label = block.label(0);
            let Some(folder) = unit.dependency_blocks.get(label).map(|it| quoted(&it.to_string_lossy())) else {
                continue;
            };
            if planned.contains_key(label) {
                let settings = format!("config_path = {folder}\nskip_outputs = true");
                edits.replace(
                    block.span.start..block.span.end,
                    format!("dependency {} {{\n{settings}\n}}", quoted(label)),
                );
            } else if let Some(path) = block.body.attribute("config_path") {
                // The cache of a dependency, which may hold its state, is named after its real folder.
                edits.replace(path.span.start..path.value.span.end, format!("config_path = {folder}"));
            }
        }
        // A state's key is often the path from the included file, so the two must stay in the copy together.
        for_each_expression(&body, "include", &mut |expr| match (&expr.kind, expr.as_reference()) {
            (_, Some(("dependency", [Step::Attribute(label), Step::Attribute("outputs"), ..]))) => {
                let length = memchr::memmem::find(&text[expr.span.start..], b".outputs");
                if let Some((outputs, length)) = planned.get(label).zip(length) {
                    let range = expr.span.start..expr.span.start + length + ".outputs".len();
                    edits.replace(range, format!("({})", outputs.known()));
                }
            }
            (ExpressionKind::Call(call), _) if FOLDER_FUNCTIONS.contains(&call.name) => {
                edits.wrap(expr.span, mirror.to_real())
            }
            _ => {}
        });
        mirror.put(path, edits.whole().unwrap_or_else(|| text.clone()));
    }
    // Terragrunt takes a state in the unit's folder into the cache with the code.
    match states {
        [] => {}
        [state] if state.ends_with("terraform.tfstate") && !state.to_string_lossy().contains("tfstate.d") => {
            mirror.put(dir.join("terraform.tfstate"), fs::read(state)?);
        }
        _ => anyhow::bail!("its state lies in Terragrunt's cache"),
    }
    Ok(mirror.build(dir, &[".terragrunt-cache"])?)
}
