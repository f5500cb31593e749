//! What a condition establishes about the values that it tests.

use super::key::Keys;
use super::{Fact, Property};
use crate::modules::hcl::{Expr, ExpressionKind, FunctionCall, Operator};

/// How many conditions, its own parts and those of local values, one operand may be made of.
const MAX_CONDITIONS: usize = 64;

/// What is known when `condition` has the value `holds`.
pub fn established<'a>(keys: &Keys<'a>, condition: &'a Expr<'a>, holds: bool) -> Vec<Fact<'a>> {
    let mut known = Knowledge { keys, facts: Vec::new() };
    let mut pending = vec![(condition, holds)];
    for _ in 0..MAX_CONDITIONS {
        let Some((condition, holds)) = pending.pop() else { break };
        match &condition.unwrapped().kind {
            ExpressionKind::Not(inner) => pending.push((inner, !holds)),
            ExpressionKind::Chain(first, rest) => match (&rest[..], holds) {
                ([(Operator::And, _), ..], true) | ([(Operator::Or, _), ..], false) => {
                    pending.push((first, holds));
                    pending.extend(rest.iter().map(|(_, operand)| (operand, holds)));
                }
                ([(operator, right)], _) => {
                    let operator = if holds { Some(*operator) } else { opposite(*operator) };
                    if let Some(operator) = operator {
                        known.comparison(first, operator, right);
                        known.comparison(right, mirrored(operator), first);
                    }
                }
                _ => {}
            },
            // `x == null ? false : x.on` is true only if its condition is false.
            ExpressionKind::Conditional(parts) => match (&parts[1].kind, &parts[2].kind) {
                (ExpressionKind::Bool(value), _) if *value != holds => {
                    pending.extend([(&parts[0], false), (&parts[2], holds)])
                }
                (_, ExpressionKind::Bool(value)) if *value != holds => {
                    pending.extend([(&parts[0], true), (&parts[1], holds)])
                }
                _ => {}
            },
            ExpressionKind::Call(call) => known.call(call, holds),
            _ => pending.extend(keys.local(condition).map(|definition| (definition, holds))),
        }
    }
    known.facts
}

struct Knowledge<'k, 'a> {
    keys: &'k Keys<'a>,
    facts: Vec<Fact<'a>>,
}

