//! The structure of HCL 1: looser about separators and names, but with only literals for values.

use std::borrow::Cow;

use super::cursor::{Breaks, Cursor};
use super::{Attribute, Block, Body, Error, Expr, ExpressionKind, Result, SyntaxFault};

impl<'a> Cursor<'a> {
    pub fn legacy_file(&mut self) -> Result<Body<'a>> {
        self.breaks = Breaks::AreBlanks;
        let body = self.legacy_body()?;
        if self.peek().is_some() {
            return self.expected("an argument or a block");
        }
        // Unlike its successor, HCL 1 also wants comments in UTF-8.
        let length = std::mem::take(&mut self.position);
        self.text(length).map(|_| body)
    }

    fn legacy_body(&mut self) -> Result<Body<'a>> {
        let mut body = Body::default();
        loop {
            self.blanks()?;
            if matches!(self.peek(), None | Some(b'}')) {
                return Ok(body);
            }
            let start = self.offset();
            let name = self.legacy_key()?;
            if self.eat("=")? {
                let value = self.legacy_value()?;
                body.attributes.push(Attribute { name, value, span: self.span_from(start) });
            } else {
                let mut labels = Vec::new();
                while !self.eat("{")? {
                    labels.push(self.label()?);
                }
                let inner = self.legacy_braces(start)?;
                body.blocks.push(Block { name, labels, body: inner, span: self.span_from(start) });
            }
            self.eat(",")?;
        }
    }

    fn legacy_braces(&mut self, start: usize) -> Result<Body<'a>> {
        let body = self.nested(Breaks::AreBlanks, Self::legacy_body)?;
        if self.take("}") { Ok(body) } else { Err(Error { offset: start, fault: SyntaxFault::Unclosed("the block") }) }
    }

    /// A string, or a name that may have dots in it. It stands as written.
    fn legacy_key(&mut self) -> Result<&'a str> {
        let start = self.position;
        if self.peek() == Some(b'"') {
            self.quoted()?;
        } else {
            self.require_name("an argument or a block")?;
            self.position += self.word_length();
        }
        let length = std::mem::replace(&mut self.position, start) - start;
        Ok(self.text(length)?.trim_matches('"'))
    }

    fn word_length(&self) -> usize {
        self.rest().iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte)).count()
    }

    fn legacy_value(&mut self) -> Result<Expr<'a>> {
        self.blanks()?;
        let start = self.offset();
        let kind = match self.rest() {
            [b'"', ..] => return self.quoted(),
            [b'<', b'<', ..] => return self.heredoc(),
            [b'0', b'x' | b'X', ..] => ExpressionKind::Number(self.text(self.word_length())?),
            [b'0'..=b'9', ..] | [b'-' | b'.', b'0'..=b'9', ..] => {
                self.take("-");
                ExpressionKind::Number(self.number()?)
            }
            [b'[', ..] => self.nested(Breaks::AreBlanks, Self::legacy_list)?,
            [b'{', ..] => {
                self.position += 1;
                object(self.legacy_braces(start)?)
            }
            _ if self.keyword("true")? => ExpressionKind::Bool(true),
            _ if self.keyword("false")? => ExpressionKind::Bool(false),
            _ => return self.expected("a literal value"),
        };
        Ok(self.node(start, kind))
    }

    fn legacy_list(&mut self) -> Result<ExpressionKind<'a>> {
        self.position += 1;
        self.items(Self::legacy_value)
    }
}

/// HCL 1 makes no difference between a block and an object.
fn object(body: Body) -> ExpressionKind {
    let key = |name, span| Expr { kind: ExpressionKind::Text(Cow::Borrowed(name)), span };
    let attributes =
        body.attributes.into_iter().map(|attribute| (key(attribute.name, attribute.span), attribute.value));
    let blocks = body.blocks.into_iter();
    let blocks = blocks.map(|block| (key(block.name, block.span), Expr { kind: object(block.body), span: block.span }));
    ExpressionKind::Object(attributes.chain(blocks).collect())
}
