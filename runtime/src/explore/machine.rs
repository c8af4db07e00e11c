//! One world, compiled: from packed states to their successors and to what they break.

use std::collections::BTreeSet;
use std::iter::repeat;

use itertools::Itertools;
use quorate_dsl::ir::{PropertyKind, Value};

use super::bundle::Bundle;
use super::circuit::{Circuit, Program, Signals, Wire};
use super::compile;
use super::packing::{Packing, Stray, Written};
use super::symmetry::Normaliser;
use super::universe::Universe;
use super::world::World;
use super::{Explorer, Limit};
use crate::lower::NO_PANIC;
use crate::samples::Lanes;
use crate::trace::Call;

/// An action with its arguments.
pub struct Move {
    pub call: Call,
    fires: Wire,
    /// When it leads to another state, for which there is room.
    pub advances: Wire,
    /// When it leads to one for which there is none.
    pub escapes: Wire,
    flips: Vec<(usize, Wire)>,
}

/// A goal is broken, by the state or else by this move from it.
pub struct Breach {
    pub goal: usize,
    pub by: Option<usize>,
    when: Wire,
}

pub struct Machine {
    pub packing: Packing,
    pub moves: Vec<Move>,
    /// Each action's calls, with the move for each that is not always refused.
    pub calls: Vec<Vec<(Call, Option<usize>)>>,
    /// Those by the state come first.
    pub breaches: Vec<Breach>,
    pub strays: Vec<Stray>,
    pub normaliser: Option<Normaliser>,
    /// For each choice of a liveness property's arguments: its premise and its goal.
    pub sides: Vec<[Wire; 2]>,
    program: Program,
    pub stalls: Wire,
    /// The gates that it took to build.
    pub cost: usize,
}

/// What some states lead to.
#[derive(Default)]
pub struct Expansion {
    /// Normalised, with repetitions.
    pub successors: Vec<u64>,
    /// The first of the machine's breaches that occurs, with the position of a state.
    pub breach: Option<(usize, usize)>,
    /// Which of the machine's strays occur, and which actions.
    pub strays: BTreeSet<usize>,
    pub fired: BTreeSet<usize>,
    /// Whether one of them calls a spec that the evaluator cannot finish.
    pub stalls: bool,
}

impl Machine {
    /// `arguments` has the integers to try for each action.
    pub fn new(
        &Explorer { system, goals, halt, liveness, .. }: &Explorer,
        world: &World,
        packing: Packing,
        arguments: &[BTreeSet<i128>],
    ) -> Result<Self, Limit> {
        let (model, instance) = (&system.model, &world.instance);
        let mut circuit = Circuit::new(packing.width());
        let bits = circuit.inputs();
        let state = packing.read(&mut circuit, bits);
        let (mut moves, mut strays, mut breaches) = (Vec::new(), Vec::new(), Vec::new());
        let mut watch = |name: &str, by: Option<usize>, when: Wire| {
            let goal =
                goals.iter().position(|goal| goal.name == name).filter(|_| when != Wire::FALSE);
            breaches.extend(goal.map(|goal| Breach { goal, by, when }));
        };
        let (broken, mut stalls) =
            compile::breaches(&mut circuit, (model, instance), PropertyKind::State, &[&state])?;
        broken.into_iter().for_each(|(name, when)| watch(name, None, when));

        let mut calls = vec![Vec::new(); model.actions.len()];
        for (action, (routine, integers)) in
            model.actions.iter().map(|action| &action.routine).zip(arguments).enumerate()
        {
            let too_large = || Limit::TooLarge(format!("`{}`", routine.name));
            let lists =
                Universe { instance, integers }.lists(routine.params.iter().map(|param| &param.ty));
            for arguments in lists.ok_or_else(too_large)? {
                let given = arguments.iter().map(Bundle::constant).collect_vec();
                let ending = compile::call(&mut circuit, instance, routine, &[&state], &given)?;
                stalls = circuit.or(stalls, ending.stalls);
                let (fires, by) = (ending.returns, Some(moves.len()));
                let (call, is_refused) = (
                    Call { action, arguments },
                    fires == Wire::FALSE && ending.panics == Wire::FALSE,
                );
                calls[action].push((call.clone(), by.filter(|_| !is_refused)));
                if is_refused {
                    continue;
                }
                watch(NO_PANIC, by, ending.panics);
                let (broken, stalled) = compile::breaches(
                    &mut circuit,
                    (model, instance),
                    PropertyKind::Step,
                    &[&state, &ending.state],
                )?;
                broken
                    .into_iter()
                    .for_each(|(name, when)| watch(name, by, circuit.and(fires, when)));
                let stalled = circuit.and(fires, stalled);
                stalls = circuit.or(stalls, stalled);
                let Written { bits: next, strays: own, .. } =
                    packing.write(&mut circuit, &ending.state);
                let flips = circuit.inputs().zip(next).map(|(old, new)| circuit.differ(old, new));
                let flips =
                    flips.enumerate().filter(|(_, wire)| *wire != Wire::FALSE).collect_vec();
                let (changes, strays_off) = (
                    circuit.any(flips.iter().map(|(_, wire)| *wire)),
                    circuit.any(own.iter().map(|stray| stray.when)),
                );
                let fits = circuit.and(fires, !strays_off);
                strays.extend(
                    own.into_iter()
                        .map(|stray| Stray { when: circuit.and(fires, stray.when), ..stray }),
                );
                let (advances, escapes) =
                    (circuit.and(fits, changes), circuit.and(fires, strays_off));
                moves.push(Move { call, fires, advances, escapes, flips });
                if circuit.is_full() {
                    return Err(too_large());
                }
            }
        }
        if halt.is_some() {
            let when = !circuit.any(moves.iter().map(|step| step.fires));
            breaches.insert(0, Breach { goal: goals.len(), by: None, when });
        }
        let mut sides = Vec::new();
        for (own, choice) in liveness.iter().flat_map(|own| repeat(own).zip(own.choices(instance)))
        {
            let given = choice.iter().map(Bundle::constant).collect_vec();
            let ending = compile::call(&mut circuit, instance, &own.routine, &[&state], &given)?;
            let [premise, goal] = [0, 1].map(|side| ending.result.field(0, side).truth());
            sides.push([circuit.or(!ending.returns, premise), circuit.and(ending.returns, goal)]);
        }
        if circuit.is_full() {
            return Err(Limit::TooLarge("the state".into()));
        }

        let of_moves = moves.iter().flat_map(|step| {
            step.flips.iter().map(|(_, wire)| *wire).chain([
                step.fires,
                step.advances,
                step.escapes,
            ])
        });
        let outputs = of_moves
            .chain(sides.iter().flatten().copied())
            .chain(breaches.iter().map(|breach| breach.when))
            .chain(strays.iter().map(|stray| stray.when));
        Ok(Self {
            cost: circuit.size(),
            program: circuit.program(outputs.chain([stalls])),
            stalls,
            // Renaming would make a loop of a run that only ends in a renamed state.
            normaliser: Normaliser::new(&model.state, &packing, &world.symmetries)
                .filter(|_| liveness.is_none()),
            sides,
            packing,
            moves,
            calls,
            breaches,
            strays,
        })
    }

