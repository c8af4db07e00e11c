//! The graph of one world, searched for a run that breaks a liveness property.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::Liveness;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::fair::{Edge, Graph, OUTSIDE};
use super::machine::Machine;
use super::world::World;
use super::{End, Explorer, Limit};
use crate::samples::Lanes;
use crate::trace::{Cycle, Trace};

/// With what the search for components adds.
const BYTES_PER_STATE: usize = 120;
const BYTES_PER_EDGE: usize = 32;
/// So many first states are put to the evaluator too.
const COMPARED: usize = 64;

pub struct Cycles<'a> {
    machine: &'a Machine,
    world: &'a World,
    liveness: &'a Liveness,
    states: IndexSet<SmallVec<[u64; 2]>, FxBuildHasher>,
    graph: Graph,
    /// For each choice of arguments and each expanded state: the premise and the goal.
    sides: Vec<Vec<[bool; 2]>>,
}

impl<'a> Cycles<'a> {
    pub fn new(explorer: &Explorer<'a>, machine: &'a Machine, world: &'a World) -> Self {
        let states: IndexSet<_, _> =
            world.starts.keys().map(|own| machine.start(own).into()).collect();
        let actions = &explorer.system.model.actions;
        let fairness = machine.moves.iter().map(|own| actions[own.call.action].fairness).collect();
        Self {
            machine,
            world,
            liveness: explorer.liveness.expect("cycles are sought for one"),
            graph: Graph { starts: states.len() as u32, fairness, edges: vec![], ends: vec![] },
            sides: vec![Vec::new(); machine.sides.len()],
            states,
        }
    }

    /// A part of the graph is searched too, as the whole may be out of reach.
    pub fn search(&mut self, explorer: &mut Explorer) -> Result<End, Limit> {
        let (mut outgrown, mut level, mut due) = (BTreeSet::new(), 0, 4 * Lanes::COUNT);
        let limit = loop {
            let expanded = self.graph.ends.len();
            if expanded == self.states.len() || (expanded >= level && !outgrown.is_empty()) {
                break None;
            } else if expanded >= level {
                level = self.states.len();
            }
            if expanded >= due {
                due *= 4;
                if let Some(cycle) = self.cycle(explorer) {
                    return Ok(End::Cycle(cycle));
                }
            }
            if let Err(limit) = self.expand(explorer, &mut outgrown) {
                break Some(limit);
            }
        };
        explorer.states += self.graph.ends.len() as u64;
        explorer.has_premise |= self.sides.iter().flatten().any(|[premise, _]| *premise);
        self.compare(explorer)?;
        let strays = outgrown.iter().map(|&stray| self.machine.strays[stray].clone());
        match (self.cycle(explorer), limit) {
            (Some(cycle), _) => Ok(End::Cycle(cycle)),
            (_, Some(limit)) => Err(limit),
            _ if outgrown.is_empty() => Ok(End::Exhausted),
            _ => Ok(End::Outgrown(strays.collect())),
        }
    }

    /// Takes the next batch of states.
    fn expand(
        &mut self,
        explorer: &mut Explorer,
        outgrown: &mut BTreeSet<usize>,
    ) -> Result<(), Limit> {
        let (machine, stride, graph) =
            (self.machine, self.machine.packing.stride(), &mut self.graph);
        explorer.budget.check().map_err(Limit::Stopped)?;
        let per_state = BYTES_PER_STATE + 8 * stride + 2 * self.sides.len();
        if per_state * self.states.len() + BYTES_PER_EDGE * graph.edges.len()
            > explorer.memory << 20
        {
            return Err(Limit::Memory(explorer.memory));
        }
        let batch = self.states[graph.ends.len()..]
            .iter()
            .take(Lanes::COUNT)
            .flatten()
            .copied()
            .collect_vec();
        let (mut signals, mut edges) = (machine.signals(), vec![Vec::new(); batch.len() / stride]);
        signals.run(&batch, stride);
        if !signals.get(machine.stalls).is_empty() {
            return Err(Limit::Spec);
        }
        for (step, by) in machine.moves.iter().zip(0..) {
            let mut successors = Vec::new();
            step.take(&signals, &batch, stride, &mut successors);
            for (lane, state) in signals.get(step.advances).iter().zip(successors.chunks(stride)) {
                edges[lane].push(Edge { by, to: self.states.insert_full(state.into()).0 as u32 });
            }
            signals.get(step.escapes).for_each(|lane| edges[lane].push(Edge { by, to: OUTSIDE }));
        }
        for (sides, wires) in self.sides.iter_mut().zip(&machine.sides) {
            sides.extend((0..edges.len()).map(|lane| wires.map(|wire| signals.at(wire, lane))));
        }
        let count: usize = edges.iter().map(Vec::len).sum();
        explorer.budget.charge((2000 + 20 * count + machine.size()) as u64);
        explorer
            .budget
            .observer
            .set_activity(format!("{} states, for fair cycles", graph.ends.len()));
        for own in edges {
            graph.edges.extend(own);
            graph.ends.push(graph.edges.len());
        }
        let occurs =
            |stray: &super::Stray| !signals.get(stray.when).is_empty() && explorer.admits(stray);
        outgrown.extend(machine.strays.iter().positions(occurs));
        Ok(())
    }

    fn compare(&self, explorer: &Explorer) -> Result<(), Limit> {
        let (instance, ty) = (&self.world.instance, &explorer.system.model.state);
        for (arguments, sides) in self.liveness.choices(instance).iter().zip(&self.sides) {
            for (state, found) in self.states.iter().zip(sides).take(COMPARED) {
                let state = self.machine.packing.unpack(ty, state);
                if self.liveness.sides(instance, &state, arguments).unwrap_or([true, false])
                    != *found
                {
                    return Err(Limit::Mismatch(self.liveness.routine.name));
                }
            }
        }
        Ok(())
    }

    fn cycle(&self, explorer: &Explorer) -> Option<Cycle> {
        let choices = self.liveness.choices(&self.world.instance);
        choices.into_iter().zip(&self.sides).find_map(|(arguments, sides)| {
            explorer.budget.charge(40 * (sides.len() + self.graph.edges.len()) as u64);
            let (start, way, tour) =
                self.graph.starvation(|state| sides[state as usize], self.liveness.is_once)?;
            let call = |edge: &Edge| self.machine.moves[edge.by as usize].call.clone();
            let trace = Trace {
                instance: self.world.instance.clone(),
                start: self.world.starts[start as usize].clone(),
                calls: way.iter().chain(&tour).map(call).collect(),
            };
            Some(Cycle { trace, from: way.len(), arguments })
        })
    }
}
