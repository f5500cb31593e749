//! The sentences that open a report, as messages: the terminal and the comment say the same.

use std::cmp::Reverse;

use crate::config::FailOn;
use crate::finding::{Finding, Severity, Verdict};
use crate::plan::{Action, Diagnostic, Plan, Status, Totals};
use crate::prose::count;
use crate::report::Report;

pub fn headline(report: &Report, fail_on: FailOn) -> String {
    let number =
        |severity| report.findings.iter().filter(|finding| finding.severity == severity && !finding.waived).count();
    let (errors, warnings) = (number(Severity::Error), number(Severity::Warning));
    let blocking =
        |number, noun| format!("{} {} this merge", count(number, noun), if number == 1 { "blocks" } else { "block" });
    match (report.verdict, fail_on) {
        (Verdict::Fail, FailOn::Never) => format!("{} found, not blocking", count(errors, "problem")),
        (Verdict::Fail, FailOn::Error) => blocking(errors, "problem"),
        (Verdict::Fail, FailOn::Warning) => blocking(errors + warnings, "problem"),
        (Verdict::Warn, FailOn::Warning) => blocking(warnings, "warning"),
        (Verdict::Warn, _) => format!("{} to review", count(warnings, "warning")),
        (Verdict::Pass, _) if report.findings.iter().any(|finding| finding.waived) => "destroys approved".to_owned(),
        (Verdict::Pass, _) => "no problems found".to_owned(),
    }
}

/// The plans in one line: the part to stress, and the rest.
pub fn plans(report: &Report) -> (String, String) {
    let stacks = report.plans.len();
    let number = |status| report.plans.iter().filter(|plan| plan.status == status).count();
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
    let mut rest = match (replace, report.totals == Totals::default() && outputs > 0) {
        (0, true) => format!(" ({} to change)", count(outputs, "output")),
        (0, false) => String::new(),
        _ => format!(" ({replace} replaced)"),
    };
    if stacks > 1 {
        let touched =
            report.plans.iter().filter(|plan| plan.status == Status::Changes || !plan.resources.is_empty()).count();
        rest += &format!(" in {touched} of {stacks} stacks");
    }
    if bad > 0 {
        rest += &format!(", {} {doubt}", if stacks == 1 { "from" } else { "and" });
    }
    (stressed, rest)
}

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
        (plan.drift.len(), "drifted"),
    ];
    let status = match plan.status {
        Status::Failed => Some("failed".to_owned()),
        Status::Unreadable => Some("incomplete".to_owned()),
        Status::NoChanges => Some("no changes".to_owned()),
        Status::Changes => None,
    };
    let counts = counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}"));
    let outputs = (!plan.outputs.is_empty()).then(|| count(plan.outputs.len(), "output"));
    let warnings = Some(warnings(plan).count()).filter(|number| *number > 0).map(|number| count(number, "warning"));
    status.into_iter().chain(counts).chain(outputs).chain(warnings).collect::<Vec<_>>().join(", ")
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
    std::iter::once(format!("{kind}: {}{}", diagnostic.summary, place.unwrap_or_default())).chain(detail)
}

pub fn location(file: &str, line: Option<u32>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// Indexes into the report's plans.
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
            totals.destroy,
            totals.forget,
            totals.change,
            totals.add,
            plan.status == Status::Changes,
        ))
    });
    order
}
