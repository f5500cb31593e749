//! The key `stacks`: how each stack is run. Like the code, it is taken from the change.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::pattern::PathPattern;
use super::template::{Placeholder, StackTemplate};
use super::yaml::{self, List};
use crate::basics::prose::code;

/// How the stacks that `paths` match are run. Later entries win, key by key.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "an entry, such as {paths: [stacks/*], environments: [dev, prod]}"
)]
pub struct StackEntry {
    /// Folders or stack names, as globs. Without it, the entry holds for every stack.
    pub paths: Option<List<PathPattern>>,
    /// A stack for each, named FOLDER/ENV. A path with {env} gives one for each file that matches.
    pub environments: Option<List<EnvironmentSource>>,
    /// The workspace to select.
    pub workspace: Option<StackTemplate>,
    /// The files to pass as `-var-file`.
    pub var_files: Option<List<StackTemplate>>,
    /// The files and `KEY=VALUE` pairs to pass to `init` as `-backend-config`.
    pub backend_config: Option<List<StackTemplate>>,
    /// The stacks to apply first, beyond those that the code shows.
    pub after: Option<List<StackTemplate>>,
    /// A shell command, run in the stack's folder before `init`.
    pub setup: Option<StackTemplate>,
    /// Environment variables that are no secret.
    #[schemars(with = "Option<BTreeMap<String, StackTemplate>>")]
    pub variables: Option<BTreeMap<VariableName, StackTemplate>>,
    /// The ARN of the AWS role to assume through OIDC.
    pub aws_role: Option<ByPhase>,
    /// The AWS region to assume it in.
    pub aws_region: Option<ByPhase>,
    /// The Azure application to sign in as through OIDC.
    pub azure_client_id: Option<ByPhase>,
    /// The Azure tenant of that application.
    pub azure_tenant_id: Option<ByPhase>,
    /// The Azure subscription to work in.
    pub azure_subscription_id: Option<ByPhase>,
    /// The full name of the Google Cloud workload identity provider.
    pub google_identity_provider: Option<ByPhase>,
    /// The Google Cloud service account to act as.
    pub google_service_account: Option<ByPhase>,
    /// The GitHub environment that the stack is applied in.
    pub github_environment: Option<StackTemplate>,
}

/// One item of the key `environments`.
#[derive(Debug)]
pub enum EnvironmentSource {
    Named(String),
    /// A path with `{env}`.
    Files(StackTemplate),
}

impl FromStr for EnvironmentSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template: StackTemplate = text.parse()?;
        if template.uses(Placeholder::Env) {
            Ok(Self::Files(template))
        } else if text.contains(['/', '\\', '{', '*', ',']) || text == "." || text == ".." {
            Err(format!("{} is neither the name of one environment nor a path with {{env}}", code(text)))
        } else {
            Ok(Self::Named(text.to_owned()))
        }
    }
}

/// The name of an environment variable.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableName(pub String);

impl<'de> Deserialize<'de> for VariableName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::scalar(deserializer, |name| {
            if name.is_empty() || name.contains(|it: char| it == '=' || it.is_whitespace() || it.is_control()) {
                return Err(format!("{} cannot be the name of an environment variable", code(name)));
            }
            Ok(Self(name.to_owned()))
        })
    }
}

/// One value for both plan and apply, or one for each.
#[derive(Debug, JsonSchema)]
#[schemars(untagged)]
pub enum ByPhase {
    Both(StackTemplate),
    Each(EachPhase),
}

/// A value for the plan, and one for the apply.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EachPhase {
    plan: Option<StackTemplate>,
    apply: Option<StackTemplate>,
}

impl ByPhase {
    pub fn plan(&self) -> Option<&StackTemplate> {
        match self {
            Self::Both(value) => Some(value),
            Self::Each(each) => each.plan.as_ref(),
        }
    }

    pub fn apply(&self) -> Option<&StackTemplate> {
        match self {
            Self::Both(value) => Some(value),
            Self::Each(each) => each.apply.as_ref(),
        }
    }
}

impl<'de> Deserialize<'de> for ByPhase {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrEach;

        impl<'de> Visitor<'de> for OneOrEach {
            type Value = ByPhase;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a text, or {plan: …, apply: …}")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<ByPhase, E> {
                text.trim().parse().map(ByPhase::Both).map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<ByPhase, A::Error> {
                EachPhase::deserialize(MapAccessDeserializer::new(map)).map(ByPhase::Each)
            }
        }

        deserializer.deserialize_any(OneOrEach)
    }
}
