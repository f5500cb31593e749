//! The address of an instance, as it stands in a state or in a `moved` or `removed` block.

use std::fmt;

use crate::modules::eval::{self, Value};
use crate::modules::hcl::{Expr, Step};

/// How the instances of a resource or call are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstanceKeys {
    /// There is one instance, without a key.
    None,
    Count,
    ForEach,
}

/// The key of one instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub kind: InstanceKeys,
    /// It is `None` if there is no key, or if the key stands for any of its kind.
    pub text: Option<String>,
}

/// One resource or call in an address.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Such as `aws_vpc.main` or `module.subnets`.
    pub name: String,
    pub key: Key,
}

/// The calls that lead to a resource or call, and then that object itself. It is never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct MoveAddress(pub Vec<Part>);

impl Key {
    pub const NONE: Self = Self::any(InstanceKeys::None);

    pub const fn any(kind: InstanceKeys) -> Self {
        Self { kind, text: None }
    }

    /// The key `[0]`.
    pub fn first() -> Self {
        Self { kind: InstanceKeys::Count, text: Some("0".to_owned()) }
    }

    /// Whether the key stands for any of its kind.
    pub fn is_open(&self) -> bool {
        self.kind != InstanceKeys::None && self.text.is_none()
    }

    pub fn may_be(&self, other: &Self) -> bool {
        self == other || self.kind == other.kind && self.is_open()
    }
}

impl MoveAddress {
    pub fn read(expr: &Expr) -> Option<Self> {
        let (root, steps) = expr.unwrapped().as_reference()?;
        let mut parts: Vec<Part> = Vec::new();
        // `resource.aws_vpc.main` is another way to write `aws_vpc.main`.
        let mut first_name = Some(root).filter(|root| *root != "resource");
        for step in steps {
            match (step, first_name.take()) {
                (Step::Attribute("resource"), None) => {}
                (Step::Attribute(name), None) => first_name = Some(name),
                (Step::Attribute(name), Some(first)) => {
                    parts.push(Part { name: format!("{first}.{name}"), key: Key::NONE });
                }
                (Step::Index(key), None) => {
                    let key = eval::literal(key)?;
                    let kind =
                        if matches!(key, Value::Number(_)) { InstanceKeys::Count } else { InstanceKeys::ForEach };
                    parts.last_mut()?.key = Key { kind, text: key.into_text() };
                }
                (Step::Index(_), Some(_)) | (Step::Splat, _) => return None,
            }
        }
        // A name that is left over belongs to a data source, which has no object to keep.
        (!parts.is_empty() && first_name.is_none()).then_some(Self(parts))
    }

    /// The address without its keys, such as `module.net.aws_vpc.main`.
    pub fn path(&self) -> String {
        path_of(&self.0)
    }

    /// The key of the object itself.
    pub fn key(&self) -> &Key {
        static NONE: Key = Key::NONE;
        self.0.last().map_or(&NONE, |part| &part.key)
    }

    pub fn with_key(&self, key: Key) -> Self {
        self.with_key_at(self.0.len().saturating_sub(1), key)
    }

    /// The address with another key for the part that lies inside `depth` calls.
    pub fn with_key_at(&self, depth: usize, key: Key) -> Self {
        let mut parts = self.0.clone();
        if let Some(part) = parts.get_mut(depth) {
            part.key = key;
        }
        Self(parts)
    }
}

/// The names of these parts, without their keys.
pub fn path_of(parts: &[Part]) -> String {
    parts.iter().map(|part| part.name.as_str()).collect::<Vec<_>>().join(".")
}

impl fmt::Display for MoveAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<String> = self.0.iter().map(|part| format!("{}{}", part.name, part.key)).collect();
        f.write_str(&parts.join("."))
    }
}

/// Prints the key as it follows a name, or nothing if there is no single key.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, &self.text) {
            (InstanceKeys::Count, Some(index)) => write!(f, "[{index}]"),
            (_, Some(text)) => write!(f, "[{text:?}]"),
            (_, None) => Ok(()),
        }
    }
}
