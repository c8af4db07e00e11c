//! States of the same sizes, seen only through the truth of atoms.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Lanes;
use super::tables::{Code, Tables};
use crate::clause::{Atom, Draft, Literal};
use crate::logic::{Structure, Type};

pub type Atoms = [(Atom, Code)];

pub enum States {
    Sliced(Tables),
    /// An integer variable ranges over each state's own `integers`.
    Listed(Vec<Structure>),
}

pub struct Batch {
    /// For each kind of variable.
    pub sizes: Vec<u32>,
    /// Whether it holds states that are only assumed to be reachable.
    pub provisional: bool,
    states: States,
    lanes: Lanes,
    /// For each atom and each tuple: its place in `words`, or 0 until it is needed.
    places: Vec<Vec<u32>>,
    words: Vec<Lanes>,
    pub(super) lookups: u64,
    pub(super) refutations: u32,
}

/// A clause with its variables in the order in which they get values.
pub struct Plan<'a> {
    draft: &'a Draft,
    order: SmallVec<[usize; 8]>,
    /// The literals that can be tested once so many variables have values.
    stages: Vec<SmallVec<[&'a Literal; 4]>>,
}

impl<'a> Plan<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        // A negative literal is true almost everywhere, so it prunes best.
        let literals =
            draft.literals.iter().sorted_by_key(|literal| (literal.sign, literal.args.len()));
        let all = literals.chain(draft.cube.iter().flat_map(|(_, literals)| literals));
        let order: SmallVec<_> = all
            .flat_map(|literal| literal.args.iter().copied())
            .filter(|&var| var < draft.kinds.len())
            .unique()
            .collect();
        let mut stages = vec![SmallVec::new(); order.len() + 1];
        for literal in &draft.literals {
            stages[order
                .iter()
                .rposition(|var| literal.args.contains(var))
                .map_or(0, |last| last + 1)]
            .push(literal);
        }
        Self { draft, order, stages }
    }
}

impl Batch {
    pub fn new(states: States, kinds: usize, provisional: bool) -> Self {
        let (mut sizes, integers, lanes) = match &states {
            States::Sliced(tables) => (tables.sizes.clone(), tables.window.size(), Lanes::ALL),
            States::Listed(list) => (
                list[0].sizes.clone(),
                list[0].integers.len() as u32,
                Lanes::of(list.iter().map(|_| true)),
            ),
        };
        sizes.resize(kinds, integers);
        Self {
            sizes,
            provisional,
            states,
            lanes,
            places: Vec::new(),
            words: vec![Lanes::NONE],
            lookups: 0,
            refutations: 0,
        }
    }

    /// Where the literal holds, with these values for the variables.
    #[inline(always)]
    pub fn holds(&mut self, atoms: &Atoms, literal: &Literal, values: &[u32]) -> Lanes {
        let kinds = &atoms[literal.atom].0.kinds;
        let index = literal
            .args
            .iter()
            .zip(kinds)
            .fold(0, |index, (&var, &kind)| index * self.sizes[kind] + values[var])
            as usize;
        let place = match self.places.get(literal.atom).and_then(|places| places.get(index)) {
            Some(&place) if place != 0 => place,
            _ => self.compute(atoms, literal, values, index),
        };
        self.lookups += 1;
        self.words[place as usize] ^ Lanes::splat(!literal.sign)
    }

    #[cold]
    fn compute(&mut self, atoms: &Atoms, literal: &Literal, values: &[u32], index: usize) -> u32 {
        let ((atom, code), args) =
            (&atoms[literal.atom], literal.args.iter().map(|&var| values[var]));
        self.words.push(match &self.states {
            States::Sliced(tables) => tables.eval(code, &mut args.collect()),
            States::Listed(list) => {
                let mut env = atom.params.iter().map(|var| (var.clone(), 0)).collect_vec();
                self.lookups += 10 * list.len() as u64;
                Lanes::of(list.iter().map(|state| {
                    for ((var, value), arg) in env.iter_mut().zip(args.clone()) {
                        *value = if var.ty == Type::Int {
                            state.integers[arg as usize]
                        } else {
                            arg.into()
                        };
                    }
                    state.eval(&atom.term, &mut env) != 0
                }))
            }
        });
        self.places.resize(self.places.len().max(literal.atom + 1), Vec::new());
        self.places[literal.atom]
            .resize(atom.kinds.iter().map(|&kind| self.sizes[kind] as usize).product(), 0);
        self.places[literal.atom][index] = self.words.len() as u32 - 1;
        self.words.len() as u32 - 1
    }

    /// A lane in which the clause is false. `values` is left with the elements that make it so.
    pub fn refute(&mut self, atoms: &Atoms, plan: &Plan, values: &mut [u32]) -> Option<usize> {
        scan(self, atoms, plan, values)
    }
}

#[allow(unsafe_code, reason = "the macro calls the version that the processor supports")]
#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn scan(batch: &mut Batch, atoms: &Atoms, plan: &Plan, values: &mut [u32]) -> Option<usize> {
    // For each variable that has a value: the lanes in which no literal held before it got one.
    let mut open: SmallVec<[Lanes; 8]> = SmallVec::new();
    loop {
        let depth = open.len();
        let mut lanes = open.last().copied().unwrap_or(batch.lanes);
        for literal in &plan.stages[depth] {
            lanes = lanes & !batch.holds(atoms, literal, values);
            if lanes.is_empty() {
                break;
            }
        }
        if depth < plan.order.len() && !lanes.is_empty() {
            open.push(lanes);
            values[plan.order[depth]] = 0;
            continue;
        }
        if let Some((kind, cube)) = plan.draft.cube.as_ref().filter(|_| !lanes.is_empty()) {
            for witness in 0..batch.sizes[*kind] {
                values[plan.draft.kinds.len()] = witness;
                let mut met = lanes;
                for literal in cube {
                    met = met & batch.holds(atoms, literal, values);
                }
                lanes = lanes ^ met;
            }
        }
        if !lanes.is_empty() {
            return lanes.iter().next();
        }
        loop {
            let var = plan.order[open.len().checked_sub(1)?];
            values[var] += 1;
            if values[var] < batch.sizes[plan.draft.kinds[var]] {
                break;
            }
            values[var] = 0;
            open.pop();
        }
    }
}
