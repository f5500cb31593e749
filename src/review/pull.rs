//! One run on a pull request: read the comments and the label, judge, look again, and only then publish.

use super::approval::{Approval, ApprovedInComment, LabelApproval, LabelRules, LabelState};
use super::changes::ShownChanges;
use super::comment::{self, Comment, News};
use super::forge::{Forge, LabelEvent, PullRequest, is_same_name};
use super::job::{CommentMode, Job, Seat};
use super::outcome::{self, PlanOutcome};
use super::state::ReviewState;
use crate::basics::base::forge::Answer;
use crate::basics::prose::code;
use crate::plans::Plan;

/// A run stops judging again after this many tries, however busy the pull request is.
const MAX_CHECKS: usize = 3;

/// Where a run stands in the life of its pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The run is about the last commit, and its comment is what people review.
    Head,
    /// The run is about a commit that a push has since replaced.
    Outdated,
    /// The run is about the merge queue's commit.
    Queued,
    /// The run follows the review: it checks what is about to be applied, or reports the apply.
    Applying,
}

/// What the pull request's past means for the check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    pub approval: Approval,
    /// What the comment showed for the last commit before this one.
    pub earlier: Option<ShownChanges>,
}

/// What came of publishing. Nothing in it changes the exit code.
#[derive(Debug, Default)]
pub struct Published {
    pub url: Option<String>,
    pub comment_fault: Option<String>,
    pub label_fault: Option<String>,
    /// Nothing was written, as the pull request has a newer commit.
    pub is_outdated: bool,
}

/// A pull request with tfcheck's comments on it, as one job sees them.
pub struct Review<'a> {
    pub(super) forge: &'a dyn Forge,
    pub(super) job: &'a Job,
    pub(super) pull: PullRequest,
    pub(super) comments: Answer<Vec<Comment>>,
    stage: Stage,
    /// `None` if the configuration that holds is not known.
    rules: Option<LabelRules>,
    /// Empty unless an approve label is on.
    events: Answer<Vec<LabelEvent>>,
}

impl<'a> Review<'a> {
    pub fn read(
        forge: &'a dyn Forge,
        job: &'a Job,
        pull: PullRequest,
        stage: Stage,
        rules: Option<LabelRules>,
    ) -> Self {
        let mut review = Self { forge, job, pull, stage, rules, comments: Ok(Vec::new()), events: Ok(Vec::new()) };
        review.read_comments_and_events();
        review
    }

    /// Runs `check`, and runs it again if a label or a comment that came meanwhile changes what it was told.
    pub fn judge<R, E>(
        &mut self,
        mut check: impl FnMut(History) -> Result<R, E>,
        plans_of: impl Fn(&R) -> &[Plan],
    ) -> Result<R, E> {
        let mut history = self.history(None);
        for _ in 1..MAX_CHECKS {
            let result = check(history.clone());
            self.look_again();
            let Ok(report) = &result else { return result };
            let now = self.history(Some(plans_of(report)));
            if now == history {
                return result;
            }
            history = now;
        }
        let result = check(history);
        self.look_again();
        result
    }

    /// Writes the comment that people review, and the outcome label.
    pub fn publish(&self, news: &News) -> Published {
        if self.stage != Stage::Head {
            return Published { is_outdated: self.stage == Stage::Outdated && self.writes(), ..Published::default() };
        }
        let is_wanted = self.job.comment == CommentMode::Always || news.needs_attention;
        let mut published = self.write_comment(&self.job.name, news, is_wanted, |state| {
            self.see_label(state);
            state.show(news.plans.unwrap_or_default(), news.questions);
            // What is first shown after the merge was never reviewed.
            if !self.pull.is_merged {
                state.record(&self.pull.head, news.plans.unwrap_or_default());
            }
        });
        if let Some(prefix) = &self.job.label_prefix {
            published.label_fault =
                outcome::set_label(self.forge, &self.pull, prefix, PlanOutcome::of(news.plans)).err();
        }
        published
    }

    /// Edits the job's comment of `name`, or creates it if `is_wanted`. `update` brings its state up to date.
    pub(super) fn write_comment(
        &self,
        name: &str,
        news: &News,
        is_wanted: bool,
        update: impl FnOnce(&mut ReviewState),
    ) -> Published {
        let comments = match &self.comments {
            _ if self.job.comment == CommentMode::Never => return Published::default(),
            Ok(comments) => comments,
            Err(fault) => return Published { comment_fault: Some(fault.clone()), ..Published::default() },
        };
        let Seat { own, copies, mark } = self.job.seat(comments, name, news.plans);
        if own.is_none() && !is_wanted {
            return Published::default();
        }
        let mut state = own.map(|comment| comment.state.clone()).unwrap_or_default();
        state.writer = mark;
        update(&mut state);
        match comment::write(self.forge, self.pull.number, own, &state, &news.body(name, &state)) {
            Ok(url) => {
                for fault in copies.iter().filter_map(|copy| self.forge.delete_comment(copy.post.id).err()) {
                    tracing::info!("an outdated copy of the comment stays: {fault}");
                }
                Published { url, ..Published::default() }
            }
            Err(fault) => Published { comment_fault: Some(fault), ..Published::default() },
        }
    }

    /// Why the approve label, which is on, cannot count in this run.
    pub fn label_fault(&self) -> Option<String> {
        let label = &self.rules.as_ref()?.label;
        let reason = self.reading_fault().filter(|_| self.pull.has_label(label))?;
        Some(format!("The label {} does not count, as {reason}.", code(label)))
    }

    fn writes(&self) -> bool {
        self.job.comment != CommentMode::Never || self.job.label_prefix.is_some()
    }

