//! Gives a data source its new type, with every reference to it.
//!
//! A resource is left to people. Its object would be destroyed unless a `moved` block led to the new type, and none of
//! the providers in the table supports one for the types that it has renamed.

use super::remedy::{Remedy, SourceEdit, Weight};
use super::scope;
use super::subject::{Goal, Subject};
use super::table::{self, How, Row};
use super::text::{self, Text};
use crate::basics::prose::code;
use crate::modules::hcl::{Block, ByteRange, Step};
use crate::modules::module::{Config, File};
use crate::modules::provider::bodies::RESOURCE_META;
use crate::modules::provider::references::{self, Reference, Resources};

/// The remedies for the types of `resources`. `files` are all of the module's files, since its tests refer to them too.
pub fn all<'a>(config: &'a Config<'a>, files: &'a [File<'a>], resources: &Resources<'a>, goal: &Goal) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    for (&(kind, name, label), resource) in resources {
        let (subject, block) = (Subject::of_provider(goal, kind, name), resource.block);
        let is_telling = |row: &&Row| subject.weight(row) != Weight::Changed || subject.is_news(row);
        let Some(row) = subject.rows_for("").find(is_telling) else { continue };
        let Some(file) = files.iter().find(|file| holds(file, block)) else { continue };
        let mut remedy = subject.remedy(row, file.source.at(block.span.start), "uses", subject.weight(row));
        let mentions = mentions(files, block);
        let new = Subject::of_provider(goal, kind, row.to);
        let is_free = config.parts((kind, name, label)).len() <= 1 && config.parts((kind, row.to, label)).is_empty();
        if (row.how, kind) == (How::Type, "data")
            && is_free
            && new.has("")
            && fits(&new, block, "")
            && names_read(config, resources, block).iter().all(|name| new.has(name))
            // A reference may stand in any file.
            && files.iter().all(|file| Text::of(file).is_some())
            && let Some(edits) = edits(file, block, &mentions, row.to)
        {
            subject.rewrite(&mut remedy, row, edits);
        }
        if remedy.weight != Weight::Changed {
            remedies.extend(mentions.iter().filter_map(|mention| for_mention(&remedy, *mention)));
        }
        if (row.how, kind) == (How::Type, "resource") && row.note.is_empty() {
            remedy.instead +=
                " No `moved` block leads there, so keep the object with a `removed` and an `import` block.";
        }
        remedies.push(remedy);
    }
    remedies
}

/// A type's name, as a part of the file in which a reference spells it.
type Mention<'a> = (&'a File<'a>, &'a str);

/// A reference changes with the type that it names.
fn for_mention(of_type: &Remedy, (file, name): Mention) -> Option<Remedy> {
    let range = Text::of(file)?.rename(name, "")?.range;
    Some(Remedy {
        place: file.source.spanning(ByteRange { start: range.start, end: range.end }),
        description: format!("refers to {}", code(&of_type.name)),
        weight: if of_type.weight == Weight::Gone { Weight::Refused } else { of_type.weight },
        instead: "Refer to what takes its place.".to_owned(),
        ..of_type.clone()
    })
}

fn holds(file: &File, block: &Block) -> bool {
    let top = file.body.blocks.iter();
    top.flat_map(|it| std::iter::once(it).chain(&it.body.blocks)).any(|it| std::ptr::addr_eq(it, block))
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

/// The attributes of the resource that expressions read.
fn names_read<'a>(config: &'a Config<'a>, resources: &Resources<'a>, block: &Block) -> Vec<&'a str> {
    let mut names = Vec::new();
    references::each(config, resources, &mut |_, reference| {
        if let Reference::Read(read) = reference
            && std::ptr::addr_eq(read.resource.block, block)
        {
            names.extend(read.steps.first().and_then(Step::name));
        }
    });
    names
}

/// Each reference to what `block` declares.
fn mentions<'a>(files: &'a [File<'a>], block: &Block) -> Vec<Mention<'a>> {
    let mut found = Vec::new();
    for file in files {
        // These tell the object's past, in which it had the old type.
        for top in file.body.blocks.iter().filter(|it| !matches!(it.name, "moved" | "removed")) {
            text::each_value(&top.body, &mut |value| {
                value.for_each_reference(&mut |root, steps| {
                    let (kind, name, rest) = match (root, steps) {
                        ("data" | "resource", [Step::Attribute(name), rest @ ..]) => (root, *name, rest),
                        _ => ("resource", root, steps),
                    };
                    if (kind, name, rest.first().and_then(Step::name))
                        == (block.name, block.label(0), Some(block.label(1)))
                    {
                        found.push((file, name));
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
