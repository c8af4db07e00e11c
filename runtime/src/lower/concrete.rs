//! The formulas on concrete values, which must agree with the evaluator.

use quorate_dsl::ir::{Instance, Routine, Value};

use super::{Step, System};
use crate::logic::{Structure, Type};
use crate::trace::Ending;

impl Step {
    /// Gives the step's own symbols their values in a call. The structure holds the state before.
    pub fn bind(
        &self,
        routine: &Routine,
        instance: &Instance,
        before: Option<&Value>,
        arguments: &[Value],
        structure: &mut Structure,
    ) {
        self.params()
            .iter()
            .for_each(|symbol| structure.adopt(symbol, &Structure::default(), symbol));
        let mut machine = routine.machine(instance, before.as_slice(), arguments);
        // It may stop early. What it has chosen by then is what counts.
        let _ = machine.eval(&routine.body);
        let choices =
            self.choices.iter().filter_map(|(local, layout)| Some((layout, machine.get(*local)?)));
        for (layout, value) in self.arguments.iter().zip(arguments).chain(choices) {
            layout.write(instance, value, structure);
        }
        self.definitions.iter().for_each(|d| structure.define(&d.symbol, &d.vars, &d.value));
    }

    /// Gives the symbols that the step changes their next values.
    pub fn update(&self, structure: &mut Structure) {
        self.updates
            .iter()
            .for_each(|update| structure.define(&update.symbol, &update.vars, &update.value));
    }
}

impl System {
    /// Whether a finite structure gives every formula its true value.
    pub fn is_finitely_evaluable(&self) -> bool {
        self.symbols().all(|symbol| !symbol.params.contains(&Type::Int))
            && self.formulas().iter().all(|formula| !formula.quantifies_numbers())
    }

    /// The theories, and the state and the next one as far as they are given.
    pub fn structure(&self, instance: &Instance, states: &[Value]) -> Structure {
        let mut structure = self.signature.structure(instance, Default::default());
        for (layout, state) in [&self.state, &self.next].into_iter().zip(states) {
            layout.write(instance, state, &mut structure);
        }
        structure
    }

    /// Whether the formulas of a routine say that it ends like this on these states and arguments.
    pub fn agrees(
        &self,
        routine: &Routine,
        instance: &Instance,
        inputs: &[Value],
        ending: &Ending,
    ) -> bool {
        let (states, arguments) = inputs.split_at(inputs.len() - routine.params.len());
        let mut structure = self.structure(instance, states);
        let is_property =
            self.model.properties.iter().any(|property| std::ptr::eq(&property.routine, routine));
        let Some(step) = self.steps().find(|step| step.name == routine.name && !is_property) else {
            let goal =
                self.goals.iter().find(|goal| goal.name == routine.name).expect("it is a property");
            let holds = if let Ending::Returned(result) = ending {
                result.as_bool()
            } else {
                self.model.seeks(goal.name)
            };
            return structure.holds(&goal.requirements[0].formula) == holds;
        };
        step.bind(routine, instance, states.first(), arguments, &mut structure);
        let predicted = if !structure.holds(&step.safe) {
            Ending::Panicked
        } else if step.guards.iter().all(|guard| structure.holds(guard)) {
            step.update(&mut structure);
            Ending::Returned(self.state.rename(&step.changes).read(&self.signature, &structure))
        } else {
            Ending::Refused
        };
        predicted == *ending
    }
}
