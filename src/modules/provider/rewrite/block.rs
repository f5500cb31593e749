//! Renames, removes and dissolves nested blocks, and turns them into a list or an object.
//!
//! A block is rewritten together with what is inside it, or not at all.

use std::ops::Range;

use super::instruction::{Instruction, SourceEdit, Weight};
use super::scope::{self, Scope};
use super::table::{self, How, Row};
use super::text::{self, INDENT, Text};
use crate::basics::file::newline_of;
use crate::modules::hcl::{Block, ByteRange, Step};

/// A block, with the instructions for what is inside it.
type Nested<'a> = (&'a Block<'a>, Vec<Instruction>);

/// The instructions for the blocks of one kind in the scope, which `row` is about, and for what is inside them.
pub fn instructions(scope: Scope, row: &'static Row, blocks: Vec<Nested>) -> Vec<Instruction> {
    let subject = scope.subject;
    let rewrite = |group: &[Nested]| edits(scope, scope.text()?, row, group);
    let group_size = if matches!(row.how, How::Rename | How::Drop) { 1 } else { blocks.len().max(1) };
    let mut all = Vec::new();
    for group in blocks.chunks(group_size) {
        let edits = rewrite(group);
        for (block, inside) in group {
            let mut instruction =
                subject.instruction(row, scope.file.source.at(block.span.start), "has the block", subject.weight(row));
            if let Some(path) = row.written() {
                scope.supply(&mut instruction, path);
            }
            if let Some(edits) = &edits {
                subject.rewrite(&mut instruction, row, edits.clone());
            } else if row.written().is_some() && inside.iter().any(is_open) {
                instruction.instead += " First see to the lines inside it that are listed too.";
            }
            for child in inside {
                // A block that stays what it is leaves the rewrites inside it free.
                let is_bound = !child.edits.is_empty() && row.how != How::Advise;
                let mut child = if is_bound {
                    Instruction { edits: instruction.edits.clone(), ..child.clone() }
                } else {
                    child.clone()
                };
                if let (How::Dissolve, Some(path)) = (row.how, child.written) {
                    scope.supply(&mut child, path);
                }
                all.push(child);
            }
            all.push(instruction);
        }
    }
    all
}

/// Whether something inside a block must be changed by people.
fn is_open(child: &Instruction) -> bool {
    child.edits.is_empty() && !matches!(child.weight, Weight::Changed | Weight::NewDefault)
}

fn edits(scope: Scope, text: Text, row: &Row, group: &[Nested]) -> Option<Vec<SourceEdit>> {
    let (first, inside) = group.first()?;
    if row.how == How::Drop {
        return Some(vec![text.remove(first.span)]);
    }
    if group.iter().any(|(_, inside)| inside.iter().any(is_open)) {
        return None;
    }
    // Each block as it reads once the rewrites inside it are made.
    let edited = |(block, inside): &Nested| text.edited(block.span, inside.iter().flat_map(|it| &it.edits));
    let blocks: Vec<String> = group.iter().map(edited).collect();
    let holder = if row.how == How::Dissolve { scope.new_path } else { row.to };
    let fits = |block: &Block| {
        scope::names(&scope::content(block).body)
            .all(|name| scope.subject.takes(&table::joined(holder, name)))
            .then_some(())
    };
    blocks.iter().try_for_each(|block| text::with_block(block, fits))?;

    if row.how == How::Dissolve {
        let moves = |name: &str| inside.iter().any(|it| table::last_name(&it.name) == name && !it.edits.is_empty());
        let is_plain = group.len() == 1 && first.name != "dynamic" && scope::names(&first.body).all(moves);
        return Some(vec![dissolved(scope, text, first, &blocks[0]).filter(|_| is_plain)?]);
    }
    let name =
        table::inside(row.to, scope.new_path).filter(|name| !name.contains('.') && scope.subject.takes(row.to))?;
    if name != first.made() && scope.has(name) {
        return None;
    }
    let new = match row.how {
        How::Rename => renamed(&blocks[0], name)?,
        How::List => format!("{name} = {}", as_list(text, group, &blocks)?),
        How::Object if group.len() == 1 && first.name != "dynamic" => format!("{name} = {}", as_object(&blocks[0])?),
        How::Object if group.len() == 1 => format!("{name} = one({})", as_loop(&blocks[0])?),
        _ => return None,
    };
    let from_comments = |block: &Block| ByteRange { start: text.start_with_comments(block.span.start), ..block.span };
    let removals: Vec<_> = group[1..].iter().map(|(block, _)| text.remove(from_comments(block))).collect();
    Some([vec![text.replace(first.span, new)], removals].concat())
}

