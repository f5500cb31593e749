//! Turns "this constraint should read so" into an edit of the file's own bytes, and the diff that shows it.

use std::ops::Range;
use std::path::PathBuf;

use super::ModuleFacts;
use crate::basics::file::newline_of;
use crate::basics::fix::{Fix, Snippet, TextEdit};
use crate::basics::version::Engine;
use crate::modules::module::{FileName, FilePurpose, Location, ModuleId};

/// A fix that puts `value` in place of a string. `location` is the string itself, or the name that it is assigned to,
/// in native or JSON syntax. `None` if the value there is not a plain quoted string.
pub fn replace_string(facts: &ModuleFacts, location: &Location, value: &str, description: String) -> Option<Fix> {
    let bytes = &location.source.bytes;
    let string = string_value(bytes, location.offset)?;
    let text = format!("\"{value}\"");
    // The rest of the line can hold anything, a secret too, so the diff shows only the argument and its indentation.
    let line_start = location.line_start();
    let is_first_on_line = bytes[line_start..location.offset].iter().all(|byte| matches!(byte, b' ' | b'\t'));
    let shown_from = if is_first_on_line { line_start } else { location.offset };
    let lead = String::from_utf8_lossy(&bytes[shown_from..string.start]);
    let old = String::from_utf8_lossy(&bytes[string.clone()]);
    let diff = [marked('-', &format!("{lead}{old}")), marked('+', &format!("{lead}{text}"))].join("\n");
    let edit = TextEdit { file: facts.relative(&location.source.path), start: string.start, end: string.end, text };
    Some(Fix { snippet: Some(Snippet::Diff(diff)), edits: vec![edit], ..Fix::advice(description) })
}

/// Whether an edit of this file changes `module` alone. A file at either end of a symlink, or one that Terragrunt
/// includes, may serve other modules, which need other releases.
pub fn is_own_file(facts: &ModuleFacts, module: ModuleId, location: &Location) -> bool {
    let source = &location.source;
    source.path.parent() == Some(&facts.graph.nodes[module].dir)
        && source.real_path() == source.path
        && !facts.graph.is_link_target(&source.path)
}

/// The edit that gives a module its first `required_version`. `head` is its `terraform` block, or else the start of
/// its first file. `None` if there is no place that belongs to this module alone.
pub fn add_required_version(
    facts: &ModuleFacts,
    head: &Location,
    engine: Engine,
    constraint: &str,
) -> Option<TextEdit> {
    let name = FileName::of(&head.source.path)?;
    let bytes = &head.source.bytes;
    let newline = newline_of(bytes);
    let is_plain_code =
        |path: &PathBuf| FileName::of(path).is_some_and(|it| !it.is_tofu && it.purpose != FilePurpose::Test);
    let is_for_terraform = engine == Engine::Terraform && facts.node().outline.files.iter().any(is_plain_code);
    let is_unread = is_for_terraform && name.is_tofu;
    // An override file is often kept out of git.
    let is_fit = !is_unread && name.purpose == FilePurpose::Primary && is_own_file(facts, facts.id, head);
    let insertion = match (is_fit, name.is_json) {
        (true, true) => into_json_block(bytes, head.offset, constraint),
        (true, false) => into_block(bytes, head.offset, constraint, newline),
        (false, _) => None,
    };
    if let Some((offset, text)) = insertion {
        return Some(TextEdit { file: facts.relative(&head.source.path), start: offset, end: offset, text });
    }
    let dir = &facts.node().dir;
    let path = dir.join(if name.is_tofu && !is_for_terraform { "versions.tofu" } else { "versions.tf" });
    if path.is_symlink() || facts.graph.is_link_target(&path) {
        return None;
    }
    // Terragrunt often generates a file of this name, and refuses to write over another.
    if dir.join("terragrunt.hcl").exists() {
        return None;
    }
    let existing = if path.exists() { std::fs::read(&path).ok()? } else { Vec::new() };
    let newline = if existing.is_empty() { newline } else { newline_of(&existing) };
    let gap = match existing.last() {
        None => 0,
        Some(b'\n') => 1,
        Some(_) => 2,
    };
    let text = format!("{}{}\n", "\n".repeat(gap), terraform_block(constraint)).replace('\n', newline);
    Some(TextEdit { file: facts.relative(&path), start: existing.len(), end: existing.len(), text })
}

