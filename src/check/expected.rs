//! Without `expect`, the stacks that must have a plan: those that the change affects and a plan line would match.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::plans::LoadedPlans;
use crate::basics::base::Baseline;
use crate::basics::prose::code;
use crate::basics::redact::Redactor;
use crate::config::{PathPattern, PlanLine, Policies};
use crate::plans::Plan;
use crate::stacks::{Estate, Stack};

/// One unreadable plan for each such stack that has none.
pub fn missing(policies: &Policies, baseline: &Baseline, loaded: &LoadedPlans) -> Result<Vec<Plan>> {
    let settings = policies.settings;
    let globs: Vec<&PlanLine> =
        settings.plans.iter().filter(|line| line.name.is_none() && line.glob.contains(PlanLine::WILDCARDS)).collect();
    let is_told = !settings.expect.is_empty() || settings.expects_no_plan;
    if globs.is_empty() || is_told || matches!(baseline, Baseline::None) {
        return Ok(Vec::new());
    }
    let estate = Estate::load(settings, baseline)?;
    let names: HashSet<&str> = loaded.plans.iter().map(|plan| plan.name.as_str()).collect();
    // A plan that is named after no stack, as after its file or workspace, stands for its folder.
    let mut planned_folders: HashSet<PathBuf> = HashSet::new();
    for name in names.iter().filter(|name| !estate.stacks.contains_key(**name)) {
        let named = settings.dir.join(name);
        for start in [&named].into_iter().chain(loaded.file_folders.get(*name)) {
            let nearest = start.ancestors().find(|folder| estate.stacks_in(folder).next().is_some());
            planned_folders.extend(nearest.map(PathBuf::from));
        }
    }
    // Where no plan can be tied to a stack, a glob such as `**/*.json` gathers files and says nothing of folders.
    let has_loose_plans = planned_folders.is_empty()
        && !loaded.plans.iter().any(|plan| estate.stacks.contains_key(&plan.name) || plan.name.contains('*'));
    let globs = globs.into_iter().filter(|line| !(has_loose_plans && line.glob.starts_with('*')));
    let patterns: Vec<(&PlanLine, PathPattern)> =
        globs.filter_map(|line| Some((line, folders_of(line, &estate)?))).collect();

    let mut plans = Vec::new();
    for stack in estate.affected(settings, baseline).keys().filter_map(|name| estate.stacks.get(name)) {
        let Some((line, _)) = patterns.iter().find(|(_, pattern)| matches(pattern, stack)) else { continue };
        let mask = policies.of(&stack.name).mask;
        let has_name = names.contains(&*stack.name) || names.contains(&*Redactor::new(&mask).redact(&stack.name));
        if !has_name && !planned_folders.contains(&stack.dir) {
            let fault = format!(
                "the plan is missing, though the change affects this stack and {} would match it. Plan it, or list \
                 the stacks of this job in `expect`",
                code(&line.glob)
            );
            plans.push(Plan::unreadable(&stack.name, fault));
        }
    }
    Ok(plans)
}

fn matches(pattern: &PathPattern, stack: &Stack) -> bool {
    pattern.matches(&stack.folder) || pattern.matches(&stack.name)
}

/// The folders in which a glob looks. Where none is a stack, the files may lie deeper, as in `envs/*/out/plan.json`.
fn folders_of(line: &PlanLine, estate: &Estate) -> Option<PathPattern> {
    let mut parts: Vec<&str> = line.glob.split(['/', '\\']).collect();
    parts.pop_if(|last| *last != "**");
    parts.truncate(parts.iter().position(|part| *part == ".terragrunt-cache").unwrap_or(parts.len()));
    let last_wildcard = parts.iter().rposition(|part| part.contains(PlanLine::WILDCARDS));
    let ends = [parts.len()].into_iter().chain(last_wildcard.map(|last| last + 1));
    let mut patterns = ends.filter_map(|end| parts[..end].join("/").parse::<PathPattern>().ok());
    patterns.find(|pattern| estate.stacks.values().any(|stack| matches(pattern, stack)))
}
