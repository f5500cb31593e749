//! Finds the attributes that expressions read or `ignore_changes` names, and the provider functions that they call.
//!
//! `try()` and `can()` hide less than it seems. An engine checks a reference against the schema before it evaluates
//! anything, as far as the reference has only names and literal keys. So `try(aws_eip.a[0].arn, null)` fails on a
//! release without `arn`, and `try(aws_eip.a[*].arn, null)` does not.

use foldhash::HashMap;

use super::construct::{Acceptance, SchemaUse};
use super::schema::Schema;
use super::shape::TypeShape;
use super::{Construct, Recording};
use crate::modules::hcl::{Attribute, Block, ByteRange, Expr, ExpressionKind, For, FunctionCall, Step};
use crate::modules::module::{Config, File};

/// A module's resources of recorded types, by the kind, type and name in their header.
pub type Resources<'a> = HashMap<(&'a str, &'a str, &'a str), KnownResource<'a>>;

/// A resource, data source or ephemeral resource whose type the table has.
pub struct KnownResource<'a> {
    pub recording: &'static Recording,
    pub schema: Schema,
    /// The type as a reference spells it, such as `data` and `aws_eip`.
    pub path: Vec<&'a str>,
    pub instances: Instances,
}

/// Whether a reference to a resource is one object, or a collection because of `count` or `for_each`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Instances {
    One,
    Many,
}

/// Walks the expressions of one file.
struct Finder<'a, 'r> {
    file: &'a File<'a>,
    resources: &'r Resources<'a>,
    /// The recorded providers that can offer functions, by local name.
    providers: &'r HashMap<&'a str, &'static Recording>,
    /// The names that loops and blocks define, innermost last, each with the resource that it is an instance of.
    bound: Vec<(&'a str, Option<&'r KnownResource<'a>>)>,
    /// Whether an error in evaluating the current expression may be caught or avoided.
    is_guarded: bool,
    found: &'r mut Vec<(&'static Recording, Construct)>,
}

pub fn all<'a>(
    config: &'a Config<'a>,
    resources: &Resources<'a>,
    providers: &HashMap<&'a str, &'static Recording>,
) -> Vec<(&'static Recording, Construct)> {
    let mut found = Vec::new();
    if resources.is_empty() && providers.is_empty() {
        return found;
    }
    for file in &config.files {
        let mut finder = Finder { file, resources, providers, bound: Vec::new(), is_guarded: false, found: &mut found };
        for block in file.body.blocks.iter().filter(|block| !matches!(block.name, "terraform" | "moved" | "removed")) {
            finder.top_block(block, &|name| !config.is_replaced(block, name));
        }
    }
    found
}

