//! Writes down what changes in a resource, as tokens that can later be redacted and hashed.

use super::token::{self, TokenKind};
use super::{public, volatile};
use crate::basics::digest::Digest;
use crate::basics::redact::{Mask, Redactor};
use crate::plans::diff::MarkedValue;
use crate::plans::{Action, Resource};

/// A printed plan says more than a value can hold, so its values have three keys that no engine writes. Under this
/// one stands the number of unchanged attributes or items that the engine left out.
pub const HIDDEN_KEY: &str = "\0hidden";
/// Under this key stands what a printed plan shows inside `jsonencode`.
pub const JSON_KEY: &str = "\0json";
/// Under this key stands an item that leaves a printed list. The rest of the list may be hidden, so only the item
/// itself tells one removal from another. An entry that leaves an object has `true` under this key.
pub const REMOVED_KEY: &str = "\0removed";

/// What changes in one resource, before redaction. It can hold secrets, so it never outlives its reader.
#[derive(Default)]
pub struct Transcript {
    tokens: Vec<u8>,
    /// The `id` of the object as it is now.
    id: Option<String>,
}

/// How much of a resource's values goes into its transcript.
pub struct Coverage<'a> {
    /// The dotted paths to leave out.
    pub volatile: &'a [&'a str],
    /// Only the names of the attributes that change are written.
    pub hides_values: bool,
    /// The values come from a printed plan, whose lists are abridged.
    pub is_printed: bool,
    /// Finds the matches that span the syntax of a JSON text, which its tokens no longer show.
    pub redactor: &'a Redactor<'a>,
    pub mask: &'a Mask,
}

impl Transcript {
    pub fn of(resource: &Resource, before: &MarkedValue, after: &MarkedValue, scope: &Coverage) -> Self {
        let id = match before.get("id") {
            Some(MarkedValue::String(text) | MarkedValue::Number(text)) if !text.is_empty() => Some(text.to_string()),
            _ => None,
        };
        let mut writer = Writer { tokens: Vec::new(), scope };
        // An import changes no attribute, but it matters which object it takes.
        if let Some(id) = id.as_ref().filter(|_| resource.importing && !scope.hides_values) {
            token::push(&mut writer.tokens, TokenKind::Key, "id");
            token::push(&mut writer.tokens, TokenKind::String, id);
        }
        if !matches!(resource.action, Action::Delete | Action::Forget | Action::NoOp) {
            writer.entries(TokenKind::Attribute, before, after, scope.volatile);
        }
        Self { tokens: writer.tokens, id }
    }

    /// Gives the resource its fingerprint and the digest of its id. `redactor` knows the secrets of the whole plan.
    pub fn seal(self, resource: &mut Resource, redactor: &Redactor) {
        let tokens = if redactor.is_idle() { self.tokens } else { public::tokens(&self.tokens, redactor) };
        let address = redactor.redact_address(resource.address.as_str());
        let previous = resource.previous_address.as_ref().map(|previous| redactor.redact_address(previous.as_str()));
        let manner =
            [resource.deposed.is_some(), resource.importing, resource.create_before_destroy, resource.keeps_old_object];
        resource.fingerprint = Some(Digest::of([
            b"change",
            address.as_bytes(),
            previous.as_deref().unwrap_or_default().as_bytes(),
            resource.action.stored_word().as_bytes(),
            &manner.map(u8::from),
            &tokens,
        ]));
        let id = self.id.filter(|id| redactor.is_idle() || public::entry(Some("id"), id, redactor) == *id);
        resource.id_digest = id.map(|id| Digest::of([b"id", id.as_bytes()]));
    }
}

/// Each method that compares two values returns whether they differ in anything that is not volatile.
struct Writer<'a> {
    tokens: Vec<u8>,
    scope: &'a Coverage<'a>,
}

