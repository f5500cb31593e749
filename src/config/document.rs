//! The keys of `.tfcheck.yml`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::ProviderMatrix;
use super::pattern::{PathPattern, PatternIndex, PlanLine, tidy_path};
use super::stacks::StackEntry;
use super::yaml::{self, List};
use crate::basics::file;
use crate::basics::finding::{RuleId, Severity, Verdict};
use crate::basics::version::{Engine, MatrixEntry, MatrixError};
use crate::plans::{AddressPattern, AddressPatterns, VolatilePaths};

/// The configuration of tfcheck. Every key is optional.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "keys with values, such as terraform: [latest]"
)]
#[schemars(title = ".tfcheck.yml")]
pub struct Document {
    /// Terraform versions to support: exact versions, minors, `latest` or constraints.
    pub terraform: Option<List<TerraformEntries>>,
    /// OpenTofu versions to support.
    pub opentofu: Option<List<OpenTofuEntries>>,
    /// Provider releases to support, by the provider's name or source address.
    pub providers: Option<ProviderMatrix>,
    /// Plan files, each as `[NAME=]GLOB`.
    pub plans: List<PlanLine>,
    /// Names that must each have a plan.
    pub expect: List<String>,
    /// Module folders not to check.
    pub exclude: List<PathPattern>,
    /// With a base, which modules can fail the check.
    pub scope: Option<Scope>,
    /// Whether a module must support all of the matrix or any one entry. By default, any for root modules.
    pub require: Option<Require>,
    /// Addresses that must not be destroyed, replaced or forgotten. Only `*` is special.
    pub protect: Option<AddressList>,
    /// Addresses that may change only with the approve label.
    pub review: Option<AddressList>,
    /// Addresses that every deploy replaces. Such a replacement is not counted or listed as a loss.
    pub routine: Option<AddressList>,
    /// For each address pattern, the attribute paths that differ in every plan.
    pub volatile: Option<Volatile>,
    /// Further files that affect a stack, as globs.
    pub watch: Option<List<PathPattern>>,
    /// How many objects one stack may destroy.
    #[serde(deserialize_with = "limit")]
    #[schemars(with = "Option<usize>")]
    pub max_destroy: Option<usize>,
    /// The pull request label that waives the findings which ask for a decision.
    pub approve_label: Option<String>,
    /// The logins whose label counts, though never on their own pull request. By default, any person's and no bot's.
    pub approvers: Option<List<String>>,
    /// Regular expressions whose matches appear in no output.
    pub mask: Option<List<MaskPattern>>,
    /// Names of attributes that look secret and are not.
    pub reveal: Option<List<String>>,
    /// `hide` shows addresses and attribute names only.
    pub values: Option<Values>,
    /// The least severity that makes the exit code 1.
    pub fail_on: Option<FailOn>,
    /// The severity of each rule.
    #[schemars(with = "Option<BTreeMap<RuleId, Level>>")]
    pub rules: Option<BTreeMap<RuleKey, Level>>,
    /// Other settings for some plans or modules. Later entries win.
    pub overrides: Option<Vec<Override>>,
    /// How stacks are run: their environments, var files, backends, order and roles. Later entries win.
    pub stacks: Option<Vec<StackEntry>>,
    /// The folder in which this file's paths start, and the checked one, where the two differ.
    #[serde(skip)]
    folders: Option<(PathBuf, PathBuf)>,
    #[serde(skip)]
    override_index: OnceLock<PatternIndex>,
    #[serde(skip)]
    stack_index: OnceLock<PatternIndex>,
}

/// Other settings for the plans and modules that `paths` match.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "an override, such as {paths: [envs/dev], protect: []}"
)]
pub struct Override {
    /// Plan names or module paths, as globs.
    pub paths: List<PathPattern>,
    pub terraform: Option<List<TerraformEntries>>,
    pub opentofu: Option<List<OpenTofuEntries>>,
    pub scope: Option<Scope>,
    pub require: Option<Require>,
    pub protect: Option<AddressList>,
    pub review: Option<AddressList>,
    pub routine: Option<AddressList>,
    pub volatile: Option<Volatile>,
    pub watch: Option<List<PathPattern>>,
    /// What the code shows and `watch` names is all that reaches these stacks.
    pub watch_only: Option<bool>,
    pub providers: Option<ProviderMatrix>,
    /// `null` lifts the limit.
    #[serde(default, deserialize_with = "limit_or_none")]
    #[schemars(with = "Option<usize>")]
    pub max_destroy: Option<Option<usize>>,
    pub mask: Option<List<MaskPattern>>,
    pub reveal: Option<List<String>>,
    pub values: Option<Values>,
    #[schemars(with = "Option<BTreeMap<RuleId, Level>>")]
    pub rules: Option<BTreeMap<RuleKey, Level>>,
}

