//! The action's inputs. `action.yml` declares them and `docs/action.md` explains them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::environment::Environment;
use crate::basics::digest::Digest;
use crate::basics::prose::{code, shortened};
use crate::config::{FailOn, Flags};
use crate::review::CommentMode;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_LABEL_PREFIX: &str = "tfcheck:";
const MAX_NAME_CHARS: usize = 500;

/// The inputs, parsed. Those that the command line also has are in `flags`.
pub struct Inputs {
    pub directory: String,
    pub flags: Flags,
    /// The arguments of the engine, one word each.
    pub arguments: Vec<String>,
    pub comment: CommentMode,
    pub name: String,
    pub is_name_given: bool,
    pub title: Option<String>,
    pub note: Option<String>,
    /// Set if outcome labels are wanted.
    pub label_prefix: Option<String>,
    pub sarif: Option<String>,
    pub reviewed: Option<ReviewedMode>,
    /// The lines that name apply logs.
    pub applied: Vec<String>,
    pub keeps_issue: bool,
    pub fetches: bool,
    pub token: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub api_timeout: Duration,
    /// The first input that is not valid, and why. It reads as unset, so that the others still say where the error goes.
    pub fault: Option<String>,
}

/// What a plan that differs from its review does to the run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReviewedMode {
    Require,
    Warn,
}

/// Reads inputs, and keeps the first fault.
struct InputReader<'a> {
    environment: &'a Environment,
    fault: Option<String>,
}

impl Inputs {
    pub fn read(environment: &Environment) -> Self {
        let mut reader = InputReader { environment, fault: None };
        let directory = environment.input("directory").unwrap_or_else(|| ".".to_owned());
        let expect = reader.parsed("expect", names);
        let flags = Flags {
            config: environment.input("config").map(PathBuf::from),
            plans: lines(&environment.input("plan").unwrap_or_default()),
            expects_no_plan: expect.as_ref().is_some_and(Vec::is_empty),
            expect: expect.unwrap_or_default(),
            terraform: environment.input("terraform"),
            opentofu: environment.input("opentofu"),
            providers: lines(&environment.input("providers").unwrap_or_default()),
            fail_on: reader.parsed("fail-on", |text| text.parse::<FailOn>().map_err(|error| anyhow!(error))),
        };
        let given_name = environment.input("name");
        let name = given_name.clone().unwrap_or_else(|| default_name(environment, &directory));
        let label_prefix = environment.input("label-prefix").unwrap_or_else(|| DEFAULT_LABEL_PREFIX.to_owned());
        Self {
            comment: reader.parsed("comment", comment_mode).unwrap_or_default(),
            name: shortened(&name, MAX_NAME_CHARS).into_owned(),
            is_name_given: given_name.is_some(),
            arguments: environment
                .input("arguments")
                .unwrap_or_default()
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
            title: environment.input("title"),
            note: environment.input("note"),
            label_prefix: reader.parsed("labels", boolean).unwrap_or(false).then_some(label_prefix),
            sarif: environment.input("sarif"),
            reviewed: reader.parsed("reviewed", reviewed_mode),
            applied: lines(&environment.input("applied").unwrap_or_default()),
            keeps_issue: reader.parsed("issue", boolean).unwrap_or(false),
            fetches: reader.parsed("fetch", boolean).unwrap_or(false),
            token: environment.input("token"),
            ca_file: environment.input("ca-file").map(PathBuf::from),
            api_timeout: reader.parsed("api-timeout", seconds).unwrap_or(DEFAULT_TIMEOUT),
            directory,
            flags,
            fault: reader.fault,
        }
    }

    /// Whether the job only makes a report for another job to judge. There can be hundreds of those in a run.
    pub fn only_reports(&self) -> bool {
        self.comment == CommentMode::Never
            && self.flags.fail_on == Some(FailOn::Never)
            && self.label_prefix.is_none()
            && self.reviewed.is_none()
            && !self.keeps_issue
    }

    /// A digest of the inputs that tell two jobs of one name apart.
    pub fn digest(&self) -> Digest {
        let config = self.flags.config.as_ref().map(|path| path.display().to_string());
        let singles = [&config, &self.title, &self.flags.terraform, &self.flags.opentofu];
        let singles = singles.map(|input| input.as_deref().unwrap_or_default());
        let lines = self.flags.plans.iter().chain(&self.applied).map(String::as_str);
        Digest::of(singles.into_iter().chain(lines).map(str::as_bytes))
    }

    /// Advice for each matrix that YAML may have read as a number, and so robbed of its last zero.
    pub fn hints(&self) -> Vec<String> {
        let matrices = [("terraform", &self.flags.terraform), ("opentofu", &self.flags.opentofu)];
        let suspects = matrices.into_iter().filter(|(_, list)| list.as_deref() == Some("1.1"));
        let hint = |(name, _)| {
            format!(
                "The input `{name}` is `1.1`. YAML reads an unquoted `1.10` as that number, so if you mean 1.10, \
                 quote it: `{name}: \"1.10\"`."
            )
        };
        suspects.map(hint).collect()
    }
}

impl InputReader<'_> {
    fn parsed<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Option<T> {
        match parse(&self.environment.input(name)?) {
            Ok(value) => Some(value),
            Err(error) => {
                self.fault.get_or_insert(format!("the input `{name}`: {error:#}"));
                None
            }
        }
    }
}

/// Existing comments are found by this name, so its form must never change.
fn default_name(environment: &Environment, directory: &str) -> String {
    let mut name = [&environment.workflow, &environment.job].map(|part| part.as_deref().unwrap_or_default()).join("/");
    if let Some(index) = environment.input("matrix-index").filter(|index| index != "0") {
        name += &format!("[{index}]");
    }
    match directory.trim_start_matches("./").trim_end_matches('/') {
        "" | "." => name,
        directory => format!("{name}:{directory}"),
    }
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn names(text: &str) -> Result<Vec<String>> {
    if !text.starts_with('[') {
        return Ok(lines(text));
    }
    serde_json::from_str(text).ok().context(r#"it starts with [ but is not a JSON array of names, such as ["dev"]"#)
}

fn comment_mode(text: &str) -> Result<CommentMode> {
    match text.to_ascii_lowercase().as_str() {
        "always" => Ok(CommentMode::Always),
        "changes" => Ok(CommentMode::Changes),
        "never" => Ok(CommentMode::Never),
        _ => bail!("unknown value {}; choose from always, changes and never", code(text)),
    }
}

fn reviewed_mode(text: &str) -> Result<ReviewedMode> {
    match text.to_ascii_lowercase().as_str() {
        "require" => Ok(ReviewedMode::Require),
        "warn" => Ok(ReviewedMode::Warn),
        _ => bail!("unknown value {}; choose from require and warn", code(text)),
    }
}

fn boolean(text: &str) -> Result<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| anyhow!("{} is neither true nor false", code(text)))
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 600.0);
    seconds.map(Duration::from_secs_f64).with_context(|| format!("{} is not a number of seconds up to 600", code(text)))
}
