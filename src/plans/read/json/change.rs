//! Turns one entry of `resource_changes`, `resource_drift` or `output_changes` into the model.

use std::collections::{BTreeMap, BTreeSet};

use super::document::{Invocation, JsonDocument, Raw, ResourceChange, Sides};
use crate::plans::diff::{self, Differ, MarkedValue, Path, TreePosition};
use crate::plans::read::whole::{Hashing, WholeValues, copies};
use crate::plans::read::{builder, reason};
use crate::plans::{Action, Address, Attributes, Edit, HashedPlan, Plan, Resource, Shape, ValueChange};

/// The values of a larger resource are not shown.
const MAX_VALUE_BYTES: usize = 16 << 20;

/// What CI systems and sanitizers write in place of a secret, and so make two different values read the same.
const BLOTS: [&str; 2] = ["***", "REDACTED"];

/// `None` if the value is too large or too deeply nested.
pub fn parse(raw: Raw<'_>) -> Option<MarkedValue<'_>> {
    match raw {
        None => Some(MarkedValue::Null),
        Some(json) if json.get().len() > MAX_VALUE_BYTES => None,
        Some(json) => MarkedValue::parse(json),
    }
}

impl<'a> Sides<'a> {
    fn verbs(&self) -> Vec<&str> {
        self.actions.iter().flatten().map(|verb| &*verb.0).collect()
    }

    /// Whether this is an update between equal values, hidden ones included. An engine reports such drift where it
    /// marks other parts of the state as sensitive than the engine that wrote it.
    pub fn only_changes_marks(&self) -> bool {
        let (Some(before), Some(after)) = (self.before, self.after) else { return false };
        self.verbs() == ["update"]
            && self.after_unknown.is_none()
            && before.get() == after.get()
            && !BLOTS.iter().any(|blot| after.get().contains(blot))
    }

    /// Before and after, with their marks.
    fn values(&self, type_name: &str) -> Option<(MarkedValue<'a>, MarkedValue<'a>)> {
        let (mut before, mut after) = (parse(self.before)?, parse(self.after)?);
        after.mark_unknown(&parse(self.after_unknown)?);
        mark_secrets(&mut before, &parse(self.before_sensitive)?, type_name);
        mark_secrets(&mut after, &parse(self.after_sensitive)?, type_name);
        Some((before, after))
    }
}

/// Marks the sensitive parts of a resource's value, and their copies. An output has an empty `type_name`.
fn mark_secrets(value: &mut MarkedValue, marks: &MarkedValue, type_name: &str) {
    if *marks == MarkedValue::Bool(true) && !type_name.is_empty() {
        // The names of a resource's attributes are no secret.
        let each = value.entries().iter().map(|(name, _)| (name.clone(), MarkedValue::Bool(true)));
        value.mark_sensitive(&MarkedValue::Object(each.collect()));
    } else {
        value.mark_sensitive(marks);
        copies::mark(type_name, value, marks);
    }
}

/// The resource of an entry, with its whole values. `None` for one that the engine's own text would not list, such as
/// a plain no-op.
pub fn resource<'a>(entry: &ResourceChange<'a>, differ: &mut Differ) -> Option<(Resource, WholeValues<'a>)> {
    let mut resource = Some(without_values(entry)).filter(builder::is_listed)?;
    let sides = &entry.change;
    let has_attributes = !matches!(resource.action, Action::NoOp | Action::Forget);
    let Some((before, after)) = sides.values(&resource.type_name) else {
        if has_attributes {
            resource.attributes = names_alone(sides);
        }
        let names = resource.attributes.iter().map(|(name, _)| (name.to_string().into(), MarkedValue::Unknown));
        let after = MarkedValue::Object(names.collect());
        return Some((resource, WholeValues { before: MarkedValue::Unknown, after, is_printed: false }));
    };
    let before = if resource.action == Action::Read { MarkedValue::Null } else { before };
    if has_attributes {
        let paths = parse(sides.replace_paths.filter(|_| resource.action == Action::Replace));
        let paths: Vec<Path> = paths.iter().flat_map(MarkedValue::items).map(MarkedValue::items).collect();
        resource.attributes = differ.attributes(&before, &after, &paths);
        diff::drop_blanks(&mut resource.attributes, resource.action);
    }
    Some((resource, WholeValues { before, after, is_printed: false }))
}

