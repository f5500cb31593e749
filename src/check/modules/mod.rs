//! The module half of the pipeline: it finds the modules, loads their graph, and has the rules judge each one.
//!
//! What the rules know of a module is its `ModuleFacts`. This file gathers them, `comparison.rs` adds what the base
//! shows, `bump.rs` what a change means for callers, and `summary.rs` turns them into the report's entries.

mod bump;
mod comparison;
mod sight;
mod summary;
pub mod upgrade;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use foldhash::HashSet;
use rayon::prelude::*;

use super::Context;
use crate::basics::file;
use crate::basics::finding::Finding;
use crate::basics::version::Release;
use crate::config::Policies;
use crate::modules::compat::{AnalysedGraph, Cause, CauseKind, Compatibility, Feature, Role, Versions};
use crate::modules::module::{self, Files, ModuleId, Pins, Remote};
use crate::report::{self, Support};
use crate::rules::module::{self as rules, ModuleFacts};
use comparison::BaseComparison;

/// Where the modules of a run come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ModuleSelection {
    /// Every module under the checked folder.
    #[default]
    Tree,
    /// The module at the checked folder, and those that it calls. What real engines said of it replaces the inference.
    Module(Vec<report::Verification>),
    /// The reports among the plans, because the checkout is not the change's.
    Reports,
    /// Only plans are checked.
    None,
}

/// The status that each real engine gave a module, with the engine's first error.
type EngineResults = BTreeMap<Release, (Support, String)>;

/// What a run found out about its modules. Findings are at their configured severity.
#[derive(Debug, Default)]
pub struct Modules {
    pub modules: Vec<report::Module>,
    pub findings: Vec<Finding>,
    pub out_of_scope: Vec<Finding>,
    pub upgrades: Vec<report::Upgrade>,
    /// The stacks whose folder the change removes.
    pub removed_stacks: Vec<String>,
    /// Those of them whose code is still there, with another state.
    pub stacks_with_other_state: Vec<String>,
    /// What real engines said under `compat --verify`.
    pub verified: Vec<report::Verification>,
}

/// `planned` holds the absolute folders that have a plan, which makes their modules roots.
pub fn check(policies: &Policies, context: &Context, planned: &[PathBuf]) -> Result<Modules> {
    let fetch = context.fetcher.as_ref().map(|fetcher| |calls: &[(&str, Option<&str>)]| fetcher.fetch_all(calls));
    let remote = fetch.as_ref().map(|fetch| fetch as Remote);
    match &context.modules {
        ModuleSelection::Tree => {
            let mut modules = tree(policies, context, remote, planned);
            for stack in crate::stacks::gone(policies, &context.base) {
                modules.findings.extend(crate::rules::removed_stack::judge(&stack, policies));
                modules.stacks_with_other_state.extend(stack.other_state.map(|_| stack.name.clone()));
                modules.removed_stacks.extend(stack.is_removed().then_some(stack.name));
            }
            Ok(modules)
        }
        ModuleSelection::Module(verdicts) => single(policies, context, remote, verdicts),
        ModuleSelection::Reports | ModuleSelection::None => Ok(Modules::default()),
    }
}

/// The module in `dir`, which gets the first id, and those that it calls, with no analysis.
pub fn load_graph(dir: &Path, boundary: &file::Boundary) -> Result<module::Graph> {
    Ok(module::Graph::load(Files::head(boundary), &[dir.to_owned()]))
}

/// The modules in `dirs` and those that they call. Only the code can say which schemas are to be fetched, so it is read
/// again if there were any.
fn analyse(policies: &Policies, context: &Context, remote: Option<Remote>, dirs: &[PathBuf]) -> AnalysedGraph {
    let load = || AnalysedGraph::load(Files::head(&policies.settings.boundary), remote, dirs, &|_| None);
    let graph = load();
    let entries = |id: ModuleId, source: &str| {
        let policy = policies.of(&file::relative(&graph.nodes[id].dir, &policies.settings.dir));
        policy.providers.entries_for(source).cloned().collect()
    };
    let schemas = context.fetcher.as_ref().and_then(|fetcher| fetcher.schemas.as_ref());
    if schemas.is_some_and(|schemas| schemas.complete(&graph.providers, 0..dirs.len(), entries)) {
        load()
    } else {
        graph
    }
}

