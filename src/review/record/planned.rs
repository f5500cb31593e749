//! All that a plan does, as one list: to resources and data sources, to outputs, and through actions.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::basics::digest::LongDigest;
use crate::plans::{Action, HashedChange, Plan, Resource};

/// What a change has where its plan holds no values.
static NO_VALUES: LazyLock<HashedChange> = LazyLock::new(HashedChange::default);

/// One thing that a plan does.
pub struct PlannedChange<'a> {
    pub address: Cow<'a, str>,
    /// The digest of the address.
    pub key: LongDigest,
    pub effect: Effect,
    /// `None` for an output or an action.
    pub resource: Option<&'a Resource>,
    pub values: &'a HashedChange,
}

/// What a change does. The names are stored, and in the record of release 1.0 the numbers are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// The object is only moved or imported.
    Keep = 0,
    Create = 1,
    Update = 2,
    Forget = 3,
    Replace = 4,
    Delete = 5,
    /// The old object of an unfinished replacement is destroyed.
    DeleteDeposed = 6,
    /// An action of the provider is run.
    Invoke = 7,
    /// A data source is read during the apply.
    Read = 9,
    Output = 10,
    #[default]
    #[serde(other)]
    Unknown = 8,
}

impl<'a> PlannedChange<'a> {
    /// The resources come first, in the plan's order.
    pub fn all(plan: &'a Plan) -> Vec<Self> {
        let mut changes: Vec<Self> = plan.resources.iter().map(Self::of_resource).collect();
        for (index, address) in plan.invocations.iter().enumerate() {
            let values = plan.digests.as_ref().and_then(|digests| digests.invocations.get(index));
            changes.push(Self::other(address.into(), Effect::Invoke, values));
        }
        let output = |name: &str, values| Self::other(format!("output.{name}").into(), Effect::Output, values);
        match plan.digests.as_ref().filter(|digests| !digests.outputs.is_empty()) {
            Some(digests) => changes.extend(digests.outputs.iter().map(|(name, values)| output(name, Some(values)))),
            None => changes.extend(plan.outputs.keys().map(|name| output(name, None))),
        }
        changes
    }

    pub fn of_resource(resource: &'a Resource) -> Self {
        let effect = match resource.action {
            Action::NoOp => Effect::Keep,
            Action::Read => Effect::Read,
            Action::Create => Effect::Create,
            Action::Update => Effect::Update,
            Action::Forget => Effect::Forget,
            Action::Replace => Effect::Replace,
            Action::Delete if resource.deposed.is_some() => Effect::DeleteDeposed,
            Action::Delete => Effect::Delete,
            Action::Unknown => Effect::Unknown,
        };
        let address = resource.address.as_str().into();
        Self { resource: Some(resource), ..Self::other(address, effect, resource.digests.as_deref()) }
    }

    /// The digest of the address that the object is moved from.
    pub fn origin(&self) -> Option<LongDigest> {
        Some(LongDigest::of_text(self.resource?.previous_address.as_ref()?.as_str()))
    }

    pub fn is(&self, quality: impl Fn(&Resource) -> bool) -> bool {
        self.resource.is_some_and(quality)
    }

    /// What the plan does, in a sentence whose subject is the stack.
    pub fn verb(&self) -> &'static str {
        match self.resource {
            Some(resource) if resource.action == Action::NoOp && resource.importing => "imports",
            Some(resource) if resource.action == Action::NoOp => "moves",
            Some(resource) => resource.action.verb(),
            None if self.effect == Effect::Invoke => "invokes",
            None => "changes",
        }
    }

    fn other(address: Cow<'a, str>, effect: Effect, values: Option<&'a HashedChange>) -> Self {
        let key = LongDigest::of_text(&address);
        Self { address, key, effect, resource: None, values: values.unwrap_or(&NO_VALUES) }
    }
}

impl Effect {
    /// Whether the change is to an object that the stack manages. Only those are counted as the same or as gone.
    pub fn is_on_object(self) -> bool {
        !matches!(self, Self::Invoke | Self::Read | Self::Output)
    }
}
