//! What a reviewer reads of the plans: one entry for each distinct change, however many instances and stacks make it.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use rayon::prelude::*;

use super::diff::{Diff, View};
use crate::plan::{Action, Edit, Plan, Resource, Shape, ValueChange};
use crate::prose::{count, printable, shortened};

const LIST_LINE_BYTES: usize = 100;

/// Riskiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Unknown,
    Replace,
    Delete,
    Forget,
    Invoke,
    Update,
    Create,
    /// Only moved or imported.
    Keep,
    Outputs,
    Read,
    Drift,
}

pub struct ChangeGroup<'a> {
    pub kind: Kind,
    /// Never empty, and in the order of the plans.
    pub members: Vec<Member<'a>>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// An index into the report's plans.
    pub stack: usize,
    subject: ChangedItem<'a>,
}

#[derive(Clone, Copy)]
enum ChangedItem<'a> {
    Resource(&'a Resource),
    Outputs(&'a Plan),
    Invocation(&'a str),
}

/// Riskiest first, and otherwise in the order of the plans.
pub fn entries(plans: &[Plan]) -> Vec<ChangeGroup<'_>> {
    let members: Vec<(Kind, Member)> = plans.iter().enumerate().flat_map(members).collect();
    // A random seed, so that no plan can be made to hide one change behind another.
    let seed = RandomState::default();
    let signatures: Vec<u64> =
        members.par_iter().with_min_len(256).map(|(_, member)| member.signature(&seed)).collect();
    let mut entries: Vec<ChangeGroup> = Vec::new();
    let mut places: HashMap<(Kind, u64), usize> = HashMap::default();
    for ((kind, member), signature) in members.into_iter().zip(signatures) {
        let place = *places.entry((kind, signature)).or_insert_with(|| {
            entries.push(ChangeGroup { kind, members: Vec::new() });
            entries.len() - 1
        });
        entries[place].members.push(member);
    }
    entries.sort_by_key(|entry| entry.kind);
    entries
}

fn members((stack, plan): (usize, &Plan)) -> impl Iterator<Item = (Kind, Member<'_>)> {
    let resources = plan.resources.iter().map(|resource| (Kind::of(resource.action), ChangedItem::Resource(resource)));
    let invocations = plan.invocations.iter().map(|address| (Kind::Invoke, ChangedItem::Invocation(address)));
    let outputs = (!plan.outputs.is_empty()).then_some((Kind::Outputs, ChangedItem::Outputs(plan)));
    let drift = plan.drift.iter().map(|resource| (Kind::Drift, ChangedItem::Resource(resource)));
    resources
        .chain(invocations)
        .chain(outputs)
        .chain(drift)
        .map(move |(kind, subject)| (kind, Member { stack, subject }))
}

impl Kind {
    pub fn of(action: Action) -> Self {
        match action {
            Action::Create => Self::Create,
            Action::Update => Self::Update,
            Action::Replace => Self::Replace,
            Action::Delete => Self::Delete,
            Action::Read => Self::Read,
            Action::Forget => Self::Forget,
            Action::NoOp => Self::Keep,
            Action::Unknown => Self::Unknown,
        }
    }

    pub fn is_loss(self) -> bool {
        self <= Self::Forget
    }
}

impl ChangeGroup<'_> {
    /// The stack of every member, if they have only one.
    pub fn only_stack(&self) -> Option<usize> {
        let (first, last) = (self.members.first()?, self.members.last()?);
        (first.stack == last.stack).then_some(first.stack)
    }

    /// Such as `aws_vpc.main will be updated`.
    pub fn heading(&self) -> String {
        let first = self.members[0];
        let label = first.label();
        let resource = match first.subject {
            ChangedItem::Resource(resource) => resource,
            ChangedItem::Outputs(_) => return "outputs will change".to_owned(),
            ChangedItem::Invocation(_) => return format!("{label} will be invoked"),
        };
        let subject = if self.is_one_address() { label } else { count(self.members.len(), "resource") };
        let predicate = match (self.kind, resource.action) {
            (Kind::Drift, Action::Delete) => "vanished outside Terraform",
            (Kind::Drift, _) => "changed outside Terraform",
            (_, Action::Create) => "will be created",
            (_, Action::Update) if resource.importing => "will be imported and updated",
            (_, Action::Update) => "will be updated",
            (_, Action::Replace) if resource.importing => "will be imported and replaced",
            (_, Action::Replace) if resource.create_before_destroy => "will be replaced, creating the new object first",
            (_, Action::Replace) => "will be replaced",
            (_, Action::Delete) => "will be destroyed",
            (_, Action::Read) => "will be read during apply",
            (_, Action::Forget) => "will be forgotten, not destroyed",
            (_, Action::NoOp) if resource.importing => "will be imported",
            (_, Action::NoOp) => "will be moved",
            (_, Action::Unknown) => "will take an unknown action",
        };
        let reason = resource.reason.as_ref().map(|reason| format!(" ({})", printable(&shortened(reason, 200))));
        format!("{subject} {predicate}{}", reason.unwrap_or_default())
    }

    /// Lines that list up to `most` of the addresses that share the entry, or the stacks if it is one address in each.
    pub fn member_lines(&self, plans: &[Plan], most: usize) -> impl Iterator<Item = String> {
        let members = if self.members.len() > 1 { &self.members[..] } else { &[] };
        let (names_stacks, names_addresses) = (self.only_stack().is_none(), !self.is_one_address());
        let stack_name = move |member: &Member| printable(&shortened(&plans[member.stack].name, 300)).into_owned();
        let shown = members.len().min(most);
        let mut next = 0;
        std::iter::from_fn(move || {
            let first = members[..shown].get(next)?;
            let mut line = match (names_addresses, names_stacks) {
                (true, true) => format!("in {}: ", stack_name(first)),
                (false, _) if next == 0 => format!("in {}: ", count(members.len(), "stack")),
                _ => String::new(),
            };
            for (index, member) in members[next..shown].iter().enumerate() {
                let name = if names_addresses { member.label() } else { stack_name(member) };
                if index > 0
                    && (line.len() + name.len() > LIST_LINE_BYTES || (names_addresses && member.stack != first.stack))
                {
                    return Some(line);
                }
                line += &format!("{}{name}", if index > 0 { ", " } else { "" });
                next += 1;
            }
            Some(if shown < members.len() { format!("{line} and {} more", members.len() - shown) } else { line })
        })
    }

    fn is_one_address(&self) -> bool {
        self.members.iter().all(|member| member.same_label(self.members[0]))
    }

    pub fn diff(&self, limit: usize) -> Diff {
        let diff = Diff::new(limit, self.members.len() == 1);
        match self.members[0].subject {
            ChangedItem::Resource(resource) => {
                let view = if resource.action == Action::Update { View::Update } else { View::Whole };
                diff.print(resource.attributes.iter().map(|(name, change)| (&**name, change)), view)
            }
            ChangedItem::Outputs(plan) => {
                diff.print(plan.outputs.iter().map(|(name, change)| (&**name, change)), View::Outputs)
            }
            ChangedItem::Invocation(_) => diff,
        }
    }
}

