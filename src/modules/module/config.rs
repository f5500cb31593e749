//! One engine's view of a module: its files together, with overrides applied.

use foldhash::{HashMap, HashSet};

use super::{File, FilePurpose, Location};
use crate::modules::eval::{self, Value};
use crate::modules::hcl::{Attribute, Block, Expr, Step};

/// A block's type and two labels, which an override must match. A provider's second label is its alias.
type Header<'a> = (&'a str, &'a str, &'a str);

/// A module's files as one engine reads them, with its blocks and local values at hand by name.
#[derive(Default)]
pub struct Config<'a> {
    /// The files in the order that engines load them, without test files.
    pub files: Vec<&'a File<'a>>,
    blocks: HashMap<Header<'a>, Vec<(&'a File<'a>, &'a Block<'a>)>>,
    locals: HashMap<&'a str, &'a Expr<'a>>,
    defaults: HashMap<&'a str, &'a Expr<'a>>,
    /// The override block that has the last word on an argument or a type of nested block.
    overridden: HashMap<(Header<'a>, &'a str), &'a Block<'a>>,
}

impl<'a> Config<'a> {
    pub fn new(files: impl Iterator<Item = &'a File<'a>>) -> Self {
        let mut config = Self::default();
        for file in files.filter(|file| file.name.purpose != FilePurpose::Test) {
            config.files.push(file);
            for block in &file.body.blocks {
                config.blocks.entry(header(block)).or_default().push((file, block));
                if block.name == "locals" {
                    config.locals.extend(block.body.attributes.iter().map(|local| (local.name, &local.value)));
                }
                if block.name == "variable" {
                    config.defaults.extend(block.body.attribute("default").map(|it| (block.label(0), &it.value)));
                }
                if file.name.purpose == FilePurpose::Override {
                    let nested = block.body.blocks.iter().map(Block::made);
                    let items = block.body.attributes.iter().map(|attribute| attribute.name).chain(nested);
                    config.overridden.extend(items.map(|item| ((header(block), slot(item)), block)));
                }
            }
        }
        config
    }

    /// Each top-level block of this type, those in override files last.
    pub fn blocks(&self, name: &'a str) -> impl Iterator<Item = (&'a File<'a>, &'a Block<'a>)> {
        self.files.iter().flat_map(move |file| file.body.blocks_named(name).map(|block| (*file, block)))
    }

    /// The block that declares something, then those that override it.
    pub fn parts(&self, header: Header<'a>) -> &[(&'a File<'a>, &'a Block<'a>)] {
        self.blocks.get(&header).map_or(&[], Vec::as_slice)
    }

    /// The `parts` of the `module` block with this name, if there is one.
    pub fn parts_of_call(&self, name: &str) -> Option<Vec<(&'a File<'a>, &'a Block<'a>)>> {
        let blocks: &HashMap<Header<'_>, _> = &self.blocks;
        blocks.get(&("module", name, "")).cloned()
    }

    /// The argument that holds once overrides are applied.
    pub fn argument(&self, header: Header<'a>, name: &'a str) -> Option<(&'a File<'a>, &'a Attribute<'a>)> {
        self.argument_in(self.parts(header), name)
    }

    /// The same, for a caller that has the header's `parts` at hand.
    pub fn argument_in(
        &self,
        parts: &[(&'a File<'a>, &'a Block<'a>)],
        name: &'a str,
    ) -> Option<(&'a File<'a>, &'a Attribute<'a>)> {
        let first = parts.first()?;
        let (file, block) = match self.overridden.get(&(header(first.1), name)) {
            Some(last) => parts.iter().rfind(|(_, block)| std::ptr::eq(*block, *last))?,
            None => first,
        };
        Some((file, block.body.attribute(name)?))
    }

    /// The definition of a local value.
    pub fn local(&self, name: &str) -> Option<&'a Expr<'a>> {
        self.locals.get(name).copied()
    }

    /// The default of a variable.
    pub fn default_of(&self, variable: &str) -> Option<&'a Expr<'a>> {
        self.defaults.get(variable).copied()
    }

    /// The value of a variable's argument, such as `nullable`, if it is a constant.
    pub fn variable_setting(&self, variable: &'a str, setting: &'a str) -> Option<Value> {
        eval::literal(&self.argument(("variable", variable, ""), setting)?.1.value)
    }

