//! The one comment and the outcome labels, on each kind of event.

use serde_json::json;

use super::github::BOT;
use super::{Event, Job, plan};

const MARKER: &str = "<!-- tfcheck:Terraform/check -->\n";

#[test]
fn the_comment_is_found_by_marker_and_author_past_the_first_page() {
    for login in [BOT, "deploy-app[bot]", "a-person"] {
        let job = Job::new(&["create app.first"]);
        job.github.state().login = login.to_owned();
        for author in [None, Some("mallory"), Some("other[bot]")].repeat(50) {
            job.github.state().add_comment(author, MARKER);
        }
        job.run().exits(0);
        let step = job.on(&job.push(&["create app.second"])).exits(0);
        let bodies = job.github.bodies();
        assert_eq!(bodies.len(), 151, "{login}");
        assert!(bodies[..150].iter().all(|body| body == MARKER));
        assert!(bodies[150].starts_with(MARKER) && bodies[150].contains("app.second"));
        assert!(step.outputs["comment-url"].ends_with("#issuecomment-151"));
    }
}

#[test]
fn copies_from_runs_that_raced_are_deleted() {
    let job = Job::new(&["create app.x"]);
    job.github.state().add_comment(Some(BOT), MARKER);
    job.github.state().add_comment(Some(BOT), MARKER);
    job.run().exits(0);
    assert!(job.github.comment().contains("app.x"));
}

#[test]
fn the_jobs_of_a_matrix_have_a_comment_and_a_report_each() {
    let mut job = Job::new(&[]);
    let reports = ["0", "1"].map(|index| job.input("matrix-index", index).run().outputs["report"].clone());
    assert_ne!(reports[0], reports[1]);
    assert_eq!(job.github.bodies().len(), 2);
}

#[test]
fn changes_mode_starts_no_comment_for_nothing_but_updates_one() {
    let mut job = Job::new(&["create app.x"]);
    job.input("comment", "never").run().exits(0);
    job.input("comment", "changes").plans(&[]).run().exits(0);
    assert!(job.github.bodies().is_empty());
    job.on(&job.push(&["create app.x"])).exits(0);
    job.on(&job.push(&[])).exits(0);
    assert!(!job.github.comment().contains("app.x"));
}

#[test]
fn an_error_replaces_the_comment() {
    let mut job = Job::new(&["create app.x"]);
    let report = job.input("title", "Production").run().outputs["report"].clone();
    let step = job.input("fail-on", "sometimes").run().exits(2).logs("::error title=tfcheck::the input `fail-on`");
    assert_eq!([&step.outputs["verdict"], &step.outputs["has-changes"], &step.outputs["report"]], ["error", "", ""]);
    let comment = job.github.comment();
    assert!(comment.contains("Production: could not run") && !comment.contains("app.x"), "{comment}");
    assert!(!job.repo.path().join(report).exists());
}

#[test]
fn outcome_labels_follow_the_plan_and_leave_others_alone() {
    let mut job = Job::new(&[]);
    job.input("labels", "true").github.state().labels.push("bug".into());
    for (content, expected) in [
        (plan(&[]), "tfcheck:no-changes"),
        (plan(&["update app.x"]), "tfcheck:changes"),
        (plan(&["delete app.x"]), "tfcheck:destroys"),
        (String::new(), "tfcheck:failed"),
    ] {
        job.repo.write("plan.json", content);
        job.run();
        assert_eq!(job.github.state().labels, ["bug", expected]);
    }
    job.repo.write(".tfcheck.yml", "approve-label: tfcheck:destroys");
    job.run().exits(2).logs("also an outcome label");
}

#[test]
fn a_run_makes_at_most_ten_requests_however_many_stacks_it_has() {
    let mut job = Job::new(&[]);
    job.input("labels", "true").input("plan", "*/plan.json").run();
    for stack in 0..40 {
        job.repo.write(&format!("s{stack}/plan.json"), plan(&["delete db.a"]));
    }
    job.github.state().requests.clear();
    job.run().exits(1);
    assert!(job.github.count("") <= 10, "{:?}", job.github.state().requests);
}

#[test]
fn a_push_comments_only_on_the_pull_request_that_it_heads() {
    let job = Job::new(&["create app.x"]);
    assert_eq!(job.on(&Event("push", json!({"after": "other"}))).exits(0).report["commit"], json!(null));
    job.on(&Event("schedule", json!({}))).exits(0);
    assert!(job.github.bodies().is_empty());
    job.on(&Event("push", json!({"after": "head1"}))).exits(0);
    assert!(job.github.comment().contains("app.x"));
}

#[test]
fn a_forks_report_is_judged_again_and_posted_where_the_event_says() {
    let mut fork = Job::new(&["delete db.a"]);
    fork.repo.write(".tfcheck.yml", "").write("theirs/main.tf", "");
    let report = fork.input("comment", "never").run().exits(0).report;

    let job = Job::new(&[]);
    job.repo.write("plan.json", report.to_string()).write("ours/main.tf", "not { hcl");
    let run = |sha| {
        let head_repository = json!({"full_name": "fork/infra"});
        let run = json!({"head_sha": sha, "head_branch": "topic", "head_repository": head_repository});
        job.on(&Event("workflow_run", json!({"workflow_run": run})))
    };
    run("older").exits(1).logs("its report is from commit");
    assert!(job.github.bodies().is_empty());
    assert_eq!(run("head1").exits(1).report["modules"][0]["path"], "theirs");
    let comment = job.github.comment();
    assert!(comment.contains("protected") && !comment.contains("`ours"), "{comment}");
}

#[test]
fn pull_request_target_judges_modules_only_if_the_change_is_checked_out() {
    let job = Job::new(&[]);
    let event = Event("pull_request_target", job.event("opened").1);
    job.repo.write("net/main.tf", "").write(".git/HEAD", "base0\n");
    assert_eq!(job.on(&event).report["modules"], json!([]));
    job.repo.write(".git/HEAD", "head1\n");
    assert_eq!(job.on(&event).report["modules"][0]["path"], "net");
}

#[test]
fn a_workflow_run_passes_over_pull_requests_that_are_not_its_own() {
    let job = Job::new(&["create app.x"]);
    let listed = |number, base_id, branch| json!({"number": number, "base": {"repo": {"id": base_id}}, "head": {"ref": branch, "sha": "head1"}});
    let run = json!({"head_sha": "head1", "head_branch": "topic", "head_repository": {"full_name": "fork/infra"},
        "pull_requests": [listed(3, 2, "topic"), listed(4, 1, "main")]});
    job.on(&Event("workflow_run", json!({"workflow_run": run, "repository": {"id": 1}}))).exits(0);
    assert!(job.github.comment().contains("app.x"));
}

#[test]
fn the_comment_compares_with_the_last_commit_that_it_showed() {
    let mut job = Job::new(&["update app.same", "update app.edited to=1", "create app.gone"]);
    assert_eq!(job.run().report["since"], json!(null));
    job.input("fail-on", "sometimes");
    job.on(&job.push(&[])).exits(2);
    job.input("fail-on", "");
    let pushed = job.push(&["update app.same", "update app.edited to=2", "create app.new"]);
    for event in [pushed.clone(), pushed, job.label()] {
        let since = &job.on(&event).report["since"];
        assert_eq!(since["commit"], "head1");
        assert_eq!(["new", "different", "same", "gone"].map(|count| &since[count]), [1; 4]);
    }
}
