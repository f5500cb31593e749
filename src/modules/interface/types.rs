//! Type constraints, as the `type` of a variable writes them.

use std::collections::BTreeMap;
use std::fmt;

use super::default;
use crate::modules::eval::Value;
use crate::modules::hcl::{Expr, ExpressionKind};

/// A type constraint. Two ways to write one constraint are equal.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, ObjectAttribute>),
}

/// One attribute of an object type.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectAttribute {
    pub constraint: Type,
    /// `None` if the attribute is required. `optional()` without a default gives null.
    pub default: Option<Value>,
}

impl Type {
    /// `None` for a constraint that no known engine accepts.
    pub fn read(expr: &Expr) -> Option<Self> {
        match &expr.unwrapped().kind {
            ExpressionKind::Variable(keyword) => Self::keyword(keyword),
            // Terraform 0.11 writes types in quotes.
            ExpressionKind::Text(keyword) => Self::keyword(keyword),
            ExpressionKind::Call(call) => match &call.arguments[..] {
                [argument] => Self::constructed(call.name, argument),
                _ => None,
            },
            _ => None,
        }
    }

    /// A variable's value with the optional attributes that it lacks filled in, at any depth.
    pub fn with_defaults(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::List(element) | Self::Set(element), Value::List(items)) => {
                Value::list(items.iter().map(|item| element.with_defaults(item)))
            }
            (Self::Map(element), Value::Object(entries)) => {
                Value::object(entries.iter().map(|(key, item)| (key.clone(), element.with_defaults(item))))
            }
            (Self::Object(attributes), Value::Object(entries)) => {
                let filled = |(name, attribute): (&String, &ObjectAttribute)| {
                    let value = entries.get(name).filter(|value| **value != Value::Null).or(attribute.default.as_ref());
                    (name.clone(), attribute.constraint.with_defaults(value.unwrap_or(&Value::Null)))
                };
                Value::object(attributes.iter().map(filled))
            }
            _ => value.clone(),
        }
    }

    fn keyword(keyword: &str) -> Option<Self> {
        match keyword {
            "any" => Some(Self::Any),
            "string" => Some(Self::String),
            "number" => Some(Self::Number),
            "bool" => Some(Self::Bool),
            "list" => Some(Self::List(Box::new(Self::Any))),
            "map" => Some(Self::Map(Box::new(Self::Any))),
            _ => None,
        }
    }

    fn constructed(constructor: &str, argument: &Expr) -> Option<Self> {
        let element = || Self::read(argument).map(Box::new);
        match (constructor, &argument.unwrapped().kind) {
            ("list", _) => element().map(Self::List),
            ("set", _) => element().map(Self::Set),
            ("map", _) => element().map(Self::Map),
            ("tuple", ExpressionKind::Tuple(items)) => {
                items.iter().map(Self::read).collect::<Option<_>>().map(Self::Tuple)
            }
            ("object", ExpressionKind::Object(entries)) => {
                let attribute =
                    |(key, value): &(Expr, Expr)| Some((key.as_text()?.to_owned(), ObjectAttribute::read(value)?));
                entries.iter().map(attribute).collect::<Option<_>>().map(Self::Object)
            }
            _ => None,
        }
    }
}

impl ObjectAttribute {
    fn read(expr: &Expr) -> Option<Self> {
        let (constraint, default) = match &expr.unwrapped().kind {
            ExpressionKind::Call(call) if call.name == "optional" => {
                (call.arguments.first()?, Some(call.arguments.get(1).map_or(Value::Null, default::read)))
            }
            _ => (expr, None),
        };
        Some(Self { constraint: Type::read(constraint)?, default })
    }

    pub fn is_required(&self) -> bool {
        self.default.is_none()
    }
}

/// Objects are written without their attributes, whose defaults may be secrets.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::String => f.write_str("string"),
            Self::Number => f.write_str("number"),
            Self::Bool => f.write_str("bool"),
            Self::List(element) => write!(f, "list({element})"),
            Self::Set(element) => write!(f, "set({element})"),
            Self::Map(element) => write!(f, "map({element})"),
            Self::Tuple(items) => {
                let items: Vec<String> = items.iter().map(Self::to_string).collect();
                write!(f, "tuple([{}])", items.join(", "))
            }
            Self::Object(_) => f.write_str("object({…})"),
        }
    }
}
