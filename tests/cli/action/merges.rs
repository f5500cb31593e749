//! Several pull requests on one branch: merged in one push, or applied out of order.

use serde_json::json;

use super::github::{BASE, Fault, TEST_MERGE};
use super::{Event, Job};

impl Job {
    /// Opens a further pull request with this plan, and has it reviewed.
    fn propose(&self, number: u64, is_up_to_date: bool, changes: &[&str]) {
        let mut state = self.github.state();
        state.turn_to(number);
        let head = state.head.clone();
        state.up_to_date.extend(is_up_to_date.then_some(head));
        drop(state);
        self.plans(changes).run();
    }

    /// A job that requires a review, whose pull request showed `changes` and is merged.
    fn merged(changes: &[&str]) -> (Self, Event) {
        let mut job = Self::new(changes);
        job.input("reviewed", "require").run().exits(0);
        let merged = job.merge();
        (job, merged)
    }
}

#[test]
fn a_push_of_several_pull_requests_takes_the_review_and_the_label_of_each() {
    let mut job = Job::new(&["delete db.a id=1", "create app.x"]);
    job.input("reviewed", "require").run().exits(1);
    job.on(&job.label()).exits(0);
    job.merge();
    job.propose(8, false, &["create app.y"]);
    let Event(_, last) = job.merge();
    let both = Event("push", json!({"before": BASE, "after": last["after"]}));
    job.plans(&["delete db.a id=1", "create app.x", "create app.y"]).on(&both).exits(0);
    job.on(&Event("push", last)).exits(1);
    job.plans(&["create app.x to=other"]).on(&both).exits(1);
}

#[test]
fn a_push_that_is_approved_in_part_does_not_blame_the_approved_destroy() {
    let mut job = Job::new(&["delete db.a id=1"]);
    job.input("reviewed", "require").run().exits(1);
    job.on(&job.label()).exits(0);
    job.merge();
    job.propose(8, false, &["delete app.y id=2"]);
    let Event(_, last) = job.merge();
    let both = Event("push", json!({"before": BASE, "after": last["after"]}));
    job.plans(&["delete db.a id=1", "delete app.y id=2"]).on(&both).exits(1).logs("One may have approved this");
}

#[test]
fn a_late_run_does_not_undo_a_later_merge_even_with_the_very_change_that_was_reviewed() {
    for (is_up_to_date, later) in [(false, &["delete app.x"][..]), (true, &["delete app.x"]), (true, &[])] {
        let (mut job, first) = Job::merged(&["create app.x"]);
        job.propose(8, is_up_to_date, later);
        job.merge();
        for mode in ["require", "warn"] {
            job.input("reviewed", mode).plans(&["create app.x"]).on(&first).exits(1).logs("could undo pull request 8");
        }
    }
}

#[test]
fn a_later_merge_that_leaves_the_change_alone_does_not_hold_it_up() {
    for (is_up_to_date, stack, later) in [
        (true, "dev", &["delete app.x"][..]),
        (false, "prod", &["create app.y"]),
        (true, "prod", &["create app.x", "create app.y"]),
    ] {
        let (mut job, first) = Job::merged(&["create app.x"]);
        job.input("plan", &format!("{stack}=plan.json")).propose(8, is_up_to_date, later);
        job.merge();
        job.input("plan", "prod=plan.json").plans(&["create app.x"]).on(&first).exits(0);
    }
}

#[test]
fn a_later_review_that_was_planned_on_top_of_a_commit_speaks_for_its_changes() {
    let (mut job, first) = Job::merged(&["create app.x"]);
    job.github.state().up_to_date.push(TEST_MERGE.into());
    job.set("GITHUB_SHA", TEST_MERGE).propose(8, false, &[]);
    job.merge();
    job.plans(&["create app.x"]).on(&first).exits(1).logs("could undo pull request 8");
}

#[test]
fn a_late_run_destroys_nothing_in_a_stack_whose_code_has_changed_since() {
    let (job, first) = Job::merged(&["delete app.x"]);
    job.propose(8, false, &["create app.y"]);
    job.merge();
    job.plans(&["delete app.x"]).on(&first).exits(0);
    job.github.state().files = vec![json!({"filename": "prod/main.tf", "status": "added"})];
    job.on(&first).exits(1).logs("could undo pull request 8");
}

#[test]
fn a_late_run_cannot_tell_which_way_a_hidden_value_goes() {
    let mut job = Job::new(&["update app.x to=1"]);
    job.repo.write(".tfcheck.yml", "values: hide");
    job.input("reviewed", "require").run().exits(0);
    let first = job.merge();
    job.on(&first).exits(0);
    job.propose(8, true, &["update app.x to=2"]);
    job.merge();
    job.plans(&["update app.x to=1"]).on(&first).exits(1).logs("could undo pull request 8");
}

#[test]
fn doubt_about_what_came_later_fails_a_plan_with_changes() {
    let (mut job, first) = Job::merged(&["create app.x"]);
    job.github.fail("...main", 99, Fault::Status(403, "no"));
    job.on(&first).exits(1).logs("it cannot be learnt what was merged after");
    job.plans(&[]).on(&first).exits(0);

    job.github.recover();
    job.github.fail("...main", 99, Fault::Status(404, "Not Found"));
    job.input("reviewed", "warn").plans(&["create app.x"]).on(&first).exits(1).logs("the branch or the commit is gone");

    job.input("reviewed", "require").github.recover();
    job.github.state().branch.push("direct".into());
    for (file, code) in [("README.md", 0), ("dev/main.tf", 0), ("prod/main.tf", 1)] {
        job.github.state().files = vec![json!({"filename": file, "status": "added"})];
        job.plans(&["create app.x"]).on(&first).exits(code);
    }
    job.github.state().files =
        (0..300).map(|number| json!({"filename": format!("docs/{number}.md"), "status": "added"})).collect();
    job.on(&first).exits(1).logs("does not list all the files");
}
