//! Reads an [`Interface`] from a module's blocks, with its override files applied.

use super::address::{InstanceKeys, MoveAddress};
use super::default;
use super::reads::outputs_read;
use super::types::Type;
use super::{CallSite, Input, Interface, Move, Object, Output, Removal, WrittenCode};
use crate::modules::eval::{self, Value};
use crate::modules::hcl::{Attribute, Block, Expr, ExpressionKind};
use crate::modules::module::{Config, File, FilePurpose, Location, Syntax};

/// An object with more instances than this is treated like one whose keys the code does not show.
const MAX_KEYS: usize = 200;

impl Interface {
    pub fn of(config: &Config) -> Self {
        let is_read = |file: &&File| !matches!(file.syntax, Syntax::Invalid(_) | Syntax::Unread(_));
        let mut interface =
            Self { is_complete: !config.files.is_empty() && config.files.iter().all(is_read), ..Self::default() };
        for file in config.files.iter().filter(|file| file.name.purpose == FilePurpose::Primary) {
            for block in &file.body.blocks {
                let parts = config.parts((block.name, block.label(0), block.label(1)));
                interface.add(Declaration { config, block, parts, place: file.source.at(block.span.start) });
            }
        }
        if !interface.calls.is_empty() {
            for (call, output, place) in outputs_read(config, &interface.objects) {
                if let Some(site) = interface.calls.get_mut(call) {
                    site.outputs_read.entry(output.to_owned()).or_insert(place);
                }
            }
        }
        let required = interface.inputs.iter().filter(|(_, input)| input.default.is_none());
        interface.required = required.map(|(name, _)| name.clone()).collect();
        interface.aliases = aliases(config).into_iter().collect();
        interface
    }

    fn add(&mut self, declaration: Declaration) {
        let block = declaration.block;
        let name = block.label(0);
        let address = |argument| block.body.attribute(argument).and_then(|it| MoveAddress::read(&it.value));
        match block.name {
            "variable" => {
                self.inputs.insert(name.to_owned(), declaration.input());
            }
            "output" => {
                self.outputs.insert(name.to_owned(), declaration.output());
            }
            "resource" => {
                self.objects.insert(format!("{name}.{}", block.label(1)), declaration.object());
            }
            "module" => {
                self.objects.insert(format!("module.{name}"), declaration.object());
                self.calls.insert(name.to_owned(), declaration.call_site());
            }
            "moved" => {
                if let (Some(from), Some(to)) = (address("from"), address("to")) {
                    self.move_targets.insert(to.path());
                    self.moves.entry(from.path()).or_default().push(Move { place: declaration.place, from, to });
                }
            }
            "removed" => {
                let destroy = block.body.blocks_named("lifecycle").find_map(|it| it.body.attribute("destroy"));
                let keeps_object = destroy.is_some_and(|it| eval::literal(&it.value) == Some(Value::Bool(false)));
                if let Some(from) = address("from") {
                    self.removed.insert(from.path(), Removal { place: declaration.place, from, keeps_object });
                }
            }
            _ => {}
        }
    }
}

/// A top-level block outside the override files.
struct Declaration<'c, 'a> {
    config: &'c Config<'a>,
    block: &'a Block<'a>,
    /// The block, then those that override it.
    parts: &'c [(&'a File<'a>, &'a Block<'a>)],
    place: Location,
}

