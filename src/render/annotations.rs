//! Findings as workflow commands, which put them beside the lines of a pull request.

use std::fmt;

use crate::basics::finding::Severity;
use crate::basics::prose::{printable, shortened};
use crate::report::RedactedReport;

/// The runner cuts a message at 4,096 characters.
const MAX_MESSAGE_CHARS: usize = 4_000;

/// One finding as a workflow command, which its `Display` writes.
pub struct Annotation {
    pub severity: Severity,
    pub title: String,
    pub message: String,
    /// A path from the repository's root, and a line.
    pub place: Option<(String, Option<u32>)>,
}

/// Riskiest first, as the report has them, and only `with_questions` those that a label can waive. `locate` gives a
/// finding's file from the repository's root, if it is inside.
pub fn of(
    report: &RedactedReport,
    with_questions: bool,
    locate: impl Fn(&str) -> Option<String>,
) -> impl Iterator<Item = Annotation> {
    let findings =
        report.findings.iter().filter(move |finding| !finding.waived && (with_questions || finding.question.is_none()));
    findings.map(move |finding| Annotation {
        severity: finding.severity,
        title: format!("tfcheck {}", finding.rule),
        message: finding.message.clone(),
        place: finding.file.as_deref().and_then(&locate).map(|file| (file, finding.line)),
    })
}

impl fmt::Display for Annotation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let property = |text: &str| escaped(text).replace(':', "%3A").replace(',', "%2C");
        write!(f, "::{} ", self.severity.id())?;
        if let Some((file, line)) = &self.place {
            write!(f, "file={},", property(file))?;
            line.map_or(Ok(()), |line| write!(f, "line={line},"))?;
        }
        write!(f, "title={}::{}", property(&self.title), escaped(&shortened(&self.message, MAX_MESSAGE_CHARS)))
    }
}

fn escaped(text: &str) -> String {
    text.lines().map(|line| printable(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_ends_a_property_or_the_command() {
        let annotation = Annotation {
            severity: Severity::Error,
            title: "tfcheck drift".to_owned(),
            message: "100%0A sure\nof it\rnow".to_owned(),
            place: Some(("a,line=9::b.tf".to_owned(), Some(3))),
        };
        let expected = r"::error file=a%2Cline=9%3A%3Ab.tf,line=3,title=tfcheck drift::100%250A sure%0Aof it\rnow";
        assert_eq!(annotation.to_string(), expected);
    }
}
