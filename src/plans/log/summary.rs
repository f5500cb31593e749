//! The counts that Terragrunt prints after a run. They go to standard output, so they are in a log that lacks the
//! errors.
//!
//! ```text
//! ❯❯ Run Summary  3 units  822ms
//!    ────────────────────────────
//!    Succeeded    1
//!    Failed (1)
//!       db ............ 540ms
//!    Early Exits  1
//! ```

/// How many units of a Terragrunt run ended in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunSummary {
    pub succeeded: usize,
    pub failed: usize,
    /// The units that did not run, because another one failed.
    pub skipped: usize,
    /// The units that the configuration leaves out.
    pub excluded: usize,
    /// The number in the heading, which shows when the rows below it are cut off.
    pub total: usize,
}

/// The heading of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SummaryRow {
    Succeeded,
    Failed,
    Skipped,
    Excluded,
}

const ROWS: [(&str, SummaryRow); 4] = [
    ("Succeeded", SummaryRow::Succeeded),
    ("Failed", SummaryRow::Failed),
    ("Early Exits", SummaryRow::Skipped),
    ("Excluded", SummaryRow::Excluded),
];

impl RunSummary {
    /// How many units should have run.
    pub fn due(self) -> usize {
        let listed = self.succeeded.saturating_add(self.failed).saturating_add(self.skipped);
        listed.max(self.total.saturating_sub(self.excluded))
    }

    /// The number of units, if the line is the heading. Windows PowerShell garbles its arrows.
    pub(super) fn heading(line: &str) -> Option<usize> {
        if line.bytes().next().is_none_or(|byte| byte.is_ascii()) {
            return None;
        }
        let (arrows, rest) = line.split_once(" Run Summary")?;
        let is_heading = ["❯❯", "Γ¥»Γ¥»"].contains(&arrows) || (arrows.starts_with('â') && !arrows.contains(' '));
        is_heading.then(|| first_number(rest).unwrap_or(0))
    }

    /// Reads a line such as `Failed  1`, `Failed: 1` or `Failed (1)`, and tells which row it is.
    pub(super) fn read_row(&mut self, line: &str) -> Option<SummaryRow> {
        let (rest, row) = ROWS.into_iter().find_map(|(label, row)| Some((line.trim().strip_prefix(label)?, row)))?;
        let count = match row {
            SummaryRow::Succeeded => &mut self.succeeded,
            SummaryRow::Failed => &mut self.failed,
            SummaryRow::Skipped => &mut self.skipped,
            SummaryRow::Excluded => &mut self.excluded,
        };
        *count = count.saturating_add(first_number(rest)?);
        Some(row)
    }
}

/// The unit in a line that `--summary-per-unit` prints below a row.
pub fn unit_below_row(line: &str) -> Option<&str> {
    let (name, _duration) = line.strip_prefix("      ")?.trim_end().rsplit_once(' ')?;
    Some(name.trim_end_matches('.').trim_end()).filter(|name| !name.is_empty())
}

fn first_number(text: &str) -> Option<usize> {
    let digits = text.trim_start_matches([' ', '.', ':', '(']).split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse::<u32>().ok().map(|number| number as usize)
}
