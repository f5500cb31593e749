//! `likely-rename`: a destroy and a create look like one object under a new address.
//!
//! `pairs.rs` matches destroys with creates by their `settings.rs`. `moves.rs` turns the pairs into `moved` blocks,
//! and asks `calls.rs` which modules are local.

mod calls;
mod moves;
mod pairs;
mod settings;

use self::calls::Calls;
use self::moves::MovedBlock;
use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::{Fix, Snippet};
use crate::basics::prose::{code, count};
use crate::basics::redact::PLACEHOLDER;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::LikelyRename,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a destroy and a create look like one object",
        why: "Without a `moved` block, a rename destroys the object. So does a block that leads to an address \
              which does not exist. Unknown and sensitive values are not compared. \
              The rule says nothing when a destroy or a create has more than one match, or when the plan's form \
              holds no values.",
        fix: "Paste the suggested block where the finding says. A renamed module gets one block. A rename inside a \
              local module gets one in that module, which then serves every stack that calls it.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (
            "main.tf",
            r#"
resource "aws_sns_topic" "alarms" { # It was "alerts".
  name = "on-call"
}
"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_sns_topic.alarms will be created
  + resource "aws_sns_topic" "alarms" {
      + name = "on-call"
    }

  # aws_sns_topic.alerts will be destroyed
  - resource "aws_sns_topic" "alerts" {
      - name = "on-call" -> null
    }

Plan: 1 to add, 0 to change, 1 to destroy.
"#,
        ),
    ],
    output: r#"
warning[likely-rename]: The plan destroys `aws_sns_topic.alerts` and creates `aws_sns_topic.alarms` with the same settings. If this is a rename, a `moved` block keeps the object.
  fix: Add to the root module
    moved {
      from = aws_sns_topic.alerts
      to   = aws_sns_topic.alarms
    }
"#,
    after: &[
        (
            "moved.tf",
            r#"
moved {
  from = aws_sns_topic.alerts
  to   = aws_sns_topic.alarms
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let pairs = pairs::find(facts.plan);
    if pairs.is_empty() {
        return Vec::new();
    }
    let mut blocks = moves::blocks(facts.plan, pairs, &mut Calls::new(facts.plan, facts.checkout, facts.folder));
    blocks.sort_by_key(|block| !block.moves[0].is_module);
    blocks.iter().map(|block| finding(facts, block)).collect()
}

fn finding(facts: &PlanFacts, block: &MovedBlock) -> Finding {
    let first = &block.moves[0];
    let (from, to) = (code(first.from), code(first.to));
    let mut pairs = block.moves.iter().flat_map(|it| &it.pairs);
    let aside = if pairs.any(|(_, created)| created.holds_secret()) { ", secrets aside" } else { "" };
    let (action, kept) = if first.is_module {
        let resources = count(first.pairs.len(), "resource");
        (format!("destroys {resources} in {from} and creates the same in {to}{aside}"), "the module's objects")
    } else {
        (format!("destroys {from} and creates {to} with the same settings{aside}"), "the object")
    };
    let elsewhere = match block.moves.len() - 1 {
        0 => String::new(),
        others => format!(", and does so in {} of that module", count(others, "other instance")),
    };
    let advice = match misdirected_to(block) {
        Some(address) => {
            format!("The old object is moved to {}, which the configuration does not have.", code(address))
        }
        None => format!("If this is a rename, a `moved` block keeps {kept}."),
    };
    let message = format!("{} {action}{elsewhere}. {advice}", facts.subject());
    let statement = match &block.module {
        _ if misdirected_to(block).is_some() => {
            format!("{from} looks renamed to {to} but is moved elsewhere, so it is destroyed")
        }
        Some(module) => format!(
            "{} looks renamed to {} in {module} without a `moved` block, so it is destroyed",
            code(block.from),
            code(block.to)
        ),
        None => format!("{from} looks renamed to {to} without a `moved` block, so it is destroyed"),
    };
    let kind = if first.is_module { "module" } else { "resource" };
    let finding =
        Finding::new(RuleId::LikelyRename, message).of_kind(kind).about(misdirected_to(block).unwrap_or(first.from));
    Finding { statement: Some(statement), fixes: vec![fix(facts, block)], ..finding }
}

/// The address to which the plan moves the block's first object, only to destroy it there.
fn misdirected_to<'a>(block: &MovedBlock<'a>) -> Option<&'a str> {
    let (deleted, _) = block.moves[0].pairs[0];
    deleted.previous_address.is_some().then(|| deleted.address.as_str())
}

fn fix(facts: &PlanFacts, block: &MovedBlock) -> Fix {
    let module = match &block.module {
        Some(module) => module.clone(),
        None if facts.folder == "." => "the root module".to_owned(),
        None => code(facts.folder),
    };
    let is_masked = block.from.contains(PLACEHOLDER) || block.to.contains(PLACEHOLDER);
    let instead = if misdirected_to(block).is_some() { ", in place of any block that moves it elsewhere" } else { "" };
    let description =
        format!("Add to {module}{instead}{}", if is_masked { ", with the masked parts filled in" } else { "" });
    let snippet = Snippet::Hcl(format!("moved {{\n  from = {}\n  to   = {}\n}}", block.from, block.to));
    Fix { snippet: Some(snippet), ..Fix::advice(description) }
}
