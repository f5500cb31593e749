//! What `validate` can see. Its pass speaks only against faults that it would have met.
//!
//! `init` loads every file, so it meets each fault of syntax, of structure and of constraints. But it runs with
//! `-backend=false`, and `validate` knows no variable's value and no state. So the two never work out a backend's
//! arguments, a `moved` block, a condition, or what a loop or a branch holds.

use crate::modules::compat::{AnalysedGraph, Cause, CauseKind, Compatibility, Feature, NoticedAt, Role, Versions};
use crate::modules::hcl::{self, ByteRange, Dialect, Expr, ExpressionKind};
use crate::modules::module::{FileName, Location, ModuleId};
use crate::report::{Doubt, Outcome, Verification};

/// The blocks whose own arguments `validate` works out.
const VALIDATED_BLOCKS: [&str; 5] = ["output", "locals", "resource", "data", "module"];

/// The verifications, with each pass in doubt that would clear a fault which `validate` cannot see.
pub fn weigh_passes(verified: &[Verification], graph: &AnalysedGraph, id: ModuleId) -> Vec<Verification> {
    let weigh = |verification: &Verification| {
        let release = Versions::from_iter([verification.release]);
        let faults = || graph.trace(id, Role::Root, &release, |it: &Compatibility| it.supported().complement());
        if verification.outcome == Outcome::Supported && !faults().iter().all(|trace| is_seen(trace.cause)) {
            verification.clone().doubted(Doubt::BeyondValidate)
        } else {
            verification.clone()
        }
    };
    verified.iter().map(weigh).collect()
}

fn is_seen(cause: &Cause) -> bool {
    let (CauseKind::Feature(feature, name) | CauseKind::HiddenFeature(feature, name)) = &cause.reason else {
        return true;
    };
    match feature.stage {
        NoticedAt::Load => true,
        NoticedAt::Use => is_always_worked_out(&cause.place),
        // Whether a function exists does not depend on its arguments. Whether it takes them does.
        NoticedAt::Value => {
            let function = name.strip_suffix("()").and_then(Feature::function);
            function.is_some_and(|function| function.id == feature.id) && is_always_worked_out(&cause.place)
        }
        NoticedAt::Suspect | NoticedAt::Unjudged | NoticedAt::Engine => false,
    }
}

/// Whether `validate` works out the code at `place` whatever the variables are. Templates and JSON are left in doubt.
fn is_always_worked_out(place: &Location) -> bool {
    let is_native_code = FileName::of(&place.source.path).is_some_and(|name| !name.is_json);
    let Some(body) = hcl::parse(&place.source.bytes, Dialect::Modern).ok().filter(|_| is_native_code) else {
        return false;
    };
    let holds = |span: ByteRange| (span.start..span.end).contains(&place.offset);
    let Some(block) = body.blocks.iter().find(|block| holds(block.span)) else { return false };
    let is_hidden = |expr: &Expr| holds(expr.span) && may_skip_its_parts(expr);
    VALIDATED_BLOCKS.contains(&block.name)
        && !block.body.blocks.iter().any(|nested| holds(nested.span))
        && !block.body.attributes.iter().any(|argument| holds(argument.span) && argument.value.contains(&is_hidden))
}

fn may_skip_its_parts(expr: &Expr) -> bool {
    match &expr.kind {
        ExpressionKind::For(_) | ExpressionKind::Conditional(_) | ExpressionKind::Chain(..) => true,
        ExpressionKind::Call(call) => matches!(call.name, "try" | "can"),
        ExpressionKind::Traversal(_, steps) => steps.iter().any(|step| matches!(step, hcl::Step::Splat)),
        _ => false,
    }
}
