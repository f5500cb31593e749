//! The pipeline for apply logs: it reads each log, finds its plan, and has the rules judge the result.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::plans::{self, MAX_PLAN_BYTES};
use super::{Context, locate, plan_files};
use crate::basics::file;
use crate::basics::finding::Verdict;
use crate::basics::prose::code;
use crate::basics::redact::{Mask, Redactor, Secrets};
use crate::config::{PlanLine, Policies, Settings, Values};
use crate::plans::apply::{self, Apply, LoggedApply};
use crate::plans::log::{self, LoggedStack, Naming};
use crate::plans::read::parts;
use crate::plans::{Plan, Status};
use crate::report::{RedactedReport, Report};
use crate::rules;

const STANDARD_INPUT: &str = "-";
/// The words in a file's name that say what it holds, and not which stack it is of.
const LOG_WORDS: [&str; 3] = ["apply", "applied", "destroy"];
const PLAN_WORDS: [&str; 2] = ["plan", "tfplan"];

/// All that the log lines of a run give.
#[derive(Default)]
struct Loaded {
    logs: Vec<LoggedApply>,
    /// The applies in the reports of earlier jobs.
    reported: Vec<Apply>,
    /// For each log that was read from a file, by its name, the absolute folder of that file.
    folders: HashMap<String, PathBuf>,
    /// The secrets of the plans that the logs print.
    secrets: Secrets,
}

/// Reads the apply `logs`, with the plans of `settings` where it has any, and judges them.
pub fn run(settings: &Settings, context: &Context, logs: &[PlanLine]) -> Result<RedactedReport> {
    let mut policies = Policies::new(settings, &context.base);
    policies.place_plans(plans::named_folders(settings));
    let Loaded { logs: logged, reported, folders, secrets } = load(settings, context, logs)?;
    let no_mask = Mask::default();
    let secrets = secrets_of_plans(settings)?.and_then(|more| Redactor::with_secrets(&no_mask, secrets.merged(more)));
    let plans = plans::load(&policies, context)?.plans;
    let may_guess = logs.iter().all(|line| line.name.is_none()) || settings.plans.iter().all(|it| it.name.is_none());
    let (pairs, unapplied) = pair(logged, &plans, may_guess && reported.is_empty());

    let finish = |(log, plan): (LoggedApply, Option<&Plan>)| {
        let mut filters = policies.of(&log.name).filters();
        if let Some(plan) = plan {
            filters = filters.stricter(&policies.of(&plan.name).filters());
        }
        let redactor = secrets.as_ref().map_or_else(|| Redactor::new(&filters.mask), |it| it.with_mask(&filters.mask));
        let whole = plan.filter(|plan| plan.is_whole());
        if plan.is_some() && whole.is_none() {
            tracing::warn!("the plan of an apply is missing or not whole, so it is not used; `tfcheck plan` tells why");
        }
        let mut apply = log.finish(whole.map(|plan| &plan.resources[..]), &redactor);
        apply.changes_outputs |= whole.is_some_and(|plan| !plan.outputs.is_empty());
        // Where a plan's secrets cannot be searched for, any message may hold one.
        if filters.hides_values || secrets.is_none() {
            apply.hide_values();
        }
        apply
    };
    let mut applies: Vec<Apply> = pairs.into_par_iter().map(finish).collect();
    for mut apply in reported {
        let policy = policies.of(&apply.name);
        apply.redact_content(&Redactor::new(&policy.mask));
        if policy.values == Values::Hide {
            apply.hide_values();
        }
        applies.push(apply);
    }
    add_missing(&mut applies, &unapplied, &policies);
    ensure!(!applies.is_empty() || settings.expects_no_plan, "there is nothing to report: no apply log is given");

    let judge = |apply: &Apply| rules::apply::judge(apply, &policies.of(&apply.name));
    let mut findings: Vec<_> = applies.iter().flat_map(judge).collect();
    locate::in_checkout(&mut findings, settings, &folders);
    let (verdict, commit, fail_on) = (Verdict::of(&findings), context.commit.clone(), policies.fail_on());
    Ok(Report { verdict, commit, applies, findings, fail_on, ..Report::default() }.redacted(&policies))
}

fn load(settings: &Settings, context: &Context, lines: &[PlanLine]) -> Result<Loaded> {
    let (mut loaded, mut seen) = (Loaded::default(), HashSet::new());
    for line in lines {
        let given = line.name.as_deref();
        if line.glob == STANDARD_INPUT {
            let bytes = file::read_limited(io::stdin(), 0, MAX_PLAN_BYTES);
            loaded.add(bytes, &Naming { given, fallback: "stdin" }, context);
            continue;
        }
        let paths = plan_files::find(&settings.dir, &line.glob)?;
        if paths.is_empty() && !settings.expects_no_plan {
            let name = given.map_or_else(|| name_of(settings, &settings.dir.join(&line.glob)), str::to_owned);
            let fault =
                format!("its log is missing: no file matches {}. See that the apply step ran", code(&line.glob));
            loaded.logs.push(LoggedApply::without_log(&name, fault));
        }
        for path in paths.into_iter().filter(|path| seen.insert((path.clone(), given))) {
            let (known, naming) = (loaded.logs.len(), Naming { given, fallback: &name_of(settings, &path) });
            loaded.add(settings.boundary.read(&path, MAX_PLAN_BYTES), &naming, context);
            loaded.folders.extend(loaded.logs[known..].iter().map(|log| (log.name.clone(), plan_files::folder(&path))));
        }
    }
    let mut names = HashSet::new();
    if let Some(log) = loaded.logs.iter().find(|log| !names.insert(&log.name)) {
        bail!("two applies are named {}; give each a name of its own with NAME=LOG", code(&log.name));
    }
    Ok(loaded)
}

