//! HTTP requests for modules. Redirects are followed here, so that each step is checked and a token stays on its host.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use reqwest::{Certificate, StatusCode, Url, header, redirect};

use super::github::GitHub;
use super::request::Request;
use crate::basics::https;
use crate::basics::module_source::without_credentials;

const TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 10;

/// An HTTP client that several threads can use at once.
pub struct Web {
    runtime: tokio::runtime::Runtime,
    client: reqwest::Client,
    max_bytes: usize,
    /// The action's rules. Without them, any URL may be asked.
    pub github: Option<GitHub>,
}

/// A successful answer.
pub struct Response {
    /// The URL that answered, after redirects.
    pub url: Url,
    /// The `X-Terraform-Get` header.
    pointer: Option<String>,
    pub body: Vec<u8>,
}

impl Web {
    pub fn new(authorities: Vec<Certificate>, max_bytes: usize, github: Option<GitHub>) -> Result<Self> {
        let client = https::client(authorities)?.redirect(redirect::Policy::none());
        // Connections are not kept, since a simple server may hold up a new one until an idle one closes.
        let client = client.pool_max_idle_per_host(0).timeout(TIMEOUT).connect_timeout(CONNECT_TIMEOUT).build()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { runtime, client, max_bytes, github })
    }

    /// An answer that is no success gives an error that holds its `StatusCode`.
    pub fn get(&self, request: Request) -> Result<Response> {
        if let Some(github) = &self.github {
            github.check(&request.url, request.is_to_api)?;
        }
        let shown = without_credentials(request.url.as_str());
        self.runtime.block_on(self.follow(request)).with_context(|| format!("cannot get {shown}"))
    }

    async fn follow(&self, Request { mut url, mut token, mut is_to_api }: Request<'_>) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.get(url.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            let response = request.send().await.map_err(reqwest::Error::without_url)?;
            let Some(location) =
                response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection())
            else {
                return self.read(url, response).await;
            };
            let next = url.join(location.to_str()?).context("it redirects to something that is not a URL")?;
            if let Some(github) = &self.github {
                github.check(&next, is_to_api)?;
            }
            if next.origin() != url.origin() {
                token = None;
                is_to_api = false;
            }
            url = next;
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    async fn read(&self, url: Url, mut response: reqwest::Response) -> Result<Response> {
        let status: StatusCode = response.status();
        if !status.is_success() {
            bail!(status);
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            body.extend_from_slice(&chunk);
            ensure!(
                body.len() <= self.max_bytes,
                "the answer is larger than the limit of {} MiB",
                self.max_bytes >> 20
            );
        }
        let pointer = response.headers().get("x-terraform-get").and_then(|value| value.to_str().ok());
        Ok(Response { url, pointer: pointer.map(str::to_owned), body })
    }
}

impl Response {
    /// The source that the answer points to, by its `X-Terraform-Get` header or a `terraform-get` meta tag.
    pub fn pointer(&self) -> Option<String> {
        let source = self.pointer.clone().or_else(|| meta_tag(&String::from_utf8_lossy(&self.body)))?;
        Some(self.absolute(source))
    }

    /// A source that is a relative URL starts from the one that answered.
    pub fn absolute(&self, source: String) -> String {
        let is_relative = ["/", "./", "../"].iter().any(|start| source.starts_with(start));
        self.url.join(&source).ok().filter(|_| is_relative).map_or(source, String::from)
    }
}

fn meta_tag(page: &str) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r#"(?i)<meta\s[^>]*name\s*=\s*["']?terraform-get\b[^>]*>"#, r#"(?i)\scontent\s*=\s*["']([^"']*)"#]
            .map(|pattern| Regex::new(pattern).expect("the pattern is fixed"))
    });
    let [tag, content] = &*PATTERNS;
    Some(content.captures(tag.find(page)?.as_str())?.get(1)?.as_str().replace("&amp;", "&"))
}
