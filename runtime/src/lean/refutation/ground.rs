//! The loop that solves the ground facts, and adds whatever their model turns out to violate.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier};
use rustc_hash::{FxHashMap, FxHashSet};

use super::congruence::Closure;
use super::instances::{Interpretation, Repair, indices};
use super::render::Refutation;
use super::tree::Fm;
use super::{Fact, Hypothesis, Reason, Witness};
use crate::logic::{Op, Signature, Symbol, Term, Type};
use crate::lower::Definition;
use crate::solver::{Answer, Limits, Lit, Sat, Session, Z3};

const MAX_ROUNDS: usize = 3000;
const MAX_FACTS: usize = 20_000;
const MAX_TERMS: usize = 600;
const CONFLICTS: u64 = 200_000;

pub struct Ground<'a> {
    signature: &'a Arc<Signature>,
    effort: u32,
    sat: Sat,
    /// By formula: the reason, the propositional form, and a literal that switches the fact on.
    facts: IndexMap<Term, (Reason, Fm, Lit)>,
    atoms: IndexSet<Term>,
    literals: Vec<Lit>,
    /// Oldest first.
    terms: IndexSet<Term>,
    /// How many instantiations it took to reach each term and each atom.
    generations: FxHashMap<Term, usize>,
    witnesses: Vec<Witness>,
    /// Terms for the types that had none.
    spares: Vec<Term>,
    /// By their formulas. Each is instantiated only where its symbol is applied.
    definitions: IndexMap<Term, Definition>,
}

fn implication(premises: impl DoubleEndedIterator<Item = Term>, conclusion: Term) -> Term {
    premises.rev().fold(conclusion, |rest, premise| Term::raw(Op::Implies, vec![premise, rest]))
}

fn denial(atom: &Term) -> Term {
    Term::raw(Op::Not, vec![atom.clone()])
}

impl<'a> Ground<'a> {
    pub fn new(signature: &'a Arc<Signature>, facts: Vec<Hypothesis>, effort: u32) -> Self {
        let mut ground = Self {
            signature,
            effort,
            sat: Sat::new(CONFLICTS),
            facts: IndexMap::new(),
            atoms: IndexSet::new(),
            literals: Vec::new(),
            terms: IndexSet::new(),
            generations: FxHashMap::default(),
            witnesses: Vec::new(),
            spares: Vec::new(),
            definitions: IndexMap::new(),
        };
        for Hypothesis(fact, definition) in facts {
            ground.definitions.extend(
                definition
                    .filter(|own| own.is_whole(&fact.formula))
                    .map(|own| (fact.formula.clone(), own)),
            );
            ground.add(fact, 0);
        }
        ground
    }

    /// `scale` lowers the limits on rounds and terms.
    pub fn refute(mut self, scale: usize) -> Option<Refutation> {
        let mut arithmetic = None;
        for _ in 0..scale.saturating_mul(2).min(MAX_ROUNDS) {
            let switches = self.facts.values().map(|(.., switch)| *switch).collect_vec();
            if let Answer::Unsat(core) = self.sat.solve(&switches).ok()? {
                let needed = self.minimise(core, &switches);
                let facts = self
                    .facts
                    .into_iter()
                    .map(|(formula, (reason, ..))| Fact { formula, reason })
                    .collect();
                return Some(Refutation {
                    signature: self.signature.clone(),
                    facts,
                    needed,
                    witnesses: self.witnesses,
                });
            }
            if !self.refine(&mut arithmetic, scale.min(MAX_TERMS))? || self.facts.len() > MAX_FACTS
            {
                return None;
            }
        }
        None
    }

    fn minimise(&mut self, mut core: Vec<usize>, switches: &[Lit]) -> Vec<usize> {
        for fact in core.clone().into_iter().rev() {
            let rest = core.iter().copied().filter(|&other| other != fact).collect_vec();
            if rest.len() < core.len()
                && let Ok(Answer::Unsat(smaller)) =
                    self.sat.solve(&rest.iter().map(|&i| switches[i]).collect_vec())
            {
                core = smaller.into_iter().map(|position| rest[position]).collect();
            }
        }
        core
    }

    /// Says whether the fact is new.
    fn add(&mut self, Fact { formula, reason }: Fact, generation: usize) -> bool {
        if self.facts.contains_key(&formula) {
            return false;
        }
        let form = Fm::new(&formula, &mut self.atoms);
        let new = self.atoms.iter().skip(self.literals.len()).cloned().collect_vec();
        self.literals.extend(new.iter().map(|_| self.sat.fresh()));
        let (holds, switch) = (self.encode(&form), self.sat.fresh());
        self.sat.clause([!switch, holds]);
        self.facts.insert(formula, (reason, form, switch));
        for atom in new {
            self.generations.insert(atom.clone(), generation);
            for term in atom
                .subterms()
                .into_iter()
                .filter(|term| term.ty != Type::Bool && term.free.is_empty())
            {
                self.register(term, generation);
            }
        }
        true
    }

