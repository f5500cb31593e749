//! Evaluates the expressions of one file. What is unknown is still gone through, for the files that it reads.

use std::collections::BTreeMap;
use std::path::Path;

use super::config::{Include, Reader};
use super::{DoubtKind, UnitPosition, Value};
use crate::modules::hcl::{Body, ByteRange, Expr, ExpressionKind, For, Operator, Step, TemplatePart};

/// What the expressions of one file can see.
pub struct Scope<'s, 'r, 'a> {
    pub reader: &'s mut Reader<'r>,
    /// The folder that `get_terragrunt_dir` gives. For an included file, it is that of the including one.
    pub dir: &'a Path,
    pub file: &'a Path,
    pub is_included: bool,
    pub includes: Vec<Include<'a>>,
    definitions: BTreeMap<&'a str, &'a Expr<'a>>,
    /// The local values so far. One that is still being evaluated is unknown.
    locals: BTreeMap<&'a str, Value>,
    /// The variables of the loops or the template around the expression, innermost last.
    pub variables: Vec<(String, Value)>,
}

impl<'s, 'r, 'a> Scope<'s, 'r, 'a> {
    pub fn new(
        reader: &'s mut Reader<'r>,
        dir: &'a Path,
        file: &'a Path,
        is_included: bool,
        body: &'a Body<'a>,
    ) -> Self {
        let locals = body.blocks_named("locals").flat_map(|block| &block.body.attributes);
        let definitions = locals.map(|local| (local.name, &local.value)).collect();
        let (includes, locals, variables) = Default::default();
        Self { reader, dir, file, is_included, includes, definitions, locals, variables }
    }

    pub fn place(&self, span: ByteRange) -> UnitPosition {
        UnitPosition { file: self.file.to_owned(), start: span.start, end: span.end }
    }

    pub fn doubt(&mut self, kind: DoubtKind, span: ByteRange) {
        let place = self.place(span);
        self.reader.doubt(kind, place);
    }

    /// Counts the work of going through these values, and tells whether the unit's limits allow it.
    pub fn afford(&mut self, values: &[Value], span: ByteRange) -> bool {
        let is_allowed = self.reader.spend(1 + values.iter().map(Value::size).sum::<usize>());
        if !is_allowed {
            self.doubt(DoubtKind::Unreadable("it takes more steps to evaluate than the limit".to_owned()), span);
        }
        is_allowed
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        if !self.afford(&[], expr.span) {
            return Value::Unknown;
        }
        self.reader.depth += 1;
        let value = self.by_kind(expr.unwrapped());
        self.reader.depth -= 1;
        value
    }

