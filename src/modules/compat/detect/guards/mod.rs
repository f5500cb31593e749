//! `&&` and `||`. Older releases work out every operand, so `x != null && x.size > 1` fails when `x` is null.
//!
//! A guard is a test of a value in one operand, and a use in another operand that fails when the test does. `conditions.rs`
//! finds what an operand establishes, and `needs.rs` what an operand cannot do without. Where the two meet, older releases
//! are suspect. Where an operand can fail but no test is seen to protect it, they are left unjudged.

mod conditions;
mod key;
mod needs;

use foldhash::HashMap;

use super::{FeatureFinder, is_computed};
use crate::modules::compat::Versions;
use crate::modules::compat::feature::Feature;
use crate::modules::eval::Value;
use crate::modules::hcl::{Expr, ExpressionKind, Operator, Step};
use key::Keys;

const SHORT_CIRCUIT: &str = "logical-short-circuit";

/// Something that a test establishes about a value, and that a use may need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Property {
    NotNull,
    /// The attribute, element or result is there to be had.
    Exists,
    HasElements,
    /// The text is of a form that a function can parse.
    WellFormed,
}

/// A property of a value, which goes by its key.
type Fact<'a> = (Property, String, &'a Expr<'a>);

impl<'a> FeatureFinder<'a> {
    pub(super) fn logic(&mut self, first: &'a Expr<'a>, rest: &'a [(Operator, Expr<'a>)]) {
        let is_or = matches!(rest.first(), Some((Operator::Or, _)));
        let operands: Vec<&Expr> = std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand)).collect();
        let start = self.uses.mark();
        // These are the releases on which some operand works and can decide the result, which hides the others' errors.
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
        self.guards(&operands, !is_or);
    }

    /// `holds` is the value that the other operands must have for an operand to matter.
    fn guards(&mut self, operands: &[&'a Expr<'a>], holds: bool) {
        let keys = Keys::new(self.scope.config, !self.bound.contains(&"local"));
        let mut established: HashMap<(Property, String), (usize, &Expr)> = HashMap::default();
        for (index, operand) in operands.iter().enumerate() {
            for (property, key, value) in conditions::established(&keys, operand, holds) {
                established.entry((property, key)).or_insert((index, value));
            }
        }
        for (index, operand) in operands.iter().enumerate() {
            let mut is_judged = false;
            if !established.is_empty() {
                for (property, key, used) in needs::needed(&keys, operand) {
                    let Some((_, tested)) = established.get(&(property, key)).filter(|(tester, _)| *tester != index)
                    else {
                        continue;
                    };
                    is_judged = match property {
                        Property::NotNull => self.null_guard(tested, operands[0]),
                        _ => self.presence_guard(used, operands[0]),
                    };
                    if is_judged {
                        break;
                    }
                }
            }
            if !is_judged
                && index > 0
                && needs::can_fail(operand, !established.is_empty())
                && self.constant(operand).is_none()
            {
                self.note("logical-guard-unjudged", "", operands[0].span);
            }
        }
    }

    /// Whether the operand can have `value`, and so make the others needless.
    fn may_be(&self, operand: &'a Expr<'a>, value: bool) -> bool {
        self.constant(operand).map_or_else(|| is_computed(operand), |known| known == Value::Bool(value))
    }

    /// Judges a use of an element, an attribute or a text that another operand checks for.
    fn presence_guard(&mut self, used: &'a Expr<'a>, chain: &Expr) -> bool {
        let is_written_out = self
            .resolve(used)
            .is_some_and(|value| !matches!(value.kind, ExpressionKind::Call(_) | ExpressionKind::Variable(_)));
        if !is_written_out && !self.is_declared_attribute(used) {
            self.suspect_guard(chain);
        }
        true
    }

    /// Whether the expression is an attribute of a variable of an object type, which always has all its attributes.
    fn is_declared_attribute(&self, used: &'a Expr<'a>) -> bool {
        let Some(("var", [Step::Attribute(name), attribute])) = used.unwrapped().as_reference() else { return false };
        let declared = self.scope.config.argument(("variable", name, ""), "type").map(|(_, it)| &it.value.kind);
        let is_never_null = self.scope.config.variable_setting(name, "default") != Some(Value::Null);
        attribute.name().is_some()
            && is_never_null
            && matches!(declared, Some(ExpressionKind::Call(call)) if call.name == "object")
    }

    /// Judges a use of a value that another operand compares with null. It gives `false` if only a provider could tell.
    fn null_guard(&mut self, subject: &'a Expr<'a>, chain: &Expr) -> bool {
        let config = self.scope.config;
        match subject.unwrapped().as_reference() {
            Some(("var", [Step::Attribute(name)]))
                if config.variable_setting(name, "nullable") == Some(Value::Bool(false)) =>
            {
                return true;
            }
            // Most such guards are on a list of blocks, which is never null.
            Some(("data", _)) => return false,
            Some((root, [Step::Attribute(name), ..])) if !config.parts(("resource", root, name)).is_empty() => {
                return false;
            }
            _ => {}
        }
        match self.resolve(subject).map(|value| &value.kind) {
            Some(ExpressionKind::Null) => self.note(SHORT_CIRCUIT, "", chain.span),
            None | Some(ExpressionKind::Call(_) | ExpressionKind::Variable(_)) => self.suspect_guard(chain),
            Some(_) => {}
        }
        true
    }

    fn suspect_guard(&mut self, chain: &Expr) {
        let mark = self.uses.mark();
        self.note(SHORT_CIRCUIT, "", chain.span);
        self.uses.soften(mark, &Versions::all());
    }
}
