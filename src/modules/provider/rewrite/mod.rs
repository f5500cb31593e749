//! What to write in place of code that a newer release of a provider, or of the `s3` backend, rejects or deprecates.
//!
//! A schema shows that a name has gone, but not what replaces it. The rows in `data/rewrites/` say that (`table.rs`).
//! [`for_provider`] and [`for_backend`] give an [`Instruction`] for each place in a module that a row is about. An instruction
//! always has words for people, and has edits only where the new code surely means what the old code did.
//!
//! | File | Rewrites |
//! |---|---|
//! | `walk.rs` | Nothing itself: it goes through one top-level block, and finds the row for each item in each `Scope` |
//! | `argument.rs`, `value.rs` | An argument's name and place; its value |
//! | `block.rs` | A nested block, which may become a list or an object |
//! | `reads.rs` | An expression that reads a renamed attribute, and an entry of `ignore_changes` |
//! | `types.rs` | The type of a data source, with every reference to it |
//!
//! Edits are made on the text (`text.rs`), so comments and layout stay. `subject.rs` holds each rewrite to the schemas.

mod argument;
mod block;
mod instruction;
mod reads;
mod scope;
mod subject;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod value;
mod walk;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use instruction::{Instruction, SourceEdit, Weight};
pub use subject::Goal;

use self::subject::Subject;
use super::references::{BlockInFile, KnownResource, Resources};
use super::requirements::{Requirements, source_address, type_name};
use super::usage::provider_of;
use crate::basics::version::Version;
use crate::modules::hcl::{self, Attribute, Dialect};
use crate::modules::module::{Config, File, FilePurpose, FileSet, Files, Folder, SourceFile};

/// The instructions for the module in `dir`, for the goal's provider.
pub fn for_provider(files: Files, dir: &Path, goal: &Goal) -> Vec<Instruction> {
    in_each_view(files, dir, |config, all_files| {
        let sources = Requirements::of(config).sources;
        let is_ours =
            |name: &str| sources.get(name).cloned().unwrap_or_else(|| source_address(name)) == goal.recording.source;
        let mut instructions = Vec::new();
        let mut resources = Resources::default();
        for parts in declared_resources(config) {
            let Some(&(file, block)) = parts.first().filter(|_| provider_of(&parts).is_some_and(is_ours)) else {
                continue;
            };
            let subject = Subject::of_provider(goal, block.name, block.label(0));
            instructions.extend(for_parts(config, &subject, &parts));
            let address = (block.name, block.label(0), block.label(1));
            resources.insert(address, KnownResource::new(goal.recording, (file, block), &parts));
        }
        for (file, block) in config.blocks("provider").filter(|(_, block)| is_ours(block.label(0))) {
            let subject = Subject::of_provider(goal, "provider", type_name(goal.recording.source));
            let alias = block.body.attribute("alias").and_then(|alias| alias.value.as_text()).unwrap_or_default();
            let parts = config.parts(("provider", block.label(0), alias));
            if file.name.purpose == FilePurpose::Primary
                || parts.iter().all(|(file, _)| file.name.purpose != FilePurpose::Primary)
            {
                instructions.extend(for_parts(config, &subject, parts));
            }
        }
        instructions.extend(types::all(config, all_files, &resources, goal));
        instructions.extend(reads::all(config, &resources, goal));
        instructions
    })
}

/// `parts` are a block and those that override it. They are merged name by name, which a rewrite can upset.
fn for_parts<'a>(config: &'a Config<'a>, subject: &Subject, parts: &[BlockInFile<'a>]) -> Vec<Instruction> {
    let is_alone = parts.len() == 1;
    let mut instructions: Vec<Instruction> =
        parts.iter().flat_map(|part| walk::top_block(config, subject, *part, is_alone)).collect();
    for instruction in instructions.iter_mut().filter(|_| !is_alone) {
        instruction.hold_back("An override file changes this block too, so change both.");
    }
    instructions
}

/// The instructions for the backend of the module in `dir`, on this release of Terraform. `settings` gives the files that
/// may hold more of its settings.
pub fn for_backend(
    files: Files,
    dir: &Path,
    settings: impl Fn() -> Vec<PathBuf>,
    terraform: &Version,
) -> Vec<Instruction> {
    in_each_view(files, dir, |config, _| {
        let mut instructions = Vec::new();
        for (file, block) in config.blocks("terraform") {
            for backend in block.body.blocks_named("backend") {
                let subject = Subject::of_backend(backend.label(0), terraform);
                if subject.rows().next().is_some() {
                    instructions.extend(walk::top_block(config, &subject, (file, backend), false));
                    let sources = settings().into_iter().filter_map(|path| files.read(&path).ok());
                    instructions.extend(sources.flat_map(|source| for_backend_file(&source, &subject)));
                }
            }
        }
        instructions
    })
}

/// The instructions for a file that `init` may be given as `-backend-config`. They are only words, since nothing in the
/// file says which backend or which stacks it is for.
fn for_backend_file(source: &Arc<SourceFile>, subject: &Subject) -> Vec<Instruction> {
    let instruction = |attribute: &Attribute| {
        let row = subject.rows_for(attribute.name).next()?;
        Some(subject.instruction(row, source.at(attribute.span.start), "sets", subject.weight(row)))
    };
    hcl::parse(&source.bytes, Dialect::Modern).unwrap_or_default().attributes.iter().filter_map(instruction).collect()
}

/// What `find` gives for the files that Terraform reads and for those that OpenTofu reads, with each place once.
fn in_each_view(
    files: Files,
    dir: &Path,
    find: impl for<'a> Fn(&'a Config<'a>, &'a [File<'a>]) -> Vec<Instruction>,
) -> Vec<Instruction> {
    let Ok(folder) = Folder::read(files, dir) else { return Vec::new() };
    let mut instructions = folder.with_files(|all| {
        let view = |set| find(&Config::new(all.iter().filter(|file| file.is_in(set))), all);
        let mut instructions = view(FileSet::Plain);
        if all.iter().any(|file| file.name.is_tofu) {
            instructions.extend(view(FileSet::Tofu));
        }
        instructions
    });
    let place = |it: &Instruction| (it.place.source.path.clone(), it.place.offset, it.name.clone());
    instructions.sort_by_cached_key(|instruction| (place(instruction), Reverse(!instruction.edits.is_empty())));
    instructions.dedup_by_key(|instruction| place(instruction));
    instructions
}

/// For each resource and data source, the block that declares it and then those that override it.
fn declared_resources<'a>(config: &'a Config<'a>) -> Vec<Vec<BlockInFile<'a>>> {
    let mut all = Vec::new();
    for file in config.files.iter().filter(|file| file.name.purpose == FilePurpose::Primary) {
        for block in &file.body.blocks {
            match block.name {
                "resource" | "data" => all.push(config.parts((block.name, block.label(0), block.label(1))).to_vec()),
                "check" => all.extend(block.body.blocks_named("data").map(|data| vec![(*file, data)])),
                _ => {}
            }
        }
    }
    all
}
