//! The parts of a JSON document that matter, borrowed from the file. Values stay unparsed until they are needed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::json::{self, RawJson, Scanner};
use crate::plan::read::builder::MAX_RESOURCES;

/// A value that is left as text until it is needed.
pub type Raw<'a> = Option<RawJson<'a>>;

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Why a document cannot be read, and how many of its bytes were read until then.
pub struct Stop {
    pub error: json::Error,
    pub offset: usize,
}

/// Any top-level object: a plan, a state, a line of a stream or a report. It keeps what came before an error.
#[derive(Default)]
pub struct Document<'a> {
    /// The known keys whose values are not needed here.
    keys: Vec<&'static str>,
    pub format_version: Option<String>,
    pub terraform_version: Option<String>,
    pub variables: Raw<'a>,
    pub resource_changes: Vec<ResourceChange<'a>>,
    pub resource_drift: Vec<ResourceChange<'a>>,
    pub output_changes: BTreeMap<String, Sides<'a>>,
    pub prior_state: State<'a>,
    pub configuration: Configuration<'a>,
    pub relevant_attributes: Vec<Relevant>,
    pub checks: Vec<Check>,
    pub action_invocations: Vec<Invocation>,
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
    pub provider_name: Option<Key<'a>>,
    #[serde(borrow, default)]
    pub change: Sides<'a>,
    #[serde(borrow)]
    pub action_reason: Option<Key<'a>>,
}

/// The actions of a change, with its values before and after and their marks.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Sides<'a> {
    pub actions: Option<Vec<Key<'a>>>,
    pub before: Raw<'a>,
    pub after: Raw<'a>,
    pub after_unknown: Raw<'a>,
    pub before_sensitive: Raw<'a>,
    pub after_sensitive: Raw<'a>,
    pub replace_paths: Raw<'a>,
    pub importing: Option<IgnoredAny>,
}

/// The `prior_state` of a plan.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct State<'a> {
    pub values: StateValues<'a>,
}

/// The outputs and resources of a state.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct StateValues<'a> {
    pub outputs: BTreeMap<String, Declared<'a>>,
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
    pub mode: Option<Key<'a>>,
    pub values: Raw<'a>,
    pub sensitive_values: Raw<'a>,
}

/// An output, a variable or an argument.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Declared<'a> {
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
    pub variables: BTreeMap<String, Declared<'a>>,
    pub module_calls: BTreeMap<String, ModuleCall<'a>>,
    /// A list of `ConfigResource`.
    pub resources: Raw<'a>,
}

/// One resource block, with what decides whether it has instances.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConfigResource {
    pub address: String,
    pub mode: String,
    pub count_expression: Option<IgnoredAny>,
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
pub struct Check {
    pub address: CheckAddress,
    pub status: String,
    pub instances: Vec<Check>,
    pub problems: Vec<Problem>,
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
pub struct Problem {
    pub message: Option<String>,
}

/// A provider action that the plan would run.
#[derive(Deserialize)]
pub struct Invocation {
    pub address: String,
}

/// The keys that tell what a document is.
const TELLING_KEYS: [&str; 9] = [
    "planned_values",
    "values",
    "lineage",
    "encrypted_data",
    "remote_plan_format",
    "schema_version",
    "plans",
    "@level",
    "@message",
];

impl<'a> Document<'a> {
    /// Reads the document at the start of `text`, and says where it ends.
    pub fn parse(text: &'a str) -> (Self, Result<usize, Stop>) {
        let mut document = Self::default();
        let mut scanner = Scanner::new(text);
        let result = scanner.deserialize_map(Fill(&mut document));
        let offset = scanner.offset();
        (document, result.map(|()| offset).map_err(|error| Stop { error, offset }))
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(&key)
    }

    fn note(&mut self, key: &'static str) {
        if !self.has(key) {
            self.keys.push(key);
        }
    }
}

impl<'a> StateModule<'a> {
    pub fn all_resources(&self) -> Vec<&StateResource<'a>> {
        self.resources.iter().chain(self.child_modules.iter().flat_map(Self::all_resources)).collect()
    }
}

struct Fill<'v, 'de>(&'v mut Document<'de>);

impl<'de> Visitor<'de> for Fill<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        fn or_default<'de, T: Deserialize<'de> + Default, A: MapAccess<'de>>(map: &mut A) -> Result<T, A::Error> {
            map.next_value::<Option<T>>().map(Option::unwrap_or_default)
        }
        let Self(document) = self;
        while let Some(Key(key)) = map.next_key()? {
            match &*key {
                "format_version" => document.format_version = map.next_value()?,
                "terraform_version" => document.terraform_version = map.next_value()?,
                "variables" => document.variables = map.next_value()?,
                "resource_changes" => {
                    document.note("resource_changes");
                    map.next_value_seed(Append(&mut document.resource_changes))?;
                }
                "resource_drift" => map.next_value_seed(Append(&mut document.resource_drift))?,
                "output_changes" => document.output_changes.append(&mut or_default(&mut map)?),
                "prior_state" => document.prior_state = or_default(&mut map)?,
                "configuration" => document.configuration = or_default(&mut map)?,
                "relevant_attributes" => document.relevant_attributes = or_default(&mut map)?,
                "checks" => document.checks = or_default(&mut map)?,
                "action_invocations" => document.action_invocations = or_default(&mut map)?,
                "deferred_changes" | "deferred_action_invocations" => {
                    document.is_deferred |= !or_default::<Vec<IgnoredAny>, _>(&mut map)?.is_empty();
                }
                "applyable" => document.applyable = map.next_value()?,
                "complete" => document.complete = map.next_value()?,
                "errored" => document.errored |= or_default::<bool, _>(&mut map)?,
                other => {
                    TELLING_KEYS.into_iter().filter(|key| *key == other).for_each(|key| document.note(key));
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }
}

/// Reads an array, or null, into a list that outlives an error.
struct Append<'v, 'de>(&'v mut Vec<ResourceChange<'de>>);

impl<'de> DeserializeSeed<'de> for Append<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Append<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        while let Some(change) = seq.next_element()? {
            self.0.push(change);
            if self.0.len() > MAX_RESOURCES {
                return Err(A::Error::custom("too many resources"));
            }
        }
        Ok(())
    }
}
