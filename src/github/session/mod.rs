//! One run of the action: what it learns from GitHub before the check. `publish.rs` has what it does after.

mod publish;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use super::changes::{self, BaseReader};
use super::client::{self, Client};
use super::comment::Thread;
use super::event::{Event, Target};
use super::inputs::{CommentMode, Inputs};
use super::pull::Pull;
use super::runner::Runner;
use super::workspace::{self, Workspace};
use super::{labels, variable};
use crate::base::{Base, Baseline};
use crate::check::{Context, ModuleSelection};
use crate::config::{Policies, Settings};
use crate::https;
use crate::prose::code;
use crate::review::{Approval, ReviewState};

pub struct Session<'a> {
    runner: &'a Runner,
    inputs: Inputs,
    workspace: Workspace,
    event: Event,
    /// `None` without a token, or where the event has no pull request.
    client: Option<Client>,
    pull: Option<Pull>,
    /// `None` until it is needed.
    thread: Option<client::Result<Thread>>,
    /// `None` if the configuration could not be read.
    approve_label: Option<String>,
}

impl<'a> Session<'a> {
    /// Finds the pull request. An outage is no error here: the check itself needs nothing from GitHub.
    pub fn open(runner: &'a Runner, mut inputs: Inputs) -> Result<Self> {
        let (workspace, event) = (Workspace::find()?, Event::read()?);
        let authorities = inputs.ca_file.as_ref().map(|path| https::authorities(&workspace.resolve(path)));
        let authorities = authorities.transpose().unwrap_or_else(|fault| {
            inputs.fault.get_or_insert(fault.context("the input `ca-file`"));
            None
        });
        let (mut client, mut pull) = (None, None);
        let connect = || {
            let token = inputs.token.as_deref().context("the input `token` is empty")?;
            let url = variable("GITHUB_API_URL").context("GITHUB_API_URL is not set")?;
            pull = Pull::find(
                client.insert(Client::new(&url, token, authorities.unwrap_or_default(), inputs.api_timeout)?),
                &event,
            )?;
            anyhow::Ok(())
        };
        if event.target != Target::Nothing
            && let Err(error) = connect()
        {
            runner
                .warn(&format!("There is no comment and no approval, as the pull request cannot be read: {error:#}."));
        }
        Ok(Self { runner, inputs, workspace, event, client, pull, thread: None, approve_label: None })
    }

    pub fn prepare(&mut self) -> Result<(Settings, Context)> {
        self.inputs.fault.take().map_or(Ok(()), Err)?;
        let settings = self.workspace.settings(&self.inputs.directory, &self.inputs.flags)?;
        let root = self.workspace.checkout(&settings.dir);
        let checked_out = workspace::checked_out(&root);
        let has_change = self.event.checks_out_change || self.is_of_change(&checked_out);
        ensure!(
            has_change || !settings.plans.is_empty() || !settings.expect.is_empty(),
            "there is nothing to check: this event checks out the default branch, not the change. \
             Give the input `plan` the report of a `pull_request` run"
        );
        // It may be a test merge that GitHub has since made anew, so its configuration is not trusted.
        let is_unknown = !has_change && checked_out.is_some() && checked_out != variable("GITHUB_SHA");
        if is_unknown {
            self.runner
                .warn("The checkout is neither the change nor the event's commit, so its modules are not checked.");
        }
        let base = if has_change || is_unknown { self.base(root, &settings)? } else { None };
        let base = base.map_or(Baseline::None, Baseline::Known);
        let policies = Policies::new(&settings, &base);

        let label = &policies.approve_label().to_owned();
        ensure!(
            !self.inputs.label_prefix.as_ref().is_some_and(|prefix| labels::is_outcome(label, prefix)),
            "the approve label {} is also an outcome label, so tfcheck would approve by itself; rename one of them",
            code(label)
        );
        self.approve_label = Some(label.to_owned());
        let context = Context {
            commit: self.commit(),
            base,
            approval: self.approval(label),
            modules: if has_change { ModuleSelection::Tree } else { ModuleSelection::Reports },
            ..Context::default()
        };
        Ok((settings, context))
    }

