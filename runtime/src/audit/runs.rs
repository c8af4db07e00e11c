//! Runs, replayed on the evaluator and on the compiled Rust.

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Routine, Stop, Ty, Value};

use super::Refusal;
use crate::logic::Type;
use crate::lower::{NO_PANIC, System};
use crate::trace::{Ending, Trace, run_compiled};

/// A run that breaks a goal, on the evaluator and on the compiled Rust alike.
pub struct Violated {
    breach: Breach,
}

pub struct Breach {
    pub goal: &'static str,
    pub trace: Trace,
    /// The state after `init` and after each call, except one that panics.
    pub states: Vec<Value>,
    /// The property that is false or panics at the end. Otherwise the last step panics.
    pub property: Option<usize>,
    pub panic: Option<Stop>,
}

impl Violated {
    pub fn breach(&self) -> &Breach {
        &self.breach
    }
}

pub(super) fn confirm(
    routine: &Routine,
    instance: &Instance,
    inputs: &[Value],
    result: &Result<Value, Stop>,
) -> Result<(), Refusal> {
    match Ending::predicted(result) {
        None => Err(Refusal::TooLarge),
        Some(ending)
            if run_compiled(routine, instance, inputs)
                .is_none_or(|compiled| compiled == ending) =>
        {
            Ok(())
        }
        Some(_) => Err(Refusal::Mismatch(routine.name)),
    }
}

/// The states of the run, and why it stopped early if it did.
pub fn replay(system: &System, trace: &Trace) -> Result<(Vec<Value>, Option<Stop>), Refusal> {
    let (model, instance) = (&system.model, &trace.instance);
    if !is_well_formed(system, trace) {
        return Err(Refusal::IllFormed);
    }
    let (states, stop) = trace.states(model);
    let mut results = states.iter().cloned().map(Ok).chain(stop.clone().map(Err));
    confirm(
        &model.init,
        instance,
        &trace.start,
        &results.next().expect("`init` has ended somehow"),
    )?;
    for ((call, before), result) in trace.calls.iter().zip(&states).zip(results) {
        let inputs = [std::slice::from_ref(before), &call.arguments].concat();
        confirm(&model.actions[call.action].routine, instance, &inputs, &result)?;
    }
    Ok((states, stop))
}

/// Checks that the end of the run breaks the goal.
pub fn violation(system: &System, goal: &'static str, trace: &Trace) -> Result<Violated, Refusal> {
    let (model, instance) = (&system.model, &trace.instance);
    let (states, stop) = replay(system, trace)?;
    let violated = |property, panic| Violated {
        breach: Breach { goal, trace: trace.clone(), states: states.clone(), property, panic },
    };
    match stop {
        Some(Stop::Panicked { .. }) if goal == NO_PANIC && states.len() == trace.calls.len() => {
            return Ok(violated(None, stop));
        }
        Some(_) => return Err(Refusal::NoViolation),
        None => {}
    }
    for (index, property) in model.properties.iter().enumerate() {
        let is_meant = goal == NO_PANIC || goal == property.routine.name;
        let Some(last) = property.tail(&states).filter(|_| is_meant) else { continue };
        let result = property.holds(instance, &last.iter().collect_vec()).map(Value::Bool);
        confirm(&property.routine, instance, last, &result)?;
        if property.broken_goals(&result).contains(&goal) {
            return Ok(violated(Some(index), result.err()));
        }
    }
    Err(Refusal::NoViolation)
}

fn is_well_formed(system: &System, Trace { instance, start, calls }: &Trace) -> bool {
    let in_scope = system.signature.carriers.iter().all(|carrier| match &carrier.ty {
        Ty::Quorum(sort) => instance.quorums.contains_key(sort),
        Ty::Sort(sort) => instance
            .sizes
            .get(sort)
            .is_some_and(|&n| carrier.fixed_size().is_none_or(|fixed| n == fixed)),
        _ => false,
    });
    let is_timely = |ty: &Ty, value: &Value| {
        let mut has_fraction = false;
        value.walk(ty, &mut |ty, part| {
            has_fraction |= *ty == Ty::Clock && !part.as_real().is_integer()
        });
        !has_fraction || system.signature.clock == Type::Real
    };
    let fits = |routine: &Routine, arguments: &[Value]| {
        routine.params.len() == arguments.len()
            && routine.params.iter().zip(arguments).all(|(param, value)| {
                instance.admits(&param.ty, value) && is_timely(&param.ty, value)
            })
    };
    let action = |call: &crate::trace::Call| {
        system.model.actions.get(call.action).is_some_and(|a| fits(&a.routine, &call.arguments))
    };
    in_scope && instance.is_legal() && fits(&system.model.init, start) && calls.iter().all(action)
}
