//! `tfcheck action`: the container's entry point. Checks a pull request and publishes the result.

use std::process::ExitCode;

use anyhow::{Result, anyhow};

use crate::check;
use crate::github::{Inputs, Runner, Session};

pub fn run() -> Result<ExitCode> {
    let inputs = Inputs::read();
    let runner = Runner::new(inputs.token.as_deref());
    let describe = |error: anyhow::Error| runner.redact(&format!("{error:#}")).into_owned();
    let mut session = Session::open(&runner, inputs).map_err(describe).map_err(|error| {
        Session::publish_early_error(&runner, &error);
        anyhow!(error)
    })?;
    let checked = session.prepare().and_then(|(settings, context)| Ok((check::run(&settings, &context)?, settings)));
    match checked.map_err(describe) {
        Ok((report, settings)) => {
            session.publish(&report, &settings);
            Ok(ExitCode::from(u8::from(report.fails())))
        }
        Err(error) => {
            session.publish_error(&error);
            Err(anyhow!(error))
        }
    }
}
