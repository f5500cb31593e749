//! The bytes of a transcript: a row of tokens, each a kind, a length of four bytes and a text.

/// What a token stands for. The numbers are hashed, so they never change.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum TokenKind {
    /// The name of a top-level attribute or block.
    Attribute = 0,
    /// A key inside an attribute.
    Key = 1,
    String = 2,
    Number = 3,
    /// Anything whose text is tfcheck's own: a bracket, an index, `true`, `unknown`.
    Word = 4,
}

const KINDS: [TokenKind; 5] =
    [TokenKind::Attribute, TokenKind::Key, TokenKind::String, TokenKind::Number, TokenKind::Word];

pub fn push(bytes: &mut Vec<u8>, kind: TokenKind, text: &str) {
    bytes.push(kind as u8);
    // A plan file is far smaller than the largest length.
    bytes.extend(u32::try_from(text.len()).unwrap_or(u32::MAX).to_be_bytes());
    bytes.extend(text.as_bytes());
}

/// Takes the first token off `bytes`.
pub fn take<'b>(bytes: &mut &'b [u8]) -> Option<(TokenKind, &'b str)> {
    let (kind, rest) = bytes.split_first()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (text, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    *bytes = rest;
    Some((*KINDS.get(usize::from(*kind))?, std::str::from_utf8(text).ok()?))
}
