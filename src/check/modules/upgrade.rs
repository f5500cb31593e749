//! The pipeline of `tfcheck upgrade`: it loads the modules, has them surveyed for each target, and applies the fixes.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use foldhash::HashSet;

use super::{discover, gather, summary, warn_of_unused_providers};
use crate::basics::finding::Verdict;
use crate::basics::fix::{self, Change};
use crate::basics::prose::{self, code};
use crate::check::{Context, redacting};
use crate::config::{Policies, Settings};
use crate::modules::hcl;
use crate::modules::module::{FileName, Files, Pins, Remote};
use crate::report::{self, RedactedReport, Report};
use crate::rules::module::upgrade::{self as rules, Asked, Origins, Target};
use crate::stacks::Estate;

const MAX_PASSED_OVER: usize = 8;

/// Surveys the modules for the targets that the flags name. With `should_fix`, it first changes what it can.
/// `tell` is called with a redacted sentence about each change, and about what was left out.
pub fn run(settings: &Settings, context: &Context, should_fix: bool, tell: &dyn Fn(&str)) -> Result<RedactedReport> {
    let policies = Policies::new(settings, &context.base);
    let tell = redacting(&policies, tell);
    // A stack may be named like a folder that discovery skips, as `envs/test` is.
    let stacks: HashSet<PathBuf> = Estate::of_head(&policies).stacks.into_values().map(|stack| stack.dir).collect();
    let mut origins = Origins::default();
    if should_fix {
        let mut find_changes = || Ok(survey(&policies, context, &stacks, &mut origins, None)?.1);
        fix::apply_all(&settings.dir, &mut find_changes, keep_formatted, &tell)?;
        if settings.has_matrix_under_flags() {
            tell(".", "`--fix` leaves the matrix in the configuration alone; see that it lists what you now run");
        }
    }
    let (report, _) = survey(&policies, context, &stacks, &mut origins, Some(&|sentence| tell(".", sentence)))?;
    Ok(report.redacted(&policies))
}

/// The report, and the changes that `--fix` would make. Only the last survey of a run is given `tell`.
fn survey(
    policies: &Policies,
    context: &Context,
    stacks: &HashSet<PathBuf>,
    origins: &mut Origins,
    tell: Option<&dyn Fn(&str)>,
) -> Result<(Report, Vec<Change>)> {
    let settings = policies.settings;
    let fetch = context.fetcher.as_ref().map(|fetcher| |calls: &[(&str, Option<&str>)]| fetcher.fetch_all(calls));
    let (graph, ids) = discover(policies, context, fetch.as_ref().map(|fetch| fetch as Remote), stacks);
    ensure!(!ids.is_empty(), "there is nothing to upgrade: the folder holds no module");
    let files = Files::head(&settings.boundary);
    let pins = Pins::read(files, &settings.dir, ids.iter().map(|id| graph.nodes[*id].dir.as_path()));
    let mut modules = gather(policies, &graph, &ids, stacks);
    for facts in &mut modules {
        facts.pins = pins.with_ranges(&facts.node().dir);
        // A job that does not say where it works may be for any stack. In a library, it may well test an old release.
        if facts.is_root && !facts.is_example {
            facts.pins.extend(pins.unplaced_with_ranges());
        }
    }

    let (engines, providers) = settings.flagged_matrices();
    let asked = Asked { engines, providers };
    let targets = Target::all(&modules, &asked);
    ensure!(
        !targets.is_empty(),
        "no module here uses a provider that you name; name it by its source, not by a local name"
    );
    if let Some(tell) = tell {
        warn_of_unused_providers(policies, &modules);
        let passed_over = prose::list(Target::passed_over(&modules, &asked).iter().map(code), MAX_PASSED_OVER);
        if !passed_over.is_empty() {
            tell(&format!(
                "no release of {passed_over} is recorded; to ask about one, add `--fetch --provider NAME=latest`"
            ));
        }
    }

    let survey = rules::survey(files, &modules, &targets, origins);
    let entry = |(facts, targets)| report::Module { targets, ..summary::of(facts) };
    let report = Report {
        verdict: Verdict::of(&survey.findings),
        targets: targets.iter().map(Target::label).collect(),
        modules: modules.iter().zip(survey.readiness).map(entry).collect(),
        findings: survey.findings,
        fail_on: policies.fail_on(),
        ..Report::default()
    };
    Ok((report, survey.changes))
}

/// Lines up a module's file again, if it was lined up before. It refuses an edit after which the file does not parse.
fn keep_formatted(path: &Path, old: &[u8], edited: Vec<u8>) -> io::Result<Vec<u8>> {
    let aligned = |bytes| hcl::aligned(std::str::from_utf8(bytes).ok()?);
    let Some(old_aligned) = aligned(old).filter(|_| FileName::of(path).is_some()) else { return Ok(edited) };
    let new = aligned(&edited).ok_or_else(|| io::Error::other("the rewritten file would not parse"))?;
    Ok(if old_aligned.as_bytes() == old { new.into_bytes() } else { edited })
}
