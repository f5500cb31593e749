//! Reads a Terragrunt file with those that it includes, and notes each file and unit that this touches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::reader::UnitReader;
use super::scope::{FileScope, Include};
use super::{DoubtKind, UnitPosition, UnitSetting};
use crate::basics::file::tidy;
use crate::modules::eval::{Evaluator, Value};
use crate::modules::hcl::json::{self, PropertyRole};
use crate::modules::hcl::{self, Block, Body, Dialect, Expr, ExpressionKind};

/// One file, evaluated and merged with those that it includes.
pub struct UnitConfig {
    /// An object of the file's arguments and blocks, as `read_terragrunt_config` gives it.
    pub value: Value,
    /// Where each argument is, by the names and labels that lead to it.
    places: BTreeMap<Vec<String>, UnitPosition>,
    pub includes: Vec<PathBuf>,
}

impl UnitReader<'_> {
    /// Reads a file in its own right, as a unit's is.
    pub fn read(&mut self, path: &Path) -> UnitConfig {
        self.read_for(path.parent().unwrap_or(path), path, false)
    }

    /// What `read_terragrunt_config` gives for a file.
    pub fn value_of(&mut self, path: &Path) -> Value {
        if let Some(value) = self.values.get(path) {
            return value.clone();
        }
        self.values.insert(path.to_owned(), Value::Unknown);
        self.budget.depth += 4;
        let value = self.read(path).value;
        self.budget.depth -= 4;
        self.values.insert(path.to_owned(), value.clone());
        value
    }

    /// An included file is evaluated as if it stood in `dir`, the folder of the file that includes it.
    fn read_for(&mut self, dir: &Path, path: &Path, is_included: bool) -> UnitConfig {
        let content = match self.content(path) {
            Ok(content) => content,
            Err(error) => return self.unreadable(path, 0, error.to_string()),
        };
        let decoded = path.extension().is_some_and(|ending| ending == "json").then(|| json::parse(content.bytes()));
        let body = match &decoded {
            None => hcl::parse(content.bytes(), Dialect::Modern),
            Some(Ok(value)) => json::body(value, json_schema, Dialect::Modern),
            Some(Err(error)) => Err(*error),
        };
        match body {
            Ok(body) => Evaluator::new(FileScope::new(self, dir, path, is_included, &body, |reader, path| {
                reader.value_of(path)
            }))
            .config(&body),
            Err(error) => self.unreadable(path, error.offset, error.fault.to_string()),
        }
    }

    fn unreadable(&mut self, path: &Path, offset: usize, reason: String) -> UnitConfig {
        self.doubt(DoubtKind::Unreadable(reason), UnitPosition { file: path.to_owned(), start: offset, end: offset });
        UnitConfig { value: Value::Unknown, places: BTreeMap::new(), includes: Vec::new() }
    }
}

impl UnitConfig {
    pub fn place(&self, keys: &[&str]) -> Option<&UnitPosition> {
        self.places.get(&keys.iter().map(|key| (*key).to_owned()).collect::<Vec<_>>())
    }

    /// The argument that these names and labels lead to, if it is set.
    pub fn setting(&self, keys: &[&str]) -> Option<UnitSetting<Value>> {
        let place = self.place(keys)?.clone();
        let value = keys.iter().fold(self.value.clone(), |value, key| value.get(key));
        (value != Value::Null).then_some(UnitSetting { value, place })
    }

    /// Lays another file over this one, which keeps its includes.
    pub fn under(mut self, other: Self) -> Self {
        let includes = std::mem::take(&mut self.includes);
        Self { includes, ..other.over(self) }
    }

    /// Lays this file over one that it includes. Local values are not inherited.
    fn over(mut self, mut included: Self) -> Self {
        let (Value::Object(own), Value::Object(inherited)) = (&self.value, &included.value) else { return self };
        let mut merged = (**inherited).clone();
        merged.remove("locals");
        for (key, value) in own.iter() {
            let value = match (merged.get(key), value) {
                (Some(Value::Object(old)), Value::Object(new)) => {
                    Value::object((**old).clone().into_iter().chain((**new).clone()))
                }
                (Some(Value::Unknown | Value::OneOf(_)), Value::Object(_)) => Value::Unknown,
                _ => value.clone(),
            };
            merged.insert(key.clone(), value);
        }
        included.places.append(&mut self.places);
        Self { value: Value::object(merged), places: included.places, includes: self.includes }
    }
}

