//! Arguments and blocks.

use std::borrow::Cow;

use foldhash::HashSet;

use super::cursor::{Breaks, Cursor};
use super::{Attribute, Block, Body, Error, ExpressionKind, Result, SyntaxFault};

impl<'a> Cursor<'a> {
    pub fn file(&mut self) -> Result<Body<'a>> {
        self.take("\u{feff}");
        let body = self.body()?;
        if self.peek().is_some() { self.expected("an argument or a block") } else { Ok(body) }
    }

    /// Stops at a closing brace or the end of the file.
    fn body(&mut self) -> Result<Body<'a>> {
        let mut body = Body::default();
        loop {
            self.blank_lines()?;
            if matches!(self.peek(), None | Some(b'}')) {
                refuse_repeats(&body)?;
                return Ok(body);
            }
            let start = self.offset();
            let name = self.require_name("an argument or a block")?;
            if self.eat("=")? {
                body.attributes.push(self.attribute(name, start)?);
            } else {
                body.blocks.push(self.block(name, start)?);
            }
            self.blanks()?;
            if !self.line_break() && self.peek().is_some() {
                return self.expected("the end of the line");
            }
        }
    }

    fn attribute(&mut self, name: &'a str, start: usize) -> Result<Attribute<'a>> {
        let value = self.expression()?;
        Ok(Attribute { name, span: super::ByteRange { start, end: value.span.end }, value })
    }

    fn block(&mut self, name: &'a str, start: usize) -> Result<Block<'a>> {
        let mut labels = Vec::new();
        while !self.eat("{")? {
            labels.push(self.label()?);
        }
        let body = self.nested(Breaks::EndItems, |cursor| {
            cursor.blanks()?;
            if matches!(cursor.peek(), None | Some(b'}' | b'\r' | b'\n')) { cursor.body() } else { cursor.one_line() }
        })?;
        if !self.take("}") {
            return Err(Error { offset: start, fault: SyntaxFault::Unclosed("the block") });
        }
        Ok(Block { name, labels, body, span: self.span_from(start) })
    }

    fn one_line(&mut self) -> Result<Body<'a>> {
        let start = self.offset();
        let name = self.require_name("an argument")?;
        self.require("=", "an equals sign, since a block on one line holds one argument")?;
        let attribute = self.attribute(name, start)?;
        self.blanks()?;
        if self.peek() != Some(b'}') {
            return self.expected("a closing brace, since a block on one line holds one argument");
        }
        Ok(Body { attributes: vec![attribute], blocks: Vec::new() })
    }

    pub fn label(&mut self) -> Result<Cow<'a, str>> {
        if self.peek() != Some(b'"') {
            return self.require_name("an equals sign, a label or an opening brace").map(Cow::Borrowed);
        }
        match self.quoted()?.kind {
            ExpressionKind::Text(text) => Ok(text),
            _ => self.expected("a label without interpolation"),
        }
    }
}

pub fn refuse_repeats(body: &Body) -> Result<()> {
    const FEW: usize = 12;
    let attributes = &body.attributes;
    let repeat = if attributes.len() <= FEW {
        let repeats = |index: &usize| attributes[..*index].iter().any(|other| other.name == attributes[*index].name);
        (1..attributes.len()).find(repeats).and_then(|index| attributes.get(index))
    } else {
        let mut seen = HashSet::default();
        attributes.iter().find(|attribute| !seen.insert(attribute.name))
    };
    repeat.map_or(Ok(()), |attribute| Err(Error { offset: attribute.span.start, fault: SyntaxFault::Repeated }))
}
