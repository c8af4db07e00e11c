//! The facts by which IC3 tells states apart. Each is an atom over elements, so it serves at every size.

use std::collections::HashSet;

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Rational, Ty};
use rustc_hash::FxHashMap;

use crate::clause::{Atom, AtomKind, Draft, Former, Formula, Lemma, Literal, Vocabulary};
use crate::logic::{Linear, Op, Symbol, Term, Tuple, Type};
use crate::lower::{Grounding, System};

/// Clocks are compared in pairs from the start if the state has no more kinds of them.
const MAX_PAIRED_CLOCKS: usize = 4;

pub struct Predicates<'a> {
    system: &'a System,
    pub atoms: Vec<Atom>,
    /// The atoms from here on compare numbers, and take distinct elements.
    first_numeric: usize,
    known: HashSet<(Formula, Vec<usize>)>,
    numbers: Vec<Former>,
    /// Each function over integers, with parameters that are named by their positions.
    functions: FxHashMap<Symbol, Formula>,
}

/// An atom at some elements.
pub type Instance = (usize, Tuple);

impl<'a> Predicates<'a> {
    pub fn new(system: &'a System) -> Self {
        let Vocabulary { atoms, formers } = Vocabulary::new(system);
        let is_finite = |kind: &usize| *kind < system.signature.carriers.len();
        let (atoms, relations): (Vec<_>, Vec<_>) =
            atoms.into_iter().partition(|atom| atom.kinds.iter().all(is_finite));
        let (mut numbers, mut functions) = (Vec::new(), FxHashMap::default());
        for relation in relations {
            let params = (0..relation.kinds.len())
                .map(|position| Formula::Var(position.to_string()))
                .collect_vec();
            functions.extend(
                relation.term.symbols().last().map(|symbol| (symbol, relation.formula(&params))),
            );
        }
        for former in formers.into_iter().filter(|former| !is_finite(&former.kind)) {
            match former.probe(system).1.op.clone() {
                Op::Apply(symbol) if symbol.params.contains(&Type::Int) => {
                    drop(functions.insert(symbol, former.formula()))
                }
                _ => numbers.push(former),
            }
        }
        Self {
            system,
            first_numeric: atoms.len(),
            atoms,
            known: HashSet::new(),
            numbers,
            functions,
        }
    }

    /// The atoms from this one on, at all elements.
    pub fn instances(&self, grounding: &Grounding, first: usize) -> Vec<(Instance, Term)> {
        let mut instances = Vec::new();
        for (index, atom) in self.atoms.iter().enumerate().skip(first) {
            for at in grounding.tuples(&atom.params.iter().map(|param| param.ty).collect_vec()) {
                let term = grounding.at(&atom.term, &atom.params, &at);
                let is_wanted =
                    index < self.first_numeric || atom.kinds.iter().zip(&at).all_unique();
                instances.extend(
                    (is_wanted && !matches!(term.op, Op::Bool(_))).then_some(((index, at), term)),
                );
            }
        }
        instances
    }

    pub fn is_numeric(&self, atom: usize) -> bool {
        atom >= self.first_numeric
    }

    /// Which of two clocks is ahead, allowing for their drift. These are the differences that resets make.
    pub fn pair_clocks(&mut self, grounding: &Grounding) {
        let is_clock = |former: &&Former| self.system.kinds[former.kind] == Ty::Clock;
        if self.numbers.iter().filter(is_clock).count() > MAX_PAIRED_CLOCKS {
            return;
        }
        let clocks = self
            .readings(grounding)
            .into_iter()
            .filter(|(_, (former, _))| is_clock(&&self.numbers[*former]));
        let clocks = clocks
            .sorted_by_key(|(_, reading)| reading.clone())
            .map(|(clock, _)| clock)
            .collect_vec();
        for pair in clocks.iter().permutations(2) {
            self.learn(grounding, &pair[0].below(pair[1]));
        }
    }

    /// The part of the state that each constant is, and its elements.
    fn readings(&self, grounding: &Grounding) -> FxHashMap<Term, (usize, Tuple)> {
        let mut readings = FxHashMap::default();
        for (index, former) in self.numbers.iter().enumerate() {
            let (params, value, _) = former.probe(self.system);
            for at in grounding.tuples(&params.iter().map(|param| param.ty).collect_vec()) {
                readings.insert(grounding.at(&value, &params, &at), (index, at));
            }
        }
        readings
    }

    /// Takes up the comparisons in the formula that speak of the state alone.
    pub fn learn(&mut self, grounding: &Grounding, formula: &Term) {
        let readings = self.readings(grounding);
        for part in formula.subterms().into_iter().filter(|part| part.free.is_empty()) {
            let pairs = match (&part.op, &part.args[..]) {
                (Op::Lt, [a, b]) | (Op::Le, [b, a]) => vec![a.below(b)],
                (Op::Eq, [a, b]) => vec![a.below(b), b.below(a)],
                (Op::Apply(_), [_, ..]) if part.ty == Type::Bool => vec![part.clone()],
                _ => continue,
            };
            for atom in pairs.iter().filter_map(|fact| self.atom(fact, &readings)).collect_vec() {
                if self.known.insert(atom.key()) {
                    self.atoms.push(atom);
                }
            }
        }
    }

