//! Which outputs of other stacks a stack uses, and what each of them reaches in it.
//!
//! `frame.rs` lays out the stack's modules, one `Frame` for each chain of calls. `origins.rs` follows an expression
//! back through local values, variables and modules to the outputs that it comes from. This file asks that of each
//! argument of each block.

mod frame;
mod origins;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::estate::Estate;
use super::holdings::Held;
use super::output_use::OutputUse;
use super::read::Upstream;
use super::stack::Stack;
use crate::modules::eval::Value;
use crate::modules::module::{Config, FileSet, Files, Folder, Syntax};
use crate::modules::terragrunt::FILE_NAMES;
use frame::{Frames, UnitFile};
use origins::{ExpressionSite, Tracer};

impl Estate {
    /// The names of the stacks whose outputs `stack` may read.
    pub fn sources_of<'a>(&'a self, stack: &'a Stack) -> BTreeSet<&'a str> {
        let has_unknown = stack.reads.iter().any(|read| read.upstream == Upstream::Unknown);
        let read = stack.reads.iter().flat_map(|read| read.upstream.stacks());
        let named = read.chain(stack.after.iter().filter(|_| has_unknown)).map(String::as_str);
        named.chain(self.dependencies(stack).into_values().flatten()).filter(|name| *name != stack.name).collect()
    }

    /// The stacks that may read the outputs of those with these `names`, at any remove, and are not among them.
    pub fn readers_of(&self, names: &BTreeSet<String>) -> BTreeSet<String> {
        let mut readers: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for stack in self.stacks.values() {
            for source in self.sources_of(stack) {
                readers.entry(source).or_default().push(&stack.name);
            }
        }
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = pending.pop() {
            let next = readers.remove(name.as_str()).unwrap_or_default().into_iter();
            pending.extend(next.filter(|reader| !names.contains(*reader) && found.insert((*reader).clone())));
        }
        found
    }

    /// The stacks that each of a unit's `dependency` blocks stands for, by the block's label.
    pub fn dependencies(&self, stack: &Stack) -> BTreeMap<&str, Vec<&str>> {
        let stacks_in = |dir: &Path| {
            let found = dir.canonicalize().map(|dir| self.counterparts(stack.environment.as_deref(), &dir));
            found.unwrap_or_default().into_iter().map(|it| it.name.as_str()).collect()
        };
        let blocks = self.code.units.get(&stack.dir).into_iter().flat_map(|unit| &unit.dependency_blocks);
        blocks.map(|(label, dir)| (label.as_str(), stacks_in(dir))).collect()
    }

    /// The folders whose files make up the root module of `stack`.
    pub fn root_folders(&self, stack: &Stack) -> Vec<&Path> {
        self.code.roots_of(&stack.dir).into_iter().map(|id| self.code.graph.nodes[id].dir.as_path()).collect()
    }

