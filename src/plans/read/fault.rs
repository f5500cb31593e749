//! Why a file is not a whole plan, and the command that makes one.

use crate::basics::prose::code;
use crate::basics::version::Engine;
use crate::plans::log::Refusal;

/// Why a file is not a whole plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Empty,
    NotAPlan,
    Binary,
    Gzip,
    MixedEncodings,
    State,
    OtherJson,
    CutShort,
    /// Terragrunt or Terramate names a unit, and the log has no plan for it.
    UnitMissing,
    /// Terragrunt did not run a unit, because another one failed.
    UnitSkipped,
    Damaged {
        line: usize,
        column: usize,
    },
    Totals {
        verb: &'static str,
        stated: usize,
        listed: usize,
    },
    OverLimit(usize, &'static str),
    /// The JSON of Terraform 1.4 or 1.5 lacks a part of its configuration, and there is no log to say why.
    MayHaveFailed,
    NewerFormat,
    Encrypted,
    Remote,
    LegacySaved,
    UnreadableSaved,
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Empty => Self::Empty,
            Refusal::Gzip => Self::Gzip,
            Refusal::Binary => Self::Binary,
            Refusal::MixedEncodings => Self::MixedEncodings,
            Refusal::OverLimit(limit, what) => Self::OverLimit(limit, what),
        }
    }
}

impl Fault {
    /// A clause that names the cause, and a sentence that says what to run.
    pub fn message(self, engine: Option<Engine>) -> String {
        let program = engine.unwrap_or(Engine::Terraform).command();
        let show = code(format!("{program} show -json plan.tfplan > plan.json"));
        let make =
            format!("Run {}, then {show}, and pass `plan.json`.", code(format!("{program} plan -out=plan.tfplan")));
        match self {
            Self::Empty => format!("the file is empty: the plan step failed or never ran. {make}"),
            Self::NotAPlan => format!("the file holds no plan: the plan step failed, or this is another file. {make}"),
            Self::Binary => format!(
                "the file is neither a saved plan nor text in UTF-8, or in UTF-16 with a byte order mark. {make}"
            ),
            Self::Gzip => "the file is compressed with gzip. Unpack it, and pass the result.".to_owned(),
            Self::MixedEncodings => format!("the file is partly in UTF-8 and partly in UTF-16. {make}"),
            Self::State => format!("the file is a state, not a plan, as `show` prints when given no plan file. {make}"),
            Self::OtherJson => format!("the file is JSON, but not a plan. {make}"),
            Self::CutShort => format!("the plan is cut short: the plan step failed or was stopped. {make}"),
            Self::UnitMissing => "the log tells of a unit whose plan it does not hold. Save the whole run, as with \
                                  `terragrunt run --all plan > plan.txt 2>&1`."
                .to_owned(),
            Self::UnitSkipped => {
                "Terragrunt did not run it after another unit failed. Fix that unit and plan again.".to_owned()
            }
            Self::Damaged { line, column } => {
                format!("the JSON is damaged at line {line}, column {column} of its document. {make}")
            }
            Self::Totals { verb, stated, listed } => format!(
                "the plan disagrees with its totals: they say {stated} to {verb}, but it lists {listed}. {make}"
            ),
            Self::OverLimit(limit, what) => {
                format!("the file is past the limit of {limit} {what}. Split the stack, or pass the output of {show}.")
            }
            Self::MayHaveFailed => "the plan lacks an output or a resource of its configuration, as a failed one does, \
                                    and the JSON of Terraform 1.4 and 1.5 does not say whether it failed. Put the output \
                                    of `terraform plan` in front of the JSON, in the same file."
                .to_owned(),
            Self::NewerFormat => format!(
                "the plan's JSON format is newer than this tfcheck. Update tfcheck, or pass the output of {}.",
                code(format!("{program} show -no-color plan.tfplan"))
            ),
            Self::Encrypted => {
                "the saved plan is encrypted. Run `tofu show -json plan.tfplan > plan.json`, and pass `plan.json`."
                    .to_owned()
            }
            Self::Remote => format!("the saved plan only points at a remote run. Run {show}, and pass `plan.json`."),
            Self::LegacySaved => "the saved plan is from Terraform 0.11 or older. Run \
                                  `terraform plan -no-color > plan.txt 2>&1`, and pass `plan.txt`."
                .to_owned(),
            Self::UnreadableSaved => format!(
                "the saved plan is cut short, damaged or of an unknown format. Run {show}, and pass `plan.json`."
            ),
        }
    }
}
