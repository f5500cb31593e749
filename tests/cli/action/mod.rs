//! `tfcheck action`, run as GitHub's runner would, against a stand-in for the API.

mod approval;
mod base;
mod comment;
mod faults;
mod github;
mod inputs;
mod issue;
mod manifest;
mod merged;
mod merges;
mod namesakes;
mod questions;
mod record;
mod runner;
mod stored;
mod workflow;

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use self::github::{BASE, GitHub, TOKEN};
use crate::repo::{Repo, Run};

/// A repository with a pull request, and the step that checks it.
struct Job {
    repo: Repo,
    temp: Repo,
    github: GitHub,
    env: BTreeMap<String, String>,
}

#[derive(Clone)]
struct Event(&'static str, Value);

struct Step {
    code: i32,
    /// Standard output, then standard error.
    log: String,
    outputs: BTreeMap<String, String>,
    summary: String,
    report: Value,
}

/// A JSON plan. Each change is `ACTION ADDRESS`, which may be followed by ` id=ID` or ` to=VALUE`.
fn plan(changes: &[&str]) -> String {
    let change = |change: &&str| {
        let (action, address) = change.split_once(' ').unwrap();
        let (address, id) = address.split_once(" id=").map_or((address, None), |(address, id)| (address, Some(id)));
        let (address, value) = address.split_once(" to=").unwrap_or((address, "delete"));
        let (type_name, name) = address.split_once('.').unwrap();
        let side =
            |absent_on, word| (action != absent_on).then(|| json!({"id": id, "input": format!("{word} {name}")}));
        let change = json!({"actions": Vec::from_iter(action.split(',')), "before": side("create", "create"), "after": side("delete", value),
            "after_unknown": {}, "before_sensitive": {}, "after_sensitive": {}});
        json!({"address": address, "mode": "managed", "type": type_name, "name": name, "change": change})
    };
    json!({"format_version": "1.2", "terraform_version": "1.9.8", "planned_values": {"root_module": {}},
        "resource_changes": changes.iter().map(change).collect::<Value>(), "configuration": {}, "errored": false})
    .to_string()
}

impl Job {
    fn new(changes: &[&str]) -> Self {
        let mut job = Self { repo: Repo::new(), temp: Repo::new(), github: GitHub::start(), env: BTreeMap::new() };
        job.plans(changes).repo.write(".tfcheck.yml", "protect: [db.*]\n");
        let api = format!("http://{}", job.github.address());
        job.set("GITHUB_API_URL", &api).set("GITHUB_GRAPHQL_URL", &format!("{api}/graphql"));
        job.set("GITHUB_SERVER_URL", "https://github.test").set("GITHUB_REPOSITORY", "org/infra");
        job.set("GITHUB_WORKFLOW", "Terraform").set("GITHUB_JOB", "check").set("GITHUB_RUN_ID", "42");
        job.input("token", TOKEN).input("plan", "prod=plan.json");
        job
    }

    fn plans(&self, changes: &[&str]) -> &Self {
        self.repo.write("plan.json", plan(changes));
        self
    }

    fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    fn input(&mut self, name: &str, value: &str) -> &mut Self {
        self.set(&format!("INPUT_{}", name.to_uppercase()), value)
    }

    fn event(&self, action: &str) -> Event {
        let mut state = self.github.state();
        state.clock += 1;
        Event("pull_request", json!({"action": action, "pull_request": state.pull()}))
    }

    fn push(&self, changes: &[&str]) -> Event {
        self.plans(changes).github.state().head.push('+');
        self.event("synchronize")
    }

    fn label_as(&self, actor: &str) -> Event {
        self.github.state().label_as(actor);
        self.event("labeled")
    }

    fn label(&self) -> Event {
        self.label_as("ben")
    }

    /// Merges the pull request, and gives the push that this makes.
    fn merge(&self) -> Event {
        let mut state = self.github.state();
        let before = state.branch.last().cloned().unwrap_or_else(|| BASE.to_owned());
        let after = format!("merged{}", "-next".repeat(state.branch.len()));
        state.merged_as = Some(after.clone());
        state.branch.push(after.clone());
        Event("push", json!({"before": before, "after": after}))
    }

    /// Has the pull request change a file.
    fn edits(&self, path: &str, before: &str, after: &str) {
        self.repo.write(path, after);
        let mut state = self.github.state();
        state.files.push(json!({"filename": path, "status": "modified"}));
        state.base_files.insert(path.to_owned(), before.to_owned());
    }

    fn run(&self) -> Step {
        self.on(&self.event("opened"))
    }

    fn on(&self, Event(name, payload): &Event) -> Step {
        self.temp.write("event.json", payload.to_string()).write("output", "").write("summary", "");
        let file = |name| self.temp.path().join(name);
        let mut command = self.repo.command(&["action"]);
        command.envs(&self.env).env("GITHUB_EVENT_NAME", name).env("GITHUB_EVENT_PATH", file("event.json"));
        command.env("GITHUB_OUTPUT", file("output")).env("GITHUB_STEP_SUMMARY", file("summary"));
        command.env("GITHUB_WORKSPACE", self.repo.path()).env("RUNNER_TEMP", self.temp.path());
        let run = Run::from(command.output().unwrap());

        let [outputs, summary] = ["output", "summary"].map(|name| fs::read_to_string(file(name)).unwrap());
        let pairs = outputs.lines().map(|line| line.split_once('=').unwrap());
        let outputs: BTreeMap<String, String> = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        let report = fs::read_to_string(self.repo.path().join(&outputs["report"])).unwrap_or_default();
        let log = run.stdout + &run.stderr;
        for text in [&log, &summary, &report].into_iter().chain(&self.github.bodies()) {
            assert!(!text.contains(TOKEN), "the token is in {text}");
        }
        Step { code: run.code, log, outputs, summary, report: serde_json::from_str(&report).unwrap_or_default() }
    }
}

impl Step {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.log);
        self
    }

    #[track_caller]
    fn logs(self, text: &str) -> Self {
        assert!(self.log.contains(text), "{}", self.log);
        self
    }
}
