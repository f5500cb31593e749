//! Publishes a run's result. Nothing that fails here changes the exit code.

use std::path::Path;

use http::StatusCode;

use super::Session;
use crate::config::Settings;
use crate::file;
use crate::finding::{Severity, Verdict};
use crate::github::client::{self, Error};
use crate::github::event::Target;
use crate::github::inputs::CommentMode;
use crate::github::labels::{self, Outcome};
use crate::github::pull::Pull;
use crate::github::runner::{Runner, SUMMARY_BYTES};
use crate::github::{comment, url_path, variable};
use crate::plan::{Plan, Status};
use crate::render::markdown::{self, COMMENT_BYTES, Page};
use crate::render::{Listing, annotations, json, terminal};
use crate::report::{RedactedReport, Report};

/// What a run has to tell the pull request.
struct News<'a> {
    plans: &'a [Plan],
    outcome: Option<Outcome>,
    /// Whether `comment: changes` starts a comment for it.
    needs_review: bool,
    render: &'a dyn Fn(&Page) -> String,
}

impl Session<'_> {
    pub fn publish(&mut self, report: &RedactedReport, settings: &Settings) {
        let fail_on = report.fail_on;
        let root = self.workspace.checkout(&settings.dir);
        let page = Page { file_url: self.file_url(&settings.dir, &root), ..self.page() };

        let mut log = anstream::StripStream::new(Vec::new());
        if terminal::write(report, Listing::Grouped, &mut log).is_ok() {
            self.runner.log(&String::from_utf8_lossy(&log.into_inner()));
        }
        self.runner.write_summary(&markdown::render(report, &page));
        let path = self.write_report(report);
        let url = self.tell_pull_request(
            page,
            &News {
                plans: &report.plans,
                outcome: Outcome::of(report),
                needs_review: report.verdict == Verdict::Fail
                    || fail_on.fails(report.verdict)
                    || report.plans.iter().any(|plan| plan.status != Status::NoChanges),
                render: &|page| markdown::render(report, page),
            },
        );
        self.runner.set_outputs(&outputs(Some(report), path, url));
        for annotation in annotations::of(report, |file| from_root(&settings.dir.join(file), &root)) {
            self.runner.annotate(&annotation);
        }
    }

    pub fn publish_error(&mut self, error: &str) {
        self.workspace.remove_report(&self.inputs.name);
        let render = |page: &Page| markdown::render_error(error, page);
        let news = News { plans: &[], outcome: Some(Outcome::Failed), needs_review: true, render: &render };
        let url = self.tell_pull_request(self.page(), &news);
        Self::tell_runner_of_error(self.runner, error, &self.page(), url);
    }

    /// For a run that did not get as far as a session.
    pub fn publish_early_error(runner: &Runner, error: &str) {
        Self::tell_runner_of_error(runner, error, &Page { budget: SUMMARY_BYTES, ..Page::default() }, None);
    }

    fn tell_runner_of_error(runner: &Runner, error: &str, page: &Page, comment_url: Option<String>) {
        runner.say(Severity::Error, error);
        runner.write_summary(&markdown::render_error(error, page));
        runner.set_outputs(&outputs(None, None, comment_url));
    }

    /// The page of the job summary.
    fn page(&self) -> Page {
        let run_url =
            repository_url().zip(variable("GITHUB_RUN_ID")).map(|(url, id)| format!("{url}/actions/runs/{id}"));
        Page { title: self.inputs.title.clone(), run_url, budget: SUMMARY_BYTES, ..Page::default() }
    }

    fn file_url(&self, dir: &Path, root: &Path) -> Option<String> {
        let commit = self.commit().or_else(|| variable("GITHUB_SHA"))?;
        let folder = match from_root(dir, root)?.as_str() {
            "." => String::new(),
            folder => url_path(folder) + "/",
        };
        Some(format!("{}/blob/{commit}/{folder}", repository_url()?))
    }

    fn write_report(&self, report: &RedactedReport) -> Option<String> {
        let mut bytes = Vec::new();
        let written = json::write(report, &mut bytes).and_then(|()| {
            let text = String::from_utf8_lossy(&bytes);
            self.workspace.write_report(&self.inputs.name, self.runner.redact(&text).as_bytes())
        });
        written.inspect_err(|error| self.runner.warn(&format!("Cannot write the JSON report: {error}."))).ok()
    }

    /// Gives the comment's URL.
    fn tell_pull_request(&mut self, page: Page, news: &News) -> Option<String> {
        let wants_comment = self.inputs.comment != CommentMode::Never;
        if !(wants_comment || self.inputs.label_prefix.is_some()) {
            return None;
        }
        // Every slow step comes before the last look at the head.
        let state = if wants_comment && self.is_at_head() { self.state() } else { None };
        let now = self.pull_if_still_at_head()?;
        let url = state.map(|state| {
            let mut state = state?;
            state.show(news.plans, now.updated_at.as_deref().unwrap_or_default().max(&self.event.at));
            let page = Page { preamble: comment::preamble(&self.inputs.name, &state), budget: COMMENT_BYTES, ..page };
            self.comment(&page, news)
        });
        let url = url.and_then(|url| url.inspect_err(|error| self.warn_unwritten("comment on", error)).ok().flatten());
        if let Some((client, prefix)) = self.client.as_ref().zip(self.inputs.label_prefix.as_ref())
            && let Err(error) = labels::keep_in_step(client, &now, prefix, news.outcome)
        {
            self.warn_unwritten("label", &error);
        }
        url
    }

    /// A push during the check starts a run of its own, whose comment this one must not overwrite.
    fn pull_if_still_at_head(&self) -> Option<Pull> {
        let (client, known) = (self.client.as_ref()?, self.pull.as_ref()?);
        if self.is_at_head() {
            let now = Pull::get(client, known.number).unwrap_or_else(|_| known.clone());
            if now.head.sha == known.head.sha {
                return Some(now);
            }
        }
        if known.is_open() && !matches!(self.event.target, Target::Queue(_)) {
            self.runner.say(Severity::Notice, "The pull request has a newer commit, so this run posts nothing.");
        }
        None
    }

    fn comment(&mut self, page: &Page, news: &News) -> client::Result<Option<String>> {
        let is_wanted = self.inputs.comment == CommentMode::Always || news.needs_review || self.has_comment();
        match (&self.client, &mut self.thread) {
            (Some(client), Some(Ok(thread))) if is_wanted => {
                thread.publish(client, &self.runner.redact(&(news.render)(page)))
            }
            _ => Ok(None),
        }
    }

    fn warn_unwritten(&self, verb: &str, error: &Error) {
        let advice = match error {
            Error::Refused(StatusCode::FORBIDDEN | StatusCode::NOT_FOUND, _) => {
                " The job needs the permission `pull-requests: write`, which a fork's token never has."
            }
            _ => "",
        };
        self.runner.warn(&format!("Cannot {verb} the pull request: {error}.{advice} The job summary has the result."));
    }
}

