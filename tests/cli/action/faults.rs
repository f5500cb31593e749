//! What can go wrong between the runner and GitHub. None of it changes the exit code of a harmless plan.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::Job;
use super::github::{Fault, GitHub, TOKEN};
use crate::repo::fixture;

#[test]
fn a_read_only_token_warns_and_leaves_the_gate_alone() {
    for (change, code) in [("create app.x", 0), ("delete db.a", 1)] {
        let job = Job::new(&[change]);
        job.github.fail("POST /repos", 99, Fault::Status(403, "Resource not accessible by integration"));
        let step = job.run().exits(code).logs("::warning title=tfcheck::Cannot comment").logs("pull-requests: write");
        assert_eq!((job.github.count("POST"), step.outputs["comment-url"].as_str()), (1, ""));
        assert!(step.summary.contains("tfcheck"));
    }
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_ends_the_requests() {
    let job = Job::new(&[]);
    job.github.fail("POST", 1, Fault::RetryAfter(403, 1));
    job.run().exits(0).logs("waiting 1 s");
    assert_eq!(job.github.bodies().len(), 1);

    let job = Job::new(&[]);
    job.github.fail("", 99, Fault::RetryAfter(429, 3_600));
    job.run().exits(0).logs("rate limit is used up");
    assert_eq!(job.github.count(""), 1);
}

#[test]
fn a_502_gives_one_comment_whether_or_not_it_was_stored() {
    for fault in [Fault::LostAnswer, Fault::Status(502, "")] {
        let job = Job::new(&[]);
        job.github.fail("POST /repos", 1, fault);
        assert_ne!(job.run().exits(0).outputs["comment-url"], "");
        assert_eq!(job.github.bodies().len(), 1);
    }
}

#[test]
fn a_hanging_server_is_given_up() {
    let mut job = Job::new(&[]);
    job.github.fail("", 99, Fault::Hang);
    job.input("api-timeout", "0.2").run().exits(0).logs("did not answer within 0.2 s");
    assert!(job.github.count("") <= 3);
}

#[test]
fn a_run_whose_head_has_moved_on_posts_nothing() {
    let mut job = Job::new(&["delete db.a"]);
    let old = job.input("labels", "true").event("opened");
    job.push(&["delete db.a"]);
    job.on(&old).exits(1).logs("posts nothing");
    job.github.fail("/files", 1, Fault::Push);
    job.run().exits(1).logs("posts nothing");
    assert_eq!(job.github.count("POST"), 0);
}

#[test]
fn the_workflows_own_comment_is_found_where_graphql_is_closed() {
    let job = Job::new(&[]);
    job.github.fail("/graphql", 99, Fault::Status(404, "Not Found"));
    job.run();
    job.on(&job.push(&["create app.x"]));
    assert!(job.github.comment().contains("app.x"));
}

#[test]
fn enterprise_server_has_its_own_paths() {
    let mut job = Job::new(&[]);
    let api = format!("http://{}/api", job.github.address());
    job.set("GITHUB_API_URL", &format!("{api}/v3")).set("GITHUB_GRAPHQL_URL", &format!("{api}/graphql"));
    job.github.state().enterprise = true;
    job.github.state().login = "app[bot]".into();
    job.run();
    job.on(&job.push(&["create app.x"]));
    assert!(job.github.comment().contains("app.x"));
}

#[test]
fn requests_go_through_the_proxy() {
    let mut job = Job::new(&[]);
    let unserved = TcpListener::bind("127.0.0.1:0").unwrap();
    let (api, proxy) = (format!("http://{}", unserved.local_addr().unwrap()), job.github.address());
    job.set("GITHUB_API_URL", &api).set("http_proxy", &format!("http://{proxy}")).run().exits(0);
    assert_eq!(job.github.count(&format!("POST {api}/repos/")), 1);
}

#[test]
fn a_private_ca_is_trusted_only_through_ca_file() {
    let mut job = Job::new(&[]);
    let api = behind_tls(job.github.address());
    job.set("GITHUB_API_URL", &api).run().exits(0).logs("set the input `ca-file`");
    assert_eq!(job.github.count(""), 0);
    job.input("ca-file", "plan.json").run().exits(2).logs("holds no certificate");
    job.repo.write("ca.pem", std::fs::read(fixture("action/ca.pem")).unwrap());
    job.input("ca-file", "ca.pem").run().exits(0);
    assert_eq!(job.github.bodies().len(), 1);
}

/// Every step looks for the token in all that it wrote.
#[test]
fn the_token_stays_out_of_every_output() {
    let mut job = Job::new(&[&format!("create app.{TOKEN}")]);
    job.set("RUNNER_DEBUG", "1").run().exits(0).logs("app.***");
    job.github.fail("PATCH", 1, Fault::Status(422, TOKEN));
    job.input("fail-on", TOKEN).run().exits(2).logs("422");
    job.plans(&[]);
    job.input("fail-on", "").input("token", &format!("{TOKEN}\n{TOKEN}")).run().exits(0).logs("line break");
}

/// Serves `address` under the test CA's certificate, one request a connection, and gives the URL.
fn behind_tls(address: String) -> String {
    let certificate = CertificateDer::from_pem_file(fixture("action/server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(fixture("action/server.key")).unwrap();
    #[expect(deprecated, reason = "it takes the one provider that is built in")]
    let config = rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key);
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}", listener.local_addr().unwrap());
    let relay = move |socket: TcpStream| -> std::io::Result<()> {
        let mut outer = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            let mut byte = [0];
            outer.read_exact(&mut byte)?;
            head.push(byte[0].into());
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap_or(0);
        let mut inner = TcpStream::connect(&address)?;
        inner.write_all(head.replacen("\r\n", "\r\nconnection: close\r\n", 1).as_bytes())?;
        std::io::copy(&mut (&mut outer).take(length), &mut inner)?;
        let mut answer = String::new();
        inner.read_to_string(&mut answer)?;
        outer.write_all(answer.replacen("\r\n", "\r\nconnection: close\r\n", 1).as_bytes())?;
        outer.flush()
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(relay(socket))));
    url
}

#[test]
fn no_proxy_may_name_a_port() {
    let mut job = Job::new(&[]);
    let (proxy, address) = (GitHub::start(), job.github.address());
    job.set("http_proxy", &format!("http://{}", proxy.address())).set("NO_PROXY", &format!("a.test, {address}"));
    job.run().exits(0);
    assert_eq!((job.github.bodies().len(), proxy.count("")), (1, 0));
}

#[test]
fn a_write_follows_a_renamed_repository() {
    let job = Job::new(&[]);
    job.github.state().is_renamed = true;
    job.run().exits(0);
    job.on(&job.push(&["create app.x"])).exits(0);
    assert!(job.github.comment().contains("app.x"));
}
