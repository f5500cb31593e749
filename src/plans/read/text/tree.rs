//! Turns the body of a printed resource, or the outputs, into a change tree of all that is printed.

use super::body::{BodyItem, Contents, Term};
use crate::plans::change::MAX_DEPTH;
use crate::plans::diff::{Differ, MAX_ITEMS, TreePosition};
use crate::plans::{Attributes, Edit, Scalar, Shape, ValueChange};

struct Builder<'d, 's> {
    differ: &'d mut Differ<'s>,
}

/// The trees of a body's attributes and blocks. `edit` is what happens to the whole.
pub fn attributes(contents: &Contents, edit: Edit, differ: &mut Differ) -> Attributes {
    let mut attributes = Builder { differ }.entries(contents, edit, 1);
    attributes.truncate(MAX_ITEMS);
    attributes
}

impl Builder<'_, '_> {
    fn entries(&mut self, contents: &Contents, parent: Edit, depth: usize) -> Attributes {
        let mut entries = Attributes::with_capacity(contents.items.len());
        for run in contents.runs() {
            // The text does not tell a single block from a list of one. This is the single block that most types have.
            if run[0].is_block && run[0].key != "timeouts" {
                entries.push((self.differ.text(&run[0].key), self.blocks(run, parent, depth + 1)));
                continue;
            }
            for item in run {
                entries.push((self.differ.text(&item.key), self.change(item, depth + usize::from(item.is_block))));
            }
        }
        entries
    }

    /// Blocks of one name form a list, as in the JSON form.
    fn blocks(&mut self, run: &[BodyItem], parent: Edit, depth: usize) -> ValueChange {
        let mut blocks = ValueChange::new(Edit::NoOp, Shape::List(Vec::with_capacity(run.len())));
        for item in run {
            let block = self.change(item, depth);
            if block.edit != Edit::NoOp {
                blocks.edit = if parent == Edit::NoOp { Edit::Update } else { parent };
            }
            match &mut blocks.shape {
                // The blocks that go follow the line that says that the new ones are unknown.
                Shape::List(items) if items.is_empty() && matches!(block.shape, Shape::Unknown { .. }) => {
                    blocks = block
                }
                Shape::List(items) => items.push(block),
                Shape::Unknown { before } => {
                    let before =
                        before.get_or_insert_with(|| ValueChange::new(Edit::Delete, Shape::List(Vec::new())).into());
                    if let Shape::List(items) = &mut before.shape {
                        items.push(block.into_deletion());
                    }
                }
                _ => {}
            }
        }
        blocks
    }

    fn change(&mut self, item: &BodyItem, depth: usize) -> ValueChange {
        let mut forces_replacement = item.forces_replacement;
        let shape = match &item.new_term {
            Some(new) if item.edit != Edit::Delete => self.between(item, new, depth, &mut forces_replacement),
            _ => self.shape(&item.term, item.edit, depth, &mut forces_replacement),
        };
        ValueChange { forces_replacement, ..ValueChange::new(item.edit, shape) }
    }

    /// Sets `forces` if the argument of a `jsonencode` forces the replacement, since the whole string does then.
    fn shape(&mut self, term: &Term, edit: Edit, depth: usize, forces: &mut bool) -> Shape {
        let scalar = |value| ValueChange::scalar(edit, value).shape;
        match term {
            Term::Null => scalar(Scalar::Null),
            Term::Bool(value) => scalar(Scalar::Bool(*value)),
            Term::Number(digits) => scalar(Scalar::Number(self.differ.text(digits))),
            Term::String(text) => self.strings(text, text, edit, depth),
            Term::Heredoc([before, after]) => self.strings(before, after, edit, depth),
            Term::Unknown => Shape::Unknown { before: None },
            Term::Sensitive => Shape::Sensitive,
            Term::Withheld | Term::Unread(_) => Shape::Hidden,
            Term::Skipped(count) => Shape::Skipped(*count),
            Term::Labelled(block) => Shape::Object {
                entries: [(self.differ.text(&block.key), self.change(block, depth))].into(),
                unchanged: 0,
            },
            Term::Object(_) | Term::List(_) | Term::Json(_) if depth >= MAX_DEPTH => Shape::Hidden,
            Term::Object(inside) | Term::List(inside) | Term::Json(inside) if inside.is_sensitive => Shape::Sensitive,
            Term::Object(inside) | Term::List(inside) if inside.items.len() > MAX_ITEMS => Shape::Hidden,
            Term::Object(inside) => {
                Shape::Object { entries: self.entries(inside, edit, depth + 1), unchanged: inside.unchanged as usize }
            }
            Term::List(inside) => Shape::List(self.items(&inside.items, depth + 1)),
            Term::Json(inside) => inside.items.last().map_or(Shape::Hidden, |argument| {
                let mut inner = self.change(argument, depth + 1);
                *forces |= std::mem::take(&mut inner.forces_replacement);
                Shape::Json(Box::new(inner))
            }),
        }
    }

