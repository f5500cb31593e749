//! Finds the values that are written in a file of code: its strings, its longer numbers and its comments.
//!
//! Any of them can be a secret, since a provider or a called module can mark what has an ordinary name here.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::modules::hcl::{Body, Expr, ExpressionKind, TemplatePart};

/// A number of at most so many characters is a count or an index.
const MAX_PLAIN_NUMBER: usize = 2;

/// The one group that takes part in a match holds the comment's words.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)(?:#|//) ?([^\r\n]*)|/\*((?s:.*?))(?:\*/|\z)").expect("the pattern is valid"));

/// The bytes of each value in `text`, which parses as `body`, in no order. Versions and sources are left out.
pub fn find(text: &str, body: &Body) -> Vec<Range<usize>> {
    let mut search = Search { text, found: Vec::new(), code: text.as_bytes().to_vec() };
    search.body(body, &[]);
    let Search { mut found, code, .. } = search;
    let comments = COMMENT.captures_iter(&code).filter_map(|comment| comment.get(1).or(comment.get(2)));
    found.extend(comments.map(|words| words.range()));
    found.retain(|range| !range.is_empty());
    found
}

/// Whether the argument says which release or module to use. The engine reads these itself, and passes none on.
fn is_requirement(blocks: &[&str], name: &str) -> bool {
    matches!(
        (blocks, name),
        ([], "terraform_version_constraint" | "terragrunt_version_constraint")
            | (["terraform"], "required_version" | "source")
            | (["terraform", "required_providers"] | ["language", "compatible_with"], _)
            | (["module"], "source" | "version")
            | (["provider"], "version" | "constraints")
    )
}

struct Search<'a> {
    text: &'a str,
    found: Vec<Range<usize>>,
    /// The text with blanks in place of the values, so that a `#` in it starts a comment.
    code: Vec<u8>,
}

impl Search<'_> {
    /// `blocks` has the types of the blocks around `body`, outermost first.
    fn body(&mut self, body: &Body, blocks: &[&str]) {
        for attribute in &body.attributes {
            self.expression(&attribute.value, is_requirement(blocks, attribute.name));
        }
        for block in &body.blocks {
            self.body(&block.body, &[blocks, &[block.name]].concat());
        }
    }

    fn expression(&mut self, expr: &Expr, is_required: bool) {
        let span = expr.span.start..expr.span.end;
        match &expr.kind {
            ExpressionKind::Number(digits) if digits.len() > MAX_PLAIN_NUMBER => self.add(span, false),
            ExpressionKind::Text(text) => {
                // The user and the parameters of a URL can be credentials.
                let is_public = is_required && !text.contains(['@', '?']);
                if let Some(content) = self.content(span) {
                    self.add(content, is_public);
                }
            }
            ExpressionKind::Template(parts) => self.template(self.content(span.clone()).unwrap_or(span), parts),
            ExpressionKind::Object(_) => expr.for_each_child(|child| self.expression(child, is_required)),
            _ => expr.for_each_child(|child| self.expression(child, false)),
        }
    }

    /// Takes all of a template but its interpolations, which are code.
    fn template(&mut self, mut rest: Range<usize>, parts: &[TemplatePart]) {
        for part in parts {
            if let TemplatePart::Interpolation(inner) = part
                && let Some(open) = self.text.get(rest.start..inner.span.start).and_then(|it| it.rfind("${"))
                && let Some(close) = self.text.get(inner.span.end..rest.end).and_then(|it| it.find('}'))
            {
                self.add(rest.start..rest.start + open, false);
                self.expression(inner, false);
                rest.start = inner.span.end + close + 1;
            }
        }
        self.add(rest, false);
    }

    /// What a string holds inside its quotes, or a heredoc after its first line. `None` for the bare key of an object.
    fn content(&self, span: Range<usize>) -> Option<Range<usize>> {
        let written = self.text.get(span.clone())?;
        match written.as_bytes() {
            [b'"', .., b'"'] => Some(span.start + 1..span.end - 1),
            [b'<', b'<', ..] => Some(span.start + written.find('\n').map_or(0, |end| end + 1)..span.end),
            [b'"', ..] => Some(span),
            _ => None,
        }
    }

    fn add(&mut self, value: Range<usize>, is_public: bool) {
        if let Some(bytes) = self.code.get_mut(value.clone()) {
            bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        if !is_public {
            self.found.push(value);
        }
    }
}
