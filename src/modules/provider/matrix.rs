//! The names and entries of the provider matrix, and the recorded releases that speak for each entry.

use std::str::FromStr;

use super::requirements::{source_address, type_name};
use super::version::ProviderVersion;
use super::{Admitted, Construct, Recording, ReleaseComplaint, ReleaseSet};
use crate::basics::prose::{code, shortened};
use crate::basics::version::{Constraint, Version};

/// A provider as the matrix names it: by its source address, or by the last part of that alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderName(String);

/// An exact version, a minor, `latest` or a constraint.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProviderEntry {
    text: String,
    form: EntrySpelling,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum EntrySpelling {
    Latest,
    Exact(ProviderVersion),
    Minor(ProviderVersion),
    Range(Admitted),
}

/// One release or minor that an entry asks for.
#[derive(Debug)]
pub struct WantedRelease {
    /// How a message names it.
    pub label: String,
    /// A constraint refuses it if it admits none of these.
    pub versions: Admitted,
    /// The recorded release of its minor, or else the one on each side. The set is empty if the table has no answer.
    pub witnesses: ReleaseSet,
    /// The last recorded release, if it is the witness because the wanted minor is a later one.
    pub stand_in: Option<ProviderVersion>,
}

impl WantedRelease {
    /// The one version that stands for it: the recorded one if there is one, or else the first. It is `None` for the
    /// latest release of a provider of which nothing is known.
    pub fn version(&self, recording: Option<&Recording>) -> Option<Version> {
        let recorded = recording.and_then(|it| Some(it.version(it.admitted_by(&self.versions).newest()?)));
        let version = recorded.unwrap_or(self.versions.floor());
        (version != ProviderVersion::default()).then(|| version.into())
    }

    /// What this release holds against a construct. A provider drops things where a major starts. So if its witnesses
    /// are of two majors and only the newer one rejects the construct, the witness of its own major decides.
    pub fn answer(&self, construct: &Construct, recording: &Recording) -> Option<ReleaseComplaint> {
        let answer = construct.answer(self.witnesses);
        let is_dropped = self.witnesses.newest().is_some_and(|newer| construct.rejecting.contains(newer));
        if answer != Some(ReleaseComplaint::Unknown) || !is_dropped {
            return answer;
        }
        construct.answer(self.of_own_major(recording))
    }

    /// The witnesses that are of the wanted release's major, or all of them if none is.
    pub fn of_own_major(&self, recording: &Recording) -> ReleaseSet {
        let is_of_its_major = |position: &usize| recording.version(*position).major == self.versions.floor().major;
        let own: ReleaseSet = self.witnesses.positions().filter(is_of_its_major).collect();
        if own.is_empty() { self.witnesses } else { own }
    }
}

impl ProviderName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, source: &str) -> bool {
        self.0 == source || self.0 == type_name(source)
    }

    /// Whether `source` is released in step with this provider, so that a target for this one holds for it too.
    pub fn leads(&self, source: &str) -> bool {
        (self.as_str(), source) == ("hashicorp/google", "hashicorp/google-beta")
    }
}

impl FromStr for ProviderName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let is_part = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c));
        if !text.split('/').all(is_part) || text.split('/').count() > 3 {
            return Err(format!("{} is not a provider, such as aws or hashicorp/aws", code(shortened(text, 80))));
        }
        // A recorded provider has one spelling, so that `aws` in a flag replaces `hashicorp/aws` in the file.
        let source = source_address(text);
        let is_address = text.contains('/') || Recording::of(&source).is_some();
        Ok(Self(if is_address { source } else { text.to_lowercase() }))
    }
}

impl ProviderEntry {
    pub fn latest() -> Self {
        Self { text: "latest".to_owned(), form: EntrySpelling::Latest }
    }

    /// The versions of which the newest would answer for this entry. It is `None` if the recording does.
    pub(super) fn to_fetch(&self, recording: Option<&Recording>) -> Option<Admitted> {
        let (wanted, answering) = match &self.form {
            EntrySpelling::Latest => return Some(Admitted::default()),
            EntrySpelling::Exact(version) => (Admitted::exactly(*version), minor_of(*version)),
            EntrySpelling::Minor(version) => (minor_of(*version), minor_of(*version)),
            EntrySpelling::Range(range) => (range.clone(), range.clone()),
        };
        recording.is_none_or(|recording| recording.admitted_by(&answering).is_empty()).then_some(wanted)
    }

