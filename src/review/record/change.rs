//! One change as a review showed it, and the rule for whether a planned change is within it.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::planned::{Effect, PlannedChange};
use super::values::{self, Grain, PathUp, RecordedEdit, RecordedEdits, RecordedValue};
use crate::basics::digest::LongDigest;
use crate::plans::{HashedEdit, HashedValue, Resource};

/// One change at one address. The short names keep a comment small.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RecordedChange {
    /// The digest of the address.
    #[serde(rename = "at")]
    pub key: LongDigest,
    #[serde(rename = "does")]
    pub effect: Effect,
    /// The digest of the address that the object is moved from.
    #[serde(rename = "from", default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<LongDigest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<LongDigest>,
    #[serde(default, skip_serializing_if = "Not::not")]
    imports: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    creates_first: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    keeps_old: bool,
    /// The replacement rests on an unknown value, so the object may turn out to stay.
    #[serde(default, skip_serializing_if = "Not::not")]
    may_stay: bool,
    /// The review showed that the change widens access or removes a safeguard.
    #[serde(rename = "risky", default, skip_serializing_if = "Not::not")]
    pub is_risky: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    new: Option<RecordedValue>,
    #[serde(default, skip_serializing_if = "RecordedEdits::is_empty")]
    edits: RecordedEdits,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    volatile: Option<LongDigest>,
    /// In an approval, a digest of the findings that asked for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<LongDigest>,
}

/// How one change compares with a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    Different(Mismatch),
    /// The record has a change at the address, and the two cannot be compared. It holds the reason, as a clause.
    Uncompared(&'static str),
    New,
}

/// How a change differs from the one that was shown at its address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Action,
    /// The object has another `id`, or comes from another address.
    Object,
    /// It holds the path of the attribute, where that is known.
    Value(Option<String>),
    /// The change has become risky, and may have that from a data source whose arguments can no longer be compared.
    Risk,
    /// `volatile` leaves out other paths than it did.
    Volatile,
}

impl RecordedChange {
    pub fn of(change: &PlannedChange, grain: Grain) -> Self {
        let values = change.values;
        let is_forcing = |name: &String| values.forcing.contains(name);
        // A replacement makes every computed attribute unknown, and their old values move by themselves. The object is
        // known by its id. An output's old value says only how far an earlier apply got.
        let keeps_overwritten = |name: &String| match change.effect {
            Effect::Replace => values.id.is_none() || is_forcing(name),
            effect => effect != Effect::Output,
        };
        let edit = |(name, edit): (&String, &HashedEdit)| {
            (LongDigest::of_text(name), RecordedEdit::of(edit, grain, keeps_overwritten(name)))
        };
        Self {
            may_stay: change.is(Resource::is_triggered)
                || values.edits.iter().any(|(name, edit)| is_forcing(name) && edit.holds_unknown()),
            is_risky: change.is(|resource| !resource.risks.is_empty()),
            new: values.new.as_ref().map(|new| RecordedValue::of(new, grain)),
            edits: values.edits.iter().map(edit).collect(),
            volatile: values.volatile,
            ..Self::without_values(change)
        }
    }

    /// What a label approves of a resource, if anything. A loss is approved whatever takes the object's place.
    pub fn to_approve(resource: &Resource) -> Option<Self> {
        if resource.needs_approval() {
            Some(Self { question: resource.question, ..Self::of(&PlannedChange::of_resource(resource), Grain::Coarse) })
        } else {
            resource.is_loss().then(|| Self::without_values(&PlannedChange::of_resource(resource)))
        }
    }

    fn without_values(change: &PlannedChange) -> Self {
        let imports = change.is(|resource| resource.importing);
        let is_identified = imports || !matches!(change.effect, Effect::Keep | Effect::Update);
        Self {
            key: change.key,
            effect: change.effect,
            origin: change.origin(),
            id: change.values.id.filter(|_| is_identified),
            imports,
            creates_first: change.is(|resource| resource.create_before_destroy),
            keeps_old: change.is(|resource| resource.keeps_old_object),
            may_stay: false,
            is_risky: false,
            new: None,
            edits: RecordedEdits::new(),
            volatile: None,
            question: None,
        }
    }

