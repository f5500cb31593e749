//! Expressions: operators, steps, calls, collections and loops.

use std::borrow::Cow;
use std::iter::Peekable;

use super::cursor::{Breaks, Cursor};
use super::{ByteRange, Expr, ExpressionKind, For, FunctionCall, Operator, Result, Step};

impl<'a> Cursor<'a> {
    pub fn expression(&mut self) -> Result<Expr<'a>> {
        let condition = self.operation()?;
        if !self.eat("?")? {
            return Ok(condition);
        }
        self.nested(self.breaks, |cursor| {
            let then = cursor.expression()?;
            cursor.require(":", "a colon and the conditional's second result")?;
            let otherwise = cursor.expression()?;
            let span = ByteRange { start: condition.span.start, end: otherwise.span.end };
            Ok(Expr { kind: ExpressionKind::Conditional(Box::new([condition, then, otherwise])), span })
        })
    }

    fn operation(&mut self) -> Result<Expr<'a>> {
        let first = self.operand()?;
        let mut rest = Vec::new();
        while let Some(operator) = self.operator()? {
            rest.push((operator, self.operand()?));
        }
        Ok(if rest.is_empty() { first } else { group(first, &mut rest.into_iter().peekable(), 0) })
    }

    fn operator(&mut self) -> Result<Option<Operator>> {
        self.blanks()?;
        let (operator, length) = match self.rest() {
            [b'|', b'|', ..] => (Operator::Or, 2),
            [b'&', b'&', ..] => (Operator::And, 2),
            [b'=', b'=', ..] => (Operator::Equal, 2),
            [b'!', b'=', ..] => (Operator::NotEqual, 2),
            [b'<', b'=', ..] => (Operator::LessOrEqual, 2),
            [b'>', b'=', ..] => (Operator::GreaterOrEqual, 2),
            [b'<', ..] => (Operator::Less, 1),
            [b'>', ..] => (Operator::Greater, 1),
            [b'+', ..] => (Operator::Add, 1),
            [b'-', ..] => (Operator::Subtract, 1),
            [b'*', ..] => (Operator::Multiply, 1),
            [b'/', ..] => (Operator::Divide, 1),
            [b'%', ..] => (Operator::Remainder, 1),
            _ => return Ok(None),
        };
        self.position += length;
        Ok(Some(operator))
    }

    fn operand(&mut self) -> Result<Expr<'a>> {
        self.blanks()?;
        let start = self.offset();
        let unary = match self.peek() {
            Some(b'!') => ExpressionKind::Not,
            Some(b'-') => ExpressionKind::Negative,
            _ => return self.term().and_then(|term| self.steps(term)),
        };
        self.position += 1;
        let inner = self.nested(self.breaks, Self::operand)?;
        Ok(Expr { span: ByteRange { start, end: inner.span.end }, kind: unary(Box::new(inner)) })
    }

    fn term(&mut self) -> Result<Expr<'a>> {
        let start = self.offset();
        let kind = match self.rest() {
            [b'"', ..] => return self.quoted(),
            [b'[' | b'{' | b'<', ..] if self.is_legacy() => return self.expected("a string, a reference or a call"),
            [b'<', b'<', ..] => return self.heredoc(),
            [b'0'..=b'9', ..] => ExpressionKind::Number(self.number()?),
            [b'(', ..] => self.nested(Breaks::AreBlanks, Self::parenthesised)?,
            [b'[', ..] => self.nested(Breaks::AreBlanks, Self::tuple)?,
            [b'{', ..] => self.nested(Breaks::AreBlanks, Self::object)?,
            _ => return self.named(),
        };
        Ok(self.node(start, kind))
    }

    fn named(&mut self) -> Result<Expr<'a>> {
        let start = self.offset();
        let mut name = self.require_name("an expression")?;
        let span = self.span_from(start);
        let mut namespace = Vec::new();
        while !self.is_legacy() && self.eat("::")? {
            namespace.push(std::mem::replace(&mut name, self.require_name("a function name")?));
        }
        if self.eat("(")? {
            let (arguments, is_expanded) = self.nested(Breaks::AreBlanks, Self::arguments)?;
            return Ok(self.node(
                start,
                ExpressionKind::Call(Box::new(FunctionCall { namespace, name, arguments, is_expanded })),
            ));
        }
        let kind = match name {
            _ if !namespace.is_empty() => return self.expected("the function's arguments"),
            "true" => ExpressionKind::Bool(true),
            "false" => ExpressionKind::Bool(false),
            _ if self.is_legacy() && self.peek() != Some(b'.') => return self.expected("a dot and an attribute"),
            "null" => ExpressionKind::Null,
            _ => ExpressionKind::Variable(name),
        };
        Ok(Expr { kind, span })
    }

    /// The arguments of a call, and whether `...` follows the last.
    fn arguments(&mut self) -> Result<(Vec<Expr<'a>>, bool)> {
        // Most calls have one or two arguments.
        let mut arguments = Vec::with_capacity(2);
        let mut is_expanded = false;
        while !self.eat(")")? {
            arguments.push(self.expression()?);
            is_expanded = !self.is_legacy() && self.eat("...")?;
            if is_expanded || !self.eat(",")? {
                self.require(")", "a comma or a closing parenthesis")?;
                break;
            }
        }
        Ok((arguments, is_expanded))
    }

    fn steps(&mut self, base: Expr<'a>) -> Result<Expr<'a>> {
        let (mut steps, mut span) = (Vec::new(), base.span);
        loop {
            self.blanks()?;
            let step = match self.rest() {
                [b'.', b'.', b'.', ..] => break,
                // The interpolation language has steps on references only, and nothing after an index.
                [b'.' | b'[', ..]
                    if self.is_legacy()
                        && (!matches!(base.kind, ExpressionKind::Variable(_))
                            || matches!(steps.last(), Some(Step::Index(_)))) =>
                {
                    break;
                }
                [b'.', ..] => self.dot_step()?,
                [b'[', ..] => self.nested(Breaks::AreBlanks, Self::index_step)?,
                _ => break,
            };
            // Most references have one step, as `var.name` has, and a list would start with room for four.
            if steps.is_empty() {
                steps.reserve_exact(1);
            }
            steps.push(step);
            span.end = self.offset();
        }
        Ok(if steps.is_empty() { base } else { Expr { kind: ExpressionKind::Traversal(Box::new(base), steps), span } })
    }

    fn dot_step(&mut self) -> Result<Step<'a>> {
        self.position += 1;
        if self.eat("*")? {
            return Ok(Step::Splat);
        }
        if !self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            return self.require_name("an attribute name").map(Step::Attribute);
        }
        if self.is_legacy() {
            let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
            return self.text(self.rest().iter().take_while(in_name).count()).map(Step::Attribute);
        }
        let start = self.offset();
        match self.number()? {
            index if index.contains('.') => self.expected("square brackets around each of two indexes in a row"),
            index => Ok(Step::Index(self.node(start, ExpressionKind::Number(index)))),
        }
    }

    fn index_step(&mut self) -> Result<Step<'a>> {
        self.position += 1;
        let step = if !self.is_legacy() && self.eat("*")? { Step::Splat } else { Step::Index(self.expression()?) };
        self.require("]", "a closing bracket")?;
        Ok(step)
    }

    fn parenthesised(&mut self) -> Result<ExpressionKind<'a>> {
        self.position += 1;
        let inner = self.expression()?;
        self.require(")", "a closing parenthesis")?;
        Ok(ExpressionKind::Parenthesised(Box::new(inner)))
    }

    fn tuple(&mut self) -> Result<ExpressionKind<'a>> {
        self.position += 1;
        if self.keyword("for")? {
            return self.for_expression("]");
        }
        self.items(Self::expression)
    }

    /// The rest of a list after its opening bracket.
    pub(super) fn items(&mut self, item: fn(&mut Self) -> Result<Expr<'a>>) -> Result<ExpressionKind<'a>> {
        let mut items = Vec::new();
        while !self.eat("]")? {
            items.push(item(self)?);
            if !self.eat(",")? {
                self.require("]", "a comma or a closing bracket")?;
                break;
            }
        }
        Ok(ExpressionKind::Tuple(items))
    }

    fn object(&mut self) -> Result<ExpressionKind<'a>> {
        self.position += 1;
        if self.keyword("for")? {
            return self.for_expression("}");
        }
        self.breaks = Breaks::EndItems;
        let mut entries = Vec::new();
        loop {
            self.blank_lines()?;
            if self.take("}") {
                return Ok(ExpressionKind::Object(entries));
            }
            let mut key = self.expression()?;
            if let ExpressionKind::Variable(name) = key.kind {
                key.kind = ExpressionKind::Text(Cow::Borrowed(name));
            }
            if !self.eat("=")? {
                self.require(":", "an equals sign after the key")?;
            }
            entries.push((key, self.expression()?));
            if !self.eat(",")? && !self.line_break() && self.peek() != Some(b'}') {
                return self.expected("a comma, a new line or a closing brace");
            }
        }
    }

    fn for_expression(&mut self, close: &str) -> Result<ExpressionKind<'a>> {
        let (names, collection) = self.for_header()?;
        self.require(":", "a colon after the loop's collection")?;
        let (mut key, mut value) = (None, self.expression()?);
        let mut is_grouped = false;
        if close == "}" {
            self.require("=>", "an arrow and the value for the key")?;
            key = Some(std::mem::replace(&mut value, self.expression()?));
            is_grouped = self.eat("...")?;
        }
        let condition = if self.keyword("if")? { Some(self.expression()?) } else { None };
        self.require(close, "the end of the loop")?;
        Ok(ExpressionKind::For(Box::new(For { names, collection, key, value, condition, is_grouped })))
    }

    /// What follows `for`: one or two names, and the collection.
    pub fn for_header(&mut self) -> Result<(Vec<&'a str>, Expr<'a>)> {
        let mut names = vec![self.require_name("the loop's variable")?];
        if self.eat(",")? {
            names.push(self.require_name("the loop's second variable")?);
        }
        if !self.keyword("in")? {
            return self.expected("the word in after the loop's variables");
        }
        Ok((names, self.expression()?))
    }
}

/// Folds the operators of at least precedence `least` that follow `left` into chains.
fn group<'a>(mut left: Expr<'a>, rest: &mut Peekable<std::vec::IntoIter<(Operator, Expr<'a>)>>, least: u8) -> Expr<'a> {
    while let Some(level) = rest.peek().map(|(operator, _)| precedence(*operator)).filter(|level| *level >= least) {
        let (mut chain, mut span) = (Vec::new(), left.span);
        while let Some((operator, operand)) = rest.next_if(|(operator, _)| precedence(*operator) == level) {
            let operand = group(operand, rest, level + 1);
            span.end = operand.span.end;
            chain.push((operator, operand));
        }
        left = Expr { kind: ExpressionKind::Chain(Box::new(left), chain), span };
    }
    left
}

fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::Or => 0,
        Operator::And => 1,
        Operator::Equal | Operator::NotEqual => 2,
        Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual => 3,
        Operator::Add | Operator::Subtract => 4,
        Operator::Multiply | Operator::Divide | Operator::Remainder => 5,
    }
}
