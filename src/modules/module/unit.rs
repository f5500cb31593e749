//! A Terragrunt unit as a root module: its generated files join its own, and its `source` is a call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::GeneratedFile;
use super::{Call, Config, FileName, FilePurpose, Files, Folder, Location, Overlay, SourceFile, Target};
use crate::basics::file::{relative, tidy};
use crate::modules::eval::Value;
use crate::modules::hcl::ByteRange;
use crate::modules::terragrunt::{DoubtKind, Generated, SharedFiles, Unit, UnitPosition, UnitSource};

/// A unit's Terragrunt files, with their places as locations.
pub struct UnitFiles {
    pub unit: Unit,
    /// The unit's own Terragrunt file.
    pub file: Location,
    /// The text of `terraform_version_constraint`, and where it stands.
    pub constraint: Option<(String, Location)>,
    /// The value of `remote_state`, and where it stands.
    pub remote_state: Option<(Value, Location)>,
    /// The files that cannot be read, each with the reason as a clause.
    pub unreadable: Vec<(String, Location)>,
    /// Where the unit's code depends on something that only Terragrunt's run decides.
    pub doubts: Vec<Location>,
    /// The generated files that an engine loads.
    pub(super) generated: Vec<GeneratedFile>,
    source: Option<(UnitSource, Location)>,
}

impl UnitFiles {
    /// It is `None` if the folder has no Terragrunt file.
    pub(super) fn read(files: Files, shared: &SharedFiles, dir: &Path, own_file: &Path) -> Option<Self> {
        let unit = Unit::read(dir, shared, &BTreeMap::new())?;
        let locate = |place: &UnitPosition| match files.read(&place.file) {
            Ok(source) => source.spanning(ByteRange { start: place.start, end: place.end }),
            Err(_) => Location::unread(&place.file),
        };
        let (mut unreadable, mut doubts) = (Vec::new(), Vec::new());
        for doubt in &unit.doubts {
            let is_about_data = unit.generated.iter().any(|it| it.place == doubt.place && code_path(dir, it).is_none());
            match &doubt.kind {
                DoubtKind::Unreadable(why) => unreadable.push((why.clone(), locate(&doubt.place))),
                DoubtKind::Include | DoubtKind::Code if !is_about_data => doubts.push(locate(&doubt.place)),
                DoubtKind::Include | DoubtKind::Code | DoubtKind::OtherUnit | DoubtKind::Reads | DoubtKind::Command => {
                }
            }
        }
        // Some units name their own folder, so that Terragrunt copies the folders around it too.
        let is_own_folder = |source: &UnitSource| matches!(source, UnitSource::Local(path) if files.folder(path).is_ok_and(|it| it == dir));
        let source = unit.source.as_ref().filter(|source| !is_own_folder(&source.value));
        let is_in_source = |path: &Path| match (source.map(|source| &source.value), path.file_name()) {
            (Some(UnitSource::Local(folder)), Some(name)) => files.read(&folder.join(name)).is_ok(),
            _ => false,
        };
        let generated = unit.generated.iter().filter_map(|generated| {
            let path = code_path(dir, generated).filter(|path| generated.overwrites || !is_in_source(path))?;
            // A file whose text is not known still hides the one that it is written over.
            let empty = if generated.path.ends_with(".json") { "{}" } else { "" };
            let source = embedded(&locate(&generated.place), generated.contents.as_deref().unwrap_or(empty));
            Some(GeneratedFile { path, overwrites: generated.overwrites, source })
        });
        Some(Self {
            file: files.read(own_file).map_or_else(|_| Location::unread(own_file), |source| source.at(0)),
            constraint: unit.version_constraint.as_ref().map(|it| (it.value.clone(), locate(&it.place))),
            remote_state: unit.remote_state.as_ref().map(|it| (it.value.clone(), locate(&it.place))),
            unreadable,
            doubts,
            generated: generated.collect(),
            source: source.map(|source| (source.value.clone(), locate(&source.place))),
            unit,
        })
    }

    /// Whether the unit runs a module from elsewhere.
    pub fn has_source(&self) -> bool {
        self.source.is_some()
    }

    /// Adds the unit's source to the calls of its own files. `own_files` are the paths of those and of the generated ones.
    pub(super) fn add_source(&self, calls: &mut Vec<Call>, dir: &Path, own_files: &[PathBuf], config: Option<&Config>) {
        let Some((source, place)) = &self.source else { return };
        // The unit's files run in a copy of the source, so their local calls start from there.
        for call in calls.iter_mut() {
            if let Target::Local(path) | Target::Default(path) = &call.target {
                call.target = match source {
                    UnitSource::Local(folder) if folder.join(path).is_dir() => {
                        Target::Default(relative(&tidy(&folder.join(path)), dir))
                    }
                    _ => Target::Default(path.clone()),
                };
            }
        }
        let target = match source {
            // A template for `terragrunt scaffold` has a placeholder here.
            UnitSource::Local(folder) if folder.to_string_lossy().contains("{{") => Target::Computed,
            UnitSource::Local(folder) => Target::Local(relative(folder, dir)),
            UnitSource::Remote { source, version } => {
                Target::Remote { source: source.clone(), version: version.clone() }
            }
            // These are among the doubts.
            UnitSource::OneOf(_) | UnitSource::UnknownRemote | UnitSource::Unknown => return,
        };
        let inputs = match &self.unit.inputs {
            Value::Object(inputs) => inputs.keys().cloned().collect(),
            _ => Vec::new(),
        };
        let mut settings = config.into_iter().flat_map(|config| config.blocks("terraform"));
        let overlay = Overlay {
            files: own_files.iter().filter_map(|path| path.file_name()).map(PathBuf::from).collect(),
            replaces_constraints: settings.any(|(file, block)| {
                file.name.purpose == FilePurpose::Override && block.body.attribute("required_version").is_some()
            }),
        };
        calls.push(Call { arguments: inputs, ..Call::of_unit(target, place.clone(), overlay) });
    }
}

impl Folder {
    /// Adds the files of code that the unit in `dir` generates, as far as their text is known.
    pub fn add_generated(&mut self, dir: &Path, unit: &Unit) {
        for generated in &unit.generated {
            if let Some((path, contents)) = code_path(dir, generated).zip(generated.contents.clone()) {
                let source = SourceFile::new(path.clone(), None, contents.into_bytes());
                self.add(&GeneratedFile { path, overwrites: generated.overwrites, source });
            }
        }
    }
}

/// The path of a generated file, if an engine loads it.
fn code_path(dir: &Path, generated: &Generated) -> Option<PathBuf> {
    let path = tidy(&dir.join(&generated.path));
    (path.parent() == Some(dir) && FileName::of(&path).is_some_and(|name| name.purpose != FilePurpose::Test))
        .then_some(path)
}

/// `contents` as a file in which each place has the line that it has in the Terragrunt file. Blanks stand for what
/// comes before `expression`, and for the first line of a heredoc.
fn embedded(expression: &Location, contents: &str) -> Arc<SourceFile> {
    let (before, rest) = expression.source.bytes.split_at_checked(expression.offset).unwrap_or_default();
    let marker_length = memchr::memchr(b'\n', rest).filter(|_| rest.starts_with(b"<<")).map_or(0, |end| end + 1);
    let blanks = before.iter().chain(&rest[..marker_length]).map(|byte| if *byte == b'\n' { b'\n' } else { b' ' });
    let bytes = blanks.chain(contents.bytes()).collect();
    SourceFile::new(expression.source.path.clone(), None, bytes)
}
