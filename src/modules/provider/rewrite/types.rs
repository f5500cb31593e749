//! Gives a data source its new type, with every reference to it.
//!
//! A resource is left to people. Its object would be destroyed unless a `moved` block led to the new type, and none of
//! the providers in the table supports one for the types that it has renamed.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::instruction::{Instruction, SourceEdit, Weight};
use super::scope;
use super::subject::{Goal, Subject};
use super::table::{self, How};
use super::text::{self, Text};
use crate::basics::prose::code;
use crate::modules::hcl::{Block, ByteRange, Step};
use crate::modules::module::{Config, File};
use crate::modules::provider::bodies::RESOURCE_META;
use crate::modules::provider::references::{self, KnownResource, Read, Reference, Resources};

/// The instructions for the types of `resources`. `files` are all of the module's files, since its tests refer to them too.
pub fn all<'a>(
    config: &'a Config<'a>,
    files: &'a [File<'a>],
    resources: &Resources<'a>,
    goal: &Goal,
) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    let (all_mentions, names_read) =
        (LazyCell::new(|| mentions(files)), LazyCell::new(|| names_read(config, resources)));
    for (&(kind, name, label), resource) in resources {
        let (subject, file, block) = (Subject::of_provider(goal, kind, name), resource.file, resource.block);
        let Some(row) = subject.rows_for("").find(|row| subject.is_telling(row)) else { continue };
        let mut instruction = subject.instruction(row, file.source.at(block.span.start), "uses", subject.weight(row));
        let mentions = all_mentions.get(&(kind, name, label)).map_or(&[][..], Vec::as_slice);
        let new = Subject::of_provider(goal, kind, row.to);
        let is_free = config.parts((kind, name, label)).len() <= 1 && config.parts((kind, row.to, label)).is_empty();
        if (row.how, kind) == (How::Type, "data")
            && is_free
            && new.has("")
            && fits(&new, block, "")
            && names_read.get(&(kind, name, label)).into_iter().flatten().all(|name| new.has(name))
            // A reference may stand in any file.
            && files.iter().all(|file| Text::of(file).is_some())
            && let Some(edits) = edits(file, block, mentions, row.to)
        {
            subject.rewrite(&mut instruction, row, edits);
        }
        if instruction.weight != Weight::Changed {
            instructions.extend(mentions.iter().filter_map(|mention| for_mention(&instruction, *mention)));
        }
        if (row.how, kind) == (How::Type, "resource") && row.note.is_empty() {
            instruction.instead +=
                " No `moved` block leads there, so keep the object with a `removed` and an `import` block.";
        }
        instructions.push(instruction);
    }
    instructions
}

/// The kind, type and name in a block's header.
type Address<'a> = (&'a str, &'a str, &'a str);

/// A type's name, as a part of the file in which a reference spells it.
type Mention<'a> = (&'a File<'a>, &'a str);

/// A reference changes with the type that it names.
fn for_mention(of_type: &Instruction, (file, name): Mention) -> Option<Instruction> {
    let range = Text::of(file)?.rename(name, "")?.range;
    Some(Instruction {
        place: file.source.spanning(ByteRange { start: range.start, end: range.end }),
        description: format!("refers to {}", code(&of_type.name)),
        weight: if of_type.weight == Weight::Doubtful { Weight::Refused } else { of_type.weight },
        instead: "Refer to what takes its place.".to_owned(),
        ..of_type.clone()
    })
}

/// Whether the new type takes all that the block sets, and requires nothing more.
fn fits(new: &Subject, block: &Block, path: &str) -> bool {
    let body = &scope::content(block).body;
    let is_own = |name: &str| !path.is_empty() || !RESOURCE_META.contains(&name);
    let mut nested = body.blocks.iter().filter(|it| is_own(it.made()));
    scope::names(body).filter(|name| is_own(name)).all(|name| new.takes(&table::joined(path, name)))
        && new.required(path).iter().all(|required| scope::names(body).any(|name| name == *required))
        && nested.all(|it| fits(new, it, &table::joined(path, it.made())))
}

/// The attributes that expressions read of each resource.
fn names_read<'a>(config: &'a Config<'a>, resources: &Resources<'a>) -> HashMap<Address<'a>, Vec<&'a str>> {
    let mut names: HashMap<_, Vec<_>> = HashMap::default();
    references::each(config, resources, &mut |_, reference| {
        if let Reference::Read(Read { resource: KnownResource { block, .. }, steps, .. }) = reference {
            let address = (block.name, block.label(0), block.label(1));
            names.entry(address).or_default().extend(steps.first().and_then(Step::name));
        }
    });
    names
}

/// Each reference, by what it refers to. Unlike a read, it may name no attribute, or stand in a test.
fn mentions<'a>(files: &'a [File<'a>]) -> HashMap<Address<'a>, Vec<Mention<'a>>> {
    let mut found: HashMap<_, Vec<_>> = HashMap::default();
    for file in files {
        // These tell the object's past, in which it had the old type.
        for top in file.body.blocks.iter().filter(|it| !matches!(it.name, "moved" | "removed")) {
            text::each_value(&top.body, &mut |value| {
                value.for_each_reference(&mut |root, steps| {
                    let (kind, name, rest) = match (root, steps) {
                        ("data" | "resource", [Step::Attribute(name), rest @ ..]) => (root, *name, rest),
                        _ => ("resource", root, steps),
                    };
                    if let Some(label) = rest.first().and_then(Step::name) {
                        found.entry((kind, name, label)).or_default().push((file, name));
                    }
                });
            });
        }
    }
    found
}

fn edits(file: &File, block: &Block, mentions: &[Mention], new: &str) -> Option<Vec<SourceEdit>> {
    let (old, text) = (block.label(0), Text::of(file)?);
    let header = text.replace(scope::name_span(block.span.start + text.at(block.span).find(old)?, old), new);
    let references = mentions.iter().map(|(file, name)| Text::of(file)?.rename(name, new));
    std::iter::once(Some(header)).chain(references).collect()
}
