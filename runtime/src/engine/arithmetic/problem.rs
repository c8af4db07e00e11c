//! A question of reachability about one instance, over Booleans and numbers alone.

use std::cell::RefCell;

use itertools::Itertools;
use quorate_dsl::ir::Value;
use quorate_dsl::options::Solver;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::Budget;
use crate::engine::Transitions;
use crate::logic::{Op, Structure, Symbol, Term};
use crate::lower::{Form, Goal, Grounding, Step};
use crate::solver::{self, Answer, Smt, Stopped};
use crate::trace::{Call, Trace};

/// A way in which a run can end badly.
pub struct Way {
    pub goal: usize,
    /// Of the last state, and of any call from it.
    pub formula: Term,
    pub end: End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    InState,
    AfterStep,
    /// This action panics.
    InCall(usize),
}

pub struct Problem<'a> {
    pub grounding: &'a Grounding<'a>,
    pub budget: &'a Budget<'a>,
    solver: Solver,
    taken: Vec<Symbol>,
    /// What is known of every state.
    pub always: Term,
    pub init: Term,
    /// From a state that meets the goals.
    pub step: Term,
    pub ways: Vec<Way>,
    /// The constants that can change, each with its copy after a step.
    pub moving: Vec<(Symbol, Symbol)>,
    after: FxHashMap<Symbol, Symbol>,
    before: FxHashMap<Symbol, Symbol>,
    rigid: FxHashSet<Symbol>,
    copies: RefCell<FxHashMap<(Symbol, usize), Symbol>>,
}

impl<'a> Problem<'a> {
    /// It has no way to end badly yet.
    pub fn new(
        grounding: &'a Grounding<'a>,
        transitions: &Transitions,
        solver: Solver,
        budget: &'a Budget,
    ) -> Self {
        let system = grounding.system;
        let (changed, constant): (Vec<_>, Vec<_>) =
            system.state.symbols().partition(|symbol| transitions.next.contains_key(symbol));
        let next = grounding.constants(changed.iter().map(|symbol| &transitions.next[symbol]));
        let moving = grounding.constants(changed).into_iter().zip(next).collect_vec();
        let members = system.signature.carriers.iter().flat_map(|carrier| &carrier.member);
        let mut problem = Self {
            grounding,
            budget,
            solver,
            taken: transitions.taken.clone(),
            always: grounding
                .ground(&Term::all(system.axioms().chain(&system.well_formed).cloned())),
            init: Term::bool(true),
            step: Term::bool(true),
            ways: Vec::new(),
            after: moving.iter().cloned().collect(),
            before: moving.iter().map(|(old, new)| (new.clone(), old.clone())).collect(),
            moving,
            rigid: grounding.constants(constant.into_iter().chain(members)).into_iter().collect(),
            copies: RefCell::default(),
        };
        (problem.init, problem.step) =
            (problem.ground(&transitions.initial), problem.ground(&transitions.relation));
        problem
    }

    /// A quantifier over a range of integers is eliminated if it can be.
    pub fn ground(&self, formula: &Term) -> Term {
        let formula = self.grounding.ground(formula);
        if !formula.quantifies_numbers() {
            return formula;
        }
        formula.replace(&|part| {
            matches!(part.op, Op::Quantifier(..))
                .then(|| solver::eliminate(part, self.budget.effort).unwrap_or(part.clone()))
        })
    }

    /// The goals are known to hold initially.
    pub fn add_goals(&mut self, transitions: &Transitions, goals: &[Goal]) {
        let assumed = self.ground(&Term::all(goals.iter().flat_map(Goal::state_facts).cloned()));
        self.step = self.step.and(&assumed);
        for (index, goal) in goals.iter().enumerate() {
            let mut ways = vec![(
                End::AfterStep,
                self.step.and(&self.ground(&transitions.broken_by_step(goal))),
            )];
            for requirement in &goal.requirements {
                if let Form::Call(action) = requirement.form {
                    ways.push((
                        End::InCall(action),
                        assumed.and(&self.ground(&!requirement.formula.clone())),
                    ));
                }
            }
            let ways = ways.into_iter().filter(|(_, formula)| !formula.is(false));
            self.ways.extend(ways.map(|(end, formula)| Way { goal: index, formula, end }));
        }
    }

    /// A solver that knows what is known of the present state.
    pub fn session(&self) -> Smt {
        let mut smt = self.blank_session();
        smt.assert(&self.always);
        smt
    }

