//! The values that a review showed, and whether those of a later plan are within them.
//!
//! A recorded value is a digest wherever the review knew all of it. It keeps its structure only on the way to an unknown
//! part, or to name the attribute that differs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::basics::digest::LongDigest;
use crate::plans::{HashedEdit, HashedValue};

/// The key under which one digest stands for all the entries that are not listed.
const OTHER_ENTRIES: LongDigest = LongDigest([0; 20]);
/// In a longer list with unknown parts, only the item at the same position is tried.
const MAX_UNORDERED_ITEMS: usize = 200;

/// How finely the known parts of a value are recorded. The verdict is the same either way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    /// Each entry has its own digest, so the one that differs can be named.
    Fine,
    Coarse,
}

/// A value as a review showed it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RecordedValue {
    Known(LongDigest),
    Unknown,
    /// By the digest of each key.
    Entries(BTreeMap<LongDigest, RecordedValue>),
    Items(Vec<RecordedValue>),
}

/// The changes inside an object, by the digest of each key.
pub type RecordedEdits = BTreeMap<LongDigest, RecordedEdit>;

/// How a review showed the value at one path to change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RecordedEdit {
    /// One digest of the old value and the new one, where all of that is known.
    Known(LongDigest),
    /// The old value and the new one. The old one is `None` where it is not compared.
    Whole(Option<LongDigest>, RecordedValue),
    Inside(RecordedEdits),
}

/// The keys that lead to a value that differs, innermost first. It is empty where the place is not known.
pub type PathUp<'a> = Vec<&'a str>;

impl RecordedValue {
    pub fn of(value: &HashedValue, grain: Grain) -> Self {
        match value {
            HashedValue::Unknown => Self::Unknown,
            HashedValue::Entries(entries) if grain == Grain::Fine || value.holds_unknown() => {
                let (listed, others): (Vec<_>, Vec<_>) =
                    entries.iter().partition(|(_, entry)| grain == Grain::Fine || entry.holds_unknown());
                let listed = listed.into_iter().map(|(key, entry)| (LongDigest::of_text(key), Self::of(entry, grain)));
                let others = (!others.is_empty()).then(|| Self::Known(HashedValue::digest_of_entries(others)));
                Self::Entries(listed.chain(others.map(|others| (OTHER_ENTRIES, others))).collect())
            }
            HashedValue::Items(items) | HashedValue::Sequence { items } if value.holds_unknown() => {
                Self::Items(items.iter().map(|item| Self::of(item, Grain::Coarse)).collect())
            }
            _ => Self::Known(value.digest()),
        }
    }

    pub fn admit<'a>(&self, value: &'a HashedValue) -> Result<(), PathUp<'a>> {
        let is_admitted = match (self, value) {
            (Self::Unknown, _) => true,
            (Self::Known(digest), _) => *digest == value.digest(),
            (Self::Entries(recorded), HashedValue::Entries(entries)) => return admit_entries(recorded, entries),
            (Self::Items(recorded), HashedValue::Sequence { items }) => admits_in_order(recorded, items),
            (Self::Items(recorded), HashedValue::Items(items)) => {
                admits_in_order(recorded, items) || admits_as_set(recorded, items)
            }
            _ => false,
        };
        if is_admitted { Ok(()) } else { Err(Vec::new()) }
    }

    fn count_unknown(&self) -> usize {
        match self {
            Self::Known(_) => 0,
            Self::Unknown => 1,
            Self::Entries(entries) => entries.values().map(Self::count_unknown).sum(),
            Self::Items(items) => items.iter().map(Self::count_unknown).sum(),
        }
    }
}

fn admit_entries<'a>(
    recorded: &BTreeMap<LongDigest, RecordedValue>,
    entries: &'a BTreeMap<String, HashedValue>,
) -> Result<(), PathUp<'a>> {
    let mut missing = recorded.values().filter(|value| **value != RecordedValue::Unknown).count();
    let mut others = Vec::new();
    for (key, entry) in entries {
        match recorded.get(&LongDigest::of_text(key)) {
            Some(value) => {
                value.admit(entry).map_err(below(key))?;
                missing -= usize::from(*value != RecordedValue::Unknown);
            }
            None if recorded.contains_key(&OTHER_ENTRIES) => others.push((key, entry)),
            None => return Err(vec![key]),
        }
    }
    if let Some(value) = recorded.get(&OTHER_ENTRIES) {
        missing -= usize::from(*value == RecordedValue::Known(HashedValue::digest_of_entries(others)));
    }
    if missing == 0 { Ok(()) } else { Err(Vec::new()) }
}

