//! Default values, in a form that compares what they are and not how they are written.

use std::collections::{BTreeMap, BTreeSet};

use super::types::Type;
use crate::modules::hcl::{Constant, Expr, ExpressionKind};

/// The value of a `default`. It may be a secret, so it is compared and never shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    Bool(bool),
    /// In its shortest decimal form.
    Number(String),
    Text(String),
    Sequence(Vec<Value>),
    Mapping(BTreeMap<String, Value>),
    /// An expression that tfcheck does not work out, such as a `for`, with the values inside it.
    Computed(Vec<Value>),
}

impl Value {
    pub fn read(expr: &Expr) -> Self {
        match &expr.unwrapped().kind {
            ExpressionKind::Tuple(items) => Self::Sequence(items.iter().map(Self::read).collect()),
            ExpressionKind::Object(entries) => {
                let entry = |(key, value): &(Expr, Expr)| Some((Constant::of(key)?.into_text()?, Self::read(value)));
                entries.iter().map(entry).collect::<Option<_>>().map_or_else(|| Self::computed(expr), Self::Mapping)
            }
            // A float would round a long whole number, such as an id.
            ExpressionKind::Number(digits)
                if digits.bytes().all(|byte| byte.is_ascii_digit()) && !digits.starts_with('0') =>
            {
                Self::Number((*digits).to_owned())
            }
            _ => match Constant::of(expr) {
                Some(Constant::Null) => Self::Null,
                Some(Constant::Bool(value)) => Self::Bool(value),
                Some(Constant::Number(value)) => Self::Number(value.to_string()),
                // A heredoc has the line ends of its file.
                Some(Constant::Text(text)) => Self::Text(text.replace("\r\n", "\n")),
                None => Self::computed(expr),
            },
        }
    }

    fn computed(expr: &Expr) -> Self {
        let mut inside = Vec::new();
        expr.unwrapped().for_each_child(|child| inside.push(Self::read(child)));
        Self::Computed(inside)
    }

    /// Whether a variable of this type gets the same from both values.
    pub fn is_same_as(&self, other: &Self, constraint: &Type) -> bool {
        match (self, other, constraint) {
            _ if self == other => true,
            (Self::Sequence(a), Self::Sequence(b), Type::List(element)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same_as(b, element))
            }
            (Self::Sequence(a), Self::Sequence(b), Type::Tuple(types)) => {
                a.len() == b.len() && a.iter().zip(b).zip(types).all(|((a, b), item)| a.is_same_as(b, item))
            }
            (Self::Sequence(a), Self::Sequence(b), Type::Set(element)) => as_set(a, element) == as_set(b, element),
            (Self::Mapping(a), Self::Mapping(b), Type::Map(element)) => {
                a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.is_same_as(b, element))
            }
            (Self::Mapping(a), Self::Mapping(b), Type::Object(attributes)) => a.keys().chain(b.keys()).all(|name| {
                // Terraform drops an attribute that the type lacks, and fills in one that is left out or null.
                let Some(attribute) = attributes.get(name) else { return true };
                let [a, b] = [a, b].map(|mapping| {
                    let given = mapping.get(name).filter(|value| **value != Self::Null);
                    given.or(attribute.default.as_ref()).unwrap_or(&Self::Null)
                });
                a.is_same_as(b, &attribute.constraint)
            }),
            _ => self.converted(constraint) == other.converted(constraint),
        }
    }

    /// A string, number or bool as the primitive type takes it. Any other value stays as it is.
    fn converted(&self, constraint: &Type) -> Self {
        match (self, constraint) {
            (Self::Number(digits), Type::String) => Self::Text(digits.clone()),
            (Self::Bool(value), Type::String) => Self::Text(value.to_string()),
            (Self::Text(text), Type::Number) => Self::Number(text.clone()),
            (Self::Text(text), Type::Bool) => text.parse().map_or_else(|_| self.clone(), Self::Bool),
            _ => self.clone(),
        }
    }
}

fn as_set(items: &[Value], element: &Type) -> BTreeSet<Value> {
    items.iter().map(|item| item.converted(element)).collect()
}
