//! Reads a ground model as a structure over the known terms, and finds what it gets wrong.

use indexmap::{IndexMap, IndexSet};
use quorate_dsl::ir::Quantifier;
use rustc_hash::FxHashMap;

use super::congruence::Closure;
use super::order::{self, Graph};
use crate::logic::{Op, Symbol, Term, Tuple, Type, Var, calculate, compare};
use crate::lower::Definition;

const INSTANCES_PER_ROUND: usize = 6;

/// A quantified atom that the structure contradicts.
pub struct Repair {
    pub formula: Term,
    /// The instance to add. Without one, it needs a witness.
    pub terms: Option<Vec<Term>>,
    pub generation: usize,
    /// How many generations it waits. An instance that is only not known to be true brings new terms.
    pub delay: usize,
}

impl Repair {
    /// Old terms go before new ones, so that no chain of new terms can starve the rest.
    pub fn urgency(&self) -> (usize, bool) {
        (self.generation + self.delay, self.terms.is_none())
    }
}

pub struct Interpretation<'a> {
    generations: &'a FxHashMap<Term, usize>,
    definitions: &'a IndexMap<Term, Definition>,
    indices: IndexSet<Term>,
    /// For each type, its values with a term for each: an index, or else the oldest.
    domains: FxHashMap<Type, IndexMap<i128, Term>>,
    values: FxHashMap<Term, i128>,
    /// A relation is false, and a function unknown, where it has no entry.
    entries: FxHashMap<(Symbol, Tuple), i128>,
}

type Env = Vec<(Var, i128)>;

/// The integers that are arguments of a function or a relation.
pub fn indices(terms: &IndexSet<Term>, literals: &[(Term, bool)]) -> IndexSet<Term> {
    let applications = terms
        .iter()
        .chain(literals.iter().map(|(atom, _)| atom))
        .filter(|own| matches!(own.op, Op::Apply(_)) && own.spec().is_none());
    applications.flat_map(|own| &own.args).filter(|arg| arg.ty == Type::Int).cloned().collect()
}

impl<'a> Interpretation<'a> {
    pub fn new(
        terms: &IndexSet<Term>,
        closure: &Closure,
        integers: &FxHashMap<Term, i128>,
        literals: &[(Term, bool)],
        generations: &'a FxHashMap<Term, usize>,
        definitions: &'a IndexMap<Term, Definition>,
    ) -> Self {
        let value = |term: &Term| {
            integers.get(term).copied().unwrap_or_else(|| closure.class(term) as i128)
        };
        let mut domains: FxHashMap<_, IndexMap<_, _>> = FxHashMap::default();
        let indices = indices(terms, literals);
        for term in indices.iter().chain(terms) {
            domains.entry(term.ty).or_default().entry(value(term)).or_insert(term.clone());
        }
        let atoms = literals.iter().map(|(atom, holds)| (atom, i128::from(*holds)));
        let entries = terms.iter().map(|term| (term, value(term))).chain(atoms).filter_map(
            |(term, result)| {
                let Op::Apply(symbol) = &term.op else { return None };
                Some(((symbol.clone(), term.args.iter().map(value).collect()), result))
            },
        );
        Self {
            generations,
            definitions,
            indices,
            domains,
            entries: entries.collect(),
            values: terms.iter().map(|t| (t.clone(), value(t))).collect(),
        }
    }

    /// Makes the order total. The error is a cycle of elements, each of which is not above the next.
    pub fn complete(&mut self, order: &Symbol) -> Result<(), Vec<Term>> {
        let Some(domain) = self.domains.get(&order.params[0]) else { return Ok(()) };
        let greater = |&a: &i128| {
            let entry = |x, y| self.entries.get(&(order.clone(), Tuple::from_slice(&[x, y])));
            (
                a,
                domain
                    .keys()
                    .copied()
                    .filter(|&b| entry(a, b) == Some(&1) || (a != b && entry(b, a) == Some(&0)))
                    .collect(),
            )
        };
        let graph: Graph = domain.keys().map(greater).collect();
        let sorted = order::descending(&graph)
            .map_err(|cycle| Vec::from_iter(cycle.iter().map(|value| domain[value].clone())))?;
        for (position, &high) in sorted.iter().enumerate() {
            self.entries.extend(
                sorted[position + 1..]
                    .iter()
                    .map(|&low| ((order.clone(), Tuple::from_slice(&[low, high])), 1)),
            );
        }
        Ok(())
    }

    /// A type that the formula quantifies over and that has no term yet.
    pub fn empty_type(&self, formula: &Term) -> Option<Type> {
        let Op::Quantifier(_, vars) = &formula.op else { return None };
        vars.iter().map(|var| var.ty).find(|ty| !self.domains.contains_key(ty))
    }

