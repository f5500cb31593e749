//! `tfcheck run apply`: plans each stack once those before it are applied, judges that plan, and applies it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::engine::{Driver, Purpose, Reading, RunOptions};
use super::progress::Progress;
use super::{cancel, readers, schedule};
use crate::basics::base::{Base, Baseline, Before};
use crate::basics::file;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{code, list, shortened};
use crate::basics::redact::{Redactor, Secrets};
use crate::check::{self, Context, Made};
use crate::config::{Policies, Settings, Values};
use crate::plans::apply::{Apply, ApplyStatus};
use crate::plans::{Partial, Plan, Status};
use crate::stacks::{Estate, PlanReason, Stack, Turn};

const CANCELLED: &str = "the run was cancelled. Run the apply again";

/// What must hold before a stack is applied.
pub struct Conditions<'a> {
    /// Each plan is judged in this context, which holds the review and the approval.
    pub context: &'a Context,
    /// The stacks that an earlier job has applied. Any other that a turn waits for must be among the turns.
    pub applied_earlier: &'a BTreeSet<String>,
    /// By stack, as the review names it: a previewed reader whose question is not approved. Only a report tells this.
    pub blocked_readers: BTreeMap<String, String>,
}

/// What became of one stack.
struct StackResult {
    /// `None` if the stack was not even planned.
    plan: Option<Plan>,
    apply: Apply,
    /// What must stay hidden in its readers.
    secrets: Secrets,
}

impl StackResult {
    fn unplanned(name: &str, cause: String) -> Self {
        Self { plan: None, apply: Apply::not_applied(name, cause), secrets: Secrets::default() }
    }
}

/// An apply for each stack, which says why if it did not happen, and the plans that were made on the way.
pub fn run(
    (estate, policies): (&Estate, &Policies),
    options: &RunOptions,
    turns: &[Turn],
    conditions: &Conditions,
) -> Result<Made> {
    let stacks: Vec<&Stack> = turns.iter().map(|turn| turn.stack).collect();
    let driver = Driver::new(policies, options, estate, &stacks)?;
    let waits: foldhash::HashMap<&str, _> =
        turns.iter().map(|turn| (turn.stack.name.as_str(), &turn.waits_for)).collect();
    let results = Progress::of(policies, turns.len(), |progress| {
        schedule::run(turns, options.jobs, |stack, upstream: &[(&Stack, &StackResult)]| {
            let name = options.plan_name(stack);
            let applied = upstream.iter().filter(|(_, result)| result.apply.status == ApplyStatus::Applied);
            let applied: BTreeSet<&str> = applied.map(|(stack, _)| stack.name.as_str()).collect();
            let is_missing = |it: &&&str| !applied.contains(**it) && !conditions.applied_earlier.contains(**it);
            let missing: Vec<String> = waits[stack.name.as_str()].iter().filter(is_missing).map(code).collect();
            let result = if cancel::is_cancelled() {
                StackResult::unplanned(&name, CANCELLED.to_owned())
            } else if missing.is_empty() {
                let sources = estate.sources_of(stack);
                let read = upstream.iter().filter(|(source, _)| sources.contains(source.name.as_str()));
                let secrets = read.fold(Secrets::default(), |all, (_, result)| all.merged(result.secrets.clone()));
                plan_and_apply(&driver, stack, secrets, conditions, progress)
            } else {
                let cause = format!(
                    "it comes after {}, which must be applied first. Then run the apply again",
                    list(missing, 3)
                );
                StackResult::unplanned(&name, cause)
            };
            let tally = result.apply.tally().map(|tally| format!(", {tally}")).unwrap_or_default();
            progress.finish(&name, &format!("{}{tally}", result.apply.outcome()));
            result
        })
    });
    let mut made = Made { folders: stacks.iter().map(|stack| stack.dir.clone()).collect(), ..Made::default() };
    for StackResult { plan, apply, .. } in results {
        made.plans.extend(plan);
        made.applies.push(apply);
    }
    Ok(made)
}

/// Notes which stacks the commits after this one can reach. One that no later review shows may hold work to undo.
pub fn follow_later_commits(estate: &Estate, settings: &Settings, options: &RunOptions, context: &mut Context) {
    let Some(Ok(later)) = context.reviewed.as_mut().map(|reviewed| &mut reviewed.later) else { return };
    let top = file::repository_root(&settings.dir).unwrap_or(&settings.dir);
    // The checkout is the older side of this change, and only the files' names are known.
    let files = later.files.iter().map(|file| (top.join(file), Before::Unread)).collect();
    for (name, reason) in estate.affected(settings, &Baseline::Known(Base { files, ..Base::default() })) {
        if let PlanReason::Changed(path) = reason {
            later.reached.insert(options.plan_name(&estate.stacks[&name]), file::relative(&path, top));
        }
    }
}

