//! Turns the sources of remote calls into folders, downloading each package once.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashSet;
use indexmap::IndexSet;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use reqwest::Url;

use super::address::{ArchiveFormat, Origin, RemoteSource};
use super::cli_config::CliConfig;
use super::github::{GitHub, GitHubAccess};
use super::once::Once;
use super::registry::{self, Registries};
use super::request::Request;
use super::store::{Store, Stored};
use super::web::Web;
use super::{archive, git};
use crate::basics::https;
use crate::basics::module_source::without_credentials;
use crate::modules::module::{Fetched, Package};
use crate::modules::provider::SchemaFetcher;

const PARALLEL_DOWNLOADS: usize = 8;
/// How many times one source may point to another.
const MAX_POINTERS: usize = 5;

/// What one run may download.
struct Limits {
    packages: usize,
    download_bytes: usize,
    /// Of one archive, once it is unpacked.
    archive_bytes: u64,
    /// Of all archives together.
    total_bytes: u64,
    /// No download starts after this long.
    time: Duration,
}

const AT_A_DESK: Limits = Limits {
    packages: 2_000,
    download_bytes: 256 << 20,
    archive_bytes: 512 << 20,
    total_bytes: 16 << 30,
    time: Duration::MAX,
};

const IN_THE_ACTION: Limits = Limits {
    packages: 200,
    download_bytes: 64 << 20,
    archive_bytes: 256 << 20,
    total_bytes: 1 << 30,
    time: Duration::from_secs(300),
};

/// Follows remote module calls. Downloads that are not cached go when it does.
pub struct Fetcher {
    /// Gets the schemas of providers too. It is set only where an engine may be started.
    pub schemas: Option<SchemaFetcher>,
    web: Web,
    registries: Registries,
    store: Store,
    limits: Limits,
    /// Whether a plain URL that points nowhere is tried as a git repository, which Terraform would not do.
    guesses_git: bool,
    /// The time of the first download.
    started: std::sync::OnceLock<Instant>,
    asked: Mutex<HashSet<Origin>>,
    unpacked_bytes: AtomicU64,
    /// Each package with its main module's folder, by an origin that names one version at most.
    packages: Once<Origin, Fetched>,
}

impl Fetcher {
    /// For the command line, which may fetch from anywhere that the user can.
    pub fn for_command_line() -> Result<Self> {
        let authorities = std::env::var_os("SSL_CERT_FILE").map(|path| https::authorities(path.as_ref()));
        let authorities = authorities.transpose().context("SSL_CERT_FILE")?.unwrap_or_default();
        let web = Web::new(authorities, AT_A_DESK.download_bytes, None)?;
        Ok(Self::new(web, CliConfig::of_user(), Store::cached(), AT_A_DESK))
    }

    /// For the action, which fetches only from GitHub and the public registries, runs no git and keeps no cache.
    pub fn for_action(access: GitHubAccess) -> Result<Self> {
        let github = GitHub::new(&access)?;
        let web = Web::new(access.authorities, IN_THE_ACTION.download_bytes, Some(github))?;
        Ok(Self::new(web, CliConfig::default(), Store::temporary(), IN_THE_ACTION))
    }

    /// For a source that the user typed. It is never cached, since engines may be run on it.
    pub(super) fn for_one_source() -> Result<Self> {
        Ok(Self { store: Store::temporary(), guesses_git: true, ..Self::for_command_line()? })
    }

    fn new(web: Web, config: CliConfig, store: Store, limits: Limits) -> Self {
        let (started, asked, unpacked_bytes, packages) = Default::default();
        let registries = Registries::new(config);
        Self {
            schemas: None,
            web,
            registries,
            store,
            limits,
            guesses_git: false,
            started,
            asked,
            unpacked_bytes,
            packages,
        }
    }

    pub(super) fn fetch_one(&self, source: &str) -> Result<Fetched> {
        let fetched = self.fetch(&RemoteSource::parse(source)?)?;
        tracing::info!("checking {}", fetched.0.name);
        Ok(fetched)
    }

    /// Fetches the source and `version` of each call in parallel. It answers in their order, with a reason for each failure.
    pub fn fetch_all(&self, calls: &[(&str, Option<&str>)]) -> Vec<Result<Fetched, String>> {
        if calls.is_empty() {
            return Vec::new();
        }
        let distinct: IndexSet<_> = calls.iter().copied().collect();
        let addresses: Vec<_> = distinct.iter().map(|(source, version)| self.admit(source, *version)).collect();
        let progress = ProgressBar::new(addresses.len() as u64);
        if let Ok(style) = ProgressStyle::with_template("Fetching modules {bar:30} {pos}/{len} {elapsed}") {
            progress.set_style(style);
        }
        progress.enable_steady_tick(Duration::from_millis(500));
        let fetch = |address: Result<RemoteSource>| {
            let fetched = address.and_then(|address| self.fetch(&address));
            progress.inc(1);
            fetched.map_err(|error| without_credentials(&format!("{error:#}")))
        };
        let fetch_each = || addresses.into_par_iter().with_max_len(1).map(fetch).collect();
        // Downloads wait for the network, so they get more threads than there are cores.
        let answers: Vec<_> = match rayon::ThreadPoolBuilder::new().num_threads(PARALLEL_DOWNLOADS).build() {
            Ok(pool) => pool.install(fetch_each),
            Err(_) => fetch_each(),
        };
        progress.finish_and_clear();
        calls.iter().filter_map(|call| answers.get(distinct.get_index_of(call)?).cloned()).collect()
    }

