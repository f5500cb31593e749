//! `tfcheck run`, with the scripted engine in `engine.sh`. `real.rs` has the tests that need real ones.
#![cfg(unix)]

mod apply;
mod plan;
pub mod real;
mod real_preview;
mod sign_in;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::repo::{Repo, Run};

pub const ENGINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/run/engine.sh");

/// A repository of stacks, and a folder beside it for all that must stay out of it.
pub struct Site {
    pub repo: Repo,
    pub outside: Repo,
    pub env: BTreeMap<String, String>,
}

/// The code of a stack that wants these `NAME=VALUE` resources of the scripted engine.
pub fn stack_code(wanted: &[&str]) -> String {
    let lines: String = wanted.iter().map(|line| format!("# {line}\n")).collect();
    format!("terraform {{\n  required_version = \">= 1.0\"\n  backend \"local\" {{}}\n}}\n{lines}")
}

impl Site {
    /// The scripted engine is the `terraform` on its `PATH`.
    pub fn new() -> Self {
        let mut site = Self { repo: Repo::new(), outside: Repo::new(), env: BTreeMap::new() };
        site.outside.write("calls", "").write("bin/.keep", "");
        fs::create_dir(site.file("tmp")).unwrap();
        std::os::unix::fs::symlink(ENGINE, site.file("bin/terraform")).unwrap();
        let path = format!("{}:{}", site.file("bin").display(), std::env::var("PATH").unwrap());
        let [calls, tmp] = ["calls", "tmp"].map(|name| site.file(name).display().to_string());
        site.set("PATH", &path).set("CALLS", &calls).set("TMPDIR", &tmp);
        site
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.outside.path().join(name)
    }

    pub fn stack(&self, folder: &str, wanted: &[&str]) -> &Self {
        self.repo.write(&format!("{folder}/main.tf"), stack_code(wanted));
        self
    }

    /// Has the engine run `script` in the middle of a command, such as `app/on-plan`.
    pub fn hook(&self, path: &str, script: &str) -> &Self {
        self.repo.write(path, script);
        self
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command(&[&["run"], args].concat());
        command.envs(&self.env);
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        self.command(args).output().unwrap().into()
    }

    /// Plans every stack, and keeps the report as the review.
    fn review(&self) -> Value {
        let run = self.run(&["plan", "--all", "--format", "json"]);
        self.outside.write("reviewed.json", &run.stdout);
        report_of(&run)
    }

    fn apply_command(&self, more: &[&str]) -> Command {
        let reviewed = self.file("reviewed.json");
        let all = (!more.contains(&"--stack")).then_some("--all");
        let mut command = self.command(&["apply", "--reviewed", reviewed.to_str().unwrap()]);
        command.args(all).args(more).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn apply(&self, more: &[&str]) -> Run {
        self.apply_command(more).output().unwrap().into()
    }

    /// Each stack's name and the status of its apply.
    fn applied(&self, more: &[&str]) -> Vec<String> {
        statuses(&report_of(&self.apply(&[more, &["--format", "json"]].concat())), "applies")
    }

    pub fn state(&self, folder: &str) -> String {
        fs::read_to_string(self.repo.path().join(folder).join("terraform.tfstate")).unwrap_or_default()
    }

    /// The engine's calls of one command so far, each as its folder and arguments.
    pub fn calls(&self, command: &str) -> Vec<String> {
        let calls = fs::read_to_string(self.file("calls")).unwrap();
        calls.lines().filter(|line| line.split(' ').nth(1) == Some(command)).map(str::to_owned).collect()
    }

    /// Every path in the checkout, with its content.
    fn checkout(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = ignore::WalkBuilder::new(self.repo.path()).standard_filters(false).build().flatten();
        paths.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap_or_default())).collect()
    }
}

fn report_of(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("no report: {}", run.stderr))
}

fn statuses(report: &Value, list: &str) -> Vec<String> {
    let status = |item: &Value| format!("{} {}", item["name"].as_str().unwrap(), item["status"].as_str().unwrap());
    report[list].as_array().unwrap().iter().map(status).collect()
}

/// Waits for something that another process is about to do.
pub fn wait_for(path: &Path) {
    let start = Instant::now();
    while !path.exists() {
        assert!(start.elapsed() < Duration::from_secs(120), "{} never came", path.display());
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Signals that one process, as a runner does.
pub fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}
