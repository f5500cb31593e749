//! Terragrunt units, as far as their files decide them.
//!
//! A [`Unit`] is a folder with a `terragrunt.hcl`. Terragrunt copies the module that the unit names as its
//! [`UnitSource`], adds the unit's own files and the [`Generated`] ones, and runs the engine on the result.
//!
//! Nothing is run here, and the environment is not read. An expression that needs either, or a dependency's outputs,
//! has an unknown value. That is harmless in `inputs`. Where it hides which code runs or which files are read, the unit
//! records a [`UnitDoubt`].
//!
//! `config` reads one file with those that it includes. The evaluator in `eval/` gets Terragrunt's names from `scope`
//! and its functions from `functions`. `reader` keeps what all this touches, and `shared` the files themselves.

mod config;
mod functions;
mod paths;
mod reader;
mod scope;
mod shared;
mod source;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use config::UnitConfig;
use reader::UnitReader;
pub use shared::SharedFiles;
pub use source::UnitSource;

use crate::modules::eval::Value;

/// The names that a unit's file can have. Terragrunt takes the first that exists.
pub const FILE_NAMES: [&str; 2] = ["terragrunt.hcl.json", "terragrunt.hcl"];

/// A file that lists units for Terragrunt to generate.
pub const STACK_FILE: &str = "terragrunt.stack.hcl";

/// A file that Terragrunt lays over the unit's own.
const AUTO_INCLUDE: &str = "terragrunt.autoinclude.hcl";

/// What Terragrunt would make of one folder. Paths are absolute and hold no `..`, and symlinks are not resolved.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The module that the unit runs. Without one, it runs the files in its own folder.
    pub source: Option<UnitSetting<UnitSource>>,
    /// The files that `include` blocks name. One that is itself a `terragrunt.hcl` is shared settings, and no unit.
    pub includes: Vec<PathBuf>,
    /// The files that Terragrunt writes beside the module's own.
    pub generated: Vec<Generated>,
    /// The folders of the units that this one depends on.
    pub dependencies: BTreeSet<PathBuf>,
    /// The folder that each `dependency` block names, by its label, where that is known.
    pub dependency_blocks: BTreeMap<String, PathBuf>,
    /// Each file that is read or looked for. A folder stands for all that is in it.
    pub reads: BTreeSet<PathBuf>,
    /// The paths that are known only at their ends: the folder that each starts in, and how its last name ends.
    pub partial_reads: BTreeSet<(PathBuf, String)>,
    /// The var files that `extra_arguments` names, in order.
    pub var_files: Vec<PathBuf>,
    /// The values of the module's variables, as an object unless they are not known.
    pub inputs: Value,
    /// What is handed to the module and to commands, any text in which may be a path.
    pub passed: Vec<Value>,
    /// The `remote_state` block, as an object unless it is not known.
    pub remote_state: Option<UnitSetting<Value>>,
    /// `terraform_version_constraint`, if it is set and known.
    pub version_constraint: Option<UnitSetting<String>>,
    pub doubts: Vec<UnitDoubt>,
}

/// A value, and the argument that sets it.
#[derive(Clone, Debug)]
pub struct UnitSetting<T> {
    pub value: T,
    pub place: UnitPosition,
}

/// A range of bytes in a Terragrunt file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnitPosition {
    pub file: PathBuf,
    pub start: usize,
    pub end: usize,
}

/// A file that a `generate` block writes.
#[derive(Clone, Debug)]
pub struct Generated {
    /// The path from the folder that the engine runs in.
    pub path: String,
    /// The text of the file, or `None` if it is not known.
    pub contents: Option<String>,
    /// Whether it takes the place of a module's file of the same name.
    pub overwrites: bool,
    /// The expression of `contents`.
    pub place: UnitPosition,
}

/// Something about a unit that its files do not decide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnitDoubt {
    pub kind: DoubtKind,
    pub place: UnitPosition,
}

/// What is not known, and so what cannot be claimed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DoubtKind {
    /// A file of the configuration cannot be read, so anything may be missing. It holds the reason, as a clause.
    Unreadable(String),
    /// The path of an `include` is not known, so anything may be missing.
    Include,
    /// The code is not all known: the source, a generated file or the version constraint.
    Code,
    /// The path of a dependency or of another Terragrunt file is not known.
    OtherUnit,
    /// The path of a file that the unit reads is not known.
    Reads,
    /// The unit runs a command, which may read files.
    Command,
}

