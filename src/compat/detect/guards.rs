//! `&&` and `||`. Older releases work out every operand, so `x != null && x.size > 1` fails when `x` is null.

use foldhash::HashMap;

use super::{Detector, is_computed};
use crate::compat::Versions;
use crate::compat::feature::Feature;
use crate::hcl::{Constant, Expr, Kind, Operator, Part, Step};

const SHORT_CIRCUIT: &str = "logical-short-circuit";
const MAX_STEPS: usize = 16;
/// These take a null argument, or catch the error that it causes.
const NULL_SAFE: [&str; 20] = [
    "can",
    "try",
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

/// The values that an operand checks, by their paths.
type Guarded<'a> = HashMap<String, &'a Expr<'a>>;

impl<'a> Detector<'a> {
    pub(super) fn logic(&mut self, first: &'a Expr<'a>, rest: &'a [(Operator, Expr<'a>)]) {
        let is_or = matches!(rest.first(), Some((Operator::Or, _)));
        let operands: Vec<&Expr> = std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand)).collect();
        let start = self.uses.mark();
        // The releases on which some operand works and can decide the result, which hides the others' errors.
        let mut decided = Vec::new();
        for operand in &operands {
            let mark = self.uses.mark();
            self.expression(operand);
            if self.may_be(operand, is_or) {
                decided.push(self.uses.failing_values(mark).complement());
            }
        }
        if self.uses.mark() > start {
            self.uses.soften(start, &Versions::from_iter(decided).and(&Feature::releases(SHORT_CIRCUIT)));
        }

        let guard = if is_or { Operator::Equal } else { Operator::NotEqual };
        let subjects = operands.iter().filter_map(|operand| compared_with_null(operand, guard));
        let guarded: Guarded = subjects.filter_map(|subject| Some((path(subject)?, subject))).collect();
        if !guarded.is_empty() {
            operands.iter().filter_map(|it| needs_value(it, &guarded)).for_each(|it| self.null_guard(it, first));
        }
        let checked: Guarded = operands.iter().filter_map(|operand| checked_to_exist(operand, is_or)).collect();
        if !checked.is_empty() {
            operands.iter().filter_map(|it| reads(it, &checked)).for_each(|it| self.existence_guard(it, first));
        }
    }

    /// `reference` reads an element or an attribute that another operand checks for.
    fn existence_guard(&mut self, reference: &'a Expr<'a>, chain: &Expr) {
        if self.resolve(reference).is_none() {
            let mark = self.uses.mark();
            self.note(SHORT_CIRCUIT, "", chain.span);
            self.uses.soften(mark, &Versions::all());
        }
    }

    /// Whether the operand can have `value`, and so make the others needless.
    fn may_be(&self, operand: &'a Expr<'a>, value: bool) -> bool {
        self.constant(operand).map_or_else(|| is_computed(operand), |known| known == Constant::Bool(value))
    }

    fn null_guard(&mut self, subject: &'a Expr<'a>, chain: &Expr) {
        let is_safe = match subject.unwrapped().as_reference() {
            Some(("var", [Step::Attribute(name)])) => {
                self.scope.config.variable_setting(name, "nullable") == Some(Constant::Bool(false))
            }
            // Only the provider knows. Most such guards are on a list of blocks, which is never null.
            Some(("data", _)) => true,
            Some((root, [Step::Attribute(name), ..])) => !self.scope.config.parts(("resource", root, name)).is_empty(),
            _ => false,
        };
        let mark = self.uses.mark();
        match self.resolve(subject).map(|value| &value.kind) {
            Some(Kind::Null) => self.note(SHORT_CIRCUIT, "", chain.span),
            None | Some(Kind::Call(_) | Kind::Variable(_)) if !is_safe => {
                self.note(SHORT_CIRCUIT, "", chain.span);
                self.uses.soften(mark, &Versions::all());
            }
            _ => {}
        }
    }
}

fn compared_with_null<'a>(operand: &'a Expr<'a>, wanted: Operator) -> Option<&'a Expr<'a>> {
    match &operand.unwrapped().kind {
        Kind::Chain(left, rest) => match &rest[..] {
            [(operator, right)] if *operator == wanted => match (&left.kind, &right.kind) {
                (_, Kind::Null) => Some(left),
                (Kind::Null, _) => Some(right),
                _ => None,
            },
            _ => None,
        },
        Kind::Not(inner) => {
            compared_with_null(inner, if wanted == Operator::Equal { Operator::NotEqual } else { Operator::Equal })
        }
        _ => None,
    }
}

