//! Turns plan lines into named plans. A plan that should be there and is not becomes an unreadable one.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::{Context, Modules, plan_files, reports};
use crate::basics::file;
use crate::basics::finding::Finding;
use crate::basics::prose::code;
use crate::basics::redact::{PLACEHOLDER, Redactor};
use crate::config::{PlanLine, Policies, Settings};
use crate::plans::Plan;
use crate::plans::read::{self, Content, Naming};
use crate::report::Report;
use crate::stacks::Estate;

/// The largest plan, log or report that is read.
pub const MAX_PLAN_BYTES: u64 = 512 << 20;
const STANDARD_INPUT: &str = "-";
const HOW_TO_PLAN: &str = "`terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`";

/// All that the plan lines of a run give.
#[derive(Default)]
pub struct LoadedPlans {
    pub plans: Vec<Plan>,
    /// The absolute folders that have a plan.
    pub folders: Vec<PathBuf>,
    /// For each plan that was read from a file, by its name, the absolute folder of that file.
    pub file_folders: HashMap<String, PathBuf>,
    /// What the reports say about their plans, which tells where each resource's block is.
    pub reported_findings: Vec<Finding>,
    /// What the reports among the plans say about modules.
    pub modules: Modules,
}

/// One file that a plan line names, or standard input.
struct PlanInput<'a> {
    /// None for standard input.
    path: Option<PathBuf>,
    given_name: Option<&'a str>,
    path_name: String,
    is_from_glob: bool,
}

/// What a `PlanInput` turned out to hold.
enum Read {
    Plans(Vec<Plan>),
    Report(Box<Report>),
}

pub fn load(policies: &Policies, context: &Context) -> Result<LoadedPlans> {
    let (sources, mut unmatched) = find_sources(policies)?;
    // A line from a file above, such as `**/plan.json`, asks no plan of a folder that holds only reusable modules.
    let settings = policies.settings;
    if settings.inherits_plans && !unmatched.is_empty() && Estate::load(settings, &context.base)?.stacks.is_empty() {
        unmatched.clear();
    }
    let contents: Vec<Read> = sources.par_iter().map(|source| source.read(policies)).collect();

    let read_plans =
        contents.iter().flat_map(|content| if let Read::Plans(plans) = content { &plans[..] } else { &[] });
    let read_names: HashSet<String> = read_plans.map(|plan| plan.name.clone()).collect();

    let mut loaded = LoadedPlans::default();
    let mut origins: HashMap<String, String> = HashMap::new();
    // With no commit of its own, a run at least insists that its reports agree on one.
    let mut commit = context.commit.clone();
    let directory = context.directory(settings);
    for (source, content) in sources.iter().zip(contents) {
        let mut plans = match content {
            Read::Plans(plans) => {
                if let Some(folder) = source.path.as_deref().map(plan_files::folder) {
                    loaded.file_folders.extend(plans.iter().map(|plan| (plan.name.clone(), folder.clone())));
                    loaded.folders.push(folder);
                }
                plans
            }
            Read::Report(report) if source.is_from_glob && repeats_plans(&report, &read_names) => continue,
            Read::Report(report) => {
                loaded.reported_findings.extend(report.findings.iter().filter(|it| it.plan.is_some()).cloned());
                commit = commit.or_else(|| report.commit.clone());
                reports::take(*report, &source.naming(), commit.as_deref(), &directory, policies, &mut loaded.modules)
            }
        };
        let origin = source.shown(&policies.settings.dir);
        for plan in &mut plans {
            tell_apart(plan, &origins);
            if let Some(other) = origins.insert(plan.name.clone(), origin.clone()) {
                let (name, other, origin) = (code(&plan.name), code(other), code(origin));
                bail!(
                    "two plans are named {name}, from {other} and {origin}; give each a name of its own with NAME=FILE"
                );
            }
        }
        loaded.plans.extend(plans);
    }
    loaded.plans.extend(missing(policies, &unmatched, origins.into_keys().collect()));
    loaded.folders.extend(loaded.plans.iter().map(|plan| policies.settings.dir.join(&plan.name)));
    Ok(loaded)
}

/// Whether a report only tells of plans that this run reads itself, as one that an earlier run left beside them does.
fn repeats_plans(report: &Report, read_names: &HashSet<String>) -> bool {
    !report.plans.is_empty() && report.plans.iter().all(|plan| read_names.contains(&plan.name))
}

/// The absolute folders that have a plan, as far as the plan lines tell without reading a file.
pub fn folders(policies: &Policies) -> Result<Vec<PathBuf>> {
    let (sources, _) = find_sources(policies)?;
    let named = sources.iter().map(|source| policies.settings.dir.join(source.given_name.unwrap_or(&source.path_name)));
    Ok(sources.iter().filter_map(|source| source.path.as_deref().map(plan_files::folder)).chain(named).collect())
}