/// A list of address patterns, indexed once for all the stacks that it applies to.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(from = "List<AddressPattern>")]
#[schemars(inline, with = "List<AddressPattern>")]
pub struct AddressList(pub AddressPatterns);

impl From<List<AddressPattern>> for AddressList {
    fn from(list: List<AddressPattern>) -> Self {
        Self(list.iter().cloned().collect())
    }
}

/// For each address pattern, the attribute paths that differ in every plan.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Volatile {
    written: BTreeMap<String, List<String>>,
    #[serde(skip)]
    indexed: OnceLock<VolatilePaths>,
}

impl Volatile {
    /// The paths, indexed once for all the stacks that they apply to.
    pub fn paths(&self) -> VolatilePaths {
        let entries = self.written.iter().flat_map(|(pattern, paths)| {
            let Ok(resources) = pattern.trim().parse::<AddressPattern>();
            paths.iter().map(move |path| (resources.clone(), path.clone()))
        });
        self.indexed.get_or_init(|| entries.collect()).clone()
    }
}

impl Document {
    /// Says where the file's paths start. Every name that it is asked about starts at the `checked` folder.
    pub(super) fn set_folders(&mut self, own: &Path, checked: &Path) {
        self.folders = (own != checked).then(|| (own.to_owned(), checked.to_owned()));
    }

    /// A path from the checked folder, as this file would write it.
    fn own_path<'n>(&self, path: &'n str) -> Cow<'n, str> {
        let Some((own, checked)) = &self.folders else { return path.into() };
        file::relative(&file::tidy(&checked.join(path)), own).into()
    }

    /// A path that this file holds, from the checked folder.
    pub fn checked_path(&self, path: &str) -> String {
        let Some((own, checked)) = &self.folders else { return path.to_owned() };
        file::relative(&file::tidy(&own.join(path)), checked)
    }

    /// The keys `plans` and `expect`, as far as they are about the checked folder.
    pub(super) fn plans_and_expect(&self) -> (Vec<PlanLine>, Vec<String>) {
        let expect = self.expect.iter().map(|name| tidy_path(name));
        if self.folders.is_none() {
            return (self.plans.to_vec(), expect.collect());
        }
        let inside = |name: &str| Some(self.checked_path(name)).filter(|path| !path.starts_with(".."));
        let line_inside = |line: &PlanLine| {
            let name = line.name.as_ref().map(|name| inside(name).unwrap_or_else(|| name.clone()));
            Some(PlanLine { name, glob: line.glob_inside(&self.own_path("."))? })
        };
        let plans: Vec<PlanLine> = self.plans.iter().filter_map(line_inside).collect();
        let is_given = |name: &String| plans.iter().any(|line| line.name.as_ref() == Some(name));
        let expect = expect.filter_map(|name| inside(&name).or(is_given(&name).then_some(name))).collect();
        (plans, expect)
    }

    /// The overrides that match a plan name or module path, in the order of the file.
    pub fn overrides_for(&self, name: &str) -> Vec<&Override> {
        self.overrides_in(name, name)
    }

    /// The overrides that match a plan's folder, and after them those that match only its name.
    pub fn overrides_in(&self, folder: &str, name: &str) -> Vec<&Override> {
        let overrides = self.overrides.as_deref().unwrap_or_default();
        let index = self.override_index.get_or_init(|| PatternIndex::new(overrides.iter().map(|it| Some(&*it.paths))));
        let [of_folder, of_name] = [folder, name].map(|path| index.matching(&[&self.own_path(path)]));
        of_folder.iter().chain(of_name.difference(&of_folder)).map(|position| &overrides[*position]).collect()
    }

    /// The entries of `stacks` that match one of these folders or names, in the order of the file.
    pub fn stack_entries_for(&self, names: &[&str]) -> Vec<&StackEntry> {
        let entries = self.stacks.as_deref().unwrap_or_default();
        let index = self.stack_index.get_or_init(|| PatternIndex::new(entries.iter().map(|it| it.paths.as_deref())));
        let names: Vec<Cow<str>> = names.iter().map(|name| self.own_path(name)).collect();
        index
            .matching(&names.iter().map(AsRef::as_ref).collect::<Vec<_>>())
            .into_iter()
            .map(|position| &entries[position])
            .collect()
    }

    /// Whoever asks for a folder that a file above it excludes wants it checked all the same.
    pub fn excludes(&self, module_path: &str) -> bool {
        let is_asked_for = |pattern: &PathPattern| self.folders.is_some() && pattern.covers(&self.own_path("."));
        self.exclude.iter().any(|pattern| pattern.covers(&self.own_path(module_path)) && !is_asked_for(pattern))
    }
}

