//! The value of an expression, where the source alone decides it.

use std::cell::Cell;

use super::{Expr, ExpressionKind, Operator, Step, TemplatePart};

/// How many expressions one evaluation may visit. It also ends a search among definitions that refer to each other.
const FUEL: usize = 400;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// A single value that the source alone decides.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
}

/// Gives the expression that `root.name` stands for.
type Definitions<'d, 'e, 'a> = &'d dyn Fn(&str, &str) -> Option<&'e Expr<'a>>;

/// Works out constants. It visits only so many expressions in all, so make a new one for each evaluation.
pub struct Evaluator<'d, 'e, 'a> {
    definitions: Definitions<'d, 'e, 'a>,
    fuel: Cell<usize>,
}

impl Constant {
    /// The value of an expression that refers to nothing.
    pub fn of(expr: &Expr) -> Option<Self> {
        Evaluator::new(&|_, _| None).value(expr)
    }

    /// As HCL converts a value to a string.
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Null => None,
            Self::Bool(value) => Some(value.to_string()),
            Self::Number(value) => Some(value.to_string()),
            Self::Text(text) => Some(text),
        }
    }
}

impl<'d, 'e, 'a> Evaluator<'d, 'e, 'a> {
    pub fn new(definitions: Definitions<'d, 'e, 'a>) -> Self {
        Self { definitions, fuel: Cell::new(FUEL) }
    }

    /// What `expr` comes down to once references, constant steps and constant conditions are followed.
    pub fn resolve(&self, expr: &'e Expr<'a>) -> Option<&'e Expr<'a>> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        let expr = expr.unwrapped();
        match &expr.kind {
            ExpressionKind::Conditional(parts) => match self.value(&parts[0])? {
                Constant::Bool(holds) => self.resolve(&parts[if holds { 1 } else { 2 }]),
                _ => None,
            },
            ExpressionKind::Traversal(base, steps) => {
                let (base, steps) = match (&base.kind, steps.split_first()?) {
                    (ExpressionKind::Variable(root), (first, rest)) => ((self.definitions)(root, first.name()?)?, rest),
                    _ => (&**base, &steps[..]),
                };
                steps.iter().try_fold(self.resolve(base)?, |value, step| self.resolve(self.step(value, step)?))
            }
            _ => Some(expr),
        }
    }

    fn step(&self, value: &'e Expr<'a>, step: &'e Step<'a>) -> Option<&'e Expr<'a>> {
        let name = match step {
            Step::Attribute(name) => (*name).to_owned(),
            Step::Index(key) => self.value(key)?.into_text()?,
            Step::Splat => return None,
        };
        match &value.kind {
            ExpressionKind::Tuple(items) => items.get(name.parse::<usize>().ok()?),
            ExpressionKind::Object(entries) => {
                let mut last_first = entries.iter().rev().take(FUEL);
                last_first.find(|(key, _)| key.as_text() == Some(&name)).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    pub fn value(&self, expr: &'e Expr<'a>) -> Option<Constant> {
        match &self.resolve(expr)?.kind {
            ExpressionKind::Null => Some(Constant::Null),
            ExpressionKind::Bool(value) => Some(Constant::Bool(*value)),
            ExpressionKind::Number(digits) => digits.parse().ok().map(Constant::Number),
            ExpressionKind::Text(text) => (text.len() <= MAX_TEXT_BYTES).then(|| Constant::Text(text.to_string())),
            ExpressionKind::Template(parts) => self.join(parts).map(Constant::Text),
            ExpressionKind::Not(inner) => match self.value(inner)? {
                Constant::Bool(value) => Some(Constant::Bool(!value)),
                _ => None,
            },
            ExpressionKind::Negative(inner) => apply(Constant::Number(0.0), Operator::Subtract, self.value(inner)?),
            ExpressionKind::Chain(first, rest) => rest
                .iter()
                .try_fold(self.value(first)?, |left, (operator, right)| apply(left, *operator, self.value(right)?)),
            _ => None,
        }
    }

    fn join(&self, parts: &'e [TemplatePart<'a>]) -> Option<String> {
        parts.iter().try_fold(String::new(), |mut text, part| {
            match part {
                TemplatePart::Text(more) => text.push_str(more),
                TemplatePart::Interpolation(inner) | TemplatePart::Directive(inner) => {
                    text.push_str(&self.value(inner)?.into_text()?)
                }
            }
            (text.len() <= MAX_TEXT_BYTES).then_some(text)
        })
    }
}

fn apply(left: Constant, operator: Operator, right: Constant) -> Option<Constant> {
    use Constant::{Bool, Number};
    Some(match (left, operator, right) {
        (left, Operator::Equal, right) => Bool(left == right),
        (left, Operator::NotEqual, right) => Bool(left != right),
        (Bool(left), Operator::Or, Bool(right)) => Bool(left || right),
        (Bool(left), Operator::And, Bool(right)) => Bool(left && right),
        (Number(left), Operator::Less, Number(right)) => Bool(left < right),
        (Number(left), Operator::LessOrEqual, Number(right)) => Bool(left <= right),
        (Number(left), Operator::Greater, Number(right)) => Bool(left > right),
        (Number(left), Operator::GreaterOrEqual, Number(right)) => Bool(left >= right),
        (Number(left), Operator::Add, Number(right)) => Number(left + right),
        (Number(left), Operator::Subtract, Number(right)) => Number(left - right),
        (Number(left), Operator::Multiply, Number(right)) => Number(left * right),
        (Number(left), Operator::Divide, Number(right)) => Number(left / right),
        (Number(left), Operator::Remainder, Number(right)) => Number(left % right),
        _ => return None,
    })
}
