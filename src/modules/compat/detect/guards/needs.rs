//! What an expression cannot do without.

use super::key::Keys;
use super::{Fact, Property};
use crate::modules::hcl::{Expr, ExpressionKind, FunctionCall, Operator, Step, TemplatePart};

/// These functions take a null argument.
const NULL_SAFE: [&str; 18] = [
    "coalesce",
    "coalescelist",
    "merge",
    "jsonencode",
    "yamlencode",
    "format",
    "formatlist",
    "sensitive",
    "nonsensitive",
    "issensitive",
    "ephemeralasnull",
    "convert",
    "tobool",
    "tolist",
    "tomap",
    "tonumber",
    "toset",
    "tostring",
];

/// These functions fail on a text of the wrong form. Each comes with the position of that argument.
const PARSERS: [(&str, usize); 18] = [
    ("base64decode", 0),
    ("cidrhost", 0),
    ("cidrnetmask", 0),
    ("cidrsubnet", 0),
    ("cidrsubnets", 0),
    ("csvdecode", 0),
    ("file", 0),
    ("filebase64", 0),
    ("formatdate", 1),
    ("jsondecode", 0),
    ("parseint", 0),
    ("regex", 1),
    ("templatefile", 0),
    ("timeadd", 0),
    ("timecmp", 0),
    ("tobool", 0),
    ("tonumber", 0),
    ("yamldecode", 0),
];

/// These functions fail on an empty collection, or on one that lacks what they seek.
const PICKERS: [&str; 5] = ["element", "index", "slice", "sum", "one"];

/// The facts that `expr` needs whatever its conditions come to. Each comes with the expression that fails without it.
pub fn needed<'a>(keys: &Keys<'a>, expr: &'a Expr<'a>) -> Vec<Fact<'a>> {
    let mut needs = Needs { keys, facts: Vec::new() };
    needs.expression(expr);
    needs.facts
}

/// Whether some input could make `expr` fail, other than by a null that nothing tests for.
/// `has_tests` says that the operands beside it test some value, and so may protect an attribute.
pub fn can_fail(expr: &Expr, has_tests: bool) -> bool {
    let fails_itself = match &expr.kind {
        ExpressionKind::Call(call) if matches!(call.name, "try" | "can") => return false,
        ExpressionKind::Call(call) => {
            let is_parser = PARSERS.iter().any(|(name, _)| *name == call.name);
            is_parser
                || PICKERS.contains(&call.name)
                || (call.name == "lookup" && call.arguments.len() == 2)
                || has_tests
        }
        // The first step of a reference only names the variable or the local value.
        ExpressionKind::Traversal(_, steps) => {
            steps.len() > 1 || steps.iter().any(|step| matches!(step, Step::Index(_)))
        }
        ExpressionKind::For(_) => has_tests,
        ExpressionKind::Chain(_, rest) => has_tests && !is_equality_or_logic(rest),
        _ => false,
    };
    let mut fails = fails_itself;
    expr.for_each_child(|child| fails = fails || can_fail(child, has_tests));
    fails
}

fn is_equality_or_logic(rest: &[(Operator, Expr)]) -> bool {
    matches!(rest.first(), Some((Operator::Equal | Operator::NotEqual | Operator::And | Operator::Or, _)))
}

struct Needs<'k, 'a> {
    keys: &'k Keys<'a>,
    facts: Vec<Fact<'a>>,
}

impl<'a> Needs<'_, 'a> {
    fn add(&mut self, property: Property, value: &'a Expr<'a>, user: &'a Expr<'a>) {
        self.facts.extend(self.keys.of(value).map(|key| (property, key, user)));
    }

    fn not_null(&mut self, values: impl IntoIterator<Item = &'a Expr<'a>>) {
        for value in values {
            self.add(Property::NotNull, value, value);
        }
    }

    fn expression(&mut self, expr: &'a Expr<'a>) {
        match &expr.kind {
            ExpressionKind::Call(call) if matches!(call.name, "try" | "can") => return,
            ExpressionKind::Call(call) => self.call(call, expr),
            // Only the condition or the collection is sure to be worked out.
            ExpressionKind::Conditional(parts) => {
                self.not_null([&parts[0]]);
                return self.expression(&parts[0]);
            }
            ExpressionKind::For(each) => {
                self.not_null([&each.collection]);
                return self.expression(&each.collection);
            }
            ExpressionKind::Not(inner) | ExpressionKind::Negative(inner) => self.not_null([&**inner]),
            ExpressionKind::Chain(_, rest)
                if matches!(rest.first(), Some((Operator::Equal | Operator::NotEqual, _))) => {}
            ExpressionKind::Chain(first, rest) => {
                self.not_null(rest.iter().map(|(_, operand)| operand).chain([&**first]))
            }
            ExpressionKind::Template(parts) if parts.len() > 1 => {
                self.not_null(parts.iter().filter_map(|part| match part {
                    TemplatePart::Interpolation(inner) => Some(inner),
                    _ => None,
                }))
            }
            ExpressionKind::Traversal(base, steps) => self.traversal(base, steps, expr),
            _ => {}
        }
        expr.for_each_child(|child| self.expression(child));
    }

    fn call(&mut self, call: &'a FunctionCall<'a>, expr: &'a Expr<'a>) {
        match (call.name, &call.arguments[..]) {
            ("lookup", [map, name, fallback @ ..]) => {
                self.not_null([map, name]);
                let key = self.keys.of(map).and_then(|map| self.keys.element(&map, name));
                self.facts.extend(key.filter(|_| fallback.is_empty()).map(|key| (Property::Exists, key, expr)));
            }
            (name, arguments) if !NULL_SAFE.contains(&name) => self.not_null(arguments),
            _ => {}
        }
        match (call.name, call.arguments.first()) {
            ("index", _) => self.add(Property::Exists, expr, expr),
            ("element" | "sum", Some(collection)) => self.add(Property::HasElements, collection, expr),
            _ => {}
        }
        let parsed = PARSERS.iter().find(|(name, _)| *name == call.name).and_then(|(_, at)| call.arguments.get(*at));
        if let Some(text) = parsed {
            self.add(Property::WellFormed, text, expr);
        }
    }

    fn traversal(&mut self, base: &'a Expr<'a>, steps: &'a [Step<'a>], expr: &'a Expr<'a>) {
        let keys = self.keys.along(base, steps);
        // `var.name` and `local.name` are always there.
        let named =
            usize::from(matches!(base.kind, ExpressionKind::Variable("var" | "local" | "each" | "count" | "module")));
        for (position, (step, key)) in steps.iter().zip(&keys).enumerate().skip(named) {
            // A splat makes an empty list of null.
            if matches!(step, Step::Splat) {
                break;
            }
            self.facts.push((Property::NotNull, key.clone(), expr));
            self.facts.extend(keys.get(position + 1).map(|result| (Property::Exists, result.clone(), expr)));
            if let Step::Index(index) = step {
                self.not_null([index]);
                if index.as_text().is_none() {
                    self.facts.push((Property::HasElements, key.clone(), expr));
                }
            }
        }
        // Only a text with the separator in it has a second part.
        if let (ExpressionKind::Call(call), Some(Step::Index(index))) = (&base.kind, steps.first())
            && let ("split", [_, text]) = (call.name, &call.arguments[..])
            && !matches!(index.kind, ExpressionKind::Number("0"))
        {
            self.add(Property::WellFormed, text, expr);
        }
    }
}
