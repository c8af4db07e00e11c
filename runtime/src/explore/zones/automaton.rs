//! One world of a timed model, compiled: from packed states to their edges, and to what time does in them.

use std::ops::Range;

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Rational, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::circuit::{Program, Signals, Wire};
use super::super::packing::Packing;
use super::super::readings::Reading;
use super::super::symmetry::Normaliser;
use super::super::world::World;
use super::super::{Explorer, Limit};
use super::dbm::{Constraint, INFINITY};
use super::draft::{Argument, Draft, Outcome, Renaming};
use super::horizons::{Effect, Horizons};
use super::place::{Place, Update};
use super::residue::{Cases, Literal, Residue};

pub struct Move {
    pub action: usize,
    pub arguments: Vec<Argument<Literal>>,
    pub outcome: Outcome<Change>,
    when: Literal,
    /// The parts of its change that the discrete state does not decide.
    open: Vec<Literal>,
}

pub struct Change {
    flips: Vec<(usize, Literal)>,
    updates: Vec<(Update, Literal)>,
}

pub struct Automaton {
    pub packing: Packing,
    pub moves: Vec<Move>,
    pub clocks: usize,
    /// Times this, every constant is an integer. All bounds and offsets are such products.
    pub scale: i64,
    /// No bound of a stored zone is further from zero.
    pub reach: i64,
    pub renamings: Vec<Renaming>,
    /// The gates that it took to build.
    pub cost: usize,
    normaliser: Option<Normaliser>,
    residue: Residue,
    horizons: Horizons,
    breaches: Vec<(usize, Literal)>,
    invariant: Literal,
    doubts: Literal,
    urgent: Wire,
    pub of_moves: Program,
    pub of_places: Program,
}

#[derive(Default)]
pub struct Edges {
    pub list: Vec<Edge>,
    /// The discrete state that each leads to.
    pub targets: Vec<u64>,
    guards: Vec<Constraint>,
    updates: Vec<Update>,
}

pub struct Edge {
    /// A position among the states that were expanded.
    pub source: usize,
    /// Its position among the edges of that state, or among the initial states.
    pub ordinal: u32,
    /// `None` for an initial state.
    pub step: Option<usize>,
    guard: Range<usize>,
    updates: Range<usize>,
}

impl Move {
    /// The values of its arguments in one of its cases. A real is the case of a [`Reading`].
    pub fn chosen(&self, case: &Cases) -> Vec<Value> {
        let chosen = self
            .arguments
            .iter()
            .filter_map(|values| values.iter().find(|(_, when)| case.is_certain(*when)));
        chosen.map(|(value, _)| value.clone()).collect()
    }
}

impl Edges {
    pub fn guard(&self, edge: &Edge) -> &[Constraint] {
        &self.guards[edge.guard.clone()]
    }

    pub fn updates(&self, edge: &Edge) -> &[Update] {
        &self.updates[edge.updates.clone()]
    }

    fn push(
        &mut self,
        (source, ordinal, step): (usize, u32, Option<usize>),
        guard: &[Constraint],
        updates: impl Iterator<Item = Update>,
    ) {
        let before = (self.guards.len(), self.updates.len());
        self.guards.extend_from_slice(guard);
        self.updates.extend(updates);
        let (guard, updates) = (before.0..self.guards.len(), before.1..self.updates.len());
        self.list.push(Edge { source, ordinal, step, guard, updates });
    }
}

fn too_many_cases() -> Limit {
    Limit::BeyondZones("a condition has too many cases".into())
}

/// The least factor that makes all these integers, and the greatest product.
fn scale(constants: &[Rational]) -> Option<(i64, i64)> {
    let times = |scale: i64, x: &Rational| Arith::Mul.apply_exactly(scale.into(), *x);
    let scale = constants
        .iter()
        .try_fold(1, |scale, x| i64::checked_mul(scale, *times(scale, x)?.denom()))?;
    let greatest =
        constants.iter().try_fold(0, |most, x| Some(times(scale, x)?.to_integer().max(most)))?;
    Some((scale, greatest))
}

