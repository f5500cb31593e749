//! Finds where a module's expressions read a resource, where `ignore_changes` names a part of one, and each call.
//!
//! `try()` and `can()` hide less than it seems. An engine checks a reference against the schema before it evaluates
//! anything, as far as the reference has only names and literal keys. So `try(aws_eip.a[0].arn, null)` fails on a
//! release without `arn`, and `try(aws_eip.a[*].arn, null)` does not.

use foldhash::HashMap;

use super::Recording;
use super::schema::Schema;
use crate::modules::hcl::{Block, ByteRange, Expr, ExpressionKind, For, FunctionCall, Step};
use crate::modules::module::{Config, File};

/// A block with its file.
pub type BlockInFile<'a> = (&'a File<'a>, &'a Block<'a>);

/// A module's resources of recorded types, by the kind, type and name in their header.
pub type Resources<'a> = HashMap<(&'a str, &'a str, &'a str), KnownResource<'a>>;

/// A resource, data source or ephemeral resource whose type the table has.
pub struct KnownResource<'a> {
    pub recording: &'static Recording,
    pub schema: Schema,
    /// The type as a reference spells it, such as `data` and `aws_eip`.
    pub path: Vec<&'a str>,
    pub instances: Instances,
    /// The block that declares it, and that block's file.
    pub block: &'a Block<'a>,
    pub file: &'a File<'a>,
}

/// Whether a reference to a resource is one object, or a collection because of `count` or `for_each`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Instances {
    One,
    Many,
}

/// A piece of an expression that depends on a provider's schema.
pub enum Reference<'a, 'r> {
    Read(Read<'a, 'r>),
    /// An entry of the resource's `ignore_changes`.
    Ignored {
        resource: &'r KnownResource<'a>,
        entry: &'a Expr<'a>,
    },
    /// A call of any function, whose failure nothing would hide.
    Call(&'a FunctionCall<'a>, ByteRange),
}

/// An expression that reads an instance of a resource.
pub struct Read<'a, 'r> {
    pub resource: &'r KnownResource<'a>,
    pub span: ByteRange,
    /// The steps into the instance.
    pub steps: &'a [Step<'a>],
    /// How many of those steps must succeed. A failure of the others may be caught or avoided.
    pub checked: usize,
    /// Whether each step must suit the shape of what it is taken from. After a splat, an index can belong to each
    /// element or to the whole result.
    pub is_plain: bool,
}

/// Walks the expressions of one file.
struct Finder<'a, 'r, 'v> {
    file: &'a File<'a>,
    resources: &'r Resources<'a>,
    /// The names that loops and blocks define, innermost last, each with the resource that it is an instance of.
    bound: Vec<(&'a str, Option<&'r KnownResource<'a>>)>,
    /// Whether an error in evaluating the current expression may be caught or avoided.
    is_guarded: bool,
    visit: &'v mut dyn FnMut(&'a File<'a>, Reference<'a, 'r>),
}

/// Visits the references in the order of the files.
pub fn each<'a, 'r>(
    config: &'a Config<'a>,
    resources: &'r Resources<'a>,
    visit: &mut dyn FnMut(&'a File<'a>, Reference<'a, 'r>),
) {
    for file in &config.files {
        let mut finder = Finder { file, resources, bound: Vec::new(), is_guarded: false, visit };
        for block in file.body.blocks.iter().filter(|block| !matches!(block.name, "terraform" | "moved" | "removed")) {
            finder.top_block(block, &|name| !config.is_replaced(block, name));
        }
    }
}

/// The names in an entry of `ignore_changes`.
pub fn ignored_names<'a>(entry: &'a Expr<'a>) -> Vec<&'a str> {
    match (entry.as_reference(), entry.as_text()) {
        (Some((first, steps)), _) => std::iter::once(first).chain(steps.iter().filter_map(Step::name)).collect(),
        // JSON and old code put each path in quotes.
        (None, Some(text)) => {
            let is_name = |part: &&str| part.starts_with(|c: char| c.is_ascii_alphabetic());
            text.split(['.', '[', ']', '"']).filter(is_name).collect()
        }
        (None, None) => Vec::new(),
    }
}

impl<'a> KnownResource<'a> {
    /// `parts` are the block that declares the resource, which is `block`, then those that override it.
    pub fn new(recording: &'static Recording, (file, block): BlockInFile<'a>, parts: &[BlockInFile<'a>]) -> Self {
        let (kind, name) = (block.name, block.label(0));
        let is_repeated =
            |(_, part): &BlockInFile| ["count", "for_each"].iter().any(|it| part.body.attribute(it).is_some());
        Self {
            recording,
            schema: Schema::of(recording, kind, name).unwrap_or_default(),
            path: if kind == "resource" { vec![name] } else { vec![kind, name] },
            instances: if parts.iter().any(is_repeated) { Instances::Many } else { Instances::One },
            block,
            file,
        }
    }
}

impl<'a, 'r> Finder<'a, 'r, '_> {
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
                let list = nested.body.attribute("ignore_changes").map(|list| &list.value.kind);
                let Some(ExpressionKind::Tuple(entries)) = list else { continue };
                for entry in entries {
                    (self.visit)(self.file, Reference::Ignored { resource, entry });
                }
            }
        }
    }

    fn nested_block(&mut self, block: &'a Block<'a>) {
        block.body.attributes.iter().for_each(|attribute| self.expression(&attribute.value));
        block.body.blocks.iter().for_each(|nested| self.nested_block(nested));
    }

    fn expression(&mut self, expr: &'a Expr<'a>) {
        let was_guarded = self.is_guarded;
        match &expr.kind {
            ExpressionKind::For(each) => return self.loop_over(expr, each),
            ExpressionKind::Traversal(..) => {
                if let Some(read) = self.read(expr) {
                    (self.visit)(self.file, Reference::Read(read));
                }
            }
            ExpressionKind::Call(call) if is_guard(expr) && call.namespace.is_empty() => self.is_guarded = true,
            ExpressionKind::Call(call) if !self.is_guarded => (self.visit)(self.file, Reference::Call(call, expr.span)),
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

    fn read(&self, expr: &'a Expr<'a>) -> Option<Read<'a, 'r>> {
        let (root, all) = expr.as_reference()?;
        let is_plain = !self.is_guarded && !all.iter().any(|step| matches!(step, Step::Splat));
        let (resource, steps, literal) = match self.declared(root, all) {
            Some((resource, steps)) => {
                let key = usize::from(resource.instances == Instances::Many);
                let literal = steps.iter().take_while(|step| is_literal(step)).count();
                (resource, steps.get(key..)?, literal.saturating_sub(key))
            }
            None => match (self.bound.iter().rfind(|(name, _)| *name == root)?, all) {
                (("each", instance), [Step::Attribute("value"), rest @ ..]) => ((*instance)?, rest, 0),
                (("each", _), _) => return None,
                ((_, instance), _) => ((*instance)?, all, 0),
            },
        };
        let checked = if self.is_guarded { literal } else { steps.len() };
        Some(Read { resource, span: expr.span, steps, checked, is_plain })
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