    pub fn blank_session(&self) -> Smt {
        self.budget.charge(1_000_000);
        Smt::new(self.solver, self.budget.effort)
    }

    pub fn ask(&self, smt: &mut Smt, assumptions: &[Term]) -> Result<Answer, Stopped> {
        self.budget.check()?;
        self.budget.observer.count_query();
        let answer = smt.check(assumptions);
        self.budget.charge(smt.take_work());
        answer
    }

    pub fn is_state(&self, symbol: &Symbol) -> bool {
        self.is_rigid(symbol) || self.after.contains_key(symbol)
    }

    fn is_rigid(&self, symbol: &Symbol) -> bool {
        !symbol.params.is_empty() || self.rigid.contains(symbol)
    }

    /// A fact about the state, said of the next one.
    pub fn next(&self, fact: &Term) -> Term {
        fact.rename(&self.after)
    }

    /// The term about the state after so many steps, and about the step from it.
    pub fn at(&self, term: &Term, position: usize) -> Term {
        let copy = |symbol: Symbol| {
            let key = self
                .before
                .get(&symbol)
                .map_or((symbol.clone(), position), |old| (old.clone(), position + 1));
            let copy =
                self.copies.borrow_mut().entry(key).or_insert_with(|| symbol.fresh_copy()).clone();
            (symbol, copy)
        };
        term.rename(&term.symbols().filter(|symbol| !self.is_rigid(symbol)).map(copy).collect())
    }

    /// The inverse of `at`, for a fact about that state alone.
    pub fn now(&self, fact: &Term, position: usize) -> Term {
        let copies = self.copies.borrow();
        let pair = |(old, _): &(Symbol, Symbol)| {
            Some((copies.get(&(old.clone(), position))?.clone(), old.clone()))
        };
        fact.rename(&self.moving.iter().filter_map(pair).collect())
    }

    /// What brings a run to this position.
    pub fn arrival(&self, position: usize) -> Term {
        let step = position
            .checked_sub(1)
            .map_or_else(|| self.at(&self.init, 0), |before| self.at(&self.step, before));
        step.and(&self.at(&self.always, position))
    }

    /// The run in the model of the last query, which had the way after `length` steps.
    pub fn trace(&self, smt: &mut Smt, length: usize, way: &Way) -> Result<Trace, Stopped> {
        let (system, grounding) = (self.grounding.system, self.grounding);
        let mut points = Vec::new();
        let formulas = (0..=length)
            .map(|position| self.arrival(position))
            .chain([self.at(&way.formula, length)]);
        for part in formulas.flat_map(|formula| formula.subterms()).unique() {
            if let (Op::Apply(function), 1.., []) = (&part.op, part.args.len(), &part.free[..]) {
                let mut values =
                    smt.values(&[&part.args[..], std::slice::from_ref(&part)].concat())?;
                let value = values.pop().expect("it was asked for");
                points.push((function.clone(), values.into(), value));
            }
        }
        let members = system
            .signature
            .carriers
            .iter()
            .flat_map(|carrier| carrier.member.clone())
            .collect_vec();
        let mut read = |symbols: Vec<Symbol>, position| {
            let symbols = [symbols, members.clone()].concat();
            let constants = grounding
                .constants(&symbols)
                .iter()
                .map(|constant| self.at(&constant.apply([]), position))
                .collect_vec();
            Ok::<_, Stopped>(grounding.structure(&symbols, &smt.values(&constants)?, &points))
        };
        let arguments = |step: &Step, structure: &Structure| -> Vec<Value> {
            step.arguments.iter().map(|layout| layout.read(&system.signature, structure)).collect()
        };
        let start = read(system.init.params(), 0)?;
        let mut calls = Vec::new();
        for position in 0..length + usize::from(way.end != End::InState) {
            let structure = read(
                system.actions.iter().flat_map(Step::params).chain(self.taken.clone()).collect(),
                position,
            )?;
            let action = match way.end {
                End::InCall(action) if position == length => action,
                _ => self.taken.iter().position(|flag| structure.get(flag, &[]) != 0).unwrap_or(0),
            };
            calls.push(Call { action, arguments: arguments(&system.actions[action], &structure) });
        }
        Ok(Trace {
            instance: system.signature.instance(&start),
            start: arguments(&system.init, &start),
            calls,
        })
    }
}
