//! One printed value on both sides of a change, and how it joins the object or list around it.

use std::borrow::Cow;

use crate::plan::Edit;
use crate::plan::diff::{Value, key_order};
use crate::plan::fingerprint::REMOVED_KEY;
use crate::plan::read::whole::WholeValues;

/// The entries of an object, in the order in which they were printed.
pub type Entries<'a> = Vec<(Cow<'a, str>, Value<'a>)>;

/// One value on both sides of the change. A side on which it does not exist is `None`.
pub struct Sides<'a> {
    pub before: Option<Value<'a>>,
    pub after: Option<Value<'a>>,
}

impl<'a> Sides<'a> {
    /// Keeps the sides that a value with this edit has.
    pub fn of(edit: Edit, before: Value<'a>, after: Value<'a>) -> Self {
        Self { before: (edit != Edit::Create).then_some(before), after: (edit != Edit::Delete).then_some(after) }
    }

    pub fn same(edit: Edit, value: Value<'a>) -> Self {
        match edit {
            Edit::Create => Self { before: None, after: Some(value) },
            Edit::Delete => Self { before: Some(value), after: None },
            Edit::Update | Edit::NoOp => Self { before: Some(value.clone()), after: Some(value) },
        }
    }

    /// The two sides differ unless the line is unmarked.
    pub fn sensitive(edit: Edit) -> Self {
        let secret = |is_new| Value::Sensitive(Box::new(Value::Bool(is_new)));
        Self::of(edit, secret(false), secret(edit != Edit::NoOp))
    }

    pub fn under(self, key: Cow<'a, str>) -> Self {
        let before = self.before.map(|value| under(key.clone(), value));
        Self { before, after: self.after.map(|value| under(key, value)) }
    }

    /// In an object that stays, a missing key may be hidden. So an entry that comes or goes is noted on both sides.
    pub fn in_object(self, object_edit: Edit) -> Self {
        if matches!(object_edit, Edit::Create | Edit::Delete) {
            return self;
        }
        let removed = || under(REMOVED_KEY.into(), Value::Bool(true));
        Self { before: self.before.or(Some(Value::Null)), after: self.after.or_else(|| Some(removed())) }
    }

    /// What this item adds to its list on each side. An item that leaves a list that stays is noted on the new side.
    pub fn into_items(self, list_edit: Edit) -> (Option<Value<'a>>, Option<Value<'a>>) {
        match self {
            Self { before: Some(before), after: None } if list_edit != Edit::Delete => {
                (Some(before.clone()), Some(under(REMOVED_KEY.into(), before)))
            }
            Self { before, after } => (before, after),
        }
    }

    pub fn into_whole(self) -> WholeValues<'a> {
        let (before, after) = (self.before.unwrap_or(Value::Null), self.after.unwrap_or(Value::Null));
        WholeValues { before, after, is_printed: true }
    }
}

/// An object with one entry.
pub fn under<'a>(key: Cow<'a, str>, value: Value<'a>) -> Value<'a> {
    Value::Object(vec![(key, value)])
}

/// The object with these entries.
pub fn sorted(mut entries: Entries) -> Value {
    entries.sort_by(|a, b| key_order(&a.0, &b.0));
    Value::Object(entries)
}
