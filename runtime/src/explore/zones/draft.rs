//! One world of a timed model, as wires.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;
use quorate_dsl::ir::{Instance, NO_PANIC, PropertyKind, Routine, Value, Waiting};

use super::super::bundle::Bundle;
use super::super::circuit::{Circuit, Wire};
use super::super::packing::{Packing, Stray, Written};
use super::super::readings::Reading;
use super::super::universe::Universe;
use super::super::world::World;
use super::super::{Explorer, Limit, arguments, compile};

/// An action of a file that has more lists of arguments leaves them to the search, as choices.
const MAX_LISTS: usize = 64;

/// The first of these values whose wire is true. That of the last is.
pub type Argument<W> = Vec<(Value, W)>;

pub enum Outcome<S> {
    Step(S),
    /// Of this goal.
    Breach(usize),
    Stray(Stray),
    /// It calls a spec that the evaluator cannot finish.
    Stall,
}

pub struct Move {
    pub action: usize,
    pub arguments: Rc<[Argument<Wire>]>,
    pub when: Wire,
    pub outcome: Outcome<Written>,
}

/// What a swap of two elements does.
pub struct Renaming {
    /// When it leaves the discrete state as it is.
    pub is_idle: Wire,
    /// For each clock from 0, the one whose reading it takes.
    pub sources: Vec<u16>,
}

pub struct Draft {
    pub circuit: Circuit,
    pub clocks: usize,
    pub moves: Vec<Move>,
    /// When a state breaks each goal.
    pub breaches: Vec<(usize, Wire)>,
    pub invariant: Wire,
    pub urgent: Wire,
    /// When a test of the state fails to return in a way that only the solvers follow.
    pub doubts: Wire,
    pub renamings: Vec<Renaming>,
}

impl Draft {
    pub fn new(
        explorer: &Explorer,
        world: &World,
        packing: &Packing,
        integers: &[BTreeSet<i128>],
    ) -> Result<Self, Limit> {
        let (model, instance) = (&explorer.system.model, &world.instance);
        let mut circuit = Circuit::new(packing.width());
        let bits = circuit.inputs();
        let state = packing.read(&mut circuit, bits);
        let goal = |name: &str| explorer.goals.iter().position(|goal| goal.name == name);
        let (broken, mut doubts) =
            compile::breaches(&mut circuit, (model, instance), PropertyKind::State, &[&state])?;
        let (mut invariant, mut urgent) = (Wire::TRUE, Wire::FALSE);
        for condition in &model.timing.conditions {
            let ending = compile::call(&mut circuit, instance, condition, &[&state], &[])?;
            // In Rust it is a property too, and time goes on to the state in which it panics.
            let holds = circuit.select(
                ending.returns,
                ending.result.truth(),
                Wire::constant(!model.is_imported()),
            );
            (invariant, doubts) =
                (circuit.and(invariant, holds), circuit.or(doubts, ending.stalls));
            if model.is_imported() {
                doubts = circuit.or(doubts, ending.panics);
            }
        }
        for test in &model.timing.urgent {
            let ending = compile::call(&mut circuit, instance, test, &[&state], &[])?;
            (urgent, doubts) =
                (circuit.or(urgent, ending.result.truth()), circuit.or(doubts, !ending.returns));
        }
        let mut draft = Self {
            clocks: packing.write(&mut circuit, &state).clocks.len(),
            circuit,
            moves: Vec::new(),
            breaches: broken
                .into_iter()
                .filter_map(|(name, when)| Some((goal(name)?, when)))
                .filter(|(_, when)| *when != Wire::FALSE)
                .collect(),
            invariant,
            urgent,
            doubts,
            renamings: Vec::new(),
        };
        for action in model.actions.iter().positions(|action| action.waiting != Waiting::Only) {
            for arguments in
                draft.calls(explorer, action, Universe { instance, integers: &integers[action] })?
            {
                let call = (action, &model.actions[action].routine, arguments);
                draft.add(call, (instance, packing, &state), goal(NO_PANIC))?;
            }
        }
        for swap in &world.symmetries {
            let circuit = &mut draft.circuit;
            let renamed = packing.write(circuit, &swap.bundle(&model.state, &state));
            let flips = circuit
                .inputs()
                .zip(renamed.bits)
                .map(|(old, new)| circuit.differ(old, new))
                .collect_vec();
            let sources = renamed
                .clocks
                .iter()
                .filter_map(|cases| cases.keys().map(|case| Reading::of(case).clock as u16).max());
            draft.renamings.push(Renaming {
                is_idle: !circuit.any(flips),
                sources: [0].into_iter().chain(sources).collect(),
            });
        }
        Ok(draft)
    }

