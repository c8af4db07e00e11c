//! Bounded model checking. It tries each length in turn, so the run that it finds is a shortest.

use itertools::Itertools;
use quorate_dsl::ir::Value;
use rustc_hash::FxHashMap;

use super::{Evidence, Search, Transitions};
use crate::budget::Budget;
use crate::logic::{Structure, Symbol, Term};
use crate::lower::{Form, Goal, Step, System};
use crate::solver::{Answer, Oracle, Stopped};
use crate::trace::{Call, Trace};

/// The longest run that is sought in order to shorten one that a random walk found.
const MAX_SHORTENING_DEPTH: u32 = 30;
pub const SHORTENING_FUEL: u32 = 1500;

struct Unrolling<'a> {
    system: &'a System,
    transitions: &'a Transitions,
    oracle: Oracle<'a>,
    /// For each step, the copies that stand for the state before it, the state after, and its own.
    copies: Vec<FxHashMap<Symbol, Symbol>>,
    /// `init` and then each step.
    path: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sizes {
    Small,
    All,
}

impl<'a> Unrolling<'a> {
    fn new(system: &'a System, transitions: &'a Transitions, budget: &'a Budget) -> Self {
        let oracle = Oracle::new(system, budget);
        Self {
            system,
            transitions,
            oracle,
            copies: Vec::new(),
            path: vec![transitions.initial.clone()],
        }
    }

    fn extend(&mut self) {
        let own = self
            .system
            .actions
            .iter()
            .flat_map(Step::params)
            .chain(self.transitions.taken.iter().cloned());
        let mut copies: FxHashMap<_, _> =
            own.map(|symbol| (symbol.clone(), symbol.fresh_copy())).collect();
        for (old, new) in &self.transitions.next {
            copies.insert(
                old.clone(),
                self.copies.last().map_or(old, |previous| &previous[new]).clone(),
            );
            copies.insert(new.clone(), new.fresh_copy());
        }
        self.path.push(self.transitions.relation.rename(&copies));
        self.copies.push(copies);
    }

    /// A run of exactly `length` calls that breaks the goal.
    fn violation(
        &mut self,
        goal: &Goal,
        length: usize,
        sizes: Sizes,
    ) -> Result<Option<Trace>, Stopped> {
        while self.copies.len() < length {
            self.extend();
        }
        // Each way has the number of steps that are completed, and the action that panics after them.
        let mut ways = vec![match length {
            0 => (1, None, !Term::all(goal.state_facts().cloned())),
            _ => (
                length + 1,
                None,
                self.transitions.broken_by_step(goal).rename(&self.copies[length - 1]),
            ),
        }];
        for requirement in &goal.requirements {
            let broken = !requirement.formula.clone();
            match (requirement.form, length) {
                (Form::Start, 0) => ways.push((0, None, broken)),
                (Form::Call(action), 1..) => {
                    ways.push((length, Some(action), broken.rename(&self.copies[length - 1])))
                }
                _ => {}
            }
        }
        for (completed, panicking, broken) in
            ways.into_iter().filter(|(.., broken)| !broken.is(false))
        {
            let query = [&self.path[..completed], &[broken]].concat();
            let answer = if sizes == Sizes::All {
                self.oracle.decide(&query)?
            } else {
                self.oracle.guess(&query)?
            };
            if answer == Answer::Sat {
                let own = self
                    .system
                    .actions
                    .iter()
                    .flat_map(Step::params)
                    .chain(self.transitions.taken.iter().cloned());
                let copies = self.copies[..length]
                    .iter()
                    .cartesian_product(own.collect_vec())
                    .map(|(c, s)| c[&s].clone());
                let symbols = self.system.init.params().into_iter().chain(copies).collect_vec();
                let structure = self.oracle.smallest(&query, &symbols)?;
                return Ok(Some(self.trace(&structure, length, panicking)));
            }
        }
        Ok(None)
    }

