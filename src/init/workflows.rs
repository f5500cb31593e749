//! The three short workflows that call the reusable ones.

use std::fs;
use std::path::Path;

use super::repository::Repository;
use super::tools::{Cloud, Tools};
use super::yaml::quoted_in_workflow;
use crate::basics::file::relative;
use crate::basics::version::Engine;

/// The repository that holds the reusable workflows.
pub const SOURCE: &str = "org/tfcheck";
const FOLDER: &str = ".github/workflows";

/// A workflow of the repository that is set up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Plan,
    Apply,
    Drift,
}

impl Caller {
    pub const ALL: [Self; 3] = [Self::Plan, Self::Apply, Self::Drift];

    /// The name of its file, of its job, and of the workflow that it calls.
    fn id(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Apply => "apply",
            Self::Drift => "drift",
        }
    }

    pub fn path(self) -> String {
        format!("{FOLDER}/{}.yml", self.id())
    }

    /// The path of a workflow that makes this call already, under whatever name. A second would apply everything twice.
    pub fn existing(self, top: &Path) -> Option<String> {
        let call = format!("tfcheck/{}@", self.path());
        let paths = top.join(FOLDER).read_dir().ok()?.flatten().map(|entry| entry.path());
        let workflows = paths.filter(|path| path.extension().is_some_and(|it| it == "yml" || it == "yaml"));
        let calling = workflows.filter(|path| fs::read_to_string(path).is_ok_and(|text| text.contains(&call)));
        calling.min().map(|path| relative(&path, top))
    }

    /// `directory` holds the stacks, and starts at the top of the repository.
    pub fn text(self, repository: &Repository, directory: &str, tools: &Tools) -> String {
        let (name, events, writes) = match self {
            Self::Plan => {
                let types = "opened, synchronize, reopened, edited, labeled, unlabeled";
                ("Plan", format!("pull_request:\n    types: [{types}]\n  merge_group:"), "pull-requests")
            }
            Self::Apply => {
                let branch = quoted_in_workflow(&repository.branch.replace('+', "\\+").replace('!', "\\!"));
                ("Apply", format!("push:\n    branches: [{branch}]\n  workflow_dispatch:"), "pull-requests")
            }
            Self::Drift => {
                ("Drift", "schedule:\n    - cron: \"17 4 * * *\"\n  workflow_dispatch:".to_owned(), "issues")
            }
        };
        let inputs: String = self.inputs(directory, tools).iter().map(|line| format!("      {line}\n")).collect();
        let with = if inputs.is_empty() { "" } else { "    with:\n" };
        format!(
            "name: {name}\non:\n  {events}\npermissions: {{contents: read, {writes}: write, id-token: write}}\n\
             jobs:\n  {}:\n    uses: {SOURCE}/{}@v{}\n{with}{inputs}",
            self.id(),
            self.path(),
            env!("CARGO_PKG_VERSION_MAJOR"),
        )
    }

    fn inputs(self, directory: &str, tools: &Tools) -> Vec<String> {
        let mut lines = Vec::new();
        if directory != "." {
            // An input's blanks are trimmed.
            let directory =
                if directory.trim() == directory { directory.to_owned() } else { format!("./{directory}/") };
            lines.push(format!("directory: {}", quoted_in_workflow(&directory)));
        }
        lines.extend((tools.engine != Engine::Terraform).then(|| format!("engine: {}", tools.engine.id())));
        lines.extend(tools.version.iter().map(|version| format!("engine-version: {}", quoted_in_workflow(version))));
        for cloud in &tools.clouds {
            lines.extend(self.variables(*cloud).iter().map(|(key, name)| format!("{key}: ${{{{ vars.{name} }}}}")));
        }
        lines.extend(tools.aws_region.iter().map(|region| format!("aws-region: {region}")));
        lines
    }

    /// The inputs that sign in to a cloud, each with the repository variable that holds its value.
    pub fn variables(self, cloud: Cloud) -> Vec<(&'static str, String)> {
        let name = |key: &str| key.to_uppercase().replace('-', "_");
        let phase = if self == Self::Apply { "APPLY" } else { "PLAN" };
        let identity = (cloud.identity_key(), format!("{}_{phase}", name(cloud.identity_key())));
        [identity].into_iter().chain(cloud.other_keys().iter().map(|key| (*key, name(key)))).collect()
    }
}
