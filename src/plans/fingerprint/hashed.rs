//! The changes of a plan, path by path, with a digest in place of each value. A report holds them, and the comparator
//! in `review/` reads nothing else of a change's values.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::basics::digest::{Digest, LongDigest};
use crate::basics::redact::Redactor;

/// Stands for any value that must not be published, and so says only that there is one.
pub const HIDDEN: LongDigest = LongDigest([0xff; 20]);

/// What a plan has to compare besides its resources.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HashedPlan {
    pub detail: Detail,
    /// A digest of each pattern of the mask, by which a later job can tell what was kept out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<Digest>,
    /// Each output is taken for an object with the one attribute `value`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<String, HashedChange>,
    /// The arguments of each action, in the order of the plan's `invocations`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invocations: Vec<HashedChange>,
}

/// How much of its changes a plan holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    /// Addresses and actions, as in a saved plan file or the `-json` stream.
    #[default]
    Actions,
    /// Also the names of attributes, as under `values: hide`.
    Names,
    /// Values as the text form prints them, without most of what stays the same.
    PrintedValues,
    Values,
}

/// The values of one change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HashedChange {
    /// The `id` of the object that is lost or imported, unless it has none or that is hidden.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<LongDigest>,
    /// The whole object that is made, or the arguments of a data source or an action.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub new: Option<HashedValue>,
    /// The attributes that an update or a replacement changes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub edits: BTreeMap<String, HashedEdit>,
    /// The attributes that force the replacement.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forcing: Vec<String>,
    /// A digest of the paths that `volatile` names for this address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volatile: Option<LongDigest>,
    /// One of those paths has left something out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_abridged: bool,
    /// A value that is hidden in whole or in part is overwritten.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub edits_secret: bool,
    /// The old texts that went into `edits`, until the reader knows which of them are former secrets.
    #[serde(skip)]
    pub(super) old_texts: Vec<String>,
}

/// How the value at one path changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashedEdit {
    pub old: LongDigest,
    /// `None` where `inside` says it all. A list of several blocks has both.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub new: Option<HashedValue>,
    /// The entries that change, or the blocks, whose keys are `[0]`, `[1]` and so on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inside: BTreeMap<String, HashedEdit>,
}

/// A value. An entry that is null is left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum HashedValue {
    Unknown,
    Known(LongDigest),
    /// A list or a set. A plan does not say which.
    Items(Vec<HashedValue>),
    /// A list that is in an order that no set has.
    Sequence {
        #[serde(rename = "\0sequence")]
        items: Vec<HashedValue>,
    },
    Entries(BTreeMap<String, HashedValue>),
}

impl Detail {
    pub fn holds_values(self) -> bool {
        matches!(self, Self::PrintedValues | Self::Values)
    }
}

impl HashedValue {
    /// One digest for the whole value.
    pub fn digest(&self) -> LongDigest {
        match self {
            Self::Unknown => LongDigest::of_text("unknown"),
            Self::Known(digest) => *digest,
            Self::Items(items) | Self::Sequence { items } => {
                let digests: Vec<u8> = items.iter().flat_map(|item| item.digest().0).collect();
                LongDigest::of([b"items", &digests[..]])
            }
            Self::Entries(entries) => Self::digest_of_entries(entries),
        }
    }

    /// The digest of an object with these entries, which are in the order of their keys.
    pub fn digest_of_entries<'a>(entries: impl IntoIterator<Item = (&'a String, &'a Self)>) -> LongDigest {
        let entries: Vec<_> = entries.into_iter().map(|(key, entry)| (key, entry.digest())).collect();
        let parts = entries.iter().flat_map(|(key, digest)| [key.as_bytes(), &digest.0]);
        LongDigest::of([&b"entries"[..]].into_iter().chain(parts))
    }

    pub fn holds_unknown(&self) -> bool {
        match self {
            Self::Unknown => true,
            Self::Known(_) => false,
            Self::Items(items) | Self::Sequence { items } => items.iter().any(Self::holds_unknown),
            Self::Entries(entries) => entries.values().any(Self::holds_unknown),
        }
    }

    fn hidden(&self) -> Self {
        if *self == Self::Unknown { Self::Unknown } else { Self::Known(HIDDEN) }
    }

    fn redact_keys(&mut self, redactor: &Redactor) {
        match self {
            Self::Unknown | Self::Known(_) => {}
            Self::Items(items) | Self::Sequence { items } => {
                items.iter_mut().for_each(|item| item.redact_keys(redactor));
            }
            Self::Entries(entries) => redact_keys(entries, redactor, Self::redact_keys),
        }
    }
}