    /// Each use that `stack` makes of another's outputs.
    pub fn uses_of(&self, stack: &Stack, files: Files) -> Vec<OutputUse> {
        let graph = &self.code.graph;
        let ids = graph.local_closure(self.code.roots_of(&stack.dir), |edge| !edge.from_test);
        let folders: Vec<Folder> =
            ids.iter().map(|id| Folder::read(files, &graph.nodes[*id].dir).unwrap_or_default()).collect();
        let decoded: Vec<_> = folders.iter().map(Folder::decode).collect();
        let trees: Vec<_> = folders.iter().zip(&decoded).map(|(folder, json)| folder.parse(json)).collect();
        let files_of = |id| ids.binary_search(&id).into_iter().flat_map(|position| &trees[position]);
        let config_of =
            |ids: Vec<usize>| Config::new(ids.into_iter().flat_map(files_of).filter(|it| it.is_in(FileSet::Tofu)));
        let root = config_of(self.code.roots_of(&stack.dir));
        let configs: BTreeMap<usize, Config> = ids.iter().map(|id| (*id, config_of(vec![*id]))).collect();

        let of_unit = self.code.units.get(&stack.dir).into_iter().flat_map(|unit| unit.includes.iter().cloned());
        let paths = FILE_NAMES.iter().map(|name| stack.dir.join(name)).chain(of_unit);
        let sources: Vec<_> = paths.filter_map(|path| files.read(&path).ok()).collect();
        let unit_files: Vec<UnitFile> = sources.iter().filter_map(UnitFile::of).collect();

        let mut tracer = Tracer::new(self, stack, Frames::new(self, stack, files, &root, &configs), &unit_files);
        let mut consumed = BTreeSet::new();
        for frame in 0..tracer.frames.all.len() {
            tracer.trace_frame(frame, &mut consumed);
        }
        tracer.trace_unit(root.files.is_empty(), &mut consumed);
        // To pass all outputs on under another name is no use of them.
        let uses = tracer.uses.into_iter().enumerate();
        uses.filter(|(index, it)| it.output.is_some() || consumed.contains(index)).map(|(_, it)| it).collect()
    }
}

/// The outputs that the code in `dirs` declares, each with whether it is sensitive. `None` if some code cannot be read.
pub fn declared_outputs(files: Files, dirs: &[&Path]) -> Option<BTreeMap<String, bool>> {
    let mut outputs = BTreeMap::new();
    for dir in dirs {
        Folder::read(files, dir).ok()?.with_files(|trees| {
            let config = Config::new(trees.iter());
            for (_, block) in config.blocks("output") {
                let mark = block.body.attribute("sensitive").map(|it| crate::modules::eval::literal_value(&it.value));
                *outputs.entry(block.label(0).to_owned()).or_default() |=
                    mark.is_some_and(|it| it != Value::Bool(false));
            }
            config.files.iter().all(|file| !matches!(file.syntax, Syntax::Invalid(_) | Syntax::Unread(_))).then_some(())
        })?;
    }
    Some(outputs)
}

impl Tracer<'_, '_> {
    /// Notes what reaches each block of one module, and adds to `consumed` the uses that the engine acts on.
    fn trace_frame(&mut self, frame: usize, consumed: &mut BTreeSet<usize>) {
        let (config, path) = (self.frames.all[frame].config, self.frames.all[frame].path.clone());
        for (file, block) in config.files.iter().flat_map(|file| file.body.blocks.iter().map(move |it| (file, it))) {
            let is_followed = block.name == "module" && self.frames.all[frame].children.contains_key(block.label(0));
            let only_passes_on = is_followed || block.name == "locals" || block.name == "output" && frame != 0;
            let held = match block.name {
                "resource" => Held::of(block.labels.join("."), block),
                "module" if !is_followed => Held::of(format!("module.{}", block.label(0)), block),
                _ => None,
            };
            for (argument, found) in self.arguments_of(frame, file.source, block) {
                for index in found {
                    consumed.extend((!only_passes_on || argument == "for_each").then_some(index));
                    let used = &mut self.uses[index];
                    if let Some(held) = &held {
                        used.resources.entry(path.join(held)).or_default().insert(argument.to_owned());
                    } else if block.name == "output" && frame == 0 {
                        used.outputs.insert(block.label(0).to_owned());
                    }
                }
            }
        }
    }

    /// The same for a unit's files. The inputs of a module that is at hand count only where that module uses them.
    fn trace_unit(&mut self, is_remote: bool, consumed: &mut BTreeSet<usize>) {
        for file in self.unit_files {
            let context = ExpressionSite::of_unit(file.source);
            for attribute in &file.body.attributes {
                let found = self.origins(&attribute.value, &[], &context);
                consumed.extend(found.into_iter().filter(|_| is_remote || attribute.name != "inputs"));
            }
            for block in &file.body.blocks {
                consumed.extend(self.of_body(&block.body, &context));
            }
        }
    }
}