impl Automaton {
    pub fn new(
        explorer: &Explorer,
        world: &World,
        packing: Packing,
        draft: Draft,
    ) -> Result<Self, Limit> {
        let Draft { mut circuit, clocks, moves, breaches, invariant, urgent, doubts, renamings } =
            draft;
        let beyond = |cause: &str| Limit::BeyondZones(cause.into());
        let steps = moves.iter().filter_map(|step| match &step.outcome {
            Outcome::Step(written) => Some((step.when, written)),
            _ => None,
        });
        let offsets = steps
            .clone()
            .flat_map(|(_, written)| written.clocks.iter().flat_map(|cases| cases.keys()));
        let constants = (offsets.map(|case| Reading::of(case).offset))
            .chain(circuit.ceilings.keys().map(|ceiling| ceiling.limit))
            .chain(world.starts.keys().flat_map(|state| packing.clocks(state)))
            .unique()
            .collect_vec();
        let reach = |(scale, greatest): (i64, i64)| {
            Some((scale, greatest.checked_add(1)?.checked_mul(2 * clocks as i64 + 2)?))
        };
        let (scale, reach) = scale(&constants)
            .and_then(reach)
            .filter(|&(_, reach)| {
                reach < i64::from(INFINITY / 16) && clocks < usize::from(u16::MAX)
            })
            .filter(|_| constants.iter().all(|x| *x >= Rational::ZERO))
            .ok_or_else(|| beyond("a constant is too large, or is taken from a clock"))?;
        let scaled = |x: Rational| (x * scale).to_integer() as i32;
        let bounds: FxHashMap<_, _> = (circuit.ceilings.iter())
            .map(|(ceiling, wire)| {
                let bound = 2 * scaled(ceiling.limit) + i32::from(!ceiling.is_strict);
                (wire.node(), Constraint { left: ceiling.clock as u16, right: 0, bound })
            })
            .collect();
        let sources = |cases: &super::super::bundle::Cases| {
            let readings = cases.iter().map(|(case, &when)| (Reading::of(case), when));
            readings
                .map(|(reading, when)| (when, reading.clock, scaled(reading.offset)))
                .collect_vec()
        };
        let effects = steps.map(|(fires, written)| Effect {
            fires,
            bits: &written.bits,
            clocks: written.clocks.iter().map(sources).collect(),
        });
        let tests = moves
            .iter()
            .map(|step| step.when)
            .chain(breaches.iter().map(|(_, when)| *when))
            .chain([invariant]);
        let (effects, tests) = (effects.collect_vec(), tests.collect_vec());
        let horizons = Horizons::new(
            &circuit,
            (&bounds, clocks),
            &packing.cells(),
            (&effects, &tests),
            explorer.halt.is_some(),
        );

        let flips = effects.iter().map(|effect| {
            let flips =
                circuit.inputs().zip(effect.bits).map(|(old, &new)| circuit.differ(old, new));
            flips.enumerate().filter(|(_, flips)| *flips != Wire::FALSE).collect_vec()
        });
        let mut flips = flips.collect_vec().into_iter();
        let mut residue = Residue::new(&circuit, bounds);
        let mut roots = Vec::new();
        let moves = moves.into_iter().map(|step| {
            let mut open = Vec::new();
            let mut output = |wire| {
                let literal = residue.literal(&mut circuit, wire);
                open.extend(residue.is_open(wire).then_some(literal));
                roots.push(literal);
                literal
            };
            let outcome = match step.outcome {
                Outcome::Step(written) => {
                    let flips = flips
                        .next()
                        .into_iter()
                        .flatten()
                        .map(|(bit, wire)| (bit, output(wire)))
                        .collect();
                    let mut updates = Vec::new();
                    for (clock, cases) in (1..).zip(&written.clocks) {
                        for (when, source, offset) in sources(cases)
                            .into_iter()
                            .filter(|&(_, source, offset)| (source, offset) != (clock, 0))
                        {
                            updates.push((
                                Update { clock: clock as u16, source: source as u16, offset },
                                output(when),
                            ));
                        }
                    }
                    Outcome::Step(Change { flips, updates })
                }
                Outcome::Breach(goal) => Outcome::Breach(goal),
                Outcome::Stray(stray) => Outcome::Stray(stray),
                Outcome::Stall => Outcome::Stall,
            };
            let mut root = |wire| *roots.push_mut(residue.literal(&mut circuit, wire));
            let arguments = (step.arguments.iter())
                .map(|argument| {
                    argument.iter().map(|(value, wire)| (value.clone(), root(*wire))).collect()
                })
                .collect();
            Move { action: step.action, arguments, outcome, when: root(step.when), open }
        });
        let moves = moves.collect_vec();
        let breaches = breaches
            .into_iter()
            .map(|(goal, when)| (goal, residue.literal(&mut circuit, when)))
            .collect_vec();
        let invariant = residue.literal(&mut circuit, invariant);
        let doubts = residue.literal(&mut circuit, doubts);
        if residue.is_open(urgent) {
            return Err(beyond("urgency depends on a clock"));
        } else if circuit.is_full() {
            return Err(Limit::TooLarge("the state".into()));
        }
        let of_places =
            residue.wires(breaches.iter().map(|(_, when)| *when).chain([invariant, doubts]));
        let idle = renamings.iter().map(|renaming| renaming.is_idle);
        Ok(Self {
            of_moves: circuit.program(residue.wires(roots)),
            of_places: circuit.program(of_places.into_iter().chain(idle).chain([urgent])),
            normaliser: Normaliser::new(&explorer.system.model.state, &packing, &world.symmetries),
            cost: circuit.size(),
            packing,
            moves,
            clocks,
            scale,
            reach,
            renamings,
            residue,
            horizons,
            breaches,
            invariant,
            doubts,
            urgent,
        })
    }

