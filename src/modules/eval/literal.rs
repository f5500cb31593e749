//! Values in places where an engine allows neither references nor functions, such as a default or a var file.

use std::collections::BTreeMap;
use std::path::Path;

use super::evaluator::Evaluator;
use super::scope::{Budget, Scope};
use super::value::Value;
use crate::modules::hcl::json::{self, PropertyRole};
use crate::modules::hcl::{self, Dialect, Expr};

struct EmptyScope(Budget);

impl<'a> Scope<'a> for EmptyScope {
    fn budget(&mut self) -> &mut Budget {
        &mut self.0
    }

    fn definition(&self, _root: &str, _name: &str) -> Option<&'a Expr<'a>> {
        None
    }

    fn reference(&mut self, _root: &str, _name: Option<&str>) -> Value {
        Value::Failed
    }

    fn has_functions(&self) -> bool {
        false
    }
}

/// The value of an expression that may refer to nothing.
pub fn literal_value(expr: &Expr) -> Value {
    let mut budget = Budget::SMALL;
    budget.allow(2 * expr.span.end.saturating_sub(expr.span.start));
    Evaluator::new(EmptyScope(budget)).evaluate(expr)
}

/// The same, if it is a known null, bool, number or text.
pub fn literal(expr: &Expr) -> Option<Value> {
    Some(literal_value(expr)).filter(Value::is_primitive)
}

/// The variables that a `.tfvars` or `.tfvars.json` file sets. It is `None` if the file does not parse.
pub fn var_file(path: &Path, bytes: &[u8]) -> Option<BTreeMap<String, Value>> {
    let decoded;
    let body = if path.extension().is_some_and(|ending| ending == "json") {
        decoded = json::parse(bytes).ok()?;
        json::body(&decoded, |_, _| PropertyRole::Literal, Dialect::Modern).ok()?
    } else {
        hcl::parse(bytes, Dialect::Modern).ok()?
    };
    Some(body.attributes.iter().map(|variable| (variable.name.to_owned(), literal_value(&variable.value))).collect())
}
