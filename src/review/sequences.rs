//! Plays random sequences of pushes, renames, labels, runs and faults against a model of a forge.
//!
//! The model keeps its own account of what people could see when they added the label. Between any two requests of a
//! run, people may act, another run may start and end, the request may fail, or the run may be cancelled.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use rayon::prelude::*;

use super::forge::{Forge, LabelEvent, Post, PullRequest};
use super::{ApprovalStatus, CommentMode, Decision, Job, LabelRules, News, Review, RunIdentity, Stage};
use crate::basics::base::forge::Answer;
use crate::basics::digest::Digest;
use crate::plans::{Action, Address, Plan, Resource, Status};

const LABEL: &str = "ok";
const AUTHOR: &str = "ana";
const APPROVER: &str = "ben";

/// An object that a plan destroys: its stack, its address and its id.
type Loss = (u8, u8, u8);
type ModelLosses = BTreeSet<Loss>;

/// What a person could have seen when they added the label.
#[derive(Clone)]
struct Adding {
    is_allowed: bool,
    in_view: ModelLosses,
    ever_shown: ModelLosses,
}

#[derive(Default)]
struct World {
    clock: u32,
    has_approvers: bool,
    /// The losses of each commit. The last is the head.
    commits: Vec<ModelLosses>,
    comments: Vec<(Post, ModelLosses)>,
    events: Vec<LabelEvent>,
    /// For each event, what it approved, or `None` for a removal.
    addings: Vec<Option<Adding>>,
    ever_shown: ModelLosses,
    runs: u32,
    have_runs_overlapped: bool,
    passes: usize,
}

struct Model {
    world: RefCell<World>,
    random: RefCell<fastrand::Rng>,
    /// Nothing goes wrong any more, and nobody interferes.
    is_calm: Cell<bool>,
}

/// One run's view of the model.
struct Run<'a> {
    model: &'a Model,
    losses: ModelLosses,
    may_overlap: bool,
    is_cancelled: Cell<bool>,
    ends_in_error: bool,
}

impl World {
    fn now(&self) -> String {
        format!("{:06}", self.clock)
    }

    fn is_labelled(&self) -> bool {
        self.events.last().is_some_and(|event| event.is_added)
    }

    fn pull_request(&self) -> PullRequest {
        PullRequest {
            number: 1,
            head: self.commits.len().to_string(),
            author: Some(AUTHOR.to_owned()),
            labels: Vec::from_iter(self.is_labelled().then(|| LABEL.to_owned())),
            is_merged: false,
            updated_at: self.events.last().map(|event| event.at.clone()),
        }
    }

    fn toggle_label(&mut self, actor: &str) {
        let is_added = !self.is_labelled();
        let (id, at) = (self.events.len() as u64, self.now());
        self.events.push(LabelEvent {
            id,
            label: LABEL.to_owned(),
            is_added,
            actor: Some(actor.to_owned()),
            is_bot: false,
            at,
        });
        self.addings.push(is_added.then(|| Adding {
            is_allowed: !self.has_approvers || actor == APPROVER,
            in_view: self.comments.iter().flat_map(|(_, losses)| losses).copied().collect(),
            ever_shown: self.ever_shown.clone(),
        }));
    }
}

impl Model {
    fn one_in(&self, number: u32) -> bool {
        !self.is_calm.get() && self.random.borrow_mut().u32(..number) == 0
    }

    /// Things can happen within one second of each other.
    fn tick(&self) {
        self.world.borrow_mut().clock += u32::from(!self.one_in(8));
    }

    fn someone_acts(&self) {
        self.tick();
        let (mut world, mut random) = (self.world.borrow_mut(), self.random.borrow_mut());
        let head = world.commits.last().cloned().unwrap_or_default();
        let actor = [APPROVER, APPROVER, APPROVER, AUTHOR, "eve"][random.usize(..5)];
        match random.u32(..16) {
            0..=4 => world.toggle_label(actor),
            5..=8 => (0..2).for_each(|_| world.toggle_label(actor)),
            9..=11 => {
                let loss = (0, random.u8(..2), 0);
                world.commits.push(head.symmetric_difference(&ModelLosses::from([loss])).copied().collect());
            }
            12 => world.commits.push(head),
            // A folder is renamed, or a matrix shifts to other objects at the same addresses.
            13 => world.commits.push(head.iter().map(|&(stack, address, id)| (1 - stack, address, id)).collect()),
            14 => world.commits.push(head.iter().map(|&(stack, address, id)| (stack, address, 1 - id)).collect()),
            _ => world.comments.clear(),
        }
    }

