//! The pipeline: `Settings` and a `Context` in, a `Report` out.

mod modules;
mod plans;

use anyhow::{Result, ensure};

pub use modules::{Modules, Subject, Verdicts};

use crate::approval::Approval;
use crate::base::Base;
use crate::config::Settings;
use crate::finding::Verdict;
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
    /// Whether a label can approve this run, which decides what a finding tells the reader to do.
    pub in_pull_request: bool,
    pub subject: Subject,
}

pub fn run(settings: &Settings, context: &Context) -> Result<Report> {
    let loaded = plans::load(settings, context)?;
    let modules = match context.subject {
        Subject::Reports => loaded.modules,
        _ => modules::check(settings, context, &loaded.folders)?,
    };
    ensure!(
        !loaded.plans.is_empty() || !modules.modules.is_empty(),
        "there is nothing to check: no plan is configured, and {} holds no module",
        settings.dir.display()
    );
    Ok(assemble(settings, context, loaded.plans, modules))
}

/// Judges the plans and puts them together with modules that are judged already.
pub fn assemble(settings: &Settings, context: &Context, plans: Vec<crate::plan::Plan>, modules: Modules) -> Report {
    let approval = context.approval.standing(&plans);
    let mut findings = rules::judge_plans(&plans, settings);
    findings.extend(modules.findings);
    Report {
        schema_version: SCHEMA_VERSION,
        verdict: Verdict::of(&findings),
        commit: context.commit.clone(),
        totals: plans.iter().flat_map(|plan| &plan.resources).sum(),
        plans,
        modules: modules.modules,
        findings,
        out_of_scope: modules.out_of_scope,
        approval,
    }
}