    fn calls(
        &mut self,
        explorer: &Explorer,
        action: usize,
        universe: Universe,
    ) -> Result<Vec<Vec<Argument<Wire>>>, Limit> {
        let (system, routine) = (explorer.system, &explorer.system.model.actions[action].routine);
        let types = routine.params.iter().map(|param| &param.ty);
        let beyond = || Limit::BeyondZones(format!("`{}` has too many choices", routine.name));
        let is_few = |lists: &Vec<_>| lists.len() <= MAX_LISTS || !system.model.is_imported();
        if let Some(lists) = (!system.model.is_relational())
            .then(|| universe.lists(types.clone()))
            .flatten()
            .filter(is_few)
        {
            let fixed = |list: Vec<Value>| {
                list.into_iter().map(|value| vec![(value, Wire::TRUE)]).collect()
            };
            return Ok(lists.into_iter().map(fixed).collect());
        }
        let readings = system
            .model
            .is_imported()
            .then(|| arguments::readings(system, explorer.budget, &system.actions[action]));
        let mut call = Vec::new();
        for (ty, readings) in types.zip(readings.flatten().ok_or_else(beyond)?) {
            let mut values =
                universe.values(ty).unwrap_or(readings.into_iter().map(Reading::case).collect());
            let Some(last) = values.pop() else { return Ok(Vec::new()) };
            call.push(
                values
                    .into_iter()
                    .map(|value| (value, self.circuit.open()))
                    .chain([(last, Wire::TRUE)])
                    .collect(),
            );
        }
        Ok(vec![call])
    }

    fn add(
        &mut self,
        (action, routine, arguments): (usize, &Routine, Vec<Argument<Wire>>),
        (instance, packing, state): (&Instance, &Packing, &Bundle),
        no_panic: Option<usize>,
    ) -> Result<(), Limit> {
        let circuit = &mut self.circuit;
        let bundles = routine.params.iter().zip(&arguments).map(|(param, argument)| {
            argument.iter().rev().fold(Bundle::Junk, |rest, (value, is_it)| {
                let one = match param.ty.is_real() {
                    true => Bundle::OneOf(Rc::new([(value.clone(), Wire::TRUE)].into())),
                    false => Bundle::constant(value),
                };
                circuit.merge(*is_it, &one, &rest)
            })
        });
        let bundles = bundles.collect_vec();
        let ending = compile::call(circuit, instance, routine, &[state], &bundles)?;
        let mut written = packing.write(circuit, &ending.state);
        let mut outcomes = vec![(ending.stalls, Outcome::Stall)];
        outcomes.extend(no_panic.map(|goal| (ending.panics, Outcome::Breach(goal))));
        let mut fits = ending.returns;
        for stray in std::mem::take(&mut written.strays) {
            fits = circuit.and(fits, !stray.when);
            outcomes.push((circuit.and(ending.returns, stray.when), Outcome::Stray(stray)));
        }
        outcomes.push((fits, Outcome::Step(written)));
        let arguments: Rc<[_]> = arguments.into();
        let possible = outcomes.into_iter().filter(|(when, _)| *when != Wire::FALSE);
        self.moves.extend(possible.map(|(when, outcome)| Move {
            action,
            arguments: arguments.clone(),
            when,
            outcome,
        }));
        Ok(())
    }
}
