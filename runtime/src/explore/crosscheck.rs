//! Compares a machine with the evaluator along random runs, as no certificate stands behind it.

use fastrand::Rng;
use itertools::Itertools;
use quorate_dsl::ir::{PropertyKind, Stop, Value};

use super::machine::Machine;
use super::world::World;
use crate::lower::{Goal, NO_PANIC, System};

const RUNS: usize = 4;
const CALLS: usize = 100;

/// The error is an action on which the two differ.
pub fn crosscheck(
    system: &System,
    goals: &[Goal],
    world: &World,
    machine: &Machine,
) -> Result<(), &'static str> {
    let (model, instance, mut rng) = (&system.model, &world.instance, Rng::with_seed(3));
    let broken_by = |kind, states: &[&Value]| {
        let properties = model.properties.iter().filter(|property| property.kind == kind);
        let broken = properties.flat_map(|property| {
            property.broken_goals(&property.holds(instance, states).map(Value::Bool))
        });
        broken.collect_vec()
    };
    let mut signals = machine.signals();
    for _ in 0..RUNS {
        let mut state = rng.choice(world.starts.keys()).expect("a world has a start").clone();
        for _ in 0..CALLS {
            let Some((call, compiled)) =
                rng.choice(&machine.calls).and_then(|calls| rng.choice(calls))
            else {
                continue;
            };
            let (action, mut broken) =
                (&model.actions[call.action], broken_by(PropertyKind::State, &[&state]));
            let result = action.step(instance, &state, &call.arguments);
            match &result {
                Ok(next) => broken.extend(broken_by(PropertyKind::Step, &[&state, next])),
                Err(Stop::Panicked { .. }) => broken.push(NO_PANIC),
                Err(_) => {}
            }
            let broken = goals.iter().positions(|goal| broken.contains(&goal.name)).collect_vec();
            let packed = machine.packing.pack(&state).expect("there is room for it");
            let next = result
                .ok()
                .filter(|next| *next != state)
                .and_then(|next| Some((machine.packing.pack(&next)?, next)));
            let (successor, mut breaches) = machine.probe(&mut signals, &packed, *compiled);
            breaches.retain(|&goal| goal < goals.len());
            if breaches != broken || successor.as_ref() != next.as_ref().map(|(packed, _)| packed) {
                return Err(action.routine.name);
            }
            state = next.map_or(state, |(_, next)| next);
        }
    }
    Ok(())
}
