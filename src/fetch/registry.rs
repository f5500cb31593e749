//! The module registry protocol: discovery, the list of versions, and where one is stored.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::{StatusCode, Url};
use serde::Deserialize;

use super::address::without_credentials;
use crate::https;
use crate::version::{Constraint, Version};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_RESPONSE_BYTES: usize = 256 << 20;

pub struct Web {
    runtime: tokio::runtime::Runtime,
    client: reqwest::Client,
}

pub struct Response {
    /// After redirects.
    url: Url,
    location: Option<String>,
    pub body: Vec<u8>,
}

#[derive(Deserialize)]
struct Services {
    #[serde(rename = "modules.v1")]
    modules: String,
}

#[derive(Deserialize)]
struct Listing {
    modules: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    versions: Vec<ListedVersion>,
}

#[derive(Deserialize)]
struct ListedVersion {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    location: String,
}

impl Web {
    pub fn new() -> Result<Self> {
        let authorities = std::env::var_os("SSL_CERT_FILE").map(|path| https::authorities(path.as_ref()));
        let client = https::client(authorities.transpose().context("SSL_CERT_FILE")?.unwrap_or_default())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { runtime, client: client.timeout(TIMEOUT).build()? })
    }

    /// The source of the newest version that `wanted` admits.
    pub fn locate(&self, host: &str, module: &str, wanted: Option<&str>) -> Result<String> {
        let token = token(host);
        let get = |url: Url| {
            self.get(url, token.as_deref()).map_err(|error| {
                match error.downcast_ref::<StatusCode>().map(StatusCode::as_u16) {
                    Some(401 | 403) => {
                        error.context(format!("the registry wants a valid token in {}", token_variable(host)))
                    }
                    Some(404) => error.context(format!(
                        "{host} has no module {module}, or wants a token in {}",
                        token_variable(host)
                    )),
                    _ => error,
                }
            })
        };
        let discovery = self.get(discovery_url(host)?, token.as_deref())?;
        let services: Services =
            serde_json::from_slice(&discovery.body).map_err(|_| anyhow!("{host} is not a module registry"))?;
        let base = discovery.url.join(&format!("{}/", services.modules.trim_end_matches('/')))?;

        let listing: Listing = serde_json::from_slice(&get(base.join(&format!("{module}/versions"))?)?.body)
            .map_err(|_| anyhow!("the registry's list of versions is not valid"))?;
        let listed =
            listing.modules.iter().flat_map(|module| &module.versions).filter_map(|listed| listed.version.parse().ok());
        // Any range leaves out prereleases, as Terraform does.
        let constraint: Constraint = wanted.unwrap_or(">= 0").parse()?;
        let version: Version = (listed.filter(|version| constraint.admits(version)).max())
            .with_context(|| format!("no version of {module} meets {constraint}"))?;
        tracing::info!("checking {module} {version}");

        let download = get(base.join(&format!("{module}/{version}/download"))?)?;
        let in_body = serde_json::from_slice::<Download>(&download.body).ok().map(|download| download.location);
        let location = in_body.or(download.location).context("the registry does not say where the module is")?;
        let is_relative = ["/", "./", "../"].iter().any(|start| location.starts_with(start));
        Ok(if is_relative { download.url.join(&location)?.into() } else { location })
    }

    pub fn get(&self, url: Url, token: Option<&str>) -> Result<Response> {
        let shown = without_credentials(url.as_str());
        let request = token.iter().fold(self.client.get(url), |request, token| request.bearer_auth(token));
        let response = self.runtime.block_on(async {
            let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
            if !response.status().is_success() {
                bail!(response.status());
            }
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
                body.extend_from_slice(&chunk);
                ensure!(
                    body.len() <= MAX_RESPONSE_BYTES,
                    "the answer is larger than the limit of {} MiB",
                    MAX_RESPONSE_BYTES >> 20
                );
            }
            let location =
                response.headers().get("x-terraform-get").and_then(|value| value.to_str().ok()).map(str::to_owned);
            Ok(Response { url: response.url().clone(), location, body })
        });
        response.with_context(|| format!("cannot get {shown}"))
    }
}

/// A registry on this machine is asked over plain HTTP.
fn discovery_url(host: &str) -> Result<Url> {
    let name = host.split(':').next().unwrap_or(host);
    let is_local = name == "localhost" || name.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    Ok(Url::parse(&format!("{}://{host}/.well-known/terraform.json", if is_local { "http" } else { "https" }))?)
}

fn token_variable(host: &str) -> String {
    format!("TF_TOKEN_{}", host.split(':').next().unwrap_or(host).replace('-', "__").replace('.', "_"))
}

/// In the variable's name a dot is written `_` and a dash `-` or `__`. The port may be left out.
fn token(host: &str) -> Option<String> {
    let names_host = |name: &str| {
        let named = name.replace("__", "-").replace('_', ".").to_lowercase();
        named == host || named == host.replace(':', ".") || Some(named.as_str()) == host.split(':').next()
    };
    std::env::vars_os().find_map(|(name, value)| {
        name.to_str()?.strip_prefix("TF_TOKEN_").filter(|name| names_host(name))?;
        Some(value.to_str()?.trim().to_owned())
    })
}
