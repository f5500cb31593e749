//! One definition of "the same change".
//!
//! A resource's fingerprint is a digest of its stack, address and action, and of the path and new value of each
//! attribute that changes. It is made in three steps:
//!
//! 1. While a reader holds the resource's whole values, it writes what changes into a [`Transcript`].
//! 2. [`Transcript::seal`] redacts the transcript and hashes it.
//! 3. Once the plan has its final name, [`Plan::bind_fingerprints`] mixes in the stack. That step can be undone, so a
//!    report that is read under another name gives the fingerprints that its plan would have had under that name.
//!
//! Fingerprints are kept in reports and comments, so **every byte that is hashed here is a stored format**. The tests
//! pin sample values. A change that moves them must raise [`VERSION`], so that old and new ones are not compared.

mod public;
mod token;
mod transcript;
mod volatile;

use crate::basics::digest::Digest;
pub use public::{hidden_printed_json, is_hidden};
pub use transcript::{Coverage, HIDDEN_KEY, JSON_KEY, REMOVED_KEY, Transcript};
pub use volatile::{VolatilePath, dotted};

use super::{Action, Plan};
use crate::basics::redact::{Mask, Redactor};

/// Names this definition of the fingerprint in each plan's basis.
pub const VERSION: &str = "1";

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
            resource.fingerprint = resource.fingerprint.map(|fingerprint| fingerprint.toggled(difference));
        }
    }
}

#[cfg(test)]
mod tests;
