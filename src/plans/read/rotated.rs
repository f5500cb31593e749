//! Redacts the former value of a secret that has been changed.
//!
//! A plan holds only the new value of a sensitive variable. Where an unmarked string changes from `pw=old` to
//! `pw=new`, the search for copies finds `new`, and `old` is known only by standing in its place.

use std::borrow::Cow;

use crate::basics::redact::{Mask, PLACEHOLDER, Redactor, Secrets};
use crate::plans::{Edit, Plan, Scalar, Shape, Text, ValueChange};

/// Redacts each old text that a copy of a secret replaces, and that text wherever else it is an old value.
pub fn redact(plan: &mut Plan, redactor: &Redactor) {
    if !redactor.has_secrets() {
        return;
    }
    let mut search = Search { redactor, former: Secrets::default() };
    for change in trees(plan) {
        search.visit(change);
    }
    let no_mask = Mask::default();
    match Redactor::new(&no_mask).marked_only().knowing(&search.former) {
        Some(former) if former.is_idle() => {}
        Some(former) => {
            trees(plan).for_each(|change| each_old_text(change, &mut |old| former.rewrite(old)));
            plan.digests_mut().for_each(|digests| digests.hide_former_secrets(|old| !former.find(old).is_empty()));
        }
        None => plan.hide_trees(),
    }
}

fn trees(plan: &mut Plan) -> impl Iterator<Item = &mut ValueChange> {
    let attributes = plan.resources.iter_mut().chain(&mut plan.drift).flat_map(|resource| &mut resource.attributes);
    attributes.map(|(_, change)| change).chain(plan.outputs.values_mut())
}

/// The walk through a plan's trees that finds the former secrets.
struct Search<'a> {
    redactor: &'a Redactor<'a>,
    /// What stood where secrets now stand.
    former: Secrets,
}

impl Search<'_> {
    fn visit(&mut self, change: &mut ValueChange) {
        match &mut change.shape {
            Shape::Scalar { before: Some(Scalar::String(old)), after: Some(Scalar::String(new)) } => {
                let new = self.with_copies_redacted(new);
                self.compare(old, &new);
                return;
            }
            Shape::Scalar { before: Some(Scalar::Number(old)), after: Some(Scalar::Number(new)) }
                if !self.redactor.find(new).is_empty() =>
            {
                self.former.add(old);
            }
            Shape::List(items) | Shape::Lines(items) => {
                items.split_mut(|item| item.edit == Edit::NoOp).for_each(|run| self.visit_run(run));
            }
            Shape::Retyped(pair) => self.visit_run(pair.as_mut_slice()),
            Shape::Object { entries, .. } => self.visit_keys(entries),
            _ => {}
        }
        change.children_mut().for_each(|child| self.visit(child));
    }

    /// In a run of changed items or lines, any that is deleted may be the former version of any that is created.
    fn visit_run(&mut self, run: &mut [ValueChange]) {
        if !run.iter().any(|item| item.edit == Edit::Delete) {
            return;
        }
        let (mut created, mut deleted) = (Vec::new(), Vec::new());
        for item in run.iter() {
            match item.edit {
                Edit::Create => self.gather_secret_texts(item, &mut created),
                Edit::Delete => self.gather_secret_texts(item, &mut deleted),
                Edit::Update | Edit::NoOp => {}
            }
        }
        if created.len() > deleted.len() {
            for item in run.iter_mut().filter(|item| item.edit == Edit::Delete) {
                each_old_text(item, &mut |old| self.compare(old, &created[0]));
            }
        }
    }

    /// A key that goes may be the former version of one that comes.
    fn visit_keys(&mut self, entries: &mut [(Text, ValueChange)]) {
        if !entries.iter().any(|(_, entry)| entry.edit == Edit::Delete) {
            return;
        }
        let created = entries.iter().filter(|(_, entry)| entry.edit == Edit::Create);
        let mut redacted = created.map(|(key, _)| self.with_copies_redacted(key).into_owned());
        let Some(new) = redacted.find(|key| key.contains(PLACEHOLDER)) else { return };
        for (old, _) in entries.iter_mut().filter(|(_, entry)| entry.edit == Edit::Delete) {
            self.compare(old, &new);
        }
    }

    /// Leaves a text as it is if each secret in it shows by its name or shape, since a former one then does too.
    fn with_copies_redacted<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let redacted = self.redactor.redact(text);
        let is_evident = || {
            self.redactor.marked_only().find(text).is_empty() && self.redactor.without_copies().redact(text) == redacted
        };
        if redacted == text || is_evident() { Cow::Borrowed(text) } else { redacted }
    }

    /// Adds the strings in `change` that hold a secret, as they are once redacted.
    fn gather_secret_texts(&self, change: &ValueChange, texts: &mut Vec<String>) {
        if let Shape::Scalar { before, after } = &change.shape
            && let Some(Scalar::String(text)) = after.as_ref().or(before.as_ref())
        {
            texts.extend(
                Some(self.with_copies_redacted(text)).filter(|text| text.contains(PLACEHOLDER)).map(Cow::into_owned),
            );
        }
        change.children().for_each(|child| self.gather_secret_texts(child, texts));
    }

    /// If the redacted text `new` holds more secrets than `old` does, redacts all of `old` that the two do not share.
    fn compare(&mut self, old: &mut Text, new: &str) {
        let (Some((lead, _)), Some((_, tail))) = (new.split_once(PLACEHOLDER), new.rsplit_once(PLACEHOLDER)) else {
            return;
        };
        let shown = self.redactor.redact(old).into_owned();
        if shown.matches(PLACEHOLDER).count() >= new.matches(PLACEHOLDER).count() {
            return;
        }
        let lead = if shown.starts_with(lead) { lead } else { "" };
        let tail = if shown[lead.len()..].ends_with(tail) { tail } else { "" };
        let former = &shown[lead.len()..shown.len() - tail.len()];
        if !former.is_empty() {
            former.split(PLACEHOLDER).for_each(|part| self.former.add(part));
            *old = format!("{lead}{PLACEHOLDER}{tail}").into();
        }
    }
}

fn each_old_text(change: &mut ValueChange, visit: &mut dyn FnMut(&mut Text)) {
    if let Shape::Scalar { before: Some(Scalar::String(old)), .. } = &mut change.shape {
        visit(old);
    }
    if let Shape::Scalar { before: Some(Scalar::Number(old)), .. } = &change.shape {
        let mut digits = old.clone();
        visit(&mut digits);
        if digits != *old {
            change.hide(Shape::Sensitive);
        }
    }
    if let Shape::Base64(text) = &mut change.shape {
        let whole = text.decoded.clone();
        each_old_text(&mut text.decoded, visit);
        // The encoded form would give away what the text has lost.
        if text.decoded != whole {
            text.before = None;
        }
    } else {
        change.children_mut().for_each(|child| each_old_text(child, visit));
    }
}