impl<'a> Evaluator<'a, FileScope<'_, '_, 'a>> {
    fn config(&mut self, body: &'a Body<'a>) -> UnitConfig {
        let included = self.read_includes(body);
        let mut places = BTreeMap::new();
        let value = self.body(body, &[], &mut places);
        let includes = self.scope.includes.iter().map(|include| include.path.clone()).collect();
        included.into_iter().rev().fold(UnitConfig { value, places, includes }, UnitConfig::over)
    }

    /// Gives the included files that are merged, in order.
    fn read_includes(&mut self, body: &'a Body<'a>) -> Vec<UnitConfig> {
        let mut merged = Vec::new();
        for block in body.blocks_named("include") {
            let path = self.argument(block, "path");
            // Terragrunt allows one level of includes.
            let Some(path) = path.as_text().filter(|_| !self.scope.is_included) else {
                self.scope.doubt(DoubtKind::Include, block.span);
                continue;
            };
            let path = tidy(&self.scope.dir.join(path));
            let config = self.scope.reader.read_for(self.scope.dir, &path, true);
            self.scope.includes.push(Include { label: block.label(0), path, value: config.value.clone() });
            if self.argument(block, "merge_strategy").as_text() != Some("no_merge") {
                merged.push(config);
            }
        }
        merged
    }

    fn argument(&mut self, block: &'a Block<'a>, name: &str) -> Value {
        block.body.attribute(name).map_or(Value::Null, |attribute| self.evaluate(&attribute.value))
    }

    /// One unknown object makes the result of `merge` unknown, which must not hide the paths in the others.
    fn note_passed(&mut self, expr: &'a Expr<'a>, value: Value) {
        match self.resolve(expr).map(|expr| &expr.kind) {
            Some(ExpressionKind::Call(call)) if value == Value::Unknown && matches!(call.name, "merge" | "concat") => {
                self.scope.reader.budget.depth += 1;
                for argument in &call.arguments {
                    let value = self.evaluate(argument);
                    self.note_passed(argument, value);
                }
                self.scope.reader.budget.depth -= 1;
            }
            _ => self.scope.reader.passed.push(value),
        }
    }

    /// A body as an object, in which labelled blocks stand under their type and then their label.
    fn body(&mut self, body: &'a Body<'a>, keys: &[String], places: &mut BTreeMap<Vec<String>, UnitPosition>) -> Value {
        let under = |keys: &[String], key: &str| [keys, &[key.to_owned()]].concat();
        let mut entries = BTreeMap::new();
        for attribute in &body.attributes {
            let is_local = keys == ["locals"];
            let value = if is_local { self.named("local", attribute.name) } else { self.evaluate(&attribute.value) };
            if matches!(attribute.name, "inputs" | "execute" | "arguments" | "env_vars") && !is_local {
                self.note_passed(&attribute.value, value.clone());
            }
            entries.insert(attribute.name.to_owned(), value);
            places.insert(under(keys, attribute.name), self.scope.place(attribute.value.span));
        }
        let mut labelled: BTreeMap<&str, BTreeMap<String, Value>> = BTreeMap::new();
        for block in body.blocks.iter().filter(|block| block.name != "include") {
            let mut keys = under(keys, block.name);
            places.insert(keys.clone(), self.scope.place(block.span));
            keys.extend(block.labels.first().map(|label| label.to_string()));
            let mut value = self.body(&block.body, &keys, places);
            self.scope.note_paths(block, &value);
            if matches!(block.name, "dependency" | "feature") {
                value = Value::Unknown;
            }
            match block.labels.first() {
                Some(label) => labelled.entry(block.name).or_default().insert(label.to_string(), value),
                None => entries.insert(block.name.to_owned(), value),
            };
        }
        entries.extend(labelled.into_iter().map(|(name, blocks)| (name.to_owned(), Value::object(blocks))));
        Value::object(entries)
    }
}

/// What each property of a `terragrunt.hcl.json` stands for.
fn json_schema(path: &[&str], name: &str) -> PropertyRole {
    match (path, name) {
        ([], "terraform" | "locals" | "dependencies" | "include" | "remote_state") => PropertyRole::Block(0),
        ([], "dependency" | "generate" | "feature") => PropertyRole::Block(1),
        (["terraform"], "extra_arguments" | "before_hook" | "after_hook" | "error_hook") => PropertyRole::Block(1),
        _ => PropertyRole::Template,
    }
}
