//! An argument's value under its new name: the same, inverted, mapped, in a list, or the id in place of the name.

use super::table::{How, Row};
use super::text::Text;
use crate::modules::hcl::{Block, ByteRange, Expr, ExpressionKind, Step};
use crate::modules::module::Config;
use crate::modules::provider::shape::{Given, TypeShape};

/// What becomes of a value.
pub enum NewValue {
    Kept,
    Written(String),
    /// The argument goes.
    Removed,
}

/// A value in the module that holds it.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub config: &'a Config<'a>,
    /// The top-level block that holds it.
    pub top: &'a Block<'a>,
    /// Whether another module calls this one.
    pub is_called: bool,
    pub expr: &'a Expr<'a>,
}

impl<'a> Value<'a> {
    /// It is `None` if no new value surely means the same.
    pub fn rewritten(self, row: &Row, text: Text) -> Option<NewValue> {
        let is_null = matches!(self.expr.kind, ExpressionKind::Null);
        match row.how {
            How::Drop if is_null || row.singles().next().is_none() => Some(NewValue::Removed),
            How::Drop => row.singles().any(|safe| self.is(safe)).then_some(NewValue::Removed),
            How::Rename => Some(NewValue::Kept),
            How::Map if row.pairs().any(|(old, new)| new.is_empty() && self.is(old)) => Some(NewValue::Removed),
            How::Invert | How::Map | How::Wrap | How::ById => self.converted(row, text).map(NewValue::Written),
            _ => None,
        }
    }

    /// Whether the value is this literal. An engine converts between `true` and `"true"`, so quotes do not count.
    pub fn is(self, literal: &str) -> bool {
        let written = match &self.config.resolve(self.expr).unwrap_or(self.expr).unwrapped().kind {
            ExpressionKind::Bool(true) => "true",
            ExpressionKind::Bool(false) => "false",
            ExpressionKind::Number(number) => number,
            ExpressionKind::Text(text) => text.as_ref(),
            ExpressionKind::Tuple(items) if items.is_empty() => "[]",
            _ => return false,
        };
        written == literal.trim_matches('"')
    }

    /// Whether the value is this literal for some inputs: in a branch, or as a variable's default.
    pub fn may_be(self, literal: &str) -> bool {
        match (&self.expr.unwrapped().kind, self.default()) {
            (ExpressionKind::Conditional(parts), _) => parts[1..].iter().any(|it| self.with(it).may_be(literal)),
            (_, Some(default)) => self.with(default).is(literal),
            _ => self.is(literal),
        }
    }

    pub fn shape(self) -> Option<TypeShape> {
        Given::of(self.config, self.expr).map(|given| given.shape)
    }

    /// Whether the value is likely to be null at times, which leaves the argument unset.
    pub fn may_be_null(self) -> bool {
        let expr = self.config.resolve(self.expr).unwrap_or(self.expr).unwrapped();
        match (&expr.kind, expr.as_reference()) {
            (ExpressionKind::Conditional(parts), _) => parts[1..].iter().any(|it| self.with(it).may_be_null()),
            (ExpressionKind::Call(call), _) => match call.name {
                "try" | "lookup" | "one" | "element" | "tobool" | "tostring" | "tonumber" => true,
                _ => !call.namespace.is_empty(),
            },
            (_, Some(("var", [Step::Attribute(name)]))) => {
                let nullable = self.config.argument(("variable", name, ""), "nullable");
                let refuses_null = nullable.is_some_and(|(_, setting)| self.with(&setting.value).is("false"));
                let is_null = |default: &Expr| matches!(default.kind, ExpressionKind::Null);
                self.is_called && !refuses_null || self.config.default_of(name).is_some_and(is_null)
            }
            // The attributes of a resource are seldom null. Its type has an underscore, and a loop's name is followed by `value`.
            (_, Some((root, [first, _, ..]))) if root.contains('_') || root == "data" => first.name() == Some("value"),
            (ExpressionKind::Null | ExpressionKind::Variable(_) | ExpressionKind::Traversal(..), _) => true,
            _ => false,
        }
    }

    fn with(self, expr: &'a Expr<'a>) -> Self {
        Self { expr, ..self }
    }

