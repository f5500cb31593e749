//! Rewrites the expressions that read a renamed attribute, and the entries of `ignore_changes` that name one.

use super::instruction::{Instruction, SourceEdit, Weight};
use super::subject::{Goal, Subject};
use super::table::{self, How, Row};
use super::text::Text;
use crate::basics::prose::code;
use crate::modules::hcl::{ByteRange, Expr, Step};
use crate::modules::module::{Config, File};
use crate::modules::provider::references::{self, KnownResource, Read, Reference, Resources};

/// The instructions for the references to `resources`.
pub fn all<'a>(config: &'a Config<'a>, resources: &Resources<'a>, goal: &Goal) -> Vec<Instruction> {
    let subject = |it: &KnownResource| Subject::of_provider(goal, it.block.name, it.block.label(0));
    let mut instructions = Vec::new();
    references::each(config, resources, &mut |file, reference| match reference {
        Reference::Read(read) => instructions.extend(for_read(&subject(read.resource), file, &read)),
        Reference::Ignored { resource, entry } => instructions.extend(for_ignored(&subject(resource), file, entry)),
        Reference::Call(..) => {}
    });
    instructions
}

fn for_read(subject: &Subject, file: &File, read: &Read) -> Option<Instruction> {
    let place = file.source.spanning(read.span);
    let names: Vec<&str> = read.steps.iter().filter_map(Step::name).collect();
    let is_telling = |row: &Row, name: &str| match row.how {
        How::Object => without_index(file, read.span, name).is_some() || row.to != row.path,
        _ if !subject.has(row.path) => true,
        How::Rename => true,
        How::Advise if row.path == "id" => subject.is_news(row),
        _ => subject.is_deprecated(row.path),
    };
    let matches = rows_along(subject, &names, is_telling);
    let Some((row, _)) = matches.first() else {
        return hidden_loss(subject, file, read, names.first()?).or_else(|| whole_object(subject, file, read, &names));
    };
    let mut instruction = subject.instruction(row, place, "reads", subject.weight(row));
    instruction.instead = match row.how {
        How::Object => {
            format!("It is one object now, so leave out the index after {}.", code(table::last_name(row.to)))
        }
        How::Invert => format!("Read {}, which has the opposite value.", code(row.to)),
        How::Map | How::Wrap | How::ById => format!("Read {}, which holds it in another form.", code(row.to)),
        How::Rename | How::List => format!("Read {}.", code(row.to)),
        _ if row.note.is_empty() => "It is gone, and nothing replaces it.".to_owned(),
        _ => row.note.to_owned(),
    };
    let keeps_value = |(row, _): &(&Row, &str)| matches!(row.how, How::Rename | How::List | How::Object);
    if let Some(edits) = renames(subject, file, read.span, &matches).filter(|_| matches.iter().all(keeps_value)) {
        subject.rewrite(&mut instruction, row, edits);
    }
    Some(instruction)
}

/// Code that takes a whole list of one, which has become an object, may index it somewhere that is not followed.
fn whole_object(subject: &Subject, file: &File, read: &Read, names: &[&str]) -> Option<Instruction> {
    let path = names.join(".");
    let row = subject.rows_for(&path).find(|row| row.how == How::Object && subject.is_news(row))?;
    let instead = "It is one object now, and no list of one. See that nothing takes an item from it.".to_owned();
    Some(Instruction { instead, ..subject.instruction(row, file.source.spanning(read.span), "reads", Weight::Changed) })
}

/// A read that `try()` guards does not fail when its attribute goes. It gives the fallback from then on.
fn hidden_loss(subject: &Subject, file: &File, read: &Read, name: &str) -> Option<Instruction> {
    let name = Some(name).filter(|name| read.checked == 0 && subject.has("") && subject.has_just_lost(name))?;
    let name = table::joined(&subject.spelling, name);
    Some(Instruction {
        place: file.source.spanning(read.span),
        description: format!("reads {}", code(&name)),
        name,
        weight: Weight::Doubtful,
        instead: "The guard around it hides that, and always gives its fallback.".to_owned(),
        edits: Vec::new(),
        written: None,
        is_omission: false,
        supplies: None,
        needs: None,
    })
}

