//! The one pass that makes a report fit to be shown.
//!
//! Renderers accept only a [`RedactedReport`], and only [`Report::redacted`] makes one. Each struct is taken apart
//! without `..`, so a new field does not compile until someone has decided how it is redacted.

use std::ops::Deref;

use super::{Report, Since};
use crate::basics::finding::Finding;
use crate::basics::fix::{Fix, Snippet, TextEdit};
use crate::basics::redact::{Mask, Redactor};
use crate::config::{Policies, Values};

/// A report that holds no match of a `mask`, and no value that `values: hide` covers. It cannot be changed.
#[derive(Debug)]
pub struct RedactedReport(Report);

impl Deref for RedactedReport {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.0
    }
}

impl Report {
    /// Each part is redacted with the mask of the stack or module that it is about.
    pub fn redacted(mut self, policies: &Policies) -> RedactedReport {
        for plan in self.plans.iter_mut().filter(|plan| policies.of(&plan.name).values == Values::Hide) {
            plan.hide_values();
        }
        for apply in self.applies.iter_mut().filter(|apply| policies.of(&apply.name).values == Values::Hide) {
            apply.hide_values();
        }
        self.redact(&|name| name.map_or_else(|| policies.default_policy(), |name| policies.of(name)).mask);
        RedactedReport(self)
    }

    /// For a test that builds its own report.
    #[cfg(test)]
    pub fn redacted_with(mut self, mask: &Mask) -> RedactedReport {
        self.redact(&|_| mask.clone());
        RedactedReport(self)
    }

    /// `mask_of` gives the mask of a stack or module, and for `None` that of the run as a whole.
    fn redact(&mut self, mask_of: &dyn Fn(Option<&str>) -> Mask) {
        let Self {
            schema_version: _,
            verdict: _,
            commit,
            totals: _,
            since,
            plans,
            applies,
            removed_stacks,
            stacks_with_other_state,
            targets,
            modules,
            upgrades,
            findings,
            out_of_scope,
            approval: _,
            approval_note,
            verified,
            fail_on: _,
        } = self;
        let with_mask_of = |name: &str| mask_of(Some(name));
        for plan in plans {
            plan.redact_all(&with_mask_of(&plan.name));
        }
        for apply in applies {
            apply.redact(&Redactor::new(&with_mask_of(&apply.name)));
        }
        for stack in removed_stacks.iter_mut().chain(stacks_with_other_state) {
            Redactor::new(&with_mask_of(stack)).rewrite(stack);
        }
        for module in modules {
            module.redact(&Redactor::new(&with_mask_of(&module.path)));
        }
        for upgrade in upgrades {
            upgrade.redact(&Redactor::new(&with_mask_of(&upgrade.module)));
        }
        let of_run = mask_of(None);
        // The findings of one stack or module mostly follow each other, so a run of them shares one look-up.
        for findings in
            [findings, out_of_scope].into_iter().flat_map(|all| all.chunk_by_mut(|a, b| about(a) == about(b)))
        {
            let mask = mask_of(about(&findings[0]));
            findings.iter_mut().for_each(|finding| redact_finding(finding, &Redactor::new(&mask)));
        }
        for verification in verified {
            verification.redact(&Redactor::new(&with_mask_of(".")));
        }
        let redactor = Redactor::new(&of_run);
        redactor.rewrite_all(commit.iter_mut().chain(approval_note).chain(targets));
        if let Some(Since { commit, new: _, different: _, same: _, gone: _, uncompared: _, ignores_values: _ }) = since
        {
            redactor.rewrite(commit);
        }
    }
}

fn about(finding: &Finding) -> Option<&str> {
    finding.plan.as_deref().or(finding.module.as_deref())
}

fn redact_finding(finding: &mut Finding, redactor: &Redactor) {
    let Finding {
        rule: _,
        severity: _,
        message,
        waived: _,
        question: _,
        file,
        line: _,
        span: _,
        // A secret can start on an earlier line, so an excerpt is cut from a file that is redacted as a whole.
        excerpt: _,
        repeats,
        mention,
        plan,
        address,
        module,
        target,
        kind,
        statement,
        untouched: _,
        fixes,
    } = finding;
    redactor.rewrite(message);
    redactor.rewrite_all(repeats);
    redactor.rewrite_all([file, mention, plan, address, module, target, kind, statement].into_iter().flatten());
    for Fix { description, snippet, safe: _, edits, caveat } in fixes {
        redactor.rewrite_all(caveat.iter_mut().chain([description]));
        if let Some(Snippet::Diff(text) | Snippet::Hcl(text)) = snippet {
            redactor.rewrite(text);
        }
        // An edit with a placeholder in it would damage its file, so the fix is left as words.
        let is_clean = |TextEdit { file, start: _, end: _, text }: &TextEdit| {
            redactor.find(file).is_empty() && redactor.find(text).is_empty()
        };
        if !edits.iter().all(is_clean) {
            edits.clear();
        }
    }
}
