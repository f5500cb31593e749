//! Base against head: which modules a change affects, and how they stood before it.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::basics::base::Base;
use crate::check::Context;
use crate::config::{Policies, Scope};
use crate::modules::compat::{AnalysedGraph, Analyses};
use crate::modules::module::{FileName, FilePurpose, Files, LOCK_FILE, Node, Remote};
use crate::modules::terragrunt;
use crate::rules::module::ModuleFacts;

/// The graph of the base beside that of the checkout.
pub struct BaseComparison<'a> {
    policies: &'a Policies<'a>,
    base: &'a Base,
    /// By module: whether the change edits its own files.
    edited: Vec<bool>,
    /// By module: whether the change edits it or one that it calls.
    affected: Vec<bool>,
    /// The modules as they were. Only those whose code is edited are read again.
    before: AnalysedGraph,
}

impl<'a> BaseComparison<'a> {
    /// It is `None` if the run has no base, or knows only a part of the change.
    pub fn of(
        policies: &'a Policies<'a>,
        context: &'a Context,
        graph: &AnalysedGraph,
        remote: Option<Remote>,
    ) -> Option<Self> {
        let base = context.base.known().filter(|base| !base.truncated)?;
        Some(Self::new(policies, graph, base, remote))
    }

    fn new(policies: &'a Policies<'a>, graph: &AnalysedGraph, base: &'a Base, remote: Option<Remote>) -> Self {
        let (locks, others): (Vec<_>, Vec<_>) = base.files.keys().partition(|path| path.ends_with(LOCK_FILE));
        let relocked: HashSet<&Path> = locks.into_iter().filter_map(|path| path.parent()).collect();
        let folders: HashSet<PathBuf> = others.into_iter().flat_map(|path| folders_of(path)).collect();
        let has_other_code = |node: &Node<Analyses>| {
            let holds_changes =
                |dir: &PathBuf| base.files.range(dir.clone()..).next().is_some_and(|(it, _)| it.starts_with(dir));
            folders.contains(&node.dir)
                || node
                    .outline
                    .files
                    .iter()
                    .chain(&node.analysis.engines.templates)
                    .any(|path| base.files.contains_key(path))
                || node.missing_folders().any(|dir| holds_changes(&dir))
        };
        // A lock file is read beside the graph, so a change to it alone is no reason to parse a folder again.
        let rewritten: Vec<bool> = graph.nodes.iter().map(has_other_code).collect();
        let edited: Vec<bool> =
            graph.nodes.iter().zip(&rewritten).map(|(node, own)| *own || relocked.contains(&*node.dir)).collect();
        let mut inherited = edited.clone();
        for &id in &graph.order {
            inherited[id] |= graph.nodes[id].edges.iter().any(|edge| !edge.from_test && inherited[edge.to]);
        }
        let calls_inherited = |node: &Node<Analyses>| node.edges.iter().any(|edge| inherited[edge.to]);
        let affected: Vec<bool> =
            graph.nodes.iter().zip(&edited).map(|(node, own)| *own || calls_inherited(node)).collect();

        let dirs: Vec<PathBuf> =
            graph.nodes.iter().filter(|node| node.package.is_none()).map(|node| node.dir.clone()).collect();
        let unedited = |dir: &Path| graph.find(dir).filter(|id| !rewritten[*id]).map(|id| &graph.nodes[id]);
        let before = AnalysedGraph::load(Files::before(&policies.settings.boundary, base), remote, &dirs, &unedited);
        Self { policies, base, edited, affected, before }
    }

    pub fn apply<'f>(&'f self, facts: &mut ModuleFacts<'f>) {
        let is_affected = self.affected[facts.id];
        let old = self.before.find(&facts.node().dir).filter(|id| self.before.nodes[*id].outline.head.is_some());
        facts.in_base = old.map(|id| self.before.module(id));
        facts.before = old.filter(|_| is_affected).map(|id| self.before.compatibility(id, facts.role));
        facts.is_edited = self.edited[facts.id];
        facts.is_affected = is_affected;
        facts.base = Some(self.base);
        facts.in_scope = is_affected || facts.policy.scope == Scope::All || self.has_new_terms(facts);
    }

    /// Whether the change edits what the configuration asks of the module.
    fn has_new_terms(&self, facts: &ModuleFacts) -> bool {
        let old = self.policies.of_base(&facts.path);
        old.as_ref().is_some_and(|old| old.providers != facts.policy.providers)
            || old.is_some_and(|old| {
                !old.matrix.asks_same_as(&facts.policy.matrix) || old.require != facts.policy.require
            })
            || self.base.puts_all_in_scope
            || self.policies.edit().is_some_and(|(old, _)| old.excludes(&facts.path))
    }
}

/// The folders whose module a changed path is part of. A deleted file counts too, though no module reads it now.
fn folders_of(path: &Path) -> Vec<PathBuf> {
    let above = |levels| path.ancestors().nth(levels).map(Path::to_owned);
    match FileName::of(path).map(|name| name.purpose) {
        Some(FilePurpose::Test) if path.parent().is_some_and(|dir| dir.ends_with("tests")) => {
            above(1).into_iter().chain(above(2)).collect()
        }
        Some(_) => Vec::from_iter(above(1)),
        None if terragrunt::FILE_NAMES.iter().any(|name| path.ends_with(name)) => Vec::from_iter(above(1)),
        // A link to a folder now leads a call to another module.
        None if path.is_symlink() => Vec::from_iter(path.canonicalize().ok()),
        None => Vec::new(),
    }
}