/// An ignored path follows its argument, whatever becomes of the value.
fn for_ignored(subject: &Subject, file: &File, entry: &Expr) -> Option<Instruction> {
    let names = references::ignored_names(entry);
    let is_indexed = |row: &Row, name: &str| row.how == How::Object && without_index(file, entry.span, name).is_some();
    let matches =
        rows_along(subject, &names, |row, name| row.to != row.path || !subject.has(row.path) || is_indexed(row, name));
    let (row, _) = matches.first()?;
    let mut instruction =
        subject.instruction(row, file.source.spanning(entry.span), "ignores changes to", subject.weight(row));
    let Some(text) = Text::of(file) else { return Some(instruction) };
    let edits = if row.how == How::Drop {
        let after = text.from(entry.span.end);
        let comma = after.strip_prefix(',').map_or(0, |rest| after.len() - rest.trim_start_matches(' ').len());
        instruction.instead = "Remove the entry.".to_owned();
        Some(vec![text.remove(ByteRange { end: entry.span.end + comma, ..entry.span })])
    } else {
        if let Some(path) = row.written() {
            let form = if row.how == How::Object { ", with no index" } else { "" };
            instruction.instead = format!("Ignore changes to {}{form}.", code(path));
        }
        renames(subject, file, entry.span, &matches)
    };
    if let Some(edits) = edits {
        subject.rewrite(&mut instruction, row, edits);
    }
    Some(instruction)
}

/// The rows for the path that `names` spell and for each start of it, with the name that each row is about.
fn rows_along<'n>(
    subject: &Subject,
    names: &[&'n str],
    is_telling: impl Fn(&Row, &str) -> bool,
) -> Vec<(&'static Row, &'n str)> {
    let (mut path, mut found) = (String::new(), Vec::new());
    for name in names {
        path = table::joined(&path, name);
        found.extend(subject.rows_for(&path).find(|row| is_telling(row, name)).map(|row| (row, *name)));
    }
    found
}

/// Renames each name in the reference at `span`, and takes the index from what has become an object. It is `None` unless
/// all stay at their depth, and the release has what they lead to.
fn renames(subject: &Subject, file: &File, span: ByteRange, matches: &[(&Row, &str)]) -> Option<Vec<SourceEdit>> {
    let text = Text::of(file)?;
    let (mut edits, mut renamed) = (Vec::new(), ("", ""));
    for (row, name) in matches {
        let to = row.written().filter(|to| subject.has(to) || subject.takes(to))?;
        let parent = table::parent(row.path);
        let new_parent = parent.strip_prefix(renamed.0).map(|rest| format!("{}{rest}", renamed.1))?;
        if table::parent(to) != new_parent {
            return None;
        }
        if table::last_name(to) != *name {
            edits.push(text.rename(name, table::last_name(to))?);
        }
        edits.extend(without_index(file, span, name).filter(|_| row.how == How::Object));
        renamed = (row.path, to);
    }
    Some(edits)
}

/// Removes the index from `name[0]` or `name.0` in the reference at `span`.
fn without_index(file: &File, span: ByteRange, name: &str) -> Option<SourceEdit> {
    let text = Text::of(file)?;
    let start = text.rename(name, "")?.range.end;
    let (before, after) = (text.at(ByteRange { end: start, ..span }), text.at(ByteRange { start, ..span }));
    // After the splat `.*`, square brackets choose an instance, and are no index into the attribute.
    let spellings: &[&str] = if before.contains(".*") { &[".0"] } else { &[".0", "[0]"] };
    let ends_there =
        |index: &&&str| after.strip_prefix(**index).is_some_and(|rest| !rest.starts_with(char::is_numeric));
    Some(text.replace(ByteRange { start, end: start + spellings.iter().find(ends_there)?.len() }, ""))
}
