//! `tfcheck run apply`.

use nix::sys::signal::Signal;

use super::{Site, report_of, signal, statuses, wait_for};
use crate::repo::Run;

/// `app` comes after `db`, which comes after `network`. `dns` stands alone.
fn chain() -> Site {
    let site = Site::new();
    site.stack("network", &["cidr=8"]).stack("db", &["size=1"]).stack("app", &["image=1"]).stack("dns", &["zone=1"]);
    site.repo.write(".tfcheck.yml", "stacks: [{paths: [app], after: [db]}, {paths: [db], after: [network]}]");
    site
}

#[test]
fn each_stack_is_planned_after_those_before_it_are_applied() {
    let site = chain();
    site.review();
    site.hook("db/on-plan", "[ -s ../network/terraform.tfstate ] || fail 'Too early'");
    site.hook("app/on-plan", "[ -s ../db/terraform.tfstate ] || fail 'Too early'");
    let mut expected = site.checkout();
    assert_eq!(site.applied(&[]), ["network applied", "db applied", "app applied", "dns applied"]);
    for (folder, state) in [("network", "cidr=8\n"), ("db", "size=1\n"), ("app", "image=1\n"), ("dns", "zone=1\n")] {
        expected.insert(site.repo.path().join(folder).join("terraform.tfstate"), state.into());
    }
    assert_eq!(site.checkout(), expected);
    // The second time, there is nothing to apply.
    assert_eq!((site.apply(&[]).code, site.calls("apply").len()), (0, 4));
}

#[test]
fn a_failure_stops_only_the_stacks_after_it() {
    let site = chain();
    site.review();
    site.hook("db/on-apply", "fail 'Quota exceeded'");
    let run = site.apply(&["--format", "markdown"]);
    insta::assert_snapshot!("failed_apply_comment", run.stdout);
    assert!(run.code == 1 && site.state("app").is_empty());
    site.hook("db/on-apply", "");
    assert_eq!((site.apply(&[]).code, site.state("app")), (0, "image=1\n".into()));
}

#[test]
fn a_plan_that_differs_is_not_applied_whatever_fail_on_says() {
    let site = chain();
    site.stack("db", &["cidr=@../network"]).review();
    assert_eq!(
        site.applied(&["--fail-on", "never"]),
        ["network applied", "db not_applied", "app not_applied", "dns applied"]
    );
    assert!(site.state("db").is_empty());
    let comment = site.apply(&["--format", "markdown"]).stdout;
    assert!(
        comment.contains("**`db` was not applied**, because its plan is not the one that was reviewed."),
        "{comment}"
    );
}

#[test]
fn a_protected_object_is_destroyed_only_with_approval() {
    let site = Site::new();
    site.stack("db", &[]).repo.write("db/terraform.tfstate", "data=1\n").write(".tfcheck.yml", "protect: [thing.data]");
    site.review();
    assert_eq!(site.applied(&[]), ["db not_applied"]);
    assert_eq!(site.applied(&["--allow-destroy"]), ["db applied"]);
}

#[test]
fn a_preview_that_lacks_its_approval_holds_up_the_stacks_that_it_rests_on() {
    let site = chain();
    let config = std::fs::read_to_string(site.repo.path().join(".tfcheck.yml")).unwrap();
    site.repo.write("app/terraform.tfstate", "data=1\n").write(".tfcheck.yml", config + "\nprotect: [thing.data]");
    // The scripted engine has no outputs, so the review is told what was previewed.
    let mut review = site.review();
    for (reader, source) in [("app", "db"), ("db", "network")] {
        let plan = review["plans"].as_array_mut().unwrap().iter_mut().find(|plan| plan["name"] == reader).unwrap();
        plan["upstream"] = serde_json::json!([source]);
    }
    site.outside.write("reviewed.json", review.to_string());
    assert_eq!(site.applied(&[]), ["network not_applied", "db not_applied", "app not_applied", "dns applied"]);
    let run = site.apply(&[]);
    assert!(run.code == 1 && run.stdout.contains("reach `app`, whose preview needs an approval"), "{}", run.stdout);
    assert!(site.state("network").is_empty());
    assert_eq!(site.applied(&["--allow-destroy"]), ["network applied", "db applied", "app applied", "dns applied"]);
}

