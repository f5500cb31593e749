//! The sentences that open a report, as messages: the terminal and the comment say the same.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::basics::finding::{Finding, Severity};
use crate::basics::prose::{self, code, count};
use crate::plans::{Action, Diagnostic, Plan, Status, Totals};
use crate::report::Report;

/// Whether a finding is advice about code that the change did not touch, and does not block the merge either.
pub fn is_aside(finding: &Finding, report: &Report) -> bool {
    finding.untouched && !blocks(finding, report)
}

/// Whether a finding is grave enough to fail the check.
pub fn blocks(finding: &Finding, report: &Report) -> bool {
    report.fail_on.blocks(finding.severity)
}

/// Whether some plan has changes or a fault, which a reviewer should see before any advice about modules.
pub fn has_plan_to_read(report: &Report) -> bool {
    report.plans.iter().any(|plan| plan.effective_status() != Status::NoChanges)
}

/// How many distinct fixes `tfcheck check --fix` would apply.
pub fn safe_fixes(report: &Report) -> usize {
    let fixes = report.findings.iter().filter(|finding| !finding.waived).flat_map(|finding| &finding.fixes);
    let edits = fixes.filter(|fix| fix.safe && !fix.edits.is_empty()).map(|fix| &fix.edits);
    edits.collect::<BTreeSet<_>>().len()
}

/// The first characters of a commit's id, which GitHub turns into a link.
pub fn short_commit(commit: &str) -> String {
    commit.chars().filter(char::is_ascii_alphanumeric).take(7).collect()
}

/// What the plans were compared with, to follow the word "since".
pub fn earlier_plan(report: &Report) -> String {
    let commit = report.since.as_ref().map(|since| short_commit(&since.commit)).filter(|commit| !commit.is_empty());
    commit.unwrap_or_else(|| "the reviewed plan".to_owned())
}

/// How the plans compare with the earlier ones. `stress` marks the part that calls for another look.
pub fn since(report: &Report, stress: fn(String) -> String) -> Option<String> {
    let since = report.since.as_ref()?;
    let phrases = |counts: &[(usize, &str)]| -> Vec<String> {
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, words)| format!("{number} {words}")).collect()
    };
    let fresh =
        phrases(&[(since.new, "new"), (since.different, "different"), (since.uncompared, "that cannot be compared")]);
    let mut parts = phrases(&[(since.same, "as before"), (since.gone, "no longer planned")]);
    if fresh.is_empty() && parts.is_empty() {
        return None;
    }
    parts.insert(0, if fresh.is_empty() { "nothing new".to_owned() } else { stress(fresh.join(", ")) });
    Some(format!("Since {}: {}.", earlier_plan(report), parts.join(", ")))
}

/// The warnings about stacks that the change removes, and about those that it gives another state, as messages.
pub fn removed_stacks(report: &Report, gates_merge: bool) -> Vec<String> {
    let (kept, removed): (Vec<_>, Vec<_>) =
        report.removed_stacks.iter().partition(|name| report.stacks_with_other_state.contains(name));
    let words = |names: Vec<&String>| {
        let stacks = prose::list(names.iter().map(code), 10);
        match names.len() {
            0 => None,
            1 => Some((format!("the stack {stacks}"), "it", "it")),
            _ => Some((format!("the stacks {stacks}"), "they", "them")),
        }
    };
    let when = if gates_merge { "before the merge" } else { "first" };
    let removed = words(removed).map(|(stacks, they, them)| {
        format!(
            "This change removes {stacks}. Nothing will destroy what {they} made, so destroy {them} {when} if that \
             should go too."
        )
    });
    let kept = words(kept).map(|(stacks, they, _)| {
        format!(
            "This change gives {stacks} another state. Unless that already holds what {they} made, migrate the old \
             state {when}."
        )
    });
    removed.into_iter().chain(kept).collect()
}

/// The line that stands for drift which does not bear on the plans.
pub fn other_drift(objects: usize) -> String {
    format!("{} changed outside Terraform in ways that the apply leaves alone", count(objects, "object"))
}

/// The plans in one line: the part to stress, and the rest.
pub fn plans(report: &Report) -> (String, String) {
    let stacks = report.plans.len();
    let number = |status| report.plans.iter().filter(|plan| plan.effective_status() == status).count();
    let (changed, bad) = (number(Status::Changes), number(Status::Failed) + number(Status::Unreadable));
    let doubt = if stacks == 1 {
        "an incomplete plan".to_owned()
    } else {
        format!("{bad} of {stacks} stacks without a whole plan")
    };
    if stacks == 0 {
        return (String::new(), "No plan was checked".to_owned());
    }
    if changed == 0 && report.totals == Totals::default() {
        return match (bad, stacks) {
            (0, 1) => ("No changes".to_owned(), String::new()),
            (0, _) => ("No changes".to_owned(), format!(" in {stacks} stacks")),
            (_, 1) => ("No whole plan to review".to_owned(), String::new()),
            _ => (doubt, String::new()),
        };
    }
    let Totals { add, change, destroy, replace, import, moves, forget } = report.totals;
    let mut stressed = format!("{add} to add, {change} to change, {destroy} to destroy");
    let invocations = report.plans.iter().map(|plan| plan.invocations.len()).sum();
    for (number, verb) in [(import, "import"), (moves, "move"), (forget, "forget"), (invocations, "invoke")] {
        if number > 0 {
            stressed += &format!(", {number} to {verb}");
        }
    }
    let outputs: usize = report.plans.iter().map(|plan| plan.outputs.len()).sum();
    let routine: usize = report.plans.iter().map(routine_replacements).sum();
    let mut rest = match (replace, routine) {
        (0, _) if report.totals == Totals::default() && outputs > 0 => {
            format!(" ({} to change)", count(outputs, "output"))
        }
        (0, _) => String::new(),
        (_, 0) => format!(" ({replace} replaced)"),
        _ if routine == replace => format!(" ({})", count(routine, "routine replacement")),
        _ => format!(" ({replace} replaced, {routine} of them routine)"),
    };
    if stacks > 1 {
        let touched = report
            .plans
            .iter()
            .filter(|plan| plan.effective_status() == Status::Changes || !plan.resources.is_empty())
            .count();
        rest += &format!(" in {touched} of {stacks} stacks");
    }
    if bad > 0 {
        rest += &format!(", {} {doubt}", if stacks == 1 { "from" } else { "and" });
    }
    let held_back = report.plans.iter().filter(|plan| plan.is_held_back()).count();
    if held_back > 0 {
        rest += &format!(", with {} not previewed", count(held_back, "stack"));
    }
    (stressed, rest)
}

