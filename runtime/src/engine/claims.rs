//! The search for an induction that proves a claim.

use std::sync::Arc;

use itertools::Itertools;

use crate::audit;
use crate::logic::{Claim, Induction, Rule, Signature, Type};

const MAX_UNFOLDINGS: usize = 3;

/// For each case: an induction that the audit accepts, if one is found.
pub fn inductions(
    signature: &Arc<Signature>,
    claim: &Claim,
    effort: u32,
) -> Vec<Option<Induction>> {
    claim.cases.iter().map(|case| induction(signature, case, effort)).collect()
}

fn induction(signature: &Arc<Signature>, rule: &Rule, effort: u32) -> Option<Induction> {
    let theory = &signature.theory;
    let calls = rule
        .body
        .calls()
        .filter(|call| call.free.iter().all(|var| rule.vars.contains(var)))
        .collect_vec();
    let of_calls = calls
        .iter()
        .filter(|call| !call.free.is_empty())
        .filter_map(|call| Some(theory.functions[theory.position(call)?].measure_at(&call.args)));
    let integers = rule.vars.iter().filter(|var| var.ty == Type::Int).map(|var| vec![var.term()]);
    let measures = [vec![]].into_iter().chain(of_calls).chain(integers).unique().collect_vec();
    let has_calls = rule.body.calls().next().is_some();
    let (depths, count) = if has_calls { (1..=MAX_UNFOLDINGS, measures.len()) } else { (1..=1, 1) };
    // Most candidates fail, so each gets a small part of the effort.
    let share = if has_calls { effort / 100 } else { effort / 10 };
    let mut candidates = depths
        .cartesian_product(&measures[..count])
        .map(|(unfoldings, measure)| Induction { measure: measure.clone(), unfoldings });
    candidates.find(|induction| audit::rule(signature, rule, induction, share))
}
