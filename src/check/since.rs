//! Compares the plans of a run with what was shown before: the last push, or the review.

use super::Context;
use crate::plans::{Plan, Status};
use crate::report::Since;
use crate::review::changes::{self, Comparison};

/// What the comparison of a run's plans gave.
pub struct Compared {
    pub since: Option<Since>,
    /// For each plan that must match a review: how it does, or why there is no review.
    pub with_review: Vec<Option<Result<Comparison, String>>>,
}

/// Marks each resource as new, different or the same. A review comes before an earlier push.
pub fn compare(plans: &mut [Plan], context: &Context) -> Compared {
    let Some(reviewed) = &context.reviewed else {
        let since = context.earlier.as_ref().map(|earlier| in_report(changes::compare_with_earlier(plans, earlier)));
        return Compared { since, with_review: vec![None; plans.len()] };
    };
    // A plan with no changes applies nothing, and one that is not whole fails by another rule.
    let compare =
        |plan: &mut Plan| (plan.status == Status::Changes).then(|| changes::compare_with_reviewed(plan, reviewed));
    let with_review: Vec<_> = plans.iter_mut().map(compare).collect();
    let mut comparisons = with_review.iter().flatten().flatten();
    let total = comparisons.next().cloned().map(|mut total| {
        comparisons.for_each(|other| total.add(other));
        total
    });
    Compared { since: total.map(in_report), with_review }
}

fn in_report(comparison: Comparison) -> Since {
    let Comparison { commit, new, different, same, gone, uncompared, ignores_values, new_invocations: _ } = comparison;
    Since { commit, new, different, same, gone, uncompared, ignores_values }
}
