//! Requests to GitHub's API, with bounded patience. Calls block, and may come from several threads.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, ensure};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use octocrab::Octocrab;
use reqwest::{Certificate, Url};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::environment::Environment;
use super::url;
use crate::basics::https;
use crate::basics::prose::{code, shortened};

/// The pauses before the second and the third try.
const BACK_OFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// These two hold for a whole run. Past either, no more requests are made.
const MAX_TIMEOUTS: u32 = 3;
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);
pub const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 100;

/// The next version of the API no longer says which commit a pull request was merged as.
const API_VERSION: HeaderValue = HeaderValue::from_static("2022-11-28");
const WORKFLOW_LOGIN: &str = "github-actions[bot]";

/// The API of one repository, under one token.
pub struct Client {
    api_url: Url,
    rest: Octocrab,
    /// The GraphQL client, and the last segment of its path. On Enterprise Server, GraphQL is not below the REST root.
    graphql: Option<(Octocrab, String)>,
    repository: String,
    /// The token is an app's, as the workflow's own is.
    is_app: bool,
    login: OnceLock<String>,
    requests: AtomicUsize,
    /// GitHub has said that the token may not comment.
    is_barred: AtomicBool,
    timeout: Duration,
    timeouts: AtomicU32,
    rate_limit: Mutex<RateLimit>,
    /// Why no more requests are made.
    closed: OnceLock<String>,
    runtime: Runtime,
}

/// Why a request gave no answer that can be used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// GitHub understood, and asking again would not help.
    #[error("GitHub answered {}", Refusal(*.0, .1))]
    Refused(StatusCode, String),
    /// The request may or may not have had its effect.
    #[error("{0}")]
    Unavailable(String),
    /// Two pull requests claim one commit as their merge.
    #[error("both pull request {0} and pull request {1} were merged as this commit, which is ambiguous")]
    Ambiguous(u64, u64),
}

/// The answer to a request, or why there is none.
pub type Result<T> = std::result::Result<T, Error>;

#[derive(Default)]
struct RateLimit {
    until: Option<Instant>,
    waited: Duration,
}

struct Refusal<'a>(StatusCode, &'a str);