fn plan_and_apply(
    driver: &Driver,
    stack: &Stack,
    secrets: Secrets,
    conditions: &Conditions,
    progress: &Progress,
) -> StackResult {
    let name = driver.options.plan_name(stack);
    progress.begin(&name, "planning");
    let mut planned = driver.plan(stack, Purpose::Apply, &Reading { secrets, ..Reading::default() });
    planned.plan.is_in_order = true;
    let plan = &planned.plan;
    let apply = match objection(plan, driver.policies, conditions.context)
        .or_else(|| objection_of_reader(plan, driver.policies, conditions))
    {
        Some(cause) => Apply::not_applied(&name, cause),
        None if plan.effective_status() == Status::NoChanges => {
            Apply { name, status: ApplyStatus::Applied, has_plan: true, ..Apply::default() }
        }
        None => {
            progress.begin(&name, "applying");
            planned.apply()
        }
    };
    StackResult { secrets: planned.secrets(), plan: Some(planned.plan), apply }
}

/// Why the plan must not be applied, as a clause, and then the next step.
fn objection(plan: &Plan, policies: &Policies, context: &Context) -> Option<String> {
    if cancel::is_cancelled() {
        return Some(CANCELLED.to_owned());
    }
    if !plan.status.is_whole() {
        let error = plan
            .diagnostics
            .iter()
            .find(|it| it.severity == Severity::Error)
            .filter(|_| policies.of(&plan.name).values != Values::Hide);
        let error = error.map(|error| format!(" with {}", code(shortened(&error.summary, 200)))).unwrap_or_default();
        return Some(format!("its plan failed{error}. Mend that, and run the apply again"));
    }
    if plan.partial.contains(&Partial::MockOutputs) {
        let cause =
            "its plan rests on the mock outputs of a dependency. Apply that dependency, and then this stack again";
        return Some(cause.to_owned());
    }
    if plan.effective_status() == Status::Changes && readers::was_held_back(context.reviewed.as_ref(), policies, plan) {
        return Some(format!(
            "it could not be previewed, so nobody has seen what the new outputs do to it. They are applied now, so \
             review it in a pull request that touches its folder, or with {}",
            code(format!("tfcheck run plan --stack {}", plan.name))
        ));
    }
    let report = match check::run_made(policies, context, Made { plans: vec![plan.clone()], ..Made::default() }) {
        Ok(report) => report,
        Err(error) => return Some(format!("its plan could not be judged: {error:#}")),
    };
    // Whatever `fail-on` says of the exit code, an error is never applied.
    let blocking: Vec<_> = report
        .findings
        .iter()
        .filter(|it| !it.waived && it.plan.is_some() && (report.fail_on.blocks(it.severity) || is_late(it)))
        .collect();
    if let Some(difference) = blocking.iter().find(|finding| finding.rule == RuleId::PlanDiffers) {
        let next = difference.fixes.first().map_or("", |fix| &fix.description);
        let cause =
            if is_late(difference) { "the branch has moved on" } else { "its plan is not the one that was reviewed" };
        return Some(format!("{cause}. {} {next}", difference.message).trim_end().to_owned());
    }
    blocking.first().map(|finding| format!("its plan fails the check. {}", finding.message))
}

/// New outputs are not applied while what they do to a reader lacks its approval, or the cause of a loss would be live.
fn objection_of_reader(plan: &Plan, policies: &Policies, conditions: &Conditions) -> Option<String> {
    let shown_name = Redactor::new(&policies.of(&plan.name).mask).redact(&plan.name).into_owned();
    let reader = [&plan.name, &shown_name].into_iter().find_map(|name| conditions.blocked_readers.get(name))?;
    (plan.effective_status() == Status::Changes).then(|| {
        format!(
            "its new outputs reach {}, whose preview needs an approval. To allow both, pass `--allow-destroy`",
            code(reader)
        )
    })
}

/// Nobody means to undo a later commit, so even a doubt about that holds the apply up under `reviewed: warn`.
fn is_late(finding: &Finding) -> bool {
    finding.rule == RuleId::PlanDiffers && finding.kind.as_deref() == Some("late")
}
