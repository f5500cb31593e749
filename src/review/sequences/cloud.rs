//! The model's infrastructure: code, real objects, and an engine that plans and applies.
//!
//! Each of two stacks can hold two objects with one setting. The second also refers to the id of the first, which is
//! unknown while that is still to be made.

use std::collections::{BTreeMap, BTreeSet};

use crate::basics::digest::LongDigest;
use crate::plans::{
    Action, Address, Detail, HashedChange, HashedEdit, HashedPlan, HashedValue, Plan, Resource, Status,
};

pub const STACKS: u8 = 2;
/// To set this value replaces the object.
const FORCING: u8 = 2;
const NO_LINK: u8 = 0;

/// A stack, and an address in it.
pub type Place = (u8, u8);
/// The setting that the code gives each object.
pub type Code = BTreeMap<Place, u8>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub id: u8,
    pub value: u8,
    link: u8,
    pub is_tainted: bool,
}

/// What a plan does at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModelStep {
    pub place: Place,
    pub old: Option<Object>,
    /// The new setting, and the link if that is known.
    pub new: Option<(u8, Option<u8>)>,
}

#[derive(Default)]
pub struct Cloud {
    pub objects: BTreeMap<Place, Object>,
    last_id: u8,
}

impl ModelStep {
    pub fn action(&self) -> Action {
        match (self.old, self.new) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            (Some(old), Some((value, _))) if old.is_tainted || (value == FORCING && old.value != FORCING) => {
                Action::Replace
            }
            _ => Action::Update,
        }
    }

    /// The place and id of the object that the step destroys.
    pub fn loss(&self) -> Option<(Place, u8)> {
        self.old.filter(|_| self.action() != Action::Update).map(|old| (self.place, old.id))
    }

    /// The model's own rule for whether people who saw `shown` have seen this step.
    pub fn is_in(&self, shown: &BTreeSet<ModelStep>, is_retry: bool) -> bool {
        let shown = || shown.iter().filter(|then| then.place == self.place);
        let (Some((value, link)), old) = (self.new, self.old) else {
            return shown().any(|then| then.new.is_none() && then.loss() == self.loss());
        };
        let has_link = |then: &ModelStep| then.new.is_some_and(|(_, shown)| shown.is_none() || shown == link);
        let has_value = |then: &ModelStep| then.new.is_some_and(|(shown, _)| shown == value);
        if let (Action::Update, Some(old)) = (self.action(), old) {
            let updates =
                || shown().filter(|then| then.action() == Action::Update).filter_map(|it| Some((it, it.old?)));
            return (old.value == value || updates().any(|(then, was)| has_value(then) && was.value == old.value))
                && (Some(old.link) == link || updates().any(|(then, was)| has_link(then) && was.link == old.link));
        }
        let is_resumed = is_retry && old.is_none_or(|old| old.is_tainted);
        let makes = |then: &&ModelStep| then.action() != Action::Update && has_value(then) && has_link(then);
        shown().filter(makes).any(|then| is_resumed || then.loss() == self.loss())
    }

    fn resource(&self) -> Resource {
        let known = |number: u8| HashedValue::Known(LongDigest([number; 20]));
        let mut digests = HashedChange::default();
        digests.id = self.old.map(|old| LongDigest([old.id; 20]));
        if let Some((value, link)) = self.new {
            let sides = [
                ("link", self.old.map(|old| old.link), link.map_or(HashedValue::Unknown, known)),
                ("value", self.old.map(|old| old.value), known(value)),
            ];
            for (name, old, new) in &sides {
                if let Some(old) = old.filter(|old| known(*old) != *new) {
                    let edit =
                        HashedEdit { old: LongDigest([old; 20]), new: Some(new.clone()), inside: BTreeMap::new() };
                    digests.edits.insert((*name).to_owned(), edit);
                }
            }
            let whole = || HashedValue::Entries(sides.map(|(name, _, new)| (name.to_owned(), new)).into());
            digests.new = (self.action() != Action::Update).then(whole);
        }
        Resource {
            digests: Some(Box::new(digests)),
            reason: self.old.filter(|old| old.is_tainted && self.new.is_some()).map(|_| "tainted".to_owned()),
            ..Resource::new(Address::new(["db.first", "db.second"][usize::from(self.place.1)]), self.action())
        }
    }
}

impl Cloud {
    pub fn steps(&self, code: &Code, stack: u8) -> Vec<ModelStep> {
        let mut steps: Vec<ModelStep> = Vec::new();
        for place in [(stack, 0), (stack, 1)] {
            let link = match steps.first() {
                _ if place.1 == 0 || !code.contains_key(&(stack, 0)) => Some(NO_LINK),
                Some(first) if first.action() != Action::Update => None,
                _ => Some(self.id_of_first(stack)),
            };
            let (old, new) = (self.objects.get(&place).copied(), code.get(&place).map(|value| (*value, link)));
            if old.map(|old| (old.value, Some(old.link))) != new || old.is_some_and(|old| old.is_tainted) {
                steps.push(ModelStep { place, old, new });
            }
        }
        steps
    }

    /// Carries out a step. One that fails leaves a new object tainted, or only destroys the old one.
    pub fn apply(&mut self, step: &ModelStep, fails: bool) {
        let is_update = step.action() == Action::Update;
        match step.new {
            _ if fails && (is_update || step.new.is_none()) => {}
            Some((value, link)) if !fails || step.old.is_none() => {
                self.last_id += 1;
                let id = step.old.filter(|_| is_update).map_or(self.last_id, |old| old.id);
                let link = link.unwrap_or_else(|| self.id_of_first(step.place.0));
                self.objects.insert(step.place, Object { id, value, link, is_tainted: fails });
            }
            _ => drop(self.objects.remove(&step.place)),
        }
    }

    fn id_of_first(&self, stack: u8) -> u8 {
        self.objects.get(&(stack, 0)).map_or(NO_LINK, |first| first.id)
    }
}

pub fn name(stack: u8) -> &'static str {
    ["dev", "prod"][usize::from(stack)]
}

/// The plan of one stack, as a reader would give it. It has failed if it has no steps.
pub fn plan(stack: u8, steps: Option<&[ModelStep]>) -> Plan {
    Plan {
        name: name(stack).to_owned(),
        status: steps
            .map_or(Status::Failed, |steps| if steps.is_empty() { Status::NoChanges } else { Status::Changes }),
        resources: steps.into_iter().flatten().map(ModelStep::resource).collect(),
        digests: Some(HashedPlan { detail: Detail::Values, ..HashedPlan::default() }),
        ..Plan::default()
    }
}
