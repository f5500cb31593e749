//! `tfcheck action`: the container's entry point. Checks a pull request and publishes the result.

use std::process::ExitCode;

use anyhow::{Result, anyhow};

use crate::check;
use crate::github::{self, Environment, Inputs, Prepared, Publisher, Runner, Session};
use crate::report::RedactedReport;
use crate::review::{History, Review};

pub fn run() -> Result<ExitCode> {
    run_with(&Environment::read(), None, judge).map(|fails| ExitCode::from(u8::from(fails)))
}

/// Publishes the report that `judge` makes, or `fault` in its place. Tells whether the report fails the step.
pub fn run_with(
    environment: &Environment,
    fault: Option<String>,
    judge: impl FnOnce(&mut Prepared, Option<&mut Review>) -> Result<RedactedReport>,
) -> Result<bool> {
    let mut inputs = Inputs::read(environment);
    inputs.fault = fault.or(inputs.fault);
    let runner = Runner::new(environment, inputs.token.as_deref());
    let describe = |error: anyhow::Error| runner.redact(&format!("{error:#}")).into_owned();
    let session = match Session::open(environment, inputs).map_err(describe) {
        Ok(session) => session,
        Err(error) => {
            github::publish_early_error(environment, &runner, &error);
            return Err(anyhow!(error));
        }
    };

    let prepared = Prepared::new(&session, &runner);
    let mut review = session.review(prepared.as_ref().ok().and_then(|prepared| prepared.rules.clone()));
    if let Some(Err(fault)) = review.as_mut().map(|review| session.read_batch(review)) {
        runner.warn(&format!("Any other pull request of this push counts as not reviewed: {fault}."));
    }
    let checked = prepared.and_then(|mut prepared| {
        prepared.context.reviewed = session.reviewed(review.as_ref());
        Ok((judge(&mut prepared, review.as_mut())?, prepared))
    });

    let publisher = Publisher { session: &session, runner: &runner, review: review.as_ref() };
    match checked.map_err(describe) {
        Ok((report, prepared)) => {
            publisher.publish(&report, &prepared).map_err(|fault| anyhow!(runner.redact(&fault).into_owned()))?;
            Ok(report.fails())
        }
        Err(error) => {
            publisher.publish_error(&error);
            Err(anyhow!(error))
        }
    }
}

pub fn judge(prepared: &mut Prepared, review: Option<&mut Review>) -> Result<RedactedReport> {
    let Prepared { settings, context, logs, .. } = prepared;
    if !logs.is_empty() {
        return check::applied::run(settings, context, logs);
    }
    let Some(review) = review else { return check::run(settings, context) };
    let check = |History { approval, earlier }| {
        (context.approval, context.earlier) = (approval, earlier);
        check::run(settings, context)
    };
    review.judge(check, |report| &report.plans)
}
