//! Checks the arguments and nested blocks of a resource or a provider block against every recorded release at once.

use super::construct::{Acceptance, Reception, SchemaUse};
use super::references::BlockInFile;
use super::row::MAX_DEPTH;
use super::schema::Schema;
use super::shape::Given;
use super::{Construct, ReleaseSet};
use crate::modules::hcl::{Body, Expr, ExpressionKind};
use crate::modules::module::{Config, File, Syntax};

/// The engine reads these itself, whatever a schema says.
pub const RESOURCE_META: [&str; 7] =
    ["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"];
const PROVIDER_META: [&str; 3] = ["alias", "version", "for_each"];

/// Walks one resource or provider block.
pub struct BodyChecker<'a, 'f> {
    config: &'a Config<'a>,
    /// The type, then the blocks around the current item.
    path: Vec<&'a str>,
    /// How many names of `path` belong to the type.
    type_length: usize,
    found: &'f mut Vec<Construct>,
}

/// An argument or a nested block.
#[derive(Clone, Copy)]
struct Item<'a> {
    name: &'a str,
    form: ItemSyntax<'a>,
    start: Start<'a>,
}

#[derive(Clone, Copy)]
enum ItemSyntax<'a> {
    Argument(&'a Expr<'a>),
    Block(&'a Body<'a>),
    Dynamic(&'a Body<'a>),
}

/// The file and the offset at which some code starts.
type Start<'a> = (&'a File<'a>, usize);

impl<'a, 'f> BodyChecker<'a, 'f> {
    pub fn new(config: &'a Config<'a>, path: Vec<&'a str>, found: &'f mut Vec<Construct>) -> Self {
        Self { config, type_length: path.len(), path, found }
    }