/// The block under a new name. The iterator of a `dynamic` block has its name, unless it is given another.
fn renamed(block: &str, name: &str) -> Option<String> {
    text::with_block(block, |parsed| {
        let label = block.get(parsed.name.len()..)?.find(parsed.made()).filter(|_| parsed.name == "dynamic");
        let start = label.map_or(0, |offset| offset + parsed.name.len());
        let own_name = start..start + parsed.made().len();
        let mut ranges = vec![own_name];
        if parsed.name == "dynamic" && parsed.body.attribute("iterator").is_none() {
            let is_name_free = uses(block, parsed, name)?.is_empty();
            ranges.extend(
                uses(block, parsed, parsed.made()).filter(|_| is_name_free)?.into_iter().map(|(range, _)| range),
            );
        }
        Some(text::spliced(block, ranges.into_iter().map(|range| (range, name))))
    })
}

/// The block's content without the block around it.
fn dissolved(scope: Scope, text: Text, old: &Block, block: &str) -> Option<SourceEdit> {
    text::with_block(block, |parsed| scope::names(&parsed.body).all(|name| !scope.has(name)).then_some(()))?;
    let shifted = text::shifted(block, false)?;
    let content = shifted.split_once('{')?.1.strip_suffix('}')?.trim();
    Some(if content.is_empty() { text.remove(old.span) } else { text.replace(old.span, content) })
}

/// One expression for all the blocks, in their order.
fn as_list(text: Text, group: &[Nested], blocks: &[String]) -> Option<String> {
    let (indent, newline) = (text.indent(group.first()?.0.span.start)?, text.newline());
    let has_loop = group.iter().any(|(block, _)| block.name == "dynamic");
    if let ([block], true) = (blocks, has_loop) {
        return as_loop(block);
    }
    let mut items = String::new();
    for (index, ((old, _), block)) in group.iter().zip(blocks).enumerate() {
        let block = text::shifted(block, true)?;
        let item = match old.name {
            "dynamic" => as_loop(&block)?,
            _ if has_loop => format!("[{}]", as_object(&block)?),
            _ => as_object(&block)?,
        };
        // The first block's comments stay where they are, above the list.
        let (above, after) = match index {
            0 => ("", ""),
            _ => {
                let above = ByteRange { start: text.start_with_comments(old.span.start), end: old.span.start };
                (text.at(above), text.comment_after(old.span.end))
            }
        };
        for comment in above.lines().map(str::trim).filter(|line| !line.is_empty()) {
            items += &format!("{indent}{INDENT}{comment}{newline}");
        }
        items += &format!("{indent}{INDENT}{item},{after}{newline}");
    }
    let (open, close) = if has_loop { ("concat(", ')') } else { ("[", ']') };
    Some(format!("{open}{newline}{items}{indent}{close}"))
}

/// The braces of a block that holds only arguments are an object as they stand.
fn as_object(block: &str) -> Option<String> {
    text::with_block(block, |parsed| parsed.body.blocks.is_empty().then_some(()))?;
    Some(block[block.find('{')?..].to_owned())
}

