//! The steps of the reusable workflows, job by job, with the scripted engine and the artifacts passed on as GitHub does.
#![cfg(unix)]

use std::fs;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Event, Job};
use crate::repo::{Repo, Run};
use crate::run::{ENGINE, Site, signal, stack_code, wait_for};

/// A repository that calls the workflows.
struct Caller {
    job: Job,
    site: Site,
    inputs: Value,
}

/// One call of a workflow.
struct Called<'a> {
    caller: &'a Caller,
    workflow: &'static str,
    event: Event,
    artifacts: Repo,
    waves: Vec<Vec<Value>>,
    results: Vec<&'static str>,
}

impl Caller {
    /// The pull request adds a stack in each folder.
    fn new(folders: &[&str], config: &str) -> Self {
        let (mut job, site) = (Job::new(&[]), Site::new());
        job.env.retain(|name, _| name != "INPUT_PLAN");
        job.env.extend(site.env.clone());
        job.repo.write(".tfcheck.yml", config);
        for path in folders.iter().map(|folder| format!("{folder}/main.tf")) {
            job.repo.write(&path, stack_code(&["size=1"]));
            job.github.state().files.push(json!({"filename": path, "status": "added"}));
        }
        Self { job, site, inputs: json!({"directory": ".", "engine": "terraform", "max-jobs": 50}) }
    }

    /// Runs the job `list`.
    fn call(&self, workflow: &'static str, event: &Event) -> Called<'_> {
        let (event, artifacts) = (event.clone(), Repo::new());
        let mut called = Called { caller: self, workflow, event, artifacts, waves: Vec::new(), results: Vec::new() };
        let (_, outputs) = called.job(&["list"]);
        let matrices = outputs.lines().filter(|line| line.starts_with("wave-"));
        called.waves = matrices.map(|line| serde_json::from_str(line.split_once('=').unwrap().1).unwrap()).collect();
        called
    }

    fn plan(&self) -> Run {
        self.call("plan", &self.job.event("opened")).finish()
    }

    fn comment(&self) -> String {
        self.job.github.bodies().pop().unwrap()
    }

    fn is_applied(&self, folder: &str) -> bool {
        self.job.repo.path().join(folder).join("terraform.tfstate").exists()
    }
}

impl Called<'_> {
    /// A step on a runner whose temporary folder is `temp`.
    fn step(&self, temp: &Repo, args: &[&str]) -> Command {
        let (job, file) = (&self.caller.job, |name| temp.path().join(name));
        let mut command = job.repo.command(&[&["workflow", self.workflow], args].concat());
        command.envs(&job.env).env("GITHUB_EVENT_NAME", self.event.0).env("GITHUB_EVENT_PATH", file("event.json"));
        command
            .env("GITHUB_OUTPUT", file("output"))
            .env("GITHUB_WORKSPACE", job.repo.path())
            .env("RUNNER_TEMP", temp.path());
        command
            .env("INPUT_WORKFLOW", self.caller.inputs.to_string())
            .env("INPUT_RESULTS", json!(self.results).to_string());
        command
    }

