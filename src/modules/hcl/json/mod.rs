//! HCL's JSON syntax. Only a schema can tell its blocks from its arguments, so it is read in two steps.

mod value;

use std::borrow::Cow;

use value::{Data, Property};
pub use value::{JsonValue, parse};

use super::body::refuse_repeats;
use super::cursor::{Breaks, Cursor};
use super::{Attribute, Block, Body, Dialect, Error, Expr, ExpressionKind, Result, SyntaxFault};

/// What a property of a body stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PropertyRole {
    /// Blocks, under so many levels of labels.
    Block(usize),
    /// An argument whose strings are templates.
    Template,
    /// Either that or a block, in which `//` starts a comment.
    TemplateOrBlock,
    /// An argument whose strings are plain text.
    Literal,
    /// An argument whose strings are expressions in native syntax.
    Expression,
}

/// Gives the role of a property from the names of the blocks around it, outermost first, and its own name.
pub type PropertyRoles = fn(&[&str], &str) -> PropertyRole;

pub fn body<'a>(root: &'a JsonValue, schema: PropertyRoles, dialect: Dialect) -> Result<Body<'a>> {
    if dialect == Dialect::Legacy && !matches!(root.data, Data::Object(_)) {
        return Err(expected(root, "an object"));
    }
    Reader { schema, dialect, path: Vec::new() }.body(root)
}

struct Reader<'a> {
    schema: PropertyRoles,
    dialect: Dialect,
    path: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn body(&mut self, value: &'a JsonValue) -> Result<Body<'a>> {
        let mut body = Body::default();
        for Property { name, span, value } in properties(value)? {
            match (self.schema)(&self.path, name) {
                _ if name == "//" => {}
                PropertyRole::Block(labels) => {
                    self.path.push(name);
                    let header = Block { name, labels: Vec::new(), body: Body::default(), span: *span };
                    self.blocks(header, labels, value, &mut body.blocks)?;
                    self.path.pop();
                }
                role => body.attributes.push(Attribute { name, value: self.expression(value, role)?, span: *span }),
            }
        }
        refuse_repeats(&body)?;
        Ok(body)
    }

    fn blocks(
        &mut self,
        header: Block<'a>,
        labels: usize,
        value: &'a JsonValue,
        out: &mut Vec<Block<'a>>,
    ) -> Result<()> {
        let copy = |span| Block { name: header.name, labels: header.labels.clone(), body: Body::default(), span };
        match &value.data {
            _ if labels > 0 => {
                for property in properties(value)? {
                    let mut inner = copy(property.span);
                    inner.labels.push(Cow::Borrowed(&property.name));
                    self.blocks(inner, labels - 1, &property.value, out)?;
                }
            }
            Data::Null => {}
            Data::Array(items) => {
                for item in items {
                    out.push(Block { body: self.body(item)?, ..copy(item.span) });
                }
            }
            _ => out.push(Block { body: self.body(value)?, ..copy(header.span) }),
        }
        Ok(())
    }

    fn expression(&self, value: &'a JsonValue, role: PropertyRole) -> Result<Expr<'a>> {
        let kind = match &value.data {
            Data::Null => ExpressionKind::Null,
            Data::Bool(value) => ExpressionKind::Bool(*value),
            Data::Number(digits) => ExpressionKind::Number(digits),
            Data::String(text) => return self.string(text, value.span, role),
            Data::Array(items) => {
                ExpressionKind::Tuple(items.iter().map(|item| self.expression(item, role)).collect::<Result<_>>()?)
            }
            Data::Object(properties) => {
                let entries =
                    properties.iter().filter(|entry| role != PropertyRole::TemplateOrBlock || entry.name != "//");
                let entry = |entry: &'a Property| {
                    Ok((self.string(&entry.name, entry.span, role)?, self.expression(&entry.value, role)?))
                };
                ExpressionKind::Object(entries.map(entry).collect::<Result<_>>()?)
            }
        };
        Ok(Expr { kind, span: value.span })
    }

    fn string(&self, text: &'a str, span: super::ByteRange, role: PropertyRole) -> Result<Expr<'a>> {
        let literal = Expr { kind: ExpressionKind::Text(Cow::Borrowed(text)), span };
        let mut cursor = Cursor::new(text.as_bytes(), span.start + 1, self.dialect);
        match role {
            PropertyRole::Template | PropertyRole::TemplateOrBlock => cursor.bare_template(),
            PropertyRole::Expression => {
                let parsed = cursor.nested(Breaks::AreBlanks, Cursor::expression).ok();
                Ok(parsed.filter(|_| cursor.peek().is_none()).unwrap_or(literal))
            }
            PropertyRole::Literal | PropertyRole::Block(_) => Ok(literal),
        }
    }
}

/// The properties of an object, or of each object in an array.
fn properties<'a>(value: &'a JsonValue) -> Result<Vec<&'a Property<'a>>> {
    let objects = match &value.data {
        Data::Array(items) => items,
        _ => std::slice::from_ref(value),
    };
    let mut all = Vec::new();
    for object in objects {
        match &object.data {
            Data::Object(properties) => all.extend(properties),
            Data::Null => {}
            _ => return Err(expected(object, "an object")),
        }
    }
    Ok(all)
}

fn expected(value: &JsonValue, what: &'static str) -> Error {
    Error { offset: value.span.start, fault: SyntaxFault::Expected(what) }
}
