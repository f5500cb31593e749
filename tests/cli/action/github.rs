//! A stand-in for GitHub's API on loopback, which keeps one repository with one pull request.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub const TOKEN: &str = "ghs_0123456789abcdefTOKEN";
pub const BOT: &str = "github-actions[bot]";
pub const BASE: &str = "base0";

pub struct GitHub {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// Serves the paths of Enterprise Server.
    pub enterprise: bool,
    pub login: String,
    pub head: String,
    pub merged_as: Option<String>,
    pub labels: Vec<String>,
    pub comments: Vec<Value>,
    pub files: Vec<Value>,
    pub base_files: BTreeMap<String, String>,
    /// Minutes since the pull request was opened.
    pub clock: u32,
    /// Each as `METHOD URL`.
    pub requests: Vec<String>,
    faults: Vec<(String, usize, Fault)>,
    held: Vec<Request>,
}

#[derive(Clone)]
pub enum Fault {
    Status(u16, &'static str),
    RetryAfter(u16, u32),
    /// The request takes effect, and the answer is a 502.
    LostAnswer,
    Hang,
    /// The request is answered, and then someone pushes.
    Push,
}

impl GitHub {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State { login: BOT.into(), head: "head1".into(), ..State::default() }));
        let github = Self { server: server.clone(), state: state.clone() };
        std::thread::spawn(move || server.incoming_requests().for_each(|request| state.lock().unwrap().serve(request)));
        github
    }

    pub fn address(&self) -> String {
        self.server.server_addr().to_string()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The next `times` requests whose `METHOD URL` holds `pattern` meet `fault`.
    pub fn fail(&self, pattern: &str, times: usize, fault: Fault) {
        self.state().faults.push((pattern.to_owned(), times, fault));
    }

    pub fn recover(&self) {
        self.state().faults.clear();
    }

    pub fn bodies(&self) -> Vec<String> {
        self.state().comments.iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    /// The body of the only comment.
    pub fn comment(&self) -> String {
        let [body] = self.bodies().try_into().unwrap();
        body
    }

    pub fn count(&self, pattern: &str) -> usize {
        self.state().requests.iter().filter(|request| request.contains(pattern)).count()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl State {
    pub fn pull(&self) -> Value {
        json!({
            "number": 7,
            "state": if self.merged_as.is_some() { "closed" } else { "open" },
            "head": {"sha": self.head},
            "base": {"sha": BASE},
            "merge_commit_sha": self.merged_as,
            "labels": self.labels.iter().map(|name| json!({"name": name})).collect::<Value>(),
            "updated_at": format!("2026-01-01T00:{:02}:00Z", self.clock),
            "changed_files": self.files.len(),
        })
    }

    pub fn add_comment(&mut self, login: Option<&str>, body: &str) -> Value {
        let id = 1 + self.comments.last().map_or(0, |last| last["id"].as_u64().unwrap());
        let user = login.map(|login| json!({"login": login}));
        let url = format!("https://github.test/org/infra/pull/7#issuecomment-{id}");
        self.comments.push(json!({"id": id, "body": body, "user": user, "html_url": url}));
        self.comments.last().unwrap().clone()
    }

    fn serve(&mut self, mut request: Request) {
        let line = format!("{} {}", request.method(), request.url());
        self.requests.push(line.clone());
        let due = self.faults.iter_mut().find(|(pattern, times, _)| *times > 0 && line.contains(pattern));
        let fault = due.map(|(_, times, fault)| {
            *times -= 1;
            fault.clone()
        });
        let (status, body, header) = match fault {
            Some(Fault::Hang) => return self.held.push(request),
            Some(Fault::Status(status, message)) => (status, json!({"message": message}), None),
            Some(Fault::RetryAfter(status, seconds)) => (status, json!({}), Some(format!("Retry-After: {seconds}"))),
            Some(Fault::LostAnswer) => (502, json!("Bad Gateway"), self.answer(&mut request).2),
            Some(Fault::Push) | None => self.answer(&mut request),
        };
        if matches!(fault, Some(Fault::Push)) {
            self.head.push('+');
        }
        let mut response = Response::from_string(body.to_string()).with_status_code(status);
        header.into_iter().for_each(|header| response.add_header(header.parse::<Header>().unwrap()));
        let _ = request.respond(response);
    }

    fn answer(&mut self, request: &mut Request) -> (u16, Value, Option<String>) {
        let refusal = |status, message| (status, json!({"message": message}), None);
        let ok = |body| (200, body, None);
        if !request.headers().iter().any(|header| header.value == format!("Bearer {TOKEN}").as_str()) {
            return refusal(401, "Bad credentials");
        }
        let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        // As a proxy, the stand-in gets whole URLs.
        let url = reqwest::Url::parse("http://127.0.0.1").unwrap().join(request.url()).unwrap();
        let query = |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let page = |items: &[Value]| {
            let [size, number] =
                [("per_page", 30), ("page", 1)].map(|(key, or)| query(key).map_or(or, |n| n.parse().unwrap()));
            let next =
                (items.len() > size * number).then(|| format!("Link: <{url}&page={}>; rel=\"next\"", number + 1));
            (200, json!(items.chunks(size).nth(number - 1).unwrap_or_default()), next)
        };
        let path = percent_encoding::percent_decode_str(url.path()).decode_utf8().unwrap();
        let (rest, graphql) = if self.enterprise { ("/api/v3/", "/api/graphql") } else { ("/", "/graphql") };
        if path == graphql {
            return ok(json!({"data": {"viewer": {"login": self.login}}}));
        }
        let path = path.strip_prefix(rest).unwrap_or_default();
        let parts: Vec<&str> = path.strip_prefix("repos/org/infra/").unwrap_or(path).split('/').collect();
        let position = |id: &str| self.comments.iter().position(|comment| comment["id"].as_u64() == id.parse().ok());
        match (request.method().as_str(), &parts[..]) {
            ("GET", ["user"]) if self.login.ends_with("[bot]") => {
                refusal(403, "Resource not accessible by integration")
            }
            ("GET", ["user"]) => ok(json!({"login": self.login})),
            ("GET", ["pulls", "7"]) => ok(self.pull()),
            ("GET", ["pulls"]) if query("head").as_deref() == Some("fork:topic") => page(&[self.pull()]),
            ("GET", ["commits", _, "pulls"]) => page(&[self.pull()]),
            ("GET", ["pulls", "7", "files"]) => page(&self.files[..self.files.len().min(3_000)]),
            ("GET", ["compare", _]) => ok(json!({"files": self.files[..self.files.len().min(300)]})),
            ("GET", ["contents", file @ ..]) if query("ref").as_deref() == Some(BASE) => {
                match self.base_files.get(&file.join("/")) {
                    Some(text) => ok(json!({"encoding": "base64", "content": BASE64_STANDARD.encode(text) + "\n"})),
                    None => refusal(404, "Not Found"),
                }
            }
            ("GET", ["issues", "7", "comments"]) => page(&self.comments),
            _ if sent["body"].as_str().is_some_and(|body| body.len() > 65_535) => refusal(422, "Body is too long"),
            ("POST", ["issues", "7", "comments"]) => {
                (201, self.add_comment(Some(&self.login.clone()), sent["body"].as_str().unwrap()), None)
            }
            ("PATCH", ["issues", "comments", id]) if let Some(index) = position(id) => {
                self.comments[index]["body"] = sent["body"].clone();
                ok(self.comments[index].clone())
            }
            ("DELETE", ["issues", "comments", id]) if let Some(index) = position(id) => ok(self.comments.remove(index)),
            ("POST", ["issues", "7", "labels"]) => {
                self.labels.extend(serde_json::from_value::<Vec<String>>(sent["labels"].clone()).unwrap());
                ok(json!([]))
            }
            ("DELETE", ["issues", "7", "labels", name]) => {
                self.labels.retain(|label| label != name);
                ok(json!([]))
            }
            _ => refusal(404, "Not Found"),
        }
    }
}
