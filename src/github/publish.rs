//! Sends a run's result to the pull request, the issue and the runner.
//!
//! What fails here is a warning, unless it leaves changes that nobody is shown.

use std::io;
use std::path::Path;

use super::environment::Environment;
use super::event::PullLookup;
use super::prepare::Prepared;
use super::runner::{Runner, SUMMARY_BYTES};
use super::session::Session;
use super::{issues, url};
use crate::basics::file::from_root;
use crate::basics::finding::{Finding, RuleId, Severity, Verdict};
use crate::plans::apply::{Apply, ApplyStatus, ResourceResult};
use crate::plans::{Plan, Status};
use crate::render::markdown::{self, COMMENT_BYTES, Page};
use crate::render::{Listing, annotations, json, sarif, terminal};
use crate::report::{RedactedReport, Report};
use crate::review::{AppliedStack, News, Published, Review};

/// Where the result of a run goes.
pub struct Publisher<'a> {
    pub session: &'a Session<'a>,
    pub runner: &'a Runner,
    /// `None` without a pull request.
    pub review: Option<&'a Review<'a>>,
}

/// What came of writing the comment or the issue.
#[derive(Default)]
struct Told {
    url: Option<String>,
    /// Why the step must fail, as a sentence.
    fault: Option<String>,
}

/// The outputs that do not come from the report itself.
#[derive(Default)]
struct Extras {
    report_path: Option<String>,
    comment_url: Option<String>,
    affected: Option<String>,
}

