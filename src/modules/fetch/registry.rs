//! The module registry protocol: discovery, the list of versions, and where one is stored.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use reqwest::{StatusCode, Url};
use serde::Deserialize;

use super::cli_config::{CliConfig, token_variable, without_port};
use super::once::Once;
use super::request::Request;
use super::web::Response;
use super::web::Web;
use crate::basics::version::{Comparator, Constraint, Version};

/// What the registries have answered in this run.
#[derive(Default)]
pub struct Registries {
    config: CliConfig,
    /// The URL of each host's module service.
    services: Once<String, Url>,
    /// The versions of each module, by host and name, as the registry spells them.
    listings: Once<(String, String), Arc<Vec<String>>>,
}

#[derive(Deserialize)]
struct Services {
    #[serde(rename = "modules.v1")]
    modules: String,
}

#[derive(Deserialize)]
struct Listing {
    modules: Vec<ListedModule>,
}

#[derive(Deserialize)]
struct ListedModule {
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

impl Registries {
    pub fn new(config: CliConfig) -> Self {
        Self { config, ..Self::default() }
    }

    /// The version that `init` would choose.
    pub fn choose(&self, web: &Web, host: &str, module: &str, wanted: Option<&str>) -> Result<String> {
        let constraint: Constraint = wanted.filter(|text| !text.is_empty()).unwrap_or(">= 0").parse()?;
        let listed = self.listings.get((host.to_owned(), module.to_lowercase()), || {
            let answer = self.ask(web, host, module, "versions")?;
            let listing: Listing = serde_json::from_slice(&answer.body)
                .map_err(|_| anyhow!("the registry's list of versions is not valid"))?;
            let versions = listing.modules.into_iter().flat_map(|module| module.versions);
            Ok(Arc::new(versions.map(|listed| listed.version).collect()))
        })?;
        newest(&listed, &constraint).cloned().with_context(|| format!("no version of {module} meets {constraint}"))
    }

    /// The source where the registry keeps a version.
    pub fn locate(&self, web: &Web, host: &str, module: &str, version: &str) -> Result<String> {
        let answer = self.ask(web, host, module, &format!("{version}/download"))?;
        let in_body = serde_json::from_slice::<Download>(&answer.body).ok().map(|it| answer.absolute(it.location));
        in_body.or_else(|| answer.pointer()).context("the registry does not say where the module is")
    }

    /// The URL of the host's module service, if the user has set it by hand.
    pub fn service_override(&self, host: &str) -> Option<&str> {
        self.config.service(host)
    }

    fn ask(&self, web: &Web, host: &str, module: &str, path: &str) -> Result<Response> {
        let url = self.service(web, host)?.join(&format!("{module}/{path}"))?;
        web.get(Request { token: self.config.token(host), ..url.into() }).map_err(|error| {
            let variable = token_variable(host);
            match error.downcast_ref::<StatusCode>().map(StatusCode::as_u16) {
                Some(404) if web.github.is_some() => error.context(format!("{host} has no module {module}")),
                Some(404) => error.context(format!("{host} has no module {module}, or wants a token in {variable}")),
                Some(401 | 403) if web.github.is_none() => {
                    error.context(format!("the registry wants a valid token in {variable}"))
                }
                _ => error,
            }
        })
    }

    fn service(&self, web: &Web, host: &str) -> Result<Url> {
        self.services.get(host.to_owned(), || {
            let as_folder = |url: &str| format!("{}/", url.trim_end_matches('/'));
            if let Some(url) = self.config.service(host) {
                return Ok(discovery_url(host)?.join(&as_folder(url))?);
            }
            let answer = web.get(Request { token: self.config.token(host), ..discovery_url(host)?.into() })?;
            let services: Services =
                serde_json::from_slice(&answer.body).map_err(|_| anyhow!("{host} is not a module registry"))?;
            Ok(answer.url.join(&as_folder(&services.modules))?)
        })
    }
}

/// The one version that a constraint names, if it names only one.
pub fn exact(wanted: &str) -> Option<String> {
    match wanted.parse::<Constraint>().ok()?.terms() {
        [(Comparator::Equal, version)] => Some(version.to_string()),
        _ => None,
    }
}

/// As in Terraform, a prerelease is chosen only if the constraint names it exactly.
fn newest<'a>(listed: &'a [String], constraint: &Constraint) -> Option<&'a String> {
    let is_exact = constraint.terms().iter().any(|(operator, _)| *operator == Comparator::Equal);
    let versions = listed.iter().filter_map(|text| Some((text.parse::<Version>().ok()?, text)));
    let admitted = versions.filter(|(version, _)| constraint.admits(version) && (is_exact || !version.is_prerelease()));
    admitted.max().map(|(_, text)| text)
}

/// A registry on this machine is asked over plain HTTP.
fn discovery_url(host: &str) -> Result<Url> {
    let name = without_port(host);
    let is_local = name == "localhost" || name.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    Ok(Url::parse(&format!("{}://{host}/.well-known/terraform.json", if is_local { "http" } else { "https" }))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chooses_the_newest_version_and_a_prerelease_only_by_name() {
        let listed = ["1.9.0", "v1.10.0", "1.2.3", "2.0.0-rc1", "nightly"].map(str::to_owned);
        for (wanted, chosen) in [
            (">= 0", Some("v1.10.0")),
            ("~> 1.2.0", Some("1.2.3")),
            ("!= 1.10.0", Some("1.9.0")),
            ("2.0.0-rc1", Some("2.0.0-rc1")),
            (">= 2.0.0-rc1", None),
        ] {
            assert_eq!(newest(&listed, &wanted.parse().unwrap()).map(String::as_str), chosen, "{wanted}");
        }
    }
}
