//! Real-time consistency. Its quantifiers are put to a fresh solver as they stand, whatever the search did.

use itertools::Itertools;
use quorate_dsl::ir::Value;
use quorate_dsl::options::{Options, Solver};

use super::{Refusal, confirm, replay};
use crate::budget;
use crate::clause::Lemma;
use crate::logic::Term;
use crate::lower::{Grounding, System};
use crate::observer::Observer;
use crate::solver::{Answer, Smt};
use crate::trace::Trace;

/// Every reachable state that meets some properties has a step that keeps them.
pub struct Consistent(());

/// A run to a state that meets some properties, and that has no step that keeps them.
pub struct Inconsistent {
    trace: Trace,
    states: Vec<Value>,
}

impl Inconsistent {
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn states(&self) -> &[Value] {
        &self.states
    }
}

fn refute(
    formulas: &[Term],
    refusal: Refusal,
    options: &Options,
    observer: &Observer,
) -> Result<(), Refusal> {
    match Smt::new(Solver::Z3, budget::effort(options)).check(formulas) {
        Ok(Answer::Unsat(_)) if options.second_opinion == Some(true) => {
            confirm(formulas, options, observer)
        }
        Ok(Answer::Unsat(_)) => Ok(()),
        Ok(Answer::Sat) => Err(refusal),
        Err(why) => Err(Refusal::Undecided(why, None)),
    }
}

/// The grounding is the only instance of its system.
pub fn consistent(
    grounding: &Grounding,
    properties: &[usize],
    lemmas: &[Lemma],
    options: &Options,
    observer: &Observer,
) -> Result<Consistent, Refusal> {
    let system = grounding.system;
    assert!(system.is_sized(), "one instance says nothing of the others");
    let invariant =
        Term::all(lemmas.iter().map(|lemma| &lemma.term).chain(&system.well_formed).cloned());
    for (position, step) in system.steps().enumerate() {
        let before = if position == 0 { Term::bool(true) } else { invariant.clone() };
        let query = [before, step.relation(), !invariant.rename(&step.changes)];
        let query = query.map(|part| {
            grounding.ground(&if position == 0 { part.rename(&system.present()) } else { part })
        });
        refute(&query, Refusal::NotInductive(step.name, None), options, observer)?;
    }
    let query = [vec![grounding.ground(&invariant)], grounding.doom(properties)].concat();
    refute(&query, Refusal::Insufficient, options, observer).map(|()| Consistent(()))
}

pub fn inconsistent(
    system: &System,
    properties: &[usize],
    trace: &Trace,
    options: &Options,
    observer: &Observer,
) -> Result<Inconsistent, Refusal> {
    let (states, None) = replay(system, trace)? else { return Err(Refusal::NoViolation) };
    let last = &states[states.len() - 1];
    if !properties.iter().all(|&property| {
        system.model.properties[property].holds(&trace.instance, &[last]) == Ok(true)
    }) {
        return Err(Refusal::NoViolation);
    }
    let (grounding, state) =
        system.at_state(&trace.instance, last).map_err(|_| Refusal::IllFormed)?;
    let ways_out = Term::any(
        system.actions.iter().map(|action| grounding.good_step(action, properties)).collect_vec(),
    );
    refute(&[state, ways_out], Refusal::NoViolation, options, observer)?;
    Ok(Inconsistent { trace: trace.clone(), states })
}

/// Whether the run ends in a state where neither time nor any action can go on.
pub fn stands_still(system: &System, trace: &Trace, effort: u32) -> bool {
    let Ok((states, None)) = replay(system, trace) else { return false };
    system.at_state(&trace.instance, &states[states.len() - 1]).is_ok_and(|(grounding, state)| {
        let moves = !Term::all(grounding.standstill());
        matches!(Smt::new(Solver::Z3, effort).check(&[state, moves]), Ok(Answer::Unsat(_)))
    })
}
