//! Splits JSON into tokens, and checks its syntax on the way.
//!
//! Most tokens are a few bytes long, so a call for each would cost more than reading it. That is why the small methods
//! are always inlined.

use wide::u8x16;

use super::{Error, MAX_DEPTH, Quoted, Result, compact};

/// A position in a JSON text.
pub struct Scanner<'a> {
    text: &'a str,
    offset: usize,
    /// How many collections have been entered and not left.
    depth: usize,
}

/// A whole scalar, or the opening bracket of a collection.
pub enum Token<'a> {
    Null,
    Bool(bool),
    /// As written, since plans hold numbers that fit no machine type.
    Number(&'a str),
    String(Quoted<'a>),
    Open(Collection),
}

/// The two kinds of collection, each with its closing bracket.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Collection {
    List = b']',
    Object = b'}',
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::at(text, 0)
    }

    /// A scanner that starts within the text.
    pub fn at(text: &'a str, offset: usize) -> Self {
        Self { text, offset, depth: 0 }
    }

    /// How many bytes have been read. After an error, the last of them is the one at fault.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Goes on from the end of a value that another scanner has read.
    pub fn jump_to(&mut self, offset: usize) {
        self.offset = offset;
    }

    /// Reads the start of the next value.
    #[inline(always)]
    pub fn token(&mut self) -> Result<Token<'a>> {
        Ok(match self.next_symbol()? {
            b'"' => Token::String(self.string()?),
            b'{' => Token::Open(Collection::Object),
            b'[' => Token::Open(Collection::List),
            b'f' => self.rest_of_word(b"alse", Token::Bool(false))?,
            b't' => self.rest_of_word(b"rue", Token::Bool(true))?,
            b'n' => self.rest_of_word(b"ull", Token::Null)?,
            b'-' | b'0'..=b'9' => Token::Number(self.number()?),
            _ => return Err(Error::Unexpected),
        })
    }

    /// Whether the open collection has a further item or entry. If not, its closing bracket is read.
    #[inline(always)]
    pub fn has_more(&mut self, collection: Collection, is_first: bool) -> Result<bool> {
        match self.next_symbol()? {
            symbol if symbol == collection as u8 => Ok(false),
            _ if is_first => {
                self.offset -= 1;
                Ok(true)
            }
            b',' => Ok(true),
            _ => Err(Error::Unexpected),
        }
    }

    /// Reads the key of an entry, and the colon after it.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Quoted<'a>> {
        self.expect(b'"')?;
        let key = self.string()?;
        self.expect(b':')?;
        Ok(key)
    }

    /// Counts a collection that a reader goes into by recursion, so that no text can overflow the stack.
    pub fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth < MAX_DEPTH { Ok(()) } else { Err(Error::TooDeep) }
    }

    /// Undoes [`Self::enter`].
    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Steps over the next value, and returns its text.
    pub fn skip(&mut self) -> Result<&'a str> {
        let is_collection = matches!(self.peek_symbol()?, b'{' | b'[');
        let start = self.offset;
        match is_collection.then(|| compact::length(self.slice(start, self.text.len()))).flatten() {
            Some(length) => self.offset += length,
            None => self.skip_by_tokens()?,
        }
        Ok(self.slice(start, self.offset))
    }

    fn skip_by_tokens(&mut self) -> Result<()> {
        let (mut innermost, mut outer) = (None, Vec::new());
        loop {
            let mut is_first = false;
            if let Token::Open(collection) = self.token()? {
                outer.extend(innermost.replace(collection));
                is_first = true;
            }
            while let Some(collection) = innermost
                && !self.has_more(collection, is_first)?
            {
                (innermost, is_first) = (outer.pop(), false);
            }
            match innermost {
                None => return Ok(()),
                Some(Collection::Object) => _ = self.key()?,
                Some(Collection::List) => {}
            }
        }
    }

    /// Fails unless only white space is left.
    pub fn expect_end(&mut self) -> Result<()> {
        if self.next_symbol().is_err() { Ok(()) } else { Err(Error::Unexpected) }
    }

    /// The next byte that is not white space, which stays to be read.
    pub fn peek_symbol(&mut self) -> Result<u8> {
        let symbol = self.next_symbol()?;
        self.offset -= 1;
        Ok(symbol)
    }

    #[inline(always)]
    fn next_symbol(&mut self) -> Result<u8> {
        loop {
            let byte = self.next_byte()?;
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return Ok(byte);
            }
        }
    }

    #[inline(always)]
    fn next_byte(&mut self) -> Result<u8> {
        let byte = *self.text.as_bytes().get(self.offset).ok_or(Error::CutShort)?;
        self.offset += 1;
        Ok(byte)
    }

    #[inline(always)]
    fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.next_symbol()? == symbol { Ok(()) } else { Err(Error::Unexpected) }
    }

    #[inline(always)]
    fn rest_of_word(&mut self, letters: &[u8], token: Token<'a>) -> Result<Token<'a>> {
        if self.text.as_bytes()[self.offset..].starts_with(letters) {
            self.offset += letters.len();
            return Ok(token);
        }
        // The offset must lead to the letter at fault.
        for letter in letters {
            if self.next_byte()? != *letter {
                break;
            }
        }
        Err(Error::Unexpected)
    }

    /// Reads a string whose opening quote has been read.
    #[inline(always)]
    fn string(&mut self) -> Result<Quoted<'a>> {
        let (start, mut has_escapes) = (self.offset, false);
        loop {
            self.skip_plain_text();
            match self.next_byte()? {
                b'"' => return Ok(Quoted { text: self.slice(start, self.offset - 1), has_escapes }),
                b'\\' => {
                    self.escape()?;
                    has_escapes = true;
                }
                ..b' ' => return Err(Error::Unexpected),
                _ => {}
            }
        }
    }

    /// Goes on, 16 bytes at a time, to the first quote, backslash or control character. It leaves the last 15 bytes of
    /// the text to the caller.
    #[inline(always)]
    fn skip_plain_text(&mut self) {
        while let Some(bytes) = self.text.as_bytes().get(self.offset..).and_then(<[u8]>::first_chunk) {
            let bytes = u8x16::from_array(*bytes);
            let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
            let is_control = bytes.min(u8x16::splat(b' ' - 1)).simd_eq(bytes);
            let stops = (is(b'"') | is(b'\\') | is_control).to_bitmask();
            if stops != 0 {
                self.offset += stops.trailing_zeros() as usize;
                return;
            }
            self.offset += 16;
        }
    }

    /// Checks what follows a backslash.
    #[inline(always)]
    pub(super) fn escape(&mut self) -> Result<()> {
        let hex_digits = match self.next_byte()? {
            b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => 0,
            b'u' => 4,
            _ => return Err(Error::Unexpected),
        };
        for _ in 0..hex_digits {
            if !self.next_byte()?.is_ascii_hexdigit() {
                return Err(Error::Unexpected);
            }
        }
        Ok(())
    }

    /// Reads a number whose first byte has been read.
    #[inline(always)]
    fn number(&mut self) -> Result<&'a str> {
        self.offset -= 1;
        let start = self.offset;
        self.take_if(|byte| byte == b'-');
        if !self.take_if(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.take_if(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.take_if(|byte| matches!(byte, b'e' | b'E')) {
            self.take_if(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Ok(self.slice(start, self.offset))
    }

    /// Reads one digit or more.
    #[inline(always)]
    fn digits(&mut self) -> Result<()> {
        if !self.next_byte()?.is_ascii_digit() {
            return Err(Error::Unexpected);
        }
        while self.take_if(|byte| byte.is_ascii_digit()) {}
        Ok(())
    }

    #[inline(always)]
    fn take_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        let takes = self.text.as_bytes().get(self.offset).is_some_and(|byte| is_wanted(*byte));
        if takes {
            self.offset += 1;
        }
        takes
    }

    /// Tokens start and end with ASCII, so the slice always exists.
    #[inline(always)]
    fn slice(&self, start: usize, end: usize) -> &'a str {
        self.text.get(start..end).unwrap_or_default()
    }
}
