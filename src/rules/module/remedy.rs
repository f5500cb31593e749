//! The ways out of a finding: a corrected constraint, one for OpenTofu alone, or the older way to write the code.

use std::ops::Range;

use foldhash::HashSet;

use super::{ModuleFacts, edit, wording};
use crate::basics::fix::{Fix, Snippet};
use crate::basics::prose;
use crate::basics::version::{Comparator, Constraint, Engine, Release};
use crate::modules::compat::{Cause, CauseKind, Feature, Role, Trace, Versions, is_open};
use crate::modules::module::FileName;

/// The features that are mistakes, although Terraform 0.11 lets them pass.
const SLIPS: [&str; 3] = ["terraform-setting-misnamed", "terraform-setting-unknown", "terraform-block-label"];

/// The fixes for code that fails on `trace.releases`.
pub fn for_code(facts: &ModuleFacts, trace: &Trace) -> Vec<Fix> {
    let admitted = trace.releases.and(&trace.cause.compatibility.unfit).and(&facts.compatibility.admitted());
    let mut fixes = Vec::new();
    let for_terraform = fitting(facts, Engine::Terraform).filter(|_| admitted.oldest(Engine::Terraform).is_some());
    fixes.extend(for_terraform.iter().filter_map(|constraint| declare(facts, Engine::Terraform, constraint)));
    // One constraint serves both engines unless it lets in an OpenTofu that cannot run the code.
    let shared = for_terraform.and_then(|text| text.parse::<Constraint>().ok());
    let is_let_in = |release: Release| shared.as_ref().is_none_or(|it| it.admits(&release.version()));
    if admitted.and(&Versions::of(Engine::OpenTofu)).listed().any(is_let_in) {
        fixes.extend(fitting(facts, Engine::OpenTofu).and_then(|constraint| for_opentofu(facts, &constraint)));
    }
    let older = older_way(facts, trace).map(|fix| match &fixes[..] {
        [] => fix,
        _ => Fix::advice(format!("Or keep those releases: {}", prose::continued(&fix.description))),
    });
    fixes.extend(older);
    fixes
}

/// How to do without the code that `trace` leads to.
pub fn older_way(facts: &ModuleFacts, trace: &Trace) -> Option<Fix> {
    if is_downloaded(facts, trace.cause) {
        return Some(Fix::advice("Choose a version of the remote module that supports these releases.".to_owned()));
    }
    let instead = trace.cause.feature()?.instead?;
    // Fixes are listed apart from their findings, so the path is the whole one.
    let place = format!("{}:{}", facts.relative(&trace.cause.place.source.path), trace.cause.place.line());
    Some(Fix::advice(format!("In {}, {}", prose::code(place), prose::continued(instead))))
}

/// The constraint for the newest run of releases that the code works on, within what is declared if any are.
pub fn fitting(facts: &ModuleFacts, engine: Engine) -> Option<String> {
    if slip(facts).is_some() {
        return None;
    }
    let runs = facts.compatibility.runnable();
    let admitted = facts.compatibility.admitted();
    let hull = |run: Range<Release>| {
        let good = Versions::from_iter([run]).and(&admitted);
        Some(good.oldest(engine)?..good.ranges(engine).next_back()?.end)
    };
    let range = runs.ranges(engine).rev().find_map(hull).or_else(|| runs.ranges(engine).next_back())?;
    let range = without_zero_floor(facts, range);
    let mut terms = vec![as_constraint(&range)];
    let holes = own_constraint(facts).map(|(_, constraint)| holes(constraint)).unwrap_or_default();
    let inside = holes.iter().filter(|hole| range.contains(&Release::new(engine, hole)));
    terms.extend(inside.map(|hole| format!("!= {hole}")));
    Some(terms.join(", "))
}

/// A misspelt setting that only Terraform 0.11 overlooks. The cure for it is not to ask for that release.
pub fn slip<'a>(facts: &ModuleFacts<'a>) -> Option<Trace<'a>> {
    let modern = Feature::releases("modern-syntax");
    if !facts.compatibility.runnable().and(&modern).is_empty() {
        return None;
    }
    let is_slip = |trace: &Trace| trace.cause.feature().is_some_and(|feature| SLIPS.contains(&feature.id));
    facts.first_trace(&modern, |compatibility| compatibility.unfit.clone(), is_slip)
}

