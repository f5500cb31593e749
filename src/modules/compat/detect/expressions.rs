//! Expressions: references, loops, and branches that may not be taken.

use super::{FeatureFinder, Origin, address};
use crate::basics::prose;
use crate::modules::compat::feature::Feature;
use crate::modules::compat::{Cause, CauseKind, Versions};
use crate::modules::eval::Value;
use crate::modules::hcl::{ByteRange, Expr, ExpressionKind, For, Operator, Step};

/// Past so many references to what an engine does not see, more findings tell nothing new.
const MAX_UNDECLARED: usize = 20;

/// Whether an engine gets to work out some code.
#[derive(Clone, Copy)]
pub(super) enum Evaluation {
    Always,
    Sometimes,
    Never,
}

/// Whether an object's key has a dot but no quotes, as in `t2.micro = 1`. HCL 1 takes that as text.
pub(super) fn is_dotted_key(key: &Expr) -> bool {
    matches!(key.as_reference(), Some((_, [_, ..])))
}

impl<'a> FeatureFinder<'a> {
    pub(super) fn expression(&mut self, expr: &'a Expr<'a>) {
        match &expr.kind {
            ExpressionKind::Call(call) => self.call(call, expr.span),
            ExpressionKind::For(each) => self.for_loop(each),
            ExpressionKind::Conditional(parts) => self.conditional(parts),
            ExpressionKind::Chain(first, rest) if matches!(rest.first(), Some((Operator::And | Operator::Or, _))) => {
                self.logic(first, rest);
            }
            ExpressionKind::Object(entries) if self.is_legacy => {
                for (key, value) in entries {
                    if is_dotted_key(key) {
                        self.note("legacy-dotted-key", "", key.span);
                    } else {
                        self.expression(key);
                    }
                    self.expression(value);
                }
            }
            _ => {
                if let Some((root, steps @ [_, ..])) = expr.as_reference() {
                    self.reference(root, steps, expr.span);
                }
                expr.for_each_child(|child| self.expression(child));
            }
        }
    }

    /// What `expr` comes down to through local values, unless a loop's variable hides them.
    pub(super) fn resolve(&self, expr: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        self.scope.config.resolve(expr).filter(|_| !self.bound.contains(&"local"))
    }

    pub(super) fn constant(&self, expr: &'a Expr<'a>) -> Option<Value> {
        self.scope.config.constant(expr).filter(|_| !self.bound.contains(&"local"))
    }

    fn for_loop(&mut self, each: &'a For<'a>) {
        self.expression(&each.collection);
        let (mark, bound, rounds) = (self.uses.mark(), self.bound.len(), self.rounds(&each.collection));
        self.bound.extend(&each.names);
        if let Some(condition) = &each.condition {
            self.expression(condition);
        }
        let filtered = self.uses.mark();
        if let Some(key) = &each.key {
            self.expression(key);
        }
        self.expression(&each.value);
        // A filter on the items is taken to let some through.
        let is_on_items = |condition: &Expr| {
            condition.contains(&|inner| inner.as_reference().is_some_and(|(root, _)| each.names.contains(&root)))
        };
        if let Some(switch) = each.condition.as_ref().filter(|it| self.uses.mark() > filtered && !is_on_items(it)) {
            self.reached(filtered, self.when(switch, true));
        }
        self.bound.truncate(bound);
        self.reached(mark, rounds);
    }

    /// Whether a loop over `collection` runs at all. A collection that comes from an input is taken to have items.
    pub(super) fn rounds(&self, collection: &'a Expr<'a>) -> Evaluation {
        let is_empty = |expr: &'a Expr<'a>| match self.resolve(expr).map(|it| &it.kind) {
            Some(ExpressionKind::Tuple(items)) => items.is_empty(),
            Some(ExpressionKind::Object(entries)) => entries.is_empty(),
            Some(ExpressionKind::Call(call)) if matches!(call.name, "tolist" | "tomap" | "toset") => {
                matches!(&call.arguments[..], [Expr { kind: ExpressionKind::Tuple(items), .. }] if items.is_empty())
            }
            _ => false,
        };
        match &collection.unwrapped().kind {
            _ if is_empty(collection) => Evaluation::Never,
            ExpressionKind::Conditional(parts) if is_empty(&parts[2]) => self.when(&parts[0], true),
            ExpressionKind::Conditional(parts) if is_empty(&parts[1]) => self.when(&parts[0], false),
            _ => Evaluation::Always,
        }
    }

    /// An engine reports the errors of only the result that it takes.
    fn conditional(&mut self, [condition, then, otherwise]: &'a [Expr<'a>; 3]) {
        self.expression(condition);
        for (result, taken_if) in [(then, true), (otherwise, false)] {
            let mark = self.uses.mark();
            self.expression(result);
            if self.uses.mark() > mark {
                self.reached(mark, self.when(condition, taken_if));
            }
        }
    }

    fn when(&self, condition: &'a Expr<'a>, wanted: bool) -> Evaluation {
        match self.constant(condition) {
            Some(Value::Bool(value)) if value == wanted => Evaluation::Always,
            Some(Value::Bool(_)) => Evaluation::Never,
            _ => Evaluation::Sometimes,
        }
    }

    /// Applies to the code that was walked since `mark`.
    pub(super) fn reached(&mut self, mark: usize, reach: Evaluation) {
        match reach {
            Evaluation::Always => {}
            Evaluation::Sometimes => self.uses.soften(mark, &Versions::all()),
            Evaluation::Never => self.uses.drop_values(mark),
        }
    }

    fn reference(&mut self, root: &'a str, steps: &'a [Step<'a>], span: ByteRange) {
        if self.origin == Origin::Template || self.bound.contains(&root) {
            return;
        }
        let name = |index: usize| steps.get(index).and_then(Step::name).unwrap_or_default();
        if let Some(feature) = Feature::reference(root, name(0)) {
            self.record(feature, &address((root, name(0), "")), span);
        }
        let (target, rest) = match root {
            "data" | "ephemeral" => ((root, name(0), name(1)), steps.get(2..).unwrap_or_default()),
            _ => ((root, name(0), ""), steps.get(1..).unwrap_or_default()),
        };
        match (root, rest) {
            ("module", [Step::Attribute(output), ..] | [Step::Index(_) | Step::Splat, Step::Attribute(output), ..]) => {
                self.found.outputs_read.entry(name(0)).or_default().insert(output);
            }
            ("var" | "local", [Step::Attribute(_) | Step::Splat, ..]) if self.is_legacy => {
                self.note("object-reference", "", span);
            }
            ("var" | "local" | "count" | "path" | "self" | "terraform", _) => {}
            (_, []) if self.is_legacy => self.note("object-reference", "", span),
            (_, [Step::Attribute("count"), ..]) => {
                let header = if root == "data" { target } else { ("resource", root, name(0)) };
                if !self.scope.config.parts(header).is_empty() {
                    self.note("legacy-resource-count-attribute", "", span);
                }
            }
            _ => {}
        }
        if !self.scope.undeclared.is_empty() {
            self.undeclared(&address(target), span);
        }
    }

    fn undeclared(&mut self, address: &str, span: ByteRange) {
        let Some(releases) = self.scope.undeclared.get(address).map(|it| it.and(self.scope.releases)) else { return };
        let why = format!("refers to {}, which only another engine's files declare", prose::code(address));
        let causes = &mut self.found.causes;
        if !releases.is_empty() && causes.len() < MAX_UNDECLARED && causes.iter().all(|it| it.description() != why) {
            causes.push(Cause::certain(CauseKind::Mistake(why), self.source.at(span.start), &releases));
        }
    }
}
