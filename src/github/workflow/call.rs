//! One call of a reusable workflow: its inputs, and what they mean for the engine and for the action.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::basics::digest::Digest;
use crate::basics::version::Engine;
use crate::github::environment::Environment;
use crate::run::RunOptions;
use crate::stacks::SignIn;

const DRIFT_NOTE: &str =
    "To keep something that drifted, put it in the code. To undo it, merge a pull request that touches the stack.";

/// The reusable workflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Workflow {
    Plan,
    Apply,
    Drift,
}

/// A workflow with its inputs.
pub struct WorkflowCall {
    pub workflow: Workflow,
    inputs: Value,
    environment: Environment,
}

impl WorkflowCall {
    pub fn read(workflow: Workflow) -> Result<Self> {
        let environment = Environment::read();
        let inputs = environment.input("workflow").and_then(|text| serde_json::from_str(&text).ok());
        let inputs = inputs.context("this command is a step of tfcheck's reusable workflows, and has no other use")?;
        Ok(Self { workflow, inputs, environment })
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// An input that is not blank.
    pub(super) fn input(&self, name: &str) -> Option<String> {
        let text = match &self.inputs[name] {
            Value::Null => return None,
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// What the names of this call's artifacts start with. One run can call a workflow several times.
    pub fn artifact_prefix(&self) -> String {
        let digest = Digest::of([format!("{:?} {}", self.workflow, self.inputs).as_bytes()]);
        format!("tfcheck-{}", String::from(digest))
    }

    pub(super) fn engine(&self) -> Result<Engine> {
        match self.input("engine").unwrap_or_default().to_ascii_lowercase().as_str() {
            "" | "terraform" => Ok(Engine::Terraform),
            "opentofu" | "tofu" => Ok(Engine::OpenTofu),
            _ => bail!("the input `engine` must be terraform or opentofu"),
        }
    }

    /// Whether a job that this one needs has failed.
    pub fn follows_failure(&self) -> bool {
        self.environment.input("results").is_some_and(|results| results.contains("failure"))
    }

    /// All but the secrets, which only the jobs that run the engine have.
    pub fn run_options(&self, ambient: RunOptions) -> Result<RunOptions> {
        Ok(RunOptions {
            engine: Some(self.engine()?.command().to_owned()),
            workspace: self.input("workspace").or(ambient.workspace),
            init_arguments: self.input("init-args").unwrap_or(ambient.init_arguments),
            plan_arguments: self.input("plan-args").unwrap_or(ambient.plan_arguments),
            sign_in: SignIn {
                aws_role: self.input("aws-role"),
                aws_region: self.input("aws-region"),
                azure_client_id: self.input("azure-client-id"),
                azure_tenant_id: self.input("azure-tenant-id"),
                azure_subscription_id: self.input("azure-subscription-id"),
                google_identity_provider: self.input("google-identity-provider"),
                google_service_account: self.input("google-service-account"),
            },
            ..ambient
        })
    }

    /// The action's environment in the job `list`.
    pub fn for_list(&self) -> Environment {
        // The review tells which readers were previewed, whether or not the apply is held to it.
        let reviewed = (self.workflow == Workflow::Apply).then_some(("reviewed", "warn"));
        self.with([("expect", "[]"), ("comment", "never"), ("fail-on", "never")].into_iter().chain(reviewed))
    }

    /// The same in the job of one batch.
    pub fn for_batch(&self, id: usize) -> Environment {
        let reviewed = self.reviewed();
        let gate = if self.workflow == Workflow::Apply { ("reviewed", &*reviewed) } else { ("fail-on", "never") };
        self.with([("name", &*format!("batch {id}")), ("expect", "[]"), ("comment", "never"), gate])
    }

    /// The same in the last job, which shows the plans in `reports`. `expect` is a JSON array of names.
    pub fn for_plans(&self, reports: &str, expect: &str) -> Environment {
        let (name, title, reviewed) = (self.name(), self.title(), self.reviewed());
        let own = match self.workflow {
            Workflow::Plan => vec![("title", &*title)],
            Workflow::Apply => vec![("title", &*title), ("reviewed", &*reviewed)],
            Workflow::Drift => vec![("issue", "true"), ("note", DRIFT_NOTE)],
        };
        self.with([("name", &*name), ("plan", reports), ("expect", expect)].into_iter().chain(own))
    }

    /// The same where the last job shows the applies in `reports`.
    pub fn for_applies(&self, reports: &str, expect: &str) -> Environment {
        self.with([("name", &*self.name()), ("title", &*self.title()), ("applied", reports), ("expect", expect)])
    }

    fn with<'a>(&self, inputs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Environment {
        let mut environment = self.environment.clone();
        let arguments: Vec<String> = ["init-args", "plan-args"].iter().filter_map(|it| self.input(it)).collect();
        environment.set_input("arguments", &arguments.join(" "));
        environment.set_input("directory", &self.input("directory").unwrap_or_default());
        for (name, value) in inputs {
            environment.set_input(name, value);
        }
        environment
    }

    fn reviewed(&self) -> String {
        self.input("reviewed").unwrap_or_else(|| "require".to_owned())
    }

    /// Existing comments and issues are found by this name, so its form must never change.
    fn name(&self) -> String {
        format!("{} {}", self.environment.workflow.as_deref().unwrap_or_default(), self.scope())
    }

    fn title(&self) -> String {
        format!("tfcheck {}", self.scope())
    }

    fn scope(&self) -> String {
        let directory = self.input("directory").filter(|directory| directory != ".");
        format!("{} {}", directory.unwrap_or_default(), self.input("workspace").unwrap_or_default())
    }
}
