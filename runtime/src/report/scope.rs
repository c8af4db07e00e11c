//! What a verdict speaks of, and who vouches for it.

use quorate_dsl::ir::Model;
use quorate_dsl::options::Verdict;

use super::{Report, time, values};
use crate::certify::{Certificate, Certification};
use crate::decide::{Decision, Outcome};
use crate::lower::System;

impl Report {
    pub(super) fn scope(&self, decision: &Decision, outcome: &Outcome) -> String {
        let (fixed, model) = (&decision.options.sizes, &decision.system.model);
        let mut parts = match outcome {
            Outcome::Violated(violated) => values::sizes(&violated.breach().trace.instance),
            Outcome::Explored => {
                fixed.iter().map(|(sort, size)| format!("{sort} = {size}")).collect()
            }
            _ => sizes(model, fixed),
        };
        parts.extend(self.origin.overrides.iter().map(ToString::to_string));
        parts.extend(time::scope(model, !matches!(outcome, Outcome::Violated(_))));
        parts.extend(provisos(decision.system).filter(|_| matches!(outcome, Outcome::Proved)));
        parts.extend(values::pins(&decision.options.pins));
        if let (Outcome::Explored | Outcome::Exhausted(_), Some(exploration)) =
            (outcome, &decision.exploration)
        {
            parts.extend(exploration.gaps.iter().cloned());
            parts.push(format!(
                "{} {} states{}",
                if exploration.limit.is_some() { "the first" } else { "all" },
                exploration.states,
                exploration.zones.map(|zones| format!(" in {zones} zones")).unwrap_or_default(),
            ));
        }
        if let Outcome::Bounded(depth) = outcome {
            parts.push(format!("runs of up to {depth} steps"));
        }
        parts.join(", ")
    }
}

/// The sizes that a proof covers.
pub fn sizes(model: &Model, fixed: &[(String, u32)]) -> Vec<String> {
    let rest = match fixed.len() {
        0 => (!model.is_imported()).then_some("all sizes"),
        count => (count < model.sorts().len()).then_some("other sorts of all sizes"),
    };
    fixed
        .iter()
        .map(|(sort, size)| format!("{sort} = {size}"))
        .chain(rest.map(Into::into))
        .collect()
}

/// A proof that treats a spec as some function says nothing of a call that never ends.
pub fn provisos(system: &System) -> impl Iterator<Item = String> {
    let doubtful = system.signature.theory.functions.iter().filter(|function| !function.terminates);
    doubtful.map(|function| format!("wherever `{}` terminates", function.symbol.name))
}

pub fn replayed(model: &Model) -> &'static str {
    if model.is_imported() { "replayed on the evaluator" } else { "replayed on the compiled Rust" }
}

pub fn voucher(
    model: &Model,
    verdict: Verdict,
    outcome: &Outcome,
    Certification { status, reason, .. }: &Certification,
) -> String {
    match outcome {
        _ if *status == Certificate::Checked => "checked by Lean's kernel".into(),
        _ if verdict == Verdict::Unknown => String::new(),
        Outcome::Proved | Outcome::Excluded(_) => {
            format!("only the solver vouches for it: {reason}")
        }
        Outcome::Violated(_) => format!("{}, but not in Lean: {reason}", replayed(model)),
        Outcome::Exhausted(_) if model.is_timed() => {
            format!("only the engine vouches for it: {reason}")
        }
        Outcome::Exhausted(_) | Outcome::NoUniversalInvariant(_) => {
            "only the engine vouches for it".into()
        }
        _ => "not a proof".into(),
    }
}