    /// Plays one run, perhaps the re-run of an old commit, and gives its decision if it reached one.
    fn run(&self, may_overlap: bool) -> Option<Decision> {
        let is_old = self.one_in(8);
        let (commit, losses, first_event, id) = {
            let mut world = self.world.borrow_mut();
            let commit =
                if is_old { self.random.borrow_mut().usize(1..=world.commits.len()) } else { world.commits.len() };
            world.runs += 1;
            (commit.to_string(), world.commits[commit - 1].clone(), world.events.len().saturating_sub(1), world.runs)
        };
        let run =
            Run { model: self, losses, may_overlap, is_cancelled: Cell::new(false), ends_in_error: self.one_in(12) };
        let decision = run.play(commit, id)?;
        if decision.status == ApprovalStatus::Granted && !run.losses.is_empty() {
            let mut world = self.world.borrow_mut();
            world.passes += 1;
            // An overlapping run can put back what another has just taken out of the comment.
            let covers = |adding: &Adding| {
                let seen = if world.have_runs_overlapped { &adding.ever_shown } else { &adding.in_view };
                adding.is_allowed && run.losses.is_subset(seen)
            };
            assert!(world.addings[first_event..].iter().flatten().any(covers), "a loss passed that nobody approved");
        }
        Some(decision)
    }

    /// Does as the comment says, and expects that to be enough.
    fn bring_to_green(&self) {
        self.is_calm.set(true);
        let is_green = |decision: Option<Decision>| {
            decision.unwrap().status == ApprovalStatus::Granted
                || self.world.borrow().commits.last().unwrap().is_empty()
        };
        if is_green(self.run(false)) {
            return;
        }
        self.tick();
        let [(comment, _)] = &self.world.borrow().comments.clone()[..] else { panic!("there is not one comment") };
        let mut world = self.world.borrow_mut();
        if comment.body.contains("remove the label `ok` and add it again") {
            assert!(world.is_labelled(), "{}", comment.body);
            world.toggle_label(APPROVER);
        } else {
            assert!(comment.body.contains("add the label `ok`") && !world.is_labelled(), "{}", comment.body);
        }
        assert_eq!(comment.body.contains("`ben` must"), world.has_approvers);
        world.toggle_label(APPROVER);
        drop(world);
        assert!(is_green(self.run(false)), "the comment's steps did not help: {}", comment.body);
    }
}

impl Run<'_> {
    fn play(&self, commit: String, id: u32) -> Option<Decision> {
        let pull = self.pull_request(1).ok()?;
        let stage = if pull.head == commit { Stage::Head } else { Stage::Outdated };
        let job = Job {
            name: "infra".to_owned(),
            is_name_given: true,
            inputs: Digest([0; 8]),
            run: RunIdentity { commit: Some(commit), id: Some(id.to_string()), ..RunIdentity::default() },
            comment: CommentMode::Always,
            label_prefix: None,
        };
        if self.ends_in_error {
            let news = News { plans: None, questions: &[], needs_attention: true, render: &|hidden| hidden + "error" };
            Review::read(self, &job, pull, stage, None).publish(&news);
            return None;
        }
        let approvers = self.model.world.borrow().has_approvers.then(|| vec![AUTHOR.to_owned(), APPROVER.to_owned()]);
        let mut review = Review::read(self, &job, pull, stage, Some(LabelRules { label: LABEL.to_owned(), approvers }));
        let plans = plans(&self.losses);
        let check = |history: super::History| Ok::<_, ()>((history.approval.decide(&plans, &[], LABEL), &plans));
        let (decision, _) = review.judge(check, |(_, plans)| plans).ok()?;
        let render = |hidden| format!("{hidden}{:?}\n{}", self.losses, decision.advice);
        review.publish(&News { plans: Some(&plans), questions: &[], needs_attention: true, render: &render });
        Some(decision).filter(|_| !self.is_cancelled.get())
    }

    /// Lets anything happen that can before a request is answered.
    fn request(&self) -> Answer<()> {
        let model = self.model;
        if model.one_in(12) {
            model.someone_acts();
        }
        if self.may_overlap && model.one_in(20) {
            model.world.borrow_mut().have_runs_overlapped = true;
            model.run(false);
        }
        model.tick();
        self.is_cancelled.set(self.is_cancelled.get() || model.one_in(30));
        if self.is_cancelled.get() || model.one_in(15) { Err("an outage".to_owned()) } else { Ok(()) }
    }

    /// Stores a comment, after which the answer can still get lost.
    fn store(&self, index: usize, id: u64, body: &str) -> Answer<()> {
        let mut world = self.model.world.borrow_mut();
        let shown = if self.ends_in_error { ModelLosses::new() } else { self.losses.clone() };
        world.ever_shown.extend(&shown);
        let comment = (Post { id, body: body.to_owned(), url: None, edited_at: Some(world.now()) }, shown);
        match world.comments.get_mut(index) {
            Some(old) => *old = comment,
            None => world.comments.push(comment),
        }
        if self.model.one_in(15) { Err("a lost answer".to_owned()) } else { Ok(()) }
    }
}

