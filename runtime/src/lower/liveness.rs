//! Liveness properties and fair actions as formulas.

use quorate_dsl::ir::{Fairness, Instance, Value};

use super::{Layout, Step, System};
use crate::logic::{Op, Structure, Symbol, Term};

/// A liveness property. Where it panics, the premise counts as true and the goal as false.
pub struct Promise {
    pub arguments: Vec<Layout>,
    pub premise: Term,
    pub goal: Term,
}

impl Promise {
    pub fn params(&self) -> Vec<Symbol> {
        self.arguments.iter().flat_map(Layout::symbols).cloned().collect()
    }

    pub fn bind(&self, instance: &Instance, arguments: &[Value], structure: &mut Structure) {
        for (layout, value) in self.arguments.iter().zip(arguments) {
            layout.write(instance, value, structure);
        }
    }

    /// The premise and the goal, in a model without sorts.
    pub fn at(&self, arguments: &[Value]) -> [Term; 2] {
        let (params, mut given) = (self.params(), Structure::default());
        self.bind(&Instance::default(), arguments, &mut given);
        [&self.premise, &self.goal].map(|side| {
            side.replace(&|part| match &part.op {
                Op::Apply(own) if params.contains(own) => {
                    Some(Term::scalar(own.result, given.get(own, &[])))
                }
                _ => None,
            })
        })
    }
}

impl Step {
    /// Those of its own symbols that are its arguments. They come first.
    pub fn given(&self) -> Vec<Symbol> {
        self.arguments.iter().flat_map(Layout::symbols).cloned().collect()
    }

    /// The formula with the value of each symbol that the step defines or updates.
    fn unfold(&self, formula: &Term) -> Term {
        formula.replace(&|part| {
            let Op::Apply(symbol) = &part.op else { return None };
            let own =
                self.definitions.iter().chain(&self.updates).find(|own| own.symbol == *symbol)?;
            let values = own.vars.iter().cloned().zip(part.args.iter().cloned());
            Some(self.unfold(&own.value.substitute(&Vec::from_iter(values))))
        })
    }
}

impl System {
    /// That the state and the next one are one Rust value, whatever the payloads of other variants.
    pub fn sameness(&self) -> Term {
        self.state.equals(&self.next)
    }

    pub fn fair_actions(&self) -> impl Iterator<Item = (usize, Fairness)> {
        let all = self.model.actions.iter().map(|action| action.fairness).enumerate();
        all.filter(|(_, fairness)| *fairness != Fairness::None)
    }

    /// What is true of a state and the arguments wherever the action can change that state.
    pub fn readiness(&self, action: &Step) -> Term {
        let is_chosen = |symbol: Symbol| {
            action.choices.iter().flat_map(|(_, layout)| layout.symbols()).any(|own| *own == symbol)
        };
        let changes = !self.sameness().rename(&action.keeps);
        let parts = action.guards.iter().chain([&changes]).map(|part| action.unfold(part));
        Term::all(parts.filter(|part| !part.symbols().any(is_chosen)))
    }
}
