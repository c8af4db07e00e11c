//! Fair runs that break a liveness property.

use quorate_dsl::ir::{Fairness, Liveness, Stop, Value};

use super::runs::confirm;
use super::{Refusal, replay};
use crate::budget::Budget;
use crate::explore;
use crate::lower::System;
use crate::trace::Cycle;

/// A fair run that never meets a goal that is due, on the evaluator and on the compiled Rust alike.
pub struct Starved(Starvation);

pub struct Starvation {
    pub cycle: Cycle,
    /// After `init` and after each call.
    pub states: Vec<Value>,
    /// The state from which the goal is due.
    pub since: usize,
}

impl Starved {
    pub fn starvation(&self) -> &Starvation {
        &self.0
    }
}

pub fn starved(
    system: &System,
    liveness: &Liveness,
    cycle: Cycle,
    budget: &Budget,
) -> Result<Starved, Refusal> {
    let (Cycle { trace, from, arguments }, routine) = (&cycle, &liveness.routine);
    let (states, stop) = replay(system, trace)?;
    if !liveness.choices(&trace.instance).contains(arguments) {
        return Err(Refusal::IllFormed);
    } else if stop.is_some() || states.get(*from) != states.last() {
        return Err(Refusal::NoViolation);
    }
    let mut sides = Vec::new();
    for state in &states {
        let result = liveness.sides(&trace.instance, state, arguments);
        let inputs = [std::slice::from_ref(state), arguments].concat();
        let pair = result.clone().map(|sides| Value::data(0, sides.map(Value::Bool)));
        confirm(routine, &trace.instance, &inputs, &pair)?;
        sides.push(result.map_err(|_| Refusal::Panics)?);
    }
    let since = liveness.unanswered(&sides, *from).ok_or(Refusal::NoViolation)?;
    let (instance, repeated) = (&trace.instance, &states[*from..]);
    for (index, fairness) in system.fair_actions() {
        let action = &system.model.actions[index];
        let choices = explore::choices(system, index, (instance, repeated), budget);
        for arguments in choices.ok_or(Refusal::Unbounded(action.routine.name))? {
            let (mut enabled, mut is_taken) = (0, false);
            for (at, state) in repeated.iter().enumerate() {
                let result = action.step(instance, state, &arguments);
                let inputs = [std::slice::from_ref(state), &arguments].concat();
                confirm(&action.routine, instance, &inputs, &result)?;
                if let Ok::<_, Stop>(next) = result
                    && next != *state
                {
                    enabled += 1;
                    is_taken |= repeated.get(at + 1) == Some(&next);
                }
            }
            if !is_taken && enabled >= if fairness == Fairness::Weak { repeated.len() } else { 1 } {
                return Err(Refusal::Unfair(action.routine.name));
            }
        }
    }
    Ok(Starved(Starvation { cycle, states, since }))
}