impl<'a, 'r> Finder<'a, 'r> {
    /// `holds` tells whether an argument or a nested block is left in place by override files.
    fn top_block(&mut self, block: &'a Block<'a>, holds: &dyn Fn(&'a str) -> bool) {
        let itself = self.resources.get(&(block.name, block.label(0), block.label(1)));
        let for_each = block.body.attribute("for_each").filter(|_| holds("for_each"));
        self.bound.clear();
        self.bound.push(("self", itself));
        self.bound.push(("each", for_each.and_then(|for_each| self.collection(&for_each.value))));
        for attribute in block.body.attributes.iter().filter(|attribute| holds(attribute.name)) {
            self.expression(&attribute.value);
        }
        for nested in block.body.blocks.iter().filter(|nested| holds(nested.made())) {
            self.nested_block(nested);
            if let ("lifecycle", Some(resource)) = (nested.name, itself) {
                self.ignore_changes(resource, nested.body.attribute("ignore_changes"));
            }
        }
    }

    fn nested_block(&mut self, block: &'a Block<'a>) {
        block.body.attributes.iter().for_each(|attribute| self.expression(&attribute.value));
        block.body.blocks.iter().for_each(|nested| self.nested_block(nested));
    }

    fn ignore_changes(&mut self, resource: &KnownResource<'a>, list: Option<&'a Attribute<'a>>) {
        let Some(ExpressionKind::Tuple(entries)) = list.map(|list| &list.value.kind) else { return };
        for entry in entries {
            let names: Vec<&str> = match (entry.as_reference(), entry.as_text()) {
                (Some((first, steps)), _) => {
                    std::iter::once(first).chain(steps.iter().filter_map(Step::name)).collect()
                }
                // JSON and old code put each path in quotes.
                (None, Some(text)) => {
                    let is_name = |part: &&str| part.starts_with(|c: char| c.is_ascii_alphabetic());
                    text.split(['.', '[', ']', '"']).filter(is_name).collect()
                }
                (None, None) => continue,
            };
            self.follow(resource, names.into_iter().map(|name| (name, None)), SchemaUse::Ignores, entry.span);
        }
    }

    fn expression(&mut self, expr: &'a Expr<'a>) {
        let was_guarded = self.is_guarded;
        match &expr.kind {
            ExpressionKind::For(each) => return self.loop_over(expr, each),
            ExpressionKind::Traversal(..) => self.reference(expr),
            ExpressionKind::Call(call) if is_guard(expr) && call.namespace.is_empty() => self.is_guarded = true,
            ExpressionKind::Call(call) => self.function(call, expr.span),
            ExpressionKind::Conditional(parts) => self.is_guarded = was_guarded || parts[0].contains(&is_guard),
            _ => {}
        }
        expr.for_each_child(|child| self.expression(child));
        self.is_guarded = was_guarded;
    }

    fn loop_over(&mut self, expr: &'a Expr<'a>, each: &'a For<'a>) {
        self.expression(&each.collection);
        let (outer, was_guarded) = (self.bound.len(), self.is_guarded);
        let element = self.collection(&each.collection);
        if let Some((value, keys)) = each.names.split_last() {
            self.bound.extend(keys.iter().map(|key| (*key, None)));
            self.bound.push((value, element));
        }
        self.is_guarded = was_guarded || each.condition.as_ref().is_some_and(|condition| condition.contains(&is_guard));
        expr.for_each_child(|child| {
            if !std::ptr::eq(child, &each.collection) {
                self.expression(child);
            }
        });
        self.bound.truncate(outer);
        self.is_guarded = was_guarded;
    }

    /// The resource whose instances are the elements of `expr`.
    fn collection(&self, expr: &'a Expr<'a>) -> Option<&'r KnownResource<'a>> {
        let (root, steps) = expr.unwrapped().as_reference()?;
        match self.declared(root, steps)? {
            (resource, []) if resource.instances == Instances::Many => Some(resource),
            _ => None,
        }
    }

    /// The resource that a reference starts with, and the steps after its name.
    fn declared(&self, root: &'a str, steps: &'a [Step<'a>]) -> Option<(&'r KnownResource<'a>, &'a [Step<'a>])> {
        let (address, rest) = match (root, steps) {
            ("var" | "local" | "module" | "count" | "path", _) => return None,
            ("data" | "ephemeral" | "resource", [Step::Attribute(kind), Step::Attribute(name), rest @ ..]) => {
                ((root, *kind, *name), rest)
            }
            (_, [Step::Attribute(name), rest @ ..]) => (("resource", root, *name), rest),
            _ => return None,
        };
        let resource = self.resources.get(&address)?;
        self.bound.iter().all(|(name, _)| *name != root).then_some((resource, rest))
    }

    fn reference(&mut self, expr: &'a Expr<'a>) {
        let Some((root, steps)) = expr.as_reference() else { return };
        // After a splat, an index can belong to each element or to the whole result.
        let is_plain = !self.is_guarded && !steps.iter().any(|step| matches!(step, Step::Splat));
        let Some((resource, steps)) = self.attribute_steps(root, steps) else { return };
        let with_next =
            |(index, step): (usize, &'a Step<'a>)| Some((step.name()?, steps.get(index + 1).filter(|_| is_plain)));
        self.follow(resource, steps.iter().enumerate().filter_map(with_next), SchemaUse::Reads, expr.span);
    }

    /// The resource that a reference reads, and those steps into one of its instances that must succeed.
    fn attribute_steps(&self, root: &'a str, steps: &'a [Step<'a>]) -> Option<(&'r KnownResource<'a>, &'a [Step<'a>])> {
        if let Some((resource, mut steps)) = self.declared(root, steps) {
            if self.is_guarded {
                steps = &steps[..steps.iter().take_while(|step| is_literal(step)).count()];
            }
            return match resource.instances {
                Instances::One => Some((resource, steps)),
                Instances::Many => Some((resource, steps.get(1..)?)),
            };
        }
        let (_, instance) = self.bound.iter().rfind(|(name, _)| *name == root).filter(|_| !self.is_guarded)?;
        match (root, steps) {
            ("each", [Step::Attribute("value"), rest @ ..]) => Some(((*instance)?, rest)),
            ("each", _) => None,
            _ => Some(((*instance)?, steps)),
        }
    }

    /// Checks each name against the schema, as far as the table describes the path. A name may come with the
    /// step after it, which must suit its shape.
    fn follow(
        &mut self,
        resource: &KnownResource<'a>,
        names: impl Iterator<Item = (&'a str, Option<&'a Step<'a>>)>,
        verb: SchemaUse,
        span: ByteRange,
    ) {
        let mut schema = resource.schema;
        let mut reach = Acceptance::new(resource.recording, "resource").enter(schema.present, schema.present);
        let mut path = resource.path.clone();
        for (name, next) in names {
            // Deeper down, a name that no release has may be the key of a map.
            let is_first = path.len() == resource.path.len();
            let Some(child) = schema.child(name).or_else(|| is_first.then(Schema::default)) else { return };
            path.push(name);
            let deprecated = if verb == SchemaUse::Reads { child.deprecated } else { Default::default() };
            if let Some(reception) = reach.receive(child.present, deprecated) {
                let construct = Construct::new(self.file.source.spanning(span), verb, path.join("."), reception);
                self.found.push((resource.recording, construct));
            }
            let mut accepting = child.present;
            if let Some(next) = next.filter(|_| child.has_changed_shape()) {
                accepting = accepting - child.shaped(|shape| !shape.allows(next));
                if let Some(reception) =
                    reach.enter(child.present, child.present).receive(accepting, Default::default())
                {
                    let shape = if matches!(next, Step::Index(_)) { TypeShape::List } else { TypeShape::Object };
                    let location = self.file.source.spanning(span);
                    let construct = Construct::new(location, SchemaUse::ReadsAs(shape), path.join("."), reception);
                    self.found.push((resource.recording, construct));
                }
            }
            reach = reach.enter(accepting, child.described());
            schema = child;
        }
    }

    fn function(&mut self, call: &FunctionCall<'a>, span: ByteRange) {
        let ["provider", local_name] = call.namespace[..] else { return };
        let Some(recording) = self.providers.get(local_name).copied().filter(|_| !self.is_guarded) else { return };
        let schema = Schema::of(recording, "function", call.name).unwrap_or_default();
        if let Some(reception) = Acceptance::new(recording, "function").receive(schema.present, schema.deprecated) {
            let name = format!("provider::{local_name}::{}()", call.name);
            self.found
                .push((recording, Construct::new(self.file.source.spanning(span), SchemaUse::Calls, name, reception)));
        }
    }
}

fn is_guard(expr: &Expr) -> bool {
    matches!(&expr.kind, ExpressionKind::Call(call) if matches!(call.name, "try" | "can"))
}

fn is_literal(step: &Step) -> bool {
    match step {
        Step::Attribute(_) => true,
        Step::Index(key) => matches!(key.kind, ExpressionKind::Number(_) | ExpressionKind::Text(_)),
        Step::Splat => false,
    }
}