/// Starts the range at 1.0 if it reaches that far, unless the team still runs the module on an older release in it.
fn without_zero_floor(facts: &ModuleFacts, range: Range<Release>) -> Range<Release> {
    let first_stable = Release { major: 1, minor: 0, patch: 0, ..range.start };
    if !range.contains(&first_stable) || range.start == first_stable {
        return range;
    }
    let older = Versions::from_iter([range.start..first_stable]);
    let is_older = |releases: &[Release]| releases.iter().any(|release| older.contains(*release));
    let is_in_use = facts.policy.matrix.entries.iter().any(|entry| is_older(&entry.releases))
        || facts.pins.iter().any(|pin| is_older(&pin.releases))
        || has_caller_held_to(facts, &older);
    if is_in_use { range } else { first_stable..range.end }
}

/// Whether a module that calls this one, at any distance, supports some of `releases` and no other of that engine.
fn has_caller_held_to(facts: &ModuleFacts, releases: &Versions) -> bool {
    let others = Versions::of(Engine::Terraform).without(releases);
    let mut reached = HashSet::default();
    let mut pending = vec![facts.module()];
    while let Some(module) = pending.pop() {
        for link in module.callers().filter(|link| reached.insert(link.caller.id)) {
            let supported = facts.graph.compatibility(link.caller.id, Role::Either).supported();
            if supported.and(&others).is_empty() && !supported.and(releases).is_empty() {
                return true;
            }
            pending.push(link.caller);
        }
    }
    false
}

fn holes(constraint: &Constraint) -> Vec<&crate::basics::version::Version> {
    constraint.terms().iter().filter(|(operator, _)| *operator == Comparator::NotEqual).map(|(_, hole)| hole).collect()
}

fn as_constraint(range: &Range<Release>) -> String {
    let from = format!(">= {}", wording::short(range.start));
    if is_open(range) { from } else { format!("{from}, < {}", wording::short(range.end)) }
}

/// Makes `constraint`, which is in `engine`'s numbers, the module's `required_version`. There is no fix if that is what
/// it declares.
pub fn declare(facts: &ModuleFacts, engine: Engine, constraint: &str) -> Option<Fix> {
    let why = if facts.is_partly_checked() {
        "Declare what the code needs at least"
    } else {
        "Declare the releases that can run the code"
    };
    if let Some((cause, _)) = own_constraint(facts) {
        return narrow(facts, cause, constraint, why);
    }
    let module = prose::continued(&wording::subject(facts));
    // Beside a constraint that is invalid or for OpenTofu alone, a person must decide where the new one goes.
    let head = facts.node().outline.head.as_ref().filter(|_| facts.constraints().next().is_none());
    let edit = head.and_then(|head| edit::add_required_version(facts, head, engine, constraint));
    let fix = Fix {
        snippet: Some(Snippet::Hcl(edit::terraform_block(constraint))),
        edits: edit.into_iter().collect(),
        ..Fix::advice(format!("{why}, in {module}:"))
    };
    Some(safe_unless_it_refuses(facts, fix, constraint))
}

/// Marks the fix safe, unless `constraint` would refuse a release of the matrix, or leave a caller with none.
fn safe_unless_it_refuses(facts: &ModuleFacts, fix: Fix, constraint: &str) -> Fix {
    let excluded = constraint.parse().map(|constraint| Versions::excluded_by(&constraint)).unwrap_or_default();
    let loses_all = |admitted: &Versions| {
        let admitted = Engine::ALL.map(|engine| admitted.and(&Versions::of(engine)));
        // The constraint is written in Terraform's numbers, unless the caller runs only on OpenTofu.
        let first = admitted.iter().find(|admitted| !admitted.is_empty());
        first.is_some_and(|admitted| admitted.without(&excluded).is_empty())
    };
    let is_lost = |release: &Release| excluded.contains(*release) && !facts.compatibility.refused.contains(*release);
    let enforcing = Feature::releases("required-version-in-tf-file");
    if facts.candidates().iter().any(|release| is_lost(release) && enforcing.contains(*release)) {
        fix
    } else if facts.graph.admitted_by_callers(facts.id).iter().any(loses_all) {
        fix.held_back_for_callers()
    } else {
        fix.marked_safe()
    }
}

/// As `replace`. The fix is safe if the new constraint admits only some of what the old one does.
fn narrow(facts: &ModuleFacts, cause: &Cause, constraint: &str, why: &str) -> Option<Fix> {
    let fix = replace(facts, cause, constraint, why)?;
    let (CauseKind::Constraint(_, old), Ok(new)) = (&cause.reason, constraint.parse::<Constraint>()) else {
        return Some(fix);
    };
    let is_narrower = Versions::excluded_by(old).without(&Versions::excluded_by(&new)).is_empty();
    let is_safe = is_narrower && !fix.edits.is_empty() && edit::is_own_file(facts, facts.id, &cause.place);
    Some(if is_safe { safe_unless_it_refuses(facts, fix, constraint) } else { fix })
}

