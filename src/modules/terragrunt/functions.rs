//! The functions that know where a file stands, or that read other files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::scope::FileScope;
use super::shared::SharedContent;
use super::{DoubtKind, FILE_NAMES};
use crate::basics::file::{relative, tidy};
use crate::modules::eval::{Evaluator, Value};
use crate::modules::hcl::{self, Body, ByteRange};

impl<'a> FileScope<'_, '_, 'a> {
    /// The result, or `None` if the function is not one of these.
    pub fn function(&mut self, name: &str, arguments: &[Value], span: ByteRange) -> Option<Value> {
        let first = arguments.first().unwrap_or(&Value::Null);
        // Terraform's own functions start from the file that holds the call, and Terragrunt's from the unit.
        let beside = self.file.parent().unwrap_or(self.file);
        Some(match name {
            "find_in_parent_folders" => self.find_in_parent_folders(arguments, span),
            "read_terragrunt_config" => self.read_config(first, arguments.get(1), span),
            "file" => self.read_text(beside, first, span),
            "templatefile" => self.render(beside, first, arguments.get(1), span),
            "fileexists" => match self.note_read(beside, first, span) {
                Some(path) => Value::Bool(self.reader.exists(&path)),
                None => Value::Unknown,
            },
            "fileset" => {
                let pattern = arguments.get(1).map_or(Value::Unknown, Value::before_wildcard);
                self.note_read(beside, &Value::join(&[first.clone(), Value::text("/"), pattern]), span);
                Value::Unknown
            }
            "filebase64" | "filebase64sha256" | "filebase64sha512" | "filemd5" | "filesha1" | "filesha256"
            | "filesha512" => {
                self.note_read(beside, first, span);
                Value::Unknown
            }
            "sops_decrypt_file" | "read_tfvars_file" => {
                self.note_read(self.dir, first, span);
                Value::Unknown
            }
            "mark_as_read" => {
                self.note_read(self.dir, first, span);
                first.clone()
            }
            "mark_glob_as_read" => {
                self.note_read(self.dir, &arguments.last().map_or(Value::Unknown, Value::before_wildcard), span);
                Value::Unknown
            }
            "get_env" => self.reader.environment.get(first.as_text()?)?.clone(),
            "yamldecode" | "jsondecode" => {
                let Value::Text(text) = first else { return None };
                self.reader.files.decode(name, text)
            }
            "run_cmd" => {
                self.doubt(DoubtKind::Command, span);
                self.reader.passed.extend_from_slice(arguments);
                Value::Unknown
            }
            _ => return self.location(name, first),
        })
    }

    /// The result of a function that gives the path of a folder.
    fn location(&mut self, function: &str, argument: &Value) -> Option<Value> {
        let text = match function {
            "get_terragrunt_dir" => absolute(self.dir),
            "get_original_terragrunt_dir" => absolute(self.reader.unit),
            "get_parent_terragrunt_dir" => absolute(self.include_folder(argument)?),
            "path_relative_to_include" => relative(self.dir, self.include_folder(argument)?),
            "path_relative_from_include" => relative(self.include_folder(argument)?, self.dir),
            "get_repo_root" => absolute(self.repository()?),
            "get_path_from_repo_root" => relative(self.dir, self.repository()?),
            "get_path_to_repo_root" => relative(self.repository()?, self.dir),
            "abspath" => absolute(&tidy(Some(Path::new(argument.as_text()?)).filter(|path| path.is_absolute())?)),
            _ => return None,
        };
        Some(Value::text(text))
    }

    /// The folder of the included file: this one, the only one, or the one with this label.
    fn include_folder(&self, label: &Value) -> Option<&Path> {
        match &self.includes[..] {
            _ if self.is_included => self.file.parent(),
            [] => Some(self.dir),
            [only] => only.path.parent(),
            several => several.iter().find(|include| Some(include.label) == label.as_text())?.path.parent(),
        }
    }

