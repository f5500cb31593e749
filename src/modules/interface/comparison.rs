//! Compares a module with its base, together with the local modules that it calls.

use std::rc::Rc;

use foldhash::HashMap;

use super::change::BumpReason;
use super::objects::{self, ObjectChange};
use super::tree::{InterfaceNode, Tree};
use super::{inputs, outputs};
use crate::modules::module::ModuleId;

/// Compares the modules of two trees. It remembers each pair, so a child of many callers is compared once.
pub struct TreeComparison<'a> {
    old: &'a Tree<'a>,
    new: &'a Tree<'a>,
    compared: HashMap<(ModuleId, ModuleId), Rc<[ObjectChange]>>,
}

impl<'a> TreeComparison<'a> {
    pub fn new(old: &'a Tree<'a>, new: &'a Tree<'a>) -> Self {
        Self { old, new, compared: HashMap::default() }
    }

    /// What differs for the module's callers. `None` if a file on either side could not be read.
    pub fn changes(&mut self, old: ModuleId, new: ModuleId) -> Option<Vec<BumpReason>> {
        let (old, new) = (self.old.node(old), self.new.node(new));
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
