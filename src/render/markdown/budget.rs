//! What goes first when a report does not fit. Every optional piece has a slot, and one cut keeps those before it.

/// A class of pieces, most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The engine's first errors, the first findings of each rule, the riskiest rows.
    Lead,
    /// The addresses of destroys and replacements.
    Losses,
    /// The first diffs that widen access, remove a safeguard or need a review.
    Risks,
    Findings,
    Rows,
    /// The first few changes of each kind, and the first fixes.
    Samples,
    /// Further findings about addresses that are named among the losses already.
    LossFindings,
    LossDetails,
    UpdateHeadings,
    UpdateDetails,
    OtherHeadings,
    /// The addresses that share a change.
    Members,
    Fixes,
    OtherDetails,
    /// The engine's warnings, and problems that the change does not touch.
    Asides,
    /// The rest of a long diff.
    LongDetails,
}

/// Where a piece stands in the order of importance: its tier, and its rank within that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub Tier, pub usize);

/// The first slot that is left out.
#[derive(Clone, Copy, Debug)]
pub struct Cut(Slot);

impl Tier {
    const ALL: [Self; 16] = [
        Self::Lead,
        Self::Losses,
        Self::Risks,
        Self::Findings,
        Self::Rows,
        Self::Samples,
        Self::LossFindings,
        Self::LossDetails,
        Self::UpdateHeadings,
        Self::UpdateDetails,
        Self::OtherHeadings,
        Self::Members,
        Self::Fixes,
        Self::OtherDetails,
        Self::Asides,
        Self::LongDetails,
    ];
}

impl Slot {
    /// The first `lead` ranks go in the tier `first`, and the others in `rest`.
    pub fn split(rank: usize, lead: usize, first: Tier, rest: Tier) -> Self {
        Self(if rank < lead { first } else { rest }, rank)
    }
}

impl Cut {
    pub const NOTHING_KEPT: Self = Self(Slot(Tier::Lead, 0));

    pub fn keeps(self, slot: Slot) -> bool {
        slot < self.0
    }

    /// The result of `attempt` at the latest cut where it has one. No tier has more than `ranks` pieces worth trying.
    pub fn latest<T>(ranks: usize, mut attempt: impl FnMut(Self) -> Option<T>) -> Option<T> {
        if let Some(whole) = attempt(Self(Slot(Tier::LongDetails, usize::MAX))) {
            return Some(whole);
        }
        let (mut low, mut high, mut best) = (0, Tier::ALL.len() * ranks, None);
        while low < high {
            let middle = low.midpoint(high);
            match attempt(Self(Slot(Tier::ALL[middle / ranks], middle % ranks))) {
                Some(fitting) => (low, best) = (middle + 1, Some(fitting)),
                None => high = middle,
            }
        }
        best
    }
}

/// Ranks items so that every key gets its first before any gets a second. Ties keep their order.
pub fn in_turns<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut seen: foldhash::HashMap<K, usize> = foldhash::HashMap::default();
    let mut order: Vec<(usize, usize)> = Vec::new();
    for (index, key) in keys.enumerate() {
        let turn = seen.entry(key).or_default();
        order.push((*turn, index));
        *turn += 1;
    }
    order.sort_unstable();
    let mut ranks = vec![0; order.len()];
    for (rank, (_, index)) in order.into_iter().enumerate() {
        ranks[index] = rank;
    }
    ranks
}