/// For each name that a plan line gives, the folder of its file, from the checked one.
pub fn named_folders(settings: &Settings) -> HashMap<String, String> {
    let folder_of = |line: &PlanLine| {
        let name = line.name.clone()?;
        let path = plan_files::find(&settings.dir, &line.glob).ok()?.into_iter().next()?;
        Some((name, file::relative(&plan_files::folder(&path), &settings.dir)))
    };
    settings.plans.iter().filter_map(folder_of).collect()
}

fn find_sources<'a>(policies: &Policies<'a>) -> Result<(Vec<PlanInput<'a>>, Vec<&'a PlanLine>)> {
    let (mut sources, mut unmatched, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for line in &policies.settings.plans {
        let paths = match line.glob.as_str() {
            STANDARD_INPUT => vec![None],
            glob => plan_files::find(&policies.settings.dir, glob)?.into_iter().map(Some).collect(),
        };
        let is_from_glob = line.glob.contains(PlanLine::WILDCARDS);
        if paths.is_empty() && !policies.settings.expects_no_plan {
            unmatched.push(line);
        }
        for path in paths.into_iter().filter(|path| seen.insert((path.clone(), &line.name))) {
            let path_name =
                path.as_ref().map_or_else(|| "stdin".to_owned(), |path| plan_files::name(&policies.settings.dir, path));
            sources.push(PlanInput { path, given_name: line.name.as_deref(), path_name, is_from_glob });
        }
    }
    ensure!(
        sources.iter().filter(|source| source.path.is_none()).count() <= 1,
        "`-` is given under two names, but standard input can be read only once; save one of the plans to a file"
    );
    Ok((sources, unmatched))
}

/// One unreadable plan for each line that matches no file, and for each expected name that has no plan.
fn missing(policies: &Policies, unmatched: &[&PlanLine], mut names: HashSet<String>) -> Vec<Plan> {
    let mut plans = Vec::new();
    let mut masked: Vec<String> = names.iter().filter(|name| name.contains(PLACEHOLDER)).cloned().collect();
    for line in unmatched {
        let name = line
            .name
            .clone()
            .unwrap_or_else(|| plan_files::name(&policies.settings.dir, &policies.settings.dir.join(&line.glob)));
        let name = if names.contains(&name) { line.glob.clone() } else { name };
        let fault = format!(
            "the plan is missing: no file matches {}. See that the plan step ran {HOW_TO_PLAN}",
            code(&line.glob)
        );
        plans.extend(names.insert(name.clone()).then(|| Plan::unreadable(&name, fault)));
    }
    for name in &policies.settings.expect {
        if take_masked(name, policies, &mut masked) || !names.insert(name.clone()) {
            continue;
        }
        let fault = "the plan is missing, though `expect` names it. See whether its job ran and saved a plan or report under this name";
        plans.push(Plan::unreadable(name, fault.to_owned()));
    }
    plans
}

/// A mask can give the stacks of several reports one name, so each after the first gets a number.
fn tell_apart(plan: &mut Plan, taken: &HashMap<String, String>) {
    if plan.name.contains(PLACEHOLDER) && taken.contains_key(&plan.name) {
        let mut numbered = (2..).map(|number| format!("{}#{number}", plan.name));
        plan.name = numbered.find(|name| !taken.contains_key(name)).unwrap_or_default();
    }
}

/// Takes out of `masked` one name from a report that stands for `expected`, if there is one.
fn take_masked(expected: &str, policies: &Policies, masked: &mut Vec<String>) -> bool {
    if masked.is_empty() {
        return false;
    }
    let mask = policies.of(expected).mask;
    let redacted = Redactor::new(&mask).redact(expected);
    let stands_for =
        |name: &String| name.strip_prefix(&*redacted).is_some_and(|it| it.is_empty() || it.starts_with('#'));
    masked.iter().position(stands_for).map(|index| masked.swap_remove(index)).is_some()
}

impl PlanInput<'_> {
    fn naming(&self) -> Naming<'_> {
        Naming { given: self.given_name, fallback: &self.path_name }
    }

    fn shown(&self, dir: &Path) -> String {
        self.path.as_ref().map_or_else(|| "standard input".to_owned(), |path| file::relative(path, dir))
    }

    fn read(&self, policies: &Policies) -> Read {
        let unreadable = |fault| Read::Plans(vec![Plan::unreadable(self.given_name.unwrap_or(&self.path_name), fault)]);
        let bytes = match &self.path {
            Some(path) => policies.settings.boundary.read(path, MAX_PLAN_BYTES),
            None => file::read_limited(io::stdin(), 0, MAX_PLAN_BYTES),
        };
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(error) => {
                let file = code(self.shown(&policies.settings.dir));
                return unreadable(format!("{file} cannot be read: {error}. Make a plan with {HOW_TO_PLAN}"));
            }
        };
        match read::read(&bytes, &self.naming(), &|name| policies.of(name).filters()) {
            Content::Plans(plans) => Read::Plans(plans),
            Content::Report(text) => match Report::read(&text) {
                Ok(report) => Read::Report(Box::new(report)),
                Err(fault) => unreadable(fault),
            },
        }
    }
}
