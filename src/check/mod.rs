//! The pipeline: `Settings` and a `Context` in, a redacted report out.
//!
//! It builds the policies from the configuration and its base, loads the plans (`plans.rs`), analyses the modules
//! (`modules/`), has the rules judge both, and redacts the result. It knows nothing of GitHub or of output formats.

pub mod applied;
mod downstream;
mod excerpts;
mod expected;
mod locate;
mod made;
mod modules;
pub mod plan_files;
pub mod plans;
mod questions;
mod reports;
mod since;
mod typos;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

pub use made::Made;
pub use modules::{ModuleSelection, Modules, load_graph, upgrade};
pub use questions::is_question;

use crate::basics::base::Baseline;
use crate::basics::finding::{Finding, Verdict};
use crate::basics::redact::Redactor;
use crate::basics::{file, fix};
use crate::config::{Policies, Policy, Settings};
use crate::modules::fetch::Fetcher;
use crate::plans::{Action, Plan, StackChoice, StackIdentity};
use crate::report::{RedactedReport, Report};
use crate::review::Approval;
use crate::review::record::{Record, Reviewed};
use crate::rules;
use crate::rules::plan::PlanFacts;
use crate::rules::run::RunFacts;

/// What the run knows about the change that it checks.
#[derive(Default)]
pub struct Context {
    /// The head commit. A report from another one is refused.
    pub commit: Option<String>,
    pub base: Baseline,
    pub approval: Approval,
    pub modules: ModuleSelection,
    /// The checked folder from the top of the repository, where the checkout does not say it.
    pub directory: Option<String>,
    /// The engine's arguments in every stack of the run, one word each.
    pub arguments: Vec<String>,
    /// What the comment showed last and, if that was of this very commit, what it was marked against.
    pub earlier: Vec<Arc<Record>>,
    /// What the plans must match before they are applied.
    pub reviewed: Option<Reviewed>,
    /// Follows remote module calls, under `--fetch`.
    pub fetcher: Option<Fetcher>,
}

impl Context {
    /// The checked folder from the top of the repository.
    fn directory(&self, settings: &Settings) -> String {
        self.directory.clone().unwrap_or_else(|| from_top(settings))
    }
}

/// Checks the plans and modules that `settings` name.
pub fn run(settings: &Settings, context: &Context) -> Result<RedactedReport> {
    run_made(&policies(settings, &context.base), context, Made::default())
}

/// The same, with what an engine has just made.
pub fn run_made(policies: &Policies, context: &Context, made: Made) -> Result<RedactedReport> {
    Ok(judge(policies, context, made)?.redacted(policies))
}

/// The policies that a check is held to.
pub fn policies<'a>(settings: &'a Settings, base: &'a Baseline) -> Policies<'a> {
    let mut policies = Policies::new(settings, base);
    policies.place_plans(plans::named_folders(settings));
    policies.follow_untraced(crate::stacks::untraced_moves(&policies, base));
    policies
}

/// Applies the safe fixes of the modules' findings, and calls `tell` with a redacted sentence about each edit.
pub fn fix(settings: &Settings, context: &Context, tell: &dyn Fn(&str)) -> Result<()> {
    let policies = Policies::new(settings, &context.base);
    let planned = plans::folders(&policies)?;
    let mut find_changes = || {
        let findings = modules::check(&policies, context, &planned)?.findings;
        Ok(findings.into_iter().flat_map(|finding| finding.fixes).filter_map(fix::Change::of).collect())
    };
    fix::apply_all(&settings.dir, &mut find_changes, |_, _, edited| Ok(edited), &redacting(&policies, tell))
}

/// Passes a sentence about a folder on to `tell`, under that folder's mask.
fn redacting(policies: &Policies, tell: &dyn Fn(&str)) -> impl Fn(&str, &str) {
    move |folder, sentence| tell(&Redactor::new(&policies.of(folder).mask).redact(sentence))
}