    fn trace(&self, structure: &Structure, length: usize, panicking: Option<usize>) -> Trace {
        let signature = &self.system.signature;
        let arguments = |step: &Step, copies: &FxHashMap<_, _>| -> Vec<Value> {
            step.arguments
                .iter()
                .map(|layout| layout.rename(copies).read(signature, structure))
                .collect()
        };
        let call = |(position, copies): (usize, &FxHashMap<Symbol, Symbol>)| {
            let taken = self
                .transitions
                .taken
                .iter()
                .position(|flag| structure.get(&copies[flag], &[]) != 0);
            let action = panicking.filter(|_| position + 1 == length).or(taken).unwrap_or(0);
            Call { action, arguments: arguments(&self.system.actions[action], copies) }
        };
        Trace {
            instance: signature.instance(structure),
            start: arguments(&self.system.init, &FxHashMap::default()),
            calls: self.copies[..length].iter().enumerate().map(call).collect(),
        }
    }

    fn first_violation(
        &mut self,
        goals: &[Goal],
        length: u32,
        sizes: Sizes,
    ) -> Result<Option<Evidence>, Stopped> {
        for (index, goal) in goals.iter().enumerate() {
            if let Some(trace) = self.violation(goal, length as usize, sizes)? {
                return Ok(Some(Evidence::Violation(index, trace)));
            }
        }
        Ok(None)
    }
}

/// A run that ends after `init`, or `None` if there is no initial state.
pub fn some_start(system: &System, budget: &Budget) -> Result<Option<Trace>, Stopped> {
    let transitions = Transitions::new(system);
    let never =
        crate::lower::Requirement { name: "", form: Form::State, formula: Term::bool(false) };
    Unrolling::new(system, &transitions, budget).violation(
        &Goal { name: "", requirements: vec![never] },
        0,
        Sizes::All,
    )
}

impl Search<'_> {
    /// Looks at every size. If it has to stop early, the bound is the depth that it finished.
    pub(super) fn bmc(&mut self, depth: u32) -> Result<Evidence, Stopped> {
        self.searched = true;
        let mut unrolling = Unrolling::new(self.system, &self.transitions, self.budget);
        for length in 0..=depth {
            self.budget.observer.set_activity(format!("runs of {length} steps"));
            match unrolling.first_violation(self.goals, length, Sizes::All) {
                Ok(Some(violation)) => return Ok(violation),
                Ok(None) => {}
                Err(_) if length > 0 => return Ok(Evidence::Bounded(length - 1)),
                Err(why) => return Err(why),
            }
        }
        Ok(Evidence::Bounded(depth))
    }

    pub(super) fn violation_at_start(&self) -> Result<Option<Evidence>, Stopped> {
        Unrolling::new(self.system, &self.transitions, self.budget).first_violation(
            self.goals,
            0,
            Sizes::All,
        )
    }

    /// Looks only at the sizes that the search has met, and gives up silently.
    pub(super) fn small_violation(&self, depth: u32) -> Option<Evidence> {
        let budget = self.budget;
        let mut unrolling = Unrolling::new(self.system, &self.transitions, budget);
        unrolling.oracle.cover(self.step.bounds());
        let search = |length| {
            budget.observer.set_activity(format!("small runs of {length} steps"));
            unrolling.first_violation(self.goals, length, Sizes::Small).transpose()
        };
        (0..=depth).find_map(search)?.ok()
    }

    /// A shortest run that breaks the goal, if one can be found, or else `trace` without idle calls.
    pub(super) fn shorten(&self, goal: usize, trace: &Trace) -> Trace {
        let (goal, signature) = (&self.goals[goal], &self.system.signature);
        if self.system.goals.iter().all(|own| own.name != goal.name) {
            return trace.clone();
        }
        let trace = trace.clone().pruned(&self.system.model, goal.name);
        let mut unrolling = Unrolling::new(self.system, &self.transitions, self.budget);
        unrolling.oracle.cover(&signature.structure(&trace.instance, Default::default()).sizes);
        let depth = trace.calls.len().min(MAX_SHORTENING_DEPTH as usize);
        let search = |length| {
            self.budget.observer.set_activity(format!("shortening a run, now {length} steps"));
            unrolling.violation(goal, length, Sizes::Small).transpose()
        };
        self.budget
            .grant(SHORTENING_FUEL, || (0..=depth).find_map(search))
            .and_then(Result::ok)
            .unwrap_or(trace)
    }
}