/// The graph of every module under the checked folder and of those in `planned`, with the ids of those that are checked.
fn discover(
    policies: &Policies,
    context: &Context,
    remote: Option<Remote>,
    planned: &HashSet<PathBuf>,
) -> (AnalysedGraph, Vec<ModuleId>) {
    rayon::spawn(Feature::read_table);
    let is_excluded = |dir: &Path| policies.settings.excludes(&file::relative(dir, &policies.settings.dir));
    let mut found = module::discover(&policies.settings.dir, is_excluded);
    // A stack may be named like a folder that discovery skips, as `envs/test` is.
    found.extend(planned.iter().filter(|dir| dir.starts_with(&policies.settings.dir) && dir.is_dir()).cloned());
    found.sort();
    found.dedup();
    let graph = analyse(policies, context, remote, &found);
    let mut ids = graph.local_closure(0..found.len(), |edge| !edge.from_test);
    let included: HashSet<&Path> =
        graph.nodes.iter().flat_map(|node| &node.outline.includes).map(PathBuf::as_path).collect();
    ids.retain(|id| {
        let node = &graph.nodes[*id];
        let Some(head) = &node.outline.head else { return false };
        // A Terragrunt file that units include is their shared settings, and no unit itself.
        let is_shared_settings = !node.outline.has_own_code && included.contains(head.source.path.as_path());
        !is_shared_settings && node.dir.starts_with(&policies.settings.dir) && !is_excluded(&node.dir)
    });
    (graph, ids)
}

fn tree(policies: &Policies, context: &Context, remote: Option<Remote>, planned: &[PathBuf]) -> Modules {
    let files = Files::head(&policies.settings.boundary);
    let planned: HashSet<PathBuf> = planned.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let (graph, ids) = discover(policies, context, remote, &planned);
    let comparison = BaseComparison::of(policies, context, &graph, remote);
    let (pins, mut modules) = rayon::join(
        || Pins::read(files, &policies.settings.dir, ids.iter().map(|id| graph.nodes[*id].dir.as_path())),
        || gather(policies, &graph, &ids, &planned),
    );
    assign_pins(&mut modules, &pins);
    if let Some(comparison) = &comparison {
        modules.par_iter_mut().for_each(|facts| comparison.apply(facts));
        bump::assign(&mut modules, None, &policies.settings.boundary);
    }
    warn_of_unused_providers(policies, &modules);
    let judgement = rules::judge(&mut modules);
    let upgrades = modules.iter().flat_map(ModuleFacts::upgrades).collect();
    let summaries = modules.par_iter().map(summary::of).collect();
    Modules {
        modules: summaries,
        findings: judgement.findings,
        out_of_scope: judgement.out_of_scope,
        upgrades,
        ..Modules::default()
    }
}

/// The children are listed, but count only through the module that was asked about.
fn single(
    policies: &Policies,
    context: &Context,
    remote: Option<Remote>,
    verified: &[report::Verification],
) -> Result<Modules> {
    const TOP: ModuleId = 0;
    let files = Files::head(&policies.settings.boundary);
    let mut graph = analyse(policies, context, remote, std::slice::from_ref(&policies.settings.dir));
    ensure!(graph.nodes[TOP].outline.head.is_some(), "the folder holds no module: it has no .tf or .tofu file");
    let verified = sight::weigh_passes(verified, &graph, TOP);
    let result =
        |it: &report::Verification| Some((it.release, (it.outcome.support()?, it.error.clone().unwrap_or_default())));
    let verdicts: &EngineResults = &verified.iter().filter_map(result).collect();
    // An engine that is run in the folder takes the module as its root. Only a unit that it cannot run needs Terragrunt.
    let outline = &graph.nodes[TOP].outline;
    let role = if outline.has_own_code && !outline.has_source() { Role::Root } else { Role::Unit };
    let compatibility = overrule(&mut graph, TOP, role, verdicts);
    let pins = Pins::read(files, &policies.settings.dir, std::iter::once(policies.settings.dir.as_path()));
    let comparison = BaseComparison::of(policies, context, &graph, remote);
    let mut modules = gather(policies, &graph, &graph.local_closure([TOP], |_| true), &HashSet::default());
    modules.sort_by_key(|facts| facts.id != TOP);
    let top = &mut modules[..1];
    top[0].role = role;
    top[0].compatibility = compatibility;
    top[0].is_called = false;
    assign_pins(top, &pins);
    if let Some(comparison) = &comparison {
        for facts in &mut modules {
            comparison.apply(facts);
            facts.in_scope = true;
        }
        bump::assign(&mut modules, Some(TOP), &policies.settings.boundary);
    }
    let (top, children) = modules.split_at_mut(1);
    let upgrades = top.iter().chain(&*children).flat_map(ModuleFacts::upgrades).collect();
    let modules = top.iter().map(summary::in_full).chain(children.iter().map(summary::of)).collect();
    warn_of_unused_providers(policies, top);
    Ok(Modules { modules, findings: rules::judge(top).findings, upgrades, verified, ..Modules::default() })
}

