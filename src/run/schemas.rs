//! Has an installed engine download one release of a provider and print its schema, and caches the answer.
//!
//! The engine works in an empty folder, so it reads none of the checked code. It does start the provider.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use wait_timeout::ChildExt;

use super::verify::installed;
use crate::basics::prose::{code, shortened};
use crate::basics::version::Version;
use crate::modules::fetch::cache_entry;
use crate::modules::provider::FetchedSchema;

const TIMEOUT: Duration = Duration::from_secs(600);

/// The newest release in a range can change, so it is asked for again after this time.
const RANGE_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

/// The variables that the provider gets. It needs no credentials to print its schema.
const PLAIN_VARIABLES: [&str; 9] =
    ["PATH", "HOME", "TMPDIR", "TMP", "TEMP", "SYSTEMROOT", "USERPROFILE", "TF_CLI_CONFIG_FILE", "TERRAFORM_CLI_PATH"];

/// The newest engine knows the most kinds of types. Before 0.14 there is no way to ask which release it picked.
static ENGINE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let newest = installed::find().into_iter().max_by_key(|(release, _)| release.version());
    newest.filter(|(release, _)| (release.major, release.minor) >= (0, 14)).map(|(_, program)| program)
});

/// The schema of the newest release that `constraint` admits. It is `None` if that takes an engine, and there is none.
pub fn fetch(source: &str, constraint: &str) -> Result<Option<FetchedSchema>> {
    let entry = cache_entry("schemas", &format!("{source} {constraint}"));
    let is_exact = constraint.parse::<Version>().is_ok();
    if let Some(cached) = entry.as_deref().and_then(|entry| read_cached(entry, is_exact)) {
        return Ok(Some(cached));
    }
    let Some(program) = ENGINE.as_deref() else { return Ok(None) };
    tracing::info!("getting the schema of {} {}", code(shortened(source, 200)), code(constraint));
    let fetched = ask(program, source, constraint)?;
    if let Some(Err(error)) = entry.map(|entry| write_cached(&entry, &fetched)) {
        tracing::debug!("cannot cache the schema: {error:#}");
    }
    Ok(Some(fetched))
}

/// An entry has the version on its first line, and then the schema. One that is damaged counts as missing.
fn read_cached(entry: &Path, is_exact: bool) -> Option<FetchedSchema> {
    let age = entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
    let text = fs::read_to_string(entry).ok().filter(|_| is_exact || age < RANGE_LIFETIME)?;
    let (version, json) = text.split_once('\n')?;
    serde_json::from_str::<serde::de::IgnoredAny>(json).ok()?;
    Some(FetchedSchema { version: version.to_owned(), json: json.to_owned() })
}

/// The entry appears whole or not at all, so runs can share the cache.
fn write_cached(entry: &Path, fetched: &FetchedSchema) -> Result<()> {
    let folder = entry.parent().context("the cache has no folder")?;
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, format!("{}\n{}", fetched.version, fetched.json))?;
    draft.persist(entry)?;
    Ok(())
}

fn ask(program: &Path, source: &str, constraint: &str) -> Result<FetchedSchema> {
    let folder = tempfile::tempdir()?;
    let module = json!({"terraform": {"required_providers": {"wanted": {"source": source, "version": constraint}}}});
    fs::write(folder.path().join("main.tf.json"), module.to_string())?;
    let engine = || {
        let mut command = Command::new(program);
        command.current_dir(folder.path()).env("CHECKPOINT_DISABLE", "1");
        for variable in ["TF_DATA_DIR", "TF_WORKSPACE", "TF_LOG", "TF_CLI_ARGS", "TF_CLI_ARGS_init"] {
            command.env_remove(variable);
        }
        command
    };
    output_of(engine().args(["init", "-backend=false", "-input=false", "-no-color"]))?;
    let versions: Value = serde_json::from_str(&output_of(engine().args(["version", "-json"]))?)?;
    let version = versions["provider_selections"].as_object().and_then(|it| it.values().next()?.as_str());
    let version = version.context("the engine named no release")?.to_owned();
    let plain = PLAIN_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = engine();
    command.env_clear().envs(plain).env("CHECKPOINT_DISABLE", "1");
    Ok(FetchedSchema { version, json: output_of(command.args(["providers", "schema", "-json"]))? })
}

fn output_of(command: &mut Command) -> Result<String> {
    // These are files, because a provider that outlives the engine would hold a pipe open.
    let logs = tempfile::tempdir()?;
    let [output, errors] = ["output", "errors"].map(|name| logs.path().join(name));
    command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&errors)?);
    let mut child = command.spawn().context("cannot start the engine")?;
    let Some(status) = child.wait_timeout(TIMEOUT)? else {
        child.kill()?;
        child.wait()?;
        bail!("the engine took more than {} seconds", TIMEOUT.as_secs());
    };
    let said = anstream::adapter::strip_str(&String::from_utf8_lossy(&fs::read(errors)?)).to_string();
    // Only the error's title is shown, since its detail can hold the address of a mirror with a password.
    let title = said.lines().find_map(|line| line.split_once("Error: ")).map(|(_, title)| title.trim());
    ensure!(status.success(), "the engine says {}", code(shortened(title.unwrap_or("nothing, and fails"), 200)));
    Ok(fs::read_to_string(output)?)
}
