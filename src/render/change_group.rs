//! What a reviewer reads of the plans: one group for each distinct change, however many instances and stacks make it.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::RandomState;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::diff::{Diff, NamedChange, View};
use super::signature::hash_entries;
use crate::basics::prose::{count, printable, shortened};
use crate::plans::risk::RiskKind;
use crate::plans::{Action, Novelty, Plan, Resource, Text, ValueChange};

const LIST_LINE_BYTES: usize = 102;

/// What a change does, riskiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GroupKind {
    Unknown,
    Replace,
    Delete,
    Forget,
    Invoke,
    Update,
    /// A replacement that `routine` matches.
    Routine,
    Create,
    /// Only moved or imported.
    Keep,
    Outputs,
    Read,
    Drift,
}

/// What a heading says of a change beyond its action. Changes with different marks are never merged.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Marks {
    widens_access: bool,
    removes_safeguard: bool,
    pub needs_review: bool,
    /// Set only for a change that is new or different.
    novelty: Option<Novelty>,
}

/// The instances, in one stack or in several, that make the same change.
pub struct ChangeGroup<'a> {
    pub kind: GroupKind,
    pub marks: Marks,
    /// Never empty, and in the order of the plans.
    pub members: Vec<Member<'a>>,
}

/// One thing that changes in one stack.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// An index into the report's plans.
    pub stack: usize,
    item: ChangedItem<'a>,
}

#[derive(Clone, Copy)]
enum ChangedItem<'a> {
    Resource(&'a Resource),
    Outputs(&'a Plan),
    /// The address of an action, and its arguments.
    Invocation(&'a str, &'a [(Text, ValueChange)]),
}

/// Risky changes come first, then the others by kind, and otherwise the order is that of the plans.
pub fn groups(plans: &[Plan]) -> Vec<ChangeGroup<'_>> {
    let members: Vec<(GroupKind, Member)> = plans.iter().enumerate().flat_map(members).collect();
    // A random seed, so that no plan can be made to hide one change behind another.
    let seed = RandomState::default();
    let signatures: Vec<u64> = members.par_iter().map(|(_, member)| member.signature(&seed)).collect();
    let mut alike: IndexMap<(GroupKind, Marks, u64), Vec<Member>, RandomState> = IndexMap::default();
    for ((kind, member), signature) in members.into_iter().zip(signatures) {
        alike.entry((kind, member.marks(), signature)).or_default().push(member);
    }
    let mut groups: Vec<ChangeGroup> =
        alike.into_iter().map(|((kind, marks, _), members)| ChangeGroup { kind, marks, members }).collect();
    groups.sort_by_key(|group| (!group.marks.is_risky(), group.kind));
    groups
}

fn members((stack, plan): (usize, &Plan)) -> impl Iterator<Item = (GroupKind, Member<'_>)> {
    let resources = plan.resources.iter().map(|resource| {
        let kind = if resource.routine { GroupKind::Routine } else { GroupKind::of(resource.action) };
        (kind, ChangedItem::Resource(resource))
    });
    let invocations = plan.invocations.iter().enumerate().map(|(index, address)| {
        let arguments = plan.invocation_arguments.get(index).map(ValueChange::entries).unwrap_or_default();
        (GroupKind::Invoke, ChangedItem::Invocation(address, arguments))
    });
    let outputs = (!plan.outputs.is_empty()).then_some((GroupKind::Outputs, ChangedItem::Outputs(plan)));
    let drift =
        plan.sorted_drift().notable.into_iter().map(|resource| (GroupKind::Drift, ChangedItem::Resource(resource)));
    resources.chain(invocations).chain(outputs).chain(drift).map(move |(kind, item)| (kind, Member { stack, item }))
}

impl Marks {
    /// Whether the change makes something worse, or is one that the team has asked to review.
    pub fn is_risky(self) -> bool {
        self.widens_access || self.removes_safeguard || self.needs_review
    }

    /// Whether the change is new or different since the earlier plan.
    pub fn is_fresh(self) -> bool {
        self.novelty.is_some()
    }

    /// Such as ` · widens access · new since 060111e`.
    fn text(self, earlier: &str) -> String {
        let marks = [
            (self.widens_access, "widens access".to_owned()),
            (self.removes_safeguard, "removes a safeguard".to_owned()),
            (self.needs_review, "needs review".to_owned()),
            (self.novelty == Some(Novelty::New), format!("new since {earlier}")),
            (self.novelty == Some(Novelty::Different), format!("different since {earlier}")),
        ];
        marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| format!(" · {mark}")).collect()
    }
}

impl GroupKind {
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

