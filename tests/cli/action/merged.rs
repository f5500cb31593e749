//! After the merge: `reviewed`, the approval, and the comment for `applied`.

use serde_json::json;

use super::github::Fault;
use super::{Event, Job};
use crate::repo::findings;

pub(super) const FAILED_APPLY: &str = "app.x: Modifying... [id=1]\n\nError: the quota is used up\n\n  with app.x,\n  on main.tf line 1, in resource \"app\" \"x\":\n";
const GOOD_APPLY: &str = "app.x: Modifying... [id=1]\napp.x: Modifications complete after 1s [id=1]\n\nApply complete! Resources: 0 added, 1 changed, 0 destroyed.\n";

impl Job {
    /// Merges, and turns this into the job of a workflow of its own that requires a review.
    pub(super) fn merge_for_apply(&mut self) -> Event {
        self.set("GITHUB_WORKFLOW", "Apply").set("GITHUB_RUN_ID", "43").input("name", "").input("reviewed", "require");
        self.merge()
    }
}

#[test]
fn only_what_was_shown_may_be_applied_and_showing_a_difference_does_not_review_it() {
    let mut job = Job::new(&["update app.x to=1", "create app.y"]);
    job.run().exits(0);
    let (review, merged) = (job.github.comment(), job.merge_for_apply());
    job.on(&merged).exits(0);
    job.plans(&["create app.y"]).on(&merged).exits(0);
    assert_eq!(job.github.comment(), review);

    job.plans(&["update app.x to=2"]);
    for _ in 0..2 {
        assert_eq!(findings(&job.on(&merged).exits(1).report), ["error plan-differs"]);
    }
    let [first, second] = job.github.bodies().try_into().unwrap();
    assert!(first == review && second.contains("app.x") && second.contains("blocks this apply"), "{second}");
    assert!(second.contains("a new pull request that touches the stack"), "{second}");
    assert_eq!(findings(&job.input("reviewed", "warn").on(&merged).exits(0).report), ["warning plan-differs"]);
}

#[test]
fn what_a_run_of_the_pull_request_shows_after_the_merge_is_not_reviewed() {
    let mut job = Job::new(&["update app.x to=1"]);
    let opened = job.event("opened");
    job.input("reviewed", "require").on(&opened).exits(0).logs("no effect until");
    let merged = job.merge();
    job.plans(&["update app.x to=2"]).on(&opened).exits(0);
    job.on(&merged).exits(1);
}

#[test]
fn every_doubt_about_the_review_fails_a_plan_with_changes_and_says_why() {
    type Mishap = fn(&mut Job);
    let unshown_push: Mishap = |job| drop(job.push(&["update app.x"]));
    let doubts: [(Mishap, &str); 5] = [
        (unshown_push, "whole record of plans for its last commit"),
        (|job| job.github.state().comments[0]["user"]["login"] = json!("eve"), "no comment of this token"),
        (|job| drop(job.input("name", "other").run()), "2 comments show a stack"),
        (|job| job.github.fail("/comments", 99, Fault::Status(403, "no")), "cannot be read"),
        (|job| job.github.fail("/pulls?", 99, Fault::Status(403, "no")), "the pull request cannot be read"),
    ];
    for (doubt, reason) in doubts {
        let mut job = Job::new(&["update app.x"]);
        job.run().exits(0);
        doubt(&mut job);
        let merged = job.merge_for_apply();
        job.on(&merged).exits(1).logs(reason);
        job.plans(&[]).on(&merged).exits(0);
    }
}

#[test]
fn the_merged_pull_request_is_found_from_any_event_of_its_commit() {
    let mut job = Job::new(&["update app.x"]);
    job.run().exits(0);
    job.input("reviewed", "require").on(&Event("push", json!({"after": "head1"}))).exits(1).logs("is not merged");
    job.merge_for_apply();
    job.on(&job.event("closed")).exits(0);
    job.set("GITHUB_SHA", "merged").on(&Event("workflow_dispatch", json!({}))).exits(0);
    job.set("GITHUB_SHA", "direct")
        .on(&Event("workflow_dispatch", json!({})))
        .exits(1)
        .logs("no pull request was merged");
}

