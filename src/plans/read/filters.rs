//! What the configuration keeps out of one stack's plan, and so which fingerprints can be compared.

use foldhash::HashSet;

use crate::basics::digest::Digest;
use crate::basics::redact::{Mask, Redactor};
use crate::plans::fingerprint::Transcript;
use crate::plans::{HashedPlan, Plan, VolatilePaths};

/// The part of a stack's policy that readers need while they still hold whole values.
#[derive(Clone, Debug, Default)]
pub struct Filters {
    pub mask: Mask,
    /// `values: hide`. Readers keep the values for the rules, but add none to a fingerprint.
    pub hides_values: bool,
    pub volatile: VolatilePaths,
}

/// The forms of a plan. Each shows other parts of a change, so each gives other fingerprints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// What `show -json` prints.
    Json,
    /// The same where the secrets cannot be told from other values, so that no value is used.
    UnmarkedJson,
    /// What `plan` and `show` print for people.
    Text,
    /// The events of `plan -json`, which hold no values.
    Stream,
    /// A saved plan, of which no values are read.
    Saved,
}

impl Filters {
    /// Leaves out of a plan what either of the two does, and counts as volatile only what both do.
    pub fn stricter(mut self, other: &Self) -> Self {
        self.mask.add(&other.mask);
        self.hides_values |= other.hides_values;
        self.volatile = self.volatile.intersection(&other.volatile);
        self
    }

    /// The digest that two plans must share for their fingerprints to be compared. Three of its bytes stand for the
    /// mask and one for `values`, so that a later job can tell what was kept out of a report's fingerprints.
    pub fn basis(&self, form: Form) -> Digest {
        let form = match form {
            Form::Json => "json",
            Form::UnmarkedJson => "unmarked json",
            Form::Text => "text",
            Form::Stream => "stream",
            Form::Saved => "saved",
        };
        let mut basis = self.volatile.digest(form);
        basis.0[..3].copy_from_slice(&self.mask_digest().0[..3]);
        basis.0[3] = u8::from(self.hides_values);
        basis
    }

    /// For a plan from a report: drops the digests that may cover something that these filters keep from readers.
    pub fn drop_laxer_digests(&self, plan: &mut Plan) {
        let basis = plan.fingerprint_basis;
        let has_mask = self.mask.patterns().next().is_none()
            || basis.is_some_and(|basis| basis.0[..3] == self.mask_digest().0[..3]);
        let hides_values = basis.is_some_and(|basis| basis.0[3] == 1);
        if has_mask && (hides_values || !self.hides_values) {
            return;
        }
        (plan.fingerprint_basis, plan.fingerprint_stack) = (None, None);
        // A job that cannot list the changed files applies the masks of every override, and so has kept out more.
        let theirs = plan.digests.iter().flat_map(|digests| &digests.mask).collect::<HashSet<_>>();
        let has_mask = has_mask || self.pattern_digests().all(|pattern| theirs.contains(&pattern));
        if self.hides_values || !has_mask {
            plan.hide_digests();
        }
        for resource in plan.resources.iter_mut().chain(&mut plan.drift) {
            resource.fingerprint = None;
            if !has_mask {
                resource.forget_id();
            }
        }
    }

    /// Gives fingerprints to a plan of a form that holds no values.
    pub(super) fn fingerprint_actions(&self, plan: &mut Plan, form: Form) {
        let redactor = Redactor::new(&self.mask);
        for resource in plan.resources.iter_mut().chain(&mut plan.drift) {
            Transcript::default().seal(resource, &redactor);
        }
        plan.fingerprint_basis = Some(self.basis(form));
        plan.digests = Some(HashedPlan::default());
    }

    pub(super) fn pattern_digests(&self) -> impl Iterator<Item = Digest> {
        self.mask.patterns().map(|pattern| Digest::of([pattern.as_bytes()]))
    }

    fn mask_digest(&self) -> Digest {
        let mut patterns: Vec<&str> = self.mask.patterns().collect();
        patterns.sort_unstable();
        patterns.dedup();
        Digest::of(patterns.into_iter().map(str::as_bytes))
    }
}
