//! `tfcheck explain`: a rule's page.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::options::print;
use crate::config;
use crate::render::rule_page;
use crate::rules::{self, RULES};

/// Prints the page of the rule called `name`, or without one, of every rule.
pub fn run(name: Option<&str>) -> Result<ExitCode> {
    let page = match name {
        Some(name) => rule_page::one(rules::get(config::rule_named(name).map_err(|error| anyhow!(error))?)),
        None => rule_page::all(RULES),
    };
    print(|out| out.write_all(page.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
