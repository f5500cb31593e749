//! Reads a saved plan: a zip whose `tfplan` entry is protobuf. The format is private, and holds secrets without
//! marks, so only addresses, actions and the types of outputs are taken.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use super::builder::{self, MAX_RESOURCES, PlanBuilder};
use super::fault::Fault;
use super::filters::{Filters, Form};
use super::{engine_of_provider, predates, reason};
use crate::basics::version::Engine;
use crate::plans::{Action, Address, Edit, FailedCheck, Partial, Resource, Shape, ValueChange};

const MAX_INFLATED_MIB: usize = 256;
const FORMAT: u64 = 3;
const REFRESH_ONLY_MODE: u64 = 2;
const CHECK_BLOCK: u64 = 3;
const CHECK_FAILED: u64 = 2;

pub fn read(bytes: &[u8], filters: &Filters) -> PlanBuilder {
    let message = match inflate(bytes) {
        Some(message) if message.len() <= MAX_INFLATED_MIB << 20 => message,
        Some(_) => return PlanBuilder::faulty(Fault::OverLimit(MAX_INFLATED_MIB, "MiB once inflated")),
        None => return PlanBuilder::faulty(Fault::UnreadableSaved),
    };
    let mut builder = PlanBuilder::default();
    if read_plan(&message, &mut builder).is_none() {
        builder.refuse(Fault::UnreadableSaved);
    }
    builder.sort();
    filters.fingerprint_actions(&mut builder.plan, Form::Saved);
    builder
}

/// The planned type of each output, as a state writes it. The JSON plan lacks it where a part of the value is unknown.
pub fn output_types(bytes: &[u8]) -> BTreeMap<String, serde_json::Value> {
    let typed = |output: &[u8]| {
        // The last value of the change is MessagePack: a pair of the type as JSON, in bytes, and the value.
        let json = match bytes_of(bytes_of(bytes_of(output, 2)?, 2)?, 1)? {
            [0x92, 0xc4, _, json @ ..] | [0x92, 0xc5, _, _, json @ ..] | [0x92, 0xc6, _, _, _, _, json @ ..] => json,
            _ => return None,
        };
        Some((text(bytes_of(output, 1)?)?, serde_json::Deserializer::from_slice(json).into_iter().next()?.ok()?))
    };
    let mut types = BTreeMap::new();
    each_field(&inflate(bytes).unwrap_or_default(), |number, field| {
        if let (4, Field::Bytes(output)) = (number, field) {
            types.extend(typed(output));
        }
        Some(())
    });
    types
}

fn inflate(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let mut message = Vec::new();
    archive.by_name("tfplan").ok()?.take(((MAX_INFLATED_MIB as u64) << 20) + 1).read_to_end(&mut message).ok()?;
    Some(message)
}

fn read_plan(message: &[u8], builder: &mut PlanBuilder) -> Option<()> {
    let (mut format, mut entries) = (0, 0);
    each_field(message, |number, field| {
        match (number, field) {
            (1, Field::Number(value)) => format = value,
            (3, Field::Bytes(change)) => {
                let resource = resource(change, &mut builder.plan.engine)?;
                builder.add(resource);
            }
            (4, Field::Bytes(output)) => builder.plan.outputs.extend(self::output(output)?),
            // The second is OpenTofu's `-exclude`.
            (5 | 6, Field::Bytes(_)) => builder.mark(Partial::Targeted),
            (14, Field::Bytes(version)) => builder.plan.version = Some(text(version)?),
            (17, Field::Number(REFRESH_ONLY_MODE)) => builder.mark(Partial::RefreshOnly),
            (18, Field::Bytes(change)) => {
                let drifted = resource(change, &mut builder.plan.engine)?;
                let is_false = drifted.action == Action::Update
                    && !builder.plan.partial.contains(&Partial::RefreshOnly)
                    && has_equal_values(change);
                builder.plan.drift.extend((drifted.action != Action::Unknown && !is_false).then_some(drifted));
            }
            (19, Field::Bytes(check)) => builder.plan.failed_checks.extend(failed_check(check)?),
            (20, Field::Number(errored)) => builder.failed = errored != 0,
            (27 | 31, Field::Bytes(_)) => builder.mark(Partial::Deferred),
            (30, Field::Bytes(invocation)) => builder.plan.invocations.push(text(bytes_of(invocation, 1)?)?),
            _ => {}
        }
        entries += 1;
        (entries <= 2 * MAX_RESOURCES).then_some(())
    })?;
    let plan = &mut builder.plan;
    // The engine plans `-invoke` in the refresh-only mode.
    if !plan.invocations.is_empty() {
        plan.partial.retain(|partial| *partial != Partial::RefreshOnly);
    }
    // A move is listed as drift too, but only a refresh-only plan shows it there.
    let shows_moves = plan.partial.contains(&Partial::RefreshOnly);
    plan.drift.retain(|resource| builder::is_listed(resource) && (shows_moves || resource.action != Action::NoOp));
    if predates(plan.version.as_ref()?, [0, 14, 0]) {
        plan.outputs.clear();
    }
    (format == FORMAT).then_some(())
}

/// Whether a resource's old and new value are the same bytes, as where only its sensitive marks differ.
fn has_equal_values(resource: &[u8]) -> bool {
    let mut values = Vec::new();
    let read = bytes_of(resource, 9).and_then(|change| {
        each_field(change, |number, field| {
            if let (2, Field::Bytes(value)) = (number, field) {
                values.push(value);
            }
            Some(())
        })
    });
    read.is_some() && matches!(values[..], [before, after] if before == after && !before.is_empty())
}

