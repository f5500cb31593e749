//! `--fetch` and the input `fetch`, against a stand-in on loopback. It is also the proxy, so no request goes further.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::{NEEDS_1_5, calls, module, requires};
use crate::repo::{Repo, Run, findings};

/// A registry, a file server and GitHub's API in one.
struct StandIn {
    host: String,
    /// Each request's path, followed by ` +token` if it had one.
    requests: Arc<Mutex<Vec<String>>>,
}

fn tar_gz(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

impl StandIn {
    /// GitHub's API sends downloads on to `files_host`, or else serves them itself.
    fn start(files_host: Option<&str>) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let host = server.server_addr().to_string();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, own, files) = (Arc::clone(&requests), host.clone(), files_host.unwrap_or(&host).to_owned());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let has_token = request.headers().iter().any(|header| header.field.equiv("authorization"));
                log.lock().unwrap().push(format!("{}{}", request.url(), if has_token { " +token" } else { "" }));
                let response = answer(request.url(), &own, &files);
                request.respond(response).unwrap();
            }
        });
        Self { host, requests }
    }

    fn run(&self, repo: &Repo, cache: &Repo, args: &[&str]) -> Value {
        let mut command = repo.command(&[args, &["--fetch", "--format", "json"]].concat());
        command.env("XDG_CACHE_HOME", cache.path()).env("HTTPS_PROXY", format!("http://{}", self.host));
        let run = Run::from(command.env("TF_CLI_CONFIG_FILE", repo.path().join("terraformrc")).output().unwrap());
        serde_json::from_str(&run.stdout).expect(&run.stderr)
    }

    fn take_requests(&self) -> Vec<String> {
        let mut requests = std::mem::take(&mut *self.requests.lock().unwrap());
        requests.sort();
        requests
    }
}

fn answer(url: &str, own: &str, files: &str) -> Response<std::io::Cursor<Vec<u8>>> {
    let header = |status, name: &str, value: &str| {
        Response::from_data([]).with_status_code(status).with_header(Header::from_bytes(name, value).unwrap())
    };
    let versions = ["1.0.0", "1.1.0", "2.0.0"].map(|version| json!({"version": version}));
    match url {
        "/.well-known/terraform.json" => Response::from_data(json!({"modules.v1": "/v1/"}).to_string()),
        "/v1/acme/net/aws/versions" => Response::from_data(json!({"modules": [{"versions": versions}]}).to_string()),
        "/v1/acme/net/aws/1.1.0/download" | "/plain?terraform-get=1" => header(204, "X-Terraform-Get", "/net.tgz//*"),
        "/page?terraform-get=1" => Response::from_data("<meta name=\"terraform-get\" content=\"/net.tgz//net-1\">"),
        "/round?terraform-get=1" => header(204, "X-Terraform-Get", "/round"),
        "/repos/acme/net/tarball/v1" => header(302, "Location", &format!("http://{files}/net.tgz")),
        "/net.tgz" => {
            Response::from_data(tar_gz(&[("net-1/main.tf", &calls("a", "./a")), ("net-1/a/main.tf", NEEDS_1_5)]))
        }
        "/outer.tgz" => Response::from_data(tar_gz(&[("main.tf", &calls("a", &format!("http://{own}/plain")))])),
        "/escapes.tgz" => Response::from_data(tar_gz(&[("main.tf", &calls("a", "../.."))])),
        "/damaged.zip" => Response::from_data("no archive"),
        _ => Response::from_data([]).with_status_code(404),
    }
}

fn versioned(name: &str, source: &str, version: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n  version = {version}\n}}\n")
}

#[test]
fn a_registry_version_is_chosen_downloaded_once_and_cached() {
    let (server, repo, cache) = (StandIn::start(None), Repo::new(), Repo::new());
    repo.write(
        "terraformrc",
        format!(
            "host \"registry.terraform.io\" {{\n  services = {{ \"modules.v1\" = \"http://{}/v1/\" }}\n}}\n\
         credentials \"registry.terraform.io\" {{ token = \"made-up\" }}\n",
            server.host
        ),
    );
    repo.write("a/main.tf", requires(">= 1.3") + &versioned("net", "acme/net/aws", "\"~> 1.0\""));
    repo.write("b/main.tf", requires(">= 1.5") + &versioned("net", "acme/net/aws//a", "\"1.1.0\""));
    let report = server.run(&repo, &cache, &["check"]);
    let expected = ["/net.tgz", "/v1/acme/net/aws/1.1.0/download +token", "/v1/acme/net/aws/versions +token"];
    assert_eq!(server.take_requests(), expected);
    assert_eq!(module(&report, "a")["minimum"]["terraform"], "1.5.0");
    assert_eq!(module(&report, "a")["unchecked_calls"], json!([]));
    assert_eq!(findings(&report), ["warning constraint-too-loose"]);
    // The finding names the line in the download, but stands at the call.
    let finding = &report["findings"][0];
    assert_eq!((&finding["file"], &finding["line"]), (&json!("a/main.tf"), &json!(5)));
    assert!(finding["message"].as_str().unwrap().contains("`acme/net/aws@1.1.0//a/main.tf:1`"), "{finding:#}");

    assert_eq!(module(&server.run(&repo, &cache, &["compat", "b"]), ".")["minimum"]["terraform"], "1.5.0");
    assert_eq!(server.take_requests(), [""; 0]);
}