    /// Checks all but the values. `is_retry` says that an apply of the same review may have stopped half way.
    pub fn admit_action(&self, now: &PlannedChange, is_retry: bool) -> Result<(), Mismatch> {
        let imports = now.is(|resource| resource.importing);
        let is_same_object = match (self.effect, now.effect) {
            _ if is_retry && self.is_resumed_by(now) => true,
            (Effect::Replace, Effect::Replace) => {
                let manner = (now.is(|it| it.create_before_destroy), now.is(|it| it.keeps_old_object));
                if manner != (self.creates_first, self.keeps_old) {
                    return Err(Mismatch::Action);
                }
                self.id == now.values.id
            }
            (Effect::Replace, Effect::Update | Effect::Keep) if self.may_stay => self.id == now.values.id,
            (Effect::Update, Effect::Update | Effect::Keep) | (Effect::Keep, Effect::Keep) => {
                !imports || self.id == now.values.id
            }
            (then, effect) if then == effect => self.id == now.values.id,
            _ => return Err(Mismatch::Action),
        };
        if imports && !self.imports {
            Err(Mismatch::Action)
        } else if !is_same_object || now.origin().is_some_and(|origin| self.origin != Some(origin)) {
            Err(Mismatch::Object)
        } else {
            Ok(())
        }
    }

    /// Checks the whole change. `others` are what other reviews of the same push showed at the address.
    pub fn admit(&self, now: &PlannedChange, is_retry: bool, others: &[&Self]) -> Result<(), Mismatch> {
        self.admit_action(now, is_retry)?;
        if now.values.is_abridged && now.values.volatile != self.volatile {
            return Err(Mismatch::Volatile);
        }
        let differs = |path: PathUp| Mismatch::Value(dotted(path));
        // The half-made object that a retry replaces was never shown, so only what takes its place counts.
        if !(is_retry && self.is_resumed_by(now)) {
            let alike = others.iter().filter(|other| other.admit_action(now, is_retry).is_ok());
            let edits: Vec<&RecordedEdits> = alike.chain([&self]).map(|change| &change.edits).collect();
            values::admit_edits(&edits, &now.values.edits).map_err(differs)?;
        }
        match (&self.new, &now.values.new) {
            (Some(recorded), Some(new)) => recorded.admit(new).map_err(differs),
            (None, Some(_)) => Err(Mismatch::Value(None)),
            (_, None) => Ok(()),
        }
    }

    /// Whether this is the loss of the same object. Whoever accepts that it goes for good accepts that it is replaced.
    pub fn admits_loss(&self, now: &PlannedChange) -> bool {
        let is_no_worse = match (self.effect, now.effect) {
            (Effect::Replace, Effect::Replace) => !self.keeps_old || now.is(|resource| resource.keeps_old_object),
            (Effect::Delete, Effect::Replace) => true,
            (then, effect) => then == effect,
        };
        is_no_worse && self.id == now.values.id
    }

    /// Whether the two changes would undo each other. Updates of different attributes do not.
    pub fn clashes_with(&self, now: &PlannedChange) -> bool {
        let are_updates = self.effect == Effect::Update && now.effect == Effect::Update;
        !are_updates || self.edits.is_empty() || values::overlap(&self.edits, &now.values.edits)
    }

    /// Whether `now` is what is left of this change after an apply that failed in the middle of it.
    fn is_resumed_by(&self, now: &PlannedChange) -> bool {
        match (self.effect, now.effect) {
            (Effect::Replace, Effect::Create) => true,
            (Effect::Replace, Effect::DeleteDeposed) => !self.keeps_old && self.id == now.values.id,
            (Effect::Create | Effect::Replace, Effect::Replace) => now.is(Resource::is_tainted),
            // An object that is made already gets a new volatile value, and what is computed from that.
            (Effect::Create | Effect::Replace, Effect::Update) if now.values.is_abridged => {
                now.values.edits.values().all(|edit| edit.new == Some(HashedValue::Unknown))
            }
            _ => false,
        }
    }
}

/// The path as `volatile` takes it. The keys that only a printed plan has start with a zero byte.
fn dotted(path: PathUp) -> Option<String> {
    let mut text = String::new();
    for key in path.into_iter().rev().filter(|key| !key.starts_with('\0')) {
        if !text.is_empty() && !key.starts_with('[') {
            text.push('.');
        }
        text.push_str(key);
    }
    Some(text).filter(|text| !text.is_empty())
}
