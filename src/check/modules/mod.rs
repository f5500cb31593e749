//! The module half of the pipeline: find, analyse and judge.

mod change;
mod summary;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use foldhash::HashSet;
use rayon::prelude::*;

use super::Context;
use crate::compat::{Cause, Graph, ModuleId, Reason, Role, Standing, Versions};
use crate::config::Settings;
use crate::file;
use crate::finding::Finding;
use crate::module::{self, Files, Pins};
use crate::report::{self, Support};
use crate::rules::module::{self as rules, Facts};
use crate::version::Release;
use change::Change;

/// Room to walk the deepest tree that the parser allows. Only the part in use takes memory.
const STACK_BYTES: usize = 32 << 20;

/// Where the modules of a run come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    /// Every module under the checked folder.
    #[default]
    Tree,
    /// The module at the checked folder, and those that it calls. What real engines said of it replaces the inference.
    Module(Verdicts),
    /// The reports among the plans, because the checkout is not the change's.
    Reports,
    /// Only plans are checked.
    None,
}

/// The status that each real engine gave a module, with the engine's first error.
pub type Verdicts = BTreeMap<Release, (Support, String)>;

/// Findings are at their configured severity.
#[derive(Debug, Default)]
pub struct Modules {
    pub modules: Vec<report::Module>,
    pub findings: Vec<Finding>,
    pub out_of_scope: Vec<Finding>,
}

/// `planned` holds the absolute folders that have a plan, which makes their modules roots.
pub fn check(settings: &Settings, context: &Context, planned: &[PathBuf]) -> Result<Modules> {
    let pool = || rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    match &context.subject {
        Subject::Tree => Ok(pool()?.install(|| tree(settings, context, planned))),
        Subject::Module(verdicts) => pool()?.install(|| single(settings, verdicts)),
        Subject::Reports | Subject::None => Ok(Modules::default()),
    }
}

fn tree(settings: &Settings, context: &Context, planned: &[PathBuf]) -> Modules {
    let files = Files::head(&settings.boundary);
    let is_excluded = |dir: &Path| settings.excludes(&file::relative(dir, &settings.dir));
    let planned: HashSet<PathBuf> = planned.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let mut found = module::discover(&settings.dir, is_excluded);
    // A stack may be named like a folder that discovery skips, as `envs/test` is.
    found.extend(planned.iter().filter(|dir| dir.starts_with(&settings.dir) && dir.is_dir()).cloned());
    found.sort();
    found.dedup();
    let graph = Graph::load(files, &found, &|_| None);
    let mut ids = graph.local_closure(0..found.len(), |edge| !edge.from_test);
    ids.retain(|id| {
        let node = &graph.nodes[*id];
        node.analysis.head.is_some() && node.dir.starts_with(&settings.dir) && !is_excluded(&node.dir)
    });
    let pins = Pins::read(files, &settings.dir, ids.iter().map(|id| graph.nodes[*id].dir.as_path()));
    let mut modules = gather(settings, &graph, &ids, &planned);
    assign_pins(&mut modules, &pins);
    if let Some(base) = context.base.as_ref().filter(|base| !base.truncated) {
        let change = Change::new(settings, &graph, base);
        modules.par_iter_mut().for_each(|facts| change.apply(facts));
    }
    let judgement = rules::judge(&modules);
    let modules = modules.par_iter().map(summary::of).collect();
    Modules { modules, findings: judgement.findings, out_of_scope: judgement.out_of_scope }
}

/// The children are listed, but count only through the module that was asked about.
fn single(settings: &Settings, verdicts: &Verdicts) -> Result<Modules> {
    const TOP: ModuleId = 0;
    let files = Files::head(&settings.boundary);
    let mut graph = Graph::load(files, std::slice::from_ref(&settings.dir), &|_| None);
    ensure!(graph.nodes[TOP].analysis.head.is_some(), "the folder holds no module: it has no .tf or .tofu file");
    // An engine that is run in the folder takes the module as its root.
    let standing = overrule(&mut graph, TOP, verdicts);
    let pins = Pins::read(files, &settings.dir, std::iter::once(settings.dir.as_path()));
    let mut modules = gather(settings, &graph, &graph.local_closure([TOP], |_| true), &HashSet::default());
    modules.sort_by_key(|facts| facts.id != TOP);
    let (top, children) = modules.split_at_mut(1);
    (top[0].role, top[0].standing, top[0].is_called) = (Role::Root, standing, false);
    assign_pins(top, &pins);
    let modules = top.iter().map(summary::in_full).chain(children.iter().map(summary::of)).collect();
    Ok(Modules { modules, findings: rules::judge(top).findings, out_of_scope: Vec::new() })
}

