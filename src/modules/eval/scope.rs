//! What an evaluator asks of its surroundings, and the limits on its work.

use super::value::Value;
use crate::modules::hcl::{ByteRange, Expr};

/// How deep expressions, local values and files may lead into each other.
const MAX_DEPTH: usize = 100;

/// The names and functions that expressions can see, beyond those of the language.
pub trait Scope<'a> {
    fn budget(&mut self) -> &mut Budget;

    /// The expression behind a reference such as `local.name`. An evaluator works it out only once.
    fn definition(&self, root: &str, name: &str) -> Option<&'a Expr<'a>>;

    /// The value of `root.name` where it has no definition, or of `root` alone.
    fn reference(&mut self, root: &str, name: Option<&str>) -> Value;

    /// Whether functions are worked out. If not, the result of every call is unknown.
    fn has_functions(&self) -> bool {
        true
    }

    /// The result of a function of this scope, or `None` to leave the call to the common functions. It is asked once
    /// for each alternative of the arguments.
    fn call(&mut self, _function: &str, _arguments: &[Value], _span: ByteRange) -> Option<Value> {
        None
    }

    /// Hears that the budget did not allow the expression at `span`.
    fn over_budget(&mut self, _span: ByteRange) {}
}

/// The work that is still allowed: about one step for each expression, item and 64 bytes.
pub struct Budget {
    steps: usize,
    /// How deep the work is nested now.
    pub depth: usize,
}

impl Budget {
    /// Enough for one expression among the many of a module.
    pub const SMALL: Self = Self { steps: 2_000, depth: 0 };
    /// Enough for a whole module or unit.
    pub const LARGE: Self = Self { steps: 1_000_000, depth: 0 };

    /// Adds steps, for work that grows with its input.
    pub fn allow(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    /// Counts work, and tells whether the limits still allow it.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_sub(steps);
        self.steps > 0 && self.depth <= MAX_DEPTH
    }
}
