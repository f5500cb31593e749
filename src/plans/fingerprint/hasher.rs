//! Makes a [`HashedChange`] from the whole values of a change. A secret is taken out before anything is hashed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::hashed::{HIDDEN, HashedChange, HashedEdit, HashedValue, insert_apart};
use super::transcript::{Coverage, HIDDEN_KEY, JSON_KEY, REMOVED_KEY};
use super::{public, volatile};
use crate::basics::digest::LongDigest;
use crate::basics::redact::PLACEHOLDER;
use crate::plans::Action;
use crate::plans::diff::MarkedValue;

/// The attributes that tell an object from another at the same address, the surest first. This is a stored format.
const NAMING_PATHS: [&str; 6] = ["id", "arn", "self_link", "object.metadata.uid", "manifest.metadata.name", "name"];
/// Below these depths one digest stands for a whole value, which keeps a report within what JSON parsers take.
const MAX_EDIT_DEPTH: usize = 14;
const MAX_VALUE_DEPTH: usize = 40;

/// Hashes the values of one change.
pub struct Hasher<'a> {
    scope: &'a Coverage<'a>,
    change: HashedChange,
    /// How many secrets have been taken out so far.
    secrets: usize,
    /// How many old values were left out so far, because a secret takes their place.
    hidden_olds: usize,
    is_on_old_side: bool,
}

/// Where a value stands.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    /// `None` in a list.
    key: Option<&'a str>,
    /// What is left here of the volatile paths.
    volatile: &'a [&'a str],
    depth: usize,
    /// For a new value, the one that stood here before.
    was: Option<&'a MarkedValue<'a>>,
}

impl<'a> Hasher<'a> {
    pub fn new(scope: &'a Coverage<'a>) -> Self {
        Self { scope, change: HashedChange::default(), secrets: 0, hidden_olds: 0, is_on_old_side: false }
    }

    /// Whether any value so far held a secret.
    pub fn has_met_secret(&self) -> bool {
        self.secrets > 0
    }

    pub fn change(&mut self, action: Action, before: &MarkedValue, after: &MarkedValue) -> HashedChange {
        let top = Place { volatile: self.scope.volatile, ..Place::default() };
        self.change.id = self.id(before);
        if matches!(action, Action::Create | Action::Replace | Action::Read | Action::Unknown) {
            self.change.new = Some(self.value(after, Place { was: Some(before), ..top }));
        }
        if matches!(action, Action::Update | Action::Replace | Action::Unknown) {
            self.change.edits = self.edits(before, after, top);
        }
        let mut paths = self.scope.volatile.to_vec();
        paths.sort_unstable();
        paths.dedup();
        self.change.volatile = (!paths.is_empty()).then(|| LongDigest::of(paths.into_iter().map(str::as_bytes)));
        if self.scope.hides_values {
            self.change.hide_values();
        }
        std::mem::take(&mut self.change)
    }

    /// A digest of the first of [`NAMING_PATHS`] that the object has, without any part of it that is hidden.
    fn id(&mut self, before: &MarkedValue) -> Option<LongDigest> {
        let paths = if self.scope.hides_values { &NAMING_PATHS[..1] } else { &NAMING_PATHS[..] };
        paths.iter().find_map(|path| {
            let value = path.split('.').try_fold(before, |value, key| value.get(key))?;
            let (MarkedValue::String(text) | MarkedValue::Number(text)) = value else { return None };
            let public = self.public(path.rsplit('.').next(), text);
            (!public.is_empty() && public != PLACEHOLDER).then(|| LongDigest::of([path.as_bytes(), public.as_bytes()]))
        })
    }

    fn edits(&mut self, old: &MarkedValue, new: &MarkedValue, place: Place) -> BTreeMap<String, HashedEdit> {
        let kept = new.entries().iter().map(|(key, new)| (key, old.get(key).unwrap_or(&MarkedValue::Null), new));
        let gone = old.entries().iter().filter(|(key, _)| new.get(key).is_none());
        let mut edits = BTreeMap::new();
        for (key, old, new) in kept.chain(gone.map(|(key, old)| (key, old, &MarkedValue::Null))) {
            if (old != new || *new == MarkedValue::Unknown)
                && let Some(volatile) = self.inside_entry(place, key)
                && let Some(edit) = self.edit(old, new, place.inside(Some(key), &volatile))
            {
                insert_apart(&mut edits, self.key(key, place), edit);
            }
        }
        edits
    }

