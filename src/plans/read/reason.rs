//! The engine's reasons for an action, which each form spells in its own way.

use crate::plans::Action;

pub const TAINTED: &str = "tainted";
const DEPOSED: &str = "left over from a failed replacement";

/// One reason, in each form's spelling and in the report's.
struct Reason {
    /// The end of its name in JSON and in the stream.
    names: &'static [&'static str],
    /// Its number in a saved plan, where the engines agree on one.
    number: Option<u64>,
    /// The start and end of each way in which the text words it.
    wordings: &'static [(&'static str, &'static str)],
    phrase: &'static str,
}

/// A text that fits two rows means the first.
#[rustfmt::skip]
const REASONS: [Reason; 13] = [
    Reason { names: &["tainted"], number: Some(1), wordings: &[("is tainted", "")], phrase: TAINTED },
    Reason { names: &["by_request", "requested"], number: Some(2), wordings: &[("will be replaced, as requested", "")], phrase: "requested with -replace" },
    Reason { names: &["by_triggers", "triggered_by"], number: Some(9), wordings: &[("will be replaced due to", "")], phrase: "triggered by replace_triggered_by" },
    Reason { names: &["no_move_target"], number: Some(12), wordings: &[("(because", ", which is not in configuration)")], phrase: "moved to an address that is not in the configuration" },
    Reason { names: &["no_module"], number: Some(8), wordings: &[("(because module.", "is not in configuration)")], phrase: "module no longer in the configuration" },
    Reason { names: &["no_resource_config"], number: Some(4), wordings: &[("(because", "is not in configuration)")], phrase: "no longer in the configuration" },
    Reason { names: &["wrong_repetition"], number: Some(5), wordings: &[("(because resource uses", ""), ("(because resource does not use", "")], phrase: "count or for_each was added or removed" },
    Reason { names: &["count_index"], number: Some(6), wordings: &[("(because index", "")], phrase: "index out of range for count" },
    Reason { names: &["each_key"], number: Some(7), wordings: &[("(because key", "")], phrase: "key no longer in for_each" },
    Reason { names: &["enabled_false"], number: None, wordings: &[("(because enabled is false", "")], phrase: "enabled is false" },
    Reason { names: &["config_unknown"], number: Some(10), wordings: &[("(config refers to values not yet known", "")], phrase: "configuration not yet known" },
    Reason { names: &["dependency_pending"], number: Some(11), wordings: &[("(depends on a resource", "")], phrase: "waiting for pending changes" },
    Reason { names: &["check_nested"], number: Some(13), wordings: &[("(config will be reloaded", "")], phrase: crate::plans::READ_IN_CHECK },
];

fn find(fits: impl Fn(&Reason) -> bool) -> Option<String> {
    REASONS.iter().find(|reason| fits(reason)).map(|reason| reason.phrase.to_owned())
}

/// The phrase for a reason as JSON and the stream name it.
pub fn from_name(name: &str) -> Option<String> {
    find(|reason| reason.names.iter().any(|end| name.ends_with(end)))
}

/// The phrase for a reason as a saved plan numbers it.
pub fn from_number(number: u64) -> Option<String> {
    find(|reason| reason.number == Some(number))
}

/// The phrase for a reason as a printed plan words it.
pub fn from_wording(text: &str) -> Option<String> {
    find(|reason| reason.wordings.iter().any(|(start, end)| text.starts_with(start) && text.ends_with(end)))
}

/// The reason to show. Only some forms give one for a forgotten object, and none but the text for a deposed one.
pub fn of(action: Action, is_deposed: bool, given: Option<String>) -> Option<String> {
    if is_deposed { Some(DEPOSED.to_owned()) } else { given.filter(|_| action != Action::Forget) }
}
