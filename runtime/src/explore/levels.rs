//! Breadth-first search of one world. A run is rebuilt from the levels, so no state keeps a parent.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::machine::Machine;
use super::store::{Sorted, Store};
use super::world::World;
use super::{End, Explorer, Limit};
use crate::samples::Lanes;
use crate::threads;
use crate::trace::Trace;

/// The most words of successors in one job, were every move to fire, and the jobs in one round.
const JOB_WORDS: usize = 1 << 18;
const JOBS: usize = 32;
/// How many states are looked at, to see which fields vary most.
const SURVEY: usize = 100_000;

pub struct Levels<'a> {
    machine: &'a Machine,
    world: &'a World,
    stride: usize,
    /// The states at each distance from an initial one.
    levels: Vec<Vec<u64>>,
    pub count: u64,
}

impl<'a> Levels<'a> {
    pub fn new(machine: &'a Machine, world: &'a World) -> Self {
        Self { machine, world, stride: machine.packing.stride(), levels: Vec::new(), count: 0 }
    }

    fn starts(&self) -> Vec<u64> {
        let mut starts =
            self.world.starts.keys().flat_map(|state| self.machine.start(state)).collect_vec();
        self.machine.normalise(&mut starts);
        starts
    }

    /// Looks at runs of fewer than `length` steps.
    pub fn search(&mut self, explorer: &mut Explorer, length: usize) -> Result<End, Limit> {
        let (machine, stride, store) = (self.machine, self.stride, Store::new(self.stride));
        let mut next = store.insert(&[Sorted::new(&self.starts(), stride)], 1);
        self.count = (next.len() / stride) as u64;
        let batch = Lanes::COUNT * stride;
        let job = batch * (JOB_WORDS / (batch * machine.moves.len().max(1))).max(1);
        let jobs = (JOBS * JOB_WORDS / (job * machine.moves.len().max(1))).clamp(2, JOBS);

        while !next.is_empty() && self.levels.len() < length {
            next.shrink_to_fit();
            self.levels.push(std::mem::take(&mut next));
            let (level, mut breach, mut outgrown) =
                (&self.levels[self.levels.len() - 1], None, BTreeSet::new());
            let mut stalls = false;
            for (round, states) in level.chunks(jobs * job).enumerate() {
                explorer.budget.observer.set_activity(format!(
                    "{} states, depth {}",
                    explorer.states + self.count,
                    self.levels.len()
                ));
                explorer.budget.check().map_err(Limit::Stopped)?;
                if store.bytes() + 8 * stride * self.count as usize > explorer.memory << 20 {
                    return Err(Limit::Memory(explorer.memory));
                }
                let expand = |states: &&[u64]| {
                    let mut expansion = machine.expand(states);
                    (Sorted::new(&std::mem::take(&mut expansion.successors), stride), expansion)
                };
                let (successors, expansions): (Vec<_>, Vec<_>) =
                    threads::map_on(explorer.cores, &states.chunks(job).collect_vec(), expand)
                        .into_iter()
                        .unzip();
                for (number, expansion) in expansions.into_iter().enumerate() {
                    let offset = (round * jobs + number) * job / stride;
                    breach = breach
                        .into_iter()
                        .chain(expansion.breach.map(|(index, state)| (index, offset + state)))
                        .min();
                    stalls |= expansion.stalls;
                    expansion.fired.iter().for_each(|&action| explorer.fired[action] = true);
                    outgrown.extend(
                        expansion
                            .strays
                            .into_iter()
                            .filter(|&stray| explorer.admits(&machine.strays[stray])),
                    );
                }
                let words: usize = successors.iter().map(Sorted::words).sum();
                explorer.budget.charge(
                    (2000 + 4 * words + machine.size() * states.len().div_ceil(batch)) as u64,
                );
                let new = store.insert(&successors, explorer.cores);
                self.count += (new.len() / stride) as u64;
                next.extend(new);
            }
            if let Some((index, state)) = breach {
                return Ok(End::Violation(
                    machine.breaches[index].goal,
                    self.run(explorer, state, machine.breaches[index].by),
                ));
            } else if stalls {
                return Err(Limit::Spec);
            } else if !outgrown.is_empty() {
                return Ok(End::Outgrown(
                    outgrown.into_iter().map(|stray| machine.strays[stray].clone()).collect(),
                ));
            }
        }
        Ok(End::Exhausted)
    }

    /// A run to this state of the last level, and then perhaps one more move.
    fn run(&self, explorer: &Explorer, state: usize, last: Option<usize>) -> Trace {
        let (machine, stride) = (self.machine, self.stride);
        let (newest, earlier) = self.levels.split_last().expect("the state is in a level");
        let (mut target, mut steps) = (&newest[state * stride..][..stride], Vec::new());
        for level in earlier.iter().rev() {
            let (position, step, successor) =
                machine.predecessor(level, target).expect("the state was reached");
            steps.push((Some(step.call.clone()), successor));
            target = &level[position * stride..][..stride];
        }
        let position = self.starts().chunks(stride).position(|state| state == target);
        let (first, start) = position
            .and_then(|position| self.world.starts.get_index(position))
            .expect("it is initial");
        steps.push((None, machine.start(first)));

        // Whatever renamed a state renames the run so far, which then ends in the stored state.
        let mut trace = Trace {
            instance: self.world.instance.clone(),
            start: start.clone(),
            calls: Vec::new(),
        };
        for (call, state) in steps.into_iter().rev() {
            trace.calls.extend(call);
            for swap in machine.normaliser.iter().flat_map(|normaliser| normaliser.swaps(&state)) {
                swap.trace(explorer.system, &mut trace);
            }
        }
        trace.calls.extend(last.map(|step| machine.moves[step].call.clone()));
        trace
    }

    /// How many values each field has in a sample of the states.
    pub fn variety(&self) -> Vec<usize> {
        let states = || {
            self.levels
                .iter()
                .flat_map(|level| level.chunks(self.stride))
                .step_by(self.count as usize / SURVEY + 1)
        };
        let variety = |span: std::ops::Range<usize>| {
            let bits = |state: &[u64]| {
                span.clone().filter(|bit| state[bit / 64] >> (bit % 64) & 1 == 1).collect_vec()
            };
            states().map(bits).collect::<FxHashSet<_>>().len()
        };
        self.machine.packing.spans().map(variety).collect()
    }
}