impl Publisher<'_> {
    /// The error says why people were not told of changes that they must see.
    pub fn publish(&self, report: &RedactedReport, prepared: &Prepared) -> Result<(), String> {
        let (dir, workspace) = (&prepared.settings.dir, &self.session.workspace);
        let root = workspace.checkout(dir);
        let locate = |file: &str| from_root(&dir.join(file), &root);
        let page = Page { file_url: self.file_url(dir, &root), note: prepared.note.clone(), ..self.page() };

        // The comment comes first, while the last look at the pull request is fresh.
        let approve_label = prepared.rules.as_ref().map(|rules| rules.label.clone()).filter(|_| !page.is_after_merge);
        let comment_page = Page { approve_label, ..page.clone() };
        let Told { url: comment_url, fault } =
            self.tell_people(Some(report), comment_page, &|page| markdown::render(report, page));

        let mut log = anstream::StripStream::new(Vec::new());
        let layout = terminal::Layout { listing: Listing::Grouped, width: None, gates_merge: !page.is_after_merge };
        if terminal::write(report, layout, &mut log).is_ok() {
            self.runner.log(&String::from_utf8_lossy(&log.into_inner()));
        }
        self.runner.write_summary(&markdown::render(report, &page));
        let name = &self.session.inputs.name;
        let report_path =
            self.write_file("JSON report", |out| json::write(report, out), |bytes| workspace.write_report(name, bytes));
        if let Some(path) = &prepared.sarif_path {
            self.write_file(
                "SARIF file",
                |out| sarif::write(report, &locate, out),
                |bytes| workspace.replace(path, bytes),
            );
        }
        let affected = serde_json::to_string(&prepared.affected).ok();
        self.runner.set_outputs(&outputs(Some(report), Extras { report_path, comment_url, affected }));
        // A job that only reports does not know of the approval, and its error would stay on an approved change.
        let is_gated_elsewhere = self.session.inputs.only_reports() && matches!(self.session.pull, Ok(Some(_)));
        if let Some(fault) = &fault {
            self.runner.say(Severity::Error, fault);
        }
        for annotation in annotations::of(report, !is_gated_elsewhere, locate) {
            self.runner.annotate(&annotation);
        }
        fault.map_or(Ok(()), Err)
    }

    pub fn publish_error(&self, error: &str) {
        self.session.workspace.remove_report(&self.session.inputs.name);
        let url = self.tell_people(None, self.page(), &|page| markdown::render_error(error, page)).url;
        tell_runner_of_error(self.runner, error, &self.page(), url);
    }

    /// The page of the job summary.
    fn page(&self) -> Page {
        let session = self.session;
        // The apply of a single stack names no stack, and a merge may bring one for each environment.
        let directory = Some(&session.job.directory).filter(|it| *it != "." && !session.inputs.applied.is_empty());
        Page {
            title: session.inputs.title.clone().or_else(|| Some(format!("tfcheck {}", directory?))),
            run_url: session.environment.run_url(),
            is_after_merge: session.follows_review() || self.keeps_issue(),
            budget: SUMMARY_BYTES,
            ..Page::default()
        }
    }

    fn file_url(&self, dir: &Path, root: &Path) -> Option<String> {
        let environment = self.session.environment;
        let commit = self.session.commit().or_else(|| environment.sha.clone())?;
        let folder = match from_root(dir, root)?.as_str() {
            "." => String::new(),
            folder => url::path(folder) + "/",
        };
        Some(format!("{}/blob/{commit}/{folder}", environment.repository_url()?))
    }

    /// Renders a file, takes the token out of it, and saves it.
    fn write_file<T>(
        &self,
        what: &str,
        render: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
        save: impl FnOnce(&[u8]) -> io::Result<T>,
    ) -> Option<T> {
        let mut bytes = Vec::new();
        let saved =
            render(&mut bytes).and_then(|()| save(self.runner.redact(&String::from_utf8_lossy(&bytes)).as_bytes()));
        saved.inspect_err(|error| self.runner.warn(&format!("Cannot write the {what}: {error}."))).ok()
    }

    /// Writes the comment or the issue. `report` is `None` after an error.
    fn tell_people(&self, report: Option<&RedactedReport>, page: Page, render: &dyn Fn(&Page) -> String) -> Told {
        let report: Option<&Report> = report.map(|report| &**report);
        let render = |preamble| {
            let body = render(&Page { preamble, budget: COMMENT_BYTES, ..page.clone() });
            self.runner.redact(&body).into_owned()
        };
        let plans: Option<&[Plan]> = report.map(|report| &report.plans[..]);
        let questions = Finding::questions_outside_plans(report.map_or(&[], |report| &report.findings));
        let news =
            News { plans, questions: &questions, needs_attention: report.is_none_or(needs_attention), render: &render };
        let mut comment = self.review.map(|review| self.tell_pull_request(review, report, news)).unwrap_or_default();
        let has_changes =
            plans.is_some_and(|plans| plans.iter().any(|plan| plan.effective_status() == Status::Changes));
        let is_unwritten = comment.comment_fault.is_some() || self.review.is_none();
        if is_unwritten && has_changes && self.session.must_comment(self.review) {
            let fault =
                "The plans have changes, and the comment that shows them could not be written. Run the job again.";
            comment.record_fault = Some(fault.to_owned());
        }
        let issue = if self.keeps_issue() { self.keep_issue(&news) } else { Told::default() };
        Told { url: comment.url.or(issue.url), fault: comment.record_fault.or(issue.fault) }
    }

    fn tell_pull_request(&self, review: &Review, report: Option<&Report>, news: News) -> Published {
        if let Some(fault) = review.label_fault() {
            self.runner.warn(&fault);
        }
        let published = if !self.session.inputs.applied.is_empty() {
            let applies = report.iter().flat_map(|report| &report.applies);
            review.publish_apply(&news, &applies.map(applied_stack).collect::<Vec<_>>())
        } else if self.session.follows_review() {
            let differs = |report: &Report| report.findings.iter().any(|finding| finding.rule == RuleId::PlanDiffers);
            let differs_or_fails = report.is_some_and(|report| differs(report) || report.fails());
            review.publish_differences(&News { needs_attention: differs_or_fails, ..news })
        } else {
            review.publish(&news)
        };
        if published.is_outdated && self.session.former_target().is_none() {
            self.runner.say(Severity::Notice, "The pull request has a newer commit, so this run posts nothing.");
        }
        for (verb, fault) in [("comment on", &published.comment_fault), ("label", &published.label_fault)] {
            if let Some(fault) = fault {
                self.runner.warn(&format!("Cannot {verb} the pull request: {fault}. The job summary has the result."));
            }
        }
        published
    }

    /// A pull request's plan is meant to have changes, and so is one that is about to be applied.
    fn keeps_issue(&self) -> bool {
        let session = self.session;
        let is_outside_pull = match session.event.target {
            PullLookup::Nothing => true,
            PullLookup::Push | PullLookup::Branch(_) => session.pull.is_ok() && !session.is_at_head(),
            PullLookup::Pull(_) | PullLookup::Queue(_) => false,
        };
        session.inputs.keeps_issue && is_outside_pull && !session.event.is_for_review && !session.follows_review()
    }

    fn keep_issue(&self, news: &News) -> Told {
        let Session { inputs, job, client, environment, .. } = self.session;
        let subject = inputs.title.clone().unwrap_or_else(|| format!("tfcheck ({})", job.name));
        let kept = client.as_ref().map_err(Clone::clone).and_then(|client| {
            let kept = issues::keep(client, job, news, &subject, environment.run_url().as_deref());
            kept.map_err(|error| error.of_write("issues"))
        });
        let fault = match kept {
            Ok(url) => return Told { url, fault: None },
            Err(fault) => format!("Cannot keep the issue: {fault}. The job summary has the result."),
        };
        if news.plans.is_some_and(|plans| !plans.iter().all(Plan::is_settled)) {
            return Told { url: None, fault: Some(fault) };
        }
        self.runner.warn(&fault);
        Told::default()
    }
}

