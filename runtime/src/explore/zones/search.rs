//! The search of one world's zones, in rounds.
//!
//! It goes breadth first, but a zone that covers an expanded one goes ahead of all others. So it catches
//! up with the descendants of the smaller zone, and removes them from the queue.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::super::world::World;
use super::super::{End, Explorer, Limit};
use super::Zone;
use super::automaton::{Automaton, Edge, Edges};
use super::dbm::{Constraint, Dbm, Narrow, ZERO, sum};
use super::draft::Outcome;
use super::place::{Finding, Passage, Place};
use super::run::{self, Ending};
use super::store::{self, Node, Numbering, SHARDS, Shard, Status};
use crate::samples::Lanes;
use crate::threads;

const ROUND: usize = 8 * Lanes::COUNT;
/// Below this many edges in a round, threads cost more than they save.
const PARALLEL_EDGES: usize = 4096;

pub struct Search<'a, T> {
    automaton: &'a Automaton,
    world: &'a World,
    numbering: Numbering,
    /// The first is the origin.
    places: IndexSet<Place, FxBuildHasher>,
    place_of: Vec<u32>,
    shards: Vec<Mutex<Shard<T>>>,
    /// The first has priority.
    queues: [VecDeque<u32>; 2],
}

/// The nodes that are being expanded, with copies of their zones.
struct Round<T> {
    /// Each with its place, and the position of its matrix.
    nodes: Vec<(u32, u32, usize)>,
    states: Vec<u64>,
    matrices: Vec<T>,
}

/// An edge by its position in a round, with the number of its target.
#[derive(Clone, Copy)]
struct Arrival {
    job: usize,
    edge: usize,
    state: u32,
}

impl<'a, T: Narrow> Search<'a, T> {
    pub fn new(automaton: &'a Automaton, world: &'a World) -> Self {
        Self {
            automaton,
            world,
            numbering: Numbering::new(automaton.packing.stride()),
            places: [Place::origin()].into_iter().collect(),
            place_of: Vec::new(),
            shards: (0..SHARDS).map(|_| Mutex::new(Shard::new(automaton.clocks))).collect(),
            queues: Default::default(),
        }
    }

