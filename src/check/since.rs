//! Compares the plans of a run with what was shown before: the last push, or the review.

use super::Context;
use crate::plans::{Plan, Status};
use crate::report::Since;
use crate::review::record::{Comparison, Likeness, Objection};

/// What the comparison of a run's plans gave.
pub struct Compared {
    pub since: Option<Since>,
    /// For each plan, why it must not be applied.
    pub objections: Vec<Vec<Objection>>,
}

/// Marks each resource as new, different or the same. A review comes before an earlier push.
pub fn compare(plans: &mut [Plan], context: &Context) -> Compared {
    let mut objections = vec![Vec::new(); plans.len()];
    let Some(reviewed) = &context.reviewed else {
        let comparison = with_earlier(plans, context);
        if let Some(comparison) = &comparison {
            mark(plans, comparison);
        }
        return Compared { since: comparison.map(in_report), objections };
    };
    let mut total: Option<Comparison> = None;
    // A plan with no changes applies nothing, and one that is not whole fails by another rule.
    for (plan, objections) in
        plans.iter_mut().zip(&mut objections).filter(|(plan, _)| plan.effective_status() == Status::Changes)
    {
        let (comparison, found) = reviewed.examine(plan);
        *objections = found;
        if let Some(comparison) = comparison {
            mark(std::slice::from_mut(plan), &comparison);
            total
                .get_or_insert_with(|| Comparison { commit: comparison.commit.clone(), ..Default::default() })
                .add(comparison);
        }
    }
    Compared { since: total.map(in_report), objections }
}

/// A second plan of one commit is held against the first only if it does more. Otherwise the marks stay as they were.
fn with_earlier(plans: &[Plan], context: &Context) -> Option<Comparison> {
    let (last, before) = context.earlier.split_first()?;
    let comparison = last.compare(plans);
    if context.commit.as_ref() != Some(&last.commit) || comparison.has_news() {
        return Some(comparison);
    }
    before.first().map(|record| record.compare(plans))
}

fn mark(plans: &mut [Plan], comparison: &Comparison) {
    for (resource, mark) in plans.iter_mut().flat_map(|plan| &mut plan.resources).zip(&comparison.marks) {
        resource.since = *mark;
    }
}

fn in_report(Comparison { commit, same, gone, differences, marks: _ }: Comparison) -> Since {
    let count = |is_counted: fn(&Likeness) -> bool| differences.iter().filter(|it| is_counted(&it.likeness)).count();
    Since {
        commit,
        new: count(|likeness| *likeness == Likeness::New),
        different: count(|likeness| matches!(likeness, Likeness::Different(_))),
        same,
        gone,
        uncompared: count(|likeness| matches!(likeness, Likeness::Uncompared(_))),
        ignores_values: false,
    }
}
