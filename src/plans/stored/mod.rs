//! The form of a change tree in the JSON report, and the way back from it.
//!
//! An attribute has plain `before` and `after` values for other programs. One that is more than a scalar also has
//! `diff`, the tree itself, from which tfcheck reads it back. The JSON parser's limit on nesting bounds that tree.

mod plain;

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

pub use plain::{PlainValue, Side};

use super::change::Base64Change;
use super::{Action, Edit, Resource, Scalar, Shape, ValueChange};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Scalar,
    Unknown,
    Sensitive,
    Object,
    List,
    Lines,
    Json,
    Yaml,
    Base64,
    Retyped,
    Skipped,
    #[serde(other)]
    Hidden,
}

impl Serialize for ValueChange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("action", &self.edit)?;
        for (name, side) in [("before", Side::Before), ("after", Side::After)] {
            match PlainValue::of(self, side) {
                Some(value @ PlainValue(ValueChange { shape: Shape::Json(_), .. }, _)) => {
                    map.serialize_entry(name, &serde_json::to_string(&value).map_err(serde::ser::Error::custom)?)?;
                }
                Some(value) => map.serialize_entry(name, &value)?,
                None => {}
            }
        }
        let flags = [
            ("forces_replacement", self.forces()),
            ("sensitive", self.shape == Shape::Sensitive),
            ("unknown", matches!(self.shape, Shape::Unknown { .. })),
        ];
        for (name, _) in flags.iter().filter(|(_, is_set)| *is_set) {
            map.serialize_entry(name, &true)?;
        }
        if !is_flat(self) {
            map.serialize_entry("diff", &Node(None, self))?;
        }
        map.end()
    }
}

/// Whether the keys other than `diff` say everything.
fn is_flat(change: &ValueChange) -> bool {
    match &change.shape {
        Shape::Scalar { .. } | Shape::Sensitive | Shape::Hidden | Shape::Unknown { before: None } => true,
        Shape::Unknown { before: Some(before) } => {
            matches!(before.shape, Shape::Scalar { .. }) && !before.forces_replacement
        }
        _ => false,
    }
}

/// A node of `diff`, with its key if its parent is an object.
struct Node<'a>(Option<&'a str>, &'a ValueChange);

struct Children<'a>(&'a ValueChange);

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(key, change) = *self;
        let (kind, unchanged) = match change.shape {
            Shape::Scalar { .. } => (Kind::Scalar, 0),
            Shape::Unknown { .. } => (Kind::Unknown, 0),
            Shape::Sensitive => (Kind::Sensitive, 0),
            Shape::Hidden => (Kind::Hidden, 0),
            Shape::Object { unchanged, .. } => (Kind::Object, unchanged),
            Shape::List(_) => (Kind::List, 0),
            Shape::Lines(_) => (Kind::Lines, 0),
            Shape::Json(_) => (Kind::Json, 0),
            Shape::Yaml(_) => (Kind::Yaml, 0),
            Shape::Base64(_) => (Kind::Base64, 0),
            Shape::Retyped(_) => (Kind::Retyped, 0),
            Shape::Skipped(count) => (Kind::Skipped, count),
        };
        let mut map = serializer.serialize_map(None)?;
        if let Some(key) = key {
            map.serialize_entry("key", key)?;
        }
        map.serialize_entry("action", &change.edit)?;
        let (before, after) = change.shape.scalars().unwrap_or((&None, &None));
        for (name, side) in [("before", before), ("after", after)] {
            if let Some(value) = side {
                map.serialize_entry(name, value)?;
            }
        }
        if !matches!(kind, Kind::Scalar) {
            map.serialize_entry("kind", &kind)?;
        }
        if change.moved {
            map.serialize_entry("moved", &true)?;
        }
        if change.forces_replacement {
            map.serialize_entry("forces_replacement", &true)?;
        }
        if unchanged > 0 {
            map.serialize_entry("unchanged", &unchanged)?;
        }
        if change.children().next().is_some() {
            map.serialize_entry("items", &Children(change))?;
        }
        map.end()
    }
}

impl Serialize for Children<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.shape {
            Shape::Object { entries, .. } => {
                serializer.collect_seq(entries.iter().map(|(key, it)| Node(Some(key), it)))
            }
            _ => serializer.collect_seq(self.0.children().map(|child| Node(None, child))),
        }
    }
}

/// An attribute, or a node of its `diff`, as read.
#[derive(Deserialize)]
struct Stored {
    action: Edit,
    #[serde(default, deserialize_with = "scalar")]
    before: Option<Scalar>,
    #[serde(default, deserialize_with = "scalar")]
    after: Option<Scalar>,
    #[serde(default)]
    forces_replacement: bool,
    #[serde(default)]
    moved: bool,
    #[serde(default)]
    sensitive: bool,
    #[serde(default)]
    unknown: bool,
    diff: Option<Box<Stored>>,
    #[serde(default)]
    key: String,
    kind: Option<Kind>,
    #[serde(default)]
    unchanged: u32,
    #[serde(default)]
    items: Vec<Stored>,
}