#[test]
fn urls_are_followed_to_any_depth_and_a_failure_gives_its_reason() {
    let (server, repo) = (StandIn::start(None), Repo::new());
    let host = &server.host;
    for path in ["outer.tgz", "page", "gone.zip", "damaged.zip", "round", "escapes.tgz"] {
        repo.write(
            &format!("{path}/main.tf"),
            requires(">= 1.5") + &calls("a", &format!("http://me:made-up@{host}/{path}")),
        );
    }
    repo.write("bucket/main.tf", requires(">= 1.5") + &calls("a", "s3::https://s3.example/a.zip"));
    let computed = versioned("a", &format!("{host}/acme/net/aws"), "var.v");
    repo.write("computed/main.tofu", requires(">= 1.8") + "variable \"v\" {}\n" + &computed);
    let report = server.run(&repo, &Repo::new(), &["check"]);
    for path in ["outer.tgz", "page"] {
        assert_eq!(module(&report, path)["minimum"]["terraform"], "1.5.0", "{path}");
    }
    for (path, reason) in [
        ("gone.zip", "404"),
        ("damaged.zip", "archive"),
        ("round", "more than 5 times"),
        ("bucket", "only from registries, git and HTTP"),
        ("computed", "its version depends"),
    ] {
        let module = module(&report, path);
        let why = &module["unchecked_reasons"][module["unchecked_calls"][0].as_str().unwrap()];
        assert!(why.as_str().unwrap().contains(reason), "{module:#}");
    }
    assert_eq!(findings(&report), ["error module-unreadable"], "a download reads nothing outside itself");
    assert!(!report.to_string().contains("made-up"));
}

#[test]
fn a_git_source_is_cached_by_its_commit() {
    let (server, origin, repo, cache) = (StandIn::start(None), Repo::new(), Repo::new(), Repo::new());
    origin.write("net/main.tf", calls("inner", "../inner")).write("inner/main.tf", NEEDS_1_5);
    origin.git(&["init", "--initial-branch=main"]).git(&["add", "."]).git(&["commit", "--message=1"]);
    origin.git(&["tag", "--annotate", "--message=1", "v1"]);
    for reference in ["v1", "main"] {
        let source = format!("git::file://{}//net?ref={reference}", origin.path().display());
        repo.write(&format!("{reference}/main.tf"), calls("net", &source));
    }
    let minimums = || {
        let report = server.run(&repo, &cache, &["check"]);
        ["v1", "main"].map(|path| module(&report, path)["minimum"]["terraform"].clone())
    };
    let entries = || cache.path().join("tfcheck/modules").read_dir().unwrap().count();
    assert_eq!((minimums(), entries()), ([json!("1.5.0"), json!("1.5.0")], 1));
    origin.write("inner/main.tf", "removed { from = a.b }\n").git(&["commit", "--all", "--message=2"]);
    assert_eq!((minimums(), entries()), ([json!("1.5.0"), json!("1.7.0")], 2));
}

#[test]
fn the_action_fetches_from_github_alone_and_shows_its_token_only_to_the_api() {
    let files = StandIn::start(None);
    let (api, repo, temp) = (StandIn::start(Some(&files.host)), Repo::new(), Repo::new());
    let elsewhere = [
        calls("a", &format!("http://{}/outer.tgz", files.host)),
        calls("b", &format!("{}/acme/net/aws", files.host)),
        calls("c", "git::https://git.example/acme/net.git"),
        calls("d", &format!("git::file://{}", temp.path().display())),
    ];
    repo.write("main.tf", requires(">= 1.3") + &calls("net", "github.com/acme/net?ref=v1") + &elsewhere.concat());
    temp.write("event.json", "{}").write("summary", "").write("output", "");
    let mut command = repo.command(&["action"]);
    command.env("PATH", "").env("HTTPS_PROXY", format!("http://{}", files.host));
    command.env("GITHUB_API_URL", format!("http://{}", api.host)).env("GITHUB_SERVER_URL", "https://github.com");
    command.env("GITHUB_REPOSITORY", "org/infra").env("GITHUB_EVENT_NAME", "workflow_dispatch");
    command.env("GITHUB_WORKSPACE", repo.path()).env("GITHUB_EVENT_PATH", temp.path().join("event.json"));
    command.env("GITHUB_STEP_SUMMARY", temp.path().join("summary")).env("GITHUB_OUTPUT", temp.path().join("output"));
    let run = Run::from(command.env("INPUT_TOKEN", "made-up").env("INPUT_FETCH", "true").output().unwrap());
    let summary = std::fs::read_to_string(temp.path().join("summary")).unwrap();
    assert!(summary.contains("github.com/acme/net@v1//a/main.tf:1"), "{summary}{}{}", run.stdout, run.stderr);
    assert_eq!(summary.matches("the action fetches only from GitHub").count(), elsewhere.len(), "{summary}");
    assert!(api.take_requests().contains(&"/repos/acme/net/tarball/v1 +token".to_owned()));
    assert_eq!(files.take_requests(), ["/net.tgz"]);
}