    fn by_kind(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExpressionKind::Null => Value::Null,
            ExpressionKind::Bool(value) => Value::Bool(*value),
            ExpressionKind::Number(digits) => Value::Number((*digits).into()),
            ExpressionKind::Text(text) => {
                self.reader.spend(text.len() / 64);
                Value::text(text)
            }
            ExpressionKind::Template(parts) => self.template(parts, expr.span),
            ExpressionKind::Variable(name) => self.variable(name),
            ExpressionKind::Traversal(base, steps) => self.traversal(base, steps),
            ExpressionKind::Call(call) => self.call(call, expr.span),
            ExpressionKind::Tuple(items) => {
                let items: Vec<Value> = items.iter().map(|item| self.evaluate(item)).collect();
                Value::List(items.into())
            }
            ExpressionKind::Object(entries) => {
                object(entries.iter().map(|(key, value)| (self.evaluate(key), self.evaluate(value))).collect())
            }
            ExpressionKind::For(each) => self.for_each(each),
            ExpressionKind::Conditional(parts) => match self.evaluate(&parts[0]) {
                Value::Bool(holds) => self.evaluate(&parts[if holds { 1 } else { 2 }]),
                _ => {
                    self.evaluate(&parts[1]);
                    self.evaluate(&parts[2]);
                    Value::Unknown
                }
            },
            ExpressionKind::Not(inner) => match self.evaluate(inner) {
                Value::Bool(value) => Value::Bool(!value),
                _ => Value::Unknown,
            },
            ExpressionKind::Chain(first, rest) => {
                let mut left = self.evaluate(first);
                for (operator, right) in rest {
                    left = operate(&left, *operator, &self.evaluate(right));
                }
                left
            }
            ExpressionKind::Negative(inner) | ExpressionKind::Parenthesised(inner) => {
                self.evaluate(inner);
                Value::Unknown
            }
        }
    }

    fn template(&mut self, parts: &[TemplatePart], span: ByteRange) -> Value {
        let mut values = Vec::new();
        for part in parts {
            match part {
                TemplatePart::Text(text) => values.push(Value::text(text)),
                TemplatePart::Interpolation(inner) => values.push(self.evaluate(inner)),
                // A `for` directive gives a list of texts.
                TemplatePart::Directive(inner) => values.extend_from_slice(self.evaluate(inner).items()),
            }
            if !self.afford(&values[values.len().saturating_sub(1)..], span) {
                return Value::Unknown;
            }
        }
        if self.afford(&values, span) { Value::join(&values) } else { Value::Unknown }
    }

    fn variable(&mut self, name: &str) -> Value {
        if let Some((_, value)) = self.variables.iter().rfind(|(bound, _)| bound == name) {
            return value.clone();
        }
        match (name, &self.includes[..]) {
            ("include", [only]) if only.label.is_empty() => only.value.clone(),
            ("include", includes) if !includes.is_empty() => {
                Value::object(includes.iter().map(|include| (include.label.to_owned(), include.value.clone())))
            }
            ("values", _) => {
                let path = self.dir.join("terragrunt.values.hcl");
                if self.reader.exists(&path) { self.reader.value_of(&path) } else { Value::Unknown }
            }
            _ => Value::Unknown,
        }
    }

    pub fn local(&mut self, name: &str) -> Value {
        if let Some(value) = self.locals.get(name) {
            return value.clone();
        }
        let Some((&name, &expr)) = self.definitions.get_key_value(name) else { return Value::Failed };
        self.locals.insert(name, Value::Unknown);
        let outer = std::mem::take(&mut self.variables);
        let value = self.evaluate(expr);
        self.variables = outer;
        self.locals.insert(name, value.clone());
        value
    }

    fn traversal(&mut self, base: &Expr, steps: &[Step]) -> Value {
        let (mut value, steps) = match (&base.kind, steps.first().and_then(Step::name)) {
            (ExpressionKind::Variable("local"), Some(name)) => (self.local(name), &steps[1..]),
            _ => (self.evaluate(base), steps),
        };
        for step in steps {
            value = match step {
                Step::Attribute(name) => value.get(name),
                Step::Index(key) => self.evaluate(key).as_text().map_or(Value::Unknown, |key| value.get(key)),
                Step::Splat => Value::Unknown,
            };
        }
        value
    }

    fn for_each(&mut self, each: &For) -> Value {
        let collection = self.evaluate(&each.collection);
        let rounds: Vec<[Value; 2]> = match &collection {
            _ if !self.afford(std::slice::from_ref(&collection), each.collection.span) => return Value::Unknown,
            Value::Object(entries) => entries.iter().map(|(key, item)| [Value::text(key), item.clone()]).collect(),
            Value::List(items) => {
                let round = |(index, item): (usize, &Value)| [Value::Number(index.to_string().into()), item.clone()];
                items.iter().enumerate().map(round).collect()
            }
            _ => vec![[Value::Unknown, Value::Unknown]],
        };
        let mut is_known = matches!(collection, Value::Object(_) | Value::List(_));
        let mut results = Vec::new();
        let outer = self.variables.len();
        for round in rounds {
            // A loop with one variable takes the item, not the key.
            let names = each.names.iter().rev().map(|name| (*name).to_owned());
            self.variables.extend(names.zip(round.into_iter().rev()));
            let condition = each.condition.as_ref().map_or(Value::Bool(true), |condition| self.evaluate(condition));
            if condition != Value::Bool(false) {
                is_known &= condition == Value::Bool(true);
                let key = each.key.as_ref().map_or(Value::Null, |key| self.evaluate(key));
                results.push((key, self.evaluate(&each.value)));
            }
            self.variables.truncate(outer);
        }
        match each.key {
            _ if !is_known => Value::Unknown,
            Some(_) => object(results),
            None => Value::List(results.into_iter().map(|(_, value)| value).collect()),
        }
    }
}

/// An object is unknown if one of its keys is.
fn object(entries: Vec<(Value, Value)>) -> Value {
    let named: Option<Vec<_>> =
        entries.into_iter().map(|(key, value)| Some((key.as_text()?.to_owned(), value))).collect();
    named.map_or(Value::Unknown, Value::object)
}

/// Arithmetic is left unknown: it does not make paths.
fn operate(left: &Value, operator: Operator, right: &Value) -> Value {
    let is_comparable = |value: &Value| matches!(value, Value::Null | Value::Bool(_) | Value::Text(_));
    match (left, operator, right) {
        (Value::Bool(left), Operator::And, Value::Bool(right)) => Value::Bool(*left && *right),
        (Value::Bool(left), Operator::Or, Value::Bool(right)) => Value::Bool(*left || *right),
        (_, Operator::Equal, _) if is_comparable(left) && is_comparable(right) => Value::Bool(left == right),
        (_, Operator::NotEqual, _) if is_comparable(left) && is_comparable(right) => Value::Bool(left != right),
        _ => Value::Unknown,
    }
}
