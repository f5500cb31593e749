//! What goes first when a report does not fit. Every optional piece has a slot, and one cut keeps those before it.

/// Most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The engine's first errors, the first findings of each rule, the riskiest rows.
    Lead,
    /// The addresses of destroys and replacements.
    Losses,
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
    /// The addresses that share an entry.
    Members,
    Fixes,
    OtherDetails,
    /// The engine's warnings, and problems that the change does not touch.
    Asides,
    /// The rest of a long diff.
    LongDetails,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub Tier, pub usize);

/// The first slot that is left out.
#[derive(Clone, Copy, Debug)]
pub struct Cut(Slot);

impl Tier {
    const ALL: [Self; 15] = [
        Self::Lead,
        Self::Losses,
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
    let turn = |key| *seen.entry(key).and_modify(|turn| *turn += 1).or_insert(0);
    let mut order: Vec<(usize, usize)> = keys.map(turn).zip(0..).collect();
    order.sort_unstable();
    let mut ranks = vec![0; order.len()];
    order.into_iter().enumerate().for_each(|(rank, (_, index))| ranks[index] = rank);
    ranks
}
