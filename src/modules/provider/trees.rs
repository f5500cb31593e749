//! Adds up what modules say about providers along their calls, in one pass up the graph and one pass down.
//!
//! An engine picks one release of each provider for a root module and all that it calls. So a called module is judged
//! on the releases that its callers can pick. A module that only examples call is published, and stands on its own.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use rayon::prelude::*;

use super::usage::OwnUse;
use super::version::ProviderVersion;
use super::{Construct, Declared, Lock, ProviderTree, ProviderUse};
use crate::modules::module::{Files, Graph, ModuleId, Node};

/// What each module of a graph needs of each provider.
pub struct ProviderTrees {
    /// There is one for each node of the graph.
    modules: Vec<TreeNode>,
}

struct TreeNode {
    own: ProviderUse,
    children: Vec<Child>,
    stands_alone: bool,
    /// An engine reads only the root's lock file, so this is empty unless the module stands alone.
    lock: Lock,
    trees: BTreeMap<String, ProviderTree>,
}

/// A call that was followed.
#[derive(Clone, Copy)]
struct Child {
    id: ModuleId,
    is_remote: bool,
    /// Whether it is the source of a Terragrunt unit. A constraint that the unit generates replaces the source's own.
    is_overlaid: bool,
}

/// One module of a tree, with what its own files say about the tree's provider.
#[derive(Clone, Copy, Default)]
pub struct TreeMember<'a> {
    pub id: ModuleId,
    /// The position of its caller in the list of members. The top of the tree has none.
    pub caller: Option<usize>,
    /// The child of the top through which the module is reached. The top has none.
    pub via: Option<ModuleId>,
    /// How many calls lie between the top of the tree and this module.
    pub distance: usize,
    /// Whether any of those calls is remote.
    pub is_remote: bool,
    pub constraints: &'a [Declared],
    in_code: &'a [Construct],
    in_used_blocks: &'a [Construct],
    /// The constructs in `provider` blocks that nothing is known to use. A call that was not followed may use them.
    pub in_idle_blocks: &'a [Construct],
}

impl<'a> TreeMember<'a> {
    /// The constructs that an engine surely checks.
    pub fn constructs(self) -> impl Iterator<Item = &'a Construct> {
        self.in_used_blocks.iter().chain(self.in_code)
    }
}

impl ProviderTrees {
    pub fn of<T: Send + Sync>(graph: &Graph<T>, files: Files, own: fn(&T) -> &ProviderUse) -> Self {
        let tree_node = |node: &Node<T>| {
            let is_shown_by = |&(caller, _): &(ModuleId, usize)| is_example_of(&graph.nodes[caller].dir, &node.dir);
            let stands_alone = node.callers.iter().all(is_shown_by);
            let calls = node.edges.iter().filter(|edge| !edge.from_test);
            let has_lock = stands_alone && node.package.is_none();
            TreeNode {
                own: own(&node.analysis).clone(),
                children: calls
                    .map(|edge| Child {
                        id: edge.to,
                        is_remote: edge.is_remote,
                        is_overlaid: node.call(edge).overlay.is_some(),
                    })
                    .collect(),
                stands_alone,
                lock: if has_lock { Lock::read(files, &node.dir) } else { Lock::default() },
                trees: BTreeMap::new(),
            }
        };
        let mut all = Self { modules: graph.nodes.par_iter().map(tree_node).collect() };
        graph.order.iter().for_each(|id| all.add_up(*id));
        graph.order.iter().rev().for_each(|id| all.hand_down(*id));
        all
    }

    /// Each provider of the module and of those that it calls, by source address.
    pub fn of_module(&self, id: ModuleId) -> &BTreeMap<String, ProviderTree> {
        &self.modules[id].trees
    }

    /// Whether no module calls this one, examples aside.
    pub fn stands_alone(&self, id: ModuleId) -> bool {
        self.modules[id].stands_alone
    }

    pub fn lock(&self, id: ModuleId) -> &Lock {
        &self.modules[id].lock
    }

    /// The module as the top of its own tree.
    pub fn top(&self, id: ModuleId, source: &str) -> TreeMember<'_> {
        let mut member = TreeMember { id, ..TreeMember::default() };
        if let Some(own) = self.modules[id].own.providers.get(source) {
            member.constraints = &own.constraints;
            member.in_code = &own.constructs;
            match self.modules[id].trees.get(source) {
                Some(tree) if tree.is_used => member.in_used_blocks = &own.configuration,
                _ => member.in_idle_blocks = &own.configuration,
            }
        }
        member
    }

    /// The module, then each module under it that has to do with the provider, once and nearest first.
    pub fn members(&self, top: ModuleId, source: &str) -> Vec<TreeMember<'_>> {
        let mut members = vec![self.top(top, source)];
        let mut seen = HashSet::default();
        let mut position = 0;
        while let Some(&caller) = members.get(position) {
            for child in &self.modules[caller.id].children {
                if !self.modules[child.id].trees.contains_key(source) || !seen.insert(child.id) {
                    continue;
                }
                let own = self.top(child.id, source);
                members.push(TreeMember {
                    caller: Some(position),
                    via: caller.via.or(Some(child.id)),
                    distance: caller.distance + 1,
                    is_remote: caller.is_remote || child.is_remote,
                    constraints: if child.is_overlaid && !caller.constraints.is_empty() {
                        &[]
                    } else {
                        own.constraints
                    },
                    ..own
                });
            }
            position += 1;
        }
        members
    }

    /// Fills a module's trees once the modules that it calls have theirs.
    fn add_up(&mut self, id: ModuleId) {
        let module = &self.modules[id];
        let own = module.own.providers.iter();
        let mut trees: BTreeMap<_, _> =
            own.map(|(source, own)| (source.clone(), ProviderTree::new(source, own))).collect();
        for child in &module.children {
            for (source, below) in &self.modules[child.id].trees {
                let is_overridden = child.is_overlaid && !self.top(id, source).constraints.is_empty();
                let tree = trees.entry(source.clone()).or_insert_with(|| ProviderTree::new(source, &OwnUse::default()));
                tree.include(below, is_overridden);
            }
        }
        for (source, own) in module.own.providers.iter() {
            if let Some(tree) = trees.get_mut(source).filter(|tree| tree.is_used) {
                tree.add_constructs(&own.configuration);
            }
        }
        self.modules[id].trees = trees;
    }

    /// Tells the modules that this one calls which releases it may run on. Its own callers have done so already.
    fn hand_down(&mut self, id: ModuleId) {
        let mut trees = std::mem::take(&mut self.modules[id].trees);
        if self.modules[id].stands_alone {
            for (source, tree) in &mut trees {
                tree.stand_alone(
                    self.modules[id].lock.providers.get(source).map(|it| ProviderVersion::of(&it.version)),
                );
            }
        }
        for child in self.modules[id].children.clone() {
            let child = &mut self.modules[child.id];
            for (source, tree) in child.trees.iter_mut().filter(|_| !child.stands_alone) {
                if let Some(above) = trees.get(source) {
                    tree.run_under(above);
                }
            }
        }
        self.modules[id].trees = trees;
    }
}

/// Whether the way from the module's folder to the caller's leads into a folder of examples.
fn is_example_of(caller: &Path, module: &Path) -> bool {
    let shared = caller.iter().zip(module).take_while(|(a, b)| a == b).count();
    caller.iter().skip(shared).any(|folder| crate::modules::module::holds_examples(&folder.to_string_lossy()))
}
