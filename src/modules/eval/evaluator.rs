//! Goes through an expression. What is unknown is still gone through, so that the scope sees each call in it.

use std::collections::BTreeMap;

use super::operators;
use super::scope::Scope;
use super::value::Value;
use crate::modules::hcl::{ByteRange, Expr, ExpressionKind, Operator, Step, TemplatePart};

/// Works out the values of expressions in one scope.
pub struct Evaluator<'a, S> {
    pub scope: S,
    /// The values of the scope's definitions so far. One that is still being evaluated is unknown, which ends a circle.
    defined: BTreeMap<(&'a str, &'a str), Value>,
    /// The variables of the loops or the template around the expression, innermost last.
    pub(super) bound: Vec<(String, Value)>,
}

impl<'a, S: Scope<'a>> Evaluator<'a, S> {
    pub fn new(scope: S) -> Self {
        Self { scope, defined: BTreeMap::new(), bound: Vec::new() }
    }

    /// Gives a bare name a value, as `templatefile` does. Definitions do not see it.
    pub fn bind(&mut self, name: &str, value: Value) {
        self.bound.push((name.to_owned(), value));
    }

    pub fn evaluate(&mut self, expr: &'a Expr<'a>) -> Value {
        let expr = expr.unwrapped();
        if !self.afford(1 + width(expr), expr.span) {
            return Value::Unknown;
        }
        self.scope.budget().depth += 1;
        let value = self.by_kind(expr);
        self.scope.budget().depth -= 1;
        value
    }

    /// The value of `expr` while a bare name such as `each` has a value.
    pub fn evaluate_with(&mut self, (name, value): &(&str, Value), expr: &'a Expr<'a>) -> Value {
        self.bind(name, value.clone());
        let result = self.evaluate(expr);
        self.bound.pop();
        result
    }

    /// The value of `root.name`, such as a local value.
    pub fn named(&mut self, root: &'a str, name: &'a str) -> Value {
        if let Some(value) = self.defined.get(&(root, name)) {
            return value.clone();
        }
        let Some(expr) = self.scope.definition(root, name) else { return self.scope.reference(root, Some(name)) };
        self.defined.insert((root, name), Value::Unknown);
        let outer = std::mem::take(&mut self.bound);
        let value = self.evaluate(expr);
        self.bound = outer;
        self.defined.insert((root, name), value.clone());
        value
    }

    /// Counts work, and tells whether the budget allows it.
    pub(super) fn afford(&mut self, steps: usize, span: ByteRange) -> bool {
        let is_allowed = self.scope.budget().spend(steps);
        if !is_allowed {
            self.scope.over_budget(span);
        }
        is_allowed
    }

    fn by_kind(&mut self, expr: &'a Expr<'a>) -> Value {
        match &expr.kind {
            ExpressionKind::Null => Value::Null,
            ExpressionKind::Bool(value) => Value::Bool(*value),
            ExpressionKind::Number(digits) => Value::digits(digits),
            ExpressionKind::Text(text) => Value::text(text),
            ExpressionKind::Template(parts) => self.template(parts, expr.span),
            ExpressionKind::Variable(name) => {
                self.bound_value(name).unwrap_or_else(|| self.scope.reference(name, None))
            }
            ExpressionKind::Traversal(base, steps) => self.traversal(base, steps),
            ExpressionKind::Call(call) => self.call(call, expr.span),
            ExpressionKind::Tuple(items) => Value::list(items.iter().map(|item| self.evaluate(item))),
            ExpressionKind::Object(entries) => self.object(entries),
            ExpressionKind::For(each) => self.for_loop(each),
            ExpressionKind::Conditional(parts) => self.conditional(parts),
            ExpressionKind::Not(inner) => operators::not(&self.evaluate(inner)),
            ExpressionKind::Negative(inner) => {
                operators::apply(Value::number(0.0), Operator::Subtract, self.evaluate(inner))
            }
            ExpressionKind::Chain(first, rest) => {
                let first = self.evaluate(first);
                rest.iter()
                    .fold(first, |left, (operator, right)| operators::apply(left, *operator, self.evaluate(right)))
            }
            ExpressionKind::Parenthesised(inner) => self.evaluate(inner),
        }
    }

    fn bound_value(&self, name: &str) -> Option<Value> {
        self.bound.iter().rfind(|(bound, _)| bound == name).map(|(_, value)| value.clone())
    }

    fn conditional(&mut self, [condition, then, otherwise]: &'a [Expr<'a>; 3]) -> Value {
        let condition = self.evaluate(condition);
        if let Some(holds) = condition.parsed() {
            return self.evaluate(if holds { then } else { otherwise });
        }
        let [then, otherwise] = [then, otherwise].map(|result| self.evaluate(result));
        Value::combine(&[condition], |condition| match condition[0].parsed() {
            Some(true) => then.clone(),
            Some(false) => otherwise.clone(),
            None if condition[0] == Value::Failed => Value::Failed,
            None => Value::one_of([then.clone(), otherwise.clone()]),
        })
    }

    fn template(&mut self, parts: &'a [TemplatePart<'a>], span: ByteRange) -> Value {
        let mut values = Vec::new();
        for part in parts {
            let value = match part {
                TemplatePart::Text(text) => Value::text(text),
                TemplatePart::Interpolation(inner) => self.evaluate(inner),
                // A `for` directive gives a list of texts.
                TemplatePart::Directive(inner) => {
                    Value::combine(&[self.evaluate(inner)], |texts| Value::join(texts[0].items()))
                }
            };
            if !self.afford(value.size(), span) {
                return Value::Unknown;
            }
            values.push(value);
        }
        Value::join(&values)
    }

    /// An object is unknown if one of its keys is.
    fn object(&mut self, entries: &'a [(Expr<'a>, Expr<'a>)]) -> Value {
        let entries: Vec<_> = entries.iter().map(|(key, value)| (self.evaluate(key), self.evaluate(value))).collect();
        let named: Option<Vec<_>> = entries.into_iter().map(|(key, value)| Some((key.into_text()?, value))).collect();
        named.map_or(Value::Unknown, Value::object)
    }

    fn traversal(&mut self, base: &'a Expr<'a>, steps: &'a [Step<'a>]) -> Value {
        let (mut value, steps) = match (&base.kind, steps.first().and_then(Step::name)) {
            (ExpressionKind::Variable(root), Some(name)) if self.bound_value(root).is_none() => {
                (self.named(root, name), &steps[1..])
            }
            _ => (self.evaluate(base), steps),
        };
        for (position, step) in steps.iter().enumerate() {
            value = match step {
                Step::Attribute(name) => value.get(name),
                Step::Index(key) => Value::combine(&[value, self.evaluate(key)], |pair| pair[0].index(&pair[1])),
                Step::Splat => match self.splat(&value, &steps[position + 1..], base.span) {
                    Some(items) => return items,
                    None => Value::Unknown,
                },
            };
        }
        value
    }

    /// Only attributes are followed after a splat, since its two forms differ in what an index applies to.
    fn splat(&mut self, value: &Value, steps: &[Step], span: ByteRange) -> Option<Value> {
        let is_known = value.is_collection() || value.is_primitive();
        if !is_known || !self.afford(value.items().len().saturating_mul(1 + steps.len()), span) {
            return None;
        }
        let follow = |item: &Value| {
            steps.iter().try_fold(item.clone(), |item, step| match step {
                Step::Attribute(name) => Some(item.get(name)),
                Step::Index(_) | Step::Splat => None,
            })
        };
        value.items().iter().map(follow).collect::<Option<_>>().map(Value::List)
    }
}

/// The work of going through an expression, without that for the expressions inside it.
fn width(expr: &Expr) -> usize {
    match &expr.kind {
        ExpressionKind::Text(text) => text.len() / 64,
        ExpressionKind::Number(digits) => digits.len() / 64,
        ExpressionKind::Template(parts) => parts.len(),
        ExpressionKind::Traversal(_, steps) => steps.len(),
        ExpressionKind::Call(call) => call.arguments.len(),
        ExpressionKind::Tuple(items) => items.len(),
        ExpressionKind::Object(entries) => entries.len(),
        ExpressionKind::Chain(_, rest) => rest.len(),
        _ => 0,
    }
}
