//! Signing each stack in through OIDC, against a token server on loopback.

use std::fs;
use std::time::SystemTime;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::{Site, statuses};

const BEARER: &str = "request-bearer";

/// Each token lasts three seconds, and ends in its audience and its number.
fn with_token_server(site: &mut Site) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    site.set("ACTIONS_ID_TOKEN_REQUEST_URL", &format!("http://{}/token?api-version=2.0", server.server_addr()));
    site.set("ACTIONS_ID_TOKEN_REQUEST_TOKEN", BEARER).set("GITHUB_ACTIONS", "true");
    std::thread::spawn(move || {
        for (request, number) in server.incoming_requests().zip(1..) {
            let is_known = request.headers().iter().any(|header| header.value == format!("Bearer {BEARER}"));
            let claims = json!({"exp": SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3}).to_string();
            let audience = request.url().split("&audience=").nth(1).unwrap();
            let token = format!("e30.{}.{audience}-{number}", BASE64_URL_SAFE_NO_PAD.encode(claims));
            let response = tiny_http::Response::from_string(json!({"value": token}).to_string());
            request.respond(response.with_status_code(if is_known { 200 } else { 403 })).unwrap();
        }
    });
}

#[test]
fn each_stack_has_its_own_aws_role_and_a_token_that_is_renewed() {
    let mut site = Site::new();
    with_token_server(&mut site);
    site.set("AWS_ACCESS_KEY_ID", "of-the-runner").stack("app", &["image=1"]).stack("dns", &[]);
    site.repo.write(
        ".tfcheck.yml",
        "stacks: [{paths: [app], environments: [dev, prod], workspace: '{env}', aws-role: {plan: 'read-{env}', apply: 'write-{env}'}}]",
    );
    let tell = "echo \"${TF_WORKSPACE:-dns} as ${AWS_ROLE_ARN:-}${AWS_ACCESS_KEY_ID:-}\" >>$CALLS";
    site.hook("app/on-plan", tell).hook("dns/on-plan", tell).review();
    let outlasts = "while grep -q 'sts.amazonaws.com-2$' $AWS_WEB_IDENTITY_TOKEN_FILE; do sleep 0.05; done; \
                    grep -q 'sts.amazonaws.com-[3-9]' $AWS_WEB_IDENTITY_TOKEN_FILE || fail 'No new token'";
    assert_eq!(site.hook("app/on-apply", outlasts).apply(&[]).code, 0);
    let mut roles = site.calls("as");
    roles.sort();
    roles.dedup();
    assert_eq!(
        roles,
        ["dev as read-dev", "dev as write-dev", "dns as of-the-runner", "prod as read-prod", "prod as write-prod"]
    );
}

#[test]
fn azure_and_google_are_told_how_to_get_their_tokens() {
    let mut site = Site::new();
    with_token_server(&mut site);
    let config = "stacks: [{azure-client-id: c, azure-tenant-id: t, azure-subscription-id: s, \
                  google-identity-provider: projects/1/providers/p, google-service-account: tf@shop.iam.gserviceaccount.com}]";
    site.stack("app", &[]).repo.write(".tfcheck.yml", config);
    let tell = "echo app as $ARM_USE_OIDC $ARM_CLIENT_ID $ARM_TENANT_ID $ARM_SUBSCRIPTION_ID $GOOGLE_CLOUD_PROJECT >>$CALLS; \
                cp $GOOGLE_APPLICATION_CREDENTIALS $CALLS.json";
    site.hook("app/on-plan", tell).review();
    assert_eq!(site.calls("as"), ["app as true c t s shop"]);
    let credentials: Value = serde_json::from_slice(&fs::read(site.file("calls.json")).unwrap()).unwrap();
    let url = credentials["credential_source"]["url"].as_str().unwrap();
    assert!(url.ends_with("&audience=https%3A%2F%2Fiam.googleapis.com%2Fprojects%2F1%2Fproviders%2Fp"), "{url}");
    assert_eq!(credentials["audience"], "//iam.googleapis.com/projects/1/providers/p");
}

#[test]
fn without_a_token_a_desk_uses_its_own_credentials_and_a_job_fails() {
    let mut site = Site::new();
    site.stack("app", &[]).hook("app/on-plan", "[ -z \"${AWS_ROLE_ARN:-}\" ] || fail 'A role'");
    site.repo.write(".tfcheck.yml", "stacks: [{aws-role: reader}]");
    assert_eq!(statuses(&site.review(), "plans"), ["app no_changes"]);
    assert!(site.set("GITHUB_ACTIONS", "true").review().to_string().contains("Grant it `id-token: write`"));
    with_token_server(&mut site);
    assert!(site.set("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "expired").review().to_string().contains("403"));
}
