//! One model of a plan, whatever form it was read from.
//!
//! A [`Plan`] is what an engine would do to one stack. It lists a [`Resource`] for each object that changes, and each
//! of those holds a tree of [`ValueChange`]s that says what changes inside it.
//!
//! `read/` has a reader for each form, and `diff/` builds the trees. A reader ends with `redact.rs`, so no later code
//! sees a secret. `stored/` writes a tree into the JSON report and reads it back.

mod address;
mod address_pattern;
mod address_patterns;
pub mod apply;
mod cause;
mod change;
pub mod diff;
mod fingerprint;
mod identity;
pub mod log;
pub mod read;
mod redact;
pub mod risk;
pub mod stateful;
mod stored;
mod upstream;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter::Sum;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::basics::digest::{Digest, LongDigest};
pub use address::Address;
pub use address_pattern::AddressPattern;
pub use address_patterns::AddressPatterns;
pub use change::{Attributes, Edit, Scalar, Shape, Text, ValueChange};
pub use fingerprint::{Detail, FormerDigests, HashedChange, HashedEdit, HashedPlan, HashedValue, VolatilePaths};
pub use identity::{StackChoice, StackIdentity};
pub use upstream::{OutputNames, StaleRead};

use crate::basics::finding::Severity;
use crate::basics::module_source::ModuleSource;
use crate::basics::version::Engine;
use crate::plans::risk::Risk;

/// The reason of a data source that is read because it stands in a `check` block.
const READ_IN_CHECK: &str = "part of a check block";

/// What an engine would do to one stack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// The stack's name.
    pub name: String,
    /// Kept where a mask changed the name, so that a mask cannot change what an approval covers.
    #[serde(skip)]
    pub unmasked_name: Option<String>,
    /// Which stack of the repository this is. A review counts only for the same one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<StackIdentity>,
    /// The folder with the stack's code, from the top of the repository, where the name does not lead to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// What `--reviewed` compares of the plan's outputs and actions. Its form is for tfcheck alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub digests: Option<HashedPlan>,
    /// A digest of the plan's form, `mask`, `values` and `volatile`. Fingerprints compare only where it is equal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint_basis: Option<Digest>,
    /// A digest of the name that the fingerprints cover, by which they can follow the plan to another name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint_stack: Option<Digest>,
    pub status: Status,
    pub engine: Option<Engine>,
    pub version: Option<String>,
    /// Without plain no-ops.
    pub resources: Vec<Resource>,
    #[serde(default)]
    pub outputs: BTreeMap<String, ValueChange>,
    /// What changed outside Terraform.
    #[serde(default, deserialize_with = "stored::drift")]
    pub drift: Vec<Resource>,
    /// The actions that the plan would run.
    #[serde(default)]
    pub invocations: Vec<String>,
    /// The arguments of each of those actions as an object that is created, if the plan's form holds them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invocation_arguments: Vec<ValueChange>,
    #[serde(default)]
    pub diagnostics: Vec<Diagnostic>,
    #[serde(default)]
    pub module_sources: Vec<ModuleSource>,
    /// Why the plan is unreadable and what to run instead, written like a finding's message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// Why the plan does not show everything.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partial: Vec<Partial>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_checks: Vec<FailedCheck>,
    /// The stacks against whose planned outputs this plan was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upstream: Vec<String>,
    /// The outputs that the change alters, and that this plan was not made against.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale_reads: Vec<StaleRead>,
    /// The plan was made for an apply, once the stacks that it comes after were applied.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_order: bool,
    /// The rule `drift` is off for this stack, so only the JSON report shows its drift.
    #[serde(skip)]
    pub hides_drift: bool,
}

/// Whether a plan is whole, and if so whether it changes anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Changes,
    NoChanges,
    Failed,
    #[default]
    Unreadable,
}

