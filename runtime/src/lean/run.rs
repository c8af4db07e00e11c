//! The states and the steps of a run, as declarations about tables.

use std::fmt::Write;

use itertools::Itertools;
use quorate_dsl::ir::Value;

use super::statement::put;
use super::tables::Tables;
use crate::lower::Step;
use crate::trace::Call;

impl Tables<'_> {
    /// Sets the own symbols of `init`, or of a call in a state, and gives their names as arguments.
    pub fn call(&mut self, call: Option<(&Call, &Value)>) -> String {
        let (system, trace) = (self.statement.system, self.trace);
        let (step, routine, arguments) = match call {
            None => (&system.init, &system.model.init, &trace.start),
            Some((Call { action, arguments }, _)) => {
                (&system.actions[*action], &system.model.actions[*action].routine, arguments)
            }
        };
        step.bind(
            routine,
            &trace.instance,
            call.map(|(_, before)| before),
            arguments,
            &mut self.structure,
        );
        step.params().iter().map(|symbol| format!(" {}", self.table(symbol))).collect()
    }

    /// Declares the state after the step that has been set as `σ{number}`, and gives a proof of the
    /// step's relation. `state` has the tables of the state before, and gets the new ones.
    pub fn complete(
        &mut self,
        step: &Step,
        number: usize,
        state: &mut [String],
    ) -> Result<String, &'static str> {
        let system = self.statement.system;
        step.update(&mut self.structure);
        for ((old, new), table) in
            system.state.symbols().zip(system.next.symbols()).zip(&mut *state)
        {
            if !step.changes.contains_key(old) {
                self.structure.copy(old, new);
            }
            *table = self.table(new);
        }
        put!(self.text, "def σ{number} : State := ⟨{}⟩\n", state.join(", "));
        let mut parts: Vec<_> = step.facts().iter().map(|fact| self.fact(fact)).try_collect()?;
        parts.extend(self.statement.frame(step).map(|_| "rfl".into()));
        Ok(format!("⟨{}⟩", parts.join(", ")))
    }

    /// The same for an action, with `η{number}` for the step to it.
    pub fn step(
        &mut self,
        (action, arguments): (usize, &str),
        number: usize,
        state: &mut [String],
    ) -> Result<(), &'static str> {
        let statement = self.statement;
        let (name, proof) = (
            &statement.actions[action],
            self.complete(&statement.system.actions[action], number, state)?,
        );
        put!(
            self.text,
            "theorem η{number} : Step σ{} σ{number} := .{name}{arguments} {proof}\n",
            number - 1
        );
        Ok(())
    }

    /// Makes the next state the present one.
    pub fn advance(&mut self, state: &[String]) {
        let system = self.statement.system;
        for ((symbol, next), table) in system.state.symbols().zip(system.next.symbols()).zip(state)
        {
            self.structure.copy(next, symbol);
            self.printer.name(symbol, table.clone());
        }
    }
}
