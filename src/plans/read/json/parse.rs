//! Fills a [`JsonDocument`] from text, key by key, so that it keeps what came before an error.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::document::{ChangeList, JsonDocument};
use super::sections::Sections;
use crate::plans::json::{self, Collection, Scanner, Token};
use crate::plans::read::builder::MAX_RESOURCES;

/// The keys that tell what a document is.
const TELLING_KEYS: [&str; 10] = [
    "resource_changes",
    "planned_values",
    "values",
    "lineage",
    "encrypted_data",
    "remote_plan_format",
    "schema_version",
    "plans",
    "@level",
    "@message",
];

/// Why a document cannot be read, and how many of its bytes were read until then.
pub struct Stop {
    pub error: json::Error,
    pub offset: usize,
}

impl<'a> JsonDocument<'a> {
    /// Reads the document at the start of `text`, and says where it ends. `sections` are of the same text, or empty.
    pub fn parse(text: &'a str, sections: Sections<'a>) -> (Self, Result<usize, Stop>) {
        let mut document = Self::default();
        let mut scanner = Scanner::new(text);
        let end = match document.read_entries(&mut scanner, sections) {
            Ok(()) => document.expect_whole(text, scanner.offset()),
            Err(error) => Err(Stop { error, offset: scanner.offset() }),
        };
        (document, end)
    }

    /// Fails if more of a plan follows its closing brace. That brace is then a stray one, and the rest would be missed.
    fn expect_whole(&self, text: &str, end: usize) -> Result<usize, Stop> {
        let mut rest = Scanner::at(text, end);
        if self.format_version.is_some() && matches!(rest.peek_symbol(), Ok(b',' | b':' | b'"' | b'}' | b']')) {
            return Err(Stop { error: json::Error::Unexpected, offset: rest.offset() + 1 });
        }
        Ok(end)
    }

    fn read_entries(&mut self, scanner: &mut Scanner<'a>, mut sections: Sections<'a>) -> json::Result<()> {
        let Token::Open(Collection::Object) = scanner.token()? else { return Err(json::Error::Unexpected) };
        let mut is_first = true;
        while scanner.has_more(Collection::Object, std::mem::take(&mut is_first))? {
            let key = scanner.key()?.unescaped()?;
            self.keys.extend(TELLING_KEYS.into_iter().find(|telling| *telling == key && !self.has(telling)));
            self.read_value(&key, scanner, &mut sections)?;
        }
        Ok(())
    }

    fn read_value(&mut self, key: &str, scanner: &mut Scanner<'a>, sections: &mut Sections<'a>) -> json::Result<()> {
        match key {
            "format_version" => self.format_version = next(scanner)?,
            "terraform_version" => self.terraform_version = next(scanner)?,
            "variables" => self.variables = next(scanner)?,
            "planned_values" => _ = sections.planned_values.take(scanner).map_or_else(|| next(scanner), Ok)?,
            "resource_changes" => append(&mut self.resource_changes, scanner, sections)?,
            "resource_drift" => append(&mut self.resource_drift, scanner, sections)?,
            "output_changes" => self.output_changes.append(&mut next(scanner)?),
            "prior_state" => self.prior_state = sections.prior_state.take(scanner).map_or_else(|| next(scanner), Ok)?,
            "configuration" => self.configuration = next(scanner)?,
            "relevant_attributes" => self.relevant_attributes = next(scanner)?,
            "checks" => self.checks = next(scanner)?,
            "action_invocations" => self.action_invocations = next(scanner)?,
            "deferred_changes" | "deferred_action_invocations" => {
                self.is_deferred |= !next::<Vec<IgnoredAny>>(scanner)?.is_empty();
            }
            "applyable" => self.applyable = next(scanner)?,
            "complete" => self.complete = next(scanner)?,
            "errored" => self.errored |= next::<bool>(scanner)?,
            _ => _ = scanner.skip()?,
        }
        Ok(())
    }
}

/// Reads the next value, of which null gives the default.
fn next<'a, T: Deserialize<'a> + Default>(scanner: &mut Scanner<'a>) -> json::Result<T> {
    Option::deserialize(scanner).map(Option::unwrap_or_default)
}

/// Reads an array, or null, into a list that outlives an error.
fn append<'a>(
    entries: &mut ChangeList<'a>,
    scanner: &mut Scanner<'a>,
    sections: &mut Sections<'a>,
) -> json::Result<()> {
    match scanner.token()? {
        Token::Null => return Ok(()),
        Token::Open(Collection::List) => {}
        _ => return Err(json::Error::Unexpected),
    }
    let mut is_first = true;
    while scanner.has_more(Collection::List, std::mem::take(&mut is_first))? {
        match sections.take_changes(scanner) {
            Some(piece) => entries.extend(piece),
            None => entries.push(Deserialize::deserialize(&mut *scanner)?),
        }
        if entries.len() > MAX_RESOURCES {
            return Err(json::Error::Unexpected);
        }
    }
    Ok(())
}
