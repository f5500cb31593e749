//! Folds a plan's marks into a value. Marks have the shape of the value that they describe, with `true` at each part
//! that is unknown or sensitive.

use super::{MarkedValue, position};

impl MarkedValue<'_> {
    /// Whether these marks mark anything.
    pub fn holds_mark(&self) -> bool {
        match self {
            Self::Bool(is_marked) => *is_marked,
            Self::List(items) => items.iter().any(Self::holds_mark),
            Self::Object(entries) => entries.iter().any(|(_, marks)| marks.holds_mark()),
            _ => false,
        }
    }

    /// The engine leaves an unknown value out of `after`, or writes null in its place.
    pub fn mark_unknown(&mut self, marks: &Self) {
        match (&mut *self, marks) {
            _ if !marks.holds_mark() => {}
            (_, Self::Bool(true)) => *self = Self::Unknown,
            (Self::Null, Self::List(_)) => {
                *self = Self::List(Vec::new());
                self.mark_unknown(marks);
            }
            (Self::Null, Self::Object(_)) => {
                *self = Self::Object(Vec::new());
                self.mark_unknown(marks);
            }
            (Self::List(items), Self::List(marks)) => {
                items.resize(items.len().max(marks.len()), Self::Null);
                for (item, marks) in items.iter_mut().zip(marks) {
                    item.mark_unknown(marks);
                }
            }
            (Self::Object(entries), Self::Object(marks)) => {
                let known = entries.len();
                for (key, marks) in marks.iter().filter(|(_, marks)| marks.holds_mark()) {
                    let index = position(&entries[..known], key).unwrap_or_else(|| {
                        entries.push((key.clone(), Self::Null));
                        entries.len() - 1
                    });
                    entries[index].1.mark_unknown(marks);
                }
                *self = Self::object(std::mem::take(entries));
            }
            _ => {}
        }
    }

    /// Marks that do not fit the value's shape cover all of it.
    pub fn mark_sensitive(&mut self, marks: &MarkedValue) {
        match (&mut *self, marks) {
            (Self::Null | Self::Sensitive(_), _) => {}
            _ if !marks.holds_mark() => {}
            (Self::List(items), MarkedValue::List(marks)) if marks.len() == items.len() => {
                for (item, marks) in items.iter_mut().zip(marks) {
                    item.mark_sensitive(marks);
                }
            }
            (Self::Object(entries), MarkedValue::Object(_)) => {
                for (key, entry) in entries {
                    if let Some(marks) = marks.get(key) {
                        entry.mark_sensitive(marks);
                    }
                }
            }
            _ => *self = Self::Sensitive(Box::new(std::mem::take(self))),
        }
    }

    /// Whether this value, or one inside it, is sensitive.
    pub fn holds_secret(&self) -> bool {
        match self {
            Self::Sensitive(_) => true,
            Self::List(items) => items.iter().any(Self::holds_secret),
            Self::Object(entries) => entries.iter().any(|(_, entry)| entry.holds_secret()),
            _ => false,
        }
    }

    /// The sensitive marks that this value has. A list is marked as a whole.
    pub fn marks(&self) -> Self {
        match self {
            _ if !self.holds_secret() => Self::Bool(false),
            Self::Object(entries) => Self::Object(entries.iter().map(|(key, it)| (key.clone(), it.marks())).collect()),
            _ => Self::Bool(true),
        }
    }
}
