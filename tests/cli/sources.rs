//! `tfcheck compat` on a git URL, and on a registry address against a stand-in on loopback.

use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::repo::{Repo, Run};

fn module(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

fn declared(report: &Value) -> &str {
    let own = report["modules"].as_array().unwrap().iter().find(|module| module["path"] == ".").unwrap();
    own["required_version"][0].as_str().unwrap()
}

/// `v1` declares 1.1 in `modules/a`, and the branch's tip 1.2.
fn origin() -> (Repo, String) {
    let repo = Repo::new();
    repo.write("modules/a/main.tf", module(">= 1.1")).write("modules/a/.tfcheck.yml", "not: ours");
    repo.git(&["init"]).git(&["add", "."]).git(&["commit", "--message=1"]).git(&["tag", "v1"]);
    repo.write("modules/a/main.tf", module(">= 1.2")).git(&["commit", "--all", "--message=2"]);
    let url = format!("git::file://{}", repo.path().display());
    (repo, url)
}

#[test]
fn a_git_url_takes_a_folder_and_a_ref() {
    let (origin, url) = origin();
    let commit = std::fs::read_to_string(origin.path().join(".git/refs/tags/v1")).unwrap();
    for (tail, expected) in [("", ">= 1.2"), ("?ref=v1", ">= 1.1"), (&format!("?ref={}", &commit[..8]), ">= 1.1")] {
        assert_eq!(declared(&Repo::new().report(&["compat", &format!("{url}//modules/a{tail}")])), expected);
    }
    for (tail, expected) in [
        ("//modules/b", "no folder modules/b"),
        ("//..", "outside the package"),
        ("?ref=v9", "git says"),
        ("?ref=--help", "not a branch"),
    ] {
        let run = Repo::new().run(&["compat", &format!("{url}{tail}")]);
        assert!(run.code == 2 && run.stderr.contains(expected), "{}", run.stderr);
    }
}

fn tar_gz(content: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    let mut header = tar::Header::new_gnu();
    header.set_size(content.len() as u64);
    header.set_mode(0o644);
    archive.append_data(&mut header, "vpc-1.0/main.tf", content.as_bytes()).unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

fn zip(content: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("main.tf", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(content.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_registry_address_takes_a_version_and_a_token() {
    let (_origin, git_url) = origin();
    let server = Server::http("127.0.0.1:0").unwrap();
    let host = server.server_addr().to_string();
    let files_with_token = Arc::new(Mutex::new(0));
    let counter = Arc::clone(&files_with_token);
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let has_token = request
                .headers()
                .iter()
                .any(|header| header.field.equiv("authorization") && header.value == "Bearer s3cret");
            *counter.lock().unwrap() += usize::from(has_token && request.url().starts_with("/files"));
            let data = |value: Value| Response::from_data(value.to_string());
            let stored_at = |place: &str| {
                Response::from_data([])
                    .with_status_code(204)
                    .with_header(Header::from_bytes("X-Terraform-Get", place).unwrap())
            };
            let versions = ["1.0.0", "1.10.0", "1.9.0", "2.0.0-rc1"].map(|version| json!({"version": version}));
            let response = match request.url() {
                "/.well-known/terraform.json" => data(json!({"modules.v1": "/v1/"})),
                "/files/vpc?sig=1" => Response::from_data(tar_gz(&module(">= 1.0"))),
                "/files/vpc.zip" => Response::from_data(zip(&module(">= 1.9"))),
                _ if !has_token => Response::from_data([]).with_status_code(401),
                "/v1/acme/vpc/aws/versions" => data(json!({"modules": [{"versions": versions}]})),
                "/v1/acme/vpc/aws/1.0.0/download" => stored_at("/files/vpc//*?archive=tar.gz&sig=1"),
                "/v1/acme/vpc/aws/1.9.0/download" => data(json!({"location": "/files/vpc.zip"})),
                "/v1/acme/vpc/aws/1.10.0/download" => stored_at(&format!("{git_url}//modules/a?ref=v1")),
                _ => Response::from_data([]).with_status_code(404),
            };
            request.respond(response).unwrap();
        }
    });
    let compat = |module: &str, token: &str| {
        let args = ["compat", &format!("{host}/{module}"), "--format", "json"];
        Run::from(
            Repo::new().command(&args).env("TF_TOKEN_127_0_0_1", token).env("RUNNER_DEBUG", "1").output().unwrap(),
        )
    };
    for (version, expected) in [("", ">= 1.1"), ("@1.0.0", ">= 1.0"), ("@< 1.10", ">= 1.9")] {
        let run = compat(&format!("acme/vpc/aws{version}"), "s3cret");
        assert_eq!(declared(&serde_json::from_str(&run.stdout).expect(&run.stderr)), expected);
        assert!(!run.stderr.contains("s3cret"));
    }
    assert_eq!(*files_with_token.lock().unwrap(), 0);
    for (module, token, expected) in [
        ("acme/vpc/aws", "wrong", "a valid token in TF_TOKEN_127_0_0_1"),
        ("acme/vpc/aws@3.0.0", "s3cret", "no version of acme/vpc/aws meets 3.0.0"),
        ("acme/dns/aws", "s3cret", "has no module acme/dns/aws"),
    ] {
        let run = compat(module, token);
        assert!(run.code == 2 && run.stderr.contains(expected), "{}", run.stderr);
    }
}
