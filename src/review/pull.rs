//! One run on a pull request: read the comments and the label, judge, look again, and only then publish.

use std::sync::Arc;

use super::approval::{Approval, LabelRules};
use super::comment::{Comment, Draft, News, Thread};
use super::forge::{Forge, LabelEvent, PullRequest};
use super::job::{CommentMode, Job, Seat};
use super::outcome::{self, PlanOutcome};
use super::record::Record;
use super::state::ReviewState;
use super::stow::MAX_PARTS;
use crate::basics::base::forge::Answer;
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
    /// The records that the plans are marked against: see `ReviewState::history`.
    pub earlier: Vec<Arc<Record>>,
}

/// What came of publishing.
#[derive(Debug, Default)]
pub struct Published {
    pub url: Option<String>,
    pub comment_fault: Option<String>,
    pub label_fault: Option<String>,
    /// Nothing was written, as the pull request has a newer commit.
    pub is_outdated: bool,
    /// Why the plans could not be applied after a merge, although the comment shows them. It is a sentence.
    pub record_fault: Option<String>,
}

/// A pull request with tfcheck's comments on it, as one job sees them.
pub struct Review<'a> {
    pub(super) forge: &'a dyn Forge,
    pub(super) job: &'a Job,
    pub(super) pull: PullRequest,
    pub(super) thread: Answer<Thread>,
    /// The other pull requests that were merged in the same push.
    pub(super) batch: Vec<Review<'a>>,
    pub(super) stage: Stage,
    /// `None` if the configuration that holds is not known.
    pub(super) rules: Option<LabelRules>,
    /// Empty unless an approve label is on.
    pub(super) events: Answer<Vec<LabelEvent>>,
}

impl<'a> Review<'a> {
    pub fn read(
        forge: &'a dyn Forge,
        job: &'a Job,
        pull: PullRequest,
        stage: Stage,
        rules: Option<LabelRules>,
    ) -> Self {
        let (thread, events) = (Ok(Thread::default()), Ok(Vec::new()));
        let mut review = Self { forge, job, pull, thread, batch: Vec::new(), stage, rules, events };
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
        // The comment of a merged pull request is the account of what was reviewed, and no later plan may replace it.
        if self.stage != Stage::Head || self.pull.is_merged {
            return Published { is_outdated: self.stage == Stage::Outdated && self.writes(), ..Published::default() };
        }
        let is_wanted = self.job.comment == CommentMode::Always || news.needs_attention;
        let mut published = self.write_comment(&self.job.name, news, is_wanted, &|state| {
            self.see_label(state);
            state.show(news.plans.unwrap_or_default(), news.questions);
            state.record(&self.pull.head, news.plans.unwrap_or_default());
            state.test_merge.clone_from(&self.job.run.test_merge);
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
        update: &dyn Fn(&mut ReviewState),
    ) -> Published {
        let thread = match &self.thread {
            _ if self.job.comment == CommentMode::Never => return Published::default(),
            Ok(thread) => thread,
            Err(fault) => return Published { comment_fault: Some(fault.clone()), ..Published::default() },
        };
        let seat = self.job.seat(&thread.comments, name, news.plans);
        if seat.own.is_none() && !is_wanted {
            return Published::default();
        }
        let is_first = seat.own.is_none();
        let published = self.write_at(thread, seat, name, news, update);
        // Another first run may have created its own meanwhile. Whichever sees both keeps the older.
        if is_first
            && self.stage == Stage::Head
            && published.comment_fault.is_none()
            && let Ok(thread) = Thread::read(self.forge, self.pull.number)
            && let seat = self.job.seat(&thread.comments, name, news.plans)
            && !seat.copies.is_empty()
            && self.forge.pull_request(self.pull.number).is_ok_and(|now| now.head == self.pull.head && !now.is_merged)
        {
            return self.write_at(&thread, seat, name, news, update);
        }
        published
    }

    fn write_at(
        &self,
        thread: &Thread,
        seat: Seat,
        name: &str,
        news: &News,
        update: &dyn Fn(&mut ReviewState),
    ) -> Published {
        let mut state = seat.own.map(|comment| comment.state.clone()).unwrap_or_default();
        (state.writer, state.arguments, state.is_former) = (seat.mark, self.job.arguments, false);
        update(&mut state);
        let mut published = Published::default();
        let (hidden, parts) = state.stored().unwrap_or_else(|_| {
            let fault = format!(
                "The record of these plans would take more than {MAX_PARTS} comments, so they could not be applied as \
                 reviewed. Split the pull request."
            );
            state.forget_records();
            let (line, parts) = state.stored().unwrap_or_default();
            (format!("{line}\n> [!CAUTION]\n> {}\n", published.record_fault.insert(fault)), parts)
        });
        let draft = Draft { state: &state, body: &news.body(name, &hidden), parts: &parts };
        match thread.write(self.forge, self.pull.number, seat.own, &seat.copies, &draft) {
            Ok(url) => Published { url, ..published },
            Err(fault) => Published { comment_fault: Some(fault), ..published },
        }
    }

    /// Whether this run's comment is the one that people review before they merge.
    pub fn is_up_for_review(&self) -> bool {
        self.stage == Stage::Head && !self.pull.is_merged
    }

    pub(super) fn comments(&self) -> &[Comment] {
        self.thread.as_ref().map_or(&[], |thread| &thread.comments)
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
        self.thread = Thread::read(self.forge, self.pull.number);
        let Ok(Thread { comments, .. }) = &self.thread else { return };
        if has_approve_label || comments.iter().any(|comment| self.pull.has_label(self.label_for(&comment.state))) {
            self.events = self.forge.label_events(self.pull.number);
        }
    }

    /// `plans` is `None` before the first check.
    fn history(&self, plans: Option<&[Plan]>) -> History {
        let own = self.job.seat(self.comments(), &self.job.name, plans).own;
        let earlier = own.filter(|_| self.stage == Stage::Head).map(|own| own.state.history(&self.pull.head));
        History { approval: self.approval(own), earlier: earlier.unwrap_or_default() }
    }

    /// The comments in which an apply looks for its review: all of them, unless the job is given the name of one.
    pub(super) fn reviewing_comments(&self) -> Vec<&Comment> {
        let comments: Vec<_> = self.comments().iter().collect();
        let is_named =
            |it: &&Comment| self.job.is_name_given && it.has_name(&self.job.name) && self.job.has_arguments_of(it);
        let named: Vec<_> = comments.iter().copied().filter(is_named).collect();
        if named.is_empty() { comments } else { named }
    }
}
