//! Kinds of run that a threshold automaton lacks, and runs that break a temporal property.

use quorate_dsl::ir::{Temporal, Value};

use super::{Refusal, replay};
use crate::budget::Budget;
use crate::lower::System;
use crate::solver::{Query, Stopped};
use crate::threshold::{Automaton, Method, Moment, Outline};
use crate::trace::{Ending, Trace, run_compiled};

/// No run has these moments.
pub struct Excluded {
    moments: Vec<Moment>,
    method: Method,
}

pub enum Attempt<'a> {
    Excluded(Excluded),
    /// With a model of the outline, which need not be a run.
    Possible(Box<Query<'a>>),
}

impl Excluded {
    pub fn argument(&self) -> (&[Moment], &Method) {
        (&self.moments, &self.method)
    }
}

/// Whether every run with these moments is a model of the method's outline.
pub fn covers(automaton: &Automaton, moments: &[Moment], method: &Method) -> bool {
    !matches!(method, Method::Steady(count) if *count < automaton.enough_stretches(moments))
}

/// Puts a method's outline to a fresh solver.
pub fn exclusion<'a>(
    automaton: &Automaton,
    moments: &[Moment],
    (method, outline): (&Method, &Outline),
    budget: &'a Budget,
) -> Result<Attempt<'a>, Stopped> {
    let ask =
        |outline: &Outline| Query::new(&automaton.system.signature, &outline.formulas(), budget);
    let mut query = ask(outline);
    if query.allows(&[])? {
        return Ok(Attempt::Possible(query.into()));
    }
    let is_sound = match method {
        Method::Flow { dead, .. } if !dead.is_empty() => {
            let [first, later] = Outline::crossings(automaton, &moments[0].now, dead);
            !ask(&first).allows(&[])? && !ask(&later).allows(&[])?
        }
        _ => covers(automaton, moments, method),
    };
    let proof = Excluded { moments: moments.to_vec(), method: method.clone() };
    is_sound
        .then_some(Attempt::Excluded(proof))
        .ok_or_else(|| Stopped::Declined("the audit did not confirm the argument".into()))
}

/// A run that breaks a temporal property.
pub struct Lasso {
    trace: Trace,
    states: Vec<Value>,
    cycle: Option<usize>,
}

impl Lasso {
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn states(&self) -> &[Value] {
        &self.states
    }

    /// The state that the run ends in again, unless it breaks the property however it goes on.
    pub fn cycle(&self) -> Option<usize> {
        self.cycle
    }
}

/// Checks that the property is false of the run, which repeats its steps from `cycle` on or else stops.
pub fn lasso(
    system: &System,
    property: &Temporal,
    trace: &Trace,
    cycle: Option<usize>,
) -> Result<Lasso, Refusal> {
    let (states, stop) = replay(system, trace)?;
    let last = states.len().saturating_sub(1);
    let is_closed = |cycle: usize| cycle < last && states[cycle] == states[last];
    if stop.is_some() || !cycle.is_none_or(is_closed) {
        return Err(Refusal::NoViolation);
    }
    for (test, state) in itertools::iproduct!(&property.tests, &states) {
        let predicted =
            Ending::predicted(&test.machine(&trace.instance, &[state], &[]).eval(&test.body));
        if run_compiled(test, &trace.instance, std::slice::from_ref(state))
            .is_some_and(|ending| Some(ending) != predicted)
        {
            return Err(Refusal::Mismatch(test.name));
        }
    }
    match property.holds(&trace.instance, &states, cycle.unwrap_or(last)) {
        Ok(false) => Ok(Lasso { trace: trace.clone(), states, cycle }),
        Ok(true) => Err(Refusal::NoViolation),
        Err(_) => Err(Refusal::TooLarge),
    }
}
