//! Follows an expression back to the outputs of other stacks that its value comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::frame::{Frames, UnitFile};
use crate::modules::eval::{self, Value};
use crate::modules::hcl::{Block, Body, Expr, ExpressionKind, FunctionCall, Step};
use crate::modules::module::{Location, SourceFile};
use crate::stacks::estate::Estate;
use crate::stacks::output_use::OutputUse;
use crate::stacks::read::{InstanceKey, READ_TYPES, StateRead, Upstream};
use crate::stacks::stack::Stack;

/// Code that goes deeper, or needs more lookups, is taken to use every output of every stack that it reads.
const MAX_DEPTH: usize = 400;
const MAX_LOOKUPS: usize = 200_000;

/// Positions in `Tracer::uses`.
pub type Origins = BTreeSet<usize>;

/// One step into the part of a value that is asked about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// An attribute, key or index, with the position in `Tracer::places` of the code that names it.
    Named(String, usize),
    /// Each item in turn.
    Every,
    /// An item that only a run can tell.
    Computed,
    /// Only the keys, or how many there are.
    Keys,
}

/// Where an expression stands.
#[derive(Clone)]
pub struct ExpressionSite<'a> {
    /// `None` in a Terragrunt file.
    frame: Option<usize>,
    source: &'a Arc<SourceFile>,
    /// The block's `for_each`.
    each: Option<&'a Expr<'a>>,
    /// The variables of the loops around it, each with its collection and the part of it that it takes.
    loops: Vec<(&'a str, &'a Expr<'a>, Part)>,
    /// An error here may be caught, or the expression may never be evaluated.
    is_guarded: bool,
}

/// The search through one stack.
pub struct Tracer<'c, 'a> {
    pub frames: Frames<'c, 'a>,
    pub unit_files: &'a [UnitFile<'a>],
    pub uses: Vec<OutputUse>,
    estate: &'c Estate,
    stack: &'c Stack,
    places: Vec<Location>,
    /// What each lookup gave, by its frame, the two names, the parts and whether it was guarded.
    known: BTreeMap<(usize, &'a str, &'a str, Vec<Part>, bool), Origins>,
    positions: BTreeMap<(String, Option<String>, usize, usize), usize>,
    depth: usize,
}

impl<'a> ExpressionSite<'a> {
    pub fn of_unit(source: &'a Arc<SourceFile>) -> Self {
        Self { frame: None, source, each: None, loops: Vec::new(), is_guarded: false }
    }

    fn guarded(&self, is_guarded: bool) -> Self {
        Self { is_guarded: self.is_guarded || is_guarded, ..self.clone() }
    }
}

