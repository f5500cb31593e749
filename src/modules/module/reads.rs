//! The files and folders that a module's code names, as far as the code alone tells.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::scope::{MODULE_PATH, ModuleScope};
use super::var_files::VarFiles;
use super::{Config, Files};
use crate::basics::file::tidy;
use crate::modules::eval::{Budget, Evaluator, Scope, Value};
use crate::modules::hcl::{Body, Expr, ExpressionKind, Step, TemplatePart};

/// The functions whose first argument is a path.
pub(super) const READERS: [&str; 11] = [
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

/// How many local values and calls the search for the variable that starts a path may go through.
const MAX_STEPS: usize = 8;

/// A file, or a folder with all that it holds. Where only the start of a path is known, this is its last whole folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathRead {
    start: String,
    ending: String,
}

impl PathRead {
    /// It is `None` if not even the folder that the path starts in is known.
    pub(super) fn of(path: &Value) -> Option<Self> {
        let mut start = path.start()?.replace('\\', "/");
        if path.as_text().is_none() && start != MODULE_PATH {
            start.truncate(start.rfind('/')? + 1);
        }
        Some(Self { start, ending: path.path_ending().to_owned() })
    }

    /// How the last name ends, in a path that is known only at its ends. Otherwise it is empty.
    pub fn ending(&self) -> &str {
        &self.ending
    }

    /// Whether the path is relative, or starts in the folder `top`.
    pub fn is_within(&self, top: &Path) -> bool {
        !self.start.starts_with('/') || Path::new(&self.start).starts_with(top)
    }

    /// The absolute path, for a module in `module` under an engine that runs in `root`.
    pub fn resolve(&self, module: &Path, root: &Path) -> PathBuf {
        let start = if self.start.starts_with(MODULE_PATH) { module } else { root };
        tidy(&start.join(&self.start))
    }
}

/// The search through one module's code.
struct PathSearch<'c, 'a> {
    config: &'c Config<'a>,
    /// It knows no variable, so what it gives holds for any inputs.
    evaluator: Evaluator<'a, ModuleScope<'c, 'a>>,
    /// Gives the value that a variable is taken to have.
    variable: &'c dyn Fn(&str) -> Value,
    reads: Vec<Option<PathRead>>,
}

/// The paths that are given to `file()` and its kin, and those that start at `path.module`, such as an archive's source.
/// `None` stands for a path of which no start is known.
pub fn all(config: &Config, files: Files, dir: &Path) -> Vec<Option<PathRead>> {
    let var_files = OnceCell::new();
    let variable = |name: &str| var_files.get_or_init(|| VarFiles::read(files, dir)).value_of(config, name);
    let evaluator = Evaluator::new(ModuleScope::new(config, Budget::LARGE));
    let mut search = PathSearch { config, evaluator, variable: &variable, reads: Vec::new() };
    for file in &config.files {
        search.in_body(&file.body);
    }
    search.reads
}

impl<'a> PathSearch<'_, 'a> {
    fn in_body(&mut self, body: &'a Body<'a>) {
        for attribute in &body.attributes {
            self.in_expression(&attribute.value);
        }
        for block in &body.blocks {
            self.in_body(&block.body);
        }
    }

    fn in_expression(&mut self, expr: &'a Expr<'a>) {
        match &expr.kind {
            ExpressionKind::Call(call) if READERS.contains(&call.name) => {
                let mut path = call.arguments.first().map_or(Value::Unknown, |path| self.path(path));
                if let ("fileset", Some(pattern)) = (call.name, call.arguments.get(1)) {
                    let pattern = self.path(pattern).before_wildcard();
                    path = Value::join(&[path, Value::text("/"), pattern, Value::Unknown]);
                }
                for path in path.outcomes().filter(|path| !is_outside(path)) {
                    self.reads.push(path.path_start().and_then(|_| PathRead::of(path)));
                }
            }
            ExpressionKind::Template(parts) if parts.len() > 1 && starts_with_path(parts) => match self.path(expr) {
                Value::Unknown | Value::Failed => self.reads.push(None),
                path => self.reads.extend(path.outcomes().filter_map(PathRead::of).map(Some)),
            },
            _ => {}
        }
        expr.for_each_child(|child| self.in_expression(child));
    }

    /// A run may give a variable any value. So one is filled in only where it starts the path, as elsewhere the folder
    /// before it is the safer answer.
    fn path(&mut self, expr: &'a Expr<'a>) -> Value {
        self.evaluator.scope.budget().allow(expr.span.end.saturating_sub(expr.span.start));
        let path = self.evaluator.evaluate(expr);
        if path.outcomes().all(|path| path.start().is_some()) {
            return path;
        }
        let mut scope = ModuleScope::new(self.config, Budget::SMALL);
        for name in self.leading_variables(expr, MAX_STEPS) {
            scope.give(format!("var.{name}"), (self.variable)(name));
        }
        Evaluator::new(scope).evaluate(expr)
    }

    /// The variables that the text of `expr` may start with.
    fn leading_variables(&self, expr: &'a Expr<'a>, steps: usize) -> Vec<&'a str> {
        let expr = self.config.resolve(expr).unwrap_or(expr).unwrapped();
        let name = expr.as_reference().and_then(|(root, steps)| Some((root, steps.first().and_then(Step::name)?)));
        let leading = match (&expr.kind, name) {
            _ if steps == 0 => Vec::new(),
            (_, Some(("var", name))) => return vec![name],
            (_, Some(("local", name))) => self.config.local(name).into_iter().collect(),
            (ExpressionKind::Template(parts), _) => match parts.first() {
                Some(TemplatePart::Interpolation(first)) => vec![first],
                _ => Vec::new(),
            },
            (ExpressionKind::Conditional(parts), _) => vec![&parts[1], &parts[2]],
            (ExpressionKind::Call(call), _) if matches!(call.name, "abspath" | "pathexpand") => {
                call.arguments.first().into_iter().collect()
            }
            _ => Vec::new(),
        };
        leading.into_iter().flat_map(|first| self.leading_variables(first, steps - 1)).collect()
    }
}

fn starts_with_path(parts: &[TemplatePart]) -> bool {
    matches!(parts.first(), Some(TemplatePart::Interpolation(first)) if matches!(first.as_reference(), Some(("path", _))))
}

/// A path from the home folder or the top of the disk is no part of a repository.
fn is_outside(path: &Value) -> bool {
    path.start().is_some_and(|start| start.is_empty() || start.starts_with(['~', '/']))
}
