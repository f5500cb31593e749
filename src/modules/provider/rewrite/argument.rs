//! Renames, moves, adds and removes the arguments of one block.

use indexmap::IndexMap;

use super::instruction::{Instruction, SourceEdit, Weight};
use super::scope::{self, Scope};
use super::table::{self, How, Row};
use super::text::{INDENT, Text};
use super::value::{NewValue, Value};
use crate::basics::prose::code;
use crate::modules::hcl::{Attribute, Block, ExpressionKind};
use crate::modules::provider::shape::TypeShape;

/// An argument that a row is about.
#[derive(Clone, Copy)]
struct Matched<'a> {
    attribute: &'a Attribute<'a>,
    value: Value<'a>,
    row: &'static Row,
    weight: Weight,
}

/// The instructions for the arguments that stand directly in the scope's block.
pub fn all(scope: Scope) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    let mut moving: IndexMap<&str, Vec<Matched>> = IndexMap::new();
    for matched in scope.body().attributes.iter().filter_map(|attribute| Matched::of(scope, attribute)) {
        let destination = matched.row.written().and_then(|path| table::inside(path, scope.new_path));
        match destination.and_then(|rest| rest.split_once('.')) {
            Some((holder, _)) => moving.entry(holder).or_default().push(matched),
            None => instructions.extend(matched.in_place(scope)),
        }
    }
    for (holder, group) in moving {
        let edits = scope.text().and_then(|text| move_into(scope, text, holder, &group));
        instructions.extend(group.iter().map(|matched| matched.instruction(scope, edits.clone())));
    }
    // An argument that goes with another may have a row of its own, which then has nothing to add.
    let rewritten: Vec<usize> =
        instructions.iter().filter(|it| !it.edits.is_empty()).map(|it| it.place.offset).collect();
    instructions.retain(|instruction| !instruction.edits.is_empty() || !rewritten.contains(&instruction.place.offset));
    instructions
}

/// Adds lines to a block, after its last argument. It is `None` for a block on one line.
pub fn add(scope: Scope, block: &Block, lines: &[String]) -> Option<SourceEdit> {
    let text = scope.text()?;
    let indent = text.indent(block.span.end.checked_sub(1)?)?;
    let after = block.body.attributes.last().map_or(block.span.start, |last| last.span.end);
    let added = lines.iter().map(|line| format!("{indent}{INDENT}{line}{}", text.newline()));
    Some(text.insert(text.next_line(after), added.collect()))
}

impl<'a> Matched<'a> {
    fn of(scope: Scope<'a, '_>, attribute: &'a Attribute<'a>) -> Option<Self> {
        let value = Value {
            config: scope.config,
            top: scope.top,
            is_called: scope.subject.is_called(),
            expr: &attribute.value,
        };
        let path = table::joined(scope.path, attribute.name);
        let mut rows = scope.subject.rows_for(&path);
        rows.find_map(|row| Some(Self { attribute, value, row, weight: weight(scope, row, value)? }))
    }

    fn is_about_value(self) -> bool {
        let Row { how, to, path, .. } = self.row;
        *how == How::Map && to == path || *how == How::Advise && self.row.singles().next().is_some()
    }

    fn instruction(self, scope: Scope, edits: Option<Vec<SourceEdit>>) -> Instruction {
        let place = scope.file.source.at(self.attribute.span.start);
        let verb = if self.is_about_value() { "gives an old value to" } else { "sets" };
        let mut instruction = scope.subject.instruction(self.row, place, verb, self.weight);
        if let Some(path) = self.row.written() {
            scope.supply(&mut instruction, path);
            let name = table::inside(path, scope.new_path).unwrap_or(path);
            let literal = self.row.pairs().find(|(old, _)| self.row.how == How::Map && self.value.is(old));
            match literal {
                Some((_, "")) => instruction.instead = "Remove it.".to_owned(),
                _ if name != self.attribute.name && scope.has(name) => {
                    instruction.instead = format!("Remove it, once {} beside it says the same.", code(name));
                }
                Some((_, new)) => instruction.instead = format!("Write {}.", code(format!("{name} = {new}"))),
                None => {}
            }
        }
        if let Some(edits) = edits {
            scope.subject.rewrite(&mut instruction, self.row, edits);
        }
        instruction
    }

