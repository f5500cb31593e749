//! The units and files that the blocks of a Terragrunt file name.

use super::DoubtKind;
use super::scope::FileScope;
use crate::basics::file::tidy;
use crate::modules::eval::Value;
use crate::modules::hcl::Block;

impl FileScope<'_, '_, '_> {
    /// Notes the units and files that a block's arguments name.
    pub fn note_paths(&mut self, block: &Block, value: &Value) {
        let argument = |name: &str| block.body.attribute(name).map_or(Value::Null, |_| value.get(name));
        let items = |name: &str| -> Vec<Value> {
            argument(name).outcomes().flat_map(Value::items).flat_map(Value::outcomes).cloned().collect()
        };
        match block.name {
            "dependency" if value.get("enabled") == Value::Bool(false) => {}
            "dependency" | "dependencies" => {
                for path in [items("config_path"), items("paths")].concat() {
                    let Some(path) = path.as_text().map(|path| tidy(&self.dir.join(path))) else {
                        self.doubt(DoubtKind::OtherUnit, block.span);
                        continue;
                    };
                    let is_file = path.extension().is_some_and(|ending| ending == "hcl" || ending == "json");
                    let folder = path.parent().filter(|_| is_file).unwrap_or(&path).to_owned();
                    if argument("config_path").as_text().is_some() {
                        self.reader.dependency_blocks.insert(block.label(0).to_owned(), folder.clone());
                    }
                    self.reader.dependencies.insert(folder);
                }
            }
            "extra_arguments" => {
                let flagged = argument("arguments").outcomes().flat_map(|words| var_files(words.items())).collect();
                for path in [items("required_var_files"), items("optional_var_files"), flagged].concat() {
                    let known = self.note_read(self.dir, &path, block.span);
                    self.reader.var_files.extend(known);
                }
            }
            "before_hook" | "after_hook" | "error_hook" => {
                for word in items("execute").iter().filter_map(Value::as_text) {
                    let path = tidy(&self.dir.join(word));
                    if word.contains('/') && path.extension().is_some() {
                        self.reader.reads.insert(path);
                    }
                }
            }
            _ => {}
        }
    }
}

/// The paths that `-var-file` gives among an engine's arguments.
fn var_files(arguments: &[Value]) -> Vec<Value> {
    let mut paths = Vec::new();
    for (index, alternatives) in arguments.iter().enumerate() {
        for argument in alternatives.outcomes() {
            let flag = argument.start().unwrap_or_default().trim_start_matches('-');
            let Some(rest) = flag.strip_prefix("var-file") else { continue };
            paths.push(match (rest.strip_prefix('='), argument) {
                (None, _) => arguments.get(index + 1).cloned().unwrap_or(Value::Unknown),
                (Some(path), Value::Text(_)) => Value::text(path),
                (Some(_), _) if argument.path_start().is_none() => Value::Unknown,
                (Some(start), _) => Value::join(&[Value::text(start), Value::Unknown]),
            });
        }
    }
    paths
}
