//! Finds the literals in a file that its structure shows to be secret, such as the default of a `password` variable.
//!
//! A search of the text cannot, since the name may be lines away, or an expression may stand between the two.

use std::ops::Range;

use crate::basics::redact::{Detector, Secrecy};
use crate::modules::hcl::{Body, Expr, ExpressionKind, TemplatePart};

/// The arguments that hold or test the value for which their block or object stands.
const CARRIERS: [&str; 7] = ["value", "default", "condition", "content", "data", "input", "insecure_value"];

/// The bytes of each secret literal in `body`, in no order.
pub fn find(body: &Body, detector: Detector) -> Vec<Range<usize>> {
    let mut search = Search { detector, found: Vec::new() };
    search.body(body, None, None);
    search.found
}

struct Search<'a> {
    detector: Detector<'a>,
    found: Vec<Range<usize>>,
}

impl Search<'_> {
    /// `of_all` is what the blocks around say of every value, and `of_carriers` what they say of the carriers.
    fn body(&mut self, body: &Body, of_all: Option<Secrecy>, of_carriers: Option<Secrecy>) {
        let entries: Vec<_> = body.attributes.iter().map(|attribute| (attribute.name, &attribute.value)).collect();
        let of_carriers = self.entries(&entries, of_all, of_carriers);
        for block in &body.blocks {
            let of_name = self.detector.secrecy(block.made()).map(|_| Secrecy::Maybe);
            let of_labels = block.labels.iter().filter_map(|label| self.detector.secrecy(label)).max();
            let is_marked = block.made().contains("sensitive") || block.label(0).contains("sensitive");
            self.body(&block.body, of_all.max(of_name), of_carriers.max(of_labels).max(sure(is_marked)));
        }
    }

    /// Searches the arguments of a block or the entries of an object, and gives what is known of its carriers.
    fn entries(
        &mut self,
        entries: &[(&str, &Expr)],
        of_all: Option<Secrecy>,
        of_carriers: Option<Secrecy>,
    ) -> Option<Secrecy> {
        let said_by = |(name, value): &(&str, &Expr)| match *name {
            "name" | "key" => self.detector.secrecy(value.as_text()?),
            "sensitive" | "ephemeral" => sure(!matches!(value.kind, ExpressionKind::Bool(false))),
            "type" => sure(value.as_text() == Some("SecureString")),
            _ => None,
        };
        let of_carriers = of_carriers.max(entries.iter().filter_map(said_by).max());
        for (name, value) in entries {
            let as_carrier = of_carriers.filter(|_| CARRIERS.contains(name));
            self.expression(value, of_all.max(as_carrier).max(self.detector.secrecy(name)));
        }
        of_carriers
    }

    fn expression(&mut self, expr: &Expr, secrecy: Option<Secrecy>) {
        let covers = |text: &str| secrecy.is_some_and(|secrecy| secrecy.covers(text));
        let is_secret = match &expr.kind {
            ExpressionKind::Text(text) => covers(text),
            ExpressionKind::Number(digits) => covers(digits),
            ExpressionKind::Template(parts) => {
                parts.iter().any(|part| matches!(part, TemplatePart::Text(text) if covers(text)))
            }
            _ => false,
        };
        match &expr.kind {
            _ if is_secret => self.found.push(expr.span.start..expr.span.end),
            ExpressionKind::Object(entries) => {
                let named: Vec<_> = entries.iter().map(|(key, value)| (key.as_text().unwrap_or(""), value)).collect();
                self.entries(&named, secrecy, None);
            }
            ExpressionKind::Call(call) if call.name == "sensitive" => {
                expr.for_each_child(|child| self.expression(child, sure(true)));
            }
            _ => expr.for_each_child(|child| self.expression(child, secrecy)),
        }
    }
}

fn sure(is_secret: bool) -> Option<Secrecy> {
    is_secret.then_some(Secrecy::Sure)
}
