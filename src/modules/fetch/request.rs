//! What is asked of a server, and with which token.

use reqwest::Url;

/// A GET request.
pub struct Request<'a> {
    pub url: Url,
    /// It is sent only to the scheme, host and port of `url`.
    pub token: Option<&'a str>,
    /// Whether tfcheck itself built `url` as a request to GitHub's API.
    pub is_to_api: bool,
}

impl From<Url> for Request<'_> {
    fn from(url: Url) -> Self {
        Self { url, token: None, is_to_api: false }
    }
}
