//! Rewrites the expressions that read a renamed attribute, and the entries of `ignore_changes` that name one.

use super::remedy::{Remedy, SourceEdit, Weight};
use super::subject::{Goal, Subject};
use super::table::{self, How, Row};
use super::text::Text;
use crate::basics::prose::code;
use crate::modules::hcl::{ByteRange, Expr, ExpressionKind, Step};
use crate::modules::module::{Config, File};
use crate::modules::provider::references::{self, KnownResource, Read, Reference, Resources};

/// The remedies for the references to `resources`.
pub fn all<'a>(config: &'a Config<'a>, resources: &Resources<'a>, goal: &Goal) -> Vec<Remedy> {
    let subject = |it: &KnownResource| Subject::of_provider(goal, it.block.name, it.block.label(0));
    let mut remedies = Vec::new();
    references::each(config, resources, &mut |file, reference| match reference {
        Reference::Read(read) => remedies.extend(for_read(&subject(read.resource), file, &read)),
        Reference::Ignored { resource, entry } => remedies.extend(for_ignored(&subject(resource), file, entry)),
        Reference::Call(..) => {}
    });
    remedies
}

fn for_read(subject: &Subject, file: &File, read: &Read) -> Option<Remedy> {
    let place = file.source.spanning(read.span);
    let names: Vec<&str> = read.steps.iter().filter_map(Step::name).collect();
    let is_telling = |row: &Row, name: &str| match row.how {
        How::Object => index_after(read.steps, name).is_some() || row.to != row.path,
        _ if !subject.has(row.path) => true,
        How::Rename => true,
        How::Advise if row.path == "id" => subject.is_news(row),
        _ => subject.is_deprecated(row.path),
    };
    let matches = rows_along(subject, &names, is_telling);
    let Some((row, _)) = matches.first() else { return hidden_loss(subject, file, read, names.first()?) };
    let mut remedy = subject.remedy(row, place, "reads", subject.weight(row));
    remedy.instead = match row.how {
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
    if let Some(text) = Text::of(file).filter(|_| matches.iter().all(keeps_value))
        && let Some(mut edits) = renames(subject, text, &matches)
    {
        for (_, name) in matches.iter().filter(|(row, _)| row.how == How::Object) {
            edits.extend(index_after(read.steps, name).and_then(|key| without_index(text, name, key)));
        }
        subject.rewrite(&mut remedy, row, edits);
    }
    Some(remedy)
}

/// A read that `try()` guards does not fail when its attribute goes. It gives the fallback from then on.
fn hidden_loss(subject: &Subject, file: &File, read: &Read, name: &str) -> Option<Remedy> {
    let name = Some(name).filter(|name| read.checked == 0 && subject.has("") && subject.has_just_lost(name))?;
    let name = table::joined(&subject.spelling, name);
    Some(Remedy {
        place: file.source.spanning(read.span),
        description: format!("reads {}", code(&name)),
        name,
        weight: Weight::Gone,
        instead: "The guard around it hides that, and always gives its fallback.".to_owned(),
        edits: Vec::new(),
        written: None,
        supplies: None,
        needs: None,
    })
}

/// An ignored path follows its argument, whatever becomes of the value.
fn for_ignored(subject: &Subject, file: &File, entry: &Expr) -> Option<Remedy> {
    let names = references::ignored_names(entry);
    let matches = rows_along(subject, &names, |row, _| row.to != row.path || !subject.has(row.path));
    let (row, _) = matches.first()?;
    let mut remedy = subject.remedy(row, file.source.spanning(entry.span), "ignores changes to", subject.weight(row));
    let Some(text) = Text::of(file) else { return Some(remedy) };
    let edits = if row.how == How::Drop {
        let after = text.from(entry.span.end);
        let comma = after.strip_prefix(',').map_or(0, |rest| after.len() - rest.trim_start_matches(' ').len());
        remedy.instead = "Remove the entry.".to_owned();
        Some(vec![text.remove(ByteRange { end: entry.span.end + comma, ..entry.span })])
    } else {
        if let Some(path) = row.written() {
            remedy.instead = format!("Ignore changes to {}.", code(path));
        }
        renames(subject, text, &matches)
    };
    if let Some(edits) = edits {
        subject.rewrite(&mut remedy, row, edits);
    }
    Some(remedy)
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

/// Renames each name. It is `None` unless all stay at their depth, and the release has what they lead to.
fn renames(subject: &Subject, text: Text, matches: &[(&Row, &str)]) -> Option<Vec<SourceEdit>> {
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
        renamed = (row.path, to);
    }
    Some(edits)
}

/// The `0` in `name[0]` or `name.0`.
fn index_after<'a>(steps: &'a [Step<'a>], name: &str) -> Option<&'a Expr<'a>> {
    steps.windows(2).find_map(|pair| match pair {
        [step, Step::Index(key)] if step.name() == Some(name) => {
            matches!(key.kind, ExpressionKind::Number("0")).then_some(key)
        }
        _ => None,
    })
}

fn without_index(text: Text, name: &str, key: &Expr) -> Option<SourceEdit> {
    let start = text.rename(name, "")?.range.end;
    let end = key.span.end + usize::from(text.from(key.span.end).starts_with(']'));
    let span = ByteRange { start, end };
    matches!(text.at(span), "[0]" | ".0").then(|| text.replace(span, ""))
}