    fn register(&mut self, term: Term, generation: usize) {
        if !self.terms.insert(term.clone()) {
            return;
        }
        self.generations.insert(term.clone(), generation);
        let Type::Tag { variants, .. } = term.ty else { return };
        let is = |variant| {
            Term::raw(Op::Eq, vec![term.clone(), Term::raw(Op::Tag(term.ty, variant), vec![])])
        };
        let facts = match term.op {
            Op::Tag(_, own) => (0..own)
                .map(|other| Fact { formula: denial(&is(other)), reason: Reason::Decidable })
                .collect(),
            _ => vec![Fact {
                formula: Term::raw(Op::Or, (0..variants).map(is).collect()),
                reason: Reason::Cases(term.clone()),
            }],
        };
        for fact in facts {
            self.add(fact, 0);
        }
    }

    fn encode(&mut self, form: &Fm) -> Lit {
        match form {
            Fm::Const(truth) => self.sat.constant(*truth),
            Fm::Atom(atom) => self.literals[*atom],
            Fm::Not(inner) => !self.encode(inner),
            Fm::Binary(op, a, b) => match (op, self.encode(a), self.encode(b)) {
                (Op::And, a, b) => self.sat.all([a, b]),
                (Op::Or, a, b) => self.sat.any([a, b]),
                (Op::Implies, a, b) => self.sat.any([!a, b]),
                (_, a, b) => self.sat.ite(a, b, !b),
            },
        }
    }

    /// Adds facts that the last propositional model violates, and says whether there were any.
    fn refine(&mut self, arithmetic: &mut Option<Z3>, most_terms: usize) -> Option<bool> {
        let assignment =
            self.literals.iter().map(|&literal| Some(self.sat.value(literal))).collect_vec();
        let mut relevant = IndexSet::new();
        self.facts.values().for_each(|(_, form, _)| {
            form.justify(&assignment, &mut |atom| relevant.extend([atom]))
        });
        let literals = relevant
            .into_iter()
            .map(|atom| (self.atoms[atom].clone(), assignment[atom] == Some(true)));
        let (quantified, ground): (Vec<_>, Vec<_>) =
            literals.partition(|(atom, _)| matches!(atom.op, Op::Quantifier(..)));

        let terms = self.terms_of(quantified.iter().chain(&ground).map(|(atom, _)| atom));
        if terms.len() > most_terms && !quantified.is_empty() {
            return None;
        }
        let unfoldings = self.unfoldings(terms.iter().chain(ground.iter().map(|(atom, _)| atom)));
        if unfoldings
            .into_iter()
            .fold(false, |added, (fact, generation)| self.add(fact, generation) | added)
        {
            return Some(true);
        }
        let closure = Closure::new(
            &terms,
            ground.iter().filter(|(atom, holds)| *holds && atom.op == Op::Eq).map(|(atom, _)| atom),
        );
        let conflicts = equality_conflicts(&closure, &ground);
        if !conflicts.is_empty() {
            return Some(
                conflicts.into_iter().fold(false, |added, fact| self.add(fact, 0) | added),
            );
        }
        let mut integers = FxHashMap::default();
        if terms.iter().any(|term| term.ty.is_number()) {
            let solver = arithmetic.get_or_insert_with(|| {
                Z3::new(&Arc::new(self.signature.without_theories()), self.effort)
            });
            if let Some(lemma) = arithmetic_conflict(solver, &ground)? {
                return Some(self.add(lemma, 0));
            }
            for term in terms.iter().filter(|term| term.ty.is_number()) {
                integers.insert(term.clone(), solver.value(term)?);
            }
        }
        // Two indices that are equal only by chance would hide a term. The next model has to decide.
        let twins = indices(&terms, &ground).into_iter().tuple_combinations();
        let twins = twins
            .filter(|(a, b)| integers[a] == integers[b] && closure.class(a) != closure.class(b));
        let splits = twins
            .map(|(a, b)| Term::raw(Op::Eq, vec![a, b]))
            .map(|same| Term::raw(Op::Or, vec![denial(&same), same]));
        if splits.collect_vec().into_iter().fold(false, |added, formula| {
            self.add(Fact { formula, reason: Reason::Decidable }, 0) | added
        }) {
            return Some(true);
        }
        let mut interpretation = Interpretation::new(
            &terms,
            &closure,
            &integers,
            &ground,
            &self.generations,
            &self.definitions,
        );
        let orders = self.signature.carriers.iter().flat_map(|carrier| &carrier.order);
        let cycles = orders
            .filter_map(|order| interpretation.complete(order).err().map(|cycle| (order, cycle)));
        let breaches = cycles
            .flat_map(|(order, cycle)| self.against_cycle(order, &cycle))
            .filter(|repair| self.is_new(repair))
            .collect_vec();
        if !breaches.is_empty() {
            breaches.into_iter().for_each(|repair| self.apply(repair));
            return Some(true);
        }
        if let Some(ty) = quantified.iter().find_map(|(atom, _)| interpretation.empty_type(atom)) {
            let term = match ty {
                Type::Int | Type::Real => Term::int(0).widened(ty),
                _ => self.witness(vec![Symbol::new("", vec![], ty)], None).remove(0),
            };
            self.register(term.clone(), 0);
            self.spares.push(term);
            return Some(true);
        }
        let repairs =
            quantified.iter().filter(|(atom, _)| !self.definitions.contains_key(atom)).flat_map(
                |(atom, holds)| interpretation.repairs(atom, *holds, &|repair| self.is_new(repair)),
            );
        let earliest = repairs.min_set_by_key(Repair::urgency);
        let progress = !earliest.is_empty();
        earliest.into_iter().for_each(|repair| self.apply(repair));
        Some(progress)
    }

