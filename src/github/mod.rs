//! Everything about GitHub: fills the `Context` before a check, and publishes the report after it.

mod changes;
mod client;
mod comment;
mod event;
mod inputs;
mod labels;
mod pull;
mod runner;
mod session;
mod workspace;

pub use inputs::Inputs;
pub use runner::Runner;
pub use session::Session;

/// A variable of the runner, or an input. One that is blank is unset.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// `text` as one segment of a URL's path, or one value of its query.
fn url_part(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

fn url_path(path: &str) -> String {
    path.split('/').map(url_part).collect::<Vec<_>>().join("/")
}
