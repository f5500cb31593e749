//! The engine versions that a repository pins, for version managers and in workflows.

mod manager;
mod workflow;

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Files, Location};
use crate::version::{Engine, MatrixEntry, Release};

#[derive(Clone, Debug)]
pub struct Pin {
    /// One exact version, or every patch of a minor.
    pub releases: Vec<Release>,
    pub text: String,
    pub place: Location,
    reach: Reach,
}

/// The modules that a pin is for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Reach {
    /// Those in the pin's folder and below it, unless a nearer pin says otherwise.
    Below,
    /// The folders where a workflow's job works.
    Folders(Vec<PathBuf>),
    /// A job that does not say where it works.
    Unknown,
}

pub struct Pins {
    managed: HashMap<PathBuf, Vec<(Engine, Option<Pin>)>>,
    in_workflows: Vec<Pin>,
}

impl Pins {
    /// Looks in each module's folder and above it, up to the top of the repository that holds `dir`.
    pub fn read<'a>(files: Files, dir: &Path, modules: impl Iterator<Item = &'a Path>) -> Self {
        let top = dir.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(dir);
        let mut managed = HashMap::default();
        for folder in modules.flat_map(|module| module.ancestors().take_while(|folder| folder.starts_with(top))) {
            if !managed.contains_key(folder) {
                managed.insert(folder.to_owned(), manager::pins(files, folder));
            }
        }
        let mut in_workflows = workflow::pins(files, top);
        // A job that does not say where it works may be for a part of the repository that is not checked.
        in_workflows.retain(|pin| pin.reach != Reach::Unknown || top == dir);
        Self { managed, in_workflows }
    }

    /// For each engine, the pins in the nearest folder that has any, and those of jobs that work in `module`.
    pub fn of(&self, module: &Path) -> Vec<&Pin> {
        let nearest = |engine: Engine| {
            let mut folders = module.ancestors().map_while(|folder| self.managed.get(folder));
            let pins = folders.find(|pins| pins.iter().any(|(other, _)| *other == engine)).into_iter().flatten();
            pins.filter(move |(other, _)| *other == engine).filter_map(|(_, pin)| pin.as_ref())
        };
        let works_here = |pin: &&Pin| matches!(&pin.reach, Reach::Folders(all) if all.iter().any(|it| it == module));
        Engine::ALL.into_iter().flat_map(nearest).chain(self.in_workflows.iter().filter(works_here)).collect()
    }

    /// The pins of the jobs that do not say where they work.
    pub fn unplaced(&self) -> impl Iterator<Item = &Pin> {
        self.in_workflows.iter().filter(|pin| pin.reach == Reach::Unknown)
    }
}

impl Pin {
    /// `None` for what moves by itself, such as `latest`, a range or an expression.
    fn new(engine: Engine, text: &str, place: Location, reach: Reach) -> Option<Self> {
        let version = text.trim_start_matches("prefix:").trim_start_matches(['=', 'v']).trim_end_matches(".x");
        if !version.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let [entry] = <[MatrixEntry; 1]>::try_from(MatrixEntry::parse_list(engine, version).ok()?).ok()?;
        Some(Self { releases: entry.releases, text: text.to_owned(), place, reach })
    }
}

/// A line without its comment and trailing blanks.
struct Line {
    text: String,
    place: Location,
}

/// The lines that hold something. None for a file that cannot be read, since it then pins nothing.
fn lines(files: Files, path: &Path) -> Vec<Line> {
    const MAX_LINES: usize = 50_000;
    let Ok(raw) = files.read(path) else { return Vec::new() };
    let (text, ..) = encoding_rs::UTF_8.decode(&raw.bytes);
    let source = super::SourceFile::new(path.to_owned(), None, text.as_bytes().to_vec());
    let mut offset = 0;
    let lines = text.split_inclusive('\n').take(MAX_LINES).map(|line| {
        let place = source.at(offset);
        offset += line.len();
        Line { text: line.split('#').next().unwrap_or_default().trim_end().to_owned(), place }
    });
    lines.filter(|line| !line.text.is_empty()).collect()
}

/// The first value in `text`, without the quotes and brackets of TOML or YAML.
fn first_value(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '\t', '[']);
    match text.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(['"', '\'']).next(),
        None => text.split([',', '}']).next(),
    }
    .unwrap_or_default()
    .trim()
}