/// Reports the error of a run that did not get as far as a session.
pub fn publish_early_error(environment: &Environment, runner: &Runner, error: &str) {
    let page = Page { run_url: environment.run_url(), budget: SUMMARY_BYTES, ..Page::default() };
    tell_runner_of_error(runner, error, &page, None);
}

fn tell_runner_of_error(runner: &Runner, error: &str, page: &Page, comment_url: Option<String>) {
    runner.say(Severity::Error, error);
    runner.write_summary(&markdown::render_error(error, page));
    runner.set_outputs(&outputs(None, Extras { comment_url, ..Extras::default() }));
}

/// An apply that never began, as when its plan was refused or stale, has left nothing half done that a retry could
/// be excused for.
fn applied_stack(apply: &Apply) -> AppliedStack<'_> {
    let has_begun = apply.resources.iter().any(|resource| resource.result != ResourceResult::NotStarted);
    let is_known = apply.status == ApplyStatus::Applied || has_begun;
    AppliedStack { name: &apply.name, is_applied: is_known.then_some(apply.status == ApplyStatus::Applied) }
}

/// Whether `comment: changes` starts a comment for this report.
fn needs_attention(report: &Report) -> bool {
    report.verdict == Verdict::Fail
        || report.fails()
        || report.plans.iter().any(|plan| plan.effective_status() != Status::NoChanges)
        || report.applies.iter().any(|apply| !apply.resources.is_empty())
        || !report.removed_stacks.is_empty()
}

/// Without a report, the run has failed with exit code 2.
fn outputs(report: Option<&RedactedReport>, extras: Extras) -> Vec<(&'static str, String)> {
    let report: Option<&Report> = report.map(|report| &**report);
    let total = |count: fn(&Report) -> usize| report.map(|report| count(report).to_string()).unwrap_or_default();
    let bump = report.and_then(Report::bump);
    vec![
        ("verdict", report.map_or("error", |report| report.verdict.id()).to_owned()),
        ("has-changes", report.and_then(Report::has_changes).map(|has| has.to_string()).unwrap_or_default()),
        ("add", total(|report| report.totals.add)),
        ("change", total(|report| report.totals.change)),
        ("destroy", total(|report| report.totals.destroy)),
        ("replace", total(|report| report.totals.replace)),
        ("import", total(|report| report.totals.import)),
        ("move", total(|report| report.totals.moves)),
        ("forget", total(|report| report.totals.forget)),
        ("affected", extras.affected.unwrap_or_default()),
        ("bump", bump.map(|bump| bump.id().to_owned()).unwrap_or_default()),
        ("report", extras.report_path.unwrap_or_default()),
        ("comment-url", extras.comment_url.unwrap_or_default()),
    ]
}
