//! SARIF.

use crate::report::RedactedReport;

/// `locate` gives a finding's file from the repository's root, if it is inside.
pub fn write(
    _report: &RedactedReport,
    _locate: &dyn Fn(&str) -> Option<String>,
    _out: &mut impl std::io::Write,
) -> std::io::Result<()> {
    Ok(())
}
