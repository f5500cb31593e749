//! The digests that stand for a change's values in reports and comments.
//!
//! A [`HashedChange`] has a digest for each path, and is what the comparator in `review/` reads. A [`Hasher`] makes it
//! while a reader holds the whole values.
//!
//! A resource's `fingerprint` is one short digest of its stack, address, action and new values. Reports give it to
//! scripts, and the records of release 1.0 consist of it. It is made in three steps:
//!
//! 1. A reader writes what changes into a [`Transcript`].
//! 2. [`Transcript::seal`] redacts the transcript and hashes it.
//! 3. Once the plan has its final name, [`Plan::bind_fingerprints`] mixes in the stack. That step can be undone, so a
//!    report that is read under another name gives the fingerprints that its plan would have had under that name.
//!
//! **Every byte that is hashed here is a stored format**, and the tests pin samples of both kinds.

mod hashed;
mod hasher;
mod public;
mod token;
mod transcript;
mod volatile;

use crate::basics::digest::Digest;
pub use hashed::{Detail, HashedChange, HashedEdit, HashedPlan, HashedValue};
pub use hasher::Hasher;
pub use public::{hidden_printed_json, is_hidden};
pub use transcript::{Coverage, HIDDEN_KEY, JSON_KEY, REMOVED_KEY, Transcript};
pub use volatile::{VolatilePaths, dotted};

use super::{Action, Plan, Resource};
use crate::basics::redact::{Mask, Redactor};

/// Names this definition of the fingerprint in each plan's basis.
pub const VERSION: &str = "1";

/// The short digests of a resource, as release 1.0 made them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormerDigests {
    pub fingerprint: Option<Digest>,
    pub id: Option<Digest>,
}

impl Resource {
    /// What a record or an approval of release 1.0 is compared with.
    pub fn former_digests(&self) -> FormerDigests {
        self.former.unwrap_or(FormerDigests { fingerprint: self.fingerprint, id: self.id_digest })
    }

    /// Takes out every digest of the object's `id`, which may be a secret.
    pub(super) fn forget_id(&mut self) {
        self.id_digest = None;
        if let Some(former) = &mut self.former {
            former.id = None;
        }
        if let Some(digests) = &mut self.digests {
            digests.id = None;
        }
    }
}

impl Action {
    /// The action's word in a digest. Unlike the words that people read, these never change.
    pub fn stored_word(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Read => "read",
            Self::Forget => "forget",
            Self::NoOp => "no-op",
            Self::Unknown => "unknown",
        }
    }
}

impl Plan {
    /// The digests of each resource, output and action.
    pub(super) fn digests_mut(&mut self) -> impl Iterator<Item = &mut HashedChange> {
        let of_resources = self.resources.iter_mut().filter_map(|resource| resource.digests.as_deref_mut());
        of_resources.chain(self.digests.iter_mut().flat_map(HashedPlan::changes_mut))
    }

    /// Leaves no digest that covers a value, other than an `id` and the fingerprints.
    pub(super) fn hide_digests(&mut self) {
        if let Some(digests) = self.digests.as_mut().filter(|digests| digests.detail.holds_values()) {
            digests.detail = Detail::Names;
            self.digests_mut().for_each(HashedChange::hide_values);
        }
    }

    /// Makes the fingerprints cover the plan's present name, in place of any name that they covered before. They are
    /// public, so they cover the name as `mask` leaves it.
    pub fn bind_fingerprints(&mut self, mask: &Mask) {
        if self.fingerprint_basis.is_none() {
            return;
        }
        let stack = Digest::of([b"stack", Redactor::new(mask).redact(&self.name).as_bytes()]);
        let difference = self.fingerprint_stack.map_or(stack, |earlier| stack.toggled(earlier));
        self.fingerprint_stack = Some(stack);
        for resource in self.resources.iter_mut().chain(&mut self.drift) {
            let former = resource.former.as_mut().and_then(|former| former.fingerprint.as_mut());
            for fingerprint in resource.fingerprint.iter_mut().chain(former) {
                *fingerprint = fingerprint.toggled(difference);
            }
        }
    }
}

#[cfg(test)]
mod tests;