    /// Counts a call against the limit on packages. That is done in order, so the same calls are left out in every run.
    fn admit(&self, source: &str, version: Option<&str>) -> Result<RemoteSource> {
        let address = RemoteSource::of_call(source, version)?;
        let mut asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        let most = self.limits.packages;
        ensure!(asked.len() < most || asked.contains(&address.origin), "it is past the limit of {most} packages");
        asked.insert(address.origin.clone());
        Ok(address)
    }

    fn fetch(&self, address: &RemoteSource) -> Result<Fetched> {
        let origin = self.with_chosen_version(&address.origin)?;
        let (package, main) = self.packages.get(origin.clone(), || {
            let Stored { files, main } = self.stored(&origin)?;
            Ok((Arc::new(Package::new(files, main.clone(), origin.name())), main))
        })?;
        let module = address.folder_in(&main, &package.dir)?;
        Ok((package, module))
    }

    /// The origin with one version in place of a registry's constraint. A cached version needs no request.
    fn with_chosen_version(&self, origin: &Origin) -> Result<Origin> {
        let Origin::Registry { host, module, version: wanted } = origin else { return Ok(origin.clone()) };
        let is_cached = |version: &String| self.store.find(&self.registry_key(host, module, version)).is_some();
        let version = match wanted.as_deref().and_then(registry::exact).filter(is_cached) {
            Some(version) => version,
            None => {
                self.check_time()?;
                self.registries.choose(&self.web, host, module, wanted.as_deref())?
            }
        };
        Ok(Origin::Registry { host: host.clone(), module: module.clone(), version: Some(version) })
    }

    fn registry_key(&self, host: &str, module: &str, version: &str) -> String {
        format!("registry {} {module} {version}", self.registries.service_override(host).unwrap_or(host))
    }

    /// A registry's version and a commit never change, so they are cached. An archive or a plain URL may.
    fn stored(&self, origin: &Origin) -> Result<Stored> {
        let key = match origin {
            Origin::Registry { host, module, version: Some(version) } => Some(self.registry_key(host, module, version)),
            Origin::Git { url, reference } if self.web.github.is_none() && !self.guesses_git => {
                git::commit(url, reference.as_deref())?.map(|commit| format!("git {url} {commit}"))
            }
            _ => None,
        };
        match key.as_deref().and_then(|key| self.store.find(key)) {
            Some(stored) => Ok(stored),
            None => self.store.add(key.as_deref(), |into| self.download(origin, into, MAX_POINTERS)),
        }
    }

    /// Fills the empty folder `into`, and gives the main module's folder.
    fn download(&self, origin: &Origin, into: &Path, pointers_left: usize) -> Result<PathBuf> {
        self.check_time()?;
        let address = match origin {
            Origin::Git { url, reference } => return self.download_repository(url, reference.as_deref(), into),
            Origin::Archive { url, format } => {
                self.download_archive(url.parse::<Url>()?.into(), *format, into)?;
                return Ok(into.to_owned());
            }
            Origin::Registry { host, module, version } => {
                let version = version.as_deref().unwrap_or_default();
                RemoteSource::of_pointer(&self.registries.locate(&self.web, host, module, version)?)?
            }
            Origin::Pointer { url } => match self.follow_pointer(url) {
                Err(_) if self.guesses_git => RemoteSource::of_repository(url),
                source => RemoteSource::of_pointer(&source?)?,
            },
        };
        ensure!(pointers_left > 0, "it points on to another source more than {MAX_POINTERS} times");
        address.folder_in(&self.download(&address.origin, into, pointers_left - 1)?, into)
    }

    fn follow_pointer(&self, url: &str) -> Result<String> {
        let mut url: Url = url.parse()?;
        url.query_pairs_mut().append_pair("terraform-get", "1");
        self.web
            .get(url.into())?
            .pointer()
            .context("the URL is no archive, and its answer has no X-Terraform-Get header")
    }

    fn download_repository(&self, url: &str, reference: Option<&str>, into: &Path) -> Result<PathBuf> {
        let Some(github) = &self.web.github else {
            git::check_out(url, reference, into)?;
            return Ok(into.to_owned());
        };
        self.download_archive(github.archive(url, reference)?, ArchiveFormat::TarGz, into)?;
        // GitHub wraps the files in one folder.
        match &into.read_dir()?.collect::<Result<Vec<_>, _>>()?[..] {
            [wrapper] if wrapper.file_type()?.is_dir() => Ok(wrapper.path()),
            _ => bail!("GitHub's archive does not hold one folder"),
        }
    }

    fn download_archive(&self, request: Request, format: ArchiveFormat, into: &Path) -> Result<()> {
        let most = self.limits.total_bytes;
        let has_room = || self.unpacked_bytes.load(Ordering::Relaxed) <= most;
        ensure!(has_room(), "the downloads are past the limit of {} GiB in all", most >> 30);
        let size = archive::unpack(&self.web.get(request)?.body, format, into, self.limits.archive_bytes)?;
        self.unpacked_bytes.fetch_add(size, Ordering::Relaxed);
        Ok(())
    }

    fn check_time(&self) -> Result<()> {
        let (spent, most) = (self.started.get_or_init(Instant::now).elapsed(), self.limits.time);
        ensure!(spent < most, "the downloads are past the limit of {} minutes", most.as_secs() / 60);
        Ok(())
    }
}
