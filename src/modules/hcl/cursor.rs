//! A position in the source, and the smallest pieces of the syntax: blanks, comments, names and numbers.

use super::{ByteRange, Dialect, Error, Expr, ExpressionKind, MAX_DEPTH, Result, SyntaxFault};

/// A position in a file, on which all the parsers are built. None of them goes back over what it has read.
/// It reads bytes, since a comment may hold text in any encoding.
pub struct Cursor<'a> {
    source: &'a [u8],
    /// The source if all of it is UTF-8, which spares checking each name, and otherwise empty.
    valid_source: &'a str,
    pub position: usize,
    /// Where `source` starts in its file.
    base: usize,
    pub dialect: Dialect,
    pub breaks: Breaks,
    /// Whether the position is between a `${` and its `}`.
    pub is_in_interpolation: bool,
    pub depth: usize,
}

/// What a line break means at the current position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breaks {
    /// In bodies and object literals.
    EndItems,
    /// In parentheses, square brackets, interpolations and loops.
    AreBlanks,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a [u8], base: usize, dialect: Dialect) -> Self {
        let valid_source = str::from_utf8(source).unwrap_or_default();
        Self {
            source,
            valid_source,
            position: 0,
            base,
            dialect,
            breaks: Breaks::EndItems,
            is_in_interpolation: false,
            depth: 0,
        }
    }

    pub fn is_legacy(&self) -> bool {
        self.dialect == Dialect::Legacy
    }

    pub fn rest(&self) -> &'a [u8] {
        self.source.get(self.position..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.source.get(self.position).copied()
    }

    /// The position in the file.
    pub fn offset(&self) -> usize {
        self.base + self.position
    }

    pub fn span_from(&self, start: usize) -> ByteRange {
        ByteRange { start, end: self.offset() }
    }

    pub fn node(&self, start: usize, kind: ExpressionKind<'a>) -> Expr<'a> {
        Expr { kind, span: self.span_from(start) }
    }

    pub fn expected<T>(&self, what: &'static str) -> Result<T> {
        Err(Error { offset: self.offset(), fault: SyntaxFault::Expected(what) })
    }

    /// Takes `token` if it stands right here.
    pub fn take(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.position += token.len();
        }
        found
    }

    /// Takes `token` if it comes next after blanks.
    pub fn eat(&mut self, token: &str) -> Result<bool> {
        self.blanks()?;
        Ok(self.take(token))
    }

    pub fn require(&mut self, token: &str, what: &'static str) -> Result<()> {
        if self.eat(token)? { Ok(()) } else { self.expected(what) }
    }

    /// Takes the next `length` bytes as text.
    pub fn text(&mut self, length: usize) -> Result<&'a str> {
        let bytes = self.rest().get(..length).unwrap_or_default();
        let text = match self.valid_source.get(self.position..self.position + length) {
            Some(text) => text,
            None => str::from_utf8(bytes)
                .map_err(|error| Error { offset: self.offset() + error.valid_up_to(), fault: SyntaxFault::Encoding })?,
        };
        self.position += length;
        Ok(text)
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, breaks: Breaks, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Error { offset: self.offset(), fault: SyntaxFault::TooDeep });
        }
        let outer = std::mem::replace(&mut self.breaks, breaks);
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        self.breaks = outer;
        parsed
    }

    /// Skips spaces and comments, and line breaks where they are blanks.
    pub fn blanks(&mut self) -> Result<()> {
        // Most calls stand at a token already, or at the end of an argument.
        match self.peek() {
            Some(byte) if byte > b' ' && byte != b'#' && byte != b'/' => Ok(()),
            Some(b'\n') if self.breaks == Breaks::EndItems => Ok(()),
            _ => self.skip(self.breaks),
        }
    }

    pub fn blank_lines(&mut self) -> Result<()> {
        self.skip(Breaks::AreBlanks)
    }

    fn skip(&mut self, breaks: Breaks) -> Result<()> {
        loop {
            self.position += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            let rest = self.rest();
            self.position += match rest {
                [b'\n', ..] | [b'\r', b'\n', ..] if breaks == Breaks::AreBlanks => 1,
                [b'#', ..] | [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => length + 4,
                    None => return Err(Error { offset: self.offset(), fault: SyntaxFault::Unclosed("the comment") }),
                },
                _ => return Ok(()),
            };
        }
    }

    pub fn follows_line_break(&self) -> bool {
        self.position.checked_sub(1).and_then(|last| self.source.get(last)) == Some(&b'\n')
    }

    pub fn line_break(&mut self) -> bool {
        self.take("\n") || self.take("\r\n")
    }

    /// Takes a name if one starts right here.
    pub fn name(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        // Most of a name is small letters, which a loop of their own takes fastest.
        let mut length = rest.iter().take_while(|byte| matches!(byte, b'a'..=b'z' | b'_')).count();
        while let Some(&byte) = rest.get(length) {
            length += match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => 1,
                b'0'..=b'9' | b'-' if length > 0 => 1,
                0x80.. => match first_char(&rest[length..]) {
                    Some(c) if unicode_ident::is_xid_start(c) => c.len_utf8(),
                    Some(c) if length > 0 && unicode_ident::is_xid_continue(c) => c.len_utf8(),
                    _ => break,
                },
                _ => break,
            };
        }
        self.text(length).ok().filter(|name| !name.is_empty())
    }

    pub fn require_name(&mut self, what: &'static str) -> Result<&'a str> {
        self.blanks()?;
        self.name().map_or_else(|| self.expected(what), Ok)
    }

    /// Takes `word` if it is the whole of the next name.
    pub fn keyword(&mut self, word: &str) -> Result<bool> {
        self.blanks()?;
        let start = self.position;
        let found = self.rest().starts_with(word.as_bytes()) && self.name() == Some(word);
        if !found {
            self.position = start;
        }
        Ok(found)
    }

    /// Digits, dots and exponents, but not a dot at the end, which starts a step or `...`.
    pub fn number(&mut self) -> Result<&'a str> {
        let rest = self.rest();
        let (mut scanned, mut length) = (0, 0);
        loop {
            match rest.get(scanned..).unwrap_or_default() {
                [b'0'..=b'9', ..] => (scanned, length) = (scanned + 1, scanned + 1),
                [b'.', ..] | [b'e' | b'E', b'0'..=b'9', ..] => scanned += 1,
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => scanned += 2,
                _ => break,
            }
        }
        let number = self.text(length)?;
        if number.parse::<f64>().is_ok() { Ok(number) } else { self.expected("a number") }
    }
}

pub(super) fn first_char(bytes: &[u8]) -> Option<char> {
    bytes.get(..4).unwrap_or(bytes).utf8_chunks().next()?.valid().chars().next()
}