    /// The instruction for an argument that stays in its block, and one for each argument that goes away with it.
    fn in_place(self, scope: Scope) -> Vec<Instruction> {
        let siblings = self.row.singles().filter(|_| self.row.how == How::ById);
        let siblings: Vec<&Attribute> = siblings.filter_map(|name| scope.body().attribute(name)).collect();
        let edits = scope.text().and_then(|text| {
            let removals = siblings.iter().map(|sibling| text.remove(sibling.span));
            Some(self.edits(scope, text)?.into_iter().chain(removals).collect())
        });
        let instruction = self.instruction(scope, edits);
        let for_sibling = |sibling: &&Attribute| {
            let name = table::joined(table::parent(&instruction.name), sibling.name);
            let (place, description) = (scope.file.source.at(sibling.span.start), format!("sets {}", code(&name)));
            Instruction { place, name, description, ..instruction.clone() }
        };
        siblings.iter().map(for_sibling).chain([instruction.clone()]).collect()
    }

    fn edits(self, scope: Scope, text: Text) -> Option<Vec<SourceEdit>> {
        let Attribute { name, value, span } = self.attribute;
        let mut edits = match self.value.rewritten(self.row, text)? {
            NewValue::Removed => return Some(vec![text.remove(*span)]),
            NewValue::Written(new) if new != text.at(value.span) => vec![text.replace(value.span, new)],
            NewValue::Written(_) | NewValue::Kept => Vec::new(),
        };
        let new_name = table::inside(self.row.to, scope.new_path).filter(|_| scope.subject.takes(self.row.to))?;
        if new_name != *name {
            if scope.has(new_name) || self.has_rival(scope) {
                return None;
            }
            edits.insert(0, text.replace(scope::name_span(span.start, name), new_name));
        }
        (!edits.is_empty()).then_some(edits)
    }

    /// Whether another argument of the block goes to the same new name, so that people must choose.
    fn has_rival(self, scope: Scope) -> bool {
        let others = scope.subject.former(self.row.to).filter(|path| *path != self.row.path);
        others.filter_map(|path| table::inside(path, scope.path)).any(|name| scope.has(name))
    }
}

/// The weight of the argument under this row. It is `None` if the row has nothing to say of its value.
fn weight(scope: Scope, row: &Row, value: Value) -> Option<Weight> {
    let subject = scope.subject;
    let is_null = matches!(value.expr.kind, ExpressionKind::Null);
    let of_values = |old: Vec<&str>| match old {
        _ if old.iter().any(|old| value.is(old)) => Some(Weight::Refused),
        _ => old.iter().any(|old| value.may_be(old)).then_some(Weight::Doubtful),
    };
    let is_scalar = matches!(value.shape(), Some(TypeShape::String | TypeShape::Number | TypeShape::Bool));
    match row.how {
        How::List | How::Object | How::Dissolve | How::Type => None,
        How::Advise if row.singles().next().is_some() => of_values(row.singles().collect()),
        // Under the same name, only the value can show that the code is still the old one.
        How::Map if row.to == row.path => {
            let written = scope.text().map(|text| text.at(value.expr.span));
            let was_bool = value.shape() == Some(TypeShape::Bool)
                && row.pairs().any(|(old, new)| old == "true" && new.starts_with('"'));
            let by_value = of_values(row.pairs().map(|(old, _)| old).collect());
            by_value
                .or(was_bool.then_some(Weight::Refused))
                .filter(|_| row.pairs().all(|(_, new)| Some(new) != written))
        }
        How::Wrap if row.to == row.path => is_scalar.then_some(Weight::Doubtful),
        _ => Some(subject.weight(row)).filter(|it| *it != Weight::Changed || subject.is_news(row) && !is_null),
    }
}

