//! `tfcheck run plan`.

use std::fs;

use super::{Site, report_of, statuses};
use crate::repo::fixture;

fn errors(site: &Site) -> String {
    let run = site.run(&["plan", "--all"]);
    assert_eq!(run.code, 1, "{}{}", run.stdout, run.stderr);
    run.stdout + &run.stderr
}

#[test]
fn it_plans_each_environment_and_leaves_the_checkout_as_it_was() {
    let site = Site::new();
    site.stack("app", &["size=1"]).stack("dns", &[]).repo.write("dns/.terraform.lock.hcl", "# Ours.\n");
    site.repo.write("app/dev.tfvars", "").write("app/prod.tfvars", "# size=9\n").write(
        ".tfcheck.yml",
        "stacks: [{paths: [app], environments: [dev, prod], workspace: '{env}', var-files: ['{env}.tfvars'], \
         backend-config: ['key={env}']}]",
    );
    let before = site.checkout();
    let run = site.run(&["plan", "--all"]);
    insta::assert_snapshot!("environments", run.stdout);
    assert!(run.code == 0 && run.stderr.contains("[3/3] "), "{}", run.stderr);
    assert_eq!(site.checkout(), before);
    assert_eq!(fs::read_dir(site.file("tmp")).unwrap().count(), 0);
    assert!(site.calls("init").contains(&"app/prod init -input=false -no-color -backend-config=key=prod".to_owned()));
    assert!(site.calls("plan").iter().all(|call| call.contains(" -lock=false")));
}

#[test]
fn it_plans_the_stacks_that_are_asked_for() {
    let site = Site::new();
    site.stack("app", &[]).stack("dns", &[]);
    site.repo.git(&["init", "-q"]).git(&["add", "."]).git(&["commit", "-qm", "first"]);
    let planned =
        |args: &[&str]| statuses(&report_of(&site.run(&[&["plan", "--format", "json"], args].concat())), "plans");
    assert!(planned(&["--base", "HEAD"]).is_empty());
    site.stack("dns", &["zone=1"]);
    assert_eq!(planned(&["--base", "HEAD"]), ["dns changes"]);
    assert_eq!(planned(&["--stack", "./app/"]), ["app no_changes"]);
    for (args, error) in [
        (&["--stack", "ap"][..], "there is no stack named `ap`; did you mean `app`?"),
        (&["--all", "--engine", "terrafrom"], "the engine `terrafrom` is not installed"),
        (&[], "--all"),
    ] {
        let run = site.run(&[&["plan"], args].concat());
        assert!(run.code == 2 && run.stderr.contains(error), "{}", run.stderr);
    }
}

#[test]
fn stacks_are_planned_at_once_up_to_the_number_of_jobs() {
    let site = Site::new();
    site.stack("a", &[]).hook("a/on-plan", "touch $CALLS.a; await b");
    site.stack("b", &[]).hook("b/on-plan", "touch $CALLS.b; await a");
    assert_eq!(site.run(&["plan", "--all", "--jobs", "2"]).code, 0);

    let alone = "mkdir $CALLS.busy || fail 'Two at once'; sleep 0.1; rmdir $CALLS.busy";
    site.hook("a/on-plan", alone).hook("b/on-plan", alone);
    assert_eq!(site.run(&["plan", "--all", "--jobs", "1"]).code, 0);
    // What a set-up command writes is for its own environment alone.
    site.hook("b/on-plan", "")
        .repo
        .write(".tfcheck.yml", "stacks: [{paths: [a], environments: [x, y], setup: 'true'}]");
    assert_eq!(site.run(&["plan", "--all"]).code, 0);
}

#[test]
fn the_exit_status_counts_whatever_the_engine_printed() {
    let site = Site::new();
    let clean = "echo 'No changes. Your infrastructure matches the configuration.'";
    site.stack("exits", &[]).hook("exits/on-plan", &format!("{clean}; exit 3"));
    site.stack("killed", &[]).hook("killed/on-plan", &format!("{clean}; kill -KILL $$"));
    site.stack("shim", &[]).hook("shim/on-init", "echo 'version 1.2.3 is not installed'; exit 1");
    site.stack("unset", &[]).stack("works", &[]);
    site.repo.write(".tfcheck.yml", "stacks: [{paths: [unset], setup: 'echo decrypted; echo no key >&2; exit 7'}]");
    insta::assert_snapshot!("failures", site.run(&["plan", "--all"]).stdout.split("Modules").next().unwrap());
}

#[test]
fn a_remote_run_is_read_from_its_text() {
    let site = Site::new();
    let refuses = "[ -z \"$out\" ] || fail 'Saving a generated plan is currently not supported'";
    let text = fixture("plans/target-terraform-1.15.5/plan.txt");
    site.stack("app", &[]).hook("app/on-plan", &format!("{refuses}; cat '{}'; unlock; exit", text.display()));
    let report = site.review();
    assert_eq!(statuses(&report, "plans"), ["app changes"]);
    assert!(report.to_string().contains("Resource targeting is in effect"));
    assert!(site.apply(&[]).stdout.contains("its backend saves no plan"));
}