fn resource(message: &[u8], engine: &mut Option<Engine>) -> Option<Resource> {
    let (mut address, mut previous, mut deposed, mut given) = (None, None, None, None);
    let (mut module, mut mode, mut type_name, mut name, mut key) = (None, "", None, None, String::new());
    let mut change = None;
    each_field(message, |number, field| {
        match (number, field) {
            (1, Field::Bytes(path)) => module = Some(text(path)? + "."),
            (2, Field::Number(1)) => mode = "data.",
            (3, Field::Bytes(bytes)) => type_name = Some(text(bytes)?),
            (4, Field::Bytes(bytes)) => name = Some(text(bytes)?),
            (5, Field::Bytes(bytes)) => key = format!("[{}]", go_quoted(&text(bytes)?)),
            (6, Field::Number(index)) => key = format!("[{index}]"),
            (7, Field::Bytes(bytes)) => deposed = Some(text(bytes)?),
            (8, Field::Bytes(provider)) => *engine = engine.or(engine_of_provider(&text(provider)?)),
            (9, Field::Bytes(bytes)) => change = Some(bytes),
            (12, Field::Number(number)) => given = reason::from_number(number),
            (13, Field::Bytes(bytes)) => address = Some(text(bytes)?),
            (14, Field::Bytes(bytes)) => previous = Some(text(bytes)?),
            _ => {}
        }
        Some(())
    })?;
    // Before 1.1 the address comes in parts.
    let address =
        address.or_else(|| Some(format!("{}{mode}{}.{}{key}", module.unwrap_or_default(), type_name?, name?)))?;
    let code = number_of(change?, 1)?;
    let action = match code {
        0 => Action::NoOp,
        1 => Action::Create,
        2 => Action::Read,
        3 => Action::Update,
        5 => Action::Delete,
        // In OpenTofu 1.11, 9 opens an ephemeral resource, which is never listed.
        6 | 7 | 9 | 10 => Action::Replace,
        8 => Action::Forget,
        _ => Action::Unknown,
    };
    Some(Resource {
        reason: reason::of(action, deposed.is_some(), given),
        deposed,
        previous_address: previous.filter(|previous| *previous != address).map(Address::new),
        importing: bytes_of(change?, 5).is_some(),
        create_before_destroy: code == 7,
        keeps_old_object: matches!(code, 9 | 10),
        ..Resource::new(Address::new(address), action)
    })
}

/// The inner `None` is an output that stays as it is.
fn output(message: &[u8]) -> Option<Option<(String, ValueChange)>> {
    let edit = match number_of(bytes_of(message, 2)?, 1)? {
        0 => return Some(None),
        1 => Edit::Create,
        5 => Edit::Delete,
        _ => Edit::Update,
    };
    let shape = if number_of(message, 3)? == 0 { Shape::Hidden } else { Shape::Sensitive };
    Some(Some((text(bytes_of(message, 1)?)?, ValueChange::new(edit, shape))))
}

fn failed_check(message: &[u8]) -> Option<Option<FailedCheck>> {
    let has_failed = number_of(message, 1)? == CHECK_BLOCK && number_of(message, 3)? == CHECK_FAILED;
    let address = bytes_of(message, 2).and_then(text);
    Some(has_failed.then_some(FailedCheck { address, message: None, file: None, line: None }))
}

/// As Go's `%q` writes an instance key.
fn go_quoted(key: &str) -> String {
    let escaped = key.chars().map(|c| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        c if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
        c if c.is_control() || (c.is_whitespace() && c != ' ') => format!("\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[derive(Clone, Copy)]
enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

/// `None` if the message is malformed, or `visit` says so.
fn each_field<'a>(mut message: &'a [u8], mut visit: impl FnMut(u64, Field<'a>) -> Option<()>) -> Option<()> {
    while !message.is_empty() {
        let tag = varint(&mut message).filter(|tag| tag >> 3 != 0)?;
        let field = match tag & 7 {
            0 => Field::Number(varint(&mut message)?),
            2 => {
                let length = usize::try_from(varint(&mut message)?).ok()?;
                Field::Bytes(message.split_off(..length)?)
            }
            // Neither engine writes numbers of fixed width.
            _ => return None,
        };
        visit(tag >> 3, field)?;
    }
    Some(())
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}

/// The last value of a field; the inner `None` if it is absent.
fn field_of(message: &[u8], wanted: u64) -> Option<Option<Field<'_>>> {
    let mut found = None;
    each_field(message, |number, field| {
        if number == wanted {
            found = Some(field);
        }
        Some(())
    })?;
    Some(found)
}

/// An absent number is zero.
fn number_of(message: &[u8], wanted: u64) -> Option<u64> {
    match field_of(message, wanted)? {
        Some(Field::Number(value)) => Some(value),
        Some(Field::Bytes(_)) => None,
        None => Some(0),
    }
}

fn bytes_of(message: &[u8], wanted: u64) -> Option<&[u8]> {
    match field_of(message, wanted)?? {
        Field::Bytes(bytes) => Some(bytes),
        Field::Number(_) => None,
    }
}

fn text(bytes: &[u8]) -> Option<String> {
    std::str::from_utf8(bytes).ok().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::has_equal_values;

    #[test]
    fn only_two_values_of_the_same_bytes_are_equal() {
        let update = |values: &[u8]| {
            let change: Vec<u8> = values.iter().flat_map(|value| [2 << 3 | 2, 3, 1 << 3 | 2, 1, *value]).collect();
            [&[9 << 3 | 2, change.len() as u8][..], &change].concat()
        };
        assert!(has_equal_values(&update(&[7, 7])));
        assert!(!has_equal_values(&update(&[7, 8])));
        assert!(!has_equal_values(&update(&[7])) && !has_equal_values(&update(&[])));
    }
}