impl Unit {
    /// Reads the unit in the absolute folder `dir`. It is `None` if the folder has no Terragrunt file.
    /// `environment` has the environment variables that are known.
    pub fn read(dir: &Path, files: &SharedFiles, environment: &BTreeMap<String, Value>) -> Option<Self> {
        let mut reader = UnitReader::new(dir, files, environment);
        let path = reader.config_in(dir)?;
        let mut config = reader.read(&path);
        if reader.exists(&dir.join(AUTO_INCLUDE)) {
            config = config.under(reader.read(&dir.join(AUTO_INCLUDE)));
        }
        let source = source_of(&config, dir, &mut reader);
        let generated = generated_by(&config, &mut reader);
        let constraint = config.setting(&["terraform_version_constraint"]);
        let version_constraint = constraint.and_then(|UnitSetting { value, place }| match value.as_text() {
            Some(text) => Some(UnitSetting { value: text.to_owned(), place }),
            None => {
                reader.doubt(DoubtKind::Code, place);
                None
            }
        });
        Some(Self {
            source,
            generated,
            version_constraint,
            inputs: config.setting(&["inputs"]).map_or_else(|| Value::object([]), |inputs| inputs.value),
            remote_state: config.setting(&["remote_state"]),
            partial_reads: reader.partial_reads,
            var_files: reader.var_files,
            passed: reader.passed,
            includes: config.includes,
            dependencies: reader.dependencies,
            dependency_blocks: reader.dependency_blocks,
            reads: reader.reads,
            doubts: reader.doubts,
        })
    }
}

/// The local folders that the stack file in `dir` makes its units and stacks from.
pub fn templates(dir: &Path, files: &SharedFiles) -> Vec<PathBuf> {
    let environment = BTreeMap::new();
    let listed = UnitReader::new(dir, files, &environment).read(&dir.join(STACK_FILE)).value;
    let mut folders = Vec::new();
    for kind in ["unit", "stack"] {
        let Value::Object(blocks) = listed.get(kind) else { continue };
        for source in blocks.values().filter_map(|block| UnitSource::of(&block.get("source"), dir)) {
            folders.extend(source.folders().into_iter().map(Path::to_owned));
        }
    }
    folders
}

/// Whether reading a unit as it was before a change takes the old content of this changed file.
pub fn needs_base_content(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "hcl") || path.ends_with(FILE_NAMES[0])
}

fn source_of(config: &UnitConfig, dir: &Path, reader: &mut UnitReader) -> Option<UnitSetting<UnitSource>> {
    let UnitSetting { value, place } = config.setting(&["terraform", "source"])?;
    let source = UnitSource::of(&value, dir)?;
    if matches!(source, UnitSource::OneOf(_) | UnitSource::Unknown | UnitSource::UnknownRemote) {
        reader.doubt(DoubtKind::Code, place.clone());
    }
    Some(UnitSetting { value: source, place })
}

fn generated_by(config: &UnitConfig, reader: &mut UnitReader) -> Vec<Generated> {
    let Some(all) = config.setting(&["generate"]) else { return Vec::new() };
    let Value::Object(blocks) = &all.value else {
        reader.doubt(DoubtKind::Code, all.place);
        return Vec::new();
    };
    let mut generated = Vec::new();
    for (name, block) in blocks.iter() {
        let place = config.place(&["generate", name, "contents"]).unwrap_or(&all.place).clone();
        let contents = match block.get("disable") {
            Value::Bool(true) => continue,
            Value::Unknown | Value::OneOf(_) => None,
            _ => block.get("contents").as_text().map(str::to_owned),
        };
        let path = block.get("path").as_text().map(str::to_owned);
        if path.is_none() || contents.is_none() {
            reader.doubt(DoubtKind::Code, place.clone());
        }
        if let Some(path) = path {
            let overwrites = block.get("if_exists").as_text() != Some("skip");
            generated.push(Generated { path, contents, overwrites, place });
        }
    }
    generated
}
