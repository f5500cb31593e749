//! Variables and outputs: types, validations, and where their values may come from.

use super::{Detector, Origin, address, is_computed};
use crate::hcl::{Block, Constant, Expr, Kind, Part, Step};

impl<'a> Detector<'a> {
    pub(super) fn type_constraint(&mut self, expr: &'a Expr<'a>) {
        if let Kind::Call(call) = &expr.kind {
            match (call.name, call.arguments.len()) {
                ("optional", 1) => self.note("optional-attribute", "", expr.span),
                ("optional", _) => self.note("optional-attribute-default", "", expr.span),
                _ if self.is_legacy => self.note("modern-syntax", "", expr.span),
                _ => {}
            }
        }
        expr.for_each_child(|child| self.type_constraint(child));
    }

    pub(super) fn json_default(&mut self, value: &Expr) {
        if value.contains(&|inner| inner.as_text().is_some_and(|text| text.contains("${"))) {
            self.note("json-default-with-interpolation", "", value.span);
        }
    }

    pub(super) fn validations(&mut self, variable: &'a Block<'a>) {
        for validation in variable.body.blocks_named("validation") {
            let argument = |name| validation.body.attribute(name).map(|it| &it.value);
            let other = |name| argument(name).and_then(|value| other_reference(value, variable.label(0)));
            match (other("condition"), other("error_message")) {
                (Some((other, at)), _) if other.starts_with("var.") => {
                    self.note("validation-refers-to-other-variable", "", at.span);
                }
                (Some((other, at)), _) => self.note("validation-refers-to-local", &other, at.span),
                (None, Some((other, at))) => self.note("validation-message-refers-to-other", &other, at.span),
                (None, None) => {}
            }
            argument("error_message").into_iter().for_each(|message| self.validation_message(message));
        }
    }

    fn validation_message(&mut self, message: &Expr) {
        let text = match &message.kind {
            // Releases that want a sentence take a JSON string as it stands.
            Kind::Template(parts) if self.origin == Origin::Json => {
                parts.iter().map(|part| if let Part::Text(text) = part { text.as_ref() } else { "${}" }).collect()
            }
            _ if is_computed(message) => return self.note("validation-message-expression", "", message.span),
            _ => match Constant::of(message) {
                Some(Constant::Text(text)) => text,
                _ => return,
            },
        };
        if text.ends_with('\n') {
            self.note("validation-message-heredoc", "", message.span);
        } else if text.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase()) || !text.ends_with(['.', '?', '!'])
        {
            self.note("validation-message-not-a-sentence", "", message.span);
        }
    }

    pub(super) fn ephemeral_output(&mut self, output: &'a Block<'a>) {
        let config = self.scope.config;
        let header = ("output", output.label(0), "");
        let Some(ephemeral) = output.body.attribute("ephemeral") else { return };
        let Some((_, value)) = config.argument(header, "value") else { return };
        let may_be_ephemeral = |(root, name): &(&str, &'a str)| match *root {
            "var" => config.variable_setting(name, "ephemeral") == Some(Constant::Bool(true)),
            "terraform" | "tofu" => *name == "applying",
            _ => matches!(*root, "ephemeral" | "module"),
        };
        if Constant::of(&ephemeral.value) == Some(Constant::Bool(true))
            && !config.is_replaced(output, "ephemeral")
            && !config.inputs(&value.value).iter().any(may_be_ephemeral)
        {
            self.note("ephemeral-output-plain-value", "", ephemeral.span);
        }
    }

    pub(super) fn module_source(&mut self, call: &'a Block<'a>) {
        let config = self.scope.config;
        let arguments = ["source", "version"].into_iter().filter_map(|name| call.body.attribute(name));
        for argument in arguments.filter(|argument| is_computed(&argument.value)) {
            let inputs = config.inputs(&argument.value);
            let mut variables = inputs.iter().filter(|(root, _)| *root == "var").peekable();
            let id = if variables.peek().is_none() || config.is_replaced(call, argument.name) {
                "module-source-local-value"
            } else if variables.all(|(_, name)| config.variable_setting(name, "const") == Some(Constant::Bool(true))) {
                "module-source-const-variable"
            } else {
                "module-source-variable"
            };
            self.note(id, argument.name, argument.span);
        }
        let literal = |name| {
            let argument = call.body.attribute(name).filter(|_| !config.is_replaced(call, name))?;
            Some((argument.value.as_text()?, argument.span))
        };
        match (literal("source"), literal("version")) {
            (Some((source, _)), Some((_, span))) if source.starts_with("./") || source.starts_with("../") => {
                self.note("module-version-on-local-source", "", span);
            }
            // A registry address has three parts, and any other remote source a host or a scheme.
            (Some((source, span)), _) if source.split('/').count() < 3 && is_bare(source) => {
                self.note("module-source-bare-path", "", span);
            }
            _ => {}
        }
    }
}

fn is_bare(source: &str) -> bool {
    source.starts_with(char::is_alphanumeric) && !source.contains(['.', ':', '\\'])
}

/// The address of the first thing that `expr` refers to besides the variable.
fn other_reference<'a>(expr: &'a Expr<'a>, variable: &str) -> Option<(String, &'a Expr<'a>)> {
    let mut first = None;
    expr.for_each_reference(&mut |root, steps| {
        // A name alone is a type, as in a call to `convert`.
        if let Some(name) = steps.first().and_then(Step::name).filter(|name| (root, *name) != ("var", variable)) {
            first.get_or_insert_with(|| address((root, name, "")));
        }
    });
    first.map(|other| (other, expr))
}