    fn shard(&self, number: u32) -> MutexGuard<'_, Shard<T>> {
        self.shards[(number % SHARDS) as usize].lock().expect("no thread panics with the lock")
    }

    fn total(&self, count: impl Fn(&mut Shard<T>) -> u64) -> u64 {
        (0..SHARDS).map(|shard| count(&mut self.shard(shard))).sum()
    }

    fn place(&self, state: u32) -> &Place {
        &self.places[self.place_of[state as usize] as usize]
    }

    pub fn run(mut self, explorer: &mut Explorer) -> Result<End, Limit> {
        let end = self.rounds(explorer);
        explorer.states += self.total(|shard| shard.states);
        explorer.zones += self.total(|shard| shard.zones);
        if let (Ok(End::Exhausted), Some((zones, _))) = (&end, &mut explorer.listing) {
            for shard in (0..SHARDS).map(|shard| self.shard(shard)) {
                for node in shard.nodes.iter().filter(|node| node.status != Status::Covered) {
                    let (place, mut zone) = (self.place(node.state), Dbm::default());
                    zone.load(place.live.len(), shard.matrix(node, place.live.len()));
                    let state = self
                        .automaton
                        .packing
                        .unpack(&explorer.system.model.state, self.numbering.state(node.state));
                    let constraints = zone
                        .constraints()
                        .map(|constraint| place.global(constraint))
                        .chain(place.invariant.iter().copied());
                    zones.push(Zone::new(self.world, state, constraints, self.automaton.scale));
                }
            }
        }
        end
    }

    fn rounds(&mut self, explorer: &mut Explorer) -> Result<End, Limit> {
        let mut round = Round {
            nodes: vec![(Node::ROOT, 0, 0)],
            states: vec![],
            matrices: vec![T::narrow(ZERO)],
        };
        let mut jobs = vec![self.automaton.starts(self.world)];
        self.automaton.normalise(&mut jobs[0]);
        loop {
            if let Some(end) = self.follow(explorer, &round, &jobs)? {
                return Ok(end);
            }
            self.take(&mut round);
            if round.nodes.is_empty() {
                return Ok(End::Exhausted);
            }
            let zones = explorer.zones + self.total(|shard| shard.zones);
            explorer.budget.observer.set_activity(format!("{zones} zones"));
            explorer.budget.charge(self.total(|shard| std::mem::take(&mut shard.work)));
            explorer.budget.check().map_err(Limit::Stopped)?;
            let bytes = self.total(|shard| shard.bytes() as u64) as usize
                + 3 * size_of_val(&self.numbering.words[..]);
            if bytes > explorer.memory << 20
                || explorer.listing.as_ref().is_some_and(|(_, most)| zones > *most as u64)
            {
                return Err(Limit::Memory(explorer.memory));
            }
            let batches = round
                .states
                .chunks(Lanes::COUNT * self.automaton.packing.stride())
                .enumerate()
                .collect_vec();
            explorer.budget.charge((2000 + self.automaton.of_moves.size() * batches.len()) as u64);
            jobs = threads::map_on(explorer.cores, &batches, |&(job, states)| {
                self.expand(&round, job, states)
            })
            .into_iter()
            .try_collect()?;
        }
    }

    fn take(&mut self, round: &mut Round<T>) {
        let Round { nodes, states, matrices } = round;
        nodes.clear();
        states.clear();
        matrices.clear();
        for queue in &mut self.queues {
            while nodes.len() < ROUND
                && let Some(number) = queue.pop_front()
            {
                let shard = self.shards[(number % SHARDS) as usize]
                    .get_mut()
                    .expect("no thread panics with the lock");
                let node = &mut shard.nodes[(number / SHARDS) as usize];
                if node.status == Status::Waiting {
                    node.status = Status::Expanded;
                    let (node, place) = (*node, self.place_of[node.state as usize]);
                    nodes.push((number, place, matrices.len()));
                    states.extend(self.numbering.state(node.state));
                    matrices.extend_from_slice(
                        shard.matrix(&node, self.places[place as usize].live.len()),
                    );
                }
            }
            if !nodes.is_empty() {
                return;
            }
        }
    }

    /// The node that an edge leaves, with its place and its zone.
    #[inline(always)]
    fn source<'r>(&self, round: &'r Round<T>, job: usize, lane: usize) -> (u32, &Place, &'r [T]) {
        let (node, place, matrix) = round.nodes[job * Lanes::COUNT + lane];
        let place = &self.places[place as usize];
        (node, place, &round.matrices[matrix..][..place.live.len().pow(2)])
    }

    fn expand(&self, round: &Round<T>, job: usize, states: &[u64]) -> Result<Edges, Limit> {
        let mut signals = self.automaton.of_moves.signals();
        let mut edges = self.automaton.expand(&mut signals, states, |lane, _, _, case| {
            let (_, place, zone) = self.source(round, job, lane);
            case.constraints.iter().map(|constraint| place.local(constraint)).all(
                |Constraint { left, right, bound }| {
                    sum(
                        bound,
                        zone[usize::from(right) * place.live.len() + usize::from(left)].widen(),
                    ) >= ZERO
                },
            )
        })?;
        self.automaton.normalise(&mut edges);
        Ok(edges)
    }

    fn zone(&self, round: &Round<T>, job: usize, lane: usize) -> Dbm {
        let ((_, place, stored), mut zone) = (self.source(round, job, lane), Dbm::default());
        zone.load(place.live.len(), stored);
        zone
    }

    /// Takes the edges of a round. The result is an end, if one of them leads to it.
    fn follow(
        &mut self,
        explorer: &mut Explorer,
        round: &Round<T>,
        jobs: &[Edges],
    ) -> Result<Option<End>, Limit> {
        let (automaton, stride) = (self.automaton, self.automaton.packing.stride());
        let (mut arrivals, mut strays) = (vec![Vec::new(); SHARDS as usize], BTreeSet::new());
        for (job, edges) in jobs.iter().enumerate() {
            for ((position, edge), target) in
                edges.list.iter().enumerate().zip(edges.targets.chunks(stride))
            {
                let Some(step) = edge
                    .step
                    .filter(|&step| !matches!(automaton.moves[step].outcome, Outcome::Step(_)))
                else {
                    let state = self.numbering.number(target);
                    arrivals[(state % SHARDS) as usize].push(Arrival {
                        job,
                        edge: position,
                        state,
                    });
                    continue;
                };
                let (node, place, _) = self.source(round, job, edge.source);
                let guard = edges.guard(edge).iter().map(|constraint| place.local(constraint));
                match &automaton.moves[step].outcome {
                    _ if self.zone(round, job, edge.source).within(guard).is_none() => {}
                    Outcome::Breach(goal) => {
                        return self.end(explorer, (node, Some(edge)), *goal, Ending::Panic);
                    }
                    Outcome::Stray(stray) => strays.extend(explorer.admits(stray).then_some(step)),
                    _ => return Err(Limit::Spec),
                }
            }
        }
        if !strays.is_empty() {
            let strays =
                strays.into_iter().filter_map(|step| match &automaton.moves[step].outcome {
                    Outcome::Stray(stray) => Some(stray.clone()),
                    _ => None,
                });
            return Ok(Some(End::Outgrown(strays.collect())));
        }
        let cores = if arrivals.iter().map(Vec::len).sum::<usize>() < PARALLEL_EDGES {
            1
        } else {
            explorer.cores
        };
        self.locate(cores)?;
        let is_enforced = explorer.system.model.is_imported();
        let results = threads::map_on(cores, &arrivals, |arrivals| {
            self.arrive(round, jobs, arrivals, is_enforced)
        });
        let (settled, findings): (Vec<_>, Vec<_>) = results.into_iter().partition_result();
        if let Some((Arrival { job, edge, .. }, finding)) =
            findings.into_iter().min_by_key(|(arrival, _)| (arrival.job, arrival.edge))
        {
            let edge = &jobs[job].list[edge];
            return self.end(
                explorer,
                (self.source(round, job, edge.source).0, Some(edge)),
                finding.goal,
                Ending::Breach(finding),
            );
        }
        for (stored, fired) in settled {
            stored
                .into_iter()
                .for_each(|(node, outdates)| self.queues[usize::from(!outdates)].push_back(node));
            fired
                .iter()
                .positions(|&fired| fired)
                .for_each(|step| explorer.fired[automaton.moves[step].action] = true);
        }
        let Some(halt) = explorer.halt.filter(|_| !round.states.is_empty()) else {
            return Ok(None);
        };
        let mut enabling = vec![Vec::new(); round.nodes.len()];
        for Arrival { job, edge, state } in arrivals.concat() {
            let (edges, edge) = (&jobs[job], &jobs[job].list[edge]);
            enabling[job * Lanes::COUNT + edge.source].extend(Place::enabling(
                edges.guard(edge),
                edges.updates(edge),
                self.place(state),
            ));
        }
        for (position, edges) in enabling.iter().enumerate() {
            let (node, place, _) = self.source(round, 0, position);
            if place.halting(&self.zone(round, 0, position), edges, halt).is_some() {
                return self.end(explorer, (node, None), explorer.goals.len(), Ending::Halt(halt));
            }
        }
        Ok(None)
    }

    /// Finds the place of each new state.
    fn locate(&mut self, cores: usize) -> Result<(), Limit> {
        let stride = self.automaton.packing.stride();
        let batches = self.numbering.words[self.place_of.len() * stride..]
            .chunks(Lanes::COUNT * stride)
            .collect_vec();
        let look_up = |states: &&[u64]| {
            let mut found = Vec::with_capacity(Lanes::COUNT);
            let note = |place: &Place| {
                found.push(self.places.get_index_of(place).ok_or_else(|| Box::new(place.clone())))
            };
            self.automaton
                .places(&mut self.automaton.of_places.signals(), states, note)
                .map(|()| found)
        };
        for found in threads::map_on(cores, &batches, look_up) {
            let numbers = found?
                .into_iter()
                .map(|known| known.unwrap_or_else(|new| self.places.insert_full(*new).0));
            self.place_of.extend(numbers.map(|number| number as u32));
        }
        Ok(())
    }

    /// Takes the edges into one shard. Gives the new nodes, and which moves were made.
    fn arrive(
        &self,
        round: &Round<T>,
        jobs: &[Edges],
        arrivals: &[Arrival],
        is_enforced: bool,
    ) -> Result<Settled, (Arrival, Finding)> {
        let Some(number) = arrivals.first().map(|arrival| arrival.state % SHARDS) else {
            return Ok(Settled::default());
        };
        let (mut shard, mut passage) = (self.shard(number), Passage::default());
        let (mut stored, mut fired) = (Vec::new(), vec![false; self.automaton.moves.len()]);
        for &arrival @ Arrival { job, edge, state } in arrivals {
            let (edges, edge, target) = (&jobs[job], &jobs[job].list[edge], self.place(state));
            let (parent, place, zone) = self.source(round, job, edge.source);
            passage.before.load(place.live.len(), zone);
            if !place.leave(edges.guard(edge), edges.updates(edge), target, &mut passage)
                || !target
                    .enter(&mut passage.after, is_enforced)
                    .map_err(|finding| (arrival, finding))?
            {
                continue;
            }
            edge.step.iter().for_each(|&step| fired[step] = true);
            if !target.swaps.is_empty() {
                shard.work += (10 * target.swaps.len() * target.live.len()) as u64;
                target.sort(&mut passage.after, &self.automaton.renamings, drop);
            }
            let node =
                Node { state, origin: (parent, edge.ordinal), matrix: 0, status: Status::Waiting };
            let new = store::insert(&mut shard, node, target, &mut passage.after);
            stored.extend(new.map(|(position, outdates)| (position * SHARDS + number, outdates)));
        }
        Ok((stored, fired))
    }

    /// The run to a node, and then perhaps along one more edge.
    fn end(
        &self,
        explorer: &Explorer,
        (mut node, last): (u32, Option<&Edge>),
        goal: usize,
        ending: Ending,
    ) -> Result<Option<End>, Limit> {
        let mut path = Vec::from_iter(last.map(|edge| edge.ordinal));
        while node != Node::ROOT {
            let (parent, ordinal) = self.shard(node).nodes[(node / SHARDS) as usize].origin;
            path.push(ordinal);
            node = parent;
        }
        path.reverse();
        let trace = run::along(explorer.system, self.automaton, self.world, &path, ending)?;
        Ok(Some(End::Violation(goal, trace)))
    }
}

/// New nodes, each with whether it covers an expanded one, and for each move whether it was made.
type Settled = (Vec<(u32, bool)>, Vec<bool>);
