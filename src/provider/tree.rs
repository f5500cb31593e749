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
use super::{Admitted, Construct, Declared, Lock, ProviderUse, Recording, ReleaseSet};
use crate::module::{Files, Graph, ModuleId, Node};

/// What each module of a graph needs of each provider.
pub struct ProviderTrees {
    /// There is one for each node of the graph.
    modules: Vec<TreeNode>,
}

struct TreeNode {
    own: ProviderUse,
    /// Each called module, and whether the call is remote.
    children: Vec<(ModuleId, bool)>,
    stands_alone: bool,
    /// An engine reads only the root's lock file, so this is empty unless the module stands alone.
    lock: Lock,
    trees: BTreeMap<String, ProviderTree>,
}

/// One provider in one module and all that the module calls.
#[derive(Clone, Debug, Default)]
pub struct ProviderTree {
    /// It is `None` for a provider that the table has never seen. The sets of releases are then empty.
    pub recording: Option<&'static Recording>,
    /// What the tree's constraints admit together.
    pub admitted: Admitted,
    pub has_constraint: bool,
    /// Whether some constraint is invalid or pins a prerelease, so that `admitted` says too much.
    pub is_unclear: bool,
    /// Whether the tree is known to use the provider. Only then do its `provider` blocks count in the sets below.
    is_used: bool,
    pub rejecting: ReleaseSet,
    pub deprecating: ReleaseSet,
    /// The recorded releases that `init` may pick for this module or for a caller, where no lock file decides.
    pub pickable: ReleaseSet,
    /// The highest lower bound among the roots above, with a lock as both bounds. No fix may cap the tree under it.
    highest_floor: ProviderVersion,
    /// The lowest upper bound among the roots above. No fix may raise the tree's floor to it.
    lowest_cap: Option<ProviderVersion>,
}

/// One module of a tree, with what its own files say about the tree's provider.
#[derive(Clone, Copy, Default)]
pub struct Member<'a> {
    pub id: ModuleId,
    /// The position of its caller in the list of members. The top of the tree has none.
    pub caller: Option<usize>,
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

impl<'a> Member<'a> {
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
                children: calls.map(|edge| (edge.to, edge.is_remote)).collect(),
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
    pub fn top(&self, id: ModuleId, source: &str) -> Member<'_> {
        let mut member = Member { id, ..Member::default() };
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
    pub fn members(&self, top: ModuleId, source: &str) -> Vec<Member<'_>> {
        let mut members = vec![self.top(top, source)];
        let mut seen = HashSet::default();
        let mut position = 0;
        while let Some(&caller) = members.get(position) {
            for &(child, is_remote) in &self.modules[caller.id].children {
                if self.modules[child].trees.contains_key(source) && seen.insert(child) {
                    members.push(Member {
                        caller: Some(position),
                        distance: caller.distance + 1,
                        is_remote: caller.is_remote || is_remote,
                        ..self.top(child, source)
                    });
                }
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
        for (child, _) in &module.children {
            for (source, below) in &self.modules[*child].trees {
                match trees.get_mut(source) {
                    Some(tree) => tree.include(below),
                    None => drop(trees.insert(source.clone(), below.clone())),
                }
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
        for (child, _) in self.modules[id].children.clone() {
            let child = &mut self.modules[child];
            for (source, tree) in child.trees.iter_mut().filter(|_| !child.stands_alone) {
                if let Some(above) = trees.get(source) {
                    tree.run_under(above);
                }
            }
        }
        self.modules[id].trees = trees;
    }
}

impl ProviderTree {
    fn new(source: &str, own: &OwnUse) -> Self {
        let has_constraint = !own.constraints.is_empty();
        let mut tree =
            Self { recording: Recording::of(source), has_constraint, is_used: own.is_used, ..Self::default() };
        for declared in &own.constraints {
            match &declared.admitted {
                Some(admitted) => tree.admitted.restrict(admitted),
                None => tree.is_unclear = true,
            }
        }
        tree.add_constructs(&own.constructs);
        tree
    }

    fn add_constructs(&mut self, constructs: &[Construct]) {
        for construct in constructs {
            self.rejecting |= construct.rejecting;
            self.deprecating |= construct.deprecating;
        }
    }

    fn include(&mut self, child: &Self) {
        self.admitted.restrict(&child.admitted);
        self.has_constraint |= child.has_constraint;
        self.is_unclear |= child.is_unclear;
        self.is_used |= child.is_used;
        self.rejecting |= child.rejecting;
        self.deprecating |= child.deprecating;
    }

    fn stand_alone(&mut self, locked: Option<ProviderVersion>) {
        let range = locked.map_or_else(|| self.admitted.clone(), Admitted::exactly);
        self.highest_floor = range.from;
        self.lowest_cap = Some(range.below);
        let Some(recording) = self.recording.filter(|_| locked.is_none() && !self.is_unclear) else { return };
        self.pickable = match self.has_constraint {
            true => recording.admitted_by(&self.admitted),
            // Code that declares nothing promises nothing, and `init` picks the newest release for it.
            false => recording.all().newest().into_iter().collect(),
        };
    }

    fn run_under(&mut self, caller: &Self) {
        self.pickable |= caller.pickable;
        self.highest_floor = self.highest_floor.max(caller.highest_floor);
        self.lowest_cap = self.lowest_cap.into_iter().chain(caller.lowest_cap).min();
    }

    /// Whether every root above would still find a release, and keep its locked one, with the tree held to `range`.
    pub fn roots_survive(&self, range: &Admitted) -> bool {
        self.highest_floor < range.below && self.lowest_cap.is_none_or(|cap| range.from < cap)
    }
}

/// Whether the way from the module's folder to the caller's leads into a folder of examples.
fn is_example_of(caller: &Path, module: &Path) -> bool {
    let shared = caller.iter().zip(module).take_while(|(a, b)| a == b).count();
    caller.iter().skip(shared).any(|folder| folder == "examples")
}
