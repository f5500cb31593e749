//! The engine versions that a repository pins.
//!
//! A [`Pin`] is a version that someone who works in the repository will run. `manager.rs` reads those in the files of
//! version managers, and `workflow.rs` those that workflows give to a setup action. [`Pins`] holds them all, and
//! answers which of them are for a module. A file that cannot be read or parsed pins nothing.

mod changes;
mod manager;
mod workflow;
mod yaml;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

pub use self::changes::PinChanges;
use self::manager::PinnedVersion;
pub use self::manager::{PinnedTool, is_pin_file, pinned_version};
use super::{Files, Location, SourceFile};
use crate::basics::version::{Engine, MatrixEntry, Release};

/// A larger file is no workflow or version file that a person keeps, so it is not parsed.
const MAX_FILE_BYTES: usize = 1 << 20;

/// One fixed version of an engine, as a file in the repository names it.
#[derive(Clone, Debug)]
pub struct Pin {
    /// One exact version, or every patch of a minor.
    pub releases: Arc<[Release]>,
    /// The version as it is written.
    pub text: String,
    pub place: Location,
    /// It is written as a range with an upper bound, and `releases` holds the newest release in that.
    pub is_range: bool,
    reach: PinScope,
}

/// The modules that a pin is for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum PinScope {
    /// The modules in the pin's folder and below it, unless a nearer pin says otherwise.
    Below,
    /// The modules in the folders where a workflow's job works.
    Folders(Arc<[PathBuf]>),
    /// The pin is in a job that does not say where it works.
    Unknown,
}

/// The pins that may be for the checked modules.
pub struct Pins {
    /// What the version managers' files say, by their folder.
    managed: HashMap<PathBuf, Vec<PinnedVersion>>,
    in_workflows: Vec<Pin>,
}

impl Pins {
    /// Looks in each module's folder and above it, up to the top of the repository that holds `dir`.
    pub fn read<'a>(files: Files, dir: &Path, modules: impl Iterator<Item = &'a Path> + Send) -> Self {
        let top = crate::basics::file::repository_root(dir).unwrap_or(dir);
        let read_managed = || {
            let mut managed = HashMap::default();
            for folder in modules.flat_map(|module| module.ancestors().take_while(|folder| folder.starts_with(top))) {
                if !managed.contains_key(folder) {
                    managed.insert(folder.to_owned(), manager::settings(files, folder));
                }
            }
            managed
        };
        let (managed, mut in_workflows) = rayon::join(read_managed, || workflow::pins(files, top));
        // A job that does not say where it works may be for a part of the repository that is not checked.
        in_workflows.retain(|pin| pin.reach != PinScope::Unknown || top == dir);
        Self { managed, in_workflows }
    }

    /// For each engine, the pins in the nearest folder that sets it, and the pins of the jobs that work in `module`.
    pub fn of(&self, module: &Path) -> Vec<&Pin> {
        self.with_ranges(module).into_iter().filter(|pin| !pin.is_range).collect()
    }

    /// The same, and the ranges. Those fix no version, but do keep a module from newer ones.
    pub fn with_ranges(&self, module: &Path) -> Vec<&Pin> {
        let mut pins = Vec::new();
        for engine in Engine::ALL {
            let is_for_engine = |setting: &&PinnedVersion| setting.tool == PinnedTool::Engine(engine);
            let mut folders = module.ancestors().map_while(|folder| self.managed.get(folder));
            if let Some(nearest) = folders.find(|settings| settings.iter().any(|setting| is_for_engine(&setting))) {
                pins.extend(nearest.iter().filter(is_for_engine).filter_map(|setting| setting.pin.as_ref()));
            }
        }
        pins.extend(self.in_workflows.iter().filter(|pin| pin.names_folder(module)));
        pins
    }

    /// The pins of the jobs that do not say where they work.
    pub fn unplaced(&self) -> impl Iterator<Item = &Pin> {
        self.unplaced_with_ranges().filter(|pin| !pin.is_range)
    }

    pub fn unplaced_with_ranges(&self) -> impl Iterator<Item = &Pin> {
        self.in_workflows.iter().filter(|pin| pin.reach == PinScope::Unknown)
    }
}

impl Pin {
    /// The pins in `bytes`, read both as a workflow and as a `mise.toml`. It is the entry for fuzzing.
    pub fn in_any_format(bytes: &[u8]) -> Vec<Self> {
        let text = Text::new(Path::new("/pins"), bytes);
        let mut pins = workflow::in_workflow(&text, Path::new("/"));
        pins.extend(manager::in_mise_toml(&text).into_iter().filter_map(|setting| setting.pin));
        pins
    }

    /// `None` for what moves by itself, such as `latest`, a range with no upper bound or an expression.
    fn new(engine: Engine, text: &str, place: Location, reach: PinScope) -> Option<Self> {
        let version = text.trim_start_matches("prefix:").trim_start_matches(['=', 'v']).trim_end_matches(".x");
        if !version.starts_with(|c: char| c.is_ascii_digit()) {
            let newest = newest_in_range(engine, text).filter(|newest| Some(newest) != engine.releases().last())?;
            return Some(Self { releases: [newest].into(), text: text.to_owned(), place, is_range: true, reach });
        }
        let [entry] = <[MatrixEntry; 1]>::try_from(MatrixEntry::parse_list(engine, version).ok()?).ok()?;
        Some(Self { releases: entry.releases, text: text.to_owned(), place, is_range: false, reach })
    }

    fn names_folder(&self, module: &Path) -> bool {
        matches!(&self.reach, PinScope::Folders(folders) if folders.iter().any(|folder| folder == module))
    }
}

/// The release that a range installs. tfenv writes one as `latest:REGEX`, and the setup actions as npm does.
fn newest_in_range(engine: Engine, text: &str) -> Option<Release> {
    let mut newest_first = engine.releases().iter().rev().copied();
    if let Some(pattern) = text.strip_prefix("latest:") {
        let pattern = regex::Regex::new(pattern).ok()?;
        return newest_first.find(|release| pattern.is_match(&release.version().to_string()));
    }
    let range = semver::VersionReq::parse(&text.replace(',', "").replace(" <", ", <")).ok()?;
    newest_first.find(|it| range.matches(&semver::Version::new(it.major, it.minor, it.patch)))
}

/// A file that may hold pins, decoded from UTF-8 or UTF-16.
struct Text {
    content: String,
    /// The decoded content again, for places to point into.
    source: Arc<SourceFile>,
    line_starts: Vec<usize>,
}

impl Text {
    fn read(files: Files, path: &Path) -> Option<Self> {
        let file = files.read(path).ok().filter(|file| file.bytes.len() <= MAX_FILE_BYTES)?;
        Some(Self::new(path, &file.bytes))
    }

    fn new(path: &Path, bytes: &[u8]) -> Self {
        let content = encoding_rs::UTF_8.decode(bytes).0.into_owned();
        let source = SourceFile::new(path.to_owned(), None, content.clone().into_bytes());
        let after_breaks = content.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(after_breaks).collect();
        Self { content, source, line_starts }
    }

    /// The start of a line, which is counted from 1.
    fn at_line(&self, line: usize) -> Location {
        self.source.at(self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or_default())
    }
}
