//! `tfcheck schema`: JSON Schemas, generated from the types.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use schemars::generate::SchemaSettings;

use super::options::print;
use crate::config::Document;
use crate::report::Report;

/// A format that has a schema.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SchemaName {
    /// .tfcheck.yml
    Config,
    /// The output of --format json
    Report,
}

pub fn run(format: SchemaName) -> Result<ExitCode> {
    let schema = match format {
        SchemaName::Config => SchemaSettings::draft07().into_generator().into_root_schema_for::<Document>(),
        SchemaName::Report => {
            SchemaSettings::draft07().for_serialize().into_generator().into_root_schema_for::<Report>()
        }
    };
    let text = serde_json::to_string_pretty(&schema)?;
    print(|out| writeln!(out, "{text}"))?;
    Ok(ExitCode::SUCCESS)
}