impl<'a> Declaration<'_, 'a> {
    fn argument(&self, name: &'a str) -> Option<(&'a File<'a>, &'a Attribute<'a>)> {
        self.config.argument_in(self.parts, name)
    }

    /// The place of the argument, or of the block if it has none.
    fn place_of(&self, name: &'a str) -> Location {
        self.argument(name).map_or_else(|| self.place.clone(), |(file, it)| file.source.at(it.span.start))
    }

    fn switch(&self, name: &'a str) -> Option<bool> {
        eval::literal(&self.argument(name)?.1.value)?.into_text()?.parse().ok()
    }

    fn code(&self, name: &'a str) -> Option<WrittenCode> {
        let (file, argument) = self.argument(name)?;
        Some(WrittenCode { start: file.source.at(argument.value.span.start), end: argument.value.span.end })
    }

    fn input(&self) -> Input {
        let written_type = self.argument("type").map(|(_, argument)| &argument.value);
        // Terraform 0.11 also takes a map as a block.
        let default_block = self.block.body.blocks_named("default").next().map(|block| {
            let entries = block.body.attributes.iter().map(|it| (it.name.to_owned(), default::read(&it.value)));
            Value::object(entries)
        });
        Input {
            place: self.place.clone(),
            constraint: written_type.map_or(Some(Type::Any), Type::read),
            has_quoted_type: written_type.is_some_and(|expr| matches!(expr.kind, ExpressionKind::Text(_))),
            type_place: self.place_of("type"),
            default: self.argument("default").map(|(_, it)| default::read(&it.value)).or(default_block),
            is_nullable: self.switch("nullable").unwrap_or(true),
            is_ephemeral: self.switch("ephemeral").unwrap_or(false),
            description: self.code("description"),
        }
    }

    fn output(&self) -> Output {
        Output {
            place: self.place.clone(),
            is_sensitive: self.switch("sensitive").unwrap_or(false),
            is_ephemeral: self.switch("ephemeral").unwrap_or(false),
            value: self.code("value"),
            description: self.code("description"),
        }
    }

    fn object(&self) -> Object {
        let (keys, possible_keys) = match (self.argument("count"), self.argument("for_each")) {
            (_, Some((_, for_each))) => (InstanceKeys::ForEach, self.written_keys(&for_each.value)),
            (Some((_, count)), None) => {
                let indexes = |most: usize| (0..most).map(|index| index.to_string()).collect();
                (InstanceKeys::Count, self.highest_count(&count.value).map(indexes))
            }
            (None, None) => (InstanceKeys::None, None),
        };
        let source = self.code("source").filter(|_| self.block.name == "module");
        let mut lifecycles = self.parts.iter().flat_map(|(_, part)| part.body.blocks_named("lifecycle"));
        let has_enabled = lifecycles.any(|lifecycle| lifecycle.body.attribute("enabled").is_some());
        Object { place: self.place.clone(), keys, possible_keys, has_enabled, source }
    }

    /// The most instances that `count` gives, if it is a number or a choice between two.
    fn highest_count(&self, count: &'a Expr<'a>) -> Option<usize> {
        let number = |expr: &Expr| eval::literal(expr.unwrapped())?.parsed::<usize>();
        let count = self.config.resolve(count).unwrap_or(count).unwrapped();
        let highest = match &count.kind {
            ExpressionKind::Conditional(parts) => number(&parts[1])?.max(number(&parts[2])?),
            _ => number(count)?,
        };
        (highest <= MAX_KEYS).then_some(highest)
    }

    /// The keys of a `for_each` that is an object, or a set of texts that no input changes.
    fn written_keys(&self, for_each: &'a Expr<'a>) -> Option<Vec<String>> {
        let for_each = self.config.resolve(for_each).unwrap_or(for_each).unwrapped();
        let keys: Vec<String> = match &for_each.kind {
            ExpressionKind::Object(entries) => {
                entries.iter().map(|(key, _)| key.as_text().map(str::to_owned)).collect::<Option<_>>()?
            }
            _ => match self.config.fixed_value(for_each) {
                Value::Set(items) => items.iter().map(|item| item.clone().into_text()).collect::<Option<_>>()?,
                _ => return None,
            },
        };
        (keys.len() <= MAX_KEYS).then_some(keys)
    }

    fn call_site(&self) -> CallSite {
        let mut site =
            CallSite { place: self.place.clone(), arguments: Default::default(), outputs_read: Default::default() };
        for (file, part) in self.parts {
            // A `_` block holds the inputs whose names a call reserves.
            let escaped = part.body.blocks_named("_").flat_map(|block| &block.body.attributes);
            let attributes = part.body.attributes.iter().chain(escaped).map(|it| (it.name, it.span));
            // Terraform 0.11 also takes a map as a block.
            let blocks = part.body.blocks.iter().map(|it| (it.name, it.span));
            for (name, span) in attributes.chain(blocks) {
                site.arguments.insert(name.to_owned(), file.source.at(span.start));
            }
        }
        site
    }
}

/// The provider configurations that `configuration_aliases` asks of callers, such as `aws.replica`.
fn aliases(config: &Config) -> Vec<(String, Location)> {
    let mut aliases = Vec::new();
    for (file, terraform) in config.blocks("terraform") {
        let providers = terraform.body.blocks_named("required_providers").flat_map(|block| &block.body.attributes);
        for provider in providers {
            let ExpressionKind::Object(settings) = &provider.value.kind else { continue };
            let list = settings.iter().find(|(key, _)| key.as_text() == Some("configuration_aliases"));
            let Some(ExpressionKind::Tuple(items)) = list.map(|(_, value)| &value.kind) else { continue };
            for item in items {
                let alias = item.as_text().map(str::to_owned).or_else(|| Some(MoveAddress::read(item)?.path()));
                aliases.extend(alias.map(|alias| (alias, file.source.at(item.span.start))));
            }
        }
    }
    aliases
}
