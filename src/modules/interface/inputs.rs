//! Compares the inputs of a module with those of its base.

use super::change::BumpReason;
use super::conversion::{self, ConversionEffect, TypeDifference};
use super::types::Type;
use super::{Input, Interface, WrittenCode, only_in, rename};
use crate::basics::prose::code;
use crate::modules::eval::Value;
use crate::modules::interface::{Bump, ChangeKind};

pub fn compare(old: &Interface, new: &Interface) -> Vec<BumpReason> {
    let (gone, came) = (only_in(&old.inputs, &new.inputs), only_in(&new.inputs, &old.inputs));
    let is_only_pair = gone.len() == 1 && came.len() == 1;
    let renames = rename::likely(&gone, &came, |a, b| rename_evidence(&old.inputs[a], &new.inputs[b], is_only_pair));
    let mut changes = Vec::new();
    for name in gone {
        let (address, description) = (format!("var.{name}"), format!("removes the input {}", code(name)));
        let removed =
            |place, description| BumpReason::new(Bump::Major, ChangeKind::InputRemoved, &address, place, description);
        let change = match renames.get(name) {
            Some(new_name) => {
                removed(&new.inputs[*new_name].place, format!("{description}, probably renamed to {}", code(new_name)))
            }
            None => removed(&old.inputs[name].place, description).in_base(),
        };
        changes.push(change.advising("Keep each old input until the next major release.".to_owned()));
    }
    let new_names: foldhash::HashSet<&str> = renames.into_values().collect();
    for (name, input) in &new.inputs {
        match old.inputs.get(name) {
            Some(before) => changes.extend(compare_one(name, before, input)),
            None if new_names.contains(name.as_str()) => {}
            None => changes.push(added(name, input)),
        }
    }
    for alias in only_in(&new.aliases, &old.aliases) {
        let description = format!("now needs the provider configuration {} from its callers", code(alias));
        changes.push(BumpReason::new(Bump::Major, ChangeKind::InputRequired, alias, &new.aliases[alias], description));
    }
    changes
}

fn added(name: &str, input: &Input) -> BumpReason {
    let address = format!("var.{name}");
    if input.default.is_some() {
        let description = format!("adds the optional input {}", code(name));
        return BumpReason::new(Bump::Minor, ChangeKind::InputAdded, &address, &input.place, description);
    }
    let description = format!("adds the required input {}", code(name));
    BumpReason::new(Bump::Major, ChangeKind::InputRequired, &address, &input.place, description)
        .advising(format!("Give {} a `default`.", code(name)))
}

fn compare_one(name: &str, old: &Input, new: &Input) -> Vec<BumpReason> {
    let (address, shown) = (format!("var.{name}"), code(name));
    let change = |bump, kind, description| BumpReason::new(bump, kind, &address, &new.place, description);
    let mut changes = Vec::new();
    match (&old.default, &new.default) {
        (Some(_), None) => {
            let description = format!("removes the default of {shown}, so callers must set it");
            changes.push(change(Bump::Major, ChangeKind::InputRequired, description));
        }
        (None, Some(_)) => {
            changes.push(change(Bump::Minor, ChangeKind::InputWidened, format!("makes the input {shown} optional")));
        }
        (Some(a), Some(b)) if !a.is_same_as(b, new.constraint.as_ref().unwrap_or(&Type::Any)) => {
            changes.push(change(Bump::Minor, ChangeKind::DefaultChanged, format!("changes the default of {shown}")));
        }
        _ => {}
    }
    let mut narrows_if = |was: bool, is: bool, narrowed: String, widened: String| match (was, is) {
        (true, false) => changes.push(change(Bump::Major, ChangeKind::InputNarrowed, narrowed)),
        (false, true) => changes.push(change(Bump::Minor, ChangeKind::InputWidened, widened)),
        _ => {}
    };
    let [off, on] = ["off", "on"].map(|state| format!("turns {state} `nullable` for {shown}"));
    narrows_if(old.is_nullable, new.is_nullable, off, on);
    let [off, on] = ["no longer", "now"].map(|when| format!("{when} takes an ephemeral value for {shown}"));
    narrows_if(old.is_ephemeral, new.is_ephemeral, off, on);

    if let (Some(before), Some(after)) = (&old.constraint, &new.constraint) {
        // Without a `type`, Terraform 0.11 takes it from the default, so writing that type down changes nothing.
        if !(new.has_quoted_type && *before == Type::Any && *after == legacy_type(old)) {
            let differences = conversion::differences(name, before, after);
            changes.extend(differences.iter().map(|difference| type_change(difference, new)));
        }
    }
    changes
}

fn legacy_type(input: &Input) -> Type {
    match input.default {
        Some(Value::List(_)) => Type::List(Box::new(Type::Any)),
        Some(Value::Object(_)) => Type::Map(Box::new(Type::Any)),
        _ => Type::String,
    }
}

fn type_change(difference: &TypeDifference, input: &Input) -> BumpReason {
    let path = code(&difference.path);
    let retyped = |old, new| format!("changes the type of {path} from {} to {}", code(old), code(new));
    let (kind, description) = match difference.effect {
        ConversionEffect::AcceptsLess(old, new) => {
            (ChangeKind::InputNarrowed, format!("{}, which refuses some values that it took", retyped(old, new)))
        }
        ConversionEffect::AcceptsMore(old, new) => (ChangeKind::InputWidened, retyped(old, new)),
        ConversionEffect::AcceptsSame(old, new) => {
            (ChangeKind::InputRetyped, format!("{}, which takes the same values", retyped(old, new)))
        }
        ConversionEffect::DropsKeys(old) => (
            ChangeKind::InputRetyped,
            format!("turns {path} from {} into an object that ignores other keys", code(old)),
        ),
        ConversionEffect::AttributeRequired => {
            (ChangeKind::InputNarrowed, format!("now requires the attribute {path}"))
        }
        ConversionEffect::AttributeMadeOptional => {
            (ChangeKind::InputWidened, format!("makes the attribute {path} optional"))
        }
        ConversionEffect::OptionalAttributeAdded => {
            (ChangeKind::InputWidened, format!("adds the optional attribute {path}"))
        }
        ConversionEffect::AttributeDropped => (
            ChangeKind::InputRetyped,
            format!("now ignores the attribute {path}, without an error for callers who set it"),
        ),
        ConversionEffect::AttributeDefaultChanged => {
            (ChangeKind::DefaultChanged, format!("changes the default of {path}"))
        }
    };
    let address = format!("var.{}", difference.path);
    let change = BumpReason::new(difference.effect.bump(), kind, &address, &input.type_place, description);
    match difference.effect {
        ConversionEffect::AttributeRequired => change.advising(format!("Wrap the type of {path} in `optional()`.")),
        _ => change,
    }
}

/// The same description speaks for a rename. So does the same type and default, if nothing else came or went.
fn rename_evidence(old: &Input, new: &Input, is_only_pair: bool) -> Option<usize> {
    let has_same_description = WrittenCode::are_same(&old.description, &new.description);
    let is_described = old.description.is_some() && new.description.is_some();
    let has_same_type = old.constraint == new.constraint;
    let is_twin = is_only_pair && !is_described && has_same_type && old.default == new.default;
    let (before, after) = (old.constraint.as_ref()?, new.constraint.as_ref()?);
    let may_be_renamed = has_same_description || conversion::accepts(after, before) || *before == Type::Any;
    may_be_renamed.then_some(usize::from(has_same_description) + usize::from(is_twin))
}
