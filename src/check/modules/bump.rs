//! Gives each changed module its bump: what `interface/` finds, and the floors that the change raises.

use std::cmp::Reverse;

use foldhash::HashSet;

use crate::basics::file::Boundary;
use crate::basics::prose;
use crate::basics::version::{Engine, Release};
use crate::modules::compat::{AnalysedModule, Analyses, Cause, CauseKind, Compatibility, Link, Role, Versions};
use crate::modules::interface::{Bump, BumpReason, ChangeKind, Interface, ModuleChange, Tree, TreeComparison};
use crate::modules::module::{FileName, Files, Location, ModuleId, holds_examples};
use crate::modules::provider::{Admitted, ProviderTree, TreeMember};
use crate::report::InterfaceChange;
use crate::rules::module::ModuleFacts;

/// A module in a folder with such a name tests or wraps another, and like an example is not what that one is there for.
const NO_REAL_CALLERS: [&str; 4] = ["test", "tests", "fixtures", "wrappers"];

/// Fills in `change` for the modules that have been compared with their base. `subject` is the one that `compat` asks about.
pub fn assign(modules: &mut [ModuleFacts], subject: Option<ModuleId>, boundary: &Boundary) {
    let is_library =
        |facts: &&ModuleFacts| subject == Some(facts.id) || !facts.is_root && !is_aside(facts, facts.module());
    let libraries: HashSet<ModuleId> = modules.iter().filter(is_library).map(|facts| facts.id).collect();
    let internal: Vec<&ModuleFacts> = modules.iter().filter(|facts| is_internal(facts, &libraries, boundary)).collect();
    let edited_internal: HashSet<ModuleId> =
        internal.iter().filter(|facts| is_edited(facts)).map(|facts| facts.id).collect();
    let internal: HashSet<ModuleId> = internal.iter().map(|facts| facts.id).collect();
    let is_new = |facts: &ModuleFacts| facts.base.is_some() && facts.in_base.is_none();
    for facts in modules.iter_mut().filter(|facts| is_new(facts) && !internal.contains(&facts.id)) {
        facts.change = added(facts);
    }
    let mut graphs = modules.iter().filter_map(|facts| Some((facts.in_base?.graph, facts.graph)));
    let Some((old_graph, new_graph)) = graphs.next() else { return };
    let (old_tree, new_tree) = (Tree::of(old_graph, interface), Tree::of(new_graph, interface));
    let mut comparison = TreeComparison::new(&old_tree, &new_tree);
    for facts in modules.iter_mut().filter(|facts| !internal.contains(&facts.id)) {
        // An internal module is released as a part of those that call it.
        let parts = facts.graph.closure([facts.id], |edge| !edge.from_test && internal.contains(&edge.to));
        let is_edited = is_edited(facts) || parts.iter().any(|id| edited_internal.contains(id));
        let Some(old) = facts.in_base.filter(|_| is_edited || facts.is_affected) else { continue };
        let Some(mut changes) = comparison.changes(old.id, facts.id) else { continue };
        if facts.is_root && subject != Some(facts.id) {
            // A root has one line of states, which its team has taken through the base.
            changes.retain(|change| change.kind != ChangeKind::MoveDropped);
        }
        changes.extend(engine_floors(facts, old));
        changes.extend(provider_floors(facts, old));
        for change in &mut changes {
            change.is_followed_by_units = is_followed_by_units(facts, change);
        }
        changes.sort_by_key(|change| Reverse(change.bump));
        let bump = changes.first().map_or(Bump::Patch, |change| change.bump);
        let is_subject = subject == Some(facts.id);
        // A child has a bump of its own, so a module whose files are as they were gets one only for a break.
        if is_edited || is_subject || bump == Bump::Major {
            facts.change = Some(ModuleChange { bump, changes, has_outside_callers: is_subject || is_reusable(facts) });
        }
    }
}

/// The reasons for the module's bump, as the report holds them.
pub fn reasons(facts: &ModuleFacts) -> Vec<InterfaceChange> {
    let reason = |change: &BumpReason| InterfaceChange {
        kind: change.kind,
        bump: change.bump,
        name: change.name.clone(),
        description: change.description.clone(),
        file: facts.relative(&change.place.source.path),
        line: change.place.line(),
        in_base: change.is_in_base,
    };
    facts.change.iter().flat_map(|all| &all.changes).map(reason).collect()
}

fn interface(analyses: &Analyses) -> &Interface {
    &analyses.interface
}

fn added(facts: &ModuleFacts) -> Option<ModuleChange> {
    let place = facts.node().outline.head.as_ref().filter(|_| facts.is_edited)?;
    let change = BumpReason::new(Bump::Minor, ChangeKind::ModuleAdded, &facts.path, place, "is new".to_owned());
    Some(ModuleChange { bump: Bump::Minor, changes: vec![change], has_outside_callers: false })
}