    fn atom(&self, fact: &Term, readings: &FxHashMap<Term, (usize, Tuple)>) -> Option<Atom> {
        let constants = fact
            .subterms()
            .into_iter()
            .filter(|part| matches!(part.op, Op::Apply(_)) && part.args.is_empty());
        let mut parts: Vec<_> = constants
            .map(|constant| Some((readings.get(&constant)?, constant)))
            .collect::<Option<_>>()?;
        parts.sort_by_key(|(reading, _)| *reading);
        let formers = parts.iter().map(|((former, _), _)| &self.numbers[*former]).collect_vec();
        let atom = Atom::try_relating(self.system, &formers, |values| {
            let values = parts.iter().map(|(_, constant)| constant).zip(values).collect_vec();
            Translation { values, functions: &self.functions }.fact(fact)
        })?;
        let elements =
            atom.kinds.iter().zip(parts.iter().flat_map(|((_, at), _)| at)).collect_vec();
        let distinct = elements.iter().unique().collect_vec();
        let positions =
            elements.iter().filter_map(|element| distinct.iter().position(|own| *own == element));
        atom.merged(self.system, &positions.collect_vec())
    }

    /// That no distinct elements, in this order, make all these literals true.
    pub fn denial(&self, sizes: &[u32], cube: &[(&Instance, bool)]) -> Lemma {
        let carriers = &self.system.signature.carriers;
        let elements_of = |(atom, at): &Instance| {
            self.atoms[*atom].kinds.iter().copied().zip(at.clone()).collect_vec()
        };
        let used = cube.iter().flat_map(|(instance, _)| elements_of(instance)).collect_vec();
        // Where the size is fixed, it may matter which place in the order an element has.
        let placed = used.iter().map(|(kind, _)| *kind).filter(|&kind| {
            carriers[kind].order.is_some() && carriers[kind].fixed_size() == Some(sizes[kind])
        });
        let placed = placed
            .flat_map(|kind| (0..sizes[kind].into()).map(move |element| (kind, element)))
            .collect_vec();
        let elements = [used, placed].concat().into_iter().sorted().dedup().collect_vec();
        let literal = |atom, at: &[(usize, i128)], sign| Literal {
            atom,
            args: at.iter().filter_map(|element| elements.binary_search(element).ok()).collect(),
            sign,
        };
        let mut literals = cube
            .iter()
            .map(|(instance, sign)| literal(instance.0, &elements_of(instance), !sign))
            .collect_vec();
        for (position, &a) in elements.iter().enumerate() {
            let is_ordered = carriers[a.0].order.is_some();
            let wanted = if is_ordered { AtomKind::Order } else { AtomKind::Equality };
            let relation = self
                .atoms
                .iter()
                .position(|atom| atom.kind == wanted && atom.kinds[0] == a.0)
                .expect("each carrier has it");
            let later = elements[position + 1..]
                .iter()
                .filter(|b| b.0 == a.0)
                .take(if is_ordered { 1 } else { usize::MAX });
            literals.extend(later.map(|&b| literal(relation, &[a, b], !is_ordered)));
        }
        let kinds = elements.iter().map(|(kind, _)| *kind).collect();
        Draft { kinds, literals, cube: None }.lemma(self.system, |atom| &self.atoms[atom])
    }
}

/// From a solver's terms to the user's names.
struct Translation<'a> {
    /// In the order in which summands are written.
    values: Vec<(&'a Term, &'a Formula)>,
    functions: &'a FxHashMap<Symbol, Formula>,
}

impl Translation<'_> {
    /// A formula that is equivalent to the fact, or to its negation.
    fn fact(&self, fact: &Term) -> Option<Formula> {
        if fact.op != Op::Lt {
            return self.term(fact);
        }
        let mut gap = Linear::gap(fact)?;
        gap.summands
            .sort_by_cached_key(|term, _| self.values.iter().position(|(own, _)| *own == term));
        let mut gap = gap.whole()?;
        if *gap.summands.first()?.1 < Rational::ZERO
            && gap.summands.keys().all(|term| term.ty == Type::Int)
        {
            gap = gap.scaled((-1).into())?;
            gap.constant = Arith::Sub.apply_exactly(gap.constant, 1.into())?;
        }
        let mut sides = [Vec::new(), Vec::new()];
        for (term, coefficient) in &gap.summands {
            let (value, factor) = (self.term(term)?, coefficient.to_integer().abs());
            let multiple = if factor == 1 {
                value
            } else {
                Formula::Mul(value.into(), Formula::Int(factor).into())
            };
            sides[usize::from(*coefficient < Rational::ZERO)].push(multiple);
        }
        let constant = gap.constant.to_integer();
        let is_left = sides[0].is_empty() || (constant > 0 && !sides[1].is_empty());
        sides[usize::from(!is_left)].push(Formula::Int(if is_left { constant } else { -constant }));
        let [left, right] = sides.map(|side| side.into_iter().reduce(Formula::plus));
        Some(left?.below(right?))
    }

    fn term(&self, term: &Term) -> Option<Formula> {
        if let Some((_, value)) = self.values.iter().find(|(own, _)| *own == term) {
            return Some((*value).clone());
        }
        let mut args: Vec<_> = term.args.iter().map(|arg| self.term(arg)).collect::<Option<_>>()?;
        let op = match &term.op {
            Op::Int(_) | Op::Real(_) => {
                return term
                    .as_rational()
                    .filter(Rational::is_integer)
                    .map(|n| Formula::Int(n.to_integer()));
            }
            Op::ToReal => return args.pop(),
            Op::Apply(function) => {
                let mut entry = self.functions.get(function)?.clone();
                entry.substitute(&args);
                return Some(entry);
            }
            Op::Arith(op) => op,
            _ => return None,
        };
        let [a, b] = <[Formula; 2]>::try_from(args).ok()?.map(Box::new);
        Some(match op {
            Arith::Add => Formula::Add(a, b),
            Arith::Sub => Formula::Add(a, Formula::Mul(b, Formula::Int(-1).into()).into()),
            Arith::Mul => Formula::Mul(a, b),
            Arith::Div => Formula::Div(a, b),
            Arith::Rem => Formula::Rem(a, b),
        })
    }
}
