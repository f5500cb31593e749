//! Asks the job's token server for OIDC tokens, and keeps a valid one in a file.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use reqwest::Url;
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::basics::https;
use crate::run::private;

const TIMEOUT: Duration = Duration::from_secs(20);
const ATTEMPTS: u32 = 3;
/// A token is renewed when a third of its life has passed, but within these bounds.
const RENEWAL: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(90));

/// Where a job with `id-token: write` gets its tokens.
#[derive(Clone)]
pub struct TokenServer {
    url: String,
    bearer: String,
}

/// A file whose token is renewed until this is dropped.
pub struct TokenFile {
    folder: TempDir,
    _until_dropped: Sender<()>,
}

impl TokenServer {
    pub fn from_environment() -> Option<Self> {
        let read = |name| env::var(name).ok().filter(|value| !value.is_empty());
        Some(Self { url: read("ACTIONS_ID_TOKEN_REQUEST_URL")?, bearer: read("ACTIONS_ID_TOKEN_REQUEST_TOKEN")? })
    }

    pub fn url_for(&self, audience: &str) -> Result<Url> {
        Url::parse_with_params(&self.url, [("audience", audience)]).context("ACTIONS_ID_TOKEN_REQUEST_URL is no URL")
    }

    pub fn authorization(&self) -> String {
        format!("Bearer {}", self.bearer)
    }

    /// A token lasts some minutes, and the AWS libraries read its file again whenever their keys expire.
    pub fn keep_fresh(&self, audience: &'static str) -> Result<TokenFile> {
        let (sender, dropped) = mpsc::channel();
        let file = TokenFile { folder: private::folder()?, _until_dropped: sender };
        let (server, path) = (self.clone(), file.path());
        let mut wait = server.renew(audience, &path)?;
        thread::spawn(move || {
            while dropped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                match server.renew(audience, &path) {
                    Ok(next) => wait = next,
                    Err(error) if path.exists() => tracing::warn!("{error:#}; it is tried again"),
                    Err(_) => {}
                }
            }
        });
        Ok(file)
    }

    /// Puts a new token at `path`, and tells how long to wait before the next.
    fn renew(&self, audience: &str, path: &Path) -> Result<Duration> {
        let token = self.fetch(audience).context("cannot get an OIDC token")?;
        // A reader must never see half a token.
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(token.as_bytes())?;
        file.persist(path)?;
        Ok(life_of(&token).map_or(RENEWAL.1, |life| (life / 3).clamp(RENEWAL.0, RENEWAL.1)))
    }

    fn fetch(&self, audience: &str) -> Result<String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (client, url) = (https::client(Vec::new())?.timeout(TIMEOUT).build()?, self.url_for(audience)?);
        let ask = async || {
            let request = client.get(url.clone()).header("Authorization", self.authorization());
            request.send().await?.error_for_status()?.bytes().await
        };
        let mut answer = runtime.block_on(ask());
        for attempt in 1..ATTEMPTS {
            if answer.as_ref().is_err_and(|error| !error.status().is_some_and(|status| status.is_client_error())) {
                thread::sleep(Duration::from_secs(attempt.into()));
                answer = runtime.block_on(ask());
            }
        }
        match serde_json::from_slice::<Value>(&answer.map_err(reqwest::Error::without_url)?).unwrap_or_default()["value"].take() {
            Value::String(token) if !token.is_empty() => Ok(token),
            _ => bail!("the answer holds none"),
        }
    }
}

impl TokenFile {
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("token")
    }
}

/// How long a JSON Web Token is still valid.
fn life_of(token: &str) -> Option<Duration> {
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    Some(Duration::from_secs(claims["exp"].as_u64()?).saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?))
}
