//! All the actions as one relation.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::logic::{Symbol, Term, Type};
use crate::lower::{Form, Goal, System};

pub struct Transitions {
    /// `init`, as a fact about the state and not the next one.
    pub initial: Term,
    /// Some action is taken. It gives every symbol that any action changes its next value.
    pub relation: Term,
    /// For each action, a constant which implies that it is taken.
    pub taken: Vec<Symbol>,
    /// The next copy of each symbol that some action changes.
    pub next: FxHashMap<Symbol, Symbol>,
    /// From the next copy of each other symbol back to it.
    constant: FxHashMap<Symbol, Symbol>,
}

impl Transitions {
    pub fn new(system: &System) -> Self {
        let pairs =
            system.state.symbols().cloned().zip(system.next.symbols().cloned()).collect_vec();
        let is_changed = |(symbol, _): &(Symbol, Symbol)| {
            system.actions.iter().any(|a| a.changes.contains_key(symbol))
        };
        let (changed, constant): (Vec<_>, Vec<_>) = pairs.iter().cloned().partition(is_changed);
        let taken = system
            .actions
            .iter()
            .map(|action| Symbol::new(action.name, vec![], Type::Bool))
            .collect_vec();
        let mut parts = vec![Term::any(taken.iter().map(|flag| flag.apply([])))];
        for (action, flag) in system.actions.iter().zip(&taken) {
            parts.push(flag.apply([]).implies(&action.relation()));
        }
        for (old, new) in &changed {
            let keepers = system
                .actions
                .iter()
                .zip(&taken)
                .filter(|(action, _)| !action.changes.contains_key(old));
            let (vars, entry) = old.generic();
            let same = Term::forall(&vars, &new.apply(entry.args.clone()).equals(&entry));
            parts.push(Term::any(keepers.map(|(_, flag)| flag.apply([]))).implies(&same));
        }
        Self {
            initial: system
                .init
                .relation()
                .rename(&pairs.into_iter().map(|(old, new)| (new, old)).collect()),
            relation: Term::all(parts),
            taken,
            next: changed.into_iter().collect(),
            constant: constant.into_iter().map(|(old, new)| (new, old)).collect(),
        }
    }

    pub fn after(&self, fact: &Term) -> Term {
        fact.rename(&self.next)
    }

    /// That a step, which is assumed apart from this, breaks the goal.
    pub fn broken_by_step(&self, goal: &Goal) -> Term {
        Term::any(goal.requirements.iter().filter_map(|requirement| match requirement.form {
            Form::State => Some(!self.after(&requirement.formula)),
            Form::Step => Some(!requirement.formula.rename(&self.constant)),
            Form::Start | Form::Call(_) => None,
        }))
    }

    /// The ways in which the goal can be broken from a state, each as a query.
    pub fn breaches(&self, goal: &Goal) -> Vec<Vec<Term>> {
        let calls = goal
            .requirements
            .iter()
            .filter(|requirement| matches!(requirement.form, Form::Call(_)));
        let ways = [
            vec![self.relation.clone(), self.broken_by_step(goal)],
            vec![Term::any(calls.map(|r| !r.formula.clone()))],
        ];
        ways.into_iter().filter(|way| way.iter().all(|part| !part.is(false))).collect()
    }
}
