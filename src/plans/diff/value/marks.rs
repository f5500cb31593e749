//! Folds a plan's marks into a value. Marks have the shape of the value that they describe, with `true` at each part
//! that is unknown or sensitive.

use bumpalo::Bump;

use super::{MarkedValue, position};

impl<'a> MarkedValue<'a> {
    /// Whether these marks mark anything.
    pub fn holds_mark(&self) -> bool {
        match self {
            Self::True => true,
            Self::List(items) => items.iter().any(Self::holds_mark),
            Self::Object(entries) => entries.iter().any(|(_, marks)| marks.holds_mark()),
            _ => false,
        }
    }

    /// The engine leaves an unknown value out of `after`, or writes null in its place.
    pub fn with_unknown(self, marks: Self, arena: &'a Bump) -> Self {
        match (self, marks) {
            _ if !marks.holds_mark() => self,
            (_, Self::True) => Self::Unknown,
            (Self::Null | Self::List(_), Self::List(marks)) => {
                let mut items = self.items().to_vec();
                items.resize(items.len().max(marks.len()), Self::Null);
                for (item, marks) in items.iter_mut().zip(marks) {
                    *item = item.with_unknown(*marks, arena);
                }
                Self::List(arena.alloc_slice_copy(&items))
            }
            (Self::Null | Self::Object(_), Self::Object(marks)) => {
                let mut entries = self.entries().to_vec();
                for &(key, marks) in marks.iter().filter(|(_, marks)| marks.holds_mark()) {
                    match position(self.entries(), key) {
                        Some(index) => entries[index].1 = entries[index].1.with_unknown(marks, arena),
                        None => entries.push((key, Self::Null.with_unknown(marks, arena))),
                    }
                }
                Self::object(&entries, arena)
            }
            _ => self,
        }
    }

    /// Marks that do not fit the value's shape cover all of it.
    pub fn with_sensitive(self, marks: Self, arena: &'a Bump) -> Self {
        match (self, marks) {
            (Self::Null | Self::Sensitive(_), _) => self,
            _ if !marks.holds_mark() => self,
            (Self::List(items), Self::List(marks)) if marks.len() == items.len() => {
                let marked = items.iter().zip(marks).map(|(item, marks)| item.with_sensitive(*marks, arena));
                Self::List(arena.alloc_slice_fill_iter(marked))
            }
            (Self::Object(entries), Self::Object(_)) => {
                let marked = entries.iter().map(|&(key, entry)| match marks.get(key) {
                    Some(marks) => (key, entry.with_sensitive(*marks, arena)),
                    None => (key, entry),
                });
                Self::Object(arena.alloc_slice_fill_iter(marked))
            }
            _ => Self::Sensitive(arena.alloc(self)),
        }
    }

    /// Hands over each string and number under a mark.
    pub fn each_secret(&self, is_marked: bool, found: &mut impl FnMut(&str)) {
        match self {
            Self::String(text) | Self::Number(text) if is_marked => found(text),
            Self::List(items) => items.iter().for_each(|item| item.each_secret(is_marked, found)),
            Self::Object(entries) => entries.iter().for_each(|(_, entry)| entry.each_secret(is_marked, found)),
            Self::Sensitive(inner) => inner.each_secret(true, found),
            _ => {}
        }
    }
}
