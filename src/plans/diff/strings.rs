//! Compares two strings: as the JSON, the YAML or the base64 text that they hold, line by line, or whole.

use std::borrow::Cow;

use super::{Differ, MAX_ITEMS, MarkedValue, Origin, TreePosition, align, edit_between, encoded, yaml};
use crate::plans::change::{Base64Change, MAX_DEPTH};
use crate::plans::{Edit, Scalar, Shape, ValueChange};

const CONTEXT_LINES: usize = 2;
/// A manifest can hold a file of YAML. Deeper ones stay text, since the aliases of each level would multiply.
const MAX_YAML_LEVELS: usize = 2;

impl Differ<'_> {
    /// The shape that shows best how the strings differ. A side is `None` where the value comes or goes.
    pub fn strings(&mut self, before: Option<&str>, after: Option<&str>, position: TreePosition) -> Shape {
        if position.depth < MAX_DEPTH
            && let Some(shape) = self
                .json(before, after, position)
                .or_else(|| self.yaml(before?, after?, position))
                .or_else(|| self.base64(before, after, position))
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

    /// `None` unless each side holds YAML, and its structure shows the change.
    fn yaml(&mut self, before: &str, after: &str, position: TreePosition) -> Option<Shape> {
        let origin = Origin { in_json: true, yaml_levels: position.origin.yaml_levels + 1, ..position.origin };
        if origin.yaml_levels > MAX_YAML_LEVELS {
            return None;
        }
        let yaml::YamlSides { values: [old, new], comments } = yaml::sides(before, after, self.redactor)?;
        let inner = TreePosition { origin, ..position.inside() };
        let mut parts = vec![self.change(Some(&old), Some(&new), inner)];
        if let Some([old, new]) = comments.filter(|_| inner.depth < MAX_DEPTH) {
            let mut lines = self
                .lines(Some(old.as_str()).filter(|it| !it.is_empty()), Some(new.as_str()).filter(|it| !it.is_empty()));
            if let Shape::Lines(lines) = &mut lines {
                lines.retain(|line| line.edit != Edit::NoOp);
            }
            parts.push(ValueChange::new(Edit::Update, lines));
        }
        Some(Shape::Yaml(parts))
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

    /// The lines that differ, with a few around them and those that they are indented under. Lines are compared as they are, and shown redacted.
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
        let headings = headings(&lines);
        align::keep_context_and(&mut lines, CONTEXT_LINES, |index| headings.contains(&index));
        Shape::Lines(lines)
    }
}

/// The indexes of the lines that a changed line is indented under. They say where in a document it stands.
fn headings(lines: &[ValueChange]) -> foldhash::HashSet<usize> {
    let mut headings = foldhash::HashSet::default();
    // From the last line up, this is the indent of the deepest line that still lacks its heading.
    let mut below = 0;
    for (index, line) in lines.iter().enumerate().rev() {
        let Some(Scalar::String(text)) = line.as_scalar() else { continue };
        let content = text.trim_start();
        // YAML lets the items of a list stand as far left as its key.
        let indent = text.len() - content.len() + usize::from(content.starts_with("- "));
        if line.edit != Edit::NoOp {
            below = below.max(indent);
        } else if indent < below && !content.is_empty() && !content.starts_with('#') {
            headings.insert(index);
            below = indent;
        }
    }
    headings
}

fn split_lines(text: Option<&str>, keeps_ending: bool) -> Vec<&str> {
    let Some(text) = text else { return Vec::new() };
    let mut lines: Vec<&str> = text.split('\n').collect();
    lines.pop_if(|last| last.is_empty() && !keeps_ending);
    lines
}
