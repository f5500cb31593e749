//! One model of a plan, whatever form it was read from.

mod address;
mod cause;
mod change;
mod conceal;
mod diff;
mod mask;
pub mod read;
mod secrets;
mod stored;

use std::collections::BTreeMap;
use std::iter::Sum;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use address::Address;
pub use change::{Attributes, Change, Edit, Scalar, Shape, Text};
pub use mask::{Mask, PLACEHOLDER};

use crate::finding::Severity;
use crate::version::Engine;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub name: String,
    pub status: Status,
    pub engine: Option<Engine>,
    pub version: Option<String>,
    /// Without plain no-ops.
    pub resources: Vec<Resource>,
    #[serde(default)]
    pub outputs: BTreeMap<String, Change>,
    /// What changed outside Terraform.
    #[serde(default, deserialize_with = "stored::drift")]
    pub drift: Vec<Resource>,
    /// The actions that the plan would run.
    #[serde(default)]
    pub invocations: Vec<String>,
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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Changes,
    NoChanges,
    Failed,
    #[default]
    Unreadable,
}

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
    /// The changed top-level attributes and blocks.
    #[serde(default, with = "stored::attributes")]
    #[schemars(with = "BTreeMap<String, Change>")]
    pub attributes: Attributes,
}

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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModuleSource {
    pub name: String,
    pub source: String,
    pub version: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Partial {
    Targeted,
    RefreshOnly,
    Deferred,
    /// The plan leaves out resources, and does not say why.
    Incomplete,
}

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

impl Plan {
    pub fn unreadable(name: &str, fault: String) -> Self {
        Self { name: name.to_owned(), fault: Some(fault), ..Self::default() }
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
            attributes: Attributes::new(),
        }
    }

    /// Whether an object is destroyed, alone or as part of a replacement.
    pub fn destroys(&self) -> bool {
        self.action.destroys() && !self.keeps_old_object
    }
}

impl Action {
    pub fn destroys(self) -> bool {
        matches!(self, Self::Delete | Self::Replace)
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
