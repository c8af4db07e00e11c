//! Whether a state of one instance has a step of some kind.

use quorate_dsl::ir::{Instance, Value};

use super::{Grounding, Step, System};
use crate::logic::Term;

impl System {
    /// The instance, and the formula that says that the state is this one.
    pub fn at_state(
        &self,
        instance: &Instance,
        state: &Value,
    ) -> Result<(Grounding<'_>, Term), String> {
        let structure = self.structure(instance, std::slice::from_ref(state));
        let grounding = Grounding::new(self, structure.sizes.clone())?;
        let pinned =
            grounding.equal_to(self.state.symbols().chain(self.signature.symbols()), &structure);
        Ok((grounding, pinned))
    }
}

impl Grounding<'_> {
    /// That the property holds during the delay of the action, and after the action.
    pub fn keeps(&self, action: &Step, property: usize) -> Term {
        let after = self.system.goals[property].requirements[0].formula.rename(&action.changes);
        self.ground(&Term::all(action.kept.get(property).cloned().into_iter().chain([after])))
    }

    /// That the action is taken, and keeps these properties.
    pub fn good_step(&self, action: &Step, properties: &[usize]) -> Term {
        Term::all(
            [self.ground(&action.relation())]
                .into_iter()
                .chain(properties.iter().map(|&property| self.keeps(action, property))),
        )
    }

    /// That the formula holds for some arguments of the step, and some next state.
    pub fn possible(&self, step: &Step, formula: &Term) -> Term {
        let own = step.params();
        let chosen =
            self.constants(own.iter().chain(step.updates.iter().map(|update| &update.symbol)));
        formula.hiding(|symbol| chosen.contains(symbol))
    }

    /// The conjuncts of: the state meets these properties, and no step from it keeps them.
    pub fn doom(&self, properties: &[usize]) -> Vec<Term> {
        let hold = properties
            .iter()
            .map(|&property| self.ground(&self.system.goals[property].requirements[0].formula));
        let actions = self
            .system
            .actions
            .iter()
            .map(|action| !self.possible(action, &self.good_step(action, properties)));
        hold.chain(actions).collect()
    }

    /// The conjuncts of: no action is enabled, and no time can pass.
    pub fn standstill(&self) -> Vec<Term> {
        let is_wait =
            |step: &Step| self.system.wait.as_ref().is_some_and(|wait| wait.name == step.name);
        let advances = |step: &Step| match is_wait(step) {
            true => Term::int(0).below(&step.params()[0].apply([])),
            false => Term::bool(true),
        };
        let enabled =
            |step: &Step| self.ground(&Term::all(step.guards.clone()).and(&advances(step)));
        self.system.actions.iter().map(|step| !self.possible(step, &enabled(step))).collect()
    }
}
