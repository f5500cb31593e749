//! Plays random sequences of pushes, labels, runs, merges, drift, applies and faults against a model with real state.
//!
//! The model keeps its own account of what people could see. Between any two requests of a run, people may act, another
//! run may start and end, the request may fail, or the run may be cancelled.

mod cloud;
mod run;
mod world;

use std::cell::{Cell, RefCell};
use std::ops::Range;

use rayon::prelude::*;

use cloud::{Code, ModelStep, STACKS};
use run::Run;
use world::{APPROVER, AUTHOR, Steps, World};

struct Model {
    world: RefCell<World>,
    random: RefCell<fastrand::Rng>,
    /// Nothing goes wrong any more, and nobody interferes.
    is_calm: Cell<bool>,
    /// How many steps were applied before the calm.
    applied: Cell<usize>,
}

impl Model {
    fn below(&self, number: usize) -> usize {
        self.random.borrow_mut().usize(..number)
    }

    fn one_in(&self, number: usize) -> bool {
        !self.is_calm.get() && self.below(number) == 0
    }

    /// Things can happen within one second of each other.
    fn tick(&self) {
        self.world.borrow_mut().clock += u32::from(!self.one_in(8));
    }

    fn push(&self, number: usize) {
        // Most edits are to one object, so that pull requests meet.
        let place = [(0, 0), (0, 0), (0, 0), (0, 0), (0, 1), (1, 0)][self.below(6)];
        let value = [None, Some(0), Some(0), Some(1), Some(1), Some(2)][self.below(6)];
        self.world.borrow_mut().push(number, place, value);
    }

    fn someone_acts_on(&self, number: usize) {
        self.tick();
        let actor = [APPROVER, APPROVER, APPROVER, AUTHOR, "eve"][self.below(5)];
        let is_open = self.world.borrow().pulls[number].merged_as.is_none();
        match self.below(12) {
            0..=3 if is_open => self.push(number),
            4 if is_open => self.world.borrow_mut().pulls[number].comments.clear(),
            5..=7 => (0..2).for_each(|_| self.world.borrow_mut().toggle_label(number, actor)),
            _ => self.world.borrow_mut().toggle_label(number, actor),
        }
    }

    /// Someone changes an object by hand, or destroys it.
    fn drift(&self) {
        let objects = &mut self.world.borrow_mut().cloud.objects;
        match objects.get_mut(&(0, 0)) {
            Some(object) if !self.one_in(3) => object.value = (object.value + 1) % 3,
            _ => drop(objects.remove(&(0, 0))),
        }
    }

    /// Plays one run on a pull request, perhaps the re-run of an old commit.
    fn review(&self, number: usize, may_overlap: bool) -> bool {
        let head = self.world.borrow().pull_request(number).head;
        let commit = if self.one_in(15) { "old".to_owned() } else { head };
        Run::start(self, number, commit, may_overlap).review() == Some(true)
    }

    fn apply(&self, push: usize) -> bool {
        let commit = self.world.borrow().pushes[push].end - 1;
        let number = self.world.borrow().branch[commit].1;
        Run::start(self, number, commit.to_string(), false).apply(push) == Some(true)
    }

    /// Applies one stack's steps for a push, perhaps only half way, and holds each against the model's own account.
    fn carry_out(&self, steps: &[ModelStep], commits: Range<usize>) -> bool {
        let world = &mut *self.world.borrow_mut();
        let (commit, pulls) = (commits.end - 1, Vec::from_iter(commits.map(|commit| world.branch[commit].1)));
        let shown: Steps = pulls.iter().flat_map(|number| &world.pulls[*number].reviewed).copied().collect();
        for step in steps {
            let is_retry = world.half_applied.contains(&(commit, step.place.0));
            assert!(step.is_in(&shown, is_retry), "{step:?} was applied, and people saw {shown:?}");
            let is_leftover = is_retry && step.old.is_some_and(|old| old.is_tainted);
            let is_approved = pulls.iter().any(|number| world.is_approved(*number, 0, step));
            assert!(step.loss().is_none() || is_leftover || is_approved, "{step:?} was applied without an approval");
            let newest = *world.written_by.entry(step.place).and_modify(|it| *it = commit.max(*it)).or_insert(commit);
            let value = step.new.map(|(value, _)| value);
            let undoes =
                value != world.branch[newest].0.get(&step.place).copied() && value != step.old.map(|it| it.value);
            assert!(!undoes, "{step:?} undoes a later merge");

            self.applied.set(self.applied.get() + usize::from(!self.is_calm.get()));
            let fails = self.one_in(6);
            world.cloud.apply(step, fails);
            if fails {
                world.half_applied.insert((commit, step.place.0));
                return false;
            }
        }
        true
    }

