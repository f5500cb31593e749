//! Runs one engine on a copy of a module, and tells a failure of the module from one of its surroundings.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::basics::version::{Engine, Release};
use crate::report::Outcome;

const VERSION_TIMEOUT: Duration = Duration::from_secs(20);

/// What an engine says, in lower case, when a constraint excludes it.
const REFUSALS: [&str; 5] = [
    "unsupported terraform core version",
    "unsupported opentofu core version",
    "incompatible module",
    "doesn't meet the version requirements",
    "doesn't meet the\nversion requirements",
];
/// What it says when the code is for another version of the language.
const VERSION_CAUSES: [&str; 7] = [
    "call to unknown function",
    "experiment has concluded",
    "unknown experiment keyword",
    "unsupported language edition",
    "reserved block type name",
    "reserved argument name",
    "invalid quoted type constraints",
];
/// What it says when a provider, the network or the machine fails.
const OUTSIDE_FAILURES: [&str; 24] = [
    "failed to query available provider",
    "failed to install provider",
    "failed to resolve provider",
    "error installing provider",
    "error checking for available provider",
    "incompatible provider version",
    "invalid provider registry host",
    "no provider \"",
    "no available provider",
    "no suitable version",
    "not available for installation",
    "missing required provider",
    "could not load plugin",
    "failed to load plugin",
    "failed to instantiate provider",
    "could not satisfy plugin requirements",
    "provider configuration not present",
    "failed to download module",
    "error downloading modules",
    "error accessing remote module registry",
    "registry service unreachable",
    "failed to request discovery document",
    "dial tcp",
    "no space left on device",
];

/// How a command ended, with all that it printed.
enum Exit {
    Success(String),
    Failure(String),
    TimedOut,
}

/// The release that `program` says it is when it runs in `dir`.
pub fn release(program: &Path, dir: &Path) -> Option<Release> {
    let (Exit::Success(output) | Exit::Failure(output)) = run(program, &["version"], dir, VERSION_TIMEOUT).ok()? else {
        return None;
    };
    output.lines().find_map(|line| {
        let (name, version) = line.trim().split_once(" v")?;
        let engine = Engine::ALL.into_iter().find(|engine| engine.to_string() == name)?;
        Some(Release::new(engine, &version.parse().ok()?))
    })
}

/// The outcome of `init` and `validate` in `dir`, with the first error.
pub fn validate(program: &Path, release: Release, dir: &Path, timeout: Duration) -> (Outcome, Option<String>) {
    let deadline = Instant::now() + timeout;
    // A version manager's shim may choose by what it finds in the folder.
    if let Some(other) = self::release(program, dir).filter(|other| *other != release) {
        return (Outcome::Inconclusive, Some(format!("{} runs {other} here", program.display())));
    }
    let mut validate = vec!["validate", "-no-color"];
    if (release.major, release.minor) == (0, 11) {
        validate.push("-check-variables=false");
    }
    for args in [&["init", "-backend=false", "-input=false", "-no-color"][..], &validate] {
        match run(program, args, dir, deadline.saturating_duration_since(Instant::now())) {
            Ok(Exit::Success(_)) => {}
            Ok(Exit::Failure(output)) => return classify(&output),
            Ok(Exit::TimedOut) => return (Outcome::TimedOut, None),
            Err(error) => return (Outcome::Inconclusive, Some(error.to_string())),
        }
    }
    (Outcome::Supported, None)
}

/// Whether an engine's error blames its own version.
pub fn names_version(error: &str) -> bool {
    let error = error.to_lowercase();
    VERSION_CAUSES.iter().any(|phrase| error.contains(phrase))
}

fn run(program: &Path, args: &[&str], dir: &Path, timeout: Duration) -> std::io::Result<Exit> {
    // A file, because a provider that outlives the engine would hold a pipe open.
    let mut log = tempfile::tempfile()?;
    let mut command = Command::new(program);
    command.args(args).current_dir(dir).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    command.env("TF_IN_AUTOMATION", "1").env("CHECKPOINT_DISABLE", "1").env("TFENV_AUTO_INSTALL", "false");
    // These would send files outside the copy, or to a cache that parallel runs corrupt.
    for variable in ["TF_DATA_DIR", "TF_WORKSPACE", "TF_LOG", "TF_LOG_PATH", "TF_PLUGIN_CACHE_DIR"] {
        command.env_remove(variable);
    }
    let mut child = command.spawn()?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        return child.wait().map(|_| Exit::TimedOut);
    };
    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(1 << 20).read_to_end(&mut bytes)?;
    let output = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
    Ok(if status.success() { Exit::Success(output) } else { Exit::Failure(output) })
}

fn classify(output: &str) -> (Outcome, Option<String>) {
    let lower = output.to_lowercase();
    let mut lines = output.lines().map(|line| line.trim_start_matches(['│', ' ']));
    let error =
        lines.find_map(|line| line.strip_prefix("Error")).map(|rest| rest.trim_start_matches(':').trim().to_owned());
    let outcome = if REFUSALS.iter().any(|phrase| lower.contains(phrase)) {
        Outcome::Refused
    } else if OUTSIDE_FAILURES.iter().any(|phrase| lower.contains(phrase))
        || (error.is_none() && !output.contains("CRASH"))
    {
        Outcome::Inconclusive
    } else {
        Outcome::Broken
    };
    (outcome, error.or_else(|| output.lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned)))
}