    /// `None` if the two values differ only in what is volatile.
    fn edit(&mut self, old: &MarkedValue, new: &MarkedValue, place: Place) -> Option<HashedEdit> {
        if let (Some(old), Some(new)) = (self.embedded(old, place), self.embedded(new, place)) {
            return self.edit(&old, &new, place);
        }
        let hidden_olds = self.hidden_olds;
        let inside = match (old, new) {
            _ if place.depth > MAX_EDIT_DEPTH || self.hides_json(old, place) || self.hides_json(new, place) => None,
            (MarkedValue::Object(_), MarkedValue::Object(_)) => Some(self.edits(old, new, place)),
            (MarkedValue::List(old), MarkedValue::List(new)) => self.block_edits(old, new, place),
            _ => None,
        };
        if inside.as_ref().is_some_and(BTreeMap::is_empty) {
            return None;
        }
        let at_start = self.secrets;
        self.is_on_old_side = true;
        let mut old_digest = self.value(old, place).digest();
        self.is_on_old_side = false;
        let (in_old, at_new) = (self.secrets - at_start, self.secrets);
        let new_value =
            (inside.is_none() || new.items().len() > 1).then(|| self.value(new, Place { was: Some(old), ..place }));
        if inside.is_none() {
            self.change.edits_secret |= self.secrets > at_start;
            // What a secret replaces is most likely that secret's former value, which nothing marks any more.
            if self.secrets - at_new > in_old && *old != MarkedValue::Null {
                self.hidden_olds += 1;
            }
        }
        if self.hidden_olds > hidden_olds {
            old_digest = HIDDEN;
        }
        Some(HashedEdit { old: old_digest, new: new_value, inside: inside.unwrap_or_default() })
    }