/// By the registry's convention, a nested module with no README is not for outside callers. That is believed only
/// where libraries alone call it, and not if the change removes its README.
fn is_internal(facts: &ModuleFacts, libraries: &HashSet<ModuleId>, boundary: &Boundary) -> bool {
    let (Some(base), dir) = (facts.base, &facts.node().dir) else { return false };
    let callers: Vec<Link> = facts.module().callers().collect();
    let is_nested = facts.path.split('/').any(|name| name == "modules")
        || callers.iter().any(|link| dir.starts_with(&link.caller.node().dir));
    let has_readme = || {
        Files::before(boundary, base)
            .names(dir)
            .iter()
            .any(|name| name.to_lowercase().split('.').next() == Some("readme"))
    };
    is_nested
        && !facts.is_root
        && !callers.is_empty()
        && callers.iter().all(|link| libraries.contains(&link.caller.id))
        && !has_readme()
}

fn is_edited(facts: &ModuleFacts) -> bool {
    facts.is_edited || reads_changed_file(facts)
}

/// Whether the change edits a script, a policy or another file that the module's code names.
fn reads_changed_file(facts: &ModuleFacts) -> bool {
    let Some(base) = facts.base else { return false };
    let node = facts.node();
    // A path that is known only as far as the module's folder would take in its README and examples.
    let mut paths = node.paths_read(&node.dir).filter(|path| !node.dir.starts_with(path));
    paths.any(|path| base.files.range(path.clone()..).next().is_some_and(|(changed, _)| changed.starts_with(&path)))
}

/// Whether the module is no root, and has no caller in the repository that `call-mismatch` speaks for.
fn is_reusable(facts: &ModuleFacts) -> bool {
    let is_real_caller = |link: Link| {
        // A Terragrunt unit has no `module` block, so `call-mismatch` does not check its inputs.
        let is_checked = link.caller.interface().calls.contains_key(&link.call.name);
        is_checked && !link.is_remote && !is_aside(facts, link.caller)
    };
    !facts.is_root && !is_aside(facts, facts.module()) && !facts.module().callers().any(is_real_caller)
}

/// Whether units run the module, and all of them pass an input that it now requires, or none one that it removes.
fn is_followed_by_units(facts: &ModuleFacts, change: &BumpReason) -> bool {
    let must_pass = match change.kind {
        ChangeKind::InputRequired => true,
        ChangeKind::InputRemoved => false,
        _ => return false,
    };
    let Some(input) = change.name.strip_prefix("var.") else { return false };
    let is_unit = |link: &Link| link.call.overlay.is_some() && !is_aside(facts, link.caller);
    let mut units = facts.module().callers().filter(is_unit).peekable();
    units.peek().is_some() && units.all(|link| link.call.arguments.iter().any(|name| name == input) == must_pass)
}

/// Whether `module` is there to show, test or wrap another.
fn is_aside(facts: &ModuleFacts, module: AnalysedModule) -> bool {
    let path = facts.relative(&module.node().dir);
    let is_test_environment = module.node().outline.looks_like_root && path.ends_with("/test");
    !is_test_environment && path.split('/').any(|name| holds_examples(name) || NO_REAL_CALLERS.contains(&name))
}

/// One change for each piece of code that raises the oldest release which callers can use.
fn engine_floors(facts: &ModuleFacts, old: AnalysedModule) -> Vec<BumpReason> {
    let (before, after) = (old.graph.for_callers(old.id), facts.graph.for_callers(facts.id));
    let mut raised: Vec<(&Cause, Vec<String>, Engine)> = Vec::new();
    for engine in promised_engines(facts, before) {
        let Some((lost, phrase)) = raised_floor(before, after, engine) else { continue };
        let excluding = |compatibility: &Compatibility| compatibility.supported().complement();
        let mut traces = facts.graph.trace(facts.id, Role::Either, &Versions::from_iter([lost]), excluding);
        traces.retain(|trace| matches!(trace.cause.reason, CauseKind::Constraint(..) | CauseKind::Feature(..)));
        if sees_more_calls(facts, old) {
            let local = facts.graph.local_closure([facts.id], |edge| !edge.from_test);
            traces.retain(|trace| trace.chain.last().is_none_or(|owner| local.contains(owner)));
        }
        let constraint = traces.iter().find(|trace| matches!(trace.cause.reason, CauseKind::Constraint(..)));
        let Some(cause) = constraint.or(traces.first()).map(|trace| trace.cause) else { continue };
        // A module that declares nothing has promised no floor for its code to keep.
        if constraint.is_none() && before.admitted() == Versions::all() {
            continue;
        }
        match raised.iter_mut().find(|(other, ..)| std::ptr::eq(*other, cause)) {
            Some((_, phrases, _)) => phrases.push(phrase),
            None => raised.push((cause, vec![phrase], engine)),
        }
    }
    let change = |(cause, phrases, engine): (&Cause, Vec<String>, Engine)| {
        let description = format!("{}, as the code {}", prose::list(phrases, 2), cause.description());
        BumpReason::new(Bump::Major, ChangeKind::EngineFloorRaised, engine.id(), &cause.place, description)
    };
    raised.into_iter().map(change).collect()
}

