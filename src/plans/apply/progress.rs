//! The lines by which the engine reports its progress, as text and as JSON.

use serde::Deserialize;

use crate::plans::read::parts::{self, MarginLine};
use crate::plans::{Address, Diagnostic};

/// The start of the text that begins an operation, and of the text that ends it.
const WORDS: [(Verb, &str, &str); 5] = [
    (Verb::Create, "Creating...", "Creation complete"),
    (Verb::Update, "Modifying...", "Modifications complete"),
    (Verb::Delete, "Destroying...", "Destruction complete"),
    (Verb::Read, "Reading...", "Read complete"),
    (Verb::Import, "Importing...", "Import complete"),
];

/// How a line about an action starts, and the type of its event in a stream.
const ACTION_WORDS: [(State, &str, &str); 3] = [
    (State::Running, "Action started: ", "action_start"),
    (State::Done, "Action complete: ", "action_complete"),
    (State::Failed, "Action failed: ", "action_errored"),
];

/// One thing that the engine does to an object. A replacement is a create and a delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Create,
    Update,
    Delete,
    Read,
    Import,
}

/// How far an operation got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Done,
    Failed,
}

/// What one line says.
pub enum ProgressLine {
    /// Something happens to the object at an address.
    Object(String, Milestone),
    /// The action at an address starts or ends.
    Invocation(String, State),
    /// `Apply complete!` or `Destroy complete!`, with the engine's counts and the number of actions that failed.
    Ending(Counts, u64),
    /// A part of the plan, or of the work before it.
    Plan(MarginLine),
    /// An error or a warning in a stream. In text, these take several lines.
    Diagnostic(Diagnostic),
    Interrupt,
    /// The question whether to apply was answered with no.
    Cancellation,
}

/// What happens to an object.
pub enum Milestone {
    /// An operation begins, for a deposed object with its key.
    Started(Verb, Option<String>),
    Done(Verb),
    /// Only a stream says this of an operation.
    Failed(Verb),
    Provisioning,
    /// A line that a provisioner printed.
    Output(String),
}

/// How many objects were added, changed and destroyed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub add: u64,
    pub change: u64,
    pub destroy: u64,
}

/// One line of `apply -json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonEvent {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "@message")]
    message: String,
    hook: Option<Hook>,
    changes: Option<ChangeSummary>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hook {
    resource: Option<Named>,
    /// A verb, or the action that is invoked.
    action: serde_json::Value,
    output: String,
}

#[derive(Deserialize)]
struct Named {
    addr: String,
}

#[derive(Deserialize)]
struct ChangeSummary {
    add: u32,
    change: u32,
    remove: u32,
    #[serde(default)]
    action_fail: u32,
    #[serde(default)]
    operation: String,
}

impl ProgressLine {
    /// Only a line at the margin can be an event. The engine indents values, and puts the object's address in front
    /// of each line of a provisioner.
    pub fn parse(line: &str) -> Option<Self> {
        if line.starts_with('{') {
            return Self::from_json(line);
        }
        if line.is_empty() || line.starts_with([' ', '\t']) {
            return None;
        }
        match line.trim_end() {
            "Interrupt received." => Some(Self::Interrupt),
            "Apply cancelled." | "Destroy cancelled." | "Apply discarded." => Some(Self::Cancellation),
            line => ending(line)
                .or_else(|| invocation(line))
                .or_else(|| object(line))
                .or_else(|| MarginLine::parse(line).map(Self::Plan)),
        }
    }