    /// The default, if the value is a variable that has one.
    fn default(self) -> Option<&'a Expr<'a>> {
        let ("var", [Step::Attribute(name)]) = self.expr.unwrapped().as_reference()? else { return None };
        self.config.default_of(name)
    }

    fn converted(self, row: &Row, text: Text) -> Option<String> {
        let written = text.at(self.expr.span);
        let is_literal =
            matches!(self.expr.kind, ExpressionKind::Bool(_) | ExpressionKind::Number(_) | ExpressionKind::Text(_));
        let mapped =
            |literal: &str| row.pairs().find(|(old, _)| old.trim_matches('"') == literal).map(|(_, new)| or_null(new));
        match (&self.expr.kind, row.how) {
            (ExpressionKind::Null, _) => Some(written.to_owned()),
            _ if written.starts_with("<<") => None,
            (ExpressionKind::Conditional(parts), _) => {
                let [condition, yes, no] = &**parts;
                let between = |a: &Expr, b: &Expr| text.at(ByteRange { start: a.span.end, end: b.span.start });
                let (new_yes, new_no) = (self.with(yes).converted(row, text)?, self.with(no).converted(row, text)?);
                Some([text.at(condition.span), between(condition, yes), &new_yes, between(yes, no), &new_no].concat())
            }
            (_, How::Invert) if is_literal => [("true", "false"), ("false", "true")]
                .into_iter()
                .find(|(old, _)| self.is(old))
                .map(|(_, new)| new.to_owned()),
            (ExpressionKind::Not(inner), How::Invert) => Some(text.at(inner.span).to_owned()),
            (_, How::Invert) => Some(self.unless_null(text, format!("!{}", self.operand(text)))),
            (_, How::Map) if is_literal => match row.pairs().find(|(old, _)| self.is(old)) {
                Some((_, new)) => Some(or_null(new).to_owned()),
                None => (row.to == row.path).then(|| written.to_owned()),
            },
            (_, How::Map) => {
                let choice = format!("{written} ? {} : {}", mapped("true")?, mapped("false")?);
                Some(if self.may_be_null() { self.unless_null(text, format!("({choice})")) } else { choice })
            }
            (_, How::Wrap) => Some(self.unless_null(text, format!("[{written}]"))),
            (_, How::ById) => self.by_id(row, text),
            _ => None,
        }
    }

    /// Only a reference to the object tells which one a name stands for: a direct one, or one through `for_each`.
    fn by_id(self, row: &Row, text: Text) -> Option<String> {
        let reference = self.expr.unwrapped();
        let (type_name, attribute) = match type_and_steps(reference)? {
            ("each", [Step::Attribute("value"), Step::Attribute(attribute)]) => {
                let (type_name, [_]) = type_and_steps(&self.top.body.attribute("for_each")?.value)? else {
                    return None;
                };
                (type_name, *attribute)
            }
            (type_name, [_, Step::Attribute(attribute)] | [_, Step::Index(_), Step::Attribute(attribute)]) => {
                (type_name, *attribute)
            }
            _ => return None,
        };
        let (_, id) = row.pairs().find(|(old, _)| old.split_once('.') == Some((type_name, attribute)))?;
        Some(format!("{}{id}", text.at(reference.span).strip_suffix(attribute)?))
    }

    /// Keeps a null a null, which `new` would fail on or hide.
    fn unless_null(self, text: Text, new: String) -> String {
        if self.may_be_null() { format!("{} == null ? null : {new}", self.operand(text)) } else { new }
    }

    fn operand(self, text: Text) -> String {
        let written = text.at(self.expr.span);
        if matches!(self.expr.kind, ExpressionKind::Chain(..)) { format!("({written})") } else { written.to_owned() }
    }
}

/// A reference without any `data.` before it.
fn type_and_steps<'a>(expr: &'a Expr<'a>) -> Option<(&'a str, &'a [Step<'a>])> {
    match expr.unwrapped().as_reference()? {
        ("data", [Step::Attribute(name), rest @ ..]) => Some((name, rest)),
        other => Some(other),
    }
}

/// Inside an expression, null does what leaving the argument out does.
fn or_null(literal: &str) -> &str {
    if literal.is_empty() { "null" } else { literal }
}
