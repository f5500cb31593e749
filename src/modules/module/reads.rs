//! The files and folders that a module's code names, as far as the code alone tells.

use std::path::{Path, PathBuf};

use super::{Config, MODULE_PATH};
use crate::basics::file::tidy;
use crate::modules::hcl::{Body, Expr, ExpressionKind, TemplatePart};

/// The functions whose first argument is a path.
const READERS: [&str; 11] = [
    "file",
    "filebase64",
    "filebase64sha256",
    "filebase64sha512",
    "fileexists",
    "filemd5",
    "fileset",
    "filesha1",
    "filesha256",
    "filesha512",
    "templatefile",
];

/// How many local values and calls the search for the start of a path may go through.
const MAX_STEPS: usize = 8;

/// A file, or a folder with all that it holds. Where only the start of a path is constant, this is its last whole folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathRead(String);

impl PathRead {
    /// The absolute path, for a module in `module` under an engine that runs in `root`.
    pub fn resolve(&self, module: &Path, root: &Path) -> PathBuf {
        let start = if self.0.starts_with(MODULE_PATH) { module } else { root };
        tidy(&start.join(&self.0))
    }
}

/// The start of a string, as far as it is known.
struct Start {
    text: String,
    is_whole: bool,
}

/// The paths that are given to `file()` and its kin, and those that start at `path.module`, such as an archive's source.
/// `None` stands for a path of which no start is known.
pub fn all<'a>(config: &Config<'a>) -> Vec<Option<PathRead>> {
    let mut reads = Vec::new();
    for file in &config.files {
        in_body(config, &file.body, &mut reads);
    }
    reads
}

fn in_body<'a>(config: &Config<'a>, body: &'a Body<'a>, reads: &mut Vec<Option<PathRead>>) {
    for attribute in &body.attributes {
        in_expression(config, &attribute.value, reads);
    }
    for block in &body.blocks {
        in_body(config, &block.body, reads);
    }
}

fn in_expression<'a>(config: &Config<'a>, expr: &'a Expr<'a>, reads: &mut Vec<Option<PathRead>>) {
    match &expr.kind {
        ExpressionKind::Call(call) if READERS.contains(&call.name) => {
            let mut path = call.arguments.first().map(|path| start_of(config, path, MAX_STEPS));
            if let (Some(folder), "fileset", Some(pattern)) = (&mut path, call.name, call.arguments.get(1))
                && folder.is_whole
            {
                let pattern = start_of(config, pattern, MAX_STEPS).text;
                let fixed = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
                *folder = Start { text: format!("{}/{fixed}", folder.text), is_whole: false };
            }
            match path {
                Some(path) if path.is_outside() => {}
                path => reads.push(path.and_then(Start::into_read)),
            }
        }
        ExpressionKind::Template(parts) if parts.len() > 1 && starts_with_path(parts) => {
            reads.extend(start_of(config, expr, MAX_STEPS).into_read().map(Some));
        }
        _ => {}
    }
    expr.for_each_child(|child| in_expression(config, child, reads));
}

fn starts_with_path(parts: &[TemplatePart]) -> bool {
    matches!(parts.first(), Some(TemplatePart::Interpolation(first)) if matches!(first.as_reference(), Some(("path", _))))
}

/// A variable is taken to keep its default only where nothing comes before it, as the folder before it is then the safer answer.
fn start_of<'a>(config: &Config<'a>, expr: &'a Expr<'a>, steps: usize) -> Start {
    let constant = |expr| config.constant(expr)?.into_text();
    if let Some(text) = constant(expr) {
        return Start { text, is_whole: true };
    }
    let mut text = String::new();
    match config.resolve(expr).filter(|_| steps > 0).map(|expr| &expr.kind) {
        Some(ExpressionKind::Template(parts)) => {
            for part in parts {
                let next = match part {
                    TemplatePart::Text(more) => Start { text: more.to_string(), is_whole: true },
                    TemplatePart::Interpolation(inner) if text.is_empty() => start_of(config, inner, steps - 1),
                    TemplatePart::Interpolation(inner) | TemplatePart::Directive(inner) => match constant(inner) {
                        Some(text) => Start { text, is_whole: true },
                        None => return Start { text, is_whole: false },
                    },
                };
                text.push_str(&next.text);
                if !next.is_whole {
                    return Start { text, is_whole: false };
                }
            }
            Start { text, is_whole: true }
        }
        Some(ExpressionKind::Call(call)) => match (call.name, &call.arguments[..]) {
            ("abspath" | "pathexpand", [path]) => start_of(config, path, steps - 1),
            ("format", [pattern, values @ ..]) => {
                let pattern = constant(pattern).unwrap_or_default();
                let mut rest = pattern.as_str();
                let mut values = values.iter().map(constant);
                while let Some((before, verb)) = rest.split_once('%') {
                    text.push_str(before);
                    let (Some(after), Some(Some(value))) = (verb.strip_prefix(['s', 'v']), values.next()) else {
                        return Start { text, is_whole: false };
                    };
                    text.push_str(&value);
                    rest = after;
                }
                Start { text: text + rest, is_whole: true }
            }
            _ => Start { text, is_whole: false },
        },
        _ => match config.default_value(expr).and_then(|value| value.into_text()) {
            Some(text) => Start { text, is_whole: true },
            None => Start { text, is_whole: false },
        },
    }
}

impl Start {
    /// A path from the home folder or the top of the disk is no part of a repository.
    fn is_outside(&self) -> bool {
        self.text.starts_with(['~', '/']) || (self.is_whole && self.text.is_empty())
    }

    fn into_read(self) -> Option<PathRead> {
        let mut path = self.text.replace('\\', "/");
        if !self.is_whole && path != MODULE_PATH {
            path.truncate(path.rfind('/')? + 1);
        }
        Some(PathRead(path))
    }
}
