//! What the comment records: which stack, which run, and how much.

use serde_json::{Value, json};

use super::github::Fault;
use super::{Job, plan};

#[test]
fn stacks_of_one_name_are_told_apart_by_their_directory_or_arguments() {
    for (input, dev, prod) in
        [("directory", "dev", "prod"), ("arguments", "-var-file=dev.tfvars", "-var-file=prod.tfvars")]
    {
        let mut job = Job::new(&["delete db.a id=1"]);
        for folder in ["dev", "prod"] {
            job.repo.write(&format!("{folder}/plan.json"), plan(&["delete db.a id=1"]));
            job.repo.write(&format!("{folder}/.tfcheck.yml"), "protect: [db.*]");
        }
        job.input("reviewed", "require").input(input, dev).run().exits(1);
        job.on(&job.label()).exits(0);
        let merged = job.merge();
        job.on(&merged).exits(0);
        let refused = job.input("comment", "never").input(input, prod).on(&merged).exits(1);
        refused.logs("no whole plan of").logs("error[protected-resource]");

        job.github.state().merged_as = None;
        job.input("comment", "").run().exits(1);
        job.on(&job.label()).exits(0);
        assert_eq!(job.github.bodies().len(), 2);
        job.github.state().merged_as = Some("merged".into());
        for value in [dev, prod] {
            job.set("GITHUB_WORKFLOW", "Apply").input(input, value).on(&merged).exits(0);
        }
    }
}

#[test]
fn a_wide_change_runs_on_into_further_comments_and_is_applied_in_any_part() {
    let write = |job: &Job, stacks: usize, value: &str| {
        for stack in 0..stacks {
            let changes: Vec<_> = (0..400).map(|number| format!("update app.n{stack}_{number} to={value}")).collect();
            job.repo
                .write(&format!("stacks/{stack}.json"), plan(&changes.iter().map(String::as_str).collect::<Vec<_>>()));
        }
    };
    let mut job = Job::new(&[]);
    write(&job, 3, "1");
    job.input("plan", "stacks/*.json").run().exits(0);
    let parts = job.github.bodies().len() - 1;
    assert!(parts > 1, "{parts}");
    // The record of the commit before stays, and older ones go.
    for _ in 0..2 {
        assert_eq!(job.on(&job.push(&[])).exits(0).report["since"]["same"], 1_200);
        assert_eq!(job.github.bodies().len() - 1, 2 * parts);
    }
    let merged = job.merge_for_apply();
    job.repo.write("stacks/2.json", plan(&["update app.n2_1 to=1"]));
    job.on(&merged).exits(0);
    write(&job, 1, "2");
    assert_eq!(job.on(&merged).exits(1).report["since"]["different"], 400);

    job.github.state().comments.retain(|comment| !comment["body"].as_str().unwrap().contains("(part 2)"));
    job.input("plan", "stacks/2.json").on(&merged).exits(1).logs("whole record of plans for its last commit");
}

#[test]
fn a_second_plan_of_one_commit_marks_what_it_has_gained() {
    let job = Job::new(&["create app.x"]);
    job.run().exits(0);
    assert_eq!(job.run().report["since"], Value::Null);
    job.plans(&["create app.x", "delete app.y"]);
    for _ in 0..2 {
        let report = job.run().report;
        assert_eq!((&report["since"]["new"], &report["plans"][0]["resources"][1]["since"]), (&json!(1), &json!("new")));
    }
}

#[test]
fn a_plan_that_fails_in_a_second_run_keeps_its_review() {
    let mut job = Job::new(&["create app.x"]);
    job.repo.write("dev.json", plan(&["create app.y"]));
    job.input("plan", "prod=plan.json\ndev=dev.json").run().exits(0);
    job.repo.write("dev.json", "{");
    job.run().exits(1);
    job.repo.write("dev.json", plan(&["create app.y"]));
    let merged = job.merge_for_apply();
    job.on(&merged).exits(0);
}

#[test]
fn first_runs_that_race_leave_one_comment_or_two_that_count_as_one() {
    for (can_delete, comments) in [(true, 1), (false, 2)] {
        let mut job = Job::new(&["create app.x"]);
        job.github.fail("POST /repos", 1, Fault::Twin);
        job.github.fail("DELETE", usize::from(!can_delete), Fault::Status(422, "no"));
        job.run().exits(0);
        assert_eq!(job.github.bodies().len(), comments);
        let merged = job.merge_for_apply();
        job.on(&merged).exits(0);
    }
}

#[test]
fn a_run_from_before_the_pull_request_was_retargeted_fails_and_records_nothing() {
    let job = Job::new(&["create app.x"]);
    let for_main = job.event("opened");
    job.github.state().target = "release".into();
    job.run().exits(0);
    let comment = job.github.comment();
    job.plans(&["create app.y"]).on(&for_main).exits(2).logs("was to be merged into `main`");
    assert_eq!(job.github.comment(), comment);
}

#[test]
fn changes_that_no_comment_shows_fail_the_step_unless_the_token_may_not_write() {
    for (request, fault, code) in [
        ("POST /repos", Fault::Status(422, "Validation Failed"), 2),
        ("POST /repos", Fault::Status(403, "Unable to create comment because issue is locked."), 2),
        ("/comments?", Fault::Status(400, "Bad Request"), 2),
        ("POST /repos", Fault::Status(403, "Resource not accessible by integration"), 0),
    ] {
        let job = Job::new(&["create app.x"]);
        job.github.fail(request, 99, fault);
        assert!(job.run().exits(code).summary.contains("app.x"));
        job.plans(&[]).run().exits(0);
    }
}
