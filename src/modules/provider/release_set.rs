//! Sets of one provider's recorded releases.

use std::ops::{BitAnd, BitOr, BitOrAssign, RangeInclusive, Sub};

use bnum::types::U512;

/// Some releases of one `Recording`, each by its position there, with the oldest at 0.
///
/// `a & b` holds the releases in both sets, `a | b` those in either, and `a - b` those only in `a`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReleaseSet(U512);

impl ReleaseSet {
    /// The most releases that the table may list for one provider.
    pub const CAPACITY: usize = U512::BITS as usize;

    pub fn span(positions: RangeInclusive<usize>) -> Self {
        Self::before(positions.end() + 1) - Self::before(*positions.start())
    }

    /// Every release that is older than the one at `position`.
    pub fn before(position: usize) -> Self {
        Self(!U512::MAX.unbounded_shl(position as u32))
    }

    pub fn contains(self, position: usize) -> bool {
        position < Self::CAPACITY && self.0.bit(position as u32)
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn oldest(self) -> Option<usize> {
        (!self.is_empty()).then(|| self.0.trailing_zeros() as usize)
    }

    pub fn newest(self) -> Option<usize> {
        self.0.checked_ilog2().map(|position| position as usize)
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
            set.0.set_bit(position as u32, true);
        }
        set
    }
}

impl BitAnd for ReleaseSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for ReleaseSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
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
        Self(self.0 & !other.0)
    }
}
