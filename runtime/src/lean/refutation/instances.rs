//! Reads a ground model as a structure over the known terms, and finds what it gets wrong.

use indexmap::{IndexMap, IndexSet};
use quorate_dsl::ir::Quantifier;
use rustc_hash::FxHashMap;

use super::congruence::Closure;
use crate::logic::{Op, Symbol, Term, Tuple, Type, Var, calculate, compare};

const INSTANCES_PER_ROUND: usize = 6;

/// A quantified atom that the structure contradicts.
pub struct Repair {
    pub formula: Term,
    /// The instance to add. Without one, it needs a witness.
    pub terms: Option<Vec<Term>>,
    pub generation: usize,
}

impl Repair {
    /// Old terms go before new ones, so that no chain of new terms can starve the rest.
    pub fn urgency(&self) -> (usize, bool) {
        (self.generation, self.terms.is_none())
    }
}

pub struct Interpretation<'a> {
    generations: &'a FxHashMap<Term, usize>,
    /// For each type, its values with the oldest term of each.
    domains: FxHashMap<Type, IndexMap<i128, Term>>,
    values: FxHashMap<Term, i128>,
    /// A relation is false, and a function unknown, where it has no entry.
    entries: FxHashMap<(Symbol, Tuple), i128>,
}

type Env = Vec<(Var, i128)>;

impl<'a> Interpretation<'a> {
    pub fn new(
        terms: &IndexSet<Term>,
        closure: &Closure,
        integers: &FxHashMap<Term, i128>,
        literals: &[(Term, bool)],
        generations: &'a FxHashMap<Term, usize>,
    ) -> Self {
        let value = |term: &Term| {
            integers.get(term).copied().unwrap_or_else(|| closure.class(term) as i128)
        };
        let mut domains: FxHashMap<_, IndexMap<_, _>> = FxHashMap::default();
        for term in terms {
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
            domains,
            entries: entries.collect(),
            values: terms.iter().map(|t| (t.clone(), value(t))).collect(),
        }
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
            let repair = Repair { formula: formula.clone(), terms: None, generation };
            let is_met = self.eval(formula, &mut Env::new()) == Some(holds.into());
            return Vec::from_iter((!is_met && is_new(&repair)).then_some(repair));
        }
        let mut repairs = Vec::new();
        self.doubts(vars, &formula.args[0], holds, &mut Env::new(), &mut |env| {
            let terms: Vec<_> =
                env.iter().map(|(var, value)| self.domains[&var.ty][value].clone()).collect();
            let generation =
                terms.iter().map(|term| self.generations[term]).fold(generation, usize::max);
            let repair = Repair { formula: formula.clone(), terms: Some(terms), generation };
            if repairs.len() < INSTANCES_PER_ROUND
                || generation < repairs.last().map_or(0, |last: &Repair| last.generation)
            {
                repairs.extend(is_new(&repair).then_some(repair));
                repairs.sort_by_key(|repair| repair.generation);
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
                let args = (0..term.args.len()).map(arg).collect::<Option<_>>()?;
                self.entries
                    .get(&(symbol.clone(), args))
                    .copied()
                    .or((term.ty == Type::Bool).then_some(0))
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
