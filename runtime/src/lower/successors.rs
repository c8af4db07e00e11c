//! Whether a state of one instance has a step of some kind.

use quorate_dsl::ir::{Instance, PASS_TIME, Value};
use quorate_dsl::options::Pairing;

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

    /// A delay on its own counts as a step only if it advances time.
    fn advances(&self, step: &Step) -> Term {
        match step.name == PASS_TIME && self.system.wait.is_some() {
            true => Term::int(0).below(&step.params()[0].apply([])),
            false => Term::bool(true),
        }
    }

    /// That the action is taken, and keeps these properties. Where delays are steps of their own, it is
    /// taken after one, and there are no properties.
    pub fn good_step(&self, action: &Step, properties: &[usize]) -> Term {
        let is_apart = self.system.model.timing.mode.pairing == Pairing::None;
        let taken = match self.system.wait.as_ref().filter(|_| is_apart) {
            Some(wait) if wait.name == action.name => Term::bool(false),
            Some(wait) => {
                wait.relation().and(&Term::all(action.guards.clone()).rename(&wait.changes))
            }
            None => action.relation().and(&self.advances(action)),
        };
        let kept = properties.iter().map(|&property| self.keeps(action, property));
        Term::all([self.ground(&taken)].into_iter().chain(kept))
    }

    /// That the formula holds for some arguments of the step and of a delay, and some next state.
    pub fn possible(&self, step: &Step, formula: &Term) -> Term {
        let own = [step].into_iter().chain(&self.system.wait).flat_map(Step::params);
        let chosen =
            self.constants(&Vec::from_iter(own.chain(self.system.next.symbols().cloned())));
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
        let enabled =
            |step: &Step| self.ground(&Term::all(step.guards.clone()).and(&self.advances(step)));
        self.system.actions.iter().map(|step| !self.possible(step, &enabled(step))).collect()
    }
}
