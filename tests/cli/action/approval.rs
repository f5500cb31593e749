//! The approve label, through a pull request's life.

use serde_json::json;

use super::github::{AUTHOR, BASE, BOT, Fault, LABEL};
use super::{Event, Job, Step};

impl Job {
    /// Blocked for destroying `db.a`, then approved.
    fn approved() -> Self {
        let job = Self::new(&["delete db.a"]);
        job.run().exits(1);
        job.on(&job.label()).exits(0);
        job
    }

    fn queue(&self) -> Step {
        let head_ref = "refs/heads/gh-readonly-queue/main/pr-7-base0";
        let group = json!({"head_ref": head_ref, "head_sha": "queued", "base_sha": BASE});
        self.on(&Event("merge_group", json!({"merge_group": group})))
    }
}

#[test]
fn a_pull_request_is_blocked_approved_pushed_voided_renewed_queued_and_merged() {
    let mut job = Job::new(&["delete db.a"]);
    job.run().exits(1);
    assert!(job.github.comment().contains(LABEL));
    job.queue().exits(1);

    let labeled = job.label();
    assert_eq!(job.on(&labeled).exits(0).report["findings"][0]["waived"], true);
    job.on(&job.push(&["delete db.a", "create app.x"])).exits(0);

    let pushed = job.push(&["delete db.a", "delete db.b"]);
    assert_eq!(job.on(&pushed).exits(1).report["approval"], "void");
    assert!(job.github.comment().contains("[!IMPORTANT]"));
    job.set("GITHUB_RUN_ATTEMPT", "2").on(&pushed).exits(1);
    job.on(&labeled).exits(1);
    job.set("GITHUB_RUN_ATTEMPT", "1").queue().exits(1);

    // The label is off and on again before any run looks.
    job.on(&job.event("unlabeled")).exits(1);
    job.on(&job.label()).exits(0);
    let comment = job.github.comment();
    job.queue().exits(0);
    job.plans(&["delete db.c"]).queue().exits(1);

    job.github.state().merged_as = Some("merged".into());
    job.plans(&["delete db.b"]).on(&Event("push", json!({"after": "merged"}))).exits(0);
    assert_eq!(job.github.comment(), comment);
}

#[test]
fn a_replayed_label_event_does_not_approve_a_destroy_that_appeared_on_the_same_commit() {
    let job = Job::new(&["delete db.a"]);
    job.run().exits(1);
    let labeled = job.label();
    job.on(&labeled).exits(0);
    job.plans(&["delete db.a", "delete db.b"]);
    job.on(&labeled).exits(1);
    job.on(&labeled).exits(1);
}

#[test]
fn a_label_that_came_before_the_comment_approves_nothing() {
    let job = Job::new(&["delete db.a"]);
    let labeled = job.label();
    job.run().exits(1);
    job.on(&labeled).exits(1);
    job.on(&job.push(&["delete db.a"])).exits(1);
}

#[test]
fn the_label_counts_only_while_the_api_shows_it() {
    let job = Job::approved();
    let replayed = job.event("synchronize");
    job.github.state().unlabel();
    job.on(&replayed).exits(1);
}

#[test]
fn an_error_or_a_failed_plan_neither_loses_nor_widens_the_approval() {
    let job = Job::approved();
    job.repo.write(".tfcheck.yml", "protects: []");
    job.on(&job.push(&["delete db.b"])).exits(2);
    job.repo.write(".tfcheck.yml", "protect: [db.*]").write("plan.json", "{");
    job.run().exits(1);
    job.on(&job.push(&["delete db.a"])).exits(0);
    job.on(&job.push(&["delete db.b"])).exits(1);
}

#[test]
fn a_comment_that_cannot_be_read_or_is_anothers_approves_nothing() {
    let job = Job::approved();
    job.github.fail("/comments", 99, Fault::Status(403, "no"));
    job.run().exits(1).logs("does not count");
    job.github.recover();
    job.run().exits(0);
    job.github.state().comments[0]["user"]["login"] = json!("author");
    job.run().exits(1);
}

#[test]
fn thousands_of_destroys_can_be_approved() {
    let changes: Vec<String> =
        (0..2_000).map(|n| format!("delete db.a_name_that_is_too_long_for_all_to_fit_{n}")).collect();
    let job = Job::new(&changes.iter().map(String::as_str).collect::<Vec<_>>());
    job.run().exits(1);
    assert!(job.github.bodies()[0].contains("also approves"));
    job.on(&job.label()).exits(0);
}

#[test]
fn a_comment_of_the_first_release_still_holds_its_approval() {
    let job = Job::new(&["delete db.a"]);
    job.label();
    job.github.state().add_comment(Some(BOT), include_str!("../../fixtures/action/approved-v1.md"));
    job.plans(&["delete db.a id=one"]).run().exits(0);
    job.on(&job.push(&["delete db.a id=two"])).exits(1);
    job.plans(&["delete db.a id=one"]);
    job.run().exits(0);
    job.on(&job.push(&["delete db.b"])).exits(1);
}