impl Loaded {
    fn add(&mut self, bytes: io::Result<Vec<u8>>, naming: &Naming, context: &Context) {
        let fault = match bytes {
            Ok(bytes) => match report_in(&bytes) {
                None => {
                    self.secrets =
                        std::mem::take(&mut self.secrets).merged(parts::secrets_in(&bytes).unwrap_or_default());
                    return self.logs.extend(apply::read(&bytes, naming));
                }
                Some(Ok(report)) => return self.reported.extend(applies_of(report, naming, context)),
                Some(Err(fault)) => fault,
            },
            Err(error) => format!("its log cannot be read: {error}"),
        };
        self.logs.push(LoggedApply::without_log(naming.base(), fault));
    }
}

/// `None` if the file is not a report of tfcheck.
fn report_in(bytes: &[u8]) -> Option<Result<Report, String>> {
    let text = log::decode(bytes).ok()?;
    let is_report = text.trim_start().strip_prefix('{')?.trim_start().starts_with("\"schema_version\"");
    is_report.then(|| Report::read(&text))
}

fn applies_of(report: Report, naming: &Naming, context: &Context) -> Vec<Apply> {
    let mut applies = report.applies;
    match (&mut applies[..], naming.given) {
        ([], _) => {
            let fault = "the file is a report that holds no apply. Give the job that made it an `applied` input";
            applies.push(Apply::incomplete(naming.base(), fault.to_owned()));
        }
        ([apply], Some(given)) => given.clone_into(&mut apply.name),
        (applies, _) => applies.iter_mut().for_each(|apply| apply.name = naming.of_unit(&apply.name)),
    }
    if report.commit.is_some() && context.commit.is_some() && report.commit != context.commit {
        let fault = "its report is from another commit. Run the job that applies it again";
        applies = applies.iter().map(|apply| Apply::incomplete(&apply.name, fault.to_owned())).collect();
    }
    applies
}

/// As a plan's name, so that `envs/prod/apply.log` is of the same stack as `envs/prod/plan.json`.
fn name_of(settings: &Settings, path: &Path) -> String {
    without_last_word(&plan_files::name(&settings.dir, path), &LOG_WORDS).to_owned()
}

fn without_last_word<'a>(name: &'a str, words: &[&str]) -> &'a str {
    let (rest, last) = name.rsplit_once(['/', '.', '-', '_']).unwrap_or(("", name));
    match rest {
        _ if !words.iter().any(|word| word.eq_ignore_ascii_case(last)) => name,
        "" => ".",
        rest => rest,
    }
}

/// The secrets of the plans. `None` if a marked value cannot be read.
fn secrets_of_plans(settings: &Settings) -> Result<Option<Secrets>> {
    let mut secrets = Secrets::default();
    for line in &settings.plans {
        ensure!(line.glob != STANDARD_INPUT, "the plan of an apply must be a file, not standard input");
        for path in plan_files::find(&settings.dir, &line.glob)? {
            let bytes = settings.boundary.read(&path, MAX_PLAN_BYTES).unwrap_or_default();
            let Some(more) = parts::secrets_in(&bytes) else { return Ok(None) };
            secrets = secrets.merged(more);
        }
    }
    Ok(Some(secrets))
}

/// Gives each log the plan of its name, or with `may_guess` a lone log the lone plan. Also returns the plans that
/// have changes and no log, if the names of logs and plans are seen to agree.
fn pair(logs: Vec<LoggedApply>, plans: &[Plan], may_guess: bool) -> (Vec<(LoggedApply, Option<&Plan>)>, Vec<&Plan>) {
    let mut by_name: HashMap<&str, &Plan> =
        plans.iter().map(|it| (without_last_word(&it.name, &PLAN_WORDS), it)).collect();
    by_name.extend(plans.iter().map(|plan| (plan.name.as_str(), plan)));
    let lone = plans.first().filter(|_| may_guess && logs.len() == 1 && plans.len() == 1);
    let mut pairs = Vec::new();
    for mut log in logs {
        let plan = by_name.get(log.name.as_str()).copied().or(lone);
        if let Some(plan) = plan.filter(|_| log.name == "." || log.name == "stdin") {
            log.name.clone_from(&plan.name);
        }
        pairs.push((log, plan));
    }
    let paired: HashSet<&str> = pairs.iter().filter_map(|(_, plan)| Some(plan.as_ref()?.name.as_str())).collect();
    let names_agree = pairs.iter().all(|(_, plan)| plan.is_some());
    let is_unapplied =
        |plan: &&Plan| names_agree && plan.status == Status::Changes && !paired.contains(plan.name.as_str());
    let unapplied = plans.iter().filter(is_unapplied).collect();
    (pairs, unapplied)
}

/// Adds an incomplete apply for each stack that has a plan or is expected, and has no log.
fn add_missing(applies: &mut Vec<Apply>, unapplied: &[&Plan], policies: &Policies) {
    let mut names: HashSet<String> = applies.iter().map(|apply| apply.name.clone()).collect();
    let planned = unapplied.iter().map(|plan| (&plan.name, "its plan has changes"));
    for (name, reason) in planned.chain(policies.settings.expect.iter().map(|name| (name, "`expect` names it"))) {
        // A report holds only the masked name.
        let mask = policies.of(name).mask;
        if !names.contains(&*Redactor::new(&mask).redact(name)) && names.insert(name.clone()) {
            let fault =
                format!("its log is missing, though {reason}. See whether its job ran and saved a log under this name");
            applies.push(Apply::incomplete(name, fault));
        }
    }
}
