//! Finds what a change does to the stacks that read the outputs which it alters or removes, with no engine.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::basics::base::Baseline;
use crate::basics::file::relative;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::config::Policies;
use crate::modules::module::{FileName, Files};
use crate::plans::{Edit, Plan, StaleRead, Status};
use crate::rules::downstream::{self as rules, MissingOutput, ReaderFacts};
use crate::stacks::{Estate, OutputUse, Stack, declared_outputs, stale_read};

/// The stacks of the checkout, with the plans of the run.
struct Survey<'a> {
    estate: &'a Estate,
    policies: &'a Policies<'a>,
    plans: &'a [Plan],
    /// By stack: the position of each of its plans, after the workspace that ends the plan's name.
    planned: BTreeMap<&'a str, Vec<(&'a str, usize)>>,
    /// By stack: the outputs that the change removes.
    removed: BTreeMap<&'a str, BTreeSet<String>>,
    /// By stack: its place in the order of applying.
    turns: BTreeMap<&'a str, usize>,
}

/// The findings about the stale reads that the plans already tell of.
pub fn judge_plans(policies: &Policies, plans: &[Plan]) -> Vec<Finding> {
    let judge = |plan: &Plan| {
        let (name, policy) = (&plan.name, &policies.of(&plan.name));
        rules::judge(&ReaderFacts {
            name,
            has_plan: true,
            policy,
            stale_reads: &plan.stale_reads,
            missing_outputs: &[],
        })
    };
    plans.iter().filter(|plan| !plan.stale_reads.is_empty()).flat_map(judge).collect()
}

/// Adds to each plan the stale reads that the code shows, and gives the findings that no plan stands for.
/// `file_folders` has the folder of each plan's file, by the plan's name.
pub fn survey(
    policies: &Policies,
    base: &Baseline,
    plans: &mut [Plan],
    file_folders: &HashMap<String, PathBuf>,
) -> Vec<Finding> {
    let dropped = dropped_outputs(policies, base);
    if dropped.is_empty() && plans.iter().all(|plan| plan.outputs.is_empty()) {
        return Vec::new();
    }
    let estate = Estate::of_head(policies);
    // The code tells better than a log which outputs a unit reads.
    for plan in plans.iter_mut().filter(|plan| estate.stacks.contains_key(&plan.name)) {
        plan.stale_reads.retain(|read| read.file.is_some() || read.obstacle.is_some());
    }
    let survey = Survey::new(&estate, policies, plans, file_folders, &dropped);
    let results: Vec<_> = estate.stacks.par_iter().map(|(_, stack)| survey.reader(stack)).collect();
    let mut findings = Vec::new();
    for (stale, of_reader) in results {
        findings.extend(of_reader);
        for (position, read) in stale {
            plans[position].stale_reads.push(read);
        }
    }
    findings
}

/// `findings` without what a report said of a reader that this run has a plan of, and so judges itself.
pub fn still_open(findings: Vec<Finding>, plans: &[Plan]) -> impl Iterator<Item = Finding> {
    let planned: BTreeSet<&String> = plans.iter().map(|plan| &plan.name).collect();
    let is_settled = move |it: &Finding| {
        it.rule == RuleId::UpstreamChanged && it.plan.iter().chain(&it.module).any(|name| planned.contains(name))
    };
    findings.into_iter().filter(move |finding| !is_settled(finding))
}

/// Drops `plan-failed` where the plan's one error is the read that `output-missing` explains, and weighs no more.
pub fn drop_explained_failures(findings: &mut Vec<Finding>, plans: &[Plan]) {
    let missing = findings.iter().filter(|finding| finding.rule == RuleId::OutputMissing);
    let explained: BTreeMap<_, _> =
        missing.map(|it| ((it.module.clone(), it.line), (it.file.clone().unwrap_or_default(), it.severity))).collect();
    let errors = |plan: &&Plan| plan.diagnostics.iter().filter(|it| it.severity == Severity::Error).count();
    let with_one_error: BTreeSet<&String> = plans.iter().filter(|it| errors(it) == 1).map(|it| &it.name).collect();
    findings.retain(|finding| {
        let (RuleId::PlanFailed, Some(plan), Some(file)) = (finding.rule, &finding.plan, &finding.file) else {
            return true;
        };
        // Without a checkout, the engine's path still starts in the stack's folder.
        let is_explained = explained
            .get(&(Some(plan.clone()), finding.line))
            .is_some_and(|(read_in, severity)| Path::new(read_in).ends_with(file) && *severity >= finding.severity);
        !(is_explained && with_one_error.contains(plan))
    });
}

/// A plan that rests on old outputs does not show that its stack stays as it is.
pub fn doubt_stale(plans: &mut [Plan]) {
    for plan in plans.iter_mut().filter(|plan| plan.status == Status::NoChanges && !plan.stale_reads.is_empty()) {
        plan.status = Status::Changes;
    }
}

/// The outputs that the base declares and the checkout does not, by folder.
fn dropped_outputs(policies: &Policies, base: &Baseline) -> BTreeMap<PathBuf, BTreeSet<String>> {
    let Some(base) = base.known() else { return BTreeMap::new() };
    let boundary = &policies.settings.boundary;
    let code = base.files.keys().filter(|path| FileName::of(path).is_some());
    let dirs: BTreeSet<&Path> = code.filter_map(|path| path.parent()).collect();
    let dropped = |dir: &Path| {
        let before = declared_outputs(Files::before(boundary, base), &[dir]).filter(|it| !it.is_empty())?;
        let now = declared_outputs(Files::head(boundary), &[dir])?;
        let names: BTreeSet<String> = before.into_keys().filter(|name| !now.contains_key(name)).collect();
        (!names.is_empty()).then(|| (dir.to_owned(), names))
    };
    dirs.into_par_iter().filter_map(dropped).collect()
}