/// Widens the constraint of `cause` to take in `wanted`.
pub fn widen(facts: &ModuleFacts, cause: &Cause, wanted: &Versions) -> Option<Fix> {
    let CauseKind::Constraint(_, constraint) = &cause.reason else { return None };
    if is_downloaded(facts, cause) {
        return None;
    }
    let engine = Engine::ALL.into_iter().find(|engine| wanted.oldest(*engine).is_some())?;
    let admitted = Versions::excluded_by(constraint).complement();
    let (oldest, newest) = (wanted.oldest(engine)?, wanted.ranges(engine).next_back()?.end);
    let oldest =
        Some(Release { patch: 0, ..oldest }).filter(|it| !facts.compatibility.unfit.contains(*it)).unwrap_or(oldest);
    let first = admitted.without(&facts.compatibility.unfit).oldest(engine).map_or(oldest, |first| first.min(oldest));
    let end = admitted.ranges(engine).next_back().map(|range| range.end).filter(|end| *end >= newest);
    let widened = as_constraint(&Versions::between(engine, Some(first), end).spans(engine).next()?);
    let is_shared = matches!(cause.reason, CauseKind::Constraint("required_version", _)) && !is_tofu(cause);
    if engine == Engine::OpenTofu && is_shared && cause_is_own(facts, cause) {
        for_opentofu(facts, &widened)
    } else {
        replace(facts, cause, &widened, "Nothing in the code needs so narrow a constraint, so widen it")
    }
}

/// Puts `constraint` in place of the one at `cause`. There is no fix if the two mean the same.
fn replace(facts: &ModuleFacts, cause: &Cause, constraint: &str, why: &str) -> Option<Fix> {
    if let (CauseKind::Constraint(_, old), Ok(new)) = (&cause.reason, constraint.parse::<Constraint>())
        && Versions::excluded_by(old) == Versions::excluded_by(&new)
    {
        return None;
    }
    let path = &cause.place.source.path;
    let description = format!("{why}, in {}", prose::code(facts.relative(path)));
    // In a Terragrunt file, the constraint may be a part of a template, and serve other units too.
    let edit = FileName::of(path)
        .and_then(|_| edit::replace_string(facts, &cause.place, constraint, format!("{description}:")));
    Some(edit.unwrap_or_else(|| Fix::advice(format!("{description}: {}.", prose::code(constraint)))))
}

fn for_opentofu(facts: &ModuleFacts, constraint: &str) -> Option<Fix> {
    if let Some(cause) = facts.constraints().find(|cause| is_tofu(cause)) {
        return narrow(facts, cause, constraint, "Declare the releases of OpenTofu that can run the code");
    }
    let in_versions = own_constraint(facts).is_some_and(|(cause, _)| cause.place.source.path.ends_with("versions.tf"));
    let first = if in_versions { "" } else { "move the `terraform` block to `versions.tf`, " };
    let description = format!(
        "Give OpenTofu a constraint of its own: {first}copy `versions.tf` to `versions.tofu`, which OpenTofu 1.8 and \
         later read in its place, and set there:"
    );
    Some(Fix { snippet: Some(Snippet::Hcl(edit::terraform_block(constraint))), ..Fix::advice(description) })
}

/// The module's own constraint that Terraform reads last.
fn own_constraint<'a>(facts: &ModuleFacts<'a>) -> Option<(&'a Cause, &'a Constraint)> {
    let valid = facts.constraints().filter(|cause| !is_tofu(cause)).filter_map(|cause| match &cause.reason {
        CauseKind::Constraint(_, constraint) => Some((cause, constraint)),
        _ => None,
    });
    valid.last()
}

fn cause_is_own(facts: &ModuleFacts, cause: &Cause) -> bool {
    cause.place.source.path.parent() == Some(&facts.node().dir)
}

/// Whether the constraint is for OpenTofu alone.
pub fn is_tofu(cause: &Cause) -> bool {
    matches!(cause.reason, CauseKind::Constraint("opentofu", _))
        || FileName::of(&cause.place.source.path).is_some_and(|name| name.is_tofu)
}

/// Whether the cause is in a remote module, which `init` installed or tfcheck fetched.
fn is_downloaded(facts: &ModuleFacts, cause: &Cause) -> bool {
    let path = &cause.place.source.path;
    facts.graph.package_of(path).is_some() || facts.relative(path).split('/').any(|part| part == ".terraform")
}
