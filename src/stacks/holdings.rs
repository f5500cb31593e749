//! What a stack holds, as far as its code tells, in the checkout or in the base.

use std::path::{Path, PathBuf};

use crate::basics::redact::PLACEHOLDER;
use crate::modules::eval::{Value, literal};
use crate::modules::hcl::Block;
use crate::modules::module::{FilePurpose, Files, Graph, Loader, ModuleId, Parsed, Syntax};
use crate::plans::Address;

/// Modules that each call the next several times give more addresses than any real stack has.
const MAX_CALLS: usize = 10_000;

/// The resource blocks of one stack and of the modules that it calls.
#[derive(Clone, Default)]
pub struct Holdings {
    pub resources: Vec<Held>,
    /// The calls whose code is not at hand, such as `module.db`. An empty address stands for the stack's own code.
    pub unseen: Vec<Held>,
}

/// A block by its address.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Held {
    /// The address without instance keys, such as `module.db.aws_db_instance.main`.
    pub name: String,
    /// The address with a placeholder for each instance key, which only a plan knows.
    instances: String,
}

/// The blocks of one module that can have instances.
struct Blocks {
    resources: Vec<Held>,
    calls: Vec<Held>,
    is_whole: bool,
}

impl Holdings {
    /// What each of the stacks in `dirs` holds. The folders are canonical and distinct.
    pub fn of(files: Files, dirs: &[PathBuf]) -> Vec<Self> {
        let graph = Loader { files, remote: None, analyse: &Blocks::of, known: &|_| None }.load(dirs);
        dirs.iter().map(|dir| Self::collect(&graph, dir)).collect()
    }

    /// Whether the stack has this block.
    pub fn has(&self, block: &Held) -> bool {
        [&self.resources, &self.unseen]
            .iter()
            .any(|list| list.binary_search_by_key(&&block.name, |it| &it.name).is_ok())
    }

    fn collect(graph: &Graph<Blocks>, dir: &Path) -> Self {
        let mut holdings = Self::default();
        let mut pending: Vec<(Option<ModuleId>, Held)> = vec![(graph.find(dir), Held::default())];
        let mut followed = 0;
        while let Some((id, path)) = pending.pop() {
            followed += 1;
            let Some(node) = id.filter(|_| followed <= MAX_CALLS).map(|id| &graph.nodes[id]) else {
                holdings.unseen.push(path);
                continue;
            };
            holdings.resources.extend(node.analysis.resources.iter().map(|resource| path.join(resource)));
            let edges = node.edges.iter().map(|edge| (edge.call, Some(edge.to)));
            for (call, to) in edges.chain(node.dead_ends.iter().map(|end| (end.call, None))) {
                let call = &node.outline.calls[call];
                if call.overlay.is_some() {
                    // The source of a Terragrunt unit runs as its root module.
                    pending.push((to, path.clone()));
                } else if let Some(block) = node.analysis.call_named(&call.name) {
                    pending.push((to, path.join(block)));
                }
            }
            let is_bare_unit = node.outline.is_unit && !node.outline.has_own_code && !node.outline.has_source();
            if !node.analysis.is_whole || is_bare_unit {
                holdings.unseen.push(path);
            }
        }
        for list in [&mut holdings.resources, &mut holdings.unseen] {
            list.sort();
            list.dedup();
        }
        holdings
    }
}

impl Held {
    /// The address that `protect` is tried on. It stands for every instance of the block.
    pub fn address(&self) -> Address {
        Address::new(&self.instances)
    }

    /// `None` if the block is turned off with `count = 0`.
    pub(super) fn of(name: String, block: &Block) -> Option<Self> {
        let count = block.body.attribute("count");
        if count.and_then(|count| literal(&count.value)) == Some(Value::Number("0".into())) {
            return None;
        }
        let has_keys = count.or(block.body.attribute("for_each")).is_some();
        Some(Self { instances: if has_keys { format!("{name}[{PLACEHOLDER}]") } else { name.clone() }, name })
    }

    pub(super) fn join(&self, inner: &Self) -> Self {
        if self.name.is_empty() {
            return inner.clone();
        }
        Self {
            name: format!("{}.{}", self.name, inner.name),
            instances: format!("{}.{}", self.instances, inner.instances),
        }
    }
}

impl Blocks {
    fn of(parsed: &Parsed) -> Self {
        let code = || parsed.trees.iter().filter(|file| file.name.purpose != FilePurpose::Test);
        let blocks = |name| code().flat_map(move |file| file.body.blocks_named(name));
        let resource = |block: &Block| Held::of(format!("{}.{}", block.label(0), block.label(1)), block);
        let call = |block: &Block| Held::of(format!("module.{}", block.label(0)), block);
        let mut calls: Vec<Held> = blocks("module").filter_map(call).collect();
        calls.sort();
        let has_unread_file = code().any(|file| matches!(file.syntax, Syntax::Invalid(_) | Syntax::Unread(_)));
        let has_code = code().next().is_some() || parsed.unit.is_some();
        Self {
            resources: blocks("resource").filter_map(resource).collect(),
            calls,
            is_whole: has_code && !has_unread_file,
        }
    }

    fn call_named(&self, label: &str) -> Option<&Held> {
        let position = self.calls.binary_search_by_key(&label, |call| &call.name["module.".len()..]);
        position.ok().map(|position| &self.calls[position])
    }
}
