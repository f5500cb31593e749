//! The action's inputs. `action.yml` declares them and `docs/action.md` explains them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::variable;
use crate::config::{FailOn, Flags};
use crate::prose::{code, shortened};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_LABEL_PREFIX: &str = "tfcheck:";
const MAX_NAME_CHARS: usize = 500;

pub struct Inputs {
    pub directory: String,
    pub flags: Flags,
    pub comment: CommentMode,
    pub name: String,
    pub title: Option<String>,
    /// Set if outcome labels are wanted.
    pub label_prefix: Option<String>,
    pub token: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub api_timeout: Duration,
    /// The first input that is not valid. It reads as unset, so that the others still say where the error goes.
    pub fault: Option<anyhow::Error>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CommentMode {
    #[default]
    Always,
    /// Create the comment only if there is something to review, but always update one that exists.
    Changes,
    Never,
}

impl Inputs {
    pub fn read() -> Self {
        let mut fault = None;
        let directory = input("directory").unwrap_or_else(|| ".".to_owned());
        let flags = Flags {
            config: input("config").map(PathBuf::from),
            plans: input("plan").as_deref().map(lines).unwrap_or_default(),
            expect: parsed("expect", names, &mut fault).unwrap_or_default(),
            terraform: input("terraform"),
            opentofu: input("opentofu"),
            fail_on: parsed("fail-on", |text| text.parse::<FailOn>().map_err(|error| anyhow!(error)), &mut fault),
            ..Flags::default()
        };
        let name = input("name").unwrap_or_else(|| default_name(&directory));
        let wants_labels = parsed("labels", boolean, &mut fault).unwrap_or(false);
        Self {
            comment: parsed("comment", comment_mode, &mut fault).unwrap_or_default(),
            name: shortened(&name, MAX_NAME_CHARS).into_owned(),
            title: input("title"),
            label_prefix: wants_labels.then(|| input("label-prefix").unwrap_or_else(|| DEFAULT_LABEL_PREFIX.into())),
            token: input("token"),
            ca_file: input("ca-file").map(PathBuf::from),
            api_timeout: parsed("api-timeout", seconds, &mut fault).unwrap_or(DEFAULT_TIMEOUT),
            directory,
            flags,
            fault,
        }
    }
}

/// The runner keeps the hyphens of an input's name.
fn input(name: &str) -> Option<String> {
    variable(&format!("INPUT_{}", name.to_ascii_uppercase()))
}

fn parsed<T>(name: &str, parse: impl FnOnce(&str) -> Result<T>, fault: &mut Option<anyhow::Error>) -> Option<T> {
    match parse(&input(name)?) {
        Ok(value) => Some(value),
        Err(error) => {
            fault.get_or_insert(error.context(format!("the input `{name}`")));
            None
        }
    }
}

/// Existing comments are found by this name, so its form must never change.
fn default_name(directory: &str) -> String {
    let mut name = ["GITHUB_WORKFLOW", "GITHUB_JOB"].map(|part| variable(part).unwrap_or_default()).join("/");
    if let Some(index) = input("matrix-index").filter(|index| index != "0") {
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

fn boolean(text: &str) -> Result<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| anyhow!("{} is neither true nor false", code(text)))
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 600.0);
    seconds.map(Duration::from_secs_f64).with_context(|| format!("{} is not a number of seconds up to 600", code(text)))
}
