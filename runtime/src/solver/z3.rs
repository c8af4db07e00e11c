//! Z3, for structures of every size.
//!
//! The bindings turn Z3's error handler off, and a failed call can leave a solver that answers
//! `sat` to anything. So the error code is read after every call that changes the solver.

use std::cell::Cell;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier};
use rustc_hash::FxHashMap;
use z3::ast::{self, Ast, Bool, Dynamic, Int, Real};
use z3::{Config, Context, FuncDecl, Model, Params, SatResult, Solver, Sort, StatisticsValue};

use super::{Answer, Limits, Session, Stopped};
use crate::Error;
use crate::budget::WORK_PER_RESOURCE;
use crate::logic::{Op, Signature, Structure, Symbol, Term, Theory, Type, Var, pack};

/// Only a backstop: the budget is counted in resource units.
const TIMEOUT_MILLISECONDS: u32 = 60_000;

/// A stalled query is asked again with another seed and twice the budget, this many times in all.
const ATTEMPTS: u32 = 3;

thread_local! {
    static SESSIONS: Cell<u32> = const { Cell::new(0) };
    static COUNTED: Cell<u64> = const { Cell::new(0) };
}

pub fn check_version() -> Result<(), Error> {
    let version = z3::full_version();
    let numbers = version.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
    let numbers = numbers.skip(usize::from(version.starts_with("Z3"))).flat_map(str::parse::<u32>);
    if numbers.lt([5, 3]) {
        return Err(Error::OldZ3(version.into()));
    }
    Ok(())
}

/// Runs `work` in a context of its own, so that what ran before cannot change its course.
pub fn isolated<R: Send + Sync>(work: impl FnOnce() -> R + Send + Sync) -> R {
    let outer = (SESSIONS.take(), COUNTED.take());
    let result = z3::with_z3_config(&Config::new(), work);
    SESSIONS.set(outer.0);
    COUNTED.set(outer.1);
    result
}

pub struct Z3 {
    signature: Arc<Signature>,
    pub effort: u32,
    carriers: Vec<Sort>,
    enums: Vec<(Sort, Vec<FuncDecl>)>,
    symbols: IndexMap<Symbol, FuncDecl>,
    terms: FxHashMap<Term, Dynamic>,
    /// The constants that a limit on size makes every element one of.
    samples: FxHashMap<(usize, u32), Term>,
    solver: Solver,
    /// What holds in every query.
    kept: Vec<Bool>,
    model: Option<(Model, Option<i128>)>,
}

impl Z3 {
    /// `effort` is the budget of one query, in Z3's resource units.
    pub fn new(signature: &Arc<Signature>, effort: u32) -> Self {
        // The names of enums must differ across the sessions of a context.
        let session = SESSIONS.replace(SESSIONS.get() + 1);
        let declare = |(index, data): (usize, &Arc<quorate_dsl::ir::DataTy>)| {
            let variants = (0..data.variants.len())
                .map(|v| format!("v{session}_{index}_{v}").into())
                .collect_vec();
            let (sort, constants, _) =
                Sort::enumeration(format!("e{session}_{index}").into(), &variants);
            (sort, constants)
        };
        Self {
            signature: signature.clone(),
            effort,
            carriers: (0..signature.carriers.len())
                .map(|i| Sort::uninterpreted(format!("c{i}").into()))
                .collect(),
            enums: signature.enums.iter().enumerate().map(declare).collect(),
            symbols: IndexMap::new(),
            terms: FxHashMap::default(),
            samples: FxHashMap::default(),
            solver: Solver::new(),
            kept: Vec::new(),
            model: None,
        }
    }

    /// Makes these facts part of every later query.
    pub fn keep(&mut self, facts: &[Term]) {
        for fact in facts {
            let fact = self.formula(fact);
            self.solver.assert(&fact);
            no_error().expect("a formula can be asserted");
            self.kept.push(fact);
        }
    }

    /// The value of a number or a formula in the last model.
    pub fn value(&mut self, term: &Term) -> Option<i128> {
        let term = self.translate(term);
        scalar(&self.model.as_ref()?.0.eval(&term, true)?)
    }

