//! What a module and all that it calls need of one provider.

use super::usage::OwnUse;
use super::version::ProviderVersion;
use super::{Admitted, Construct, Recording, ReleaseSet};

/// One provider in one module and all that the module calls.
#[derive(Clone, Debug, Default)]
pub struct ProviderTree {
    /// It is `None` for a provider that the table has never seen. The sets of releases are then empty.
    pub recording: Option<&'static Recording>,
    /// What the tree's constraints admit together.
    pub admitted: Admitted,
    /// The same without the constraints in the module's own files.
    admitted_below: Admitted,
    pub has_constraint: bool,
    /// Whether some constraint is invalid or pins a prerelease, so that `admitted` says too much.
    pub is_unclear: bool,
    /// Whether the tree is known to use the provider. Only then do its `provider` blocks count in the sets below.
    pub(super) is_used: bool,
    pub rejecting: ReleaseSet,
    pub deprecating: ReleaseSet,
    /// How many constructs a search from the module can meet at most.
    pub size: usize,
    /// The recorded releases that `init` may pick for this module or for a caller, where no lock file decides.
    pub pickable: ReleaseSet,
    /// The highest lower bound among the roots above, with a lock as both bounds. No fix may cap the tree under it.
    highest_floor: ProviderVersion,
    /// The lowest upper bound among the roots above. No fix may raise the tree's floor to it.
    lowest_cap: Option<ProviderVersion>,
    /// Whether every recorded release that some root above admits rejects its code. Fixes to the modules under such a
    /// root can leave it no release together, though none does alone.
    has_stuck_root: bool,
}

impl ProviderTree {
    pub(super) fn new(source: &str, own: &OwnUse) -> Self {
        let has_constraint = !own.constraints.is_empty();
        let mut tree =
            Self { recording: Recording::of(source), has_constraint, is_used: own.is_used, ..Self::default() };
        for declared in &own.constraints {
            match &declared.admitted {
                Some(admitted) => tree.admitted.restrict(admitted),
                None => tree.is_unclear = true,
            }
        }
        tree.add_constructs(&own.constructs);
        tree
    }

    pub(super) fn add_constructs(&mut self, constructs: &[Construct]) {
        self.size = self.size.saturating_add(constructs.len());
        for construct in constructs {
            self.rejecting |= construct.rejecting;
            self.deprecating |= construct.deprecating;
        }
    }

    /// Adds a called module. With `is_overridden`, the constraints in that module's own files do not hold.
    pub(super) fn include(&mut self, child: &Self, is_overridden: bool) {
        let admitted = if is_overridden { &child.admitted_below } else { &child.admitted };
        self.admitted.restrict(admitted);
        self.admitted_below.restrict(admitted);
        self.has_constraint |= child.has_constraint;
        self.is_unclear |= child.is_unclear;
        self.is_used |= child.is_used;
        self.rejecting |= child.rejecting;
        self.deprecating |= child.deprecating;
        self.size = self.size.saturating_add(child.size);
    }

    /// Judges the tree as a root, which may have locked the provider.
    pub(super) fn stand_alone(&mut self, locked: Option<ProviderVersion>) {
        let range = locked.map_or_else(|| self.admitted.clone(), Admitted::exactly);
        self.highest_floor = range.floor();
        self.lowest_cap = Some(range.cap());
        let Some(recording) = self.recording.filter(|_| locked.is_none() && !self.is_unclear) else { return };
        let admitted = recording.admitted_by(&self.admitted);
        self.has_stuck_root = !admitted.is_empty() && (admitted - self.rejecting).is_empty();
        self.pickable = match self.has_constraint {
            true => admitted,
            // Code that declares nothing promises nothing, and `init` picks the newest release for it.
            false => recording.all().newest().into_iter().collect(),
        };
    }

    pub(super) fn run_under(&mut self, caller: &Self) {
        if let Some(recording) = self.recording {
            // A Terragrunt unit that overrides the constraint answers for the releases that it lets in.
            let is_widened =
                caller.admitted.floor() < self.admitted.floor() || caller.admitted.cap() > self.admitted.cap();
            self.pickable |=
                if is_widened { caller.pickable & recording.admitted_by(&self.admitted) } else { caller.pickable };
        }
        self.has_stuck_root |= caller.has_stuck_root;
        self.highest_floor = self.highest_floor.max(caller.highest_floor);
        self.lowest_cap = self.lowest_cap.into_iter().chain(caller.lowest_cap).min();
    }

    /// Whether every root above would still find a release, and keep its locked one, with the tree held to `range`.
    pub fn roots_survive(&self, range: &Admitted) -> bool {
        !self.has_stuck_root
            && self.highest_floor < range.cap()
            && self.lowest_cap.is_none_or(|cap| range.floor() < cap)
    }
}