    /// A push during the check starts a run of its own, whose comment this one must not overwrite.
    fn look_again(&mut self) {
        if self.stage != Stage::Head || !self.writes() {
            return;
        }
        let Ok(now) = self.forge.pull_request(self.pull.number) else { return };
        if now.head != self.pull.head {
            self.stage = Stage::Outdated;
        } else if now != self.pull {
            self.pull = now;
            self.read_comments_and_events();
        }
    }

    /// The events come second, so that they hold every label that the writers of the comments knew of.
    fn read_comments_and_events(&mut self) {
        let has_approve_label = self.rules.as_ref().is_some_and(|rules| self.pull.has_label(&rules.label));
        let may_write = self.stage == Stage::Head && self.job.comment != CommentMode::Never;
        if !(may_write || has_approve_label || self.stage == Stage::Applying) {
            return;
        }
        let posts = self.forge.own_comments(self.pull.number);
        self.comments = posts.map(|posts| posts.into_iter().map(Comment::read).collect());
        let Ok(comments) = &self.comments else { return };
        if has_approve_label || comments.iter().any(|comment| self.pull.has_label(self.label_for(&comment.state))) {
            self.events = self.forge.label_events(self.pull.number);
        }
    }

    fn label_for<'s>(&'s self, state: &'s ReviewState) -> &'s str {
        self.rules.as_ref().map_or(&state.label, |rules| &rules.label)
    }

    fn last_event(&self, label: &str) -> Option<&LabelEvent> {
        self.events.iter().flatten().filter(|event| is_same_name(&event.label, label)).max_by_key(|event| &event.at)
    }

    fn is_on(&self, label: &str) -> bool {
        self.pull.has_label(label) && self.last_event(label).is_none_or(|event| event.is_added)
    }

    /// Where the forge does not say when the label came, the state stays as it is, for a later run to work it out.
    fn see_label(&self, state: &mut ReviewState) {
        let label = self.label_for(state).to_owned();
        if !self.is_on(&label) || !is_same_name(&label, &state.label) {
            state.see_no_label();
        }
        if let Some(event) = self.last_event(&label).filter(|_| self.is_on(&label)) {
            state.see_label(event);
        }
        state.label = label;
    }

    fn reading_fault(&self) -> Option<String> {
        match (&self.comments, &self.events) {
            (Err(fault), _) => Some(format!("the comment cannot be read: {fault}")),
            (_, Err(fault)) => Some(format!("it cannot be learnt who added it, and when: {fault}")),
            _ => None,
        }
    }

    /// `plans` is `None` before the first check.
    fn history(&self, plans: Option<&[Plan]>) -> History {
        let own = self.job.seat(self.comments.as_deref().unwrap_or_default(), &self.job.name, plans).own;
        let earlier =
            own.filter(|_| self.stage == Stage::Head).and_then(|own| own.state.changes_before(&self.pull.head));
        History { approval: self.approval(own), earlier: earlier.cloned() }
    }

    fn approval(&self, own: Option<&Comment>) -> Approval {
        let Some(rules) = &self.rules else {
            let advice = "No label counts until the base's configuration is known; run the job again.";
            return Approval::Unavailable(advice.to_owned());
        };
        let label = if !self.is_on(&rules.label) {
            LabelState::Off
        } else if let Some(reason) = self.reading_fault() {
            LabelState::Unreadable(reason)
        } else if own.is_none() && self.job.comment == CommentMode::Never && self.stage != Stage::Applying {
            return Approval::Unavailable(format!(
                "The label {} approves only what a comment named {} showed, and this job writes none.",
                code(&rules.label),
                code(&self.job.name)
            ));
        } else {
            let event = self.last_event(&rules.label);
            let actor = event.and_then(|event| event.actor.clone());
            LabelState::On { actor, is_bot: event.is_some_and(|event| event.is_bot), approved: self.approved(own) }
        };
        Approval::Label(LabelApproval {
            approvers: rules.approvers.clone(),
            author: self.pull.author.clone(),
            label,
            is_merged: self.pull.is_merged && self.stage == Stage::Applying,
            failed_applies: if self.stage == Stage::Applying { self.failed_applies() } else { Vec::new() },
        })
    }

    /// An apply often runs in a workflow of its own, so it also looks for its stacks in the comments of other jobs.
    fn approved(&self, own: Option<&Comment>) -> Vec<ApprovedInComment> {
        let approved_in = |comment: &Comment, stacks: Option<&ShownChanges>| {
            let mut state = comment.state.clone();
            self.see_label(&mut state);
            ApprovedInComment { digests: state.approved(), stacks: stacks.cloned() }
        };
        let mut approved = Vec::from_iter(own.map(|comment| approved_in(comment, None)));
        if self.stage == Stage::Applying {
            for comment in self.reviewing_comments() {
                // The first release recorded no stacks, but the digests of its approvals name them.
                match &comment.state.changes {
                    Some(record) if record.commit != self.pull.head => {}
                    record => approved.push(approved_in(comment, record.as_ref())),
                }
            }
        }
        approved
    }

    /// The comments in which an apply looks for its review: all of them, unless the job is given the name of one.
    pub(super) fn reviewing_comments(&self) -> Vec<&Comment> {
        let comments = self.comments.as_deref().unwrap_or_default();
        match comments.iter().find(|comment| self.job.is_name_given && comment.has_name(&self.job.name)) {
            Some(named) => vec![named],
            None => comments.iter().collect(),
        }
    }

    /// The stacks for which the pull request records a failed apply of this run's commit.
    pub(super) fn failed_applies(&self) -> Vec<String> {
        let records = self.comments.iter().flatten().filter_map(|comment| comment.state.failed_apply.as_ref());
        let of_commit = records.filter(|record| Some(&record.commit) == self.job.run.commit.as_ref());
        of_commit.flat_map(|record| record.stacks.iter().cloned()).collect()
    }
}
