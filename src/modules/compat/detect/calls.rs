//! Function calls, and the templates that some of them render.

use std::path::PathBuf;
use std::sync::Arc;

use super::uses::Use;
use super::{DetectionScope, FeatureFinder, Origin};
use crate::basics::file::tidy;
use crate::modules::compat::Versions;
use crate::modules::compat::feature::Feature;
use crate::modules::compat::role::Applies;
use crate::modules::eval::Value;
use crate::modules::hcl::{self, ByteRange, Expr, ExpressionKind, FunctionCall};
use crate::modules::module::{Config, MODULE_PATH, SourceFile};

impl<'a> FeatureFinder<'a> {
    pub(super) fn call(&mut self, call: &'a FunctionCall<'a>, span: ByteRange) {
        let mark = self.uses.mark();
        match call.namespace[..] {
            [] => {}
            ["core"] => self.note("core-function-namespace", "", span),
            ["provider", provider] | ["provider", provider, _] => {
                let name = format!("{}::{}()", call.namespace.join("::"), call.name);
                self.note("provider-function", &name, span);
                if provider == "terraform" {
                    self.note("provider-function-builtin", &name, span);
                }
                if self.origin == Origin::Template && !self.source.path.as_os_str().is_empty() {
                    self.note("provider-function-in-template", &name, span);
                }
                if call.namespace.len() > 2 {
                    self.note("provider-function-alias", &name, span);
                }
                self.uses.excuse(mark, mark + 1);
                for argument in &call.arguments {
                    self.expression(argument);
                }
                return;
            }
            _ => self.note("function-unknown", &format!("{}::{}()", call.namespace.join("::"), call.name), span),
        }
        if let Some(feature) = Feature::function(call.name).filter(|feature| !feature.absent.is_empty()) {
            self.record(feature, &format!("{}()", call.name), span);
        }
        let inside = self.uses.mark();
        self.unusual_arguments(call, span);
        self.uses.excuse(mark, inside);
        match (call.name, &call.arguments[..]) {
            ("try", attempts) => self.attempts(attempts),
            ("can", [attempt]) => {
                let mark = self.uses.mark();
                self.expression(attempt);
                self.uses.soften(mark, &Versions::all());
            }
            // The second argument is a type, in which `list()` and `map()` are no functions.
            ("convert", [value, _]) => self.expression(value),
            (_, arguments) => arguments.iter().for_each(|argument| self.expression(argument)),
        }
    }

    /// `try` hides an error, even a missing function, unless every attempt fails.
    fn attempts(&mut self, attempts: &'a [Expr<'a>]) {
        let start = self.uses.mark();
        let mut all_fail = Versions::all();
        for attempt in attempts {
            let mark = self.uses.mark();
            self.expression(attempt);
            all_fail = all_fail.and(&self.uses.failing_values(mark));
        }
        if self.uses.mark() > start {
            self.uses.soften(start, &all_fail.complement());
        }
    }

    /// Arguments that only some releases of a function take.
    fn unusual_arguments(&mut self, call: &'a FunctionCall<'a>, span: ByteRange) {
        let kind = |expr| self.resolve(expr).map(|value| &value.kind);
        match (call.name, &call.arguments[..]) {
            ("element", [list, index]) => {
                let Some(index @ ..0.0) = self.constant(index).and_then(|index| index.parsed::<f64>()) else { return };
                // The releases that stumble over a tuple do so only if the remainder is negative.
                let stumbles = match kind(list) {
                    Some(ExpressionKind::Tuple(items)) => index % items.len() as f64 != 0.0,
                    other => matches!(other, Some(ExpressionKind::For(_))),
                };
                self.note(if stumbles { "element-negative-index-tuple" } else { "element-negative-index" }, "", span);
            }
            ("merge", maps) if maps.iter().any(|map| matches!(kind(map), Some(ExpressionKind::Null))) => {
                self.note("function-merge-null", "", span);
            }
            ("contains", [_, sought]) if matches!(kind(sought), Some(ExpressionKind::Null)) => {
                self.note("function-contains-null", "", span);
            }
            ("nonsensitive", [value]) if self.is_plain(value) => self.note("nonsensitive-on-plain-value", "", span),
            ("templatestring", [template, _]) => {
                if !matches!(
                    without_parentheses(template).kind,
                    ExpressionKind::Variable(_) | ExpressionKind::Traversal(..)
                ) {
                    self.note("templatestring-literal-template", "", span);
                }
                self.template_string(template, span);
            }
            ("templatefile", _) if self.origin == Origin::Template => self.note("templatefile-recursion", "", span),
            ("templatefile", [path, _]) => self.template_file(path),
            _ => {}
        }
    }

    /// Whether nothing could have made the value sensitive.
    fn is_plain(&self, value: &'a Expr<'a>) -> bool {
        let may_be_marked = |expr: &Expr| match &expr.kind {
            ExpressionKind::Call(call) => {
                matches!(call.name, "sensitive" | "templatefile") || !call.namespace.is_empty()
            }
            kind => matches!(kind, ExpressionKind::Variable(_)),
        };
        self.resolve(value).is_some_and(|value| !value.contains(&may_be_marked)) || self.constant(value).is_some()
    }

    fn template_string(&mut self, template: &'a Expr<'a>, span: ByteRange) {
        let Some(Value::Text(text)) = self.constant(template).filter(|_| self.origin != Origin::Template) else {
            return;
        };
        let place = self.source.at(span.start);
        let uses = self.uses_in_template(&SourceFile::new(PathBuf::new(), None, text.as_bytes().to_vec()));
        self.uses.0.extend(uses.into_iter().map(|mut used| {
            used.place = place.clone();
            used
        }));
    }

    /// A template that is missing may be generated, so it counts for nothing.
    fn template_file(&mut self, path: &'a Expr<'a>) {
        let Some(path) = self.scope.config.fixed_text(path).filter(|_| !self.bound.contains(&"local")) else { return };
        let file = tidy(&self.scope.dir.join(&path));
        if !self.templates.contains_key(&file) {
            let source = self.scope.files.read(&file);
            self.found.templates.extend(source.iter().map(|source| source.real_path().to_owned()));
            let uses = source.map(|source| self.uses_in_template(&source)).unwrap_or_default();
            self.templates.insert(file.clone(), uses);
        }
        for mut used in self.templates.get(&file).into_iter().flatten().cloned() {
            // Without `path.module`, the path starts at the folder where the engine runs.
            if !path.starts_with(MODULE_PATH) {
                used.applies = Applies::AsRoot;
            }
            self.uses.0.push(used);
        }
    }

    fn uses_in_template(&self, source: &Arc<SourceFile>) -> Vec<Use> {
        let Ok(template) = hcl::parse_template(&source.bytes) else { return Vec::new() };
        let config = Config::default();
        let mut detector =
            FeatureFinder::new(DetectionScope { config: &config, ..self.scope }, source, Origin::Template);
        detector.expression(&template);
        detector.uses.into_distinct()
    }
}

fn without_parentheses<'e, 'a>(expr: &'e Expr<'a>) -> &'e Expr<'a> {
    match &expr.kind {
        ExpressionKind::Parenthesised(inner) => without_parentheses(inner),
        _ => expr,
    }
}
