//! Sets of one provider's recorded releases.

use std::ops::{BitAnd, BitOr, BitOrAssign, RangeInclusive, Sub};

const WORDS: usize = 8;

/// Some releases of one `Recording`, each by its position there, with the oldest at 0.
///
/// `a & b` holds the releases in both sets, `a | b` those in either, and `a - b` those only in `a`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReleaseSet([u64; WORDS]);

impl ReleaseSet {
    /// The most releases that the table may list for one provider.
    pub const CAPACITY: usize = WORDS * 64;

    pub fn span(positions: RangeInclusive<usize>) -> Self {
        Self::before(positions.end() + 1) - Self::before(*positions.start())
    }

    /// Every release that is older than the one at `position`.
    pub fn before(position: usize) -> Self {
        Self(std::array::from_fn(|word| match position.saturating_sub(word * 64) {
            bits @ 0..64 => (1 << bits) - 1,
            _ => u64::MAX,
        }))
    }

    pub fn contains(self, position: usize) -> bool {
        self.0.get(position / 64).is_some_and(|word| word & (1 << (position % 64)) != 0)
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn oldest(self) -> Option<usize> {
        let word = self.0.iter().position(|bits| *bits != 0)?;
        Some(word * 64 + self.0[word].trailing_zeros() as usize)
    }

    pub fn newest(self) -> Option<usize> {
        let word = self.0.iter().rposition(|bits| *bits != 0)?;
        Some(word * 64 + self.0[word].ilog2() as usize)
    }

    pub fn positions(self) -> impl Iterator<Item = usize> {
        self.runs().into_iter().flatten()
    }

    /// The stretches of neighbouring releases, oldest first.
    pub fn runs(self) -> Vec<RangeInclusive<usize>> {
        let mut runs = Vec::new();
        let mut rest = self;
        while let Some(first) = rest.oldest() {
            let later = Self::before(Self::CAPACITY) - Self::before(first);
            let end = (later - rest).oldest().unwrap_or(Self::CAPACITY);
            runs.push(first..=end - 1);
            rest = rest - Self::before(end);
        }
        runs
    }
}

impl FromIterator<usize> for ReleaseSet {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        let mut set = Self::default();
        for position in positions {
            set.0[position / 64] |= 1 << (position % 64);
        }
        set
    }
}

impl BitAnd for ReleaseSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for ReleaseSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for ReleaseSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Sub for ReleaseSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}
