//! Builds the tree of a value that only comes or only goes. Most of a plan is such values, and they need no comparing.

use super::{Differ, KeyValue, MarkedValue, Origin, TreePosition, is_too_long};
use crate::plans::change::{Entries, MAX_DEPTH};
use crate::plans::{Attributes, Edit, Scalar, Shape, ValueChange};

impl Differ<'_> {
    /// `edit` says which side the value is on.
    #[inline(always)]
    pub(super) fn one_sided(&mut self, value: &MarkedValue, edit: Edit, depth: usize, origin: Origin) -> ValueChange {
        let shape = match value {
            MarkedValue::Sensitive(_) => Shape::Sensitive,
            _ if depth >= MAX_DEPTH || is_too_long(value) => Shape::Hidden,
            MarkedValue::Unknown => Shape::Unknown { before: None },
            MarkedValue::Object(entries) => {
                Shape::Object { entries: self.one_sided_entries(entries, edit, depth + 1, origin), unchanged: 0 }
            }
            MarkedValue::List(items) => Shape::List(self.one_sided_items(items, edit, depth + 1, origin)),
            MarkedValue::String(text) => {
                let position = TreePosition { depth, origin, ..TreePosition::default() };
                self.strings((edit == Edit::Delete).then_some(text), (edit == Edit::Create).then_some(text), position)
            }
            _ => return ValueChange::scalar(edit, self.scalar(value).unwrap_or(Scalar::Null)),
        };
        ValueChange::new(edit, shape)
    }

    fn one_sided_entries(&mut self, entries: &[KeyValue], edit: Edit, depth: usize, origin: Origin) -> Entries {
        let set = entries.iter().filter(|(_, value)| origin.in_json || !matches!(value, MarkedValue::Null));
        let mut changes = Attributes::with_capacity(set.clone().count());
        for (key, value) in set {
            changes.push((self.text(key), self.one_sided(value, edit, depth, origin)));
        }
        changes.into()
    }

    fn one_sided_items(&mut self, items: &[MarkedValue], edit: Edit, depth: usize, origin: Origin) -> Vec<ValueChange> {
        items.iter().map(|item| self.one_sided(item, edit, depth, origin)).collect()
    }
}
