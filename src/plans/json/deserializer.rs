//! Lets serde's derived readers take their data from a [`Scanner`].

use std::borrow::Cow;

use serde::de::value::{BorrowedStrDeserializer, StringDeserializer};
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::{Collection, Error, Result, Scanner, Token};

/// A value that is left as its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct RawJson<'a>(pub &'a str);

/// The items or entries of one collection.
struct Contents<'s, 'a> {
    scanner: &'s mut Scanner<'a>,
    collection: Collection,
    is_first: bool,
    is_closed: bool,
}

impl serde::de::Error for Error {
    /// serde's message is dropped, since it can quote the text.
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self::Unexpected
    }
}

impl<'a> Deserializer<'a> for &mut Scanner<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let collection = match next_token(self)? {
            Token::Null => return visitor.visit_unit(),
            Token::Bool(value) => return visitor.visit_bool(value),
            Token::Number(digits) => {
                return match digits.parse() {
                    Ok(integer) => visitor.visit_i64(integer),
                    Err(_) => visitor.visit_f64(digits.parse().map_err(|_| Error::Unexpected)?),
                };
            }
            Token::String(quoted) => {
                return match quoted.unescaped()? {
                    Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                    Cow::Owned(text) => visitor.visit_string(text),
                };
            }
            Token::Open(collection) => collection,
        };
        self.enter()?;
        let mut contents = Contents { scanner: self, collection, is_first: true, is_closed: false };
        let value = match collection {
            Collection::List => visitor.visit_seq(&mut contents)?,
            Collection::Object => visitor.visit_map(&mut contents)?,
        };
        if contents.has_more()? {
            return Err(Error::Unexpected);
        }
        self.leave();
        Ok(value)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek_symbol()? == b'n' {
            self.skip().and_then(|_| visitor.visit_none())
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        match name {
            "RawJson" => visitor.visit_newtype_struct(BorrowedStrDeserializer::new(self.skip()?)),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.skip()?;
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct enum identifier
    }
}

/// One copy of the scanner's inlined code serves every type that is read.
#[inline(never)]
fn next_token<'a>(scanner: &mut Scanner<'a>) -> Result<Token<'a>> {
    scanner.token()
}

impl<'a> Contents<'_, 'a> {
    fn has_more(&mut self) -> Result<bool> {
        if !self.is_closed {
            self.is_closed = !self.scanner.has_more(self.collection, std::mem::take(&mut self.is_first))?;
        }
        Ok(!self.is_closed)
    }

    fn next_key(&mut self) -> Result<Option<Cow<'a, str>>> {
        if self.has_more()? { self.scanner.key()?.unescaped().map(Some) } else { Ok(None) }
    }
}

impl<'a> SeqAccess<'a> for Contents<'_, 'a> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.has_more()? { seed.deserialize(&mut *self.scanner).map(Some) } else { Ok(None) }
    }
}

impl<'a> MapAccess<'a> for Contents<'_, 'a> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match Contents::next_key(self)? {
            None => Ok(None),
            Some(Cow::Borrowed(key)) => seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some),
            Some(Cow::Owned(key)) => seed.deserialize(StringDeserializer::new(key)).map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(&mut *self.scanner)
    }
}