impl Forge for Run<'_> {
    fn pull_request(&self, _: u64) -> Answer<PullRequest> {
        self.request().map(|()| self.model.world.borrow().pull_request())
    }

    fn own_comments(&self, _: u64) -> Answer<Vec<Post>> {
        self.request().map(|()| self.model.world.borrow().comments.iter().map(|(post, _)| post.clone()).collect())
    }

    fn label_events(&self, _: u64) -> Answer<Vec<LabelEvent>> {
        self.request().map(|()| self.model.world.borrow().events.clone())
    }

    fn create_comment(&self, _: u64, body: &str) -> Answer<Option<String>> {
        self.request()?;
        let id = self.model.random.borrow_mut().u64(..);
        self.store(usize::MAX, id, body).map(|()| None)
    }

    fn edit_comment(&self, id: u64, body: &str) -> Answer<bool> {
        self.request()?;
        let index = self.model.world.borrow().comments.iter().position(|(post, _)| post.id == id);
        index.map_or(Ok(false), |index| self.store(index, id, body).map(|()| true))
    }

    fn delete_comment(&self, id: u64) -> Answer<()> {
        self.request().map(|()| self.model.world.borrow_mut().comments.retain(|(post, _)| post.id != id))
    }

    fn add_label(&self, _: u64, label: &str) -> Answer<()> {
        panic!("the job asks for no outcome label, and adds {label}")
    }

    fn remove_label(&self, _: u64, label: &str) -> Answer<()> {
        panic!("the job asks for no outcome label, and removes {label}")
    }
}

fn plans(losses: &ModelLosses) -> Vec<Plan> {
    let stacks: BTreeSet<u8> = losses.iter().map(|(stack, ..)| *stack).collect();
    let resource = |&(_, address, id): &Loss| Resource {
        id_digest: Some(Digest([id; 8])),
        ..Resource::new(Address::new(format!("db.n{address}")), Action::Delete)
    };
    let plan = |stack: u8| Plan {
        name: format!("stack{stack}"),
        status: Status::Changes,
        resources: losses.iter().filter(|loss| loss.0 == stack).map(resource).collect(),
        ..Plan::default()
    };
    stacks.into_iter().map(plan).collect()
}

/// Plays the sequence of one seed, and gives how many of its runs passed a loss before it was brought to green.
fn play(seed: u64) -> usize {
    let world = World {
        has_approvers: seed.is_multiple_of(3),
        commits: vec![ModelLosses::from([(0, 0, 0)])],
        ..World::default()
    };
    let model = Model { world: world.into(), random: fastrand::Rng::with_seed(seed).into(), is_calm: false.into() };
    for _ in 0..2 + seed % 7 {
        if model.one_in(2) {
            model.someone_acts();
        } else {
            model.run(true);
        }
    }
    let passes = model.world.borrow().passes;
    model.bring_to_green();
    passes
}

#[test]
fn no_loss_passes_unseen_and_the_comment_always_leads_to_green() {
    let checked = |seed| std::panic::catch_unwind(|| play(seed)).unwrap_or_else(|_| panic!("seed {seed} fails"));
    let passes: usize = (0..10_000).into_par_iter().map(checked).sum();
    assert!(passes > 500, "only {passes} runs passed a loss, so the sequences test too little");
}
