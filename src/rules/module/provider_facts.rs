//! What the rules know about one provider in one module, and what the report says of it.

use std::collections::BTreeMap;

use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::RuleId;
use crate::basics::prose::{self, code, shortened};
use crate::config::ProviderMatrix;
use crate::modules::module::Location;
use crate::modules::provider::{
    Admitted, Construct, Declared, Locked, ProviderTree, Recording, ReleaseSet, TreeMember, VersionMove,
};
use crate::report::{Limit, ProviderFloor, ProviderRange, Upgrade, UpgradeKind};

const MAX_RUNS: usize = 6;

/// One provider in one module and all that the module calls.
#[derive(Clone, Copy)]
pub struct ProviderFacts<'f> {
    pub module: &'f ModuleFacts<'f>,
    pub source: &'f str,
    pub tree: &'f ProviderTree,
}

/// How a module stands to each of its providers, and its matrix.
#[derive(PartialEq, Eq, Hash)]
pub struct ProviderViewpoint(Vec<ProviderView>, ProviderMatrix);

#[derive(PartialEq, Eq, Hash)]
struct ProviderView {
    source: String,
    admitted: Admitted,
    pickable: ReleaseSet,
    rejecting: ReleaseSet,
    locked: Option<String>,
}

impl ModuleFacts<'_> {
    /// Each provider of the module and of those that it calls.
    pub(super) fn each_provider(&self) -> impl Iterator<Item = ProviderFacts<'_>> {
        let trees = self.graph.providers.of_module(self.id).iter();
        trees.map(|(source, tree)| ProviderFacts { module: self, source, tree })
    }

    /// The provider with this source, if the module or one that it calls has to do with it.
    pub(super) fn provider(&self, source: &str) -> Option<ProviderFacts<'_>> {
        self.each_provider().find(|it| it.source == source)
    }

    /// All that decides what the provider rules find in a module that this one calls.
    pub(super) fn provider_viewpoint(&self) -> ProviderViewpoint {
        let view = |provider: ProviderFacts| ProviderView {
            source: provider.source.to_owned(),
            admitted: provider.tree.admitted.clone(),
            pickable: provider.tree.pickable,
            rejecting: provider.tree.rejecting,
            locked: provider.locked().map(|locked| locked.version.to_string()),
        };
        ProviderViewpoint(self.each_provider().map(view).collect(), self.policy.providers.clone())
    }

    /// What the code needs of each recorded provider.
    pub fn provider_ranges(&self) -> BTreeMap<String, ProviderRange> {
        self.each_provider().filter_map(|provider| Some((provider.source.to_owned(), provider.range()?))).collect()
    }

    /// Whether the module, or one that it calls, uses this provider.
    pub fn uses_provider(&self, name: &crate::modules::provider::ProviderName) -> bool {
        self.each_provider().any(|provider| name.matches(provider.source) || name.leads(provider.source))
    }

    /// The same, with the code that sets each bound.
    pub fn provider_ranges_in_full(&self) -> BTreeMap<String, ProviderRange> {
        let in_full = |provider: ProviderFacts| {
            Some((provider.source.to_owned(), ProviderRange { floors: provider.floors(), ..provider.range()? }))
        };
        self.each_provider().filter_map(in_full).collect()
    }

    /// The providers and remote modules whose version the change moves in this module's own files.
    pub fn upgrades(&self) -> Vec<Upgrade> {
        let Some(before) = self.in_base.filter(|_| self.is_edited) else { return Vec::new() };
        let upgrade = |kind, moved: VersionMove| {
            let major = moved.is_new_major();
            Upgrade { module: self.path.clone(), kind, name: moved.name, from: moved.from, to: moved.to, major }
        };
        let providers =
            VersionMove::of_providers((&before.graph.providers, before.id), (&self.graph.providers, self.id));
        let calls = VersionMove::of_calls(before.calls(), self.module().calls());
        let providers = providers.into_iter().map(|moved| upgrade(UpgradeKind::Provider, moved));
        providers.chain(calls.into_iter().map(|moved| upgrade(UpgradeKind::Module, moved))).collect()
    }
}