impl Writer<'_> {
    /// Writes the entries that differ, in the order of their keys and with those that are gone last.
    fn entries(&mut self, kind: TokenKind, before: &MarkedValue, after: &MarkedValue, volatile: &[&str]) -> bool {
        let kept = after.entries().iter().map(|(key, new)| (key, before.get(key).unwrap_or(&MarkedValue::Null), new));
        let gone = before.entries().iter().filter(|(key, _)| after.get(key).is_none());
        let mut differs = false;
        for (key, old, new) in kept.chain(gone.map(|(key, old)| (key, old, &MarkedValue::Null))) {
            if old != new && !(self.scope.is_printed && *key == HIDDEN_KEY) {
                differs |= self.entry(kind, key, old, new, volatile);
            }
        }
        differs
    }

    fn entry(&mut self, kind: TokenKind, key: &str, old: &MarkedValue, new: &MarkedValue, volatile: &[&str]) -> bool {
        let is_wrapper = self.scope.is_printed && (key == JSON_KEY || key == REMOVED_KEY);
        let inside = if is_wrapper { Some(volatile.to_vec()) } else { volatile::inside_entry(volatile, key) };
        let Some(inside) = inside else { return false };
        let start = self.tokens.len();
        token::push(&mut self.tokens, kind, key);
        let value_start = self.tokens.len();
        let differs =
            if is_wrapper && key == JSON_KEY && public::hidden_printed_json(new, self.scope.redactor).is_some() {
                self.word("sensitive")
            } else {
                self.change(old, new, &inside)
            };
        if !differs {
            self.tokens.truncate(start);
        } else if self.scope.hides_values {
            self.tokens.truncate(value_start);
        }
        differs
    }

    fn change(&mut self, old: &MarkedValue, new: &MarkedValue, volatile: &[&str]) -> bool {
        match (old, new) {
            (MarkedValue::Sensitive(_), _) | (_, MarkedValue::Sensitive(_)) => self.word("sensitive"),
            (_, MarkedValue::Null) => self.word("null"),
            (_, MarkedValue::Unknown) => self.word("unknown"),
            (_, MarkedValue::Bool(true)) => self.word("true"),
            (_, MarkedValue::Bool(false)) => self.word("false"),
            (_, MarkedValue::Number(digits)) => self.leaf(TokenKind::Number, digits),
            (_, MarkedValue::String(text)) => self.string(old, text, volatile),
            (_, MarkedValue::List(items)) => self.list(old.items(), items, volatile),
            (_, MarkedValue::Object(_)) => {
                self.word("{");
                let differs = self.entries(TokenKind::Key, old, new, volatile);
                self.word("}");
                differs || !matches!(old, MarkedValue::Object(_))
            }
        }
    }

    /// A string that holds JSON is taken apart only where a volatile path leads into it.
    fn string(&mut self, old: &MarkedValue, text: &str, volatile: &[&str]) -> bool {
        let json = if volatile.is_empty() { None } else { MarkedValue::embedded(text) };
        let Some(json) = json else { return self.leaf(TokenKind::String, text) };
        if self.scope.redactor.crosses_json(text) {
            return self.word("sensitive");
        }
        let old_json = if let MarkedValue::String(old_text) = old { MarkedValue::embedded(old_text) } else { None };
        self.change(&old_json.unwrap_or(MarkedValue::Null), &json, volatile)
    }

    /// Blocks that keep their number are compared one by one, since a refresh can alter their unchanged attributes.
    /// Of any other list, the whole new value is written.
    fn list(&mut self, old: &[MarkedValue], new: &[MarkedValue], volatile: &[&str]) -> bool {
        let are_blocks = !self.scope.is_printed
            && !new.is_empty()
            && old.len() == new.len()
            && old.iter().chain(new).all(|item| matches!(item, MarkedValue::Object(_)));
        let mut differs = !are_blocks;
        self.word("[");
        for (index, item) in new.iter().enumerate() {
            let Some(inside) = volatile::inside_item(volatile, index) else { continue };
            let earlier = old.get(index).filter(|earlier| are_blocks || matches!(earlier, MarkedValue::Sensitive(_)));
            match item.get(HIDDEN_KEY) {
                Some(count) if self.scope.is_printed && item.entries().len() == 1 => {
                    self.word("hidden");
                    self.change(&MarkedValue::Null, count, &[]);
                }
                _ => differs |= self.change(earlier.unwrap_or(&MarkedValue::Null), item, &inside),
            }
        }
        self.word("]");
        differs
    }

    fn word(&mut self, word: &str) -> bool {
        self.leaf(TokenKind::Word, word)
    }

    fn leaf(&mut self, kind: TokenKind, text: &str) -> bool {
        token::push(&mut self.tokens, kind, text);
        true
    }
}