    /// `parts` are the block that declares the resource, then those that override it.
    pub fn resource(&mut self, parts: &[BlockInFile<'a>], schema: &Schema, reach: Acceptance) {
        let Some((file, block)) = parts.first() else { return };
        let start = (*file, block.span.start);
        self.note(start, SchemaUse::Uses, None, reach.receive(schema.present, schema.deprecated));
        let items = self.top_items(parts, &RESOURCE_META);
        self.body(start, &items, schema, reach.enter(schema.present, schema.present));
    }

    /// What a provider block omits may come from the environment, so only what it holds is checked.
    pub fn provider(&mut self, part: BlockInFile<'a>, schema: &Schema, reach: Acceptance) {
        for item in self.top_items(&[part], &PROVIDER_META) {
            self.item(item, schema, reach.enter(schema.present, schema.present));
        }
    }

    fn top_items(&self, parts: &[BlockInFile<'a>], meta: &[&str]) -> Vec<Item<'a>> {
        let mut all = Vec::new();
        for (file, block) in parts {
            let holds = |item: &Item<'a>| !meta.contains(&item.name) && !self.config.is_replaced(block, item.name);
            all.extend(items(file, &block.body).filter(holds));
            // A block named `_` holds the arguments whose names the engine would take for its own.
            all.extend(block.body.blocks_named("_").flat_map(|escape| items(file, &escape.body)));
        }
        all
    }

    fn body(&mut self, start: Start<'a>, items: &[Item<'a>], schema: &Schema, reach: Acceptance) {
        for item in items {
            self.item(*item, schema, reach);
        }
        for (name, required) in schema.required_children().into_iter().filter(|(_, it)| it.overlaps(reach.open)) {
            // Inside a JSON object, `dynamic` is a plain key, which may stand for any block.
            let supplies = |item: &Item<'a>| match item.form {
                ItemSyntax::Argument(value) => item.name == "dynamic" || item.name == name && !self.is_null(value),
                ItemSyntax::Block(_) | ItemSyntax::Dynamic(_) => item.name == name,
            };
            if !items.iter().any(supplies) {
                let reception = reach.receive(reach.open - required, ReleaseSet::default());
                self.note(start, SchemaUse::Omits, Some(name), reception);
            }
        }
    }

    fn item(&mut self, item: Item<'a>, parent: &Schema, reach: Acceptance) {
        let (file, _) = item.start;
        // JSON and the syntax of 0.11 write a block like an argument.
        let is_ambiguous = file.name.is_json || matches!(file.syntax, Syntax::Legacy(_));
        let can_be_listed = !is_ambiguous && item.name != "_" && self.path.len() - self.type_length < MAX_DEPTH;
        let Some(schema) = parent.child(item.name).or_else(|| can_be_listed.then(Schema::default)) else { return };
        let read_only = schema.present - schema.argument - schema.block;
        // An attribute that is a list of objects may be written as blocks, unless the schema describes its keys.
        let as_blocks = |attribute: ReleaseSet| attribute - schema.described();
        let (verb, accepting) = match item.form {
            ItemSyntax::Argument(value) => {
                let mut accepting = schema.argument;
                if is_ambiguous {
                    accepting |= schema.block;
                }
                if !read_only.is_empty() && self.may_be_null(value) {
                    accepting |= read_only;
                }
                (SchemaUse::Sets, accepting)
            }
            ItemSyntax::Dynamic(body) if !read_only.is_empty() && self.may_make_no_block(body) => {
                (SchemaUse::Nests, schema.block | as_blocks(schema.argument | read_only))
            }
            ItemSyntax::Block(_) | ItemSyntax::Dynamic(_) => {
                (SchemaUse::Nests, schema.block | as_blocks(schema.argument))
            }
        };
        let is_unset = matches!(item.form, ItemSyntax::Argument(value) if matches!(value.kind, ExpressionKind::Null));
        let deprecated = if is_unset { ReleaseSet::default() } else { schema.deprecated };
        self.note(item.start, verb, Some(item.name), reach.receive(accepting, deprecated));
        if let (ItemSyntax::Argument(value), false) = (item.form, is_ambiguous) {
            self.value(item, value, &schema, reach.enter(accepting, schema.argument));
        }

        let inside = reach.enter(accepting, schema.block);
        if !inside.open.is_empty() {
            self.path.push(item.name);
            self.content(item, &schema, inside);
            self.path.pop();
        }
    }

    /// Checks the shape of an argument's value.
    fn value(&mut self, item: Item<'a>, value: &'a Expr<'a>, schema: &Schema, reach: Acceptance) {
        if (schema.has_changed_shape() || reach.has_fetched())
            && let Some(given) = Given::of(self.config, value)
        {
            let reach = reach.enter(schema.present, schema.shaped(|_| true));
            let reception = reach.receive(schema.shaped(|shape| given.fits(shape)), ReleaseSet::default());
            self.note(item.start, SchemaUse::Gives(given.shape), Some(item.name), reception);
        }
    }

    /// Checks what is inside an item that the open releases take as a block.
    fn content(&mut self, item: Item<'a>, schema: &Schema, reach: Acceptance) {
        let (file, _) = item.start;
        match item.form {
            ItemSyntax::Block(body) => self.body(item.start, &Vec::from_iter(items(file, body)), schema, reach),
            ItemSyntax::Dynamic(body) if self.makes_no_block(body) => {}
            ItemSyntax::Dynamic(body) => {
                for content in body.blocks_named("content") {
                    self.body(item.start, &Vec::from_iter(items(file, &content.body)), schema, reach);
                }
            }
            ItemSyntax::Argument(value) => {
                let objects = match &value.kind {
                    ExpressionKind::Tuple(objects) => objects.as_slice(),
                    _ => std::slice::from_ref(value),
                };
                for object in objects {
                    if let ExpressionKind::Object(members) = &object.kind {
                        self.body((file, object.span.start), &members_as_items(file, members), schema, reach);
                    }
                }
            }
        }
    }

    /// The engine never looks at the content of a `dynamic` block whose `for_each` is known to be empty.
    fn makes_no_block(&self, dynamic: &'a Body<'a>) -> bool {
        let for_each = dynamic.attribute("for_each").and_then(|for_each| self.config.resolve(&for_each.value));
        match for_each.map(|value| &value.kind) {
            Some(ExpressionKind::Tuple(items)) => items.is_empty(),
            Some(ExpressionKind::Object(members)) => members.is_empty(),
            _ => false,
        }
    }

    fn may_make_no_block(&self, dynamic: &'a Body<'a>) -> bool {
        dynamic.attribute("for_each").is_none_or(|for_each| !self.is_seen_as_unknown(&for_each.value))
    }

    /// Whether the provider is handed the value as unknown, which it counts as set. Variables are unknown during
    /// validation, but a provider may put off checking a nested block until its values are known.
    fn is_seen_as_unknown(&self, value: &'a Expr<'a>) -> bool {
        let is_nested = self.path.len() > self.type_length;
        !is_nested && self.config.inputs(value).iter().any(|(root, _)| *root == "var")
    }

    fn is_null(&self, value: &'a Expr<'a>) -> bool {
        self.config.resolve(value).is_some_and(|value| matches!(value.kind, ExpressionKind::Null))
    }

    /// Whether a provider may see null, which it takes even for a read-only attribute.
    fn may_be_null(&self, value: &'a Expr<'a>) -> bool {
        match self.config.resolve(value).map(|value| &value.kind) {
            Some(
                ExpressionKind::Bool(_)
                | ExpressionKind::Number(_)
                | ExpressionKind::Text(_)
                | ExpressionKind::Template(_),
            ) => false,
            Some(ExpressionKind::Tuple(_) | ExpressionKind::Object(_)) => false,
            Some(ExpressionKind::Null) => true,
            _ => !self.is_seen_as_unknown(value),
        }
    }

    fn note(&mut self, (file, offset): Start<'a>, verb: SchemaUse, last: Option<&str>, reception: Option<Reception>) {
        if let Some(reception) = reception {
            let names: Vec<&str> = self.path.iter().copied().chain(last).collect();
            self.found.push(Construct::new(file.source.at(offset), verb, names.join("."), reception));
        }
    }
}

fn items<'a>(file: &'a File<'a>, body: &'a Body<'a>) -> impl Iterator<Item = Item<'a>> {
    let arguments = body.attributes.iter().map(move |attribute| Item {
        name: attribute.name,
        form: ItemSyntax::Argument(&attribute.value),
        start: (file, attribute.span.start),
    });
    let blocks = body.blocks.iter().map(move |block| Item {
        name: block.made(),
        form: if block.name == "dynamic" { ItemSyntax::Dynamic(&block.body) } else { ItemSyntax::Block(&block.body) },
        start: (file, block.span.start),
    });
    arguments.chain(blocks)
}

fn members_as_items<'a>(file: &'a File<'a>, members: &'a [(Expr<'a>, Expr<'a>)]) -> Vec<Item<'a>> {
    let item = |(key, value): &'a (Expr<'a>, Expr<'a>)| {
        Some(Item { name: key.as_text()?, form: ItemSyntax::Argument(value), start: (file, key.span.start) })
    };
    members.iter().filter_map(item).collect()
}
