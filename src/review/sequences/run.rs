//! One run of the action against the model: its requests, the review of a pull request, and the apply of a push.

use std::cell::{Cell, RefCell};

use super::Model;
use super::cloud::{self, ModelStep, STACKS};
use super::world::{APPROVER, AUTHOR, LABEL, Steps};
use crate::basics::base::forge::Answer;
use crate::basics::digest::Digest;
use crate::plans::Plan;
use crate::review::forge::{BranchHistory, Forge, LabelEvent, Post, PullRequest};
use crate::review::record::Reviewed;
use crate::review::{
    AppliedStack, ApprovalStatus, CommentMode, Decision, History, Job, LabelRules, News, Review, RunIdentity, Stage,
    later_merges,
};

const BRANCH: &str = "main";

/// One run's view of the model.
pub struct Run<'a> {
    model: &'a Model,
    number: usize,
    job: Job,
    /// What the comment that the run writes will show.
    showing: RefCell<Steps>,
    may_overlap: bool,
    is_cancelled: Cell<bool>,
}

impl<'a> Run<'a> {
    pub fn start(model: &'a Model, number: usize, commit: String, may_overlap: bool) -> Self {
        model.world.borrow_mut().runs += 1;
        let id = model.world.borrow().runs.to_string();
        let job = Job {
            name: "infra".to_owned(),
            is_name_given: true,
            inputs: Digest([0; 8]),
            directory: ".".to_owned(),
            arguments: None,
            run: RunIdentity { commit: Some(commit), id: Some(id), ..RunIdentity::default() },
            comment: CommentMode::Always,
            label_prefix: None,
        };
        Self { model, number, job, showing: RefCell::default(), may_overlap, is_cancelled: Cell::new(false) }
    }

    /// Plans the pull request and comments. Gives whether the check is green.
    pub fn review(&self) -> Option<bool> {
        let (code, first_event) = {
            let world = self.model.world.borrow();
            (world.merged_code(self.number), world.pulls[self.number].events.len().saturating_sub(1))
        };
        let plan = |stack| (!self.model.one_in(15)).then(|| self.model.world.borrow().cloud.steps(&code, stack));
        let steps: Vec<Option<Vec<ModelStep>>> = (0..STACKS).map(plan).collect();
        let plans: Vec<Plan> = (0..STACKS).zip(&steps).map(|(stack, it)| cloud::plan(stack, it.as_deref())).collect();
        let pull = self.pull_request(self.number as u64).ok()?;
        let stage = if Some(&pull.head) == self.job.run.commit.as_ref() { Stage::Head } else { Stage::Outdated };
        if self.model.one_in(15) {
            let news = News { plans: None, questions: &[], needs_attention: true, render: &|hidden| hidden + "error" };
            Review::read(self, &self.job, pull, stage, None).publish(&news);
            return None;
        }
        let mut review = Review::read(self, &self.job, pull, stage, Some(self.rules()));
        let decision = decide(&mut review, &plans);
        self.showing.replace(steps.iter().flatten().flatten().copied().collect());
        let render = |hidden| format!("{hidden}{}\n{}", self.model.world.borrow().runs, decision.advice);
        let news = News { plans: Some(&plans), questions: &[], needs_attention: true, render: &render };
        let is_written = review.publish(&news).comment_fault.is_none();

        let losses: Vec<ModelStep> = self.showing.take().into_iter().filter(|step| step.loss().is_some()).collect();
        let is_granted = decision.status == ApprovalStatus::Granted;
        for loss in losses.iter().filter(|_| is_granted) {
            assert!(self.model.world.borrow().is_approved(self.number, first_event, loss), "{loss:?} passed unseen");
        }
        Some(is_written && steps.iter().all(Option::is_some) && (is_granted || losses.is_empty()))
    }

    /// Plans each stack at the last commit of a push, and applies it if tfcheck agrees. Gives whether all are applied.
    pub fn apply(&self, push: usize) -> Option<bool> {
        let commits = self.model.world.borrow().pushes[push].clone();
        let commit = commits.end - 1;
        let pull = self.pull_request(self.number as u64).ok()?;
        let mut review = Review::read(self, &self.job, pull, Stage::Applying, Some(self.rules()));
        let _ = review.read_batch(&(commits.start - 1).to_string(), &commit.to_string());
        let later = later_merges(self, &commit.to_string(), BRANCH);
        let (records, partial_applies) = (review.records(), review.partial_applies());
        let reviewed = Reviewed { records, partial_applies, later, only_warns: false };
        let (mut results, mut is_whole) = (Vec::new(), true);
        for stack in 0..STACKS {
            let code = self.model.world.borrow().branch[commit].0.clone();
            let steps = self.model.world.borrow().cloud.steps(&code, stack);
            if steps.is_empty() {
                continue;
            }
            let plan = [cloud::plan(stack, Some(&steps))];
            let is_allowed = reviewed.examine(&plan[0]).1.is_empty()
                && (steps.iter().all(|step| step.loss().is_none())
                    || decide(&mut review, &plan).status == ApprovalStatus::Granted);
            let is_applied = is_allowed.then(|| self.model.carry_out(&steps, commits.clone()));
            is_whole &= is_applied == Some(true);
            results.push(AppliedStack { name: cloud::name(stack), is_applied });
        }
        if results.iter().any(|result| result.is_applied.is_some()) {
            review.publish_apply(
                &News { plans: None, questions: &[], needs_attention: true, render: &|it| it },
                &results,
            );
        }
        Some(is_whole)
    }

