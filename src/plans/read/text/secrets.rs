//! The secrets of a printed plan. It does not print the marked ones, so their copies cannot be searched for.

use rayon::prelude::*;

use super::body::BodyLines;
use super::{body, values};
use crate::basics::redact::{self, Detector, Secrets, is_setting};
use crate::plans::read::finder::SecretFinder;
use crate::plans::{Action, Edit, Plan, Scalar, Shape, ValueChange};

/// No shorter value is taken for a copy of a secret.
const MIN_SECRET: usize = 4;
/// A longer word may be a password.
const MAX_WORD: usize = 8;

/// The unmarked secrets in the bodies of resources, of actions or of the outputs.
pub fn gather<'a>(bodies: impl ParallelIterator<Item = BodyLines<'a>>, detector: Detector) -> Secrets {
    let add = |mut finder: SecretFinder<'_>, body: BodyLines<'a>| {
        let values = match body {
            BodyLines::Nested(lines) => values::nested(&body::parse(lines, Edit::Update).contents, Edit::Update, ""),
            BodyLines::Flat(lines) => values::flat(lines),
        };
        finder.object(&values.before);
        finder.object(&values.after);
        finder.secrets
    };
    let may_hold_secret = |(BodyLines::Nested(lines) | BodyLines::Flat(lines)): &BodyLines| {
        lines.iter().any(|line| detector.may_hold_secret(line.trim_ascii_start()))
    };
    let each = bodies.filter(may_hold_secret).map(|body| add(SecretFinder::new(detector), body));
    each.reduce(Secrets::default, Secrets::merged)
}

/// In a plan that changes a secret, takes out each old value whose new one is unknown. It may be a copy of the old
/// secret, which the engine prints in the clear once the mark no longer reaches it.
pub fn hide_former_values(plan: &mut Plan) {
    let is_withheld = |change: &ValueChange| holds_mark(change) || change.shape == Shape::Unknown { before: None };
    let may_copy_secret = plan.resources.iter().any(|resource| {
        let has = |wanted: &str| resource.attributes.iter().find(|(name, _)| name == wanted);
        // The engine leaves out an unchanged input, and so any mark on it.
        let has_unseen_input = resource.type_name == "terraform_data"
            && has("input").is_none()
            && has("output").is_some_and(|(_, output)| output.edit == Edit::Update && is_withheld(output));
        (resource.action != Action::Create && resource.attributes.iter().any(|(_, it)| holds_mark(it)))
            || has_unseen_input
    });
    if may_copy_secret || plan.outputs.values().any(holds_mark) {
        for (name, change) in plan.resources.iter_mut().flat_map(|resource| &mut resource.attributes) {
            hide_former(name, change);
        }
        plan.outputs.iter_mut().for_each(|(name, change)| hide_former(name, change));
        plan.digests_mut().for_each(|digests| digests.hide_overwritten());
    }
}

/// The engine marks a string as a whole, so what is sensitive inside YAML has only been detected.
fn holds_mark(change: &ValueChange) -> bool {
    match change.shape {
        Shape::Sensitive => true,
        Shape::Yaml(_) => false,
        _ => change.children().any(holds_mark),
    }
}

fn hide_former(key: &str, change: &mut ValueChange) {
    let is_plain = |old: &ValueChange| is_plain(key, old);
    match &mut change.shape {
        Shape::Unknown { before: Some(old) } if !is_plain(old) => change.hide(Shape::Unknown { before: None }),
        Shape::Object { entries, .. } => entries.iter_mut().for_each(|(key, entry)| hide_former(key, entry)),
        Shape::List(items) => {
            let gains_unknown = items.iter().any(|item| matches!(item.shape, Shape::Unknown { .. }));
            for item in items {
                if gains_unknown && item.edit == Edit::Delete && !is_plain(item) {
                    item.hide(Shape::Hidden);
                }
                hide_former(key, item);
            }
        }
        _ => change.children_mut().for_each(|child| hide_former(key, child)),
    }
}

/// Whether a value holds only settings, short words and numbers, networks, ARNs and actions, none of which is a secret.
fn is_plain(key: &str, old: &ValueChange) -> bool {
    let is_word = |word: &str| word.len() <= MAX_WORD && redact::values::is_word(word);
    let is_network =
        |text: &str| text.contains('.') && text.bytes().all(|it| it.is_ascii_digit() || b"./-".contains(&it));
    match old.as_scalar() {
        Some(Scalar::String(_)) if key == "Action" => true,
        Some(Scalar::String(text)) => {
            is_setting(key) || text.len() < MIN_SECRET || text.starts_with("arn:") || is_word(text) || is_network(text)
        }
        Some(Scalar::Number(digits)) => is_setting(key) || digits.len() < MIN_SECRET,
        Some(Scalar::Null | Scalar::Bool(_)) => true,
        None if old.entries().is_empty() => old.children().all(|part| is_plain(key, part)),
        None => old.entries().iter().all(|(key, entry)| is_plain(key, entry)),
    }
}
