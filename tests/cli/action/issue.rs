//! The issue that a scheduled run keeps.

use serde_json::json;

use super::github::Fault;
use super::{Event, Job, Step};

impl Job {
    fn nightly(&mut self, changes: &[&str]) -> Step {
        self.input("issue", "true").plans(changes).on(&Event("schedule", json!({})))
    }

    /// The state of each issue, and how many notifications went out.
    fn issues(&self) -> (Vec<String>, usize) {
        let state = self.github.state();
        let states = state.issues.iter().map(|issue| issue["state"].as_str().unwrap().to_owned());
        (states.collect(), state.notifications.len())
    }
}

#[test]
fn the_issue_is_opened_edited_and_closed_and_notifies_only_of_other_changes() {
    let mut job = Job::new(&[]);
    for (night, (changes, states, notifications)) in [
        (&[][..], &[][..], 0),
        (&["update app.x to=1"], &["open"], 0),
        (&["update app.x to=1"], &["open"], 0),
        (&["update app.x to=2"], &["open"], 1),
        (&[], &["closed"], 1),
        (&["update app.y"], &["closed", "open"], 1),
    ]
    .into_iter()
    .enumerate()
    {
        job.set("GITHUB_RUN_ID", &night.to_string()).nightly(changes).exits(0);
        let (found, sent) = job.issues();
        assert!(found == states && sent == notifications, "night {night}: {found:?} {sent}");
    }
    assert!(job.github.state().issues[1]["body"].as_str().unwrap().contains("app.y"));
}

#[test]
fn a_missing_plan_or_an_error_is_not_clean() {
    let mut job = Job::new(&[]);
    job.input("expect", "staging").nightly(&[]).exits(1);
    job.input("fail-on", "sometimes").nightly(&[]).exits(2);
    assert_eq!(job.issues(), (vec!["open".to_owned()], 1));
}

#[test]
fn a_clean_job_leaves_the_issues_of_others_open() {
    let mut job = Job::new(&[]);
    job.nightly(&["update app.x"]);
    job.input("plan", "dev=plan.json").nightly(&[]);
    job.github.state().issues[0]["user"]["login"] = json!("eve");
    job.input("plan", "prod=plan.json").nightly(&[]);
    assert_eq!(job.issues().0, ["open"]);
}

#[test]
fn a_pull_request_opens_none_and_a_lost_answer_only_one() {
    let mut job = Job::new(&["update app.x"]);
    job.input("issue", "true").run().exits(0);
    job.github.fail("POST /repos", 1, Fault::Status(403, "no"));
    job.nightly(&["update app.x"]).exits(2).logs("`issues: write`");
    assert!(job.issues().0.is_empty());
    job.github.fail("POST /repos", 1, Fault::LostAnswer);
    assert!(job.nightly(&["update app.x"]).outputs["comment-url"].ends_with("/issues/20"));
    assert_eq!(job.issues().0, ["open"]);
}

#[test]
fn a_clean_run_on_another_branch_or_with_other_arguments_leaves_the_issue_open() {
    let mut job = Job::new(&[]);
    job.input("name", "drift").set("GITHUB_REF", "refs/heads/main").input("arguments", "-var-file=prod.tfvars");
    job.nightly(&["update app.x"]);
    job.set("GITHUB_REF", "refs/heads/topic").nightly(&[]);
    job.set("GITHUB_REF", "refs/heads/main").input("arguments", "-var-file=dev.tfvars").nightly(&[]);
    assert_eq!(job.issues().0, ["open"]);
    job.input("arguments", "-var-file=prod.tfvars -parallelism=4").nightly(&[]);
    assert_eq!(job.issues().0, ["closed"]);
}

#[test]
fn a_routine_replacement_opens_no_issue_and_is_no_news() {
    let mut job = Job::new(&[]);
    job.repo.write(".tfcheck.yml", "routine: [app.stamp]");
    for (night, (changes, states, notifications)) in [
        (&["delete,create app.stamp to=1"][..], &[][..], 0),
        (&["delete,create app.stamp to=2", "update app.x to=1"], &["open"], 0),
        (&["delete,create app.stamp to=3", "update app.x to=1"], &["open"], 0),
        (&["delete,create app.stamp to=4"], &["closed"], 0),
        (&["delete,create app.other"], &["closed", "open"], 0),
    ]
    .into_iter()
    .enumerate()
    {
        job.set("GITHUB_RUN_ID", &night.to_string()).nightly(changes).exits(0);
        let (found, sent) = job.issues();
        assert!(found == states && sent == notifications, "night {night}: {found:?} {sent}");
    }
}
