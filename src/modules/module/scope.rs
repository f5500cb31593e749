//! What the expressions of a module can see, and the questions that are asked of their values.

use std::collections::BTreeMap;

use super::Config;
use crate::basics::file::tidy;
use crate::modules::eval::{Budget, Evaluator, Scope, Value};
use crate::modules::hcl::{ByteRange, Expr};

/// The value of `path.module`: the module's folder, spelt so that it differs from a path that anyone would write.
pub const MODULE_PATH: &str = "././.";
/// The value of `path.cwd`: the folder where the engine runs, spelt in the same way.
const ENGINE_PATH: &str = ".//.";

/// The functions that pass a text on whole. Any other would make something false of the two spellings above.
const KEEP_TEXT: [&str; 5] = ["coalesce", "format", "join", "lookup", "tostring"];

/// A module's local values and paths. Any other name is unknown until it is given a value.
pub struct ModuleScope<'c, 'a> {
    config: &'c Config<'a>,
    /// By reference, such as `var.region`, `each.key` or `terraform.workspace`.
    given: BTreeMap<String, Value>,
    /// Whether a variable that is not given has its default.
    takes_defaults: bool,
    has_functions: bool,
    budget: Budget,
}

impl<'c, 'a> ModuleScope<'c, 'a> {
    pub fn new(config: &'c Config<'a>, budget: Budget) -> Self {
        Self { config, given: BTreeMap::new(), takes_defaults: false, has_functions: true, budget }
    }

    /// Gives a reference such as `var.region` or `terraform.workspace` a value.
    pub fn give(&mut self, reference: String, value: Value) {
        self.given.insert(reference, value);
    }

    /// Lets each variable that is not given have its default.
    pub fn with_defaults(self) -> Self {
        Self { takes_defaults: true, ..self }
    }
}

impl<'a> Scope<'a> for ModuleScope<'_, 'a> {
    fn budget(&mut self) -> &mut Budget {
        &mut self.budget
    }

    fn definition(&self, root: &str, name: &str) -> Option<&'a Expr<'a>> {
        match root {
            "local" => self.config.local(name),
            "var" if self.takes_defaults && !self.given.contains_key(&format!("var.{name}")) => {
                self.config.default_of(name)
            }
            _ => None,
        }
    }

    fn reference(&mut self, root: &str, name: Option<&str>) -> Value {
        let Some(name) = name else { return Value::Unknown };
        match (self.given.get(&format!("{root}.{name}")), root, name) {
            (Some(value), ..) => value.clone(),
            (None, "path", "module") => Value::text(MODULE_PATH),
            (None, "path", "root") => Value::text("."),
            (None, "path", "cwd") => Value::text(ENGINE_PATH),
            _ => Value::Unknown,
        }
    }

    fn has_functions(&self) -> bool {
        self.has_functions
    }

    fn call(&mut self, function: &str, arguments: &[Value], _span: ByteRange) -> Option<Value> {
        let is_spelt = |text: &str| text.contains(MODULE_PATH) || text.contains(ENGINE_PATH);
        match (function, arguments) {
            ("abspath", [path]) => Some(match path.start() {
                Some(start) if start.starts_with('/') || is_spelt(start) => path.clone(),
                Some(_) => {
                    let joined = Value::join(&[self.reference("path", Some("cwd")), Value::text("/"), path.clone()]);
                    let real = joined.as_text().filter(|text| !is_spelt(text)).map(|text| tidy(text.as_ref()));
                    real.map_or(joined, |path| Value::text(path.to_string_lossy()))
                }
                None => Value::Unknown,
            }),
            // The name of the home folder is not known, only that the path starts there.
            ("pathexpand", [path]) if path.start().is_some_and(|start| start.starts_with('~')) => {
                Some(Value::join(&[Value::text("/"), Value::Unknown]))
            }
            ("pathexpand", [path]) => Some(path.clone()),
            _ if KEEP_TEXT.contains(&function) => None,
            _ => arguments.iter().filter_map(Value::as_text).any(is_spelt).then_some(Value::Unknown),
        }
    }
}

impl<'a> Config<'a> {
    /// What `expr` comes down to through local values.
    pub fn resolve(&self, expr: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        self.without_functions().resolve(expr)
    }

    /// The null, bool, number or text that `expr` is under every release, whatever the inputs are.
    pub fn constant(&self, expr: &'a Expr<'a>) -> Option<Value> {
        // Resolving first spares the work on a large local value of which only one part is used.
        let value = self.without_functions().evaluate(self.resolve(expr).unwrap_or(expr));
        Some(value).filter(Value::is_primitive)
    }

    /// The text of `expr`, if no input can change it.
    pub fn fixed_text(&self, expr: &'a Expr<'a>) -> Option<String> {
        self.fixed_value(self.resolve(expr).unwrap_or(expr)).into_text()
    }

    /// The value of `expr`, which is unknown as far as an input can change it.
    pub fn fixed_value(&self, expr: &'a Expr<'a>) -> Value {
        Evaluator::new(ModuleScope::new(self, Budget::SMALL)).evaluate(expr)
    }

    /// The value of `expr` when each variable has its default.
    pub fn default_value(&self, expr: &'a Expr<'a>) -> Value {
        let expr = self.resolve(expr).unwrap_or(expr);
        Evaluator::new(ModuleScope::new(self, Budget::SMALL).with_defaults()).evaluate(expr)
    }

    /// Which functions there are, and what they accept, depends on the release.
    fn without_functions(&self) -> Evaluator<'a, ModuleScope<'_, 'a>> {
        Evaluator::new(ModuleScope { has_functions: false, ..ModuleScope::new(self, Budget::SMALL) })
    }
}
