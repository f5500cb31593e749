//! The HTTP client: built-in roots, since the image has no certificate store, and the proxy variables.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use reqwest::{Certificate, ClientBuilder};

use crate::basics::prose::code;

/// Trusts the public authorities and those in `private`.
pub fn client(private: Vec<Certificate>) -> Result<ClientBuilder> {
    // Fails only if a provider is installed already.
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and links into a small static binary")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let public = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|root| Certificate::from_der(root));
    let roots = public.chain(private.into_iter().map(Ok)).collect::<Result<Vec<_>, _>>()?;
    Ok(reqwest::Client::builder().tls_certs_only(roots).user_agent(concat!("tfcheck/", env!("CARGO_PKG_VERSION"))))
}

/// The certificates in a PEM file.
pub fn authorities(path: &Path) -> Result<Vec<Certificate>> {
    let shown = code(path.display());
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {shown}"))?;
    let found = Certificate::from_pem_bundle(encoding_rs::UTF_8.decode(&bytes).0.as_bytes()).unwrap_or_default();
    ensure!(!found.is_empty(), "{shown} holds no certificate in PEM form");
    Ok(found)
}
