//! The texts that look like paths. A provider or a command may read any of them, as with an archive's `source_dir`.

use std::sync::Arc;

use foldhash::HashMap;

use super::Config;
use super::reads::{PathRead, READERS};
use super::scope::ModuleScope;
use crate::modules::eval::{Budget, Evaluator, Scope, Value};
use crate::modules::hcl::{Body, Expr, ExpressionKind, TemplatePart};

/// The characters that end a path inside a command or a document.
const SEPARATORS: [char; 14] = [' ', '\t', '\r', '\n', '"', '\'', '=', ';', ',', '(', ')', '<', '>', '@'];

/// The paths that a module's code spells out, beside those that it gives to `file()` and its kin.
pub fn in_code(config: &Config) -> Vec<PathRead> {
    let mut search =
        TextSearch { evaluator: Evaluator::new(ModuleScope::new(config, Budget::LARGE)), texts: Vec::new() };
    let blocks = config.files.iter().flat_map(|file| &file.body.blocks);
    for block in blocks.filter(|block| block.name != "terraform") {
        search.in_body(&block.body, if block.name == "module" { "source" } else { "description" });
    }
    ValueSearch::default().paths(&search.texts)
}

/// The search for paths among the texts that values hold at any depth.
///
/// Values share their collections, as when many units pass on one YAML file. Each is gone through only once.
#[derive(Default)]
pub struct ValueSearch {
    /// By a collection's address, the paths in it. The collection is kept, so that no other gets that address.
    known: HashMap<*const (), (Value, Vec<PathRead>)>,
}

impl ValueSearch {
    /// The paths in `values`, sorted.
    pub fn paths<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Vec<PathRead> {
        let mut paths = Vec::new();
        for value in values {
            match value {
                Value::Text(text) if may_hold_path(text) => paths.extend(in_text(text)),
                Value::Partial(pieces) => paths.extend(in_text(&pieces.join(GAP))),
                Value::List(items) | Value::Set(items) | Value::OneOf(items) => {
                    paths.extend_from_slice(self.inside(value, items.as_ptr().cast(), &mut items.iter()));
                }
                Value::Object(entries) => {
                    paths.extend_from_slice(self.inside(value, Arc::as_ptr(entries).cast(), &mut entries.values()));
                }
                _ => {}
            }
        }
        paths.sort();
        paths.dedup();
        paths
    }

    fn inside(&mut self, whole: &Value, address: *const (), items: &mut dyn Iterator<Item = &Value>) -> &[PathRead] {
        if !self.known.contains_key(&address) {
            let paths = self.paths(items);
            self.known.insert(address, (whole.clone(), paths));
        }
        &self.known[&address].1
    }
}

/// Stands for the unknown parts of a text while it is split into words. No path holds it.
const GAP: &str = "\0";

fn may_hold_path(text: &str) -> bool {
    text.contains(['/', '\\']) || text == ".."
}

/// A text may be one path with blanks in it, or a command with paths among its words.
fn in_text(text: &str) -> impl Iterator<Item = PathRead> {
    let words = text.split(SEPARATORS).filter(move |word| word.len() < text.len());
    let is_path = |word: &&str| *word == ".." || ["../", "..\\", "./", "/"].iter().any(|start| word.starts_with(start));
    words.chain([text]).filter(is_path).filter_map(|word| {
        let pieces = word.split(GAP).flat_map(|piece| [Value::Unknown, Value::text(piece)]);
        PathRead::of(&Value::join(&pieces.skip(1).collect::<Vec<_>>()))
    })
}

/// The search for the texts in one module's code that may hold a path.
struct TextSearch<'c, 'a> {
    evaluator: Evaluator<'a, ModuleScope<'c, 'a>>,
    texts: Vec<Value>,
}

impl<'a> TextSearch<'_, 'a> {
    /// `skipped` is an argument that is known to name no file.
    fn in_body(&mut self, body: &'a Body<'a>, skipped: &str) {
        for attribute in body.attributes.iter().filter(|attribute| attribute.name != skipped) {
            self.in_expression(&attribute.value);
        }
        for block in &body.blocks {
            self.in_body(&block.body, "error_message");
        }
    }

    fn in_expression(&mut self, expr: &'a Expr<'a>) {
        match &expr.kind {
            ExpressionKind::Text(text) if starts_relative_path(text) => self.texts.push(Value::text(text)),
            ExpressionKind::Call(call) if READERS.contains(&call.name) => {
                return call.arguments.iter().skip(1).for_each(|argument| self.in_expression(argument));
            }
            // The parts of such a call, as `..` is, are no paths by themselves.
            ExpressionKind::Call(call) if matches!(call.name, "format" | "join") && expr.contains(&is_part_of_path) => {
                let is_known = self.evaluate(expr);
                if is_known {
                    return;
                }
            }
            ExpressionKind::Template(_) if expr.contains(&is_part_of_path) => drop(self.evaluate(expr)),
            _ => {}
        }
        expr.for_each_child(|child| self.in_expression(child));
    }

    /// Keeps the text that `expr` gives, and tells whether its start is known.
    fn evaluate(&mut self, expr: &'a Expr<'a>) -> bool {
        self.evaluator.scope.budget().allow(expr.span.end.saturating_sub(expr.span.start));
        let text = self.evaluator.evaluate(expr);
        let is_known = text.outcomes().all(|text| text.start().is_some());
        self.texts.push(text);
        is_known
    }
}

fn starts_relative_path(text: &str) -> bool {
    text.contains("./") || text.contains("..\\") || text == ".."
}

fn is_part_of_path(expr: &Expr) -> bool {
    match &expr.kind {
        ExpressionKind::Text(text) => starts_relative_path(text),
        ExpressionKind::Template(parts) => parts.iter().any(
            |part| matches!(part, TemplatePart::Text(text) if starts_relative_path(text) || text.ends_with("/..")),
        ),
        _ => matches!(expr.as_reference(), Some(("path", _))),
    }
}
