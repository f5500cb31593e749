//! The names that the expressions of one Terragrunt file can see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::reader::UnitReader;
use super::{DoubtKind, UnitPosition};
use crate::modules::eval::{Budget, Scope, Value};
use crate::modules::hcl::{Body, ByteRange, Expr};

/// Gives the value of another Terragrunt file, as `read_terragrunt_config` does.
type ReadConfig = fn(&mut UnitReader, &Path) -> Value;

/// What Terragrunt adds to the language in one file.
pub struct FileScope<'s, 'r, 'a> {
    pub reader: &'s mut UnitReader<'r>,
    /// The folder that `get_terragrunt_dir` gives. For an included file, it is that of the including one.
    pub dir: &'a Path,
    pub file: &'a Path,
    pub is_included: bool,
    pub includes: Vec<Include<'a>>,
    pub value_of: ReadConfig,
    locals: BTreeMap<&'a str, &'a Expr<'a>>,
}

/// A file that an `include` block names.
pub struct Include<'a> {
    /// Empty for a block without a label.
    pub label: &'a str,
    pub path: PathBuf,
    pub value: Value,
}

impl<'s, 'r, 'a> FileScope<'s, 'r, 'a> {
    pub fn new(
        reader: &'s mut UnitReader<'r>,
        dir: &'a Path,
        file: &'a Path,
        is_included: bool,
        body: &'a Body<'a>,
        value_of: ReadConfig,
    ) -> Self {
        let locals = body.blocks_named("locals").flat_map(|block| &block.body.attributes);
        let locals = locals.map(|local| (local.name, &local.value)).collect();
        Self { reader, dir, file, is_included, includes: Vec::new(), value_of, locals }
    }

    pub fn place(&self, span: ByteRange) -> UnitPosition {
        UnitPosition { file: self.file.to_owned(), start: span.start, end: span.end }
    }

    pub fn doubt(&mut self, kind: DoubtKind, span: ByteRange) {
        let place = self.place(span);
        self.reader.doubt(kind, place);
    }
}

impl<'a> Scope<'a> for FileScope<'_, '_, 'a> {
    fn budget(&mut self) -> &mut Budget {
        &mut self.reader.budget
    }

    fn definition(&self, root: &str, name: &str) -> Option<&'a Expr<'a>> {
        self.locals.get(name).copied().filter(|_| root == "local")
    }

    fn reference(&mut self, root: &str, name: Option<&str>) -> Value {
        let whole = match (root, &self.includes[..]) {
            ("local", _) if name.is_some() => Value::Failed,
            ("include", [only]) if only.label.is_empty() => only.value.clone(),
            ("include", includes) if !includes.is_empty() => {
                Value::object(includes.iter().map(|include| (include.label.to_owned(), include.value.clone())))
            }
            ("values", _) => {
                let path = self.dir.join("terragrunt.values.hcl");
                if self.reader.exists(&path) { (self.value_of)(self.reader, &path) } else { Value::Unknown }
            }
            _ => Value::Unknown,
        };
        name.map_or_else(|| whole.clone(), |name| whole.get(name))
    }

    fn call(&mut self, function: &str, arguments: &[Value], span: ByteRange) -> Option<Value> {
        self.function(function, arguments, span)
    }

    fn over_budget(&mut self, span: ByteRange) {
        self.doubt(DoubtKind::Unreadable("it takes more steps to evaluate than the limit".to_owned()), span);
    }
}
