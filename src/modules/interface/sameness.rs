//! Whether two defaults are the same once a variable's type has converted them.

use std::collections::BTreeSet;

use super::types::Type;
use crate::modules::eval::Value;

impl Value {
    /// Whether a variable of this type gets the same from both values.
    pub(super) fn is_same_as(&self, other: &Self, constraint: &Type) -> bool {
        match (self, other, constraint) {
            _ if self == other => true,
            (Self::List(a), Self::List(b), Type::List(element)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.is_same_as(b, element))
            }
            (Self::List(a), Self::List(b), Type::Tuple(types)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).zip(types).all(|((a, b), item)| a.is_same_as(b, item))
            }
            (Self::List(a), Self::List(b), Type::Set(element)) => as_set(a, element) == as_set(b, element),
            (Self::Object(a), Self::Object(b), Type::Map(element)) => {
                a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.is_same_as(b, element))
            }
            (Self::Object(a), Self::Object(b), Type::Object(attributes)) => a.keys().chain(b.keys()).all(|name| {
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
            (Self::Bool(value), Type::String) => Self::text(value.to_string()),
            (Self::Text(text), Type::Number) => Self::Number(text.clone()),
            (Self::Text(text), Type::Bool) => text.parse().map_or_else(|_| self.clone(), Self::Bool),
            _ => self.clone(),
        }
    }
}

fn as_set(items: &[Value], element: &Type) -> BTreeSet<Value> {
    items.iter().map(|item| item.converted(element)).collect()
}