    /// An edge to each initial state, from a zone of no clocks.
    pub fn starts(&self, world: &World) -> Edges {
        let mut edges = Edges::default();
        for (state, ordinal) in world.starts.keys().zip(0..) {
            let set = |(reading, clock): (Rational, u16)| Update {
                clock,
                source: 0,
                offset: (reading * self.scale).to_integer() as i32,
            };
            edges.push(
                (0, ordinal, None),
                &[],
                self.packing.clocks(state).into_iter().zip(0..).skip(1).map(set),
            );
            edges.targets.extend(self.packing.pack(state).expect("there is room for every start"));
        }
        edges
    }

    /// The edges of a batch of states that are wanted, given the position of the state, the ordinal, the
    /// move and its case.
    pub fn expand(
        &self,
        signals: &mut Signals,
        states: &[u64],
        mut is_wanted: impl FnMut(usize, u32, &Move, &Cases) -> bool,
    ) -> Result<Edges, Limit> {
        let stride = self.packing.stride();
        signals.run(states, stride);
        let (mut edges, mut cases) = (Edges::default(), Cases::new(&self.residue, signals));
        let mut counts = vec![0; states.len() / stride];
        for (index, step) in self.moves.iter().enumerate() {
            let (flips, updates) = match &step.outcome {
                Outcome::Step(change) => (&change.flips[..], &change.updates[..]),
                _ => Default::default(),
            };
            signals.get(self.residue.possible(step.when)).for_each(|lane| {
                cases.each(lane, step.when, &step.open, &mut |case| {
                    counts[lane] += 1;
                    if !is_wanted(lane, counts[lane] - 1, step, case) {
                        return;
                    }
                    let made = updates.iter().filter(|(_, when)| case.is_certain(*when));
                    edges.push(
                        (lane, counts[lane] - 1, Some(index)),
                        &case.constraints,
                        made.map(|(update, _)| *update),
                    );
                    let first = edges.targets.len();
                    edges.targets.extend(states[lane * stride..][..stride].iter().copied());
                    for &(bit, flips) in flips {
                        edges.targets[first + bit / 64] ^=
                            u64::from(case.is_certain(flips)) << (bit % 64);
                    }
                });
            });
        }
        if cases.has_overflowed { Err(too_many_cases()) } else { Ok(edges) }
    }

    /// Renames the target of each edge, with its clocks. Gives the swaps that it has made for each.
    pub fn normalise(&self, edges: &mut Edges) -> Vec<SmallVec<[u16; 8]>> {
        let Some(normaliser) = &self.normaliser else { return Vec::new() };
        let mut made = vec![SmallVec::new(); edges.list.len()];
        normaliser.apply(&mut edges.targets, |edge, swap| made[edge].push(swap as u16));
        for (edge, swaps) in edges.list.iter_mut().zip(&made).filter(|(_, swaps)| !swaps.is_empty())
        {
            let (old, first) = (edges.updates[edge.updates.clone()].to_vec(), edges.updates.len());
            for clock in 1..=self.clocks as u16 {
                let former = swaps.iter().rev().fold(clock, |clock, &swap| {
                    self.renamings[usize::from(swap)].sources[usize::from(clock)]
                });
                edges.updates.push(Update { clock, ..Update::of(former, &old) });
            }
            edge.updates = first..edges.updates.len();
        }
        made
    }

    /// Visits the place of each state of a batch.
    pub fn places(
        &self,
        signals: &mut Signals,
        states: &[u64],
        mut visit: impl FnMut(&Place),
    ) -> Result<(), Limit> {
        let stride = self.packing.stride();
        signals.run(states, stride);
        let (mut place, mut cases) = (Place::default(), Cases::new(&self.residue, signals));
        for (lane, state) in states.chunks(stride).enumerate() {
            place.reset(self.horizons.of(state));
            place.is_urgent = signals.at(self.urgent, lane);
            let mut count = 0;
            cases.each(lane, self.invariant, &[], &mut |case| {
                count += 1;
                place.invariant.extend_from_slice(&case.constraints);
            });
            if count > 1 {
                return Err(Limit::BeyondZones("a condition on time is not convex".into()));
            } else if signals.at(self.residue.possible(self.doubts), lane) {
                return Err(Limit::BeyondZones("a test of the state may fail to return".into()));
            }
            place.is_closed = count == 0;
            for &(goal, when) in &self.breaches {
                cases.each(lane, when, &[], &mut |case| {
                    place.breaches.push((goal, case.constraints.clone()))
                });
            }
            for (swap, renaming) in self.renamings.iter().enumerate() {
                if signals.at(renaming.is_idle, lane) && place.is_shuffled_by(&renaming.sources) {
                    place.swaps.push(swap as u16);
                }
            }
            visit(&place);
        }
        if cases.has_overflowed { Err(too_many_cases()) } else { Ok(()) }
    }

    pub fn place(&self, state: &[u64]) -> Result<Place, Limit> {
        let mut found = Place::default();
        self.places(&mut self.of_places.signals(), state, |place| found = place.clone())
            .map(|()| found)
    }
}
