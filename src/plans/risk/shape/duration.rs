//! The shape `duration`: something is kept for less time than before.

use super::ResourceSides;
use crate::plans::risk::setting::pairs;
use crate::plans::risk::table::RiskRow;
use crate::plans::risk::{Risk, SLOT, Setting};

const DAY: f64 = 86_400.0;

pub fn risks(row: &RiskRow, change: &ResourceSides) -> Vec<Risk> {
    let values = row.paths.iter().flat_map(|path| pairs(change.before, change.after, path));
    values.filter_map(|(old, new)| risk(row, old, new)).collect()
}

fn risk(row: &RiskRow, old: &Setting, new: &Setting) -> Option<Risk> {
    let (arguments, kept) = (&row.arguments, row.says);
    if arguments.forever.matches(new) || arguments.off.matches(old) {
        return None;
    }
    let was_forever = arguments.forever.matches(old);
    let old_length = if was_forever { f64::INFINITY } else { length(old.text()?)? };
    if arguments.off.matches(new) {
        return (old_length > 0.0).then(|| Risk::new(row.kind, format!("no longer keeps {kept}")));
    }
    let new_text = new.text()?;
    if length(new_text)? >= old_length {
        return None;
    }
    let summary = format!("shortens the retention of {kept}");
    let unit = if new_text == "1" { arguments.unit.trim_end_matches('s') } else { arguments.unit };
    let from = if was_forever { "unlimited" } else { SLOT };
    let detail = format!("{summary} from {from} to {SLOT} {unit}");
    let values = old.text().filter(|_| !was_forever).into_iter().chain([new_text]).map(str::to_owned).collect();
    Some(Risk::new(row.kind, summary).detailed(detail.trim_end(), values))
}

/// A plain number as it is, and a period in seconds: `3600s`, `72h0m0s`, `7d`, or ISO 8601's `P4W` and `PT0S`.
fn length(text: &str) -> Option<f64> {
    if let Ok(number) = text.parse::<f64>() {
        return (number >= 0.0).then_some(number);
    }
    let mut is_date = text.starts_with('P');
    let mut seconds = 0.0;
    for part in text.trim_start_matches('P').split_inclusive(|c: char| c.is_ascii_alphabetic()) {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = match unit.to_ascii_uppercase().as_str() {
            "T" => {
                is_date = false;
                continue;
            }
            "Y" => 365.0 * DAY,
            // Twelve months are a year.
            "M" if is_date => 365.0 * DAY / 12.0,
            "W" => 7.0 * DAY,
            "D" => DAY,
            "H" => 3_600.0,
            "M" => 60.0,
            "S" => 1.0,
            _ => return None,
        };
        seconds += number.parse::<f64>().ok()? * unit;
    }
    Some(seconds)
}