    /// Whether an override takes the place of this argument, or of the nested blocks of this type.
    pub fn is_replaced(&self, block: &'a Block<'a>, item: &'a str) -> bool {
        // An override merges into a lifecycle block, argument by argument.
        !self.overridden.is_empty()
            && item != "lifecycle"
            && self.overridden.get(&(header(block), slot(item))).is_some_and(|last| !std::ptr::eq(*last, block))
    }

    /// The first two names of each reference that `expr` depends on, also through local values.
    pub fn inputs(&self, expr: &'a Expr<'a>) -> HashSet<(&'a str, &'a str)> {
        let (mut inputs, mut pending) = (HashSet::default(), vec![expr]);
        while let Some(expr) = pending.pop() {
            expr.for_each_reference(&mut |root, steps| {
                let name = steps.first().and_then(Step::name).unwrap_or_default();
                if inputs.insert((root, name)) && root == "local" {
                    pending.extend(self.locals.get(name));
                }
            });
        }
        inputs
    }

    /// Everything declared outside override files, by the address that a reference or a caller would use.
    pub fn declarations(&self) -> impl Iterator<Item = (Header<'a>, Location)> {
        let primary = self.files.iter().filter(|file| file.name.purpose == FilePurpose::Primary);
        primary.flat_map(|file| file.body.blocks.iter().map(move |block| (file, block))).flat_map(|(file, block)| {
            let address = match block.name {
                "variable" => Some(("var", block.label(0), "")),
                "resource" => Some((block.label(0), block.label(1), "")),
                "output" | "module" | "data" | "ephemeral" => Some(header(block)),
                _ => None,
            };
            let locals = block.body.attributes.iter().filter(|_| block.name == "locals");
            let locals = locals.map(|local| (("local", local.name, ""), local.span));
            let all = address.map(|address| (address, block.span)).into_iter().chain(locals);
            all.map(|(address, span)| (address, file.source.at(span.start)))
        })
    }

    /// The block that says where the state is kept, once overrides are applied.
    pub fn state_block(&self) -> Option<&'a Block<'a>> {
        let blocks = self.blocks("terraform").flat_map(|(_, block)| &block.body.blocks);
        blocks.filter(|block| matches!(block.name, "backend" | "cloud" | "state_store")).last()
    }

    /// Whether the module says where its state is kept.
    pub fn keeps_state(&self) -> bool {
        self.state_block().is_some()
    }

    /// Whether the module keeps state or configures a provider, as only a root module should.
    pub fn is_root(&self) -> bool {
        let is_setting = |attribute: &Attribute| !matches!(attribute.name, "alias" | "version");
        self.keeps_state()
            || self
                .blocks("provider")
                .any(|(_, block)| !block.body.blocks.is_empty() || block.body.attributes.iter().any(is_setting))
    }

    /// Whether anything in the code may use a `provider` block. If not, only an object in the state makes an engine
    /// configure it.
    pub fn may_use_provider(&self, provider: &'a Block<'a>) -> bool {
        let name = provider.label(0);
        let alias = provider.body.attribute("alias").and_then(|alias| alias.value.as_text());
        let names_it = |expr: &Expr| match (expr.as_reference(), expr.as_text()) {
            (Some((root, steps)), _) => {
                root == name && (alias.is_none() || steps.first().and_then(Step::name) == alias)
            }
            (_, Some(text)) => text.split('.').next() == Some(name),
            _ => false,
        };
        let mut blocks = self.files.iter().flat_map(|file| &file.body.blocks);
        blocks.any(|block| {
            let chosen = ["provider", "providers"].into_iter().filter_map(|argument| block.body.attribute(argument));
            let is_default_user = match block.name {
                "module" | "import" | "removed" => true,
                _ => block.label(0).split('_').next() == Some(name) && block.name != "provider",
            };
            // A check holds a data source, which may name any provider.
            block.name == "check"
                || (alias.is_none() && is_default_user)
                || chosen.into_iter().any(|argument| argument.value.contains(&names_it))
        })
    }
}

fn header<'a>(block: &'a Block<'a>) -> Header<'a> {
    let second = match block.name {
        "provider" => block.body.attribute("alias").and_then(|alias| alias.value.as_text()).unwrap_or_default(),
        _ => block.label(1),
    };
    (block.name, block.label(0), second)
}

/// A `cloud` block and a `backend` block override each other.
fn slot(item: &str) -> &str {
    if item == "cloud" { "backend" } else { item }
}
