//! The address of a resource instance, such as `module.db["eu"].aws_db_instance.main[0]`.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::basics::redact::{PLACEHOLDER, Redactor};

/// The address of a resource instance, as the engine writes it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String", inline)]
pub struct Address {
    text: String,
    /// Kept where a mask changed the text, so that a mask cannot lift a protection.
    unmasked: Option<Box<Address>>,
}

/// A name between dots, with its instance key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressPart<'a> {
    pub name: &'a str,
    /// With its brackets; empty if there is none.
    pub key: &'a str,
}

impl Address {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), unmasked: None }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The address as the engine wrote it. For matching only: no output may hold it.
    pub fn unmasked(&self) -> &Self {
        self.unmasked.as_deref().unwrap_or(self)
    }

    /// Whether a mask has taken a part of it for good. Only a report gives such an address: while a plan is read, the
    /// original is kept.
    pub fn is_partly_unknown(&self) -> bool {
        self.unmasked().as_str().contains(PLACEHOLDER)
    }

    /// The address with a placeholder for each character that could not be decoded, as in a plan that was saved in
    /// Windows-1252. It is `None` if there is no such character.
    pub fn with_undecoded_as_unknown(&self) -> Option<Self> {
        let text = self.unmasked().as_str();
        let undecoded = char::REPLACEMENT_CHARACTER;
        text.contains(undecoded).then(|| Self::new(text.replace(undecoded, PLACEHOLDER)))
    }

    /// Redacts the text, and keeps the original for matching.
    pub fn redact(&mut self, redactor: &Redactor) {
        if let Cow::Owned(redacted) = redactor.redact_address(&self.text) {
            let before = std::mem::replace(&mut self.text, redacted);
            self.unmasked.get_or_insert_with(|| Box::new(Self::new(before)));
        }
    }

    /// The length of the module path, with the dot after it.
    pub fn module_length(&self) -> usize {
        if !self.text.starts_with("module.") {
            return 0;
        }
        let (mut steps, mut length) = (self.steps(), 0);
        while let (Some(AddressPart { name: "module", key: "" }), Some(call)) = (steps.next(), steps.next()) {
            length += "module.".len() + call.name.len() + call.key.len() + 1;
        }
        length.min(self.text.len())
    }

    /// The address of the resource's block, which has no instance keys.
    pub fn block(&self) -> String {
        self.steps().map(|step| step.name).collect::<Vec<_>>().join(".")
    }

    /// The mode (`data`, `ephemeral`, or nothing for a managed resource) and the resource type.
    pub fn mode_and_type(&self) -> (Option<&str>, &str) {
        let mut names = self.text.get(self.module_length()..).unwrap_or_default().split(['.']);
        match names.next().unwrap_or_default() {
            mode @ ("data" | "ephemeral") => (Some(mode), names.next().unwrap_or_default()),
            type_name => (None, type_name),
        }
    }

    /// Whether this is the address of an action, such as `action.local_command.migrate`.
    pub fn is_action(&self) -> bool {
        self.mode_and_type() == (None, "action")
    }

    /// Dots and brackets inside a quoted key do not split it.
    pub fn steps(&self) -> impl Iterator<Item = AddressPart<'_>> {
        let mut rest = self.as_str();
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let (name, tail) =
                rest.split_at(rest.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(rest.len()));
            let (key, tail) = tail.split_at(key_length(tail));
            rest = tail.strip_prefix('.').unwrap_or(tail);
            Some(AddressPart { name, key })
        })
    }
}

fn key_length(text: &str) -> usize {
    if text.starts_with('[') { find_unquoted(text, b']').map_or(text.len(), |end| end + 1) } else { 0 }
}

/// Where `wanted` first stands outside the quotes of an instance key.
pub(super) fn find_unquoted(text: &str, wanted: u8) -> Option<usize> {
    let (mut quoted, mut escaped) = (false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            _ if byte == wanted && !quoted => return Some(index),
            _ => {}
        }
    }
    None
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.text, f)
    }
}

impl From<String> for Address {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_type_follows_the_module_path_and_the_mode() {
        for (address, expected) in [
            ("aws_vpc.main", (None, "aws_vpc")),
            ("module.data.null_resource.module[0]", (None, "null_resource")),
            (r#"module.a["x.y"].module.b[1].data.local_file.c["d.e"]"#, (Some("data"), "local_file")),
            ("module.vpc", (None, "")),
        ] {
            assert_eq!(Address::new(address).mode_and_type(), expected, "{address}");
        }
    }
}