    /// With these facts in place of those that the theory would supply.
    pub fn check_given(
        &mut self,
        facts: &[Term],
        assumptions: &[Term],
        limits: &Limits,
    ) -> Result<Answer, Stopped> {
        let tracked = assumptions.iter().map(|formula| self.formula(formula)).collect_vec();
        let axioms = self.signature.axioms.iter().map(|(_, axiom)| axiom.clone()).collect_vec();
        let given = [axioms, facts.to_vec(), self.restrictions(limits)]
            .concat()
            .iter()
            .map(|f| self.formula(f))
            .collect_vec();
        let mut attempt = 0;
        loop {
            self.solver.push();
            let answer = no_error().and_then(|()| self.attempt(&given, &tracked, attempt));
            self.model = (answer == Ok(Answer::Sat))
                .then(|| self.solver.get_model())
                .flatten()
                .zip(Some(limits.magnitude));
            if answer.is_ok() {
                self.solver.pop(1);
                return no_error().and(answer);
            }
            self.solver = Solver::new();
            self.kept.iter().for_each(|fact| self.solver.assert(fact));
            attempt += 1;
            if attempt == ATTEMPTS {
                return answer;
            }
        }
    }

    fn sort(&self, ty: Type) -> Sort {
        match ty {
            Type::Bool => Sort::bool(),
            Type::Int => Sort::int(),
            Type::Real => Sort::real(),
            Type::Carrier(index) => self.carriers[index].clone(),
            Type::Tag { index, .. } => self.enums[index].0.clone(),
        }
    }

    fn apply(&mut self, symbol: &Symbol, args: &[Dynamic]) -> Dynamic {
        if !self.symbols.contains_key(symbol) {
            let params = symbol.params.iter().map(|&ty| self.sort(ty)).collect_vec();
            let name = format!("f{}", self.symbols.len());
            self.symbols.insert(
                symbol.clone(),
                FuncDecl::new(name, &params.iter().collect_vec(), &self.sort(symbol.result)),
            );
        }
        self.symbols[symbol].apply(&args.iter().map(|arg| arg as &dyn Ast).collect_vec())
    }

    fn formula(&mut self, term: &Term) -> Bool {
        self.translate(term).as_bool().expect("it is a formula")
    }

    fn translate(&mut self, term: &Term) -> Dynamic {
        if let Some(known) = self.terms.get(term) {
            return known.clone();
        }
        let args = term.args.iter().map(|arg| self.translate(arg)).collect_vec();
        let bool = |i: usize| args[i].as_bool().expect("it is a formula");
        let int = |i: usize| args[i].as_int().expect("it is an integer");
        let real = |i: usize| args[i].as_real().expect("it is a real");
        let on_reals = term.args.first().is_some_and(|arg| arg.ty == Type::Real);
        let bools = || (0..args.len()).map(bool).collect_vec();
        let result: Dynamic = match &term.op {
            Op::Bool(truth) => Bool::from_bool(*truth).into(),
            Op::Int(n) => Int::from_i128(*n).into(),
            Op::Tag(ty, variant) => self.variants(*ty)[*variant].clone(),
            Op::Var(var) => {
                Dynamic::new_const(format!("x{}", self.terms.len()), &self.sort(var.ty))
            }
            Op::Apply(symbol) => self.apply(symbol, &args),
            Op::Not => bool(0).not().into(),
            Op::And => Bool::and(&bools()).into(),
            Op::Or => Bool::or(&bools()).into(),
            Op::Implies => bool(0).implies(bool(1)).into(),
            Op::Iff | Op::Eq => args[0].eq(&args[1]).into(),
            Op::Ite => bool(0).ite(&args[1], &args[2]),
            Op::Real(x) => Real::from_rational(*x.numer(), *x.denom()).into(),
            Op::ToReal => int(0).to_real().into(),
            Op::Le if on_reals => real(0).le(real(1)).into(),
            Op::Lt if on_reals => real(0).lt(real(1)).into(),
            Op::Arith(Arith::Add) if on_reals => (real(0) + real(1)).into(),
            Op::Arith(Arith::Sub) if on_reals => (real(0) - real(1)).into(),
            Op::Arith(Arith::Mul) if on_reals => (real(0) * real(1)).into(),
            Op::Arith(_) if on_reals => real(0).div(real(1)).into(),
            Op::Le => int(0).le(int(1)).into(),
            Op::Lt => int(0).lt(int(1)).into(),
            Op::Arith(Arith::Add) => (int(0) + int(1)).into(),
            Op::Arith(Arith::Sub) => (int(0) - int(1)).into(),
            Op::Arith(Arith::Mul) => (int(0) * int(1)).into(),
            Op::Arith(Arith::Div) => int(0).div(int(1)).into(),
            Op::Arith(Arith::Rem) => int(0).modulo(int(1)).into(),
            Op::Quantifier(quantifier, vars) => {
                let vars = vars.iter().map(|var| self.translate(&var.term())).collect_vec();
                let vars = vars.iter().map(|var| var as &dyn Ast).collect_vec();
                let bind = if *quantifier == Quantifier::Forall {
                    ast::forall_const
                } else {
                    ast::exists_const
                };
                bind(&vars, &[], &bool(0)).into()
            }
        };
        self.terms.insert(term.clone(), result.clone());
        result
    }

