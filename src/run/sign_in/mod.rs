//! Signs one stack in to AWS, Azure and Google Cloud through the job's OIDC token.
//!
//! tfcheck never holds a cloud's keys. It sets the variables by which each cloud's own library trades a token for
//! keys, and trades again when those expire. So each stack has its own role, and an apply can outlast any key.

mod token;

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Once, OnceLock};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::stacks::SignIn;
use token::{TokenFile, TokenServer};

const AWS_AUDIENCE: &str = "sts.amazonaws.com";
/// Each of these would win over the role.
const AWS_KEYS: [&str; 4] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"];
const GOOGLE_FILES: [&str; 3] =
    ["GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", "GOOGLE_GHA_CREDS_PATH"];
const GOOGLE_PROJECTS: [&str; 5] =
    ["CLOUDSDK_CORE_PROJECT", "CLOUDSDK_PROJECT", "GCLOUD_PROJECT", "GCP_PROJECT", "GOOGLE_CLOUD_PROJECT"];

/// Environment variables to set, or with `None` to remove.
pub type Variables = Vec<(&'static str, Option<OsString>)>;

/// What signs the stacks of one run in.
pub struct Signer {
    server: Option<TokenServer>,
    /// One token serves every AWS role.
    aws_token: OnceLock<Result<TokenFile, String>>,
    told_of_own_credentials: Once,
}

impl Signer {
    pub fn from_environment() -> Self {
        Self {
            server: TokenServer::from_environment(),
            aws_token: OnceLock::new(),
            told_of_own_credentials: Once::new(),
        }
    }

    /// The variables for a stack that signs in as `who`. Files that it needs go into its private folder.
    pub fn variables(&self, who: &SignIn, private: &Path) -> Result<Variables> {
        let mut variables = Variables::new();
        let mut set = |names: &[&'static str], value: Option<&String>| {
            variables.extend(names.iter().filter_map(|name| Some((*name, Some(value?.into())))));
        };
        set(&["AWS_REGION", "AWS_DEFAULT_REGION"], who.aws_region.as_ref());
        set(&["ARM_TENANT_ID"], who.azure_tenant_id.as_ref());
        set(&["ARM_SUBSCRIPTION_ID"], who.azure_subscription_id.as_ref());
        if who.aws_role.is_none() && who.azure_client_id.is_none() && who.google_identity_provider.is_none() {
            return Ok(variables);
        }
        let Some(server) = &self.server else {
            ensure!(
                env::var_os("GITHUB_ACTIONS").is_none(),
                "this job gets no OIDC token. Grant it `id-token: write`; a pull request from a fork never gets one"
            );
            let say =
                || tracing::info!("there is no OIDC token here, so the engine uses your own credentials, and no role");
            self.told_of_own_credentials.call_once(say);
            return Ok(variables);
        };
        if let Some(role) = &who.aws_role {
            variables.extend(self.aws(server, role)?);
        }
        if let Some(client) = &who.azure_client_id {
            // Azure's providers and backend ask the job's token server themselves.
            variables.extend([("ARM_USE_OIDC", Some("true".into())), ("ARM_CLIENT_ID", Some(client.into()))]);
        }
        if let Some(provider) = &who.google_identity_provider {
            variables.extend(google(server, provider, who.google_service_account.as_deref(), private)?);
        }
        Ok(variables)
    }

    fn aws(&self, server: &TokenServer, role: &str) -> Result<Variables> {
        let token =
            self.aws_token.get_or_init(|| server.keep_fresh(AWS_AUDIENCE).map_err(|error| format!("{error:#}")));
        let token = token.as_ref().map_err(|fault| anyhow::Error::msg(fault.clone()))?;
        let mut variables = Variables::from(AWS_KEYS.map(|name| (name, None)));
        variables.extend([
            ("AWS_ROLE_ARN", Some(role.into())),
            ("AWS_WEB_IDENTITY_TOKEN_FILE", Some(token.path().into())),
            // A trust policy may ask for the name that AWS's own action gives.
            ("AWS_ROLE_SESSION_NAME", Some(env::var_os("AWS_ROLE_SESSION_NAME").unwrap_or("GitHubActions".into()))),
        ]);
        Ok(variables)
    }
}

/// Google's libraries read from a file where to get a token, and what to trade it for.
fn google(server: &TokenServer, provider: &str, account: Option<&str>, private: &Path) -> Result<Variables> {
    let provider = provider.trim_start_matches("//iam.googleapis.com/");
    let mut credentials = json!({
        "type": "external_account",
        "audience": format!("//iam.googleapis.com/{provider}"),
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": "https://sts.googleapis.com/v1/token",
        "credential_source": {
            "url": server.url_for(&format!("https://iam.googleapis.com/{provider}"))?.as_str(),
            "headers": {"Authorization": server.authorization()},
            "format": {"type": "json", "subject_token_field_name": "value"},
        },
    });
    if let Some(account) = account {
        let accounts = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts";
        credentials["service_account_impersonation_url"] = format!("{accounts}/{account}:generateAccessToken").into();
    }
    let path = private.join("google-credentials.json");
    fs::write(&path, credentials.to_string()).context("cannot write the credentials for Google Cloud")?;
    let mut variables = Variables::from(GOOGLE_FILES.map(|name| (name, Some(path.clone().into()))));
    if let Some(project) = account.and_then(|it| it.split_once('@')?.1.strip_suffix(".iam.gserviceaccount.com")) {
        variables.extend(GOOGLE_PROJECTS.map(|name| (name, Some(project.into()))));
    }
    Ok(variables)
}
