//! Takes the plans and modules of an earlier run's report, which may come from a fork and is not trusted.

use std::path::Path;

use super::Modules;
use crate::basics::file;
use crate::basics::finding::{Finding, Severity};
use crate::basics::prose::{code, shortened};
use crate::config::Policies;
use crate::plans::read::{Naming, reported};
use crate::plans::{Plan, Status};
use crate::report::Report;
use crate::rules::{self, Check};

/// Gives the report's plans, to be judged again, and adds what it says about modules to `modules`.
///
/// `directory` is the checked folder, from the top of the repository.
pub fn take(
    report: Report,
    naming: &Naming,
    commit: Option<&str>,
    directory: &str,
    policies: &Policies,
    modules: &mut Modules,
) -> Vec<Plan> {
    let mut plans = report.plans;
    let stale = report.commit.as_deref().zip(commit).filter(|(theirs, ours)| theirs != ours).map(|(theirs, ours)| {
        let [theirs, ours] = [theirs, ours].map(|commit| code(shortened(commit, 40)));
        format!("its report is from commit {theirs}, not {ours}. Run the job that plans it again")
    });
    // A plan that is given another name is taken for the stack of that name.
    if let Some(given) = naming.given {
        let is_alone = plans.len() == 1;
        plans.iter_mut().filter(|plan| !is_alone || plan.name != given).for_each(|plan| plan.identity = None);
    }
    match (&mut plans[..], naming.given) {
        ([], given) if given.is_some() || stale.is_some() => {
            let fault = "the file is a report that holds no plan. Give the job that made it a `plan` input";
            plans.push(Plan::unreadable(given.unwrap_or(naming.fallback), fault.to_owned()));
        }
        ([plan], Some(given)) => plan.name = given.to_owned(),
        (_, Some(".") | None) => {}
        (plans, Some(given)) => plans.iter_mut().for_each(|plan| plan.name = format!("{given}/{}", plan.name)),
    }
    for plan in &mut plans {
        if stale.is_some() {
            (plan.status, plan.fault) = (Status::Unreadable, stale.clone());
        } else if plan.status == Status::NoChanges && !plan.resources.is_empty() && plan.totals() != Default::default()
        {
            plan.status = Status::Changes;
        }
        place(plan, directory, policies);
        let filters = policies.of(&plan.name).filters();
        filters.drop_laxer_digests(plan);
        reported::redact(plan, &filters.mask);
    }
    if stale.is_none() {
        // Each job of a matrix may have checked the same modules; `Modules::dedup` leaves one of each.
        modules.modules.extend(report.modules);
        modules.upgrades.extend(report.upgrades);
        modules.removed_stacks.extend(report.removed_stacks);
        modules.stacks_with_other_state.extend(report.stacks_with_other_state);
        modules.findings.extend(regrade(report.findings, policies));
        modules.out_of_scope.extend(regrade(report.out_of_scope, policies));
    }
    plans
}

/// Lets the overrides of a plan's folder hold for it, whatever it is named.
fn place(plan: &Plan, directory: &str, policies: &Policies) {
    let Some(from_top) = plan.folder.as_ref().or(plan.identity.as_ref().map(|identity| &identity.path)) else { return };
    let [path, checked] = [from_top, directory].map(|it| file::tidy(&Path::new("/").join(it)));
    if path.starts_with(&checked) && path != checked.join(&plan.name) {
        policies.place_reported(&plan.name, file::relative(&path, &checked));
    }
}

fn regrade(findings: Vec<Finding>, policies: &Policies) -> impl Iterator<Item = Finding> {
    findings.into_iter().filter_map(|mut finding| {
        let rule = rules::get(finding.rule);
        // These are judged again, from the report's data and this job's configuration.
        let is_about_removed_stack = finding.plan.is_none() && finding.module.is_some();
        if matches!(rule.check, Check::Plan(_) | Check::Apply(_) | Check::Run(_)) && !is_about_removed_stack {
            return None;
        }
        // The message may end in the other job's advice on approving, and this job gives its own.
        if let Some(statement) = finding.statement.as_ref().filter(|_| !matches!(rule.check, Check::Module(_))) {
            finding.message = format!("{statement}.");
        }
        let policy = finding.module.as_deref().map_or_else(|| policies.default_policy(), |path| policies.of(path));
        let is_mild = finding.severity < rule.default;
        let severity = if is_mild { finding.severity } else { Severity::Error };
        rule.grade(Finding { waived: false, severity, ..finding }, &policy)
    })
}

impl Modules {
    pub(super) fn dedup(mut self) -> Self {
        self.modules.sort_by(|a, b| a.path.cmp(&b.path));
        self.modules.dedup_by(|a, b| a.path == b.path);
        self.upgrades.sort();
        self.upgrades.dedup();
        self.removed_stacks.sort();
        self.removed_stacks.dedup();
        self.stacks_with_other_state.sort();
        self.stacks_with_other_state.dedup();
        for findings in [&mut self.findings, &mut self.out_of_scope] {
            let mut seen = std::collections::HashSet::new();
            findings.retain(|finding| seen.insert((finding.rule, finding.severity, finding.message.clone())));
        }
        self
    }
}