impl Client {
    pub fn new(
        environment: &Environment,
        token: &str,
        authorities: Vec<Certificate>,
        timeout: Duration,
    ) -> anyhow::Result<Self> {
        // octocrab panics on a token that cannot stand in a header.
        ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "the input `token` holds a blank or a line break");
        let repository = environment.repository.clone().context("GITHUB_REPOSITORY is not set")?;
        let api_root = environment.api_url.as_deref().context("GITHUB_API_URL is not set")?;
        let api_url = Url::parse(api_root).ok().context("GITHUB_API_URL is not a URL")?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut http = https::client(authorities)?.pool_idle_timeout(Duration::from_secs(4));
        if url::is_exempt_by_port(&api_url, environment.no_proxy.as_deref().unwrap_or_default()) {
            http = http.no_proxy();
        }
        let http = http.build()?;
        let based_at = |url: &str| {
            let _inside = runtime.enter();
            Octocrab::builder().personal_token(token.to_owned()).base_uri(url)?.build_with_reqwest(http.clone())
        };
        let graphql = match environment.graphql_url.as_deref().and_then(|url| url.rsplit_once('/')) {
            Some((root, last)) => based_at(root).ok().map(|api| (api, format!("/{last}"))),
            None => None,
        };
        Ok(Self {
            rest: based_at(api_root).ok().context("GITHUB_API_URL is not a URL")?,
            api_url,
            is_app: token.starts_with("ghs_"),
            login: OnceLock::new(),
            requests: AtomicUsize::new(0),
            is_barred: AtomicBool::new(false),
            graphql,
            repository,
            timeout,
            timeouts: AtomicU32::new(0),
            rate_limit: Mutex::default(),
            closed: OnceLock::new(),
            runtime,
        })
    }

    /// `path` starts below the repository, as in all but `login`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        decode(&self.persist(&self.rest, &Method::GET, &self.route(path), None)?)
    }

    /// Every page of a list.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let first = format!("{}{}per_page={PAGE_SIZE}", self.route(path), if path.contains('?') { '&' } else { '?' });
        let mut items = Vec::new();
        // Counting pages, where one could follow the link, keeps the token on the host that the runner named.
        for page in 1..=MAX_PAGES {
            let answer = self.persist(&self.rest, &Method::GET, &format!("{first}&page={page}"), None)?;
            items.extend(decode::<Vec<T>>(&answer)?);
            let mut links = answer.headers().get_all(header::LINK).iter().filter_map(|link| link.to_str().ok());
            if !links.any(|link| link.contains(r#"rel="next""#)) {
                return Ok(items);
            }
        }
        Err(Error::Unavailable(format!("GitHub's list is longer than {MAX_PAGES} pages")))
    }

    /// A write that does no harm when it is repeated.
    pub fn write(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<()> {
        self.persist(&self.rest, method, &self.route(path), body).map(drop)
    }

    /// A write that must not be repeated blindly. GitHub can fail after it has stored the thing, so `find` looks for it
    /// before each further try.
    pub fn create<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &Value,
        find: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut pauses = BACK_OFF.into_iter();
        loop {
            match self.send(&self.rest, &Method::POST, &self.route(path), Some(body)).and_then(|it| decode(&it)) {
                Err(error @ Error::Unavailable(_)) => std::thread::sleep(pauses.next().ok_or(error)?),
                answer => return answer,
            }
            if let Some(stored) = find()? {
                return Ok(stored);
            }
        }
    }

    /// Whose token this is. If GitHub will not say, it is taken for the workflow's own.
    pub fn login(&self) -> Result<&str> {
        if let Some(login) = self.login.get() {
            return Ok(login);
        }
        // `/user` is closed to apps, so for them it is the second choice.
        let mut ways = [Self::login_by_rest, Self::login_by_graphql];
        if self.is_app {
            ways.reverse();
        }
        for ask in ways {
            match ask(self) {
                Ok(Some(login)) => return Ok(self.login.get_or_init(|| login)),
                Ok(None) | Err(Error::Refused(..)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self.login.get_or_init(|| WORKFLOW_LOGIN.to_owned()))
    }

    /// How many requests were made so far, not counting further tries.
    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }

    /// Hands on the error of a request for comments, and remembers if it says that the token may not make such requests.
    pub fn noted(&self, error: Error) -> Error {
        self.is_barred.fetch_or(error.is_lack_of_permission(), Ordering::Relaxed);
        error
    }

    pub fn may_comment(&self) -> bool {
        !self.is_barred.load(Ordering::Relaxed)
    }

    fn login_by_rest(&self) -> Result<Option<String>> {
        let user: Value = decode(&self.persist(&self.rest, &Method::GET, "/user", None)?)?;
        Ok(user["login"].as_str().map(str::to_owned))
    }

    fn login_by_graphql(&self) -> Result<Option<String>> {
        let Some((api, route)) = &self.graphql else { return Ok(None) };
        let query = json!({"query": "query { viewer { login } }"});
        let answer: Value = decode(&self.persist(api, &Method::POST, route, Some(&query))?)?;
        Ok(answer["data"]["viewer"]["login"].as_str().map(str::to_owned))
    }

    fn route(&self, path: &str) -> String {
        format!("/repos/{}/{path}", self.repository)
    }

    fn persist(&self, api: &Octocrab, method: &Method, route: &str, body: Option<&Value>) -> Result<Response<String>> {
        self.requests.fetch_add(1, Ordering::Relaxed);
        let timeouts = self.timeouts.load(Ordering::Relaxed);
        let mut pauses = BACK_OFF.into_iter();
        loop {
            let answer = self.send(api, method, route, body);
            // A request that has timed out twice leaves the run's last timeout to the others.
            let is_hopeless = self.closed.get().is_some() || self.timeouts.load(Ordering::Relaxed) > timeouts + 1;
            match (&answer, pauses.next()) {
                (Err(Error::Unavailable(_)), Some(pause)) if !is_hopeless => std::thread::sleep(pause),
                _ => return answer,
            }
        }
    }

    /// Sends again only after a rate limit, which says that the request had no effect.
    fn send(&self, api: &Octocrab, method: &Method, route: &str, body: Option<&Value>) -> Result<Response<String>> {
        for _ in 0..=BACK_OFF.len() {
            if let Some(reason) = self.closed.get() {
                return Err(Error::Unavailable(reason.clone()));
            }
            let mut answer = self.exchange(api, method, route, body)?;
            if let Some(moved) = self.redirected_route(&answer) {
                answer = self.exchange(&self.rest, method, &moved, body)?;
            }
            let status = answer.status();
            tracing::debug!("{method} {route}: {status}");
            if status.is_success() {
                return Ok(answer);
            }
            let message = decode::<Value>(&answer).ok().and_then(|body| body["message"].as_str().map(str::to_owned));
            let message = message.unwrap_or_default();
            match rate_limit_wait(status, answer.headers(), &message) {
                Some(wait) => self.wait_out(wait)?,
                None if status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED => {
                    return Err(Error::Unavailable(Error::Refused(status, message).to_string()));
                }
                None => return Err(Error::Refused(status, message)),
            }
        }
        Err(self.close("GitHub's rate limit did not lift when it said".to_owned()))
    }

    /// A renamed repository answers a write with a redirect, which the HTTP library follows only for a read. The token
    /// must stay with the API that the runner named.
    fn redirected_route(&self, answer: &Response<String>) -> Option<String> {
        if !matches!(answer.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT) {
            return None;
        }
        let target = self.api_url.join(answer.headers().get(header::LOCATION)?.to_str().ok()?).ok()?;
        let route = target.as_str().strip_prefix(self.api_url.as_str().trim_end_matches('/'))?;
        route.starts_with('/').then(|| route.to_owned())
    }

    fn exchange(&self, api: &Octocrab, method: &Method, route: &str, body: Option<&Value>) -> Result<Response<String>> {
        let request =
            Request::builder().method(method).uri(route).header(header::ACCEPT, "application/vnd.github+json");
        let exchange = async {
            let mut request = api.build_request(request, body)?;
            request.headers_mut().insert("x-github-api-version", API_VERSION);
            if let Some(body) = body {
                // octocrab would stream the body in chunks, which some proxies refuse.
                request.headers_mut().insert(header::CONTENT_LENGTH, body.to_string().len().into());
            }
            let response = api.execute(request).await?;
            let mut answer = Response::new(String::new());
            (*answer.status_mut(), *answer.headers_mut()) = (response.status(), response.headers().clone());
            *answer.body_mut() = api.body_to_string(response).await?;
            Ok::<_, octocrab::Error>(answer)
        };
        match self.runtime.block_on(async { tokio::time::timeout(self.timeout, exchange).await }) {
            Ok(answer) => answer.map_err(|error| Error::Unavailable(unreachable(error))),
            Err(_) => {
                let reason = format!("GitHub did not answer within {} s", self.timeout.as_secs_f64());
                let is_last = self.timeouts.fetch_add(1, Ordering::Relaxed) + 1 >= MAX_TIMEOUTS;
                Err(if is_last { self.close(reason) } else { Error::Unavailable(reason) })
            }
        }
    }

    /// Threads that wait at the same time use up the run's allowance once.
    fn wait_out(&self, wait: Duration) -> Result<()> {
        let now = Instant::now();
        {
            let mut limit = self.rate_limit.lock().unwrap_or_else(PoisonError::into_inner);
            let more = wait.saturating_sub(limit.until.map_or(Duration::ZERO, |until| until - now.min(until)));
            if limit.waited.saturating_add(more) > MAX_RATE_LIMIT_WAIT {
                return Err(self.close("GitHub's rate limit is used up; run the job again later".to_owned()));
            }
            limit.waited += more;
            limit.until = limit.until.max(Some(now + wait));
        }
        tracing::info!("waiting {} s for GitHub's rate limit", wait.as_secs());
        std::thread::sleep(wait);
        Ok(())
    }

    fn close(&self, reason: String) -> Error {
        Error::Unavailable(self.closed.get_or_init(|| reason).clone())
    }
}