    fn rules(&self) -> LabelRules {
        let approvers = self.model.world.borrow().has_approvers.then(|| vec![AUTHOR.to_owned(), APPROVER.to_owned()]);
        LabelRules { label: LABEL.to_owned(), approvers }
    }

    /// Lets anything happen that can before a request is answered.
    fn request(&self) -> Answer<()> {
        let model = self.model;
        if model.one_in(25) {
            model.someone_acts_on(self.number);
        }
        if self.may_overlap && model.one_in(40) {
            model.world.borrow_mut().pulls[self.number].have_runs_overlapped = true;
            model.review(self.number, false);
        }
        model.tick();
        self.is_cancelled.set(self.is_cancelled.get() || model.one_in(80));
        if self.is_cancelled.get() || model.one_in(40) { Err("an outage".to_owned()) } else { Ok(()) }
    }

    /// Stores a comment, after which the answer can still get lost.
    fn store(&self, id: u64, body: &str) -> Answer<()> {
        let mut world = self.model.world.borrow_mut();
        let post = Post { id, body: body.to_owned(), url: None, edited_at: Some(world.now()) };
        let is_of_head = Some(world.pull_request(self.number).head) == self.job.run.commit;
        let (pull, showing) = (&mut world.pulls[self.number], self.showing.borrow().clone());
        pull.ever_shown.extend(&showing);
        if is_of_head && pull.merged_as.is_none() {
            pull.reviewed.extend(&showing);
        }
        match pull.comments.iter_mut().find(|(old, _)| old.id == id) {
            Some(old) => *old = (post, showing),
            None => pull.comments.push((post, showing)),
        }
        if self.model.one_in(30) { Err("a lost answer".to_owned()) } else { Ok(()) }
    }

    fn posts(&self, number: u64) -> Vec<Post> {
        self.model.world.borrow().pulls[number as usize].comments.iter().map(|(post, _)| post.clone()).collect()
    }
}

fn decide(review: &mut Review, plans: &[Plan]) -> Decision {
    let check = |history: History| Ok::<_, ()>((history.approval.decide(plans, &[], LABEL), plans));
    review.judge(check, |(_, plans)| plans).unwrap().0
}

impl Forge for Run<'_> {
    fn pull_request(&self, number: u64) -> Answer<PullRequest> {
        self.request().map(|()| self.model.world.borrow().pull_request(number as usize))
    }

    fn own_comments(&self, number: u64) -> Answer<Vec<Post>> {
        self.request().map(|()| self.posts(number))
    }

    fn label_events(&self, number: u64) -> Answer<Vec<LabelEvent>> {
        self.request().map(|()| self.model.world.borrow().pulls[number as usize].events.clone())
    }

    fn create_comment(&self, _: u64, body: &str) -> Answer<Option<String>> {
        self.request()?;
        let id = self.model.random.borrow_mut().u64(..);
        self.store(id, body).map(|()| None)
    }

    fn edit_comment(&self, id: u64, body: &str) -> Answer<bool> {
        self.request()?;
        let exists = self.model.world.borrow().pulls[self.number].comments.iter().any(|(post, _)| post.id == id);
        if exists { self.store(id, body).map(|()| true) } else { Ok(false) }
    }

    fn delete_comment(&self, id: u64) -> Answer<()> {
        self.request()?;
        self.model.world.borrow_mut().pulls[self.number].comments.retain(|(post, _)| post.id != id);
        Ok(())
    }

    fn add_label(&self, _: u64, label: &str) -> Answer<()> {
        panic!("the job asks for no outcome label, and adds {label}")
    }

    fn remove_label(&self, _: u64, label: &str) -> Answer<()> {
        panic!("the job asks for no outcome label, and removes {label}")
    }

    fn merges_between(&self, base: &str, head: &str, _: Option<&str>) -> Answer<BranchHistory> {
        self.request()?;
        let world = self.model.world.borrow();
        let commits = base.parse::<usize>().unwrap() + 1..=head.parse().unwrap_or(world.branch.len() - 1);
        let pulls = commits.map(|commit| world.pull_request(world.branch[commit].1)).collect();
        Ok(BranchHistory { pulls, ..BranchHistory::default() })
    }

    fn is_ancestor(&self, commit: &str, head: &str) -> Answer<bool> {
        let number: usize = head.split('.').next().unwrap().parse().unwrap();
        self.request().map(|()| self.model.world.borrow().pulls[number].base >= commit.parse().unwrap())
    }
}
