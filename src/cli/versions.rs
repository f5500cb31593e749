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
        /// Read from standard input if none is given
        #[arg(value_name = "V")]
        versions: Vec<String>,
    },
    /// Exit 0 if the version meets the constraint, else 1
    Match { constraint: String, version: String },
    /// Print -1, 0 or 1 as A is older than, the same as or newer than B
    Compare { a: String, b: String },
    /// Print the resolved matrix
    List {
        #[command(flatten)]
        matrix: MatrixOptions,
        /// The configuration file [default: .tfcheck.yml]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// json suits fromJSON() in a workflow
        #[arg(long, value_enum, ignore_case = true, default_value = "terminal")]
        format: ListFormat,
    },
    /// Answer Terraform's `external` data source: {versions, constraint} in, {sorted, min, max, all_match} out
    External,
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
}

pub fn run(command: Command) -> Result<ExitCode> {
    let lines = match command {
        Command::Sort { constraint, reverse, versions } => {
            let text = if versions.is_empty() { standard_input()? } else { versions.join(" ") };
            let mut versions = matching(&constraint, parse_all(&text)?)?;
            versions.sort_by(|a, b| if reverse { b.cmp(a) } else { a.cmp(b) });
            versions.iter().map(Version::to_string).collect()
        }
        Command::Match { constraint, version } => {
            return Ok(ExitCode::from(u8::from(matching(&constraint, vec![version.trim().parse()?])?.is_empty())));
        }
        Command::Compare { a, b } => vec![(a.trim().parse::<Version>()?.cmp(&b.trim().parse()?) as i8).to_string()],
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

fn parse_all(text: &str) -> Result<Vec<Version>> {
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    Ok(words.map(str::parse).collect::<Result<_, _>>()?)
}

/// Here, unlike in `required_version`, an empty constraint admits every version.
fn matching(constraint: &str, mut versions: Vec<Version>) -> Result<Vec<Version>> {
    if !constraint.trim().is_empty() {
        let constraint: Constraint = constraint.parse().context("the constraint is not valid")?;
        versions.retain(|version| constraint.admits(version));
    }
    Ok(versions)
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
    let given = parse_all(&query.versions)?;
    let total = given.len();
    let mut versions = matching(query.constraint.as_deref().unwrap_or_default(), given)?;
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