    /// Such as `aws_vpc.main will be updated`. `earlier` names the plan that the marks compare with.
    pub fn heading(&self, earlier: &str) -> String {
        let first = self.members[0];
        let label = first.label();
        let resource = match first.item {
            ChangedItem::Resource(resource) => resource,
            ChangedItem::Outputs(_) => return "outputs will change".to_owned(),
            ChangedItem::Invocation(..) => return format!("{label} will be invoked"),
        };
        let subject = if self.is_one_address() { label } else { count(self.members.len(), "resource") };
        let predicate = match (self.kind, resource.action) {
            (GroupKind::Drift, Action::Delete) => "vanished outside Terraform",
            (GroupKind::Drift, _) => "changed outside Terraform",
            (_, Action::Create) => "will be created",
            (_, Action::Update) if resource.importing => "will be imported and updated",
            (_, Action::Update) => "will be updated",
            (_, Action::Replace) if resource.importing => "will be imported and replaced",
            (_, Action::Replace) if resource.keeps_old_object => "will be replaced, forgetting the old object",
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
        let routine = if self.kind == GroupKind::Routine { " · routine" } else { "" };
        format!("{subject} {predicate}{}{routine}{}", reason.unwrap_or_default(), self.marks.text(earlier))
    }

    /// Lines that list up to `most` of the addresses that share the change, or the stacks if it is one address in each.
    /// `room` is the most that a line may take, where the screen sets a limit.
    pub fn member_lines(&self, plans: &[Plan], most: usize, room: Option<usize>) -> Vec<String> {
        let width = room.map_or(LIST_LINE_BYTES, |room| room.min(LIST_LINE_BYTES));
        let members = &self.members[..];
        let shown = &members[..members.len().min(most)];
        if members.len() == 1 {
            return Vec::new();
        }
        let stack_name = |member: &Member| printable(&shortened(&plans[member.stack].name, 300)).into_owned();
        let mut lines = Vec::new();
        if self.is_one_address() {
            let lead = format!("in {}: ", count(members.len(), "stack"));
            fill_lines(&lead, "", shown.iter().map(stack_name), width, &mut lines);
        } else {
            for in_stack in shown.chunk_by(|a, b| a.stack == b.stack) {
                let lead = if self.only_stack().is_some() {
                    String::new()
                } else {
                    format!("in {}: ", stack_name(&in_stack[0]))
                };
                fill_lines(&lead, &lead, in_stack.iter().map(|member| member.label()), width, &mut lines);
            }
        }
        if let Some(last) = lines.last_mut().filter(|_| shown.len() < members.len()) {
            *last += &format!(" and {} more", members.len() - shown.len());
        }
        lines
    }

    /// Whether the members differ only in their stacks.
    pub fn is_one_address(&self) -> bool {
        self.members.iter().all(|member| member.same_label(self.members[0]))
    }

    /// The change's diff, with at most `limit` lines.
    pub fn diff(&self, limit: usize) -> Diff {
        let first = self.members[0];
        // The members of a group can differ in the old values of what becomes unknown.
        let is_preview = self.members.len() == 1 && first.resource().is_some_and(|it| !it.caused_by.is_empty());
        let view = match self.kind {
            GroupKind::Update if is_preview => View::Preview,
            GroupKind::Update => View::Update,
            GroupKind::Replace | GroupKind::Routine => View::Replacement,
            GroupKind::Outputs | GroupKind::Invoke => View::Outputs,
            GroupKind::Drift => View::Drift,
            _ => View::Whole,
        };
        let type_name = first.resource().map_or("", |resource| &resource.type_name);
        Diff::new(limit, self.members.len() == 1).print(type_name, first.entries(), view)
    }
}

/// Joins `names` by commas into lines of up to `width` bytes, which start with `first_lead` and then with `lead`.
fn fill_lines(
    first_lead: &str,
    lead: &str,
    names: impl Iterator<Item = String>,
    width: usize,
    lines: &mut Vec<String>,
) {
    for (index, name) in names.enumerate() {
        match lines.last_mut() {
            _ if index == 0 => lines.push(format!("{first_lead}{name}")),
            Some(line) if line.len() + ", ".len() + name.len() <= width => *line += &format!(", {name}"),
            _ => lines.push(format!("{lead}{name}")),
        }
    }
}

impl<'a> Member<'a> {
    fn entries(self) -> Vec<NamedChange<'a>> {
        match self.item {
            ChangedItem::Resource(resource) => resource.attributes.iter().map(|(name, it)| (&**name, it)).collect(),
            ChangedItem::Outputs(plan) => plan.outputs.iter().map(|(name, it)| (&**name, it)).collect(),
            ChangedItem::Invocation(_, arguments) => arguments.iter().map(|(name, it)| (&**name, it)).collect(),
        }
    }

    fn resource(self) -> Option<&'a Resource> {
        if let ChangedItem::Resource(resource) = self.item { Some(resource) } else { None }
    }

    fn marks(self) -> Marks {
        let Some(resource) = self.resource() else { return Marks::default() };
        let has = |kind| resource.risks.iter().any(|risk| risk.kind == kind);
        Marks {
            widens_access: has(RiskKind::AccessWidened),
            removes_safeguard: has(RiskKind::SafeguardRemoved),
            needs_review: resource.needs_review,
            novelty: resource.since.filter(|novelty| *novelty != Novelty::Same),
        }
    }

    /// The address, with what else tells this object from others.
    fn label(self) -> String {
        let shown = |text: &str| printable(&shortened(text, 1_000)).into_owned();
        match self.item {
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
            ChangedItem::Invocation(address, _) => shown(address),
        }
    }

    fn same_label(self, other: Self) -> bool {
        match (self.item, other.item) {
            (ChangedItem::Resource(a), ChangedItem::Resource(b)) => {
                (&a.address, &a.deposed, &a.previous_address) == (&b.address, &b.deposed, &b.previous_address)
            }
            _ => true,
        }
    }

    fn signature(self, seed: &RandomState) -> u64 {
        let mut hasher = seed.build_hasher();
        match self.item {
            ChangedItem::Resource(it) => {
                (it.action, it.importing, it.create_before_destroy, it.keeps_old_object, &it.reason).hash(&mut hasher);
            }
            ChangedItem::Outputs(_) => {}
            ChangedItem::Invocation(address, _) => address.hash(&mut hasher),
        }
        hash_entries(self.entries().into_iter(), &mut hasher);
        hasher.finish()
    }
}
