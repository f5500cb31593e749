//! The interfaces of a module and of the local modules that it calls.

use foldhash::HashMap;

use super::Interface;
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
    pub id: ModuleId,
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

    pub(super) fn node(&'a self, id: ModuleId) -> InterfaceNode<'a> {
        InterfaceNode { tree: self, id }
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
