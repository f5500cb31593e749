//! `tfcheck compat`: one module and its children, alone or against an earlier release.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};

use super::options::{ModuleOptions, Options};
use crate::basics::base::{Base, Baseline, local};
use crate::basics::file::{self, Boundary};
use crate::check::{self, Context, ModuleSelection};
use crate::config::{Flags, Policies, Settings};
use crate::modules::{fetch, module};
use crate::report::{RedactedReport, Verification};
use crate::run::verify;

/// The arguments of `tfcheck compat`.
#[derive(clap::Args)]
pub struct Args {
    /// A folder, a git URL (URL//dir?ref=R) or a registry address (NAMESPACE/NAME/SYSTEM[@VERSION])
    source: String,
    /// An earlier release, to see what changed for callers: another source, or a git ref or version of SOURCE
    #[arg(long, value_name = "SOURCE|REF")]
    base: Option<String>,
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
    let base = match &args.base {
        Some(base) => {
            let mut base = read_base(base, &args.source, &settings)?;
            // Two releases are compared, and not two configurations of tfcheck.
            base.files.retain(|path, _| !settings.config_paths.contains(path));
            Baseline::Known(base)
        }
        None => Baseline::None,
    };
    let fetcher = args.module_options.fetcher()?;
    let mut context = Context { modules: ModuleSelection::Module(Vec::new()), base, fetcher, ..Context::default() };
    let mut report = check::run(&settings, &context)?;
    if args.verify {
        let verified = verify(&report, &settings, Duration::from_secs(args.timeout.into()))?;
        context.modules = ModuleSelection::Module(verified);
        report = check::run(&settings, &context)?;
        if report.verified.iter().all(|verification| verification.outcome.support().is_none()) {
            tracing::warn!("no engine gave a verdict, so the result is inference alone");
        }
    }
    if args.base.is_some() && report.modules.iter().all(|module| module.bump.is_none()) {
        tracing::info!("there is no bump: the module is the same as its base, or a file of either does not parse");
    }
    args.options.finish(report, &settings)
}

/// What the installed engines say of the module in the report `inferred`.
fn verify(inferred: &RedactedReport, settings: &Settings, timeout: Duration) -> Result<Vec<Verification>> {
    let module = inferred.modules.iter().find(|module| !module.by_release.is_empty());
    let status = |release| module?.engines.get(&release).or(module?.by_release.get(&release)).copied();
    let sources = verify::Sources::list(&check::load_graph(&settings.dir, &settings.boundary)?, &settings.boundary);
    let policy = Policies::new(settings, &Baseline::None).of(".");
    verify::VerifyJob { sources, inferred: &status, timeout }.run(&policy.matrix)
}

/// What differs between the module and `base`, which is a folder, another source, or a ref or version of `source`.
fn read_base(base: &str, source: &str, settings: &Settings) -> Result<Base> {
    if Path::new(base).is_dir() {
        return against_folder(&Path::new(base).canonicalize()?, &Boundary::Anywhere, &settings.dir);
    }
    let base_source = if Path::new(source).is_dir() {
        // `origin/release/v1` is both a branch and a registry address, so git is asked first.
        match settings.read_base(base) {
            Err(_) if is_source(base) => base.to_owned(),
            by_git => return by_git,
        }
    } else if is_source(base) {
        base.to_owned()
    } else {
        at_reference(source, base)?
    };
    let download = fetch::download(&base_source).context("cannot get the base")?;
    against_folder(&download.module, &Boundary::Within(vec![download.package.clone()]), &settings.dir)
}

/// Compares the two modules' folders, and each child outside them with the folder at the same path from the other.
fn against_folder(old_module: &Path, old_boundary: &Boundary, module: &Path) -> Result<Base> {
    let old_graph = check::load_graph(old_module, old_boundary)?;
    ensure!(old_graph.nodes[0].outline.head.is_some(), "the base holds no module: it has no .tf or .tofu file");
    let mut base = local::from_folder(old_module, module, &module::needs_base_content)?;
    for id in old_graph.local_closure([0], |edge| !edge.from_test) {
        let old_child = &old_graph.nodes[id].dir;
        let child = file::tidy(&module.join(file::relative(old_child, old_module)));
        if !old_child.starts_with(old_module) && child != *old_child {
            base.files.extend(local::from_folder(old_child, &child, &module::needs_base_content)?.files);
        }
    }
    Ok(base)
}

/// Whether the text is shaped like a URL or a registry address, and not like a tag or a version.
fn is_source(text: &str) -> bool {
    text.contains(':') || text.matches('/').count() >= 2
}

/// `source` at another git ref or registry version.
fn at_reference(source: &str, reference: &str) -> Result<String> {
    let (location, query) = source.split_once('?').unwrap_or((source, ""));
    let package = location.rsplit_once("//").map_or(location, |(package, _)| package);
    let is_archive = |name: &str| [".zip", ".tgz", ".tar.gz"].iter().any(|ending| name.ends_with(ending));
    if is_archive(location) || is_archive(package) || query.split('&').any(|pair| pair.starts_with("archive=")) {
        bail!("an archive has no other versions, so --base must be a whole source too");
    }
    // Only in a registry address does a version follow `@`. In a URL, a host does, and then a path.
    let location = match location.rsplit_once('@') {
        Some((address, rest)) if !rest.contains(':') && !address.contains("://") => {
            format!("{address}{}", rest.find("//").map_or("", |start| &rest[start..]))
        }
        _ => location.to_owned(),
    };
    let (versions, mut kept): (Vec<&str>, Vec<&str>) =
        query.split('&').partition(|pair| pair.starts_with("ref=") || pair.starts_with("version="));
    // People also write the folder after the ref.
    let folder = versions.iter().find_map(|pair| Some(&pair[pair.find("//")?..])).unwrap_or_default();
    let own = format!("ref={reference}{folder}");
    kept.retain(|pair| !pair.is_empty());
    kept.push(&own);
    Ok(format!("{location}?{}", kept.join("&")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_keeps_all_but_its_version() {
        for (source, expected) in [
            ("acme/vpc/aws", "acme/vpc/aws?ref=v1"),
            ("acme/vpc/aws@2.0.0//modules/a", "acme/vpc/aws//modules/a?ref=v1"),
            ("acme/vpc/aws//modules/a@2.0.0", "acme/vpc/aws//modules/a?ref=v1"),
            ("localhost:8080/acme/vpc/aws@2.0.0", "localhost:8080/acme/vpc/aws?ref=v1"),
            ("git@example.com:a/b.git?ref=v2//c", "git@example.com:a/b.git?ref=v1//c"),
            ("git::ssh://git@example.com/b//c?depth=1&ref=v2", "git::ssh://git@example.com/b//c?depth=1&ref=v1"),
        ] {
            assert_eq!(at_reference(source, "v1").ok().as_deref(), Some(expected));
        }
        assert!(at_reference("https://example.com/a.zip//b", "v1").is_err());
    }
}
