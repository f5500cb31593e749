//! Takes the plans and modules of an earlier run's report, which may come from a fork and is not trusted.

use super::Modules;
use crate::config::Settings;
use crate::finding::Finding;
use crate::plan::read::Naming;
use crate::plan::{Mask, Plan, Status};
use crate::prose::{code, shortened};
use crate::report::Report;

/// Gives the report's plans, to be judged again, and adds what it says about modules to `modules`.
pub fn take(
    report: Report,
    naming: &Naming,
    commit: Option<&str>,
    settings: &Settings,
    modules: &mut Modules,
) -> Vec<Plan> {
    let mut plans = report.plans;
    let stale = report.commit.as_deref().zip(commit).filter(|(theirs, ours)| theirs != ours).map(|(theirs, ours)| {
        let [theirs, ours] = [theirs, ours].map(|commit| code(shortened(commit, 40)));
        format!("its report is from commit {theirs}, not {ours}. Run the job that plans it again")
    });
    match (&mut plans[..], naming.given) {
        ([], given) if given.is_some() || stale.is_some() => {
            let fault = "the file is a report that holds no plan. Give the job that made it a `plan` input";
            plans.push(Plan::unreadable(given.unwrap_or(naming.fallback), fault.to_owned()));
        }
        ([plan], Some(given)) => plan.name = given.to_owned(),
        (plans, Some(given)) => plans.iter_mut().for_each(|plan| plan.name = format!("{given}/{}", plan.name)),
        (_, None) => {}
    }
    for plan in &mut plans {
        if stale.is_some() {
            (plan.status, plan.fault) = (Status::Unreadable, stale.clone());
        } else if plan.status == Status::NoChanges && !plan.resources.is_empty() && plan.totals() != Default::default()
        {
            plan.status = Status::Changes;
        }
        plan.mask(&Mask::new(settings.policy(&plan.name).mask));
    }
    if stale.is_none() {
        // Each job of a matrix may have checked the same modules; `Modules::dedup` leaves one of each.
        modules.modules.extend(report.modules);
        modules.findings.extend(regrade(report.findings, settings));
        modules.out_of_scope.extend(regrade(report.out_of_scope, settings));
    }
    plans
}

fn regrade(findings: Vec<Finding>, settings: &Settings) -> impl Iterator<Item = Finding> {
    findings.into_iter().filter(|finding| !finding.rule.is_about_a_plan()).filter_map(|finding| {
        let policy = finding.module.as_deref().map_or_else(|| settings.default_policy(), |path| settings.policy(path));
        policy.grade(Finding { waived: false, ..finding })
    })
}

impl Modules {
    pub(super) fn dedup(mut self) -> Self {
        self.modules.sort_by(|a, b| a.path.cmp(&b.path));
        self.modules.dedup_by(|a, b| a.path == b.path);
        for findings in [&mut self.findings, &mut self.out_of_scope] {
            let mut seen = std::collections::HashSet::new();
            findings.retain(|finding| seen.insert((finding.rule, finding.severity, finding.message.clone())));
        }
        self
    }
}