/// Moves arguments into the block or object named `holder`, which is made if it is not there.
fn move_into(scope: Scope, text: Text, holder: &str, group: &[Matched]) -> Option<Vec<SourceEdit>> {
    let holder_path = table::joined(scope.new_path, holder);
    let (mut names, mut lines) = (Vec::new(), Vec::new());
    for Matched { attribute, value, row, .. } in group {
        let name = table::inside(row.to, &holder_path).filter(|name| !name.contains('.') && !names.contains(name))?;
        let written = match value.rewritten(row, text).filter(|_| scope.subject.takes(row.to))? {
            NewValue::Kept => text.at(attribute.value.span).to_owned(),
            NewValue::Written(new) => new,
            NewValue::Removed => continue,
        };
        text.indent(attribute.span.start)?;
        names.push(name);
        // The lines of a heredoc must stay where they are.
        let written = if written.contains("<<") { written } else { written.replace('\n', &format!("\n{INDENT}")) };
        lines.push(format!("{name} = {written}{}", text.comment_after(attribute.span.end)));
    }
    let mut edits = text.remove_all(&Vec::from_iter(group.iter().map(|matched| matched.attribute.span)));
    if !lines.is_empty() {
        edits.push(if scope.has(holder) {
            add_to_holder(scope, text, holder, &names, &lines)?
        } else {
            // A block that holds only nulls is not the same as no block.
            let is_whole = scope.subject.required(&holder_path).iter().all(|name| names.contains(name));
            if !is_whole || group.iter().all(|matched| matched.value.may_be_null()) {
                return None;
            }
            new_holder(scope, text, holder, &lines)?
        });
    }
    // Removals of neighbours may share a blank line, so the edits are made into one.
    let span = scope::content(scope.block).span;
    Some(vec![text.replace(span, text.edited(span, edits.iter()))])
}

fn new_holder(scope: Scope, text: Text, holder: &str, lines: &[String]) -> Option<SourceEdit> {
    let closing_brace = scope::content(scope.block).span.end.checked_sub(1)?;
    let (outer, newline) = (text.indent(closing_brace)?, text.newline());
    let sign = if scope.subject.is_block(&table::joined(scope.new_path, holder)) { "" } else { "= " };
    let inner: String = lines.iter().map(|line| format!("{outer}{INDENT}{INDENT}{line}{newline}")).collect();
    let block = format!("{newline}{outer}{INDENT}{holder} {sign}{{{newline}{inner}{outer}{INDENT}}}{newline}");
    Some(text.insert(closing_brace - outer.len(), block))
}

/// The holder must be one plain block or one written object, and have none of the names yet.
fn add_to_holder(scope: Scope, text: Text, holder: &str, names: &[&str], lines: &[String]) -> Option<SourceEdit> {
    if let Some(attribute) = scope.body().attribute(holder) {
        let ExpressionKind::Object(members) = &attribute.value.kind else { return None };
        let is_free = members.iter().all(|(key, _)| key.as_text().is_some_and(|key| !names.contains(&key)));
        let closing_brace = attribute.span.end.checked_sub(1)?;
        let indent = text.indent(closing_brace).filter(|_| is_free)?;
        let added = lines.iter().map(|line| format!("{indent}{INDENT}{line}{}", text.newline()));
        return Some(text.insert(closing_brace - indent.len(), added.collect()));
    }
    let [block] = Vec::from_iter(scope.body().blocks.iter().filter(|block| block.made() == holder))[..] else {
        return None;
    };
    let is_free = block.name != "dynamic" && scope::names(&block.body).all(|name| !names.contains(&name));
    add(scope, block, lines).filter(|_| is_free)
}
