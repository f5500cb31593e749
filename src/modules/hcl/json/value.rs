//! JSON with what HCL needs and a general parser drops: positions, and every one of several equal keys.

use std::borrow::Cow;

use serde::Deserializer;

use crate::modules::hcl::cursor::{Breaks, Cursor};
use crate::modules::hcl::{ByteRange, Dialect, Error, Result, SyntaxFault, refuse_utf16};

/// A JSON value, with where it stands.
#[derive(Debug)]
pub struct JsonValue<'a> {
    pub(super) data: Data<'a>,
    pub(super) span: ByteRange,
}

/// What a JSON value holds.
#[derive(Debug)]
pub(super) enum Data<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    Array(Vec<JsonValue<'a>>),
    Object(Vec<Property<'a>>),
}

/// One member of a JSON object, with the span of its name.
#[derive(Debug)]
pub(super) struct Property<'a> {
    pub name: Cow<'a, str>,
    /// Of the name.
    pub span: ByteRange,
    pub value: JsonValue<'a>,
}

pub fn parse(source: &[u8]) -> Result<JsonValue<'_>> {
    refuse_utf16(source)?;
    let mut cursor = Cursor::new(source, 0, Dialect::Modern);
    if cursor.take("\u{feff}") {
        return Err(Error { offset: 0, fault: SyntaxFault::ByteOrderMark });
    }
    let value = cursor.json_value()?;
    cursor.json_blanks();
    if cursor.peek().is_some() { cursor.expected("the end of the file") } else { Ok(value) }
}

impl<'a> Cursor<'a> {
    fn json_blanks(&mut self) {
        self.position += self.rest().iter().take_while(|byte| b" \t\r\n".contains(byte)).count();
    }

    fn json_token(&mut self, token: &str) -> bool {
        self.json_blanks();
        self.take(token)
    }

    fn json_value(&mut self) -> Result<JsonValue<'a>> {
        self.json_blanks();
        let start = self.offset();
        let data = match self.peek() {
            Some(b'"') => Data::String(self.json_string()?),
            Some(b'[') => Data::Array(self.json_items("]", Self::json_value)?),
            Some(b'{') => Data::Object(self.json_items("}", Self::json_property)?),
            Some(b'-' | b'0'..=b'9') => {
                let length = self.rest().iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                match self.text(length)? {
                    number if number.parse::<serde_json::Number>().is_ok() => Data::Number(number),
                    _ => return self.expected("a number"),
                }
            }
            _ if self.take("true") => Data::Bool(true),
            _ if self.take("false") => Data::Bool(false),
            _ if self.take("null") => Data::Null,
            _ => return self.expected("a JSON value"),
        };
        Ok(JsonValue { data, span: self.span_from(start) })
    }

    fn json_items<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.nested(Breaks::AreBlanks, |cursor| {
            cursor.position += 1;
            let mut items = Vec::new();
            while !cursor.json_token(close) {
                if !items.is_empty() && !cursor.take(",") {
                    return cursor.expected("a comma, or the end of the array or object");
                }
                items.push(item(cursor)?);
            }
            Ok(items)
        })
    }

    fn json_property(&mut self) -> Result<Property<'a>> {
        self.json_blanks();
        if self.peek() != Some(b'"') {
            return self.expected("a name in double quotes");
        }
        let start = self.offset();
        let name = self.json_string()?;
        let span = self.span_from(start);
        if !self.json_token(":") {
            return self.expected("a colon");
        }
        Ok(Property { name, span, value: self.json_value()? })
    }

    fn json_string(&mut self) -> Result<Cow<'a, str>> {
        let (rest, offset) = (self.rest(), self.offset());
        let mut length = 1;
        loop {
            match rest.get(length) {
                Some(b'"') => break,
                Some(b'\\') => length += 2,
                None | Some(..b' ') => return Err(Error { offset, fault: SyntaxFault::Unclosed("the string") }),
                Some(_) => length += 1,
            }
        }
        self.position += length + 1;
        // Unlike in native syntax, engines replace what is not UTF-8.
        let quoted = match String::from_utf8_lossy(&rest[..=length]) {
            Cow::Borrowed(quoted) if !quoted.contains('\\') => return Ok(Cow::Borrowed(quoted.trim_matches('"'))),
            quoted => quoted,
        };
        let invalid = |_| Error { offset, fault: SyntaxFault::Expected("valid escapes; write a backslash twice") };
        serde_json::Deserializer::from_str(&quoted).deserialize_bytes(LossyText).map(Cow::Owned).map_err(invalid)
    }
}

/// Reads a string as bytes, which lets through half a surrogate pair. Engines replace that too.
struct LossyText;

impl serde::de::Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> std::result::Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
