//! Gives each stack its state and its reads, and each read the stack that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;

use super::backend::Backend;
use super::discover::StackCode;
use super::read::{StateRead, Upstream};
use super::stack::{Stack, Tool};
use super::state::{StateLocation, StateMatch};
use super::variables::GivenVariables;
use super::walk::Walk;
use crate::modules::eval::Value;
use crate::modules::module::{Config, File, FileSet, Files, Folder, ModuleId};

/// A stack's own state, and its reads, each with the state that it names.
type Wires = (StateLocation, Vec<(StateRead, StateLocation)>);

/// Fills in the fields `state` and `reads`, and adds the edges that the reads give.
pub fn wire(stacks: &mut BTreeMap<String, Stack>, code: &StackCode, files: Files) {
    let all = trace_all(&Vec::from_iter(stacks.values()), code, files);
    let mut reads = Vec::new();
    for (stack, (state, own_reads)) in stacks.values_mut().zip(all) {
        stack.state = state;
        reads.push(own_reads);
    }
    let index = StateIndex::new(stacks.values());
    let resolve = |(stack, reads): (&Stack, Vec<(StateRead, StateLocation)>)| -> Vec<StateRead> {
        reads.into_iter().map(|(read, state)| StateRead { upstream: index.upstream(&state, stack), ..read }).collect()
    };
    let reads: Vec<_> = stacks.values().zip(reads).map(resolve).collect();
    for (stack, reads) in stacks.values_mut().zip(reads) {
        let upstream = reads.iter().flat_map(|read| read.upstream.stacks());
        stack.after.extend(upstream.filter(|name| **name != stack.name).cloned());
        stack.reads = reads;
    }
}

/// The modules that stacks share are parsed once and kept. A stack's own folder is parsed only while it is looked at.
fn trace_all(stacks: &[&Stack], code: &StackCode, files: Files) -> Vec<Wires> {
    let graph = &code.graph;
    let is_needed = |id: ModuleId| code.leads_to_read[id] || graph.nodes[id].analysis.keeps_state;
    let sources: BTreeSet<ModuleId> = stacks.iter().flat_map(|it| code.roots_of(&it.dir).into_iter().skip(1)).collect();
    let is_shared = |id: &ModuleId| is_needed(*id) && (sources.contains(id) || !graph.nodes[*id].callers.is_empty());
    let ids: Vec<ModuleId> = (0..graph.nodes.len()).filter(is_shared).collect();
    let folders: Vec<_> =
        ids.par_iter().filter_map(|id| Some((*id, Folder::read(files, &graph.nodes[*id].dir).ok()?))).collect();
    let decoded: Vec<_> = folders.iter().map(|(_, folder)| folder.decode()).collect();
    let trees: Vec<_> = folders.par_iter().zip(&decoded).map(|((_, folder), json)| folder.parse(json)).collect();
    let shared: HashMap<ModuleId, Config> =
        folders.iter().zip(&trees).map(|((id, _), it)| (*id, config_of(it))).collect();

    let trace_stack = |stack: &&Stack| {
        let own_id = graph.find(&stack.dir).filter(|id| is_needed(*id));
        let mut folder = own_id.and_then(|_| Folder::read(files, &stack.dir).ok()).unwrap_or_default();
        if let Some(unit) = code.units.get(&stack.dir).filter(|_| own_id.is_some()) {
            folder.add_generated(&stack.dir, unit);
        }
        folder.with_files(|trees| {
            let own = config_of(trees);
            trace(stack, code, files, &|id| if Some(id) == own_id { Some(&own) } else { shared.get(&id) })
        })
    };
    stacks.par_iter().map(trace_stack).collect()
}