fn judge(policies: &Policies, context: &Context, made: Made) -> Result<Report> {
    let mut loaded = plans::load(policies, context)?;
    loaded.plans.extend(made.plans);
    loaded.folders.extend(made.folders);
    typos::refuse(policies, &loaded.plans)?;
    if context.modules == ModuleSelection::Tree {
        loaded.plans.extend(expected::missing(policies, &context.base, &loaded)?);
    }
    let plans::LoadedPlans { mut plans, folders, file_folders, reported_findings, modules: reported } = loaded;
    let Modules {
        modules,
        findings: module_findings,
        out_of_scope,
        upgrades,
        removed_stacks,
        stacks_with_other_state,
        verified,
    } = match context.modules {
        ModuleSelection::Reports => reported.dedup(),
        _ => modules::check(policies, context, &folders)?,
    };
    ensure!(
        !plans.is_empty() || !modules.is_empty() || !removed_stacks.is_empty() || policies.settings.expects_no_plan,
        "there is nothing to check: no plan is given, and the folder holds no module"
    );
    let stack_policies: Vec<Policy> = plans.par_iter().map(|plan| policies.of(&plan.name)).collect();
    let directory = context.directory(policies.settings);
    for (plan, policy) in plans.iter_mut().zip(&stack_policies) {
        identify(plan, &directory, context, policy);
        plan.folder = plan.folder.take().or_else(|| unnamed_folder(&plan.name, &directory, policies));
        plan.bind_fingerprints(&policy.mask);
        classify(plan, policy);
    }
    refuse_changes_without_base(&plans, &context.base, policies.settings)?;

    let mut of_readers = if context.modules == ModuleSelection::Tree || !made.applies.is_empty() {
        downstream::survey(policies, &context.base, &mut plans, &file_folders)
    } else {
        Vec::new()
    };
    if context.reviewed.is_none() {
        downstream::doubt_stale(&mut plans);
    }

    let since::Compared { since, objections } = since::compare(&mut plans, context);
    let judge_plan = |index: usize| {
        rules::plan::judge(&PlanFacts {
            plan: &plans[index],
            policy: &stack_policies[index],
            objections: &objections[index],
            only_warns: context.reviewed.as_ref().is_some_and(|reviewed| reviewed.only_warns),
            checkout: policies.settings,
            folder: policies.folder_of(&plans[index].name).as_ref().unwrap_or(&plans[index].name),
        })
    };
    let mut findings: Vec<Finding> = (0..plans.len()).into_par_iter().flat_map_iter(judge_plan).collect();
    findings.extend(made.applies.iter().flat_map(|apply| rules::apply::judge(apply, &policies.of(&apply.name))));
    locate::as_reported(&mut findings, &reported_findings);
    if context.modules != ModuleSelection::Reports {
        locate::in_checkout(&mut findings, policies.settings, &file_folders);
    }
    of_readers.extend(downstream::judge_plans(policies, &plans));
    findings.extend(of_readers);
    findings.extend(downstream::still_open(module_findings, &plans));
    downstream::drop_explained_failures(&mut findings, &plans);
    let run_facts = RunFacts {
        policies,
        plans: plans.iter().map(|plan| plan.name.as_str()).collect(),
        modules: modules.iter().map(|module| module.path.as_str()).collect(),
    };
    // `compat` asks about one module, and not about a repository and its gate.
    let is_one_module = matches!(context.modules, ModuleSelection::Module(_));
    let mut of_run = if is_one_module { Vec::new() } else { rules::run::judge(&run_facts) };
    // The job that made a report has seen the change's checkout, so what it said stands.
    of_run.retain(|own| !findings.iter().any(|reported| reported.rule == own.rule));
    findings.extend(of_run);
    let approval =
        questions::settle(&mut findings, &mut plans, &context.approval, policies.approve_label(), policies.fail_on());
    findings.sort_by_key(|finding| (finding.waived, Reverse(finding.severity), finding.rule));
    // A report may come from a fork, and must not choose the files that are printed.
    if context.modules != ModuleSelection::Reports {
        excerpts::attach(&mut findings, policies);
    }

    Ok(Report {
        verdict: Verdict::of(&findings),
        commit: context.commit.clone(),
        totals: plans.iter().flat_map(|plan| &plan.resources).sum(),
        since,
        plans,
        applies: made.applies,
        removed_stacks,
        stacks_with_other_state,
        upgrades,
        modules,
        findings,
        out_of_scope,
        approval: approval.status,
        approval_note: approval.note,
        verified,
        fail_on: policies.fail_on(),
        ..Report::default()
    })
}

/// The checked folder from the top of its repository. Outside a repository it is the top.
pub fn from_top(settings: &Settings) -> String {
    file::relative(&settings.dir, file::repository_root(&settings.dir).unwrap_or(&settings.dir))
}

/// Says which stack the plan is of, unless the job that made its report has.
fn identify(plan: &mut Plan, directory: &str, context: &Context, policy: &Policy) {
    let mut identity = plan.identity.take().unwrap_or_else(|| {
        let folder = &format!("{directory}/{}", plan.name);
        StackIdentity::of(&StackChoice { folder, ..StackChoice::default() })
    });
    if identity.arguments_digest.is_none() {
        identity.arguments_digest =
            StackChoice { arguments: &context.arguments, ..StackChoice::default() }.arguments_digest();
    }
    identity.redact(&Redactor::new(&policy.mask));
    // A plan from a report of release 1.0 stays as it was, unless its name does not say it all.
    if plan.digests.is_some() || identity != *plan.identity() {
        plan.identity = Some(identity);
    }
}

/// The folder with a plan's code, from the top of the repository, unless it is the plan's name or just above it.
fn unnamed_folder(name: &str, directory: &str, policies: &Policies) -> Option<String> {
    let parent = name.rsplit_once('/').map_or(".", |(parent, _)| parent);
    let folder = policies.folder_of(name).filter(|folder| folder != name && folder != parent)?;
    Some(StackIdentity::of(&StackChoice { folder: &format!("{directory}/{folder}"), ..StackChoice::default() }).path)
}

/// Marks what `routine` and `review` match. Whatever a report claimed is overwritten.
fn classify(plan: &mut Plan, policy: &Policy) {
    plan.hides_drift = rules::plan::drift::RULE.severity(policy).is_none();
    plan.resources.par_iter_mut().with_min_len(256).for_each(|resource| {
        resource.routine = resource.action == Action::Replace
            && policy.routine.surely_match(resource)
            && !policy.protect.may_match(resource);
        resource.needs_review = resource.action != Action::Read && policy.review.may_match(resource);
        resource.since = None;
    });
}

/// The base's configuration may protect any object or ask for its review, so without it no change can be judged.
fn refuse_changes_without_base(plans: &[Plan], base: &Baseline, settings: &Settings) -> Result<()> {
    let Baseline::Unknown(reason) = base else { return Ok(()) };
    let mut resources = plans.iter().flat_map(|plan| &plan.resources);
    let what = if resources.clone().any(|resource| resource.is_loss() || resource.routine) {
        "destroys, replaces or forgets"
    } else if !settings.only_reports() && resources.any(|resource| resource.action != Action::Read) {
        "changes"
    } else {
        return Ok(());
    };
    bail!(
        "a plan {what} something, and the base's configuration, which may protect it, is not known: {reason}. Run the \
         job again"
    )
}