    fn repository(&mut self) -> Option<&'a Path> {
        self.dir.ancestors().find(|folder| self.reader.exists(&folder.join(".git")))
    }

    /// Each place that is tried counts as read, since a file that appears or goes there changes the result.
    fn find_in_parent_folders(&mut self, arguments: &[Value], span: ByteRange) -> Value {
        let names = match arguments.first().map(Value::as_text) {
            None | Some(Some("")) => FILE_NAMES.to_vec(),
            Some(Some(name)) => vec![name],
            Some(None) => {
                self.doubt(DoubtKind::Reads, span);
                return Value::Unknown;
            }
        };
        for folder in self.dir.ancestors().skip(1) {
            for name in &names {
                let path = tidy(&folder.join(name));
                let is_there = self.reader.exists(&path);
                // A folder that is found is only the start of a path, so what it holds is not read for that.
                if !is_there || path.extension().is_some() && !name.ends_with(".git") {
                    self.reader.reads.insert(path.clone());
                }
                if is_there {
                    return Value::text(absolute(&path));
                }
            }
        }
        arguments.get(1).cloned().unwrap_or(Value::Failed)
    }

    /// Notes that a path is read, and gives it if it is wholly known. Of a path's known start, the folder is noted.
    pub fn note_read(&mut self, from: &Path, path: &Value, span: ByteRange) -> Option<PathBuf> {
        for outcome in path.outcomes() {
            let known = match (outcome, outcome.path_start()) {
                (Value::Text(whole), _) => whole,
                (Value::Partial(_), Some(start)) => start.rfind('/').map_or("", |slash| &start[..=slash]),
                _ => {
                    self.doubt(DoubtKind::Reads, span);
                    continue;
                }
            };
            match (tidy(&from.join(known)), outcome.path_ending()) {
                (path, "") => self.reader.reads.insert(path),
                (folder, ending) => self.reader.partial_reads.insert((folder, ending.to_owned())),
            };
        }
        if let Value::Text(path) = path { Some(tidy(&from.join(&**path))) } else { None }
    }

    fn read_text(&mut self, from: &Path, path: &Value, span: ByteRange) -> Value {
        let Some(path) = self.note_read(from, path, span) else { return Value::Unknown };
        match self.reader.content(&path) {
            Ok(SharedContent::Text(text)) => Value::Text(text),
            Ok(SharedContent::Other(_)) => Value::Failed,
            Err(error) if error.kind() == ErrorKind::NotFound => Value::Failed,
            Err(_) => Value::Unknown,
        }
    }

    fn render(&mut self, from: &Path, path: &Value, variables: Option<&Value>, span: ByteRange) -> Value {
        let source = self.read_text(from, path, span);
        let Value::Text(source) = &source else { return source };
        let Ok(template) = hcl::parse_template(source.as_bytes()) else { return Value::Failed };
        let no_locals = Body::default();
        let doubts = self.reader.doubts.len();
        let scope = FileScope::new(self.reader, self.dir, self.file, self.is_included, &no_locals, self.value_of);
        let mut evaluator = Evaluator::new(scope);
        if let Some(Value::Object(variables)) = variables {
            for (name, value) in variables.iter() {
                evaluator.bind(name, value.clone());
            }
        }
        let text = evaluator.evaluate(&template);
        // The offsets of a doubt in the template would point into the wrong file.
        let place = self.place(span);
        for doubt in &mut self.reader.doubts[doubts..] {
            doubt.place = place.clone();
        }
        text
    }

    fn read_config(&mut self, path: &Value, default: Option<&Value>, span: ByteRange) -> Value {
        let Some(path) = path.as_text().map(|path| tidy(&self.dir.join(path))) else {
            // The file may read others in turn, so knowing its folder is not enough.
            self.doubt(DoubtKind::OtherUnit, span);
            return Value::Unknown;
        };
        let path = self.reader.config_in(&path).unwrap_or(path);
        if self.reader.exists(&path) {
            return (self.value_of)(self.reader, &path);
        }
        self.reader.reads.insert(path);
        default.cloned().unwrap_or(Value::Failed)
    }
}

/// A path as Terragrunt's functions give it, with forward slashes.
fn absolute(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