impl Member<'_> {
    /// The address, with what else tells this object from others.
    fn label(self) -> String {
        let shown = |text: &str| printable(&shortened(text, 1_000)).into_owned();
        match self.subject {
            ChangedItem::Resource(resource) => {
                let deposed = resource.deposed.as_ref().map(|key| format!(" (deposed object {})", shown(key)));
                let moved = resource.previous_address.as_ref().map(|from| format!(" (from {})", shown(from.as_str())));
                format!(
                    "{}{}{}",
                    shown(resource.address.as_str()),
                    deposed.unwrap_or_default(),
                    moved.unwrap_or_default()
                )
            }
            ChangedItem::Outputs(_) => "outputs".to_owned(),
            ChangedItem::Invocation(address) => shown(address),
        }
    }

    fn same_label(self, other: Self) -> bool {
        match (self.subject, other.subject) {
            (ChangedItem::Resource(a), ChangedItem::Resource(b)) => {
                (&a.address, &a.deposed, &a.previous_address) == (&b.address, &b.deposed, &b.previous_address)
            }
            _ => true,
        }
    }

    fn signature(self, seed: &RandomState) -> u64 {
        let mut hasher = seed.build_hasher();
        match self.subject {
            ChangedItem::Resource(resource) => {
                (resource.action, resource.importing, resource.create_before_destroy, &resource.reason)
                    .hash(&mut hasher);
                hash_entries(resource.attributes.iter().map(|(name, change)| (&**name, change)), &mut hasher);
            }
            ChangedItem::Outputs(plan) => {
                hash_entries(plan.outputs.iter().map(|(name, change)| (&**name, change)), &mut hasher)
            }
            ChangedItem::Invocation(address) => address.hash(&mut hasher),
        }
        hasher.finish()
    }
}

fn hash_entries<'a>(entries: impl Iterator<Item = (&'a str, &'a ValueChange)>, hasher: &mut impl Hasher) {
    for (name, change) in entries.filter(|(_, change)| change.edit != Edit::NoOp) {
        name.hash(hasher);
        hash_change(change, hasher);
    }
    hasher.write_u8(0);
}

/// Leaves out what a shared entry does not print: context, and the old value of what is known after apply.
fn hash_change(change: &ValueChange, hasher: &mut impl Hasher) {
    (change.edit, change.forces_replacement, std::mem::discriminant(&change.shape)).hash(hasher);
    match &change.shape {
        Shape::Scalar { before, after } => (before, after).hash(hasher),
        Shape::Object { entries, .. } => hash_entries(entries.iter().map(|(name, entry)| (&**name, entry)), hasher),
        Shape::List(items) | Shape::Lines(items) => hash_entries(items.iter().map(|item| ("", item)), hasher),
        Shape::Json(inner) => hash_entries(std::iter::once(("", &**inner)), hasher),
        Shape::Base64(text) => hash_change(&text.decoded, hasher),
        Shape::Retyped(pair) => hash_entries(pair.iter().map(|side| ("", side)), hasher),
        Shape::Unknown { .. } | Shape::Sensitive | Shape::Hidden | Shape::Skipped(_) => {}
    }
}
