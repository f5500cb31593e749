//! What a module offers its callers, and what a change does to that.
//!
//! An [`Interface`] is what one module's own files declare: inputs, outputs, the objects that callers keep in their
//! state, and its calls to other modules. `read.rs` and `reads.rs` make it while the syntax trees are at hand.
//!
//! Two questions are asked of it:
//! - Does a call fit its child? `mismatch.rs` answers, for the rule `call-mismatch`.
//! - What does a change do to callers? A [`TreeComparison`] of two [`Tree`]s lists each [`BumpReason`] with the bump it
//!   needs. `inputs.rs`, `outputs.rs` and `objects.rs` each compare their part, `conversion.rs` compares types,
//!   `moves.rs` and `fate.rs` follow `moved` blocks, and `rename.rs` guesses renames.
//!   Engine and provider floors are added by `check/modules/bump.rs`.

mod address;
mod bump;
mod change;
mod comparison;
mod conversion;
mod default;
mod fate;
mod inputs;
mod mismatch;
mod moves;
mod objects;
mod outputs;
mod read;
mod reads;
mod rename;
mod sameness;
mod tree;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

pub use bump::{Bump, ChangeKind};
pub use change::{BumpReason, ModuleChange, Remedy};
pub use comparison::TreeComparison;
pub use mismatch::{CallFault, CallMismatch};
pub use tree::Tree;

use self::address::{InstanceKeys, MoveAddress};
use self::rename::SimilarNames;
pub use self::types::Type;
use crate::modules::eval::Value;
use crate::modules::module::Location;

/// What one module's own files offer its callers, and ask of the modules that it calls.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The module has files, and all of them were read. Otherwise nothing is claimed about it.
    is_complete: bool,
    inputs: IndexMap<String, Input>,
    /// The names of the inputs without a default, so that checking a call need not go through all inputs.
    required: Vec<String>,
    outputs: IndexMap<String, Output>,
    similar_inputs: SimilarNames,
    similar_outputs: SimilarNames,
    /// The provider configurations that callers must pass, such as `aws.replica`.
    aliases: IndexMap<String, Location>,
    /// By address, such as `aws_vpc.main` or `module.subnets`.
    objects: IndexMap<String, Object>,
    /// The `moved` blocks, by their `from` without its keys.
    moves: BTreeMap<String, Vec<Move>>,
    /// The `to` of each of those, without its keys.
    move_targets: BTreeSet<String>,
    /// The `removed` blocks, by their `from`.
    removed: BTreeMap<String, Removal>,
    /// By the name of the call.
    pub calls: IndexMap<String, CallSite>,
}

/// A `variable` block.
#[derive(Clone, Debug)]
struct Input {
    place: Location,
    /// `None` if the `type` is not one that tfcheck knows.
    constraint: Option<Type>,
    /// The type is written as Terraform 0.11 does.
    has_quoted_type: bool,
    type_place: Location,
    /// `None` if the input is required.
    default: Option<Value>,
    is_nullable: bool,
    is_ephemeral: bool,
    description: Option<WrittenCode>,
}

/// An `output` block.
#[derive(Clone, Debug)]
struct Output {
    place: Location,
    is_sensitive: bool,
    is_ephemeral: bool,
    value: Option<WrittenCode>,
    description: Option<WrittenCode>,
}

/// A resource or a call: something that has a place in the state of whoever uses the module.
#[derive(Clone, Debug)]
struct Object {
    place: Location,
    keys: InstanceKeys,
    /// All the keys that its `count` or `for_each` can give, if the code shows them.
    possible_keys: Option<Vec<String>>,
    /// Whether its `lifecycle` block sets `enabled`.
    has_enabled: bool,
    /// The `source` of a call.
    source: Option<WrittenCode>,
}

/// A `moved` block.
#[derive(Clone, Debug)]
struct Move {
    place: Location,
    from: MoveAddress,
    to: MoveAddress,
}

/// A `removed` block.
#[derive(Clone, Debug)]
struct Removal {
    place: Location,
    from: MoveAddress,
    /// The object is only forgotten. A block with no `lifecycle` is taken to destroy it, as under Terraform.
    keeps_object: bool,
}

/// What a module asks of one module that it calls.
#[derive(Clone, Debug)]
pub struct CallSite {
    place: Location,
    /// Every name that the `module` block sets, be it an input or not.
    arguments: IndexMap<String, Location>,
    /// The outputs that the caller reads, each with the first place that does.
    outputs_read: IndexMap<String, Location>,
}

/// An expression as it is written. It serves only to recognise a block under a new name.
#[derive(Clone, Debug)]
struct WrittenCode {
    start: Location,
    end: usize,
}

impl WrittenCode {
    /// Whether both are there, say something, and are written the same.
    fn are_same(a: &Option<Self>, b: &Option<Self>) -> bool {
        let (Some(a), Some(b)) = (a, b) else { return false };
        a.bytes() == b.bytes() && !matches!(a.bytes(), b"" | b"\"\"" | b"null")
    }

    fn bytes(&self) -> &[u8] {
        self.start.source.bytes.get(self.start.offset..self.end).unwrap_or_default()
    }
}

/// The names in `these` that `those` lacks, in their order.
fn only_in<'a, A, B>(these: &'a IndexMap<String, A>, those: &IndexMap<String, B>) -> Vec<&'a str> {
    these.keys().map(String::as_str).filter(|name| !those.contains_key(*name)).collect()
}
