//! A stand-in for GitHub's API on loopback, which keeps one repository with its pull requests.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub const TOKEN: &str = "ghs_0123456789abcdefTOKEN";
pub const BOT: &str = "github-actions[bot]";
pub const AUTHOR: &str = "ana";
pub const LABEL: &str = "tfcheck:allow-destroy";
/// The base as the pull request names it. The first parent of `TEST_MERGE` is newer.
pub const BASE: &str = "base0";
pub const TEST_MERGE: &str = "merge1";
const FIRST_PARENT: &str = "base1";
const FIRST_PULL: u64 = 7;
/// The ids of the comments on one pull request start this far after those on the one before.
const COMMENT_IDS: u64 = 1_000;
const FIRST_ISSUE: usize = 20;

pub struct GitHub {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// Serves the paths of Enterprise Server.
    pub enterprise: bool,
    pub login: String,
    /// From here to `events`, the fields are those of the pull request in hand.
    pub number: u64,
    pub head: String,
    pub merged_as: Option<String>,
    pub labels: Vec<String>,
    pub comments: Vec<Value>,
    pub events: Vec<Value>,
    pub other_pulls: BTreeMap<u64, OtherPull>,
    /// The branch that pull requests are to be merged into, and its commits after `BASE`.
    pub target: String,
    pub branch: Vec<String>,
    /// The heads of the pull requests that were started from the branch's newest commit. The others left it at `BASE`.
    pub up_to_date: Vec<String>,
    pub issues: Vec<Value>,
    /// What people were told in comments on issues.
    pub notifications: Vec<String>,
    /// The repository is renamed, so its old name redirects.
    pub is_renamed: bool,
    pub files: Vec<Value>,
    pub base_files: BTreeMap<String, String>,
    pub first_parent_files: BTreeMap<String, String>,
    /// Seconds since the pull request was opened.
    pub clock: u32,
    /// Each as `METHOD URL`.
    pub requests: Vec<String>,
    faults: Vec<(String, usize, Fault)>,
    held: Vec<Request>,
}

#[derive(Default)]
pub struct OtherPull {
    head: String,
    merged_as: Option<String>,
    labels: Vec<String>,
    comments: Vec<Value>,
    events: Vec<Value>,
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
    /// Someone adds the approve label just before the request is answered.
    Label,
    /// Another run posts the same comment just before this one is stored.
    Twin,
}