/// Without a report, the run has failed with exit code 2.
fn outputs(report: Option<&Report>, path: Option<String>, comment_url: Option<String>) -> [(&'static str, String); 11] {
    let total = |count: fn(&Report) -> usize| report.map(|report| count(report).to_string()).unwrap_or_default();
    [
        ("verdict", report.map_or("error", |report| report.verdict.id()).to_owned()),
        ("has-changes", report.and_then(Report::has_changes).map(|has| has.to_string()).unwrap_or_default()),
        ("add", total(|report| report.totals.add)),
        ("change", total(|report| report.totals.change)),
        ("destroy", total(|report| report.totals.destroy)),
        ("replace", total(|report| report.totals.replace)),
        ("import", total(|report| report.totals.import)),
        ("move", total(|report| report.totals.moves)),
        ("forget", total(|report| report.totals.forget)),
        ("report", path.unwrap_or_default()),
        ("comment-url", comment_url.unwrap_or_default()),
    ]
}

fn repository_url() -> Option<String> {
    Some(format!("{}/{}", variable("GITHUB_SERVER_URL")?.trim_end_matches('/'), variable("GITHUB_REPOSITORY")?))
}

/// `path` as GitHub knows it, or `None` if it leads out of the repository. The file need not exist.
fn from_root(path: &Path, root: &Path) -> Option<String> {
    let plain = file::tidy(path);
    plain.starts_with(root).then(|| file::relative(&plain, root))
}
