//! `tfcheck compat`: one module and its children.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::options::{ModuleOptions, Options};
use crate::base::Baseline;
use crate::check::{self, Context, ModuleSelection};
use crate::config::{Flags, Policies, Settings};
use crate::file::Boundary;
use crate::report::{RedactedReport, Verification};
use crate::{fetch, verify};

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
    module_options: ModuleOptions,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let path = Path::new(&args.source);
    ensure!(!path.is_file(), "{} is a file; give the folder of its module", path.display());
    let download = (!path.is_dir()).then(|| fetch::download(&args.source)).transpose()?;
    // The configuration inside a download is not the user's.
    let is_configured = download.is_none() && Settings::are_in(path);
    let flags = Flags { providers: args.module_options.providers.clone(), ..args.options.flags() };
    let mut settings = Settings::load(if is_configured { path } else { Path::new(".") }, &flags, Boundary::Anywhere)?;
    settings.plans.clear();
    settings.expect.clear();
    (settings.dir, settings.boundary) = match &download {
        Some(download) => (download.module.clone(), Boundary::Within(vec![download.package.clone()])),
        None => (path.canonicalize()?, Boundary::Anywhere),
    };
    let mut report = check(&settings, Vec::new())?;
    if args.verify {
        report = verified(&report, &settings, Duration::from_secs(args.timeout.into()))?;
    }
    args.options.finish(report, &settings)
}

fn check(settings: &Settings, verifications: Vec<Verification>) -> Result<RedactedReport> {
    check::run(settings, &Context { modules: ModuleSelection::Module(verifications), ..Context::default() })
}

/// The report again, with the engines' verdicts in place of the inferred ones.
fn verified(inferred: &RedactedReport, settings: &Settings, timeout: Duration) -> Result<RedactedReport> {
    let called = inferred.modules.iter().filter_map(|module| settings.dir.join(&module.path).canonicalize().ok());
    let subject = verify::ModuleTree { module: &settings.dir, called: called.collect(), boundary: &settings.boundary };
    let policy = Policies::new(settings, &Baseline::None).of(".");
    let mut verifications = verify::run(&subject, &policy.matrix, timeout)?;
    let module = inferred.modules.iter().find(|module| module.path == ".");
    for verification in &mut verifications {
        verification.inferred = module.and_then(|module| {
            module.engines.get(&verification.release).or(module.by_release.get(&verification.release)).copied()
        });
    }
    if verifications.iter().all(|verification| verification.outcome.support().is_none()) {
        tracing::warn!("no engine gave a verdict, so the result is inference alone");
    }
    check(settings, verifications)
}