    /// Only the terms of the atoms that the model rests on, oldest first.
    fn terms_of<'t>(&self, atoms: impl Iterator<Item = &'t Term>) -> IndexSet<Term> {
        let parts: FxHashSet<_> =
            atoms.flat_map(Term::subterms).chain(self.spares.clone()).collect();
        self.terms.iter().filter(|term| parts.contains(*term)).cloned().collect()
    }

    /// The definition at each application of a defined symbol, which is no newer than that.
    fn unfoldings<'t>(&self, terms: impl Iterator<Item = &'t Term>) -> Vec<(Fact, usize)> {
        let unfolding = |term: &Term| {
            let (formula, _) = self
                .definitions
                .iter()
                .find(|(_, own)| matches!(&term.op, Op::Apply(symbol) if *symbol == own.symbol))?;
            Some((self.instance(formula, &term.args), self.generations[term]))
        };
        terms.filter_map(unfolding).collect()
    }

    /// The instances of the order's axioms that rule out the cycle.
    fn against_cycle(&self, order: &Symbol, cycle: &[Term]) -> Vec<Repair> {
        let first = &cycle[0];
        let steps = cycle.iter().circular_tuple_windows();
        let tuples = steps.flat_map(|(a, b)| [vec![a, b], vec![first, a, b]]).chain([vec![first]]);
        // The three axioms differ in their numbers of variables.
        let axioms = self
            .signature
            .axioms
            .iter()
            .map(|(_, axiom)| axiom)
            .filter(|axiom| axiom.symbols().contains(order) && self.facts.contains_key(*axiom));
        let fits = |(axiom, terms): &(&Term, Vec<&Term>)| matches!(&axiom.op, Op::Quantifier(_, vars) if vars.len() == terms.len());
        let repair = |(axiom, terms): (&Term, Vec<&Term>)| {
            let generation = terms.iter().map(|term| self.generations[*term]).max().unwrap_or(0);
            Repair {
                formula: axiom.clone(),
                terms: Some(terms.into_iter().cloned().collect()),
                generation,
                delay: 0,
            }
        };
        axioms.cartesian_product(tuples.collect_vec()).filter(fits).map(repair).collect()
    }

    fn witness(&mut self, constants: Vec<Symbol>, formula: Option<Term>) -> Vec<Term> {
        let terms = constants.iter().map(|constant| constant.apply([])).collect();
        self.witnesses.push(Witness { constants, formula });
        terms
    }

    fn is_new(&self, repair: &Repair) -> bool {
        match &repair.terms {
            Some(terms) => !self.facts.contains_key(&self.instance(&repair.formula, terms).formula),
            None => self
                .witnesses
                .iter()
                .all(|witness| witness.formula.as_ref() != Some(&repair.formula)),
        }
    }

    fn instance(&self, quantified: &Term, terms: &[Term]) -> Fact {
        let (quantifier, body) = (quantifier_of(quantified), body_at(quantified, terms));
        let (formula, reason) = match (quantifier, self.facts.get_index_of(quantified)) {
            (Quantifier::Forall, Some(fact)) => (body, Reason::Applied(fact, terms.to_vec())),
            (Quantifier::Forall, None) => (
                implication([quantified.clone()].into_iter(), body),
                Reason::Instance(terms.to_vec()),
            ),
            (Quantifier::Exists, _) => (
                implication([body].into_iter(), quantified.clone()),
                Reason::Example(terms.to_vec()),
            ),
        };
        Fact { formula, reason }
    }

    fn apply(&mut self, Repair { formula, terms, generation, .. }: Repair) {
        let Op::Quantifier(quantifier, vars) = &formula.op else {
            unreachable!("only quantifiers are repaired")
        };
        let fact = terms.map(|terms| self.instance(&formula, &terms)).unwrap_or_else(|| {
            let constants = vars.iter().map(|var| Symbol::new("", vec![], var.ty)).collect();
            let body = body_at(&formula, &self.witness(constants, Some(formula.clone())));
            let sides = if *quantifier == Quantifier::Forall {
                vec![body, formula.clone()]
            } else {
                vec![formula.clone(), body]
            };
            Fact {
                formula: Term::raw(Op::Implies, sides),
                reason: Reason::Witness(self.witnesses.len() - 1),
            }
        });
        self.add(fact, generation + 1);
    }
}

