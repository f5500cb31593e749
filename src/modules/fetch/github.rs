//! Where the action may fetch from. A pull request chooses the addresses, so it is only GitHub and the public registries.

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{Certificate, Url};

use super::request::Request;

const PUBLIC_HOSTS: [&str; 8] = [
    "registry.terraform.io",
    "registry.opentofu.org",
    "github.com",
    "api.github.com",
    "codeload.github.com",
    "raw.githubusercontent.com",
    "objects.githubusercontent.com",
    "release-assets.githubusercontent.com",
];

/// The GitHub that the action runs on, as the runner describes it.
pub struct GitHubAccess {
    pub api_url: String,
    pub server_url: String,
    pub token: Option<String>,
    /// The private certificate authorities to trust beside the public ones.
    pub authorities: Vec<Certificate>,
}

/// The rules for the action's requests.
pub struct GitHub {
    api: Url,
    server: Url,
    token: Option<String>,
}

impl GitHub {
    pub fn new(access: &GitHubAccess) -> Result<Self> {
        Ok(Self {
            api: access.api_url.parse().context("the address of GitHub's API is not a URL")?,
            server: access.server_url.parse().context("the address of GitHub is not a URL")?,
            token: access.token.clone(),
        })
    }

    /// Refuses a URL that the action must not ask. `is_from_api` says that GitHub's API, and no one else, redirected to it.
    pub fn check(&self, url: &Url, is_from_api: bool) -> Result<()> {
        let host = url.host_str().unwrap_or_default();
        let is_public = url.port().is_none() && PUBLIC_HOSTS.contains(&host);
        let is_own = url.port() == self.server.port()
            && Some(host.strip_prefix("codeload.").unwrap_or(host)) == self.server.host_str();
        ensure!(is_from_api || is_public || is_own, "{}", refusal());
        // Only a runner whose own API is plain HTTP takes a plain answer from it.
        let is_secure = url.scheme() == "https" || (is_from_api && url.scheme() == self.api.scheme());
        ensure!(is_secure, "the action fetches only over HTTPS");
        Ok(())
    }

    /// The request for a repository as a `.tar.gz`. `url` is any form that git takes.
    pub fn archive(&self, url: &str, reference: Option<&str>) -> Result<Request<'_>> {
        let (host, owner, name) = repository(url).ok_or_else(|| anyhow!(refusal()))?;
        let parts: Vec<&str> = reference.into_iter().flat_map(|reference| reference.split('/')).collect();
        ensure!(parts.iter().all(|part| !matches!(*part, "" | "." | "..")), "the ref is not a branch, tag or commit");
        let is_own = self.server.host_str() == Some(&host);
        ensure!(is_own || host == "github.com", "{}", refusal());
        // The token of another GitHub is no good on github.com, whose public archives need none.
        let (mut url, path, token) = match is_own {
            true => (self.api.clone(), vec!["repos", &owner, &name, "tarball"], self.token.as_deref()),
            false => (Url::parse("https://codeload.github.com")?, vec![&*owner, &name, "tar.gz"], None),
        };
        let parts = if parts.is_empty() && !is_own { vec!["HEAD"] } else { parts };
        url.path_segments_mut()
            .map_err(|()| anyhow!("GitHub's API has no path"))?
            .pop_if_empty()
            .extend(path)
            .extend(parts);
        Ok(Request { url, token, is_to_api: is_own })
    }
}

fn refusal() -> &'static str {
    "the action fetches only from GitHub and the two public registries; run init first"
}

/// The host, the owner and the name in a git URL.
fn repository(url: &str) -> Option<(String, String, String)> {
    let url = match url.split_once(':') {
        Some((login, path)) if !path.starts_with("//") => format!("ssh://{login}/{}", path.trim_start_matches('/')),
        _ => url.to_owned(),
    };
    let url = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "https" | "http" | "ssh" | "git"))?;
    let (owner, name) = url.path().trim_matches('/').split_once('/')?;
    let name = name.strip_suffix(".git").unwrap_or(name);
    let is_name = |text: &str| {
        !matches!(text, "" | "." | "..")
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    let host = url.host_str()?.to_lowercase();
    (is_name(owner) && is_name(name)).then(|| (host, owner.to_owned(), name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn github(api_url: &str, server_url: &str) -> GitHub {
        let (api_url, server_url) = (api_url.to_owned(), server_url.to_owned());
        GitHub::new(&GitHubAccess { api_url, server_url, token: Some("t".into()), authorities: Vec::new() }).unwrap()
    }

    #[test]
    fn allows_only_github_and_the_public_registries_over_https() {
        let github = github("https://ghe.example/api/v3", "https://ghe.example");
        let allows = |url: &str| github.check(&url.parse().unwrap(), false).is_ok();
        for url in ["https://registry.opentofu.org/v1", "https://GitHub.com/a/b.zip", "https://codeload.ghe.example/a"]
        {
            assert!(allows(url), "{url}");
        }
        for url in [
            "http://github.com/a.zip",
            "https://github.com:8443/a.zip",
            "https://github.com.example/a.zip",
            "https://github.com@other.example/a.zip",
            "https://ghe.example:8443/a.zip",
        ] {
            assert!(!allows(url), "{url}");
        }
    }

    #[test]
    fn the_token_is_only_for_a_repository_on_the_runs_own_github() {
        let github = github("https://ghe.example/api/v3/", "https://ghe.example");
        let request = |url, reference| github.archive(url, reference).map(|it| (it.url.to_string(), it.token)).ok();
        let own = "https://ghe.example/api/v3/repos/acme/net/tarball/release/1%3F".to_owned();
        assert_eq!(request("git@ghe.example:acme/net.git", Some("release/1?")), Some((own, Some("t"))));
        let public = "https://codeload.github.com/acme/net/tar.gz/HEAD".to_owned();
        assert_eq!(request("https://github.com/acme/net", None), Some((public, None)));
        assert_eq!(request("https://ghe.example/acme/net", Some("../../issues")), None);
        assert_eq!(request("https://ghe.example/acme/net/issues", None), None);
        assert_eq!(request("file://ghe.example/acme/net", None), None);
        assert_eq!(request("https://other.example/acme/net", None), None);
    }
}
