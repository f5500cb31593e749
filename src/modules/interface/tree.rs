//! Compares a module with its base, together with the local modules that it calls.

use std::rc::Rc;

use foldhash::HashMap;

use super::change::BumpReason;
use super::objects::{self, ObjectChange};
use super::{Interface, inputs, outputs};
use crate::modules::module::{Graph, ModuleId};

/// The interface of each module in a graph, and the local calls between them.
pub struct Tree<'a>(Vec<TreeModule<'a>>);

struct TreeModule<'a> {
    interface: &'a Interface,
    /// By the name of the call.
    children: HashMap<&'a str, ModuleId>,
}

/// One module of a tree.
#[derive(Clone, Copy)]
pub(super) struct InterfaceNode<'a> {
    tree: &'a Tree<'a>,
    id: ModuleId,
}

/// Compares the modules of two trees. It remembers each pair, so a child of many callers is compared once.
pub struct TreeComparison<'a> {
    old: &'a Tree<'a>,
    new: &'a Tree<'a>,
    compared: HashMap<(ModuleId, ModuleId), Rc<[ObjectChange]>>,
}

impl<'a> Tree<'a> {
    /// `interface` picks a module's interface from what the graph keeps of it.
    pub fn of<T>(graph: &'a Graph<T>, interface: fn(&T) -> &Interface) -> Self {
        let entries = graph.nodes.iter().map(|node| {
            let local = node.edges.iter().filter(|edge| !edge.from_test && !edge.is_remote);
            let children = local.map(|edge| (node.call(edge).name.as_str(), edge.to)).collect();
            TreeModule { interface: interface(&node.analysis), children }
        });
        Self(entries.collect())
    }
}

impl<'a> InterfaceNode<'a> {
    pub fn interface(self) -> &'a Interface {
        self.tree.0[self.id].interface
    }

    /// The module behind an address such as `module.net`, if it is local and was read whole.
    pub fn child(self, address: &str) -> Option<Self> {
        let id = *self.tree.0[self.id].children.get(address.strip_prefix("module.")?)?;
        Some(Self { id, ..self }).filter(|child| child.interface().is_complete)
    }
}

impl<'a> TreeComparison<'a> {
    pub fn new(old: &'a Tree<'a>, new: &'a Tree<'a>) -> Self {
        Self { old, new, compared: HashMap::default() }
    }

    /// What differs for the module's callers. `None` if a file on either side could not be read.
    pub fn changes(&mut self, old: ModuleId, new: ModuleId) -> Option<Vec<BumpReason>> {
        let (old, new) = (InterfaceNode { tree: self.old, id: old }, InterfaceNode { tree: self.new, id: new });
        if !old.interface().is_complete || !new.interface().is_complete {
            return None;
        }
        let mut changes = inputs::compare(old.interface(), new.interface());
        changes.extend(outputs::compare(old.interface(), new.interface()));
        changes.extend(self.objects(old, new).iter().map(ObjectChange::described));
        Some(changes)
    }

    /// The graph has no cycle and limits its depth, so the recursion ends.
    fn objects(&mut self, old: InterfaceNode<'a>, new: InterfaceNode<'a>) -> Rc<[ObjectChange]> {
        if let Some(known) = self.compared.get(&(old.id, new.id)) {
            return Rc::clone(known);
        }
        let changes: Rc<[ObjectChange]> = objects::compare(old, new, &mut |old, new| self.objects(old, new)).into();
        self.compared.insert((old.id, new.id), Rc::clone(&changes));
        changes
    }
}
