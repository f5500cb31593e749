//! Comments and issues in each stored format. Never edit these samples: such comments have been posted.

use serde_json::json;

use super::github::BOT;
use super::{Event, Job};
use crate::planned::{change, plan};
use crate::repo::{findings, fixture};

/// What `reviewed-v2.md` and `reviewed-v3.md` show. Release 1.0 did not take the last value for a secret.
const SHOWN: [&str; 4] =
    ["delete db.a id=1", "update iam.role to=reader", "create app.x to=1", "create app.y to=password=Tr0ub4dor-and-3"];

impl Job {
    fn has_posted(&self, sample: &str) {
        let body = std::fs::read_to_string(fixture(&format!("action/{sample}.md"))).unwrap();
        self.github.state().add_comment(Some(BOT), &body);
    }

    /// A pull request whose comment is `sample`, and whose label came at this second.
    fn with_sample(sample: &str, labelled_at: u32, changes: &[&str]) -> Self {
        let job = Self::new(changes);
        job.repo.write(".tfcheck.yml", "protect: [db.*]\nreview: [iam.*]");
        job.github.state().clock = labelled_at - 1;
        job.label();
        job.has_posted(sample);
        job
    }
}

#[test]
fn each_state_still_holds_its_approval_and_its_review() {
    for (sample, labelled_at, shown) in [("approved-v2", 3, 2), ("reviewed-v2", 2, 4), ("reviewed-v3", 3, 4)] {
        let mut job = Job::with_sample(sample, labelled_at, &SHOWN[..shown]);
        let merged = job.merge_for_apply();
        job.on(&merged).exits(0);
        // A mask that was merged since changes nothing that it does not match.
        job.repo.write(".tfcheck.yml", "protect: [db.*]\nreview: [iam.*]\nmask: [larkspur]");
        job.on(&merged).exits(0);
        job.plans(&["update iam.role to=admin"]);
        assert_eq!(findings(&job.on(&merged).exits(1).report), ["error plan-differs", "error review-required"]);
        job.plans(&["delete db.a id=2"]).on(&merged).exits(1).logs("error[protected-resource]");
    }
}

#[test]
fn an_open_pull_request_keeps_its_approval_when_its_state_is_written_anew() {
    let mut job = Job::with_sample("reviewed-v2", 2, &SHOWN);
    assert_eq!(job.on(&job.push(&SHOWN)).exits(0).report["since"]["same"], 4);
    assert!(job.github.comment().contains("tfcheck-state v3"));
    let merged = job.merge_for_apply();
    job.on(&merged).exits(0);
}

#[test]
fn a_failed_apply_of_version_2_still_excuses_a_tainted_object() {
    let mut job = Job::with_sample("reviewed-v2", 2, &[]);
    let mut tainted = change("app.x", &["delete", "create"], json!({"id": "9"}), json!({"input": "1 x"}));
    tainted["action_reason"] = json!("replace_because_tainted");
    job.repo.write("plan.json", plan([tainted]));
    let merged = job.merge_for_apply();
    job.on(&merged).exits(1);
    job.has_posted("failed-apply-v2");
    job.on(&merged).exits(0);
}

#[test]
fn a_drift_issue_of_version_2_is_kept_without_a_notification_and_closed() {
    let mut job = Job::new(&["update app.x to=1"]);
    let body = include_str!("../../fixtures/action/drift-v2.md");
    job.github.state().issues.push(json!({"number": 20, "state": "open", "body": body, "user": {"login": BOT}}));
    let nightly = Event("schedule", json!({}));
    job.set("GITHUB_REF", "refs/heads/main").input("issue", "true").on(&nightly).exits(0);
    job.plans(&[]).on(&nightly).exits(0);
    let state = job.github.state();
    assert_eq!((state.issues.len(), &state.issues[0]["state"], state.notifications.len()), (1, &json!("closed"), 0));
}
