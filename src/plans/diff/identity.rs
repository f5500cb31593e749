//! Says which entries of an object tell a reader what item of a list it is.
//!
//! A tree leaves out what does not change, except for these entries. A renderer names the item by them, as in
//! `ingress[description = "ssh", from_port = 22]`.

/// Keys that name an item, best first.
const NAMES: [&str; 10] = ["name", "Name", "key", "Key", "Sid", "sid", "id", "Id", "ID", "rule_id"];
/// Keys that hold the port of a network rule or a listener, best first.
const PORTS: [&str; 8] = [
    "from_port",
    "port",
    "containerPort",
    "container_port",
    "lb_port",
    "destination_port_range",
    "port_range",
    "FromPort",
];
/// Keys that describe an item which has neither a name nor a port, best first.
const DESCRIPTIONS: [&str; 16] = [
    "device_name",
    "path_pattern",
    "origin_id",
    "mount_path",
    "mountPath",
    "rule_no",
    "priority",
    "cidr_block",
    "host",
    "path",
    "role",
    "variable",
    "job_name",
    "alert",
    "description",
    "type",
];
/// A policy statement means the opposite under the other effect, so it is always shown. It names no statement.
const EFFECTS: [&str; 2] = ["Effect", "effect"];

/// What an object holds under a key, as far as naming goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeldEntry<'a> {
    /// The entry is absent, empty, changed, secret or a collection.
    Nothing,
    Number,
    String(&'a str),
}

impl<'a> HeldEntry<'a> {
    pub fn string(text: &'a str) -> Self {
        if text.is_empty() || text.contains('\n') { Self::Nothing } else { Self::String(text) }
    }
}

pub fn is_effect(key: &str) -> bool {
    EFFECTS.contains(&key)
}

pub fn is_port(key: &str) -> bool {
    PORTS.contains(&key)
}

/// The keys to keep as context in an object that changes. `unchanged` looks up an entry that stays as it is.
pub fn context_keys<'a>(is_list_item: bool, unchanged: impl Fn(&str) -> HeldEntry<'a>) -> Vec<&'static str> {
    let mut keys: Vec<&str> = first_held(&EFFECTS, &unchanged).into_iter().collect();
    if is_list_item {
        let identifying = identifying_keys(&unchanged);
        if identifying.is_empty() {
            keys.extend(first_held(&DESCRIPTIONS, &unchanged));
        }
        keys.extend(identifying);
    }
    keys
}

/// The keys under which two objects must agree to count as one item, wherever each stands in its list.
pub fn identifying_keys<'a>(held: impl Fn(&str) -> HeldEntry<'a>) -> Vec<&'static str> {
    let mut keys = Vec::new();
    if let Some(name) = first_held(&NAMES, &held) {
        keys.push(name);
        keys.extend(first_held(&["namespace"], &held));
    } else if let Some(port) = first_held(&PORTS, &held) {
        keys.push(port);
        keys.extend(first_held(&["description"], &held));
        // A reader takes a port for TCP unless told otherwise.
        if matches!(held("protocol"), HeldEntry::String(protocol) if !protocol.eq_ignore_ascii_case("tcp")) {
            keys.push("protocol");
        }
    }
    keys
}

/// The key that holds the object's name, if it has one.
pub fn name_key<'a>(held: impl Fn(&str) -> HeldEntry<'a>) -> Option<&'static str> {
    first_held(&NAMES, &held)
}

fn first_held<'a>(keys: &[&'static str], held: &impl Fn(&str) -> HeldEntry<'a>) -> Option<&'static str> {
    keys.iter().copied().find(|key| held(key) != HeldEntry::Nothing)
}