    fn variants(&self, ty: Type) -> Vec<Dynamic> {
        let Type::Tag { index, .. } = ty else { return Vec::new() };
        self.enums[index].1.iter().map(|constant| constant.apply(&[])).collect()
    }

    fn restrictions(&mut self, limits: &Limits) -> Vec<Term> {
        let mut restrictions = Vec::new();
        for (carrier, &size) in limits.sizes.iter().enumerate() {
            let any = Var::new("", Type::Carrier(carrier), None);
            let is_sample = |index| {
                let fresh = || Symbol::new("", vec![], any.ty).apply([]);
                any.term().equals(self.samples.entry((carrier, index)).or_insert_with(fresh))
            };
            restrictions.push(Term::forall(
                std::slice::from_ref(&any),
                &Term::any((0..size).map(is_sample)),
            ));
        }
        let Some(magnitude) = limits.magnitude else { return restrictions };
        let is_small =
            |n: &Term| Term::int(-magnitude).at_most(n).and(&n.at_most(&Term::int(magnitude)));
        for symbol in self.symbols.keys().filter(|symbol| symbol.meaning.is_none()) {
            let (vars, entry) = symbol.generic();
            let keys = Term::all(entry.args.iter().filter(|key| key.ty == Type::Int).map(is_small));
            restrictions.push(match entry.ty {
                Type::Int => Term::forall(&vars, &is_small(&entry)),
                Type::Bool => Term::forall(&vars, &entry.implies(&keys)),
                _ => continue,
            });
        }
        restrictions
    }

    fn attempt(
        &mut self,
        given: &[Bool],
        tracked: &[Bool],
        attempt: u32,
    ) -> Result<Answer, Stopped> {
        let mut params = Params::new();
        params.set_u32("rlimit", self.effort.saturating_mul(1 << attempt).max(1));
        params.set_u32("timeout", TIMEOUT_MILLISECONDS);
        params.set_u32("random_seed", attempt);

        self.solver.set_params(&params);
        no_error()?;
        let selectors = (0..tracked.len()).map(|i| Bool::new_const(format!("a{i}"))).collect_vec();
        let guarded =
            selectors.iter().zip(tracked).map(|(selector, formula)| selector.implies(formula));
        for formula in given.iter().cloned().chain(guarded) {
            self.solver.assert(formula);
            no_error()?;
        }
        let result = self.solver.check_assumptions(&selectors);
        no_error()?;
        match result {
            SatResult::Sat => Ok(Answer::Sat),
            SatResult::Unknown => {
                Err(Stopped::Solver(self.solver.get_reason_unknown().unwrap_or_default()))
            }
            SatResult::Unsat => {
                let core = self.solver.get_unsat_core();
                Ok(Answer::Unsat(
                    selectors.iter().positions(|selector| core.contains(selector)).collect(),
                ))
            }
        }
    }

    /// The elements of a carrier in the model, in their order if they have one.
    fn universe(&mut self, model: &Model, carrier: usize) -> Vec<Dynamic> {
        let sort = &self.carriers[carrier];
        // A sort that no formula uses has no universe.
        let invented = || model.eval(&Dynamic::new_const("any", sort), true).into_iter().collect();
        let elements =
            model.get_sort_universe(sort).map(|all| all.to_vec()).filter(|all| !all.is_empty());
        let elements = elements.unwrap_or_else(invented);
        let Some(order) = self.signature.carriers[carrier].order.clone() else { return elements };
        let mut precedes = |a: &Dynamic, b: &Dynamic| {
            model
                .eval(&self.apply(&order, &[a.clone(), b.clone()]), true)
                .and_then(|v| v.as_bool()?.as_bool())
                == Some(true)
        };
        elements
            .iter()
            .cloned()
            .sorted_by_cached_key(|b| elements.iter().filter(|a| precedes(a, b)).count())
            .collect()
    }
}

