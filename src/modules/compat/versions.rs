//! A set of releases as ranges, so that it also answers for releases that are not listed.

use std::ops::{Bound, Range};

use version_ranges::Ranges;

use crate::basics::version::{Constraint, Engine, Release};

/// A set of releases of both engines. Each range takes in its start and not its end, and none spans two engines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Versions(Ranges<Release>);

impl Default for Versions {
    fn default() -> Self {
        Self(Ranges::empty())
    }
}

fn origin(engine: Engine) -> Release {
    Release { engine, major: 0, minor: 0, patch: 0 }
}

fn horizon(engine: Engine) -> Release {
    Release { major: u64::MAX, ..origin(engine) }
}

/// Whether the range takes in every later release.
pub fn is_open(range: &Range<Release>) -> bool {
    range.end == horizon(range.end.engine)
}

impl Versions {
    pub fn all() -> Self {
        Engine::ALL.into_iter().map(Self::of).collect()
    }

    pub fn of(engine: Engine) -> Self {
        Self::between(engine, None, None)
    }

    /// From `first` up to, but without, `end`.
    pub fn between(engine: Engine, first: Option<Release>, end: Option<Release>) -> Self {
        std::iter::once(first.unwrap_or(origin(engine))..end.unwrap_or(horizon(engine))).collect()
    }

    pub fn newer_than_list(engine: Engine) -> Self {
        Self::between(engine, engine.releases().last().map(|latest| next_patch(*latest)), None)
    }

    /// The versions of either engine whose number the constraint excludes.
    pub fn excluded_by(constraint: &Constraint) -> Self {
        let mut excluded = Vec::new();
        for (operator, bound) in constraint.terms() {
            for engine in Engine::ALL {
                // A term's answer can change only at these versions.
                let at = Release::new(engine, bound);
                let next_minor = Release { minor: at.minor + 1, patch: 0, ..at };
                let next_major = Release { major: at.major + 1, ..origin(engine) };
                let points = [origin(engine), at, next_patch(at), next_minor, next_major, horizon(engine)];
                let ranges = points.into_iter().zip(points.into_iter().skip(1)).map(|(start, end)| start..end);
                excluded.extend(ranges.filter(|range| !operator.admits(&range.start.version(), bound)));
            }
        }
        excluded.into_iter().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, release: Release) -> bool {
        self.0.contains(&release)
    }

    pub fn or(&self, other: &Self) -> Self {
        Self(self.0.union(&other.0))
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0))
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0.complement()))
    }

    pub fn complement(&self) -> Self {
        Self::all().without(self)
    }

    fn each_range(&self) -> impl DoubleEndedIterator<Item = Range<Release>> + use<> {
        self.0.clone().into_iter().filter_map(|bounds| match bounds {
            (Bound::Included(start), Bound::Excluded(end)) => Some(start..end),
            _ => None,
        })
    }

    /// The listed releases in the set, in order.
    pub fn listed(&self) -> impl DoubleEndedIterator<Item = Release> {
        self.each_range().flat_map(|range| listed(&range)).copied()
    }

    /// One engine's ranges as they are, listed or not.
    pub fn spans(&self, engine: Engine) -> impl DoubleEndedIterator<Item = Range<Release>> {
        self.each_range().filter(move |range| range.start.engine == engine)
    }

    /// One engine's ranges that hold a listed release or lie past the list. None starts before the first release.
    pub fn ranges(&self, engine: Engine) -> impl DoubleEndedIterator<Item = Range<Release>> {
        self.spans(engine).filter_map(|range| {
            let start = listed(&range).first().copied().or(range.start.is_newer_than_list().then_some(range.start))?;
            Some(start..range.end)
        })
    }

    pub fn oldest(&self, engine: Engine) -> Option<Release> {
        self.ranges(engine).next().map(|range| range.start)
    }
}

fn listed(range: &Range<Release>) -> &'static [Release] {
    let releases = range.start.engine.releases();
    let index = |bound: Release| releases.partition_point(|release| *release < bound);
    &releases[index(range.start)..index(range.end)]
}

fn next_patch(release: Release) -> Release {
    Release { patch: release.patch.saturating_add(1), ..release }
}

impl FromIterator<Range<Release>> for Versions {
    fn from_iter<I: IntoIterator<Item = Range<Release>>>(ranges: I) -> Self {
        Self(ranges.into_iter().map(|range| (Bound::Included(range.start), Bound::Excluded(range.end))).collect())
    }
}

impl FromIterator<Release> for Versions {
    fn from_iter<I: IntoIterator<Item = Release>>(releases: I) -> Self {
        releases.into_iter().map(|release| release..next_patch(release)).collect()
    }
}

/// The union.
impl FromIterator<Self> for Versions {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().reduce(|all, set| all.or(&set)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn constraint(random: &mut fastrand::Rng) -> Constraint {
        let mut term = || {
            let segments: Vec<String> = (0..random.usize(1..5)).map(|_| random.u8(0..3).to_string()).collect();
            let operator = random.choice(["", "!=", ">", ">=", "<", "<=", "~>"]).unwrap();
            format!("{operator}{}{}", segments.join("."), random.choice(["", "", "", "-rc1"]).unwrap())
        };
        format!("{}, {}", term(), term()).parse().unwrap()
    }

    #[test]
    fn sets_agree_with_the_constraints_they_come_from() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..1_000 {
            let (a, b) = (constraint(&mut random), constraint(&mut random));
            let [in_a, in_b] = [&a, &b].map(|it| Versions::excluded_by(it).complement());
            for _ in 0..20 {
                let [major, minor, patch] = std::array::from_fn(|_| random.u64(0..4));
                let release = Release { engine: random.choice(Engine::ALL).unwrap(), major, minor, patch };
                let (by_a, by_b) = (a.admits(&release.version()), b.admits(&release.version()));
                let sets = [in_a.or(&in_b), in_a.and(&in_b), in_a.without(&in_b)].map(|set| set.contains(release));
                assert_eq!(sets, [by_a || by_b, by_a && by_b, by_a && !by_b], "{a} and {b} on {release}");
            }
        }
    }
}