/// The facts of each module, in the order of their paths, as they are without pins or a base.
fn gather<'a>(
    policies: &'a Policies<'a>,
    graph: &'a AnalysedGraph,
    ids: &[ModuleId],
    planned: &HashSet<PathBuf>,
) -> Vec<ModuleFacts<'a>> {
    let example_folders = graph.nodes.iter().flat_map(|node| node.dir.ancestors());
    let is_for_examples =
        |dir: &&Path| dir.file_name().is_some_and(|name| module::holds_examples(&name.to_string_lossy()));
    let with_examples: HashSet<&Path> = example_folders.filter(is_for_examples).filter_map(Path::parent).collect();
    let facts = |&id: &ModuleId| {
        let node = &graph.nodes[id];
        let path = file::relative(&node.dir, &policies.settings.dir);
        let is_planned = planned.contains(&node.dir);
        let is_example = !is_planned && path.split('/').any(module::holds_examples);
        let is_called = graph.module(id).callers().any(|link| link.call.overlay.is_none());
        // Some libraries configure a provider, so that makes no root of a module that is called or has examples.
        let is_library = !is_planned && (is_called || with_examples.contains(node.dir.as_path()));
        let acts_as_root =
            node.outline.keeps_state || node.outline.is_unit || node.outline.looks_like_root && !is_library;
        let is_root = acts_as_root || is_example || is_planned;
        // An example's own modules are children all the same.
        let role = match (is_called, is_root) {
            (true, _) if !acts_as_root => Role::Child,
            _ if node.outline.is_unit => Role::Unit,
            (_, true) => Role::Root,
            _ => Role::Either,
        };
        ModuleFacts {
            graph,
            dir: &policies.settings.dir,
            id,
            is_root,
            is_example,
            is_called,
            role,
            policy: policies.of(&path),
            path,
            compatibility: graph.compatibility(id, role),
            before: None,
            in_base: None,
            is_edited: false,
            is_affected: false,
            change: None,
            base: None,
            in_scope: true,
            pins: Vec::new(),
            skipped_children: Vec::new(),
            has_error: false,
        }
    };
    let mut modules: Vec<ModuleFacts> = ids.par_iter().map(facts).collect();
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    modules
}

fn assign_pins<'a>(modules: &mut [ModuleFacts<'a>], pins: &'a Pins) {
    for facts in modules.iter_mut() {
        facts.pins = pins.of(&facts.node().dir);
    }
    // A job that does not say where it works is wrong only if it suits none of the modules that it is likely for.
    let likelihood = |facts: &ModuleFacts| (facts.path == ".", facts.is_root);
    let likeliest = modules.iter().map(likelihood).max();
    for pin in pins.unplaced() {
        let suits = |facts: &ModuleFacts| pin.releases.iter().any(|release| facts.compatibility.supports(*release));
        if !modules.iter().any(|facts| Some(likelihood(facts)) == likeliest && suits(facts)) {
            for facts in modules.iter_mut().filter(|facts| Some(likelihood(facts)) == likeliest) {
                facts.pins.push(pin);
            }
        }
    }
}

/// The module's compatibility as a root, with what real engines said in place of the inference where the two differ.
fn overrule(graph: &mut AnalysedGraph, id: ModuleId, role: Role, verdicts: &EngineResults) -> Compatibility {
    let inferred = graph.compatibility(id, role);
    let differing = verdicts.iter().filter(|(release, (support, _))| match summary::support(&inferred, **release) {
        // An engine that has both reasons names only one.
        Support::Refused => *support == Support::Supported,
        other => other != *support,
    });
    let mut by_error: BTreeMap<&(Support, String), Vec<Release>> = BTreeMap::new();
    for (release, verdict) in differing {
        by_error.entry(verdict).or_default().push(*release);
    }
    let overruled: Versions = by_error.values().flatten().copied().collect();
    let mut parts = vec![inferred.within(&overruled.complement())];
    for ((support, error), releases) in by_error {
        let releases: Versions = releases.into_iter().collect();
        let compatibility = match support {
            Support::Supported | Support::Unknown => continue,
            Support::Refused => Compatibility { refused: releases, ..Compatibility::default() },
            Support::Broken => {
                Compatibility { failing: releases.clone(), broken: releases, ..Compatibility::default() }
            }
        };
        if let Some(place) = graph.nodes[id].outline.head.clone() {
            graph.add_in_place(id, Cause::new(CauseKind::EngineError(error.clone()), place, compatibility.clone()));
        }
        parts.push(compatibility);
    }
    parts.into_iter().collect()
}

/// A mistyped name would otherwise read as "nothing breaks".
fn warn_of_unused_providers(policies: &Policies, modules: &[ModuleFacts]) {
    for name in policies.default_policy().providers.names() {
        if !modules.is_empty() && !modules.iter().any(|facts| facts.uses_provider(name)) {
            let name = crate::basics::prose::code(name.as_str());
            tracing::warn!(
                "no module here uses the provider {name}, so its releases were not checked; name a provider by its source, not by a local name"
            );
        }
    }
}
