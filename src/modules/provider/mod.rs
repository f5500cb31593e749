//! Which releases of its providers a module works with.
//!
//! The binary carries a table of what real releases of the main providers say about their own schemas (`table.rs`).
//! A [`Recording`] is one provider's part of it, and a [`ReleaseSet`] is a set of that provider's recorded releases.
//! `schema.rs` answers what those releases say about one type.
//!
//! The work has two steps:
//! 1. [`ProviderUse::of`] reads one module. It keeps the module's constraints (`requirements.rs`), and each
//!    [`Construct`] that some recorded releases take and others reject or deprecate (`bodies.rs`, `reads.rs`).
//! 2. [`ProviderTrees::of`] adds those up along the calls, and reads the lock files. A [`ProviderTree`] is the result
//!    for one provider in one module and all that it calls.
//!
//! The rules then compare a tree with its own constraints (`narrow.rs`), with its lock, and with the releases that the
//! team asks for (`matrix.rs`). `upgrade.rs` compares versions before and after a change, and `rewrite/` says what
//! to write in place of code that a newer release rejects.
//!
//! A provider, type or path that the table has never seen is never blamed. Neither is code that every recorded release
//! rejects: that is a plain mistake, which `terraform validate` finds, or it works on a release that was not recorded.
//! Only a release that `fetching.rs` has added is blamed for such code, since it is the very release in question.

mod bodies;
mod construct;
mod fetching;
mod lock;
mod lock_form;
mod matrix;
mod narrow;
mod near_miss;
mod printed;
mod reads;
mod recording;
mod references;
mod release_set;
mod requirements;
pub mod rewrite;
mod row;
mod schema;
mod shape;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod trees;
mod upgrade;
mod usage;
mod version;

pub use construct::{Construct, ReleaseComplaint};
pub use fetching::{FetchedSchema, SchemaFetcher};
pub use lock::{Lock, Locked};
pub use matrix::{ProviderEntry, ProviderName, WantedRelease};
pub use narrow::Narrowing;
pub use near_miss::near_miss;
pub use recording::Recording;
pub use release_set::ReleaseSet;
pub use requirements::Declared;
pub use tree::ProviderTree;
pub use trees::{ProviderTrees, TreeMember};
pub use upgrade::VersionMove;
pub use usage::ProviderUse;
pub use version::{Admitted, ProviderVersion};
