//! The values of expressions, of which any part can be unknown.

use std::collections::BTreeMap;
use std::rc::Rc;

/// The result of an expression. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Only a run can tell.
    Unknown,
    /// Terragrunt would give an error, which `try` and `can` catch.
    Failed,
    Null,
    Bool(bool),
    /// The digits as they were written.
    Number(Rc<str>),
    Text(Rc<str>),
    /// A text of which only the start is known.
    Prefix(Rc<str>),
    List(Rc<[Value]>),
    Object(Rc<BTreeMap<String, Value>>),
}

impl Value {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Text(text.as_ref().into())
    }

    pub fn object(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::Object(Rc::new(entries.into_iter().collect()))
    }

    /// The value as HCL converts it to a string, if it is wholly known.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text),
            Self::Bool(true) => Some("true"),
            Self::Bool(false) => Some("false"),
            _ => None,
        }
    }

    /// The attribute of an object, or the item of a list.
    pub fn get(&self, key: &str) -> Self {
        let found = match self {
            Self::Object(entries) => entries.get(key),
            Self::List(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
            Self::Unknown => return Self::Unknown,
            _ => None,
        };
        found.cloned().unwrap_or(Self::Failed)
    }

    /// The items of a list. Any other value stands as one item, so that a caller meets it.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Null => &[],
            other => std::slice::from_ref(other),
        }
    }

    /// How much it costs to go through the value once, without what is nested in it.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Prefix(text) => text.len() / 64,
            Self::List(items) => items.len(),
            Self::Object(entries) => entries.len(),
            _ => 0,
        }
    }

    /// The parts of a template as one text, which is known up to the first part that is not.
    pub fn join(parts: &[Self]) -> Self {
        if parts.contains(&Self::Failed) {
            return Self::Failed;
        }
        let mut text = String::new();
        for (index, part) in parts.iter().enumerate() {
            if let Some(known) = part.as_text() {
                text.push_str(known);
                continue;
            }
            if let Self::Prefix(start) = part {
                text.push_str(start);
            }
            // A path that later climbs with `..` need not stay in the folder that it starts with.
            let climbs = parts[index..].iter().filter_map(Self::as_text).any(|later| later.contains(".."));
            return if text.is_empty() || climbs { Self::Unknown } else { Self::Prefix(text.into()) };
        }
        Self::text(text)
    }
}

impl From<serde_yaml::Value> for Value {
    fn from(data: serde_yaml::Value) -> Self {
        match data {
            serde_yaml::Value::Null => Self::Null,
            serde_yaml::Value::Bool(value) => Self::Bool(value),
            serde_yaml::Value::Number(number) => Self::Number(number.to_string().into()),
            serde_yaml::Value::String(text) => Self::text(text),
            serde_yaml::Value::Sequence(items) => Self::List(items.into_iter().map(Self::from).collect()),
            serde_yaml::Value::Mapping(entries) => {
                let entry = |(key, value)| Some((Self::from(key).as_text()?.to_owned(), Self::from(value)));
                let entries: Option<Vec<_>> = entries.into_iter().map(entry).collect();
                entries.map_or(Self::Unknown, Self::object)
            }
            serde_yaml::Value::Tagged(_) => Self::Unknown,
        }
    }
}