/// What a plan does to one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resource {
    pub address: Address,
    #[serde(rename = "type", default)]
    pub type_name: String,
    #[serde(default)]
    pub action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<Address>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub importing: bool,
    /// The new object of a replacement is created before the old one is destroyed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub create_before_destroy: bool,
    /// The old object of a replacement is forgotten, not destroyed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_old_object: bool,
    /// The engine's reason for the action, as a short phrase: `no longer in the configuration`, `tainted`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// In a preview, the outputs of other stacks that bring the change about, by stack.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub caused_by: OutputNames,
    /// The changed top-level attributes and blocks.
    #[serde(default, with = "stored::attributes")]
    #[schemars(with = "BTreeMap<String, ValueChange>")]
    pub attributes: Attributes,
    /// Equal for the same change in two plans: it covers the stack, the address, the action and the new values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Digest>,
    /// A digest of the object's `id`, if that is known and not sensitive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id_digest: Option<Digest>,
    /// What `--reviewed` compares: each path of the change, with digests of its values. Its form is for tfcheck alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub digests: Option<Box<HashedChange>>,
    /// Set where release 1.0 had other digests, as it knew fewer secrets. Those must never be published.
    #[serde(skip)]
    pub former: Option<FormerDigests>,
    /// What the change makes worse, found before its values were trimmed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<Risk>,
    /// How the change compares with the last commit that the comment showed, or with the reviewed plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Novelty>,
    /// A replacement that `routine` matches, which is not counted or listed as a loss.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub routine: bool,
    /// A change that `review` matches, which needs an approval.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_review: bool,
    /// A digest of the findings that block this change for a risk or a move, until it is approved.
    #[serde(skip)]
    pub question: Option<LongDigest>,
    /// For drift: the plan reads an attribute that changed, or the engine showed the drift for that reason.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub relevant: bool,
}

/// How a change compares with an earlier plan of its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Novelty {
    /// The earlier plan left the object alone.
    New,
    /// The earlier plan changed the object in another way.
    Different,
    Same,
}

/// What a plan does to an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
    Read,
    Forget,
    NoOp,
    #[default]
    #[serde(other)]
    Unknown,
}

/// An error or a warning of the engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    /// The engine's explanation, without its source snippet or the values of expressions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// As the engine printed it: relative to the folder that it ran in.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The resource instances that the engine named with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<String>,
}

/// A reason why a plan shows less than an apply of the whole configuration would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Partial {
    Targeted,
    RefreshOnly,
    Deferred,
    /// Terragrunt planned with the mock outputs of a dependency.
    MockOutputs,
    /// The plan leaves out resources, and does not say why.
    Incomplete,
}

/// An assertion of a `check` block that does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailedCheck {
    /// Such as `check.health`.
    pub address: Option<String>,
    pub message: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// `add`, `change` and `destroy` equal Terraform's `Plan:` line, so a replacement counts in two of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub add: usize,
    pub change: usize,
    pub destroy: usize,
    pub replace: usize,
    pub import: usize,
    #[serde(rename = "move")]
    pub moves: usize,
    pub forget: usize,
}

impl Status {
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Changes | Self::NoChanges)
    }
}