    /// Does as the comment says, and expects that to make the check green.
    fn bring_to_green(&self, number: usize) {
        if self.review(number, false) {
            return;
        }
        self.tick();
        let mut world = self.world.borrow_mut();
        let [(comment, _)] = &world.pulls[number].comments.clone()[..] else { panic!("there is not one comment") };
        if comment.body.contains("remove the label `ok` and add it again") {
            assert!(world.pulls[number].is_labelled(), "{}", comment.body);
            world.toggle_label(number, APPROVER);
        } else {
            assert!(
                comment.body.contains("add the label `ok`") && !world.pulls[number].is_labelled(),
                "{}",
                comment.body
            );
        }
        assert_eq!(comment.body.contains("`ben` must"), world.has_approvers);
        world.toggle_label(number, APPROVER);
        drop(world);
        assert!(self.review(number, false), "the comment's steps did not help: {}", comment.body);
    }

    /// Takes the next step of a team's day, or of its bad day.
    fn step(&self) {
        let (open, pushes, pulls): (Vec<usize>, _, _) = {
            let world = self.world.borrow();
            let open = (0..world.pulls.len()).filter(|number| world.pulls[*number].merged_as.is_none());
            (open.collect(), world.pushes.len(), world.pulls.len())
        };
        match self.below(16) {
            0 => self.drift(),
            1 if pulls > 0 => self.someone_acts_on(self.below(pulls)),
            2 if pulls > 0 => drop(self.review(self.below(pulls), true)),
            3..=5 if pushes > 0 => drop(self.apply(self.below(pushes))),
            3..=12 if !open.is_empty() => {
                self.world.borrow_mut().merge(&open[..=self.below(open.len())]);
                if !self.one_in(5) {
                    self.apply(pushes);
                }
            }
            _ => {
                let number = self.world.borrow_mut().open();
                self.push(number);
                if !self.review(number, true) && !self.one_in(4) {
                    self.tick();
                    self.world.borrow_mut().toggle_label(number, APPROVER);
                }
            }
        }
    }

    /// Follows the advice of the comments: run the newest apply again, and have the rest shown on a pull request.
    fn finish(&self) {
        self.is_calm.set(true);
        let is_done = || {
            let world = self.world.borrow();
            (0..STACKS).all(|stack| world.cloud.steps(world.newest_code(), stack).is_empty())
        };
        let pushes = self.world.borrow().pushes.len();
        if !is_done() && (pushes == 0 || !self.apply(pushes - 1)) {
            let open = self.world.borrow().pulls.iter().position(|pull| pull.merged_as.is_none());
            let number = open.unwrap_or_else(|| self.world.borrow_mut().open());
            self.bring_to_green(number);
            self.world.borrow_mut().merge(&[number]);
            assert!(self.apply(pushes), "what passed before the merge was refused after it");
        }
        assert!(is_done());
    }
}

/// Plays the sequence of one seed, and gives how many steps it applied before it was brought to an end.
fn play(seed: u64) -> usize {
    let code = Code::from([((0, 0), 0), ((0, 1), 0)]);
    let mut world = World { has_approvers: seed.is_multiple_of(3), ..World::default() };
    for step in world.cloud.steps(&code, 0) {
        world.cloud.apply(&step, false);
    }
    world.branch.push((code, 0));
    let random = fastrand::Rng::with_seed(seed).into();
    let model = Model { world: world.into(), random, is_calm: false.into(), applied: 0.into() };
    // A few long sequences find what takes three merges, and many short ones keep the test quick.
    for _ in 0..if seed.is_multiple_of(8) { 12 } else { 2 + seed % 3 } {
        model.step();
    }
    model.finish();
    model.applied.get()
}

#[test]
fn nothing_unseen_is_applied_no_merge_is_undone_and_the_comments_always_lead_to_an_end() {
    let checked = |seed| std::panic::catch_unwind(|| play(seed)).unwrap_or_else(|_| panic!("seed {seed} fails"));
    let applied: usize = (0..10_000).into_par_iter().map(checked).sum();
    assert!(applied > 3_000, "only {applied} steps were applied, so the sequences test too little");
}
