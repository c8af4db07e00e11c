//! All the actions as one relation.

use itertools::Itertools;
use quorate_dsl::ir::Quantifier;
use rustc_hash::FxHashMap;

use crate::logic::{Op, Symbol, Term, Type, Var};
use crate::lower::{Form, Goal, System};

const CULPRITS: usize = 8;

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
    /// For each carrier: constants for the elements at which a fact is broken.
    culprits: Vec<Vec<Term>>,
}

impl Transitions {
    pub fn new(system: &System) -> Self {
        let pairs =
            system.state.symbols().cloned().zip(system.next.symbols().cloned()).collect_vec();
        let is_changed = |(symbol, _): &(Symbol, Symbol)| {
            system.actions.iter().any(|a| a.changes.contains_key(symbol))
        };
        let (changed, constant): (Vec<_>, Vec<_>) = pairs.into_iter().partition(is_changed);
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
            initial: system.init.relation().rename(&system.present()),
            relation: Term::all(parts),
            culprits: (0..system.signature.carriers.len())
                .map(|carrier| {
                    (0..CULPRITS)
                        .map(|_| Symbol::new("", vec![], Type::Carrier(carrier)).apply([]))
                        .collect()
                })
                .collect(),
            taken,
            next: changed.into_iter().collect(),
            constant: constant.into_iter().map(|(old, new)| (new, old)).collect(),
        }
    }

    /// That the fact is false in the next state. These share their constants, so a query may ask for
    /// any one of them to hold, but not for two.
    pub fn broken_after(&self, fact: &Term) -> Term {
        let fact = fact.rename(&self.next);
        let Op::Quantifier(Quantifier::Forall, vars) = &fact.op else { return !fact };
        let culprit = |(position, var): (usize, &Var)| {
            let Type::Carrier(carrier) = var.ty else { return None };
            Some((
                var.clone(),
                self.culprits[carrier]
                    .get(vars[..position].iter().filter(|other| other.ty == var.ty).count())?
                    .clone(),
            ))
        };
        !Term::forall(
            vars,
            &fact.args[0].substitute(&vars.iter().enumerate().filter_map(culprit).collect_vec()),
        )
    }

    /// The elements of a plain sort can be renumbered so that the arguments of the action come first,
    /// and the culprits next. This gives, for each of these, how many elements it then needs.
    pub fn symmetry(&self, system: &System) -> Vec<(Term, usize)> {
        let mut confined = Vec::new();
        let carriers = system.signature.carriers.iter().enumerate();
        for (index, _) in
            carriers.filter(|(_, carrier)| carrier.order.is_none() && carrier.elements.is_none())
        {
            let mut most = 0;
            for action in &system.actions {
                let own = action.params().into_iter().filter(|symbol| {
                    symbol.params.is_empty() && symbol.result == Type::Carrier(index)
                });
                let own = own.map(|symbol| symbol.apply([])).zip(1..).collect_vec();
                most = most.max(own.len());
                confined.extend(own);
            }
            confined.extend(self.culprits[index].iter().cloned().zip(most + 1..));
        }
        confined
    }

    /// That a step, which is assumed apart from this, breaks the goal.
    pub fn broken_by_step(&self, goal: &Goal) -> Term {
        Term::any(goal.requirements.iter().filter_map(|requirement| match requirement.form {
            Form::State => Some(self.broken_after(&requirement.formula)),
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
