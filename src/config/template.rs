//! The texts under the key `stacks`, in which `{env}` and its kin stand for something of each stack.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

use super::yaml;

/// A word in braces. After a `$`, it is the shell's.
static BRACED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{([A-Za-z][A-Za-z_-]*)\}").expect("the pattern is valid"));

/// What a word in braces stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// The stack's environment.
    Env,
    /// The last part of the stack's folder.
    Name,
    /// The stack's folder, from the configuration's.
    Path,
    /// The configuration's folder.
    Top,
}

const PLACEHOLDERS: [(&str, Placeholder); 4] = [
    ("{env}", Placeholder::Env),
    ("{name}", Placeholder::Name),
    ("{path}", Placeholder::Path),
    ("{top}", Placeholder::Top),
];

/// A text whose placeholders are all known ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackTemplate {
    /// Each placeholder, with the text before it.
    parts: Vec<(String, Placeholder)>,
    end: String,
}

impl StackTemplate {
    pub fn uses(&self, placeholder: Placeholder) -> bool {
        self.parts.iter().any(|(_, used)| *used == placeholder)
    }

    /// The text, with what `value` gives for each placeholder.
    pub fn fill<'v>(&self, value: impl Fn(Placeholder) -> &'v str) -> String {
        let parts = self.parts.iter().flat_map(|(before, placeholder)| [before.as_str(), value(*placeholder)]);
        parts.chain([self.end.as_str()]).collect()
    }

    /// The same for a shell command. A value stays text, whatever it holds and whichever quotes it stands in.
    pub fn fill_command<'v>(&self, value: impl Fn(Placeholder) -> &'v str) -> String {
        let (mut command, mut open_quote) = (String::new(), None);
        for (before, placeholder) in &self.parts {
            open_quote = quote_after(before, open_quote);
            command.push_str(before);
            let value = value(*placeholder);
            if value.chars().all(|it| it.is_ascii_alphanumeric() || "_-./".contains(it)) {
                command.push_str(value);
            } else {
                let quote = open_quote.map(String::from).unwrap_or_default();
                command.push_str(&format!("{quote}'{}'{quote}", value.replace('\'', r"'\''")));
            }
        }
        command + &self.end
    }
}

/// The quotation mark that is open at the end of a piece of a shell command, given that at its start.
fn quote_after(text: &str, mut open: Option<char>) -> Option<char> {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, open) {
            ('\\', None | Some('"')) => drop(characters.next()),
            ('"' | '\'', None) => open = Some(character),
            _ if open == Some(character) => open = None,
            _ => {}
        }
    }
    open
}

impl FromStr for StackTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut parts, mut start) = (Vec::new(), 0);
        for word in BRACED.find_iter(text).filter(|word| !word.as_str().starts_with('$')) {
            let placeholder = yaml::choose(word.as_str(), "placeholder", &PLACEHOLDERS)?;
            parts.push((text[start..word.start()].to_owned(), placeholder));
            start = word.end();
        }
        Ok(Self { parts, end: text[start..].to_owned() })
    }
}

impl<'de> Deserialize<'de> for StackTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::scalar(deserializer, str::parse)
    }
}

impl JsonSchema for StackTemplate {
    fn schema_name() -> Cow<'static, str> {
        "Template".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A text in which {env}, {name}, {path} and {top} are filled in.",
            "type": ["string", "number", "boolean"],
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text_in_a_shell_command() {
        let template: StackTemplate =
            r#"printf '%s|' {name} "a {name}" 'b {name}' \"{name} "${UNSET}""#.parse().unwrap();
        for name in ["plain", "a b", "$(echo no)", "it's", "\"; echo `no`", "a\\"] {
            let mut shell = std::process::Command::new("sh");
            let printed = shell.args(["-c", &template.fill_command(|_| name)]).output().unwrap().stdout;
            assert_eq!(String::from_utf8(printed).unwrap(), format!("{name}|a {name}|b {name}|\"{name}||"));
        }
    }
}
