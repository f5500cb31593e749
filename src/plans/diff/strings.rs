//! Compares two strings: as the JSON or the base64 text that they hold, line by line, or whole.

use std::borrow::Cow;

use super::{Differ, MAX_ITEMS, MarkedValue, Origin, TreePosition, align, edit_between, encoded, keep_context};
use crate::plans::change::{Base64Change, MAX_DEPTH};
use crate::plans::{Edit, Scalar, Shape, ValueChange};

const CONTEXT_LINES: usize = 2;

impl Differ<'_> {
    /// The shape that shows best how the strings differ. A side is `None` where the value comes or goes.
    pub fn strings(&mut self, before: Option<&str>, after: Option<&str>, position: TreePosition) -> Shape {
        if position.depth < MAX_DEPTH
            && let Some(shape) = self.json(before, after, position).or_else(|| self.base64(before, after, position))
        {
            return shape;
        }
        if before.into_iter().chain(after).any(|text| text.contains('\n')) {
            return self.lines(before, after);
        }
        Shape::Scalar { before: self.string(before.filter(|_| before != after)), after: self.string(after) }
    }

    fn string(&mut self, text: Option<&str>) -> Option<Scalar> {
        text.map(|text| Scalar::String(self.text(text)))
    }

    /// `None` unless each side holds JSON.
    fn json(&mut self, before: Option<&str>, after: Option<&str>, position: TreePosition) -> Option<Shape> {
        let parse = |side| match side {
            Some(text) => MarkedValue::embedded(text).map(Some),
            None => Some(None),
        };
        let (old, new) = (parse(before)?, parse(after)?);
        if before.into_iter().chain(after).any(|json| self.redactor.crosses_json(json)) {
            return Some(Shape::Sensitive);
        }
        let inner = TreePosition { origin: Origin { in_json: true, ..position.origin }, ..position.inside() };
        Some(Shape::Json(Box::new(self.change(old.as_ref(), new.as_ref(), inner))))
    }

    /// `None` unless a side holds text in base64.
    fn base64(&mut self, before: Option<&str>, after: Option<&str>, position: TreePosition) -> Option<Shape> {
        if position.origin.is_printed {
            return None;
        }
        let (old, new) = (before.and_then(encoded::decode), after.and_then(encoded::decode));
        if old.is_none() && new.is_none() {
            return None;
        }
        let inner = position.inside();
        if old.is_some() != before.is_some() || new.is_some() != after.is_some() {
            let deleted = ValueChange::new(Edit::Delete, self.strings(before, None, inner));
            let created = ValueChange::new(Edit::Create, self.strings(None, after, inner));
            return Some(Shape::Retyped(Box::new([deleted, created])));
        }
        let decoded = self.strings(old.as_deref(), new.as_deref(), inner);
        Some(Shape::Base64(Box::new(Base64Change {
            before: self.string(before),
            after: self.string(after),
            decoded: ValueChange::new(edit_between(before, after), decoded),
        })))
    }

    /// The lines that differ, with a few around them. Lines are compared as they are, and shown redacted.
    pub fn lines(&mut self, before: Option<&str>, after: Option<&str>) -> Shape {
        let is_too_long = |text: &str| text.len() > MAX_ITEMS && text.matches('\n').nth(MAX_ITEMS).is_some();
        if before.into_iter().chain(after).any(is_too_long) {
            return Shape::Hidden;
        }
        // The last line break, and the carriage returns of Windows, are shown only where they are what changes.
        let differs = |trait_of: fn(&str) -> usize| before.zip(after).is_some_and(|(a, b)| trait_of(a) != trait_of(b));
        let shows_ending = differs(|text| text.len() - text.trim_end_matches('\n').len());
        let shows_returns = differs(|text| usize::from(text.contains('\r')));

        let (old, new) = (split_lines(before, shows_ending), split_lines(after, shows_ending));
        let redacted = [before, after].map(|side| side.map(|text| self.redactor.redact(text)));
        let [old_shown, new_shown] = [(&redacted[0], &old), (&redacted[1], &new)].map(|(side, lines)| match side {
            Some(Cow::Owned(redacted)) => Cow::Owned(split_lines(Some(redacted), shows_ending)),
            _ => Cow::Borrowed(lines.as_slice()),
        });
        let pairs = align::lines(&old, &new);
        let mut lines = Vec::with_capacity(pairs.len());
        for pair in pairs {
            let (edit, text) = match (pair.old, pair.new) {
                (Some(from), None) => (Edit::Delete, old_shown.get(from)),
                (None, Some(to)) => (Edit::Create, new_shown.get(to)),
                // A match that spans lines can cover an unchanged line on one side only.
                (Some(from), Some(to)) if new.get(to) == new_shown.get(to) => (Edit::NoOp, old_shown.get(from)),
                (Some(_), Some(to)) => (Edit::NoOp, new_shown.get(to)),
                (None, None) => continue,
            };
            let text = text.copied().unwrap_or_default();
            let text = if shows_returns { text } else { text.trim_end_matches('\r') };
            lines.push(ValueChange::scalar(edit, Scalar::String(self.text(text))));
        }
        keep_context(&mut lines, CONTEXT_LINES);
        Shape::Lines(lines)
    }
}

fn split_lines(text: Option<&str>, keeps_ending: bool) -> Vec<&str> {
    let Some(text) = text else { return Vec::new() };
    let mut lines: Vec<&str> = text.split('\n').collect();
    lines.pop_if(|last| last.is_empty() && !keeps_ending);
    lines
}