/// Only someone who runs OpenTofu writes `.tofu` files.
fn config_of<'a>(trees: &'a [File<'a>]) -> Config<'a> {
    Config::new(trees.iter().filter(|file| file.is_in(FileSet::Tofu)))
}

fn trace<'c, 'a>(
    stack: &'c Stack,
    code: &'c StackCode,
    files: Files,
    config_of: &'c dyn Fn(ModuleId) -> Option<&'c Config<'a>>,
) -> Wires {
    let (unit, roots) = (code.units.get(&stack.dir), code.roots_of(&stack.dir));
    let mut walk = Walk {
        code,
        config_of,
        engine_dir: unit.is_none_or(|unit| unit.source.is_none()).then_some(&stack.dir),
        workspace: stack.inputs.selected_workspace(),
        state: StateLocation::UNKNOWN,
        reads: Vec::new(),
        instances: 0,
        visited_late: Vec::new(),
    };
    let configs: Vec<_> = roots.iter().filter_map(|id| Some((*id, config_of(*id)?))).collect();
    let dirs: Vec<&Path> = roots.iter().map(|id| code.graph.nodes[*id].dir.as_path()).collect();
    let given = if configs.is_empty() {
        GivenVariables::default()
    } else {
        GivenVariables::to_stack(stack, unit, &dirs, files)
    };
    let in_code = |(id, config): &(ModuleId, &'c Config<'a>)| {
        let mut evaluator = walk.evaluator(*id, config, &given);
        Backend::in_code(config, &mut |expr| evaluator.evaluate(expr))
    };
    let is_whole = roots.iter().all(|id| code.graph.nodes[*id].analysis.unreadable.is_none());
    let backend = unit.and_then(|unit| unit.remote_state.as_ref()).map(|state| Backend::of_unit(&state.value));
    let backend = backend.or_else(|| configs.iter().find_map(in_code));
    // Terragrunt may write a backend that only its run can tell.
    let is_local = is_whole && stack.tool != Tool::TerragruntStack && unit.is_none_or(|unit| unit.doubts.is_empty());
    if let Some(backend) = backend.or_else(|| (is_local && walk.engine_dir.is_some()).then(Backend::local)) {
        walk.state = backend.state(&stack.inputs, files, walk.engine_dir);
    }
    for id in roots.into_iter().filter(|id| code.leads_to_read[*id]) {
        walk.visit(id, &given, &[]);
    }
    (walk.state, walk.reads)
}

/// Finds stacks by their states.
pub struct StateIndex<'a> {
    known: BTreeMap<&'a StateLocation, Vec<&'a Stack>>,
    /// The stacks whose backend and key are known, by those two. The flag tells whether all of the state is.
    by_object: BTreeMap<(&'a Value, &'a Value, bool), Vec<&'a Stack>>,
}

impl<'a> StateIndex<'a> {
    pub fn new(stacks: impl Iterator<Item = &'a Stack>) -> Self {
        let mut index = Self { known: BTreeMap::new(), by_object: BTreeMap::new() };
        for stack in stacks.filter(|stack| stack.state.object.as_text().is_some()) {
            let state = &stack.state;
            index.by_object.entry((&state.backend, &state.object, state.is_known())).or_default().push(stack);
            if state.is_known() {
                index.known.entry(state).or_default().push(stack);
            }
        }
        index
    }

    /// The stacks that are known to have this state.
    pub fn holders(&self, state: &StateLocation) -> &[&'a Stack] {
        self.known.get(state).map_or(&[], Vec::as_slice)
    }

    fn upstream(&self, state: &StateLocation, reader: &Stack) -> Upstream {
        let names = |stacks: &[&Stack]| stacks.iter().map(|stack| stack.name.clone()).collect();
        match self.holders(state) {
            [] if state.object.as_text().is_none() => return Upstream::Unknown,
            [] => {}
            [only] => return Upstream::Stack(only.name.clone()),
            several => return Upstream::Likely(names(several)),
        }
        let with_key = |is_known| self.by_object.get(&(&state.backend, &state.object, is_known)).into_iter().flatten();
        let candidates = with_key(false).chain(with_key(true).take_while(|_| !state.is_known()));
        let mut possible: Vec<&Stack> = candidates.copied().collect();
        possible.retain(|stack| stack.state.likeness(state) == StateMatch::Possible);
        if possible.is_empty() {
            return Upstream::Elsewhere;
        }
        if possible.len() > 1 {
            possible.retain(|stack| stack.environment == reader.environment && stack.name != reader.name);
        }
        if possible.len() == 1 { Upstream::Likely(names(&possible)) } else { Upstream::Unknown }
    }
}