fn admits_in_order(recorded: &[RecordedValue], items: &[HashedValue]) -> bool {
    recorded.len() == items.len() && recorded.iter().zip(items).all(|(value, item)| value.admit(item).is_ok())
}

/// An item of a set moves to its place once it is known, and may turn out equal to another. The engine lists the
/// unknown items of a set last, and the known ones keep their order.
fn admits_as_set(recorded: &[RecordedValue], items: &[HashedValue]) -> bool {
    let ends_with_unknown = recorded.is_sorted_by_key(|value| *value == RecordedValue::Unknown);
    if !ends_with_unknown || items.len() > recorded.len() || recorded.len() > MAX_UNORDERED_ITEMS {
        return false;
    }
    let (known, mut open): (Vec<_>, Vec<_>) = recorded.iter().partition(|value| value.count_unknown() == 0);
    let mut known = known.into_iter().peekable();
    let mut others: Vec<&HashedValue> =
        items.iter().filter(|item| known.next_if(|value| value.admit(item).is_ok()).is_none()).collect();
    // The items that admit least choose first.
    open.sort_by_cached_key(|value| (**value == RecordedValue::Unknown, value.count_unknown()));
    for value in open {
        match others.iter().position(|item| value.admit(item).is_ok()) {
            Some(index) => drop(others.remove(index)),
            None if *value == RecordedValue::Unknown => {}
            None => return false,
        }
    }
    known.next().is_none() && others.is_empty()
}

impl RecordedEdit {
    /// Unless `keeps_overwritten`, the old value of what becomes unknown is left out.
    pub fn of(edit: &HashedEdit, grain: Grain, keeps_overwritten: bool) -> Self {
        match &edit.new {
            Some(new) if edit.inside.is_empty() && !new.holds_unknown() => Self::Known(digest_of_both(edit.old, new)),
            // Blocks can change places once their unknown parts are known.
            Some(new) if new.holds_unknown() => {
                let old = (keeps_overwritten && !edit.is_old_hidden()).then_some(edit.old);
                Self::Whole(old, RecordedValue::of(new, grain))
            }
            _ => {
                let inside = edit.inside.iter();
                let of = |edit| Self::of(edit, grain, keeps_overwritten);
                Self::Inside(inside.map(|(key, edit)| (LongDigest::of_text(key), of(edit))).collect())
            }
        }
    }
}

/// Checks that each of `edits` is in one of the `recorded` changes of the same object.
pub fn admit_edits<'a>(recorded: &[&RecordedEdits], edits: &'a BTreeMap<String, HashedEdit>) -> Result<(), PathUp<'a>> {
    for (key, edit) in edits {
        let digest = LongDigest::of_text(key);
        let (mut verdict, mut insides) = (Err(Vec::new()), Vec::new());
        for shown in recorded.iter().filter_map(|edits| edits.get(&digest)) {
            match (shown, &edit.new) {
                (RecordedEdit::Inside(inside), _) => insides.push(inside),
                (RecordedEdit::Whole(Some(old), _), _) if *old != edit.old => {}
                (RecordedEdit::Whole(_, RecordedValue::Unknown), _) => verdict = Ok(()),
                (RecordedEdit::Whole(_, value), Some(new)) => verdict = verdict.or_else(|_| value.admit(new)),
                (RecordedEdit::Known(both), Some(new)) if *both == digest_of_both(edit.old, new) => verdict = Ok(()),
                (RecordedEdit::Whole(..) | RecordedEdit::Known(_), _) => {}
            }
        }
        if !insides.is_empty() && !edit.inside.is_empty() {
            verdict = verdict.or_else(|_| admit_edits(&insides, &edit.inside));
        }
        verdict.map_err(below(key))?;
    }
    Ok(())
}

/// Whether one of `edits` sets a value that `recorded` also changes. An unknown value is the provider's to set.
pub fn overlap(recorded: &RecordedEdits, edits: &BTreeMap<String, HashedEdit>) -> bool {
    edits.iter().any(|(key, edit)| match recorded.get(&LongDigest::of_text(key)) {
        None => false,
        Some(RecordedEdit::Inside(inside)) if !edit.inside.is_empty() => overlap(inside, &edit.inside),
        Some(_) => edit.new != Some(HashedValue::Unknown),
    })
}

fn digest_of_both(old: LongDigest, new: &HashedValue) -> LongDigest {
    LongDigest::of([&old.0[..], &new.digest().0])
}

fn below<'a>(key: &'a str) -> impl Fn(PathUp<'a>) -> PathUp<'a> {
    move |mut path| {
        path.push(key);
        path
    }
}
