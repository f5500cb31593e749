//! Provider versions, and the versions that constraints admit.
//!
//! Engines read a provider's constraint a little differently from `required_version`: `~> 5` stops below 6.

use std::fmt;
use std::ops::Bound;

use version_ranges::Ranges;

use crate::basics::version::{Comparator, Constraint, Version};

/// A stable version of a provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderVersion {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

/// The stable versions that some constraints admit together, whether or not they were ever released.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Admitted(Ranges<ProviderVersion>);

impl ProviderVersion {
    /// The end of a range that has no upper bound.
    pub const MAX: Self = Self { major: u64::MAX, minor: 0, patch: 0 };

    /// The first three numbers of `version`.
    pub fn of(version: &Version) -> Self {
        Self { major: version.segment(0), minor: version.segment(1), patch: version.segment(2) }
    }

    pub fn start_of_minor(self) -> Self {
        Self { patch: 0, ..self }
    }

    pub fn next_patch(self) -> Self {
        Self { patch: self.patch + 1, ..self }
    }

    pub fn next_minor(self) -> Self {
        Self { minor: self.minor + 1, patch: 0, ..self }
    }

    pub fn next_major(self) -> Self {
        Self { major: self.major + 1, minor: 0, patch: 0 }
    }

    /// `5.32` for 5.32.0, as people write a bound.
    pub fn short(self) -> String {
        if self.patch == 0 { format!("{}.{}", self.major, self.minor) } else { self.to_string() }
    }
}

impl From<ProviderVersion> for Version {
    fn from(version: ProviderVersion) -> Self {
        Self::new(version.major, version.minor, version.patch)
    }
}

impl fmt::Display for ProviderVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl Default for Admitted {
    /// Every version, as with no constraint.
    fn default() -> Self {
        Self::between(ProviderVersion::default(), ProviderVersion::MAX)
    }
}

impl Admitted {
    pub fn between(from: ProviderVersion, below: ProviderVersion) -> Self {
        Self(if from < below { Ranges::between(from, below) } else { Ranges::empty() })
    }

    pub fn exactly(version: ProviderVersion) -> Self {
        Self::between(version, version.next_patch())
    }

    /// It is `None` if the constraint pins a prerelease, about which nothing is known.
    pub fn by(constraint: &Constraint) -> Option<Self> {
        let mut admitted = Self::default();
        for (operator, bound) in constraint.terms() {
            admitted.restrict(&Self::by_term(*operator, bound)?);
        }
        Some(admitted)
    }

    fn by_term(operator: Comparator, bound: &Version) -> Option<Self> {
        let at = ProviderVersion::of(bound);
        // A prerelease comes before the stable version with the same numbers.
        let after = if bound.is_prerelease() { at } else { at.next_patch() };
        let (first, end) = (ProviderVersion::default(), ProviderVersion::MAX);
        Some(match operator {
            Comparator::Equal if bound.is_prerelease() => return None,
            Comparator::Equal => Self::exactly(at),
            Comparator::NotEqual if bound.is_prerelease() => Self::default(),
            Comparator::NotEqual => Self(Self::between(first, at).0.union(&Self::between(after, end).0)),
            Comparator::Greater => Self::between(after, end),
            Comparator::GreaterOrEqual => Self::between(at, end),
            Comparator::Less => Self::between(first, at),
            Comparator::LessOrEqual => Self::between(first, after),
            Comparator::Pessimistic if bound.written_segments() < 3 => Self::between(at, at.next_major()),
            Comparator::Pessimistic => Self::between(at, at.next_minor()),
        })
    }

    /// Keeps only the versions that `other` admits too.
    pub fn restrict(&mut self, other: &Self) {
        self.0 = self.0.intersection(&other.0);
    }

    pub fn contains(&self, version: ProviderVersion) -> bool {
        self.0.contains(&version)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    /// The first version in the set, or `ProviderVersion::MAX` if it is empty.
    pub fn floor(&self) -> ProviderVersion {
        match self.0.bounding_range() {
            Some((Bound::Included(first), _)) => *first,
            _ => ProviderVersion::MAX,
        }
    }

    /// The first version after the whole set. It is `ProviderVersion::MAX` if the set has no upper bound.
    pub fn cap(&self) -> ProviderVersion {
        match self.0.bounding_range() {
            Some((_, Bound::Excluded(end))) => *end,
            _ => ProviderVersion::default(),
        }
    }

    /// The newest major in the range. It is `None` if the range has no upper bound.
    pub fn last_major(&self) -> Option<u64> {
        match self.cap() {
            ProviderVersion::MAX => None,
            ProviderVersion { major, minor: 0, patch: 0 } => Some(major.saturating_sub(1)),
            ProviderVersion { major, .. } => Some(major),
        }
    }
}
