//! Compares an automaton with the evaluator along a random run, as a certificate may not stand behind it.

use fastrand::Rng;
use itertools::Itertools;
use quorate_dsl::ir::{PASS_TIME, Rational, Stop, Value};

use super::super::Limit;
use super::super::readings::Reading;
use super::super::world::World;
use super::automaton::Automaton;
use super::dbm::Constraint;
use super::draft::Outcome;
use super::place::Update;
use crate::lower::System;

const STEPS: usize = 24;
/// How many moves are tried in each state besides those that the automaton takes to be enabled.
const PROBES: usize = 4;

pub fn crosscheck(system: &System, world: &World, automaton: &Automaton) -> Result<(), Limit> {
    let (model, instance, packing) = (&system.model, &world.instance, &automaton.packing);
    let (mut rng, mut signals) = (Rng::with_seed(5), automaton.of_moves.signals());
    let mut state = rng.choice(world.starts.keys()).expect("a world has a start").clone();
    let meets = |clocks: &[Rational], constraints: &[Constraint]| {
        constraints.iter().all(|constraint| {
            let gap = (clocks[usize::from(constraint.left)]
                - clocks[usize::from(constraint.right)])
                * automaton.scale;
            let limit = Rational::from(i64::from(constraint.constant()));
            gap < limit || (gap == limit && !constraint.is_strict())
        })
    };
    let stays = |words: &[u64], clocks: &[Rational]| {
        automaton
            .place(words)
            .map(|place| (!place.is_closed && meets(clocks, &place.invariant), place.is_urgent))
    };
    let (wait, constants) =
        (model.timing.wait.as_ref().expect("it is timed"), Vec::from_iter(model.integers()));
    for _ in 0..STEPS {
        let (Some(words), clocks) = (packing.pack(&state), packing.clocks(&state)) else { break };
        let (true, is_urgent) = stays(&words, &clocks)? else { break };
        let whole = constants[rng.usize(..constants.len())].clamp(0, automaton.reach.into()) as i64;
        let delay = Rational::new(2 * whole + rng.i64(0..2), 2) * rng.i64(0..2);
        let later = clocks
            .iter()
            .enumerate()
            .map(|(clock, x)| if clock == 0 { *x } else { x + delay })
            .collect_vec();
        let may_wait = stays(&words, &later)?.0 && (!is_urgent || delay == Rational::ZERO);
        let mut machine = wait.machine(instance, &[&state], &[Value::Real(delay)]);
        match machine.eval(&wait.body) {
            Ok(_) if may_wait => {
                state =
                    machine.get(quorate_dsl::ir::Local::STATE).expect("the state was set").clone()
            }
            Err(Stop::Refused { .. }) if !may_wait => {}
            Err(Stop::TooLarge) => break,
            _ => return Err(Limit::Mismatch(PASS_TIME)),
        }

        let (clocks, mut calls) = (packing.clocks(&state), Vec::new());
        let edges = automaton.expand(&mut signals, &words, |_, _, step, case| {
            let is_enabled = meets(&clocks, &case.constraints);
            calls.extend(is_enabled.then(|| (step.action, step.chosen(case))));
            is_enabled
        })?;
        let call = |(action, arguments): &(usize, Vec<Value>)| {
            let params = model.actions[*action].routine.params.iter().zip(arguments);
            let arguments =
                params.map(|(param, case)| match param.ty.is_real().then(|| Reading::of(case)) {
                    Some(reading) => Value::Real(clocks[reading.clock] + reading.offset),
                    None => case.clone(),
                });
            model.actions[*action].step(instance, &state, &arguments.collect_vec())
        };
        for step in rng.choose_multiple(
            automaton
                .moves
                .iter()
                .filter(|step| step.arguments.iter().all(|values| values.len() == 1)),
            PROBES,
        ) {
            let probe =
                (step.action, step.arguments.iter().map(|values| values[0].0.clone()).collect());
            if !calls.contains(&probe) && call(&probe).is_ok() {
                return Err(Limit::Mismatch(model.actions[step.action].routine.name));
            }
        }
        let steps = edges.list.iter().zip(edges.targets.chunks(words.len())).zip(&calls);
        let steps = steps.filter(|((edge, _), _)| {
            edge.step.is_some_and(|step| matches!(automaton.moves[step].outcome, Outcome::Step(_)))
        });
        let Some(((edge, target), taken)) = rng.choice(steps.collect_vec()) else { continue };
        let updates = (0..clocks.len() as u16).map(|clock| Update::of(clock, edges.updates(edge)));
        let next = updates
            .map(|update| {
                clocks[usize::from(update.source)]
                    + Rational::new(update.offset.into(), automaton.scale)
            })
            .collect_vec();
        let is_blocked = model.is_imported() && !stays(target, &next)?.0;
        match call(taken) {
            Ok(after)
                if !is_blocked
                    && packing.pack(&after).as_deref() == Some(target)
                    && packing.clocks(&after) == next =>
            {
                state = after
            }
            Err(Stop::Refused { .. }) if is_blocked => {}
            _ => return Err(Limit::Mismatch(model.actions[taken.0].routine.name)),
        }
    }
    Ok(())
}
