//! Reachable states, which refute a candidate lemma without a solver.

mod batch;
mod lanes;
mod tables;
mod update;
mod walk;

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use quorate_dsl::ir::{Instance, Value};
use rustc_hash::FxHashMap;

pub use batch::Batch;
pub use lanes::{Lanes, ones};

use self::batch::{Plan, States};
use self::tables::Code;
use self::walk::Walker;
use crate::budget::Budget;
use crate::clause::{Atom, Draft, Formula, Lemma, Literal};
use crate::engine::Walks;
use crate::logic::{Structure, Symbol, Type};
use crate::lower::{Goal, System};
use crate::trace::Trace;

/// The first walks are small, so that a bug shows on a small instance.
const SMALL_WALKS: usize = 16;
/// The size of a sort that only indexes constant maps, so that the entry that is wanted is there.
const INDEX_SIZE: u32 = 8;
const EVALUATOR_WALKS: usize = 16;
/// The most different integers in the sets of a state that is kept.
const MAX_INTEGERS: usize = 4;
/// Listed states are evaluated one by one, so their batches are kept small.
const LISTED_PER_BATCH: usize = 64;

pub struct Samples<'a> {
    system: &'a System,
    goals: &'a [Goal],
    budget: &'a Budget<'a>,
    walker: Walker<'a>,
    /// The evaluator walks too then, as no window holds them all.
    has_integers: bool,
    lengths: Vec<Symbol>,
    rng: Rng,
    walks: usize,
    atoms: Vec<(Atom, Code)>,
    numbers: FxHashMap<(Formula, Vec<usize>), usize>,
    batches: Vec<Batch>,
    tests: usize,
}

/// A state and elements of it at which a clause is false.
pub struct Refutation {
    batch: usize,
    lane: usize,
    pub values: Vec<u32>,
    pub provisional: bool,
}

impl<'a> Samples<'a> {
    pub fn new(system: &'a System, goals: &'a [Goal], budget: &'a Budget) -> Self {
        Self {
            system,
            goals,
            budget,
            walker: Walker::new(system, goals),
            has_integers: system.has_numbers(),
            lengths: system.state.lengths(),
            rng: Rng::with_seed(2),
            walks: 0,
            atoms: Vec::new(),
            numbers: FxHashMap::default(),
            batches: Vec::new(),
            tests: 0,
        }
    }

    pub fn intern(&mut self, atom: Atom) -> usize {
        *self.numbers.entry(atom.key()).or_insert_with(|| {
            let code = Code::new(&atom.term, &self.walker.symbols, &atom.params);
            self.atoms.push((atom, code));
            self.atoms.len() - 1
        })
    }

    pub fn atom(&self, number: usize) -> &Atom {
        &self.atoms[number].0
    }

    pub fn lemma(&self, draft: &Draft) -> Lemma {
        draft.lemma(self.system, |number| self.atom(number))
    }

    pub fn walks(&self) -> usize {
        self.walks
    }

    /// Takes more walks, at sizes up to one above the bounds. The error is a run that breaks a goal.
    pub fn extend(&mut self, walks: usize, bounds: &[u32]) -> Result<(), (usize, Trace)> {
        if self.has_integers {
            let walks =
                Walks::sample(self.system, self.rng.u64(..), walks.min(EVALUATOR_WALKS), None);
            self.list(walks.states.iter(), false);
            self.first_breach(&walks).map_or(Ok(()), Err)?;
        }
        let walker = &mut self.walker;
        let indices = self.system.index_carriers();
        for _ in 0..walks {
            self.walks += 1;
            let size =
                |(index, carrier): (usize, &crate::logic::Carrier)| match carrier.fixed_size() {
                    Some(fixed) => fixed,
                    None if indices.contains(&index) => INDEX_SIZE,
                    None if self.walks <= SMALL_WALKS => self.rng.u32(1..=3),
                    None => {
                        self.rng.u32(1..=bounds[index] + 1).max(self.rng.u32(1..=bounds[index] + 1))
                    }
                };
            let sizes = self.system.signature.carriers.iter().enumerate().map(size).collect();
            let (Some(start), seed) = (walker.start(sizes, &mut self.rng), self.rng.u64(..)) else {
                continue;
            };
            let walk = walker.walk(start.clone(), seed, None);
            self.budget.charge(walk.steps as u64 * 200);
            if let Some((goal, lane)) = walk.breach {
                let (trace, name) = (walker.trace(start, seed, lane), self.goals[goal].name);
                // What a window shows may not be so.
                if !self.has_integers
                    || self.system.goals.iter().all(|own| own.name != name)
                    || trace.breaks(&self.system.model, name)
                {
                    return Err((goal, trace));
                }
                continue;
            }
            let kinds = self.system.kinds.len();
            self.batches.extend(
                walk.snapshots
                    .into_iter()
                    .map(|tables| Batch::new(States::Sliced(tables), kinds, false)),
            );
        }
        Ok(())
    }