impl HashedEdit {
    pub fn holds_unknown(&self) -> bool {
        self.new.as_ref().is_some_and(HashedValue::holds_unknown) || self.inside.values().any(Self::holds_unknown)
    }

    pub fn is_old_hidden(&self) -> bool {
        self.old == HIDDEN
    }

    fn hide_overwritten(&mut self) {
        if self.holds_unknown() {
            self.old = HIDDEN;
            self.inside.values_mut().for_each(Self::hide_overwritten);
        }
    }

    fn hide_old(&mut self) {
        self.old = HIDDEN;
        self.inside.values_mut().for_each(Self::hide_old);
    }

    fn redact_keys(&mut self, redactor: &Redactor) {
        if let Some(new) = &mut self.new {
            new.redact_keys(redactor);
        }
        redact_keys(&mut self.inside, redactor, Self::redact_keys);
    }
}

impl HashedChange {
    /// Leaves the names of the attributes, and which of them are unknown.
    pub fn hide_values(&mut self) {
        if let Some(HashedValue::Entries(attributes)) = &mut self.new {
            attributes.values_mut().for_each(|value| *value = value.hidden());
        }
        for edit in self.edits.values_mut() {
            let new = edit.new.as_ref().map_or(HashedValue::Known(HIDDEN), HashedValue::hidden);
            *edit = HashedEdit { old: HIDDEN, new: Some(new), inside: BTreeMap::new() };
        }
        self.edits_secret = !self.edits.is_empty();
    }

    /// Takes out the old values if one of them is a secret that has since been changed.
    pub fn hide_former_secrets(&mut self, is_former_secret: impl Fn(&str) -> bool) {
        if self.old_texts.iter().any(|text| is_former_secret(text)) {
            self.edits.values_mut().for_each(HashedEdit::hide_old);
            self.edits_secret = true;
        }
    }

    /// Takes out the old value of each attribute that becomes unknown in any part.
    pub fn hide_overwritten(&mut self) {
        self.edits.values_mut().for_each(HashedEdit::hide_overwritten);
    }

    /// Redacts the names and keys. The digests were made of redacted values.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { id: _, new, edits, forcing, volatile: _, is_abridged: _, edits_secret: _, old_texts } = self;
        *old_texts = Vec::new();
        if redactor.is_idle() {
            return;
        }
        if let Some(new) = new {
            new.redact_keys(redactor);
        }
        redact_keys(edits, redactor, HashedEdit::redact_keys);
        redactor.rewrite_all(forcing);
    }
}

impl HashedPlan {
    pub fn changes_mut(&mut self) -> impl Iterator<Item = &mut HashedChange> {
        self.outputs.values_mut().chain(&mut self.invocations)
    }

    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { detail: _, mask: _, outputs, invocations } = self;
        redact_keys(outputs, redactor, HashedChange::redact);
        invocations.iter_mut().for_each(|change| change.redact(redactor));
    }
}

/// Reads a value that is there. Its `null` stands for an unknown one, and not for none.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<HashedValue>, D::Error> {
    HashedValue::deserialize(deserializer).map(Some)
}

/// Redaction can make two keys alike. The second then gets a number, so that it still counts.
pub(super) fn insert_apart<T>(entries: &mut BTreeMap<String, T>, mut key: String, entry: T) {
    while entries.contains_key(&key) {
        key = format!("{key} {}", entries.len());
    }
    entries.insert(key, entry);
}

fn redact_keys<T>(entries: &mut BTreeMap<String, T>, redactor: &Redactor, inside: fn(&mut T, &Redactor)) {
    entries.values_mut().for_each(|entry| inside(entry, redactor));
    if entries.keys().any(|key| !redactor.find(key).is_empty()) {
        for (key, entry) in std::mem::take(entries) {
            insert_apart(entries, redactor.redact(&key).into_owned(), entry);
        }
    }
}
