//! The parts of URLs, and which of them go around the proxy.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `text` as one segment of a URL's path, or one value of its query.
pub fn part(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn path(path: &str) -> String {
    path.split('/').map(part).collect::<Vec<_>>().join("/")
}

/// Whether `no_proxy` has a `host:port` entry for `url`. The runner honours those, and the HTTP library only the others.
pub fn is_exempt_by_port(url: &Url, no_proxy: &str) -> bool {
    let host = url.host_str().unwrap_or_default();
    let mut entries = no_proxy.split([',', ' ']).filter_map(|entry| entry.rsplit_once(':'));
    entries.any(|(name, port)| {
        let name = name.trim_start_matches(['*', '.']).to_ascii_lowercase();
        port.parse().ok() == url.port_or_known_default() && (host == name || host.ends_with(&format!(".{name}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_with_a_port_exempts_that_port_of_the_host_and_its_subdomains() {
        let url = Url::parse("https://git.corp.test/api/v3").unwrap();
        for (no_proxy, expected) in [
            ("localhost, GIT.corp.test:443", true),
            (".corp.test:443", true),
            ("*.corp.test:443", true),
            ("git.corp.test:8443", false),
            ("orp.test:443,::1", false),
        ] {
            assert_eq!(is_exempt_by_port(&url, no_proxy), expected, "{no_proxy}");
        }
    }
}
