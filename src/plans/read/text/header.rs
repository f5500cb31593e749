//! The comments and the opening line in front of a resource's attributes.

use crate::plans::address::find_unquoted;
use crate::plans::read::reason;
use crate::plans::{Action, Address, Resource};

/// The start of what a header says of its address, and the action that goes with it.
const PHRASES: [(&str, Action); 15] = [
    ("will be created", Action::Create),
    ("will be read during apply", Action::Read),
    ("will be updated in-place", Action::Update),
    ("has changed", Action::Update),
    ("has been changed", Action::Update),
    ("must be replaced", Action::Replace),
    ("will be replaced", Action::Replace),
    ("is tainted, so", Action::Replace),
    ("will be destroyed", Action::Delete),
    ("has been deleted", Action::Delete),
    ("will no longer be managed", Action::Forget),
    ("will be removed from", Action::Forget),
    ("has moved to ", Action::NoOp),
    ("will be imported", Action::NoOp),
    ("was deferred", Action::Unknown),
];

/// A line such as `-/+ resource "aws_vpc" "main" {`.
pub struct Opener<'a> {
    symbol: &'a str,
    pub mode: &'a str,
    type_name: &'a str,
    name: &'a str,
    /// The braces close on this line.
    pub is_empty: bool,
}

impl<'a> Opener<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (front, rest) = line.split_once('"')?;
        let (symbol, mode) = front.strip_suffix(' ')?.rsplit_once(' ')?;
        if symbol.len() > "-/+ ".len() || symbol.contains('#') || !mode.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return None;
        }
        let (type_name, rest) = rest.split_once('"')?;
        let (name, rest) = rest.strip_prefix(" \"")?.split_once('"')?;
        let rest = rest.strip_prefix(" {")?;
        Some(Self { symbol: symbol.trim(), mode, type_name, name, is_empty: rest.starts_with('}') })
    }

    /// The address without a module path or an instance key, which the line does not hold.
    pub fn address(&self) -> String {
        let mode = if self.mode == "resource" { String::new() } else { format!("{}.", self.mode) };
        format!("{mode}{}.{}", self.type_name, self.name)
    }

    /// A header whose words and symbol disagree is not understood.
    pub fn confirm(&self, resource: &mut Resource) {
        resource.create_before_destroy = self.symbol == "+/-";
        resource.keeps_old_object = matches!(self.symbol, "+/." | "./+");
        if action_of(self.symbol) != resource.action {
            resource.action = Action::Unknown;
        }
    }
}

/// The action that the symbol in front of a resource stands for.
pub fn action_of(symbol: &str) -> Action {
    match symbol {
        "" => Action::NoOp,
        "+" => Action::Create,
        "-" => Action::Delete,
        "~" => Action::Update,
        "<=" => Action::Read,
        "." => Action::Forget,
        "-/+" | "+/-" | "+/." | "./+" => Action::Replace,
        _ => Action::Unknown,
    }
}

/// The text of a comment at the margin of a resource.
pub fn comment(line: &str) -> Option<&str> {
    ["  # ", " # ", "# "].iter().find_map(|start| line.strip_prefix(start)).map(str::trim_end)
}

/// Splits at the first blank outside an instance key.
pub fn split_address(text: &str) -> (&str, &str) {
    find_unquoted(text, b' ').map_or((text, ""), |blank| (&text[..blank], &text[blank + 1..]))
}

/// Reads a header's first comment. The action is unknown if the words are.
pub fn resource(comment: &str) -> Option<Resource> {
    let (address, phrase) = split_address(comment);
    if !address.contains('.') || address.starts_with('(') || phrase.is_empty() {
        return None;
    }
    let (mut deposed, phrase) = split_deposed(phrase);
    let action = PHRASES.iter().find(|(start, _)| phrase.starts_with(start)).map_or(Action::Unknown, |(_, it)| *it);
    let (address, previous) = match phrase.strip_prefix("has moved to ").map(split_address) {
        Some((new, rest)) => {
            deposed = deposed.or(split_deposed(rest).0);
            (new, Some(Address::new(address)))
        }
        None => (address, None),
    };
    Some(Resource {
        reason: reason::of(action, deposed.is_some(), reason::from_wording(phrase)),
        deposed: deposed.map(str::to_owned),
        previous_address: previous,
        importing: phrase.starts_with("will be imported"),
        ..Resource::new(Address::new(address), action)
    })
}

fn split_deposed(phrase: &str) -> (Option<&str>, &str) {
    let deposed = phrase.strip_prefix("(deposed object ").and_then(|rest| rest.split_once(')'));
    deposed.map_or((None, phrase), |(key, rest)| (Some(key), rest.trim_start()))
}

/// Reads one of the comments that follow the first.
pub fn add_remark(resource: &mut Resource, remark: &str) {
    if let Some(previous) = remark.strip_prefix("(moved from ").and_then(|rest| rest.strip_suffix(')')) {
        resource.previous_address = Some(Address::new(previous));
    } else if ["(imported from", "(will be imported", "imported using"].iter().any(|it| remark.starts_with(it)) {
        resource.importing = true;
    } else if resource.reason.is_none() {
        resource.reason = reason::of(resource.action, false, reason::from_wording(remark));
    }
}