    /// Adds a state and a walk from it, and says whether that broke no goal.
    pub fn admit(&mut self, state: &Structure, provisional: bool) -> bool {
        let (system, seed) = (self.system, self.rng.u64(..));
        let mut itself = self.single(state);
        itself.provisional = provisional;
        self.batches.push(itself);
        let walker = &self.walker;
        if !walker.fits(state) {
            let start =
                (system.signature.instance(state), system.state.read(&system.signature, state));
            let walks = Walks::sample(system, seed, 4, Some(&start));
            self.list(walks.states.iter(), provisional);
            return self.first_breach(&walks).is_none();
        }
        let walk = walker.walk(walker.spread(state), seed, None);
        self.budget.charge(walk.steps as u64 * 200);
        let kinds = system.kinds.len();
        self.batches.extend(
            walk.snapshots
                .into_iter()
                .map(|tables| Batch::new(States::Sliced(tables), kinds, provisional)),
        );
        walk.breach.is_none()
    }

    pub fn forget_provisional(&mut self) {
        self.batches.retain(|batch| !batch.provisional);
    }

    /// A batch of one state, which is not among the samples.
    pub fn single(&self, state: &Structure) -> Batch {
        let states = match self.has_integers {
            false => States::Sliced(self.walker.spread(state)),
            true => States::Listed(vec![self.with_own_integers(state.clone())]),
        };
        Batch::new(states, self.system.kinds.len(), false)
    }

    fn first_breach(&self, walks: &Walks) -> Option<(usize, Trace)> {
        self.goals
            .iter()
            .enumerate()
            .find_map(|(index, goal)| Some((index, walks.violations.get(goal.name)?.clone())))
    }

    /// An integer variable matters only at the integers that are in some set, or index a sequence.
    fn with_own_integers(&self, mut state: Structure) -> Structure {
        let keyed = self.system.state.symbols().filter(|symbol| symbol.params.contains(&Type::Int));
        let entries = keyed.flat_map(|symbol| {
            state.entries(symbol).into_iter().flat_map(|(args, _)| symbol.params.iter().zip(args))
        });
        let mut integers: BTreeSet<_> =
            entries.filter(|(ty, _)| **ty == Type::Int).map(|(_, value)| value).collect();
        let lengths = self.lengths.iter().flat_map(|symbol| state.entries(symbol));
        integers.extend(lengths.flat_map(|(_, length)| 0..length.min(MAX_INTEGERS as i128 + 1)));
        state.integers = if integers.is_empty() { vec![0] } else { integers.into_iter().collect() };
        state
    }

    fn list<'s>(&mut self, states: impl Iterator<Item = &'s (Instance, Value)>, provisional: bool) {
        let states = states.map(|(instance, state)| {
            self.with_own_integers(self.system.structure(instance, std::slice::from_ref(state)))
        });
        let states = states.filter(|state| state.integers.len() <= MAX_INTEGERS);
        let groups = states.into_group_map_by(|state| (state.sizes.clone(), state.integers.len()));
        for (_, group) in groups.into_iter().sorted_by_key(|(key, _)| key.clone()) {
            self.budget.charge(group.len() as u64 * 4000);
            for chunk in &group.into_iter().chunks(LISTED_PER_BATCH) {
                self.batches.push(Batch::new(
                    States::Listed(chunk.collect()),
                    self.system.kinds.len(),
                    provisional,
                ));
            }
        }
    }

    pub fn refute(&mut self, draft: &Draft) -> Option<Refutation> {
        // The batches that refute most for their cost go first.
        self.tests += 1;
        if self.tests % 32 == 1 {
            let worth = |batch: &Batch| {
                (f64::from(batch.refutations) + 0.5)
                    / (batch.lookups as f64
                        + 50.0 * batch.sizes.iter().map(|&n| f64::from(n)).product::<f64>())
            };
            self.batches.sort_by_cached_key(|batch| std::cmp::Reverse(worth(batch).to_bits()));
        }
        let (plan, mut values) = (Plan::new(draft), vec![0; draft.kinds.len() + 1]);
        let mut work = 0;
        let found = self.batches.iter_mut().enumerate().find_map(|(index, batch)| {
            let before = batch.lookups;
            let lane = batch.refute(&self.atoms, &plan, &mut values);
            work += batch.lookups - before;
            batch.refutations += u32::from(lane.is_some());
            Some((index, lane?, batch.provisional))
        });
        self.budget.charge(2 * work);
        found.map(|(batch, lane, provisional)| Refutation { batch, lane, values, provisional })
    }

    /// Reads the state of a refutation: the sizes, and the truth of a literal at any elements.
    pub fn reader(
        &mut self,
        refutation: &Refutation,
    ) -> (Vec<u32>, impl FnMut(&Literal, &[u32]) -> bool + use<'_>) {
        let (batch, atoms, lane) =
            (&mut self.batches[refutation.batch], &self.atoms, refutation.lane);
        (batch.sizes.clone(), move |literal, values| batch.holds(atoms, literal, values).get(lane))
    }

    pub fn excludes(&self, draft: &Draft, single: &mut Batch) -> bool {
        single.refute(&self.atoms, &Plan::new(draft), &mut vec![0; draft.kinds.len() + 1]).is_some()
    }

    pub fn holds(&self, single: &mut Batch, literal: &Literal, values: &[u32]) -> bool {
        single.holds(&self.atoms, literal, values).get(0)
    }
}
