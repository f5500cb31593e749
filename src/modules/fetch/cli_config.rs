//! What the user has told Terraform about registries: tokens, and hosts whose address is set by hand.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;

use crate::basics::file::Boundary;
use crate::modules::hcl::{self, Dialect, ExpressionKind};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The settings of `.terraformrc`, `terraform login` and the `TF_TOKEN_` variables. Hosts are in lower case.
#[derive(Default)]
pub struct CliConfig {
    /// By the host as a variable's name spells it, which may leave out the port or put a dot before it.
    variables: HashMap<String, String>,
    tokens: HashMap<String, String>,
    /// The `modules.v1` service of each `host` block.
    services: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Logins {
    credentials: HashMap<String, Login>,
}

#[derive(Deserialize)]
struct Login {
    token: Option<String>,
}

impl CliConfig {
    /// A file that is missing or damaged adds nothing.
    pub fn of_user() -> Self {
        let mut config = Self::default();
        let home = std::env::var_os(if cfg!(windows) { "APPDATA" } else { "HOME" }).map(PathBuf::from);
        let (names, folder) = match cfg!(windows) {
            true => (["terraform.rc", "tofu.rc"], "terraform.d"),
            false => ([".terraformrc", ".tofurc"], ".terraform.d"),
        };
        if let Some(path) = std::env::var_os("TF_CLI_CONFIG_FILE").filter(|path| !path.is_empty()) {
            config.read_settings(path.as_ref());
        } else if let Some(home) = &home {
            for name in names {
                config.read_settings(&home.join(name));
            }
        }
        if let Some(home) = &home {
            config.read_logins(&home.join(folder).join("credentials.tfrc.json"));
        }
        for (name, value) in std::env::vars_os() {
            if let (Some(host), Some(token)) =
                (name.to_str().and_then(|it| it.strip_prefix("TF_TOKEN_")), value.to_str())
            {
                // In a variable's name a dot is written `_`, and a dash `-` or `__`.
                let host = host.replace("__", "-").replace('_', ".").to_lowercase();
                config.variables.insert(host, token.trim().to_owned());
            }
        }
        config
    }

    pub fn token(&self, host: &str) -> Option<&str> {
        let spellings = [host, &host.replace(':', "."), without_port(host)];
        let from_variable = spellings.iter().find_map(|spelling| self.variables.get(*spelling));
        from_variable.or_else(|| self.tokens.get(host)).map(String::as_str)
    }

    /// The URL of the host's module registry, if a `host` block sets it.
    pub fn service(&self, host: &str) -> Option<&str> {
        self.services.get(host).map(String::as_str)
    }

    fn read_settings(&mut self, path: &Path) {
        let Some(text) = read(path) else { return };
        let Ok(body) = hcl::parse(text.as_bytes(), Dialect::Legacy) else { return };
        for block in body.blocks_named("credentials") {
            if let Some(token) = block.body.attribute("token").and_then(|token| token.value.as_text()) {
                self.tokens.entry(block.label(0).to_lowercase()).or_insert_with(|| token.to_owned());
            }
        }
        for block in body.blocks_named("host") {
            let Some(ExpressionKind::Object(services)) = block.body.attribute("services").map(|it| &it.value.kind)
            else {
                continue;
            };
            let modules = services.iter().find(|(name, _)| name.as_text() == Some("modules.v1"));
            if let Some(url) = modules.and_then(|(_, url)| url.as_text()) {
                self.services.entry(block.label(0).to_lowercase()).or_insert_with(|| url.to_owned());
            }
        }
    }

    fn read_logins(&mut self, path: &Path) {
        let Some(logins) = read(path).and_then(|text| serde_json::from_str::<Logins>(&text).ok()) else { return };
        for (host, login) in logins.credentials {
            if let Some(token) = login.token {
                self.tokens.entry(host.to_lowercase()).or_insert(token);
            }
        }
    }
}

/// The name of the variable that gives a registry its token.
pub fn token_variable(host: &str) -> String {
    format!("TF_TOKEN_{}", without_port(host).replace('-', "__").replace('.', "_"))
}

pub fn without_port(host: &str) -> &str {
    host.split(':').next().unwrap_or(host)
}

fn read(path: &Path) -> Option<String> {
    let bytes = Boundary::Anywhere.read(path, MAX_FILE_BYTES).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