    /// Blocks that keep their number are compared one by one, since a refresh can alter their unchanged attributes.
    fn block_edits(
        &mut self,
        old: &[MarkedValue],
        new: &[MarkedValue],
        place: Place,
    ) -> Option<BTreeMap<String, HashedEdit>> {
        let is_block = |item: &MarkedValue| matches!(item, MarkedValue::Object(_));
        if self.scope.is_printed || old.len() != new.len() || !old.iter().chain(new).all(is_block) {
            return None;
        }
        let mut edits = BTreeMap::new();
        for (index, (old, new)) in old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new) {
            if let Some(volatile) = self.inside_item(place, index)
                && let Some(edit) = self.edit(old, new, place.inside(None, &volatile))
            {
                edits.insert(format!("[{index}]"), edit);
            }
        }
        Some(edits)
    }

    fn value(&mut self, value: &MarkedValue, place: Place) -> HashedValue {
        if let Some(json) = self.embedded(value, place) {
            return self.value(&json, place);
        }
        let hashed = match value {
            _ if self.hides_json(value, place) => self.secret(),
            MarkedValue::Unknown => HashedValue::Unknown,
            MarkedValue::Sensitive(inner) if **inner == MarkedValue::Unknown => {
                self.secrets += 1;
                HashedValue::Unknown
            }
            MarkedValue::Sensitive(_) => self.secret(),
            // A mark on either side hides both.
            _ if matches!(place.was, Some(MarkedValue::Sensitive(_))) => self.secret(),
            MarkedValue::Null => HashedValue::Known(LongDigest::of_text("null")),
            MarkedValue::Bool(value) => HashedValue::Known(LongDigest::of_text(if *value { "true" } else { "false" })),
            MarkedValue::Number(digits) if !self.scope.redactor.find(digits).is_empty() => self.secret(),
            MarkedValue::Number(digits) => self.leaf("number", digits, place),
            MarkedValue::String(text) => self.leaf("string", text, place),
            MarkedValue::List(items) => self.items(items, place),
            MarkedValue::Object(entries) => {
                let mut hashed = BTreeMap::new();
                for (key, entry) in entries.iter().filter(|(_, entry)| *entry != MarkedValue::Null) {
                    if let Some(volatile) = self.inside_entry(place, key) {
                        let was = place.was.and_then(|was| was.get(key));
                        let entry = self.value(entry, Place { was, ..place.inside(Some(key), &volatile) });
                        insert_apart(&mut hashed, self.key(key, place), entry);
                    }
                }
                HashedValue::Entries(hashed)
            }
        };
        if place.depth > MAX_VALUE_DEPTH { HashedValue::Known(hashed.digest()) } else { hashed }
    }

    fn items(&mut self, items: &[MarkedValue], place: Place) -> HashedValue {
        let (mut hashed, secrets) = (Vec::new(), self.secrets);
        for (index, item) in items.iter().enumerate() {
            // In a printed list, the number of hidden items tells where the others stand.
            let count = item.get(HIDDEN_KEY).filter(|_| self.scope.is_printed && item.entries().len() == 1);
            if let Some(volatile) = self.inside_item(place, index) {
                let was = place.was.and_then(|was| was.items().get(index));
                let item = self.value(count.unwrap_or(item), Place { was, ..place.inside(None, &volatile) });
                let skipped = |count| HashedValue::Entries(BTreeMap::from([(HIDDEN_KEY.to_owned(), count)]));
                hashed.push(if count.is_some() { skipped(item) } else { item });
            }
        }
        let descends =
            |pair: &[MarkedValue]| matches!(pair, [MarkedValue::String(a), MarkedValue::String(b)] if a >= b);
        // The order of secrets is no more public than they are.
        if self.secrets == secrets && items.windows(2).any(descends) {
            HashedValue::Sequence { items: hashed }
        } else {
            HashedValue::Items(hashed)
        }
    }

    fn leaf(&mut self, kind: &str, text: &str, place: Place) -> HashedValue {
        if self.is_on_old_side && self.scope.redactor.has_secrets() {
            self.change.old_texts.push(text.to_owned());
        }
        let public = self.public(place.key, text);
        // A pattern that is added after the review must not make its match pass for another secret.
        let patterns = if public == text { Default::default() } else { self.scope.mask.matching(text) };
        HashedValue::Known(LongDigest::of([kind, &*public].into_iter().chain(patterns).map(str::as_bytes)))
    }

    fn secret(&mut self) -> HashedValue {
        self.secrets += 1;
        HashedValue::Known(HIDDEN)
    }

    fn public<'t>(&mut self, key: Option<&str>, text: &'t str) -> Cow<'t, str> {
        if self.scope.redactor.is_idle() {
            return Cow::Borrowed(text);
        }
        let public = public::entry(key, text, self.scope.redactor);
        if public != text {
            self.secrets += public.matches(PLACEHOLDER).count().max(1);
        }
        public
    }

    /// The name of an attribute comes from a schema, and so cannot be the copy of a secret.
    fn key(&mut self, key: &str, parent: Place) -> String {
        let redactor = self.scope.redactor;
        let public = if parent.depth == 0 { redactor.patterns_only().redact(key) } else { redactor.redact(key) };
        self.secrets += usize::from(public != key);
        if self.is_on_old_side && redactor.has_secrets() {
            self.change.old_texts.push(key.to_owned());
        }
        public.into_owned()
    }

    /// A string that holds JSON is taken apart only where a volatile path leads into it.
    fn embedded<'v>(&self, value: &'v MarkedValue, place: Place) -> Option<MarkedValue<'v>> {
        let MarkedValue::String(text) = value else { return None };
        let is_wanted = !place.volatile.is_empty() && !public::is_hidden(place.key, text, self.scope.redactor);
        if is_wanted { MarkedValue::embedded(text) } else { None }
    }

    fn hides_json(&self, value: &MarkedValue, place: Place) -> bool {
        self.scope.is_printed
            && place.key == Some(JSON_KEY)
            && public::hidden_printed_json(value, self.scope.redactor).is_some()
    }

    /// The volatile paths inside an entry, or `None` if the entry is left out.
    fn inside_entry<'p>(&mut self, place: Place<'p>, key: &str) -> Option<Vec<&'p str>> {
        match key {
            HIDDEN_KEY if self.scope.is_printed => None,
            JSON_KEY | REMOVED_KEY if self.scope.is_printed => Some(place.volatile.to_vec()),
            _ => self.unless_volatile(volatile::inside_entry(place.volatile, key)),
        }
    }

    fn inside_item<'p>(&mut self, place: Place<'p>, index: usize) -> Option<Vec<&'p str>> {
        self.unless_volatile(volatile::inside_item(place.volatile, index))
    }

    fn unless_volatile<T>(&mut self, inside: Option<T>) -> Option<T> {
        self.change.is_abridged |= inside.is_none();
        inside
    }
}

impl Place<'_> {
    fn inside<'i>(self, key: Option<&'i str>, volatile: &'i [&'i str]) -> Place<'i> {
        Place { key, volatile, depth: self.depth + 1, was: None }
    }
}
