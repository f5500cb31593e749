//! The comment and the job summary, built to a byte budget.

use crate::config::FailOn;
use crate::report::Report;

/// Safe under every reading of GitHub's limit on a comment.
pub const COMMENT_BYTES: usize = 65_535;

/// What surrounds the report.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// Trusted lines that go first and count against the budget: the marker and the state.
    pub preamble: String,
    /// Stands in the heading in place of `tfcheck`.
    pub title: Option<String>,
    /// A link to a file is this, then the file's percent-encoded path relative to the checked folder.
    pub file_url: Option<String>,
    pub run_url: Option<String>,
    pub fail_on: FailOn,
    pub budget: usize,
}

/// The first line of a comment.
pub fn marker(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_control() || matches!(c, '<' | '>') { '_' } else { c }).collect();
    format!("<!-- tfcheck:{name} -->\n")
}

pub fn render(report: &Report, page: &Page) -> String {
    format!("{}### tfcheck: {}\n", page.preamble, report.verdict.id())
}

/// The comment for a run that could not do its job.
pub fn render_error(error: &str, page: &Page) -> String {
    format!("{}### tfcheck could not run\n\n{}\n", page.preamble, crate::prose::code(error))
}
