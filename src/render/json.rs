//! The JSON report.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::report::RedactedReport;

pub fn write(report: &RedactedReport, out: &mut impl Write) -> io::Result<()> {
    write_inert(&**report, out)
}

/// Writes `value` as one line of JSON that is safe to print in a workflow's log.
pub(super) fn write_inert(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Inert))?;
    writeln!(out)
}

/// Compact JSON in which no string holds `##[`, which GitHub's runner obeys anywhere in a log line.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.as_bytes().contains(&b'#') {
            writer.write_all(fragment.replace("##[", r"##\u005b").as_bytes())
        } else {
            writer.write_all(fragment.as_bytes())
        }
    }
}