/// `None` if the answer is no rate limit. A 403 can also mean that the token lacks a permission.
fn rate_limit_wait(status: StatusCode, headers: &HeaderMap, message: &str) -> Option<Duration> {
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    let until_reset = || {
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs()).max(1))
    };
    let is_limit = status == StatusCode::TOO_MANY_REQUESTS || message.to_ascii_lowercase().contains("rate limit");
    // A limit that names no time lasts at least a minute, and perhaps much longer.
    number("retry-after").or_else(until_reset).map(Duration::from_secs).or(is_limit.then_some(Duration::MAX))
}

fn decode<T: DeserializeOwned>(answer: &Response<String>) -> Result<T> {
    serde_json::from_str(answer.body())
        .map_err(|_| Error::Unavailable("the answer is not what GitHub's API sends; check the proxy".to_owned()))
}

/// The innermost cause. The outer ones add only the URL and a backtrace.
fn unreachable(error: octocrab::Error) -> String {
    let cause = anyhow::Error::from(error).root_cause().to_string();
    let cause = cause.lines().next().unwrap_or_default();
    let advice = if cause.contains("certificate") { "; for a private CA, set the input `ca-file`" } else { "" };
    format!("GitHub cannot be reached: {cause}{advice}")
}

impl Error {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused(StatusCode::NOT_FOUND, _))
    }

    /// A locked conversation is also answered with a 403, but someone can unlock it.
    pub fn is_lack_of_permission(&self) -> bool {
        matches!(self, Self::Refused(StatusCode::FORBIDDEN | StatusCode::NOT_FOUND, message) if !message.contains("locked"))
    }

    /// The error of a write as a clause, which names `permission` if that is what the token lacks.
    pub fn of_write(&self, permission: &str) -> String {
        match self {
            Self::Refused(StatusCode::FORBIDDEN | StatusCode::NOT_FOUND, _) => {
                format!("{self}. The job needs the permission `{permission}: write`, which a fork's token never has")
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.1 {
            "" => write!(f, "{}", self.0),
            message => write!(f, "{}: {}", self.0.as_u16(), code(shortened(message, 300))),
        }
    }
}
