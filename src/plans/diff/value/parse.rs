//! Reads a value from JSON.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

use super::{KeyValue, MarkedValue, in_arena};
use crate::plans::json::{self, Collection, Quoted, Scanner, Token};

/// The most items or entries that there is room for at first.
const USUAL_ROOM: usize = 64;

struct Parser<'a> {
    scanner: Scanner<'a>,
    arena: &'a Bump,
    /// The items of every open list, outermost first. A list moves to the arena once its length is known.
    items: ArenaVec<'a, MarkedValue<'a>>,
    /// The same for objects.
    entries: ArenaVec<'a, KeyValue<'a>>,
}

impl<'a> MarkedValue<'a> {
    /// `None` if the text is not JSON, or is nested too deeply.
    pub fn parse(text: &'a str, arena: &'a Bump) -> Option<Self> {
        // Counting also brings the text into the processor's cache, which is quicker in one go than token by token.
        let room = memchr::memchr_iter(b',', text.as_bytes()).count().min(USUAL_ROOM) + 1;
        let (items, entries) = (ArenaVec::with_capacity_in(room, arena), ArenaVec::with_capacity_in(room, arena));
        let mut parser = Parser { scanner: Scanner::new(text), arena, items, entries };
        let value = parser.value().ok()?;
        parser.scanner.expect_end().ok()?;
        Some(value)
    }

    /// The object or array that a string holds.
    pub fn embedded(text: &'a str, arena: &'a Bump) -> Option<Self> {
        Self::may_be_embedded(text).then(|| Self::parse(text.trim_ascii(), arena)).flatten()
    }

    /// Whether a string starts and ends as an object or an array does.
    #[inline]
    pub fn may_be_embedded(text: &str) -> bool {
        matches!(text.trim_ascii().as_bytes(), [b'{' | b'[', .., b'}' | b']'])
    }
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn value(&mut self) -> json::Result<MarkedValue<'a>> {
        Ok(match self.scanner.token()? {
            Token::Null => MarkedValue::Null,
            Token::Bool(true) => MarkedValue::True,
            Token::Bool(false) => MarkedValue::False,
            Token::Number(digits) => MarkedValue::Number(digits),
            Token::String(quoted) => MarkedValue::String(self.string(quoted)?),
            Token::Open(Collection::List) => MarkedValue::List(self.list()?),
            Token::Open(Collection::Object) => MarkedValue::Object(self.object()?),
        })
    }

    fn list(&mut self) -> json::Result<&'a [MarkedValue<'a>]> {
        self.scanner.enter()?;
        let start = self.items.len();
        while self.scanner.has_more(Collection::List, self.items.len() == start)? {
            let item = self.value()?;
            self.items.push(item);
        }
        self.scanner.leave();
        let items = self.arena.alloc_slice_copy(&self.items[start..]);
        self.items.truncate(start);
        Ok(items)
    }

    fn object(&mut self) -> json::Result<&'a [KeyValue<'a>]> {
        self.scanner.enter()?;
        let start = self.entries.len();
        while self.scanner.has_more(Collection::Object, self.entries.len() == start)? {
            let key = self.scanner.key()?;
            let entry = (self.string(key)?, self.value()?);
            self.entries.push(entry);
        }
        self.scanner.leave();
        let entries = MarkedValue::object(&self.entries[start..], self.arena).entries();
        self.entries.truncate(start);
        Ok(entries)
    }

    #[inline(always)]
    fn string(&self, quoted: Quoted<'a>) -> json::Result<&'a str> {
        Ok(in_arena(quoted.unescaped()?, self.arena))
    }
}