fn scalar(value: &Dynamic) -> Option<i128> {
    let fraction = || value.as_real()?.as_rational().map(|x| pack(x.into()));
    let truth = || value.as_bool()?.as_bool().map(i128::from);
    value.as_int().and_then(|n| n.as_i128()).or_else(truth).or_else(fraction)
}

#[allow(unsafe_code, reason = "the safe bindings do not expose the error code")]
fn no_error() -> Result<(), Stopped> {
    let context = Context::thread_local();
    // SAFETY: `context` keeps the pointer alive, and it belongs to this thread.
    match unsafe { z3_sys::Z3_get_error_code(context.get_z3_context()) } {
        z3_sys::ErrorCode::Ok => Ok(()),
        code => Err(Stopped::Solver(format!("Z3 reports {code:?}"))),
    }
}

impl Session for Z3 {
    fn take_work(&mut self) -> u64 {
        // The count runs on across all the solvers of a context.
        let count = match self.solver.get_statistics().value("rlimit count") {
            Some(StatisticsValue::UInt(count)) => count.into(),
            Some(StatisticsValue::Double(count)) => count as u64,
            None => 0,
        };
        200_000 + WORK_PER_RESOURCE * count.saturating_sub(COUNTED.replace(count))
    }

    fn check(&mut self, assumptions: &[Term], limits: &Limits) -> Result<Answer, Stopped> {
        let instances = self.signature.theory.instances(assumptions, None, Theory::UNFOLDINGS);
        let instances = instances.into_iter().map(|instance| instance.formula).collect_vec();
        let answer = self.check_given(&instances, assumptions, limits)?;
        if answer != Answer::Sat {
            return Ok(answer);
        }
        // The instances do not say all that is true of a spec, so a model has to be held to its values.
        let signature = self.signature.clone();
        let Some(tables) =
            super::values::tables(&signature.theory, assumptions, &mut |term| self.value(term))
        else {
            return Ok(answer);
        };
        match self.check_given(&[instances, tables].concat(), assumptions, limits) {
            Ok(Answer::Sat) => Ok(answer),
            _ => Err(Stopped::Solver("it found no model that agrees with the specs".into())),
        }
    }

    fn structure(&mut self, symbols: &[Symbol]) -> Result<Structure, Stopped> {
        let unreadable = || Stopped::Solver("its model cannot be read".into());
        let (model, magnitude) = self.model.take().ok_or_else(unreadable)?;
        let universes =
            (0..self.carriers.len()).map(|carrier| self.universe(&model, carrier)).collect_vec();
        let mut structure =
            Structure::new(universes.iter().map(|all| all.len() as u32).collect(), Vec::new());
        let mut integers =
            magnitude.map_or_else(|| self.signature.integers.clone(), |m| (-m..=m).collect());
        // Tables with integer keys come last, and cover the integers that the others take.
        let symbols = self.signature.symbols().chain(symbols).cloned();
        for symbol in symbols.sorted_by_key(|symbol| symbol.params.contains(&Type::Int)) {
            structure.integers = integers.iter().copied().collect();
            for tuple in structure.tuples(&symbol.params) {
                let argument = |(&ty, &value): (&Type, &i128)| match ty {
                    Type::Carrier(carrier) => universes[carrier][value as usize].clone(),
                    _ => Int::from_i128(value).into(),
                };
                let entry = self
                    .apply(&symbol, &symbol.params.iter().zip(&tuple).map(argument).collect_vec());
                let entry = model.eval(&entry, true).ok_or_else(unreadable)?;
                let position = |all: &[Dynamic]| {
                    all.iter().position(|value| *value == entry).map(|i| i as i128)
                };
                let value = match symbol.result {
                    Type::Bool | Type::Real => scalar(&entry),
                    Type::Int => scalar(&entry).inspect(|&n| integers.extend([n])),
                    // What nothing constrains may get a new element, and any other does as well.
                    Type::Carrier(carrier) => position(&universes[carrier]).or(Some(0)),
                    tag => position(&self.variants(tag)),
                };
                structure.set(&symbol, tuple, value.ok_or_else(unreadable)?);
            }
        }
        structure.integers = integers.into_iter().collect();
        Ok(structure)
    }
}
