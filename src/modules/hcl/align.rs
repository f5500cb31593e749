//! Lines up the equals signs of neighbouring arguments, and the comments after them, as `terraform fmt` does.

use std::ops::Range;

use super::{Body, ByteRange, Dialect, Expr, ExpressionKind, parse};

/// A run of blanks, and how many there should be.
type Gap = (Range<usize>, usize);

/// An argument or an object's member that starts its line.
struct Assignment {
    line_start: usize,
    name_end: usize,
    /// The offset of the equals sign.
    sign: usize,
    /// Where its last line ends, with the line break.
    next_line: usize,
    value_end: usize,
    comment: Option<usize>,
}

/// The text with its assignments lined up. It is `None` if the text does not parse.
pub fn aligned(text: &str) -> Option<String> {
    let mut gaps = Vec::new();
    in_body(text, &parse(text.as_bytes(), Dialect::Modern).ok()?, &mut gaps);
    gaps.sort_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::new(), 0);
    for (range, width) in gaps {
        result += text.get(done..range.start)?;
        result += &" ".repeat(width);
        done = range.end;
    }
    Some(result + text.get(done..)?)
}

fn in_body(text: &str, body: &Body, gaps: &mut Vec<Gap>) {
    let name = |start: usize, name: &str| ByteRange { start, end: start + name.len() };
    line_up(text, body.attributes.iter().map(|it| (name(it.span.start, it.name), &it.value)), gaps);
    body.attributes.iter().for_each(|attribute| in_expression(text, &attribute.value, gaps));
    body.blocks.iter().for_each(|block| in_body(text, &block.body, gaps));
}

fn in_expression(text: &str, expr: &Expr, gaps: &mut Vec<Gap>) {
    match &expr.kind {
        // Blanks inside a heredoc are not worth the risk.
        ExpressionKind::Template(_) => return,
        ExpressionKind::Object(members) => line_up(text, members.iter().map(|(key, value)| (key.span, value)), gaps),
        _ => {}
    }
    expr.for_each_child(|child| in_expression(text, child, gaps));
}

fn line_up<'e>(text: &str, items: impl Iterator<Item = (ByteRange, &'e Expr<'e>)>, gaps: &mut Vec<Gap>) {
    let width = |range: Range<usize>| text.get(range).unwrap_or_default().chars().count();
    let assignments: Vec<Assignment> =
        items.filter_map(|(name, value)| Assignment::of(text, name, value, gaps)).collect();
    for chain in assignments.chunk_by(|a, b| a.next_line == b.line_start) {
        let column = chain.iter().map(|it| width(it.line_start..it.name_end)).max().unwrap_or_default() + 1;
        gaps.extend(chain.iter().map(|it| (it.name_end..it.sign, column - width(it.line_start..it.name_end))));
        for commented in chain.split(|it| it.comment.is_none()) {
            let widest = commented.iter().map(|it| width(it.sign..it.value_end)).max().unwrap_or_default();
            let gap = |it: &Assignment| Some((it.value_end..it.comment?, widest + 1 - width(it.sign..it.value_end)));
            gaps.extend(commented.iter().filter_map(gap));
        }
    }
}

impl Assignment {
    /// A value that leaves a bracket open at the end of its line stands in no chain, and gets its one blank here.
    fn of(text: &str, name: ByteRange, value: &Expr, gaps: &mut Vec<Gap>) -> Option<Self> {
        let line_start = text.get(..name.start)?.rfind('\n').map_or(0, |index| index + 1);
        let between = text.get(name.end..value.span.start)?;
        if !text[line_start..name.start].trim().is_empty() || between.trim_matches([' ', '\t']) != "=" {
            return None;
        }
        let sign = name.end + between.find('=')?;
        let written = text.get(value.span.start..value.span.end)?;
        if written.contains('\n') && !written.starts_with("<<") {
            gaps.push((name.end..sign, 1));
            return None;
        }
        let rest = text[value.span.end..].split_inclusive('\n').next().unwrap_or_default();
        let value_end = value.span.end + usize::from(rest.starts_with(','));
        let next_line = value.span.end + rest.len();
        let after = text[value_end..next_line].trim_start_matches([' ', '\t']);
        let comment = (after.starts_with('#') || after.starts_with("//")).then(|| next_line - after.len());
        Some(Self { line_start, name_end: name.end, sign, next_line, value_end, comment })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_up_what_terraform_fmt_does() {
        let before = "a = 1 # one\nlonger    = 22 # two\nlist   = [\n  { x = 1 },\n]\nb = <<E\n  c = 1\nE\ncc = {\n  k = 1\n  key = 2,\n}\n";
        let after = "a      = 1  # one\nlonger = 22 # two\nlist = [\n  { x = 1 },\n]\nb = <<E\n  c = 1\nE\ncc = {\n  k   = 1\n  key = 2,\n}\n";
        assert_eq!(aligned(before).as_deref(), Some(after));
        assert_eq!(aligned(&before.replace('\n', "\r\n")), Some(after.replace('\n', "\r\n")));
        assert_eq!(aligned("a = {"), None);
    }
}
