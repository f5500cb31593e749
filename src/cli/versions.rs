//! `tfcheck versions`: sort, match and compare versions as Terraform does, and list the matrix.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::options::{MatrixOptions, print};
use crate::basics::base::Baseline;
use crate::basics::file::{self, Boundary};
use crate::basics::prose::code;
use crate::basics::version::{Constraint, Version};
use crate::config::{Flags, Policies, Settings};

const MAX_INPUT_BYTES: u64 = 16 << 20;

/// What `tfcheck versions` can do.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Print versions in ascending order, one a line, as they were typed
    Sort {
        /// Keep only the versions that meet this
        #[arg(long, value_name = "C", default_value = "", hide_default_value = true)]
        constraint: String,
        /// Descending order
        #[arg(long)]
        reverse: bool,
        #[command(flatten)]
        reading: Reading,
        /// Read from standard input if none is given
        #[arg(value_name = "V")]
        versions: Vec<String>,
    },
    /// Exit 0 if the version meets the constraint, else 1
    Match {
        constraint: String,
        version: String,
        #[command(flatten)]
        reading: Reading,
    },
    /// Print -1, 0 or 1 as A is older than, the same as or newer than B
    Compare {
        a: String,
        b: String,
        #[command(flatten)]
        reading: Reading,
    },
    /// Print the resolved matrix
    List {
        #[command(flatten)]
        matrix: MatrixOptions,
        /// The configuration file [default: the nearest .tfcheck.yml]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// json suits fromJSON() in a workflow
        #[arg(long, value_enum, ignore_case = true, default_value = "terminal")]
        format: ListFormat,
    },
    /// Answer Terraform's `external` data source: {versions, constraint, ignore_suffix} in, {sorted, min, max, all_match} out
    External,
}

/// How versions are read.
#[derive(Clone, Copy, clap::Args)]
pub struct Reading {
    /// Go by the numbers alone, so that 1.29.4-gke.1043002 is 1.29.4 and no prerelease
    #[arg(long)]
    ignore_suffix: bool,
}

/// How `tfcheck versions list` prints the matrix.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ListFormat {
    Terminal,
    Json,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    versions: String,
    constraint: Option<String>,
    /// Terraform sends every value as a string.
    ignore_suffix: Option<String>,
}

pub fn run(command: Command) -> Result<ExitCode> {
    let lines = match command {
        Command::Sort { constraint, reverse, reading, versions } => {
            let text = if versions.is_empty() { standard_input()? } else { versions.join(" ") };
            let mut versions = reading.matching(&constraint, reading.versions(&text)?)?;
            versions.sort_by(|a, b| if reverse { b.cmp(a) } else { a.cmp(b) });
            versions.iter().map(Version::to_string).collect()
        }
        Command::Match { constraint, version, reading } => {
            return Ok(ExitCode::from(u8::from(
                reading.matching(&constraint, vec![reading.version(&version)?])?.is_empty(),
            )));
        }
        Command::Compare { a, b, reading } => vec![(reading.version(&a)?.cmp(&reading.version(&b)?) as i8).to_string()],
        Command::List { matrix, config, format } => {
            list(&Flags { config, terraform: matrix.terraform, opentofu: matrix.opentofu, ..Flags::default() }, format)?
        }
        Command::External => vec![external(&standard_input()?)?],
    };
    print(|out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?;
    Ok(ExitCode::SUCCESS)
}

fn standard_input() -> Result<String> {
    let bytes = file::read_limited(io::stdin(), 0, MAX_INPUT_BYTES).context("cannot read standard input")?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

impl Reading {
    fn version(self, text: &str) -> Result<Version> {
        let version: Version = text.trim().parse()?;
        Ok(if self.ignore_suffix { version.ignoring_suffix() } else { version })
    }

    fn versions(self, text: &str) -> Result<Vec<Version>> {
        let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        words.map(|word| self.version(word)).collect()
    }

    /// Here, unlike in `required_version`, an empty constraint admits every version.
    fn matching(self, constraint: &str, versions: Vec<Version>) -> Result<Vec<Version>> {
        if constraint.trim().is_empty() {
            return Ok(versions);
        }
        let written: Constraint = constraint.parse().context("the constraint is not valid")?;
        let by_numbers = written.ignoring_suffixes();
        let constraint = if self.ignore_suffix { &by_numbers } else { &written };
        let (admitted, refused): (Vec<_>, Vec<_>) = versions.into_iter().partition(|it| constraint.admits(it));
        if let Some(version) = refused.iter().find(|it| it.is_prerelease() && by_numbers.admits(&it.ignoring_suffix()))
        {
            tracing::warn!(
                "{} does not match {}, because Terraform takes the suffix {} for a prerelease; pass `--ignore-suffix` to go by the numbers alone",
                code(version),
                code(&written),
                code(version.suffix()),
            );
        }
        Ok(admitted)
    }
}

fn list(flags: &Flags, format: ListFormat) -> Result<Vec<String>> {
    let settings = Settings::load(Path::new("."), flags, Boundary::Anywhere)?;
    let releases = Policies::new(&settings, &Baseline::None).default_policy().matrix.targets();
    Ok(match format {
        ListFormat::Terminal => {
            releases.iter().map(|release| format!("{} {}", release.engine.id(), release.version())).collect()
        }
        ListFormat::Json => {
            let entries = releases
                .iter()
                .map(|release| json!({"engine": release.engine, "version": release.version().to_string()}));
            vec![entries.collect::<serde_json::Value>().to_string()]
        }
    })
}

fn external(query: &str) -> Result<String> {
    let query: Query =
        serde_json::from_str(query).context(r#"the query is not {"versions": "1.2,1.3", "constraint": ">= 1.2"}"#)?;
    let ignore_suffix =
        query.ignore_suffix.map(|text| text.parse()).transpose().context("`ignore_suffix` is not true or false")?;
    let reading = Reading { ignore_suffix: ignore_suffix.unwrap_or_default() };
    let given = reading.versions(&query.versions)?;
    let total = given.len();
    let mut versions = reading.matching(query.constraint.as_deref().unwrap_or_default(), given)?;
    versions.sort();
    let sorted: Vec<String> = versions.iter().map(Version::to_string).collect();
    let result = json!({
        "sorted": sorted.join(","),
        "min": sorted.first().map_or("", String::as_str),
        "max": sorted.last().map_or("", String::as_str),
        // No version at all is doubt, and a precondition must not pass on it.
        "all_match": (total > 0 && sorted.len() == total).to_string(),
    });
    Ok(result.to_string())
}
