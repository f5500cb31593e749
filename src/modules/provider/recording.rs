//! The releases of each provider that the table has recorded.

use std::sync::{LazyLock, PoisonError, RwLock};

use foldhash::HashMap;

use super::printed::PrintedSchema;
use super::version::ProviderVersion;
use super::{Admitted, ReleaseSet};

static RECORDINGS: LazyLock<Vec<Recording>> = LazyLock::new(|| {
    let rows = include_str!("../../../data/providers/releases.tsv").lines().skip(1);
    let recording = |row: &'static str| {
        let mut columns = row.split('\t');
        Some(Recording::new(columns.next()?, columns.next()?))
    };
    rows.filter_map(recording).collect()
});

/// The recordings that fetched releases were added to, the newest last. They are kept until the process ends.
static EXTENDED: RwLock<Vec<&'static Recording>> = RwLock::new(Vec::new());

/// The recorded releases of one provider. There is about one for each minor, with gaps.
#[derive(Debug)]
pub struct Recording {
    /// The source address, such as `hashicorp/aws`.
    pub source: &'static str,
    /// The oldest comes first.
    releases: Vec<ProviderVersion>,
    positions: HashMap<&'static str, usize>,
    /// The releases that are not in the table, and were fetched by this run.
    schemas: Vec<(ProviderVersion, &'static PrintedSchema)>,
    fetched: ReleaseSet,
}

impl Recording {
    /// It is `None` for a provider that the table has never seen, and of which nothing was fetched.
    pub fn of(source: &str) -> Option<&'static Self> {
        let extended = EXTENDED.read().unwrap_or_else(PoisonError::into_inner);
        extended.iter().rev().copied().chain(RECORDINGS.iter()).find(|recording| recording.source == source)
    }

    /// Adds a release for the rest of the run. Sets of releases that were made before do not fit the new recording.
    pub(super) fn add(source: &str, version: ProviderVersion, schema: PrintedSchema) {
        let (mut releases, mut schemas) =
            Self::of(source).map(|old| (old.releases.clone(), old.schemas.clone())).unwrap_or_default();
        let Err(position) = releases.binary_search(&version) else { return };
        releases.insert(position, version);
        schemas.push((version, Box::leak(Box::new(schema))));
        let fetched = schemas.iter().filter_map(|(version, _)| releases.binary_search(version).ok()).collect();
        let listed = releases.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        let recording = Self { schemas, fetched, ..Self::new(source.to_owned().leak(), listed.leak()) };
        EXTENDED.write().unwrap_or_else(PoisonError::into_inner).push(Box::leak(Box::new(recording)));
    }

    pub(super) fn fetched(&self) -> ReleaseSet {
        self.fetched
    }

    /// Each fetched release, as a set of one, with its schema.
    pub(super) fn printed(&self) -> impl Iterator<Item = (ReleaseSet, &'static PrintedSchema)> {
        self.schemas.iter().map(|(version, schema)| (self.witnesses(*version), *schema))
    }

    /// The releases for which it is known what types of this kind they have.
    pub(super) fn covering(&self, kind: &str) -> ReleaseSet {
        self.printed().filter(|(_, schema)| !schema.covers(kind)).fold(self.all(), |rest, (release, _)| rest - release)
    }

    pub(super) fn every() -> &'static [Self] {
        &RECORDINGS
    }

    /// `releases` are separated by spaces.
    pub(super) fn new(source: &'static str, releases: &'static str) -> Self {
        let version = |text: &str| {
            let mut numbers = text.split('.').map(|number| number.parse().unwrap_or_default());
            let [major, minor, patch] = std::array::from_fn(|_| numbers.next().unwrap_or_default());
            ProviderVersion { major, minor, patch }
        };
        let listed = releases.split(' ').take(ReleaseSet::CAPACITY);
        let (releases, positions) = (listed.clone().map(version).collect(), listed.zip(0..).collect());
        Self { source, releases, positions, schemas: Vec::new(), fetched: ReleaseSet::default() }
    }

    pub fn all(&self) -> ReleaseSet {
        ReleaseSet::before(self.releases.len())
    }

    pub fn version(&self, position: usize) -> ProviderVersion {
        self.releases[position]
    }

    pub fn admitted_by(&self, admitted: &Admitted) -> ReleaseSet {
        (0..self.releases.len()).filter(|position| admitted.contains(self.releases[*position])).collect()
    }

    /// The releases that speak for `version`: itself if it is recorded, or else the one on each side, or else its
    /// stand-in. The set is empty if there is none of those.
    pub fn witnesses(&self, version: ProviderVersion) -> ReleaseSet {
        match self.releases.binary_search(&version) {
            Ok(position) => ReleaseSet::span(position..=position),
            Err(next) if next > 0 && next < self.releases.len() => ReleaseSet::span(next - 1..=next),
            Err(next) if self.stand_in(version).is_some() => ReleaseSet::span(next - 1..=next - 1),
            Err(_) => ReleaseSet::default(),
        }
    }

    /// The last recorded release, if `version` is a later one of the same major. Such a release seldom takes again
    /// what its major has dropped, and what it adds is never blamed. A fetched release would blame that, so it is no stand-in.
    pub fn stand_in(&self, version: ProviderVersion) -> Option<ProviderVersion> {
        let last = self.all().newest().filter(|last| !self.fetched.contains(*last))?;
        Some(self.releases[last]).filter(|last| last.major == version.major && *last < version)
    }

    /// Each run of the set, as `5.16.0 to 5.100.0` or as one version.
    pub fn describe(&self, set: ReleaseSet) -> Vec<String> {
        let describe = |first: usize, last: usize| match first == last {
            true => self.releases[first].to_string(),
            false => format!("{} to {}", self.releases[first], self.releases[last]),
        };
        set.runs().iter().map(|run| describe(*run.start(), *run.end())).collect()
    }

    /// Reads the table's spelling of a set, such as `3.0.0..4.67.0 5.16.0..5.100.0`.
    pub(super) fn parse_set(&self, runs: &str) -> Option<ReleaseSet> {
        let mut set = ReleaseSet::default();
        for run in runs.split(' ') {
            let (first, last) = run.split_once("..")?;
            set |= ReleaseSet::span(*self.positions.get(first)?..=*self.positions.get(last)?);
        }
        Some(set)
    }
}