#[test]
fn a_label_that_is_added_during_a_run_does_not_approve_what_that_run_shows() {
    for request in ["/files", "/comments?", "PATCH"] {
        let job = Job::new(&["delete db.a"]);
        job.run().exits(1);
        job.github.fail(request, 1, Fault::Label);
        job.on(&job.push(&["delete db.a", "delete db.b"])).exits(1);
        assert_eq!(job.github.comment().contains("add it again"), request != "PATCH", "{request}");
        job.on(&job.event("labeled")).exits(1);
        job.on(&job.push(&["delete db.a"])).exits(0);
    }
}

#[test]
fn a_renewed_label_counts_whatever_becomes_of_its_own_run() {
    let voided = || {
        let job = Job::approved();
        job.on(&job.push(&["delete db.b"])).exits(1);
        let renewed = job.label();
        (job, renewed)
    };
    let (mut job, renewed) = voided();
    job.set("GITHUB_RUN_ATTEMPT", "2").on(&renewed).exits(0);

    let (job, overtaken) = voided();
    job.on(&job.push(&["delete db.b", "delete db.c"])).exits(1);
    job.on(&overtaken).exits(1);
    job.on(&job.push(&["delete db.b"])).exits(0);

    let (job, renewed) = voided();
    job.github.fail("PATCH", 1, Fault::Status(422, "no"));
    assert_eq!(job.on(&renewed).exits(2).logs("Cannot comment").report["approval"], "granted");
    job.on(&job.push(&["delete db.b", "create app.x"])).exits(0);
}

#[test]
fn a_label_whose_events_cannot_be_read_counts_again_once_they_can() {
    let job = Job::new(&["delete db.a"]);
    job.run().exits(1);
    (0..150).for_each(|_| job.github.state().add_event("mentioned", "eve"));
    job.label();
    job.github.fail("/events", 99, Fault::Status(403, "no"));
    job.on(&job.push(&["delete db.a", "delete db.b"])).exits(1).logs("does not count");
    assert!(job.github.comment().contains("run the job again"));
    job.github.recover();
    job.run().exits(1);
    job.on(&job.push(&["delete db.a"])).exits(0);
}

#[test]
fn an_approval_for_one_object_does_not_cover_another_at_its_address() {
    let job = Job::new(&["delete db.a id=dev-1"]);
    job.run().exits(1);
    job.on(&job.label()).exits(0);
    assert_eq!(job.on(&job.push(&["delete db.a id=prod-1"])).exits(1).report["approval"], "void");
}

#[test]
fn only_the_label_of_the_bases_approvers_counts_and_never_the_authors() {
    let job = Job::new(&["delete db.a"]);
    let approvers = |logins| format!("protect: [db.*]\napprovers: [{logins}]");
    job.edits(".tfcheck.yml", &approvers("ana, Ben"), &approvers("ana, Ben, eve"));
    job.run().exits(1).logs("`Ben` must add the label");
    for (actor, reason) in [("eve", "`eve` added it, who is not among"), (AUTHOR, "`ana` added it, who opened")] {
        job.on(&job.label_as(actor)).exits(1).logs("`Ben` must remove the label");
        assert!(job.github.comment().contains(reason), "{}", job.github.comment());
    }
    job.on(&job.label_as("ben")).exits(0);
    assert!(job.github.comment().contains("Approved by `ben`"));
}

#[test]
fn the_comment_asks_for_no_label_that_cannot_count() {
    let job = Job::new(&["delete db.a"]);
    job.repo.write(".tfcheck.yml", "protect: [db.*]\napprovers: [ana]");
    job.run().exits(1);
    assert!(job.github.comment().contains("Nobody can allow it") && !job.github.comment().contains("add the label"));
}

#[test]
fn a_change_that_needs_a_review_is_approved_with_its_values() {
    let job = Job::new(&["update iam.role to=reader"]);
    job.repo.write(".tfcheck.yml", "review: [iam.*]");
    job.run().exits(1);
    job.on(&job.label()).exits(0);
    job.on(&job.push(&["update iam.role to=reader", "update app.x"])).exits(0);
    job.on(&job.push(&["update iam.role to=admin"])).exits(1);
    job.on(&job.label()).exits(0);
}

#[test]
fn a_job_that_only_reports_does_not_annotate_what_the_label_could_waive() {
    let mut job = Job::new(&["delete db.a"]);
    job.input("comment", "never").run().exits(1).logs("title=tfcheck protected-resource");
    let step = job.input("fail-on", "never").run().exits(0).logs("error[protected-resource]");
    assert!(!step.log.contains("::error"), "{}", step.log);
}