fn quantifier_of(formula: &Term) -> Quantifier {
    let Op::Quantifier(quantifier, _) = formula.op else { unreachable!("it is quantified") };
    quantifier
}

/// A quantified formula with its first variables replaced.
pub fn body_at(formula: &Term, terms: &[Term]) -> Term {
    let Op::Quantifier(quantifier, vars) = &formula.op else { unreachable!("it is quantified") };
    let body =
        formula.args[0].instantiate(&vars.iter().cloned().zip(terms.iter().cloned()).collect_vec());
    match &vars[terms.len()..] {
        [] => body,
        rest => Term::raw(Op::Quantifier(*quantifier, rest.to_vec()), vec![body]),
    }
}

fn equality_conflicts(closure: &Closure, literals: &[(Term, bool)]) -> Vec<Fact> {
    let true_atoms: FxHashMap<_, _> = literals
        .iter()
        .filter(|l| l.1)
        .filter_map(|(atom, _)| Some((closure.key(atom)?, atom)))
        .collect();
    let conflict = |atom: &Term| {
        let mut assumed = IndexSet::new();
        let (derivation, conclusion) = match &atom.args[..] {
            [a, b] if atom.op == Op::Eq && closure.class(a) == closure.class(b) => {
                (closure.explain(a, b, &mut assumed), atom.clone())
            }
            _ => {
                let twin = *true_atoms.get(&closure.key(atom)?)?;
                (
                    closure.explain_arguments(twin, atom, &mut assumed),
                    implication([twin.clone()].into_iter(), atom.clone()),
                )
            }
        };
        let formula = implication(assumed.iter().cloned(), conclusion);
        Some(Fact { formula, reason: Reason::Equality(assumed.into_iter().collect(), derivation) })
    };
    literals.iter().filter(|(_, holds)| !holds).filter_map(|(atom, _)| conflict(atom)).collect()
}

/// A lemma that the literals contradict, or else `None` with a model left in the solver.
fn arithmetic_conflict(solver: &mut Z3, literals: &[(Term, bool)]) -> Option<Option<Fact>> {
    let signed = |(atom, holds): &(Term, bool)| if *holds { atom.clone() } else { denial(atom) };
    let mut check = |literals: &[Term]| solver.check(literals, &Limits::default()).ok();
    let all = literals.iter().map(signed).collect_vec();
    let Answer::Unsat(core) = check(&all)? else { return Some(None) };
    let mut core = core.into_iter().map(|position| all[position].clone()).collect_vec();
    for position in (0..core.len()).rev() {
        let removed = core.remove(position);
        if !matches!(check(&core), Some(Answer::Unsat(_))) {
            core.insert(position, removed);
        }
    }
    let formula = implication(core.into_iter(), Term::bool(false));
    let is_beyond_omega = |term: &Term| match (&term.op, &term.args[..]) {
        _ if term.ty == Type::Real => true,
        (Op::Apply(_), args) => term.ty == Type::Bool || args.iter().any(|arg| arg.ty == Type::Int),
        (Op::Eq, [a, _]) => a.ty != Type::Int,
        (Op::Arith(Arith::Mul), sides) => sides.iter().all(|side| !matches!(side.op, Op::Int(_))),
        (Op::Arith(Arith::Div | Arith::Rem), [_, divisor]) => !matches!(divisor.op, Op::Int(1..)),
        _ => false,
    };
    let tactic = if formula.mentions(is_beyond_omega) { "grind" } else { "omega" };
    Some(Some(Fact { formula, reason: Reason::Arithmetic(tactic) }))
}
