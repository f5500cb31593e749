//! Base against head: which modules a change affects, and how they stood before it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use crate::base::Base;
use crate::compat::{Graph, Node};
use crate::config::{Policies, Scope};
use crate::module::{FileName, Files, Purpose};
use crate::rules::module::ModuleFacts;

pub struct BaseComparison<'a> {
    policies: &'a Policies<'a>,
    base: &'a Base,
    /// By module: whether the change edits it or one that it calls.
    affected: Vec<bool>,
    /// The modules as they were. Only the edited ones are read again.
    before: Graph,
}

impl<'a> BaseComparison<'a> {
    pub fn new(policies: &'a Policies<'a>, graph: &Graph, base: &'a Base) -> Self {
        let folders: HashSet<PathBuf> = base.files.keys().flat_map(|path| folders_of(path)).collect();
        let is_edited = |node: &Node| {
            let holds_changes =
                |dir: &PathBuf| base.files.range(dir.clone()..).next().is_some_and(|(it, _)| it.starts_with(dir));
            folders.contains(&node.dir)
                || node.analysis.inputs.iter().any(|path| base.files.contains_key(path))
                || node.missing.iter().any(holds_changes)
        };
        let edited: Vec<bool> = graph.nodes.iter().map(is_edited).collect();
        let mut inherited = edited.clone();
        for &id in &graph.order {
            inherited[id] |= graph.nodes[id].edges.iter().any(|edge| !edge.from_test && inherited[edge.to]);
        }
        let calls_inherited = |node: &Node| node.edges.iter().any(|edge| inherited[edge.to]);
        let affected: Vec<bool> =
            graph.nodes.iter().zip(&edited).map(|(node, own)| *own || calls_inherited(node)).collect();

        let dirs: Vec<PathBuf> = graph.nodes.iter().map(|node| node.dir.clone()).collect();
        let unedited =
            |dir: &Path| graph.find(dir).filter(|id| !edited[*id]).map(|id| Arc::clone(&graph.nodes[id].analysis));
        let before = Graph::load(Files::before(&policies.settings.boundary, base), &dirs, &unedited);
        Self { policies, base, affected, before }
    }

    pub fn apply<'f>(&self, facts: &mut ModuleFacts<'f>)
    where
        'a: 'f,
    {
        let is_affected = self.affected[facts.id];
        let was_there = |id: &usize| is_affected && self.before.nodes[*id].analysis.head.is_some();
        facts.before =
            self.before.find(&facts.node().dir).filter(was_there).map(|id| self.before.compatibility(id, facts.role));
        facts.base = Some(self.base);
        facts.in_scope = is_affected || facts.policy.scope == Scope::All || self.has_new_terms(facts);
    }

    /// Whether the change edits what the configuration asks of the module.
    fn has_new_terms(&self, facts: &ModuleFacts) -> bool {
        let old = self.policies.of_base(&facts.path);
        old.is_some_and(|old| !old.matrix.asks_same_as(&facts.policy.matrix) || old.require != facts.policy.require)
            || self.base.has_new_matrix
            || self.policies.edit().is_some_and(|(old, _)| old.excludes(&facts.path))
    }
}

/// The folders whose module a changed path is part of. A deleted file counts too, though no module reads it now.
fn folders_of(path: &Path) -> Vec<PathBuf> {
    let above = |levels| path.ancestors().nth(levels).map(Path::to_owned);
    match FileName::of(path).map(|name| name.purpose) {
        Some(Purpose::Test) if path.parent().is_some_and(|dir| dir.ends_with("tests")) => {
            above(1).into_iter().chain(above(2)).collect()
        }
        Some(_) => Vec::from_iter(above(1)),
        None if path.ends_with("terragrunt.hcl") => Vec::from_iter(above(1)),
        // A link to a folder now leads a call to another module.
        None if path.is_symlink() => Vec::from_iter(path.canonicalize().ok()),
        None => Vec::new(),
    }
}
