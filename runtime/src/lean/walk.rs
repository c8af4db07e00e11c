//! A run as theorems about the statement's own definitions: each step, each refusal and each property.

use std::fmt::Write;

use itertools::Itertools;
use quorate_dsl::ir::Value;

use super::statement::put;
use super::tables::Tables;
use super::{Plan, Statement};
use crate::logic::{Op, Term};
use crate::lower::Form;
use crate::trace::{Call, Trace};

impl Statement<'_> {
    /// `refused` has a call for each state, which takes no step there.
    pub fn walk(
        &self,
        trace: &Trace,
        states: &[Value],
        refused: &[Option<Call>],
        effort: u32,
    ) -> Result<Plan, &'static str> {
        let (system, mut tables) = (self.system, Tables::new(self, (trace, states), effort)?);
        let (mut state, arguments) = (vec![String::new(); self.fields.len()], tables.call(None));
        let proof = tables.complete(&system.init, 0, &mut state)?;
        put!(tables.text, "theorem ρ0 : Reachable σ0 := .init{arguments} {proof}\n");
        let denial = |formula: &Term| Term::raw(Op::Not, vec![formula.clone()]);
        for (number, (value, refused)) in states.iter().zip_eq(refused).enumerate() {
            tables.advance(&state);
            if system.state.read(&system.signature, &tables.structure) != *value {
                return Err("the tables are not the state");
            }
            for (goal, property) in system.goals.iter().zip(&system.model.properties) {
                let requirement = &goal.requirements[0];
                let formula = if property.is_sought {
                    &requirement.formula.args[0]
                } else {
                    &requirement.formula
                };
                if requirement.form == Form::State {
                    let holds = property
                        .broken_goals(&property.holds(&trace.instance, &[value]).map(Value::Bool))
                        .contains(&goal.name)
                        == property.is_sought;
                    let (sign, fact) =
                        if holds { ("", formula.clone()) } else { ("¬ ", denial(formula)) };
                    let (name, fact) = (self.definition(goal, requirement), tables.fact(&fact)?);
                    put!(tables.text, "example : {sign}{name} σ{number} := {fact}\n");
                }
            }
            if let Some(call) = refused {
                let (arguments, guards) =
                    (tables.call(Some((call, value))), &system.actions[call.action].guards);
                let at = guards
                    .iter()
                    .position(|guard| !tables.structure.holds(guard))
                    .ok_or("no guard refuses")?;
                let (name, fact) = (&self.actions[call.action], tables.fact(&denial(&guards[at]))?);
                put!(
                    tables.text,
                    "example (t : State) : ¬ Action.{name} σ{number} t{arguments} := fun η => {fact} η.{}\n",
                    at + 1
                );
            }
            if let Some(call) = trace.calls.get(number) {
                let arguments = tables.call(Some((call, value)));
                tables.step((call.action, &arguments), number + 1, &mut state)?;
            }
        }
        Ok(Plan { closing: [String::new(), tables.text], ..self.plan("Walk", "", &[]) })
    }
}
