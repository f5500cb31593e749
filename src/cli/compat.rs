//! `tfcheck compat`: one module and its children.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::options::Options;
use crate::check::{self, Context, Subject, Verdicts};
use crate::config::Settings;
use crate::file::Boundary;
use crate::plan::Mask;
use crate::report::Report;
use crate::{source, verify};

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a git URL (URL//dir?ref=R) or a registry address (NAMESPACE/NAME/SYSTEM[@VERSION])
    source: String,
    /// Also run init and validate, on a copy, with each version of the matrix that is installed
    #[arg(long)]
    verify: bool,
    /// How long one engine may take under --verify
    #[arg(long, value_name = "SECONDS", default_value_t = 300, requires = "verify")]
    timeout: u32,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let path = Path::new(&args.source);
    ensure!(!path.is_file(), "{} is a file; give the folder of its module", path.display());
    let download = (!path.is_dir()).then(|| source::download(&args.source)).transpose()?;
    // The configuration inside a download is not the user's.
    let is_configured = download.is_none() && Settings::are_in(path);
    let mut settings =
        Settings::load(if is_configured { path } else { Path::new(".") }, &args.options.flags(), Boundary::Anywhere)?;
    settings.plans.clear();
    settings.expect.clear();
    (settings.dir, settings.boundary) = match &download {
        Some(download) => (download.module.clone(), Boundary::Within(vec![download.package.clone()])),
        None => (path.canonicalize()?, Boundary::Anywhere),
    };
    let mut report = check(&settings, Verdicts::new())?;
    if args.verify {
        report = verified(&report, &settings, Duration::from_secs(args.timeout.into()))?;
    }
    args.options.finish(report, &settings)
}

fn check(settings: &Settings, verdicts: Verdicts) -> Result<Report> {
    check::run(settings, &Context { subject: Subject::Module(verdicts), ..Context::default() })
}

/// The report again, with the engines' verdicts in place of the inferred ones.
fn verified(inferred: &Report, settings: &Settings, timeout: Duration) -> Result<Report> {
    let called = inferred.modules.iter().filter_map(|module| settings.dir.join(&module.path).canonicalize().ok());
    let subject = verify::Subject { module: &settings.dir, called: called.collect(), boundary: &settings.boundary };
    let policy = settings.policy(".");
    let mut trials = verify::run(&subject, &policy.matrix, timeout)?;
    let module = inferred.modules.iter().find(|module| module.path == ".");
    let mask = Mask::new(policy.mask);
    for trial in &mut trials {
        trial.inferred = module
            .and_then(|module| module.engines.get(&trial.release).or(module.by_release.get(&trial.release)).copied());
        trial.error = trial.error.as_deref().map(|error| mask.scrub(error).into_owned());
    }
    let verdicts: Verdicts = (trials.iter())
        .filter_map(|trial| Some((trial.release, (trial.outcome.support()?, trial.error.clone().unwrap_or_default()))))
        .collect();
    if verdicts.is_empty() {
        tracing::warn!("no engine gave a verdict, so the result is inference alone");
    }
    Ok(Report { verified: trials, ..check(settings, verdicts)? })
}
