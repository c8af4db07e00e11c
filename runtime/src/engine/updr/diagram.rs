//! Diagrams: everything that the vocabulary can say of a finite state.

use std::cmp::Reverse;

use itertools::Itertools;
use quorate_dsl::ir::Ty;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::clause::{self, Atom, AtomKind, Draft, Former, Formula, Vocabulary};
use crate::logic::{Structure, Symbol, Term, Type, Var};
use crate::lower::System;
use crate::samples::Samples;

/// Sums of integers are tried only among this many.
const MAX_SUMMANDS: usize = 6;

/// A carrier, and a position in it.
pub type Element = (usize, u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Literal {
    pub atom: usize,
    pub args: SmallVec<[Element; 4]>,
    pub sign: bool,
}

/// A comparison of measures `a`, `b` and `c`, which may have a constant `k`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Linear {
    /// `a < k`
    Below(i64),
    /// `a + k < b`
    Gap(i64),
    /// `a == b`
    Equal,
    /// `a + b == k`
    Total(i64),
    /// `a + b == c`
    Sum,
}

pub struct Diagrams<'a> {
    system: &'a System,
    next: FxHashMap<Symbol, Symbol>,
    /// Each with its number among the samples' atoms.
    atoms: Vec<(Atom, usize)>,
    /// The atoms from here on compare integers, and are made as they are needed.
    first_linear: usize,
    linear: FxHashMap<(Linear, Vec<usize>), usize>,
    /// The parts of the state that are integers.
    measures: Vec<Former>,
    probes: Vec<(Vec<Var>, Term, Term)>,
    constants: Vec<i64>,
    variables: FxHashMap<Element, Var>,
    terms: FxHashMap<Literal, (Term, Term)>,
}

/// A measure at some elements, with its value there.
type Reading = (usize, Vec<Element>, i64);

fn assignments(
    state: &Structure,
    params: &[Var],
) -> impl Iterator<Item = (Vec<Element>, Vec<(Var, i128)>)> {
    let element = |(var, value): &(Var, i128)| match var.ty {
        Type::Carrier(carrier) => (carrier, *value as u32),
        _ => unreachable!("an atom's parameters are elements"),
    };
    state.tuples(&params.iter().map(|var| var.ty).collect_vec()).into_iter().map(move |tuple| {
        let env = params.iter().cloned().zip(tuple).collect_vec();
        (env.iter().map(element).collect(), env)
    })
}

impl<'a> Diagrams<'a> {
    pub fn new(system: &'a System, next: FxHashMap<Symbol, Symbol>, samples: &mut Samples) -> Self {
        let Vocabulary { mut atoms, formers: mut measures } = Vocabulary::new(system);
        let is_integer = |kind: &usize| matches!(system.kinds[*kind], Ty::Int(_));
        atoms.retain(|atom| !atom.kinds.iter().any(is_integer));
        let is_at_elements = |former: &Former| {
            former.probe(system).0.iter().all(|var| matches!(var.ty, Type::Carrier(_)))
        };
        measures.retain(|former| is_integer(&former.kind) && is_at_elements(former));
        Self {
            system,
            next,
            first_linear: atoms.len(),
            atoms: atoms.into_iter().map(|atom| (atom.clone(), samples.intern(atom))).collect(),
            linear: FxHashMap::default(),
            probes: measures.iter().map(|measure| measure.probe(system)).collect(),
            measures,
            constants: system
                .model
                .integers()
                .into_iter()
                .filter_map(|n| i32::try_from(n).ok())
                .map(i64::from)
                .collect(),
            variables: FxHashMap::default(),
            terms: FxHashMap::default(),
        }
    }

    /// The diagram, with the literals about integers last and from the strongest to the weakest.
    pub fn of(&mut self, state: &Structure, linear: bool, samples: &mut Samples) -> Vec<Literal> {
        let mut literals = Vec::new();
        for (index, (atom, _)) in self.atoms[..self.first_linear].iter().enumerate() {
            for (args, mut env) in assignments(state, &atom.params) {
                let sign = state.eval(&atom.term, &mut env) != 0;
                let is_informative = match atom.kind {
                    AtomKind::Relation | AtomKind::Ring => true,
                    AtomKind::Value | AtomKind::Payload => sign,
                    AtomKind::Equality => args[0] < args[1],
                    AtomKind::Order => args[0] != args[1],
                };
                literals.extend(is_informative.then(|| Literal {
                    atom: index,
                    args: args.into(),
                    sign,
                }));
            }
        }
        let mut readings: Vec<Reading> = Vec::new();
        for (measure, (params, value, exists)) in self.probes.iter().enumerate() {
            for (args, mut env) in assignments(state, params) {
                let value = i64::try_from(state.eval(value, &mut env))
                    .ok()
                    .filter(|n| n.checked_mul(4).is_some());
                readings.extend(
                    value
                        .filter(|_| state.eval(exists, &mut env) != 0)
                        .map(|value| (measure, args, value)),
                );
            }
        }
        for (relation, about, sign) in self.comparisons(&readings, linear) {
            let atom = self.linear_atom(
                relation,
                about.iter().map(|reading| reading.0).collect(),
                samples,
            );
            literals.push(Literal {
                atom,
                args: about.iter().flat_map(|reading| reading.1.clone()).collect(),
                sign,
            });
        }
        literals.into_iter().unique().collect()
    }

