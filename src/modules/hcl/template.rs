//! Quoted strings, heredocs and template files, with their interpolations and directives.

use std::borrow::Cow;

use super::cursor::{Breaks, Cursor};
use super::{Error, Expr, ExpressionKind, For, Result, SyntaxFault, TemplatePart};

/// What ends a template.
#[derive(Clone, Copy)]
enum Delimiter<'a> {
    Quoted,
    Heredoc(&'a str),
    Bare,
}

#[derive(Clone, Copy)]
struct Template<'a> {
    form: Delimiter<'a>,
    start: usize,
}

impl Template<'_> {
    /// HCL 1 ends a heredoc at any line that ends in its marker. This gives the length of that ending in `text`.
    fn marker_at_end(self, text: &[u8]) -> Option<usize> {
        let Delimiter::Heredoc(marker) = self.form else { return None };
        let before = text.strip_suffix(b"\r").unwrap_or(text).strip_suffix(marker.as_bytes())?;
        Some(text.len() - before.len())
    }
}

/// What ended a run of parts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    End,
    Else,
    EndIf,
    EndFor,
}

/// Whether the last `}` had a `~`, which strips the blanks after it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blanks {
    Keep,
    Strip,
}

impl<'a> Cursor<'a> {
    pub fn quoted(&mut self) -> Result<Expr<'a>> {
        let start = self.offset();
        self.position += 1;
        self.template(Template { form: Delimiter::Quoted, start })
    }

    /// Leaves the line break after the closing marker, which ends the argument.
    pub fn heredoc(&mut self) -> Result<Expr<'a>> {
        let start = self.offset();
        self.position += 2;
        self.take("-");
        match self.name() {
            Some(marker) if self.line_break() => self.template(Template { form: Delimiter::Heredoc(marker), start }),
            _ => self.expected("a heredoc's marker, alone on the rest of its line"),
        }
    }

    pub fn bare_template(&mut self) -> Result<Expr<'a>> {
        self.template(Template { form: Delimiter::Bare, start: self.offset() })
    }

    fn template(&mut self, template: Template<'a>) -> Result<Expr<'a>> {
        let mut expr = self.parts_until(template, &mut Blanks::Keep, Stop::End)?;
        expr.span.start = template.start;
        Ok(expr)
    }

    fn parts_until(&mut self, template: Template<'a>, blanks: &mut Blanks, wanted: Stop) -> Result<Expr<'a>> {
        match self.parts(template, blanks)? {
            (expr, stop) if stop == wanted => Ok(expr),
            _ => self.expected("each if and for directive to have its own endif or endfor"),
        }
    }

    fn parts(&mut self, template: Template<'a>, blanks: &mut Blanks) -> Result<(Expr<'a>, Stop)> {
        let start = self.offset();
        let mut parts = Vec::new();
        let stop = loop {
            let (mut text, opener) = self.literal(template)?;
            if *blanks == Blanks::Strip {
                text = Cow::Owned(text.trim_start().to_owned());
            }
            if opener.is_some() && self.take("~") {
                text = Cow::Owned(text.trim_end().to_owned());
            }
            if opener.is_none() && parts.is_empty() {
                return Ok((self.node(start, ExpressionKind::Text(text)), Stop::End));
            }
            if !text.is_empty() {
                parts.push(TemplatePart::Text(text));
            }
            match opener {
                None => break Stop::End,
                Some(b'$') => parts.push(self.nested(Breaks::AreBlanks, |cursor| {
                    let outer = std::mem::replace(&mut cursor.is_in_interpolation, true);
                    let inner = cursor.expression()?;
                    cursor.is_in_interpolation = outer;
                    *blanks = cursor.close()?;
                    Ok(TemplatePart::Interpolation(inner))
                })?),
                Some(_) => match self.nested(Breaks::AreBlanks, |cursor| cursor.directive(template, blanks))? {
                    Ok(directive) => parts.push(TemplatePart::Directive(directive)),
                    Err(stop) => break stop,
                },
            }
        };
        Ok((self.node(start, ExpressionKind::Template(parts)), stop))
    }

    /// A whole `if` or `for`, or the directive that ends the one around it.
    fn directive(
        &mut self,
        template: Template<'a>,
        blanks: &mut Blanks,
    ) -> Result<std::result::Result<Expr<'a>, Stop>> {
        const KEYWORDS: &str = "if, else, endif, for or endfor; write %%{ for plain text";
        let start = self.offset();
        let stop = match self.require_name(KEYWORDS)? {
            "if" => {
                let condition = self.expression()?;
                *blanks = self.close()?;
                let (then, otherwise) = match self.parts(template, blanks)? {
                    (then, Stop::Else) => (then, self.parts_until(template, blanks, Stop::EndIf)?),
                    (then, Stop::EndIf) => (then, self.node(self.offset(), ExpressionKind::Text(Cow::Borrowed("")))),
                    _ => return Err(Error { offset: start, fault: SyntaxFault::Unclosed("the if directive") }),
                };
                return Ok(Ok(self.node(start, ExpressionKind::Conditional(Box::new([condition, then, otherwise])))));
            }
            "for" => {
                let (names, collection) = self.for_header()?;
                *blanks = self.close()?;
                let value = self.parts_until(template, blanks, Stop::EndFor)?;
                let each = For { names, collection, key: None, value, condition: None, is_grouped: false };
                return Ok(Ok(self.node(start, ExpressionKind::For(Box::new(each)))));
            }
            "else" => Stop::Else,
            "endif" => Stop::EndIf,
            "endfor" => Stop::EndFor,
            _ => return self.expected(KEYWORDS),
        };
        *blanks = self.close()?;
        Ok(Err(stop))
    }

    fn close(&mut self) -> Result<Blanks> {
        let blanks = if !self.is_legacy() && self.eat("~")? { Blanks::Strip } else { Blanks::Keep };
        self.require("}", "a closing brace")?;
        Ok(blanks)
    }

    /// Text up to the template's end, or up to and past a `${` or `%{`, whose first byte comes with it.
    fn literal(&mut self, template: Template<'a>) -> Result<(Cow<'a, str>, Option<u8>)> {
        let is_quoted = matches!(template.form, Delimiter::Quoted);
        let is_special =
            |byte: &u8| matches!(byte, b'$' | b'%' | b'\n') || (is_quoted && matches!(byte, b'"' | b'\\' | b'\r'));
        let mut text = Cow::Borrowed("");
        // Plain bytes are taken in one piece, so that a string without escapes stays borrowed.
        let mut plain = 0;
        let mut at_line_start = self.follows_line_break();
        loop {
            let ahead = self.rest().get(plain..).unwrap_or_default();
            if let Delimiter::Heredoc(marker) = template.form
                && std::mem::take(&mut at_line_start)
                && let Some(length) = marker_line(ahead, marker)
            {
                append(&mut text, self.text(plain)?);
                self.position += length;
                return Ok((text, None));
            }
            let run = ahead.iter().position(is_special).unwrap_or(ahead.len());
            plain += run;
            let (length, replacement) = match &ahead[run..] {
                [] if matches!(template.form, Delimiter::Bare) => (0, None),
                [b'"', ..] => (1, None),
                [] if !is_quoted => {
                    return Err(Error { offset: template.start, fault: SyntaxFault::Unclosed("the heredoc") });
                }
                // HCL 1 lets anything between `${` and `}` span lines, an inner string too.
                [b'\n' | b'\r', ..] if is_quoted && self.is_legacy() && self.is_in_interpolation => {
                    plain += 1;
                    continue;
                }
                [b'\n', ..]
                    if self.is_legacy()
                        && let Some(tail) = template.marker_at_end(&self.rest()[..plain]) =>
                {
                    plain -= tail;
                    (tail, None)
                }
                [] | [b'\n' | b'\r', ..] if is_quoted => {
                    return Err(Error { offset: template.start, fault: SyntaxFault::Unclosed("the string") });
                }
                [b'$', b'$', b'{', ..] => (3, Some("${")),
                [b'%', b'%', b'{', ..] if !self.is_legacy() => (3, Some("%{")),
                [opener @ (b'$' | b'%'), b'{', ..] if *opener == b'$' || !self.is_legacy() => {
                    append(&mut text, self.text(plain)?);
                    self.position += 2;
                    return Ok((text, Some(*opener)));
                }
                [b'\\', ..] => {
                    append(&mut text, self.text(std::mem::take(&mut plain))?);
                    text.to_mut().push(self.escape()?);
                    continue;
                }
                other => {
                    at_line_start = other.first() == Some(&b'\n');
                    plain += 1;
                    continue;
                }
            };
            append(&mut text, self.text(std::mem::take(&mut plain))?);
            self.position += length;
            match replacement {
                Some(replacement) => append(&mut text, replacement),
                None => return Ok((text, None)),
            }
        }
    }

    fn escape(&mut self) -> Result<char> {
        let code = |digits: Option<&[u8]>| {
            let value =
                digits?.iter().try_fold(0, |value: u32, digit| Some(value << 4 | char::from(*digit).to_digit(16)?));
            char::from_u32(value?)
        };
        let (length, character) = match self.rest().get(1..).unwrap_or_default() {
            [b'n', ..] => (2, Some('\n')),
            [b'r', ..] => (2, Some('\r')),
            [b't', ..] => (2, Some('\t')),
            [byte @ (b'"' | b'\\'), ..] => (2, Some(char::from(*byte))),
            [b'u', digits @ ..] => (6, code(digits.get(..4))),
            [b'U', digits @ ..] => (10, code(digits.get(..8))),
            rest if self.is_legacy() => match rest {
                [b'a', ..] => (2, Some('\x07')),
                [b'b', ..] => (2, Some('\x08')),
                [b'f', ..] => (2, Some('\x0c')),
                [b'v', ..] => (2, Some('\x0b')),
                [b'x', digits @ ..] => (4, code(digits.get(..2))),
                [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                    (4, Some(char::from((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'))))
                }
                _ => (0, None),
            },
            _ => (0, None),
        };
        let Some(character) = character else { return self.expected("a valid escape; write a backslash twice") };
        self.position += length;
        Ok(character)
    }
}

/// The length, without its line break, of a line that holds only `marker` and blanks.
fn marker_line(ahead: &[u8], marker: &str) -> Option<usize> {
    let length = memchr::memchr(b'\n', ahead)?;
    (str::from_utf8(&ahead[..length]).ok()?.trim() == marker).then_some(length)
}

fn append<'a>(text: &mut Cow<'a, str>, more: &'a str) {
    if text.is_empty() {
        *text = Cow::Borrowed(more);
    } else {
        text.to_mut().push_str(more);
    }
}