/// A `for` expression that makes an object for each block that the `dynamic` block makes.
fn as_loop(block: &str) -> Option<String> {
    text::with_block(block, |parsed| {
        let iterator = match parsed.body.attribute("iterator") {
            Some(iterator) => iterator.value.as_reference()?.0,
            None => parsed.made(),
        };
        let (key, content) = (format!("{iterator}_key"), scope::content(parsed));
        let mut edits = Vec::new();
        for (name, part) in uses(block, parsed, iterator).filter(|_| !block.contains(&key))? {
            let start = content.span.start;
            let (end, new) = match part? {
                (end, "key") => (end, key.as_str()),
                (end, "value") => (end, iterator),
                _ => return None,
            };
            edits.push((name.start - start..end - start, new));
        }
        let names =
            if edits.iter().any(|(_, new)| *new == key) { format!("{key}, {iterator}") } else { iterator.to_owned() };
        let object = text::spliced(block.get(content.span.start..content.span.end)?, edits.into_iter());
        let object = as_object(&text::shifted(&object, false)?)?;
        let object = with_comments(&object, &comments_around_content(block, parsed)?)?;
        let for_each = &parsed.body.attribute("for_each")?.value;
        let collection = block.get(for_each.span.start..for_each.span.end)?;
        Some(format!("[for {names} in {collection} : {object}]"))
    })
}

/// The comments in a `dynamic` block that are outside its content and its values. It is `None` if one is a `/* */`.
fn comments_around_content(block: &str, dynamic: &Block) -> Option<Vec<String>> {
    let code = dynamic.body.attributes.iter().map(|it| it.span).chain([scope::content(dynamic).span]);
    let rest = text::spliced(block, code.map(|span| (span.start..span.end, "")));
    let comment = |line: &str| Some(line[line.find(['#', '/'])?..].trim_end().to_owned());
    (!rest.contains("/*")).then(|| rest.lines().filter_map(comment).collect())
}

/// The object with comments as its first lines. It is `None` if it is on one line, and so has no room for them.
fn with_comments(object: &str, comments: &[String]) -> Option<String> {
    if comments.is_empty() {
        return Some(object.to_owned());
    }
    let (first, rest) = object.split_once('\n')?;
    let indent = text::leading_blanks(rest);
    let newline = newline_of(object.as_bytes());
    let lines: String = comments.iter().map(|comment| format!("{indent}{comment}{newline}")).collect();
    Some(format!("{first}\n{lines}{rest}"))
}

/// Where a reference names an iterator, with the end and the name of the attribute that follows.
type Use<'t> = (Range<usize>, Option<(usize, &'t str)>);

/// The references to `name` in a `dynamic` block's content. It is `None` if a block in there may hide the name.
fn uses<'t>(text: &'t str, dynamic: &'t Block<'t>, name: &str) -> Option<Vec<Use<'t>>> {
    fn hides(block: &Block, name: &str) -> bool {
        let iterator = block.body.attribute("iterator").and_then(|it| it.value.as_reference());
        let binds = block.name == "dynamic" && iterator.map_or(block.made(), |(root, _)| root) == name;
        binds || block.body.blocks.iter().any(|inner| hides(inner, name))
    }
    let content = scope::content(dynamic);
    let mut found = Vec::new();
    text::each_value(&content.body, &mut |value| {
        value.for_each_reference(&mut |root, steps| {
            let part = match steps.first() {
                Some(Step::Attribute(part)) => text::range_in(text, part).map(|range| (range.end, *part)),
                Some(Step::Index(key)) if text[key.span.end..].starts_with(']') => {
                    key.as_text().map(|part| (key.span.end + 1, part))
                }
                _ => None,
            };
            if root == name {
                found.push(text::range_in(text, root).map(|range| (range, part)));
            }
        });
    });
    if content.body.blocks.iter().any(|inner| hides(inner, name)) { None } else { found.into_iter().collect() }
}
