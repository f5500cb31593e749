//! What the graph answers about a module together with all that it calls.

use super::calls::call_readers;
use super::inherit::{Unchecked, Usage};
use super::role::Applies;
use super::{AnalysedGraph, Cause, Compatibility, Role, Versions};
use crate::modules::module::{Edge, ModuleId};

impl AnalysedGraph {
    /// The causes in the module's own files and calls.
    pub fn causes(&self, id: ModuleId) -> impl Iterator<Item = &Cause> {
        self.inherited[id].causes(&self.nodes[id])
    }

    /// The calls that could not be followed, in the module and in those that it calls.
    pub fn unchecked(&self, id: ModuleId) -> &Unchecked {
        &self.inherited[id].unchecked
    }

    /// Whether the module, or one that it calls or tests, has a file or a constraint that cannot be read.
    pub fn has_malformed(&self, id: ModuleId) -> bool {
        self.inherited[id].has_malformed
            || self.nodes[id].edges.iter().any(|edge| self.inherited[edge.to].has_malformed)
    }

    /// How many causes, calls and constructs of providers a search from the module can meet at most.
    pub fn tree_size(&self, id: ModuleId) -> usize {
        let of_providers = self.providers.of_module(id).values().map(|tree| tree.size);
        of_providers.fold(self.inherited[id].tree_size, usize::saturating_add)
    }

    /// The module's compatibility with all that it calls.
    pub fn compatibility(&self, id: ModuleId, role: Role) -> Compatibility {
        let mut compatibility = self.inherited[id].compatibility(&self.nodes[id], Usage::InPlace(role));
        for edge in self.nodes[id].edges.iter().filter(|edge| edge.from_test) {
            let tested = self.inherited(id, edge).within(&self.readers(id, edge));
            compatibility.add(&Compatibility { unfit: Versions::default(), ..tested });
        }
        compatibility
    }

    /// The module's compatibility however it is used, and so without its tests.
    pub fn for_callers(&self, id: ModuleId) -> &Compatibility {
        &self.inherited[id].always
    }

    /// The releases that the constraints of the modules which this one calls or tests refuse.
    pub fn refused_by_children(&self, id: ModuleId) -> Versions {
        let refused = |edge| self.inherited(id, edge).refused.and(&self.readers(id, edge));
        self.nodes[id].edges.iter().map(refused).collect()
    }

    /// What `caller` gets from the module at the end of `edge`.
    pub(super) fn inherited(&self, caller: ModuleId, edge: &Edge) -> &Compatibility {
        match Usage::of(self.nodes[caller].call(edge)) {
            Usage::Source(_) => &self.inherited[caller].from_source,
            Usage::Tested => &self.inherited[edge.to].always,
            Usage::Called | Usage::InPlace(_) => &self.inherited[edge.to].as_child,
        }
    }

    /// The releases that read the file with the call that `edge` stands for.
    pub(super) fn readers(&self, caller: ModuleId, edge: &Edge) -> Versions {
        call_readers(self.nodes[caller].call(edge))
    }

    /// Adds a cause that the module's callers do not inherit.
    pub fn add_in_place(&mut self, id: ModuleId, cause: Cause) {
        self.inherited[id].faults.push(Cause { applies: Applies::InPlace, ..cause });
    }
}