    /// True comparisons of the readings. Their exact values come first, to be dropped first.
    fn comparisons<'r>(
        &self,
        readings: &'r [Reading],
        linear: bool,
    ) -> Vec<(Linear, Vec<&'r Reading>, bool)> {
        let mut facts = Vec::new();
        for a in readings {
            facts.extend([
                (Linear::Below(a.2 + 1), vec![a], true),
                (Linear::Below(a.2), vec![a], false),
            ]);
        }
        if !linear {
            return facts;
        }
        let pairs = || readings.iter().array_combinations().flat_map(|[a, b]| [(a, b), (b, a)]);
        let limits = self.constants.iter().flat_map(|&k| [k, k + 1]).unique().collect_vec();
        for (a, &k) in
            readings.iter().cartesian_product(&limits).sorted_by_key(|(a, k)| (a.2 - **k).abs())
        {
            facts.push((Linear::Below(k), vec![a], a.2 < k));
        }
        let gaps = self
            .constants
            .iter()
            .copied()
            .chain([1])
            .filter(|&k| k >= 0)
            .sorted_by_key(|&k| Reverse(k))
            .dedup();
        for (k, (a, b)) in gaps.cartesian_product(pairs().collect_vec()) {
            if k == 0 || a.2 + k < b.2 {
                facts.push((Linear::Gap(k), vec![a, b], a.2 + k < b.2));
            }
        }
        for [a, b] in readings.iter().array_combinations() {
            facts.extend((a.2 != b.2).then(|| (Linear::Equal, vec![a, b], false)));
            if readings.len() <= MAX_SUMMANDS {
                let totals = self.constants.iter().filter(|&&k| k != a.2 + b.2);
                facts.extend(totals.map(|&k| (Linear::Total(k), vec![a, b], false)));
                let others = readings.iter().filter(|c| *c != a && *c != b && c.2 != a.2 + b.2);
                facts.extend(others.map(|c| (Linear::Sum, vec![a, b, c], false)));
            }
        }
        facts
    }

    fn linear_atom(
        &mut self,
        relation: Linear,
        measures: Vec<usize>,
        samples: &mut Samples,
    ) -> usize {
        *self.linear.entry((relation, measures)).or_insert_with_key(|(_, measures)| {
            let measures = measures.iter().map(|&index| &self.measures[index]).collect_vec();
            let atom = Atom::relating(self.system, &measures, |values| {
                let value = |position: usize| values[position].clone();
                match relation {
                    Linear::Below(k) => value(0).below(Formula::Int(k)),
                    Linear::Gap(k) => value(0).plus(Formula::Int(k)).below(value(1)),
                    Linear::Equal => value(0).equals(value(1)),
                    Linear::Total(k) => value(0).plus(value(1)).equals(Formula::Int(k)),
                    Linear::Sum => value(0).plus(value(1)).equals(value(2)),
                }
            });
            self.atoms.push((atom.clone(), samples.intern(atom)));
            self.atoms.len() - 1
        })
    }

    /// The literal about the state and about the next one, with a free variable for each element.
    pub fn terms(&mut self, literal: &Literal) -> (Term, Term) {
        let build = || {
            let atom = &self.atoms[literal.atom].0;
            let mut variable = |element: &Element| {
                self.variables
                    .entry(*element)
                    .or_insert_with(|| Var::new("", Type::Carrier(element.0), None))
                    .term()
            };
            let values = atom
                .params
                .iter()
                .cloned()
                .zip(literal.args.iter().map(&mut variable))
                .collect_vec();
            let term = atom.term.substitute(&values).with_sign(literal.sign);
            (term.clone(), term.rename(&self.next))
        };
        self.terms.entry(literal.clone()).or_insert_with(build).clone()
    }

    /// What to try to drop from a cube, in order: all that says what a relation lacks, whole
    /// relations, whole elements, and then single literals, those outside the core first.
    pub fn groups(&self, cube: &[Literal], core: &[Literal]) -> Vec<Vec<Literal>> {
        let select = |test: &dyn Fn(&Literal) -> bool| {
            cube.iter().filter(|literal| test(literal)).cloned().collect_vec()
        };
        let in_core = |element: &Element| core.iter().any(|literal| literal.args.contains(element));
        let elements =
            cube.iter().flat_map(|literal| literal.args.clone()).unique().sorted_by_key(in_core);
        // A core is apt to keep exact values, where a weaker relation would give a better clause.
        let is_linear = |literal: &Literal| literal.atom >= self.first_linear;
        let is_absence = |literal: &Literal| {
            !is_linear(literal)
                && !literal.sign
                && self.atoms[literal.atom].0.kind == AtomKind::Relation
        };
        let whole_elements =
            elements.map(|element| select(&|literal| literal.args.contains(&element)));
        let whole_atoms =
            (0..self.first_linear).map(|atom| select(&|literal| literal.atom == atom));
        let singles = cube.iter().sorted_by_key(|l| {
            (is_linear(l), !is_linear(l) && core.contains(l), !is_linear(l) && l.sign)
        });
        [select(&is_absence)]
            .into_iter()
            .chain(whole_atoms)
            .chain(whole_elements)
            .chain(singles.map(|l| vec![l.clone()]))
            .collect()
    }

    /// The clause that no elements satisfy the cube.
    pub fn denial(&self, cube: &[Literal]) -> Draft {
        let elements = cube.iter().flat_map(|literal| literal.args.clone()).unique().collect_vec();
        let deny = |literal: &Literal| clause::Literal {
            atom: self.atoms[literal.atom].1,
            args: literal
                .args
                .iter()
                .filter_map(|arg| elements.iter().position(|element| element == arg))
                .collect(),
            sign: !literal.sign,
        };
        Draft {
            kinds: elements.iter().map(|element| element.0).collect(),
            literals: cube.iter().map(deny).collect(),
            cube: None,
        }
    }
}
