//! The rough type of an argument, and of a value that code gives it.

use crate::modules::hcl::{Expr, ExpressionKind, Step};
use crate::modules::module::Config;

/// The outermost part of a type. A set and a tuple count as lists, since the engine converts between the three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeShape {
    String,
    Number,
    Bool,
    List,
    Map,
    Object,
}

/// What the code shows of a value, whatever the inputs are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Given {
    pub shape: TypeShape,
    /// Whether it is a fixed string that spells no number and no bool.
    is_word: bool,
}

const STRING_FUNCTIONS: [&str; 8] =
    ["join", "format", "jsonencode", "yamlencode", "tostring", "lower", "upper", "base64encode"];
const LIST_FUNCTIONS: [&str; 10] =
    ["tolist", "toset", "concat", "split", "flatten", "compact", "distinct", "sort", "keys", "values"];

impl TypeShape {
    /// The shape of a type, by the word that the type starts with in code, in a schema or in the table.
    pub fn named(word: &str) -> Option<Self> {
        match word {
            "string" => Some(Self::String),
            "number" => Some(Self::Number),
            "bool" => Some(Self::Bool),
            "list" | "set" | "tuple" => Some(Self::List),
            "map" => Some(Self::Map),
            "object" | "single" | "group" => Some(Self::Object),
            _ => None,
        }
    }

    /// How a message names a value of this shape.
    pub fn noun(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Number => "a number",
            Self::Bool => "a bool",
            Self::List => "a list",
            Self::Map => "a map",
            Self::Object => "an object",
        }
    }

    /// Whether a reference can go on with this step from a value of this shape.
    pub fn allows(self, step: &Step) -> bool {
        match (self, step) {
            (Self::Object, Step::Index(key)) => !matches!(key.kind, ExpressionKind::Number(_)),
            (Self::List, Step::Attribute(_)) => false,
            _ => true,
        }
    }
}

impl Given {
    pub fn of<'a>(config: &Config<'a>, value: &'a Expr<'a>) -> Option<Self> {
        let value = config.resolve(value).unwrap_or(value).unwrapped();
        if let ExpressionKind::Text(text) = &value.kind {
            let is_word = text.trim().parse::<f64>().is_err() && !matches!(text.as_ref(), "true" | "false");
            return Some(Self { shape: TypeShape::String, is_word });
        }
        let shape = match &value.kind {
            // A result of null takes the type of the other one.
            ExpressionKind::Conditional(parts) => {
                let mut results = parts[1..].iter().filter(|result| !matches!(result.kind, ExpressionKind::Null));
                let first = shape_of(config, results.next()?)?;
                results.all(|other| shape_of(config, other) == Some(first)).then_some(first)
            }
            _ => shape_of(config, value),
        };
        Some(Self { shape: shape?, is_word: false })
    }

    /// Whether the engine may be able to convert the value for an argument of this shape.
    pub fn fits(self, wanted: TypeShape) -> bool {
        match (self.shape, wanted) {
            (TypeShape::String, TypeShape::Number | TypeShape::Bool) => !self.is_word,
            (TypeShape::Number | TypeShape::Bool, TypeShape::String) => true,
            (TypeShape::Map, TypeShape::Object) | (TypeShape::Object, TypeShape::Map) => true,
            (given, wanted) => given == wanted,
        }
    }
}

fn shape_of<'a>(config: &Config<'a>, value: &'a Expr<'a>) -> Option<TypeShape> {
    let value = config.resolve(value).unwrap_or(value).unwrapped();
    match &value.kind {
        ExpressionKind::Text(_) => Some(TypeShape::String),
        // A template that is one interpolation keeps the type of what it holds.
        ExpressionKind::Template(parts) if parts.len() > 1 => Some(TypeShape::String),
        ExpressionKind::Number(_) => Some(TypeShape::Number),
        ExpressionKind::Bool(_) => Some(TypeShape::Bool),
        ExpressionKind::Tuple(_) => Some(TypeShape::List),
        ExpressionKind::Object(_) => Some(TypeShape::Object),
        ExpressionKind::Call(call) if STRING_FUNCTIONS.contains(&call.name) && call.namespace.is_empty() => {
            Some(TypeShape::String)
        }
        ExpressionKind::Call(call) if LIST_FUNCTIONS.contains(&call.name) && call.namespace.is_empty() => {
            Some(TypeShape::List)
        }
        _ => {
            let ("var", [Step::Attribute(name)]) = value.as_reference()? else { return None };
            let (_, declared) = config.argument(("variable", name, ""), "type")?;
            match &declared.value.kind {
                ExpressionKind::Variable(word) => TypeShape::named(word),
                ExpressionKind::Call(call) => TypeShape::named(call.name),
                _ => None,
            }
        }
    }
}
