//! The variables that the runner sets, read once. No other file of the action reads the process's environment.

use std::collections::HashMap;
use std::path::PathBuf;

/// The runner's variables. One that is blank is `None`. Most fields are `GITHUB_` and their name in capitals.
#[derive(Clone, Default)]
pub struct Environment {
    pub api_url: Option<String>,
    pub graphql_url: Option<String>,
    pub server_url: Option<String>,
    /// `OWNER/NAME`.
    pub repository: Option<String>,
    pub event_name: Option<String>,
    pub event_path: Option<String>,
    /// The commit of the default checkout. For a pull request, it is the test merge.
    pub sha: Option<String>,
    /// The branch that the run is on, if it is on one.
    pub branch: Option<String>,
    pub workflow: Option<String>,
    workflow_ref: Option<String>,
    pub job: Option<String>,
    pub run_id: Option<String>,
    pub run_attempt: Option<String>,
    pub workspace: Option<String>,
    pub output: Option<String>,
    pub step_summary: Option<String>,
    pub runner_temp: Option<String>,
    pub runner_workspace: Option<String>,
    pub no_proxy: Option<String>,
    /// Where a reusable workflow wants the JSON report. No variable sets it.
    pub report_path: Option<PathBuf>,
    /// The variables that start with `INPUT_`.
    inputs: HashMap<String, String>,
}

impl Environment {
    pub fn read() -> Self {
        let mut variables = HashMap::new();
        for (name, value) in std::env::vars_os() {
            let value = value.to_string_lossy().trim().to_owned();
            if !value.is_empty() {
                variables.insert(name.to_string_lossy().into_owned(), value);
            }
        }
        let mut take = |name: &str| variables.remove(name);
        Self {
            api_url: take("GITHUB_API_URL"),
            graphql_url: take("GITHUB_GRAPHQL_URL"),
            server_url: take("GITHUB_SERVER_URL"),
            repository: take("GITHUB_REPOSITORY"),
            event_name: take("GITHUB_EVENT_NAME"),
            event_path: take("GITHUB_EVENT_PATH"),
            sha: take("GITHUB_SHA"),
            branch: take("GITHUB_REF").and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())),
            workflow: take("GITHUB_WORKFLOW"),
            workflow_ref: take("GITHUB_WORKFLOW_REF"),
            job: take("GITHUB_JOB"),
            run_id: take("GITHUB_RUN_ID"),
            run_attempt: take("GITHUB_RUN_ATTEMPT"),
            workspace: take("GITHUB_WORKSPACE"),
            output: take("GITHUB_OUTPUT"),
            step_summary: take("GITHUB_STEP_SUMMARY"),
            runner_temp: take("RUNNER_TEMP"),
            runner_workspace: take("RUNNER_WORKSPACE"),
            no_proxy: take("NO_PROXY").or(take("no_proxy")),
            report_path: None,
            inputs: variables.into_iter().filter(|(name, _)| name.starts_with("INPUT_")).collect(),
        }
    }

    /// An input of the action. The runner keeps the hyphens of its name.
    pub fn input(&self, name: &str) -> Option<String> {
        self.inputs.get(&format!("INPUT_{}", name.to_ascii_uppercase())).cloned()
    }

    /// Gives an input a value, as a step of a workflow would. A blank one unsets it.
    pub fn set_input(&mut self, name: &str, value: &str) {
        let variable = format!("INPUT_{}", name.to_ascii_uppercase());
        match value.trim() {
            "" => self.inputs.remove(&variable),
            value => self.inputs.insert(variable, value.to_owned()),
        };
    }

    /// The running workflow's file, from the repository's root. Its reference is `OWNER/NAME/PATH@REF`.
    pub fn workflow_path(&self) -> Option<&str> {
        self.workflow_ref.as_ref()?.split('@').next()?.splitn(3, '/').nth(2)
    }

    /// The repository's web page.
    pub fn repository_url(&self) -> Option<String> {
        Some(format!("{}/{}", self.server_url.as_ref()?.trim_end_matches('/'), self.repository.as_ref()?))
    }

    /// The run's web page.
    pub fn run_url(&self) -> Option<String> {
        Some(format!("{}/actions/runs/{}", self.repository_url()?, self.run_id.as_ref()?))
    }
}
