//! Why a plan must not be applied, as data and in words.

use super::change::{Likeness, Mismatch};
use super::compare::Difference;
use crate::basics::prose::code;

/// One reason why a plan must not be applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// It holds the reason why the stack has no review, as a clause.
    NoReview(String),
    Differs(Difference),
    /// The change could undo the pull request of this number.
    Undoes(u64, Difference),
    /// The plan could undo a later commit that has no review. It holds the reason, as a clause.
    MayBeLate(String),
    /// What came after the plan's commit is not known. It holds the reason, as a clause.
    LaterUnknown(String),
}

impl Objection {
    /// The objection as a sentence about `subject`, which names the stack.
    pub fn sentence(&self, subject: &str) -> String {
        let Difference { address, verb, likeness } = match self {
            Self::NoReview(why) => {
                return format!("{subject} has changes that cannot be matched with a review: {why}.");
            }
            Self::MayBeLate(why) | Self::LaterUnknown(why) => {
                return format!("{subject} has changes that could undo a later commit: {why}.");
            }
            Self::Differs(difference) | Self::Undoes(_, difference) => difference,
        };
        let ending = match (self, likeness) {
            (Self::Undoes(number, _), _) => format!(", which could undo pull request {number}, a later merge"),
            (_, Likeness::New | Likeness::Same) => ", which was not reviewed".to_owned(),
            (_, Likeness::Uncompared(why)) => format!(", which cannot be compared with the review, as {why}"),
            (_, Likeness::Different(mismatch)) => {
                let how = match mismatch {
                    Mismatch::Action => ": the review showed another action".to_owned(),
                    Mismatch::Object => ": it is another object".to_owned(),
                    Mismatch::Value(Some(path)) => format!(": {} differs", code(path)),
                    Mismatch::Value(None) => String::new(),
                    Mismatch::Risk => ": a data source that was unknown then makes it a risky change".to_owned(),
                    Mismatch::Volatile => ": `volatile` now leaves out other paths".to_owned(),
                };
                format!(" in another way than was reviewed{how}")
            }
        };
        format!("{subject} {verb} {}{ending}.", code(address))
    }

    pub fn address(&self) -> Option<&str> {
        match self {
            Self::Differs(difference) | Self::Undoes(_, difference) => Some(&difference.address),
            Self::NoReview(_) | Self::MayBeLate(_) | Self::LaterUnknown(_) => None,
        }
    }
}
