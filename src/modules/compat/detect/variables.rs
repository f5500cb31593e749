//! Variables and outputs: types, validations, and where their values may come from.

use super::{FeatureFinder, Origin, address, is_computed};
use crate::modules::eval::{self, Value};
use crate::modules::hcl::{Block, Expr, ExpressionKind, Step, TemplatePart};

impl<'a> FeatureFinder<'a> {
    pub(super) fn type_constraint(&mut self, expr: &'a Expr<'a>) {
        if let ExpressionKind::Call(call) = &expr.kind {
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
            if let Some(message) = argument("error_message") {
                self.validation_message(message);
            }
        }
    }

    fn validation_message(&mut self, message: &Expr) {
        let text = match &message.kind {
            // Releases that want a sentence take a JSON string as it stands.
            ExpressionKind::Template(parts) if self.origin == Origin::Json => parts
                .iter()
                .map(|part| if let TemplatePart::Text(text) = part { text.as_ref() } else { "${}" })
                .collect(),
            _ if is_computed(message) => return self.note("validation-message-expression", "", message.span),
            _ => match eval::literal(message) {
                Some(Value::Text(text)) => text.to_string(),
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
        if eval::literal(&ephemeral.value) != Some(Value::Bool(true)) || config.is_replaced(output, "ephemeral") {
            return;
        }
        let value = self.resolve(&value.value).unwrap_or(&value.value);
        let is_stripped = matches!(&value.kind, ExpressionKind::Call(call) if call.name == "ephemeralasnull");
        let may_be_ephemeral = |(root, name): &(&str, &'a str)| match *root {
            "var" => config.variable_setting(name, "ephemeral") == Some(Value::Bool(true)),
            "terraform" | "tofu" => *name == "applying",
            _ => matches!(*root, "ephemeral" | "module"),
        };
        let sources: Vec<_> =
            config.inputs(value).into_iter().filter(|input| !is_stripped && may_be_ephemeral(input)).collect();
        match sources[..] {
            [] => self.note("ephemeral-output-plain-value", "", ephemeral.span),
            [("module", call)] => self.found.ephemeral_from_calls.push((call, self.source.spanning(ephemeral.span))),
            _ => {}
        }
    }

    /// Newer releases take a conditional for sensitive if either result is, as long as its condition is not known.
    pub(super) fn sensitive_result(&mut self, output: &'a Block<'a>) {
        let config = self.scope.config;
        let header = ("output", output.label(0), "");
        let Some(value) = output.body.attribute("value").filter(|_| !config.is_replaced(output, "value")) else {
            return;
        };
        let ExpressionKind::Conditional(parts) = &self.through_locals(&value.value).kind else { return };
        let is_marked = config
            .argument(header, "sensitive")
            .is_some_and(|(_, it)| !matches!(it.value.kind, ExpressionKind::Bool(false)));
        if !is_marked
            && parts[1..].iter().any(|result| self.is_sensitive(result))
            && config.inputs(&parts[0]).iter().any(|(root, _)| *root == "var")
        {
            self.note("output-sensitive-in-conditional", "", value.span);
        }
    }

    /// Whether the value is a sensitive variable, or a string that holds one.
    fn is_sensitive(&self, value: &'a Expr<'a>) -> bool {
        let is_variable = |expr: &'a Expr<'a>| match self.through_locals(expr).as_reference() {
            Some(("var", [Step::Attribute(name), ..])) => {
                self.scope.config.variable_setting(name, "sensitive") == Some(Value::Bool(true))
            }
            _ => false,
        };
        match &self.through_locals(value).kind {
            ExpressionKind::Template(parts) => {
                parts.iter().any(|part| matches!(part, TemplatePart::Interpolation(it) if is_variable(it)))
            }
            _ => is_variable(value),
        }
    }

    /// The definition of the local value that `expr` is, and so on, or else `expr` itself.
    fn through_locals(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        const MAX_RENAMES: usize = 16;
        let definition = |expr: &&'a Expr<'a>| match expr.as_reference()? {
            ("local", [name]) => Some(self.scope.config.local(name.name()?)?.unwrapped()),
            _ => None,
        };
        std::iter::successors(Some(expr.unwrapped()), definition).take(MAX_RENAMES).last().unwrap_or(expr)
    }

    pub(super) fn module_source(&mut self, call: &'a Block<'a>) {
        let config = self.scope.config;
        let arguments = ["source", "version"].into_iter().filter_map(|name| call.body.attribute(name));
        for argument in arguments.filter(|argument| is_computed(&argument.value)) {
            let inputs = config.inputs(&argument.value);
            let mut variables = inputs.iter().filter(|(root, _)| *root == "var").peekable();
            let reads_workspace = inputs.contains(&("terraform", "workspace"));
            let id = if reads_workspace && !config.is_replaced(call, argument.name) {
                "module-source-workspace"
            } else if variables.peek().is_none() || config.is_replaced(call, argument.name) {
                "module-source-local-value"
            } else if variables.all(|(_, name)| config.variable_setting(name, "const") == Some(Value::Bool(true))) {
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
        let version = call.body.attribute("version").filter(|_| !config.is_replaced(call, "version"));
        if let (Some((source, _)), Some(version)) = (literal("source"), version)
            && matches!(version.value.kind, ExpressionKind::Null)
            && (source.starts_with('.') || source.contains("::") || source.contains("://"))
        {
            self.note("module-version-null", "", version.span);
        }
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