fn limit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    Ok(Option::<Limit>::deserialize(deserializer)?.map(|limit| limit.0))
}

fn limit_or_none<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<usize>>, D::Error> {
    limit(deserializer).map(Some)
}

struct Limit(usize);

impl<'de> Deserialize<'de> for Limit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parse =
            |text: &str| text.parse().map(Self).map_err(|_| format!("{text:?} is not a whole number from 0 up"));
        yaml::scalar(deserializer, parse)
    }
}

/// One line of the key `terraform`.
#[derive(Debug)]
pub struct TerraformEntries(pub Vec<MatrixEntry>);

/// One line of the key `opentofu`.
#[derive(Debug)]
pub struct OpenTofuEntries(pub Vec<MatrixEntry>);

impl FromStr for TerraformEntries {
    type Err = MatrixError;

    fn from_str(list: &str) -> Result<Self, MatrixError> {
        MatrixEntry::parse_list(Engine::Terraform, list).map(Self)
    }
}

impl FromStr for OpenTofuEntries {
    type Err = MatrixError;

    fn from_str(list: &str) -> Result<Self, MatrixError> {
        MatrixEntry::parse_list(Engine::OpenTofu, list).map(Self)
    }
}

/// One regular expression of the key `mask`.
#[derive(Debug)]
pub struct MaskPattern(pub crate::basics::redact::Pattern);

impl FromStr for MaskPattern {
    type Err = String;

    /// The error does not quote the pattern, which may spell out a secret.
    fn from_str(pattern: &str) -> Result<Self, String> {
        pattern.parse().map(Self)
    }
}

/// A rule's id as a key under `rules`, where a misspelt one gets a suggestion.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleKey(pub RuleId);

impl<'de> Deserialize<'de> for RuleKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::scalar(deserializer, |text| rule_named(text).map(Self))
    }
}

/// The rule with this id, in any letter case. The error names the nearest one.
pub fn rule_named(name: &str) -> Result<RuleId, String> {
    let known: Vec<_> = RuleId::ALL.iter().map(|rule| (rule.id(), *rule)).collect();
    yaml::choose(name, "rule", &known)
}

/// An enum of fixed words that are read in any letter case. Variants go from lax to strict.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident $word:literal),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* #[schemars(rename = $word)] $variant,)*
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                yaml::choose(text, "value", &[$(($word, Self::$variant)),*])
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                yaml::scalar(deserializer, str::parse)
            }
        }
    };
}

words! {
    /// The least severity that fails a run.
    #[derive(Default)]
    FailOn { Never "never", #[default] Error "error", Warning "warning" }
}
words! {
    /// Which modules can fail a run that has a base.
    #[derive(Default)]
    Scope { #[default] Changed "changed", All "all" }
}
words! {
    /// Whether a plan's values are shown.
    #[derive(Default)]
    Values { #[default] Show "show", Hide "hide" }
}
words! {
    /// How much of its matrix a module must support.
    Require { Any "any", All "all" }
}
words! {
    /// The severity that the configuration gives a rule.
    Level { Off "off", Notice "notice", Warning "warning", Error "error" }
}

impl FailOn {
    /// Whether a finding this grave blocks a merge or an apply. `never` spares only the exit code, so errors still do.
    pub fn blocks(self, severity: Severity) -> bool {
        severity >= if self == Self::Warning { Severity::Warning } else { Severity::Error }
    }

    pub fn fails(self, verdict: Verdict) -> bool {
        match self {
            Self::Never => false,
            Self::Error => verdict == Verdict::Fail,
            Self::Warning => verdict != Verdict::Pass,
        }
    }
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Notice => Some(Severity::Notice),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}