impl GitHub {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let (login, head, target) = (BOT.into(), "head1".into(), "main".into());
        let state = Arc::new(Mutex::new(State { login, number: FIRST_PULL, head, target, ..State::default() }));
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
            "number": self.number,
            "user": {"login": AUTHOR},
            "merged": self.merged_as.is_some(),
            "state": if self.merged_as.is_some() { "closed" } else { "open" },
            "head": {"sha": self.head},
            "base": {"sha": BASE, "ref": self.target},
            "merge_commit_sha": self.merged_as,
            "labels": self.labels.iter().map(|name| json!({"name": name})).collect::<Value>(),
            "updated_at": self.now(),
            "changed_files": self.files.len(),
        })
    }

    /// Takes another pull request in hand, and opens it if it is new.
    pub fn turn_to(&mut self, number: u64) {
        if number != self.number {
            let new = OtherPull { head: format!("head-of-{number}"), ..OtherPull::default() };
            let mut other = self.other_pulls.remove(&number).unwrap_or(new);
            std::mem::swap(&mut self.head, &mut other.head);
            std::mem::swap(&mut self.merged_as, &mut other.merged_as);
            std::mem::swap(&mut self.labels, &mut other.labels);
            std::mem::swap(&mut self.comments, &mut other.comments);
            std::mem::swap(&mut self.events, &mut other.events);
            self.other_pulls.insert(std::mem::replace(&mut self.number, number), other);
        }
    }

    /// The pull request that a request is about, if that is not the one in hand.
    fn other_pull_in(&self, url: &str) -> Option<u64> {
        let is_named = |(number, pull): &(&u64, &OtherPull)| {
            let comment = url.split("issues/comments/").nth(1).and_then(|id| id.parse::<u64>().ok());
            url.contains(&format!("/issues/{number}/"))
                || url.contains(&format!("/pulls/{number}"))
                || comment.is_some_and(|id| FIRST_PULL + id / COMMENT_IDS == **number)
                || pull.merged_as.as_ref().is_some_and(|commit| url.contains(&format!("/commits/{commit}/")))
        };
        self.other_pulls.iter().find(is_named).map(|(number, _)| *number)
    }

    fn compare(&self, range: &str) -> Value {
        let (base, head) = range.split_once("...").unwrap();
        let place = |commit: &str| self.branch.iter().position(|it| it == commit).map_or(0, |index| index + 1);
        let end = if head == self.target { self.branch.len() } else { place(head) };
        let commits: Vec<Value> =
            self.branch[place(base).min(end)..end].iter().map(|sha| json!({"sha": sha})).collect();
        let is_ahead = place(base) <= end || self.up_to_date.iter().any(|it| it == head);
        let files =
            if head == self.target && commits.is_empty() { &[] } else { &self.files[..self.files.len().min(300)] };
        json!({"status": if is_ahead { "ahead" } else { "diverged" }, "total_commits": commits.len(), "commits": commits, "files": files})
    }

    fn now(&self) -> String {
        format!("2026-01-01T00:{:02}:{:02}Z", self.clock / 60, self.clock % 60)
    }

    fn tick(&mut self) -> String {
        self.clock += 1;
        self.now()
    }

    /// Has `actor` add the approve label, after removing it if it is on.
    pub fn label_as(&mut self, actor: &str) {
        self.unlabel();
        self.labels.push(LABEL.to_owned());
        self.add_event("labeled", actor);
    }

    pub fn unlabel(&mut self) {
        if let Some(index) = self.labels.iter().position(|label| label == LABEL) {
            self.labels.remove(index);
            self.add_event("unlabeled", AUTHOR);
        }
    }

    pub fn add_event(&mut self, event: &str, actor: &str) {
        let (id, at) = (self.events.len() + 100, self.tick());
        let label = event.ends_with("labeled").then(|| json!({"name": LABEL}));
        self.events
            .push(json!({"id": id, "event": event, "label": label, "actor": {"login": actor}, "created_at": at}));
    }

    pub fn add_comment(&mut self, login: Option<&str>, body: &str) -> Value {
        let id = 1 + self
            .comments
            .last()
            .map_or((self.number - FIRST_PULL) * COMMENT_IDS, |last| last["id"].as_u64().unwrap());
        let user = login.map(|login| json!({"login": login}));
        let url = format!("https://github.test/org/infra/pull/7#issuecomment-{id}");
        let at = self.tick();
        self.comments.push(json!({"id": id, "body": body, "user": user, "html_url": url, "updated_at": at}));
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
        if matches!(fault, Some(Fault::Label)) {
            self.label_as("ben");
        }
        let in_hand = self.number;
        self.turn_to(self.other_pull_in(request.url()).unwrap_or(in_hand));
        let (status, body, header) = match fault {
            Some(Fault::Hang) => return self.held.push(request),
            Some(Fault::Status(status, message)) => (status, json!({"message": message}), None),
            Some(Fault::RetryAfter(status, seconds)) => (status, json!({}), Some(format!("Retry-After: {seconds}"))),
            Some(Fault::LostAnswer) => (502, json!("Bad Gateway"), self.answer(&mut request).2),
            Some(Fault::Twin) => {
                let body = self.answer(&mut request).1["body"].as_str().unwrap().to_owned();
                let theirs = body.replace(r#""run":"42""#, r#""run":"41""#);
                self.comments.last_mut().unwrap()["body"] = json!(theirs);
                (201, self.add_comment(Some(BOT), &body), None)
            }
            Some(Fault::Push | Fault::Label) | None => self.answer(&mut request),
        };
        self.turn_to(in_hand);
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
        // The next version no longer gives a pull request's `merge_commit_sha`.
        let versions = request.headers().iter().filter(|header| header.field.equiv("X-GitHub-Api-Version"));
        if !versions.map(|header| header.value.as_str()).eq(["2022-11-28"]) {
            return refusal(400, "The stand-in knows only version 2022-11-28 of the API");
        }
        let own = self.number.to_string();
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
        let by_name = path.strip_prefix("repos/org/infra/");
        if let Some(below) = by_name.filter(|_| self.is_renamed && request.method().as_str() != "GET") {
            return (307, json!({"message": "Moved"}), Some(format!("Location: {rest}repositories/1/{below}")));
        }
        let parts: Vec<&str> = by_name.or(path.strip_prefix("repositories/1/")).unwrap_or(path).split('/').collect();
        let position = |id: &str| self.comments.iter().position(|comment| comment["id"].as_u64() == id.parse().ok());
        match (request.method().as_str(), &parts[..]) {
            ("GET", ["user"]) if self.login.ends_with("[bot]") => {
                refusal(403, "Resource not accessible by integration")
            }
            ("GET", ["user"]) => ok(json!({"login": self.login})),
            ("GET", ["pulls", number]) if *number == own => ok(self.pull()),
            ("GET", ["pulls"]) if query("head").as_deref() == Some("fork:topic") => page(&[self.pull()]),
            ("GET", ["commits", _, "pulls"]) => page(&[self.pull()]),
            ("GET", ["pulls", number, "files"]) if *number == own => page(&self.files[..self.files.len().min(3_000)]),
            ("GET", ["compare", range]) => ok(self.compare(range)),
            ("GET", ["git", "commits", TEST_MERGE]) => {
                ok(json!({"parents": [{"sha": FIRST_PARENT}, {"sha": self.head}]}))
            }
            ("GET", ["contents", file @ ..]) if [BASE, FIRST_PARENT].contains(&&*query("ref").unwrap()) => {
                let newer = self.first_parent_files.get(&file.join("/")).filter(|_| query("ref").unwrap() != BASE);
                match newer.or(self.base_files.get(&file.join("/"))) {
                    Some(text) => ok(json!({"encoding": "base64", "content": BASE64_STANDARD.encode(text) + "\n"})),
                    None => refusal(404, "Not Found"),
                }
            }
            ("GET", ["issues", number, "comments"]) if *number == own => page(&self.comments),
            ("GET", ["issues", number, "events"]) if *number == own => page(&self.events),
            ("GET", ["issues"]) => {
                page(&Vec::from_iter(self.issues.iter().filter(|it| it["state"] == "open").cloned()))
            }
            _ if sent["body"].as_str().is_some_and(|body| body.len() > 65_535) => refusal(422, "Body is too long"),
            ("POST", ["issues", number, "comments"]) if *number == own => {
                (201, self.add_comment(Some(&self.login.clone()), sent["body"].as_str().unwrap()), None)
            }
            ("PATCH", ["issues", "comments", id]) if let Some(index) = position(id) => {
                self.comments[index]["body"] = sent["body"].clone();
                self.comments[index]["updated_at"] = json!(self.tick());
                ok(self.comments[index].clone())
            }
            ("DELETE", ["issues", "comments", id]) if let Some(index) = position(id) => ok(self.comments.remove(index)),
            ("POST", ["issues"]) => {
                let number = FIRST_ISSUE + self.issues.len();
                let issue = json!({"number": number, "state": "open", "title": sent["title"], "body": sent["body"],
                    "user": {"login": self.login}, "html_url": format!("https://github.test/org/infra/issues/{number}")});
                self.issues.push(issue.clone());
                (201, issue, None)
            }
            ("PATCH", ["issues", number]) => {
                let issue = &mut self.issues[number.parse::<usize>().unwrap() - FIRST_ISSUE];
                issue.as_object_mut().unwrap().extend(sent.as_object().unwrap().clone());
                ok(issue.clone())
            }
            ("POST", ["issues", _, "comments"]) => {
                self.notifications.push(sent["body"].as_str().unwrap().to_owned());
                (201, json!({"id": 1_000 + self.notifications.len()}), None)
            }
            ("POST", ["issues", number, "labels"]) if *number == own => {
                self.labels.extend(serde_json::from_value::<Vec<String>>(sent["labels"].clone()).unwrap());
                ok(json!([]))
            }
            ("DELETE", ["issues", number, "labels", name]) if *number == own => {
                self.labels.retain(|label| label != name);
                ok(json!([]))
            }
            _ => refusal(404, "Not Found"),
        }
    }
}
