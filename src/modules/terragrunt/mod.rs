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
//! and its functions from `functions`. `reader` keeps what all this touches.

mod config;
mod functions;
mod reader;
mod scope;
mod source;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use config::UnitConfig;
use reader::Reader;
pub use source::UnitSource;

use crate::modules::eval::Value;

/// The names that a unit's file can have. Terragrunt takes the first that exists.
pub const FILE_NAMES: [&str; 2] = ["terragrunt.hcl.json", "terragrunt.hcl"];

/// Gives the bytes of a file. Any error but `NotFound` means that something is there, such as a folder.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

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
    /// Each file that is read or looked for. A folder stands for all that is in it.
    pub reads: BTreeSet<PathBuf>,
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
    /// The unit may read files or units other than those in `reads` and `dependencies`.
    Reads,
}

impl Unit {
    /// Reads the unit in the absolute folder `dir`. It is `None` if the folder has no Terragrunt file.
    pub fn read(dir: &Path, read_file: ReadFile) -> Option<Self> {
        let mut reader = Reader::new(dir, read_file);
        let path = reader.config_in(dir)?;
        let config = reader.read(&path);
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
            includes: config.includes,
            dependencies: reader.dependencies,
            reads: reader.reads,
            doubts: reader.doubts,
        })
    }
}

/// Whether reading a unit as it was before a change takes the old content of this changed file.
pub fn needs_base_content(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "hcl") || path.ends_with(FILE_NAMES[0])
}

fn source_of(config: &UnitConfig, dir: &Path, reader: &mut Reader) -> Option<UnitSetting<UnitSource>> {
    let UnitSetting { value, place } = config.setting(&["terraform", "source"])?;
    let source = UnitSource::of(&value, dir)?;
    if matches!(source, UnitSource::OneOf(_) | UnitSource::Unknown | UnitSource::UnknownRemote) {
        reader.doubt(DoubtKind::Code, place.clone());
    }
    Some(UnitSetting { value: source, place })
}

fn generated_by(config: &UnitConfig, reader: &mut Reader) -> Vec<Generated> {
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