/// A `terraform` block that holds only this constraint.
pub fn terraform_block(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}")
}

/// Where to insert what into the native `terraform` block at `offset`. `None` if no such block starts there.
fn into_block(bytes: &[u8], offset: usize, constraint: &str, newline: &str) -> Option<(usize, String)> {
    let after_name = bytes[offset..].strip_prefix(b"terraform")?;
    let body = after_name.trim_ascii_start().strip_prefix(b"{")?;
    let body_start = bytes.len() - body.len();
    let argument = format!("  required_version = \"{constraint}\"{newline}");
    let line_end = memchr::memchr(b'\n', body).map_or(body.len(), |index| index + 1);
    let rest_of_line = body[..line_end].trim_ascii();
    if body.starts_with(b"}") {
        Some((body_start, format!("{newline}{argument}")))
    } else if rest_of_line.is_empty() || rest_of_line.starts_with(b"#") || rest_of_line.starts_with(b"//") {
        // A blank line keeps `terraform fmt` from aligning the argument with those that follow.
        let next_line = body[line_end..].split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii();
        let gap = if next_line.is_empty() || next_line.starts_with(b"}") { "" } else { newline };
        Some((body_start + line_end, format!("{argument}{gap}")))
    } else {
        // A block on one line has room for one argument, but a module may have several `terraform` blocks.
        Some((offset, format!("{}\n\n", terraform_block(constraint)).replace('\n', newline)))
    }
}

/// As `into_block`, where `offset` is the key `"terraform"` or, in a list of such blocks, the first object.
fn into_json_block(bytes: &[u8], offset: usize, constraint: &str) -> Option<(usize, String)> {
    let object = match bytes[offset..].strip_prefix(b"\"terraform\"") {
        Some(after_key) => after_key.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start(),
        // At the very start of the file stands the module's own object, which has no `terraform` block.
        None if offset > 0 => &bytes[offset..],
        None => return None,
    };
    let body = object.strip_prefix(b"{")?;
    let first_member = body.trim_ascii_start();
    let member = format!("\"required_version\": \"{constraint}\"");
    let text = if first_member.starts_with(b"}") {
        member
    } else {
        format!("{}{member},", String::from_utf8_lossy(&body[..body.len() - first_member.len()]))
    };
    Some((bytes.len() - body.len(), text))
}

/// The quoted string at `offset`, or the one that is assigned to the name there.
pub fn string_value(bytes: &[u8], offset: usize) -> Option<Range<usize>> {
    let skip_blanks = |from: usize| bytes.len() - bytes[from..].trim_ascii_start().len();
    let first = quoted(bytes, offset);
    let name_length = || bytes[offset..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    let after_name = skip_blanks(first.as_ref().map_or_else(|| offset + name_length().count(), |first| first.end));
    if !matches!(bytes.get(after_name), Some(b'=' | b':')) {
        return first;
    }
    let value = quoted(bytes, skip_blanks(after_name + 1))?;
    // Anything else on the line makes the string a part of a larger expression.
    let next = bytes[value.end..].iter().find(|byte| !matches!(byte, b' ' | b'\t'));
    next.is_none_or(|byte| b"\r\n,}#/".contains(byte)).then_some(value)
}

/// The string that starts at `start`, with its quotes, unless it interpolates.
fn quoted(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let content = bytes.get(start..)?.strip_prefix(b"\"")?;
    let length = content.iter().position(|byte| b"\"$%\n".contains(byte))?;
    (content[length] == b'"').then_some(start..start + length + 2)
}

fn marked(marker: char, text: &str) -> String {
    text.lines().map(|line| format!("{marker}{line}")).collect::<Vec<_>>().join("\n")
}