    /// A new runner, with the artifacts so far.
    fn runner(&self) -> Repo {
        let temp = Repo::new();
        temp.write("event.json", self.event.1.to_string()).write("output", "");
        for file in fs::read_dir(self.artifacts.path()).unwrap().flatten() {
            temp.write(&format!("tfcheck/in/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
        temp
    }

    fn upload(&self, temp: &Repo) {
        for file in fs::read_dir(temp.path().join("tfcheck/out")).unwrap().flatten() {
            fs::copy(file.path(), self.artifacts.path().join(file.file_name())).unwrap();
        }
    }

    /// Runs a job, and gives its outputs too.
    fn job(&mut self, args: &[&str]) -> (Run, String) {
        let temp = self.runner();
        let run = Run::from(self.step(&temp, args).output().unwrap());
        self.upload(&temp);
        self.results.push(if run.code == 0 { "success" } else { "failure" });
        (run, fs::read_to_string(temp.path().join("output")).unwrap())
    }

    /// Runs each batch, and then the last job.
    fn finish(&mut self) -> Run {
        for entry in self.waves.concat() {
            self.job(&["run", &entry["id"].to_string()]);
        }
        self.job(&["report"]).0
    }

    /// For each wave that has jobs, these keys of each.
    fn shape(&self, keys: &[&str]) -> Vec<Vec<String>> {
        let entry = |entry: &Value| keys.iter().map(|key| entry[key].as_str().unwrap()).collect::<Vec<_>>().join("|");
        self.waves.iter().filter(|wave| !wave.is_empty()).map(|wave| wave.iter().map(entry).collect()).collect()
    }
}

const CHAIN: &str = "stacks: [{paths: [app], after: [db]}, {paths: [db], after: [network]}, {paths: [db, app], github-environment: prod}]";

#[test]
fn one_review_is_applied_in_waves_and_a_failure_holds_up_only_what_comes_after() {
    let odd = "it's $(odd) = #1";
    let caller = Caller::new(&["network", "db", "app", odd], CHAIN);
    let mut plan = caller.call("plan", &caller.job.event("opened"));
    assert_eq!(plan.shape(&["title", "environment"]), [["network and 2 more|", &format!("{odd}|")]]);
    assert_eq!(plan.finish().code, 0);
    assert!(
        caller.comment().starts_with("<!-- tfcheck:Terraform -->") && caller.comment().contains("4 changes to review"),
        "{}",
        caller.comment()
    );

    let merged = caller.job.merge();
    caller.job.repo.write("network/on-apply", "fail 'Quota exceeded'");
    let mut apply = caller.call("apply", &merged);
    assert_eq!(
        apply.shape(&["title", "environment"]),
        [vec!["network|", &format!("{odd}|")], vec!["db and 1 more|prod"]]
    );
    assert_eq!(apply.finish().code, 1);
    assert!(
        caller.comment().contains("**`db` was not applied**, because it comes after `network`"),
        "{}",
        caller.comment()
    );
    assert!(caller.is_applied(odd) && !caller.is_applied("db"));

    caller.job.repo.write("network/on-apply", "");
    assert_eq!(caller.call("apply", &merged).finish().code, 0);
    assert!(
        caller.comment().contains("applied in 3 stacks; no resource changed in 1") && caller.is_applied("app"),
        "{}",
        caller.comment()
    );
    assert_eq!(caller.job.github.bodies().len(), 2);
}

#[test]
fn an_apply_needs_the_review_and_the_label() {
    let mut caller = Caller::new(&["db"], "protect: [thing.data]");
    caller.job.repo.write("db/terraform.tfstate", "data=1\n");
    assert_eq!(caller.plan().code, 1);
    assert_eq!(caller.call("plan", &caller.job.label()).finish().code, 0);
    let merged = caller.job.merge();
    caller.job.repo.write("db/main.tf", stack_code(&["size=2"]));
    assert_eq!(caller.call("apply", &merged).finish().code, 1);
    assert!(
        caller.comment().contains("its plan is not the one that was reviewed") && caller.site.calls("apply").is_empty()
    );
    caller.inputs["reviewed"] = "warn".into();
    assert_eq!(caller.call("apply", &merged).finish().code, 0);
    assert_eq!(caller.site.calls("apply").len(), 1);
}

#[test]
fn a_late_apply_stops_at_a_later_commit_that_reaches_the_stack_even_without_a_review() {
    let mut caller = Caller::new(&["app"], "stacks: [{var-files: ['{top}/shared.tfvars']}]");
    caller.job.repo.write("shared.tfvars", "");
    caller.inputs["reviewed"] = "warn".into();
    caller.plan();
    let merged = caller.job.merge();
    caller.job.github.state().branch.push("direct".into());
    for (file, is_applied) in [("shared.tfvars", false), ("README.md", true)] {
        caller.job.github.state().files = vec![json!({"filename": "app/main.tf", "status": "added"})];
        let mut apply = caller.call("apply", &merged);
        caller.job.github.state().files = vec![json!({"filename": file, "status": "added"})];
        assert_eq!(
            (apply.finish().code == 0, caller.is_applied("app")),
            (is_applied, is_applied),
            "{}",
            caller.comment()
        );
    }
}

#[test]
fn an_apply_outlives_the_step_that_the_runner_kills() {
    let caller = Caller::new(&["app"], "");
    let slow = "touch $CALLS.begun; until [ \"$interrupted\" ]; do sleep 0.02; done; touch $CALLS.heard; await go";
    caller.job.repo.write("app/on-apply", slow).write("app/main.tf", stack_code(&["first=1", "second=1"]));
    caller.plan();
    let mut apply = caller.call("apply", &caller.job.merge());
    let temp = apply.runner();
    let mut step = apply.step(&temp, &["run", "0"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_for(&caller.site.file("calls.begun"));
    signal(&step, Signal::SIGINT);
    wait_for(&caller.site.file("calls.heard"));
    signal(&step, Signal::SIGTERM);
    step.kill().and_then(|()| step.wait()).unwrap();
    let mut waiting = apply.step(&temp, &["wait"]).spawn().unwrap();
    caller.site.outside.write("calls.go", "");
    assert!(waiting.wait().unwrap().success());
    apply.upload(&temp);
    assert_eq!(apply.job(&["report"]).0.code, 1);
    assert!(
        caller.comment().contains("The engine was cancelled") && caller.comment().contains("`thing.first`: created")
    );
    assert!(!caller.job.repo.path().join("app/terraform.tfstate.lock").exists());
}

#[test]
fn drift_keeps_an_issue_until_every_plan_is_whole_and_empty() {
    let caller = Caller::new(&["app"], "");
    let night = || caller.call("drift", &Event("schedule", json!({}))).finish().code;
    let issue = || caller.job.github.state().issues[0]["state"].clone();
    assert_eq!((night(), issue()), (0, "open".into()));
    caller
        .job
        .repo
        .write("app/terraform.tfstate", "size=1\n")
        .write("app/on-plan", "echo 'No changes.'; kill -KILL $$");
    assert_eq!((night(), issue()), (1, "open".into()));
    caller.job.repo.write("app/on-plan", "");
    assert_eq!((night(), issue()), (0, "closed".into()));
}

#[test]
fn whatever_fails_before_the_engine_fails_the_check_and_is_in_the_comment() {
    let mut caller = Caller::new(&["app"], "");
    let fails_with = |caller: &Caller, run: Run, words: &str| {
        assert!(run.code > 0 && caller.comment().contains(words), "{}", caller.comment());
    };
    let lost = caller.call("plan", &caller.job.event("opened")).job(&["report"]).0;
    fails_with(&caller, lost, "the plan is missing");
    let mut failed_later = caller.call("plan", &caller.job.event("opened"));
    failed_later.results.push("failure");
    assert_eq!(failed_later.finish().code, 1);
    caller.job.set("TFCHECK_SECRETS", "TF_VAR_pw=");
    fails_with(&caller, caller.plan(), "of the secret variables is empty");
    caller.inputs["engine"] = "pulumi".into();
    fails_with(&caller, caller.plan(), "must be terraform or opentofu");

    let caller = Caller::new(&[], "");
    caller.job.repo.write("app/main.tf", stack_code(&[]));
    assert_eq!((caller.plan().code, caller.site.calls("init").len()), (0, 0));
}

#[test]
fn the_inputs_reach_the_engine_and_pin_files_choose_its_version() {
    let mut caller = Caller::new(&["new", "old"], "");
    let repo = &caller.job.repo;
    repo.write(".tool-versions", "terraform 1.10.5\nopentofu 1.9.1").write("old/.terraform-version", "v1.5.7\r\n");
    repo.write("old/.terraform.lock.hcl", "")
        .write("old/on-plan", "echo \"old with $TF_CLI_ARGS_init, $TF_CLI_ARGS_plan\" >>$CALLS");
    let jobs = |caller: &Caller| {
        caller.call("plan", &caller.job.event("opened")).shape(&["title", "engine", "version"]).concat()
    };
    assert_eq!(jobs(&caller), ["new|terraform|1.10.5", "old|terraform|1.5.7"]);
    assert_eq!(
        caller.call("plan", &caller.job.event("opened")).waves[0].iter().filter(|job| job["cache"] != "").count(),
        1
    );
    caller.inputs = json!({"engine": "OpenTofu", "max-jobs": 1});
    assert_eq!(jobs(&caller), ["new and 1 more|opentofu|1.9.1"]);

    caller.inputs =
        json!({"engine-version": "1.9.8", "workspace": "prod", "init-args": "-upgrade", "plan-args": "-var=a=1"});
    assert_eq!(jobs(&caller), ["new/prod|terraform|1.9.8", "old/prod|terraform|1.9.8"]);
    assert_eq!(caller.plan().code, 0);
    assert_eq!(caller.site.calls("with"), ["old with -upgrade, -var=a=1"]);
    assert!(caller.comment().starts_with("<!-- tfcheck:Terraform  prod -->"), "{}", caller.comment());
    assert_eq!(caller.call("apply", &caller.job.merge()).finish().code, 0);
    assert!(caller.is_applied("old/terraform.tfstate.d/prod"));
}

#[test]
fn a_chain_through_more_environments_than_there_are_waves_is_refused() {
    let links = (2..=5).map(|number| format!("{{paths: [s{number}], after: [s{}]}}", number - 1));
    let config = format!("stacks: [{{github-environment: '{{name}}'}}, {}]", links.collect::<Vec<_>>().join(", "));
    let caller = Caller::new(&["s1", "s2", "s3", "s4", "s5"], &config);
    assert_eq!(caller.call("apply", &caller.job.merge()).finish().code, 2);
    assert!(caller.comment().contains("the workflow has only 4 waves"), "{}", caller.comment());
}

#[test]
fn the_pinned_terragrunt_is_installed_if_it_has_its_checksum() {
    let mut caller = Caller::new(&["unit"], "");
    caller.job.repo.write("unit/terragrunt.hcl", "").write(".terragrunt-version", "1.0.6");
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    // The machine's own Terragrunt must not be found.
    let path = format!("{}:/usr/bin:/bin", caller.site.file("bin").display());
    caller.job.set("TFCHECK_TERRAGRUNT_RELEASES", &format!("http://{}", server.server_addr())).set("PATH", &path);
    std::thread::spawn(move || {
        let program = format!("#!/bin/sh\nexec '{ENGINE}' \"$@\"\n");
        let sum: String = Sha256::digest(&program).iter().map(|byte| format!("{byte:02x}")).collect();
        let names = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"];
        let sums: String = names.map(|name| format!("{sum}  terragrunt_{name}\n")).concat();
        for request in server.incoming_requests() {
            let body = match request.url() {
                url if url.ends_with("/SHA256SUMS") => &sums,
                url if url.starts_with("/download/v1.0.6/") => &program,
                _ => "another program",
            };
            request.respond(tiny_http::Response::from_string(body)).unwrap();
        }
    });
    assert_eq!(caller.plan().code, 0, "{}", caller.comment());
    caller.job.repo.write(".terragrunt-version", "latest");
    assert!(caller.plan().code == 1 && caller.comment().contains("does not have the checksum"));
}

#[test]
#[ignore = "needs a real engine"]
fn a_reader_is_previewed_in_its_upstreams_job_and_applied_in_a_later_wave() {
    let mut caller = Caller::new(&["net"], "stacks: [{paths: [app, idle], github-environment: prod}]");
    caller.site = crate::run::real::real_site();
    caller.job.env.extend(caller.site.env.clone());
    let write = |folder: &str, code: &str| {
        caller.job.repo.write(&format!("{folder}/main.tf"), stack_code(&[]) + code);
    };
    let read = crate::downstream::remote_state("net", "net", "");
    let uses = "resource \"terraform_data\" \"app\" { input = data.terraform_remote_state.net.outputs.id }";
    write("net", "resource \"terraform_data\" \"vpc\" {}\noutput \"id\" { value = terraform_data.vpc.id }");
    write("app", &format!("{read}{uses}"));
    write("idle", &read);

    let mut plan = caller.call("plan", &caller.job.event("opened"));
    assert_eq!(plan.shape(&["title"]), [["net and 2 more"]]);
    assert_eq!(plan.finish().code, 0);
    let comment = caller.comment();
    assert!(comment.contains("`app` is planned against the new outputs of `net`"), "{comment}");

    let mut apply = caller.call("apply", &caller.job.merge());
    assert_eq!(apply.shape(&["title", "environment"]), [["net|"], ["app|prod"]]);
    assert_eq!(apply.finish().code, 0);
    assert!(caller.is_applied("app") && !caller.is_applied("idle"));
    assert!(caller.job.github.bodies().iter().all(|body| !body.contains("Plan it")));
}