/// What `can(x.a)` or `length(x) > 0` shows to be there, or in an `||` their opposites.
fn checked_to_exist<'a>(operand: &'a Expr<'a>, is_or: bool) -> Option<(String, &'a Expr<'a>)> {
    let argument = |expr: &'a Expr<'a>, function: &str| match &expr.unwrapped().kind {
        Kind::Call(call) if call.name == function => call.arguments.first(),
        _ => None,
    };
    match &operand.unwrapped().kind {
        Kind::Not(inner) => checked_to_exist(inner, !is_or),
        Kind::Chain(left, rest) => match (&rest[..], is_or) {
            ([(Operator::Greater | Operator::NotEqual, zero)], false) | ([(Operator::Equal, zero)], true)
                if matches!(zero.kind, Kind::Number("0")) =>
            {
                argument(left, "length").and_then(|list| Some((format!("{}.0", path(list)?), list)))
            }
            _ => None,
        },
        _ => argument(operand, "can").filter(|_| !is_or).and_then(|value| Some((path(value)?, value))),
    }
}

/// A reference in `expr` that fails unless one of the checked paths is there.
fn reads<'a>(expr: &'a Expr<'a>, checked: &Guarded) -> Option<&'a Expr<'a>> {
    match (&expr.kind, expr.as_reference()) {
        (Kind::Call(call), _) if matches!(call.name, "try" | "can") => None,
        (Kind::Conditional(parts), _) => reads(&parts[0], checked),
        (_, Some((root, steps))) => {
            let mut paths = (1..=steps.len().min(MAX_STEPS)).filter_map(|length| path_of(root, &steps[..length]));
            paths.any(|path| checked.contains_key(&path)).then_some(expr)
        }
        _ => {
            let mut found = None;
            expr.for_each_child(|child| found = found.or_else(|| reads(child, checked)));
            found
        }
    }
}

/// A reference as text that is the same however it is spelt.
fn path(expr: &Expr) -> Option<String> {
    let (root, steps) = expr.unwrapped().as_reference()?;
    path_of(root, steps)
}

fn path_of(root: &str, steps: &[Step]) -> Option<String> {
    if steps.len() > MAX_STEPS {
        return None;
    }
    steps.iter().try_fold(root.to_owned(), |start, step| match step {
        Step::Index(Expr { kind: Kind::Number(index), .. }) => Some(format!("{start}.{index}")),
        Step::Index(key) if key.as_text().is_none() => Some(format!("{start}[{}]", path(key)?)),
        _ => Some(format!("{start}.{}", step.name()?)),
    })
}

/// A guarded value that `expr` cannot do without.
fn needs_value<'a>(expr: &'a Expr<'a>, guarded: &Guarded<'a>) -> Option<&'a Expr<'a>> {
    let itself = |expr: &Expr| guarded.get(&path(expr)?).copied();
    let direct = match &expr.kind {
        Kind::Call(call) if matches!(call.name, "try" | "can") => return None,
        Kind::Call(call) if NULL_SAFE.contains(&call.name) => None,
        Kind::Call(call) if call.name == "lookup" => call.arguments.iter().take(2).find_map(itself),
        Kind::Call(call) => call.arguments.iter().find_map(itself),
        Kind::Conditional(parts) => return itself(&parts[0]).or_else(|| needs_value(&parts[0], guarded)),
        Kind::For(each) => return itself(&each.collection).or_else(|| needs_value(&each.collection, guarded)),
        Kind::Not(inner) | Kind::Negative(inner) => itself(inner),
        Kind::Chain(_, rest) if matches!(rest.first(), Some((Operator::Equal | Operator::NotEqual, _))) => None,
        Kind::Chain(first, rest) => itself(first).or_else(|| rest.iter().find_map(|(_, operand)| itself(operand))),
        Kind::Template(parts) if parts.len() > 1 => parts.iter().find_map(|part| match part {
            Part::Interpolation(inner) => itself(inner),
            _ => None,
        }),
        // A splat makes an empty list of null.
        _ => expr.as_reference().and_then(|(root, steps)| {
            let taken = (0..steps.len().min(MAX_STEPS)).filter(|index| !matches!(steps[*index], Step::Splat));
            taken.filter_map(|index| path_of(root, &steps[..index])).find_map(|path| guarded.get(&path).copied())
        }),
    };
    let mut found = direct;
    expr.for_each_child(|child| found = found.or_else(|| needs_value(child, guarded)));
    found
}
