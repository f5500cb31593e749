//! Turns one entry of `resource_changes`, `resource_drift` or `output_changes` into the model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::document::{Raw, ResourceChange, Sides};
use crate::plan::diff::{self, Differ, Path, TreePosition, Value};
use crate::plan::read::whole::{Examined, WholeValues};
use crate::plan::read::{Filters, builder, copies, reason};
use crate::plan::{Action, Address, Attributes, Edit, Resource, Shape, ValueChange};
use crate::redact::Redactor;

/// The values of a larger resource are not shown.
const MAX_VALUE_BYTES: usize = 16 << 20;

/// `None` if the value is too large or too deeply nested.
pub fn parse(raw: Raw) -> Option<Value> {
    match raw.map(|raw| raw.get()) {
        None => Some(Value::Null),
        Some(text) => (text.len() <= MAX_VALUE_BYTES).then(|| Value::parse(text)).flatten(),
    }
}

/// Most trees of marks hold only `false`, and need no parsing.
pub fn may_mark(marks: Raw) -> bool {
    static TRUE: LazyLock<Finder> = LazyLock::new(|| Finder::new("true"));
    marks.is_some_and(|marks| TRUE.find(marks.get().as_bytes()).is_some())
}

impl Sides<'_> {
    fn verbs(&self) -> Vec<&str> {
        self.actions.iter().flatten().map(|verb| &*verb.0).collect()
    }

    /// Before and after, with their marks.
    fn values(&self, type_name: &str) -> Option<(Value<'_>, Value<'_>)> {
        let (mut before, mut after) = (parse(self.before)?, parse(self.after)?);
        if may_mark(self.after_unknown) {
            after.mark_unknown(&parse(self.after_unknown)?);
        }
        for (value, marked) in [(&mut before, self.before_sensitive), (&mut after, self.after_sensitive)] {
            if !may_mark(marked) {
                continue;
            }
            let marked = parse(marked)?;
            if marked == Value::Bool(true) && !type_name.is_empty() {
                // The names of a resource's attributes are no secret.
                let each = value.entries().iter().map(|(name, _)| (name.clone(), Value::Bool(true))).collect();
                value.mark_sensitive(&Value::Object(each));
                continue;
            }
            value.mark_sensitive(&marked);
            for (original, copy) in copies::of(type_name) {
                if let (Some(marked), Some(copy)) = (marked.get(original), value.get_mut(copy))
                    && *copy != Value::Unknown
                {
                    copy.mark_sensitive(marked);
                }
            }
        }
        Some((before, after))
    }
}

/// Reads entries on one thread.
pub struct EntryReader<'a> {
    differ: Differ<'a>,
    filters: &'a Filters,
    redactor: &'a Redactor<'a>,
}

impl<'a> EntryReader<'a> {
    pub fn new(filters: &'a Filters, redactor: &'a Redactor<'a>) -> Self {
        Self { differ: Differ::new(redactor), filters, redactor }
    }

    /// `None` for an entry that the engine's own text would not list, such as a plain no-op.
    pub fn read(&mut self, entry: &ResourceChange) -> Option<Examined> {
        let mut resource = Some(without_values(entry)).filter(builder::is_listed)?;
        let sides = &entry.change;
        let has_attributes = !matches!(resource.action, Action::NoOp | Action::Forget);
        let Some((before, after)) = sides.values(&resource.type_name) else {
            let names = if has_attributes { names_alone(sides) } else { Attributes::new() };
            let unknown =
                Value::Object(names.iter().map(|(name, _)| (name.to_string().into(), Value::Unknown)).collect());
            let whole = WholeValues { before: Value::Unknown, after: unknown, is_printed: false };
            return Some(whole.examine(Resource { attributes: names, ..resource }, self.filters, self.redactor));
        };
        let before = if resource.action == Action::Read { Value::Null } else { before };
        let whole = WholeValues { before, after, is_printed: false };
        if has_attributes {
            resource.attributes = attributes(&resource, sides, &whole, &mut self.differ);
        }
        Some(whole.examine(resource, self.filters, self.redactor))
    }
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

fn attributes(resource: &Resource, sides: &Sides, whole: &WholeValues, differ: &mut Differ) -> Attributes {
    let paths = parse(sides.replace_paths.filter(|_| resource.action == Action::Replace));
    let paths: Vec<Path> = paths.iter().flat_map(Value::items).map(Value::items).collect();
    let mut attributes = differ.attributes(&whole.before, &whole.after, &paths);
    diff::drop_blanks(&mut attributes, resource.action);
    attributes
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
