//! Names a value by a text that is the same however the code spells it, so that a test and a use can be matched.

use crate::modules::hcl::{Expr, ExpressionKind, Step};
use crate::modules::module::Config;

/// A larger expression gets no key. The limit also ends a search among local values that refer to each other.
const MAX_PARTS: usize = 32;

/// Makes keys for the expressions of one module.
pub struct Keys<'a> {
    config: &'a Config<'a>,
    /// It is `false` where a loop's variable is named `local`.
    sees_locals: bool,
}

impl<'a> Keys<'a> {
    pub fn new(config: &'a Config<'a>, sees_locals: bool) -> Self {
        Self { config, sees_locals }
    }

    /// The definition of the local value that `expr` is, if it is one.
    pub fn local(&self, expr: &Expr) -> Option<&'a Expr<'a>> {
        match expr.unwrapped().as_reference()? {
            ("local", [name]) if self.sees_locals => self.config.local(name.name()?),
            _ => None,
        }
    }

    /// The key of a reference, a literal, or a call of those.
    pub fn of(&self, expr: &Expr) -> Option<String> {
        let mut left = MAX_PARTS;
        self.key(expr, &mut left)
    }

    /// The key of `base`, then that of each step's result, as far as the steps have keys.
    pub fn along(&self, base: &Expr, steps: &[Step]) -> Vec<String> {
        let mut left = MAX_PARTS;
        self.keys_along(base, steps, &mut left)
    }

    /// The key of an element of a collection.
    pub fn element(&self, collection: &str, index: &Expr) -> Option<String> {
        Some(format!("{collection}[{}]", self.of(index)?))
    }

    fn key(&self, expr: &Expr, left: &mut usize) -> Option<String> {
        *left = left.checked_sub(1)?;
        match &expr.unwrapped().kind {
            ExpressionKind::Variable(name) => Some((*name).to_owned()),
            ExpressionKind::Number(digits) => Some(format!("{digits:?}")),
            ExpressionKind::Text(text) if text.len() <= 200 => Some(format!("{text:?}")),
            ExpressionKind::Traversal(base, steps) => self.keys_along(base, steps, left).into_iter().nth(steps.len()),
            ExpressionKind::Call(call) => {
                let arguments: Option<Vec<String>> = call.arguments.iter().map(|it| self.key(it, left)).collect();
                Some(format!("{}({})", call.name, arguments?.join(",")))
            }
            _ => None,
        }
    }

    fn keys_along(&self, base: &Expr, steps: &[Step], left: &mut usize) -> Vec<String> {
        let mut keys = Vec::from_iter(self.key(base, left));
        for step in steps.iter().take(MAX_PARTS) {
            let Some(last) = keys.last() else { break };
            // A local value that only renames another value has that one's key.
            let renamed =
                step.name().filter(|_| last == "local" && self.sees_locals).and_then(|it| self.config.local(it));
            let next = renamed.and_then(|value| self.key(value, left)).or_else(|| match step {
                Step::Attribute(name) => Some(format!("{last}[{name:?}]")),
                Step::Index(index) => Some(format!("{last}[{}]", self.key(index, left)?)),
                Step::Splat => None,
            });
            let Some(next) = next else { break };
            keys.push(next);
        }
        keys
    }
}