    /// Some releases print a changed text in a list as one that goes and one that comes. This joins the two again.
    fn items(&mut self, items: &[BodyItem], depth: usize) -> Vec<ValueChange> {
        let mut changes = Vec::with_capacity(items.len());
        for run in items.chunk_by(|a, b| [a, b].iter().all(|item| matches!(item.edit, Edit::Create | Edit::Delete))) {
            let (gone, added): (Vec<&BodyItem>, Vec<&BodyItem>) =
                run.iter().partition(|item| item.edit == Edit::Delete);
            let is_text = |item: &BodyItem| matches!(item.term, Term::Heredoc(_)) && item.new_term.is_none();
            if gone.len() != added.len() || !run.iter().all(is_text) || depth >= MAX_DEPTH {
                changes.extend(run.iter().map(|item| self.change(item, depth)));
                continue;
            }
            for (old, new) in gone.into_iter().zip(added) {
                let (Term::Heredoc([before, _]), Term::Heredoc([_, after])) = (&old.term, &new.term) else { continue };
                let joined = ValueChange::new(Edit::Update, self.strings(before, after, Edit::Update, depth));
                if before == after {
                    changes.extend([self.change(old, depth), self.change(new, depth)]);
                } else {
                    changes.push(ValueChange {
                        forces_replacement: old.forces_replacement || new.forces_replacement,
                        ..joined
                    });
                }
            }
        }
        changes
    }

    fn strings(&mut self, before: &str, after: &str, edit: Edit, depth: usize) -> Shape {
        let (before, after) = ((edit != Edit::Create).then_some(before), (edit != Edit::Delete).then_some(after));
        self.differ.strings(before, after, TreePosition::printed_at(depth))
    }

    /// The shape of an item with an arrow.
    fn between(&mut self, item: &BodyItem, new: &Term, depth: usize, forces: &mut bool) -> Shape {
        if let (Some(before), Some(after)) = (plain_string(&item.term), plain_string(new)) {
            return self.strings(before, after, Edit::Update, depth);
        }
        // The parts of a collection carry their own markers, and are turned into deletions afterwards.
        let has_parts = matches!(item.term, Term::Object(_) | Term::List(_) | Term::Json(_));
        let old_edit = if has_parts { item.edit } else { Edit::Delete };
        let before = ValueChange::new(old_edit, self.shape(&item.term, old_edit, depth, forces)).into_deletion();
        let after = self.shape(new, Edit::Create, depth, forces);
        match (&before.shape, after) {
            (Shape::Sensitive, _) | (_, Shape::Sensitive) => Shape::Sensitive,
            (Shape::Scalar { before: Some(Scalar::Null), .. }, unknown @ Shape::Unknown { .. }) => unknown,
            (_, Shape::Unknown { .. }) => Shape::Unknown { before: Some(Box::new(before)) },
            (Shape::Scalar { before, .. }, Shape::Scalar { after, .. }) => {
                Shape::Scalar { before: before.clone(), after }
            }
            (_, after) => Shape::Retyped(Box::new([before, ValueChange::new(Edit::Create, after)])),
        }
    }
}

/// A string, unless it has marked lines of its own.
fn plain_string<'a>(term: &'a Term) -> Option<&'a str> {
    match term {
        Term::String(text) => Some(text),
        Term::Heredoc([before, after]) if before == after => Some(after),
        _ => None,
    }
}
