//! Follows a reference to the code that it stands for, for callers that ask how a value is written.

use super::evaluator::Evaluator;
use super::scope::Scope;
use crate::modules::hcl::{Expr, ExpressionKind, Step};

/// How many entries of an object are searched for a key.
const MAX_ENTRIES: usize = 400;

impl<'a, S: Scope<'a>> Evaluator<'a, S> {
    /// What `expr` comes down to once definitions, known steps and known conditions are followed.
    pub fn resolve(&mut self, expr: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        if !self.afford(1, expr.span) {
            return None;
        }
        self.scope.budget().depth += 1;
        let resolved = self.follow(expr.unwrapped());
        self.scope.budget().depth -= 1;
        resolved
    }

    fn follow(&mut self, expr: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        match &expr.kind {
            ExpressionKind::Conditional(parts) => {
                let holds = self.evaluate(&parts[0]).parsed()?;
                self.resolve(&parts[if holds { 1 } else { 2 }])
            }
            ExpressionKind::Traversal(base, steps) => {
                let (base, steps) = match (&base.kind, steps.split_first()?) {
                    (ExpressionKind::Variable(root), (first, rest)) => {
                        (self.scope.definition(root, first.name()?)?, rest)
                    }
                    _ => (&**base, &steps[..]),
                };
                steps.iter().try_fold(self.resolve(base)?, |value, step| self.part(value, step))
            }
            _ => Some(expr),
        }
    }

    fn part(&mut self, value: &'a Expr<'a>, step: &'a Step<'a>) -> Option<&'a Expr<'a>> {
        let name = match step {
            Step::Attribute(name) => (*name).to_owned(),
            Step::Index(key) => self.evaluate(key).into_text()?,
            Step::Splat => return None,
        };
        let part = match &value.kind {
            ExpressionKind::Tuple(items) => items.get(name.parse::<usize>().ok()?)?,
            ExpressionKind::Object(entries) => {
                &entries.iter().rev().take(MAX_ENTRIES).find(|(key, _)| key.as_text() == Some(&name))?.1
            }
            _ => return None,
        };
        self.resolve(part)
    }
}