    /// `admitted` is what the module's constraints admit.
    pub fn resolve(&self, recording: Option<&Recording>, admitted: &Admitted) -> Vec<WantedRelease> {
        let versions = match &self.form {
            EntrySpelling::Latest => Admitted::default(),
            EntrySpelling::Exact(version) => Admitted::exactly(*version),
            EntrySpelling::Minor(version) => minor_of(*version),
            EntrySpelling::Range(range) => range.clone(),
        };
        let unknown =
            WantedRelease { label: self.text.clone(), versions, witnesses: ReleaseSet::default(), stand_in: None };
        let Some(recording) = recording else { return vec![unknown] };
        let wanted = match &self.form {
            EntrySpelling::Latest => Vec::from_iter(recording.all().newest().map(|newest| latest(recording, newest))),
            EntrySpelling::Exact(version) | EntrySpelling::Minor(version) => {
                let (witnesses, stand_in) =
                    (witnesses(recording, *version, admitted), recording.stand_in(version.start_of_minor()));
                return vec![WantedRelease { witnesses, stand_in, ..unknown }];
            }
            EntrySpelling::Range(range) => {
                let recorded = recording.admitted_by(range).positions().map(|position| recording.version(position));
                let wanted = |version| WantedRelease {
                    label: ProviderVersion::start_of_minor(version).short(),
                    versions: minor_of(version),
                    witnesses: witnesses(recording, version, admitted),
                    stand_in: None,
                };
                if let Some(last) = recording.stand_in(range.floor()) {
                    return vec![WantedRelease {
                        witnesses: recording.witnesses(last),
                        stand_in: Some(last),
                        ..unknown
                    }];
                }
                recorded.map(wanted).collect()
            }
        };
        if wanted.is_empty() { vec![unknown] } else { wanted }
    }
}

impl FromStr for ProviderEntry {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let form = match text.parse::<Version>() {
            _ if text == "latest" => Some(EntrySpelling::Latest),
            Ok(version) if version.is_prerelease() => None,
            Ok(version) if version.written_segments() == 2 => Some(EntrySpelling::Minor(ProviderVersion::of(&version))),
            Ok(version) if version.written_segments() == 3 => Some(EntrySpelling::Exact(ProviderVersion::of(&version))),
            Ok(_) => None,
            Err(_) => range(&text).map(EntrySpelling::Range),
        };
        match form {
            Some(form) => Ok(Self { text, form }),
            None => Err(format!(
                "{} is not an exact version (5.31.0), a minor (5.31), latest or a constraint that admits a version \
                 (>= 5.0, < 6); give a constraint a line or list item of its own",
                code(shortened(&text, 80))
            )),
        }
    }
}

/// Each term needs its operator, as a bare version among them was surely meant as an entry of its own.
fn range(text: &str) -> Option<Admitted> {
    if text.split(',').any(|term| term.trim().starts_with(char::is_alphanumeric)) {
        return None;
    }
    Admitted::by(&text.parse::<Constraint>().ok()?).filter(|range| !range.is_empty())
}

/// The real latest release may be newer than the table's, so a constraint that admits a newer one does not refuse it.
fn latest(recording: &Recording, newest: usize) -> WantedRelease {
    let version = recording.version(newest);
    let versions = Admitted::between(version, ProviderVersion::MAX);
    WantedRelease { label: version.to_string(), versions, witnesses: recording.witnesses(version), stand_in: None }
}

pub(super) fn minor_of(version: ProviderVersion) -> Admitted {
    Admitted::between(version.start_of_minor(), version.next_minor())
}

fn witnesses(recording: &Recording, version: ProviderVersion, admitted: &Admitted) -> ReleaseSet {
    if recording.admitted_by(&Admitted::exactly(version)).overlaps(recording.fetched()) {
        return recording.witnesses(version);
    }
    let minor = minor_of(version);
    let recorded = recording.admitted_by(&minor).newest().map_or(version, |position| recording.version(position));
    // A module that insists on a later patch than the recorded one may do so for what that patch added.
    recording.witnesses(if minor.contains(admitted.floor()) { recorded.max(admitted.floor()) } else { recorded })
}