    fn from_json(line: &str) -> Option<Self> {
        let JsonEvent { kind, message, hook, changes } = serde_json::from_str(line).ok()?;
        if let Some((state, ..)) = ACTION_WORDS.into_iter().find(|(.., event)| *event == kind) {
            return Some(Self::Invocation(hook?.action["addr"].as_str()?.to_owned(), state));
        }
        if let Some(Hook { resource: Some(Named { addr }), action, output }) = hook {
            let verbs =
                [("create", Verb::Create), ("update", Verb::Update), ("delete", Verb::Delete), ("read", Verb::Read)];
            let verb = verbs.into_iter().find(|(word, _)| action == *word).map(|(_, verb)| verb);
            let step = match kind.as_str() {
                "apply_start" => Milestone::Started(verb?, None),
                "apply_complete" => Milestone::Done(verb?),
                "apply_errored" => Milestone::Failed(verb?),
                "provision_start" => Milestone::Provisioning,
                "provision_progress" => Milestone::Output(output),
                _ => return None,
            };
            return Some(Self::Object(addr, step));
        }
        match (kind.as_str(), changes) {
            ("change_summary", Some(ChangeSummary { add, change, remove, action_fail, operation }))
                if operation == "apply" || operation == "destroy" =>
            {
                Some(Self::Ending(
                    Counts { add: add.into(), change: change.into(), destroy: remove.into() },
                    action_fail.into(),
                ))
            }
            ("version", _) => Some(Self::Plan(MarginLine::Start)),
            ("change_summary" | "planned_change", _) => Some(Self::Plan(MarginLine::Result)),
            ("log", _) if message.contains("Interrupt received") => Some(Self::Interrupt),
            _ => parts::diagnostic_of_event(line).map(Self::Diagnostic),
        }
    }
}

/// An open list, as in `Apply complete! Resources: 1 imported, 2 added, 0 changed, 0 destroyed. Actions: 1 invoked.`
fn ending(line: &str) -> Option<ProgressLine> {
    let list =
        line.strip_prefix("Apply complete! Resources: ").or(line.strip_prefix("Destroy complete! Resources: "))?;
    let (mut counts, mut failed_actions, mut is_whole) = (Counts::default(), 0, false);
    for item in list.strip_suffix('.')?.split([',', '.']) {
        let (number, verb) = item.rsplit(':').next()?.trim().split_once(' ')?;
        let number = number.parse::<u32>().ok()?.into();
        match verb {
            "added" => counts.add = number,
            "failed" => failed_actions = number,
            "changed" => counts.change = number,
            "destroyed" => (counts.destroy, is_whole) = (number, true),
            _ => {}
        }
    }
    is_whole.then_some(ProgressLine::Ending(counts, failed_actions))
}

/// Reads `Action started: ADDRESS (triggered by …)` and the like.
fn invocation(line: &str) -> Option<ProgressLine> {
    let (state, rest) =
        ACTION_WORDS.into_iter().find_map(|(state, start, _)| Some((state, line.strip_prefix(start)?)))?;
    let address = parts::split_address(rest).map_or(rest, |(address, _)| address);
    Address::new(address).is_action().then(|| ProgressLine::Invocation(address.to_owned(), state))
}

/// Reads `ADDRESS: text`, `ADDRESS (deposed object KEY): text` or `ADDRESS (PROVISIONER): output`.
fn object(line: &str) -> Option<ProgressLine> {
    let (first, rest) = parts::split_address(line)?;
    let address = first.strip_suffix(':').unwrap_or(first);
    if !address.contains('.') || !address.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return None;
    }
    let (mut deposed, text) = if first.ends_with(':') {
        (None, rest)
    } else {
        let (remark, text) = rest.strip_prefix('(')?.split_once("):")?;
        match remark.strip_prefix("deposed ") {
            Some(key) => (Some(key.trim_start_matches("object ").to_owned()), text.trim_start()),
            None => return Some(ProgressLine::Object(address.to_owned(), Milestone::Output(text.trim().to_owned()))),
        }
    };
    let step_of = |(verb, start, end): (Verb, &str, &str)| {
        if text.starts_with(start) {
            Some(Milestone::Started(verb, deposed.take()))
        } else {
            text.starts_with(end).then_some(Milestone::Done(verb))
        }
    };
    let step = WORDS
        .into_iter()
        .find_map(step_of)
        .or(text.starts_with("Provisioning with").then_some(Milestone::Provisioning))?;
    Some(ProgressLine::Object(without_deposed_step(address), step))
}

/// Terraform 0.11 names the old object of a replacement `aws_instance.web.deposed[0]`.
fn without_deposed_step(address: &str) -> String {
    let Some((resource, key)) = address.rsplit_once(".deposed") else { return address.to_owned() };
    let resource = Address::new(resource);
    let has_type_and_name = resource.as_str()[resource.module_length()..].contains('.');
    if has_type_and_name
        && resource.mode_and_type().0.is_none()
        && !address.contains('"')
        && (key.is_empty() || key.starts_with('['))
    {
        format!("{resource}{key}")
    } else {
        address.to_owned()
    }
}
