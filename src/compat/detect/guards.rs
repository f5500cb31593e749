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

/// The values that are compared with null, by their paths.
type Guarded<'a> = HashMap<String, &'a Expr<'a>>;

impl<'a> Detector<'a> {
    pub(super) fn logic(&mut self, first: &'a Expr<'a>, rest: &'a [(Operator, Expr<'a>)]) {
        let is_or = matches!(rest.first(), Some((Operator::Or, _)));
        let operands = || std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand));
        let decisive: Vec<bool> = operands().map(|operand| self.may_be(operand, is_or)).collect();
        let deciders = decisive.iter().filter(|decides| **decides).count();
        for (operand, decides) in operands().zip(decisive) {
            let mark = self.uses.mark();
            self.expression(operand);
            if deciders > usize::from(decides) && self.uses.mark() > mark {
                self.uses.soften(mark, &Feature::releases(SHORT_CIRCUIT));
            }
        }
        let guard = if is_or { Operator::Equal } else { Operator::NotEqual };
        let subjects = operands().filter_map(|operand| compared_with_null(operand, guard));
        let guarded: Guarded = subjects.filter_map(|subject| Some((path(subject)?, subject))).collect();
        if !guarded.is_empty() {
            operands().filter_map(|operand| needs_value(operand, &guarded)).for_each(|it| self.null_guard(it, first));
        }
    }

    /// Whether the operand can have `value`, and so make the others needless.
    fn may_be(&self, operand: &'a Expr<'a>, value: bool) -> bool {
        self.constant(operand).map_or_else(|| is_computed(operand), |known| known == Constant::Bool(value))
    }

    fn null_guard(&mut self, subject: &'a Expr<'a>, chain: &Expr) {
        let never_null = match subject.unwrapped().as_reference() {
            Some(("var", [Step::Attribute(name)])) => {
                self.scope.config.variable_setting(name, "nullable") == Some(Constant::Bool(false))
            }
            _ => false,
        };
        let mark = self.uses.mark();
        match self.resolve(subject).map(|value| &value.kind) {
            Some(Kind::Null) => self.note(SHORT_CIRCUIT, "", chain.span),
            None | Some(Kind::Call(_) | Kind::Variable(_)) if !never_null => {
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
