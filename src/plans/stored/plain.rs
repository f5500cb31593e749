//! One side of a change as the plain JSON value that it stands for.

use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::basics::redact::PLACEHOLDER;
use crate::plans::{Edit, Scalar, Shape, ValueChange};

/// The old or the new side of a change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// One side of a change, for serializing. It has the parts that the tree has: what changes, and its context.
#[derive(Clone, Copy)]
pub struct PlainValue<'a>(pub &'a ValueChange, pub Side);

impl<'a> PlainValue<'a> {
    fn exists(&self) -> bool {
        let absent = if self.1 == Side::Before { Edit::Create } else { Edit::Delete };
        self.0.edit != absent && !matches!(self.0.shape, Shape::Skipped(_))
    }

    /// The value, unless the change has none on this side or hides it.
    pub fn of(change: &'a ValueChange, side: Side) -> Option<Self> {
        match (&change.shape, side) {
            (Shape::Unknown { before: Some(before) }, Side::Before) => Self::of(before, side),
            (Shape::Unknown { .. } | Shape::Sensitive | Shape::Hidden, _) => None,
            _ => Some(Self(change, side)).filter(Self::exists),
        }
    }

    fn scalar(&self) -> Option<&'a Scalar> {
        match (&self.0.shape, self.1) {
            (Shape::Scalar { before: Some(before), .. }, Side::Before) => Some(before),
            (Shape::Scalar { after, .. }, _) => after.as_ref(),
            (Shape::Base64(text), Side::Before) => text.before.as_ref(),
            (Shape::Base64(text), Side::After) => text.after.as_ref(),
            _ => None,
        }
    }

    fn line(&self) -> Option<&'a str> {
        match self.scalar() {
            Some(Scalar::String(line)) => self.exists().then_some(line),
            _ => Some("…"),
        }
    }
}

impl Serialize for PlainValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(change, side) = *self;
        match (&change.shape, side) {
            (Shape::Scalar { .. } | Shape::Base64(_), _) => self.scalar().serialize(serializer),
            (Shape::Unknown { before: Some(before) }, Side::Before) => Self(before, side).serialize(serializer),
            (Shape::Unknown { .. }, Side::After) => serializer.serialize_str("(known after apply)"),
            (Shape::Sensitive, _) => serializer.serialize_str(PLACEHOLDER),
            (Shape::Unknown { .. } | Shape::Hidden | Shape::Skipped(_), _) => serializer.serialize_str("(not shown)"),
            (Shape::Object { entries, .. }, _) => serializer.collect_map(
                entries.iter().map(|(key, entry)| (&**key, Self(entry, side))).filter(|(_, entry)| entry.exists()),
            ),
            (Shape::List(items), _) => {
                serializer.collect_seq(items.iter().map(|item| Self(item, side)).filter(Self::exists))
            }
            (Shape::Lines(lines), _) => {
                let lines: Vec<&str> = lines.iter().filter_map(|line| Self(line, side).line()).collect();
                serializer.serialize_str(&lines.join("\n"))
            }
            // A string inside a string doubles its escapes, so JSON at any depth stays structure.
            (Shape::Json(inner), _) => Self(inner, side).serialize(serializer),
            // YAML stays a string, written as JSON, which is YAML too. Only the innermost does, for the same reason.
            (Shape::Yaml(parts), _) => {
                let data = parts.first().map(|data| Self(data, side));
                if parts.iter().any(holds_yaml) {
                    return data.serialize(serializer);
                }
                serializer.serialize_str(&serde_json::to_string(&data).map_err(S::Error::custom)?)
            }
            (Shape::Retyped(pair), _) => Self(&pair[usize::from(side == Side::After)], side).serialize(serializer),
        }
    }
}

fn holds_yaml(change: &ValueChange) -> bool {
    matches!(change.shape, Shape::Yaml(_)) || change.children().any(holds_yaml)
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(digits) => {
                serde_json::from_str::<&RawValue>(digits).map_err(S::Error::custom)?.serialize(serializer)
            }
            Self::String(text) => serializer.serialize_str(text),
        }
    }
}