/// The engines of the matrix. Without one, OpenTofu counts only for a module that is written for it, so that a
/// team on Terraform is not told of a break by a feature that OpenTofu gained later.
fn promised_engines(facts: &ModuleFacts, before: &Compatibility) -> Vec<Engine> {
    let mut names = facts.node().outline.files.iter().filter_map(|path| FileName::of(path));
    let is_for_tofu = before.supported().oldest(Engine::Terraform).is_none() || names.any(|name| name.is_tofu);
    if facts.policy.matrix.is_empty() && !is_for_tofu { vec![Engine::Terraform] } else { facts.engines().collect() }
}

/// The newest release below the new floor that the base supported, and a clause that says so.
fn raised_floor(before: &Compatibility, after: &Compatibility, engine: Engine) -> Option<(Release, String)> {
    let (was, is) = (before.supported(), after.supported());
    // Code that no release runs has a fault, and not a floor.
    if is.is_empty() {
        return None;
    }
    let floor = is.oldest(engine);
    let lost = was.and(&Versions::between(engine, None, floor)).listed().next_back()?;
    let phrase = match floor {
        Some(floor) => {
            format!("raises its {engine} floor from {} to {}", was.oldest(engine)?.version(), floor.version())
        }
        None => format!("no longer runs on {engine}"),
    };
    Some((lost, phrase))
}

/// One change for each provider that the base used too, and whose oldest usable release is now a later one.
fn provider_floors(facts: &ModuleFacts, old: AnalysedModule) -> Vec<BumpReason> {
    let old_trees = old.graph.providers.of_module(old.id);
    let trees = facts.graph.providers.of_module(facts.id).iter();
    let floor = |(source, after): (&String, &ProviderTree)| {
        let before = old_trees.get(source).filter(|before| !before.is_unclear && !after.is_unclear)?;
        let mut members = facts.graph.providers.members(facts.id, source);
        members.retain(|member| !member.is_remote || !sees_more_calls(facts, old));
        let (place, description) =
            by_constraint(source, before, after, &members).or_else(|| by_code(source, before, after, &members))?;
        Some(BumpReason::new(Bump::Major, ChangeKind::ProviderFloorRaised, source, place, description))
    };
    trees.filter_map(floor).collect()
}

/// The constraint that raises a provider's floor. One that only shuts out what the old code failed on raises none.
fn by_constraint<'a>(
    source: &str,
    before: &ProviderTree,
    after: &ProviderTree,
    members: &[TreeMember<'a>],
) -> Option<(&'a Location, String)> {
    let (from, to) = (before.admitted.floor(), after.admitted.floor());
    let shut_out = before.recording.map(|recording| recording.admitted_by(&Admitted::between(from, to)));
    if to <= from || shut_out.is_some_and(|releases| !releases.is_empty() && (releases - before.rejecting).is_empty()) {
        return None;
    }
    let mut constraints = members.iter().flat_map(|member| member.constraints);
    let raising = constraints.find(|it| it.admitted.as_ref().is_some_and(|admitted| admitted.floor() == to))?;
    let old_floor = if from == Admitted::default().floor() { String::new() } else { format!(" from {from}") };
    Some((&raising.location, format!("raises its floor for the provider {}{old_floor} to {to}", prose::code(source))))
}

/// The code that fails on the oldest recorded release which the base both admitted and ran on.
fn by_code<'a>(
    source: &str,
    before: &ProviderTree,
    after: &ProviderTree,
    members: &[TreeMember<'a>],
) -> Option<(&'a Location, String)> {
    let recording = before.recording.filter(|_| before.has_constraint)?;
    let oldest = |tree: &ProviderTree| (recording.admitted_by(&tree.admitted) - tree.rejecting).oldest();
    let (was, is) = (oldest(before)?, oldest(after)?);
    let mut constructs = members.iter().flat_map(|member| member.constructs());
    let cause = constructs.find(|construct| is > was && construct.rejecting.contains(was))?;
    let (provider, lost) = (prose::code(source), recording.version(was));
    Some((&cause.location, format!("no longer works with {provider} {lost}, as the code {}", cause.description())))
}

/// Whether a remote call is followed now that was not in the base. What it needs may then not be new.
fn sees_more_calls(facts: &ModuleFacts, old: AnalysedModule) -> bool {
    !old.graph.unchecked(old.id).keys().all(|call| facts.graph.unchecked(facts.id).contains_key(call))
}