    /// `None` outside a pull request and its queue.
    fn commit(&self) -> Option<String> {
        match (&self.event.target, &self.pull) {
            (Target::Push, _) if !self.is_at_head() => None,
            (_, pull) => self.event.commit.clone().or_else(|| Some(pull.as_ref()?.head.sha.clone())),
        }
    }

    /// Whether the run is about the pull request as it is now: not an older commit, the queue's or the merged one.
    fn is_at_head(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| match self.event.target {
            Target::Queue(_) => false,
            Target::Push if !pull.is_open() => false,
            _ => self.event.commit.as_ref().is_none_or(|commit| *commit == pull.head.sha),
        })
    }

    fn is_of_change(&self, checked_out: &Option<String>) -> bool {
        let merge = self.pull.as_ref().filter(|_| self.is_at_head()).and_then(|pull| pull.merge_commit_sha.clone());
        checked_out.is_some() && [self.commit(), merge].contains(checked_out)
    }

    /// `None` where there is no change to speak of, so that every module can fail the check.
    fn base(&self, root: PathBuf, settings: &Settings) -> Result<Option<Base>> {
        let Some(client) = &self.client else { return Ok(None) };
        let commit = self.event.base.as_ref().or(self.pull.as_ref().map(|pull| &pull.base.sha));
        let (Some(commit), Some(head)) = (commit, self.commit()) else { return Ok(None) };
        let listing = match (&self.event.target, &self.pull) {
            (Target::Queue(_), _) | (_, None) => changes::between(client, commit, &head),
            (_, Some(pull)) if self.is_at_head() => changes::of_pull(client, pull),
            _ => Err("the pull request has a newer commit".to_owned()),
        };
        let has_answered = self.pull.is_some() || listing.is_ok();
        let past = BaseReader { client, commit, root: &root };
        match past.base(listing, settings, self.runner) {
            // An outage must not stop every merge.
            Err(_) if !has_answered => {
                self.runner.warn(
                    "GitHub gives no base, so every module counts as changed and the change's own configuration applies.",
                );
                Ok(None)
            }
            base => {
                let base = base?;
                Ok(Some(Base { has_new_matrix: past.lacks_matrix(&base, &self.inputs.flags, settings), ..base }))
            }
        }
    }

    fn approval(&mut self, label: &str) -> Approval {
        if !self.pull.as_ref().is_some_and(|pull| pull.has_label(label)) {
            return Approval::Unlabelled;
        }
        match self.state() {
            // A job that leaves the comment to another, as in a matrix, has no part in the approval.
            Some(Ok(_)) if self.inputs.comment == CommentMode::Never && !self.has_comment() => Approval::Unlabelled,
            Some(Ok(state)) => state.approval(),
            Some(Err(error)) => {
                let label = code(label);
                self.runner.warn(&format!("The label {label} does not count, as the comment cannot be read: {error}."));
                Approval::Unlabelled
            }
            None => Approval::Unlabelled,
        }
    }

    /// The comment's state, brought up to date with the pull request's labels. `None` without a pull request.
    fn state(&mut self) -> Option<client::Result<ReviewState>> {
        let (client, pull) = (self.client.as_ref()?, self.pull.as_ref()?);
        let thread = self.thread.get_or_insert_with(|| Thread::read(client, pull.number, &self.inputs.name));
        Some(thread.as_ref().map_err(Clone::clone).map(|thread| {
            let mut state = thread.state();
            let label = self.approve_label.clone().unwrap_or_else(|| state.label().to_owned());
            state.see_label(&label, pull.has_label(&label), self.event.addition_of(&label));
            state
        }))
    }

    fn has_comment(&self) -> bool {
        matches!(&self.thread, Some(Ok(thread)) if thread.has_comment())
    }
}
