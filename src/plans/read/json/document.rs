//! The parts of a JSON document that matter, borrowed from the file. Values stay unparsed until they are needed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::plans::diff::JsonString;

/// A value that is left as text until it is needed.
pub type Raw<'a> = Option<&'a RawValue>;

/// Any top-level object: a plan, a state, a line of a stream or a report. It keeps what came before an error.
#[derive(Default)]
pub struct JsonDocument<'a> {
    /// Those of its keys that tell what it is.
    pub(super) keys: Vec<&'static str>,
    pub format_version: Option<String>,
    pub terraform_version: Option<String>,
    pub variables: Raw<'a>,
    pub resource_changes: Vec<ResourceChange<'a>>,
    pub resource_drift: Vec<ResourceChange<'a>>,
    pub output_changes: BTreeMap<String, Sides<'a>>,
    pub prior_state: PriorState<'a>,
    pub configuration: Configuration<'a>,
    pub relevant_attributes: Vec<Relevant>,
    pub checks: Vec<CheckResult>,
    pub action_invocations: Vec<Invocation<'a>>,
    pub is_deferred: bool,
    pub applyable: Option<bool>,
    pub complete: Option<bool>,
    pub errored: bool,
}

/// One entry of `resource_changes` or `resource_drift`.
#[derive(Deserialize)]
pub struct ResourceChange<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub previous_address: Option<String>,
    pub deposed: Option<String>,
    #[serde(borrow)]
    pub provider_name: Option<JsonString<'a>>,
    #[serde(borrow, default)]
    pub change: Sides<'a>,
    #[serde(borrow)]
    pub action_reason: Option<JsonString<'a>>,
}

/// The actions of a change, with its values before and after and their marks.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Sides<'a> {
    pub actions: Option<Vec<JsonString<'a>>>,
    pub before: Raw<'a>,
    pub after: Raw<'a>,
    #[serde(deserialize_with = "marks")]
    pub after_unknown: Raw<'a>,
    #[serde(deserialize_with = "marks")]
    pub before_sensitive: Raw<'a>,
    #[serde(deserialize_with = "marks")]
    pub after_sensitive: Raw<'a>,
    pub replace_paths: Raw<'a>,
    pub importing: Option<IgnoredAny>,
}

/// The `prior_state` of a plan.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct PriorState<'a> {
    pub values: StateValues<'a>,
}

/// The outputs and resources of a state.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct StateValues<'a> {
    pub outputs: BTreeMap<String, DeclaredValue<'a>>,
    pub root_module: StateModule<'a>,
}

/// The resources of one module in a state, with the modules that it calls.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct StateModule<'a> {
    resources: Vec<StateResource<'a>>,
    child_modules: Vec<StateModule<'a>>,
}

/// One object in a state, with the marks on its sensitive values.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct StateResource<'a> {
    pub mode: Option<JsonString<'a>>,
    pub values: Raw<'a>,
    #[serde(deserialize_with = "marks")]
    pub sensitive_values: Raw<'a>,
}

/// An output, a variable or an argument.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct DeclaredValue<'a> {
    pub sensitive: bool,
    #[serde(alias = "default", alias = "constant_value")]
    pub value: Raw<'a>,
}

/// The `configuration` of a plan: its code, as JSON.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Configuration<'a> {
    pub root_module: ConfigModule<'a>,
}

/// The code of one module.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ConfigModule<'a> {
    pub variables: BTreeMap<String, DeclaredValue<'a>>,
    pub module_calls: BTreeMap<String, ModuleCall<'a>>,
    pub outputs: BTreeMap<String, Raw<'a>>,
    /// A list of `ConfigResource`.
    pub resources: Raw<'a>,
}

/// One resource block, with what decides whether it has instances.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConfigResource {
    pub address: String,
    pub mode: String,
    pub count_expression: Option<serde_json::Value>,
    pub for_each_expression: Option<IgnoredAny>,
}

/// One `module` block, with the code of the module that it calls.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ModuleCall<'a> {
    pub source: Option<String>,
    pub version_constraint: Option<String>,
    pub expressions: Raw<'a>,
    pub count_expression: Option<IgnoredAny>,
    pub for_each_expression: Option<IgnoredAny>,
    pub module: ConfigModule<'a>,
}

/// One entry of `relevant_attributes`: a part of a resource that the plan reads.
#[derive(Deserialize)]
pub struct Relevant {
    #[serde(default)]
    pub resource: String,
    /// The path to the part that the plan refers to.
    pub attribute: Option<Vec<serde_json::Value>>,
}

/// A checkable object, or one of its instances.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CheckResult {
    pub address: CheckAddress,
    pub status: String,
    pub instances: Vec<CheckResult>,
    pub problems: Vec<CheckProblem>,
}

/// The block or the instance that a check belongs to.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CheckAddress {
    pub kind: String,
    pub to_display: Option<String>,
}

/// One failed condition of a check.
#[derive(Deserialize)]
pub struct CheckProblem {
    pub message: Option<String>,
}

/// A provider action that the plan would run.
#[derive(Deserialize)]
pub struct Invocation<'a> {
    pub address: String,
    #[serde(borrow)]
    pub config_values: Raw<'a>,
    #[serde(borrow)]
    pub config_unknown: Raw<'a>,
    #[serde(borrow)]
    pub config_sensitive: Raw<'a>,
}

impl JsonDocument<'_> {
    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(&key)
    }
}

impl<'a> StateModule<'a> {
    pub fn all_resources(&self) -> Vec<&StateResource<'a>> {
        self.resources.iter().chain(self.child_modules.iter().flat_map(Self::all_resources)).collect()
    }
}

/// Reads a tree of marks. One without any `true` marks nothing, and gives `None`.
fn marks<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Raw<'a>, D::Error> {
    Ok(Raw::deserialize(deserializer)?.filter(|marks| marks.get().contains("true")))
}