fn without_values(entry: &ResourceChange) -> Resource {
    let verbs = entry.change.verbs();
    let action = match verbs[..] {
        ["no-op"] => Action::NoOp,
        ["create"] => Action::Create,
        ["read"] => Action::Read,
        ["update"] => Action::Update,
        ["delete"] => Action::Delete,
        ["forget"] => Action::Forget,
        ["delete" | "forget", "create"] | ["create", "delete" | "forget"] => Action::Replace,
        _ => Action::Unknown,
    };
    let deposed = entry.deposed.clone().filter(|key| !key.is_empty());
    let previous = entry.previous_address.as_deref().filter(|it| !it.is_empty() && *it != entry.address);
    let reason = entry.action_reason.as_ref().and_then(|name| reason::from_name(&name.0));
    Resource {
        reason: reason::of(action, deposed.is_some(), reason),
        deposed,
        previous_address: previous.map(Address::new),
        importing: entry.change.importing.is_some(),
        create_before_destroy: verbs == ["create", "delete"],
        keeps_old_object: action == Action::Replace && verbs.contains(&"forget"),
        ..Resource::new(Address::new(&*entry.address), action)
    }
}

/// The attributes whose text differs, for values past the limits.
fn names_alone(sides: &Sides) -> Attributes {
    let [before, after] = [sides.before, sides.after].map(|side| {
        let entries = side.and_then(|raw| serde_json::from_str::<BTreeMap<String, Raw>>(raw.get()).ok());
        let set = entries.into_iter().flatten().filter_map(|(name, value)| Some((name, value?.get())));
        set.collect::<BTreeMap<_, _>>()
    });
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let edits = names.into_iter().map(|name| (name, diff::edit_between(before.get(name), after.get(name))));
    let changed = edits.filter(|(_, edit)| *edit != Edit::NoOp).take(diff::MAX_ITEMS);
    changed.map(|(name, edit)| (name.as_str().into(), ValueChange::new(edit, Shape::Hidden))).collect()
}

/// `None` if the output stays as it is.
pub fn output(sides: &Sides, differ: &mut Differ) -> Option<ValueChange> {
    let edit = match sides.verbs()[..] {
        ["no-op"] => return None,
        ["create"] => Edit::Create,
        ["delete"] => Edit::Delete,
        _ => Edit::Update,
    };
    let Some((before, after)) = sides.values("") else { return Some(ValueChange::new(edit, Shape::Hidden)) };
    let (before, after) = ((edit != Edit::Create).then_some(&before), (edit != Edit::Delete).then_some(&after));
    let change = differ.change(before, after, TreePosition::at_depth(1));
    let is_marked = [sides.before_sensitive, sides.after_sensitive].iter().flatten().any(|raw| raw.get() == "true");
    Some(match change.edit {
        _ if is_marked => ValueChange::new(edit, Shape::Sensitive),
        Edit::NoOp => ValueChange::new(edit, Shape::Hidden),
        _ => change,
    })
}

impl<'a> Invocation<'a> {
    /// The action's arguments, with their marks.
    pub fn values(&self) -> Option<MarkedValue<'a>> {
        let (after, after_unknown, after_sensitive) = (self.config_values, self.config_unknown, self.config_sensitive);
        Some(Sides { after, after_unknown, after_sensitive, ..Sides::default() }.values("")?.1)
    }
}

/// The arguments of an action, as an object that is created.
pub fn arguments(action: &Invocation, differ: &mut Differ) -> ValueChange {
    let mut entries = differ.attributes(&MarkedValue::Null, &action.values().unwrap_or_default(), &[]);
    diff::drop_blanks(&mut entries, Action::Create);
    ValueChange::new(Edit::Create, Shape::Object { entries, unchanged: 0 })
}

/// The digests of the outputs and actions that `plan` lists.
pub fn hash_rest(document: &JsonDocument, plan: &Plan, hashing: Hashing) -> HashedPlan {
    let unread = || MarkedValue::Sensitive(Box::default());
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (name, sides) in document.output_changes.iter().filter(|(name, _)| plan.outputs.contains_key(*name)) {
        let (old, new) = sides.values("").unwrap_or_else(|| (MarkedValue::Null, unread()));
        before.push((name.into(), old));
        after.push((name.into(), new));
    }
    let outputs =
        WholeValues { before: MarkedValue::object(before), after: MarkedValue::object(after), is_printed: false };
    let mut invocations = Vec::new();
    for action in &document.action_invocations {
        invocations.push((action.address.as_str(), action.values().unwrap_or_else(unread)));
    }
    hashing.rest_of_plan(&outputs, plan.outputs.keys(), &invocations)
}