pub fn routine_replacements(plan: &Plan) -> usize {
    plan.resources.iter().filter(|resource| resource.routine).count()
}

/// The line that stands for the findings that `scope: changed` sets aside.
pub fn out_of_scope(report: &Report) -> String {
    format!("{} in modules that this change does not affect", count(report.out_of_scope.len(), "older finding"))
}

/// What one stack does: `1 created, 2 updated`.
pub fn stack(plan: &Plan) -> String {
    let totals = plan.totals();
    let counts = [
        (plan.count(Action::Create), "created"),
        (totals.change, "updated"),
        (totals.replace, "replaced"),
        (plan.count(Action::Delete), "deleted"),
        (totals.forget, "forgotten"),
        (totals.import, "imported"),
        (totals.moves, "moved"),
        (plan.count(Action::Read), "read"),
        (plan.invocations.len(), "invoked"),
        (plan.count(Action::Unknown), "unknown"),
        (plan.sorted_drift().notable.len(), "drifted"),
    ];
    let status = match plan.status {
        Status::Failed => Some("failed".to_owned()),
        Status::Unreadable => Some("incomplete".to_owned()),
        _ if !plan.stale_reads.is_empty() => Some("not previewed".to_owned()),
        Status::NoChanges => Some("no changes".to_owned()),
        Status::Changes => None,
    };
    let counts = counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}"));
    let outputs = (!plan.outputs.is_empty()).then(|| count(plan.outputs.len(), "output"));
    let warnings = Some(warnings(plan).count()).filter(|number| *number > 0).map(|number| count(number, "warning"));
    status.into_iter().chain(counts).chain(outputs).chain(warnings).collect::<Vec<_>>().join(", ")
}

/// What a previewed plan rests on, to follow the word "is".
pub fn upstream(plan: &Plan) -> Option<String> {
    let stacks = prose::list(plan.upstream.iter().map(code), 5);
    (!stacks.is_empty()).then(|| format!("planned against the new outputs of {stacks}"))
}

pub fn errors(plan: &Plan) -> impl Iterator<Item = &Diagnostic> {
    plan.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
}

pub fn warnings(plan: &Plan) -> impl Iterator<Item = &Diagnostic> {
    plan.diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Error)
}

/// An engine's error or warning as lines, not yet printable.
pub fn diagnostic(diagnostic: &Diagnostic) -> impl Iterator<Item = String> {
    let kind = if diagnostic.severity == Severity::Error { "Error" } else { "Warning" };
    let place = diagnostic.file.as_deref().map(|file| format!(" ({})", location(file, diagnostic.line)));
    let detail = diagnostic
        .detail
        .iter()
        .flat_map(|detail| detail.lines())
        .map(|line| format!("  {line}").trim_end().to_owned());
    let addresses =
        (!diagnostic.addresses.is_empty()).then(|| format!("  with {}", prose::list(&diagnostic.addresses, 10)));
    std::iter::once(format!("{kind}: {}{}", diagnostic.summary, place.unwrap_or_default()))
        .chain(addresses)
        .chain(detail)
}

pub fn location(file: &str, line: Option<u32>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// The indexes of the report's plans, in the order in which a reviewer should read them.
pub fn riskiest_first(report: &Report) -> Vec<usize> {
    let blocking = |finding: &&Finding| finding.severity == Severity::Error && !finding.waived;
    let blocked: foldhash::HashSet<&str> =
        report.findings.iter().filter(blocking).filter_map(|finding| finding.plan.as_deref()).collect();
    let mut order: Vec<usize> = (0..report.plans.len()).collect();
    order.sort_by_cached_key(|index| {
        let plan = &report.plans[*index];
        let totals = plan.totals();
        let is_bad = matches!(plan.status, Status::Failed | Status::Unreadable);
        let is_blocked = blocked.contains(plan.name.as_str());
        Reverse((
            is_bad,
            is_blocked,
            plan.resources
                .iter()
                .chain(&plan.drift)
                .any(|resource| resource.needs_review || !resource.risks.is_empty()),
            plan.resources.iter().filter(|resource| resource.is_loss()).count(),
            totals.change,
            totals.add,
            plan.effective_status() == Status::Changes,
        ))
    });
    order
}
