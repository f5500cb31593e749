//! The HTTP client: built-in roots, since the image has no certificate store, and the proxy variables.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Certificate;

/// `extra_roots` is PEM. `timeout` covers a whole request.
pub fn client(extra_roots: Option<&[u8]>, timeout: Duration) -> Result<reqwest::Client> {
    // Fails only if a provider is installed already.
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and links into a small static binary")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut roots = webpki_root_certs::TLS_SERVER_ROOT_CERTS
        .iter()
        .map(|der| Certificate::from_der(der))
        .collect::<Result<Vec<_>, _>>()?;
    if let Some(pem) = extra_roots {
        let extra = Certificate::from_pem_bundle(pem).context("the CA file is not valid PEM")?;
        ensure!(!extra.is_empty(), "the CA file holds no PEM certificate");
        roots.extend(extra);
    }
    let agent = concat!("tfcheck/", env!("CARGO_PKG_VERSION"));
    Ok(reqwest::Client::builder().tls_certs_only(roots).timeout(timeout).user_agent(agent).build()?)
}