impl<'c, 'a> Tracer<'c, 'a> {
    pub fn new(estate: &'c Estate, stack: &'c Stack, frames: Frames<'c, 'a>, unit_files: &'a [UnitFile<'a>]) -> Self {
        let (known, positions) = Default::default();
        Self { frames, unit_files, uses: Vec::new(), estate, stack, places: Vec::new(), known, positions, depth: 0 }
    }

    /// The origins of each argument and nested block of a top-level block.
    pub fn arguments_of(
        &mut self,
        frame: usize,
        source: &'a Arc<SourceFile>,
        block: &'a Block<'a>,
    ) -> Vec<(&'a str, Origins)> {
        let mut context = self.context_of(frame, source, block);
        let mut found = Vec::new();
        let repeat =
            block.body.attribute("count").or(block.body.attribute("for_each")).filter(|_| block.name != "locals");
        if let Some(repeat) = repeat {
            found.push(("for_each", self.origins(&repeat.value, &[Part::Keys], &context)));
            let instances = self.frames.all[frame].evaluator.evaluate(&repeat.value);
            let is_empty = |it: &Value| [Value::number(0.0), Value::object([]), Value::Set([].into())].contains(it);
            if is_empty(&instances) {
                return found;
            }
            context.is_guarded = instances.outcomes().any(is_empty);
        }
        let is_plain = |name: &str| name != "depends_on" && repeat.is_none_or(|repeat| repeat.name != name);
        for attribute in block.body.attributes.iter().filter(|attribute| is_plain(attribute.name)) {
            found.push((attribute.name, self.origins(&attribute.value, &[], &context)));
        }
        for nested in &block.body.blocks {
            found.push((nested.made(), self.of_body(&nested.body, &context.guarded(nested.name == "dynamic"))));
        }
        if block.name == "resource" {
            found.push(("for_each", self.of_callers(frame)));
        }
        found
    }

    pub fn of_body(&mut self, body: &'a Body<'a>, context: &ExpressionSite<'a>) -> Origins {
        let mut found = Origins::new();
        for attribute in &body.attributes {
            found.extend(self.origins(&attribute.value, &[], context));
        }
        for block in &body.blocks {
            found.extend(self.of_body(&block.body, context));
        }
        found
    }

    /// The origins of the part of an expression's value that `parts` lead to.
    pub fn origins(&mut self, expr: &'a Expr<'a>, parts: &[Part], context: &ExpressionSite<'a>) -> Origins {
        if self.depth > MAX_DEPTH || self.known.len() > MAX_LOOKUPS {
            let (sources, place) = (self.estate.sources_of(self.stack), context.source.spanning(expr.span));
            return sources.into_iter().map(|name| self.note(name, None, &place, false, false)).collect();
        }
        self.depth += 1;
        let found = self.follow(expr.unwrapped(), parts, context);
        self.depth -= 1;
        found
    }

    fn follow(&mut self, expr: &'a Expr<'a>, parts: &[Part], context: &ExpressionSite<'a>) -> Origins {
        let mut found = Origins::new();
        let rest = parts.get(1..).unwrap_or_default();
        let wants = |key: Option<&str>| match (parts.first(), key) {
            (Some(Part::Named(name, _)), Some(key)) => name == key,
            (first, _) => first != Some(&Part::Keys),
        };
        match &expr.kind {
            ExpressionKind::Variable(root) => return self.of_name(root, parts, expr, context),
            ExpressionKind::Traversal(base, steps) => {
                let mut longer = Vec::new();
                for step in steps {
                    longer.push(match step {
                        Step::Attribute(name) => self.named(name, expr, context),
                        Step::Index(key) => self.key(key, expr, context, &mut found),
                        Step::Splat => Part::Every,
                    });
                }
                // A step after a splat's result goes into the list, and not further into its items.
                longer.extend(parts.iter().skip(usize::from(longer.contains(&Part::Every))).cloned());
                match base.kind {
                    ExpressionKind::Variable(root) => found.extend(self.of_name(root, &longer, expr, context)),
                    _ => found.extend(self.origins(base, &longer, context)),
                }
            }
            ExpressionKind::Object(entries) => {
                for (key, value) in entries {
                    found.extend(self.origins(key, &[], context));
                    if wants(key.as_text()) {
                        found.extend(self.origins(
                            value,
                            rest,
                            &context.guarded(parts.first() == Some(&Part::Computed)),
                        ));
                    }
                }
            }
            ExpressionKind::Tuple(items) if !parts.is_empty() && parts[0] != Part::Keys => {
                for (_, item) in items.iter().enumerate().filter(|(index, _)| wants(Some(&index.to_string()))) {
                    found.extend(self.origins(item, rest, &context.guarded(parts[0] == Part::Computed)));
                }
            }
            ExpressionKind::For(each) => {
                found = self.origins(&each.collection, &[Part::Keys], context);
                let mut inside = context.clone();
                let taken = each.names.iter().rev().zip([Part::Every, Part::Keys]);
                inside.loops.extend(taken.map(|(name, part)| (*name, &each.collection, part)));
                if let Some(condition) = &each.condition {
                    found.extend(self.origins(condition, &[], &inside));
                    inside.is_guarded = true;
                }
                found.extend(each.key.iter().flat_map(|key| self.origins(key, &[], &inside)));
                inside.is_guarded |= !rest.is_empty() && parts[0] != Part::Every;
                found.extend(self.origins(&each.value, if each.is_grouped { &[] } else { rest }, &inside));
            }
            ExpressionKind::Conditional(three) => {
                let [condition, yes, no] = &**three;
                found = self.origins(condition, &[], context);
                let verdict = self.evaluate(condition, context);
                // The engine passes over an error in the result that it does not choose.
                for (result, chosen) in
                    [(yes, true), (no, false)].into_iter().filter(|it| verdict != Value::Bool(!it.1))
                {
                    found.extend(self.origins(result, parts, &context.guarded(verdict != Value::Bool(chosen))));
                }
            }
            ExpressionKind::Call(call) => return self.of_call(call, parts, expr, context),
            _ => expr.for_each_child(|child| found.extend(self.origins(child, &[], context))),
        }
        found
    }

    fn of_call(
        &mut self,
        call: &'a FunctionCall<'a>,
        parts: &[Part],
        expr: &Expr,
        context: &ExpressionSite<'a>,
    ) -> Origins {
        let mut found = Origins::new();
        if let ("lookup", [object, key, default @ ..]) = (call.name, &call.arguments[..]) {
            let longer = [&[self.key(key, expr, context, &mut found)], parts].concat();
            found.extend(self.origins(object, &longer, &context.guarded(!default.is_empty())));
            found.extend(default.iter().flat_map(|default| self.origins(default, parts, context)));
            return found;
        }
        for (index, argument) in call.arguments.iter().enumerate() {
            let (parts, is_guarded) = match call.name {
                "try" => (parts.to_vec(), call.arguments.len() > 1),
                "can" => (Vec::new(), true),
                "merge" | "coalesce" if !call.is_expanded => (parts.to_vec(), !parts.is_empty()),
                "tomap" | "tolist" | "sensitive" | "nonsensitive" => (parts.to_vec(), false),
                "one" | "element" if index == 0 => ([&[Part::Computed], parts].concat(), false),
                "values" if !parts.is_empty() => ([&[Part::Computed], &parts[1..]].concat(), false),
                "keys" | "length" => (vec![Part::Keys], false),
                _ => (Vec::new(), false),
            };
            found.extend(self.origins(argument, &parts, &context.guarded(is_guarded)));
        }
        found
    }

    /// The origins of a reference, which starts with `root` and goes on with `parts`.
    fn of_name(&mut self, root: &'a str, parts: &[Part], expr: &'a Expr<'a>, context: &ExpressionSite<'a>) -> Origins {
        if let Some(position) = context.loops.iter().rposition(|(name, ..)| *name == root) {
            let (_, collection, part) = context.loops[position].clone();
            let outside = ExpressionSite { loops: context.loops[..position].to_vec(), ..context.clone() };
            return self.origins(collection, &[&[part], parts].concat(), &outside);
        }
        let Some((_, [first, ..])) = expr.as_reference() else { return Origins::new() };
        let (name, rest, place) = (first.name().unwrap_or_default(), &parts[1..], context.source.spanning(expr.span));
        let Some(frame) = context.frame else {
            return if root == "dependency" { self.of_dependency(name, rest, &place, context) } else { Origins::new() };
        };
        match (root, context.each, rest.first()) {
            ("each", Some(collection), _) => {
                let part = if name == "key" { Part::Keys } else { Part::Every };
                self.origins(collection, &[&[part], rest].concat(), &ExpressionSite { each: None, ..context.clone() })
            }
            ("data", _, Some(Part::Named(label, _))) if READ_TYPES.contains(&name) => {
                let mut found = self.of_read(frame, (name, label), &rest[1..], &place, context.is_guarded);
                found.extend(self.look_up(frame, root, name, &rest[..1], false));
                found
            }
            ("local" | "var" | "module", ..) => self.look_up(frame, root, name, rest, context.is_guarded),
            ("data", ..) => self.look_up(frame, root, name, rest.get(..1).unwrap_or_default(), false),
            _ => self.look_up(frame, root, name, &[], false),
        }
    }

    /// The origins of something that a module declares.
    fn look_up(&mut self, frame: usize, root: &'a str, name: &'a str, parts: &[Part], is_guarded: bool) -> Origins {
        let key = (frame, root, name, parts.to_vec(), is_guarded);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        self.known.insert(key.clone(), Origins::new());
        let (config, parent) = (self.frames.all[frame].config, self.frames.all[frame].parent);
        let mut found = Origins::new();
        match (root, parent, self.frames.all[frame].children.get(name).copied()) {
            ("local", ..) => {
                let definitions =
                    config.blocks("locals").filter_map(|(file, it)| Some((file, it.body.attribute(name)?)));
                if let Some((file, local)) = definitions.last() {
                    let context =
                        ExpressionSite { frame: Some(frame), is_guarded, ..ExpressionSite::of_unit(file.source) };
                    found = self.origins(&local.value, parts, &context);
                }
            }
            ("var", Some(parent), _) => {
                let call = self.frames.all[frame].calls.last().copied().unwrap_or_default();
                found = self.of_argument(parent, ("module", call), name, parts, is_guarded);
            }
            ("var", None, _) => {
                for file in self.unit_files {
                    let Some(inputs) = file.body.attribute("inputs") else { continue };
                    let context = ExpressionSite::of_unit(file.source).guarded(true);
                    let longer = [&[self.named(name, &inputs.value, &context)], parts].concat();
                    found.extend(self.origins(&inputs.value, &longer, &context));
                }
            }
            ("module", _, Some(child)) => {
                let has_keys =
                    ["count", "for_each"].iter().any(|it| config.argument(("module", name, ""), it).is_some());
                let parts = parts.get(usize::from(has_keys)..).unwrap_or_default();
                found = self.of_callers(child);
                for (_, output) in self.frames.all[child].config.blocks("output") {
                    if !matches!(parts.first(), Some(Part::Named(wanted, _)) if wanted != output.label(0)) {
                        let rest = parts.get(1..).unwrap_or_default();
                        let is_guarded = is_guarded || !matches!(parts.first(), Some(Part::Named(..)));
                        found.extend(self.of_argument(child, ("output", output.label(0)), "value", rest, is_guarded));
                    }
                }
            }
            _ => {
                let declared = match (root, parts.first()) {
                    ("module", _) => config.parts(("module", name, "")).to_vec(),
                    ("data", Some(Part::Named(label, _))) => {
                        config.blocks("data").filter(|(_, it)| it.label(0) == name && it.label(1) == label).collect()
                    }
                    _ => config.parts(("resource", root, name)).to_vec(),
                };
                for (file, block) in declared {
                    found.extend(self.arguments_of(frame, file.source, block).into_iter().flat_map(|(_, it)| it));
                }
            }
        }
        self.known.insert(key, found.clone());
        found
    }

    fn of_argument(
        &mut self,
        frame: usize,
        (kind, label): (&'a str, &'a str),
        name: &'a str,
        parts: &[Part],
        is_guarded: bool,
    ) -> Origins {
        let config = self.frames.all[frame].config;
        let (Some((file, argument)), Some((_, block))) =
            (config.argument((kind, label, ""), name), config.parts((kind, label, "")).first())
        else {
            return Origins::new();
        };
        let context = self.context_of(frame, file.source, block).guarded(is_guarded);
        self.origins(&argument.value, parts, &context)
    }

    /// The origins of what decides which instances a module has.
    fn of_callers(&mut self, mut frame: usize) -> Origins {
        let mut found = Origins::new();
        while let (Some(parent), Some(call)) =
            (self.frames.all[frame].parent, self.frames.all[frame].calls.last().copied())
        {
            for name in ["count", "for_each"] {
                found.extend(self.of_argument(parent, ("module", call), name, &[Part::Keys], false));
            }
            frame = parent;
        }
        found
    }

    fn of_read(
        &mut self,
        frame: usize,
        (data_source, label): (&'a str, &str),
        mut parts: &[Part],
        place: &Location,
        mut is_guarded: bool,
    ) -> Origins {
        let (stack, calls) = (self.stack, &self.frames.all[frame].calls);
        let is_here = |read: &&StateRead| {
            read.data_source == data_source
                && read.name == label
                && read.calls.iter().map(|it| &*it.0).eq(calls.iter().copied())
        };
        let mut reads: Vec<&StateRead> = stack.reads.iter().filter(is_here).collect();
        if reads.iter().any(|read| read.key != InstanceKey::Single) {
            match parts.first() {
                Some(Part::Named(wanted, _)) => reads.retain(|read| match &read.key {
                    InstanceKey::Index(index) => index.to_string() == *wanted,
                    InstanceKey::Key(key) => key == wanted,
                    InstanceKey::Single | InstanceKey::Unknown => true,
                }),
                Some(Part::Keys) => reads.clear(),
                Some(Part::Computed) => is_guarded |= reads.iter().any(|read| read.upstream != reads[0].upstream),
                Some(Part::Every) | None => {}
            }
            parts = parts.get(1..).unwrap_or_default();
        }
        let Some(output) = output_in(parts) else { return Origins::new() };
        let blocks = self.frames.all[frame].config.blocks("data").filter(|(_, it)| it.label(1) == label);
        for defaults in blocks.filter_map(|(_, block)| block.body.attribute("defaults")) {
            let value = self.frames.all[frame].evaluator.evaluate(&defaults.value);
            is_guarded |= output.is_none_or(|(name, _)| value.get(name) != Value::Failed);
        }
        let mut found = Origins::new();
        for read in reads {
            let is_sure = matches!(read.upstream, Upstream::Stack(_)) && read.key != InstanceKey::Unknown;
            let is_guess = read.upstream == Upstream::Unknown;
            let is_matched = |name: &&String| stack.reads.iter().any(|read| read.upstream.stacks().contains(name));
            let guesses = stack.after.iter().filter(|name| is_guess && !is_matched(name));
            for name in read.upstream.stacks().iter().chain(guesses).filter(|name| **name != stack.name) {
                found.insert(self.note(name, output, place, is_sure && !is_guarded, is_guess));
            }
        }
        found
    }

    fn of_dependency(&mut self, label: &str, parts: &[Part], place: &Location, context: &ExpressionSite) -> Origins {
        let Some(output) = output_in(parts) else { return Origins::new() };
        let blocks = self.unit_files.iter().flat_map(|file| file.body.blocks_named("dependency"));
        let mut settings = blocks.filter(|block| block.label(0) == label).flat_map(|block| &block.body.attributes);
        let has_fallback = settings.any(|it| it.name.starts_with("mock_outputs_merge") || it.name == "skip_outputs");
        let names = self.estate.dependencies(self.stack).remove(label).unwrap_or_default();
        let is_required = !has_fallback && !context.is_guarded && names.len() == 1;
        names.into_iter().map(|name| self.note(name, output, place, is_required, false)).collect()
    }

    /// Gives the position of a use, which it adds if it is new.
    fn note(
        &mut self,
        upstream: &str,
        output: Option<(&str, usize)>,
        place: &Location,
        is_required: bool,
        is_guess: bool,
    ) -> usize {
        let place = output.map_or(place, |(_, position)| &self.places[position]).clone();
        let (upstream, output) = (upstream.to_owned(), output.map(|(name, _)| name.to_owned()));
        let key = (upstream.clone(), output.clone(), Arc::as_ptr(&place.source).addr(), place.offset);
        let position = *self.positions.entry(key).or_insert(self.uses.len());
        if position == self.uses.len() {
            let (resources, outputs) = Default::default();
            self.uses.push(OutputUse { upstream, output, is_required, is_guess, place, resources, outputs });
        }
        self.uses[position].is_required |= is_required;
        position
    }

    fn context_of(&self, frame: usize, source: &'a Arc<SourceFile>, block: &'a Block<'a>) -> ExpressionSite<'a> {
        let each = block.body.attribute("for_each").map(|it| &it.value);
        ExpressionSite { frame: Some(frame), each, ..ExpressionSite::of_unit(source) }
    }

    fn named(&mut self, name: &str, expr: &Expr, context: &ExpressionSite) -> Part {
        self.places.push(context.source.spanning(expr.span));
        Part::Named(name.to_owned(), self.places.len() - 1)
    }

    /// The part that an index stands for. What the index itself comes from is added to `found`.
    fn key(&mut self, key: &'a Expr<'a>, expr: &Expr, context: &ExpressionSite<'a>, found: &mut Origins) -> Part {
        found.extend(self.origins(key, &[], context));
        self.evaluate(key, context).as_text().map_or(Part::Computed, |name| self.named(name, expr, context))
    }

    fn evaluate(&mut self, expr: &'a Expr<'a>, context: &ExpressionSite) -> Value {
        match context.frame {
            Some(frame) => self.frames.all[frame].evaluator.evaluate(expr),
            None => eval::literal_value(expr),
        }
    }
}

/// The output that `parts` lead to in a read, with its place. The inner `None` is all of them, and the outer is none.
fn output_in(parts: &[Part]) -> Option<Option<(&str, usize)>> {
    match parts {
        [Part::Named(field, _), ..] if !["outputs", "values", "nonsensitive_values"].contains(&field.as_str()) => None,
        [_, Part::Named(name, place), ..] => Some(Some((name, *place))),
        _ => Some(None),
    }
}
