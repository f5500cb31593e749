//! The syntax tree. Chains of operators and of attribute steps are flat, so only brackets make it deep.

use std::borrow::Cow;

/// A range of byte offsets in a file. Inside a JSON string that has escapes they fall short, but stay within the string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteRange {
    pub start: usize,
    pub end: usize,
}

/// The arguments and blocks of a file or a block.
#[derive(Debug, Default)]
pub struct Body<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub blocks: Vec<Block<'a>>,
}

/// An argument: `name = value`.
#[derive(Debug)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub value: Expr<'a>,
    pub span: ByteRange,
}

/// A block: its type, which is `name`, its labels and its body.
#[derive(Debug)]
pub struct Block<'a> {
    pub name: &'a str,
    pub labels: Vec<Cow<'a, str>>,
    pub body: Body<'a>,
    pub span: ByteRange,
}

/// An expression, with where it stands.
#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExpressionKind<'a>,
    pub span: ByteRange,
}

/// The forms that an expression can take.
#[derive(Debug)]
pub enum ExpressionKind<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    /// A string with nothing to interpolate, or a bare object key. A heredoc keeps its indentation.
    Text(Cow<'a, str>),
    Template(Vec<TemplatePart<'a>>),
    Variable(&'a str),
    Traversal(Box<Expr<'a>>, Vec<Step<'a>>),
    Call(Box<FunctionCall<'a>>),
    Tuple(Vec<Expr<'a>>),
    Object(Vec<(Expr<'a>, Expr<'a>)>),
    For(Box<For<'a>>),
    /// The condition, then the two results.
    Conditional(Box<[Expr<'a>; 3]>),
    Not(Box<Expr<'a>>),
    Negative(Box<Expr<'a>>),
    /// Operators of one precedence, applied from the left.
    Chain(Box<Expr<'a>>, Vec<(Operator, Expr<'a>)>),
    Parenthesised(Box<Expr<'a>>),
}

/// A piece of a template.
#[derive(Debug)]
pub enum TemplatePart<'a> {
    Text(Cow<'a, str>),
    Interpolation(Expr<'a>),
    /// An `if` as a conditional between templates, or a `for` as a loop over one.
    Directive(Expr<'a>),
}

/// One step from a value to a part of it: `.name`, `[key]` or a splat.
#[derive(Debug)]
pub enum Step<'a> {
    Attribute(&'a str),
    Index(Expr<'a>),
    Splat,
}

/// A call of a function.
#[derive(Debug)]
pub struct FunctionCall<'a> {
    /// `provider` and `aws` in `provider::aws::arn_parse()`.
    pub namespace: Vec<&'a str>,
    pub name: &'a str,
    pub arguments: Vec<Expr<'a>>,
    /// Whether `...` makes an argument of each item of the last one.
    pub is_expanded: bool,
}

/// A `for` expression or directive.
#[derive(Debug)]
pub struct For<'a> {
    pub names: Vec<&'a str>,
    pub collection: Expr<'a>,
    /// Set if the loop makes an object.
    pub key: Option<Expr<'a>>,
    pub value: Expr<'a>,
    pub condition: Option<Expr<'a>>,
    /// Whether `...` gathers the values of each key in a list.
    pub is_grouped: bool,
}

/// An operator between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl<'a> Body<'a> {
    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn blocks_named(&self, name: &str) -> impl Iterator<Item = &Block<'a>> {
        self.blocks.iter().filter(move |block| block.name == name)
    }
}

impl Block<'_> {
    /// Empty if the block has fewer labels.
    pub fn label(&self, index: usize) -> &str {
        self.labels.get(index).map_or("", |label| label)
    }

    /// The type of block that this one stands for: its own, or the one that a `dynamic` block generates.
    pub fn made(&self) -> &str {
        if self.name == "dynamic" { self.label(0) } else { self.name }
    }
}

impl<'a> Expr<'a> {
    /// The expression inside any parentheses and `"${ }"`, which do not change a value.
    pub fn unwrapped(&self) -> &Self {
        match &self.kind {
            ExpressionKind::Parenthesised(inner) => inner.unwrapped(),
            ExpressionKind::Template(parts) => match &parts[..] {
                [TemplatePart::Interpolation(inner)] => inner.unwrapped(),
                _ => self,
            },
            _ => self,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            ExpressionKind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The variable and the steps of a reference such as `var.disks[0].size`.
    pub fn as_reference(&self) -> Option<(&'a str, &[Step<'a>])> {
        match &self.kind {
            ExpressionKind::Variable(name) => Some((name, &[])),
            ExpressionKind::Traversal(base, steps) => match base.kind {
                ExpressionKind::Variable(name) => Some((name, steps)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Visits the expressions directly inside this one, in source order.
    pub fn for_each_child<'e>(&'e self, mut visit: impl FnMut(&'e Self)) {
        match &self.kind {
            ExpressionKind::Null
            | ExpressionKind::Bool(_)
            | ExpressionKind::Number(_)
            | ExpressionKind::Text(_)
            | ExpressionKind::Variable(_) => {}
            ExpressionKind::Template(parts) => {
                for part in parts {
                    if let TemplatePart::Interpolation(inner) | TemplatePart::Directive(inner) = part {
                        visit(inner);
                    }
                }
            }
            ExpressionKind::Traversal(base, steps) => {
                visit(base);
                for step in steps {
                    if let Step::Index(key) = step {
                        visit(key);
                    }
                }
            }
            ExpressionKind::Call(call) => call.arguments.iter().for_each(visit),
            ExpressionKind::Tuple(items) => items.iter().for_each(visit),
            ExpressionKind::Object(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            ExpressionKind::For(each) => std::iter::once(&each.collection).chain(each.scoped()).for_each(visit),
            ExpressionKind::Conditional(parts) => parts.iter().for_each(visit),
            ExpressionKind::Not(inner) | ExpressionKind::Negative(inner) | ExpressionKind::Parenthesised(inner) => {
                visit(inner)
            }
            ExpressionKind::Chain(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
        }
    }

    /// Visits each reference, but for those to the variables of a loop inside this expression.
    pub fn for_each_reference<'e>(&'e self, visit: &mut dyn FnMut(&'a str, &'e [Step<'a>])) {
        self.visit_references(&mut Vec::new(), visit);
    }

    fn visit_references<'e>(&'e self, bound: &mut Vec<&'a str>, visit: &mut dyn FnMut(&'a str, &'e [Step<'a>])) {
        if let Some((root, steps)) = self.as_reference() {
            if !bound.contains(&root) {
                visit(root, steps);
            }
            for step in steps {
                if let Step::Index(key) = step {
                    key.visit_references(bound, visit);
                }
            }
        } else if let ExpressionKind::For(each) = &self.kind {
            each.collection.visit_references(bound, visit);
            let outer = bound.len();
            bound.extend(&each.names);
            each.scoped().for_each(|inner| inner.visit_references(bound, visit));
            bound.truncate(outer);
        } else {
            self.for_each_child(|child| child.visit_references(bound, visit));
        }
    }

    /// Whether this expression, or any inside it, passes the test.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let mut found = test(self);
        self.for_each_child(|child| found = found || child.contains(test));
        found
    }
}

impl<'a> For<'a> {
    /// The expressions that see the loop's variables.
    fn scoped(&self) -> impl Iterator<Item = &Expr<'a>> {
        self.key.iter().chain([&self.value]).chain(&self.condition)
    }
}

impl Step<'_> {
    /// The name in `.name` or `["name"]`.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Attribute(name) => Some(name),
            Self::Index(key) => key.as_text(),
            Self::Splat => None,
        }
    }
}
