//! The pipeline: `Settings` and a `Context` in, a `Report` out.

mod modules;
mod plan_files;
mod plans;
mod reports;
mod withhold;

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub use modules::{Modules, Subject, Verdicts};

use crate::approval::{Approval, Standing};
use crate::base::Base;
use crate::config::Settings;
use crate::finding::{Finding, RuleId, Verdict};
use crate::plan::Plan;
use crate::report::{Report, SCHEMA_VERSION};
use crate::rules;

/// What the run knows about the change that it checks.
#[derive(Debug, Default)]
pub struct Context {
    /// The head commit. A report from another one is refused.
    pub commit: Option<String>,
    /// `Settings::hold_to` must have seen it.
    pub base: Option<Base>,
    pub approval: Approval,
    /// A label approves, and not a flag, which decides what a finding tells the reader to do.
    pub approves_by_label: bool,
    pub subject: Subject,
}

pub fn run(settings: &Settings, context: &Context) -> Result<Report> {
    let plans::Loaded { plans, folders, modules: reported } = plans::load(settings, context)?;
    let Modules { modules, findings: module_findings, out_of_scope } = match context.subject {
        Subject::Reports => reported.dedup(),
        _ => modules::check(settings, context, &folders)?,
    };
    ensure!(
        !plans.is_empty() || !modules.is_empty(),
        "there is nothing to check: no plan is given, and the folder holds no module"
    );

    let approval = context.approval.standing(&plans);
    let mut findings: Vec<Finding> =
        plans.par_iter().flat_map_iter(|plan| judge(plan, settings, context, approval)).collect();
    findings.extend(module_findings);
    if !findings.iter().any(|finding| finding.rule == RuleId::PolicyChanged) {
        let names =
            plans.iter().map(|plan| plan.name.as_str()).chain(modules.iter().map(|module| module.path.as_str()));
        findings.extend(rules::policy_changed::check(settings, names));
    }
    findings.sort_by_key(|finding| (finding.waived, Reverse(finding.severity), finding.rule));

    let mut report = Report {
        schema_version: SCHEMA_VERSION,
        verdict: Verdict::of(&findings),
        commit: context.commit.clone(),
        totals: plans.iter().flat_map(|plan| &plan.resources).sum(),
        plans,
        modules,
        findings,
        out_of_scope,
        approval,
        verified: Vec::new(),
    };
    withhold::apply(&mut report, settings);
    Ok(report)
}

fn judge(plan: &Plan, settings: &Settings, context: &Context, approval: Standing) -> Vec<Finding> {
    let approve_label = context.approves_by_label.then(|| settings.approve_label());
    let mut findings =
        rules::plan::judge(&rules::plan::Facts { plan, policy: &settings.policy(&plan.name), approval, approve_label });
    // An engine names files from the folder that it ran in, which is usually the plan's name.
    for file in findings.iter_mut().filter_map(|finding| finding.file.as_mut()) {
        let in_stack = settings.dir.join(&plan.name).join(&*file);
        if let Ok(real) = settings.boundary.check(&in_stack).and_then(|()| in_stack.canonicalize()) {
            *file = crate::file::relative(&real, &settings.dir);
        }
    }
    findings
}