#[test]
fn a_cycle_is_applied_too() {
    let site = Site::new();
    site.stack("a", &["x=1"]).stack("b", &["x=1"]);
    site.repo.write(".tfcheck.yml", "stacks: [{paths: [a], after: [b]}, {paths: [b], after: [a]}]");
    site.review();
    assert_eq!(site.applied(&[]), ["b applied", "a applied"]);
}

#[test]
fn a_cancel_reaches_the_engine_once_and_it_saves_and_unlocks() {
    let site = chain();
    site.stack("network", &["cidr=8", "subnet=1"]).review();
    let slow =
        "touch $CALLS.begun; until [ \"$interrupted\" ]; do sleep 0.02; done; touch $CALLS.heard; await go; sleep 0.2";
    let child =
        site.hook("network/on-apply", slow).apply_command(&["--format", "json", "--jobs", "1"]).spawn().unwrap();
    wait_for(&site.file("calls.begun"));
    signal(&child, Signal::SIGINT);
    wait_for(&site.file("calls.heard"));
    signal(&child, Signal::SIGTERM);
    site.outside.write("calls.go", "");
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(
        statuses(&report_of(&run), "applies"),
        ["network failed", "db not_applied", "app not_applied", "dns not_applied"]
    );
    assert!(run.code == 2 && run.stdout.contains("The engine was cancelled"), "{}", run.stdout);
    assert_eq!(site.state("network"), "cidr=8\n");
    assert!(!site.repo.path().join("network/terraform.tfstate.lock").exists());
    assert_eq!(site.hook("network/on-apply", "").apply(&[]).code, 0);
}

#[test]
fn a_killed_engine_fails_the_apply_and_its_lock_fails_the_next() {
    let site = Site::new();
    site.stack("app", &["image=1"]).hook("app/on-apply", "kill -KILL $$").review();
    let run = site.apply(&[]);
    assert!(run.code == 1 && run.stdout.contains("The state may still be locked"), "{}", run.stdout);
    let run = site.apply(&[]);
    assert!(run.code == 1 && run.stdout.contains("Error acquiring the state lock"), "{}", run.stdout);
    assert!(site.calls("plan").last().unwrap().contains("-lock-timeout=10m"));
}

#[test]
fn a_state_that_was_not_saved_is_pushed_again_or_kept_and_told_of() {
    let site = Site::new();
    let loses = "echo image=1 >errored.tfstate; fail 'Failed to persist state to backend'";
    site.stack("app", &["image=1"]).hook("app/on-apply", loses).review();
    assert!(site.apply(&[]).stdout.contains("The state was saved only at the second try"));
    assert_eq!(site.state("app"), "image=1\n");

    site.stack("app", &["image=2"]).hook("app/on-state", "fail 'Still down'").review();
    assert!(site.apply(&[]).stdout.contains("The only copy is `app/errored.tfstate`"));
    assert!(site.apply(&[]).stdout.contains("a state that an earlier apply could not save"));
    assert_eq!(site.calls("apply").len(), 2);
}

#[test]
fn variables_are_given_to_the_apply_again_if_the_engine_takes_them() {
    let mut site = Site::new();
    site.set("TF_CLI_ARGS_plan", "-var 'token=a b' -parallelism=2").stack("app", &["image=1"]);
    site.repo.write("app/x.tfvars", "").write(".tfcheck.yml", "stacks: [{var-files: [x.tfvars]}]");
    site.review();
    site.hook("app/on-apply", "[ -z \"$var_files\" ] || fail \"Can't set variables when applying a saved plan\"");
    assert_eq!(site.applied(&[]), ["app applied"]);
    let calls = site.calls("apply");
    assert!(calls[0].contains(" -var=token=a b -var-file=") && !calls[1].contains("-var"), "{calls:?}");
}
