//! Turns a session into what the check needs: the settings, the base, and the rules for the approve label.

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::runner::Runner;
use super::session::Session;
use super::{commits, workspace};
use crate::basics::base::Baseline;
use crate::basics::base::forge::FetchedBase;
use crate::basics::finding::Severity;
use crate::basics::prose::code;
use crate::basics::redact::Redactor;
use crate::check::{Context, ModuleSelection};
use crate::config::{PlanLine, Policies, Settings};
use crate::modules::fetch::{Fetcher, GitHubAccess};
use crate::review::{LabelRules, PlanOutcome};
use crate::stacks::Estate;

/// All that is known before the pull request's comments are read.
pub struct Prepared {
    pub settings: Settings,
    pub context: Context,
    /// The apply logs. If there are any, the run reports them in place of checking.
    pub logs: Vec<PlanLine>,
    /// `None` if the base's configuration, which has the last word on them, is not known.
    pub rules: Option<LabelRules>,
    /// The stacks that the change can reach.
    pub affected: Vec<String>,
    /// The input `note`, redacted.
    pub note: Option<String>,
    pub sarif_path: Option<PathBuf>,
}

impl Prepared {
    pub fn new(session: &Session, runner: &Runner) -> Result<Self> {
        let (inputs, workspace) = (&session.inputs, &session.workspace);
        if let Err(error) = &session.pull {
            runner.warn(&format!("There is no comment and no approval, as the pull request cannot be read: {error}."));
        }
        for hint in inputs.hints() {
            runner.warn(&hint);
        }
        if let Some(fault) = &inputs.fault {
            bail!("{fault}");
        }
        if let Some(branch) = session.former_target() {
            bail!(
                "this run is from when the pull request was to be merged into {}, and its plans are not those of the \
                 present base. Push a commit, or close and reopen the pull request, to start a new run",
                code(branch)
            );
        }
        if inputs.reviewed.is_some() && !session.follows_review() {
            runner.say(Severity::Notice, "The input `reviewed` has no effect until the pull request is merged.");
        }
        let sarif_path = inputs.sarif.as_ref().map(|path| workspace.place_for(path)).transpose();
        let sarif_path = sarif_path.context("the input `sarif`")?;
        let logs = inputs.applied.iter().map(|line| workspace.mounted_line(line).parse::<PlanLine>());
        let logs = logs.collect::<Result<Vec<_>, _>>().map_err(|error| anyhow!("the input `applied`: {error}"))?;
        let settings = workspace.settings(&inputs.directory, &inputs.flags, &logs)?;

        let root = workspace.checkout(&settings.dir);
        let checked_out = workspace::checked_out(&root);
        let has_change = session.event.checks_out_change || is_of_change(session, &checked_out);
        let has_plans = !settings.plans.is_empty() || !settings.expect.is_empty() || settings.expects_no_plan;
        ensure!(
            has_change || has_plans || !logs.is_empty(),
            "there is nothing to check: this event checks out the default branch, not the change. \
             Give the input `plan` the report of a `pull_request` run"
        );
        // It may be a test merge that GitHub has since made anew, so its configuration is not trusted.
        let is_unknown = !has_change && checked_out.is_some() && checked_out != session.environment.sha;
        if is_unknown {
            runner.warn("The checkout is neither the change nor the event's commit, so its modules are not checked.");
        }
        let reports_merged_apply = !logs.is_empty() && session.is_plain_push();
        let needs_base = (has_change || is_unknown) && !reports_merged_apply;
        let fetched = if needs_base { commits::fetch(session, &root, &settings) } else { Ok(None) };
        let knows_files = matches!(&fetched, Ok(Some(fetched)) if fetched.knows_files);
        let base = baseline_of(fetched, session, runner);

        let policies = Policies::new(&settings, &base);
        let mut note = inputs.note.clone();
        Redactor::new(&policies.default_policy().mask).rewrite_all(&mut note);
        let rules = label_rules(&policies, session)?;
        let rules = Some(rules).filter(|_| !matches!(base, Baseline::Unknown(_)));
        let known = if knows_files { &base } else { &Baseline::None };
        let affected = Estate::load(&settings, known)?.affected(&settings, known).into_keys().collect();
        let context = Context {
            commit: session.commit(),
            directory: Some(session.job.directory.clone()),
            arguments: inputs.arguments.clone(),
            base,
            approval: session.approval_without_review(),
            modules: match (session.follows_review(), has_change) {
                // The pull request has judged the modules, and an old problem in one must not stop every apply.
                (true, _) => ModuleSelection::None,
                (false, true) => ModuleSelection::Tree,
                (false, false) => ModuleSelection::Reports,
            },
            fetcher: inputs.fetches.then(|| fetcher(session)).transpose()?,
            ..Context::default()
        };
        Ok(Self { settings, context, logs, rules, affected, note, sarif_path })
    }
}

/// Whether the commit that is checked out is the change's head or its test merge.
fn is_of_change(session: &Session, checked_out: &Option<String>) -> bool {
    let merge = session.known_pull().filter(|_| session.is_at_head()).and_then(|pull| pull.merge_commit_sha.clone());
    checked_out.is_some() && [session.commit(), merge].contains(checked_out)
}

fn baseline_of(fetched: Result<Option<FetchedBase>, String>, session: &Session, runner: &Runner) -> Baseline {
    match fetched {
        Ok(None) => Baseline::None,
        Ok(Some(FetchedBase { mut base, doubt, knows_files: _ })) => {
            // A push to a branch is where a team sees all its modules judged, as if the matrix were new.
            base.puts_all_in_scope |= session.is_plain_push();
            match doubt {
                Some(doubt) if session.is_plain_push() || session.inputs.only_reports() => {
                    tracing::info!("every module counts as changed, because {}", runner.redact(&doubt));
                }
                Some(doubt) => runner.warn(&format!("Every module counts as changed, because {doubt}.")),
                None => {}
            }
            Baseline::Known(base)
        }
        Err(reason) => {
            runner.warn(&format!(
                "The base's configuration is not known: {reason}. So every module counts as changed, no value is \
                 shown, and no plan may change anything."
            ));
            Baseline::Unknown(reason)
        }
    }
}

fn label_rules(policies: &Policies, session: &Session) -> Result<LabelRules> {
    let label = policies.approve_label();
    ensure!(
        !session.inputs.label_prefix.as_ref().is_some_and(|prefix| PlanOutcome::is_label(label, prefix)),
        "the approve label {} is also an outcome label, so tfcheck would approve by itself; rename one of them",
        code(label)
    );
    Ok(LabelRules { label: label.to_owned(), approvers: policies.approvers().map(<[String]>::to_vec) })
}

fn fetcher(session: &Session) -> Result<Fetcher> {
    let environment = session.environment;
    Fetcher::for_action(GitHubAccess {
        api_url: environment.api_url.clone().context("the input `fetch` needs GITHUB_API_URL")?,
        server_url: environment.server_url.clone().context("the input `fetch` needs GITHUB_SERVER_URL")?,
        token: session.inputs.token.clone(),
        authorities: session.authorities.clone(),
    })
}