#[test]
fn a_pull_request_that_was_merged_while_blocked_is_told_why_it_is_not_applied() {
    let mut job = Job::new(&["delete db.a id=1"]);
    job.run().exits(1);
    let merged = job.merge_for_apply();
    assert_eq!(findings(&job.on(&merged).exits(1).report), ["error protected-resource"]);
    let [_, refusal] = job.github.bodies().try_into().unwrap();
    assert!(refusal.contains("db.a") && refusal.contains("blocks this apply"), "{refusal}");
}

#[test]
fn the_approval_is_found_by_stack_name() {
    let mut job = Job::new(&["delete db.a id=1"]);
    job.input("name", "infra").run().exits(1);
    job.on(&job.label()).exits(0);
    let merged = job.merge_for_apply();
    assert_eq!(job.on(&merged).exits(0).report["approval"], "granted");
    job.input("reviewed", "warn").plans(&["delete db.a id=2"]).on(&merged).exits(1).logs("did not approve it");
}

#[test]
fn a_retry_is_excused_only_for_what_a_failed_apply_leaves_half_done() {
    const STALE: &str = "\nError: Saved plan is stale\n\nThe given plan file can no longer be applied.\n";
    let mut job = Job::new(&["delete,create app.x to=1"]);
    job.run().exits(0);
    let merged = job.merge_for_apply();
    for (log, code_of_create) in [("", 1), (STALE, 1), (FAILED_APPLY, 0), ("", 0), (GOOD_APPLY, 1)] {
        job.repo.write("apply.log", log);
        job.input("comment", "").input("applied", "prod=apply.log").plans(&["update app.x to=1"]).on(&merged);
        assert_eq!(job.github.bodies()[1].contains("the quota is used up"), log == FAILED_APPLY);
        job.input("comment", "never").input("applied", "");
        job.plans(&["create app.x to=1"]).on(&merged).exits(code_of_create);
        for other in ["create app.x to=2", "update app.x to=1", "delete app.x"] {
            job.plans(&[other]).on(&merged).exits(1);
        }
    }
}

#[test]
fn a_label_that_is_added_after_the_merge_approves_what_was_shown_and_leaves_the_comment() {
    let mut job = Job::new(&["delete db.a id=1"]);
    job.run().exits(1);
    let (review, merged) = (job.github.comment(), job.merge());
    job.plans(&[]).on(&job.label()).exits(0);
    assert_eq!(job.github.comment(), review);
    job.input("reviewed", "require").plans(&["delete db.a id=1"]).on(&merged).exits(0);
}

#[test]
fn an_outage_that_hides_the_values_passes_nothing() {
    let mut job = Job::new(&["update app.x to=1"]);
    job.run().exits(0);
    let merged = job.merge_for_apply();
    job.github.fail("/compare/base0", 99, Fault::Status(502, ""));
    job.plans(&["update app.x to=2"]).on(&merged).exits(2).logs("Run the job again");
}

#[test]
fn an_apply_that_changes_nothing_replaces_only_the_account_of_one_that_went_wrong() {
    const IDLE_APPLY: &str = "Apply complete! Resources: 0 added, 0 changed, 0 destroyed.\n";
    for (first, is_kept) in [(GOOD_APPLY, true), (FAILED_APPLY, false), ("", false)] {
        let mut job = Job::new(&["update app.x to=1"]);
        job.run().exits(0);
        let merged = job.merge_for_apply();
        job.repo.write("apply.log", first);
        job.input("applied", "prod=apply.log").on(&merged);
        let account = job.github.bodies()[1].clone();

        job.repo.write("apply.log", IDLE_APPLY);
        job.plans(&[]).on(&merged).exits(0);
        let [_, now] = job.github.bodies().try_into().unwrap();
        assert_eq!((now == account, now.contains("no resource changed")), (is_kept, !is_kept), "{now}");
    }
}

#[test]
fn reviewed_changes_are_to_apply_and_no_longer_to_review() {
    let mut job = Job::new(&["update app.x to=1"]);
    job.run().exits(0).logs("1 change to review");
    let merged = job.merge_for_apply();
    job.on(&merged).exits(0).logs("1 change to apply");
}

#[test]
fn the_comment_of_an_apply_names_its_directory() {
    let mut job = Job::new(&[]);
    job.repo.write("envs/dev/apply.log", GOOD_APPLY);
    let merged = job.merge();
    job.input("plan", "").input("directory", "envs/dev").input("applied", "apply.log").on(&merged).exits(0);
    assert!(job.github.comment().contains("tfcheck envs/dev: "), "{}", job.github.comment());
}