impl<'a> Survey<'a> {
    fn new(
        estate: &'a Estate,
        policies: &'a Policies<'a>,
        plans: &'a [Plan],
        file_folders: &HashMap<String, PathBuf>,
        dropped: &BTreeMap<PathBuf, BTreeSet<String>>,
    ) -> Self {
        let mut planned: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (position, plan) in plans.iter().enumerate() {
            let of_workspace = || {
                let (folder, workspace) = plan.name.rsplit_once('/')?;
                Some((estate.stacks.get(folder)?, workspace))
            };
            let of_file = || {
                let mut stacks = estate.stacks_in(file_folders.get(&plan.name)?);
                stacks.next().filter(|_| stacks.next().is_none()).map(|stack| (stack, ""))
            };
            let named = estate.stacks.get(&plan.name).map(|stack| (stack, ""));
            if let Some((stack, workspace)) = named.or_else(of_workspace).or_else(of_file) {
                planned.entry(&stack.name).or_default().push((workspace, position));
            }
        }
        let mut removed = BTreeMap::new();
        for stack in estate.stacks.values() {
            let dirs = estate.root_folders(stack);
            let own_plans = planned.get(stack.name.as_str()).into_iter().flatten();
            let deleted =
                own_plans.flat_map(|(_, position)| &plans[*position].outputs).filter(|it| it.1.edit == Edit::Delete);
            let in_code = dirs.iter().filter_map(|dir| dropped.get(*dir)).flatten();
            let mut names: BTreeSet<String> = in_code.chain(deleted.map(|(name, _)| name)).cloned().collect();
            if !names.is_empty() {
                // A plan that destroys the whole stack deletes outputs that the code still has.
                let declared = declared_outputs(Files::head(&policies.settings.boundary), &dirs).unwrap_or_default();
                names.retain(|name| !declared.contains_key(name));
                removed.insert(stack.name.as_str(), names);
            }
        }
        let order = estate.order(estate.stacks.keys().map(String::as_str));
        let turns = order.iter().map(|turn| turn.stack.name.as_str()).zip(0..).collect();
        Self { estate, policies, plans, planned, removed, turns }
    }

    /// The stale reads of the stack's plans, each after the plan's position, and the stack's other findings.
    fn reader(&self, stack: &Stack) -> (Vec<(usize, StaleRead)>, Vec<Finding>) {
        let top = &self.policies.settings.dir;
        let plans_of = |name: &str| self.planned.get(name).map_or(&[][..], Vec::as_slice);
        let is_altered = |name: &&str| {
            self.removed.contains_key(name) || plans_of(name).iter().any(|it| !self.plans[it.1].outputs.is_empty())
        };
        let sources: Vec<&str> = self.estate.sources_of(stack).into_iter().filter(is_altered).collect();
        if sources.is_empty() {
            return Default::default();
        }
        let is_missing = |it: &OutputUse| {
            let removed = self.removed.get(it.upstream.as_str());
            it.is_required && removed.zip(it.output.as_ref()).is_some_and(|(names, name)| names.contains(name))
        };
        let all = self.estate.uses_of(stack, Files::head(&self.policies.settings.boundary));
        let (missing, uses): (Vec<_>, Vec<_>) = all.into_iter().partition(is_missing);
        let describe = |it: OutputUse| MissingOutput {
            stack: it.upstream,
            output: it.output.unwrap_or_default(),
            file: relative(&it.place.source.path, top),
            span: it.place.span(),
        };
        let missing_outputs: Vec<_> = missing.into_iter().map(describe).collect();

        let (mut of_plans, mut unplanned) = (Vec::new(), Vec::new());
        for (source, (workspace, position)) in
            sources.iter().flat_map(|name| plans_of(name).iter().map(move |it| (*name, it)))
        {
            let upstream = &self.plans[*position];
            let Some(read) = stale_read(&uses, source, &upstream.outputs.keys().cloned().collect(), top) else {
                continue;
            };
            let read = StaleRead { stack: upstream.name.clone(), ..read };
            let is_alike = |other: &str| other == *workspace || other.is_empty() || workspace.is_empty();
            let own: Vec<usize> = plans_of(&stack.name).iter().filter(|it| is_alike(it.0)).map(|it| it.1).collect();
            let is_told = |plan: &Plan| {
                plan.upstream.contains(&upstream.name)
                    || plan.stale_reads.iter().any(|told| told.stack == upstream.name)
                    || plan.is_in_order && self.turns[source] < self.turns[stack.name.as_str()]
            };
            of_plans.extend(own.iter().filter(|it| !is_told(&self.plans[**it])).map(|it| (*it, read.clone())));
            unplanned.extend(own.is_empty().then_some(read));
        }
        let (name, policy) = (&stack.name, &self.policies.of(&stack.name));
        let facts =
            ReaderFacts { name, has_plan: false, policy, stale_reads: &unplanned, missing_outputs: &missing_outputs };
        (of_plans, rules::judge(&facts))
    }
}