impl<'a> Knowledge<'_, 'a> {
    fn add(&mut self, property: Property, value: &'a Expr<'a>) {
        self.facts.extend(self.keys.of(value).map(|key| (property, key, value)));
    }

    /// `left operator right` is known to hold.
    fn comparison(&mut self, left: &'a Expr<'a>, operator: Operator, right: &'a Expr<'a>) {
        let call = self.as_call(left);
        match (operator, &right.unwrapped().kind) {
            (Operator::NotEqual, ExpressionKind::Null) => self.add(Property::NotNull, left),
            (Operator::NotEqual, ExpressionKind::Text(text)) if text.is_empty() => self.add(Property::WellFormed, left),
            (Operator::NotEqual, ExpressionKind::Tuple(items)) if items.is_empty() => {
                self.add(Property::HasElements, left)
            }
            _ => {}
        }
        let Some(call) = call else { return };
        let is_zero = matches!(right.kind, ExpressionKind::Number("0"));
        match (call.name, &call.arguments[..], operator) {
            ("length", [collection], Operator::Greater | Operator::GreaterOrEqual) => self.not_empty(collection),
            ("length", [collection], Operator::NotEqual) if is_zero => self.not_empty(collection),
            ("length", [collection], Operator::Equal) if !is_zero => self.not_empty(collection),
            ("try" | "lookup", [.., fallback], Operator::NotEqual) if is_same_literal(fallback, right) => {
                self.without_fallback(call, matches!(fallback.kind, ExpressionKind::Null));
            }
            ("try" | "lookup", [.., fallback], Operator::Equal) if !is_same_literal(fallback, right) => {
                self.without_fallback(call, false);
            }
            _ => {}
        }
    }

    /// A call that is known to give `result`.
    fn call(&mut self, call: &'a FunctionCall<'a>, result: bool) {
        match (call.name, &call.arguments[..]) {
            ("can", [attempt]) if result => self.works(attempt),
            ("fileexists", [path]) if result => self.add(Property::WellFormed, path),
            ("contains", [collection, sought]) if result => match self.as_call(collection) {
                Some(FunctionCall { name: "keys", arguments, .. }) => {
                    let key = arguments.first().and_then(|map| self.keys.element(&self.keys.of(map)?, sought));
                    self.facts.extend(key.map(|key| (Property::Exists, key, sought)));
                }
                _ => {
                    let key = self.keys.of(collection).zip(self.keys.of(sought));
                    self.facts
                        .extend(key.map(|(list, item)| (Property::Exists, format!("index({list},{item})"), sought)));
                }
            },
            ("try" | "lookup", [.., Expr { kind: ExpressionKind::Bool(fallback), .. }]) if *fallback != result => {
                self.without_fallback(call, false);
            }
            _ => {}
        }
    }

    /// A call of `try` or `lookup` that is known not to have given its fallback.
    fn without_fallback(&mut self, call: &'a FunctionCall<'a>, is_not_null: bool) {
        match (call.name, &call.arguments[..]) {
            ("try", [attempt, _]) => {
                self.works(attempt);
                if is_not_null {
                    self.add(Property::NotNull, attempt);
                }
            }
            ("lookup", [map, name, _]) => {
                let Some(key) = self.keys.of(map).and_then(|map| self.keys.element(&map, name)) else { return };
                self.facts.push((Property::Exists, key, map));
            }
            _ => {}
        }
    }

    /// An expression that is known to give no error, so all that it needs is there.
    fn works(&mut self, attempt: &'a Expr<'a>) {
        // The steps on the way to the whole are most often attributes of a typed object, which are always there.
        let whole = self.keys.of(attempt);
        let is_telling = |(property, key, _): &Fact| match property {
            Property::NotNull => false,
            Property::Exists => Some(key) == whole.as_ref(),
            Property::HasElements | Property::WellFormed => true,
        };
        self.facts.extend(super::needs::needed(self.keys, attempt).into_iter().filter(is_telling));
    }

    fn not_empty(&mut self, collection: &'a Expr<'a>) {
        self.add(Property::HasElements, collection);
        self.add(Property::WellFormed, collection);
    }

    fn as_call(&self, expr: &'a Expr<'a>) -> Option<&'a FunctionCall<'a>> {
        match &self.keys.local(expr).unwrap_or(expr).unwrapped().kind {
            ExpressionKind::Call(call) => Some(call),
            _ => None,
        }
    }
}

fn is_same_literal(a: &Expr, b: &Expr) -> bool {
    match (&a.kind, &b.kind) {
        (ExpressionKind::Null, ExpressionKind::Null) => true,
        (ExpressionKind::Bool(a), ExpressionKind::Bool(b)) => a == b,
        (ExpressionKind::Number(a), ExpressionKind::Number(b)) => a == b,
        (ExpressionKind::Text(a), ExpressionKind::Text(b)) => a == b,
        _ => false,
    }
}

/// The comparison that holds when this one does not.
fn opposite(operator: Operator) -> Option<Operator> {
    Some(match operator {
        Operator::Equal => Operator::NotEqual,
        Operator::NotEqual => Operator::Equal,
        Operator::Less => Operator::GreaterOrEqual,
        Operator::LessOrEqual => Operator::Greater,
        Operator::Greater => Operator::LessOrEqual,
        Operator::GreaterOrEqual => Operator::Less,
        _ => return None,
    })
}

/// The comparison that means the same with its sides swapped.
fn mirrored(operator: Operator) -> Operator {
    match operator {
        Operator::Less => Operator::Greater,
        Operator::LessOrEqual => Operator::GreaterOrEqual,
        Operator::Greater => Operator::Less,
        Operator::GreaterOrEqual => Operator::LessOrEqual,
        other => other,
    }
}