impl Plan {
    /// Which stack the plan is of. Until the check has said so, its name is taken for a path from the top.
    pub fn identity(&self) -> Cow<'_, StackIdentity> {
        let of_name = || StackIdentity::of(&StackChoice { folder: self.unmasked_name(), ..StackChoice::default() });
        self.identity.as_ref().map_or_else(|| Cow::Owned(of_name()), Cow::Borrowed)
    }

    pub fn detail(&self) -> Detail {
        self.digests.as_ref().map(|digests| digests.detail).unwrap_or_default()
    }

    pub fn unreadable(name: &str, fault: String) -> Self {
        Self { name: name.to_owned(), fault: Some(fault), ..Self::default() }
    }

    /// The name before any mask. For matching and digests only: no output may hold it.
    pub fn unmasked_name(&self) -> &str {
        self.unmasked_name.as_deref().unwrap_or(&self.name)
    }

    /// Whether the stack could not be previewed, so that this plan is no review of it.
    pub fn is_held_back(&self) -> bool {
        self.stale_reads.iter().any(|read| read.obstacle.is_some())
    }

    /// The status as people need it. Every plan reads the data source of a `check` block again, which the engine and
    /// `status` count as a change, though there is nothing to review or apply.
    pub fn effective_status(&self) -> Status {
        let is_in_check = |it: &Resource| it.action == Action::Read && it.reason.as_deref() == Some(READ_IN_CHECK);
        let only_repeats_checks = !self.resources.is_empty()
            && self.resources.iter().all(is_in_check)
            && self.outputs.is_empty()
            && self.invocations.is_empty()
            && self.stale_reads.is_empty()
            && !self.partial.contains(&Partial::RefreshOnly);
        if self.status == Status::Changes && only_repeats_checks { Status::NoChanges } else { self.status }
    }

    /// Whether the stack is as its code says: the plan has no changes, or only routine replacements, with the reads and
    /// the unknown outputs that follow from them.
    pub fn is_settled(&self) -> bool {
        let is_routine = |it: &Resource| it.routine && it.risks.is_empty() && !it.needs_review;
        let only_routine = || {
            self.resources.iter().any(is_routine)
                && self.resources.iter().all(|it| is_routine(it) || it.action == Action::Read)
                && self.outputs.values().all(|it| it.edit == Edit::Update && matches!(it.shape, Shape::Unknown { .. }))
                && self.invocations.is_empty()
                && self.stale_reads.is_empty()
                && self.sorted_drift().notable.is_empty()
        };
        self.effective_status() == Status::NoChanges || (self.status == Status::Changes && only_routine())
    }

    pub fn totals(&self) -> Totals {
        self.resources.iter().sum()
    }

    /// How many resources take this action.
    pub fn count(&self, action: Action) -> usize {
        self.resources.iter().filter(|resource| resource.action == action).count()
    }
}

impl Resource {
    pub fn new(address: Address, action: Action) -> Self {
        Self {
            type_name: address.mode_and_type().1.to_owned(),
            address,
            action,
            deposed: None,
            previous_address: None,
            importing: false,
            create_before_destroy: false,
            keeps_old_object: false,
            reason: None,
            caused_by: OutputNames::new(),
            attributes: Attributes::new(),
            fingerprint: None,
            id_digest: None,
            digests: None,
            former: None,
            risks: Vec::new(),
            since: None,
            routine: false,
            needs_review: false,
            question: None,
            relevant: false,
        }
    }

    /// Whether an object is destroyed, alone or as part of a replacement. The engine counts these "to destroy".
    pub fn destroys(&self) -> bool {
        matches!(self.action, Action::Delete | Action::Replace) && !self.keeps_old_object
    }

    /// Whether the engine replaces the object because an earlier apply left it damaged.
    pub fn is_tainted(&self) -> bool {
        self.reason.as_deref() == Some("tainted")
    }

    /// Whether `replace_triggered_by` is why the object is replaced.
    pub fn is_triggered(&self) -> bool {
        self.reason.as_deref() == Some("triggered by replace_triggered_by")
    }

    /// Whether the stack gives up the object: it is destroyed, replaced or forgotten, or tfcheck does not know the
    /// action. A routine replacement is no loss.
    pub fn is_loss(&self) -> bool {
        matches!(self.action, Action::Delete | Action::Replace | Action::Forget | Action::Unknown) && !self.routine
    }

    /// Whether an approval must cover this change with its values, and not only as a loss.
    pub fn needs_approval(&self) -> bool {
        self.needs_review || self.question.is_some()
    }

    /// Whether a value that changes is sensitive.
    pub fn holds_secret(&self) -> bool {
        self.attributes.iter().any(|(_, change)| change.holds_secret())
    }
}

impl<'a> Sum<&'a Resource> for Totals {
    fn sum<I: Iterator<Item = &'a Resource>>(resources: I) -> Self {
        resources.fold(Self::default(), |mut totals, resource| {
            totals.add += usize::from(matches!(resource.action, Action::Create | Action::Replace));
            totals.change += usize::from(resource.action == Action::Update);
            totals.destroy += usize::from(resource.destroys());
            totals.replace += usize::from(resource.action == Action::Replace);
            totals.import += usize::from(resource.importing);
            totals.moves += usize::from(resource.previous_address.is_some());
            totals.forget += usize::from(resource.action == Action::Forget || resource.keeps_old_object);
            totals
        })
    }
}