/// `None` for an object or an array, which `diff` describes.
fn scalar<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Scalar>, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Ok(match raw.get() {
        "null" => Some(Scalar::Null),
        word @ ("true" | "false") => Some(Scalar::Bool(word == "true")),
        text if text.starts_with(['{', '[']) => None,
        text if text.starts_with('"') => serde_json::from_str::<String>(text).ok().map(|it| Scalar::String(it.into())),
        digits => Some(Scalar::Number(digits.into())),
    })
}

impl From<Stored> for ValueChange {
    fn from(stored: Stored) -> Self {
        let Stored { action, before, after, forces_replacement, moved, items, .. } = stored;
        let unchanged = stored.unchanged as usize;
        let changes = |items: Vec<Stored>| items.into_iter().map(Self::from);
        let shape = match (stored.diff, stored.kind.unwrap_or(Kind::Scalar)) {
            _ if stored.sensitive => Shape::Sensitive,
            (Some(diff), _) => return Self::from(*diff),
            (None, Kind::Scalar) if stored.unknown => {
                Shape::Unknown { before: before.map(|value| Box::new(Self::scalar(Edit::Delete, value))) }
            }
            (None, Kind::Scalar) if before.is_none() && after.is_none() => Shape::Hidden,
            (None, Kind::Scalar) => Shape::Scalar { before: before.filter(|_| action != Edit::NoOp), after },
            (None, Kind::Unknown) => Shape::Unknown { before: changes(items).next().map(Box::new) },
            (None, Kind::Sensitive) => Shape::Sensitive,
            (None, Kind::Hidden) => Shape::Hidden,
            (None, Kind::Object) => {
                let entries = items.into_iter().map(|item| (item.key.as_str().into(), item.into())).collect();
                Shape::Object { entries, unchanged }
            }
            (None, Kind::List) => Shape::List(changes(items).collect()),
            (None, Kind::Lines) if changes_are_lines(&items) => Shape::Lines(changes(items).collect()),
            (None, Kind::Lines) => Shape::Hidden,
            (None, Kind::Json) => changes(items).next().map_or(Shape::Hidden, |inner| Shape::Json(Box::new(inner))),
            (None, Kind::Yaml) => Shape::Yaml(changes(items).collect()),
            (None, Kind::Base64) => match changes(items).next() {
                Some(decoded) => Shape::Base64(Box::new(Base64Change { before, after, decoded })),
                None => Shape::Hidden,
            },
            (None, Kind::Retyped) => {
                changes(items).collect::<Vec<_>>().try_into().map_or(Shape::Hidden, Shape::Retyped)
            }
            (None, Kind::Skipped) => Shape::Skipped(unchanged),
        };
        Self { edit: action, forces_replacement, moved, shape }
    }
}

/// Masking relies on this, and a report may come from anyone.
fn changes_are_lines(items: &[Stored]) -> bool {
    let is_line = |side: &Scalar| matches!(side, Scalar::String(text) if !text.contains('\n'));
    items.iter().all(|item| {
        matches!(item.kind, None | Some(Kind::Skipped))
            && item.diff.is_none()
            && !item.unknown
            && item.before.iter().chain(&item.after).all(is_line)
    })
}

impl<'de> Deserialize<'de> for ValueChange {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer).map(Self::from)
    }
}

impl JsonSchema for ValueChange {
    fn schema_name() -> Cow<'static, str> {
        "Change".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "The change to an attribute, a block or an output.",
            "type": "object",
            "required": ["action"],
            "properties": {
                "action": generator.subschema_for::<Edit>(),
                "before": {"description": "The old value. Of a collection or a multi-line string, what changes and its context."},
                "after": {"description": "The new value, in the same way."},
                "forces_replacement": {"type": "boolean", "description": "It, or a part of it, forces the replacement."},
                "sensitive": {"type": "boolean", "description": "The value is secret, and left out."},
                "unknown": {"type": "boolean", "description": "The new value is known only after apply."},
                "diff": {"type": "object", "description": "The tree that tfcheck reads back. Its content is not promised."},
            },
        })
    }
}

/// Attributes as a map that keeps their order.
pub mod attributes {
    use serde::de::{MapAccess, Visitor};
    use serde::{Deserializer, Serializer};

    use crate::plans::Attributes;

    pub fn serialize<S: Serializer>(attributes: &Attributes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(attributes.iter().map(|(name, change)| (&**name, change)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Attributes, D::Error> {
        deserializer.deserialize_map(InOrder)
    }

    struct InOrder;

    impl<'de> Visitor<'de> for InOrder {
        type Value = Attributes;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a map of attributes")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Attributes, A::Error> {
            let mut attributes = Attributes::new();
            while let Some((name, change)) = map.next_entry::<String, _>()? {
                attributes.push((name.into(), change));
            }
            Ok(attributes)
        }
    }
}

/// An entry of `drift` needs only its address.
pub fn drift<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Resource>, D::Error> {
    let mut drift = Vec::<Resource>::deserialize(deserializer)?;
    drift.iter_mut().filter(|it| it.action == Action::Unknown).for_each(|it| it.action = Action::Update);
    Ok(drift)
}