/// The facts of each module, in the order of their paths, as they are without pins or a base.
fn gather<'a>(
    settings: &'a Settings,
    graph: &'a Graph,
    ids: &[ModuleId],
    planned: &HashSet<PathBuf>,
) -> Vec<Facts<'a>> {
    let calls = graph.nodes.iter().flat_map(|node| &node.edges).filter(|edge| !edge.from_test);
    let children: HashSet<ModuleId> = calls.map(|edge| edge.to).collect();
    let facts = |&id: &ModuleId| {
        let node = &graph.nodes[id];
        let path = file::relative(&node.dir, &settings.dir);
        let is_example = path.split('/').any(|part| part == "examples");
        let is_root = node.analysis.looks_like_root || is_example || planned.contains(&node.dir);
        let is_called = children.contains(&id);
        // An example's own modules are children all the same.
        let role = match (is_called, is_root) {
            (true, _) if !node.analysis.looks_like_root => Role::Child,
            (_, true) => Role::Root,
            _ => Role::Either,
        };
        Facts {
            graph,
            dir: &settings.dir,
            id,
            is_root,
            is_called,
            role,
            policy: settings.policy(&path),
            path,
            standing: graph.standing(id, role),
            before: None,
            base: None,
            in_scope: true,
            pins: Vec::new(),
        }
    };
    let mut modules: Vec<Facts> = ids.par_iter().map(facts).collect();
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    modules
}

fn assign_pins<'a>(modules: &mut [Facts<'a>], pins: &'a Pins) {
    modules.iter_mut().for_each(|facts| facts.pins = pins.of(&facts.node().dir));
    // A job that does not say where it works is wrong only if it suits none of the modules that it is likely for.
    let likelihood = |facts: &Facts| (facts.path == ".", facts.is_root);
    let likeliest = modules.iter().map(likelihood).max();
    for pin in pins.unplaced() {
        let suits = |facts: &Facts| pin.releases.iter().any(|release| facts.standing.supports(*release));
        if !modules.iter().any(|facts| Some(likelihood(facts)) == likeliest && suits(facts)) {
            modules.iter_mut().filter(|it| Some(likelihood(it)) == likeliest).for_each(|it| it.pins.push(pin));
        }
    }
}

/// The module's standing as a root, with what real engines said in place of the inference where the two differ.
fn overrule(graph: &mut Graph, id: ModuleId, verdicts: &Verdicts) -> Standing {
    let inferred = graph.standing(id, Role::Root);
    let differing = verdicts.iter().filter(|(release, (support, _))| match summary::support(&inferred, **release) {
        // An engine that has both reasons names only one.
        Support::Refused => *support == Support::Supported,
        other => other != *support,
    });
    let mut by_error: BTreeMap<&(Support, String), Vec<Release>> = BTreeMap::new();
    differing.for_each(|(release, verdict)| by_error.entry(verdict).or_default().push(*release));
    let overruled: Versions = by_error.values().flatten().copied().collect();
    let mut parts = vec![inferred.within(&overruled.complement())];
    for ((support, error), releases) in by_error {
        let releases: Versions = releases.into_iter().collect();
        let standing = match support {
            Support::Supported | Support::Unknown => continue,
            Support::Refused => Standing { refused: releases, ..Standing::default() },
            Support::Broken => Standing { failing: releases.clone(), broken: releases, ..Standing::default() },
        };
        if let Some(place) = graph.nodes[id].analysis.head.clone() {
            graph.add_in_place(id, Cause::new(Reason::Verdict(error.clone()), place, standing.clone()));
        }
        parts.push(standing);
    }
    parts.into_iter().collect()
}
