//! Works out the constraint that keeps a tree off the recorded releases that reject its code.
//!
//! A new bound refuses as little as it can of what was not recorded: where 4.67.0 rejects the code, 5.16.0 takes it
//! and nothing between is known, the floor is `> 4.67.0`.

use super::version::ProviderVersion;
use super::{Admitted, Recording, ReleaseSet};
use crate::basics::version::{Comparator, Constraint};

/// More `!=` terms than this make a constraint hard to read.
const MAX_EXCLUSIONS: usize = 4;

/// The terms that a constraint lacks.
#[derive(Debug)]
pub struct Narrowing {
    floor: Option<Floor>,
    /// The first version to refuse.
    cap: Option<ProviderVersion>,
    /// The releases between the bounds that reject the code.
    exclusions: Vec<ProviderVersion>,
    /// Whether the bounds also refuse recorded releases that take the code, as too many between them do not.
    pub refuses_working: bool,
    /// For a bound that falls where minors were not recorded, the recorded releases on its two sides.
    pub gaps: Vec<(ProviderVersion, ProviderVersion)>,
}

#[derive(Clone, Copy, Debug)]
enum Floor {
    From(ProviderVersion),
    After(ProviderVersion),
}

impl Narrowing {
    /// It is `None` if no admitted release is known to take the code, so that narrowing does not help.
    pub fn of(recording: &Recording, admitted: &Admitted, rejecting: ReleaseSet) -> Option<Self> {
        let admitted = recording.admitted_by(admitted);
        let (working, failing) = (admitted - rejecting, admitted & rejecting);
        let (mut first, last) = (working.oldest()?, working.newest()?);
        let refuses_working = (failing & ReleaseSet::span(first..=last)).len() > MAX_EXCLUSIONS;
        if refuses_working {
            first = (failing & ReleaseSet::before(last)).newest()? + 1;
        }
        let between = (failing & ReleaseSet::span(first..=last)).positions();
        let exclusions = between.map(|position| recording.version(position)).collect();
        let mut narrowing = Self { floor: None, cap: None, exclusions, refuses_working, gaps: Vec::new() };
        if let Some(older) = (failing & ReleaseSet::before(first)).newest() {
            narrowing.set_floor(recording.version(older), recording.version(first));
        }
        if let Some(newer) = (failing - ReleaseSet::before(last)).oldest() {
            narrowing.set_cap(recording.version(last), recording.version(newer));
        }
        Some(narrowing)
    }

    fn set_floor(&mut self, rejects: ProviderVersion, takes: ProviderVersion) {
        self.floor = Some(if are_neighbours(rejects, takes) {
            Floor::From(boundary(rejects, takes))
        } else if rejects.major == takes.major {
            Floor::From(rejects.next_minor())
        } else {
            Floor::After(rejects)
        });
        self.note_gap(rejects, takes);
    }

    fn set_cap(&mut self, takes: ProviderVersion, rejects: ProviderVersion) {
        self.cap = Some(boundary(takes, rejects));
        self.note_gap(takes, rejects);
    }

    fn note_gap(&mut self, older: ProviderVersion, newer: ProviderVersion) {
        if !are_neighbours(older, newer) {
            self.gaps.push((older, newer));
        }
    }

    /// The versions between the new bounds.
    pub fn range(&self) -> Admitted {
        let from = match self.floor {
            Some(Floor::From(version)) => version,
            Some(Floor::After(version)) => version.next_patch(),
            None => ProviderVersion::default(),
        };
        Admitted::between(from, self.cap.unwrap_or(ProviderVersion::MAX))
    }

    /// The constraint `text` with the new terms in place of those that they make needless. `text` may be empty.
    pub fn apply_to(&self, text: &str) -> String {
        let mut floor = self.floor;
        let mut terms = Vec::new();
        for term in text.split(',').map(str::trim) {
            let Ok(constraint) = term.parse::<Constraint>() else { continue };
            let [(operator, bound)] = constraint.terms() else { continue };
            match (operator, floor) {
                (Comparator::Greater | Comparator::GreaterOrEqual, _) if self.floor.is_some() => {}
                (Comparator::Less | Comparator::LessOrEqual, _) if self.cap.is_some() => {}
                (Comparator::Pessimistic, Some(Floor::From(from)))
                    if bound.written_segments() < 3 && from.patch == 0 =>
                {
                    terms.push(format!("~> {}", from.short()));
                    floor = None;
                }
                _ => terms.push(term.to_owned()),
            }
        }
        match floor {
            Some(Floor::From(version)) => terms.insert(0, format!(">= {}", version.short())),
            Some(Floor::After(version)) => terms.insert(0, format!("> {version}")),
            None => {}
        }
        terms.extend(self.cap.map(|version| format!("< {}", version.short())));
        terms.extend(self.exclusions.iter().map(|version| format!("!= {version}")));
        terms.join(", ")
    }
}

/// Whether `newer` is in the same minor as `older`, in the next one, or at the start of the next major.
fn are_neighbours(older: ProviderVersion, newer: ProviderVersion) -> bool {
    [older.start_of_minor(), older.next_minor(), older.next_major()].contains(&newer.start_of_minor())
}

/// The version at which a schema is taken to change. Schemas seldom change in a patch release.
fn boundary(older: ProviderVersion, newer: ProviderVersion) -> ProviderVersion {
    if older < newer.start_of_minor() { newer.start_of_minor() } else { newer }
}