#[test]
fn secrets_reach_the_engine_and_no_output() {
    let mut site = Site::new();
    site.set("TFCHECK_SECRETS", "\r\n  VENDOR=violet-otter-lamp\r\n").set("VENDOR_API_TOKEN", "q7Zk2mP9xW4v");
    site.stack("app", &["copy=violet-otter-lamp"]).stack("dns", &[]);
    site.hook("dns/on-plan", "fail Refused \"Got $VENDOR and $VENDOR_API_TOKEN${TFCHECK_SECRETS:-}.\"");
    let shown = errors(&site);
    assert!(shown.contains("Got (sensitive) and (sensitive)."), "{shown}");
    assert!(!shown.contains("violet") && !site.review().to_string().contains("violet"), "{shown}");
}

#[test]
fn a_secret_must_have_a_value_and_a_sensitive_variable() {
    let mut site = Site::new();
    let declare = |site: &Site, declared: &str| {
        let variables = format!(
            r#"variables='"variables": {{"pw": {{"value": "'$TF_VAR_pw'"}}}}, "configuration": {{"root_module": {{"variables": {{"pw": {declared}, "ephemeral": {{}}}}}}}}'"#
        );
        site.stack("app", &["hash=made-of-it"]).hook("app/on-show", &variables);
    };
    site.set("TFCHECK_SECRETS", "TF_VAR_pw=violet-otter\nTF_VAR_ephemeral=brass-kite\nTF_VAR_unused=cedar-moth");
    declare(&site, "{}");
    let shown = errors(&site);
    assert!(shown.contains("Add sensitive = true to pw.") && !shown.contains("made-of-it"), "{shown}");
    declare(&site, r#"{"sensitive": true}"#);
    assert_eq!(site.run(&["plan", "--all"]).code, 0);

    site.set("TFCHECK_SECRETS", "").set("TF_VAR_pw", "");
    assert!(errors(&site).contains("Give TF_VAR_pw a value."));
    for (secrets, error) in [
        ("TF_VAR_pw=", "`TF_VAR_pw`, on line 1, of the secret variables is empty"),
        ("KEY=first\nviolet otter", "line 2 of the secret variables is not NAME=VALUE"),
        ("KEY=first\nviolet=", "line 2 of the secret variables is empty"),
    ] {
        let run = site.set("TFCHECK_SECRETS", secrets).run(&["plan", "--all"]);
        assert!(run.code == 2 && run.stderr.contains(error) && !run.stderr.contains("violet"), "{}", run.stderr);
    }
}

#[test]
fn a_provider_is_downloaded_once_and_never_written_over() {
    // As the real engine does, this one takes a cached package only if the lock file has its checksum, or it is told to.
    let init = r#"
        package=$TF_PLUGIN_CACHE_DIR/example.test/acme/thing/1.0.0/any_arch
        if [ ! -d $package ] || ! { grep -qs h1:GOOD .terraform.lock.hcl || [ "${TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE:-}" ]; }; then
          [ ! -L $package ] || fail 'Text file busy'
          echo "${PWD##*/} download" >>$CALLS; sleep 0.1; mkdir -p $package; echo binary >$package/provider
        fi"#;
    let checksum = "h1:NaaEH2NZNTyhrcMzdXjdGNUWw2tHAEO1XTlUhPZLsQQ=";
    let lock =
        |hash| format!("provider \"example.test/acme/thing\" {{\n  version = \"1.0.0\"\n  hashes = [\"{hash}\"]\n}}\n");
    for (lock, downloads) in [(None, 1), (Some(lock(checksum)), 1), (Some(lock("h1:of-another-platform")), 4)] {
        let site = Site::new();
        for folder in ["a", "b", "c", "d"] {
            site.stack(folder, &[]).hook(&format!("{folder}/on-init"), &init.replace("h1:GOOD", checksum));
            site.hook(
                &format!("{folder}/on-plan"),
                "cat $TF_PLUGIN_CACHE_DIR/*/*/*/*/*/provider >/dev/null || fail Missing",
            );
            site.repo.write(&format!("{folder}/thing.tf"), "resource \"thing_one\" \"a\" {}\n");
            if let Some(lock) = &lock {
                site.repo.write(&format!("{folder}/.terraform.lock.hcl"), lock);
            }
        }
        assert_eq!(statuses(&site.review(), "plans"), ["a no_changes", "b no_changes", "c no_changes", "d no_changes"]);
        assert_eq!(site.calls("download").len(), downloads);
    }
}
