//! Finds the outputs that a module reads from the modules that it calls.

use indexmap::IndexMap;

use super::Object;
use super::address::InstanceKeys;
use crate::modules::hcl::{Block, Body, Expr, ExpressionKind, Step};
use crate::modules::module::{Config, File, Location};

/// The name of a call, the output that is read from it, and where.
type Read<'a> = (&'a str, &'a str, Location);

/// Leaves out what `try` or `can` guards, since a module may use those to serve several releases of its child.
pub fn outputs_read<'a>(config: &Config<'a>, objects: &IndexMap<String, Object>) -> Vec<Read<'a>> {
    let mut reads = Vec::new();
    for file in &config.files {
        let mut finder = Finder { objects, file, bound: Vec::new(), reads: &mut reads };
        for block in file.body.blocks.iter().filter(|block| !matches!(block.name, "moved" | "removed" | "terraform")) {
            let is_import_target = |name: &str| block.name == "import" && name == "to";
            finder.body(&block.body, &|name| !config.is_replaced(block, name) && !is_import_target(name));
        }
    }
    reads
}

struct Finder<'f, 'a> {
    objects: &'f IndexMap<String, Object>,
    file: &'a File<'a>,
    /// The variables of the loops around the current expression, each with the call whose instances it runs over.
    bound: Vec<(&'a str, Option<&'a str>)>,
    reads: &'f mut Vec<Read<'a>>,
}

impl<'a> Finder<'_, 'a> {
    /// `is_used` tells whether the engine works out the argument or the nested blocks of this name.
    fn body(&mut self, body: &'a Body<'a>, is_used: &dyn Fn(&'a str) -> bool) {
        // These two hold addresses, and no engine looks up an output in them.
        let holds_values = |name| !matches!(name, "depends_on" | "ignore_changes");
        for attribute in body.attributes.iter().filter(|it| holds_values(it.name) && is_used(it.name)) {
            self.expression(&attribute.value);
        }
        for block in body.blocks.iter().filter(|block| is_used(block.made())) {
            let outer = self.bound.len();
            self.bound.extend(iterator(block).map(|name| (name, None)));
            self.body(&block.body, &|_| true);
            self.bound.truncate(outer);
        }
    }

    fn expression(&mut self, expr: &'a Expr<'a>) {
        match &expr.kind {
            ExpressionKind::Call(call) if matches!(call.name, "try" | "can") => return,
            ExpressionKind::For(each) => {
                self.expression(&each.collection);
                let outer = self.bound.len();
                let instances = self.instances(&each.collection);
                self.bound.extend(each.names.iter().map(|name| (*name, None)));
                self.bound.extend(each.names.last().map(|value| (*value, instances)));
                for inner in each.key.iter().chain([&each.value]).chain(&each.condition) {
                    self.expression(inner);
                }
                return self.bound.truncate(outer);
            }
            ExpressionKind::Traversal(base, steps) => {
                if let Some((call, output)) = self.output(base, steps) {
                    self.reads.push((call, output, self.file.source.at(expr.span.start)));
                }
            }
            _ => {}
        }
        expr.for_each_child(|child| self.expression(child));
    }

    /// The call and the output that a traversal names.
    fn output(&self, base: &'a Expr<'a>, steps: &'a [Step<'a>]) -> Option<(&'a str, &'a str)> {
        let ExpressionKind::Variable(root) = base.kind else {
            let [Step::Splat | Step::Index(_), output, ..] = steps else { return None };
            return Some((self.instances(base)?, output.name()?));
        };
        if let Some((_, call)) = self.bound.iter().rfind(|(name, _)| *name == root) {
            return Some(((*call)?, steps.first()?.name()?));
        }
        let (call, rest) = steps.split_first().filter(|_| root == "module")?;
        let call = call.name()?;
        let output = match (self.keys(call)?, rest) {
            (InstanceKeys::None | InstanceKeys::Count, [Step::Splat, output, ..]) => output,
            (InstanceKeys::None, [output, ..]) => output,
            (InstanceKeys::Count | InstanceKeys::ForEach, [Step::Index(_), output, ..]) => output,
            (InstanceKeys::ForEach, [Step::Attribute(_), output, ..]) => output,
            _ => return None,
        };
        Some((call, output.name()?))
    }

    /// The call whose instances are the elements of `expr`, as in `module.app` or `values(module.app)`.
    fn instances(&self, expr: &'a Expr<'a>) -> Option<&'a str> {
        let expr = expr.unwrapped();
        if let ExpressionKind::Call(call) = &expr.kind {
            return self.instances(call.arguments.first().filter(|_| call.name == "values")?);
        }
        let ("module", [call]) = expr.as_reference()? else { return None };
        let is_shadowed = self.bound.iter().any(|(name, _)| *name == "module");
        call.name().filter(|call| !is_shadowed && self.keys(call).is_some_and(|keys| keys != InstanceKeys::None))
    }

    fn keys(&self, call: &str) -> Option<InstanceKeys> {
        self.objects.get(&format!("module.{call}")).map(|object| object.keys)
    }
}

/// The variable that a `dynamic` block gives its content.
fn iterator<'a>(block: &'a Block<'a>) -> Option<&'a str> {
    let named = block.body.attribute("iterator").and_then(|iterator| iterator.value.as_reference());
    (block.name == "dynamic").then(|| named.map_or(block.label(0), |(name, _)| name))
}