    /// The gates that run for each batch of states.
    pub fn size(&self) -> usize {
        self.program.size() + self.normaliser.as_ref().map_or(0, Normaliser::size)
    }

    pub fn normalise(&self, states: &mut [u64]) {
        self.normaliser.iter().for_each(|normaliser| normaliser.apply(states, |_, _| {}));
    }

    /// An initial state, as it is before it is normalised.
    pub fn start(&self, state: &Value) -> Vec<u64> {
        self.packing.pack(state).expect("there is room for every start")
    }

    pub fn signals(&self) -> Signals<'_> {
        self.program.signals()
    }

    /// Another state that a move leads to, and the goals that it and the first state break.
    pub fn probe(
        &self,
        signals: &mut Signals,
        state: &[u64],
        step: Option<usize>,
    ) -> (Option<Vec<u64>>, Vec<usize>) {
        signals.run(state, state.len());
        let mut successor = Vec::new();
        step.iter()
            .for_each(|&step| self.moves[step].take(signals, state, state.len(), &mut successor));
        let breaches = self
            .breaches
            .iter()
            .filter(|breach| [None, step].contains(&breach.by) && signals.get(breach.when).get(0));
        (
            Some(successor).filter(|words| !words.is_empty()),
            breaches.map(|breach| breach.goal).sorted().dedup().collect(),
        )
    }

    pub fn expand(&self, states: &[u64]) -> Expansion {
        let (stride, mut signals, mut expansion) =
            (self.packing.stride(), self.program.signals(), Expansion::default());
        for (number, batch) in states.chunks(Lanes::COUNT * stride).enumerate() {
            signals.run(batch, stride);
            let occurs = |(index, breach): (usize, &Breach)| {
                Some((index, number * Lanes::COUNT + signals.get(breach.when).iter().next()?))
            };
            expansion.breach = expansion
                .breach
                .into_iter()
                .chain(self.breaches.iter().enumerate().find_map(occurs))
                .min();
            expansion.stalls |= !signals.get(self.stalls).is_empty();
            expansion
                .strays
                .extend(self.strays.iter().positions(|stray| !signals.get(stray.when).is_empty()));
            for step in self.moves.iter().filter(|step| !signals.get(step.fires).is_empty()) {
                expansion.fired.insert(step.call.action);
                step.take(&signals, batch, stride, &mut expansion.successors);
            }
        }
        self.normalise(&mut expansion.successors);
        expansion
    }

    /// The position of a state and a move that lead to `target`, with the successor as it is before
    /// it is normalised.
    pub fn predecessor(&self, states: &[u64], target: &[u64]) -> Option<(usize, &Move, Vec<u64>)> {
        let (stride, mut signals) = (self.packing.stride(), self.program.signals());
        states.chunks(Lanes::COUNT * stride).enumerate().find_map(|(number, batch)| {
            signals.run(batch, stride);
            let mut raw = Vec::new();
            self.moves.iter().for_each(|step| step.take(&signals, batch, stride, &mut raw));
            let mut normal = raw.clone();
            self.normalise(&mut normal);
            let position = normal.chunks(stride).position(|state| state == target)?;
            let mut origins = self
                .moves
                .iter()
                .flat_map(|step| signals.get(step.advances).iter().map(move |lane| (lane, step)));
            let (lane, step) = origins.nth(position)?;
            Some((number * Lanes::COUNT + lane, step, raw[position * stride..][..stride].to_vec()))
        })
    }
}

impl Move {
    /// Appends the successors, in the order of the lanes.
    pub fn take(&self, signals: &Signals, batch: &[u64], stride: usize, successors: &mut Vec<u64>) {
        let (advances, first) = (signals.get(self.advances), successors.len());
        let mut places = [0u32; Lanes::COUNT];
        advances.for_each(|lane| {
            places[lane] = (successors.len() - first) as u32;
            match stride {
                1 => successors.push(batch[lane]),
                _ => successors.extend_from_slice(&batch[lane * stride..][..stride]),
            }
        });
        let new = &mut successors[first..];
        for &(bit, flips) in &self.flips {
            (signals.get(flips) & advances)
                .for_each(|lane| new[places[lane] as usize + bit / 64] ^= 1 << (bit % 64));
        }
    }
}