impl<'f> ProviderFacts<'f> {
    pub fn members(self) -> Vec<TreeMember<'f>> {
        self.module.graph.providers.members(self.module.id, self.source)
    }

    /// Whether other callers report what is wrong in `member` for this module too. See `crowd.rs`.
    pub fn is_spoken_for(self, member: TreeMember) -> bool {
        member.via.is_some_and(|child| self.module.skipped_children.contains(&child))
    }

    /// Each construct in the tree that is this module's to report, with the module that holds it, nearest first.
    pub fn constructs(self) -> impl Iterator<Item = (TreeMember<'f>, &'f Construct)> {
        let members = self.members().into_iter().filter(move |member| !self.is_spoken_for(*member));
        members.flat_map(|member| member.constructs().map(move |it| (member, it)))
    }

    /// The same, with no construct left out.
    pub fn all_constructs(self) -> impl Iterator<Item = (TreeMember<'f>, &'f Construct)> {
        self.members().into_iter().flat_map(|member| member.constructs().map(move |it| (member, it)))
    }

    /// Each constraint in the tree, with the module that holds it, nearest first.
    pub fn constraints(self) -> impl Iterator<Item = (TreeMember<'f>, &'f Declared)> {
        self.members().into_iter().flat_map(|member| member.constraints.iter().map(move |it| (member, it)))
    }

    pub fn locked(self) -> Option<&'f Locked> {
        self.module.graph.providers.lock(self.module.id).providers.get(self.source)
    }

    /// A finding at `place` in `member`. Those with the same place and `kind` are merged into the nearest module's.
    pub fn finding(
        self,
        rule: RuleId,
        (member, place): (TreeMember, &Location),
        kind: &str,
        message: String,
    ) -> ModuleFinding {
        let kind = format!("{} {kind}", self.source);
        ModuleFinding::at(self.module, rule, place, message)
            .from(member.distance)
            .via(member.via)
            .because(&kind)
            .of_kind(kind)
    }

    /// The provider's source address, as a code span.
    pub fn name(self) -> String {
        code(shortened(self.source, 200))
    }

    /// A member of the tree, to stand inside a sentence.
    pub fn member_name(self, member: TreeMember) -> String {
        match self.module.relative(&self.module.graph.nodes[member.id].dir) {
            path if path == "." => "the top-level module".to_owned(),
            path => code(path),
        }
    }

    /// What goes before the colon when the cause is in a called module.
    pub fn through(self, member: TreeMember) -> String {
        if member.distance == 0 { String::new() } else { format!(", through {}", self.member_name(member)) }
    }

    /// "`main.tf:3` sets `aws_eip.vpc`".
    pub fn cause(self, construct: &Construct) -> String {
        format!("{} {}", wording::place(self.module, &construct.location), construct.description())
    }

    /// "`versions.tf:3` requires `>= 5.0`".
    pub fn requirement(self, declared: &Declared) -> String {
        format!("{} requires {}", wording::place(self.module, &declared.location), constraint(declared))
    }

    fn range(self) -> Option<ProviderRange> {
        let recording = self.tree.recording?;
        let accepting = recording.all() - self.tree.rejecting;
        let text = |position| recording.version(position).to_string();
        let declared = self.module.graph.providers.top(self.module.id, self.source).constraints;
        Some(ProviderRange {
            minimum: accepting.oldest().map(text),
            below: accepting.oldest().and_then(|first| self.first_rejecting_after(first)).map(text),
            accepting: recording.describe(accepting),
            rejecting: recording.describe(self.tree.rejecting),
            declared: declared.iter().map(|declared| declared.text.clone()).collect(),
            locked: self.locked().map(|locked| locked.version.to_string()),
            floors: Vec::new(),
        })
    }

    fn first_rejecting_after(self, position: usize) -> Option<usize> {
        (self.tree.rejecting - ReleaseSet::before(position)).oldest()
    }

    /// The code that the releases just outside the range reject. With no range, that is the oldest and the newest.
    fn floors(self) -> Vec<ProviderFloor> {
        let Some(recording) = self.tree.recording else { return Vec::new() };
        let edges = match (recording.all() - self.tree.rejecting).oldest() {
            Some(first) => [(Limit::Needs, first.checked_sub(1)), (Limit::Removed, self.first_rejecting_after(first))],
            None => [(Limit::Never, recording.all().oldest()), (Limit::Never, recording.all().newest())],
        };
        let floor = |(limit, edge): (Limit, Option<usize>)| {
            let edge = edge?;
            let rejected = self.constructs().map(|(_, it)| it).filter(|it| it.rejecting.contains(edge));
            let construct = rejected.min_by_key(|it| (recording.all() - it.failing).len())?;
            Some(ProviderFloor {
                limit,
                failing: recording.describe(construct.failing),
                description: construct.description(),
                file: self.module.relative(&construct.location.source.path),
                line: construct.location.line(),
                excerpt: self.module.excerpt(&construct.location),
            })
        };
        edges.into_iter().filter_map(floor).collect()
    }
}

/// A constraint's text, as a code span.
pub fn constraint(declared: &Declared) -> String {
    code(shortened(&declared.text, 100))
}

/// "4.0.0 to 5.46.0 and 6.0.0".
pub fn releases(recording: &Recording, set: ReleaseSet) -> String {
    prose::list(recording.describe(set), MAX_RUNS)
}