    pub fn repairs(
        &self,
        formula: &Term,
        holds: bool,
        is_new: &dyn Fn(&Repair) -> bool,
    ) -> Vec<Repair> {
        let Op::Quantifier(quantifier, vars) = &formula.op else {
            unreachable!("it is quantified")
        };
        let generation = self.generations[formula];
        if (*quantifier == Quantifier::Forall) != holds {
            let repair = Repair { formula: formula.clone(), terms: None, generation, delay: 0 };
            let is_met = self.eval(formula, &mut Env::new()) == Some(holds.into());
            return Vec::from_iter((!is_met && is_new(&repair)).then_some(repair));
        }
        let (body, mut repairs) = (&formula.args[0], Vec::new());
        let is_trigger = |term: &Term| {
            matches!(term.op, Op::Apply(_)) && term.ty != Type::Bool && !term.free.is_empty()
        };
        let triggers: Vec<_> = body.subterms().into_iter().filter(is_trigger).collect();
        self.doubts(vars, body, holds, &mut Env::new(), &mut |env| {
            let terms: Vec<_> =
                env.iter().map(|(var, value)| self.domains[&var.ty][value].clone()).collect();
            let generation =
                terms.iter().map(|term| self.generations[term]).fold(generation, usize::max);
            let mut is_matched = |var: &Var| {
                triggers.iter().any(|own| own.free.contains(var) && self.eval(own, env).is_some())
            };
            let delay = if vars.iter().all(&mut is_matched) { 1 } else { 3 };
            let delay = if self.eval(body, env).is_some() { 0 } else { delay };
            let is_stray = |term: &Term| {
                term.ty == Type::Int && !self.indices.is_empty() && !self.indices.contains(term)
            };
            let delay = delay + if terms.iter().any(is_stray) { 2 } else { 0 };
            let repair = Repair { formula: formula.clone(), terms: Some(terms), generation, delay };
            if repairs.len() < INSTANCES_PER_ROUND
                || Some(repair.urgency()) < repairs.last().map(Repair::urgency)
            {
                repairs.extend(is_new(&repair).then_some(repair));
                repairs.sort_by_key(Repair::urgency);
                repairs.truncate(INSTANCES_PER_ROUND);
            }
            true
        });
        repairs
    }

    /// Visits the assignments at which the body is not known to be `wanted`, while `visit` says to.
    fn doubts(
        &self,
        vars: &[Var],
        body: &Term,
        wanted: bool,
        env: &mut Env,
        visit: &mut dyn FnMut(&mut Env) -> bool,
    ) -> bool {
        if self.eval(body, env) == Some(wanted.into()) {
            return true;
        }
        let [var, rest @ ..] = vars else { return visit(env) };
        self.domains.get(&var.ty).into_iter().flat_map(IndexMap::keys).all(|&value| {
            env.push((var.clone(), value));
            let go_on = self.doubts(rest, body, wanted, env, visit);
            env.pop();
            go_on
        })
    }

    /// `None` if it depends on a variable that is not yet bound, or on a term that is not known.
    fn eval(&self, term: &Term, env: &mut Env) -> Option<i128> {
        if let Op::Quantifier(quantifier, vars) = &term.op {
            let is_closed = term.free.iter().all(|var| env.iter().any(|(bound, _)| bound == var));
            if !is_closed || self.empty_type(term).is_some() {
                return None;
            }
            let (usual, mut is_certain) = (*quantifier == Quantifier::Forall, true);
            let is_usual = self.doubts(vars, &term.args[0], usual, env, &mut |env| {
                let is_unknown = self.eval(&term.args[0], env).is_none();
                is_certain &= !is_unknown;
                is_unknown
            });
            return (is_certain || !is_usual).then_some((usual == is_usual).into());
        }
        if let Op::Var(var) = &term.op {
            return env.iter().rfind(|(bound, _)| bound == var).map(|(_, value)| *value);
        }
        let mut arg = |position: usize| self.eval(&term.args[position], env);
        match &term.op {
            Op::Bool(truth) => Some((*truth).into()),
            Op::Int(_) | Op::Real(_) => term.as_value(),
            Op::ToReal => Term::int(arg(0)?).widened(Type::Real).as_value(),
            Op::Apply(symbol) => {
                let key = (symbol.clone(), (0..term.args.len()).map(arg).collect::<Option<_>>()?);
                self.entries.get(&key).copied().or_else(|| {
                    match self.definitions.values().find(|own| own.symbol == *symbol) {
                        Some(own) => self
                            .eval(&own.value, &mut own.vars.iter().cloned().zip(key.1).collect()),
                        None => (term.ty == Type::Bool).then_some(0),
                    }
                })
            }
            Op::Not => Some(1 - arg(0)?),
            Op::And | Op::Or | Op::Implies => {
                let (decisive, mut is_certain) = (i128::from(term.op != Op::And), true);
                for position in 0..term.args.len() {
                    let value = arg(position)
                        .map(|v| if term.op == Op::Implies && position == 0 { 1 - v } else { v });
                    if value == Some(decisive) {
                        return value;
                    }
                    is_certain &= value.is_some();
                }
                is_certain.then_some(1 - decisive)
            }
            Op::Ite => {
                if arg(0)? != 0 {
                    arg(1)
                } else {
                    arg(2)
                }
            }
            Op::Iff | Op::Eq => Some((arg(0)? == arg(1)?).into()),
            Op::Le | Op::Lt => Some(compare(term, arg(0)?, arg(1)?).into()),
            Op::Arith(op) => calculate(term, *op, arg(0)?, arg(1)?),
            _ => self.values.get(term).copied(),
        }
    }
}
